"""Metrics of a ranking or of classes, from a few counts that stand for a whole fold. They equal scikit-learn's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fraudsel.core.arrays import Flags, Floats, Ints
from fraudsel.metrics.inputs import Truth

Counts = NDArray[Any]


def _levels(label: Flags, score: Floats, weight: Floats | None) -> tuple[Counts, Counts]:
    """The frauds at each of their scores, ascending; and the genuine rows below, at, between, ... and above those."""
    levels, which = np.unique(score[label], return_inverse=True)
    frauds, genuine = np.bincount(which, None if weight is None else weight[label]), score[~label]
    if weight is not None:
        place = np.searchsorted(levels, genuine, "left") + np.searchsorted(levels, genuine, "right")
        return frauds, np.bincount(place, weight[~label], minlength=2 * len(levels) + 1)
    genuine.sort()
    edges = np.column_stack([np.searchsorted(genuine, levels, side) for side in ("left", "right")])
    return frauds, np.diff(edges.ravel(), prepend=0, append=len(genuine))


def condense(label: Flags, score: Floats, weight: Floats | None = None) -> tuple[Ints, Ints, Counts]:
    """Labels, ranks and counts with the same ROC and precision-recall corners as the rows given.

    Genuine rows that lie between the same two fraud scores count alike, so one row stands for them.
    """
    frauds, between = _levels(label, score, weight)
    labels = np.repeat([1, 0], [len(frauds), len(between)])
    ranks = np.concatenate([2 * np.arange(len(frauds)) + 1, np.arange(len(between))])
    counts = np.concatenate([frauds, between])
    return labels[counts > 0], ranks[counts > 0], counts[counts > 0]


def _curve(truth: Truth, score: Floats) -> tuple[Floats, Floats, Floats]:
    """Recall, precision and false-positive rate with a threshold at each fraud's score, highest first."""
    frauds, between = _levels(truth.label, score, truth.weight)
    caught, alarms = np.cumsum(frauds[::-1]), np.cumsum(between[::-1])
    return caught / frauds.sum(), caught / (caught + alarms[1::2]), alarms[1::2] / (alarms[-1] or 1)


def average_precision(truth: Truth, score: Floats) -> float:
    recall, precision, _ = _curve(truth, score)
    return float(np.diff(recall, prepend=0) @ precision)


def roc_auc(truth: Truth, score: Floats) -> float:
    frauds, between = _levels(truth.label, score, truth.weight)
    pairs = float(frauds.sum()) * float(between.sum())
    return float(frauds @ (np.cumsum(between)[1::2] - between[1::2] / 2) / pairs) if pairs else np.nan


def recall_at_fpr(truth: Truth, score: Floats, limit: float) -> float:
    """The best recall of any threshold whose false-positive rate is at most the limit."""
    recall, _, fpr = _curve(truth, score)
    return float(recall[fpr <= limit].max(initial=0))


def precision_at_recall(truth: Truth, score: Floats, least: float) -> float:
    """The best precision of any threshold whose recall is at least the one given."""
    recall, precision, _ = _curve(truth, score)
    return float(precision[recall >= least - 1e-12].max(initial=0))


def confusion(label: Flags, decision: Flags, weight: Floats | None = None) -> Counts:
    """Counts, or sums of weights, in the order: passed genuine, false alerts, missed frauds, caught frauds."""
    return np.bincount(2 * label + decision, weight, minlength=4)


def class_rates(truth: Truth, decision: Flags) -> dict[str, float]:
    """Every metric of the classes, by name. A share of no rows is 0."""
    passed, false, missed, caught = confusion(truth.label, decision, truth.weight).tolist()
    recall, specificity = caught / (caught + missed or 1), passed / (passed + false or 1)
    return {
        "accuracy": (passed + caught) / (passed + false + missed + caught),
        "balanced_accuracy": (recall + specificity) / 2,
        "precision": caught / (caught + false or 1),
        "recall": recall,
        "specificity": specificity,
        "f1": 2 * caught / (2 * caught + false + missed or 1),
        "g_mean": (recall * specificity) ** 0.5,
        "iba": (1 + 0.1 * (recall - specificity)) * recall * specificity,  # imbalanced-learn's alpha
    }


def log_loss(truth: Truth, probability: Floats) -> float:
    tiny = np.finfo(probability.dtype).eps
    given = np.clip(np.where(truth.label, probability, 1 - probability), tiny, 1 - tiny)
    return float(np.average(-np.log(given.astype(float)), weights=truth.weight))


def brier(truth: Truth, probability: Floats) -> float:
    return float(np.average((truth.label - probability.astype(float)) ** 2, weights=truth.weight))
