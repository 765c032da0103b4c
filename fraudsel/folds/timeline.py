"""The rows of a span of days, as they looked from a given midnight."""

from functools import cached_property

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Ints, codes
from fraudsel.core.roles import CARD, LABEL
from fraudsel.folds.fold import Dates, Fold, Rows


class Timeline:
    """Cuts normalised transactions into folds."""

    def __init__(self, tx: pd.DataFrame, delay_days: int) -> None:
        self.tx, self.delay_days = tx, delay_days
        self.time = clock.times(tx)
        self.first_day: np.datetime64 = self.time[0].astype("datetime64[D]")
        self.last_day: np.datetime64 = self.time[-1].astype("datetime64[D]")
        self.labelled = tx[LABEL].notna().to_numpy()
        self._frauds = np.flatnonzero(clock.is_fraud(tx))
        self._known = clock.known_at(tx[[c for c in clock.COLUMNS if c in tx]].iloc[self._frauds], delay_days)

    @cached_property
    def card(self) -> Ints | None:
        return codes(self.tx[CARD]) if CARD in self.tx else None

    def row_at(self, day: np.datetime64) -> int:
        """The position of the first row on or after a midnight."""
        return int(np.searchsorted(self.time, day.astype(self.time.dtype)))

    def rows(self, start: np.datetime64, end: np.datetime64, moment: np.datetime64) -> Rows:
        """The labelled rows of some days. A fraud not yet known at ``moment`` looks genuine."""
        first, stop = self.row_at(start), self.row_at(end)
        label = np.zeros(stop - first, dtype=bool)
        inside = (self._frauds >= first) & (self._frauds < stop) & (self._known < moment)
        label[self._frauds[inside] - first] = True
        rows = Rows(np.arange(first, stop), label)
        return rows if self.labelled[first:stop].all() else rows.take(self.labelled[first:stop])

    def scored(self, dates: Dates) -> Rows:
        """The test rows, without the cards that the bank had blocked by each row's day."""
        return self.unblocked(self.rows(dates.test_start, dates.test_end, dates.judged), dates.train_start)

    def unblocked(self, rows: Rows, first_day: np.datetime64) -> Rows:
        """Leave out each row whose card had a known fraud, from ``first_day`` on, before the row's day."""
        if self.card is None:
            return rows
        since = self._frauds >= self.row_at(first_day)
        blocked = np.full(int(self.card.max()) + 1, np.iinfo(np.int64).max)
        np.minimum.at(blocked, self.card[self._frauds[since]], self._known[since].view(np.int64))
        midnights = self.time[rows.positions].astype("datetime64[D]").astype(self.time.dtype)
        return rows.take(blocked[self.card[rows.positions]] >= midnights.view(np.int64))

    def fold(self, stage: str, index: int, dates: Dates) -> Fold:
        train = self.rows(dates.train_start, dates.train_end, dates.test_start)
        return Fold(stage, index, train, self.scored(dates), dates, self)
