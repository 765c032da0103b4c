"""Tables in memory: taking them from any library, and putting them together without pandas' warnings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fraudsel.core.errors import InputError
from fraudsel.data import cells as c
from fraudsel.data import naming

# pandas warns at every new column of a frame that lies in over 100 pieces.
_MOST_PIECES = 60


def is_frame(table: Any) -> bool:
    return isinstance(table, pd.DataFrame) or (
        hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns")
    )


def as_pandas(frame: Any) -> pd.DataFrame:
    """A pandas frame as it is, or a Polars or Arrow table as one, with its long integers exact."""
    if isinstance(frame, pd.DataFrame):
        return frame
    if not is_frame(frame):
        mend = (
            "Call its collect()." if hasattr(frame, "collect") else "Files are read with read_transactions."
        )
        raise InputError(
            f"Transactions must be a pandas or Polars DataFrame, not a {type(frame).__name__}. {mend}"
        )
    table = pa.table(frame)
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    columns = [c.plain(cells) for cells in table.columns]
    # As floats, which can hold a gap, long ids would be rounded.
    exact = [
        c.text(one)
        if pa.types.is_integer(one.type) and c.cast(one, pa.float64()) is None and one.null_count
        else one
        for one in columns
    ]
    return pa.table(exact, names=table.column_names).to_pandas()


def series_of(frame: pd.DataFrame, *, with_index: bool) -> dict[Any, pd.Series]:
    """The columns, indexed by position. A named index may hold a role too."""
    plain = frame.copy(deep=False)
    plain.attrs, plain.index = {}, pd.RangeIndex(len(frame))
    simple = frame.columns.is_unique and frame.columns.nlevels == 1
    names = list(frame.columns) if simple else naming.tidy(frame.columns)
    names = [name.strip() if isinstance(name, str) and name.strip() not in names else name for name in names]
    series = {name: column for name, (_, column) in zip(names, plain.items(), strict=True)}
    levels = [name for name in frame.index.names if with_index and name is not None and name not in series]
    return {name: pd.Series(frame.index.get_level_values(name)) for name in levels} | series


def with_columns(tx: pd.DataFrame, columns: Mapping[str, Any], *, copy: bool = False) -> pd.DataFrame:
    """Like ``assign``, for values in the rows' order. A copy lies in one piece for each type."""
    values = {name: getattr(one, "array", one) for name, one in (dict(tx.items()) | dict(columns)).items()}
    joined = pd.DataFrame(values, index=tx.index, copy=copy)
    joined.attrs = tx.attrs
    return joined


def in_few_pieces(tx: pd.DataFrame) -> pd.DataFrame:
    wide = sum(isinstance(dtype, np.dtype) for dtype in tx.dtypes) > _MOST_PIECES
    return with_columns(tx, {}, copy=True) if wide else tx
