"""Fitted pipelines as bytes. Loading them runs no code from the bytes."""

import importlib
import inspect
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from sklearn.exceptions import InconsistentVersionWarning

from fraudsel.core.errors import InputError
from fraudsel.core.privacy import reason
from fraudsel.estimators.recipe import library_estimator, path_of

# What fitted library estimators are made of, beyond the types that skops trusts by itself.
_PARTS = {
    "collections.OrderedDict",
    "collections.defaultdict",
    "numpy.dtype",
    "lightgbm.basic.Booster",
    "xgboost.core.Booster",
}
_PART_MODULES = {
    "sklearn._loss._loss",
    "sklearn._loss.link",
    "sklearn._loss.loss",
    "sklearn.calibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor",
    "sklearn.metrics._dist_metrics",
    "sklearn.model_selection._split",
    "sklearn.neighbors._ball_tree",
    "sklearn.neighbors._kd_tree",
    "sklearn.neural_network._stochastic_optimizers",
    "sklearn.tree._tree",
    "sklearn.utils._bunch",
}


def _is_library_type(path: str) -> bool:
    module, _, name = path.rpartition(".")
    if module in _PART_MODULES:
        found = getattr(importlib.import_module(module), name, None)
        return inspect.isclass(found) and found.__module__ == module
    estimator = library_estimator(path)
    return path in _PARTS or (estimator is not None and path_of(estimator) == path)


def _skops() -> Any:
    return importlib.import_module("skops.io")  # Slow to import, and most calls never need it.


def dumps(pipelines: Sequence[Any]) -> bytes:
    try:
        return bytes(_skops().dumps(list(pipelines)))
    except Exception as error:  # skops has no one error for a type that it cannot write.
        raise InputError(
            f"The model cannot be stored without pickling it ({reason(error)}). Keep its fitted state in "
            "arrays, plain values and estimators, or select with refit=False."
        ) from error


def own_types(data: bytes) -> list[str]:
    """The types in a stored model that belong to none of the libraries."""
    return [path for path in _skops().get_untrusted_types(data=data) if not _is_library_type(path)]


def check_trust(paths: Iterable[str], trusted: Iterable[Any]) -> None:
    known = {thing if isinstance(thing, str) else f"{path_of(thing).removesuffix(thing.__qualname__)}{thing.__name__}"
             for thing in trusted}  # fmt: skip
    if unknown := [path for path in paths if path not in known]:
        raise InputError(
            f"The model is made of code that fraudsel does not know: {', '.join(unknown)}. If it is yours, "
            "pass it in trusted=[...], or name its module with --plugin."
        )


def loads(data: bytes, trusted: Iterable[Any]) -> list[Any]:
    check_trust(own_types(data), trusted)
    with warnings.catch_warnings():
        # The caller checks the loaded model's scores, which says more than a version number.
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        return list(_skops().loads(data, trusted=_skops().get_untrusted_types(data=data)))
