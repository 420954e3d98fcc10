"""A Parquet footer, told that its pages stand elsewhere. pyarrow can read one, but not edit it.

A footer is a Thrift structure. Here a structure is a dict from field number to (type, value), and
the numbers are those of `parquet.thrift`.
"""

from collections.abc import Iterator
from typing import Any

from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

Structure = dict[int, tuple[int, Any]]

_ROW_GROUPS, _KEY_VALUES = 4, 5
_GROUP_COLUMNS, _GROUP_OFFSETS = 1, (5,)
_CHUNK_METADATA, _CHUNK_OFFSETS = 3, (2,)
_METADATA_OFFSETS = (9, 10, 11)
"""Data, index and dictionary pages. We write no page index and no Bloom filter."""
_SCALARS = {
    TType.BOOL: "Bool",
    TType.BYTE: "Byte",
    TType.I16: "I16",
    TType.I32: "I32",
    TType.I64: "I64",
    TType.DOUBLE: "Double",
    TType.STRING: "Binary",
}


def moved(footer: bytes, by: int, key: bytes, value: bytes) -> bytes:
    """The footer for pages that stand `by` bytes further on, with one key of its metadata set."""
    whole: Structure = _read(TCompactProtocol(TMemoryBuffer(footer)), TType.STRUCT)
    for structure, numbers in _places(whole):
        for number in structure.keys() & numbers:
            kind, offset = structure[number]
            # No page can start at 0, so writers use that for "none".
            structure[number] = kind, offset and offset + by
    pairs = [pair for pair in _list(whole, _KEY_VALUES) if pair[1][1] != key]
    pairs.append({1: (TType.STRING, key), 2: (TType.STRING, value)})
    whole[_KEY_VALUES] = TType.LIST, (TType.STRUCT, pairs)
    _write(TCompactProtocol(buffer := TMemoryBuffer()), TType.STRUCT, whole)
    return bytes(buffer.getvalue())


def _list(structure: Structure, number: int) -> list[Structure]:
    return list(structure[number][1][1]) if number in structure else []


def _places(whole: Structure) -> Iterator[tuple[Structure, tuple[int, ...]]]:
    for group in _list(whole, _ROW_GROUPS):
        yield group, _GROUP_OFFSETS
        for chunk in _list(group, _GROUP_COLUMNS):
            yield chunk, _CHUNK_OFFSETS
            yield chunk[_CHUNK_METADATA][1], _METADATA_OFFSETS


def _read(protocol: Any, kind: int) -> Any:
    if kind == TType.LIST:
        element, size = protocol.readListBegin()
        items = [_read(protocol, element) for _ in range(size)]
        protocol.readListEnd()
        return element, items
    if kind != TType.STRUCT:
        return getattr(protocol, f"read{_SCALARS[kind]}")()
    structure: Structure = {}
    protocol.readStructBegin()
    while (field := protocol.readFieldBegin())[1] != TType.STOP:
        structure[field[2]] = field[1], _read(protocol, field[1])
        protocol.readFieldEnd()
    protocol.readStructEnd()
    return structure


def _write(protocol: Any, kind: int, value: Any) -> None:
    if kind == TType.LIST:
        element, items = value
        protocol.writeListBegin(element, len(items))
        for item in items:
            _write(protocol, element, item)
        protocol.writeListEnd()
    elif kind == TType.STRUCT:
        protocol.writeStructBegin("")
        for number, (own, content) in sorted(value.items()):
            protocol.writeFieldBegin("", own, number)
            _write(protocol, own, content)
            protocol.writeFieldEnd()
        protocol.writeFieldStop()
        protocol.writeStructEnd()
    else:
        getattr(protocol, f"write{_SCALARS[kind]}")(value)
