"""Finding the entities that nobody named."""

from collections.abc import Mapping

import pandas as pd

from fraudsel.core.findings import Finding
from fraudsel.core.options import Record
from fraudsel.features import FeatureSet
from fraudsel.folds import Plan


class Discovery(Record):
    """The entities found, best first."""

    entities: dict[str, list[str]] = {}
    gains: dict[str, float] = {}
    """The share of a quick model's log loss that each took away, after those before it."""
    findings: list[Finding] = []


def discover(
    tx: pd.DataFrame, features: FeatureSet, plan: Plan, seed: int, kept: Mapping[str, list[str]] = {}
) -> Discovery:
    return Discovery(entities=dict(kept))
