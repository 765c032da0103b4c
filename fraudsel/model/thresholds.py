"""Where to raise an alert: rules that read validation predictions."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Floats
from fraudsel.core.costs import Costs
from fraudsel.core.errors import InputError
from fraudsel.metrics import Truth, money
from fraudsel.model.tally import days_in, rates

_BOUND = re.compile(r"(recall|precision|specificity|f1)(>=?)(0?\.\d+|[01](?:\.0*)?)")
_ALERTS = re.compile(r"alerts_per_day=(\d+(?:\.\d+)?)")


def threshold_curve(truth: Truth, score: Floats, costs: Costs | None = None) -> pd.DataFrame:
    """What each threshold would do, from no alert to all. A row raises an alert when its score reaches it."""
    order = np.argsort(-score)
    ranked = score[order]
    ends = np.append(np.flatnonzero(np.diff(ranked)), len(ranked) - 1)

    def running(values: Any) -> Any:
        return np.append(0, np.cumsum(values[order])[ends])

    curve = {"threshold": np.append(np.nextafter(ranked[0], np.inf), ranked[ends])}
    alerts, caught = running(truth.weights), running(truth.weights * truth.label)
    curve |= {"alerts": alerts, "caught": caught, **rates(alerts, caught, alerts[-1], caught[-1])}
    if costs:
        alerted, passed = money.per_row(costs, truth)
        curve["cost"] = passed.sum() + running(alerted - passed)
    return pd.DataFrame(curve, copy=False)


@dataclass(frozen=True)
class Rule:
    """One of "best_f1", "least_cost", "alerts_per_day=100", or bounds such as "recall>0.75, precision>0.5".

    Within bounds, the best F1 is taken. Where no threshold meets them, the nearest miss is.

    >>> truth, score = Truth(np.array([True, False, True, False])), np.array([0.9, 0.8, 0.7, 0.1])
    >>> Rule.parse("recall > 0.9 and precision > 0.6").choose(truth, score)
    (0.7, True)
    """

    text: str
    costs: Costs | None = None
    alerts_per_day: float | None = None
    bounds: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def parse(cls, text: str | None, costs: Costs | None = None, *, dated: bool = True) -> Self:
        text = ("least_cost" if costs else "best_f1") if text is None else str(text)
        tight = "".join(text.lower().replace(" and ", ",").split())
        if tight == "least_cost" and costs is None:
            raise InputError(
                "The threshold 'least_cost' needs costs: give costs=Costs(alert=5) or --alert-cost 5."
            )
        if tight in ("least_cost", "best_f1"):
            return cls(tight, costs)
        if budget := _ALERTS.fullmatch(tight):
            if not dated:
                raise InputError("Alerts per day need dates. Name the time column with --column time=NAME.")
            return cls(tight, costs, float(budget[1]))
        bounds = [_BOUND.fullmatch(part) for part in tight.split(",")]
        if not all(bounds):
            raise InputError(
                f"The threshold rule {text!r} is not understood. Use 'best_f1', 'least_cost', 'alerts_per_day=100', "
                "or lower bounds from 0 to 1 on recall, precision, specificity or f1, as 'recall>0.75, precision>0.5'."
            )
        return cls(text, costs, bounds=tuple(bound.groups() for bound in bounds if bound))

    def choose(self, truth: Truth, score: Floats, day_share: float = 1.0) -> tuple[float, bool]:
        """The threshold, and whether it meets the rule. These rows are ``day_share`` of their days' rows."""
        curve = threshold_curve(truth, score, self.costs)
        merit, met = curve["f1"].to_numpy(), np.ones(len(curve), dtype=bool)
        if self.text == "least_cost":
            merit = -curve["cost"].to_numpy()
        elif self.alerts_per_day is not None:
            alerts = curve["alerts"].to_numpy()
            merit, met = alerts, alerts <= self.alerts_per_day * days_in(truth) * day_share
        shortfall = np.zeros(len(curve))
        for name, sign, bound in self.bounds:
            margin = curve[name].to_numpy() - float(bound)
            met &= margin > 0 if sign == ">" else margin >= 0
            shortfall += np.maximum(-margin, 0)
        best = int(np.argmax(np.where(met, merit, -np.inf) if met.any() else -shortfall))
        return float(curve["threshold"].iloc[best]), bool(met[best])
