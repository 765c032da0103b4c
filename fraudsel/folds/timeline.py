"""The rows of a span of days, as they looked from a given midnight."""

import copy
from typing import Self

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.placeholders import identities
from fraudsel.core.roles import CARD, LABEL
from fraudsel.folds.rows import Dates, Rows


class Timeline:
    """Normalised transactions, and when each of their frauds became known."""

    def __init__(self, tx: pd.DataFrame, delay_days: int) -> None:
        self.tx, self.delay_days, self.block_cards = tx, delay_days, True
        self.time = clock.times(tx)
        self.first_day: np.datetime64 = self.time[0].astype("datetime64[D]")
        self.last_day: np.datetime64 = self.time[-1].astype("datetime64[D]")
        self.labelled = tx[LABEL].notna().to_numpy()
        self.card = identities(tx[CARD]).astype(np.int32) if CARD in tx else None
        self._frauds = np.flatnonzero(clock.ever_reported(tx))
        self.frauds = clock.reported_rows(tx)
        self._known, self._withdrawn = (
            clock.known_at(self.frauds, delay_days),
            clock.withdrawn_at(self.frauds),
        )

    def blocking(self, block_cards: bool) -> Self:
        changed = copy.copy(self)
        changed.block_cards = block_cards
        return changed

    def maturity(self, as_of: np.datetime64) -> int:
        return clock.maturity_days(self.frauds, as_of, self.delay_days)

    def unreported(self, as_of: np.datetime64, youngest: int, days: int) -> float:
        """The share of frauds not yet reported on some days, the last of which ended ``youngest`` days ago."""
        return clock.unreported_share(self.frauds, as_of, self.delay_days, range(youngest, youngest + days))

    def row_at(self, day: np.datetime64) -> int:
        """The position of the first row on or after a midnight."""
        return int(np.searchsorted(self.time, day.astype(self.time.dtype)))

    def rows(self, start: np.datetime64, end: np.datetime64, moment: np.datetime64) -> Rows:
        """The labelled rows of some days. At ``moment``, a fraud reported later looks genuine."""
        first, stop = self.row_at(start), self.row_at(end)
        label = np.zeros(stop - first, dtype=bool)
        inside = (
            (self._frauds >= first)
            & (self._frauds < stop)
            & (self._known < moment)
            & (self._withdrawn >= moment)
        )
        label[self._frauds[inside] - first] = True
        rows = Rows(np.arange(first, stop), label)
        return rows if self.labelled[first:stop].all() else rows.take(self.labelled[first:stop])

    def scored(self, dates: Dates) -> Rows:
        """The test rows, without the cards that the bank had blocked by each row's day."""
        return self.unblocked(self.rows(dates.test_start, dates.test_end, dates.judged), dates.train_start)

    def unblocked(self, rows: Rows, first_day: np.datetime64) -> Rows:
        """Leave out each row whose card had a known fraud, from ``first_day`` on, before the row's day."""
        if self.card is None or not self.block_cards:
            return rows
        since = self._frauds >= self.row_at(first_day)
        blocked = np.full(int(self.card.max()) + 1, np.iinfo(np.int64).max)
        np.minimum.at(blocked, self.card[self._frauds[since]], self._known[since].view(np.int64))
        midnights = self.time[rows.positions].astype("datetime64[D]").astype(self.time.dtype)
        return rows.take(blocked[self.card[rows.positions]] >= midnights.view(np.int64))
