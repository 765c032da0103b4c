"""Metrics by name. A new one is one row of a table here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
lazy from sklearn.metrics import get_scorer, get_scorer_names

from fraudsel.core.costs import Costs
from fraudsel.core.errors import InputError, nearest
from fraudsel.core.findings import Finding
from fraudsel.metrics import daily, money, ranking
from fraudsel.metrics.inputs import Predictions, Truth
from fraudsel.metrics.metric import Compute, Metric, probability
from fraudsel.metrics.own import is_scorer, make_metric, scorer_metric

MetricLike = str | Metric | Callable[..., float]


def _fraud_rate(truth: Truth) -> float:
    return float(np.average(truth.label, weights=truth.weight))


def _blind(compute: Compute, truth: Truth) -> float:
    """The value for a model that gives every row the fraud rate, and the commoner class."""
    rate = np.full(len(truth.label), _fraud_rate(truth))
    return compute(truth, Predictions(rate, rate > 0.5, rate))


def _row(name: str, title: str, compute: Compute, meaning: str, **facts: Any) -> Metric:
    facts = {"weighs": True, "no_skill": partial(_blind, compute), "key": name, **facts}
    return Metric(name, title, compute, meaning=meaning, **facts)


def _of_classes(name: str, title: str, meaning: str, **facts: Any) -> Metric:
    return _row(
        name, title, lambda t, p: ranking.class_rates(t, p.decision)[name], meaning, needs="class", **facts
    )


def _unknown(_: Truth) -> None:
    """For a metric that a blind model can set at will, by alerting on more rows or fewer."""


_LOSS: dict[str, Any] = {"needs": "probability", "greater_is_better": False}
_PLAIN = {metric.name: metric for metric in (
    _row("average_precision", "Average precision", lambda t, p: ranking.average_precision(t, p.score),
         "how well frauds come first in the ranking; 1 is perfect"),
    _row("roc_auc", "AUC ROC", lambda t, p: ranking.roc_auc(t, p.score),
         "the chance that a fraud scores above a genuine row"),
    _of_classes("accuracy", "Accuracy",
                "the share of rows classed right, which is high for any model when fraud is rare"),
    _of_classes("balanced_accuracy", "Balanced accuracy", "the mean of recall and specificity"),
    _of_classes("precision", "Precision", "the share of the rows called fraud that are", no_skill=_fraud_rate),
    _of_classes("recall", "Recall", "the share of frauds that are called fraud", no_skill=_unknown),
    _of_classes("specificity", "Specificity", "the share of genuine rows that pass", no_skill=_unknown),
    _of_classes("f1", "F1", "the harmonic mean of precision and recall", no_skill=_unknown),
    _of_classes("g_mean", "G-mean", "the geometric mean of recall and specificity", no_skill=_unknown),
    _of_classes("iba", "Index of balanced accuracy", "recall times specificity, tilted to recall", no_skill=_unknown),
    _row("log_loss", "Log loss", lambda t, p: ranking.log_loss(t, probability(p)),
         "how surprised the probabilities are by the labels; lower is better", **_LOSS),
    _row("brier", "Brier score", lambda t, p: ranking.brier(t, probability(p)),
         "the mean squared error of the probabilities; lower is better", **_LOSS),
)}  # fmt: skip

# A weight says how many rows one stands for, and not how many cards.
_BY_CARD: dict[str, Any] = {"roles": ("card", "time"), "weighs": False}
# These take a number after @: a count where the title has the @ too, and else a rate.
_NUMBERED: dict[str, tuple[str, Callable[..., float], str, dict[str, Any]]] = {
    "card_precision": ("Card Precision@{}", daily.card_precision,
                       "of the {} most suspect cards each day, the share with fraud", _BY_CARD),
    "card_recall": ("Card Recall@{}", daily.card_recall,
                    "the share of each day's cards with fraud that are among its {} most suspect", _BY_CARD),
    "precision": ("Precision@{}", daily.row_precision,
                  "of the {} most suspect rows (each day, where there are dates), the share that are fraud", {}),
    "recall_at_fpr": ("Recall at FPR {}", ranking.recall_at_fpr,
                      "the share of frauds caught while {} of the genuine rows raise an alert", {}),
    "precision_at_recall": ("Precision at recall {}", ranking.precision_at_recall,
                            "the share of alerts that are fraud when {} of the frauds are caught", {}),
}  # fmt: skip
_MONEY = {
    "cost": (money.total_cost, "of the alerts and the missed frauds, per fold; lower is better"),
    "savings": (money.savings, "per fold, against having no model"),
}
_registered: dict[str, Metric] = {}


def register_metric(name: str, function: Callable[..., float], **options: Any) -> None:
    """Let a config file or ``metrics=`` ask for the user's function by name. Options are `make_metric`'s."""
    _registered[name] = make_metric(function, name=name, **options)


def _numbered(name: str) -> Metric:
    base, _, text = name.partition("@")
    title, function, meaning, facts = _NUMBERED[base]
    number = float(text) if text.replace(".", "", 1).isdecimal() else -1.0
    if "@" in title:
        if number < 1 or not number.is_integer():
            raise InputError(f"The metric {name!r} needs a whole number after @, such as {base}@100.")
        number = int(number)
    elif not 0 < number <= 1:
        raise InputError(f"The metric {name!r} needs a rate from 0 to 1 after @, such as {base}@0.01.")
    metric = _row(
        name, title.format(text), lambda t, p: function(t, p.score, number), meaning.format(text), **facts
    )
    # One score for all offers no threshold between none and all, where a random ranking does.
    return replace(metric, no_skill=lambda _: number) if function is ranking.recall_at_fpr else metric


def _money(name: str, costs: Costs | None) -> Metric:
    if costs is None:
        raise InputError(f"The metric {name!r} needs costs: give costs=Costs(alert=5) or --alert-cost 5.")
    function, meaning = _MONEY[name]
    value = partial(function, costs)
    return _row(
        name,
        name.title(),
        lambda t, p: sum(value(part, alert) for part, alert in money.least_cost_alerts(costs, t, p.score)),
        meaning,
        greater_is_better=name == "savings",
        roles=("amount",) if costs.missed is None else (),
        key=f"{name} {costs}",
        needs="money",
        no_skill=lambda t: value(t, np.zeros_like(t.label)),
        at_alerts=lambda t, p: value(t, p.decision),
    )


def _scorer_names() -> list[str]:
    return list(get_scorer_names())


def _by_name(name: str, costs: Costs | None) -> Metric:
    if metric := _registered.get(name) or _PLAIN.get(name):
        return metric
    if name in _MONEY:
        return _money(name, costs)
    if name.partition("@")[0] in _NUMBERED:
        return _numbered(name)
    if name in _scorer_names():
        return scorer_metric(get_scorer(name), name)
    numbered = [f"{base}@{100 if '@' in row[0] else 0.1}" for base, row in _NUMBERED.items()]
    raise InputError(
        f"There is no metric {name!r}. {nearest(name, [*_PLAIN, *_MONEY, *numbered, *_registered])}"
    )


def is_registered(name: str) -> bool:
    return name in _registered


def is_built_in(name: str) -> bool:
    """Whether the name alone says what the metric is."""
    return name in _PLAIN or name in _MONEY or name.partition("@")[0] in _NUMBERED


def _resolved(metric: MetricLike, costs: Costs | None) -> Metric:
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, str):
        return _by_name(metric, costs)
    if isinstance(metric, daily.CardPrecisionScorer):
        return _numbered(f"card_precision@{metric.k}")
    if is_scorer(metric):
        return scorer_metric(metric)
    if callable(metric):
        return make_metric(metric)
    raise InputError(f"{metric!r} is not a metric. Give a name, or make_metric(your_function).")


def resolve(metrics: MetricLike | Sequence[MetricLike], costs: Costs | None = None) -> list[Metric]:
    """Metrics from names, `Metric` records, scikit-learn's scorers and plain functions of (y_true, y_predicted)."""
    several: Any = metrics if isinstance(metrics, list | tuple) else [metrics]
    found = [_resolved(one, costs) for one in several]
    names = [metric.name for metric in found]
    if not names or len(set(names)) < len(names):
        raise InputError(f"The metrics are {names}. Give at least one, and no name twice.")
    return found


def weight_findings(metrics: Sequence[Metric]) -> list[Finding]:
    """For rows with weights: name the metrics that cannot honour them, and refuse to choose by one."""
    mend = "A function of your own gets the weights if it has a sample_weight argument."
    if not metrics[0].weighs:
        raise InputError(
            f"The rows have weights, which the metric {metrics[0].name} cannot honour, so it cannot choose. "
            f"Put another first, such as average_precision or precision@100. {mend}"
        )
    text = "{} cannot honour the weights: it describes the rows in the file, not those that they stand for."
    return [
        Finding("metric_unweighted", "warning", text.format(one.title)) for one in metrics if not one.weighs
    ]
