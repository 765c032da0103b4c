"""Samplers, scalers and classifiers by short name: all that a config file can ask for."""

import importlib
import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

from fraudsel.core.errors import InputError, import_extra, nearest
from fraudsel.estimators.aliases import XGBOOST_ALIASES, lightgbm_parameters
from fraudsel.estimators.kinds import import_lightgbm

# Short name: the class, and the parameters that the name implies.
_BUILT_IN: dict[str, tuple[str, dict[str, Any]]] = {
    "random_over": ("imblearn.over_sampling.RandomOverSampler", {}),
    "smote": ("imblearn.over_sampling.SMOTE", {}),
    "borderline_smote": ("imblearn.over_sampling.BorderlineSMOTE", {}),
    "svm_smote": ("imblearn.over_sampling.SVMSMOTE", {}),
    "kmeans_smote": ("imblearn.over_sampling.KMeansSMOTE", {}),
    "smote_nc": ("imblearn.over_sampling.SMOTENC", {"categorical_features": "auto"}),
    "smote_n": ("imblearn.over_sampling.SMOTEN", {}),
    "adasyn": ("imblearn.over_sampling.ADASYN", {}),
    "random_under": ("imblearn.under_sampling.RandomUnderSampler", {}),
    "near_miss_1": ("imblearn.under_sampling.NearMiss", {"version": 1}),
    "near_miss_2": ("imblearn.under_sampling.NearMiss", {"version": 2}),
    "near_miss_3": ("imblearn.under_sampling.NearMiss", {"version": 3}),
    "enn": ("imblearn.under_sampling.EditedNearestNeighbours", {}),
    "tomek_links": ("imblearn.under_sampling.TomekLinks", {}),
    "cluster_centroids": ("imblearn.under_sampling.ClusterCentroids", {}),
    "smote_enn": ("imblearn.combine.SMOTEENN", {}),
    "smote_tomek": ("imblearn.combine.SMOTETomek", {}),
    "size_sampler": ("fraudsel.estimators.samplers.SizeSampler", {}),
    "multiple_smote": ("fraudsel.estimators.samplers.MultipleSMOTE", {}),
    "percent_sampler": ("fraudsel.estimators.samplers.PercentSampler", {}),
    "lu_sampler": ("fraudsel.estimators.samplers.LUSampler", {}),
    "missing_first": ("fraudsel.estimators.samplers.MissingFirstUnderSampler", {}),
    "standard_scaler": ("sklearn.preprocessing.StandardScaler", {}),
    "robust_scaler": ("sklearn.preprocessing.RobustScaler", {}),
    "min_max_scaler": ("sklearn.preprocessing.MinMaxScaler", {}),
    "scale_continuous": ("fraudsel.estimators.scaling.ContinuousScaler", {}),
    "tree": ("sklearn.tree.DecisionTreeClassifier", {}),
    "forest": ("sklearn.ensemble.RandomForestClassifier", {}),
    "extra_trees": ("sklearn.ensemble.ExtraTreesClassifier", {}),
    "bagging": ("sklearn.ensemble.BaggingClassifier", {}),
    "logistic_regression": ("sklearn.linear_model.LogisticRegression", {}),
    "linear_svc": ("sklearn.svm.LinearSVC", {}),
    "naive_bayes": ("sklearn.naive_bayes.GaussianNB", {}),
    "knn": ("sklearn.neighbors.KNeighborsClassifier", {}),
    "mlp": ("sklearn.neural_network.MLPClassifier", {}),
    "hist_gradient_boosting": ("sklearn.ensemble.HistGradientBoostingClassifier", {}),
    "lightgbm": ("lightgbm.LGBMClassifier", {"verbose": -1}),
    "xgboost": ("xgboost.XGBClassifier", {}),
    "balanced_bagging": ("imblearn.ensemble.BalancedBaggingClassifier", {}),
    "balanced_forest": ("imblearn.ensemble.BalancedRandomForestClassifier", {}),
    "easy_ensemble": ("imblearn.ensemble.EasyEnsembleClassifier", {}),
    "rus_boost": ("imblearn.ensemble.RUSBoostClassifier", {}),
}
_PLUGINS: dict[str, Callable[..., Any]] = {}

# Parameters that hold an estimator, for which a bare short name will do.
_NESTED = {"clf", "estimator", "sampler", "smote", "enn", "tomek"}
_BY_CLASS = {"class_weight", "sampling_strategy", "shrinkage"}
_TUPLES = {"hidden_layer_sizes", "feature_range", "quantile_range"}
# LightGBM's parameters that read or write a file, or join other machines, by their main names.
_OUTSIDE = re.compile(
    r"file|machine|_model|_port$|^(config|task|data|valid|output_result|save_binary|snapshot_freq|time_out)$"
)


def names() -> list[str]:
    """Every short name, the plugins' last."""
    return [*_BUILT_IN, *_PLUGINS]


