"""Steps that change some columns of a table, and leave every column in its place."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
lazy from sklearn.impute import SimpleImputer

from fraudsel.core.arrays import spaced

# LightGBM and XGBoost refuse these in a column's name.
_UNSAFE = re.compile(r'[\[\]{}<>":,]|[^\S ]')
_ROWS_FOR_MEDIANS = 25_000


def safe_names(names: Iterable[str]) -> list[str]:
    """Names that every booster takes, no two alike. LightGBM reads a space as an underscore.

    >>> safe_names(["a b", "a_b", "price[eur]"])
    ['a b', 'a_b_', 'price_eur_']
    """
    safe: dict[str, str] = {}
    for name in names:
        name = _UNSAFE.sub("_", name)
        while name.replace(" ", "_") in safe:
            name += "_"
        safe[name.replace(" ", "_")] = name
    return list(safe.values())


def placed(
    X: pd.DataFrame, changed: Mapping[int, Any], names: Sequence[str], added: Any = None
) -> pd.DataFrame:
    """The table with new values at some positions, and further columns after its last. It copies no column."""
    if not changed and list(X.columns) == names:
        return X
    columns = [changed.get(place, column.array) for place, (_, column) in enumerate(X.items())]
    columns += [] if added is None else list(added.T)
    return pd.DataFrame(dict(zip(names, columns, strict=True)), index=X.index, copy=False)


def _number_places(X: pd.DataFrame) -> list[int]:
    return [place for place, kind in enumerate(X.dtypes) if kind.kind in "biuf"]


def _numbers(X: pd.DataFrame, places: Sequence[int]) -> NDArray[Any]:
    numbers = X.iloc[:, places]
    return np.asarray(numbers.to_numpy(dtype=np.result_type(np.float32, *set(numbers.dtypes))))


class FillGaps(TransformerMixin, BaseEstimator):
    """Fill gaps in numbers with the training median. With ``flags``, say where they were, after the last column.

    >>> FillGaps().fit_transform(pd.DataFrame({"age": [20, None, 40], "items": [1, 2, 3]}))
        age  items  age_missing
    0  20.0      1            0
    1  30.0      2            1
    2  40.0      3            0
    """

    def __init__(self, flags: bool = True) -> None:
        self.flags = flags

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.places_ = _number_places(X)
        gappy = X.isna().any().to_numpy() & self.flags
        self.sources_ = [place for place in self.places_ if gappy[place]]
        self.names_ = safe_names([*X.columns, *(f"{X.columns[place]}_missing" for place in self.sources_)])
        if self.places_:
            sample = _numbers(X.take(spaced(np.arange(len(X)), _ROWS_FOR_MEDIANS)), self.places_)
            self.imputer_ = SimpleImputer(strategy="median", keep_empty_features=True).fit(sample)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        # Column by column, so that one without gaps keeps its type and is not copied.
        gaps = X.isna().to_numpy()
        gappy, changed = gaps.any(axis=0), {}
        for which, place in enumerate(self.places_):
            if gappy[place]:
                values = X.iloc[:, place].to_numpy()
                changed[place] = np.where(gaps[:, place], float(self.imputer_.statistics_[which]), values)
        return placed(X, changed, self.names_, gaps[:, self.sources_].astype(np.int8))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        return np.array(self.names_, dtype=object)


class ZeroBlankColumns(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Make a constant of each column that has no value in training, on which HistGradientBoosting fails."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.places_ = [place for place in _number_places(X) if X.iloc[:, place].isna().all()]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return placed(X, dict.fromkeys(self.places_, np.zeros(len(X))), list(X.columns))


class OnNumbers(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Apply a scaler to the numbers alone, so that the categories reach a sampler that knows them."""

    def __init__(self, scaler: Any) -> None:
        self.scaler = scaler

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.places_ = _number_places(X)
        if self.places_:
            self.scaler_ = clone(self.scaler).fit(_numbers(X, self.places_), y)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        scaled: Any = np.asarray(self.scaler_.transform(_numbers(X, self.places_))).T if self.places_ else []
        return placed(X, dict(zip(self.places_, scaled, strict=True)), list(X.columns))
