"""What the gate's checks look at."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from typing import Self

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Floats, Ints
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.privacy import reason
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.folds import VALIDATION, Rows, Timeline
from fraudsel.model.model import Model
from fraudsel.model.policy import Choices
from fraudsel.model.spec import FoldRecord
from fraudsel.results.case import BaselineRow
from fraudsel.workflows.setup import Setup

Span = tuple[np.datetime64, np.datetime64]


@dataclass(frozen=True)
class Fitted:
    """A week's model, and the days that it trained on."""

    model: Model
    as_of: str
    trained: Span
    importance: dict[str, float] | None = None
    """As its run recorded it, on rows that this week may not have."""

    @classmethod
    def of(cls, model: Model, as_of: str, first_fold: FoldRecord) -> Self:
        last = model.spec.trained_on
        first, end = clock.midnight(str(last.train_first)), clock.midnight(str(last.train_last)) + DAY
        if model.spec.vote:  # Its earliest member's window is as long, and ends with the first fold's.
            first -= end - DAY - clock.midnight(str(first_fold.train_last))
        return cls(model, as_of, (first, end))


def features_for(setup: Setup, model: Model, positions: Ints) -> pd.DataFrame:
    """A model's input for some rows, also if its features are not this week's."""
    features, dataset = model.spec.features, setup.dataset
    if features == dataset.features:
        return dataset.matrix(positions)
    if missing := [name for name in features.columns if name not in dataset.tx]:
        raise InputError(f"it needs the column {missing[0]!r}, which was not read")
    span = slice(positions[0], positions[-1] + 1)
    return features.table(dataset.tx, span).take(positions - span.start)


def raw_scores(model: Model, X: pd.DataFrame) -> Floats:
    try:
        return model.decision_function(X)
    except Exception as error:  # An earlier week's model may fail on this week's rows in any way.
        raise InputError(f"it fails on this week's rows ({reason(error)})") from error


def scores_of(setup: Setup, model: Model, positions: Ints) -> tuple[Floats, Floats]:
    """A model's own scores of some rows, and its probabilities."""
    raw = raw_scores(model, features_for(setup, model, positions))
    return raw, model.calibration(raw)


@dataclass(frozen=True)
class Trial:
    """A week's winner before the gate. ``predictions`` and ``values`` are from the folds that judge it."""

    setup: Setup
    engine: Engine
    winner: Candidate
    new: Fitted
    predictions: pd.DataFrame
    values: dict[str, float]
    baselines: list[BaselineRow]
    stored: Fitted | None
    """The model in use."""

    @property
    def timeline(self) -> Timeline:
        assert self.setup.plan.timeline
        return self.setup.plan.timeline

    @property
    def as_of(self) -> np.datetime64:
        return clock.midnight(self.new.as_of)

    @property
    def newest_training(self) -> Span:
        """The last fold's length of training days, which no earlier week's model has learnt from."""
        first, end = self.new.trained
        return max(first, end - self.setup.plan.cv.test_days * DAY), end

    def positions(self, span: Span) -> Ints:
        return np.arange(*map(self.timeline.row_at, span))

    def has(self, day: np.datetime64) -> bool:
        """Whether features were built from this day on."""
        return (
            bool(day >= self.timeline.first_day) and self.timeline.row_at(day) >= self.setup.dataset.first_row
        )

    def unseen_by(self, *models: Fitted) -> Iterator[Rows]:
        """The mature folds that none of the models trained on, latest first."""
        cv, last = self.setup.plan.cv, self.setup.plan.folds[-1].dates
        assert last
        for start in takewhile(self.has, (last.test_start - back * cv.test_days * DAY for back in count())):
            dates, windows = cv.around(start, self.as_of), [one.trained for one in models]
            unseen = all(dates.test_end <= first or start >= end for first, end in windows)
            if unseen and (rows := self.timeline.scored(dates)).has_both_classes:
                yield rows

    @cached_property
    def latest(self) -> Rows:
        """The last week's rows, whose labels are not in yet, without the cards that the folds would block."""
        start, dates = self.as_of - 7 * DAY, self.setup.plan.stage(VALIDATION)[-1].dates
        assert dates
        positions = self.positions((start, self.as_of))
        positions = positions[positions >= self.setup.dataset.first_row]
        rows = Rows(positions, np.zeros(len(positions), dtype=bool))
        return self.timeline.unblocked(rows, start - (dates.test_start - dates.train_start))

    def choices(self, rows: Rows, *, limited: bool) -> Choices:
        """The new model's alerts, with or without the team's limit on reviews."""
        policy = self.new.model.spec.policy
        policy = policy if limited else policy.replace(reviews_per_day=None)
        probability = scores_of(self.setup, self.new.model, rows.positions)[1]
        return policy.apply(self.setup.dataset.truth(rows), probability)
