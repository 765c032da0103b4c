"""Text as categories, and categories as numbers. A value is known only by its token, and stays in its column."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
lazy from sklearn.base import clone
lazy from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from fraudsel.core.arrays import Floats, Ints, is_text
from fraudsel.core.privacy import token
from fraudsel.estimators.columns import placed, safe_names

MOST_ONE_HOT = 32
_TOKEN = re.compile(r"#[0-9a-f]{12}")
# A category's fraud rate is drawn toward the overall one as if by this many more rows.
_SMOOTHING = 20.0
_BLOCKS = 5
# Among this many rows one label hardly counts, while a rate for each block would tell which block a row is in.
_COMMON = 100
# A booster passes over values with few rows, so with fewer than this for each it would learn nothing of them.
_ROWS_PER_NATIVE_VALUE = 20


def _tokens(values: Iterable[Any]) -> list[str]:
    return [text if _TOKEN.fullmatch(text) else token(text) for text in map(str, values)]


def tokenised(column: pd.Series) -> pd.Categorical:
    """The column with a token for each value. Each distinct value is hashed once, and a token stays itself."""
    places, values = pd.factorize(column)
    merged, tokens = pd.factorize(np.array(_tokens(values.tolist()), dtype=object))
    return pd.Categorical.from_codes(np.append(merged, -1)[places], pd.Index(tokens, dtype=object))


def _keys(column: pd.Series) -> tuple[Ints, NDArray[np.bytes_]]:
    """Each row's place among the distinct values, and their tokens. A gap is a value too: the empty one."""
    places, values = pd.factorize(column)
    return places, np.array(_tokens(values.tolist()) + [""] * bool((places < 0).any()), dtype="S")


def _codes(known: NDArray[np.bytes_], keys: NDArray[np.bytes_]) -> Ints:
    at = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return np.where(known[at] == keys, at + 1, 0)


class Categories(TransformerMixin, BaseEstimator):
    """Number each text column's values from 1, as a pandas category. 0 is any value not seen in training.

    It also respells the column names that LightGBM and XGBoost refuse.

    >>> fitted = Categories().fit(pd.DataFrame({"shop": ["web", "till", None], "amount[eur]": [1, 2, 3]}))
    >>> fitted.transform(pd.DataFrame({"shop": [None, "new"], "amount[eur]": [4, 5]}))
      shop  amount_eur_
    0    1            4
    1    0            5
    """

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.feature_names_in_ = np.array(X.columns, dtype=object)
        self.names_ = safe_names(X.columns)
        self.places_ = [place for place, (_, column) in enumerate(X.items()) if is_text(column)]
        self.known_ = [np.unique(_keys(X.iloc[:, place])[1]) for place in self.places_]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        if not np.array_equal(X.columns, self.feature_names_in_):
            X = X[self.feature_names_in_]
        changed = {}
        for place, known in zip(self.places_, self.known_, strict=True):
            rows, keys = _keys(X.iloc[:, place])
            changed[place] = pd.Categorical.from_codes(_codes(known, keys)[rows], np.arange(len(known) + 1))
        return placed(X, changed, self.names_)

    def coder(self, which: int) -> Callable[[Any], int]:
        """From one value to its number, for the text column at ``places_[which]``."""
        codes = {key.decode(): code for code, key in enumerate(self.known_[which].tolist(), 1)}
        return lambda value: codes.get("" if pd.isna(value) else _tokens([value])[0], 0)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        return np.array(self.names_, dtype=object)


def _log_odds(rate: Floats) -> Floats:
    rate = rate.clip(1e-9, 1 - 1e-9)
    return np.log(rate / (1 - rate)).astype(np.float32)


def _blocks(in_order: Ints, y: NDArray[Any]) -> list[Ints]:
    """Runs of rows in time order, since the frauds of one burst tell of each other as of no later fraud.

    If the frauds bunch in that order, as in a table sorted by label, a run's rates would give its labels away.
    The rows of each class are then dealt out at random.
    """
    count = min(_BLOCKS, len(y))
    runs = np.array_split(in_order, count)
    if all(y.mean() / 3 <= y[run].mean() <= 2 * y.mean() for run in runs):
        return runs
    shuffled = np.random.default_rng(0).permutation(in_order)
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    return [by_class[first::count] for first in range(count)]


