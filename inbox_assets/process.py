"""Settings for a process that is ours alone. A user's own Dagster project is left as it is."""

import ctypes
import gc
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class _WithoutPandas:
    """Arrow and DuckDB import it wherever it is installed, to ask whether a list is a Series."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("inbox-assets does not use pandas", name=name)


def _keep_freed_memory() -> None:
    """glibc would hand each batch's buffers back to the system, and fault them in again."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)


def tune() -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    # Importing Dagster makes a million objects and no garbage.
    gc.set_threshold(100_000, 20, 20)
    _keep_freed_memory()
