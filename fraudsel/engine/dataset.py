"""The features and facts of the rows that a search uses, and digests of their content."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Floats, Ints, codes, digest, is_text
from fraudsel.core.placeholders import identities
from fraudsel.core.roles import AMOUNT, CARD, TERMINAL, TIME, WEIGHT
from fraudsel.estimators.categories import tokenised
from fraudsel.estimators.columns import placed, safe_names
from fraudsel.features import FeatureSet
from fraudsel.folds import Rows
from fraudsel.metrics import Truth


def _take(table: pd.DataFrame, at: Ints) -> pd.DataFrame:
    """Rows that follow each other, as a window's do, are not copied."""
    in_a_run = len(at) and at[-1] - at[0] == len(at) - 1 and (np.diff(at) == 1).all()
    return table.iloc[at[0] : at[-1] + 1] if in_a_run else table.take(at)


class Dataset:
    """Holds the features once. Folds address it by position in the transactions."""

    def __init__(self, tx: pd.DataFrame, features: FeatureSet, span: slice) -> None:
        self.tx, self.features, self.first_row = tx, features, span.start
        self.X = X = features.table(tx, span)
        self.text = [name for name in features.named if is_text(X[name])]
        self.gappy = any(X[name].hasnans for name in features.named if name not in self.text)
        self.encode = bool(self.text) or safe_names(X.columns) != list(X.columns)
        self._rows = tx.iloc[span]
        self._day = clock.times(self._rows).astype("datetime64[D]").astype(np.int32) if TIME in tx else None
        changes: Any = [] if self._day is None else np.flatnonzero(np.diff(self._day)) + 1
        self._edges = np.array([0, *changes, len(X)])
        self._day_digests: dict[int, str] = {}

    def matrix(self, positions: Ints) -> pd.DataFrame:
        return self.X.take(positions - self.first_row)

    @cached_property
    def _tokens(self) -> pd.DataFrame:
        changed = {self.X.columns.get_loc(name): tokenised(self.X[name]) for name in self.text}
        return placed(self.X, changed, list(self.X.columns))

    def tokens(self, positions: Ints) -> pd.DataFrame:
        """The `matrix` with a token for each text value. It may be a view, so it must not be written to."""
        return _take(self._tokens, positions - self.first_row)

    @cached_property
    def _numbered(self) -> dict[str, Any]:
        """Each row's day, card and terminal, in half the memory of the integers that metrics take."""
        roles = {
            name: column for name, column in (("card", CARD), ("terminal", TERMINAL)) if column in self._rows
        }
        ids = {name: identities(self._rows[column]).astype(np.int32) for name, column in roles.items()}
        return ids if self._day is None else ids | {"day": self._day}

    def _numbers(self, column: str, positions: Ints) -> Floats | None:
        if column not in self._rows:
            return None
        return np.asarray(self._rows[column].to_numpy()[positions - self.first_row], dtype=float)

    def weights(self, positions: Ints) -> Floats | None:
        return self._numbers(WEIGHT, positions)

    def truth(self, rows: Rows) -> Truth:
        at = rows.positions - self.first_row
        numbered = {name: values[at].astype(np.intp) for name, values in self._numbered.items()}
        amount, weight = self._numbers(AMOUNT, rows.positions), self.weights(rows.positions)
        hour = None if self._day is None else clock.hours(self._rows[TIME].to_numpy()[at])
        return Truth(rows.label, amount=amount, weight=weight, hour=hour, **numbered)

    @cached_property
    def _hashable(self) -> list[Any]:
        """The columns' names and types, then each column as an array."""
        kinds = repr([(name, str(kind)) for name, kind in self.X.dtypes.items()])
        return [digest(kinds)] + [
            pd.util.hash_pandas_object(column, index=False).to_numpy()
            if is_text(column)
            else column.to_numpy()
            for _, column in self._tokens.items()
        ]

    def _day_digest(self, day: int) -> str:
        """One digest a day, so that overlapping windows read each value once."""
        if day not in self._day_digests:
            (kinds, *columns), rows = self._hashable, slice(*self._edges[day : day + 2])
            self._day_digests[day] = digest(kinds, *(column[rows] for column in columns))
        return self._day_digests[day]

    def whole_content(self) -> str:
        return digest([self._day_digest(day) for day in range(len(self._edges) - 1)])

    def content(self, positions: Ints) -> str:
        """A digest of these rows' features. It does not depend on ids, or on which other days were loaded."""
        if not len(positions):
            return ""
        edges = self._edges + self.first_row
        first, last = np.searchsorted(edges, [positions.min(), positions.max()], side="right") - 1
        days = [self._day_digest(day) for day in range(first, last + 1)]
        return digest(days, np.subtract(positions, edges[first], dtype=np.int32))


def truth_digest(truth: Truth) -> str:
    return digest(
        truth.label, truth.day, truth.amount, truth.weight, None if truth.card is None else codes(truth.card)
    )
