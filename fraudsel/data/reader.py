"""Any table in, transactions out, in time order and under the handbook's names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.errors import InputError
from fraudsel.core.roles import FILE, ID, LABEL, LINE, TABLE, TIME
from fraudsel.core.schema import ReadOptions, Schema
from fraudsel.data import feed_columns, frames, naming, numbers, order, repeats, sources, suggest, summary
from fraudsel.data.admit import admit, with_outcomes, with_signs
from fraudsel.data.cells import Intake, Origin
from fraudsel.data.naming import Columns, Wanted
from fraudsel.data.period import Period
from fraudsel.data.rates import options_of
from fraudsel.data.record import Reading, is_checked, reading, record
from fraudsel.data.sources import Source
from fraudsel.data.stack import read_stack
from fraudsel.data.typed import has_type, typed_frame

type Labels = Source | pd.DataFrame | None
_FED = tuple(role for role in feed_columns.ROLES if role != "id")
LATER = tuple(role.name for role in TABLE.values() if role.later)


def read_transactions(
    source: Source,
    columns: Columns | None = None,
    *,
    start: clock.Day | None = None,
    end: clock.Day | None = None,
    labels: Labels = None,
    keep: Sequence[str] | None = None,
    last_days: int | None = None,
    provenance: bool = False,
    labelled: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Read a file, a pattern, a folder or a list of these.

    Args:
        columns: The column for each role that does not have the handbook's name. Times and ids may take several.
        start, end: The first and the last day to return. Dated files outside them are skipped.
        labels: A separate feed of id, label time and optionally label. Unlisted rows are genuine.
        keep: Names or patterns of the columns to read beside the roles. By default, all.
        last_days: Skip dated files that lie wholly more than so many days before ``end`` or the newest file.
        provenance: Add each row's file and line.
        labelled: False lets files lack the label, as those with new rows to score do.
        options: The fields of :class:`ReadOptions`.
    """
    optional = LATER if not labelled else _FED if labels is not None else ()
    wanted = Wanted(naming.checked(columns), [keep] if isinstance(keep, str) else keep, optional)
    period = Period.of(start, end, last_days)
    return from_files(
        source, wanted, options_of(options), period, labels, provenance=provenance, labelled=labelled
    )


def from_files(
    source: Source,
    wanted: Wanted,
    given: ReadOptions,
    period: Period,
    labels: Labels,
    schema: Schema | None = None,
    *,
    provenance: bool,
    labelled: bool,
) -> pd.DataFrame:
    notes: list[str] = []
    # The feed and the rates may lie among the transactions' files.
    beside = [] if labels is None or frames.is_frame(labels) else sources.list_files(labels, [])
    every = sources.list_files(
        source, notes, [*(file.path for file in beside), *[given.rates] * isinstance(given.rates, str)]
    )
    files = period.files(every, wanted.columns, given, notes)
    stack = read_stack(files, wanted, given, notes)
    if not len(stack.origin.lines[0]):
        raise InputError(f"There are no rows in {stack.origin.files[0]}, only a header. Export it again.")
    intake = Intake(given, stack.origin, notes, schema)
    tx = typed_frame(stack.columns, stack.roles, intake, reserved=(FILE, LINE) if provenance else ())
    tx = tx.reindex(pd.RangeIndex(sum(map(len, stack.origin.lines)))) if tx.columns.empty else tx
    if not labelled and labels is None and LABEL not in tx:
        tx = frames.with_columns(tx, {LABEL: np.full(len(tx), np.nan)})
    how = Reading(
        _names(stack.roles, wanted.columns),
        has_id=ID in tx,
        files=len(files),
        skipped_files=len(every) - len(files),
        unread=stack.unread,
        unread_roles=suggest.unread_roles(stack.glimpses, stack.roles),
        recorded=True,
    )
    tx = admit(tx, how, intake, given, period, labels)
    if provenance:
        file = pd.Series(stack.origin.files).array.take(stack.origin.file_of(tx.index))
        line = np.concatenate([np.asarray(lines) for lines in stack.origin.lines])[tx.index]
        tx = frames.with_columns(tx, {FILE: file, LINE: line})
    tx.index = pd.RangeIndex(len(tx))
    return frames.in_few_pieces(tx)


def as_transactions(
    frame: pd.DataFrame,
    columns: Columns | None = None,
    *,
    labels: Labels = None,
    **options: Any,
) -> pd.DataFrame:
    """Take a pandas or Polars table as :func:`read_transactions` takes one from files. It is not changed.

    >>> frame = pd.DataFrame({"when": ["14/02/2024", "03/02/2024"], "sum": ["9,50 €", "12"], "cbk": ["no", "yes"]})
    >>> as_transactions(frame, {"time": "when", "amount": "sum", "label": "cbk"})
      TX_DATETIME  TX_AMOUNT  TX_FRAUD  TRANSACTION_ID
    0  2024-02-03       12.0         1               0
    1  2024-02-14        9.5         0               1
    """
    wanted = Wanted(naming.checked(columns), optional=() if labels is None else _FED)
    tx = from_frame(frames.as_pandas(frame), wanted, options_of(options), labels)
    tx.index = pd.RangeIndex(len(tx))
    return tx


