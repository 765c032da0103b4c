"""Amounts, and the columns without a role: numbers however they are written, or else text."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fraudsel.core.words import count
from fraudsel.data import cells as c
from fraudsel.data.cells import Cells, Intake, Mask, flag

_CODES = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD|"
    r"PHP|PLN|RON|RUB|SAR|SEK|SGD|THB|TRY|USD|ZAR|kr\.?|zł|Kč|Rs\.?"
)
CURRENCY_SIGN = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|{_CODES})"
_SIGNED = r"^(?:-\s*(.*)|(.*?)\s*-|\(\s*(.*?)\s*\))$"
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_PROBE_ROWS = 64
_TWO_READINGS = (
    ", whose mark may stand before decimals or thousands. "
    f"Name the decimal mark: --decimal . or {flag('decimal', ',')}."
)


def _grammar(decimal: str, thousands: str) -> str:
    apart = f"[{thousands} '’]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{apart}\d{{2,3}})*{apart}\d{{3}})"
    return rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


def _parse(
    strings: Cells, intake: Intake, told: str | None = None
) -> tuple[NDArray[np.float64], Mask, Mask, str | None]:
    """The values, the rows that are no number, those with two readings, and the decimal mark shown.

    Only a value like 1.234 has two readings. ``told`` settles it, else the column's other values, else the option.
    """
    if told != "," and (plain := c.cast(strings, pa.float64())) is not None:
        head = strings.slice(0, 1000)
        if (c.matches(head, r".*\..*") & ~c.matches(head, _EITHER)).any():
            nothing = np.zeros(len(strings), dtype=bool)
            return c.to_numpy(plain), nothing, nothing, "."
    written, rows = c.distinct(strings)
    bare = pc.replace_substring(c.normalized(written, "NFKC"), "−", "-")
    bare = pc.replace_substring_regex(
        bare, rf"^([-+(]?)\s*{CURRENCY_SIGN}\s*|\s*{CURRENCY_SIGN}([-)]?)$", r"\1\2"
    )
    negative = c.matches(bare, _SIGNED)
    bare = pc.utf8_ltrim(pc.replace_substring_regex(bare, _SIGNED, r"\1\2\3"), "+")
    point, comma = c.matches(bare, _grammar(".", ",")), c.matches(bare, _grammar(",", "."))
    shown = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    evidence = shown[0] if len(shown) == 1 else None
    decimal = told or evidence or intake.options.decimal
    by_comma = comma & (~point | (decimal == ","))
    digits = pc.if_else(
        by_comma,
        pc.replace_substring(pc.replace_substring_regex(bare, "[. '’]", ""), ",", "."),
        pc.replace_substring_regex(bare, "[, '’]", ""),
    )
    values = c.to_numpy(pc.if_else(point | comma, digits, None).cast(pa.float64()))
    unreadable = ~(point | comma) & c.mask(pc.is_valid(written))
    unsure = c.matches(bare, _EITHER) & (decimal is None)
    return np.where(negative, -values, values)[rows], unreadable[rows], unsure[rows], evidence


def _as_number(cells: Cells) -> Cells:
    """A duration as seconds, and a database's DECIMAL as floats: by way of text, as the cast is a digit off."""
    if pa.types.is_duration(cells.type):
        return pa.chunked_array([c.to_numpy(cells) / np.timedelta64(1, "s")])
    fractional = pa.types.is_decimal(cells.type) and cells.type.scale > 0
    return cells.cast(pa.string()).cast(pa.float64()) if fractional else cells


def amounts(name: str, cells: Cells, intake: Intake) -> NDArray[np.float64]:
    cells = _as_number(cells)
    if c.is_number(cells):
        values = c.to_numpy(cells).astype(np.float64, copy=False)
    else:
        strings = c.filled_text(cells)
        values, unreadable, unsure, decimal = _parse(strings, intake, intake.options.decimal)
        if unreadable.any():
            intake.refuse(name, cells, unreadable, ", which is not a number. Correct it, or leave it blank.")
        if unsure.any():
            intake.refuse(name, cells, unsure, _TWO_READINGS)
        if decimal:
            intake.settle("decimal", decimal)
        if decimal == ",":
            intake.note(f"{name} was read with a decimal comma.")
        intake.signs = _signs(strings)
    if not np.isfinite(values).all():
        if (endless := np.isinf(values)).any():
            intake.refuse(name, cells, endless, ", which is not an amount. Correct it, or leave it blank.")
        blank = np.isnan(values)
        first = intake.origin.where(int(blank.argmax()))
        intake.note(f"{name} is blank in {count(int(blank.sum()), 'row')}, first in {first}.")
    return values


