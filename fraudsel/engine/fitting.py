"""What a worker does: fit one step on some rows, and predict."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.base import clone

from fraudsel.core.arrays import Floats
from fraudsel.core.privacy import reason
from fraudsel.engine.threads import UNCONVERGED, noting
from fraudsel.estimators.ensembles import predict_sizes
from fraudsel.estimators.kinds import ESTIMATOR_LIBRARIES, LIGHTGBM, kind_of, library_of
from fraudsel.estimators.weights import carried, fit_weighted, unweighted_part
from fraudsel.metrics import Predictions
lazy from fraudsel.estimators.samplers import resample


@dataclass(frozen=True)
class State:
    """The training rows and the rows to score after some steps, and the transformers fitted on the way.

    ``config`` is scikit-learn's, which another thread or process would not inherit.
    """

    X: Any = None
    y: Any = None
    weight: Floats | None = None
    targets: Sequence[Any] = ()
    fitted: tuple[tuple[str, Any], ...] = ()
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    failure: str | None = None
    config: dict[str, Any] = field(default_factory=get_config)

    def __post_init__(self) -> None:
        for table in (self.X, *self.targets):
            if isinstance(table, pd.DataFrame):
                table.columns.get_indexer_for(table.columns[:1])  # pandas builds this look-up with no lock.


@dataclass(frozen=True)
class Fitted:
    """Predictions for each target. ``seconds`` counts shared steps in full: the candidate's cost alone."""

    predictions: Sequence[Predictions] = ()
    seconds: float = 0.0
    notes: Sequence[str] = ()
    failure: str | None = None


def _might_write(step: Any) -> bool:
    if library_of(step) not in ESTIMATOR_LIBRARIES:
        return True
    for name, value in step.get_params().items():
        foreign = hasattr(value, "fit") and library_of(value) not in ESTIMATOR_LIBRARIES
        if foreign or callable(value) or (value is False and name.rpartition("__")[2].startswith("copy")):
            return True
    return False


def _private(step: Any, X: Any) -> Any:
    """The rows are shared, so a step that might write to them gets a copy. Libraries sort sparse rows in place."""
    return X.copy() if sparse.issparse(X) or _might_write(step) else X


def _resampled(state: State, sampler: Any, notes: list[str]) -> State:
    X, y, passed = resample(sampler, _private(sampler, state.X), state.y)
    if passed:
        notes.append(f"{type(sampler).__name__} passed the rows through, as they already had its ratio")
    if passed or state.weight is None:
        return replace(state, X=X, y=y)
    return replace(state, X=X, y=y, weight=carried(sampler, state.weight, (state.X, state.y), (X, y)))


def _transformed(state: State, step: Any) -> State:
    X, y = _private(step, state.X), state.y
    X = step.fit_transform(X, y) if hasattr(step, "fit_transform") else step.fit(X, y).transform(X)
    return replace(state, X=X, targets=[step.transform(_private(step, target)) for target in state.targets])


def _fit_classifier(state: State, classifier: Any, notes: list[str]) -> None:
    X, weight = _private(classifier, state.X), state.weight
    if weight is not None and (part := unweighted_part(classifier)) is not None:
        notes.append(
            f"{type(part).__name__} takes no sample_weight, so it was fitted without the rows' weights"
        )
        weight = None
    if weight is None:
        classifier.fit(X, state.y)
    else:
        fit_weighted(classifier, X, state.y, weight.copy())
    # Its warning can be lost, if a library in another thread is silencing warnings at that moment.
    if (
        kind_of(classifier) == "sklearn.LogisticRegression"
        and classifier.n_iter_.max() >= classifier.max_iter
    ):
        notes.append(UNCONVERGED)


def advance(state: State, name: str, step: Any, *, last: bool = False) -> State:
    """Fit one step on the training rows. A sampler changes those alone; a transformer, the targets too."""
    start, notes, step = time.perf_counter(), list(state.notes), clone(step)
    fitted = (*state.fitted, (name, step))
    with config_context(**state.config), noting(notes):
        if last:
            _fit_classifier(state, step, notes)
        elif hasattr(step, "fit_resample"):
            state, fitted = _resampled(state, step, notes), state.fitted
        else:
            state = _transformed(state, step)
    seconds = state.seconds + time.perf_counter() - start
    return replace(state, fitted=fitted, seconds=seconds, notes=tuple(dict.fromkeys(notes)))


def with_threads(classifier: Any, threads: int) -> Any:
    return classifier if threads == 1 else clone(classifier).set_params(n_jobs=threads)


def pass_through(state: State, step: Any) -> State:
    """`advance` for a search: a failure is a result, since a raised error would be logged with its values."""
    try:
        return state if state.failure else replace(advance(state, "", step), fitted=())
    except Exception as error:  # A candidate may fail in any way; the others go on.
        return State(failure=reason(error))


def finish(state: State, classifier: Any, sizes: Sequence[int | None], threads: int) -> list[Fitted]:
    """Fit the classifier, and predict the targets at each of its sizes."""
    if state.failure:
        return [Fitted(failure=state.failure)] * len(sizes)
    try:
        start = time.perf_counter()
        done = advance(state, "", with_threads(classifier, threads), last=True)
        model = done.fitted[-1][1]
        if threads > 1 and kind_of(model) != LIGHTGBM:
            model.set_params(n_jobs=None)  # A forest's threads would add its trees up in any order.
        with config_context(**state.config):
            made = [predict_sizes(model, _private(classifier, target), sizes) for target in done.targets]
    except Exception as error:  # As above.
        return [Fitted(failure=reason(error))] * len(sizes)
    per_member = (time.perf_counter() - start) / max(size or 1 for size in sizes)
    return [
        Fitted([one[size] for one in made], state.seconds + per_member * (size or 1), done.notes)
        for size in sizes
    ]
