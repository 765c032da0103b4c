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


def _best_curve(rows: Floats, frauds: Floats, delay: int) -> tuple[Floats, bool]:
    """The curve of the median maturity by likelihood, and whether a sudden step fits about as well as any."""
    curves = _curves(len(rows))
    misfit = _deviance(frauds[delay:], (curves * rows)[:, delay:])
    maturity = (curves < clock.MATURE).sum(axis=1)
    likelihood = np.cumsum(np.bincount(maturity, np.exp((misfit.min() - misfit) / 2)))
    median = maturity == np.searchsorted(likelihood, likelihood[-1] / 2)
    steps = (curves < curves[:, :1] + 0.1).sum(axis=1) >= 0.7 * maturity
    return curves[median][np.argmin(misfit[median])], bool(misfit[steps].min() < misfit.min() + 5)


def _evidence(rows: Floats, frauds: Floats, curve: Floats, delay: int, mature: int) -> tuple[float, bool]:
    """How much better than a steady rate the curve explains the weeks' frauds, and whether it fits them closely."""
    weeks = np.arange(delay, len(rows), 7)
    found, steady, late = (np.add.reduceat(daily, weeks) for daily in (frauds, rows, rows * curve))
    misfit, telling = float(_deviance(found, late)), int(np.count_nonzero(steady[weeks >= mature / 2]))
    # Frauds come in bursts, so the weeks' scatter about the curve sets the bar.
    scatter = max(misfit / max(telling - 2, 1), 1)
    return (float(_deviance(found, steady)) - misfit) / scatter, misfit < 2 * len(weeks)


def lateness(timeline: Timeline, as_of: np.datetime64) -> Lateness | None:
    """What the fraud rate by age says of the labels' lag, if that seems longer than the assumed delay."""
    end, delay = min(as_of, timeline.last_day + DAY), timeline.delay_days
    days = min(int((end - timeline.first_day) / DAY), clock.LAG_HISTORY_DAYS)
    if days < _FEWEST_DAYS + delay or clock.has_label_time(timeline.frauds).any():
        return None
    rows, frauds = _by_age(timeline, end, days)
    if frauds[delay:].sum() < _FEWEST_FRAUDS or not rows[delay : delay + 7].any():
        return None
    curve, sudden = _best_curve(rows, frauds, delay)
    mature = min(int(np.searchsorted(curve, clock.MATURE)), days - 7)
    reported, latest, old = float(curve[delay : delay + 7].mean()), slice(0, delay + 7), slice(mature, None)
    # A rate also falls when genuine rows multiply. Late labels make the count fall with it.
    if reported > _ENOUGH_REPORTED or frauds[latest].mean() >= _ENOUGH_REPORTED * frauds[old].mean():
        return None
    left = frauds[latest].sum() / rows[latest].sum() / (frauds[old].sum() / max(rows[old].sum(), 1))
    evidence, close = _evidence(rows, frauds, curve, delay, mature)
    # A real fall may have one of these three marks of late labels, and seldom has two.
    empty = bool(left < _EMPTY and reported < 2 * _EMPTY)
    # Lags that start at once leave the youngest days some frauds, though fewer still.
    climbs = 0 < 7 * frauds[:delay].sum() < 0.6 * delay * frauds[delay : delay + 7].sum() and left < 0.4
    plateau, smooth = mature <= days / 2, bool(close and left < 0.45 and (climbs or not sudden))
    if evidence < _EVIDENCE / (2 if empty else 1) or not (empty or plateau):
        return None
    # Whole weeks keep the delay, and so the features, the same from one run to the next.
    return Lateness(7 * math.ceil(mature / 7), reported, sudden, sure=empty + plateau + smooth >= 2)
