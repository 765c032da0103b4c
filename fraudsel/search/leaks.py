"""Columns that were filled in after the fraud was known."""

import numpy as np
import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.folds import Rows
from fraudsel.search.columns import matching

# A column gives the label away when some sign in it is this purely fraud, and marks this share of the frauds.
PURITY, COVERAGE, FEWEST_FRAUDS = 0.95, 0.25, 3


def _giveaway(column: pd.Series, label: np.ndarray) -> str | None:
    frauds = int(label.sum())
    filled = column.notna().to_numpy()
    values = pd.factorize(column)[0] + 1
    if column.dtype.kind in "biuf":
        marked = filled & (column != 0).to_numpy()
    else:
        # Text has its own ways to say "nothing here", so take whatever most genuine rows say.
        marked = filled & (values != np.bincount(values[~label], minlength=1).argmax())
    signs = {"being filled": filled.astype(int), "being set": marked.astype(int), "one of its values": values}
    for sign, groups in signs.items():
        rows, hits = np.bincount(groups), np.bincount(groups, weights=label)
        telling = (hits >= PURITY * rows) & (hits >= max(COVERAGE * frauds, FEWEST_FRAUDS))
        if telling.any():
            return f"{'being empty or zero' if telling[0] else sign} marks {hits[telling].max() / frauds:.0%}"
    return None


def suspects(tx, columns, plan):
    rows = plan.stage("validation")[0].train
    return {name: why for name in columns if (why := _giveaway(tx[name].iloc[rows.positions], rows.label))}


def refuse_leaks(tx, named, allow, rows) -> None:
    """Refuse the named columns that look filled in after the fraud was known."""
    if not isinstance(rows, Rows):
        named, rows = named.named, rows.stage("validation")[0].train
    allowed = {name for pattern in allow for name in matching(tx, pattern)}
    found = {
        name: _giveaway(tx[name].iloc[rows.positions], rows.label) for name in named if name not in allowed
    }
    if leaks := {name: why for name, why in found.items() if why}:
        listed = "; ".join(
            f"{name!r} ({why} of the frauds, and next to nothing else)" for name, why in leaks.items()
        )
        first = next(iter(leaks))
        raise InputError(
            f"These columns give the label away, so they were probably filled in afterwards: {listed}. "
            f"Leave them out (--exclude {first}, exclude=) or, if they are known at payment time, allow them "
            f"(--allow {first}, allow=)."
        )
