"""LightGBM and XGBoost models in those libraries' own formats, which outlast their Python attributes."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from fraudsel.estimators.kinds import import_lightgbm

# Scoring never calls an objective of the user's, so the file needs neither the function nor trust in it.
_OWN_OBJECTIVE = "custom"


class StoredBooster(BaseEstimator):
    """A booster's class, its parameters and, once fitted, its trees as LightGBM's text or XGBoost's JSON."""

    def __init__(self, kind: type, params: dict[str, Any], trees: str | None) -> None:
        self.kind, self.params, self.trees = kind, params, trees


def _library(kind: type) -> str | None:
    bases = {base.__name__: base.__module__.partition(".")[0] for base in kind.__mro__}
    return bases.get("LGBMClassifier") or bases.get("XGBClassifier")


def _freeze(part: Any) -> StoredBooster | None:
    library = _library(type(part))
    if library is None:
        return None
    booster, trees = getattr(part, "_Booster", None), None
    if booster is not None:
        trees = booster.model_to_string() if library == "lightgbm" else booster.save_raw("json").decode()
    # Read from its attributes, since a model from another release may lack some that get_params asks for.
    names = {*type(part)._get_param_names(), *vars(part).get("_other_params", ())}
    params = {name: value for name, value in vars(part).items() if name in names}
    params = params if library == "lightgbm" else part.get_params(deep=False)
    if callable(params.get("objective")):
        params["objective"] = _OWN_OBJECTIVE
    return StoredBooster(type(part), params, trees)


def _not_stored(*_: Any) -> None:
    raise TypeError("The booster's own objective was not stored. To fit it again, call run.refit(tx).")


def _thaw(part: Any) -> Any:
    if not isinstance(part, StoredBooster):
        return None
    if (library := _library(part.kind)) is None:
        raise ValueError(f"{part.kind.__name__} is not a booster")
    own = {"objective": _not_stored} if part.params.get("objective") == _OWN_OBJECTIVE else {}
    model = part.kind(**part.params | own)
    if part.trees is None:
        return model
    if library == "xgboost":
        model.load_model(bytearray(part.trees.encode()))
        return model
    lightgbm = import_lightgbm()
    # Its scikit-learn class cannot load a model. A toy fit sets whatever attributes this release expects.
    booster = lightgbm.Booster(model_str=part.trees)
    toy = lightgbm.LGBMClassifier(n_estimators=1, n_jobs=1, verbose=-1)
    blank = dict(vars(toy))
    toy.fit(np.zeros((2, booster.num_feature())), [0, 1], feature_name=booster.feature_name())
    fitted = {
        name: value for name, value in vars(toy).items() if name not in blank or value is not blank[name]
    }
    vars(model).update(fitted, _Booster=booster, _objective=model.objective or "binary")
    return model


def _swapped(part: Any, swap: Callable[[Any], Any]) -> Any:
    """A copy of nested estimators, in which ``swap`` has replaced each part that it has an answer for."""
    if (other := swap(part)) is not None:
        return other
    if type(part) in (list, tuple):
        return type(part)(_swapped(item, swap) for item in part)
    # scikit-learn also keeps estimators inside helpers of its own, as a calibrated classifier does.
    helper = type(part).__module__.startswith("sklearn.") and hasattr(part, "estimator")
    if helper or isinstance(part, dict | BaseEstimator):
        inside = part if isinstance(part, dict) else vars(part)
        changed = {name: _swapped(item, swap) for name, item in inside.items()}
        part = copy.copy(part)
        (part if isinstance(part, dict) else vars(part)).update(changed)
    return part


def frozen(pipelines: list[Any]) -> list[Any]:
    return list(_swapped(pipelines, _freeze))


def thawed(pipelines: list[Any]) -> list[Any]:
    return list(_swapped(pipelines, _thaw))
