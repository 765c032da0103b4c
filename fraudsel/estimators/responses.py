"""What a fitted classifier says of some rows, whichever methods it has; and two classifiers made of others."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import get_tags

from fraudsel.core.arrays import Floats
from fraudsel.estimators.kinds import LIGHTGBM, XGBOOST, is_a, kind_of
from fraudsel.metrics.inputs import Predictions

FORESTS = (
    "sklearn.RandomForestClassifier",
    "sklearn.ExtraTreesClassifier",
    "imblearn.BalancedRandomForestClassifier",
)
BAGGED = (*FORESTS, "sklearn.BaggingClassifier", "imblearn.BalancedBaggingClassifier")
# Their predict() is the likelier class, and would work the probabilities out again.
_BY_PROBABILITY = (
    *BAGGED,
    LIGHTGBM,
    XGBOOST,
    "sklearn.DecisionTreeClassifier",
    "sklearn.KNeighborsClassifier",
)
# A forest gives probabilities of exactly 0, whose log-odds would outvote every other member of a blend.
_LEAST_PROBABILITY = 1e-4


def _fraud_column(values: Any) -> Floats:
    array: Floats = np.asarray(values, dtype=float)
    return np.ascontiguousarray(array[:, 1]) if array.ndim == 2 and array.shape[1] == 2 else array.ravel()


def gives_probability(model: Any) -> bool:
    """Under a custom objective, LightGBM's predict_proba gives raw scores."""
    last = model.steps[-1][1] if is_a(model, "sklearn.Pipeline") else model
    return hasattr(model, "predict_proba") and not (is_a(last, LIGHTGBM) and callable(last.objective))


def ranking_score(model: Any, X: Any, *, prefer_probability: bool = False) -> Floats:
    """The score by which a pipeline or classifier ranks rows. Like a scorer, it prefers decision_function."""
    methods = ("decision_function", "predict_proba")[:: -1 if prefer_probability else 1]
    return _fraud_column(next(getattr(model, name) for name in methods if hasattr(model, name))(X))


def from_both_classes(both: Any) -> Predictions:
    probability = _fraud_column(both)
    return Predictions(probability, both[:, 1] > both[:, 0], probability)


def _is_logistic(model: Any) -> bool:
    """Whether its probability is the logistic function of its decision_function, so that one pass gives both."""
    if kind_of(model) == LIGHTGBM and hasattr(model, "decision_function"):
        params = model.get_params()
        return model.objective_ == "binary" and model.boosting_type != "rf" and "sigmoid" not in params
    return kind_of(model) in ("sklearn.HistGradientBoostingClassifier", "fraudsel.Blend")


def predict(model: Any, X: Any, **options: Any) -> Predictions:
    """The three responses that scorers ask a classifier for."""
    if _is_logistic(model):
        return from_log_odds(_fraud_column(model.decision_function(X, **options)))
    both = model.predict_proba(X, **options) if hasattr(model, "predict_proba") else None
    probability = _fraud_column(both) if gives_probability(model) else None
    if hasattr(model, "decision_function"):
        score = _fraud_column(model.decision_function(X, **options))
    else:
        score = _fraud_column(both) if probability is None else probability
    if len(score) != X.shape[0] or not np.isfinite(score).all():
        raise ValueError("the classifier did not give one finite score per row")
    if not hasattr(model, "predict") or (both is not None and probability is None):
        decision = score > (0.5 if score is probability else 0)
    elif kind_of(model) in _BY_PROBABILITY:
        decision = from_both_classes(both).decision
    else:
        decision = np.asarray(model.predict(X, **options)) == 1
    return Predictions(score, decision, probability)


def from_log_odds(score: Floats) -> Predictions:
    return Predictions(score, score > 0, expit(score))


def log_odds(score: Any, *, is_probability: bool) -> Floats:
    """A member's say in a blend: the log-odds of its probability, or else its score as it is."""
    return (
        np.asarray(logit(_LEAST_PROBABILITY + (1 - 2 * _LEAST_PROBABILITY) * score))
        if is_probability
        else score
    )


def blended(members: Sequence[Predictions]) -> Predictions:
    """What a `Blend` would predict, from its members' predictions."""
    says = [
        one.score if one.probability is None else log_odds(one.probability, is_probability=True)
        for one in members
    ]
    return from_log_odds(np.mean(says, axis=0))


class Blend(ClassifierMixin, BaseEstimator):
    """The mean log-odds of pipelines that are already fitted, each perhaps on rows of its own."""

    classes_ = np.array([0, 1])

    def __init__(self, members: Sequence[Any]) -> None:
        self.members = members

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any) -> Self:
        self.members = [clone(member).fit(X, y) for member in self.members]
        return self

    def decision_function(self, X: Any) -> Floats:
        says = [
            log_odds(
                ranking_score(member, X, prefer_probability=True), is_probability=gives_probability(member)
            )
            for member in self.members
        ]
        return np.asarray(np.mean(says, axis=0))

    def predict_proba(self, X: Any) -> Floats:
        fraud = expit(self.decision_function(X))
        return np.column_stack([1 - fraud, fraud])

    def predict(self, X: Any) -> Any:
        return (self.decision_function(X) > 0).astype(int)


class Outliers(ClassifierMixin, BaseEstimator):
    """An outlier detector as a classifier: the odder a row, the higher its score. It learns from no label."""

    def __init__(self, detector: Any) -> None:
        self.detector = detector

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        self.detector_, self.classes_ = clone(self.detector).fit(X, y, **params), np.array([0, 1])
        return self

    def decision_function(self, X: Any) -> Floats:
        return -_fraud_column(self.detector_.decision_function(X))

    def predict(self, X: Any) -> Any:
        return (self.decision_function(X) > 0).astype(int)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.detector).input_tags
        return tags
