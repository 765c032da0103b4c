"""Which columns of a label feed hold the id, the label and its time."""

import json
import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudsel.core.errors import InputError, nearest
from fraudsel.data import cells as c
from fraudsel.data import ids, labels, naming, suggest
from fraudsel.data.cells import Cells, Intake, Positions
from fraudsel.data.naming import Wanted

ROLES = ("id", "label_time", "label", "reversed_time")
_NAMES_A_PAYMENT = r"(charge|payment|trans\w*|tx|txn|order|psp|original) .*(id|ref\w*)$"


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
    names, own = list(columns), intake.options.label_columns
    if wrong := [role for role in own if role not in ROLES]:
        raise InputError(f"{wrong[0]!r} is not a role of the labels' columns. {nearest(wrong[0], ROLES)}")
    found: dict[str, list[str]] = {}
    for wanted in (Wanted({}), Wanted(mapping, optional=ROLES), Wanted(own)):
        named = wanted.resolve(names, "the labels")
        found |= {
            role: named[role]
            for role in ROLES
            if role in named and (role in wanted.columns or not found.get(role))
        }

    def free() -> dict[str, Cells]:
        return {name: columns[name] for name in names if not any(name in taken for taken in found.values())}

    def settle(role: str, fitting: list[str]) -> None:
        pool = {name: cells for name, cells in free().items() if name in fitting or role == "label"}
        hinted = suggest.guess(pool, [role])
        if role == "label_time" and not hinted and "time" in (created := suggest.guess(pool, ["time"])):
            hinted = (
                {role: created["time"]}
                if re.search("creat", created["time"], re.I)
                and not re.search("(?i)charge|pay|trans|order", created["time"])
                else {}
            )
        if role not in found and (hinted or (len(fitting) == 1 and (role != "label" or len(names) <= 3))):
            found[role] = [hinted.get(role) or fitting[0]]

    dated = [name for name, cells in free().items() if suggest.is_dated(name, cells)]
    settle("label_time", dated)
    words = {name: set(labels.words_of(cells)[0]) - {""} for name, cells in free().items()}
    plain = [name for name in words if all(labels.meaning(word) is not None for word in words[name])]
    if "id" not in found:
        others = [name for name in free() if name not in plain] or list(free())
        hits = {name: _matches(columns[name], known) for name in others}
        settle("id", [name for name in others if hits[name] * 2 >= max(hits.values())])
    choice = labels.chosen(intake.options.fraud_value)
    holding = [name for name in free() if words[name] & choice]
    if "label" not in found and len(holding) == 1 and not any(word.isdigit() for word in choice):
        found["label"] = holding
    settle("label", [name for name in plain if name in free() and words[name]])
    for role in ("id", "label_time") if dated else ("id",):
        if role not in found:
            shown = c.listing([c.masked(name) for name in names])
            also = " or --column label_time=NAME" * (role == "label_time")
            raise InputError(
                f"It is not clear which column of the labels is the {role}: {shown}. Name it with {mend(role)}{also}."
            )
    if "id" not in own and len(found["id"]) == 1:
        _check_id(found["id"][0], {n: cells for n, cells in free().items() if n not in dated}, columns, known)
    return found


def _check_id(name: str, others: Mapping[str, Cells], columns: Mapping[str, Cells], known: Cells) -> None:
    """A dispute has an id of its own, which may be named like the payment's, and may even match some by chance."""
    own = _matches(columns[name], known)
    for other, cells in others.items():
        vague = naming.words_in(name) == "id" and re.search(_NAMES_A_PAYMENT, naming.words_in(other))
        if not vague and own * 10 >= len(cells):
            continue
        hits = _matches(cells, known)
        if hits and (
            hits * 2 >= own
            if vague
            else hits > 10 * own and not c.is_number(cells) and re.search(r"id|ref|charge|pay", other, re.I)
        ):
            raise InputError(
                f"The labels' column {c.masked(name)} matches {own:,} of the transactions, and seems to be the "
                f"dispute's own id: {c.masked(other)} matches {hits:,}. Name the payment's with "
                f"{mend('id', c.masked(other))}."
            )
