"""Do the latest days look like those on which the model was judged?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Floats, is_text

# The usual reading of the population stability index: over 0.25 is a large shift.
LARGE_SHIFT = 0.25
_SCORE_BINS = (0.01, 0.05, 0.2, 0.5, 0.8)


def _index(binned: Sequence[Any], cards: float = np.inf) -> float:
    """The population stability index of two sets of bin numbers, less what sampling alone would give.

    A card's rows are alike, so the sample is worth no more than its number of ``cards``.
    """
    size = max(bins.max() for bins in binned) + 1
    counts = np.array([np.bincount(bins, minlength=size) for bins in binned])
    smoothed = counts[:, counts.any(axis=0)] + 0.5
    p, q = smoothed / smoothed.sum(axis=1, keepdims=True)
    chance = (len(p) - 1) * sum(1 / min(len(bins), cards) for bins in binned)
    return max(float((p - q) @ np.log(p / q) - chance), 0.0)


def stability_index(before: pd.Series, now: pd.Series, cards: float = np.inf) -> float:
    """Over the earlier rows' deciles, or their ten commonest texts.

    >>> rng = np.random.default_rng(0)
    >>> before, same, moved = (pd.Series(rng.normal(mean, 1, 5000)) for mean in (0, 0, 1))
    >>> stability_index(before, same) < 0.01, stability_index(before, moved) > LARGE_SHIFT
    (True, True)
    """
    if is_text(before):
        common = before.value_counts().index[:10]
        return _index([common.get_indexer(column) + 1 for column in (before, now)], cards)
    old, new = before.to_numpy(dtype=float), now.to_numpy(dtype=float)
    edges = np.unique(np.nanquantile(old, np.linspace(0.1, 0.9, 9))) if before.notna().any() else np.zeros(1)
    return _index([np.where(np.isnan(one), 0, np.searchsorted(edges, one) + 1) for one in (old, new)], cards)


def rate_change(before: Any, now: Any) -> dict[str, Any]:
    """The share of flagged rows then and now. It has ``shifted`` when by half or more, and well beyond chance."""
    old, new = float(np.mean(before)), float(np.mean(now))
    beyond_chance = abs(new - old) * len(now) > 5 * np.sqrt(max(old, new) * len(now))
    return {"before": old, "now": new, "shifted": bool(beyond_chance and not old / 1.5 < new < old * 1.5)}


def score_drift(before: Floats, now: Floats, threshold: float) -> dict[str, Any]:
    index = _index([np.searchsorted(_SCORE_BINS, scores) for scores in (before, now)])
    return {
        "index": index,
        "shifted": index > LARGE_SHIFT,
        "alert_rate": rate_change(before >= threshold, now >= threshold),
    }


def feature_drift(before: pd.DataFrame, now: pd.DataFrame, cards: float) -> list[dict[str, Any]]:
    """Every feature's index, largest first."""
    indices = sorted(
        ((stability_index(before[name], now[name], cards), name) for name in before), reverse=True
    )
    return [{"feature": name, "index": index, "shifted": index > LARGE_SHIFT} for index, name in indices]
