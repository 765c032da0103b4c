"""Any table in, transactions out, in time order and under the handbook's names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import is_text
from fraudsel.core.errors import InputError
from fraudsel.core.roles import FILE, ID, LABEL, LABEL_TIME, LINE, ROLES, TIME
from fraudsel.core.schema import ReadOptions, Schema
from fraudsel.data import cells as c
from fraudsel.data import feed, naming, order, sources, summary
from fraudsel.data.cells import Intake, Origin
from fraudsel.data.naming import Columns, Wanted
from fraudsel.data.options import Reading, is_recorded, reading, record
from fraudsel.data.period import Period
from fraudsel.data.sources import File, Source
from fraudsel.data.stack import read_stack
from fraudsel.data.typed import has_type, typed_frame

_LABEL_ROLES = ("label", "label_time")


def read_transactions(
    source: Source,
    columns: Columns | None = None,
    *,
    start: clock.Day | None = None,
    end: clock.Day | None = None,
    labels: Source | pd.DataFrame | None = None,
    keep: Sequence[str] | None = None,
    last_days: int | None = None,
    provenance: bool = False,
    labelled: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Read a file, a pattern, a folder or a list of these.

    Args:
        columns: The column for each role that does not have the handbook's name. A time may take several.
        start, end: The first and the last day to return. Dated files outside them are skipped.
        labels: A separate feed of id, label time and optionally label. Unlisted rows are genuine.
        keep: Names or patterns of the columns to read beside the roles. By default, all.
        last_days: Skip dated files that lie wholly more than so many days before ``end`` or the newest file.
        provenance: Add each row's file and line.
        labelled: False lets files lack the label, as those with new rows to score do.
        options: The fields of :class:`ReadOptions`.
    """
    given, mapping, period = (
        ReadOptions.of(options),
        naming.checked(columns),
        Period.of(start, end, last_days),
    )
    notes: list[str] = []
    listed = (
        labels if labels is None or isinstance(labels, pd.DataFrame) else sources.list_files(labels, notes)
    )
    every = sources.list_files(source, notes, without=listed if isinstance(listed, list) else ())
    files = period.files(every, mapping, given, notes)
    optional = _LABEL_ROLES if labels is not None or not labelled else ()
    stack = read_stack(
        files, Wanted(mapping, [keep] if isinstance(keep, str) else keep, optional), given, notes
    )
    if not len(stack.origin.lines[0]):
        raise InputError(f"There are no rows in {stack.origin.files[0]}, only a header. Export it again.")
    intake = Intake(given, stack.origin, notes)
    tx = typed_frame(stack.columns, stack.roles, intake, reserved=(FILE, LINE) if provenance else ())
    tx = tx.reindex(pd.RangeIndex(sum(map(len, stack.origin.lines)))) if tx.columns.empty else tx
    if not labelled and labels is None and LABEL not in tx:
        tx[LABEL] = np.nan
    how = Reading(
        _names(stack.roles, mapping),
        has_id=ID in tx,
        files=len(files),
        skipped_files=len(every) - len(files),
        unread=stack.unread,
    )
    tx = _admit(tx, how, intake, given, period, listed)
    if provenance:
        tx[FILE] = pd.Series(stack.origin.files).array.take(stack.origin.file_of(tx.index))
        tx[LINE] = np.concatenate([np.asarray(lines) for lines in stack.origin.lines])[tx.index]
    tx.index = pd.RangeIndex(len(tx))
    return tx


