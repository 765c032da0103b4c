"""Scores as a fraud team would give them."""

from fraudsel.metrics.daily import card_precision_at_k, card_precision_scorer, daily_hits
from fraudsel.metrics.inputs import Flags, Floats, Ints, Predictions, Truth
from fraudsel.metrics.money import Costs
from fraudsel.metrics.named import Metric, MetricLike, make_metric, register_metric, resolve
from fraudsel.numbering import codes

__all__ = [
    "Costs", "Flags", "Floats", "Ints", "Metric", "MetricLike", "Predictions", "Truth",
    "card_precision_at_k", "card_precision_scorer", "codes", "daily_hits", "make_metric",
    "register_metric", "resolve",
]  # fmt: skip
