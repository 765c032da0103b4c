"""The candidates of each table of the handbook."""

from collections.abc import Callable
from typing import Any

from fraudsel.core.errors import InputError, nearest
from fraudsel.estimators.names import make
from fraudsel.search.grid import Grid

ILLUSTRATIVE = "illustrative"
BASELINE = "Baseline"

_RATIOS = [0.01, 0.05, 0.1, 0.5, 1.0]


def _seeded(name: str, **params: Any) -> Any:
    return make(name, random_state=0, **params)


def _xgboost(**params: Any) -> Any:
    # The defaults of 2021. Today's bin the features, which hides the rare large amounts.
    return _seeded("xgboost", tree_method="exact", base_score=0.5, **params)


def _scaled(name: str, classifier: Any, **values: list[Any]) -> Grid:
    params = {f"clf__{param}": options for param, options in values.items()}
    return Grid(classifier, params, steps=[("scaler", make("standard_scaler"))], name=name)


def _sampled(name: str, params: dict[str, list[Any]] | None = None, **samplers: Any) -> Grid:
    return Grid(_seeded("tree", max_depth=5), params, steps=list(samplers.items()), name=name)


def _resampling() -> list[Grid]:
    return [
        _scaled(BASELINE, _seeded("tree"), max_depth=[5]),
        _sampled("SMOTE", {"sampler__sampling_strategy": _RATIOS}, sampler=_seeded("smote")),
        _sampled("RUS", {"sampler__sampling_strategy": _RATIOS}, sampler=_seeded("random_under")),
        _sampled(
            "Combined",
            {"sampler2__sampling_strategy": [0.1, 0.5, 1.0]},
            sampler1=_seeded("smote", sampling_strategy=0.1),
            sampler2=_seeded("random_under"),
        ),
    ]


def _illustrative() -> list[Grid]:
    return [
        _sampled(BASELINE),
        _sampled("ROS", sampler=_seeded("random_over", sampling_strategy=1)),
        _sampled("SMOTE", sampler=_seeded("smote", sampling_strategy=1)),
        _sampled("RUS", sampler=_seeded("random_under", sampling_strategy=1)),
        _sampled("ENN", sampler=make("enn", sampling_strategy="majority", n_neighbors=3)),
        _sampled(
            "Combined",
            sampler1=_seeded("smote", sampling_strategy=0.5),
            sampler2=_seeded("random_under", sampling_strategy=1),
        ),
    ]


def _model_selection() -> list[Grid]:
    sizes = [25, 50, 100]
    return [
        _scaled("Decision Tree", _seeded("tree"), max_depth=[*range(2, 11), 20, 50]),
        _scaled("Logistic Regression", _seeded("logistic_regression"), C=[0.1, 1, 10, 100]),
        _scaled("Random Forest", _seeded("forest"), max_depth=[5, 10, 20, 50], n_estimators=sizes),
        _scaled("XGBoost", _xgboost(), learning_rate=[0.1, 0.3], max_depth=[3, 6, 9], n_estimators=sizes),
    ]


def _cost_sensitive() -> list[Grid]:
    weights = [{0: weight} for weight in (0.01, 0.05, 0.1, 0.5, 1)]
    return [
        _scaled("Decision Tree", _seeded("tree", max_depth=5), class_weight=weights),
        _scaled("Logistic Regression", _seeded("logistic_regression", C=1), class_weight=weights),
    ]


def _ensembles() -> list[Grid]:
    bagged = {"estimator": _seeded("tree", max_depth=20), "n_estimators": 100, "bootstrap": True}
    forest = {"max_depth": 20, "n_estimators": 100}
    booster = _xgboost(learning_rate=0.3, max_depth=3, n_estimators=50)
    return [
        _scaled("Baseline Bagging", _seeded("bagging", **bagged)),
        _scaled("Baseline RF", _seeded("forest", **forest)),
        _scaled("Baseline XGBoost", booster),
        _scaled(
            "Balanced Bagging",
            _seeded("balanced_bagging", sampler=make("random_under"), **bagged),
            sampling_strategy=[0.02, *_RATIOS[1:]],
        ),
        _scaled(
            "Balanced RF",
            _seeded("balanced_forest", replacement=False, bootstrap=True, **forest),  # The defaults of 2021.
            sampling_strategy=_RATIOS,
        ),
        _scaled("Weighted XGBoost", booster, scale_pos_weight=[1, 5, 10, 50, 100]),
    ]


_TABLES: dict[str, Callable[[], list[Grid]]] = {
    "resampling": _resampling,
    ILLUSTRATIVE: _illustrative,
    "model-selection": _model_selection,
    "cost-sensitive": _cost_sensitive,
    "ensembles": _ensembles,
}
TABLES = tuple(_TABLES)


def grids(table: str) -> list[Grid]:
    """The grids of one table, a family each, ready for `select`.

    >>> [grid.name for grid in grids("resampling")]
    ['Baseline', 'SMOTE', 'RUS', 'Combined']
    """
    if table not in _TABLES:
        raise InputError(f"The handbook has no table {table!r}. {nearest(str(table), TABLES)}")
    return _TABLES[table]()
