"""What the `usual` gate learns of a delivery's good rows. A personal column gives no value."""

import math
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa

from inbox_assets.config.table import Table

_SAMPLE = 2000
"""Of each batch's values."""


class Figures:
    def __init__(self, table: Table) -> None:
        self._names = table.names
        numbers = (c for c in table.typed if c.type in ("integer", "decimal", "float"))
        self._numbers = [c.name for c in numbers if not c.personal and c.name not in table.key]
        self.rows = 0
        self.empty: Counter[str] = Counter()
        self.values: dict[str, float] = defaultdict(float)
        """By numeric column, about how many are neither empty nor zero."""
        self._logs: dict[str, float] = defaultdict(float)

    def add(self, rows: pa.RecordBatch) -> None:
        self.rows += rows.num_rows
        self.empty.update({name: rows[name].null_count for name in self._names})
        step = rows.num_rows // _SAMPLE + 1
        for name in self._numbers:
            cells = rows[name] if step == 1 else rows[name].take(np.arange(0, rows.num_rows, step))
            sizes = np.abs(cells.drop_null().cast(pa.float64(), safe=False).to_numpy())
            self.values[name] += step * int(np.count_nonzero(sizes))
            self._logs[name] += step * float(np.log(sizes[sizes > 0]).sum())

    @property
    def typical(self) -> dict[str, float]:
        """The geometric mean of each column's sizes, which one huge value hardly moves."""
        return {name: math.exp(self._logs[name] / n) for name, n in self.values.items() if n}
