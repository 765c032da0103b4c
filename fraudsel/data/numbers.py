"""Amounts, and the columns without a role: numbers however they are written, or else text."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fraudsel.data import cells as c
from fraudsel.data.cells import Cells, Intake, Mask
from fraudsel.data.options import flag

_CODES = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD|"
    r"PHP|PLN|RON|RUB|SAR|SEK|SGD|THB|TRY|USD|ZAR|kr\.?|zł|Kč|Rs\.?"
)
_CURRENCY = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|{_CODES})"
_SIGNED = r"^(?:-\s*(.*)|(.*?)\s*-|\(\s*(.*?)\s*\))$"
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_PROBE_ROWS = 64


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
    bare = pc.replace_substring_regex(bare, rf"^([-+(]?)\s*{_CURRENCY}\s*|\s*{_CURRENCY}([-)]?)$", r"\1\2")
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


def _without_decimals(cells: Cells) -> Cells:
    """A database's DECIMAL as floats. By way of text, since the direct cast is a last digit off."""
    fractional = pa.types.is_decimal(cells.type) and cells.type.scale > 0
    return cells.cast(pa.string()).cast(pa.float64()) if fractional else cells


def amounts(name: str, cells: Cells, intake: Intake) -> NDArray[np.float64]:
    cells = _without_decimals(cells)
    if c.is_number(cells):
        values = c.to_numpy(cells).astype(np.float64, copy=False)
    else:
        strings = c.filled_text(cells)
        values, unreadable, unsure, decimal = _parse(strings, intake, intake.options.decimal)
        if unreadable.any():
            intake.refuse(name, cells, unreadable, ", which is not a number. Correct it, or leave it blank.")
        if unsure.any():
            mend = f"Name the decimal mark: --decimal . or {flag('decimal', ',')}."
            intake.refuse(name, cells, unsure, f", whose mark may stand before decimals or thousands. {mend}")
        if decimal:
            intake.settle("decimal", decimal)
        if decimal == ",":
            intake.note(f"{name} was read with a decimal comma.")
        _note_currencies(name, strings, intake)
    if not np.isfinite(values).all():
        if (endless := np.isinf(values)).any():
            intake.refuse(name, cells, endless, ", which is not an amount. Correct it, or leave it blank.")
        blank = np.isnan(values)
        first = intake.origin.where(int(blank.argmax()))
        intake.note(f"{name} is blank in {c.count(int(blank.sum()), 'row')}, first in {first}.")
    return values


def _note_currencies(name: str, strings: Cells, intake: Intake) -> None:
    if c.cast(strings, pa.float64()) is None:
        found = pc.struct_field(pc.extract_regex(pc.unique(strings), f"(?P<sign>{_CURRENCY})"), "sign")
        if len(signs := pc.unique(found).drop_null().to_pylist()) > 1:
            intake.note(f"{name} mixes currencies ({c.listing(sorted(signs))}), which were not converted.")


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
    cells = _without_decimals(cells)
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
            intake.note(f"{c.masked(name)} was read as text, because its value in {first} is not a number.")
        return None
    if unsure.any() and c.matches(strings, ".*,.*").any():
        intake.note(
            f"{c.masked(name)} was read as text. If it holds numbers, name their decimal mark with --decimal."
        )
        return None
    if (np.abs(values) >= 2**53).any() and c.matches(strings.drop_null(), r"\d+").all():
        return None
    return pa.chunked_array([values])


def ride_along_in_memory(name: str, series: pd.Series, intake: Intake) -> Any:
    """Only text and objects are looked into: any other type is the user's own choice."""
    if series.dtype != object and not isinstance(series.dtype, pd.StringDtype):
        return series
    head = c.from_series(series.iloc[:_PROBE_ROWS])
    if not looks_numeric(head, intake) and pd.api.types.infer_dtype(series) == "string":
        return series
    return ride_along(name, c.from_series(series), intake)
