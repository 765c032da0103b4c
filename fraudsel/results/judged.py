"""The rows that a run is judged on, and any figure of a model or a baseline on them, with its error."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fraudsel.core.arrays import Flags, Floats, Ints
from fraudsel.core.costs import Costs
from fraudsel.metrics import Metric, Predictions, Truth
from fraudsel.metrics.intervals import Clusters, Estimate, Term
from fraudsel.model.tally import row_costs
from fraudsel.results.case import Figure


@dataclass(frozen=True)
class Contender(Predictions):
    """Predictions as they are used: ``decision`` holds the alerts, and ``declined`` those turned down unseen."""

    declined: Flags | None = None


def figure(estimate: Estimate) -> Figure:
    low, high = estimate.interval()
    return Figure(value=estimate.value, low=low, high=high)


@dataclass(frozen=True)
class Judged:
    """``fold`` numbers each row's fold from 0. ``day_share`` is the part of their days' rows that these are."""

    truth: Truth
    fold: Ints
    folds: int
    clusters: Clusters
    costs: Costs | None = None
    day_share: float = 1.0

    def take(self, rows: Ints | Flags) -> Self:
        return replace(
            self, truth=self.truth.take(rows), fold=self.fold[rows], clusters=self.clusters.take(rows)
        )

    @property
    def repeats(self) -> float:
        """How many times the folds hold a row, on average."""
        return len(self.fold) / (int(self.clusters.ways[0].max()) + 1)

    def money(self, name: str, one: Contender) -> Floats:
        """Each row's "cost", or its "savings" against approving it."""
        assert self.costs is not None
        spent, approved = row_costs(self.costs, self.truth, one.decision, one.declined)
        return spent if name == "cost" else approved - spent

    def _terms(self, one: Contender, sign: int) -> list[Term]:
        parts = [np.flatnonzero(self.fold == fold) for fold in range(self.folds)]
        return [Term(sign / self.folds, rows, self.truth.take(rows), one.take(rows)) for rows in parts]

    def mean(self, metric: Metric, one: Contender) -> float:
        """Over the folds, as every figure of a run is."""
        if metric.needs == "money":
            return float(self.money(metric.name, one).sum() / self.folds)
        return float(np.mean([metric.in_use(term.truth, term.made) for term in self._terms(one, 1)]))

    def lead(self, metric: Metric, one: Contender, other: Contender) -> Estimate:
        if metric.needs == "money":
            gap = self.money(metric.name, one) - self.money(metric.name, other)
            return self.clusters.total(gap / self.folds)
        return self.clusters.metric(metric, [*self._terms(one, 1), *self._terms(other, -1)])

    @cached_property
    def _folds_apart(self) -> Truth:
        """So that a metric of each day's top k takes no fold's days or caught cards for another's."""
        day, card = self.truth.day, self.truth.card
        return replace(
            self.truth,
            day=self.fold if day is None else day + self.fold * (np.ptp(day) + 1),
            card=None if card is None else card * self.folds + self.fold,
        )

    def pooled(self, metric: Metric, one: Contender) -> Estimate:
        """Of all the folds' rows together, for rows too few to give a value on each fold. Money stays per fold."""
        if metric.needs == "money":
            return self.clusters.total(self.money(metric.name, one) / self.folds)
        truth = self._folds_apart if "@" in (metric.key or "") else self.truth
        found = self.clusters.metric(metric, [Term(1, slice(None), truth, one)])
        return replace(found, count=self._count(metric, one))

    def _count(self, metric: Metric, one: Contender) -> float | None:
        """The rows that a metric is a share of; None if it is no share, or is the user's own."""
        name, _, number = (metric.key or "").partition("@")
        if not name or metric.needs == "probability":
            return None
        if number and name in ("precision", "card_precision"):
            return float(number) * len(np.unique(np.asarray(self._folds_apart.day)))
        label = self.truth.label
        among = {"precision": one.decision, "specificity": ~label, "accuracy": ~label}.get(name, label)
        return float(np.count_nonzero(among)) / self.repeats


def attempts(metrics: Sequence[Metric], compute: Callable[[Metric], Estimate]) -> dict[str, Estimate]:
    """Each metric's estimate by name. One that cannot be computed is left out, as it is in the search."""
    found = {}
    for metric in metrics:
        with suppress(Exception), np.errstate(all="ignore"):  # The user's metric may fail in any way.
            found[metric.name] = compute(metric)
    return {name: one for name, one in found.items() if np.isfinite([one.value, one.error]).all()}
