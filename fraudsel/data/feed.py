"""Labels that arrive apart from the transactions, such as a list of chargebacks."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fraudsel.core.errors import InputError
from fraudsel.core.roles import ID, LABEL, LABEL_TIME
from fraudsel.data import cells as c
from fraudsel.data import ids, naming, times
from fraudsel.data.cells import Cells, Intake, Positions
from fraudsel.data.labels import labels, meaning

ROLES = ("id", "label_time", "label")


def _rows_of(listed: Cells, known: Cells) -> Positions:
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


def _roles(
    columns: Mapping[str, Cells], mapping: naming.Columns, known: Cells, intake: Intake
) -> dict[str, list[str]]:
    """The feed's columns: those named for the roles, then those that leave no doubt."""
    names = list(columns)
    found = naming.Wanted({}).resolve(names, "the labels")
    own = {role: mapping[role] for role in ROLES if role in mapping}
    found |= naming.Wanted(own, optional=ROLES).resolve(names, "the labels")
    found = {role: found[role] for role in ROLES if role in found}

    def free() -> dict[str, Cells]:
        return {n: naming.sample_of(columns[n]) for n in names if not any(n in f for f in found.values())}

    def settle(role: str, fitting: list[str]) -> None:
        if role not in found:
            hinted = naming.guess(
                {n: s for n, s in free().items() if n in fitting or role == "label"}, [role]
            )
            if role in hinted or (len(fitting) == 1 and (role != "label" or len(names) <= 3)):
                found[role] = [hinted.get(role) or fitting[0]]

    settle("label_time", [n for n, sample in free().items() if naming.could_hold("label_time", n, sample)])
    words = [n for n, sample in free().items() if all(meaning(v) is not None for v in sample.to_pylist())]
    others = [name for name in free() if name not in words] or list(free())
    if len(others) > 1:
        hits = {name: int((_rows_of(c.text(columns[name]), known) >= 0).sum()) for name in others}
        others = [name for name in others if hits[name] * 2 >= max(hits.values())]
    settle("id", others)
    choice = naming.fold(intake.options.fraud_value or "").split(",")
    named = [
        n for n in free() if set(map(naming.fold, pc.unique(c.text(columns[n])).drop_null())) & set(choice)
    ]
    if "label" not in found and len(named) == 1 and not choice[0].isdigit():
        found["label"] = named
    settle("label", [name for name in words if name in free() and len(free()[name])])
    for role in ("id", "label_time") if free() else ("id",):
        if role not in found:
            mend = f'--column {role}=NAME (in Python, columns={{"{role}": "NAME"}})'
            mend = f"Call it {ID}, or as in the transactions" if role == "id" else f"Name it with {mend}"
            shown = c.listing([c.masked(name) for name in names])
            raise InputError(f"It is not clear which column of the labels is the {role}: {shown}. {mend}.")
    return found


def join_labels(
    tx: pd.DataFrame, columns: Mapping[str, Cells], mapping: naming.Columns, intake: Intake
) -> dict[str, list[str]]:
    """Set the label and its time in ``tx`` from the feed alone. Returns the feed's columns by role."""
    known = c.from_series(tx[ID])
    label, arrived = np.zeros(len(tx)), np.full(len(tx), np.datetime64("NaT", "ns"))
    found: dict[str, list[str]] = {}
    if any(len(cells) for cells in columns.values()):
        found = _roles(columns, mapping, known, intake)
        entries = _entries(columns, found, known, intake)
        label[entries.index], arrived[entries.index] = entries["label"], entries["time"]
    else:
        intake.note("The labels list no transaction, so every row is genuine.")
    if LABEL in tx:
        lost = int(((tx[LABEL].to_numpy() == 1) & (label != 1)).sum())
        intake.note(f"The labels replace the data's own, of whose frauds they leave out {lost:,}.")
    tx[LABEL] = label if np.isnan(label).any() else label.astype(np.int64)
    tx[LABEL_TIME] = arrived
    return found


def _entries(
    columns: Mapping[str, Cells], found: dict[str, list[str]], known: Cells, intake: Intake
) -> pd.DataFrame:
    """The label and label time of each listed transaction, by its position."""
    key = found["id"][0]
    listed = c.from_series(pd.Series(ids.ids(key, columns[key], intake, required=True)))
    feed = pd.DataFrame({"row": _rows_of(listed, known), "label": 1.0, "time": np.datetime64("NaT", "ns")})
    if stamp := found.get("label_time"):
        feed["time"] = times.moments("+".join(stamp), [columns[n] for n in stamp], intake, required=False)
    if "label" in found:
        feed["label"] = labels(found["label"][0], columns[found["label"][0]], intake)
    used = ", ".join(f"{role} from {'+'.join(names)}" for role, names in found.items())
    spare = [c.masked(name) for name in columns if not any(name in names for names in found.values())]
    unless = f", unless --column label=NAME names one of {c.listing(spare, 5)}" if spare else ""
    every = "" if "label" in found else f" Every listed transaction is a fraud{unless}."
    intake.note(f"The labels gave the {used}.{every} Unlisted rows are genuine.")
    if (unmatched := feed["row"].to_numpy() < 0).any():
        intake.note(
            f"Of the labels' {c.count(len(pc.unique(listed)), 'id')}, {len(pc.unique(listed.filter(unmatched))):,} "
            f"matched no transaction that was read, first in {intake.origin.where(int(unmatched.argmax()))}."
        )
    feed = feed[~unmatched].sort_values("time", kind="stable", na_position="first")
    if repeats := int(feed["row"].duplicated().sum()):
        intake.note(
            f"The labels repeat an id {c.count(repeats, 'time')}: its latest label counts, "
            "from when that label was first given."
        )
    final = feed.groupby("row")["label"].transform("last")
    return feed[(feed["label"] == final) | final.isna()].groupby("row").min()
