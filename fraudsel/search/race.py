"""Choose on the validation folds: all candidates on all of them, or a race that drops the beaten."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, stdtrit

from fraudsel.core.arrays import Flags, Floats
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.folds import Fold

# A candidate stays while it may, within this many standard errors, beat the leader by this share.
_ERRORS, _WORTHWHILE = 2.58, 0.02


@dataclass(frozen=True)
class Ranking:
    """Those scored on every validation fold, best first; and after how many folds each other was dropped."""

    ranked: list[Candidate]
    dropped: dict[str, int] = field(default_factory=dict)


def leading_values(engine: Engine, candidates: Sequence[Candidate], folds: Sequence[Fold]) -> Floats:
    """The first metric by candidate and fold, signed so that more is better."""
    metric = engine.metrics[0]
    rows = [[engine.outcomes[c.name, f].values[f.stage][metric.name] for f in folds] for c in candidates]
    values: Floats = metric.sign * np.array(rows, dtype=float).reshape(len(candidates), len(folds))
    return values


def _sound(engine: Engine, candidates: Sequence[Candidate], folds: Sequence[Fold]) -> list[Candidate]:
    outcomes = engine.outcomes
    return [
        c
        for c in candidates
        if not any((c.name, f) in outcomes and outcomes[c.name, f].failure for f in folds)
    ]


def rank(engine: Engine, candidates: Sequence[Candidate], folds: Sequence[Fold]) -> list[Candidate]:
    """The candidates that failed on none of the folds, by their mean. Of equal means, the first wins."""
    engine.evaluate(candidates, folds)
    sound = _sound(engine, candidates, folds)
    return [sound[i] for i in np.argsort(-leading_values(engine, sound, folds).mean(axis=1), kind="stable")]


def _noise(means: Floats) -> float:
    """How far chance can put the best candidate behind on a fold, times the root of its number of frauds."""
    scale = abs(means.max())
    if np.abs(means).max() > 1:
        return float(4 * max(scale, np.ptp(means)))  # A sum of money, which a few large amounts sway.
    # A share is noisy in proportion to the root of its size, and so most of all beside a small one.
    return float(max(1.5 * max(scale, np.ptp(means)), 3.2 * math.sqrt(scale * (1 - scale))))


def still_in(values: Floats, frauds: int) -> Flags:
    """Which candidates (rows) are not clearly beaten on the folds so far (columns).

    One fold shows no spread, so it drops only those further behind than its few frauds can explain.
    From two folds on, the gap to the leader is judged against the spread of the paired differences.

    >>> still_in(np.array([[0.70, 0.60], [0.69, 0.62], [0.60, 0.51]]), frauds=800).tolist()
    [True, True, False]
    """
    means, folds = values.mean(axis=1), values.shape[1]
    gap, scale = means.max() - means, abs(means.max())
    close: Flags = gap <= _noise(means) / np.sqrt(frauds)
    if folds == 1 or close.sum() == 1:
        return close
    near = values[close]
    residual = near - near.mean(axis=1, keepdims=True) - near.mean(axis=0) + near.mean()
    freedom = (len(near) - 1) * (folds - 1)
    error = np.sqrt(2 * (residual**2).sum() / freedom / folds)
    # Few pairs say little about the spread, so the margin widens as Student's t does.
    margin = stdtrit(freedom, ndtr(_ERRORS)) * error
    close &= gap <= max(margin - _WORTHWHILE * scale, margin / 5)
    return close


def race(engine: Engine, candidates: Sequence[Candidate], folds: Sequence[Fold]) -> Ranking:
    """Score fold by fold, latest first, dropping the clearly beaten."""
    order = folds[::-1]
    while alive := _sound(engine, candidates, folds):
        dropped: dict[str, int] = {}
        for count in range(1, len(order)):
            engine.evaluate(alive, order[:count])
            if len(alive := _sound(engine, alive, folds)) < 2:
                break
            frauds = sum(fold.test.frauds for fold in order[:count])
            values = leading_values(engine, alive, order[:count])
            keep = still_in(values, frauds)
            dropped |= {
                candidate.name: count for candidate, kept in zip(alive, keep, strict=True) if not kept
            }
            alive = [candidate for candidate in alive if candidate.name not in dropped]
        ranked = rank(engine, alive, folds)
        # One that failed late may have pushed others out, so the race is run again without it.
        if (sound := _sound(engine, candidates, folds)) == list(candidates):
            return Ranking(ranked, dropped)
        candidates = sound
    return Ranking([])
