"""An estimator as plain data: for its name, its cache key, and building it again."""

import importlib
import inspect
import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator

from fraudsel.core.errors import InputError
from fraudsel.estimators.aliases import defaults_of
from fraudsel.estimators.kinds import ESTIMATOR_LIBRARIES, import_lightgbm, kind_of, parts_of

_LIBRARIES = (*ESTIMATOR_LIBRARIES, "numpy", "scipy", "builtins")
Steps = list[tuple[str, Any]]
# These change how a fit runs, never what it learns.
_INCIDENTAL = ("n_jobs", "verbose", "verbosity")
_HELPERS = ("sklearn.model_selection._split.", "sklearn.compose._column_transformer.make_column_selector")
_MAKE_SCORER = "sklearn.metrics.make_scorer"
# The public modules whose functions only compute, and so may be named by a stored recipe.
_FUNCTIONS = ("sklearn.feature_selection", "sklearn.metrics.pairwise", "sklearn.metrics")


def path_of(thing: Any) -> str:
    return f"{getattr(thing, '__module__', None) or 'numpy'}.{getattr(thing, '__qualname__', thing.__name__)}"


def _parameters(value: Any) -> dict[str, Any] | None:
    """What the value was made with, if it is an estimator, or a splitter or selector of scikit-learn's."""
    if hasattr(value, "get_params"):
        return None if type(value).__name__ == "FrozenEstimator" else dict(value.get_params(deep=False))
    if not path_of(type(value)).startswith(_HELPERS):
        return None
    known = vars(value) | getattr(value, "cvargs", {})
    names = inspect.signature(type(value)).parameters
    return {name: known[name] for name in names} if names.keys() <= known.keys() else None


def _function(function: Any) -> dict[str, Any]:
    recipe: dict[str, Any] = {"function": path_of(function)}
    if "<" in recipe["function"] and inspect.isfunction(function):
        # Lambdas and closures share a name, so their content tells them apart.
        code, cells = function.__code__, [cell.cell_contents for cell in function.__closure__ or ()]
        constants = [value for value in code.co_consts if not inspect.iscode(value)]
        recipe["state"] = joblib.hash(
            (code.co_code, code.co_names, repr((constants, cells, function.__defaults__)))
        )
    return recipe


def to_recipe(value: Any) -> Any:
    """JSON-plain data for an estimator or a parameter value. Parameters at their default are left out."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [to_recipe(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": to_recipe(list(value))}
    if isinstance(value, dict):
        return {"dict": sorted((to_recipe(list(pair)) for pair in value.items()), key=repr)}
    if inspect.isclass(value) or inspect.isroutine(value) or isinstance(value, np.ufunc):
        return _function(value)
    if kind_of(value) == "sklearn._Scorer":
        made = {"score_func": value._score_func, "response_method": value._response_method, **value._kwargs}
        made["greater_is_better"] = value._sign > 0
        return {"class": _MAKE_SCORER, "params": {name: to_recipe(one) for name, one in sorted(made.items())}}
    if (given := _parameters(value)) is not None:
        defaults = defaults_of(value)
        params = {
            name: to_recipe(one)
            for name, one in sorted(given.items())
            if name not in _INCIDENTAL and (name not in defaults or repr(one) != repr(defaults[name]))
        }
        recipe = {"class": path_of(type(value)), "params": params}
        if output := getattr(value, "_sklearn_output_config", {}).get("transform"):
            recipe["output"] = output
        # Classes made inside a function can share a name and differ.
        return recipe | ({"state": str(id(type(value)))} if "<" in recipe["class"] else {})
    plain = isinstance(value, np.ndarray | np.random.RandomState | range | slice)
    try:
        state = joblib.hash(value)
    except Exception:  # Anything may refuse to be pickled; it then equals only itself.
        state = str(id(value))
    return {"object": ("" if plain else "own.") + path_of(type(value)), "state": state}


def spell(recipe: Any) -> str:
    """A recipe as a Python user would write it.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> spell(to_recipe(DecisionTreeClassifier(max_depth=5, class_weight={0: 0.1})))
    'DecisionTreeClassifier(class_weight={0: 0.1}, max_depth=5)'
    """
    match recipe:
        case list():
            return f"[{', '.join(map(spell, recipe))}]"
        case {"tuple": items}:
            return f"({spell(items)[1:-1]}{',' * (len(items) == 1)})"
        case {"dict": pairs}:
            return "{" + ", ".join(f"{spell(key)}: {spell(value)}" for key, value in pairs) + "}"
        case {"class": path, "params": params}:
            inside = ", ".join(f"{name}={spell(value)}" for name, value in params.items())
            return f"{path.rpartition('.')[2]}({inside})"
        case {"function": path} | {"object": path}:
            return f"{path.rpartition('.')[2]}{'#' + recipe['state'][:6] if 'state' in recipe else ''}"
        case {"float": text}:
            return str(text)
    return repr(recipe)


def paths_in(recipe: Any) -> Iterator[str]:
    if isinstance(recipe, dict):
        for key, value in recipe.items():
            if key in ("class", "function", "object"):
                yield value
            else:
                yield from paths_in(list(value.values()) if key == "params" else value)
    elif isinstance(recipe, list):
        for item in recipe:
            yield from paths_in(item)


def own_code(recipe: Any) -> list[str]:
    """The classes and functions in a recipe that the user wrote."""
    return sorted({path for path in paths_in(recipe) if path.partition(".")[0] not in _LIBRARIES})


def own_objects(value: Any) -> Iterator[Any]:
    """The user's own classes and functions inside estimators or parameter values."""
    for part in parts_of(value):
        named = inspect.isclass(part) or inspect.isroutine(part)
        if named or hasattr(part, "get_params"):
            code = part if named else type(part)
            if path_of(code).partition(".")[0] not in _LIBRARIES:
                yield code


