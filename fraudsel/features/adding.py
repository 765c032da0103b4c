"""The features for those who use them without a search."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from fraudsel.core.roles import AMOUNT
from fraudsel.core.window import Window
from fraudsel.data import normalise, require_roles
from fraudsel.features import declared
from fraudsel.features.entities import Entity
from fraudsel.features.table import FeatureSet


def add_features(
    tx: pd.DataFrame,
    build: str | None = "extended",
    delay_days: int = 7,
    *,
    entities: Mapping[str, Any] | None = None,
    windows: Sequence[Window] | None = None,
) -> pd.DataFrame:
    """The transactions in time order, with the ``"handbook"`` or the ``"extended"`` features added.

    Each of the ``entities``, a name with the column or columns that identify one, adds features of its own
    history. Each of the ``windows`` adds one column, under its ``name``.
    A row's features use only that row, rows of earlier times, and the labels known at its time.

    >>> tx = pd.DataFrame({
    ...     "TX_DATETIME": pd.to_datetime(["2024-03-01", "2024-03-04", "2024-03-09"]),
    ...     "TERMINAL_ID": "kiosk",
    ...     "TX_FRAUD": [1, 0, 0],
    ...     "device": ["a", "b", "a"],
    ... })
    >>> add_features(tx, "handbook", delay_days=7)["TERMINAL_ID_RISK_7DAY_WINDOW"].tolist()
    [0.0, 0.0, 1.0]
    >>> add_features(tx, windows=[Window("device", days=30)])["device_count_30d"].tolist()
    [1.0, 1.0, 2.0]
    """
    tx = normalise(tx)
    require_roles(tx, "time", purpose="Building features")
    features = FeatureSet.offered(tx, build, delay_days, entities, windows)
    built = features.replace(built=[name for name in features.built if name != AMOUNT])
    featured = pd.concat(
        [tx.drop(columns=built.names, errors="ignore"), built.table(tx, slice(None))], axis=1
    )
    featured.attrs = dict(tx.attrs)
    return featured


def describe(name: str) -> str:
    """A plain phrase for a built feature. Any other name comes back as it is.

    >>> describe("CUSTOMER_ID_NB_TX_7DAY_WINDOW"), describe("device_DISTINCT_card_1DAY"), describe("V14")
    ("card's purchases in the last 7 days", 'cards on the device in the last day', 'V14')
    """
    for feature in declared.of_build("extended", label_times=False):
        if feature.name == name:
            return feature.description
    for pattern, feature in _PATTERNS:
        if match := pattern.fullmatch(name):
            return feature.but(
                **{key: Entity(word, ()) for key, word in match.groupdict().items()}
            ).description
    return name


_ANY = {key: Entity(f"(?P<{key}>.+)", ()) for key in ("entity", "of")}
_PATTERNS = [
    (re.compile(f.but(**_ANY).name), f) for f in (*declared.FOR_ANY_ENTITY, *declared.ACROSS_ENTITIES)
]
