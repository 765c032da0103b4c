"""Which ids stand for nobody in particular, such as the card 0 that every guest has."""

import re
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Ints

_WORD = re.compile(
    r"[\W_]*(unknown|guest|anonymous|missing|none|null|nan|n/?a|not.?(set|available)|)[\W_]*", re.I
)
# These can be real ids, as the handbook's card 0 is, so they must stand out too.
_NUMBER = re.compile(r"(-1|[0 -]+|-?9{3,})(\.0)?")
_COMMONEST, _FEWEST_ROWS = 5, 20


def _placeholders(values: Any, rows: Ints) -> list[int]:
    top = np.argsort(-rows, kind="stable")[: _COMMONEST + 1].tolist()
    texts = {at: str(values[at]) for at in top}
    found = [at for at in top if _WORD.fullmatch(texts[at])]
    plain = [at for at in top if at not in found and not _NUMBER.fullmatch(texts[at])]
    usual = rows[plain[0]] if plain else 0
    found += [at for at in top if at not in (*found, *plain) and rows[at] >= max(2 * usual, _FEWEST_ROWS)]
    # Any value that dwarfs all others is one as well, where there are enough others to tell.
    if len(rows) >= 100:
        floor = max(_FEWEST_ROWS, 0.02 * rows.sum())
        cliffs = [n for n in range(1, len(plain)) if rows[plain[n - 1]] >= max(10 * rows[plain[n]], floor)]
        found += plain[: max(cliffs, default=0)]
    return found


def placeholders(ids: pd.Series) -> list[Any]:
    """The values that many unrelated rows share. Labels play no part.

    Among the commonest values, they are the words for "nobody"; 0, -1 or 999 when twice as common as any
    ordinary id; and any id with 2% of the rows and ten times as many as the next.

    >>> placeholders(pd.Series([0] * 50 + ["guest"] * 9 + [1, 2, 3] * 5)), placeholders(pd.Series([0, 1, 2] * 50))
    (['guest', 0], [])
    """
    found, values = pd.factorize(ids)
    return list(values[_placeholders(values, np.bincount(found[found >= 0]))].tolist())


def identities(ids: pd.Series) -> Ints:
    """Number the ids. Each row with a blank or a placeholder stands alone, rather than joining one big card."""
    found, values = pd.factorize(ids)
    alone = np.flatnonzero(np.isin(found, [-1, *_placeholders(values, np.bincount(found[found >= 0]))]))
    numbers: Ints = np.asarray(found, dtype=np.intp)
    numbers[alone] = len(values) + np.arange(len(alone))
    return numbers
