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
import pyarrow as pa

from fraudsel.core.errors import InputError
from fraudsel.core.schema import ReadOptions
from fraudsel.data import cells as c
from fraudsel.data import delimited, packing
from fraudsel.data.cells import Cells, Lines
from fraudsel.data.columnar import read_columnar
from fraudsel.data.naming import Wanted, find, tidy
from fraudsel.data.pickles import read_pickle
from fraudsel.data.workbooks import read_workbook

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


@dataclass(frozen=True)
class Part:
    """A file's share of the table."""

    name: str
    header: list[str]
    columns: dict[str, Cells]
    """Those of the header that were wanted."""
    lines: Lines
    notes: list[str]
    glimpses: dict[str, Cells]
    """Some values of the other columns, on request."""


def suffix_of(path: Path) -> str:
    """The extension under any packing."""
    return (path.with_suffix("") if path.suffix.lower() in packing.OPENERS else path).suffix.lower()


def _kind_of(path: Path) -> str:
    if kind := FORMATS.get(suffix_of(path)):
        return kind
    with path.open("rb") as file:
        return {b"PAR1": "Parquet", b"ARRO": "Feather"}.get(file.read(4), "CSV")


def read_file(
    path: Path, partitions: dict[str, str], wanted: Wanted, options: ReadOptions, *, glimpse: bool = False
) -> Part:
    kind = "CSV"
    notes: list[str] = []
    try:
        if (kind := _kind_of(path)) in ("Parquet", "Feather"):
            header, columns, lines, others = read_columnar(path, kind, wanted, glimpse)
        else:
            names, cells, lines = _by_rows(path, kind, wanted, options, notes)
            header = tidy(names)
            others = dict(zip(header, cells, strict=True))
            columns = {name: others.pop(name) for name in wanted.among(header)}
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
    return Part(
        str(path),
        header + in_path,
        columns,
        lines,
        notes,
        {n: c.spaced(one) for n, one in others.items() if glimpse},
    )


def _by_rows(
    path: Path, kind: str, wanted: Wanted, options: ReadOptions, notes: list[str]
) -> tuple[list[str], list[Cells], Lines]:
    if kind == "Excel":
        return read_workbook(path, wanted, options, notes)
    if kind == "pickle":
        header, columns = read_pickle(str(path), packing.unpacked(path))
        return header, columns, range(1, len(columns[0]) + 1 if columns else 1)
    utf8 = packing.as_utf8(path, options.encoding, notes)
    # A warehouse's parts have no extension, whatever they hold.
    if kind != "CSV" or (suffix_of(path) not in FORMATS and utf8.startswith(b'{"')):
        return _json(path, utf8)
    return delimited.read_delimited(str(path), utf8, wanted, options.header, notes)


def flat(record: dict[str, Any]) -> dict[str, Any]:
    """Nested fields under dotted names.

    >>> flat({"card": {"token": "t1"}, "sum": 5})
    {'card.token': 't1', 'sum': 5}
    """
    fields = {}
    for key, value in record.items():
        if isinstance(value, dict):
            fields.update({f"{key}.{inner}": one for inner, one in flat(value).items()})
        else:
            fields[key] = value
    return fields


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
    records = {line: flat(record) for line, record in records.items()}
    header = list({key: None for record in records.values() for key in record})
    columns = [c.from_objects([record.get(key) for record in records.values()]) for key in header]
    return header, columns, np.fromiter(records, np.int64)
