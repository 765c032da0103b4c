"""What to do with a row, given its probability of fraud and its amount."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fraudsel.core.arrays import Flags, Floats, Ints
from fraudsel.core.costs import Costs
from fraudsel.core.options import Record
from fraudsel.folds import Fold, Plan
from fraudsel.metrics import Truth, money
from fraudsel.model.places import Demand, seated
from fraudsel.model.tally import Tally, days_in
from fraudsel.model.thresholds import Rule

ACTIONS = np.array(["approve", "review", "decline"])
# The prices tried for a review ask, on an average day, for these multiples of the team's capacity.
_DEMANDS = np.geomspace(0.6, 2.5, 12)
_CAUTIONS = (0.0, 0.5, 1.0, 2.0)
# With fewer times of day, rows have only dates or come in batches, and the hour says little of what is to come.
_FEWEST_TIMES = 8


def day_share(plan: Plan, folds: Sequence[Fold]) -> float:
    """The part of their days' rows that these folds score: a fifth for a shuffled fold of five, more with repeats."""
    positions = np.concatenate([fold.test.positions for fold in folds])
    if plan.timeline is None or folds[0].dates:
        return len(positions) / int(np.count_nonzero(np.bincount(positions)))
    day = plan.timeline.time.astype("datetime64[D]")
    return len(positions) / int(np.count_nonzero(np.isin(day, np.unique(day[positions]))))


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

    With ``reviews_per_day``, a row is reviewed if more places are left today than the better rows that ``demand``
    still expects. Where the hour does not tell that, a review must gain more than ``review_price``, and find a
    place left. No row's action depends on a later row.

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
    demand: Demand | None = None

    @property
    def needs_amount(self) -> bool:
        return self.costs is not None and self.costs.missed is None

    def _weigh(self, probability: Floats, amount: Floats | None) -> tuple[Flags, Floats]:
        """Whether each row is better declined than approved, and what a review would save on the better of those."""
        assert self.costs is not None
        costs, genuine = self.costs, 1 - probability
        approve = probability * money.losses(costs, amount, len(probability)) + genuine * costs.passed
        review = costs.alert + probability * costs.caught + genuine * costs.false_alert
        unseen = (
            approve if costs.false_decline is None else np.minimum(approve, genuine * costs.false_decline)
        )
        return unseen < approve, unseen - review

    def decide(
        self,
        probability: Floats,
        amount: Floats | None = None,
        day: Ints | None = None,
        weight: Floats | None = None,
        reviewed_today: float = 0,
        hour: Floats | None = None,
    ) -> Choices:
        """For rows in time order. A caller that decides row by row passes the day's reviews so far."""
        paced = None if hour is None else self.demand
        if self.costs is None:
            wanted, decline = probability >= self.threshold, np.zeros(len(probability), dtype=bool)
        else:
            decline, gain = self._weigh(probability, amount)
            wanted = gain > (0 if paced and self.reviews_per_day else self.review_price)
        if self.reviews_per_day is not None and wanted.any():
            at = np.flatnonzero(wanted)
            needed, load = np.ones(len(at)), np.ones(len(at)) if weight is None else weight[at]
            if paced is not None and hour is not None:
                needed = paced.needed(gain[at], hour[at])
            days = np.zeros_like(at) if day is None else day[at]
            wanted[at] = seated(needed, load, days, self.reviews_per_day - reviewed_today)
        can_decline = self.costs is not None and self.costs.false_decline is not None
        return Choices(wanted | decline, decline & ~wanted if can_decline else None)

    def apply(self, truth: Truth, probability: Floats, day_share: float = 1.0) -> Choices:
        """For rows that are ``day_share`` of their days' rows, and so get that share of the places."""
        policy, places = self, self.reviews_per_day
        if places is not None and places >= 1 and day_share != 1:
            demand = self.demand and self.demand.replace(rows=[n * day_share for n in self.demand.rows])
            policy = self.replace(reviews_per_day=max(round(places * day_share), 1), demand=demand)
        time = None if truth.day is None or truth.hour is None else 24 * truth.day + truth.hour
        if places is None or time is None or (np.diff(time) > 0).all():
            return policy.decide(probability, truth.amount, truth.day, truth.weight, hour=truth.hour)
        # Shuffled folds follow each other, and so go through each day several times. Rows of one time come in
        # a random order, since a file that lists its frauds first would give them the places.
        order = np.lexsort((np.random.default_rng(0).random(len(time)), time))
        rows, back = truth.take(order), np.argsort(order)
        made = policy.decide(probability[order], rows.amount, rows.day, rows.weight, hour=rows.hour)
        return Choices(made.alert[back], None if made.declined is None else made.declined[back])

    def tally(self, truth: Truth, probability: Floats, costs: Costs | None) -> Tally:
        choices = self.apply(truth, probability)
        return Tally.of(truth, choices.alert, costs, choices.declined)

    def _priced(self, truth: Truth, probability: Floats, day_share: float) -> Self:
        """With the way to give out the places that saves most, by the expected costs, which are the steadier."""
        assert self.reviews_per_day is not None
        gain = self._weigh(probability, truth.amount)[1]
        useful, places = gain > 0, self.reviews_per_day * days_in(truth) * day_share
        rows, probability, gain = truth.take(useful), probability[useful], gain[useful]
        order = np.argsort(-gain)
        cuts = np.searchsorted(np.cumsum(rows.weights[order]), _DEMANDS * places, "right")
        prices = np.unique(np.append(gain[order], 0)[cuts])

        def saved(policy: Self) -> float:
            return float((gain * rows.weights) @ policy.apply(rows, probability, day_share).reviewed)

        fixed = max((self.replace(review_price=float(price)) for price in prices), key=saved)
        if rows.hour is None or len(np.unique(rows.hour)) < _FEWEST_TIMES:
            return fixed
        per_day = rows.weights / (days_in(truth) * day_share)
        demand = Demand.of(gain, per_day, rows.hour, self.reviews_per_day)
        return max((fixed.replace(demand=demand.replace(caution=one)) for one in _CAUTIONS), key=saved)

    @classmethod
    def choose(
        cls,
        rule: Rule,
        truth: Truth,
        probability: Floats,
        reviews_per_day: float | None = None,
        day_share: float = 1.0,
    ) -> Self:
        """The policy that a rule gives on these rows, which are the validation folds'."""
        threshold, met = rule.choose(truth, probability, day_share)
        costs = rule.costs if rule.text == "least_cost" else None
        policy = cls(
            rule=rule.text, threshold=threshold, met=met, costs=costs, reviews_per_day=reviews_per_day
        )
        rationed = costs is not None and reviews_per_day is not None
        return policy._priced(truth, probability, day_share) if rationed else policy
