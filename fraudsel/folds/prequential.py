"""Time-ordered train, delay and test folds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Ints
from fraudsel.core.clock import DAY, Day
from fraudsel.core.errors import InputError, whole_number
from fraudsel.core.roles import LABEL, ROLES, TIME
from fraudsel.data import normalise, require_roles
from fraudsel.folds.fold import TEST, VALIDATION, Dates
from fraudsel.folds.timeline import Timeline

_LENGTHS = ("n_folds", "train_days", "delay_days", "test_days")


@dataclass(frozen=True)
class PrequentialSplit:
    """Folds that count back from the last day whose labels are in. With two folds a stage::

        validation 0   train delay test
        validation 1         train delay test
        test 0                           train delay test
        test 1                                 train delay test  (maturing)
                                                                           ^ as_of

    Validation ends early enough that its labels are known before the first test day.
    `split` yields one ``stage``; `fraudsel.select` uses both. With ``anchor``, a day, the folds
    keep to a grid of ``test_days`` through that day, whichever day ``as_of`` is.
    """

    n_folds: int = 4
    train_days: int = 7
    delay_days: int = 7
    test_days: int = 7
    as_of: Day | None = None
    stage: str = TEST
    anchor: Day | None = None

    def __post_init__(self) -> None:
        for name in _LENGTHS:
            object.__setattr__(self, name, whole_number(name, getattr(self, name), int(name != "delay_days")))
        if self.stage not in (VALIDATION, TEST):
            raise InputError(f"stage is {self.stage!r}. It must be 'validation' or 'test'.")
        for name in ("as_of", "anchor"):
            if getattr(self, name) is not None:
                clock.midnight(getattr(self, name), name)

    @property
    def lengths(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in _LENGTHS}

    @property
    def spelt(self) -> str:
        """Its settings as a message offers them, for both kinds of user."""
        flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in self.lengths.items())
        call = ", ".join(f"{name}={value}" for name, value in self.lengths.items())
        return f"{flags} (PrequentialSplit({call}))"

    def moment(self, timeline: Timeline) -> np.datetime64:
        return clock.default_as_of(timeline.time) if self.as_of is None else clock.midnight(self.as_of)

    def on_grid(self, day: np.datetime64) -> np.datetime64:
        """The latest day of the anchor's grid that is not after this one."""
        if self.anchor is None:
            return day
        return day - int((day - clock.midnight(self.anchor)) / DAY) % self.test_days * DAY

    def around(self, test_start: np.datetime64, judged: np.datetime64) -> Dates:
        """The fold whose test days start on a given day."""
        train_end = test_start - self.delay_days * DAY
        test_end = test_start + self.test_days * DAY
        return Dates(train_end - self.train_days * DAY, train_end, test_start, test_end, judged)

    def _layout(self, stage: str, as_of: np.datetime64, maturity: int) -> list[Dates]:
        if stage == VALIDATION:
            as_of = self._layout(TEST, as_of, maturity)[0].test_start
            maturity = max(maturity, self.delay_days)
        end = self.on_grid(as_of - maturity * DAY)
        return [self.around(end - back * self.test_days * DAY, as_of) for back in range(self.n_folds, 0, -1)]

    def days_needed(self, stage: str, maturity: int) -> int:
        """The days before ``as_of`` that a stage's folds reach back to."""
        gaps = maturity + (max(maturity, self.delay_days) if stage == VALIDATION else 0)
        tests = self.n_folds * self.test_days * (2 if stage == VALIDATION else 1)
        return self.train_days + self.delay_days + tests + gaps

    def dates(self, timeline: Timeline, stage: str, as_of: np.datetime64) -> list[Dates]:
        """One stage's folds, oldest first. They never shrink or shift to fit the data."""
        maturity = clock.maturity_days(timeline.tx, as_of, self.delay_days)
        folds = self._layout(stage, as_of, maturity)
        if folds[0].train_start < timeline.first_day:
            have = max(int((as_of - timeline.first_day) / DAY), 0)
            late = f" Labels take {maturity} days to mature." if maturity != self.delay_days else ""
            raise InputError(
                f"These folds need {int((as_of - folds[0].train_start) / DAY)} days of history before "
                f"{as_of}, and the data has {have} (from {timeline.first_day}).{late} "
                + self._what_fits(stage, have, maturity)
            )
        if folds[-1].test_end - DAY > timeline.last_day:
            raise InputError(
                f"As of {as_of} the folds run to {folds[-1].test_end - DAY}, but the data ends on "
                f"{timeline.last_day}. Add the missing days, or use --as-of {timeline.last_day + DAY}."
            )
        return folds

    def _what_fits(self, stage: str, have: int, maturity: int) -> str:
        # The delay is a fact about the labels, so it is the last thing to give up.
        longest = max(self.train_days, self.test_days)
        for delay in range(min(self.delay_days, have), -1, -1):
            wait = delay if maturity == self.delay_days else maturity
            for days in range(min(longest, have), 0, -1):
                short = {"train_days": min(days, self.train_days), "test_days": min(days, self.test_days)}
                one = replace(self, n_folds=1, delay_days=delay, **short)  # type: ignore[arg-type]
                if (spare := have - one.days_needed(stage, wait)) >= 0:
                    per_fold = one.test_days * (2 if stage == VALIDATION else 1)
                    fit = replace(one, n_folds=min(1 + spare // per_fold, self.n_folds))
                    proviso = "" if delay == self.delay_days else ", if labels really arrive that soon"
                    return f"These settings would fit{proviso}: {fit.spelt}."
        return "No dated folds fit: add earlier days, use a later --as-of, or give stratified folds as cv."

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_folds

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training and test positions of each fold. The roles come from ``groups``, else ``X``."""
        source = X if groups is None else groups
        if not isinstance(source, pd.DataFrame) or TIME not in source:
            raise InputError(f"PrequentialSplit needs the {TIME} column: pass the transactions as groups=tx.")
        if len(source) != len(X) or (isinstance(X, pd.DataFrame) and not X.index.equals(source.index)):
            raise InputError("X and groups must hold the same rows in the same order. Take X from groups.")
        tx = source[[name for name in ROLES.values() if name in source]].reset_index(drop=True)
        if LABEL not in tx and y is not None:
            tx = tx.assign(**{LABEL: np.asarray(y)})
        tx = normalise(tx)
        require_roles(tx, "label", purpose="PrequentialSplit")
        timeline, given = Timeline(tx, self.delay_days), tx.index.to_numpy()
        for dates in self.dates(timeline, self.stage, self.moment(timeline)):
            fold = timeline.fold(self.stage, 0, dates)
            yield given[fold.train.positions], given[fold.test.positions]
