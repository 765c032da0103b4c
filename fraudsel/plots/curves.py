"""The numbers behind the plots of the winner's predictions. ``rows`` are one stage's, all folds together."""

from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Ints
from fraudsel.core.costs import Costs
from fraudsel.model.thresholds import threshold_curve
from fraudsel.results import truth_of

# Equal counts would put nearly every bin at 0, since nearly every row is genuine.
BAND_EDGES = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)
# The fraud rate of a smaller band says nothing.
_FEWEST_ROWS = 10
_Z = 1.96


def thin(*lines: Any, points: int = 300) -> Ints:
    """The positions to keep so that no line moves by more than a pixel or two. Jumps keep both their ends.

    >>> thin(np.repeat([0.0, 1.0], 1000)).tolist()
    [0, 999, 1000, 1999]
    """
    travel = sum(np.abs(np.diff(line)) / (np.ptp(line) or 1) for line in lines)
    distance = np.append(0, np.cumsum(travel))
    moves = np.flatnonzero(np.diff(np.floor(distance / (distance[-1] or 1) * points)))
    return np.unique(np.concatenate([[0, len(distance) - 1], moves, moves + 1]))


def by_threshold(
    rows: pd.DataFrame, score: str, columns: list[str], costs: Costs | None = None, points: int = 300
) -> pd.DataFrame:
    """Some columns of `threshold_curve`, from no alert to all, at as many thresholds as a picture can show."""
    curve = threshold_curve(truth_of(rows), rows[score].to_numpy(), costs)
    curve["precision"] = curve["precision"].where(curve["alerts"] > 0).bfill()
    return curve[columns].iloc[thin(*(curve[name].to_numpy() for name in columns), points=points)]


def reliability(rows: pd.DataFrame) -> pd.DataFrame:
    """For each band of scores with enough rows: its mean score and fraud rate, and the rate's 95% Wilson interval.

    Weights count in the means. The interval takes the number of unweighted rows that would be as precise.
    """
    truth, score = truth_of(rows), rows["score"].to_numpy()
    weight, label = truth.weights, truth.label
    band = np.searchsorted(BAND_EDGES, score, side="right")
    parts = (weight > 0, weight, weight * score, weight * label, weight**2 * label, weight**2 * ~label)
    sums = np.array([np.bincount(band, part) for part in parts])
    count, total, scores, frauds, fraud_squares, genuine_squares = sums[
        :, sums[0] >= min(_FEWEST_ROWS, sums[0].max())
    ]
    rate = frauds / total
    odds = np.where((fraud_squares > 0) & (genuine_squares > 0), rate, 0.5)
    odds /= 1 - odds
    size = total**2 / (fraud_squares / odds + genuine_squares * odds)
    middle = (rate * size + _Z**2 / 2) / (size + _Z**2)
    reach = _Z * np.sqrt(size * rate * (1 - rate) + _Z**2 / 4) / (size + _Z**2)
    found = {"rows": count, "score": scores / total, "rate": rate}
    return pd.DataFrame(found | {"low": middle - reach, "high": middle + reach})
