"""What a worker does: fit the pipelines of one task, each shared step once, and predict."""

import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from fraudsel.core.arrays import Floats
from fraudsel.core.privacy import reason
from fraudsel.estimators.ensembles import BAGGED, LIGHTGBM, XGBOOST, first_members, size_of
from fraudsel.estimators.recipe import ESTIMATOR_LIBRARIES, Steps, as_key, library_of, path_of, to_recipe
from fraudsel.estimators.samplers import resample
from fraudsel.metrics import Predictions


@dataclass(frozen=True)
class Chain:
    """A candidate's steps, as a worker runs them."""

    name: str
    steps: Steps

    @cached_property
    def size(self) -> int | None:
        return size_of(self.steps[-1][1])

    @cached_property
    def keys(self) -> list[str]:
        """One per step. Chains share work for as long as their keys agree."""
        recipes = [to_recipe(step) for _, step in self.steps]
        if self.size:
            recipes[-1]["params"]["n_estimators"] = "any"
        return [as_key(recipe) for recipe in recipes]


@dataclass(frozen=True)
class Fitted:
    """``seconds`` counts shared steps in full: it is what the candidate would cost alone."""

    name: str
    predictions: list[Predictions] = field(default_factory=list)
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    failure: str | None = None


@dataclass(frozen=True)
class State:
    """The rows after some steps, and the transformers fitted on the way."""

    X: Any
    y: Any
    targets: Sequence[Any] = ()
    fitted: tuple[tuple[str, Any], ...] = ()
    seconds: float = 0.0
    notes: tuple[str, ...] = ()


@contextmanager
def _noting(notes: list[str]) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        yield
    if any(issubclass(warning.category, ConvergenceWarning) for warning in caught):
        notes.append("A solver stopped before it converged")


def _private(step: Any, X: Any) -> Any:
    """The rows are shared, so a step that might write to them gets a copy."""
    careful = library_of(step) in ESTIMATOR_LIBRARIES and not hasattr(step, "func")
    nested = step.get_params().items()
    writes = any((name.endswith("copy") and value is False) or callable(value) or
                 (hasattr(value, "fit") and library_of(value) not in ESTIMATOR_LIBRARIES)
                 for name, value in nested)  # fmt: skip
    return X if careful and not writes else X.copy()


def advance(state: State, name: str, step: Any, *, last: bool = False) -> State:
    """Fit one step on the training rows. A sampler changes those alone; a transformer, the targets too."""
    start, notes, step = time.perf_counter(), list(state.notes), clone(step)
    X, y, targets, fitted = _private(step, state.X), state.y, state.targets, (*state.fitted, (name, step))
    with _noting(notes):
        if last:
            step.fit(X, y)
        elif hasattr(step, "fit_resample"):
            X, y, passed = resample(step, X, y)
            fitted = state.fitted
            if passed:
                notes.append(f"{type(step).__name__} passed the rows through, as they already had its ratio")
        else:
            X = step.fit_transform(X, y) if hasattr(step, "fit_transform") else step.fit(X, y).transform(X)
            targets = [step.transform(_private(step, target)) for target in targets]
    return State(X, y, targets, fitted, state.seconds + time.perf_counter() - start, tuple(notes))


def _fraud_column(values: Any) -> Floats:
    array: Floats = np.asarray(values, dtype=float)
    return array[:, 1] if array.ndim == 2 and array.shape[1] == 2 else array.ravel()


def ranking_score(model: Any, X: Any, *, prefer_probability: bool = False) -> Floats:
    methods = ("decision_function", "predict_proba")[:: -1 if prefer_probability else 1]
    return _fraud_column(next(getattr(model, name) for name in methods if hasattr(model, name))(X))


def predict(model: Any, X: Any, **options: Any) -> Predictions:
    """The three responses that scorers ask for. The ranking score prefers decision_function, as they do."""
    probability = (
        _fraud_column(both := model.predict_proba(X, **options)) if hasattr(model, "predict_proba") else None
    )
    score = (
        _fraud_column(model.decision_function(X, **options))
        if hasattr(model, "decision_function")
        else probability
    )
    if score is None or len(score) != len(X) or not np.isfinite(score).all():
        raise ValueError("the classifier did not give one finite score per row")
    if type(model) in (*BAGGED, DecisionTreeClassifier) or path_of(type(model)) in (LIGHTGBM, XGBOOST):
        decision = both[:, 1] > both[:, 0]  # Their predict() would work the probabilities out again.
    elif hasattr(model, "predict"):
        decision = np.asarray(model.predict(X, **options)) == 1
    else:
        decision = score > (0.5 if score is probability else 0)
    return Predictions(score, decision, probability)


def _finish(chains: Sequence[Chain], state: State) -> Iterator[Fitted]:
    full = max(chain.size or 1 for chain in chains)
    name, classifier = next(chain for chain in chains if (chain.size or 1) == full).steps[-1]
    done = advance(state, name, classifier, last=True)
    for chain in chains:
        start, size, model = time.perf_counter(), chain.size or 1, done.fitted[-1][1]
        model, options = (model, {}) if size == full else first_members(model, size)
        with _noting([]):
            made = [predict(model, _private(classifier, target), **options) for target in done.targets]
        seconds = state.seconds + (done.seconds - state.seconds) * size / full + time.perf_counter() - start
        yield Fitted(chain.name, made, seconds, done.notes)


def _walk(chains: Sequence[Chain], depth: int, state: State) -> Iterator[Fitted]:
    branches: dict[tuple[str, bool], list[Chain]] = {}
    for chain in chains:
        branches.setdefault((chain.keys[depth], len(chain.steps) == depth + 1), []).append(chain)
    for (_, last), branch in branches.items():
        try:
            if last:
                yield from list(_finish(branch, state))
                continue
            after = advance(state, *branch[0].steps[depth])
        except Exception as error:  # A candidate may fail in any way; the others go on.
            yield from (Fitted(chain.name, failure=reason(error)) for chain in branch)
        else:
            yield from _walk(branch, depth + 1, after)


def fit_each(chains: Sequence[Chain], train: State, *targets: pd.DataFrame) -> Iterator[Fitted]:
    with threadpool_limits(1):
        yield from _walk(chains, 0, replace(train, targets=targets))


def fit_all(chains: Sequence[Chain], train: State, *targets: pd.DataFrame) -> list[Fitted]:
    return list(fit_each(chains, train, *targets))


def fit_steps(steps: Steps, state: State) -> State:
    """Fit one pipeline and keep it. Samplers are not kept: they play no part in scoring, and hold rows."""
    with threadpool_limits(1):
        for i, (name, step) in enumerate(steps):
            state = advance(state, name, step, last=i == len(steps) - 1)
    return state
