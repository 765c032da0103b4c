"""Ids that stand for no one, such as a guest's card 0. Their rows have nothing in common. No label is read."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Ints, is_text
from fraudsel.core.privacy import token

_WORDS = frozenset({
    "", "-", "--", "?", "#n/a", "n/a", "n.a.", "na", "nan", "nil", "none", "null", "\\n", "blank", "(blank)",
    "missing", "undefined", "unknown", "guest", "anonymous", "not available", "not provided", "(not set)",
})  # fmt: skip
# These may be real ids as well: the handbook has a card 0.
_FILLER = re.compile(r"[0.: -]+|-1|-?9{3,}|[xX*]{3,}")
_FILLER_TIMES, _OTHER_TIMES = 3, 20
_FEWEST_IDS, _FEWEST_ROWS, _MOST_PLACEHOLDERS = 5, 10, 5


def id_text(value: Any) -> str:
    """One spelling for an id, whatever type its column has in this file.

    >>> id_text(12), id_text(12.0), id_text("12")
    ('12', '12', '12')
    """
    if isinstance(value, float | np.floating):
        return str(int(value)) if float(value).is_integer() else repr(float(value))
    return str(int(value) if isinstance(value, bool | np.bool_) else value)


def is_placeholder(text: str, tokens: Collection[str]) -> bool:
    """Whether an id is a word for "no one", or among the ``tokens`` that `placeholders` found."""
    return text.strip().lower() in _WORDS or (bool(tokens) and token(text) in tokens)


def are_codes(ids: pd.Series) -> bool:
    """Whether the ids are small whole numbers already, so that the time to number them can be saved."""
    return bool(ids.dtype == np.int64 and len(ids) and 0 <= ids.min() <= ids.max() < len(ids))


def placeholders(ids: pd.Series) -> list[str]:
    """The tokens of the ids that are too common to be anyone's, in a column in time order.

    A filler such as 0 or 9999 has three times the rows of any real id. Any other value has twenty times,
    and is there all along: a device that tests cards for a day is busy too, and must keep its history.

    >>> placeholders(pd.Series([0] * 20 + [1, 2, 3, 4, 5])) == [token("0")], placeholders(pd.Series(range(25)))
    (True, [])
    """
    found, values = (ids.to_numpy(), range(len(ids))) if are_codes(ids) else pd.factorize(ids)
    rows = np.bincount(found + 1, minlength=1)[1:]
    commonest = [(id_text(values[code]), code) for code in np.argsort(-rows, kind="stable")[:50]]
    commonest = [(text, code) for text, code in commonest if rows[code] and not is_placeholder(text, ())]
    if len(commonest) <= _FEWEST_IDS:
        return []

    def dwarfs(text: str, code: int, real_rows: int) -> bool:
        if _FILLER.fullmatch(text):
            return bool(rows[code] >= max(_FILLER_TIMES * real_rows, _FEWEST_ROWS))
        if rows[code] < max(_OTHER_TIMES * real_rows, len(found) / 50) or len(commonest) < 4 * _FEWEST_IDS:
            return False
        return len(np.unique(np.flatnonzero(found == code) * 10 // len(found))) >= 8

    for count in range(_MOST_PLACEHOLDERS, 0, -1):
        if all(dwarfs(text, int(code), int(rows[commonest[count][1]])) for text, code in commonest[:count]):
            return sorted(token(text) for text, _ in commonest[:count])
    return []


def id_codes(ids: pd.Series, tokens: Collection[str] | None) -> Ints:
    """A number from 0 for each id, and -1 for blanks and placeholders. With ``None``, for blanks alone.

    >>> id_codes(pd.Series(["b", "N/A", "a", None, "b"]), []).tolist()
    [0, -1, 2, -1, 0]
    """
    found, values = pd.factorize(ids)
    numbers: Ints = np.asarray(found, dtype=np.intp)
    if tokens or (tokens is not None and is_text(ids)):
        no_one = np.array([*(is_placeholder(id_text(one), tokens) for one in values.tolist()), True])
        numbers[no_one[numbers]] = -1
    return numbers


def identities(ids: pd.Series) -> Ints:
    """A number for each id. Each row with a blank or a placeholder stands alone, rather than joining one big card.

    >>> identities(pd.Series(["b", "guest", "b", "guest"])).tolist()
    [0, 1, 0, 2]
    """
    numbers = id_codes(ids, placeholders(ids))
    alone = np.flatnonzero(numbers < 0)
    numbers[alone] = numbers.max(initial=-1) + 1 + np.arange(len(alone))
    return numbers
