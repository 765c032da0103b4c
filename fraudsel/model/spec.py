"""All of a model but its fitted pipelines, as plain data."""

from typing import Any, Self

from fraudsel.core.clock import DAY
from fraudsel.core.options import Record
from fraudsel.core.schema import Schema
from fraudsel.features import FeatureSet
from fraudsel.folds import Fold
from fraudsel.model.calibration import Calibration
from fraudsel.model.policy import Policy
from fraudsel.model.profile import Profile


class FoldRecord(Record):
    """A fold's days, with both ends of each span included, and its counts."""

    stage: str
    fold: int
    train_first: str | None = None
    train_last: str | None = None
    test_first: str | None = None
    test_last: str | None = None
    train_rows: int
    train_frauds: int
    test_rows: int
    test_frauds: int
    blocked_rows: int | None = None
    """The rows of the test days that are left out, because their card had a known fraud."""
    blocked_frauds: int | None = None
    left_out: str | None = None
    """Why no candidate was scored on it."""

    @classmethod
    def of(cls, fold: Fold, days: int | None = None, left_out: str | None = None) -> Self:
        train, spans = fold.training(days), {}
        if dates := fold.dates:
            ends = (fold.start(days), dates.train_end - DAY, dates.test_start, dates.test_end - DAY)
            spans = dict(
                zip(("train_first", "train_last", "test_first", "test_last"), map(str, ends), strict=True)
            )
        return cls(
            stage=fold.stage,
            fold=fold.index,
            **spans,
            train_rows=len(train),
            train_frauds=train.frauds,
            test_rows=len(fold.test),
            test_frauds=fold.test.frauds,
            blocked_rows=fold.blocked_rows,
            blocked_frauds=fold.blocked_frauds,
            left_out=left_out,
        )


class ModelSpec(Record):
    """The "model" part of ``run.json``."""

    data_schema: Schema
    features: FeatureSet
    calibration: Calibration
    policy: Policy
    vote: bool = False
    trained_on: FoldRecord
    history_from: str | None = None
    """The first day of the history that the training rows had."""
    longest_gap_days: int = 0
    """The days without a row that are usual in that history."""
    profiles: dict[str, Profile] = {}
    typical: dict[str, list[Any]]
    probe: list[float] = []
    """Its scores of the ``typical`` rows, by which a loaded model is checked."""
    own_types: list[str] = []
    """The user's classes and functions in the model file, which must be trusted before it is opened."""
