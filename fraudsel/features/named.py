"""The user's own columns, as a model sees them."""

import numpy as np
import pandas as pd

from fraudsel.core.arrays import is_text


def model_input(columns: pd.DataFrame) -> pd.DataFrame:
    """Named columns as estimators expect them: NumPy numbers, with NaN for all that is missing or infinite."""
    changed = {}
    for name, column in columns.items():
        if column.dtype == object:
            column = changed[name] = column.infer_objects()
        nullable = not isinstance(column.dtype, np.dtype)
        if not is_text(column) and (
            nullable or (column.dtype.kind == "f" and np.isinf(column.to_numpy()).any())
        ):
            changed[name] = column.astype(float).replace([np.inf, -np.inf], np.nan)
    columns = columns.copy(deep=False)
    for name, column in changed.items():
        columns[name] = column
    return columns
