"""Which of a file's first rows is its header."""

import re
from collections.abc import Sequence
from typing import Any

from fraudsel.core import privacy
from fraudsel.core.errors import InputError
from fraudsel.core.words import count
from fraudsel.data.cells import BLANKS
from fraudsel.data.naming import Wanted, fold

TOP_ROWS = 50
_NUMBER = re.compile(r"[-+(]?\W?\d[\d.,:/ T+-]*\W?")
# What few columns are called: a date, a fraction, a long number.
_VALUE = re.compile(r"'?\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b.*|\d{4}-\d\d-\d\dT.*|-?\d+[.,]\d+|\d{7,}")


def header_of(
    name: str, rows: Sequence[Sequence[Any]], wanted: Wanted, given: Sequence[str], notes: list[str]
) -> tuple[list[str], int]:
    """The columns' names, and the number of rows before the first transaction."""
    cells = [[str(cell).strip(' "') for cell in row] for row in rows]
    top = header_row(cells, wanted)
    if given:
        return _given(name, cells, given)
    if _is_data(cells, top, wanted):
        raise InputError(
            f"{name} has no header: row {top + 1} holds values. Add a row of names, or name its "
            f"{count(len(cells[top]), 'column')} in order with --header NAME,NAME,... (in Python, header=[...])."
        )
    if any(map(any, cells[:top])):
        notes.append(f"The {count(top, 'row')} above the header of {name} were taken as its title.")
    return cells[top], top + 1


def header_row(rows: Sequence[Sequence[str]], wanted: Wanted) -> int:
    """The row with most role names. Failing that the first well-filled one, unless it only describes the next."""
    known, full = wanted.role_names(), _well_filled(rows)
    named = {place: len(known.intersection(map(fold, rows[place]))) for place in full}
    if not full or any(named.values()):
        return max(named, key=named.__getitem__, default=0)
    first, *rest = full
    return (
        rest[0]
        if len(rest) > 1 and _describes(rows[first], rows[rest[0]], [rows[p] for p in rest[1:]])
        else first
    )


def _well_filled(rows: Sequence[Sequence[str]]) -> list[int]:
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return [place for place, cells in enumerate(filled) if cells > max(filled) / 2]


def _describes(upper: Sequence[str], lower: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Two rows of words above rows with numbers: the names are the row with fewer words."""
    names = [cell for cell in lower if cell]
    if len(set(names)) < sum(map(bool, upper)) or any(map(_NUMBER.fullmatch, (*upper, *lower))):
        return False
    if not all(any(map(_NUMBER.fullmatch, row)) for row in body[:5]):
        return False
    if any(cell and cell == below for row in body for cell, below in zip(lower, row, strict=False)):
        return False
    return len(" ".join(upper).split()) > len(" ".join(lower).split())


def _is_data(rows: Sequence[Sequence[str]], top: int, wanted: Wanted) -> bool:
    if wanted.role_names().intersection(map(fold, rows[top])):
        return False
    # A column may be named for a day or a number, but then some other name is a word above a number.
    below = rows[top + 1] if top + 1 < len(rows) else ()
    for cell, under in zip(rows[top], below, strict=False):
        if re.match(r"[^\W\d]", cell) and cell.lower() not in BLANKS and _NUMBER.fullmatch(under):
            return False
    return any(_VALUE.fullmatch(cell) or privacy.masked(cell) != cell for cell in rows[top])


def _given(name: str, rows: Sequence[Sequence[str]], given: Sequence[str]) -> tuple[list[str], int]:
    top = next(iter(_well_filled(rows)), 0)
    if len(rows[top]) < len(given) or any(rows[top][len(given) :]):
        raise InputError(
            f"--header names {count(len(given), 'column')}, and {name} has {len(rows[top])}. Name each, in order."
        )
    # Of several files, some may have the header after all.
    return list(given), top + (list(map(fold, given)) == list(map(fold, rows[top][: len(given)])))
