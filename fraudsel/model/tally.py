"""What some alerts achieved, in counts, rates and money."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Flags, Floats
from fraudsel.core.costs import Costs
from fraudsel.core.options import Record
from fraudsel.metrics import Truth, money

# With weights, a count need not be whole.
Count = int | float
_SUMMED = ("rows", "frauds", "alerts", "caught", "days", "fraud_amount", "caught_amount", "cost", "savings",
           "reviews", "declines", "false_declines")  # fmt: skip


def count(flags: Flags, truth: Truth) -> Count:
    return int(np.count_nonzero(flags)) if truth.weight is None else float(truth.weight[flags].sum())


def days_in(truth: Truth) -> int:
    return 1 if truth.day is None else len(pd.unique(truth.day))


def rates(alerts: Any, caught: Any, rows: float, frauds: float) -> dict[str, Any]:
    """Of one set of alerts, or of an array of them. A rate of nothing is 0."""
    least = np.finfo(float).eps
    return {
        "precision": caught / np.maximum(alerts, least),
        "recall": caught / max(frauds, least),
        "specificity": 1 - (alerts - caught) / max(rows - frauds, least),
        "f1": 2 * caught / np.maximum(alerts + frauds, least),
    }


def row_costs(costs: Costs, truth: Truth, alert: Flags, declined: Flags | None) -> tuple[Floats, Floats]:
    """What each row cost, and what approving it would have. A review finds the truth; a declined fraud is free."""
    alerted, passed = money.per_row(costs, truth)
    if declined is not None:
        alerted = np.where(declined, ~truth.label * truth.weights * (costs.false_decline or 0), alerted)
    return np.where(alert, alerted, passed), passed


class Tally(Record):
    """A field is None where the run lacks the dates, the amounts, the costs or the actions that it needs."""

    rows: Count
    frauds: Count
    alerts: Count
    caught: Count
    precision: float
    recall: float
    specificity: float
    f1: float
    days: int | None = None
    fraud_amount: float | None = None
    caught_amount: float | None = None
    cost: float | None = None
    savings: float | None = None
    """Against having no model, and so approving every row."""
    reviews: Count | None = None
    declines: Count | None = None
    false_declines: Count | None = None

    @classmethod
    def _with_rates(cls, facts: dict[str, Any]) -> Self:
        found = rates(facts["alerts"], facts["caught"], facts["rows"], facts["frauds"])
        return cls.model_validate(facts | {name: float(value) for name, value in found.items()})

    @classmethod
    def of(
        cls, truth: Truth, alert: Flags, costs: Costs | None = None, declined: Flags | None = None
    ) -> Self:
        """``declined`` marks the alerts that are turned down unseen. The others are reviewed."""
        label = truth.label
        counted = {"rows": np.ones_like(label), "frauds": label, "alerts": alert, "caught": alert & label}
        if declined is not None:
            counted |= {
                "reviews": alert & ~declined,
                "declines": declined,
                "false_declines": declined & ~label,
            }
        facts: dict[str, Any] = {name: count(flags, truth) for name, flags in counted.items()}
        if truth.day is not None:
            facts["days"] = days_in(truth)
        if truth.amount is not None:
            loss = np.fmax(truth.amount, 0) * label * truth.weights
            facts |= {"fraud_amount": float(loss.sum()), "caught_amount": float(loss[alert].sum())}
        if costs:
            cost, approving_all = (float(each.sum()) for each in row_costs(costs, truth, alert, declined))
            facts |= {"cost": cost, "savings": approving_all - cost}
        return cls._with_rates(facts)

    @classmethod
    def pooled(cls, tallies: Sequence[Self]) -> Self:
        columns = {name: [getattr(one, name) for one in tallies] for name in _SUMMED}
        return cls._with_rates({name: sum(values) for name, values in columns.items() if None not in values})
