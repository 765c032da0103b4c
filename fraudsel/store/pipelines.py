"""Fitted pipelines as bytes. Loading them runs no code from the bytes."""

import importlib
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from sklearn.exceptions import InconsistentVersionWarning

from fraudsel.core.errors import InputError
from fraudsel.core.privacy import reason
from fraudsel.estimators.recipe import library_estimator, library_function, path_of
from fraudsel.store import boosters

# What fitted library estimators are made of, beyond the types that skops trusts by itself.
_PARTS = {
    "collections.OrderedDict",
    "collections.defaultdict",
    "numpy.dtype",
    "builtins.range",
    "functools.partial",  # The function inside it is judged by its own name.
    "sklearn.utils.validation.check_array",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    "lightgbm.basic.Booster",
    "xgboost.core.Booster",
}
# Their classes and functions only compute. Elsewhere, scikit-learn has some that read, write or download files.
_PART_MODULES = (
    "sklearn._loss.",
    "sklearn.calibration.",
    "sklearn.compose.",
    "sklearn.ensemble.",
    "sklearn.feature_selection.",
    "sklearn.gaussian_process.kernels.",
    "sklearn.metrics.",
    "sklearn.model_selection._split.",
    "sklearn.neighbors.",
    "sklearn.neural_network.",
    "sklearn.tree._tree.",
    "sklearn.utils._bunch.",
    "sklearn.utils._metadata_requests.",
    "scipy.interpolate._bsplines.",
    "scipy.sparse._csr.",
)


def _is_library_type(path: str) -> bool:
    module, _, name = path.rpartition(".")
    if path.startswith(_PART_MODULES) and ".tests" not in path:
        try:
            return getattr(importlib.import_module(module), name).__module__ == module  # type: ignore[no-any-return]
        except ImportError, AttributeError:
            return False
    estimator = library_estimator(path)
    return (
        path in _PARTS
        or library_function(path) is not None
        or (estimator is not None and path_of(estimator) == path)
    )


def _skops() -> Any:
    return importlib.import_module("skops.io")  # Slow to import, and most calls never need it.


def dumps(pipelines: Sequence[Any]) -> bytes:
    try:
        return bytes(_skops().dumps(boosters.frozen(list(pipelines))))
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
        loaded = list(_skops().loads(data, trusted=_skops().get_untrusted_types(data=data)))
    # Format 1 holds boosters with the attributes of the release that fitted them.
    return boosters.thawed(boosters.frozen(loaded))
