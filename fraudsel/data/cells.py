"""Columns as they arrive, as Arrow arrays, and the way from a bad cell back to its file and row."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fraudsel.core import privacy
from fraudsel.core.errors import InputError
from fraudsel.core.schema import ReadOptions, Schema
from fraudsel.core.words import count

Cells = Any  # a pyarrow ChunkedArray; pyarrow ships no types
Mask = NDArray[np.bool_]
Positions = NDArray[np.int64]
Lines = range | Positions

BLANKS = ("-", "--", "–", "—", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n")
SPACES = " \t\r\n\0\xa0\u200b\u3000\ufeff"
_NO_TEXT = pa.scalar(None, pa.string())
_NOT_FOR_ARROW = pd.PeriodDtype | pd.SparseDtype | pd.IntervalDtype
_ONE_KIND = ("string", "integer", "floating", "boolean", "empty")


@dataclass(frozen=True)
class Origin:
    """Where the rows of stacked files came from. A frame in memory has its index instead."""

    files: Sequence[str] = ()
    lines: Sequence[Lines] = ()
    index: Any = None

    def file_of(self, positions: Any) -> Positions:
        ends = np.cumsum([len(lines) for lines in self.lines])
        return np.asarray(np.searchsorted(ends, positions, side="right"), dtype=np.int64)

    def where(self, position: int) -> str:
        if not self.files and (self.index is None or len(self.index) == 1):
            return "the row"
        if not self.files:
            return f"the row at index {masked(self.index[position])}"
        file = int(self.file_of(position))
        return f"{self.files[file]}, row {self.lines[file][position - sum(map(len, self.lines[:file]))]}"


@dataclass
class Intake:
    """One reading in progress: its options so far, and what it has to tell."""

    options: ReadOptions
    origin: Origin
    notes: list[str] = field(default_factory=list)
    schema: Schema | None = None
    """The earlier reading that this one must repeat."""
    read_before: bool = False
    """The rows are known to be the reader's own output."""
    zoned: bool = False
    signs: Cells = None
    """The currency sign in each amount, if any has one."""

    def settle(self, option: str, value: Any) -> None:
        if getattr(self.options, option) is None:
            self.options = self.options.replace(**{option: value})

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def refuse(self, name: str, cells: Cells, bad: Mask, problem: str) -> NoReturn:
        """Name the first bad cell. ``problem`` goes on from "amt is 'x'", and ends with the mend."""
        first, others = int(np.argmax(bad)), int(bad.sum()) - 1
        value = text(cells.slice(first, 1))[0].as_py()
        more = f" (and {count(others, 'more row')})" if others else ""
        shown = "blank" if value is None else repr(masked(value))
        raise InputError(f"In {self.origin.where(first)}{more}, {masked(name)} is {shown}{problem}")


def masked(value: object) -> str:
    """A value fit for a message."""
    return privacy.masked(value)[:60]


def flag(name: str, value: str) -> str:
    """An option as a message offers it, for both kinds of user.

    >>> flag("fraud_value", "VALUE")
    '--fraud-value VALUE (in Python, fraud_value="VALUE")'
    """
    return f'--{name.replace("_", "-")} {value} (in Python, {name}="{value}")'


def unrecorded(what: str) -> InputError:
    return InputError(
        f"This model does not know {what}: the frame that it was chosen on had no record of how it was read, as "
        "after a merge or a concat. Read these rows as those were read (as_transactions, with the same options), "
        "or merge first, call as_transactions last, and select again."
    )


def listing(names: Sequence[object], most: int = 30) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def from_objects(values: Any) -> Cells:
    """Python values as one column. Mixed kinds become text, since Arrow would coerce one to the other."""
    if pd.api.types.infer_dtype(values, skipna=True) in _ONE_KIND:
        try:
            return pa.chunked_array([pa.array(values, from_pandas=True)])
        except OverflowError, pa.ArrowException:
            pass
    floats = pa.array([v if isinstance(v, float) else None for v in values], pa.float64(), from_pandas=True)
    rest = [
        None if v is None or v is pd.NA or v is pd.NaT or isinstance(v, float) else str(v) for v in values
    ]
    return pc.coalesce(text(pa.chunked_array([floats])), pa.array(rest, pa.string()))


