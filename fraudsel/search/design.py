"""The features and facts of the rows that a study uses, and digests of their content."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fraudsel import clock
from fraudsel.features import build_features, lookback_days
from fraudsel.folds import Rows
from fraudsel.metrics import Ints, Truth, codes
from fraudsel.roles import AMOUNT, CARD, TERMINAL, TIME
from fraudsel.search.prepare import is_text, model_input, needs_encoding


def digest(*parts: Any) -> str:
    """A hash of texts and arrays."""
    hasher = hashlib.sha256()
    for part in parts:
        data = (
            np.ascontiguousarray(part).view(np.uint8).data
            if isinstance(part, np.ndarray)
            else repr(part).encode()
        )
        hasher.update(len(data).to_bytes(8))
        hasher.update(data)
    return hasher.hexdigest()[:40]


def feature_table(
    tx: pd.DataFrame,
    names: Sequence[str],
    named: Sequence[str],
    build: str | None,
    delay_days: int,
    span: slice,
) -> pd.DataFrame:
    """The model's input for a span of normalised rows. Earlier rows are history."""
    table = model_input(tx.iloc[span][list(named)])
    if build is None:
        return table
    since = span.start
    if TIME in tx:
        time = clock.times(tx)
        since = int(np.searchsorted(time, time[span.start] - lookback_days(build, delay_days) * clock.DAY))
    built = build_features(tx.iloc[since : span.stop], build, delay_days, span.start - since)
    built.index = table.index
    for name in built.columns.difference(names):
        del built[name]
    for name, column in table.items():
        built[name] = column.array
    return built


class Design:
    """Holds the features once. Folds address it by position in the transactions."""

    def __init__(self, tx: pd.DataFrame, X: pd.DataFrame, first_row: int, named: Sequence[str]) -> None:
        self.tx, self.X, self.first_row, self.named = tx, X, first_row, list(named)
        self.gappy = [name for name in named if X[name].hasnans or is_text(X[name])]
        self.encode = needs_encoding(X[self.named])
        self._rows = tx.iloc[first_row : first_row + len(X)]
        self._day = clock.times(self._rows).astype("datetime64[D]").view(np.intp) if TIME in tx else None
        changes: Any = [] if self._day is None else np.flatnonzero(np.diff(self._day)) + 1
        self._edges = np.array([0, *changes, len(X)])

    def matrix(self, positions: Ints) -> pd.DataFrame:
        return self.X.take(positions - self.first_row)

    @cached_property
    def _facts(self) -> dict[str, Any]:
        rows = self._rows
        return {
            "day": self._day,
            "card": codes(rows[CARD]) if CARD in rows else None,
            "terminal": codes(rows[TERMINAL]) if TERMINAL in rows else None,
            "amount": rows[AMOUNT].to_numpy(dtype=float) if AMOUNT in rows else None,
        }

    def truth(self, rows: Rows) -> Truth:
        at = rows.positions - self.first_row
        return Truth(
            rows.label, **{name: None if fact is None else fact[at] for name, fact in self._facts.items()}
        )

    @cached_property
    def _day_digests(self) -> list[str]:
        """One digest a day, so that overlapping windows read each value once."""
        columns = [
            pd.util.hash_pandas_object(column, index=False).to_numpy()
            if is_text(column)
            else column.to_numpy()
            for _, column in self.X.items()
        ]
        kinds = [(name, str(kind)) for name, kind in self.X.dtypes.items()]
        return [digest(kinds, *(column[a:b] for column in columns)) for a, b in pairwise(self._edges)]

    def content(self, positions: Ints) -> str:
        """A digest of these rows' features. It does not depend on ids, or on which other days were loaded."""
        if not len(positions):
            return ""
        at = positions - self.first_row
        first, last = np.searchsorted(self._edges, [at.min(), at.max()], side="right") - 1
        return digest(self._day_digests[first : last + 1], (at - self._edges[first]).astype(np.int32))


def truth_digest(truth: Truth) -> str:
    return digest(truth.label, truth.day, truth.amount, None if truth.card is None else codes(truth.card))
