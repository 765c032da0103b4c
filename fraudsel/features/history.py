"""The rows of some entities, one entity after another, and what each row can see of those before it.

Every row gets a key: its time in microseconds, plus an offset that puts each entity far after the one before.
One binary search then finds the edge of a window for all rows, and no window reaches another entity.
Sums are differences of exact integer totals, so no value depends on the rows outside its window.
"""

from collections.abc import Callable, Hashable, Mapping
from functools import wraps
from typing import Any, cast

import numpy as np

from fraudsel.core.roles import TIME
from fraudsel.features.ranges import Ints, Values, equal_together, range_max, running_total

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
# Longer ago than any window reaches.
AGES = 2**55

Column = str | Callable[["History"], Values]
"""The name of a column, or a function that makes one."""


def shared[Step: Callable[..., Any]](step: Step) -> Step:
    """A step that several features need is done once for each `History` or `Past`."""

    @wraps(step)
    def once(owner: Any, *arguments: Hashable) -> Any:
        result = owner.done.get((step, arguments))
        if result is None:
            result = owner.done[step, arguments] = step(owner, *arguments)
        return result

    return cast(Step, once)


class History:
    """Some ``rows`` of the ``columns``, grouped by entity and in time order within each."""

    def __init__(self, columns: Mapping[str, Values], rows: Values, offset: Ints | None, delay: int) -> None:
        self.columns, self.rows, self.delay = columns, rows, delay
        self.done: dict[Hashable, Any] = {}
        self.time = self.column(TIME)
        self.key: Ints = self.time if offset is None else self.time + offset

    @shared
    def column(self, name: Column) -> Values:
        return self.columns[name].take(self.rows) if isinstance(name, str) else name(self)

    @shared
    def total(self, values: Callable[..., Values], *arguments: Hashable) -> Ints:
        """The running total of the whole numbers ``values(history, *arguments)``."""
        return running_total(values(self, *arguments))

    @shared
    def keys_from_1(self) -> Ints:
        """The key of each row by its place counted from 1. Place 0 stands for no row, ages ago."""
        return np.concatenate((self.key[:1] - AGES, self.key))

    @shared
    def has_ties(self) -> bool:
        return bool((self.key[1:] == self.key[:-1]).any())

    @shared
    def moment(self, ordered: bool) -> Ints:
        """For each row, the first row of its time. It sees those before that one."""
        index = np.arange(len(self.key))
        if not ordered and self.has_ties():
            index[1:][self.key[1:] == self.key[:-1]] = 0
            np.maximum.accumulate(index, out=index)
        return index

    @shared
    def alike(self, name: Column) -> tuple[Ints, Values]:
        """The rows with equal values side by side, and whether each repeats the value of the one before."""
        order = equal_together(self.column(name))
        values = self.column(name)[order]
        return order, values[1:] == values[:-1]

    @shared
    def last_same(self, name: Column, ordered: bool) -> Ints:
        """For each row, the last one with its value that it can see, as a place counted from 1, or 0."""
        order, repeats = self.alike(name)
        last, moment = np.zeros(len(order), dtype=np.int64), self.moment(ordered)[order]
        last[1:] = (order[:-1] + 1) * repeats
        # Twins in both time and value all see what the first of them sees.
        eldest = np.arange(len(order))
        eldest[1:][repeats & (moment[1:] == moment[:-1])] = 0
        found = np.empty_like(last)
        found[order] = last[np.maximum.accumulate(eldest)]
        return found


class Past:
    """What the rows ``asked`` about can see of a history. Methods give one value for each of them.

    A batch asks about many rows, and gets arrays. A scorer asks about one, and the same code gives scalars.
    A row sees no other row of its own time, unless ``ordered``: then it sees those listed before it.
    """

    def __init__(self, history: History, asked: Ints | slice | int, ordered: bool) -> None:
        self.history, self.ordered, self.delay = history, ordered, history.delay
        self.asked: Any = asked
        self.done: dict[Hashable, Any] = {}
        self.now: Ints = history.key[asked]
        self.end: Ints = history.moment(ordered)[asked]

    def own(self, values: Values) -> Values:
        """Of one value for each row of the history, those of the rows asked about."""
        own: Values = values[self.asked]
        return own

    @shared
    def since(self, span: int) -> Ints:
        """The position of the first row that is less than ``span`` older."""
        return self.history.key.searchsorted(self.now - span, "right")

    @shared
    def earlier(self, span: int) -> Ints:
        """The rows in the window, this one aside."""
        return self.end - self.since(span)

    def settled(self) -> Ints:
        """The end of the rows that are a delay old. With no delay, a label still comes after its own row."""
        return self.since(max(self.delay, 1))

    def sum(self, span: int, values: Callable[..., Values], *arguments: Hashable) -> Ints:
        """The sum of ``values(history, *arguments)`` over the window, this row aside."""
        total = self.history.total(values, *arguments)
        return total[self.end] - total[self.since(span)]

    def max(self, span: int, values: Values, empty: float = 0) -> Values:
        return range_max(values, self.since(span), self.end, empty)

    def sum_of_answers(self, span: int, question: Callable[[Past], Values]) -> Ints:
        """The sum over the window of what each of those rows saw in its own past."""
        first, end = self.since(span), self.end
        start: Any = 0
        those = self
        if self.now.size < len(self.history.key) or not first.ndim:
            start, stop = (first[0], end[-1]) if first.ndim else (first, end)
            if start == stop:
                return end - first
            those = Past(self.history, slice(start, stop), self.ordered)
        total = running_total(question(those))
        found: Ints = total[end - start] - total[first - start]
        return found

    def age(self, place: Ints | int, cap: int) -> Ints:
        """The time since a row, given by its place counted from 1. Another entity's is older than any cap."""
        age: Ints = np.minimum(self.now - self.history.keys_from_1()[place], cap)
        return age
