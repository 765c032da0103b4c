"""The one error that means "mend your input", and helpers that word it."""

import difflib
import importlib
from collections.abc import Iterable
from numbers import Integral
from types import ModuleType

MAX_DAYS = 3660


class InputError(ValueError):
    """Data or settings that fraudsel cannot use. The message names the cause and the mend."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice closest to a mistyped word, or else lists the choices.

    >>> nearest("metrcs", ["metrics", "folds"])
    "Did you mean 'metrics'?"
    """
    by_lower = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[close[0]]!r}?"
    return f"Choose from: {', '.join(by_lower.values())}."


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs the package {module}, which is not installed. "
            f'In the fraudsel checkout, run: pip install ".[{extra}]"'
        ) from error


def whole_number(name: str, value: object, least: int = 1, most: int = MAX_DAYS) -> int:
    """The value as an int, if it is a whole number within the bounds.

    >>> whole_number("delay_days", 7.5, least=0)
    Traceback (most recent call last):
    fraudsel.core.errors.InputError: delay_days is 7.5. It must be a whole number from 0 to 3,660.
    """
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} is {value!r}. It must be a whole number from {least:,} to {most:,}.")
    return int(value)
