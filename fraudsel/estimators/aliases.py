"""The boosters' several spellings of one parameter. Given two, they drop one without a word."""

import functools
import inspect
from collections.abc import Collection
from typing import Any

from fraudsel.core.errors import InputError
from fraudsel.estimators.kinds import LIGHTGBM, XGBOOST, import_lightgbm, is_a

XGBOOST_ALIASES = {
    "eta": "learning_rate", "lambda": "reg_lambda", "alpha": "reg_alpha", "min_split_loss": "gamma",
    "seed": "random_state", "nthread": "n_jobs", "num_boost_round": "n_estimators",
}  # fmt: skip


@functools.cache
def lightgbm_parameters() -> dict[str, str]:
    """The main name for each name that LightGBM takes."""
    aliases = import_lightgbm().basic._ConfigAliases._get_all_param_aliases()
    return {alias: main for main in sorted(aliases) for alias in aliases[main]}


def defaults_of(thing: Any) -> dict[str, Any]:
    """The parameters that its class and bases name, and their defaults."""
    return _defaults(thing.__class__)


@functools.cache
def _defaults(kind: type) -> dict[str, Any]:
    inits = [vars(base)["__init__"] for base in reversed(kind.__mro__) if "__init__" in vars(base)]
    return {name: p.default for init in inits for name, p in inspect.signature(init).parameters.items()}


def spelt_once(booster: Any, searched: Collection[str] = ()) -> Any:
    """The booster with one spelling of each parameter: the class's own, if it has one. Any other step as it is.

    A name in ``searched`` overrides its other spellings, as it would override itself.

    >>> from lightgbm import LGBMClassifier
    >>> spelt_once(LGBMClassifier(learning_rate=0.3, eta=0.5, num_iterations=7), searched=["eta"])
    LGBMClassifier(learning_rate=0.5, n_estimators=7)
    """
    if not is_a(booster, LIGHTGBM, XGBOOST):
        return booster
    main = lightgbm_parameters() if is_a(booster, LIGHTGBM) else XGBOOST_ALIASES
    params, defaults = booster.get_params(deep=False), defaults_of(booster)
    spellings: dict[str, list[str]] = {}
    for name in params:
        spellings.setdefault(main.get(name, name), []).append(name)
    if not (doubled := [names for names in spellings.values() if len(names) > 1]):
        return booster
    for names in doubled:
        given = [name for name in names if name not in defaults or repr(params[name]) != repr(defaults[name])]
        given = [name for name in names if name in searched] or given
        if len({repr(params[name]) for name in given}) > 1:
            raise InputError(
                f"{given[0]} and {given[1]} are two names for one parameter of {type(booster).__name__}, and "
                "they differ. Give only one of them."
            )
        value, kept = params[given[0]], next((name for name in names if name in defaults), given[0])
        params = {name: old for name, old in params.items() if name not in names} | {kept: value}
    return type(booster)(**params)
