"""The model to put to use."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from fraudsel.core.arrays import Floats, is_text
from fraudsel.core.errors import InputError
from fraudsel.engine.fitting import ranking_score
from fraudsel.features.named import model_input
from fraudsel.metrics import Predictions
from fraudsel.model.calibration import Calibration, stretch
from fraudsel.search.columns import with_text_names


def voting_score(made: Predictions) -> Floats:
    return made.score if made.probability is None else made.probability


def typical_rows(X: pd.DataFrame, count: int = 12) -> dict[str, list[Any]]:
    """Made-up rows: the first holds each column's median or commonest value, the others a mix of quantiles."""
    rng, rows = np.random.default_rng(0), {}
    for name, column in X.items():
        values = column.dropna()
        if is_text(column) or values.empty:
            commonest = values.mode().tolist()[:1] or [None if is_text(column) else 0.0]
            rows[name] = [
                one if isinstance(one, int | float | None) else str(one) for one in commonest
            ] * count
        else:
            # Values that really occur, since a step of the user's may know no others.
            places = np.array([0.5, *rng.beta(0.4, 0.2, count - 1)]) * (len(values) - 1)
            rows[name] = np.sort(values.to_numpy())[places.round().astype(int)].tolist()
    return rows


class FraudModel(ClassifierMixin):
    """The winner's fitted pipeline, with its calibration and its threshold. It takes the run's features.

    ``predict_proba`` is the probability of fraud, ``predict`` applies ``threshold`` to it, and
    ``decision_function`` is the classifier's own score, which ranks rows the same way.
    ``spec`` is the "model" part of ``run.json``.
    """

    classes_ = np.array([0, 1])

    def __init__(self, pipelines: Sequence[Any], spec: dict[str, Any]) -> None:
        self.pipelines, self.spec = list(pipelines), spec
        self.calibration = Calibration(**spec["calibration"])

    def __repr__(self) -> str:
        vote = f"vote of {len(self.pipelines)} × " if self.spec["vote"] else ""
        return f"FraudModel({vote}{self.pipeline[-1]!r}, threshold={self.threshold:.4g})"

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
        return list(self.spec["features"])

    @property
    def threshold(self) -> float:
        return float(self.spec["threshold"])

    def _input(self, X: Any) -> pd.DataFrame:
        X = with_text_names(X) if isinstance(X, pd.DataFrame) else pd.DataFrame(X, columns=self.features)
        if missing := [name for name in self.features if name not in X]:
            raise InputError(
                f"The model needs the columns {missing[:5]}. To score raw rows, call run.score(tx)."
            )
        X = model_input(X[self.features])
        for name in self.spec["named"]:
            if name in self.spec["text"]:
                X[name] = X[name] if is_text(X[name]) else X[name].convert_dtypes().astype(object)
            elif is_text(X[name]):
                if X[name].notna().any():
                    raise InputError(
                        f"{name!r} held numbers when the model was fitted, and now holds text. Mend it."
                    )
                X[name] = np.nan
        return X

    def decision_function(self, X: Any) -> Floats:
        X = self._input(X)
        scores = [ranking_score(one, X, prefer_probability=self.spec["vote"]) for one in self.pipelines]
        return np.asarray(np.mean(scores, axis=0))

    def predict_proba(self, X: Any) -> Floats:
        fraud = self.calibration(self.decision_function(X))
        return np.column_stack([1 - fraud, fraud])

    def predict(self, X: Any) -> Any:
        return (self.predict_proba(X)[:, 1] >= self.threshold).astype(int)

    @cached_property
    def probe(self) -> list[float]:
        """Its scores of the made-up rows, by which a loaded model is checked."""
        return [float(score) for score in self.decision_function(pd.DataFrame(self.spec["typical"]))]

    def contributions(self, X: pd.DataFrame) -> pd.DataFrame:
        """How far each row's score would fall if one feature had its typical value, on a log-odds-like scale."""
        X = self._input(X).reset_index(drop=True)
        variants = [X, *(X.assign(**{name: usual[0]}) for name, usual in self.spec["typical"].items())]
        scores = stretch(
            self.decision_function(pd.concat(variants, ignore_index=True)), self.calibration.bounded
        )
        scores = scores.reshape(len(variants), len(X))
        return pd.DataFrame((scores[0] - scores[1:]).T, columns=list(self.spec["typical"]))
