"""A frozen record per fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fraudsel.core.clock import DAY
from fraudsel.folds.rows import Dates, Rows
from fraudsel.folds.timeline import Timeline

# As a training window: all the history there is, up to 52 weeks.
ALL_HISTORY = 364


@dataclass(frozen=True, eq=False)
class Fold:
    """``blocked_rows`` and ``blocked_frauds`` count what blocked cards took out of the test days."""

    stage: str
    index: int
    train: Rows
    test: Rows
    dates: Dates | None = None
    timeline: Timeline | None = None
    blocked_rows: int = 0
    blocked_frauds: int = 0

    @classmethod
    def cut(cls, timeline: Timeline, stage: str, index: int, dates: Dates) -> Self:
        train = timeline.rows(dates.train_start, dates.train_end, dates.test_start)
        offered = timeline.rows(dates.test_start, dates.test_end, dates.judged)
        test = timeline.unblocked(offered, dates.train_start)
        return cls(
            stage, index, train, test, dates, timeline, len(offered) - len(test), offered.frauds - test.frauds
        )

    def start(self, days: int | None) -> np.datetime64:
        """The first day of a training window. Every window ends at the fold's cut-off."""
        assert self.dates is not None
        start = self.dates.train_start if days is None else self.dates.train_end - days * DAY
        if days == ALL_HISTORY and self.timeline is not None:
            return max(start, self.timeline.first_day)
        return start

    def training(self, days: int | None) -> Rows:
        if days is None or self.dates is None or self.timeline is None:
            return self.train
        return self.timeline.rows(self.start(days), self.dates.train_end, self.dates.test_start)

    def lacks(self, days: int | None) -> str | None:
        """Why the history is too short for a window, if it is."""
        if self.timeline is None or self.start(days) >= self.timeline.first_day:
            return None
        return f"{days} training days start on {self.start(days)}, and the data on {self.timeline.first_day}"

    def defect(self, days: int | None) -> str | None:
        """The class that its test rows, or a window's training rows, are without."""
        for rows, job in ((self.training(days), "train on"), (self.test, "score")):
            if not rows.has_both_classes:
                return f"no {'genuine row' if rows.frauds else 'fraud'} to {job}"
        return None

    @property
    def name(self) -> str:
        when = f" (test days from {self.dates.test_start})" if self.dates else ""
        return f"{self.stage} fold {self.index}{when}"
