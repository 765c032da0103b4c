"""Columns under their roles' names and types."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fraudsel.core.roles import ROLES, TABLE, Kind, Role
from fraudsel.data import cells as c
from fraudsel.data import currencies, ids, labels, numbers, status, times
from fraudsel.data.cells import Cells, Intake
from fraudsel.data.naming import find, joined
from fraudsel.data.spelling import respelt

_RELEASE_ROWS = 200_000
_SHEET_ERRORS = ("#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!")
_PARSERS: dict[Kind, Callable[[str, Cells, Intake], Any]] = {
    "amount": numbers.amounts,
    "label": labels.labels,
    "currency": currencies.currencies,
    "status": status.declined,
    "weight": numbers.weights,
}


def has_type(role: Role, column: pd.Series, *, checked: bool) -> bool:
    """Whether a column already is what its role needs. Text takes long to judge, unless it was ``checked``."""
    dtype = column.dtype
    match role.kind:
        case "time":
            return dtype == "datetime64[ns]" and not (role.filled and np.isnat(column.to_numpy()).any())
        case "amount":
            return dtype == np.float64 and not np.isinf(column.to_numpy()).any()
        case "weight":
            return dtype == np.float64 and bool(
                ((column.to_numpy() > 0) & (column.to_numpy() < np.inf)).all()
            )
        case "status":
            return bool(dtype == np.bool_)
        case "label":
            plain = isinstance(dtype, np.dtype) and (
                dtype.kind == "i" or (dtype == np.float64 and column.hasnans)
            )
            return plain and labels.is_binary(column.to_numpy())
        case "id" if dtype == np.int64 or dtype == "Int64":
            return bool(dtype == np.int64 or not role.filled)
    return checked and pd.api.types.infer_dtype(column) == "string" and not (role.filled and column.hasnans)


def parse(role: Role, name: str, columns: Sequence[Cells], intake: Intake) -> Any:
    """One role's values, from its column or from the several that hold its parts."""
    name = c.masked(name)
    for cells in columns:
        _refuse_sheet_errors(name, cells, role, intake)
    if role.kind == "time":
        return times.moments(name, columns, intake, required=role.filled)
    if role.kind != "id":
        return _PARSERS[role.kind](name, columns[0], intake)
    spelling = intake.schema.spellings.get(role.column) if intake.schema else None
    if spelling and len(columns) == 1 and c.is_number(columns[0]):
        columns = [respelt(name, ids.exact_ids(name, columns[0], intake), spelling, intake)]
    return ids.ids(name, columns, intake, required=role.filled, as_text=spelling is not None)


def _refuse_sheet_errors(name: str, cells: Cells, role: Role, intake: Intake) -> None:
    if not c.is_text(cells) or not pc.any(pc.starts_with(cells, "#")).as_py():
        return
    if (broken := c.mask(pc.is_in(cells, pa.array(_SHEET_ERRORS, cells.type)))).any():
        intake.refuse(name, cells, broken, ", a spreadsheet's error. Mend the formula, or clear the cell.")
    # A lookup among the chargebacks gives #N/A for genuine rows, and a broken one for every row.
    told = intake.schema or intake.options.blank_labels == "genuine" or intake.options.unlabelled_value
    if role.kind == "label" and not told and (missed := c.matches(cells, "#N/A")).any():
        genuine = c.flag("blank_labels", "genuine")
        unknown = """--unlabelled-value '#N/A' (unlabelled_value="#N/A")"""
        mend = f"If it means genuine, say {genuine}; if it means not known, {unknown}."
        intake.refuse(name, cells, missed, f", a spreadsheet's failed lookup. {mend}")


def _cells(column: Any) -> Cells:
    return c.from_series(column) if isinstance(column, pd.Series) else column


def _other(name: Any, column: Any, intake: Intake) -> tuple[Any, Any]:
    """The name and the values of a column with no role. Those that a schema knows keep its spelling and type."""
    in_memory, shown = isinstance(column, pd.Series), c.masked(name)
    known = find(str(name), intake.schema.types) if intake.schema else None
    if known is None or intake.schema is None:
        keep = in_memory and not numbers.needs_a_look(column)
        return name, column if keep else numbers.ride_along(shown, _cells(column), intake)
    if intake.schema.types[known] == "number":
        is_ready = in_memory and column.dtype.kind in "biuf"
        return known, column if is_ready else numbers.known_numbers(shown, _cells(column), intake)
    cells = _cells(column)
    if pa.types.is_timestamp(cells.type):
        return known, cells.to_pandas()
    gaps = in_memory and not intake.read_before
    return known, respelt(shown, cells, intake.schema.spellings.get(known, {}), intake, gaps=gaps).to_pandas()


def typed_frame(
    columns: dict[Any, Any],
    roles: Mapping[str, Sequence[Any]],
    intake: Intake,
    *,
    reserved: Sequence[str] = (),
    ready: Collection[Any] = (),
) -> pd.DataFrame:
    """A frame from Arrow columns or Series. It empties ``columns`` as it goes, to free their memory.

    The columns that are ``ready`` are passed on as they are.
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
    for role in [TABLE[name] for name in waiting]:
        names = waiting.pop(role.name)
        if names[0] in ready:
            placed[names[0]][role.column] = columns[names[0]]
        else:
            placed[names[0]][role.column] = parse(
                role, joined(names), [_cells(columns[n]) for n in names], intake
            )
        # The parts of a card say something by themselves too, so they stay.
        for name in set(names).difference(*waiting.values()) if role.kind != "id" or len(names) == 1 else ():
            release(name)
    taken = {*reserved, *(ROLES[role] for role in roles)}
    for name in list(columns):
        own, values = (name, columns[name]) if name in ready else _other(name, columns[name], intake)
        shown = name if own in placed else own
        while shown in taken or (shown != name and shown in placed):
            shown = f"{shown}_original"
        if shown not in (name, own):
            intake.note(f"The column {name} is now {shown}, because its name was needed.")
        placed[name][shown] = values
        taken.add(shown)
        release(name)
    frame = {shown: values for name in layout for shown, values in placed[name].items()}
    return pd.DataFrame(frame, index=pd.RangeIndex(rows), copy=False)
