"""What to do with a row, given its probability of fraud and its amount."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Flags, Floats, Ints
from fraudsel.core.costs import Costs
from fraudsel.core.options import Record
from fraudsel.metrics import Truth, money
from fraudsel.model.tally import Tally, days_in
from fraudsel.model.thresholds import Rule

ACTIONS = np.array(["approve", "review", "decline"])
# The prices tried for a review ask, on an average day, for these multiples of the team's capacity.
_DEMANDS = np.geomspace(0.6, 3, 25)


@dataclass(frozen=True)
class Choices:
    """An alert is any row that is not approved. ``declined`` is None where declining is no option."""

    alert: Flags
    declined: Flags | None = None

    @property
    def reviewed(self) -> Flags:
        return self.alert if self.declined is None else self.alert & ~self.declined

    @property
    def columns(self) -> dict[str, Any]:
        """``alert``, and ``action`` where there are three to choose from."""
        if self.declined is None:
            return {"alert": self.alert}
        return {"alert": self.alert, "action": ACTIONS[self.alert.astype(int) + self.declined]}


class Policy(Record):
    """Alerts from ``threshold`` on or, with ``costs``, each row's action of least expected cost.

    With ``reviews_per_day``, a review must gain more than ``review_price``, which saves the places for the rows
    that gain most, and a day's reviews stop when its places are gone. No row's action depends on a later row.

    >>> policy = Policy(rule="least_cost", threshold=0.5, costs=Costs(alert=5, false_decline=20))
    >>> policy.decide(np.array([0.01, 0.1, 0.9]), np.array([100.0, 100.0, 100.0])).columns["action"].tolist()
    ['approve', 'review', 'decline']
    """

    rule: str
    threshold: float
    """With ``costs``, the best single threshold, for rows whose amount is not at hand."""
    met: bool = True
    costs: Costs | None = None
    reviews_per_day: float | None = None
    review_price: float = 0.0

    @property
    def needs_amount(self) -> bool:
        return self.costs is not None and self.costs.missed is None

    def _weigh(self, probability: Floats, amount: Floats | None) -> tuple[Floats, Flags, Floats]:
        """Each row's expected cost with no review, whether that is by declining it, and what a review would save."""
        assert self.costs is not None
        costs, genuine = self.costs, 1 - probability
        approve = probability * money.losses(costs, amount, len(probability)) + genuine * costs.passed
        review = costs.alert + probability * costs.caught + genuine * costs.false_alert
        unseen = (
            approve if costs.false_decline is None else np.minimum(approve, genuine * costs.false_decline)
        )
        return unseen, unseen < approve, unseen - review

    def decide(
        self,
        probability: Floats,
        amount: Floats | None = None,
        day: Ints | None = None,
        weight: Floats | None = None,
        reviewed_today: float = 0,
    ) -> Choices:
        """For rows in time order. A caller that decides row by row passes the day's reviews so far."""
        if self.costs is None:
            wanted, decline = probability >= self.threshold, np.zeros(len(probability), dtype=bool)
        else:
            _, decline, gain = self._weigh(probability, amount)
            wanted = gain > self.review_price
        if self.reviews_per_day is not None and wanted.any():
            at = np.flatnonzero(wanted)
            load = np.ones(len(at)) if weight is None else weight[at]
            so_far = np.cumsum(load) if day is None else pd.Series(load).groupby(day[at]).cumsum().to_numpy()
            wanted[at] = reviewed_today + so_far <= self.reviews_per_day
        can_decline = self.costs is not None and self.costs.false_decline is not None
        return Choices(wanted | decline, decline & ~wanted if can_decline else None)

    def apply(self, truth: Truth, probability: Floats) -> Choices:
        return self.decide(probability, truth.amount, truth.day, truth.weight)

    def tally(self, truth: Truth, probability: Floats, costs: Costs | None) -> Tally:
        choices = self.apply(truth, probability)
        return Tally.of(truth, choices.alert, costs, choices.declined)

    def _priced(self, truth: Truth, probability: Floats) -> Self:
        """With the price at which the team's places save most, by the expected costs, which are the steadier."""
        assert self.reviews_per_day is not None
        gain = self._weigh(probability, truth.amount)[2]
        useful, places = gain > 0, self.reviews_per_day * days_in(truth)
        rows, probability, gain = truth.take(useful), probability[useful], gain[useful]
        order = np.argsort(-gain)
        cuts = np.searchsorted(np.cumsum(rows.weights[order]), _DEMANDS * places, "right")
        tried = [
            self.replace(review_price=float(price)) for price in np.unique(np.append(gain[order], 0)[cuts])
        ]
        return max(tried, key=lambda one: (gain * rows.weights)[one.apply(rows, probability).reviewed].sum())

    @classmethod
    def choose(
        cls, rule: Rule, truth: Truth, probability: Floats, reviews_per_day: float | None = None
    ) -> Self:
        """The policy that a rule gives on these rows, which are the validation folds'."""
        threshold, met = rule.choose(truth, probability)
        costs = rule.costs if rule.text == "least_cost" else None
        policy = cls(
            rule=rule.text, threshold=threshold, met=met, costs=costs, reviews_per_day=reviews_per_day
        )
        return policy if costs is None or reviews_per_day is None else policy._priced(truth, probability)
