"""How much each row adds to a metric, for the usual metrics, whose jackknife would take too long.

A row's influence is its weight times the metric's slope in that weight. Summed over some rows, it is about
what the metric would lose without them.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Floats
from fraudsel.metrics.inputs import Predictions, Truth
from fraudsel.metrics.metric import Metric
from fraudsel.metrics.named import is_built_in
from fraudsel.metrics.ranking import confusion

Influence = Callable[[Truth, Predictions], Floats]
_NUDGE = 1e-6


def _average_precision(truth: Truth, made: Predictions) -> Floats:
    label, weight, score, levels = truth.label, truth.weights, made.score, np.unique(made.score[truth.label])
    reached = np.searchsorted(levels, score, "right")
    frauds, rows = (np.bincount(reached, part)[1:] for part in (weight * label, weight))
    alerts = np.cumsum(rows[::-1])[::-1]
    precision = np.cumsum(frauds[::-1])[::-1] / alerts
    # A row moves the precision at every fraud that it outranks, and a fraud brings a precision of its own.
    if_genuine = -np.cumsum(frauds * precision / alerts)
    if_fraud = if_genuine + np.cumsum(frauds / alerts) + precision - frauds @ precision / frauds.sum()
    slope = np.where(label, np.append(0, if_fraud)[reached], np.append(0, if_genuine)[reached])
    return np.asarray(weight * slope / frauds.sum())


def _roc_auc(truth: Truth, made: Predictions) -> Floats:
    label, weight, score, levels = truth.label, truth.weights, made.score, np.unique(made.score[truth.label])
    place = np.searchsorted(levels, score, "left") + np.searchsorted(levels, score, "right")
    frauds, genuine = (np.bincount(place, weight * kind) for kind in (label, ~label))
    below = (np.cumsum(genuine) - genuine / 2) / genuine.sum()
    above = 1 - (np.cumsum(frauds) - frauds / 2) / frauds.sum()
    area = frauds @ below / frauds.sum()
    slope = np.where(label, (below - area)[place] / frauds.sum(), (above - area)[place] / genuine.sum())
    return np.asarray(weight * slope)


def top_shares(score: Floats, weight: Floats, places: float, day: object = 0) -> tuple[Floats, Floats]:
    """The part of each row that a day's places take, with ties taken alike; and its part near the last place.

    >>> top_shares(np.array([9.0, 5.0, 5.0, 1.0]), np.ones(4), 2)[0].tolist()
    [1.0, 0.5, 0.5, 0.0]
    """
    levels, rank = np.unique(-score, return_inverse=True)
    keys, which = np.unique(np.asarray(day) * len(levels) + rank, return_inverse=True)
    size, days = np.bincount(which, weight), keys // len(levels)
    before = np.cumsum(size) - size
    before -= before[np.searchsorted(days, days)]
    fewer, taken, more = (np.clip((places * times - before) / size, 0, 1) for times in (0.5, 1, 1.5))
    return taken[which], (more - fewer)[which]


def rate_among(truth: Truth, share: Floats) -> float:
    return float((share * truth.weights) @ truth.label / (share @ truth.weights or 1))


def _daily_precision(k: int, by_card: bool, truth: Truth, made: Predictions) -> Floats:
    """A row that is taken keeps out one from just below the last place."""
    score = made.score
    day = np.zeros(len(score), dtype=np.intp) if truth.day is None else truth.day - truth.day.min()
    rows, found = np.arange(len(score)), np.zeros(len(score))
    if by_card and truth.card is not None:
        visit = pd.factorize(truth.card * (day.max() + 1) + day)[0]
        best, rows = np.full(visit.max() + 1, -np.inf), np.empty(visit.max() + 1, dtype=np.intp)
        np.maximum.at(best, visit, score)
        rows[visit] = np.arange(len(visit))
        truth, score = Truth(np.bincount(visit, truth.label) > 0, card=truth.card[rows]), best
    taken, near = top_shares(score, truth.weights, k, day[rows])
    if by_card and truth.card is not None:  # A card is caught once, however many days it comes first.
        caught = np.bincount(truth.card, taken * truth.label)[truth.card]
        taken = np.where(truth.label, taken / np.maximum(caught, 1), taken)
    found[rows] = truth.weights * taken * (truth.label - rate_among(truth, near))
    return found / (k * np.count_nonzero(np.bincount(day)))


def _of_classes(metric: Metric, truth: Truth, made: Predictions) -> Floats:
    """Such a metric reads only four counts, so four nudges give every slope."""
    counts, cells = confusion(truth.label, made.decision, truth.weights), np.arange(4)
    four = Predictions(np.zeros(4), cells % 2 == 1)
    nudged = counts * (1 + _NUDGE * np.eye(5, 4))
    *values, value = (metric.compute(Truth(cells > 1, weight=weight), four) for weight in nudged)
    slope = np.divide(np.array(values) - value, _NUDGE * counts, out=np.zeros(4), where=counts > 0)
    return np.asarray(truth.weights * slope[2 * truth.label + made.decision])


def influence_of(metric: Metric) -> Influence | None:
    if metric.needs == "class" and is_built_in(metric.key or ""):
        return partial(_of_classes, metric)
    name, _, number = (metric.key or "").partition("@")
    if number and name in ("card_precision", "precision"):
        return partial(_daily_precision, int(float(number)), name == "card_precision")
    return {"average_precision": _average_precision, "roc_auc": _roc_auc}.get(name)