def as_key(recipe: Any) -> str:
    return json.dumps(recipe, sort_keys=True)


def library_estimator(path: str) -> type | None:
    """The estimator class at a path, if it belongs to a library that fraudsel builds on."""
    parts = path.split(".")
    if parts[0] not in ESTIMATOR_LIBRARIES or any(part.startswith("__") or "test" in part for part in parts):
        return None
    if parts[0] == "lightgbm":
        import_lightgbm()
    # A private module may have been renamed since the path was stored; its public parent keeps the class.
    for depth in range(len(parts) - 1, 0, -1):
        try:
            found = getattr(importlib.import_module(".".join(parts[:depth])), parts[-1])
        except ImportError, AttributeError:
            continue
        known = inspect.isclass(found) and (
            issubclass(found, BaseEstimator) or path_of(found).startswith(_HELPERS)
        )
        return found if known else None
    return None


def library_function(path: str) -> Any:
    """The function or number type at a path, if all it does is compute; else None.

    >>> library_function("numpy.log1p"), library_function("numpy.load")
    (<ufunc 'log1p'>, None)
    """
    module, _, name = path.rpartition(".")
    if module in ("numpy", "builtins"):
        found = vars(importlib.import_module(module)).get(name)
        number = inspect.isclass(found) and issubclass(found, np.number | int | float)
        return found if number or isinstance(found, np.ufunc) else None
    if public := next((one for one in _FUNCTIONS if f"{module}.".startswith(f"{one}.")), None):
        found = vars(importlib.import_module(public)).get(name)
        return found if inspect.isfunction(found) and not name.startswith("_") else None
    return None


def from_recipe(recipe: Any, trusted: Iterable[Any] = ()) -> Any:
    """Build a recipe again. It calls only library estimators and what the caller trusts."""
    known = {path_of(thing): thing for thing in trusted if not isinstance(thing, str)}

    def build(part: Any) -> Any:
        match part:
            case list():
                return [build(item) for item in part]
            case {"tuple": items}:
                return tuple(build(items))
            case {"dict": pairs}:
                return dict(build(pairs))
            case {"float": text}:
                return float(text)
            case {"function": path} if function := known.get(path) or library_function(path):
                return function
            case {"class": path, "params": params} if path == _MAKE_SCORER:
                return library_function(path)(**{name: build(value) for name, value in params.items()})
            case {"class": path, "params": params} if kind := known.get(path) or library_estimator(path):
                quiet = {"verbose": -1} if path.startswith("lightgbm.") else {}
                made = kind(**quiet, **{name: build(value) for name, value in params.items()})
                return made.set_output(transform=part["output"]) if "output" in part else made
            case dict():
                raise InputError(
                    f"The stored recipe uses {next(paths_in(part), '?')}, which fraudsel does not build on its "
                    "own. Keep it among the grids, or pass it in trusted=[...] (--plugin MODULE)."
                )
        return part

    return build(recipe)
