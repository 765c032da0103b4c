"""Ids of transactions, cards and terminals, kept exact: int64 where that loses nothing, else text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fraudsel.core.words import count
from fraudsel.data import cells as c
from fraudsel.data.cells import Cells, Intake, Mask, Positions

_GROUPED = r"[1-9]\d{0,2}(?:[.,'\p{Zs}]\d{3})+"
_LOST = (
    ": a spreadsheet or a floating-point type has rounded this id, so different ids may look alike. "
    "Export the column again as text."
)


def ids(name: str, columns: Sequence[Cells], intake: Intake, *, required: bool, as_text: bool = False) -> Any:
    """The ids in one column, or made of several. One blank part makes the whole blank."""
    parts = [exact_ids(name, cells, intake) for cells in columns]
    cells, exact = columns[0], parts[0].cast(pa.string()) if as_text else parts[0]
    if len(parts) > 1:
        # Escaping keeps ("a|b", "c") apart from ("a", "b|c").
        escaped = [pc.replace_substring_regex(c.text(part), r"[|\\]", r"\\\0") for part in parts]
        cells = exact = pc.binary_join_element_wise(*escaped, "|")
    if exact.null_count:
        if required:
            blank = c.mask(pc.is_null(exact))
            intake.refuse(name, cells, blank, ", but every row needs its id. Fill it in, or remove the row.")
        intake.note(f"{name} is blank in {count(exact.null_count, 'row')}, which share no history.")
    if not pa.types.is_integer(exact.type):
        return exact.to_pandas()
    if exact.null_count:
        return pd.arrays.IntegerArray(c.to_numpy(pc.fill_null(exact, 0)), c.mask(pc.is_null(exact)).copy())
    return c.to_numpy(exact)


def exact_ids(name: str, cells: Cells, intake: Intake) -> Cells:
    if pa.types.is_integer(cells.type) and (whole := c.cast(cells, pa.int64())) is not None:
        return whole
    if pa.types.is_floating(cells.type) and (rounded := _rounded(c.to_numpy(cells))).any():
        intake.refuse(name, cells, rounded, _LOST)
    strings = c.filled_text(cells)
    if (whole := _integers(strings)) is not None:
        return whole
    if (rounded := c.matches(strings, r"-?\d(?:[eE]\+|[.,]\d+[eE]\+?)\d+")).any():
        intake.refuse(name, cells, rounded, _LOST)
    # A spreadsheet's number format groups the digits. By itself, 12.000 is rather a whole number's decimals.
    grouped = c.matches(strings, _GROUPED) & ~c.matches(strings, r"\d+\.000")
    if grouped.any() and c.matches(strings.drop_null(), rf"\d+|{_GROUPED}").all():
        strings = pc.replace_substring_regex(strings, r"\D", "")
    # 12.0 is how a column of whole numbers with a blank in it is saved, and ="012" how zeros are guarded.
    strings = pc.replace_substring_regex(
        strings, r"""^(?:(-?\d+)(?:\.0+|,00?)|="(\d+)"|'(\d+))$""", r"\1\2\3"
    )
    if (whole := _integers(strings)) is not None:
        return whole
    strings = pc.replace_substring(c.normalized(strings, "NFC"), "\xa0", " ")
    if len(intake.origin.files) < 2:
        return strings
    padded, short = with_zeros_back(strings, intake.origin.file_of(np.arange(len(strings))))
    if short.any():
        first = intake.origin.where(int(short.argmax()))
        intake.note(f"{name} got back the leading zeros that the other files have, first in {first}.")
    return padded


def _rounded(values: NDArray[Any]) -> Mask:
    """Floats beyond their type's precision, or all of them as round as 2.29E+15 once it is parsed."""
    size = np.abs(np.nan_to_num(values.astype(np.float64)))
    long = size >= 1e12
    beyond = size >= 2.0 ** (np.finfo(values.dtype).nmant + 1)
    return np.asarray(beyond if (size[long] % 1e7).any() else beyond | long)


def _integers(strings: Cells) -> Cells:
    whole = c.cast(strings, pa.int64())
    if whole is None or pc.any(pc.not_equal(whole.cast(pa.string()), strings)).as_py():
        return None
    return whole


def with_zeros_back(strings: Cells, file: Positions) -> tuple[Cells, Mask]:
    """Pad the ids of files that stored them as numbers, when all other files show one fixed width.

    Within one file, 007 and 7 stay two ids.
    """
    zeros = c.matches(strings, r"0\d+")
    if not zeros.any():
        return strings, zeros
    digits, length = c.matches(strings, r"\d+"), c.to_numpy(pc.fill_null(pc.utf8_length(strings), 0))
    widths = np.unique(length[digits & np.isin(file, np.unique(file[zeros]))])
    short = digits & (length < widths[0]) & (len(widths) == 1)
    return pc.if_else(short, pc.utf8_lpad(strings, int(widths[0]), "0"), strings), short
