"""The model to put to use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from fraudsel.core import clock
from fraudsel.core.arrays import Floats, is_text
from fraudsel.core.clock import Day
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.roles import AMOUNT, ID, TIME, WEIGHT
from fraudsel.estimators.responses import ranking_score
from fraudsel.features.named import model_input
from fraudsel.model import history
from fraudsel.model.calibration import Calibration
from fraudsel.model.policy import Choices
from fraudsel.model.profile import changed_columns
from fraudsel.model.spec import ModelSpec


@dataclass(frozen=True)
class Scored:
    """Some transactions, their features, their scores, and what looked wrong on the way."""

    rows: pd.DataFrame
    X: pd.DataFrame
    table: pd.DataFrame
    findings: list[Finding]


class Model(ClassifierMixin):
    """Everything from a raw row to an action. `score` takes raw rows; the other methods take ``features``.

    ``predict_proba`` is the probability of fraud, ``predict`` is 1 for an alert, and ``decision_function``
    is the classifier's own score, which ranks rows as the probability does.
    """

    classes_ = np.array([0, 1])

    def __init__(self, pipelines: Sequence[Any], spec: ModelSpec) -> None:
        self.pipelines, self.spec = list(pipelines), spec

    def __repr__(self) -> str:
        vote = f"vote of {len(self.pipelines)} × " if self.spec.vote else ""
        return f"Model({vote}{self.pipeline[-1]!r}, threshold={self.threshold:.4g})"

    def __sklearn_tags__(self) -> Any:
        return self.pipeline.__sklearn_tags__()

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, *_: Any) -> None:
        raise InputError("This model is already fitted. To fit its recipe on new rows, call run.refit(tx).")

    @property
    def pipeline(self) -> Any:
        """The fitted scikit-learn pipeline, without its samplers; of a vote, the latest fold's."""
        return self.pipelines[-1]

    @property
    def features(self) -> list[str]:
        return self.spec.features.names

    @property
    def threshold(self) -> float:
        return self.spec.policy.threshold

    @property
    def calibration(self) -> Calibration:
        return self.spec.calibration

    @property
    def reads_probability(self) -> bool:
        """Whether its own score is the classifier's probability, even if a newer library offers another."""
        return self.spec.vote or self.calibration.bounded

    def typed(self, X: Any) -> pd.DataFrame:
        """The features among these columns, in the order and of the types that the pipeline was fitted on."""
        X = X.rename(columns=str) if isinstance(X, pd.DataFrame) else pd.DataFrame(X, columns=self.features)
        if missing := [name for name in self.features if name not in X]:
            raise InputError(
                f"The model needs the columns {missing[:5]}. To score raw rows, call run.score(tx)."
            )
        X = model_input(X[self.features])
        for name, kind in self.spec.data_schema.types.items():
            if name not in X or is_text(X[name]) == (kind == "text"):
                continue
            if kind == "number" and X[name].notna().any():
                raise InputError(
                    f"{name!r} held numbers when the model was fitted, and now holds text. Mend it."
                )
            X[name] = np.nan if kind == "number" else X[name].convert_dtypes().astype(object)
        return X

    def decision_function(self, X: Any) -> Floats:
        X = self.typed(X)
        scores = [ranking_score(one, X, prefer_probability=self.reads_probability) for one in self.pipelines]
        return np.asarray(np.mean(scores, axis=0))

    def predict_proba(self, X: Any) -> Floats:
        fraud = self.calibration(self.decision_function(X))
        return np.column_stack([1 - fraud, fraud])

    def predict(self, X: Any) -> Any:
        """Where alerts weigh the amount and ``X`` has none, the best single threshold stands in."""
        probability = self.predict_proba(X)[:, 1]
        rows = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, columns=self.features)
        if self.spec.policy.needs_amount and AMOUNT not in rows:
            return (probability >= self.threshold).astype(int)
        return self.decide(probability, rows).alert.astype(int)

    def decide(self, probability: Floats, rows: pd.DataFrame) -> Choices:
        """The policy's choice for each of these transactions. Without times, no day's reviews can be counted."""
        amount, weight = (
            rows[name].to_numpy(dtype=float) if name in rows else None for name in (AMOUNT, WEIGHT)
        )
        if TIME not in rows:
            return self.spec.policy.replace(reviews_per_day=None).decide(probability, amount)
        time = clock.times(rows)
        day = time.astype("datetime64[D]").view(np.intp)
        return self.spec.policy.decide(probability, amount, day, weight, hour=clock.hours(time))

    def probe(self) -> list[float]:
        """Its scores of the made-up rows; none where a step of the user's refuses a text that it has not seen."""
        try:
            return [float(score) for score in self.decision_function(pd.DataFrame(self.spec.typical))]
        except Exception:
            if "text" not in self.spec.data_schema.types.values():
                raise
            return []

    def history(self, frame: Any, labels: Any = None) -> pd.DataFrame:
        """Raw rows as transactions, read as the model's own were, with every column that it needs."""
        return history.transactions(self.spec, frame, labels)

    def score(
        self, frame: Any, start: Day | None = None, *, accept_days: Iterable[Day] = (), labels: Any = None
    ) -> Scored:
        """Score the raw rows from ``start`` on. Earlier rows are history for the features."""
        tx = self.history(frame, labels)
        first, findings = history.first_to_score(self.spec, tx, start, accept_days)
        rows, X = tx.iloc[first:], self.typed(self.spec.features.table(tx, slice(first, len(tx))))
        probability = self.predict_proba(X)[:, 1]
        table = rows[[ID]].assign(score=probability, **self.decide(probability, rows).columns)
        return Scored(rows, X, table, [*findings, *changed_columns(self.spec.profiles, X)])
