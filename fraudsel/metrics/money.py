"""What a model's decisions cost."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Flags, Floats
from fraudsel.core.costs import Costs
from fraudsel.core.errors import InputError
from fraudsel.metrics.inputs import Truth
from fraudsel.metrics.reliability import rising_curve, stretch

_PARTS = 4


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


def _dealt(truth: Truth, score: Floats) -> Floats:
    """Each row's weight in each of a few parts. Rows are dealt out in an order that only their values decide.

    So neither the order of the rows nor writing a weight of 3 as three copies changes the parts.
    """
    facts = {"score": score, "amount": truth.amount, "day": truth.day}
    mixed = pd.util.hash_pandas_object(pd.DataFrame(facts), index=False).to_numpy()
    order, unit = np.lexsort((truth.label, mixed)), min(1.0, truth.weights.mean())
    rounds, rest = np.divmod(np.append(0, np.cumsum(truth.weights[order])) / unit, _PARTS)
    parts = np.empty((_PARTS, len(score)))
    parts[:, order] = np.diff(rounds + np.clip(rest - np.arange(_PARTS)[:, None], 0, 1)) * unit
    return parts


def least_cost_alerts(costs: Costs, truth: Truth, score: Floats) -> Iterator[tuple[Truth, Flags]]:
    """The rows in parts, each with the alerts whose expected cost is less than that of passing.

    A part's probabilities are calibrated on the other parts, so no row's own label decides its alert.
    """
    levels, which = np.unique(score, return_inverse=True)
    levels = stretch(levels.astype(float), bounded=bool(levels[0] >= 0 and levels[-1] <= 1))
    gain, price = losses(costs, truth.amount, len(score)) - costs.caught, costs.false_alert - costs.passed
    parts = _dealt(truth, score)
    for index, weight in enumerate(parts):
        others, inside = np.delete(parts, index, axis=0).sum(axis=0), weight > 0
        rows, frauds = np.bincount(which, others), np.bincount(which, others * truth.label)
        if not (seen := rows > 0).any():
            seen, rows = ~seen, rows + 1
        odds = np.exp(np.interp(levels[which[inside]], *rising_curve(levels[seen], frauds[seen], rows[seen])))
        alert = (odds * gain[inside] - price) / (1 + odds) > costs.alert
        yield replace(truth, weight=weight).take(inside), alert
