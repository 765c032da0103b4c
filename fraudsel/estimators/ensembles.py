"""Ensembles whose first n members equal an n-member fit, so one fit serves every smaller size."""

import copy
from typing import Any

from imblearn.ensemble import BalancedBaggingClassifier, BalancedRandomForestClassifier
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier

from fraudsel.estimators.recipe import path_of

BAGGED = (
    RandomForestClassifier,
    ExtraTreesClassifier,
    BaggingClassifier,
    BalancedBaggingClassifier,
    BalancedRandomForestClassifier,
)
LIGHTGBM, XGBOOST = "lightgbm.sklearn.LGBMClassifier", "xgboost.sklearn.XGBClassifier"
# With any of these, later rounds change earlier trees, or something other than n_estimators sets the size.
_ENTANGLED = ("early_stop", "callbacks", "num_iter", "n_iter", "num_tree", "round", "max_iter", "warm_start")


def size_of(classifier: Any) -> int | None:
    """The number of members, if a larger fit can stand in for this one."""
    if type(classifier) not in BAGGED and path_of(type(classifier)) not in (LIGHTGBM, XGBOOST):
        return None
    params = classifier.get_params(deep=False)
    booster = {params.get(name) for name in ("boosting_type", "boosting", "boost", "booster")}
    if booster - {None, "gbdt", "gbtree"} or not isinstance(params["random_state"], int):
        return None
    if any(value and word in name for name, value in params.items() for word in _ENTANGLED):
        return None
    size = params["n_estimators"]
    return size if isinstance(size, int) and size > 0 else None


def first_members(fitted: Any, size: int) -> tuple[Any, dict[str, Any]]:
    """The model, and the arguments of its predict methods, that use only the first members."""
    kind = path_of(type(fitted))
    if kind == LIGHTGBM:
        return fitted, {"num_iteration": size}
    if kind == XGBOOST:
        return fitted, {"iteration_range": (0, size)}
    smaller = copy.copy(fitted)
    smaller.n_estimators, smaller.estimators_ = size, fitted.estimators_[:size]
    if hasattr(fitted, "estimators_features_"):
        smaller.estimators_features_ = fitted.estimators_features_[:size]
    return smaller, {}