def make(name: str, **params: Any) -> Any:
    """A new estimator from its short name or class name, with parameters as a config file gives them.

    >>> make("Near-Miss-2")
    NearMiss(version=2)
    >>> make("bagging", estimator={"name": "tree", "class_weight": {"0": 0.1}})
    BaggingClassifier(estimator=DecisionTreeClassifier(class_weight={0: 0.1}))
    """
    short = _short_name(name)
    if short is None:
        raise InputError(
            f"No sampler, scaler or classifier is called {name!r}. {nearest(str(name), names())} "
            "Your own can be registered in a module given with --plugin."
        )
    defaults: dict[str, Any] = {}
    if short in _PLUGINS:
        factory = _PLUGINS[short]
    else:
        path, defaults = _BUILT_IN[short]
        module, _, title = path.rpartition(".")
        factory = getattr(_library(module), title)
    # A plugin's parameters are its own affair, but for those that it hands on unseen.
    own = _named_parameters(factory) if short in _PLUGINS else []
    values = {key: (_mend if key in own else setting)(key, value) for key, value in params.items()}
    for key in values:
        check_parameter(factory, key)
    try:
        estimator = factory(**{**defaults, **values})
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot build {short}: {error}") from error
    return estimator


def setting(param_name: str, value: Any) -> Any:
    """One value from a config file, as the estimator wants it. Refuses what would reach a file or a network.

    >>> setting("clf__class_weight", {"0": 0.05}), setting("clf__max_depth", "none")
    ({0: 0.05}, None)
    """
    leaf = param_name.rpartition("__")[2]
    # A grid can swap the classifier too, so any parameter may end up as LightGBM's.
    # A Pipeline's "memory" is a folder of pickles that it loads.
    if leaf == "memory" or _OUTSIDE.search(lightgbm_parameters().get(leaf, "")):
        raise InputError(
            f"The parameter {param_name!r} reads or writes files or opens connections, which a config "
            "file may not ask for. Remove it, or build the estimator in Python."
        )
    # LightGBM joins its parameters into one string of key=value, where these could bring in others.
    if not leaf.isidentifier() or "=" in param_name or _holds_equals_sign(value):
        raise InputError(
            f"Cannot use {param_name!r} = {value!r}: a parameter's name is one word, and its value holds "
            'no "=". Give an estimator as a table, such as {name = "tree", max_depth = 20}.'
        )
    return _mend(leaf, value)


def check_parameter(factory: Callable[..., Any], param: str) -> None:
    """Refuse a parameter that a class lacks. The two boosters would take any name, and ignore a typo."""
    known = _named_parameters(factory)
    library = str(getattr(factory, "__module__", "")).partition(".")[0]
    if library == "lightgbm":
        known += lightgbm_parameters()
    elif library == "xgboost":
        known += [*factory().get_params(), *XGBOOST_ALIASES]
    elif any(p.kind is p.VAR_KEYWORD for p in inspect.signature(factory).parameters.values()):
        return
    if param not in known:
        hint = nearest(param, known) if known else "It takes none."
        raise InputError(f"{getattr(factory, '__name__', factory)} has no parameter {param!r}. {hint}")


def register(name: str, factory: Callable[..., Any]) -> None:
    """Give your own estimator class, or a function that builds an estimator, a short name."""
    if not isinstance(name, str) or not _spelling(name) or not callable(factory):
        raise InputError(f"register takes a name and a class or function, and got {name!r} and {factory!r}.")
    if (taken := _short_name(name)) not in (None, name) or taken in _BUILT_IN:
        raise InputError(f"The name {name!r} already stands for {taken}. Register yours under another.")
    _PLUGINS[name] = factory


def registered_types() -> list[type]:
    """The classes that plugins registered, which count as trusted when a model is loaded."""
    return list(dict.fromkeys(factory for factory in _PLUGINS.values() if isinstance(factory, type)))


def _library(module: str) -> Any:
    if module == "xgboost":
        return import_extra(module, module)
    return import_lightgbm() if module == "lightgbm" else importlib.import_module(module)


def _spelling(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def _short_name(name: Any) -> str | None:
    spellings = [(short, short) for short in names()]
    for short, (path, _) in _BUILT_IN.items():
        title = path.rpartition(".")[2]
        spellings += [(title, short), (title.removesuffix("Classifier"), short)]
    return next((short for word, short in spellings if _spelling(word) == _spelling(str(name))), None)


def _named_parameters(factory: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(factory).parameters.values()
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def _holds_equals_sign(value: Any) -> bool:
    if isinstance(value, Mapping):
        # A nested estimator is checked when it is made.
        return "name" not in value and _holds_equals_sign(list(value.items()))
    if isinstance(value, list | tuple):
        return any("=" in str(item) for item in value if isinstance(item, str | list | tuple | Mapping))
    return isinstance(value, str) and "=" in value


def _mend(param: str, value: Any) -> Any:
    """Make up for what TOML lacks: None, tuples, integer keys and objects."""
    if isinstance(value, str):
        if value.lower() == "none" and param != "metric":  # LightGBM's metric takes the word itself.
            return None
        return make(value) if param in _NESTED and value != "passthrough" else value
    if isinstance(value, Mapping) and "name" in value:
        return make(**value)
    if isinstance(value, Mapping) and param in _NESTED:
        raise InputError(f'The table for {param} needs a name, as in {{name = "tree", max_depth = 20}}.')
    if isinstance(value, Mapping) and param in _BY_CLASS:
        if strays := [key for key in value if str(key) not in ("0", "1")]:
            raise InputError(f"The keys of {param} are 0 (genuine) and 1 (fraud), and it has {strays[0]!r}.")
        return {int(key): item for key, item in value.items()}
    if param == "sampling_strategy" and type(value) is int:
        return float(value)
    return tuple(value) if param in _TUPLES and isinstance(value, list) else value
