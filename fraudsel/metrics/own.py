"""The user's functions and scikit-learn's scorers, as metrics."""

import inspect
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
lazy from sklearn.base import BaseEstimator, ClassifierMixin

from fraudsel.core.errors import InputError, nearest
from fraudsel.metrics.inputs import Predictions, Truth
from fraudsel.metrics.metric import Metric, Needs, probability

_READERS: dict[str, Callable[[Predictions], Any]] = {
    "score": lambda made: made.score,
    "probability": probability,
    "class": lambda made: made.decision.astype(int),
}
_LOSS = re.compile(r"(?!neg_|d2_).*(loss|error|deviance)$")
# Made-up rows on which a function shows what it reads and which way it points. The scores are nearly right.
_LABEL = (np.arange(400) % 4 == 0).astype(int)
_GOOD = np.where((np.arange(400) % 37 == 5) != _LABEL, 0.7, 0.05) + np.arange(400) / 1700


def _tried(function: Callable[..., float], predicted: Any) -> float:
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return float(function(_LABEL.copy(), predicted.copy()))
    return np.nan


def _is_loss(function: Callable[..., float], name: str, needs: Needs | None) -> bool:
    """Whether good predictions get less from it than bad ones; where they get the same, its name decides."""
    pair = [(scores > 0.5).astype(int) if needs == "class" else scores for scores in (_GOOD, 1 - _GOOD)]
    good, bad = (_tried(function, predicted) for predicted in pair)
    return good < bad if abs(good - bad) > 1e-9 else bool(_LOSS.match(name))


def _needs(function: Callable[..., float], name: str) -> Needs:
    plain = _tried(function, _GOOD)
    if np.isnan(plain) and not np.isnan(_tried(function, (_GOOD > 0.5).astype(int))):
        return "class"
    if "hinge" in name or plain == _tried(function, _GOOD**3):
        return "score"
    library = str(getattr(getattr(function, "func", function), "__module__", "")).startswith("sklearn.")
    return "probability" if library or _is_loss(function, name, None) else "score"


def _takes_weights(function: Callable[..., Any]) -> bool:
    with suppress(TypeError, ValueError):
        return "sample_weight" in inspect.signature(function).parameters
    return False


def _weights(truth: Truth, weighs: bool) -> dict[str, Any]:
    return {"sample_weight": truth.weight} if weighs and truth.weight is not None else {}


def _name(function: Callable[..., Any]) -> str:
    return str(getattr(getattr(function, "func", function), "__name__", "metric"))


def make_metric(
    function: Callable[..., float],
    *,
    name: str | None = None,
    needs: Needs | None = None,
    greater_is_better: bool | None = None,
) -> Metric:
    """Turn ``function(y_true, y_predicted)`` into a metric. It ``needs`` the "score", "probability" or "class".

    What is not said is found by trying the function on made-up rows. One that takes only classes gets them.
    One that gives good predictions less than bad ones is a loss: the lowest wins, and it gets probabilities.
    With a ``sample_weight`` argument, it gets the rows' weights.

    >>> loss = make_metric(lambda y, p: abs(y - p).mean())
    >>> loss.needs, loss.greater_is_better
    ('probability', False)
    """
    if needs is not None and needs not in _READERS:
        raise InputError(f"needs is {needs!r}. {nearest(needs, _READERS)}")
    reads, weighs = needs or _needs(function, _name(function)), _takes_weights(function)
    if greater_is_better is None:
        greater_is_better = not _is_loss(function, _name(function), reads)

    def compute(truth: Truth, made: Predictions) -> float:
        return float(function(truth.label.astype(int), _READERS[reads](made), **_weights(truth, weighs)))

    name = name or _name(function)
    return Metric(name, name, compute, greater_is_better, needs=reads, weighs=weighs)


def is_scorer(candidate: object) -> bool:
    return hasattr(candidate, "_score_func") and callable(candidate)


def scorer_metric(scorer: Any, name: str | None = None) -> Metric:
    """A scikit-learn scorer, with its own sign. It is handed a classifier that repeats the predictions."""
    asked: list[Needs] = []

    class Repeater(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
        classes_ = np.array([0, 1])

        def decision_function(self, made: Predictions) -> Any:
            asked[:] = ["score"]
            return made.score

        def predict_proba(self, made: Predictions) -> Any:
            asked[:] = ["probability"]
            return np.column_stack([1 - probability(made), probability(made)])

        def predict(self, made: Predictions) -> Any:
            asked[:] = ["class"]
            return made.decision.astype(int)

    weighs = _takes_weights(scorer._score_func)

    def compute(truth: Truth, made: Predictions) -> float:
        return float(scorer(Repeater(), made, truth.label.astype(int), **_weights(truth, weighs)))

    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # A real failure shows on the folds.
        compute(Truth(_LABEL == 1), Predictions(_GOOD, _GOOD > 0.5, _GOOD))
    title = name or "neg_" * (scorer._sign < 0) + _name(scorer._score_func)
    return Metric(title, title, compute, key=name, needs=asked[0] if asked else "score", weighs=weighs)
