"""Columns under their roles' names and types."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fraudsel.core.roles import ROLES
from fraudsel.data import cells as c
from fraudsel.data import ids, labels, numbers, times
from fraudsel.data.cells import Cells, Intake

_RELEASE_ROWS = 200_000


def has_type(role: str, column: pd.Series, *, vouched: bool) -> bool:
    """Whether a column already is what its role needs. Text ids take long to check, unless ``vouched`` for."""
    dtype = column.dtype
    if role in ("time", "label_time"):
        return dtype == "datetime64[ns]" and (role != "time" or not np.isnat(column.to_numpy()).any())
    if role == "amount":
        return dtype == np.float64 and not np.isinf(column.to_numpy()).any()
    if role == "label":
        plain = isinstance(dtype, np.dtype) and (
            dtype.kind == "i" or (dtype == np.float64 and column.hasnans)
        )
        return plain and labels.is_binary(column.to_numpy())
    if dtype == np.int64:
        return True
    exact = dtype == "Int64" or (vouched and pd.api.types.infer_dtype(column) == "string")
    return exact and (role != "id" or (dtype != "Int64" and not column.hasnans))


def _convert(role: str, name: str, columns: Sequence[Cells], intake: Intake) -> Any:
    if role in ("time", "label_time"):
        return times.moments(name, columns, intake, required=role == "time")
    if role == "amount":
        return numbers.amounts(name, columns[0], intake)
    if role == "label":
        return labels.labels(name, columns[0], intake)
    return ids.ids(name, columns[0], intake, required=role == "id")


def typed_frame(
    columns: dict[Any, Any],
    roles: Mapping[str, Sequence[Any]],
    intake: Intake,
    *,
    reserved: Sequence[str] = (),
    ready: Callable[[str | None, pd.Series], bool] = lambda role, column: False,
) -> pd.DataFrame:
    """A frame from Arrow columns or Series. It empties ``columns`` as it goes, to free their memory.

    A Series that is ``ready`` for its role, or for none, is passed on as it is.
    """
    rows = len(next(iter(columns.values()), ()))
    layout = list(columns)
    placed: dict[Any, dict[Any, Any]] = {name: {} for name in layout}

    def release(name: Any) -> None:
        del columns[name]
        if rows > _RELEASE_ROWS and intake.origin.files:
            pa.default_memory_pool().release_unused()

    # Roles go first, and in their fixed order: the time and the amount settle how the others are written.
    waiting = {role: roles[role] for role in ROLES if role in roles}
    for role in list(waiting):
        names = waiting.pop(role)
        values = columns[names[0]]
        if not isinstance(values, pd.Series):
            values = _convert(role, "+".join(names), [columns[name] for name in names], intake)
        elif len(names) > 1 or not ready(role, values):
            values = _convert(
                role, "+".join(map(str, names)), [c.from_series(columns[n]) for n in names], intake
            )
        placed[names[0]][ROLES[role]] = values
        for name in set(names).difference(*waiting.values()):
            release(name)
    taken = {*reserved, *(ROLES[role] for role in roles)}
    for name in list(columns):
        values, shown = columns[name], name
        if not isinstance(values, pd.Series):
            values = numbers.ride_along(name, values, intake)
        elif not ready(None, values):
            values = numbers.ride_along_in_memory(str(name), values, intake)
        while shown in taken or (shown != name and shown in placed):
            shown = f"{shown}_original"
        if shown != name:
            intake.note(f"The column {name} is now {shown}, because its name was needed.")
        placed[name][shown] = values
        release(name)
    frame = {shown: values for name in layout for shown, values in placed[name].items()}
    return pd.DataFrame(frame, index=pd.RangeIndex(rows), copy=False)
