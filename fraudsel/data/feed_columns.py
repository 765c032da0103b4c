"""Which columns of a label feed hold the id, the label and its time."""

import json
import re
from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudsel.core.errors import InputError, nearest
from fraudsel.core.roles import TABLE
from fraudsel.data import cells as c
from fraudsel.data import ids, labels, naming, suggest
from fraudsel.data.cells import Cells, Intake, Positions
from fraudsel.data.naming import Wanted, words_in

ROLES = ("id", "label_time", "label", "reversed_time")
_A_PAYMENTS_ID = r"^(original |disputed )?(charge|payment|trans\w*|tx|txn|psp)( ?id| ref\w*)?$"


def rows_of(listed: Cells, known: Cells) -> Positions:
    """For each listed id, its place among the known ones, or -1."""
    if not (pa.types.is_integer(listed.type) and pa.types.is_integer(known.type)):
        both = pa.chunked_array([*c.text(listed).chunks, *c.text(known).chunks], pa.string())
        both, _ = ids.with_zeros_back(both, np.repeat([0, 1], [len(listed), len(known)]))
        listed, known = both.slice(0, len(listed)), both.slice(len(listed))
    # Only the short side is hashed.
    values, places = c.distinct(listed.cast(known.type))
    hits = c.to_numpy(pc.fill_null(pc.index_in(known, values.combine_chunks()), -1))
    rows = np.full(len(values), -1)
    rows[hits[hits >= 0]] = np.flatnonzero(hits >= 0)
    found: Positions = rows[places]
    return found


def _matches(cells: Cells, known: Cells) -> int:
    listed = c.text(cells)
    whole = c.cast(listed, pa.int64()) if pa.types.is_integer(known.type) else None
    return int((np.unique(rows_of(listed if whole is None else whole, known)) >= 0).sum())


def mend(role: str, name: str = "NAME") -> str:
    python = json.dumps({role: name}, ensure_ascii=False)
    return f"{suggest.flags({role: name}, '--label-column')} (in Python, label_columns={python})"


def roles_of(
    columns: Mapping[str, Cells], mapping: naming.Columns, known: Cells, intake: Intake
) -> dict[str, list[str]]:
    """Those named for the feed, those named as in the transactions, and then those that leave no doubt."""
    found = _named(list(columns), mapping, intake.options.label_columns)

    def free() -> dict[str, Cells]:
        return {name: cells for name, cells in columns.items() if not any(name in f for f in found.values())}

    def settle(role: str, fitting: Collection[str], *, alone: bool = True) -> None:
        """The one that its name points to, or else the only one that fits."""
        pool = {name: cells for name, cells in free().items() if name in fitting or role == "label"}
        names = [*suggest.guess(pool, [role]).values()] or list(fitting) * alone
        if role not in found and len(names) == 1:
            found[role] = names

    dated = [name for name, cells in free().items() if suggest.is_dated(name, cells)]
    dated = [name for name in dated if not re.search(TABLE["label_time"].avoid, words_in(name))] or dated
    settle("label_time", dated)
    words = {name: set(labels.words_of(cells)[0]) - {""} for name, cells in free().items()}
    plain = [name for name in words if all(labels.meaning(word) is not None for word in words[name])]
    if "id" not in found:
        hits = {
            name: _matches(columns[name], known) for name in [n for n in free() if n not in plain] or free()
        }
        best = [name for name in hits if hits[name] * 2 >= max(hits.values())]
        settle("id", [name for name in best if re.search(_A_PAYMENTS_ID, words_in(name))] or best)
    choice = labels.chosen(intake.options.fraud_value)
    holding = [name for name in free() if words[name] & choice]
    if "label" not in found and len(holding) == 1 and not any(word.isdigit() for word in choice):
        found["label"] = holding
    settle("label", [name for name in plain if name in free() and words[name]], alone=len(columns) <= 3)
    for role in ("id", "label_time") if dated else ("id",):
        if role not in found:
            also = " or --column label_time=NAME" * (role == "label_time")
            raise InputError(
                f"It is not clear which column of the labels is the {role}: "
                f"{c.listing([*map(c.masked, columns)])}. Name it with {mend(role)}{also}."
            )
    if "id" not in intake.options.label_columns and len(found["id"]) == 1:
        _check_id(found["id"][0], columns, free(), known)
    return found


def _named(names: list[str], mapping: naming.Columns, own: Mapping[str, str]) -> dict[str, list[str]]:
    if wrong := [role for role in own if role not in ROLES]:
        raise InputError(f"{wrong[0]!r} is not a role of the labels' columns. {nearest(wrong[0], ROLES)}")
    found = Wanted({}).resolve(names, "the labels") | Wanted(mapping, optional=ROLES).resolve(
        names, "the labels"
    )
    found |= {role: name for role, name in Wanted(own).resolve(names, "the labels").items() if role in own}
    return {role: found[role] for role in ROLES if role in found}


def _check_id(name: str, columns: Mapping[str, Cells], free: Collection[str], known: Cells) -> None:
    """A dispute has an id of its own, which may be named like the payment's, and may match some by chance."""
    if re.search(_A_PAYMENTS_ID, words_in(name)):
        return
    own = _matches(columns[name], known)
    for other in (other for other in free if re.search(_A_PAYMENTS_ID, words_in(other))):
        hits = _matches(columns[other], known)
        if hits and hits * 2 >= own and not c.text(columns[other]).equals(c.text(columns[name])):
            raise InputError(
                f"The labels' column {c.masked(name)} seems to be the dispute's own id: it matches {own:,} of the "
                f"transactions, and {c.masked(other)} {hits:,}. Name the payment's with "
                f"{mend('id', c.masked(other))}."
            )
