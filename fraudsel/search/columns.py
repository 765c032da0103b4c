"""Which of the user's columns a model may see."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from fraudsel.data import reading
from fraudsel.errors import InputError, nearest
from fraudsel.folds import Rows
from fraudsel.roles import AMOUNT, FILE, ID, LABEL, LABEL_TIME, LINE, ROLES, TIME

# A column gives the label away when some sign in it is this purely fraud, and marks this share of the frauds.
PURITY, COVERAGE, FEWEST_FRAUDS = 0.95, 0.25, 3


def with_text_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns such as 0 and 1 become "0" and "1", which patterns, estimators and JSON all take."""
    return frame if all(isinstance(name, str) for name in frame.columns) else frame.rename(columns=str)


def matching(tx: pd.DataFrame, pattern: str) -> list[str]:
    """The columns that a name or a pattern stands for. A pattern skips the roles, the amount aside."""
    aliases = {str(own).strip().lower(): ROLES[role] for role, own in reading(tx).columns.items()}
    lowered = pattern.strip().lower()
    if pattern in tx.columns:
        return [pattern]
    if exact := [name for name in tx.columns if str(name).lower() == lowered or name == aliases.get(lowered)]:
        return exact
    if not set(pattern) & set("*?["):
        return []
    free = [name for name in tx.columns if name == AMOUNT or name not in ROLES.values()]
    return [
        name for name in free if tx[name].dtype.kind not in "Mm" and fnmatchcase(str(name).lower(), lowered)
    ]


def _matches(tx: pd.DataFrame, patterns: Iterable[str], built: Sequence[str], option: str) -> list[str]:
    found: list[str] = []
    for pattern in patterns:
        own = matching(tx, pattern)
        made = [name for name in built if fnmatchcase(name.lower(), pattern.lower())]
        if not own and not made and not (option == "exclude" and matching_unread(tx, pattern)):
            known = [*map(str, tx.columns), *reading(tx).unread, *built]
            raise InputError(
                f"{option} names {pattern!r}, which matches no column. {nearest(pattern, known)}"
            )
        found += own + made
    return list(dict.fromkeys(found))


def matching_unread(tx: pd.DataFrame, pattern: str) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for name in reading(tx).unread)


def choose(
    tx: pd.DataFrame, built: Sequence[str], features: Sequence[str], exclude: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The built features and the named columns to use. A built feature replaces a column of its name."""
    dropped = _matches(tx, exclude, built, "exclude")
    named = [name for name in _matches(tx, features, built, "features") if name not in (*built, *dropped)]
    for name in named:
        if name in (LABEL, LABEL_TIME, ID, TIME) or tx[name].dtype.kind in "Mm":
            raise InputError(
                f"{name!r} is a label, an id or a date, so it cannot be a feature. Leave it out."
            )
    kept = [name for name in built if name not in dropped]
    if not kept and not named:
        raise InputError(
            "There is no feature to learn from: none can be built from the mapped roles, and none is named. "
            """Name columns with --feature NAME, or all of them with --feature '*' (features=["*"])."""
        )
    return kept, named


def unused(tx: pd.DataFrame, used: Sequence[str]) -> list[str]:
    skip = {*used, *ROLES.values(), FILE, LINE}
    return [str(name) for name in dict.fromkeys([*tx.columns, *reading(tx).unread]) if name not in skip]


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


def refuse_leaks(tx: pd.DataFrame, named: Sequence[str], allow: Sequence[str], rows: Rows) -> None:
    """Refuse the named columns that look filled in after the fraud was known."""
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
