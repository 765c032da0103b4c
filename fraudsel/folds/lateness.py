"""How late labels are when they carry no times: the latest days then show too little fraud."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from fraudsel.core import clock
from fraudsel.core.arrays import Floats
from fraudsel.core.clock import DAY
from fraudsel.folds.timeline import Timeline

_FEWEST_DAYS, _FEWEST_FRAUDS = 28, 30
# Twice the log-likelihood that a curve must gain over a steady rate, in units of the weeks' own variance.
_EVIDENCE = 25
# The shares of frauds known at once, such as those that a review finds.
_AT_ONCE = (0.0, 0.1, 0.2, 0.3, 0.4)


@dataclass(frozen=True)
class Lateness:
    """Frauds take ``days`` to be reported, and the week before the assumed delay shows the share ``reported``.

    It is ``sudden`` when the frauds stop within days, as they also do when a feed of labels breaks.
    """

    days: int
    reported: float
    sudden: bool


def _curves(days: int) -> Floats:
    """Shares of frauds reported by age (columns), for many spreads of lags: even ones, and Weibull's."""
    age, lengths = np.arange(days) + 0.5, np.geomspace(2, days, 48)[:, None]
    even = [np.clip((age / lengths - start) / (1 - start), 0, 1) for start in (0, 0.1, 0.3, 0.5, 0.75, 0.97)]
    tailed = [-np.expm1(np.log(1 - clock.MATURE) * (age / lengths) ** shape) for shape in (1, 1.5, 2, 3)]
    late = np.concatenate(even + tailed)
    # A stray early label must not rule a curve out.
    return np.concatenate([np.maximum(share + (1 - share) * late, 0.005) for share in _AT_ONCE])


def _deviance(frauds: Floats, exposure: Floats) -> Floats:
    """Poisson's, for each row of exposures at its own best rate."""
    expected = exposure * frauds.sum() / exposure.sum(axis=-1, keepdims=True)
    return np.asarray(2 * (xlogy(frauds, frauds) - xlogy(frauds, expected)).sum(axis=-1))


def lateness(timeline: Timeline, as_of: np.datetime64) -> Lateness | None:
    """What the fraud rate by age says of the labels' lag, if that is plainly longer than the assumed delay."""
    end, delay = min(as_of, timeline.last_day + DAY), timeline.delay_days
    days = min(int((end - timeline.first_day) / DAY), clock.LAG_HISTORY_DAYS)
    if days < _FEWEST_DAYS + delay or clock.has_label_time(timeline.frauds).any():
        return None
    midnights = np.arange(end - days * DAY, end + DAY).astype(timeline.time.dtype)
    rows, frauds = (
        np.diff(np.searchsorted(time, midnights))[::-1].astype(float)
        for time in (timeline.time[timeline.labelled], clock.times(timeline.frauds))
    )
    if frauds.sum() < _FEWEST_FRAUDS or not rows[delay : delay + 7].any():
        return None
    curves = _curves(days)
    curve = curves[np.argmin(_deviance(frauds, curves * rows))]
    mature, reported = int(np.searchsorted(curve, clock.MATURE)), float(curve[delay : delay + 7].mean())
    # Without some mature days, the curve cannot be told from a trend.
    if reported > 0.75 or mature > days - 14:
        return None
    weeks = np.arange(delay, days, 7)
    found, steady, late = (np.add.reduceat(daily, weeks) for daily in (frauds, rows, rows * curve))
    misfit = _deviance(found, late)
    # Frauds come in bursts, so the weeks' scatter about the curve sets the bar.
    scatter = max(misfit / max(np.count_nonzero(steady[weeks >= mature / 2]) - 2, 1), 1)
    # A rate also falls when genuine rows multiply. Late labels make the count fall with it.
    young, old = slice(0, delay + 7), slice(mature, None)
    growth = rows[young].mean() / max(rows[old].mean(), 1e-9)
    fewer = frauds[young].mean() < 0.7 * frauds[old].mean() or frauds[young].sum() < 0.15 * growth * frauds[
        old
    ].mean() * (delay + 7)
    if not fewer or _deviance(found, steady) - misfit < _EVIDENCE * scatter:
        return None
    begins = int(np.searchsorted(curve, 0.1))
    # Whole weeks keep the delay, and so the features, the same from one run to the next.
    return Lateness(7 * math.ceil(mature / 7), reported, sudden=begins >= 0.6 * mature)
