"""What the predictions and scores of a candidate on a fold are stored under, and scoring them."""

import math
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from fraudsel.core.arrays import Ints, digest
from fraudsel.core.privacy import reason
from fraudsel.engine.cache import Store, code_digest
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.dataset import Dataset, truth_digest
from fraudsel.engine.fitting import Fitted
from fraudsel.folds import VALIDATION, Fold, Rows
from fraudsel.metrics import Metric, Predictions

TRAIN = "train"


@dataclass(frozen=True)
class Outcome:
    """How a candidate did on a fold: a value per metric, for the fold's stage and maybe its training rows.

    Only the first metric can fail a candidate. Another that cannot be computed is NaN, with a note.
    """

    values: dict[str, dict[str, float]] = field(default_factory=dict)
    seconds: float = 0.0
    notes: Sequence[str] = ()
    failure: str | None = None


class Ledger:
    """Keys are made of the rows' content if they must outlast the dataset, and else of their positions."""

    def __init__(
        self, dataset: Dataset, metrics: Sequence[Metric], train_scores: bool, lasting: bool
    ) -> None:
        self._dataset, self._metrics, self._train_scores, self._lasting = (
            dataset,
            metrics,
            train_scores,
            lasting,
        )
        self._own_metric = threading.Lock()
        self.training_key = cache(self._training_key)
        self._content = cache(lambda *rows: self._identify(self.rows(*rows).positions))
        self._truth = lru_cache(8)(lambda *rows: dataset.truth(self.rows(*rows)))
        self._truth_key = cache(lambda *rows: truth_digest(self._truth(*rows)))

    def close(self) -> None:
        """Its caches refer back to it, so the features would stay in memory until Python next looks for cycles."""
        vars(self).clear()

    def _identify(self, positions: Ints) -> str:
        return self._dataset.content(positions) if self._lasting else digest(positions)

    def _training_key(self, fold: Fold, days: int | None) -> str:
        rows = fold.training(days)
        weight = self._dataset.weights(rows.positions)
        return digest(self._identify(rows.positions), rows.label, weight, self._lasting and code_digest())

    @staticmethod
    def rows(fold: Fold, stage: str, days: int | None) -> Rows:
        return fold.training(days) if stage == TRAIN else fold.test

    def targets(self, candidate: Candidate, fold: Fold) -> list[tuple[Fold, str, int | None]]:
        """The sets of rows to score, as `rows` takes them. A blend has no training rows of its own."""
        trains = self._train_scores and fold.stage == VALIDATION and not candidate.members
        return [(fold, fold.stage, None), *[(fold, TRAIN, candidate.train_days)] * trains]

    def keys(self, candidate: Candidate, fold: Fold) -> list[str]:
        """What each target's predictions depend on. Test labels are not in it, so a late label costs no fit."""
        trained = [self.training_key(fold, days) for days in candidate.windows]
        return [
            digest(trained, self._content(*rows), candidate.key) for rows in self.targets(candidate, fold)
        ]

    def outcome(
        self, store: Store, candidate: Candidate, fold: Fold, fitted: Fitted | None = None
    ) -> Outcome | None:
        """Store and score fresh predictions, or else score the stored ones. None means that a fit is needed."""
        keys = self.keys(candidate, fold)
        fresh: list[Any] = [None] * len(keys)
        if fitted:
            fresh = [
                (made, {"seconds": fitted.seconds, "notes": fitted.notes}) for made in fitted.predictions
            ]
            for key, (made, facts) in zip(keys, fresh, strict=True):
                store.put_predictions(key, made, facts)
        values, notes, seconds = {}, dict[str, None](), 0.0
        for key, rows, given in zip(keys, self.targets(candidate, fold), fresh, strict=True):
            if (record := self._record(store, key, rows, given)) is None:
                return None
            values[rows[1]] = {
                one.name: record["values"].get(one.key or one.name, math.nan) for one in self._metrics
            }
            if failure := record["errors"].get(self._metrics[0].name):
                return Outcome(failure=failure)
            notes |= dict.fromkeys([*record["notes"], *record["errors"].values()])
            seconds = record["seconds"]
        return Outcome(values, seconds, list(notes))

    def _record(self, store: Store, key: str, rows: Any, given: Any) -> dict[str, Any] | None:
        """One target's scores, computing only those that are not stored. The user's own metrics never are."""
        scores_key = digest(key, self._truth_key(*rows))
        record = store.get_record(scores_key)
        known, own, errors = record.get("values", {}), dict[str, float](), {}
        if not (missing := [metric for metric in self._metrics if metric.key not in known]):
            return {**record, "errors": {}}
        if not (given := given or store.get_predictions(key)):
            return None
        for metric in missing:
            try:
                (known if metric.key else own)[metric.key or metric.name] = self._value(
                    metric, rows, given[0]
                )
            except Exception as error:  # The user's metric may fail in any way.
                errors[metric.name] = f"{metric.name} could not be computed ({reason(error)})"
        store.put_record(scores_key, {**given[1], "values": known})
        return {**given[1], "values": known | own, "errors": errors}

    def _value(self, metric: Metric, rows: Any, made: Predictions) -> float:
        with nullcontext() if metric.key else self._own_metric:  # The user's need not be thread-safe.
            value = float(metric.compute(self._truth(*rows), made))
        if not math.isfinite(value):
            raise ValueError(f"it is {value}")
        return value
