"""The features and facts of the rows that a search uses, and digests of their content."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Ints, codes, digest, is_text
from fraudsel.core.roles import AMOUNT, CARD, TERMINAL, TIME, WEIGHT
from fraudsel.estimators.prepare import needs_encoding
from fraudsel.features import FeatureSet
from fraudsel.folds import Rows
from fraudsel.metrics import Truth


class Dataset:
    """Holds the features once. Folds address it by position in the transactions."""

    def __init__(self, tx: pd.DataFrame, features: FeatureSet, span: slice) -> None:
        self.tx, self.features, self.first_row = tx, features, span.start
        self.X = X = features.table(tx, span)
        self.gappy = [name for name in features.named if X[name].hasnans or is_text(X[name])]
        self.encode = needs_encoding(X[features.named])
        self._rows = tx.iloc[span]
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
            "weight": rows[WEIGHT].to_numpy(dtype=float) if WEIGHT in rows else None,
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
    return digest(
        truth.label, truth.day, truth.amount, truth.weight, None if truth.card is None else codes(truth.card)
    )