class EncodeCategories(TransformerMixin, BaseEstimator):
    """Turn the output of `Categories` into numbers, each in its column's place.

    A column of up to ``native`` values is left to the classifier, given rows enough. One of up to ``one_hot``
    values gets a flag for each: the first in its place, the others after the last column. Any other becomes the
    log-odds of its value's fraud rate, which for a training row of a rare value is learnt from other rows. The
    columns ``listed``, by name or position, become plain codes.
    """

    def __init__(self, native: int = 0, one_hot: int = MOST_ONE_HOT, listed: Sequence[str] = ()) -> None:
        self.native = native
        self.one_hot = one_hot
        self.listed = listed

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.coded_: list[int] = []
        self.flagged_: list[int] = []
        self.rated_: list[int] = []
        sizes = {i: len(kind.categories) - 1 for i, kind in enumerate(X.dtypes) if kind == "category"}
        native = min(self.native, max(MOST_ONE_HOT, len(X) // _ROWS_PER_NATIVE_VALUE))
        for place, size in sizes.items():
            if {str(place), X.columns[place]} & set(self.listed):
                self.coded_.append(place)
            elif size > native:
                (self.flagged_ if size <= self.one_hot else self.rated_).append(place)
        self.sources_ = [place for place in self.flagged_ for _ in range(1, sizes[place])]
        added = [f"{X.columns[place]}={i + 1}" for place in self.flagged_ for i in range(1, sizes[place])]
        self.names_ = safe_names([*X.columns, *added])
        if self.flagged_:
            values = [np.arange(1, sizes[place] + 1) for place in self.flagged_]
            flags = OneHotEncoder(
                categories=values, handle_unknown="ignore", sparse_output=False, dtype=np.float32
            )
            self.flags_ = flags.set_output(transform="default").fit(_code_table(X, self.flagged_))
        if self.rated_:
            values = [np.arange(sizes[place] + 1) for place in self.rated_]
            rates = TargetEncoder(categories=values, target_type="continuous", smooth=_SMOOTHING)
            self.rates_ = rates.set_output(transform="default").fit(_code_table(X, self.rated_), y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any) -> pd.DataFrame:
        if not self.fit(X, y).rated_:
            return self.transform(X)
        codes, y = _code_table(X, self.rated_), np.asarray(y)
        rates = np.empty(codes.shape)
        for block in _blocks(np.argsort(X.index, kind="stable"), y):
            others = clone(self.rates_).fit(np.delete(codes, block, axis=0), np.delete(y, block))
            rates[block] = others.transform(codes[block])
        common = np.column_stack([np.bincount(column)[column] >= _COMMON for column in codes.T])
        return self._encoded(X, np.where(common, self.rates_.transform(codes), rates))

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        codes = _code_table(X, self.rated_)
        return self._encoded(X, self.rates_.transform(codes) if self.rated_ else codes)

    def _encoded(self, X: pd.DataFrame, rates: Any) -> pd.DataFrame:
        changed = dict(zip(self.rated_, _log_odds(rates).T, strict=True))
        changed |= zip(self.coded_, _code_table(X, self.coded_).T, strict=True)
        if not self.flagged_:
            return placed(X, changed, self.names_)
        flags = self.flags_.transform(_code_table(X, self.flagged_))
        firsts = np.cumsum([0, *map(len, self.flags_.categories_[:-1])])
        changed |= zip(self.flagged_, flags[:, firsts].T, strict=True)
        return placed(X, changed, self.names_, np.delete(flags, firsts, axis=1))

    def log_odds(self, place: int) -> Floats:
        """What each code of a column in ``rated_`` becomes."""
        return _log_odds(self.rates_.encodings_[self.rated_.index(place)])

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        return np.array(self.names_, dtype=object)


def _code_table(X: pd.DataFrame, places: Sequence[int]) -> NDArray[np.int32]:
    columns = [X.iloc[:, place].cat.codes for place in places]
    return np.array(columns, dtype=np.int32).reshape(len(places), len(X)).T