def _signs(strings: Cells) -> Cells:
    if c.cast(strings, pa.float64()) is not None:
        return None
    written, rows = c.distinct(strings)
    found = pc.struct_field(
        pc.extract_regex(c.normalized(written, "NFKC"), f"(?P<sign>{CURRENCY_SIGN})"), "sign"
    )
    return found.take(rows) if found.null_count < len(found) else None


def numbers(name: str, cells: Cells, intake: Intake, mend: str) -> NDArray[np.float64]:
    """A column that must hold numbers. Booleans count as 0 and 1, and durations as seconds."""
    cells = _as_number(cells)
    if c.is_number(cells):
        return c.to_numpy(cells).astype(np.float64, copy=False)
    strings = c.filled_text(cells)
    for word, digit in (("true", "1"), ("false", "0")):
        strings = pc.if_else(pc.equal(pc.ascii_lower(strings), word), digit, strings)
    values, unreadable, unsure, _ = _parse(strings, intake)
    if unreadable.any():
        intake.refuse(name, cells, unreadable, f", which is not a number. {mend}")
    if (unsure := unsure & c.matches(strings, ".*,.*")).any():
        intake.refuse(name, cells, unsure, _TWO_READINGS)
    return values


def known_numbers(name: str, cells: Cells, intake: Intake) -> NDArray[Any]:
    """A column that a model knows as numbers. Whole ones stay exact, since they may identify something."""
    typed = c.cast(c.filled_text(cells), pa.int64()) if c.is_text(cells) else cells
    if typed is not None and not typed.null_count and (c.is_number(typed) or typed.type == pa.bool_()):
        return c.to_numpy(typed)
    return numbers(name, cells, intake, "The model knows it as one: correct it, or leave it blank.")


def weights(name: str, cells: Cells, intake: Intake) -> NDArray[np.float64]:
    mend = "A weight is the number of payments that the row stands for: correct it, or remove the row."
    values = numbers(name, cells, intake, mend)
    if intake.schema is not None and (blank := np.isnan(values)).any():  # Rows to score need none.
        intake.note(f"{name} is blank in {count(int(blank.sum()), 'row')}, which weigh 1.")
        values = np.where(blank, 1.0, values)
    if (bad := ~(np.isfinite(values) & (values > 0))).any():
        intake.refuse(name, cells, bad, f", which is not a number above 0. {mend}")
    return values


def looks_numeric(cells: Cells, intake: Intake) -> bool:
    """Whether the first values are mostly numbers or booleans. It spares a text column a full pass."""
    head = c.filled_text(cells.slice(0, _PROBE_ROWS)).drop_null()
    if c.matches(head, "(?i:true|false)").all():
        return True
    return bool(c.matches(head, r".*\d.*").any() and _parse(head, intake)[1].mean() <= 0.5)


def ride_along(name: str, cells: Cells, intake: Intake) -> Any:
    """A column with no role: numbers where all of its values are numbers, else text."""
    if pa.types.is_timestamp(cells.type):
        return cells.to_pandas()
    cells = _as_number(cells)
    if not c.is_number(cells) and not pa.types.is_boolean(cells.type):
        cells = c.text(cells)
        typed = _typed(name, c.filled_text(cells), intake) if looks_numeric(cells, intake) else None
        if typed is None:
            return cells.to_pandas()
        cells = typed
    if cells.null_count:
        floats = c.cast(cells, pa.float64()) if not pa.types.is_floating(cells.type) else cells
        return c.text(cells).to_pandas() if floats is None else c.to_numpy(floats)
    return c.to_numpy(cells)


def _typed(name: str, strings: Cells, intake: Intake) -> Cells:
    # Postcodes and long references are codes: as numbers they would lose their zeros or last digits.
    if c.matches(strings, r"0[\dxX]\w*").any():
        return None
    for kind in (pa.int64(), pa.bool_()):
        if (typed := c.cast(strings, kind)) is not None:
            return typed if typed.null_count < len(typed) else typed.cast(pa.float64())
    values, unreadable, unsure, _ = _parse(strings, intake)
    if unreadable.any():
        first = intake.origin.where(int(unreadable.argmax()))
        if unreadable.sum() < len(strings) - strings.null_count:
            intake.note(f"{name} was read as text, because its value in {first} is not a number.")
        return None
    if unsure.any() and c.matches(strings, ".*,.*").any():
        intake.note(f"{name} was read as text. If it holds numbers, name their decimal mark with --decimal.")
        return None
    if (np.abs(values) >= 2**53).any() and c.matches(strings.drop_null(), r"\d+").all():
        return None
    return pa.chunked_array([values])


def needs_a_look(series: pd.Series) -> bool:
    """In memory, text, objects, durations and Arrow's types do: any other is the user's own choice."""
    dtype = series.dtype
    return bool(dtype == "O" or isinstance(dtype, pd.StringDtype | pd.ArrowDtype) or dtype.kind == "m")
