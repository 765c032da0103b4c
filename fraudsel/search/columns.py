"""Which of the user's columns a model may see."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import pandas as pd

from fraudsel.core.arrays import is_text
from fraudsel.core.errors import InputError, nearest
from fraudsel.core.privacy import masked
from fraudsel.core.roles import AMOUNT, CARD, CURRENCY, FILE, LINE, RESERVED, ROLES, TERMINAL
from fraudsel.data import reading

# The roles that describe a payment as it is made. The others say when, which, or what became of it.
_KNOWN_AT_PAYMENT = (AMOUNT, CARD, TERMINAL, CURRENCY)
_DATE = r"\d{4}-\d\d-\d\d|\d\d?[/.-]\d\d?[/.-]\d{4}(?!\d)"


def is_pattern(name: str) -> bool:
    return bool(set(name) & set("*?["))


def fitting(names: Iterable[str], patterns: Iterable[str]) -> list[str]:
    """The names that fit any of the patterns, in any letter case."""
    lowered = [pattern.strip().lower() for pattern in patterns]
    return [name for name in names if any(fnmatchcase(name.lower(), pattern) for pattern in lowered)]


def _holds_dates(column: pd.Series) -> bool:
    """As dates, or as text. Every later row would bring a value that the model has never seen."""
    if not is_text(column) or column.dtype.kind in "Mm":
        return column.dtype.kind in "Mm"
    sample = column.iloc[:: max(len(column) // 1000, 1)].dropna().astype(str)
    return len(sample) > 0 and bool(sample.str.match(_DATE).all())


def matching(tx: pd.DataFrame, pattern: str, never: Sequence[str] = ()) -> list[str]:
    """The columns that a name or a pattern stands for. A pattern skips ``never``, and the roles but the amount."""
    if pattern in tx.columns:
        return [pattern]
    aliases = {str(own).strip().lower(): ROLES[role] for role, own in reading(tx).columns.items()}
    lowered = pattern.strip().lower()
    if exact := [name for name in tx.columns if name.lower() == lowered or name == aliases.get(lowered)]:
        return exact
    free = [name for name in tx.columns if name not in never and (name == AMOUNT or name not in RESERVED)]
    return [name for name in fitting(free, [pattern]) if not _holds_dates(tx[name])]


def _unknown(tx: pd.DataFrame, option: str, pattern: str, built: Sequence[str] = ()) -> InputError:
    known = [*map(masked, [*tx.columns, *reading(tx).unread]), *built]
    return InputError(f"{option} names {pattern!r}, which matches no column. {nearest(pattern, known)}")


def find(tx: pd.DataFrame, option: str, patterns: Iterable[str]) -> list[str]:
    """The columns that an option names."""
    found = {pattern: matching(tx, pattern) for pattern in patterns}
    if unknown := [pattern for pattern, names in found.items() if not names]:
        raise _unknown(tx, option, unknown[0])
    return list(dict.fromkeys(name for names in found.values() for name in names))


def excluded(
    tx: pd.DataFrame, built: Sequence[str], exclude: Sequence[str], *, more_to_come: bool
) -> set[str]:
    """With ``more_to_come``, a pattern may be meant for the features of an entity that is yet to be found."""
    dropped: set[str] = set()
    for pattern in exclude:
        found = [*matching(tx, pattern), *fitting([*built, *reading(tx).unread], [pattern])]
        if not found and not (more_to_come and is_pattern(pattern)):
            raise _unknown(tx, "exclude", pattern, built)
        dropped.update(found)
    return dropped


def named(
    tx: pd.DataFrame, built: Sequence[str], features: Sequence[str], baselines: Sequence[str]
) -> list[str]:
    """The user's columns that ``features`` names. A built feature replaces a column of its name."""
    chosen: list[str] = []
    for pattern in features:
        if not (found := matching(tx, pattern, never=baselines)) and not fitting(built, [pattern]):
            raise _unknown(tx, "features", pattern, built)
        chosen += [name for name in found if name not in built]
    return list(dict.fromkeys(chosen))


def refuse_unusable(tx: pd.DataFrame, names: Iterable[str]) -> None:
    for name in names:
        if (name in RESERVED and name not in _KNOWN_AT_PAYMENT) or tx[name].dtype.kind in "Mm":
            raise InputError(
                f"{name!r} is a label, an id, a date or an outcome, so it cannot be a feature. Leave it out."
            )


def unused(tx: pd.DataFrame, used: Iterable[str]) -> list[str]:
    skip = {*used, *RESERVED, FILE, LINE}
    return [name for name in dict.fromkeys([*tx.columns, *reading(tx).unread]) if name not in skip]
