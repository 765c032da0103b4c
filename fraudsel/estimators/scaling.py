"""Scaling that leaves flags alone."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data


class ContinuousScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Standardise the numeric columns that have more than two values in the training rows.

    Flags, one-hot columns and text pass through with their dtypes. Put it before a sampler that
    interpolates, after which a flag may have many values.

    >>> ContinuousScaler().fit_transform(pd.DataFrame({"amount": [10, 20, 30], "night": [0, 1, 0]})).round(2)
       amount  night
    0   -1.22      0
    1    0.00      1
    2    1.22      0
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        table = pd.DataFrame(self._checked(X, reset=True))
        self.continuous_ = np.flatnonzero(
            [pd.api.types.is_numeric_dtype(column) and column.nunique() > 2 for _, column in table.items()]
        )
        self.scaler_ = StandardScaler().set_output(transform="default")
        if len(self.continuous_):
            self.scaler_.fit(self._numbers(table))
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        table = pd.DataFrame(X, copy=True)
        if len(self.continuous_):
            scaled = self.scaler_.transform(self._numbers(table))
            for position, values in zip(self.continuous_, scaled.T, strict=True):
                table.isetitem(position, values)
        return table if isinstance(X, pd.DataFrame) else table.to_numpy(dtype=X.dtype)

    def _checked(self, X: Any, reset: bool) -> Any:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite="allow-nan"
        )

    def _numbers(self, table: pd.DataFrame) -> Any:
        return table.iloc[:, self.continuous_].to_numpy(dtype=np.float64, na_value=np.nan)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
