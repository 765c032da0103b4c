"""scikit-learn's metrics, handed a few weighted rows that stand for a whole fold."""

from collections.abc import Callable

import numpy as np
from sklearn import metrics

from fraudsel.core.arrays import Flags, Floats, Ints


def condense(label: Flags, score: Floats) -> tuple[Ints, Ints, Ints]:
    """Labels, ranks and counts with the same ROC and precision-recall corners as the rows given.

    Genuine rows that lie between the same two fraud scores count alike, so one row stands for them.
    """
    levels, frauds = np.unique(score[label], return_counts=True)
    genuine = np.sort(score[~label])
    edges = np.column_stack([np.searchsorted(genuine, levels, side) for side in ("left", "right")])
    between = np.diff(edges.ravel(), prepend=0, append=len(genuine))
    labels = np.repeat([1, 0], [len(levels), len(between)])
    ranks = np.concatenate([2 * np.arange(len(levels)) + 1, np.arange(len(between))])
    counts = np.concatenate([frauds, between])
    return labels[counts > 0], ranks[counts > 0], counts[counts > 0]


def by_rank(function: Callable[..., float], label: Flags, score: Floats) -> float:
    labels, ranks, counts = condense(label, score)
    return float(function(labels, ranks, sample_weight=counts))


def confusion(label: Flags, decision: Flags) -> Ints:
    """Counts in the order: passed genuine, false alerts, missed frauds, caught frauds."""
    return np.bincount(2 * label + decision, minlength=4)


def by_class(function: Callable[..., float], label: Flags, decision: Flags) -> float:
    cells = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
    return float(function(*cells, sample_weight=confusion(label, decision)))


def recall_at_fpr(label: Flags, score: Floats, limit: float) -> float:
    """The best recall of any threshold whose false-positive rate is at most the limit."""
    labels, ranks, counts = condense(label, score)
    fpr, recall, _ = metrics.roc_curve(labels, ranks, sample_weight=counts, drop_intermediate=False)
    return float(recall[fpr <= limit].max())


def precision_at_recall(label: Flags, score: Floats, least: float) -> float:
    """The best precision of any threshold whose recall is at least the one given."""
    labels, ranks, counts = condense(label, score)
    precision, recall, _ = metrics.precision_recall_curve(labels, ranks, sample_weight=counts)
    return float(precision[recall >= least].max())
