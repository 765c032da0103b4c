"""Features of a transaction, from its own row, earlier rows and the labels known at its time."""

from fraudsel.features.adding import add_features, describe
from fraudsel.features.declared import HANDBOOK_FEATURES, most_lookback_days
from fraudsel.features.entities import entity_codes
from fraudsel.features.table import FeatureSet

__all__ = [
    "HANDBOOK_FEATURES",
    "FeatureSet",
    "add_features",
    "describe",
    "entity_codes",
    "most_lookback_days",
]
