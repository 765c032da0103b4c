"""What each outcome costs a fraud team."""

import math
from dataclasses import dataclass
from numbers import Real

from fraudsel.core.errors import InputError


@dataclass(frozen=True)
class Costs:
    """The price of each outcome. ``Costs(alert=5)`` is the usual case: 5 per alert, and a missed fraud's amount.

    For a full cost matrix, give ``false_alert``, ``caught``, ``missed`` and ``passed``, each per row.
    The first two are added to ``alert``. A missed refund costs nothing. ``false_decline`` is the cost of
    turning down a genuine payment unseen; with it, each row is approved, reviewed or declined.
    """

    alert: float = 0.0
    false_alert: float = 0.0
    caught: float = 0.0
    missed: float | None = None
    passed: float = 0.0
    false_decline: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None and name in ("missed", "false_decline"):
                continue
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise InputError(f"The cost {name!r} is {value!r}. It must be a number.")
            object.__setattr__(self, name, float(value))
        if self.reviews_are_free and self.false_decline is None:
            raise InputError(
                "With these costs a false alert is no dearer than passing a genuine row, so alerting on "
                "everything would win. Give the cost of an alert, such as Costs(alert=5) or --alert-cost 5."
            )
        if self.false_decline is not None and self.false_decline <= self.passed:
            raise InputError(
                "With these costs a false decline is no dearer than passing a genuine row, so declining "
                "everything would win. Give what a lost sale costs, such as Costs(alert=5, false_decline=20)."
            )

    @property
    def reviews_are_free(self) -> bool:
        return self.alert + self.false_alert <= self.passed
