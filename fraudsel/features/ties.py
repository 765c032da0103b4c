"""The one case in which the order of rows of the same time is used."""

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.roles import CARD, ID
from fraudsel.data import reading
from fraudsel.features.entities import Telling, entity_codes

# The handbook's data has about one such row in 50,000.
_ONE_ROW_IN = 1000


def seldom_tied(tx: pd.DataFrame, telling: Telling) -> bool:
    """Whether the rows have ids and seconds, and a card pays twice at one time too seldom for order to be learnt.

    The handbook's card features take such rows in id order. With dates alone, or hourly counters, that order
    would be whatever the export was sorted by, such as the label.
    """
    if ID not in tx or not reading(tx).has_id:
        return False
    steps = np.diff(clock.times(tx))
    moved = steps > np.timedelta64(0)
    if not (moved & (steps < np.timedelta64(1, "m"))).any():
        return False
    card = entity_codes(tx, [CARD], telling)
    pairs = np.zeros(len(tx), dtype=np.int64)
    np.cumsum(moved, out=pairs[1:])
    pairs = (pairs << 32 | card)[card >= 0]
    pairs.sort()
    return bool(np.count_nonzero(pairs[1:] == pairs[:-1]) * _ONE_ROW_IN <= len(tx))
