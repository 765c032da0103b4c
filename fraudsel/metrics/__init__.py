"""Scores as a fraud team would give them."""

from fraudsel.metrics.daily import card_precision_at_k, card_precision_scorer, daily_hits
from fraudsel.metrics.inputs import Predictions, Truth
from fraudsel.metrics.metric import Metric
from fraudsel.metrics.named import MetricLike, register_metric, resolve, weight_findings
from fraudsel.metrics.own import make_metric

__all__ = [
    "Metric", "MetricLike", "Predictions", "Truth", "card_precision_at_k", "card_precision_scorer",
    "daily_hits", "make_metric", "register_metric", "resolve", "weight_findings",
]  # fmt: skip
