"""Is a challenger better than the champion beyond noise?

Two kinds of noise can fake a lead. Which frauds happened to occur is measured by deleting whole cards,
terminals and days from the scored rows. How each fit happened to turn out is measured by the lead's
spread from fold to fold. A lead must clear both.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import stats

from fraudsel.core.arrays import Floats
from fraudsel.metrics import Metric, Predictions, Truth
from fraudsel.metrics.intervals import Clusters, Term

FALSE_SWITCH_RATE = 0.05
# Two weekly folds have 14 days, the fewest groups that a jackknife here usually has.
_JACKKNIFE_FREEDOM = 13

Paired = Sequence[tuple[Truth, Predictions, Predictions]]


@dataclass(frozen=True)
class Evidence:
    """A challenger's mean lead on the latest ``folds``, and the margin that noise could explain."""

    challenger: str
    folds: int
    lead: float
    margin: float

    @property
    def low(self) -> float:
        return self.lead - self.margin


def cluster_error(metric: Metric, folds: Paired) -> float:
    """The standard error of the mean paired difference, with frauds that come by card, terminal and day."""
    facts = [vars(truth) for truth, _, _ in folds]
    whole = Truth(
        **{
            name: np.concatenate([one[name] for one in facts])
            for name, fact in facts[0].items()
            if fact is not None
        }
    )
    edges = np.cumsum([0, *(len(truth.label) for truth, _, _ in folds)])
    terms = [
        Term(sign / len(folds), slice(*rows), truth, made)
        for (truth, *both), rows in zip(folds, pairwise(edges), strict=True)
        for sign, made in zip((1, -1), both, strict=True)
    ]
    # Candidates have no alerts yet, so money is counted as the search counts it.
    return Clusters.of(whole).metric(replace(metric, at_alerts=None), terms).error


def _fold_margin(leads: Floats, latest: int, alpha: float) -> float:
    """Student's margin for the mean of the latest leads. Earlier ones help measure the spread, at their own level."""
    parts = [part for part in (leads[:-latest], leads[-latest:]) if len(part)]
    if (freedom := len(leads) - len(parts)) < 1:
        return 0.0
    variance = sum(len(part) * np.var(part) for part in parts) / freedom
    return float(stats.t.isf(alpha, freedom) * np.sqrt(variance / latest))


def weigh(
    leads: Mapping[str, Floats], n_folds: int, error: Callable[[str, int], float], *, explain: bool = True
) -> Evidence | None:
    """The evidence for the best challenger that is better beyond noise, else for the nearest to it.

    ``leads`` holds each challenger's score less the champion's, fold by fold, oldest first; the last
    ``n_folds`` count. Every run of two or more latest folds is looked at, so that a change of pattern
    shows early, and the error rate is shared among all challengers and looks. ``error(name, folds)`` is
    the `cluster_error`. It is dear, so it is skipped where it could decide nothing, which leaves an infinite
    margin; ``explain`` works it out for a challenger that is ahead all the same.

    >>> leads = {"noisy": np.array([0.09, -0.05, 0.12, 0.0]), "steady": np.array([0.03, 0.032, 0.029, 0.031])}
    >>> found = weigh(leads, 4, lambda name, folds: 0.004)
    >>> found.challenger, found.low > 0
    ('steady', True)
    """
    if not leads:
        return None
    looks = range(n_folds, min(2, n_folds) - 1, -1)
    alpha = FALSE_SWITCH_RATE / len(leads) / len(looks)

    def in_full(evidence: Evidence) -> Evidence:
        margin = stats.t.isf(alpha, _JACKKNIFE_FREEDOM) * error(evidence.challenger, evidence.folds)
        return replace(evidence, margin=max(evidence.margin, float(margin)))

    def look(name: str, latest: int) -> Evidence:
        return Evidence(
            name, latest, float(leads[name][-latest:].mean()), _fold_margin(leads[name], latest, alpha)
        )

    names = sorted(leads, key=lambda name: -leads[name][-n_folds:].mean())
    for name in names:
        if look(name, n_folds).lead > 0:
            for evidence in (look(name, latest) for latest in looks):
                if evidence.low > 0 and (full := in_full(evidence)).low > 0:
                    return full
    nearest = look(names[0], n_folds)
    return in_full(nearest) if explain and nearest.lead > 0 else replace(nearest, margin=np.inf)
