"""Things with a history of their own: a card, a device, or a customer known by several columns together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Ints, is_text
from fraudsel.core.errors import InputError, nearest
from fraudsel.core.options import listed
from fraudsel.core.placeholders import id_codes, id_text, is_placeholder, placeholders
from fraudsel.core.roles import CARD, ROLES, TERMINAL, TIME
from fraudsel.data import reading

MAX_ENTITIES, MAX_PARTS = 50, 10
OUTCOMES = tuple(column for column in clock.COLUMNS if column != TIME)

Telling = dict[str, list[str] | None]
"""An entity's parts that can tell who it is, each with its placeholders' tokens, or None for blanks alone."""


@dataclass(frozen=True)
class Entity:
    name: str
    columns: tuple[str, ...]

    @cached_property
    def key(self) -> str:
        """The same for all entities of these columns, and like no column's name."""
        return "ids of " + " + ".join(sorted(self.columns))


THE_CARD, THE_TERMINAL = Entity("card", (CARD,)), Entity("terminal", (TERMINAL,))


def column_named(tx: pd.DataFrame, name: str, where: str, others: Sequence[str] = ()) -> str:
    """The column that the user means by its own name, by its role, or by the handbook's name."""
    how = reading(tx)
    spellings = {role: column for role, column in ROLES.items() if column in tx}
    spellings |= {str(own): ROLES[role] for role, own in how.columns.items() if ROLES[role] in tx}
    spellings |= {column: column for column in tx.columns if isinstance(column, str)}
    loosely = {spelling.strip().lower(): column for spelling, column in spellings.items()}
    if column := spellings.get(name) or loosely.get(name.strip().lower()):
        return column
    if name in how.unread:
        raise InputError(f"{where} names {name!r}, which was not read. Add it to read_transactions(keep=).")
    known = [*others, *spellings, *how.unread]
    raise InputError(f"{where} names {name!r}, which is not a column. {nearest(name, known)}")


def declared_entities(entities: Any) -> dict[str, list[str]]:
    """The user's ``entities=``, each with a list of its parts."""
    if not isinstance(entities, Mapping):
        raise InputError(f'entities is {entities!r}. Give each a name: entities={{"device": "device_id"}}.')
    if len(entities) > MAX_ENTITIES:
        raise InputError(
            f"There are {len(entities):,} entities, over the limit of {MAX_ENTITIES}. "
            "Name the few that matter, and leave the rest to discovery."
        )
    declared = {name: list(dict.fromkeys(map(str, listed(parts)))) for name, parts in entities.items()}
    for name, parts in declared.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f'An entity is named {name!r}. Give it a word for a name, such as "device".')
        if not 1 <= len(parts) <= MAX_PARTS:
            raise InputError(f"The entity {name!r} has {len(parts):,} columns. Give it 1 to {MAX_PARTS}.")
    return declared


def telling_parts(tx: pd.DataFrame, columns: Sequence[str]) -> Telling:
    """The parts with a tenth of the distinct values of the richest: of a card and a country, the card.

    A row has no history when all of these are blank or placeholders. Otherwise a blank is a value like any
    other. Beside other columns, a number such as a count is no placeholder for being mostly 0.
    """
    if len(columns) == 1:
        return {columns[0]: placeholders(tx[columns[0]])}
    distinct = {column: tx[column].nunique() for column in columns}
    return {
        column: placeholders(tx[column]) if column in (CARD, TERMINAL) or is_text(tx[column]) else None
        for column in columns
        if 10 * distinct[column] >= max(distinct.values())
    }


def entity_codes(tx: pd.DataFrame, columns: Sequence[str], telling: Telling | None = None) -> Ints:
    """A number from 0 for each entity that the columns identify together, and -1 for a row with no history.

    >>> tx = pd.DataFrame({"account": ["a", "a", "a", "b", None], "city": ["Oslo", None, None, None, None]})
    >>> entity_codes(tx, ["account", "city"]).tolist()
    [0, 1, 1, 2, -1]
    """
    telling = telling_parts(tx, columns) if telling is None else telling
    if len(columns) == 1:
        return id_codes(tx[columns[0]], telling[columns[0]])
    codes, no_one = np.zeros(len(tx), dtype=np.intp), np.ones(len(tx), dtype=bool)
    for column in columns:
        part = id_codes(tx[column], None)
        codes = pd.factorize(codes << 32 | part + 1)[0]
        if column in telling:
            no_one &= (part if telling[column] is None else id_codes(tx[column], telling[column])) < 0
    codes[no_one] = -1
    return codes


def identity(columns: Sequence[str], values: Sequence[Any], telling: Telling) -> int | None:
    """For one row, what `entity_codes` is for many: a 63-bit hash that holds in this process, or None."""
    texts = {
        column: None if pd.isna(value) else id_text(value)
        for column, value in zip(columns, values, strict=True)
    }
    for column, tokens in telling.items():
        if (text := texts[column]) is not None and (tokens is None or not is_placeholder(text, tokens)):
            return hash(tuple(texts.values())) & (2**63 - 1)
    return None


def check_useful(tx: pd.DataFrame, entity: Entity, telling: Telling) -> None:
    """Refuse an entity that gives the label away, or whose history can say nothing."""
    what = f"The entity {entity.name!r}"
    if set(entity.columns) & set(OUTCOMES):
        raise InputError(
            f"{what} is made of the label or its time, which no row knows when it arrives. Leave that column "
            'out. For earlier labels, use a window: fs.Window("card", days=30, of="label", agg="mean").'
        )
    if len(tx) < 2:
        return
    rows = np.bincount(entity_codes(tx, entity.columns, telling) + 1, minlength=2)[1:]
    if not rows.any():
        raise InputError(
            f"{what} is blank or a placeholder in every row. Check its columns, or leave it out."
        )
    if rows.max() == 1:
        raise InputError(
            f"{what} is unique per row, so no row has a history. Leave out the column that never repeats."
        )
    if rows.max() == len(tx):
        raise InputError(f"{what} is the same in all rows, so it tells none apart. Add a column that varies.")
