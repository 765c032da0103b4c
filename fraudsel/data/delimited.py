"""CSV and its relatives. Every cell is read as text, so that no parser's guess can change an id."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.csv as arrow_csv

from fraudsel.core.errors import InputError
from fraudsel.core.words import count
from fraudsel.data import cells as c
from fraudsel.data.cells import Cells, Lines
from fraudsel.data.headers import TOP_ROWS, header_of
from fraudsel.data.naming import Wanted

_SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 1 << 20
# Within quotes, plain CSV has only a second quote or the field's end after a quote.
_ESCAPED_QUOTE = re.compile(rb'[,;\t|\n]"[^"\n]*\\"(?:[^",;\t|\r\n]|"(?:\r?\n|\Z))')


def without_empty(
    header: Sequence[str], columns: list[Cells], lines: Lines
) -> tuple[list[str], list[Cells], Lines]:
    """Leave out the rows with nothing in them, and the columns with neither name nor values."""
    kept = [i for i, name in enumerate(header) if name.strip() or c.text(columns[i]).null_count < len(lines)]
    header, columns = [header[i] for i in kept], [columns[i] for i in kept]
    if columns and c.text(columns[0]).null_count:
        filled = reduce(pc.or_, (pc.is_valid(c.text(column)) for column in columns))
        columns, lines = [column.filter(filled) for column in columns], np.asarray(lines)[c.mask(filled)]
    return header, columns, lines


def _top(sample: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the number of characters before each of them."""
    stream = io.StringIO(sample, newline="")
    rows, starts = [], [0]
    for row in itertools.islice(csv.reader(iter(stream.readline, ""), delimiter=separator), TOP_ROWS):
        rows.append(row)
        starts.append(stream.tell())
    return rows, starts


def _usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """How many rows share the commonest number of fields above one, and that number."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((n, width) for width, n in widths.items()), default=(0, 1))


def read_delimited(
    name: str, utf8: bytes, wanted: Wanted, given: Sequence[str], notes: list[str]
) -> tuple[list[str], list[Cells], Lines]:
    if b'\\"' in utf8 and _ESCAPED_QUOTE.search(utf8):
        utf8 = re.sub(rb'\\(["\\])', lambda found: b'""' if found[1] == b'"' else found[1], utf8)
    sample = utf8[:_SAMPLE_BYTES].decode(errors="ignore")
    tops = {}
    for separator in _SEPARATORS:
        try:
            tops[separator] = _top(sample, separator)
        except csv.Error:
            continue
    if not tops:
        raise InputError(f"{name} is not a table, or opens a quote that it never closes. Export it again.")
    separator = max(tops, key=lambda mark: _usual_width(tops[mark][0]))
    rows, starts = tops[separator]
    header, top = header_of(name, rows, wanted, given, notes)
    named = max((place for place, cell in enumerate(header, 1) if cell), default=1)
    width = max(named, _usual_width(rows[top:])[1])
    body = pa.py_buffer(utf8).slice(len(sample[: starts[top]].encode()))
    quoted = b'"' in utf8
    columns, lines = _parse(name, body, separator, width, top + 1, quoted)
    if surplus := [
        at
        for column in columns[len(header) :]
        for at in np.flatnonzero(c.mask(pc.is_valid(c.text(column))))[:1]
    ]:
        raise _ragged(name, int(lines[min(surplus)]), width, len(header))
    if len(lines) and _cut_short(utf8, columns[-1], separator, quoted and utf8.count(b'"') % 2 == 1):
        raise InputError(f"{name} ends in the middle of row {lines[-1]}: it was cut short. Export it again.")
    if quoted and utf8.count(b"\n") > top + len(lines):
        _check_quotes(name, columns, lines, separator)
    return without_empty((header + [""] * width)[:width], columns, lines)


def _cut_short(utf8: bytes, last_column: Cells, separator: str, odd_quotes: bool) -> bool:
    """A cut in the last field leaves the number of fields right, but a quote open or a lone blank."""
    if odd_quotes and utf8.endswith(b'"' + last_column[-1].as_py().replace('"', '""').encode()):
        return True
    return utf8.endswith(separator.encode()) and len(last_column) > 20 and c.text(last_column).null_count == 1


def _check_quotes(name: str, columns: list[Cells], lines: Lines, separator: str) -> None:
    """Two stray quotes make one value of all the rows between them."""
    mark = re.escape(separator)
    whole_row = rf"\n(?:[^\n{mark}]*{mark}){{{min(max(len(columns) - 1, 2), 500)}}}"
    swallowing = reduce(np.logical_or, (c.mask(pc.match_substring_regex(one, whole_row)) for one in columns))
    if swallowing.any():
        raise InputError(
            f"In {name}, row {lines[int(swallowing.argmax())]} opens a quote that takes in the rows after it. "
            "Close or remove the quote."
        )


def _ragged(name: str, line: int, fields: int, expected: int) -> InputError:
    cause = (
        "The file may be cut short" if fields < expected else "A value may hold the separator without quotes"
    )
    return InputError(
        f"In {name}, row {line} has {count(fields, 'field')} where the header has {expected}. "
        f"{cause}: export it again, or mend or remove that row."
    )


def _parse(
    name: str, body: Any, separator: str, width: int, first: int, quoted: bool
) -> tuple[list[Cells], Lines]:
    if not body.size:
        return [pa.chunked_array([], pa.string())] * width, range(0)
    empty: list[int] = []
    ragged: list[InputError] = []

    def on_other_width(row: Any) -> str:
        if re.fullmatch(r"[\s,;|\x1a]*", row.text):
            empty.append(row.number - 1)
            return "skip"
        ragged.append(_ragged(name, first + row.number - 1, row.actual_columns, width))
        return "error"

    keys = [str(place) for place in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            # Only a single thread knows the row numbers.
            arrow_csv.ReadOptions(column_names=keys, use_threads=False, block_size=1 << 24),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid:
        if ragged:
            raise ragged[0] from None
        raise
    lines = range(first, first + len(table) + len(empty))
    return table.columns, np.delete(np.asarray(lines), empty) if empty else lines
