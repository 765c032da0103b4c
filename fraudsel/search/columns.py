"""Which of the user's columns a model may see."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import pandas as pd

from fraudsel.core.errors import InputError, nearest
from fraudsel.core.roles import AMOUNT, FILE, ID, LABEL, LABEL_TIME, LINE, ROLES, TIME
from fraudsel.data import reading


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
