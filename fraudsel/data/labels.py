"""Labels written as numbers, booleans or words, as 1 for fraud, 0 for genuine and NaN for unknown."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fraudsel.core.errors import InputError
from fraudsel.data import cells as c
from fraudsel.data.cells import Cells, Intake
from fraudsel.data.options import flag

_FRAUD = "1|true|t|yes|y|fraud|fraudulent|chargeback|fraude|oui|ja|si|sí|sim|wahr|vrai|verdadero|verdadeiro"
_GENUINE = (
    "0|false|f|no|n|genuine|legit|legitimate|normal|ok|valid|non|nein|nee|não|falsch|faux|falso|"
    "(?:no|not|non)[-_ ]?(?:fraud|fraudulent|chargeback)"
)
_UNKNOWN = ("", "unknown", "unlabelled", "unlabeled", "pending")


def _word(written: str | None) -> str:
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", (written or "").strip().casefold())


def meaning(written: str | None) -> float | None:
    """What a label says by itself, or None when only the user can tell.

    >>> [meaning(word) for word in ("Yes", "not fraud", "", "-1")]
    [1.0, 0.0, nan, None]
    """
    word = _word(written)
    if word in _UNKNOWN:
        return np.nan
    return 1.0 if re.fullmatch(_FRAUD, word) else 0.0 if re.fullmatch(_GENUINE, word) else None


def is_binary(values: NDArray[Any]) -> bool:
    if values.dtype.kind in "iu":
        return bool(values.min(initial=0) >= 0 and values.max(initial=0) <= 1)
    return values.dtype.kind == "f" and bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def labels(name: str, cells: Cells, intake: Intake) -> NDArray[Any]:
    values = c.to_numpy(cells) if c.is_number(cells) and intake.options.fraud_value is None else None
    if values is None or not is_binary(values):
        values = _from_words(name, cells, intake)
    blank = np.isnan(values)
    if blank.any():
        rows = f"{name} is blank in {c.count(int(blank.sum()), 'row')}"
        if intake.options.blank_labels == "unknown":
            intake.note(
                f"{rows}: they count as history, and are neither trained on nor scored. "
                "If blank means genuine, say --blank-labels genuine."
            )
            return values.astype(np.float64, copy=False)
        intake.note(f"{rows}, taken as genuine.")
        values = np.nan_to_num(values)
    return values.astype(np.int64, copy=False)


def _from_words(name: str, cells: Cells, intake: Intake) -> NDArray[np.float64]:
    written, rows = c.distinct(c.filled_text(cells))
    words = [_word(value) for value in written.to_pylist()]
    if intake.options.fraud_value is not None:
        return _by_choice(name, words, intake.options.fraud_value, intake)[rows]
    meanings = [meaning(word) for word in words]
    if "f" in words and "t" not in words and set(words) - {"f", *_UNKNOWN}:
        meanings[words.index("f")] = None  # beside N or G it stands for fraud, not for false
    if None in meanings:
        intake.refuse(
            name,
            cells,
            np.array([sense is None for sense in meanings])[rows],
            f", which says neither fraud nor genuine (its values are {_shown(words)}). "
            f"Correct it, or name the value that means fraud with {flag('fraud_value', 'VALUE')}.",
        )
    frauds = [word for word, sense in zip(words, meanings, strict=True) if sense == 1]
    if set(frauds) - {"1", "true", "fraud"}:
        intake.note(f"In {name}, {_shown(frauds)} means fraud.")
    return np.array(meanings, dtype=np.float64)[rows]


def _by_choice(name: str, words: list[str], choice: str, intake: Intake) -> NDArray[np.float64]:
    chosen = {_word(value) for value in (choice, *choice.split(","))}
    for same in ({"1", "true"}, {"0", "false"}):  # one export types as boolean what the next writes as digits
        chosen |= same if chosen & same else set()
    others = [word for word in words if word not in chosen and word not in _UNKNOWN]
    if not chosen.intersection(words) and len(set(others)) > 1:
        raise InputError(
            f"No {name} is {choice!r}: its values are {_shown(others)}. "
            f"Name the one that means fraud with {flag('fraud_value', 'VALUE')}."
        )
    intake.note(f"In {name}, {choice!r} means fraud" + (f" and {_shown(others)} genuine." if others else "."))
    return np.array([1.0 if word in chosen else np.nan if word in _UNKNOWN else 0.0 for word in words])


def _shown(words: list[str]) -> str:
    return c.listing([repr(c.masked(word)) for word in sorted(set(words) - {""})], 6)
