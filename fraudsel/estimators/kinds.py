"""Telling estimators apart by name, so that no library is imported only to be ruled out."""

import importlib
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from fraudsel.core.errors import InputError

ESTIMATOR_LIBRARIES = ("sklearn", "imblearn", "lightgbm", "xgboost", "fraudsel")
LIGHTGBM, XGBOOST = "lightgbm.LGBMClassifier", "xgboost.XGBClassifier"


def _short(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}.{kind.__name__}"


def kind_of(thing: Any) -> str:
    """The library and the class.

    >>> from sklearn.svm import LinearSVC
    >>> kind_of(LinearSVC()), is_a(LinearSVC(), "sklearn.ClassifierMixin")
    ('sklearn.LinearSVC', True)
    """
    return _short(type(thing))


def is_a(thing: Any, *kinds: str) -> bool:
    return any(_short(base) in kinds for base in type(thing).__mro__)


def library_of(thing: Any) -> str:
    return kind_of(thing).partition(".")[0]


def parts_of(value: Any) -> Iterator[Any]:
    """An estimator, and every value among its parameters, however deep."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parts_of(item)
        return
    yield value
    if hasattr(value, "get_params") and not isinstance(value, type):
        yield from parts_of(value.get_params(deep=False))
    elif kind_of(value) == "sklearn._Scorer":
        yield value._score_func


def import_lightgbm() -> ModuleType:
    """LightGBM, or the mend for the one system library that its wheels do not bring."""
    try:
        return importlib.import_module("lightgbm")
    except OSError as error:
        raise InputError(
            f"LightGBM cannot be loaded ({error}). It needs the system's OpenMP library. Install it with "
            "`apt-get install libgomp1` (Debian, Ubuntu), `dnf install libgomp` (Fedora, Red Hat), "
            "`brew install libomp` (macOS), or Microsoft's Visual C++ Redistributable (Windows)."
        ) from error
