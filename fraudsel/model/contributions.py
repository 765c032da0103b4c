"""Each feature's part in a row's score. The parts add up to the score less a base.

LightGBM and XGBoost give their exact Shapley values. For any other model, a typical row is turned into the row
one feature at a time, in a few orders, and each feature gets the mean change in the score that it made.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
lazy from xgboost import DMatrix

from fraudsel.core.arrays import Floats, Ints, is_text
from fraudsel.core.privacy import token
from fraudsel.estimators.inside import sources
from fraudsel.estimators.kinds import LIGHTGBM, XGBOOST, is_a, kind_of
from fraudsel.estimators.responses import gives_probability, log_odds, ranking_score
from fraudsel.model.model import Model

_WIDE, _CELLS_AT_ONCE = 100, 4_000_000
_COMMONEST = 100


@dataclass(frozen=True)
class Parts:
    """For each row, a base and a contribution from each feature."""

    base: Floats
    each: Floats

    @property
    def total(self) -> Floats:
        return np.asarray(self.base + self.each.sum(axis=1))

    def through(self, rising: Callable[[Floats], Floats]) -> Parts:
        """On another scale. A row's contributions keep their proportions, and still add up."""
        gap = self.total - self.base
        gap = np.where(gap == 0, 1e-9, gap)
        slope = (rising(self.base + gap) - rising(self.base)) / gap
        return Parts(rising(self.base), self.each * slope[:, None])


def _mean(parts: Sequence[Parts]) -> Parts:
    return Parts(np.mean([one.base for one in parts], axis=0), np.mean([one.each for one in parts], axis=0))


def _log_odds(probability: Floats) -> Floats:
    """A forest's 0 and 1 would be infinite."""
    return np.asarray(logit(np.clip(probability, 1e-12, 1 - 1e-12)))


def _exact(pipeline: Any, X: pd.DataFrame) -> Parts | None:
    """A booster's own contributions to its margin, if its columns can be traced to the features."""
    booster, origin = pipeline[-1], sources(pipeline, X.shape[1])
    if origin is None or not is_a(booster, LIGHTGBM, XGBOOST) or booster.get_params().get("linear_tree"):
        return None
    for _, step in pipeline.steps[:-1]:
        X = step.transform(X)
    if is_a(booster, LIGHTGBM):
        found = booster.predict(X, pred_contrib=True)
    else:
        rows = DMatrix(X, missing=booster.missing, enable_categorical=True)
        rounds = (0, getattr(booster, "best_iteration", -1) + 1)
        found = booster.get_booster().predict(rows, pred_contribs=True, iteration_range=rounds)
    found = np.asarray(found, dtype=float)
    each = np.zeros((len(found), max(origin) + 1))
    np.add.at(each.T, origin, found[:, :-1].T)
    return Parts(found[:, -1], each)


def _with_typical(column: pd.Series, usual: Any) -> Any:
    """The column's values, and after them the typical one."""
    if not is_text(column):
        return np.append(column.to_numpy(), np.array([usual]))
    values = np.append(column.to_numpy(dtype=object), np.array([usual], dtype=object))
    fits = isinstance(column.dtype, pd.CategoricalDtype) and usual in column.dtype.categories
    return pd.Series(values, dtype=column.dtype if fits else object).array


def _stepwise(score: Callable[[pd.DataFrame], Floats], X: pd.DataFrame, typical: Mapping[str, Any]) -> Parts:
    """Each order is also walked backwards, which shares the effect of any pair of features evenly."""
    (size, width), rng = X.shape, np.random.default_rng(0)
    turns = [rng.permutation(width) for _ in range(1 if width > _WIDE else 2)]
    turns += [width - 1 - turn for turn in turns]
    # changed[order, step, feature] says whether the feature has the row's own value by then.
    changed = np.array(turns)[:, None, :] < np.arange(width + 1)[None, :, None]
    columns = {name: _with_typical(X[name], typical[name]) for name in X}

    def walk(rows: Ints) -> Floats:
        steps = {
            name: values[np.where(changed[:, :, at], rows[:, None, None], size).ravel()]
            for at, (name, values) in enumerate(columns.items())
        }
        return score(pd.DataFrame(steps)).reshape(len(rows), len(turns), width + 1)

    batches = np.array_split(np.arange(size), min(size, 1 + size * changed.size // _CELLS_AT_ONCE))
    scores = np.concatenate([walk(rows) for rows in batches])
    each = np.take_along_axis(np.diff(scores), np.array(turns)[None], axis=2).mean(axis=1)
    return Parts(scores[:, 0, 0], each)


def _of(pipeline: Any, X: pd.DataFrame, typical: Mapping[str, Any], *, by_probability: bool) -> Parts:
    """The parts of a pipeline's own score or, ``by_probability``, of its probability's log-odds."""
    if len(pipeline) == 1 and kind_of(pipeline[-1]) == "fraudsel.Blend":
        says = []
        for member in pipeline[-1].members:
            parts = _of(member, X, typical, by_probability=(bounded := gives_probability(member)))
            says.append(
                parts.through(lambda z: log_odds(expit(z), is_probability=True)) if bounded else parts
            )
        return _mean(says)
    own = partial(ranking_score, pipeline, prefer_probability=by_probability)
    exact = _exact(pipeline, X)
    # Under some objectives and kinds of boosting, the margin is not what the score is made of.
    if exact and np.allclose(expit(exact.total) if by_probability else exact.total, own(X), atol=1e-4):
        return exact
    if not by_probability or hasattr(pipeline, "decision_function"):
        return _stepwise(lambda rows: _log_odds(own(rows)) if by_probability else own(rows), X, typical)
    # A tree's probabilities are often 0 or 1, where steps in log-odds would be as large as they are arbitrary.
    return _stepwise(own, X, typical).through(_log_odds)


def _typical(model: Model, among: pd.DataFrame) -> dict[str, Any]:
    """The model keeps only a token of a typical text, which the user's own encoder would not know."""
    typical = {name: values[0] for name, values in model.spec.typical.items()}
    for name, usual in typical.items():
        if isinstance(usual, str):
            common = among[name].value_counts().index[:_COMMONEST].tolist()
            known = [value for value in common if token(str(value)) == usual]
            typical[name] = [*known, *[usual] * bool(model.spec.probe), *common, None][0]
    return typical


def contributions(model: Model, X: pd.DataFrame, rows: Ints) -> Parts:
    """For some ``rows`` of ``X``, the parts of the raw score, or of its log-odds if it is a probability."""
    X = model.typed(X)
    typical, bounded = _typical(model, X), model.calibration.bounded
    parts = [
        _of(one, X.iloc[rows], typical, by_probability=model.reads_probability and gives_probability(one))
        for one in model.pipelines
    ]
    if bounded and len(parts) > 1:
        return _mean([one.through(expit) for one in parts]).through(_log_odds)
    return _mean(parts)
