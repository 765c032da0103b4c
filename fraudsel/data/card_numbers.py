"""Card numbers among the user's own columns, which a model must know as categories rather than as quantities."""

from collections.abc import Sequence

import pandas as pd

from fraudsel.data import cells as c
from fraudsel.data.frames import with_columns

# The issuers' ranges. Times written as numbers start with 1 or 20.
_CARD_NUMBER = r"(?:2[2-7]|[3-6]\d)\d{12,17}"
_SAMPLE = 200


def _holds_cards(column: pd.Series) -> bool:
    if column.dtype.kind not in "iuf":
        return False
    sample = column.iloc[:: len(column) // _SAMPLE + 1].dropna()
    long = sample[sample > 1e13]
    return len(long) > 0 and 4 * int(c.matches(c.text(c.from_series(long)), _CARD_NUMBER).sum()) > len(sample)


def card_numbers_as_text(tx: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """A model keeps only tokens of text, but its splits and medians of a number are the values themselves."""
    cards = {name: c.text(c.from_series(tx[name])).to_pandas() for name in names if _holds_cards(tx[name])}
    return with_columns(tx, cards) if cards else tx
