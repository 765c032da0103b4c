"""Parquet and Feather, of which only the wanted columns are read."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fraudsel.core.roles import TABLE
from fraudsel.data import cells as c
from fraudsel.data import packing
from fraudsel.data.cells import Cells, Lines
from fraudsel.data.naming import Wanted, tidy, words_in

_GLIMPSE_ROWS = 10_000
_HINTED = "|".join(hint for role in TABLE.values() for hint in role.hints if hint)


class _Leaf(NamedTuple):
    """A column that holds values: at the top, or within a nested one."""

    top: str
    inner: tuple[str, ...]
    kind: Any
    twin: int
    """Its place among the columns of the same name."""


def read_columnar(
    path: Path, kind: str, wanted: Wanted, glimpse: bool
) -> tuple[list[str], dict[str, Cells], Lines, dict[str, Cells]]:
    """The header, the wanted columns, the rows' numbers and, for a ``glimpse``, the start of other columns."""
    packed = path.suffix.lower() in packing.OPENERS
    with pa.BufferReader(packing.unpacked(path)) if packed else pa.OSFile(str(path)) as source:
        parquet = pq.ParquetFile(source, page_checksum_verification=True) if kind == "Parquet" else None
        schema = parquet.schema_arrow if parquet else pa.ipc.open_file(source).schema
        leaves = _leaves(schema)
        names = wanted.among(list(leaves))
        others = [n for n in leaves if glimpse and n not in names and _may_hold_a_role(n, leaves[n].kind)]
        tops, other_tops = ([*{leaves[name].top: None for name in some}] for some in (names, others))
        if parquet:
            packing.check_size(path, parquet.metadata.num_rows * len(names) * 8, by_ratio=False)
            table = parquet.read(tops, use_threads=parquet.metadata.num_rows > 200_000)
            start = next(parquet.iter_batches(_GLIMPSE_ROWS, columns=other_tops), None) if others else None
        else:
            places = [place for place, top in enumerate(schema.names) if top in tops or top in other_tops]
            table = pa.ipc.open_file(source, options=pa.ipc.IpcReadOptions(included_fields=places)).read_all()
            start = table.slice(0, _GLIMPSE_ROWS)
        in_utc = _spark_times(parquet) if parquet else set()
    columns = {name: _column(table, leaves[name], in_utc) for name in names}
    counted = {
        n: ids for n, ids in _range_indexes(schema).items() if n not in leaves and len(ids) == len(table)
    }
    columns |= {name: c.from_series(pd.Series(counted[name])) for name in wanted.among(list(counted))}
    glimpses = {name: _column(pa.table(start), leaves[name], in_utc) for name in others if start is not None}
    return [*leaves, *counted], columns, range(1, len(table) + 1), glimpses


def _leaves(schema: Any) -> dict[str, _Leaf]:
    """Each column by its name, with dots between the names of nested ones."""
    leaves = [
        _Leaf(field.name, inner, kind, schema.get_all_field_indices(field.name).index(place))
        for place, field in enumerate(schema)
        if not field.name.startswith("__index_level_")
        for inner, kind in _within(field.type)
    ]
    return dict(zip(tidy(".".join([leaf.top, *leaf.inner]) for leaf in leaves), leaves, strict=True))


def _within(kind: Any) -> list[tuple[tuple[str, ...], Any]]:
    if not pa.types.is_struct(kind):
        return [((), kind)]
    return [((field.name, *inner), leaf) for field in kind for inner, leaf in _within(field.type)]


def _column(table: Any, leaf: _Leaf, in_utc: set[str]) -> Cells:
    cells = table.column(table.schema.get_all_field_indices(leaf.top)[leaf.twin])
    cells = c.plain(pc.struct_field(cells, leaf.inner) if leaf.inner else cells)
    is_utc = ".".join([leaf.top, *leaf.inner]) in in_utc
    return cells.cast(pa.timestamp(cells.type.unit, "UTC")) if is_utc else cells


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
