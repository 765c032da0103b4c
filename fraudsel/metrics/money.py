"""What a model's decisions cost."""

import math
from dataclasses import dataclass

import numpy as np

from fraudsel.errors import InputError
from fraudsel.metrics.inputs import Flags, Floats, Truth


@dataclass(frozen=True)
class Costs:
    """The price of each outcome. ``Costs(alert=5)`` is the usual case: 5 per alert, and a missed fraud's amount.

    For a full cost matrix, give ``false_alert``, ``caught``, ``missed`` and ``passed``, each per row.
    The first two are added to ``alert``. A missed refund costs nothing.

    >>> truth = Truth(np.array([True, True, False]), amount=np.array([100.0, 40.0, 10.0]))
    >>> Costs(alert=5).total(truth, np.array([True, False, True]))
    50.0
    """

    alert: float = 0.0
    false_alert: float = 0.0
    caught: float = 0.0
    missed: float | None = None
    passed: float = 0.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not (isinstance(value, int | float) and math.isfinite(value)):
                raise InputError(f"The cost {name!r} is {value!r}. It must be a number.")
        if self.alert + self.false_alert <= self.passed:
            raise InputError(
                "With these costs a false alert is no dearer than passing a genuine row, so alerting on "
                "everything would win. Give the cost of an alert, such as Costs(alert=5) or --alert-cost 5."
            )

    def per_row(self, truth: Truth) -> tuple[Floats, Floats]:
        """Each row's cost when it raises an alert, and when it does not."""
        if self.missed is not None:
            loss = np.full(len(truth.label), self.missed)
        elif truth.amount is not None:
            loss = np.fmax(truth.amount, 0)
        else:
            raise InputError(
                "A missed fraud costs its amount, and no amount column is named. "
                "Name one with --column amount=NAME, or give a fixed cost with Costs(missed=...)."
            )
        alerted = self.alert + np.where(truth.label, self.caught, self.false_alert)
        return alerted, np.where(truth.label, loss, self.passed)

    def total(self, truth: Truth, alert: Flags) -> float:
        return float(np.where(alert, *self.per_row(truth)).sum())

    def savings(self, truth: Truth, alert: Flags) -> float:
        """The money saved against having no model, and so no alerts."""
        return self.total(truth, np.zeros_like(alert)) - self.total(truth, alert)