def from_frame(
    frame: pd.DataFrame, wanted: Wanted, given: ReadOptions, labels: Labels, schema: Schema | None = None
) -> pd.DataFrame:
    """The transactions, indexed by their positions in ``frame``."""
    series, before = frames.series_of(frame, with_index=True), reading(frame)
    if not before.has_id:
        series.pop(ID, None)
    roles = _resolve(wanted, series)
    intake = Intake(given, Origin(index=frame.index), list(before.notes), schema, read_before=before.recorded)
    # The copy is lazy from pandas 3 on. Before, a change to the result would have reached the user's frame.
    deep = int(pd.__version__.partition(".")[0]) < 3
    tx = typed_frame({name: column.copy(deep=deep) for name, column in series.items()}, roles, intake)
    tx.attrs = dict(frame.attrs)
    names = _names(roles, before.columns | dict(wanted.columns))
    # A frame that needs no word of explanation may have been read before, and have lost its record since.
    raw = bool(
        wanted.columns or given.model_dump(exclude_defaults=True) or labels is not None or intake.zoned
    )
    how = replace(before, columns=names, has_id=ID in tx, recorded=before.recorded or raw)
    return frames.in_few_pieces(admit(tx, how, intake, given, Period(), labels))


def normalise(frame: pd.DataFrame) -> pd.DataFrame:
    """Transactions under the handbook's names, checked, typed and in time order, with their index labels.

    Every public function calls this on its input. It copies nothing from a frame that is already so.
    """
    frame = frames.as_pandas(frame)
    series, how, checked = frames.series_of(frame, with_index=False), reading(frame), is_checked(frame)
    roles = _resolve(Wanted({}), series)
    intake = Intake(ReadOptions(), Origin(index=frame.index), list(how.notes))
    held = {names[0]: TABLE[role] for role, names in roles.items()}
    ready = {
        name
        for name, column in series.items()
        if (has_type(held[name], column, checked=checked) if name in held else _is_ready(column, checked))
    }
    whole = ready == set(frame.columns) == set(series) and all(n == role.column for n, role in held.items())
    tx = start = frame.copy(deep=False) if whole else typed_frame(series, roles, intake, ready=ready)
    tx.index = pd.RangeIndex(len(tx))
    tx, how = with_signs(tx, how, intake)
    if ID in tx and not how.has_id and not tx[ID].is_unique:
        del tx[ID]  # positions from two readings, put together
    # Text ids are slow to compare. A row doubled since the reader did shares its copy's time, as the order shows.
    ordered = TIME in tx and order.is_ordered(tx)
    if ID in tx and (tx[ID].dtype == np.int64 or not (checked and ordered)):
        tx = repeats.each_id_once(tx, ID, intake)
    if TIME in tx:
        tx = tx if ordered else order.in_time_order(tx)
        order.check_span(tx, intake)
    if ID not in tx:
        tx, how = frames.with_columns(tx, {ID: np.arange(len(tx))}), replace(how, has_id=False)
    tx = with_outcomes(tx)
    tx = tx if whole and tx is start else frames.in_few_pieces(tx)
    tx.index = frame.index if ordered or TIME not in tx else frame.index.take(tx.index)
    tx.attrs = dict(frame.attrs)
    # Times with a zone are raw, so no earlier reading's record can have been lost.
    recorded = how.recorded or intake.zoned
    record(tx, replace(how, notes=intake.notes, recorded=recorded, zoned=how.zoned or intake.zoned))
    return tx


def inspect(tx: pd.DataFrame) -> dict[str, Any]:
    """What a table holds and how it was read, in JSON's types. A count is None where its role is absent."""
    return summary.describe(normalise(tx))


def _is_ready(column: pd.Series, checked: bool) -> bool:
    return not numbers.needs_a_look(column) or (checked and pd.api.types.infer_dtype(column) == "string")


def _resolve(wanted: Wanted, series: Mapping[Any, pd.Series]) -> dict[str, list[Any]]:
    own = {str(name): name for name in series}
    return {role: [own[name] for name in names] for role, names in wanted.resolve(own, "the table").items()}


def _names(roles: Mapping[str, Sequence[Any]], mapping: Columns) -> dict[str, str | list[str]]:
    return {role: str(names[0]) for role, names in roles.items()} | naming.checked(mapping)
