"""The rows of some cards (or terminals), one after another, and sums over stretches of their past.

Every row gets a key: its time in microseconds, plus an offset that puts each card far after the one before.
One binary search then finds the edge of a window for all rows, and no window reaches another card.
Sums are differences of exact integer totals, so no value depends on the rows outside its window.
"""

import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Values = NDArray[Any]
T = TypeVar("T")

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
WEEK = 7 * DAY
MONTH = 30 * DAY

# Larger amounts count as this much in sums and ratios, so that no integer total can overflow.
MAX_AMOUNT = 1e12
_FRACTION = 2.0**36


def running_total(values: Values) -> Ints:
    """Item i is the sum of the first i values. It may wrap around: differences are still exact."""
    total = np.zeros(len(values) + 1, dtype=np.int64)
    np.cumsum(values, dtype=np.int64, out=total[1:])
    return total


def sort_by(codes: Ints) -> Ints:
    """Each code and its position in one number, sorted: several times faster than a stable argsort."""
    packed = codes << 32 | np.arange(len(codes))
    packed.sort()
    return packed


def unpack(packed: Ints) -> tuple[Ints, Ints]:
    """The positions and the codes of ``sort_by``."""
    return packed & 0xFFFFFFFF, packed >> 32


def range_max(values: Values, first: Ints, end: Ints) -> Values:
    """The largest of ``values[first:end]`` for each pair, or 0 for an empty one.

    >>> range_max(np.array([3, 9, 4, 5]), np.array([0, 2, 1]), np.array([3, 4, 1]))
    array([9, 5, 0])
    """
    out = np.zeros(len(first), dtype=values.dtype)
    level = np.frexp(end - first)[1]
    for power in range(level.max(initial=0)):
        # Here values[i] is the largest of `width` values from i on, and two such stretches cover a range.
        width = 1 << power
        rows = np.flatnonzero(level == power + 1)
        out[rows] = np.maximum(values[first[rows]], values[end[rows] - width])
        values = np.maximum(values[:-width], values[width:])
    return out


class History:
    """Rows grouped by card or terminal, in time order within each. Methods give one value per row."""

    def __init__(self, columns: dict[str, Values], rows: Ints, offset: Ints, delay: int) -> None:
        self._columns = columns
        self._rows = rows
        self._memo: dict[Hashable, Any] = {}
        self.offset = offset
        self.delay = delay
        self.time: Ints = self.column("time")
        self.key = self.time + offset
        self.index = np.arange(len(rows))

    def column(self, name: str, among: Ints | None = None) -> Values:
        return self._columns[name][self._rows if among is None else self._rows[among]]

    def _once(self, name: Hashable, compute: Callable[[], T]) -> T:
        if name not in self._memo:
            self._memo[name] = compute()
        result: T = self._memo[name]
        return result

    def part(self, kind: Callable[["History"], T]) -> T:
        """The one ``Habits`` or ``Labels`` of these rows, whose steps several features share."""
        # A weak reference back, or every block's arrays would wait for the cycle collector.
        return self._once(kind, lambda: kind(weakref.proxy(self)))

    def since(self, span: int) -> Ints:
        """The position of the first row that is less than ``span`` older than each row."""
        return self._once(span, lambda: np.searchsorted(self.key, self.key - span, "right"))

    def count(self, span: int) -> Ints:
        """The rows in the window, this one included."""
        return self.index + 1 - self.since(span)

    def sum_before(self, values: Values, span: int) -> Ints:
        """The sum of whole numbers over the window's earlier rows."""
        total = running_total(values)
        return total[:-1] - total[self.since(span)]

    def max_before(self, values: Values, span: int) -> Values:
        return range_max(values, self.since(span), self.index)

    def age(self, key: Ints, cap: int) -> Ints:
        """The time since an earlier moment. One that belongs to another card is older than any cap."""
        return np.minimum(self.key - key, cap)

    @cached_property
    def gap(self) -> Ints:
        """The time since the row before, at most a month."""
        return self.age(np.append(self.key[0] - MONTH, self.key[:-1]), MONTH)

    def since_same(self, column: str) -> Ints:
        """The time since the last row with the same value in another column, at most a month."""
        return self._once(column, lambda: self._since_same(pd.factorize(self.column(column))[0]))

    def _since_same(self, codes: Ints) -> Ints:
        order, codes = unpack(sort_by(codes))
        age = np.full(len(codes), MONTH)
        age[order[1:]] = np.where(np.diff(codes) == 0, np.minimum(np.diff(self.key[order]), MONTH), MONTH)
        return age

    @cached_property
    def amount(self) -> Floats:
        return np.clip(self.column("amount"), -MAX_AMOUNT, MAX_AMOUNT)

    @cached_property
    def _amount_totals(self) -> tuple[Ints, Ints]:
        whole = np.floor(self.amount)
        fraction = np.rint((self.amount - whole) * _FRACTION)
        return running_total(whole.astype(np.int64)), running_total(fraction.astype(np.int64))

    def mean_amount(self, span: int) -> Floats:
        """Over the window, this row included."""
        whole, fraction = (total[1:] - total[self.since(span)] for total in self._amount_totals)
        mean: Floats = (whole + fraction / _FRACTION) / self.count(span)
        return mean


@dataclass(frozen=True)
class Feature:
    name: str
    phrase: str
    compute: Callable[[History], Values]
    # The column whose history it reads, if any, and the other columns that it needs.
    by: str | None = None
    needs: tuple[str, ...] = ()
    dtype: type = np.float64
    # A step computed first, for every row, which this feature reads as a column by its name.
    source: "Feature | None" = None
