"""python-calamine's bare read of a sheet."""

import sys

from python_calamine import CalamineWorkbook

CalamineWorkbook.from_path(sys.argv[2]).get_sheet_by_index(0).to_python()
