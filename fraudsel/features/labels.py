"""What the labels known at each row's time say about its card or terminal.

A row is *settled* once the delay has passed. A settled row looks genuine unless its label is blank
or it is a fraud that has been reported, so a fraud still to be reported leaves no trace here.
"""

from functools import cached_property

import numpy as np

from fraudsel.features.history import MONTH, Floats, History, Ints, running_total


class Labels:
    """Frauds are few, so they are kept as a list of events, each with its key and the key of its report."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.horizon = history.delay + MONTH
        label = history.column("label")
        self.genuine = label == 0
        self.labelled = label >= 0
        self.frauds = np.flatnonzero(label == 1)
        self.happened = history.key[self.frauds]
        # With no delay, a label still comes after its own row.
        self.wait = max(history.delay, 1)
        self.settles = self.happened + self.wait
        self.forgotten = self.happened + self.horizon
        reported = history.column("known", self.frauds) + history.offset[self.frauds]
        self.reported = np.minimum(reported, self.forgotten)

    def _passed(self, moments: Ints) -> Ints:
        """How many of these moments are at or before each row."""
        key = self.history.key
        return np.cumsum(np.bincount(np.searchsorted(key, moments), minlength=len(key) + 1)[:-1])

    def _active(self, start: Ints, end: Ints) -> Ints:
        """How many of the intervals [start, end) hold each row."""
        return self._passed(start) - self._passed(np.maximum(start, end))

    def risk(self, span: int) -> Floats:
        """The share of known frauds among the labelled rows that settled within the span."""
        history = self.history
        labelled = running_total(self.labelled)
        rows = labelled[history.since(self.wait)] - labelled[history.since(history.delay + span)]
        frauds = self._active(np.maximum(self.reported, self.settles), self.happened + history.delay + span)
        share: Floats = frauds / np.maximum(rows, 1)
        return share

    def reports(self, span: int) -> Ints:
        """The frauds reported within the span, however early or late, unless older than the look-back."""
        return self._active(self.reported, np.minimum(self.reported + span, self.forgotten))

    @cached_property
    def _last_fraud(self) -> Ints:
        """The latest reported fraud, as a place in the list of frauds counted from 1, or 0."""
        order = np.argsort(self.reported)
        return np.maximum.accumulate(np.append(0, order + 1))[self._passed(self.reported)]

    def _age(self, keys: Ints, place: Ints) -> Ints:
        never = self.history.key[0] - self.horizon
        return self.history.age(np.append(never, keys)[place], self.horizon)

    @cached_property
    def since_fraud(self) -> Ints:
        return self._age(self.happened, self._last_fraud)

    def of_last_fraud(self, column: str, within: int) -> Floats:
        """A column's value on the latest reported fraud, or 0 if there is none so recent."""
        value = np.append(np.zeros(1), self.history.column(column, self.frauds))[self._last_fraud]
        return np.where(self.since_fraud < within, value, 0)

    @cached_property
    def _last_genuine(self) -> Ints:
        """The latest settled row that looks genuine, as a position counted from 1, or 0."""
        history = self.history
        genuine = np.maximum.accumulate(np.append(0, np.where(self.genuine, history.index + 1, 0)))
        last: Ints = genuine[history.since(self.wait)]
        if (self.reported <= self.settles).all():
            return last
        unreported = _last_above(self.reported, self._passed(self.settles), history.key)
        latest: Ints = np.maximum(last, np.append(0, self.frauds + 1)[unreported])
        return latest

    def since_genuine(self) -> Ints:
        return self._age(self.history.key, self._last_genuine)

    @cached_property
    def _run(self) -> tuple[Ints, Ints]:
        """The settled frauds since the last row that looks genuine, as a slice of the list of frauds."""
        first = np.maximum(self._last_genuine, self.history.since(self.horizon))
        frauds_before = np.cumsum(np.bincount(self.frauds + 1, minlength=len(first) + 1))
        return frauds_before[first], frauds_before[self.history.since(self.wait)]

    def run_length(self) -> Ints:
        """The frauds in a row up to now, with those that were reported before they settled."""
        first, end = self._run
        return end - first + self._active(self.reported, self.settles)

    def run_age(self) -> Ints:
        first, end = self._run
        return np.where(end > first, self._age(self.happened, np.minimum(first + 1, end)), 0)


def _last_above(values: Ints, end: Ints, limit: Ints) -> Ints:
    """For each pair, the last of ``values[:end]`` above the limit, as a place counted from 1, or 0.

    >>> _last_above(np.array([5, 9, 2, 3]), np.array([4, 4, 1]), np.array([4, 9, 4]))
    array([2, 0, 1])
    """
    # tables[k][i] is the largest of the 2**k values up to place i. Place 0 stops every search.
    tables = [np.append(np.iinfo(np.int64).max, values)]
    while (width := 1 << (len(tables) - 1)) <= len(values):
        table = tables[-1]
        tables.append(np.append(np.full(width, table[0]), np.maximum(table[width:], table[:-width])))
    for power, table in reversed(list(enumerate(tables))):
        end = np.where(table[end] <= limit, end - (1 << power), end)
    return end