def as_transactions(
    frame: pd.DataFrame,
    columns: Columns | None = None,
    *,
    labels: Source | pd.DataFrame | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Take a table from memory as :func:`read_transactions` takes one from files. It is not changed.

    >>> frame = pd.DataFrame({"when": ["14/02/2024", "03/02/2024"], "sum": ["9,50 €", "12"], "cbk": ["no", "yes"]})
    >>> as_transactions(frame, {"time": "when", "amount": "sum", "label": "cbk"})
      TX_DATETIME  TX_AMOUNT  TX_FRAUD  TRANSACTION_ID
    0  2024-02-03       12.0         1               0
    1  2024-02-14        9.5         0               1
    """
    given, mapping = ReadOptions.of(options), naming.checked(columns)
    series = _series(frame, with_index=True)
    before = reading(frame)
    if not before.has_id:
        series.pop(ID, None)
    roles = _resolve(Wanted(mapping, optional=() if labels is None else _LABEL_ROLES), series)
    intake = Intake(given, Origin(index=frame.index), list(before.notes))
    listed = (
        labels
        if labels is None or isinstance(labels, pd.DataFrame)
        else sources.list_files(labels, intake.notes)
    )
    # The copy is lazy from pandas 3 on. Before, a change to the result would have reached the user's frame.
    deep = int(pd.__version__.partition(".")[0]) < 3
    tx = typed_frame({name: column.copy(deep=deep) for name, column in series.items()}, roles, intake)
    tx.attrs = dict(frame.attrs)
    names = _names(roles, mapping) | {
        role: name for role, name in before.columns.items() if role not in mapping
    }
    tx = _admit(tx, replace(before, columns=names, has_id=ID in tx), intake, given, Period(), listed)
    tx.index = pd.RangeIndex(len(tx))
    return tx


def normalise(frame: pd.DataFrame) -> pd.DataFrame:
    """Transactions under the handbook's names, checked, typed and in time order, with their index labels.

    Every public function calls this on its input. It copies nothing from a frame that is already so.
    """
    series, how, vouched = _series(frame, with_index=False), reading(frame), is_recorded(frame)
    roles = _resolve(Wanted({}), series)
    intake = Intake(ReadOptions(), Origin(index=frame.index), list(how.notes))

    def ready(role: str | None, column: pd.Series) -> bool:
        if role is None:
            return vouched and isinstance(column.dtype, pd.StringDtype)
        return has_type(role, column, vouched=vouched)

    tx = typed_frame(series, roles, intake, ready=ready)
    if ID in tx and not how.has_id and not tx[ID].is_unique:
        del tx[ID]  # positions from two readings, put together
    # Text ids are slow to compare. A row doubled since the reader did shares its copy's time, as the order shows.
    ordered = TIME in tx and order.is_ordered(tx)
    if ID in tx and (tx[ID].dtype == np.int64 or not (vouched and ordered)):
        tx = order.each_id_once(tx, ID, intake)
    if TIME in tx:
        tx = tx if ordered else order.in_time_order(tx)
        order.check_span(tx, intake)
    tx.index = frame.index if ordered or TIME not in tx else frame.index.take(tx.index)
    tx.attrs = dict(frame.attrs)
    if ID not in tx:
        tx[ID] = np.arange(len(tx))
        record(tx, replace(how, has_id=False, notes=intake.notes))
    elif intake.notes != how.notes:
        record(tx, replace(how, notes=intake.notes))
    return tx


def inspect(tx: pd.DataFrame) -> dict[str, Any]:
    """What a table holds and how it was read, in JSON's types. A count is None where its role is absent."""
    return summary.describe(normalise(tx))


def _series(frame: pd.DataFrame, *, with_index: bool) -> dict[Any, pd.Series]:
    """The columns, indexed by position. A named index may hold a role too."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"Transactions must be a pandas DataFrame, not a {type(frame).__name__}. "
            "Files are read with read_transactions."
        )
    plain = frame.copy(deep=False)
    plain.attrs, plain.index = {}, pd.RangeIndex(len(frame))
    simple = frame.columns.is_unique and frame.columns.nlevels == 1
    names = list(frame.columns) if simple else naming.tidy(frame.columns)
    names = [name.strip() if isinstance(name, str) and name.strip() not in names else name for name in names]
    series = {name: column for name, (_, column) in zip(names, plain.items(), strict=True)}
    levels = [name for name in frame.index.names if with_index and name is not None and name not in series]
    return {name: pd.Series(frame.index.get_level_values(name)) for name in levels} | series


def _resolve(wanted: Wanted, series: Mapping[Any, pd.Series]) -> dict[str, list[Any]]:
    own = {str(name): name for name in series}
    return {role: [own[name] for name in names] for role, names in wanted.resolve(own, "the table").items()}


def _names(
    roles: Mapping[str, Sequence[Any]], mapping: dict[str, str | list[str]]
) -> dict[str, str | list[str]]:
    return {role: str(names[0]) for role, names in roles.items()} | mapping


def _admit(
    tx: pd.DataFrame,
    how: Reading,
    intake: Intake,
    given: ReadOptions,
    period: Period,
    listed: list[File] | pd.DataFrame | None,
) -> pd.DataFrame:
    """The checks on rows that files and frames share. The index still gives each row's position as read."""
    record(tx, how)
    if period.bounded:
        summary.require_roles(tx, "time", purpose="A range of days")
    if how.has_id:
        tx = order.each_id_once(tx, c.masked(how.columns["id"]), intake)
    if listed is not None:
        _label(tx, how, intake, given, listed)
    if TIME in tx:
        tx = order.in_time_order(period.rows(tx))
        if not how.has_id:
            tx = order.each_row_once(tx, [LABEL, LABEL_TIME], intake)
        order.check_span(tx, intake)
        order.note_missing_days(tx, intake)
    if not how.has_id:
        tx[ID] = np.arange(len(tx))
    chosen = {
        name: value for name, value in intake.options.model_dump().items() if value != Reading().options[name]
    }
    record(tx, replace(how, options=how.options | chosen, notes=intake.notes))
    return tx


def _label(
    tx: pd.DataFrame, how: Reading, intake: Intake, given: ReadOptions, listed: list[File] | pd.DataFrame
) -> None:
    if not how.has_id:
        raise summary.lacking(tx, ["id"], "Joining the labels")
    mapping = {role: name for role, name in how.columns.items() if role in feed.ROLES}
    if isinstance(listed, pd.DataFrame):
        columns = {
            str(name): c.from_series(column) for name, column in _series(listed, with_index=True).items()
        }
        origin = Origin(index=listed.index)
    else:
        stack = read_stack(listed, Wanted(mapping, optional=feed.ROLES), given, intake.notes)
        columns, origin = stack.columns, stack.origin
    absent = {role: name for role, name in mapping.items() if ROLES[role] not in tx}
    # The feed comes from another system, so what the transactions showed about dates does not settle its own.
    own = Intake(given, origin, intake.notes)
    found = feed.join_labels(tx, columns, mapping, own)
    # A misspelt name must not quietly turn into a guess, or leave the column that it meant unread.
    spare = bool(found) and len(columns) > sum(map(len, found.values()))
    Wanted({role: name for role, name in absent.items() if spare or role in found}).resolve(
        columns, "the labels"
    )
    intake.settle("day_first", own.options.day_first)


def schema_of(tx: pd.DataFrame, used: Sequence[str] = ()) -> Schema:
    """How these transactions were read, with the type of each column in ``used``."""
    how = reading(tx)
    types = {
        name: "text" if is_text(tx[name].infer_objects()) else "number"
        for name in used
        if name not in ROLES.values()
    }
    return Schema(columns=how.columns, options=ReadOptions.of(how.options), has_id=how.has_id, types=types)


def conform(frame: pd.DataFrame, schema: Schema, labels: Source | pd.DataFrame | None = None) -> pd.DataFrame:
    """Raw rows, or transactions, read as the schema's own were. The index is kept."""
    present = {str(name).strip().lower() for name in frame.columns}

    def given(names: Any) -> bool:
        parts = [names] if isinstance(names, str) else names
        return all(part.strip().lower() in present for part in parts) or (
            isinstance(names, str) and "+" in names and given(names.split("+"))
        )

    columns = {
        role: names for role, names in schema.columns.items() if ROLES[role] not in frame and given(names)
    }
    if not columns:
        return normalise(frame).rename(columns=str)
    numbered = frame.assign(_position=np.arange(len(frame)))
    tx = as_transactions(numbered, columns, labels=labels, **schema.options.model_dump())
    tx.index = frame.index[tx.pop("_position").to_numpy()]
    return tx.rename(columns=str)


def read_as(source: Source, schema: Schema, **how: Any) -> pd.DataFrame:
    """Files read as the schema's own were. ``how`` holds `read_transactions`' arguments, which win."""
    columns = schema.columns | (how.pop("columns", None) or {})
    return read_transactions(
        source, columns, **schema.options.model_dump() | {"labels": schema.labels or None} | how
    )
