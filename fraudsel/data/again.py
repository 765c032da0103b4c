"""A schema from transactions, and later rows read exactly as those were."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fraudsel.core.arrays import is_text
from fraudsel.core.errors import InputError
from fraudsel.core.roles import AMOUNT, CURRENCY, LABEL, LABEL_TIME, RATE, RESERVED, ROLES, TABLE
from fraudsel.core.schema import Feed, ReadOptions, Schema
from fraudsel.data import cells as c
from fraudsel.data import currencies, feed, frames, naming, reader, sources
from fraudsel.data.naming import Wanted, fold, joined
from fraudsel.data.period import Period
from fraudsel.data.rates import options_of
from fraudsel.data.reader import LATER, Labels
from fraudsel.data.record import reading, record
from fraudsel.data.sources import Source
from fraudsel.data.spelling import spelling_of

_GIVE_LABELS = "with --labels (in Python, labels=, or give transactions that were read with them)"


def schema_of(tx: pd.DataFrame, used: Sequence[str] = (), delay_days: int = 7) -> Schema:
    """How these transactions were read, with the type of each column in ``used``."""
    how, columns = reading(tx), {str(name): name for name in tx}
    own = {name: tx[columns[name]] for name in map(str, used) if name in columns and name not in RESERVED}
    text = {name: column for name, column in own.items() if is_text(column.infer_objects())}
    ids = [role.column for role in TABLE.values() if role.kind == "id" and role.column in tx]
    spelt = text | {name: tx[name] for name in ids if is_text(tx[name])}
    present = {role: name for role, name in ROLES.items() if name in tx and (role != "id" or how.has_id)}
    plain = _currencies(tx)
    rates = {} if how.rates is None and RATE in tx else how.rates
    return Schema(
        columns=present | how.columns,
        options=ReadOptions.of(how.options),
        has_id=how.has_id,
        recorded=how.recorded,
        labels=how.labels,
        feed=Feed(**how.feed),
        delay_days=delay_days,
        rates=rates,
        currency=plain[0] if len(plain) == 1 and rates is None else None,
        types={name: "text" if name in text else "number" for name in own},
        spellings={name: spelling_of(column) for name, column in spelt.items()},
    )


def conform(frame: pd.DataFrame, schema: Schema, labels: Labels = None) -> pd.DataFrame:
    """Raw rows, or transactions, read as the schema's own were. The index is kept."""
    frame = frames.as_pandas(frame)
    before = reading(frame)
    zones = [options or "UTC" for options in (before.options.get("timezone"), schema.options.timezone)]
    if before.zoned and schema.recorded and zones[0] != zones[1]:
        raise InputError(
            f"These rows were put into the time of {zones[0]}, and the model's own into that of {zones[1]}. "
            f"Give the raw rows, or read them with timezone={zones[1]!r}."
        )
    if (
        schema.options.fraud_value
        and LABEL in frame
        and pd.api.types.infer_dtype(frame[LABEL]).startswith("mixed")
    ):
        raise InputError(
            f"{LABEL} mixes numbers and text, as when raw rows are put together with rows that were read before. "
            "Give rows that are all raw, or all read."
        )
    if labels is None and before.labels is None:
        labels = _feed(schema, joined_before=LABEL in frame and LABEL_TIME in frame)
    done = {
        role
        for role, name in schema.columns.items()
        if before.recorded
        and ROLES[role] in frame
        and fold(joined(before.columns.get(role, ""))) == fold(joined(name))
    }
    wanted = Wanted(
        {role: name for role, name in schema.columns.items() if role not in done}, None, ROLES, again=True
    )
    # Converted amounts need no currency beside them.
    bare = AMOUNT in frame and frame[AMOUNT].dtype.kind == "f" and RATE in frame and CURRENCY not in frame
    options = schema.options.replace(rates=None) if bare else schema.options
    tx = reader.from_frame(frame, wanted, options, labels, schema)
    tx.index = frame.index.take(tx.index)
    tx.columns = tx.columns.map(str)
    return _checked(tx, schema, fed=labels is not None, raw=not before.recorded)


