"""The columns that a model sees, and the one way from transactions to them."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.errors import InputError, whole_number
from fraudsel.core.options import Record
from fraudsel.core.privacy import masked
from fraudsel.core.roles import AMOUNT, CARD, LABEL, LABEL_TIME, TIME
from fraudsel.core.window import Window
from fraudsel.data import require_one_currency, require_roles
from fraudsel.features import declared, inputs
from fraudsel.features.batch import batch_values
from fraudsel.features.entities import (
    THE_CARD,
    Entity,
    Telling,
    check_useful,
    column_named,
    declared_entities,
    telling_parts,
)
from fraudsel.features.feature import Feature
from fraudsel.features.named import model_input
from fraudsel.features.ties import seldom_tied
from fraudsel.features.windows import as_feature, check_window, declared_windows
from fraudsel.features.wording import Value, number


class FeatureSet(Record):
    """The ``built`` features, then the user's ``named`` columns. It is stored with the model."""

    build: str | None
    delay_days: int
    built: list[str]
    named: list[str] = []
    entities: dict[str, list[str]] = {}
    windows: list[Window] = []
    spellings: dict[str, str] = {}
    """The column of the transactions behind each name in the entities and the windows."""
    telling: dict[str, Telling] = {}
    """Which values share no history, for each entity."""
    in_row_order: list[str] = []
    """The features that see the rows of their own time that are listed before them."""

    @classmethod
    def offered(
        cls,
        tx: pd.DataFrame,
        build: str | None,
        delay_days: int,
        entities: Mapping[str, Any] | None = None,
        windows: Sequence[Window] | None = None,
    ) -> Self:
        """Every feature that these transactions allow."""
        delay_days = whole_number("delay_days", delay_days, least=0)
        parts, wanted = declared_entities({} if entities is None else entities), declared_windows(windows)
        if parts or wanted:
            require_roles(tx, "time", purpose="An entity's history")
        spellings = _spellings(tx, parts, wanted)
        found = cls(
            build=build, delay_days=delay_days, built=[], entities=parts, windows=wanted, spellings=spellings
        )
        by_name, telling = found._entities(), {}
        for name in dict.fromkeys([*parts, *(window.entity for window in wanted)]):
            entity = by_name[name]
            telling[entity.key] = telling_parts(tx, entity.columns)
            check_useful(tx, entity, telling[entity.key])
        for window in wanted:
            if window.of is not None:
                check_window(tx, window, by_name[window.of])

        features = [
            feature
            for feature in found._declared(has_card=CARD in tx, label_times=LABEL_TIME in tx).values()
            if all(column in tx for column in feature.columns) and (TIME in tx or feature.name == AMOUNT)
        ]
        in_use = {entity.key for entity in inputs.entities_of(features)}
        for entity in declared.ROLE_ENTITIES:
            if entity.key in in_use - telling.keys():
                telling[entity.key] = telling_parts(tx, entity.columns)
        ordered = [feature.name for feature in features if feature.name in declared.IN_ID_ORDER]
        ordered = ordered if ordered and seldom_tied(tx, telling[THE_CARD.key]) else []
        return found.replace(built=[f.name for f in features], telling=telling, in_row_order=ordered)

    def _entities(self) -> dict[str, Entity]:
        """What each name in the entities and the windows stands for."""
        found = {name: Entity(name, (column,)) for name, column in self.spellings.items()}
        for name, parts in self.entities.items():
            found[name] = Entity(name, tuple(dict.fromkeys(self.spellings.get(part, part) for part in parts)))
        return found

    def _declared(self, *, has_card: bool, label_times: bool) -> dict[str, Feature]:
        by_name = self._entities()
        features = [
            *declared.of_build(self.build, label_times),
            *declared.for_entities([by_name[name] for name in self.entities], has_card),
            *(as_feature(window, by_name) for window in self.windows),
        ]
        return {feature.name: feature for feature in features}

    @property
    def features(self) -> list[Feature]:
        """The declarations of the built features."""
        return list(_built(self.model_dump_json(exclude={"named", "telling", "in_row_order"})).values())

    def _feature(self, name: str) -> Feature | None:
        return next((feature for feature in self.features if feature.name == name), None)

    @property
    def names(self) -> list[str]:
        return [*self.built, *self.named]

    @property
    def columns(self) -> list[str]:
        """The columns of the transactions that the features read, the label aside."""
        read = [column for feature in self.features for column in feature.columns if column != LABEL]
        return list(dict.fromkeys([TIME] * (self.built not in ([], [AMOUNT])) + read + self.named))

    @property
    def id_columns(self) -> list[str]:
        """Those that only tell rows apart: none of their values reaches the model."""
        valued = {TIME, *self.named, *inputs.number_columns(self.features)}
        return [name for name in self.columns if name not in valued]

    @property
    def entity_columns(self) -> dict[str, list[str]]:
        """The ``entities``, with their parts named as in the transactions."""
        return {name: list(self._entities()[name].columns) for name in self.entities}

    @property
    def lookback_days(self) -> int:
        """No feature of a row depends on a row this many days older, or more."""
        return math.ceil(max((f.lookback_days(self.delay_days) for f in self.features), default=0))

    @property
    def label_features(self) -> list[str]:
        return [feature.name for feature in self.features if feature.uses_labels]

    @property
    def uses_labels(self) -> bool:
        return bool(self.label_features)

    def describe(self, name: str) -> str:
        """A plain phrase for a built feature. Any other name comes back as it is."""
        return feature.description if (feature := self._feature(name)) else name

    def phrase(self, name: str, value: Any) -> str:
        """One value in a reviewer's words, such as "7 cards on this device in a day"."""
        if pd.isna(value):
            return f"{self.describe(name)} is blank"
        if feature := self._feature(name):
            days = feature.lookback_days(self.delay_days)
            return feature.says(Value(float(value), feature.description, days, feature.worded))
        return f"{name}: {masked(number(float(value)) if isinstance(value, float | np.floating) else value)}"

    def table(self, tx: pd.DataFrame, span: slice) -> pd.DataFrame:
        """The model's input for a span of normalised rows. Earlier rows are history."""
        start, stop, _ = span.indices(len(tx))
        table = model_input(tx.iloc[span][self.named])
        if not (features := self.features):
            return table
        since = start
        if TIME in tx and start < stop:
            time = clock.times(tx)
            since = int(np.searchsorted(time, time[start] - self.lookback_days * clock.DAY))
        rows = tx.iloc[since : max(stop, start)]
        if AMOUNT in inputs.number_columns(features):
            require_one_currency(rows, "Building features")
        built = batch_values(rows, start - since, features, self.delay_days, self.telling, self.in_row_order)
        named = {name: column.array for name, column in table.items()}
        return pd.DataFrame(built | named, index=table.index, copy=False)


def _spellings(tx: pd.DataFrame, entities: dict[str, list[str]], windows: list[Window]) -> dict[str, str]:
    found = {
        part: column_named(tx, part, f"The entity {name!r}")
        for name, parts in entities.items()
        for part in parts
    }
    for window in windows:
        for name in (window.entity, window.of):
            if name is not None and name not in entities:
                found[name] = column_named(tx, name, f"The window {window.name!r}", list(entities))
    return found


@lru_cache(maxsize=16)
def _built(stored: str) -> dict[str, Feature]:
    """A record is frozen, but its copies are not its equals: so its declarations are kept by its content."""
    one = FeatureSet.model_validate_json(stored)
    known = one._declared(has_card=False, label_times=True) | one._declared(has_card=True, label_times=True)
    if unknown := [name for name in one.built if name not in known]:
        raise InputError(f"The feature {unknown[0]!r} is not one that this version builds. Upgrade fraudsel.")
    return {name: known[name] for name in one.built}
