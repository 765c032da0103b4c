"""The columns that a model sees, and the one way from transactions to them."""

from typing import Self

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.options import Record
from fraudsel.core.roles import AMOUNT, CARD, TERMINAL, TIME
from fraudsel.core.window import Window
from fraudsel.features.build import build_features
from fraudsel.features.catalogue import describe, feature_names, lookback_days, uses_labels
from fraudsel.features.named import model_input


class FeatureSet(Record):
    """The ``built`` features, then the user's ``named`` columns. It is stored with the model."""

    build: str | None
    delay_days: int
    built: list[str]
    named: list[str] = []
    entities: dict[str, list[str]] = {}
    windows: list[Window] = []

    @classmethod
    def offered(
        cls,
        tx: pd.DataFrame,
        build: str | None,
        delay_days: int,
        entities: dict[str, list[str]],
        windows: list[Window],
    ) -> Self:
        """Every feature that these transactions allow."""
        built = feature_names(build, tx.columns)
        return cls(build=build, delay_days=delay_days, built=built, entities=entities, windows=windows)

    @property
    def names(self) -> list[str]:
        return [*self.built, *self.named]

    @property
    def columns(self) -> list[str]:
        """The columns of the transactions that the features read, the label aside."""
        roles = [AMOUNT] * (AMOUNT in self.built) + [TIME] * (self.built not in ([], [AMOUNT]))
        for column, word in ((CARD, "CARD"), (TERMINAL, "TERMINAL")):
            roles += [column] * any(column in name or word in name for name in self.built)
        return list(dict.fromkeys([*roles, *self.named]))

    @property
    def lookback_days(self) -> int:
        return lookback_days(self.build, self.delay_days) if self.built else 0

    @property
    def uses_labels(self) -> bool:
        return any(map(uses_labels, self.built))

    def describe(self, name: str) -> str:
        return describe(name)

    def table(self, tx: pd.DataFrame, span: slice) -> pd.DataFrame:
        """The model's input for a span of normalised rows. Earlier rows are history."""
        table = model_input(tx.iloc[span][self.named])
        if not self.built:
            return table
        since = span.start
        if TIME in tx:
            time = clock.times(tx)
            since = int(np.searchsorted(time, time[span.start] - self.lookback_days * clock.DAY))
        built = build_features(tx.iloc[since : span.stop], self.build, self.delay_days, span.start - since)
        built.index = table.index
        for name in built.columns.difference(self.built):
            del built[name]
        for name, column in table.items():
            built[name] = column.array
        return built
