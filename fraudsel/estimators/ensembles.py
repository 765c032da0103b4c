"""What ensembles allow without changing a number: one fit for every smaller size, and more than one core."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from fraudsel.estimators.kinds import LIGHTGBM, XGBOOST, kind_of
from fraudsel.estimators.responses import BAGGED, FORESTS, from_both_classes, predict
from fraudsel.metrics.inputs import Predictions

# With any of these, later rounds change earlier trees, or something other than n_estimators sets the size.
_ENTANGLED = ("early_stop", "callbacks", "num_iter", "n_iter", "num_tree", "round", "max_iter", "warm_start")


def _is_plain(params: dict[str, Any]) -> bool:
    boosting = {params.get(name) for name in ("boosting_type", "boosting", "boost", "booster")}
    return boosting <= {None, "gbdt", "gbtree"} and isinstance(params["random_state"], int)


def size_of(classifier: Any) -> int | None:
    """The number of members, if the first members of a larger fit equal this one."""
    if kind_of(classifier) not in (*BAGGED, LIGHTGBM, XGBOOST):
        return None
    params = classifier.get_params(deep=False)
    if not _is_plain(params) or any(
        value and word in name for name, value in params.items() for word in _ENTANGLED
    ):
        return None
    size = params["n_estimators"]
    return size if isinstance(size, int) and size > 0 else None


def can_spread(classifier: Any) -> bool:
    """Whether ``n_jobs`` speeds up its fit and changes nothing else."""
    if kind_of(classifier) != LIGHTGBM:
        return kind_of(classifier) in FORESTS
    params = classifier.get_params()
    # GOSS samples each thread's rows apart, and linear trees add up by thread.
    by_thread = params.get("data_sample_strategy") == "goss" or params.get("linear_tree")
    promised = params.get("deterministic") and params.get("force_col_wise")
    return bool(promised and _is_plain(params) and not by_thread and not params.get("use_quantized_grad"))


def _growing_forest(forest: Any, X: Any, sizes: list[int]) -> Iterator[Predictions]:
    """The forest's own sum over its trees, read on the way."""
    X = validate_data(
        forest, X, reset=False, dtype=np.float32, accept_sparse="csr", ensure_all_finite="allow-nan"
    )
    total = np.zeros((X.shape[0], forest.n_classes_))
    for size, tree in enumerate(forest.estimators_, 1):
        total += tree.predict_proba(X, check_input=False)
        if size in sizes:
            yield from_both_classes(total / size)


def _first_members(fitted: Any, X: Any, size: int) -> Predictions:
    if kind_of(fitted) == LIGHTGBM:
        return predict(fitted, X, num_iteration=size)
    if kind_of(fitted) == XGBOOST:
        return predict(fitted, X, iteration_range=(0, size))
    smaller = copy.copy(fitted)
    smaller.n_estimators, smaller.estimators_ = size, fitted.estimators_[:size]
    smaller.estimators_features_ = fitted.estimators_features_[:size]
    return predict(smaller, X)


def predict_sizes(fitted: Any, X: Any, sizes: Iterable[int | None]) -> dict[int | None, Predictions]:
    """The predictions of a fit of each size, from the largest. The size None is the classifier as it is."""
    if not (ascending := sorted({size for size in sizes if size})):
        return {None: predict(fitted, X)}
    if kind_of(fitted) in FORESTS:
        return dict(zip(ascending, _growing_forest(fitted, X, ascending), strict=True))
    return {size: _first_members(fitted, X, size) for size in ascending}
