"""Labels written as numbers, booleans or words, as 1 for fraud, 0 for genuine and NaN for unknown."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fraudsel.core.errors import InputError
from fraudsel.core.roles import LABEL
from fraudsel.core.words import count
from fraudsel.data import cells as c
from fraudsel.data.cells import Cells, Intake, Mask, Positions, flag
from fraudsel.data.naming import fold, joined

_FRAUD = "1|true|t|yes|y|fraud|fraudulent|chargeback|fraude|oui|ja|si|sí|sim|wahr|vrai|verdadero|verdadeiro"
_GENUINE = (
    "0|false|f|no|n|genuine|legit|legitimate|normal|ok|valid|non|nein|nee|não|falsch|faux|falso|"
    "(?:no|not|non)[-_ ]?(?:fraud|fraudulent|chargeback)"
)
_UNKNOWN = ("", "unknown", "unlabelled", "unlabeled", "pending")


def word_of(written: str | None) -> str:
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", (written or "").strip().casefold())


def words_of(cells: Cells) -> tuple[list[str], Positions]:
    """The column's distinct words, and each row's place among them."""
    written, rows = c.distinct(c.filled_text(cells))
    return [word_of(value) for value in written.to_pylist()], rows


def meaning(written: str | None) -> float | None:
    """What a label says by itself, or None when only the user can tell.

    >>> [meaning(word) for word in ("Yes", "not fraud", "", "-1")]
    [1.0, 0.0, nan, None]
    """
    word = word_of(written)
    if word in _UNKNOWN:
        return np.nan
    return 1.0 if re.fullmatch(_FRAUD, word) else 0.0 if re.fullmatch(_GENUINE, word) else None


def is_binary(values: NDArray[Any]) -> bool:
    if values.dtype.kind in "iu":
        return bool(values.min(initial=0) >= 0 and values.max(initial=0) <= 1)
    return values.dtype.kind == "f" and bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def chosen(choice: str | None) -> set[str]:
    """The words that an option names."""
    words = set() if choice is None else {word_of(value) for value in (choice, *choice.split(","))}
    for same in ({"1", "true"}, {"0", "false"}):  # one export types as boolean what the next writes as digits
        words |= same if words & same else set()
    return words


def _needs_no_reading(name: str, cells: Cells, intake: Intake) -> bool:
    """Whether 0 and 1 already mean genuine and fraud."""
    if not c.is_number(cells) or not is_binary(values := c.to_numpy(cells)):
        return False
    frauds, unknown = chosen(intake.options.fraud_value), chosen(intake.options.unlabelled_value)
    if not unknown & {"0", "1"} and (not frauds or frauds & {"0", "1"} == {"1"}):
        return True
    if intake.schema is None or name != LABEL:
        return False
    if intake.read_before or fold(joined(intake.schema.columns.get("label", LABEL))) != fold(LABEL):
        return True
    # The raw column has the handbook's name too, so only its values can tell. Frauds are the fewer.
    if not any(word.lstrip("-").isdigit() for word in frauds | unknown):
        return True
    ones, zeros = (values == 1).sum(), (values == 0).sum()
    if 0 < ones <= zeros and "0" not in frauds | unknown:
        raise InputError(
            f"{LABEL} holds 0 and 1, and this model reads {intake.options.fraud_value} as fraud, so it is not clear "
            "whether these rows were read before. Give the raw rows, or pass these through as_transactions."
        )
    return bool(0 < ones <= zeros)


def labels(name: str, cells: Cells, intake: Intake) -> NDArray[Any]:
    unknown = np.zeros(len(cells), dtype=bool)
    # The reader's own output, saved as CSV, comes back as text.
    saved = intake.schema is not None and name == LABEL and c.is_text(cells)
    figures = c.cast(c.filled_text(cells), pa.float64()) if saved else cells
    if figures is not None and _needs_no_reading(name, figures, intake):
        values = c.to_numpy(figures)
    else:
        values, unknown = _from_words(name, cells, intake)
    if unknown.any():
        intake.note(
            f"In {name}, {intake.options.unlabelled_value} means not known: {count(int(unknown.sum()), 'row')}."
        )
    blank = np.isnan(values) & ~unknown
    if blank.any():
        rows = f"{name} is blank in {count(int(blank.sum()), 'row')}"
        if intake.options.blank_labels == "unknown":
            intake.note(
                f"{rows}: they count as history, and are neither trained on nor scored. "
                "If blank means genuine, say --blank-labels genuine."
            )
            return values.astype(np.float64, copy=False)
        intake.note(f"{rows}, taken as genuine.")
        values = np.where(blank, 0, values)
    return values if unknown.any() else values.astype(np.int64, copy=False)


def _from_words(name: str, cells: Cells, intake: Intake) -> tuple[NDArray[np.float64], Mask]:
    """The labels, and the rows that the user's own value marks as not known."""
    words, rows = words_of(cells)
    unknown = chosen(intake.options.unlabelled_value)
    if both := unknown & chosen(intake.options.fraud_value):
        raise InputError(f"{min(both)!r} is both fraud_value and unlabelled_value. Take it out of one.")
    marked = np.array([word in unknown for word in words], dtype=bool)[rows]
    words = ["" if word in unknown else word for word in words]
    if intake.options.fraud_value is not None:
        return _by_choice(name, words, intake.options.fraud_value, intake)[rows], marked
    meanings = [meaning(word) for word in words]
    if "f" in words and "t" not in words and set(words) - {"f", *_UNKNOWN}:
        meanings[words.index("f")] = None  # beside N or G it stands for fraud, not for false
    if None in meanings:
        intake.refuse(
            name,
            cells,
            np.array([sense is None for sense in meanings])[rows],
            f", which says neither fraud nor genuine (its values are {shown(words)}). "
            f"Correct it, or name the value that means fraud with {flag('fraud_value', 'VALUE')}, "
            f"or the one that means not known with {flag('unlabelled_value', 'VALUE')}.",
        )
    frauds = [word for word, sense in zip(words, meanings, strict=True) if sense == 1]
    if set(frauds) - {"1", "true", "fraud"}:
        intake.note(f"In {name}, {shown(frauds)} means fraud.")
    return np.array(meanings, dtype=np.float64)[rows], marked


def _by_choice(name: str, words: list[str], choice: str, intake: Intake) -> NDArray[np.float64]:
    frauds = chosen(choice)
    others = [word for word in words if word not in frauds and word not in _UNKNOWN]
    # Later rows may well hold no fraud.
    if intake.schema is None and not frauds.intersection(words) and len(set(others)) > 1:
        raise InputError(
            f"No {name} is {choice!r}: its values are {shown(others)}. "
            f"Name the one that means fraud with {flag('fraud_value', 'VALUE')}."
        )
    intake.note(f"In {name}, {choice!r} means fraud" + (f" and {shown(others)} genuine." if others else "."))
    return np.array([1.0 if word in frauds else np.nan if word in _UNKNOWN else 0.0 for word in words])


def shown(words: list[str]) -> str:
    return c.listing([repr(c.masked(word)) for word in sorted(set(words) - {""})], 6)
