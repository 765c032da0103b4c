"""How a purchase compares with the month before it, on its card or at its terminal. No labels are read."""

from functools import cached_property

import numpy as np

from fraudsel.features.history import DAY, MONTH, Floats, History, Ints

# Real numbers are summed as whole multiples of 1 / _UNIT, which keeps the sums exact.
_UNIT = 4096
_MINUTES = 24 * 60
_ANGLES = 2 * np.pi * np.arange(_MINUTES) / _MINUTES
_CLOCK_FACE = np.rint(_UNIT * np.array([np.cos(_ANGLES), np.sin(_ANGLES)])).astype(np.int64)


def _ratio(difference: Floats) -> Floats:
    """The ratio of two amounts, from the difference of their sizes."""
    return np.exp(difference / _UNIT)


class Habits:
    """Sizes are the logarithms of amounts, so that ratios mean the same in any currency.

    A refund has the size of the purchase that it undoes. With no earlier row, nothing is unusual.
    """

    def __init__(self, history: History) -> None:
        self.history = history
        self.earlier = history.count(MONTH) - 1

    def _mean_before(self, units: Ints, span: int = MONTH) -> Floats:
        mean: Floats = self.history.sum_before(units, span) / np.maximum(self.history.count(span) - 1, 1)
        return mean

    @cached_property
    def size(self) -> Ints:
        size: Ints = np.rint(_UNIT * np.log1p(np.abs(self.history.amount))).astype(np.int64)
        return size

    def _typical(self, span: int) -> Floats:
        """The mean size: unlike the mean amount, a few huge frauds hardly move it."""
        return np.where(self.history.count(span) > 1, self._mean_before(self.size, span), self.size)

    @cached_property
    def usual(self) -> Floats:
        return self._typical(MONTH)

    def ratio_within(self, span: int) -> Floats:
        """The amount against the typical one, drawn towards 1 where that rests on very few rows."""
        earlier = self.history.count(span) - 1
        return _ratio((self.size - self._typical(span)) * earlier / (earlier + 1))

    def z_score(self) -> Floats:
        """The spread includes one imaginary odd purchase, or after two equal ones any other would be wild."""
        variance = np.maximum(self._mean_before(self.size**2) - self.usual**2, 0)
        return (self.size - self.usual) / np.sqrt((self.earlier * variance + _UNIT**2) / (self.earlier + 1))

    def largest_ratio(self, span: int) -> Floats:
        return _ratio(self.history.max_before(self.size, span) - self.usual)

    def times_largest(self) -> Floats:
        return _ratio(np.where(self.earlier > 0, self.size - self.history.max_before(self.size, MONTH), 0))

    def recent_ratio(self) -> Floats:
        """The typical amount of the last day's earlier rows, against the usual one."""
        return _ratio(np.where(self.history.count(DAY) > 1, self._typical(DAY) - self.usual, 0))

    def last_amount(self) -> Floats:
        return np.where(self.earlier > 0, np.roll(self.history.amount, 1), 0)

    def pace(self) -> Floats:
        """The last day's purchases against those of an average day in the month before."""
        today = self.history.count(DAY)
        return today / ((self.earlier + 2 - today) / 29)

    @cached_property
    def odd_hour(self) -> Floats:
        """From -1, at the very time of day of all earlier purchases, to 1, twelve hours away from them."""
        x, y = _CLOCK_FACE[:, self.history.time % DAY // (DAY // _MINUTES)]
        along = x * self.history.sum_before(x, MONTH) + y * self.history.sum_before(y, MONTH)
        odd: Floats = -along / (_UNIT**2 * (self.earlier + 1))
        return odd

    def recent_odd_hours(self) -> Floats:
        return self._mean_before(np.rint(_UNIT * self.odd_hour).astype(np.int64), DAY) / _UNIT