def read_as(source: Source, schema: Schema, **how: Any) -> pd.DataFrame:
    """Files read as the schema's own were. ``how`` holds `read_transactions`' arguments, which win."""
    how = {name: value for name, value in how.items() if value is not None}
    labels = how.pop("labels") if "labels" in how else _feed(schema, joined_before=False)
    labelled, provenance = how.pop("labelled", True), how.pop("provenance", False)
    given = naming.checked(how.pop("columns", None))
    # Roles under the handbook's names were never asked for, and what came from a feed is not in the files.
    optional = [
        role
        for role, name in schema.columns.items()
        if (role not in given and joined(name) == ROLES[role])
        or (role in LATER and (not labelled or labels is not None))
    ]
    keep = how.pop("keep", None)
    wanted = Wanted(schema.columns | given, [keep] if isinstance(keep, str) else keep, optional, again=True)
    period = Period.of(*(how.pop(name, None) for name in ("start", "end", "last_days")))
    options = options_of(schema.options.model_dump() | how)
    tx = reader.from_files(
        source, wanted, options, period, labels, schema, provenance=provenance, labelled=labelled
    )
    return _checked(tx, schema, fed=labels is not None, raw=not how)


def _currencies(tx: pd.DataFrame) -> Sequence[str | None]:
    return [*currencies.unconverted(tx)] or [reading(tx).currency]


def _feed(schema: Schema, *, joined_before: bool) -> list[str] | None:
    """The files of the schema's feed. Rows that have labels and their times can do without."""
    gone = [path for path in schema.labels or () if not sources.exists(path)]
    if schema.labels is None or (joined_before and (gone or not schema.labels)):
        return None
    if gone:
        raise InputError(f"This model's labels came from {gone[0]}, which is gone. Name them {_GIVE_LABELS}.")
    if not schema.labels:
        raise InputError(f"This model's labels came from a feed in memory. Give it again {_GIVE_LABELS}.")
    return schema.labels


def _checked(tx: pd.DataFrame, schema: Schema, *, fed: bool, raw: bool) -> pd.DataFrame:
    """Refuse rows that the model would misread, and leave a record from which the same schema follows."""
    how = reading(tx)
    if fed and (stale := feed.staleness(tx, how, schema.delay_days)):
        raise InputError(str(stale))
    check_currency(
        schema,
        _currencies(tx),
        converted=RATE in tx or how.rates is not None or AMOUNT not in tx,
    )
    if raw and not schema.recorded:
        _refuse_guesses(tx, schema, own_labels=not fed and LABEL in tx and tx[LABEL].notna().any())
    if not fed and how.labels is None:
        how = replace(how, labels=schema.labels, feed=schema.feed.model_dump())
    record(tx, replace(how, columns=schema.columns | how.columns, recorded=schema.recorded or not raw))
    return tx


def _refuse_guesses(tx: pd.DataFrame, schema: Schema, *, own_labels: bool) -> None:
    """With no record of its own reading, a model can read only rows that plainly need none."""
    for role in ("time", "label_time", "declined", "currency") if own_labels else ("time",):
        if role in schema.columns and ROLES[role] not in tx:
            raise c.unrecorded(f"where its {role} column, {ROLES[role]}, came from")
    if own_labels and len(tx) > 100 and tx[LABEL].hasnans and tx[LABEL].min() == 1:
        raise c.unrecorded("whether a blank label means genuine")


def check_currency(schema: Schema, found: Sequence[str | None], *, converted: bool) -> None:
    if converted:
        return
    if schema.rates is not None:
        raise c.unrecorded("the rates that converted its amounts")
    if schema.currency and (others := [c.masked(code) for code in found if code and code != schema.currency]):
        raise InputError(
            f"This model knows amounts in {c.masked(schema.currency)}, and these rows have some in "
            f"{c.listing(others, 8)}. {currencies.RATES_MEND}"
        )
