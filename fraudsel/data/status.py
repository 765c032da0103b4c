"""Whether a payment was declined, from a boolean or from its status in words."""

import re

import numpy as np

from fraudsel.core.errors import InputError
from fraudsel.core.roles import DECLINED
from fraudsel.data import labels
from fraudsel.data.cells import Cells, Intake, Mask, flag

# What these have in common is that no money moved, so no chargeback can follow.
_DECLINED = re.compile(
    r"declin|refus|block|fail|reject|den(?:y|ied)|cancel|void|expired|error|abandon|insufficient|do.not.hono|"
    r"\b(?:un|not[-_ ]?)(?:approv|authori|success|paid|accept|captur)"
)
_PASSED = re.compile(
    r"approv|captur|settle|succe|paid|complet|authori[sz]|accept|allow|pass|clear|process|post|refund|revers|"
    r"charge|disput|pending|received|review|held|hold|sale|purchase|payment|^ok$|^$"
)
# A payment whose refund or chargeback failed did itself go through.
_STANDS = re.compile(r"refund|charge.?back|disput|revers|\b(?:un|not[-_ ]?)(?:declin|block|refus|reject)")
_YES, _NO = ("1", "true", "t", "yes", "y"), ("0", "false", "f", "no", "n")


def meaning(word: str) -> bool | None:
    """Whether a status means declined, or None when only the user can tell.

    >>> [meaning(word) for word in ("refused", "not authorised", "refund failed", "settled", "05")]
    [True, True, False, False, None]
    """
    if word in _YES or word in _NO:
        return word in _YES
    if _DECLINED.search(word) and not _STANDS.search(word):
        return True
    return False if _PASSED.search(word) or _STANDS.search(word) else None


def is_boolean(words: list[str]) -> bool:
    return set(words) <= {*_YES, *_NO, ""}


def declined(name: str, cells: Cells, intake: Intake) -> Mask:
    words, rows = labels.words_of(cells)
    choice, mend = labels.chosen(intake.options.declined_value), flag("declined_value", "VALUE")
    if intake.schema is not None and name == DECLINED and set(words) <= {"0", "1", "true", "false", ""}:
        choice = set()  # The reader's own output.
    meanings = [word in choice if choice else meaning(word) for word in words]
    if None in meanings:
        intake.refuse(
            name,
            cells,
            np.array([sense is None for sense in meanings])[rows],
            f", which says neither declined nor approved (its values are {labels.shown(words)}). "
            f"Name those that mean declined, with commas between: {mend}.",
        )
    if choice and intake.schema is None and not any(meanings) and len(set(words) - {""}) > 1:
        raise InputError(
            f"No {name} is {intake.options.declined_value!r}: its values are {labels.shown(words)}. "
            f"Name those that mean declined with {mend}."
        )
    if any(meanings) and not is_boolean(words):
        refusals = [word for word, sense in zip(words, meanings, strict=True) if sense]
        intake.note(f"In {name}, {labels.shown(refusals)} means declined.")
    declined: Mask = np.array(meanings, dtype=bool)[rows]
    return declined
