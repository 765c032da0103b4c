"""An estimator as plain data: for its name, its cache key, and building it again."""

import importlib
import inspect
import json
import math
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator

from fraudsel.core.errors import InputError

ESTIMATOR_LIBRARIES = ("sklearn", "imblearn", "lightgbm", "xgboost", "fraudsel")
_LIBRARIES = (*ESTIMATOR_LIBRARIES, "numpy", "scipy", "builtins")
Steps = list[tuple[str, Any]]
# These change how a fit runs, never what it learns.
_INCIDENTAL = ("n_jobs", "verbose", "verbosity")


def path_of(thing: Any) -> str:
    return f"{getattr(thing, '__module__', None) or 'numpy'}.{getattr(thing, '__qualname__', thing.__name__)}"


def library_of(thing: Any) -> str:
    return type(thing).__module__.partition(".")[0]


@cache
def _defaults(kind: type) -> dict[str, str]:
    inits = [vars(base)["__init__"] for base in reversed(kind.__mro__) if "__init__" in vars(base)]
    return {name: repr(p.default) for init in inits for name, p in inspect.signature(init).parameters.items()}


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
    if hasattr(value, "get_params") and type(value).__name__ != "FrozenEstimator":
        defaults = _defaults(type(value))  # type: ignore[arg-type]
        params = {
            name: to_recipe(given)
            for name, given in sorted(value.get_params(deep=False).items())
            if name not in _INCIDENTAL and repr(given) != defaults.get(name)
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
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from own_objects(item)
    elif inspect.isclass(value) or inspect.isroutine(value):
        if path_of(value).partition(".")[0] not in _LIBRARIES:
            yield value
    elif hasattr(value, "get_params"):
        yield from own_objects([type(value), value.get_params(deep=False)])


def as_key(recipe: Any) -> str:
    return json.dumps(recipe, sort_keys=True)


def library_estimator(path: str) -> type | None:
    """The estimator class at a path, if it belongs to a library that fraudsel builds on."""
    parts = path.split(".")
    if parts[0] not in ESTIMATOR_LIBRARIES or any(part.startswith("__") or "test" in part for part in parts):
        return None
    # A private module may have been renamed since the path was stored; its public parent keeps the class.
    for depth in range(len(parts) - 1, 0, -1):
        try:
            found = getattr(importlib.import_module(".".join(parts[:depth])), parts[-1])
        except (ImportError, AttributeError):
            continue
        return found if inspect.isclass(found) and issubclass(found, BaseEstimator) else None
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
            case {"function": path} if path in known:
                return known[path]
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
