"""The one case in which the order of rows of the same time is used."""

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.roles import CARD, ID
from fraudsel.data import reading
from fraudsel.features.entities import Telling, entity_codes

# The handbook's data has about one such row in 50,000.
_ONE_ROW_IN = 1000
_MINUTE = 60 * 10**9


def seldom_tied(tx: pd.DataFrame, telling: Telling) -> bool:
    """Whether the rows have ids and seconds, and a card pays twice at one time too seldom for order to be learnt.

    The handbook's card features take such rows in id order. With dates alone, or hourly counters, that order
    would be whatever the export was sorted by, such as the label.
    """
    if ID not in tx or not reading(tx).has_id:
        return False
    time = clock.times(tx).view(np.int64)
    steps = np.diff(time)
    same = steps == 0
    if np.count_nonzero(steps < _MINUTE) == np.count_nonzero(same):
        return False
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    card = entity_codes(tx[[CARD]].take(tied), [CARD], telling)
    moment = np.cumsum(~np.append(False, same)[tied])
    pairs = np.sort((moment << 32 | card)[card >= 0])
    return bool(np.count_nonzero(pairs[1:] == pairs[:-1]) * _ONE_ROW_IN <= len(tx))
