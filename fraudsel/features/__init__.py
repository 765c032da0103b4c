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

lookback_days = most_lookback_days


def feature_names(build, columns):  # type: ignore
    import pandas as pd

    return FeatureSet.offered(pd.DataFrame(columns=columns), build, 7).built


def uses_labels(name):  # type: ignore
    return FeatureSet(build="extended", delay_days=7, built=[name]).uses_labels
