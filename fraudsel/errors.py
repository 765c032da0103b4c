"""The one error that means "mend your input", and helpers that word it."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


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
