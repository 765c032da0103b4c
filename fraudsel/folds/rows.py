"""The parts of a fold: its rows, and its days."""

from dataclasses import dataclass

import numpy as np

from fraudsel.core.arrays import Flags, Ints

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

    def take(self, rows: Ints | Flags) -> Rows:
        return Rows(self.positions[rows], self.label[rows])


@dataclass(frozen=True)
class Dates:
    """Midnights: each span includes its start and not its end. Test labels are those known by ``judged``."""

    train_start: np.datetime64
    train_end: np.datetime64
    test_start: np.datetime64
    test_end: np.datetime64
    judged: np.datetime64
