"""Imputing and encoding, placed inside a pipeline only where its own steps could not cope."""

import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTEN, SMOTENC
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import get_tags

from fraudsel.core.arrays import is_text
from fraudsel.estimators.recipe import ESTIMATOR_LIBRARIES, Steps, library_of
from fraudsel.estimators.samplers import takes_raw_rows

MAX_CATEGORIES = 32
_MISSING = "(missing)"
# LightGBM and XGBoost refuse these in a column's name.
_UNSAFE = re.compile(r'[\[\]{}<>":,]')


def _words(column: pd.Series) -> pd.Series:
    return column.astype(object).where(column.notna(), _MISSING).astype(str).astype(object)


class Impute(TransformerMixin, BaseEstimator):
    """Fill gaps with the training median, and flag them where the training rows had any.

    Text becomes categories, in which a gap is a value of its own.
    """

    def __init__(self, columns: Sequence[str] = ()) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.text_ = [name for name in self.columns if is_text(X[name])]
        numbers = X[[name for name in self.columns if name not in self.text_]]
        self.medians_ = {name: float(value) for name, value in numbers.median().fillna(0).items()}
        self.flagged_ = [name for name in numbers if numbers[name].hasnans]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        changed = {name: X[name].fillna(value) for name, value in self.medians_.items() if X[name].hasnans}
        changed |= {name: _words(X[name]).astype("category") for name in self.text_}
        changed |= {f"{name} is missing": X[name].isna().astype(np.int8) for name in self.flagged_}
        return X.assign(**changed) if changed else X


class Encode(TransformerMixin, BaseEstimator):
    """One-hot encode text. Rare and unseen values share one column."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.text_ = [name for name, column in X.items() if is_text(column)]
        names = [name for name in X.columns if name not in self.text_]
        if self.text_:
            self.encoder_ = OneHotEncoder(
                max_categories=MAX_CATEGORIES,
                handle_unknown="infrequent_if_exist",
                sparse_output=False,
                dtype=np.float32,
            ).fit(X[self.text_].apply(_words))
            names += list(self.encoder_.get_feature_names_out())
        safe = pd.Index([re.sub(r"\s", "_", _UNSAFE.sub("_", name)) for name in names])
        repeats = safe.duplicated()
        self.names_ = [f"{name}_{i}" if repeats[i] else name for i, name in enumerate(safe)]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        if self.text_:
            hot = pd.DataFrame(self.encoder_.transform(X[self.text_].apply(_words)), index=X.index)
            X = pd.concat([X.drop(columns=self.text_), hot], axis=1)
        return X.set_axis(self.names_, axis=1)


def needs_encoding(X: pd.DataFrame) -> bool:
    return any(is_text(column) or _UNSAFE.search(name) for name, column in X.items())


def _prepares_itself(step: Any) -> bool:
    if not hasattr(step, "transform"):
        return False
    kind = type(step)
    own = library_of(step) not in ESTIMATOR_LIBRARIES
    composite = kind.__module__.startswith(("sklearn.compose", "sklearn.pipeline"))
    return own or composite or kind.__name__.endswith(("Encoder", "FunctionTransformer"))


def _refuses_gaps(steps: Steps) -> bool:
    for _, step in steps:
        if type(step).__module__.startswith("sklearn.impute"):
            return False
        if not hasattr(step, "__sklearn_tags__") or not get_tags(step).input_tags.allow_nan:
            return True
    return False


def arrange(steps: Steps, gappy: Sequence[str], encode: bool) -> Steps:
    """The steps with imputing (of the ``gappy`` columns) and encoding put where they belong.

    Both come after the samplers that only pick rows. A pipeline that copes alone is left as it is,
    so that it gives the numbers it would give in scikit-learn.
    """
    start = next(i for i, (_, step) in enumerate(steps) if not takes_raw_rows(step))
    head, rest = steps[:start], steps[start:]
    if _prepares_itself(rest[0][1]):
        return steps
    categorical = isinstance(rest[0][1], SMOTEN | SMOTENC)
    if gappy and (categorical or _refuses_gaps(rest)):
        head.append(("fraudsel_impute", Impute(list(gappy))))
    if categorical:
        head.append(rest.pop(0))
    return [*head, *([("fraudsel_encode", Encode())] if encode else []), *rest]
