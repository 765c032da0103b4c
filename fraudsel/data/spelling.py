"""Keeping a column's text as it was written, after a parser has taken "007" for 7, or "true" for True.

A column's spelling maps a plain value to the format that wrote it. Numbers are known by their tokens alone.
"""

from collections.abc import Mapping
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fraudsel.core import privacy
from fraudsel.data import cells as c
from fraudsel.data.cells import Cells, Intake

_NUMBER = r"[-+]?\d{1,30}(?:\.\d{1,30})?"
_ODD_NUMBER = r"\+.*|-?0\d.*|.*\.\d*0"
# What pandas reads as a gap, though it may be a category.
_GAPS = ("NA", "N/A", "n/a", "None", "null", "NULL", "nan", "NaN")
UNTRIMMED = " "
_EVERY, _LOST, _MOST = "*", "?", 2000


def _format_of(written: str) -> str:
    """
    >>> [_format_of(written) for written in ("007", "1.50", "+5")]
    ['03.0f', '.2f', '+.0f']
    """
    padded = written.lstrip("+-").startswith("0") and written.lstrip("+-")[1:2].isdigit()
    return f"{'+' * written.startswith('+')}{f'0{len(written)}' * padded}.{len(written.partition('.')[2])}f"


def _key(number: str) -> str:
    return privacy.token(f"{Decimal(number).normalize():f}")


def spelling_of(column: pd.Series) -> dict[str, str]:
    distinct = pd.Series(column.unique()).dropna()
    cells = c.from_series(distinct.astype(str) if column.dtype == "category" else distinct)
    values = c.text(cells)
    # The reader trims text, but a column that the user added since may hold "" or " a".
    spelling = {UNTRIMMED: ""} if c.is_text(cells) and not values.equals(cells.cast(pa.string())) else {}
    for written in values.filter(c.matches(values, "(?i:true|false)")).to_pylist():
        spelling.setdefault(written.lower(), written)
    gaps = values.filter(pc.is_in(values, pa.array(_GAPS))).to_pylist()
    if len(gaps) == 1 and not column.hasnans:
        spelling[""] = gaps[0]
    numbers = values.filter(c.matches(values, _NUMBER))
    odd = numbers.filter(c.matches(numbers, _ODD_NUMBER))
    if not len(odd):
        return spelling
    form = _format_of(odd[0].as_py())
    if all(format(Decimal(one), form) == one for one in c.spaced(numbers, _MOST).to_pylist()):
        return spelling | {_EVERY: form}
    if len(odd) > _MOST:
        return spelling | {_EVERY: _LOST}
    keys = {_key(one): _format_of(one) for one in odd.to_pylist()}
    plain = pa.array([f"{Decimal(one).normalize():f}" for one in odd.to_pylist()])
    twins = numbers.filter(pc.is_in(numbers, plain)).to_pylist()
    return spelling | keys | dict.fromkeys(map(_key, twins), _LOST)


def respelt(
    name: str, cells: Cells, spelling: Mapping[str, str], intake: Intake, *, gaps: bool = False
) -> Cells:
    """The column as text. With ``gaps``, a blank is the word that pandas would have taken for one."""
    strings = cells if UNTRIMMED in spelling and c.is_text(cells) else c.text(cells)
    if spelling and (c.is_number(cells) or pa.types.is_boolean(cells.type)):
        plain, rows = c.distinct(strings)
        written = [value and _written(value, spelling) for value in plain.to_pylist()]
        strings = pa.chunked_array([written], pa.string()).take(rows)
        if (lost := c.mask(pc.equal(strings, _LOST))).any():
            mend = "Read the column as text, as pd.read_csv does with dtype=str."
            intake.refuse(name, cells, lost, f", a number where the model knows codes such as 007. {mend}")
    return pc.fill_null(strings, spelling[""]) if gaps and "" in spelling else strings


def _written(plain: str, spelling: Mapping[str, str]) -> str:
    if plain in ("true", "false"):
        return spelling.get(plain, plain)
    form = spelling.get(_EVERY) or spelling.get(_key(plain))
    return plain if form is None else _LOST if form == _LOST else format(Decimal(plain), form)
