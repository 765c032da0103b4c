"""One file, in any format, as named columns and the number of each row."""

import json
import lzma
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fraudsel.core.errors import InputError, import_extra, nearest
from fraudsel.core.schema import ReadOptions
from fraudsel.data import cells as c
from fraudsel.data import delimited, packing
from fraudsel.data.cells import Cells, Lines
from fraudsel.data.naming import Wanted, find, tidy
from fraudsel.data.options import flag
from fraudsel.data.pickles import read_pickle

FORMATS = {
    suffix: kind
    for kind, suffixes in {
        "CSV": ".csv .tsv .tab .psv",
        "Parquet": ".parquet .parq .pq",
        "Feather": ".feather .arrow .ipc",
        "JSON Lines": ".jsonl .ndjson .json",
        "Excel": ".xlsx .xlsm .xlsb .xls .ods",
        "pickle": ".pkl .pickle",
    }.items()
    for suffix in suffixes.split()
}
_DAMAGE = (pa.ArrowException, OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_Read = tuple[list[str], dict[str, Cells], Lines]


@dataclass(frozen=True)
class Part:
    """A file's share of the table."""

    name: str
    header: list[str]
    columns: dict[str, Cells]
    """Those of the header that were wanted."""
    lines: Lines
    notes: list[str]


def suffix_of(path: Path) -> str:
    """The extension under any packing."""
    return (path.with_suffix("") if path.suffix.lower() in packing.OPENERS else path).suffix.lower()


def read_file(path: Path, partitions: dict[str, str], wanted: Wanted, options: ReadOptions) -> Part:
    kind = FORMATS.get(suffix_of(path), "CSV")
    notes: list[str] = []
    try:
        if kind in ("Parquet", "Feather"):
            header, columns, lines = _columnar(path, kind, wanted)
        else:
            names, cells, lines = _by_rows(path, kind, wanted, options, notes)
            header = tidy(names)
            every = dict(zip(header, cells, strict=True))
            columns = {name: every[name] for name in wanted.among(header)}
    except UnicodeError:
        raise packing.encoding_error(path, options.encoding) from None
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror and error.filename:
            raise InputError(
                f"Cannot open {path}: {error.strerror}. Check the path and its rights."
            ) from error
        raise InputError(
            f"{path} is cut short, damaged or not in the {kind} format. Export or copy it again."
        ) from error
    # A partitioned folder keeps some columns in its paths alone.
    in_path = [key for key in partitions if find(key, header) is None]
    for key in wanted.among(in_path):
        value = None if partitions[key] == "__HIVE_DEFAULT_PARTITION__" else unquote(partitions[key])
        columns[key] = pa.chunked_array([pa.repeat(pa.scalar(value, pa.string()), len(lines))])
    return Part(str(path), header + in_path, columns, lines, notes)


def _columnar(path: Path, kind: str, wanted: Wanted) -> _Read:
    packed = path.suffix.lower() in packing.OPENERS
    with pa.BufferReader(packing.unpacked(path)) if packed else pa.OSFile(str(path)) as source:
        file = pq.ParquetFile(source) if kind == "Parquet" else pa.ipc.open_file(source)
        schema = file.schema_arrow if kind == "Parquet" else file.schema
        stored, ranges = schema.names, _range_indexes(schema)
        place = {name: i for i, name in enumerate(tidy(stored)) if not name.startswith("__index_level_")}
        names = wanted.among(list(place))
        chosen = [place[name] for name in names]
        if kind == "Parquet":
            packing.check_size(path, file.metadata.num_rows * len(names) * 8, by_ratio=False)
            table = file.read([stored[i] for i in chosen], use_threads=file.metadata.num_rows > 200_000)
        else:
            table = pa.ipc.open_file(source, options=pa.ipc.IpcReadOptions(included_fields=chosen)).read_all()
    columns = dict(zip(names, map(c.plain, table.columns), strict=False))
    counted = [name for name, values in ranges.items() if name not in place and len(values) == len(table)]
    columns |= {name: c.from_series(pd.Series(ranges[name])) for name in wanted.among(counted)}
    return [*place, *counted], columns, range(1, len(table) + 1)


def _range_indexes(schema: Any) -> dict[str, range]:
    """Of a named index that counts evenly, such as ids, pandas stores only the two ends."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", ())
    named = [index for index in indexes if isinstance(index, dict) and index.get("name")]
    return {str(index["name"]): range(index["start"], index["stop"], index["step"]) for index in named}


def _by_rows(
    path: Path, kind: str, wanted: Wanted, options: ReadOptions, notes: list[str]
) -> tuple[list[str], list[Cells], Lines]:
    if kind == "Excel":
        return _workbook(path, wanted, options.sheet, notes)
    if kind == "pickle":
        header, columns = read_pickle(str(path), packing.unpacked(path))
        return header, columns, range(1, len(columns[0]) + 1 if columns else 1)
    utf8 = packing.as_utf8(path, options.encoding, notes)
    return delimited.read_delimited(str(path), utf8, wanted, notes) if kind == "CSV" else _json(path, utf8)


def _json(path: Path, utf8: bytes) -> tuple[list[str], list[Cells], Lines]:
    """Python's parser keeps long integers exact, and lets a field's type change from row to row."""
    records: dict[int, Any] = {}
    line = 0
    try:
        if utf8[:100].lstrip().startswith(b"["):
            records = dict(enumerate(json.loads(utf8), 1))
        else:
            for line, written in enumerate(utf8.splitlines(), 1):
                if written.strip():
                    records[line] = json.loads(written.decode())
        wrong = next((number for number, record in records.items() if not isinstance(record, dict)), None)
    except (ValueError, RecursionError) as error:
        wrong = line or getattr(error, "lineno", 1)
    if wrong is not None:
        raise InputError(
            f"In {path}, row {wrong} is not a whole JSON object. "
            "The file may be cut short: export it again, with one transaction a line."
        )
    header = list({key: None for record in records.values() for key in record})
    columns = [c.from_objects([record.get(key) for record in records.values()]) for key in header]
    return header, columns, np.fromiter(records, np.int64)


def _workbook(
    path: Path, wanted: Wanted, sheet: str | None, notes: list[str]
) -> tuple[list[str], list[Cells], Lines]:
    calamine = import_extra("python_calamine", "excel")
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            packing.check_size(path, sum(member.file_size for member in archive.infolist()))
    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        names = book.sheet_names if sheet is None else [find(str(sheet), book.sheet_names)]
        if names == [None]:
            raise InputError(f"{path} has no sheet {sheet!r}. {nearest(str(sheet), book.sheet_names)}")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names
        }
    except calamine.CalamineError as error:
        raise OSError from error
    sheets = {name: rows for name, rows in sheets.items() if rows}
    if not sheets:
        raise InputError(f"{path} is empty. Export it again, or remove it.")
    tops = {name: delimited.header_row(rows[: delimited.TOP_ROWS], wanted) for name, rows in sheets.items()}
    known = wanted.role_names()
    tables = [name for name, top in tops.items() if any(find(str(cell), known) for cell in sheets[name][top])]
    if len(tables := tables or list(sheets)) > 1:
        raise InputError(
            f"{path} has several sheets: {c.listing(tables)}. Name one with {flag('sheet', 'NAME')}."
        )
    if len(sheets) > 1:
        notes.append(f"Of the workbook's sheets, only {tables[0]} was read.")
    header, *body = sheets[tables[0]][tops[tables[0]] :]
    columns = [_sheet_column([row[place] for row in body]) for place in range(len(header))]
    first = tops[tables[0]] + 2
    return delimited.without_empty([str(cell) for cell in header], columns, range(first, first + len(body)))


def _sheet_column(values: list[Any]) -> Cells:
    """A sheet has only floats, of 15 digits. As text they are typed like a CSV file's cells."""
    long = [value for value in values if isinstance(value, float) and abs(value) >= 1e15]
    if long and all(value % 10 == 0 for value in long):
        values = [f"{v:.14E}" if isinstance(v, float) and abs(v) >= 1e15 else v for v in values]
    return c.text(c.from_objects([None if value == "" else value for value in values]))
