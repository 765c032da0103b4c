"""What a model's decisions cost."""

import numpy as np

from fraudsel.core.arrays import Flags, Floats
from fraudsel.core.costs import Costs
from fraudsel.core.errors import InputError
from fraudsel.metrics.inputs import Truth


def losses(costs: Costs, amount: Floats | None, rows: int) -> Floats:
    """What each row would cost as a missed fraud."""
    if costs.missed is not None:
        return np.full(rows, costs.missed)
    if amount is None:
        raise InputError(
            "A missed fraud costs its amount, and no amount column is named. "
            "Name one with --column amount=NAME, or give a fixed cost with Costs(missed=...)."
        )
    return np.fmax(amount, 0)


def per_row(costs: Costs, truth: Truth) -> tuple[Floats, Floats]:
    """Each row's cost when it raises an alert, and when it does not."""
    alerted = costs.alert + np.where(truth.label, costs.caught, costs.false_alert)
    passed = np.where(truth.label, losses(costs, truth.amount, len(truth.label)), costs.passed)
    return alerted * truth.weights, passed * truth.weights


def total_cost(costs: Costs, truth: Truth, alert: Flags) -> float:
    """The cost of these alerts, and of the frauds that they miss.

    >>> truth = Truth(np.array([True, True, False]), amount=np.array([100.0, 40.0, 10.0]))
    >>> total_cost(Costs(alert=5), truth, np.array([True, False, True]))
    50.0
    """
    return float(np.where(alert, *per_row(costs, truth)).sum())


def savings(costs: Costs, truth: Truth, alert: Flags) -> float:
    """The money saved against having no model, and so no alerts."""
    return total_cost(costs, truth, np.zeros_like(alert)) - total_cost(costs, truth, alert)
