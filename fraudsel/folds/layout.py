"""Where dated folds lie on the calendar."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fraudsel.core import clock
from fraudsel.core.clock import DAY, Day
from fraudsel.core.errors import InputError, whole_number
from fraudsel.folds.blocking import cards_go_on_paying
from fraudsel.folds.rows import TEST, VALIDATION, Dates
from fraudsel.folds.timeline import Timeline

# Each stage to cut, and the stage whose place on the calendar it takes.
Stages = dict[str, str]

_LENGTHS = ("n_folds", "train_days", "delay_days", "test_days")
# Training days that lack more of their frauds than this teach a model too little.
_MOST_UNREPORTED = 2 / 3


@dataclass(frozen=True)
class Layout:
    """The settings and the arithmetic of `PrequentialSplit`."""

    n_folds: int = 4
    train_days: int = 7
    delay_days: int = 7
    test_days: int = 7
    as_of: Day | None = None
    stage: str = TEST
    anchor: Day | None = None
    block_cards: bool | None = None
    gap_days: int | None = None

    def __post_init__(self) -> None:
        for name in _LENGTHS:
            object.__setattr__(self, name, whole_number(name, getattr(self, name), int(name != "delay_days")))
        if self.gap_days is not None:
            object.__setattr__(self, "gap_days", whole_number("gap_days", self.gap_days, 0))
        if self.stage not in (VALIDATION, TEST):
            raise InputError(f"stage is {self.stage!r}. It must be 'validation' or 'test'.")
        if self.block_cards not in (None, True, False):
            raise InputError(f"block_cards is {self.block_cards!r}. It must be True, False or None.")
        for name in ("as_of", "anchor"):
            if getattr(self, name) is not None:
                clock.midnight(getattr(self, name), name)

    @property
    def lengths(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in _LENGTHS}

    @property
    def gap(self) -> int:
        """The days between training and testing."""
        return max(self.gap_days or 0, self.delay_days)

    def moment(self, timeline: Timeline) -> np.datetime64:
        return clock.default_as_of(timeline.time) if self.as_of is None else clock.midnight(self.as_of)

    def on_grid(self, day: np.datetime64) -> np.datetime64:
        """The latest day of the anchor's grid that is not after this one."""
        if self.anchor is None:
            return day
        return day - int((day - clock.midnight(self.anchor)) / DAY) % self.test_days * DAY

    def around(self, test_start: np.datetime64, judged: np.datetime64) -> Dates:
        """The fold whose test days start on a given day."""
        train_end = test_start - self.gap * DAY
        test_end = test_start + self.test_days * DAY
        return Dates(train_end - self.train_days * DAY, train_end, test_start, test_end, judged)

    def dates(self, stage: str, as_of: np.datetime64, maturity: int) -> list[Dates]:
        """One stage's folds, oldest first."""
        if stage == VALIDATION:
            as_of = self.dates(TEST, as_of, maturity)[0].test_start
            maturity = max(maturity, self.delay_days)
        end = self.on_grid(as_of - maturity * DAY)
        return [self.around(end - back * self.test_days * DAY, as_of) for back in range(self.n_folds, 0, -1)]

    def mature_gap(self, maturity: int) -> int:
        """The gap that leaves only mature days to train on: whole weeks, so that it seldom moves between runs."""
        return self.delay_days if maturity <= self.delay_days else 7 * math.ceil(maturity / 7)

    def days_needed(self, stage: str, maturity: int) -> int:
        """The days before ``as_of`` that a stage's folds reach back to."""
        gap = self.mature_gap(maturity) if self.gap_days is None else self.gap
        waits = maturity + (max(maturity, self.delay_days) if stage == VALIDATION else 0)
        tests = self.n_folds * self.test_days * (2 if stage == VALIDATION else 1)
        return self.train_days + gap + tests + waits

    def _spaced(self, timeline: Timeline, earliest: str, as_of: np.datetime64, window: int) -> Self:
        """With a gap that follows the labels' lags, or else the longest that leaves room for the training days."""
        maturity = timeline.maturity(as_of)
        if self.gap_days is not None or maturity <= self.delay_days:
            return self
        mature = self.mature_gap(maturity)
        have = int((self.dates(earliest, as_of, maturity)[0].test_start - timeline.first_day) / DAY)
        for days in (max(window, self.train_days), self.train_days):
            room = min(have - days, mature)
            if room >= self.delay_days and timeline.unreported(as_of, room, days) <= _MOST_UNREPORTED:
                return replace(self, gap_days=room)
        return replace(self, gap_days=mature)

    def settled(self, timeline: Timeline, stages: Stages, window: int = 0) -> Self:
        """With the data's answer to each setting that was left open. No test label plays a part in blocking."""
        as_of, chosen_on = self.moment(timeline), stages.get(VALIDATION, VALIDATION)
        spaced, maturity = self._spaced(timeline, chosen_on, as_of, window), timeline.maturity(as_of)
        if self.block_cards is not None:
            return spaced
        honest = cards_go_on_paying(timeline, spaced.dates(chosen_on, as_of, maturity)[: Layout.n_folds])
        return replace(spaced, block_cards=not honest)
