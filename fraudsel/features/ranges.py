"""Sums and maxima over stretches of an array, or of time. Each takes many questions at once, or just one."""

from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Values = NDArray[Any]

# Below this many values, numbering them first costs more than it saves.
_SHORT = 1000


def rounded(values: Values) -> Ints:
    whole: Ints = np.rint(values).astype(np.int64)
    return whole


def running_total(values: Values) -> Ints:
    """Item i is the sum of the first i values. It may wrap around: differences are still exact."""
    total = np.zeros(len(values) + 1, dtype=np.int64)
    np.add.accumulate(values, dtype=np.int64, out=total[1:])
    return total


def sort_by(codes: Values) -> Ints:
    """Each code and its position in one number, sorted: several times faster than a stable argsort."""
    packed = codes.astype(np.int64, copy=False) << 32 | np.arange(len(codes))
    packed.sort()
    return packed


def unpack(packed: Ints) -> tuple[Ints, Ints]:
    """The positions and the codes of ``sort_by``."""
    return packed & 0xFFFFFFFF, packed >> 32


def equal_together(values: Values) -> Ints:
    """An order of the positions that puts equal values side by side, and keeps their own order."""
    if len(values) < _SHORT:
        return values.argsort(kind="stable")
    return unpack(sort_by(pd.factorize(values)[0]))[0]


def range_max(values: Values, first: Ints, end: Ints, empty: float = 0) -> Values:
    """The largest of ``values[first:end]`` for each pair.

    >>> range_max(np.array([3, 9, 4, 5]), np.array([0, 2, 1]), np.array([3, 4, 1]))
    array([9, 5, 0])
    """
    if not first.ndim:
        largest: Values = values[first:end].max() if end > first else values.dtype.type(empty)
        return largest
    out = np.full(len(first), empty, dtype=values.dtype)
    level = np.frexp(end - first)[1]
    for power in range(level.max(initial=0)):
        # Here values[i] is the largest of `width` values from i on, and two such stretches cover a range.
        width = 1 << power
        rows = np.flatnonzero(level == power + 1)
        out[rows] = np.maximum(values[first[rows]], values[end[rows] - width])
        values = np.maximum(values[:-width], values[width:])
    return out


def _held(moments: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
    first = moments.searchsorted(start)
    return first, np.maximum(moments.searchsorted(end), first)


def count_during(moments: Ints, start: Ints, end: Ints) -> Ints:
    """How many of the periods [start, end) hold each of the ascending moments.

    >>> count_during(np.array([1, 4, 6]), np.array([0, 4]), np.array([6, 5]))
    array([1, 2, 0])
    """
    if not moments.ndim:
        return cast(Ints, np.int64(np.count_nonzero((start <= moments) & (moments < end))))
    first, stop = _held(moments, start, end)
    size = len(moments) + 1
    return np.cumsum(np.bincount(first, minlength=size) - np.bincount(stop, minlength=size))[:-1]


def max_during(moments: Ints, start: Ints, end: Ints, values: Ints) -> Ints:
    """The largest value of the periods [start, end) that hold each of the ascending moments, or 0.

    >>> max_during(np.array([1, 4, 6]), np.array([0, 4]), np.array([6, 5]), np.array([7, 8]))
    array([7, 8, 0])
    """
    if not moments.ndim:
        largest: Ints = np.maximum.reduce(values, initial=0, where=(start <= moments) & (moments < end))
        return largest
    first, stop = _held(moments, start, end)
    out, level = np.zeros(len(moments), dtype=np.int64), np.frexp(stop - first)[1]
    for power in reversed(range(level.max(initial=0))):
        # As in range_max, but backwards: out[i] stands for the `width` moments from i on.
        width, periods = 1 << power, np.flatnonzero(level == power + 1)
        out[width:] = np.maximum(out[width:], out[:-width])
        np.maximum.at(out, first[periods], values[periods])
        np.maximum.at(out, stop[periods] - width, values[periods])
    return out
