"""Metrics by name, and the user's own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from imblearn import metrics as imb
from sklearn import metrics as sk

from fraudsel.core.arrays import Floats
from fraudsel.core.costs import Costs
from fraudsel.core.errors import InputError, nearest
from fraudsel.metrics import daily, ranking
from fraudsel.metrics.inputs import Predictions, Truth
from fraudsel.metrics.money import savings, total_cost


@dataclass(frozen=True)
class Metric:
    """``key`` names the computation for the cache; it is None for the user's own, which may change."""

    name: str
    title: str
    compute: Callable[[Truth, Predictions], float]
    greater_is_better: bool = True
    roles: tuple[str, ...] = ()
    key: str | None = None

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1


MetricLike = str | Metric | Callable[..., float]


def _probability(predictions: Predictions) -> Floats:
    if predictions.probability is None:
        raise ValueError("the metric needs probabilities, and the classifier has no predict_proba")
    return predictions.probability


def make_metric(
    function: Callable[..., float],
    *,
    name: str | None = None,
    needs: Literal["score", "probability", "class"] = "score",
    greater_is_better: bool = True,
) -> Metric:
    """Turn ``function(y_true, y_predicted)`` into a metric; ``needs`` says which prediction it is given."""
    readers: dict[str, Callable[[Predictions], Any]] = {
        "score": lambda made: made.score,
        "probability": _probability,
        "class": lambda made: made.decision.astype(int),
    }
    if needs not in readers:
        raise InputError(f"needs is {needs!r}. {nearest(needs, readers)}")
    name = name or str(getattr(function, "__name__", "metric"))

    def compute(truth: Truth, made: Predictions) -> float:
        return float(function(truth.label.astype(int), readers[needs](made)))

    return Metric(name, name, compute, greater_is_better)


_registered: dict[str, Metric] = {}


def register_metric(name: str, function: Callable[..., float], **options: Any) -> None:
    """Let a config file or ``metrics=`` ask for the user's function by name. Options are `make_metric`'s."""
    _registered[name] = make_metric(function, name=name, **options)


def _iba(y_true: Any, y_pred: Any, sample_weight: Any) -> float:
    """With imbalanced-learn's alpha of 0.1. Its own function counts true negatives without their weights."""
    specificity, recall = sk.recall_score(y_true, y_pred, sample_weight=sample_weight, average=None)
    return float((1 + 0.1 * (recall - specificity)) * recall * specificity)


_BY_RANK = {
    "average_precision": ("Average precision", sk.average_precision_score),
    "roc_auc": ("AUC ROC", sk.roc_auc_score),
}
_BY_CLASS: dict[str, tuple[str, Callable[..., float]]] = {
    "accuracy": ("Accuracy", sk.accuracy_score),
    "balanced_accuracy": ("Balanced accuracy", sk.balanced_accuracy_score),
    "precision": ("Precision", partial(sk.precision_score, zero_division=0)),
    "recall": ("Recall", sk.recall_score),
    "specificity": ("Specificity", partial(sk.recall_score, pos_label=0)),
    "f1": ("F1", sk.f1_score),
    "g_mean": ("G-mean", imb.geometric_mean_score),
    "iba": ("Index of balanced accuracy", _iba),
}
_BY_PROBABILITY = {"log_loss": ("Log loss", sk.log_loss), "brier": ("Brier score", sk.brier_score_loss)}
_AT_K = {
    "card_precision": ("Card Precision", daily.card_precision, ("card", "time")),
    "card_recall": ("Card Recall", daily.card_recall, ("card", "time")),
    "precision": ("Precision", daily.row_precision, ()),
}
_AT_RATE = {
    "recall_at_fpr": ("Recall at FPR", ranking.recall_at_fpr),
    "precision_at_recall": ("Precision at recall", ranking.precision_at_recall),
}


def _with_number(name: str) -> Metric | None:
    base, _, text = name.partition("@")
    number = float(text) if text.replace(".", "", 1).isdecimal() else -1.0
    if base in _AT_K:
        if number < 1 or not number.is_integer():
            raise InputError(f"The metric {name!r} needs a whole number after @, such as {base}@100.")
        title, at_k, roles = _AT_K[base]
        return Metric(name, f"{title}@{text}", lambda t, p: at_k(t, p.score, int(number)), True, roles, name)
    if base in _AT_RATE:
        if not 0 < number <= 1:
            raise InputError(f"The metric {name!r} needs a rate from 0 to 1 after @, such as {base}@0.01.")
        title, at_rate = _AT_RATE[base]
        return Metric(name, f"{title} {text}", lambda t, p: at_rate(t.label, p.score, number), key=name)
    return None


def _by_name(name: str, costs: Costs | None) -> Metric:
    if name in _registered:
        return _registered[name]
    if name in _BY_RANK:
        title, function = _BY_RANK[name]
        return Metric(name, title, lambda t, p: ranking.by_rank(function, t.label, p.score), key=name)
    if name in _BY_CLASS:
        title, function = _BY_CLASS[name]
        return Metric(name, title, lambda t, p: ranking.by_class(function, t.label, p.decision), key=name)
    if name in _BY_PROBABILITY:
        title, function = _BY_PROBABILITY[name]
        return Metric(name, title, lambda t, p: float(function(t.label, _probability(p))), False, key=name)
    if name in ("cost", "savings"):
        if costs is None:
            raise InputError(f"The metric {name!r} needs costs: give costs=Costs(alert=5) or --alert-cost 5.")
        money = partial(total_cost if name == "cost" else savings, costs)
        roles = ("amount",) if costs.missed is None else ()
        key = f"{name} {costs}"
        return Metric(name, name.title(), lambda t, p: money(t, p.decision), name == "savings", roles, key)
    if metric := _with_number(name):
        return metric
    numbered = [f"{base}@100" for base in _AT_K] + [f"{base}@0.1" for base in _AT_RATE]
    known = [*_BY_RANK, *_BY_CLASS, *_BY_PROBABILITY, "cost", "savings", *numbered, *_registered]
    raise InputError(f"There is no metric {name!r}. {nearest(name, known)}")


def is_registered(name: str) -> bool:
    return name in _registered


def is_built_in(name: str) -> bool:
    return name.partition("@")[0] in {
        *_BY_RANK,
        *_BY_CLASS,
        *_BY_PROBABILITY,
        *_AT_K,
        *_AT_RATE,
        "cost",
        "savings",
    }


def resolve(metrics: MetricLike | Sequence[MetricLike], costs: Costs | None = None) -> list[Metric]:
    """Metrics from names, `Metric` records and plain functions of (y_true, y_score)."""
    found = []
    for metric in metrics if isinstance(metrics, list | tuple) else [metrics]:
        if isinstance(metric, str):
            found.append(_by_name(metric, costs))
        elif isinstance(metric, Metric):
            found.append(metric)
        elif callable(metric) and hasattr(metric, "__name__"):
            found.append(make_metric(metric))
        else:
            raise InputError(f"{metric!r} is not a metric. Give a name, or make_metric(your_function).")
    names = [metric.name for metric in found]
    if not names or len(set(names)) < len(names):
        raise InputError(f"The metrics are {names}. Give at least one, and no name twice.")
    return found
