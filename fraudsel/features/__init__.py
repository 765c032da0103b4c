"""Features of a transaction, from its own row, earlier rows and the labels known at its time."""

from fraudsel.features.build import add_features, build_features
from fraudsel.features.catalogue import HANDBOOK_FEATURES, describe, feature_names, lookback_days, uses_labels
from fraudsel.features.table import FeatureSet

__all__ = [
    "HANDBOOK_FEATURES",
    "FeatureSet",
    "add_features",
    "build_features",
    "describe",
    "feature_names",
    "lookback_days",
    "uses_labels",
]
