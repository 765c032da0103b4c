"""A team has so many places for reviews each day. Which rows get one, with no look at the rest of their day?"""

from typing import Self

import numpy as np

from fraudsel.core.arrays import Flags, Floats, Ints
from fraudsel.core.options import Record

_TO_COME = np.linspace(1, 0, 25)
# The levels at which the demand is stored, as multiples of the places. A day's last hour can afford the highest.
_LEVELS = np.geomspace(0.01, 50, 40)


class Demand(Record):
    """On a usual day, ``rows`` gain more from a review than each of ``gains``."""

    gains: list[float]
    rows: list[float]
    hours: list[float]
    """The times of day that cut those rows into equal parts."""
    caution: float = 0.0
    """The standard deviations of extra demand that places are kept for, since a rare large fraud gains so much."""

    @classmethod
    def of(cls, gain: Floats, per_day: Floats, hour: Floats, places: float) -> Self:
        """From the rows that are worth a review. ``per_day`` is each one's weight over the number of days."""
        gains, which = np.unique(gain, return_inverse=True)
        each = np.bincount(which, per_day)
        # Half of the rows that tie count as better, so that a run of ties cannot take every place.
        better = each.sum() - np.cumsum(each) + each / 2
        kept = np.unique(
            [0, len(gains) - 1, *np.searchsorted(-better, -_LEVELS * places).clip(max=len(gains) - 1)]
        )
        hours = np.quantile(hour, 1 - _TO_COME, weights=per_day, method="inverted_cdf")
        return cls(gains=gains[kept].tolist(), rows=better[kept].tolist(), hours=hours.tolist())

    def needed(self, gain: Floats, hour: Floats) -> Floats:
        """The places that must be left for each row to get one: enough for the better rows still to come today."""
        rivals = np.interp(gain, self.gains, self.rows) * np.interp(hour, self.hours, _TO_COME)
        return np.asarray(np.maximum(rivals + self.caution * np.sqrt(rivals), 1))


def seated(needed: Floats, load: Floats, day: Ints, places: float) -> Flags:
    """Which of these rows, in time order, find as many places left on their day as they need.

    A row's own load has no say: where frauds are kept and the rest sampled, its weight gives its label away.

    >>> seated(np.array([1, 2, 1, 1, 1]), np.ones(5), np.array([0, 0, 0, 0, 1]), 2).tolist()
    [True, False, True, False, True]
    """
    found, left = np.zeros(len(needed), dtype=bool), dict[int, float]()
    possible = np.flatnonzero(needed <= places + 1e-9)
    rows = zip(*(column[possible].tolist() for column in (needed, load, day)), strict=True)
    for at, (need, size, today) in zip(possible, rows, strict=True):
        if need <= (free := left.get(today, places + 1e-9)):
            found[at], left[today] = True, free - size
    return found
