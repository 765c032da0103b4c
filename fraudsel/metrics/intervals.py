"""How far a figure could be off, given that frauds come in clusters: by card, terminal, day or entity.

The rows are split into clusters in each of those ways. What the figure would lose without each cluster gives
a variance for that way. The error is that of the rows one by one, with what each way adds to it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fraudsel.core.arrays import Flags, Floats, Ints
from fraudsel.metrics.influence import influence_of
from fraudsel.metrics.inputs import Predictions, Truth
from fraudsel.metrics.metric import Metric

ALPHA = 0.05
_JACKKNIFE_GROUPS = 20
# A handful of terminals are the business itself, and no sample of those to come.
_FEWEST_DAYS, _FEWEST_CLUSTERS = 5, 20


@dataclass(frozen=True)
class Estimate:
    """A figure with its standard error. For a share, ``count`` is the number of rows that it rests on.

    >>> [round(end, 2) for end in Estimate(1.0, 0.0, 1000, count=5).interval()]
    [0.61, 1.0]
    """

    value: float
    error: float
    freedom: float
    count: float | None = None

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        """Student's interval; for a share, Wilson's, at the number of independent rows that the error implies."""
        reach = float(stdtrit(self.freedom, 1 - alpha / 2))
        if self.count is None:
            return self.value - reach * self.error, self.value + reach * self.error
        # One more row of each kind keeps a share of 0 or 1, whose error is 0, from looking certain.
        share, more = self.value, self.count + 2
        shrunk = (share * self.count + 1) / more
        pull = reach**2 * (self.error**2 + more**-2) / (shrunk * (1 - shrunk))
        half = float(np.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4))
        low, high = ((share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
        return min(max(low, 0.0), share), max(min(high, 1.0), share)


def _variance(losses: Floats, means: int) -> tuple[float, float]:
    """With its degrees of freedom, which are few where a few clusters carry the figure.

    Each fold's losses add up to nothing, so each of those ``means`` takes one.
    """
    squares, size = (losses - losses.mean()) ** 2, len(losses)
    if size < 2 or not (total := float(squares.sum())):
        return 0.0, np.inf
    free = max(size - means, size // 2)
    uneven = float(squares @ squares) / total**2 - 1 / size
    return total * size / free, min(free, 2 / max(uneven, 1e-12))


class Term(NamedTuple):
    """``factor`` times a metric of some predictions. ``rows`` says where they are among the clusters' rows."""

    factor: float
    rows: Ints | slice
    truth: Truth
    made: Predictions


@dataclass(frozen=True)
class Clusters:
    """Each way to split some rows, as a number for every row. The first way keeps only a row's repeats together."""

    ways: list[Ints]

    @classmethod
    def of(cls, truth: Truth, row: Ints | None = None, entities: Iterable[Ints] = ()) -> Self:
        ways = [pd.factorize(np.arange(len(truth.label)) if row is None else row)[0]]
        others = [(way, _FEWEST_CLUSTERS) for way in (truth.card, truth.terminal, *entities)]
        for way, fewest in ((truth.day, _FEWEST_DAYS), *others):
            if way is not None:
                found, distinct = pd.factorize(way)
                if len(distinct) >= fewest and not any(np.array_equal(found, known) for known in ways):
                    ways.append(found)
        return cls(ways)

    def take(self, rows: Flags | Ints) -> Self:
        return type(self)([pd.factorize(way[rows])[0] for way in self.ways])

    def _estimate(self, value: float, losses: Callable[[Ints], Floats], means: int = 1) -> Estimate:
        (alone, freedom), *others = (_variance(losses(way), means) for way in self.ways)
        added = [(variance, freedom) for variance, freedom in others if variance > alone]
        total = alone + sum(variance - alone for variance, _ in added)
        # Satterthwaite's rule. The widest way holds the rows' own noise, and the others only add to it.
        (widest, its_freedom), *rest = sorted(added, reverse=True) or [(alone, freedom)]
        doubt = widest**2 / its_freedom + sum((variance - alone) ** 2 / free for variance, free in rest)
        return Estimate(value, float(np.sqrt(total)), total**2 / doubt if doubt else 1e6)

    def linear(self, value: float, influence: Floats, means: int = 1) -> Estimate:
        return self._estimate(value, lambda way: np.bincount(way, influence).astype(float, copy=False), means)

    def total(self, values: Floats) -> Estimate:
        return self.linear(float(values.sum()), values)

    def share(self, hit: Flags, among: Flags, weight: Floats) -> Estimate | None:
        if not (whole := float(weight @ among)):
            return None
        value = float(weight @ (hit & among)) / whole
        found = self.linear(value, weight * among * (hit - value) / whole)
        return Estimate(value, found.error, found.freedom, whole**2 / float(weight**2 @ among))

    def metric(self, metric: Metric, terms: Sequence[Term]) -> Estimate:
        """A sum of a metric's values, such as the mean over the folds of one model's lead on another."""
        values = [metric.in_use(term.truth, term.made) for term in terms]
        value = float(np.dot([term.factor for term in terms], values))
        if influence := influence_of(metric):
            each = np.zeros(len(self.ways[0]))
            for term in terms:
                each[term.rows] += term.factor * influence(term.truth, term.made)
            return self.linear(value, each, sum(term.factor > 0 for term in terms))

        def jackknife(way: Ints) -> Floats:
            # A group goes from every fold at once, since a compromised terminal outlasts a fold.
            group, losses = way % _JACKKNIFE_GROUPS, np.zeros(min(int(way.max()) + 1, _JACKKNIFE_GROUPS))
            for term, whole in zip(terms, values, strict=True):
                for gone in np.unique(group[term.rows]):
                    rest = term.truth.take(keep := group[term.rows] != gone)
                    if rest.label.any() and not rest.label.all():
                        losses[gone] += term.factor * (whole - metric.in_use(rest, term.made.take(keep)))
            return losses

        return self._estimate(value, jackknife)
