"""Which column holds which role: by the user's word or the handbook's name. Anything else is a suggestion."""

import re
import shlex
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from fraudsel.core.errors import InputError, nearest
from fraudsel.core.roles import ROLES
from fraudsel.data import cells as c
from fraudsel.data.cells import Cells
from fraudsel.data.labels import meaning

Columns = Mapping[str, str | Sequence[str]]

_JOINABLE = ("time", "label_time")
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][A-Za-z]{3,}[- ,]+\d{2,4}|[A-Za-z]{3,} \d\d?,? \d{4}"
_CLOCK = r"\d\d?:\d\d.*"
_TIME_WORDS = r"time|date|when|\bts\b|\bdt\b|\bat\b|\bday\b"
_ABOUT_A_FRAUD = r"\b(reason|code|type|scenario|category|amount|amt|fee|id)\b"
# For each role, patterns over the words of a name, the surest first. A column goes to the first role it fits.
_HINTS = {
    "label_time": [r"label|chargeback|cbk|dispute|report|fraud"],
    "time": [r"(trans|tx|event|purchase).*(time|date)", _TIME_WORDS, ""],
    "label": [r"fraud|cbk|chargeback|label", r"class|target|outcome|exited|churn|\by\b"],
    "amount": [r"amount|\bamt\b", r"price|value|total|\bsum\b|betrag|montant|importe|valor"],
    "card": [
        r"\b(card|cc) ?(id|num|no|hash|token|$)|\bpan\b",
        r"\b(cust\w*|user|account|client|entity) ?(id|num|no|$)",
    ],
    "terminal": [r"\b(terminal|merchant|store|shop|pos|seller) ?(id|num|no|name|$)"],
    "id": [r"^(trans\w*|tx|txn|event|order|payment)? ?(id|ref|reference)$"],
}  # fmt: skip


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
        if isinstance(given, list | tuple) and len(given) != 1 and (role not in _JOINABLE or not given):
            raise InputError(
                f"The {role} role is given {len(given)} columns. Name one: only times are joined."
            )
    return mapping


@dataclass(frozen=True)
class Wanted:
    """The columns that a reading asks each file for."""

    columns: Columns
    keep: Sequence[str] | None = None
    optional: Collection[str] = ()
    """Mapped roles that a file may lack."""

    def spelled(self, role: str, names: Collection[str] = ()) -> list[str]:
        given = self.columns.get(role, ROLES[role])
        if not isinstance(given, str):
            return list(given)
        return given.split("+") if role in _JOINABLE and find(given, names) is None else [given]

    def role_names(self, names: Collection[str] = ()) -> set[str]:
        return {fold(name) for role in ROLES for name in self.spelled(role, names)}

    def among(self, names: Sequence[str]) -> list[str]:
        if self.keep is None:
            return list(names)
        exact = self.role_names(names) | {fold(name) for name in self.keep}
        patterns = [fold(pattern) for pattern in self.keep]
        return [n for n in names if fold(n) in exact or any(fnmatchcase(fold(n), p) for p in patterns)]

    def resolve(self, names: Collection[str], place: str) -> dict[str, list[str]]:
        """Each role's columns among these names."""
        resolved: dict[str, list[str]] = {}
        for role in (*self.columns, *(role for role in ROLES if role not in self.columns)):
            spelled = self.spelled(role, names)
            found = [name for name in (find(part, names) for part in spelled) if name is not None]
            if twice := [name for name in found if f"{name} (2)" in names]:
                raise InputError(f"Two columns of {place} are called {twice[0]}. Rename or remove one.")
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


def _mostly(sample: Cells, pattern: str) -> bool:
    return sample is not None and len(sample) > 0 and bool(c.matches(sample, pattern).mean() > 0.5)


def sample_of(cells: Cells) -> Cells:
    return c.filled_text(cells.slice(0, 1000)).drop_null()


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower().strip()


def could_hold(role: str, name: str, sample: Cells) -> bool:
    """Whether a column's first values fit a role. An unread column has only its name to go by."""
    timely = bool(re.search(_TIME_WORDS, _words(name)))
    if sample is None or not len(sample):
        return timely == (role in _JOINABLE)
    dated = _mostly(sample, f"(?:{_DATE}).*") or (timely and _mostly(sample, r"[12]\d{7,18}(?:\.\d+)?"))
    if role in _JOINABLE or dated:
        return dated and role in _JOINABLE
    values = set(sample.to_pylist())
    yes_or_no = all(meaning(value) is not None for value in values)
    if role == "label" and re.search(_ABOUT_A_FRAUD, _words(name)):
        return False
    if role == "label" or (yes_or_no and len(sample) > 2):
        return role == "label" and (yes_or_no or len(values) <= 3)
    return _mostly(sample, r".*\d.*") if role == "amount" else role != "id" or len(values) > len(sample) / 2


def guess(samples: Mapping[str, Cells], roles: Collection[str]) -> dict[str, str]:
    """Likely columns for these roles, from their names and first values."""
    free, guessed = dict(samples), {}
    for role in (role for role in _HINTS if role in roles):
        fitting = (n for hint in _HINTS[role] for n in free if re.search(hint, _words(n)))
        if (name := next((n for n in fitting if could_hold(role, n, free[n])), None)) is None:
            continue
        guessed[role] = name
        if role == "time" and _mostly(free[name], _DATE):
            clocks = [other for other in free if _mostly(free[other], _CLOCK)]
            guessed[role] = "+".join([name, *clocks[:1]])
        del free[name]
    return {role: guessed[role] for role in ROLES if role in guessed}


def flags(mapping: Mapping[str, str]) -> str:
    return " ".join(f"--column {shlex.quote(f'{role}={name}')}" for role, name in mapping.items())
