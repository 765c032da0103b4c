"""Do the latest days look like those on which the model was judged?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Flags, Floats, Ints, is_text
from fraudsel.core.options import Record

# The usual reading of the population stability index: over 0.25 is a large shift.
LARGE_SHIFT = 0.25
_DECILES = np.linspace(0.1, 0.9, 9)
# Alerts come from the highest scores, so those get bins of their own.
_SCORE_QUANTILES = np.append(_DECILES, [0.97, 0.99])
_PARTS = 8


class RateChange(Record):
    """The share of flagged rows then and now. It has ``shifted`` when by half or more, and well beyond chance."""

    before: float
    now: float
    shifted: bool


class FeatureDrift(Record):
    feature: str
    index: float
    shifted: bool


class ScoreDrift(Record):
    index: float
    shifted: bool
    alert_rate: RateChange


class Drift(Record):
    """``features`` has the largest index first. ``fraud_rate`` sets the last labelled fold against the others."""

    features: list[FeatureDrift]
    scores: ScoreDrift
    fraud_rate: RateChange | None


def _index(binned: Sequence[Ints], cards: float) -> float:
    """The population stability index of two sets of bin numbers, less what sampling alone would give.

    A card's rows are alike, so the sample is worth no more than its number of ``cards``.
    """
    size = max(bins.max() for bins in binned) + 1
    counts = np.array([np.bincount(bins, minlength=size) for bins in binned])
    smoothed = counts[:, counts.any(axis=0)] + 0.5
    p, q = smoothed / smoothed.sum(axis=1, keepdims=True)
    chance = (len(p) - 1) * sum(1 / min(len(bins), cards) for bins in binned)
    return max(float((p - q) @ np.log(p / q) - chance), 0.0)


def _number_index(old: Floats, new: Floats, quantiles: Floats, cards: float) -> float:
    filled = old[np.isfinite(old)]
    edges = np.unique(np.quantile(filled, quantiles, method="lower")) if len(filled) else np.zeros(1)
    # A value that many rows share is a bin of its own, so that a move away from it shows in both directions.
    shared = np.array([edge for edge in edges if np.count_nonzero(filled == edge) > 0.05 * len(filled)])
    edges = np.sort(np.append(edges, np.nextafter(shared, -np.inf)))
    return _index([np.where(np.isnan(one), 0, np.searchsorted(edges, one) + 1) for one in (old, new)], cards)


def _keeps_its_course(old: Floats, new: Floats) -> bool:
    """Whether it rose (or fell) all through the earlier rows and simply went on, as an age or a counter does."""
    parts = [part[np.isfinite(part)] for part in (*np.array_split(old, _PARTS), new)]
    if not all(map(len, parts)):
        return False
    # The upper part of a column can grow while its median stays, as the ages of a mix of old and new cards do.
    for level in np.array([np.quantile(part, [0.5, 0.9]) for part in parts]).T:
        steps = np.diff(level) * np.sign(level[-2] - level[0])
        rise = steps[:-1].sum()
        # The latest days lie a label's delay after the earlier rows, which can be several times their span.
        if (steps >= 0).all() and steps[:-1].max() < rise / 2 and 0 < steps[-1] < 5 * rise:
            return True
    return False


def _always_wanders(old: Floats, new: Floats, index: float, cards: float) -> bool:
    """Whether it moved about as much within the earlier rows, and little for its spread, as a country's total does."""
    quarter = np.arange(len(old)) * 4 // len(old)
    own = min(_number_index(old[quarter != end], old[quarter == end], _DECILES, cards) for end in (0, 3))
    return bool(index < 4 * own and abs(np.nanmean(new) - np.nanmean(old)) < np.nanstd(old))


def stability_index(before: pd.Series, now: pd.Series, cards: float = np.inf) -> float:
    """Over the earlier rows' deciles, or their ten commonest texts.

    >>> rng = np.random.default_rng(0)
    >>> before, same, moved = (pd.Series(rng.normal(mean, 1, 5000)) for mean in (0, 0, 1))
    >>> stability_index(before, same) < 0.01, stability_index(before, moved) > LARGE_SHIFT
    (True, True)
    """
    if is_text(before):
        common = pd.Index(before.value_counts().index[:10], dtype=object)
        return _index(
            [np.where(one.isna(), 0, common.get_indexer(one.astype(object)) + 2) for one in (before, now)],
            cards,
        )
    return _number_index(_numbers(before), _numbers(now), _DECILES, cards)


def _numbers(column: pd.Series) -> Floats:
    return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))


def _feature(name: str, before: pd.Series, now: pd.Series, cards: float) -> FeatureDrift:
    index = stability_index(before, now, cards)
    shifted = index > LARGE_SHIFT
    if shifted and not is_text(before) and len(before) >= _PARTS:
        old, new = _numbers(before), _numbers(now)
        filled = [np.isfinite(one).mean() for one in (old, new)]
        if min(filled) > 0 and np.ptp(filled) < 0.1:
            shifted = not (_keeps_its_course(old, new) or _always_wanders(old, new, index, cards))
    return FeatureDrift(feature=name, index=index, shifted=shifted)


def _rate_change(before: Flags, now: Flags, weights: Floats | None = None) -> RateChange:
    """``weights`` are those of both sets of rows, end to end."""
    flagged = np.concatenate([before, now]).astype(bool)
    weights = np.ones(len(flagged)) if weights is None else weights
    then, since = np.split(weights, [len(before)])
    old, new = float(np.average(before, weights=then)), float(np.average(now, weights=since))
    # Chance goes by the number of flagged rows, however many payments each stands for.
    rows = since.sum() / (weights[flagged].mean() if flagged.any() else 1)
    beyond_chance = abs(new - old) * rows > 5 * np.sqrt(max(old, new) * rows)
    return RateChange(before=old, now=new, shifted=bool(beyond_chance and not old / 1.5 < new < old * 1.5))


def measure(
    before_X: pd.DataFrame,
    now_X: pd.DataFrame,
    before_scores: Floats,
    now_scores: Floats,
    before_alerts: Flags,
    now_alerts: Flags,
    labels_by_fold: Sequence[Flags],
    cards: float = np.inf,
    rescored: tuple[Floats, Flags] | None = None,
    label_weights: Floats | None = None,
) -> Drift:
    """The scored folds' rows, in time order, against the latest days'. ``cards`` counts those scored.

    The earlier scores come from the folds' models, and another fit scores a little differently. ``rescored`` holds
    the final model's scores and alerts on the earlier rows, which differ too, since it trained on them. A real shift
    shows against both, so the smaller counts. ``label_weights`` run through ``labels_by_fold``.
    """
    features = [_feature(name, before_X[name], now_X[name], cards) for name in before_X]
    pasts, now = [(before_scores, before_alerts), *filter(None, [rescored])], np.asarray(now_scores, float)
    index = min(_number_index(np.asarray(scores, float), now, _SCORE_QUANTILES, cards) for scores, _ in pasts)
    changes = [_rate_change(alerts, now_alerts) for _, alerts in pasts]
    alert_rate = min(changes, key=lambda change: change.shifted)
    *earlier, latest = labels_by_fold
    return Drift(
        features=sorted(features, key=lambda one: (one.index, one.feature), reverse=True),
        scores=ScoreDrift(index=index, shifted=index > LARGE_SHIFT, alert_rate=alert_rate),
        fraud_rate=_rate_change(np.concatenate(earlier), latest, label_weights) if earlier else None,
    )
