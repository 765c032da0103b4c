"""Parquet and Feather, of which only the wanted columns are read."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fraudsel.core.roles import TABLE
from fraudsel.data import cells as c
from fraudsel.data import packing
from fraudsel.data.cells import Cells, Lines
from fraudsel.data.naming import Wanted, tidy, words_in

_GLIMPSE_ROWS = 20_000
_HINTED = "|".join(hint for role in TABLE.values() for hint in role.hints if hint)


def read_columnar(
    path: Path, kind: str, wanted: Wanted, glimpse: bool
) -> tuple[list[str], dict[str, Cells], Lines, dict[str, Cells]]:
    """The header, the wanted columns, the rows' numbers and, for a ``glimpse``, the start of other columns."""
    packed = path.suffix.lower() in packing.OPENERS
    with pa.BufferReader(packing.unpacked(path)) if packed else pa.OSFile(str(path)) as source:
        parquet = pq.ParquetFile(source, page_checksum_verification=True) if kind == "Parquet" else None
        schema = parquet.schema_arrow if parquet else pa.ipc.open_file(source).schema
        leaves = [leaf for leaf in _leaves(schema) if not leaf[0][0].startswith("__index_level_")]
        fields = dict(zip(tidy(".".join(route) for route, _ in leaves), leaves, strict=True))
        names = wanted.among(list(fields))
        others = [
            name
            for name in fields
            if glimpse and name not in names and _may_hold_a_role(name, fields[name][1])
        ]

        def tops(some: list[str]) -> list[str]:
            return list(dict.fromkeys(fields[name][0][0] for name in some))

        if parquet:
            packing.check_size(path, parquet.metadata.num_rows * len(names) * 8, by_ratio=False)
            table = parquet.read(tops(names), use_threads=parquet.metadata.num_rows > 200_000)
            start = next(parquet.iter_batches(_GLIMPSE_ROWS, columns=tops(others)), None) if others else None
        else:
            places = [place for top in tops(names + others) for place in schema.get_all_field_indices(top)]
            table = pa.ipc.open_file(source, options=pa.ipc.IpcReadOptions(included_fields=places)).read_all()
            start = table.slice(0, _GLIMPSE_ROWS)
        in_utc = _spark_times(parquet) if parquet else set()

    def column(rows: Any, name: str) -> Cells:
        top, *inner = fields[name][0]
        twin = (
            [other for other in fields if fields[other][0] == fields[name][0]].index(name)
            if "(" in name
            else 0
        )
        cells = rows.column(rows.schema.get_all_field_indices(top)[twin])
        cells = c.plain(pc.struct_field(cells, inner) if inner else cells)
        return (
            cells.cast(pa.timestamp(cells.type.unit, "UTC")) if ".".join([top, *inner]) in in_utc else cells
        )

    columns = {name: column(table, name) for name in names}
    ranges = {
        n: ids for n, ids in _range_indexes(schema).items() if n not in fields and len(ids) == len(table)
    }
    columns |= {name: c.from_series(pd.Series(ranges[name])) for name in wanted.among(list(ranges))}
    glimpses = {name: column(pa.table(start), name) for name in others if start is not None}
    return [*fields, *ranges], columns, range(1, len(table) + 1), glimpses


def _leaves(fields: Any, route: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each column's way through any nested ones, and its type."""
    for field in fields:
        if pa.types.is_struct(field.type):
            yield from _leaves(field.type, (*route, field.name))
        else:
            yield (*route, field.name), field.type


def _may_hold_a_role(name: str, kind: Any) -> bool:
    """Wide files are mostly numbers, which only a name can make a role of."""
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    return not pa.types.is_nested(kind) and (not is_number or bool(re.search(_HINTED, words_in(name))))


def _spark_times(file: Any) -> set[str]:
    """Spark writes INT96 times in UTC, with no zone. Arrow, when it writes them, says itself what they are."""
    if b"ARROW:schema" in (file.metadata.metadata or {}):
        return set()
    return {column.path for column in file.schema if column.physical_type == "INT96"}


def _range_indexes(schema: Any) -> dict[str, range]:
    """Of a named index that counts evenly, such as ids, pandas stores only the two ends."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", ())
    named = [index for index in indexes if isinstance(index, dict) and index.get("name")]
    return {str(index["name"]): range(index["start"], index["stop"], index["step"]) for index in named}
