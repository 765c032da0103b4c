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
_AT_ONCE = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
_EMPTY, _ENOUGH_REPORTED = 0.15, 0.75


@dataclass(frozen=True)
class Lateness:
    """Frauds take ``days`` to be reported, and the week before the assumed delay shows the share ``reported``.

    It is ``sudden`` when the frauds stop within days, as they also do when a feed of labels breaks.
    Unless it is ``sure``, fraud may really have fallen.
    """

    days: int
    reported: float
    sudden: bool
    sure: bool


def _curves(days: int) -> Floats:
    """Shares of frauds reported by age (columns), for many spreads of lags: even ones, and Weibull's."""
    age, lengths = np.arange(days) + 0.5, np.geomspace(2, 1.1 * days, 64)[:, None]
    even = [np.clip((age / lengths - start) / (1 - start), 0, 1) for start in (0, 0.1, 0.3, 0.5, 0.75, 0.97)]
    tailed = [-np.expm1(np.log(1 - clock.MATURE) * (age / lengths) ** shape) for shape in (1, 1.5, 2, 3)]
    late = np.concatenate(even + tailed)
    # A stray early label must not rule a curve out.
    return np.concatenate([np.maximum(share + (1 - share) * late, 0.005) for share in _AT_ONCE])


def _deviance(frauds: Floats, exposure: Floats) -> Floats:
    """Poisson's, for each row of exposures at its own best rate."""
    expected = exposure * frauds.sum() / exposure.sum(axis=-1, keepdims=True)
    return np.asarray(2 * (xlogy(frauds, frauds) - xlogy(frauds, expected)).sum(axis=-1))


def _by_age(timeline: Timeline, end: np.datetime64, days: int) -> tuple[Floats, Floats]:
    """The labelled rows and the frauds of each day, latest first."""
    midnights = np.arange(end - days * DAY, end + DAY).astype(timeline.time.dtype)
    rows, frauds = (
        np.diff(np.searchsorted(time, midnights))[::-1].astype(float)
        for time in (timeline.time[timeline.labelled], clock.times(timeline.frauds))
    )
    return rows, frauds


def _best_curve(rows: Floats, frauds: Floats, delay: int) -> Floats:
    """Of the curves that fit about as well as any, the one that matures soonest."""
    curves = _curves(len(rows))
    misfit = _deviance(frauds[delay:], (curves * rows)[:, delay:])
    near = curves[misfit <= misfit.min() + 1]
    return np.asarray(near[np.argmin((near < clock.MATURE).sum(axis=1))])


def lateness(timeline: Timeline, as_of: np.datetime64) -> Lateness | None:
    """What the fraud rate by age says of the labels' lag, if that seems longer than the assumed delay."""
    end, delay = min(as_of, timeline.last_day + DAY), timeline.delay_days
    days = min(int((end - timeline.first_day) / DAY), clock.LAG_HISTORY_DAYS)
    if days < _FEWEST_DAYS + delay or clock.has_label_time(timeline.frauds).any():
        return None
    rows, frauds = _by_age(timeline, end, days)
    young = slice(delay, delay + 7)
    if frauds.sum() < _FEWEST_FRAUDS or not rows[young].any():
        return None
    curve = _best_curve(rows, frauds, delay)
    mature, reported = min(int(np.searchsorted(curve, clock.MATURE)), days - 7), float(curve[young].mean())
    if reported > _ENOUGH_REPORTED or not rows[mature:].any():
        return None
    weeks = np.arange(delay, days, 7)
    found, steady, late = (np.add.reduceat(daily, weeks) for daily in (frauds, rows, rows * curve))
    misfit = float(_deviance(found, late))
    # Frauds come in bursts, so the weeks' scatter about the curve sets the bar.
    scatter = max(misfit / max(int(np.count_nonzero(steady[weeks >= mature / 2])) - 2, 1), 1)
    latest, old = slice(0, delay + 7), slice(mature, None)
    left = frauds[latest].sum() / rows[latest].sum() / max(frauds[old].sum() / rows[old].sum(), 1e-12)
    empty = bool(left < _EMPTY and reported < 2 * _EMPTY)
    # A rate also falls when genuine rows multiply. Late labels make the count fall with it.
    fewer = frauds[latest].mean() < _ENOUGH_REPORTED * frauds[old].mean()
    if not fewer or _deviance(found, steady) - misfit < _EVIDENCE * scatter / (2 if empty else 1):
        return None
    sudden = bool(np.searchsorted(curve, curve[0] + 0.1) >= 0.6 * mature)
    # A real fall may have one of these three marks of late labels, and seldom has two.
    plateau, smooth = mature <= days / 2, bool(not sudden and misfit < 2 * len(weeks) and left < 0.45)
    sure = empty + plateau + smooth >= 2
    if not (sure or plateau or empty):
        return None
    # Whole weeks keep the delay, and so the features, the same from one run to the next.
    return Lateness(7 * math.ceil(mature / 7), reported, sudden, sure)