def from_series(series: pd.Series) -> Cells:
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        return from_series(series.cat.categories.to_series()).take(pa.array(codes, mask=codes < 0))
    if series.dtype in (object, complex) or isinstance(series.dtype, _NOT_FOR_ARROW):
        return from_objects(series.to_numpy(dtype=object))
    cells = pa.array(series, from_pandas=True)
    return plain(cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells]))


def plain(cells: Cells) -> Cells:
    """Without dictionaries and string views, which are matters of storage that Arrow's functions do not all take."""
    if pa.types.is_dictionary(cells.type):
        kind = pa.large_string() if pa.types.is_string_view(cells.type.value_type) else cells.type.value_type
        return pa.chunked_array([one.dictionary.cast(kind).take(one.indices) for one in cells.chunks], kind)
    return cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells


def spaced(cells: Cells, most: int = 2000) -> Cells:
    """A sample from all over the column."""
    return cells.take(np.arange(0, len(cells), len(cells) // most + 1))


def is_number(cells: Cells) -> bool:
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def is_text(cells: Cells) -> bool:
    return cells.type in (pa.string(), pa.large_string())


def text(cells: Cells) -> Cells:
    """Any column as trimmed text that loses nothing, null where empty."""
    kind = cells.type
    if pa.types.is_floating(kind):
        wide = cells.cast(pa.float64())
        exact = 2.0 ** (53 if kind == pa.float64() else 24)
        whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), exact))
        digits = pc.if_else(whole, wide, None).cast(pa.int64()).cast(pa.string())
        rest = pc.if_else(pc.or_(whole, pc.is_nan(wide)), None, wide).cast(pa.string())
        # A fourth decimal keeps a true 1.234 from being taken for a thousand and more.
        return pc.coalesce(digits, pc.replace_substring_regex(rest, r"^(-?\d{1,3}\.\d{3})$", r"\10"))
    if pa.types.is_duration(kind):
        cells = cells.cast(pa.duration("ns")).cast(pa.int64()).cast(pa.time64("ns"))
    strings = cast(cells, pa.string())
    if strings is None:
        strings = pa.chunked_array([[v if v is None else str(v) for v in cells.to_pylist()]], pa.string())
    strings = pc.utf8_trim(strings, SPACES)
    empty = pc.equal(strings, "")
    return pc.if_else(empty, _NO_TEXT, strings) if pc.any(empty).as_py() else strings


def normalized(strings: Cells, form: Literal["NFC", "NFKC"]) -> Cells:
    """One spelling for each accent. Arrow's own function leaves them decomposed in older versions."""
    if pc.all(pc.string_is_ascii(strings), min_count=0).as_py():
        return strings
    written, rows = distinct(strings)
    spelled = [value and unicodedata.normalize(form, value) for value in written.to_pylist()]
    return pa.chunked_array([spelled], pa.string()).take(rows)


def filled_text(cells: Cells) -> Cells:
    """Text in which the usual ways to write "no value" are null too, without a database tool's quotes."""
    strings = text(cells)
    if pc.any(pc.starts_with(strings, "'")).as_py():
        strings = text(pc.replace_substring_regex(strings, "^'(.*)'$", r"\1"))
    blank = pc.is_in(pc.ascii_lower(strings), pa.array(BLANKS))
    return pc.if_else(blank, _NO_TEXT, strings) if pc.any(blank).as_py() else strings


def cast(cells: Cells, kind: Any) -> Cells:
    """The column as another type, or None when one of its values is not of that type."""
    try:
        cells.slice(0, 64).cast(kind)  # Arrow goes on to the end after a failure, slowly.
        return cells.cast(kind)
    except pa.ArrowException:
        return None


def matches(strings: Cells, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(strings, f"^(?:{pattern})$"))


def mask(booleans: Cells) -> Mask:
    return np.asarray(pc.fill_null(booleans, False), dtype=bool)


def to_numpy(cells: Cells) -> NDArray[Any]:
    """A writable array: for a single chunk Arrow lends its own read-only memory."""
    return np.concatenate(
        [chunk.to_numpy(zero_copy_only=False) for chunk in cells.chunks or [pa.array([], cells.type)]]
    )


def distinct(strings: Cells) -> tuple[Cells, Positions]:
    """The distinct values, null among them, and each row's place in them."""
    values = pc.unique(strings)
    return pa.chunked_array([values]), to_numpy(pc.index_in(strings, values)).astype(np.int64)
