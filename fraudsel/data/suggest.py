"""Which columns probably hold the roles that are not mapped, by their names and their values."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudsel.core.errors import InputError
from fraudsel.core.roles import TABLE, TIME_WORDS, Role
from fraudsel.core.schema import ReadOptions
from fraudsel.data import cells as c
from fraudsel.data import labels, numbers, status, typed
from fraudsel.data.cells import Cells, Intake, Origin
from fraudsel.data.naming import joined, words_in

_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][A-Za-z]{3,}[- ,]+\d{2,4}|[A-Za-z]{3,} \d\d?,? \d{4}"
_EPOCH = r"1\d{9}(?:\d{3}){0,3}(?:\.\d+)?|(?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6})?"
_CLOCK = r"\d\d?:\d\d.*"


def _sample(cells: Cells) -> Cells:
    """Filled values from all over the column, however few of its rows have one."""
    return c.filled_text(
        c.spaced(cells.drop_null() if cells.null_count > len(cells) / 2 else cells)
    ).drop_null()


def _mostly(sample: Cells, pattern: str) -> bool:
    return len(sample) > 0 and bool(c.matches(sample, pattern).mean() > 0.5)


def is_dated(name: str, cells: Cells) -> bool:
    timely = bool(re.search(TIME_WORDS, words_in(name)))
    if c.is_number(cells) and not timely:
        return False
    sample = _sample(cells)
    return _mostly(sample, rf"(?:{_DATE})(?:[ T,_:].*)?") or (timely and _mostly(sample, _EPOCH))


def _fits(role: Role, name: str, cells: Cells, intake: Intake) -> bool:
    """Whether the values are of the role's kind. Columns that are blank or the same throughout say nothing."""
    if c.is_number(cells) and not any(hint and re.search(hint, words_in(name)) for hint in role.hints):
        return False
    if (role.kind == "time") != is_dated(name, cells):
        return False
    rows = c.filled_text(c.spaced(cells))
    if role.kind == "time":
        return not role.filled or bool(rows.null_count < 0.1 * len(rows))
    sample = rows.drop_null()
    values = len(pc.unique(sample))
    words = [labels.word_of(word) for word in pc.unique(sample).to_pylist()] if values <= 30 else []
    if role.kind == "label":
        return 0 < values <= 3 or (bool(words) and None not in map(labels.meaning, words))
    if role.kind == "status":
        return bool(words) and _says_declined(name, words)
    if len(sample) <= len(rows) / 2:
        return False
    if role.kind == "currency":
        return _mostly(sample, rf"[A-Za-z]{{3}}|\d{{3}}|{numbers.CURRENCY_SIGN}")
    if len(sample) > 2 and (values == 1 or (words and status.is_boolean(words))):
        return False
    if role.kind == "id":
        return values > len(sample) / 2 if role.filled else not _mostly(sample, r"-?\d+\.\d*[1-9]\d*")
    return numbers.looks_numeric(sample, intake) and not _mostly(sample, r"-?0*[.,]?0*")


def _says_declined(name: str, words: list[str]) -> bool:
    """A flag needs a name that says so. Words need both outcomes, and must be mostly known."""
    if status.is_boolean(words):
        return bool(re.search(TABLE["declined"].hints[0], words_in(name))) and any(map(status.meaning, words))
    meanings = [status.meaning(word) for word in words if not status.is_boolean([word])]
    return True in meanings and False in meanings and meanings.count(None) <= len(words) / 2


def _accepted(role: Role, columns: list[Cells], intake: Intake) -> bool:
    """Whether the reader takes every value. Where only the order of day and month is in doubt, it will ask."""
    for day_first in (intake.options.day_first, True):
        trial = Intake(intake.options.replace(day_first=day_first), intake.origin)
        try:
            values = typed.parse(role, "", columns, trial)
        except InputError:
            continue
        if role.kind == "label":
            return bool(0 < np.nansum(values) < len(values))
        return role.name != "id" or len(pc.unique(pa.array(values))) == len(values)
    return False


def _candidates(role: Role, columns: Mapping[str, Cells]) -> Iterator[str]:
    for hint in role.hints:
        yield from (
            n for n in columns if re.search(hint, words_in(n)) and not re.search(role.avoid, words_in(n))
        )


def guess(columns: Mapping[str, Cells], roles: Collection[str], *, sure: bool = False) -> dict[str, str]:
    """Likely columns for these roles. To be ``sure``, each is read in full as the reader would read it."""
    free, guessed = dict(columns), {}
    intake = Intake(ReadOptions(), Origin(index=range(max(map(len, columns.values()), default=0))))
    for role in (role for role in TABLE.values() if role.name in roles):
        for name in dict.fromkeys(_candidates(role, free)):
            if not _fits(role, name, free[name], intake):
                continue
            names = [name, *_clocks(name, free)] if role.name == "time" else [name]
            if not sure or _accepted(role, [free[one] for one in names], intake):
                guessed[role.name] = joined(names)
                free = {other: cells for other, cells in free.items() if other not in names}
                break
    return guessed


def unread_roles(glimpses: Mapping[str, Cells], mapped: Collection[str]) -> dict[str, str]:
    """The roles that unread columns seem to hold. A currency matters only where there are several."""
    found = guess(glimpses, [role for role in TABLE if role not in mapped])
    several = "currency" in found and len(pc.unique(_sample(glimpses[found["currency"]]))) > 1
    return {role: name for role, name in found.items() if role != "currency" or several}


def _clocks(day: str, columns: Mapping[str, Cells]) -> list[str]:
    """The column with the time of day, for one that has only days."""
    if not _mostly(_sample(columns[day]), rf"(?:{_DATE})(?: 00:00:00[.0]*)?|\d{{8}}"):
        return []
    named = [name for name, cells in columns.items() if name != day and not c.is_number(cells)]
    return [name for name in named if _mostly(_sample(columns[name]), _CLOCK)][:1]


def flags(mapping: Mapping[str, str], flag: str = "--column") -> str:
    return " ".join(f"{flag} {shlex.quote(f'{role}={name}')}" for role, name in mapping.items())
