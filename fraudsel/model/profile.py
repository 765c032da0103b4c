"""What a model's columns looked like in training, without any value that could identify someone."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.arrays import is_text
from fraudsel.core.findings import Finding
from fraudsel.core.options import Record
from fraudsel.core.privacy import masked, token
from fraudsel.core.words import percent

_COMMONEST, _MADE_UP_ROWS = 50, 12
# From this size on, a number may be a phone, account or card number.
_LIKE_AN_ID = 1e8
# With fewer rows than this expected to be filled or familiar, their absence may be chance.
_TELLING_ROWS = 20


def _token_shares(column: pd.Series) -> pd.Series:
    counts = column.value_counts()
    return counts[counts > 0].rename(lambda value: token(str(value))) / max(column.count(), 1)


class Profile(Record):
    """A column's share of filled rows and, for text, the tokens of its commonest values and their share of those."""

    filled: float
    common: list[str] = []
    covered: float = 0.0

    @classmethod
    def of(cls, column: pd.Series) -> Profile:
        filled = float(column.notna().mean())
        if not is_text(column):
            return cls(filled=filled)
        # Values are picked on the earlier half and counted on the later, as they will be on new rows.
        half = len(column) // 2
        common = _token_shares(column.iloc[:half]).index[:_COMMONEST]
        later = _token_shares(column.iloc[half:])
        return cls(filled=filled, common=list(common), covered=float(later[later.index.isin(common)].sum()))


def changed_columns(profiles: Mapping[str, Profile], X: pd.DataFrame) -> Iterator[Finding]:
    """The columns of new rows that have turned blank, or whose values the model has mostly never seen."""

    def collapsed(then: float, now: float, rows: int) -> bool:
        return then * rows >= _TELLING_ROWS and now < then / 2 and then - now > 5 * math.sqrt(then / rows)

    for name, profile in profiles.items():
        column, shown = X[name], masked(name)
        filled = float(column.notna().mean())
        if collapsed(profile.filled / 2, filled, len(column)):
            text = f"{shown} is filled in {percent(filled)} of these rows, against {percent(profile.filled)} before."
            yield Finding("column_blank", "warning", text, "Check the export, or select again without it.")
        elif profile.common:
            shares = _token_shares(column)
            covered = float(shares[shares.index.isin(profile.common)].sum())
            if collapsed(profile.covered, covered, column.count()):
                text = (
                    f"The values of {shown} are mostly new: those that were commonest in training make up "
                    f"{percent(covered)} of these rows, against {percent(profile.covered)} then."
                )
                yield Finding("values_new", "warning", text, "Check how the export spells them, or refit.")


def typical_rows(X: pd.DataFrame) -> dict[str, list[Any]]:
    """Made-up rows: the first holds each column's median or commonest value, the others a mix of quantiles.

    Text is given by its token, and a very long number by its first digits.
    """
    rng, rows = np.random.default_rng(0), dict[str, list[Any]]()
    for name, column in X.items():
        values = column.dropna()
        if values.empty:
            rows[name] = [None if is_text(column) else 0.0] * _MADE_UP_ROWS
        elif is_text(column):
            rows[name] = [token(str(values.value_counts().index[0]))] * _MADE_UP_ROWS
        else:
            # Values that really occur, since a step of the user's may know no others.
            places = np.array([0.5, *rng.beta(0.4, 0.2, _MADE_UP_ROWS - 1)]) * (len(values) - 1)
            picked = np.sort(values.to_numpy())[places.round().astype(int)].tolist()
            rows[name] = [one if abs(one) < _LIKE_AN_ID else type(one)(float(f"{one:.3g}")) for one in picked]
    return rows
