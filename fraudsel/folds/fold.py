"""A frozen record per fold."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fraudsel.core.arrays import Flags, Ints
from fraudsel.core.clock import DAY

if TYPE_CHECKING:
    from fraudsel.folds.timeline import Timeline

VALIDATION, TEST, FINAL = "validation", "test", "final"


@dataclass(frozen=True)
class Rows:
    """Positions in the transactions, with their labels as they were known at the time."""

    positions: Ints
    label: Flags

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def frauds(self) -> int:
        return int(np.count_nonzero(self.label))

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.frauds < len(self)

    def take(self, rows: Ints | Flags) -> "Rows":
        return Rows(self.positions[rows], self.label[rows])


@dataclass(frozen=True)
class Dates:
    """Midnights: each span includes its start and not its end. Test labels are those known by ``judged``."""

    train_start: np.datetime64
    train_end: np.datetime64
    test_start: np.datetime64
    test_end: np.datetime64
    judged: np.datetime64


@dataclass(frozen=True, eq=False)
class Fold:
    stage: str
    index: int
    train: Rows
    test: Rows
    dates: Dates | None = None
    timeline: "Timeline | None" = None

    def start(self, days: int | None) -> np.datetime64:
        """The first day of a training window. Every window ends at the fold's cut-off."""
        assert self.dates is not None
        return self.dates.train_start if days is None else self.dates.train_end - days * DAY

    def training(self, days: int | None) -> Rows:
        if days is None or self.dates is None or self.timeline is None:
            return self.train
        return self.timeline.rows(self.start(days), self.dates.train_end, self.dates.test_start)

    def lacks(self, days: int | None) -> str | None:
        """Why the history is too short for a window, if it is."""
        if self.timeline is None or self.start(days) >= self.timeline.first_day:
            return None
        return f"{days} training days start on {self.start(days)}, and the data on {self.timeline.first_day}"

    @property
    def name(self) -> str:
        when = f" (test days from {self.dates.test_start})" if self.dates else ""
        return f"{self.stage} fold {self.index}{when}"
