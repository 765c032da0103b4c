"""Tables in memory: taking them from any library, and putting them together without pandas' warnings."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fraudsel.core.errors import InputError
from fraudsel.data import cells as c
from fraudsel.data import naming

# pandas warns at every new column of a frame that lies in over 100 pieces.
_MOST_PIECES = 80
_PIECE_COLUMNS = 32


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
    return pa.table([_exact(c.plain(cells)) for cells in table.columns], table.column_names).to_pandas()


def _exact(cells: c.Cells) -> c.Cells:
    """Integers with a gap become floats, which would round long ones."""
    lossy = pa.types.is_integer(cells.type) and cells.null_count and c.cast(cells, pa.float64()) is None
    return c.text(cells) if lossy else cells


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


def with_columns(tx: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """Like ``assign``, for values in the rows' order. It copies nothing, and does not warn on a wide frame."""
    values = {name: getattr(one, "array", one) for name, one in (dict(tx.items()) | dict(columns)).items()}
    joined = pd.DataFrame(values, index=tx.index, copy=False)
    joined.attrs = tx.attrs
    return joined


def in_few_pieces(tx: pd.DataFrame) -> pd.DataFrame:
    """A frame with a piece for each column, with just enough neighbours copied into shared pieces.

    It empties a wide ``tx`` as it goes, so that the table is never in memory twice.
    """
    dtypes, attrs = dict(tx.dtypes), tx.attrs
    spare = sum(isinstance(dtype, np.dtype) for dtype in dtypes.values()) - _MOST_PIECES
    if spare <= 0:
        return tx
    pieces = []
    for dtype, names in groupby(dtypes, dtypes.get):
        run = list(names)
        for at in range(0, len(run), _PIECE_COLUMNS):
            columns = {name: tx.pop(name).array for name in run[at : at + _PIECE_COLUMNS]}
            merge = spare > 0 and isinstance(dtype, np.dtype) and len(columns) > 1
            spare -= merge * (len(columns) - 1)
            pieces.append(pd.DataFrame(columns, index=tx.index, copy=merge))
    joined = pd.concat(pieces, axis=1)
    joined = joined.copy() if spare > 0 else joined  # Neighbours differ in type, or there are thousands.
    joined.attrs = attrs
    return joined
