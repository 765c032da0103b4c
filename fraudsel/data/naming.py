"""Which column holds which role: by the user's word or the handbook's name."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from fraudsel.core.errors import InputError, nearest
from fraudsel.core.roles import RATE, ROLES, TABLE
from fraudsel.data import cells as c

Columns = Mapping[str, str | Sequence[str]]


@lru_cache(maxsize=4096, typed=True)
def fold(name: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(name)).replace("\ufeff", "").split()).casefold()


def tidy(header: Iterable[object]) -> list[str]:
    """Names without stray spaces, and distinct.

    >>> tidy([" amount ", "note", "note", ""])
    ['amount', 'note', 'note (2)', 'column 4']
    """
    names: dict[str, None] = {}
    for place, written in enumerate(header, 1):
        name = first = " ".join(str(written).split()) or f"column {place}"
        repeat = 1
        while name in names:
            repeat += 1
            name = f"{first} ({repeat})"
        names[name] = None
    return list(names)


def find(name: str, names: Collection[str]) -> str | None:
    """The column of this name, in any letter case."""
    wanted = fold(name)
    return name if name in names else next((other for other in names if fold(other) == wanted), None)


def joined(names: str | Sequence[object]) -> str:
    """A role's columns as one name, such as date+hour."""
    return names if isinstance(names, str) else "+".join(map(str, names))


def checked(columns: Columns | None) -> dict[str, str | list[str]]:
    """The user's mapping in JSON's types."""
    if columns is not None and not isinstance(columns, Mapping):
        raise InputError(f'columns is {columns!r}. It must map roles to names, like {{"card": "pan"}}.')
    mapping: dict[str, str | list[str]] = {}
    for role, given in (columns or {}).items():
        if role not in ROLES:
            raise InputError(
                f"{role!r} is not a role: write ROLE=NAME, the role first. {nearest(str(role), ROLES)}"
            )
        mapping[role] = [str(name) for name in given] if isinstance(given, list | tuple) else str(given)
        if isinstance(given, list | tuple) and len(given) != 1 and not (given and TABLE[role].joinable):
            raise InputError(f"The {role} role is given {len(given)} columns. Name one.")
    return mapping


@dataclass(frozen=True)
class Wanted:
    """The columns that a reading asks each file for."""

    columns: Columns
    keep: Sequence[str] | None = None
    optional: Collection[str] = ()
    """Mapped roles that a file may lack."""
    again: bool = False
    """The rows may have been read before, so the handbook's name stands in for a mapped one that is absent."""

    def spelled(self, role: str, names: Collection[str] = ()) -> list[str]:
        given = self.columns.get(role, ROLES[role])
        parts = [given] if isinstance(given, str) else list(given)
        if isinstance(given, str) and "+" in given and TABLE[role].joinable and find(given, names) is None:
            parts = given.split("+")
        stands_in = self.again and ROLES[role] in names and not all(find(part, names) for part in parts)
        return [ROLES[role]] if stands_in else parts

    def role_names(self, names: Collection[str] = ()) -> set[str]:
        return {fold(name) for role in ROLES for name in self.spelled(role, names)}

    def among(self, names: Sequence[str]) -> list[str]:
        if self.keep is None:
            return list(names)
        exact = self.role_names(names) | {fold(name) for name in (*self.keep, RATE)}
        patterns = [fold(pattern) for pattern in self.keep]
        return [n for n in names if fold(n) in exact or any(fnmatchcase(fold(n), p) for p in patterns)]

    def resolve(self, names: Collection[str], place: str) -> dict[str, list[str]]:
        """Each role's columns among these names."""
        resolved: dict[str, list[str]] = {}
        for role in (*self.columns, *(role for role in ROLES if role not in self.columns)):
            spelled = self.spelled(role, names)
            found = [name for name in (find(part, names) for part in spelled) if name is not None]
            if twice := [name for name in found if f"{name} (2)" in names]:
                raise InputError(
                    f"Two columns of {place} are called {c.masked(twice[0])}. Rename or remove one."
                )
            if len(found) == len(spelled):
                if role in self.columns or not any(found[0] in taken for taken in resolved.values()):
                    resolved[role] = found
            elif role in self.columns and role not in self.optional:
                lacking = next(part for part in spelled if find(part, names) is None)
                raise InputError(
                    f"There is no column {lacking!r} in {place} for the {role} role. "
                    + nearest(lacking, [c.masked(name) for name in names])
                )
        return resolved


def words_in(name: str) -> str:
    """A name as the roles' hints see it.

    >>> words_in("cardNumber_2")
    'card number 2'
    """
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower().strip()
