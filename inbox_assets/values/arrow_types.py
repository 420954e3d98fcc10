"""The Arrow type of each column type."""

import pyarrow as pa

from inbox_assets.config.columns import Column

_TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "float": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timestamp": pa.timestamp("us", "UTC"),
}


def arrow_type(column: Column) -> pa.DataType:
    # decimal64 writes to Parquet no faster, and Arrow can neither sum nor hash it.
    return _TYPES.get(column.type) or pa.decimal128(column.digits, column.scale)
