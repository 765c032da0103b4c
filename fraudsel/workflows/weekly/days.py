"""Where a run stands on a project's calendar, and whether its days have all arrived."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.roles import LABEL_TIME
from fraudsel.core.settings import Settings
from fraudsel.folds import PrequentialSplit, history_days, make_plan
from fraudsel.folds.dated import DELAY_SHOWN, delay_shown
from fraudsel.folds.health import check_days_delivered, check_labels_arrive
from fraudsel.store.projects import ProjectState, Week

# A day that is missing before such a training window, and such a look-back, hardly moves a model.
_TELLING_WINDOW, _TELLING_DAYS = 56, 37


def _week_of(state: ProjectState, as_of: np.datetime64, step: int) -> str:
    first = clock.midnight(state.history[0].week) if state.history else as_of
    if as_of < first:
        raise InputError(
            f"The project began on {first}, and this run is as of {as_of}. Add the newer days, give a later "
            "--as-of, or start another project."
        )
    return str(as_of - int((as_of - first) / DAY) % step * DAY)


def stand(state: ProjectState, tx: pd.DataFrame, cv: PrequentialSplit) -> tuple[np.datetime64, str]:
    """The run's as_of, and the first day of the project's week that it falls in."""
    time = clock.times(tx)
    as_of = clock.default_as_of(time) if cv.as_of is None else clock.midnight(cv.as_of)
    week, last_day = _week_of(state, as_of, cv.test_days), time[-1].astype("datetime64[D]")
    if cv.as_of is None and state.history and week != _week_of(state, last_day + DAY, cv.test_days):
        raise InputError(
            f"The day {last_day}, which would complete the week, looks half-delivered: it stops at "
            f"{time[-1].astype('datetime64[m]')}. Deliver the rest, or give --as-of."
        )
    return as_of, week


def check_delivery(
    tx: pd.DataFrame, options: Settings, cv: PrequentialSplit, as_of: np.datetime64, accepted: list[str]
) -> list[Finding]:
    """Refuse missing days and labels that stopped. A day that is only quiet, such as a holiday, is a finding."""
    since = as_of - (history_days(options, _TELLING_WINDOW, tx) + _TELLING_DAYS) * DAY
    findings = check_days_delivered(clock.times(tx), since, as_of, accepted)
    check_labels_arrive(tx, as_of, cv.delay_days, accepted)
    return findings


def first_anchor(tx: pd.DataFrame, options: Settings) -> str:
    """The day on which a new project's latest fold ends, with the labels as late as the data shows them."""
    dates = make_plan(tx, options).folds[-1].dates
    assert dates
    return str(dates.test_end)


def steady_delay(
    tx: pd.DataFrame, options: Settings, cv: PrequentialSplit, before: Week | None
) -> tuple[PrequentialSplit, list[Finding]]:
    """The split with the delay that the labels showed the champion. Measured anew each week, it would wobble."""
    stated = options.delay_days is not None or cv.delay_days != PrequentialSplit.delay_days
    if stated or LABEL_TIME in tx or before is None or before.shown_delay is None:
        return cv, []
    _, cv, shown = delay_shown(tx, replace(cv, delay_days=before.shown_delay), stated=False)
    text = f"A delay of {cv.delay_days} days is used, as the labels of earlier weeks showed."
    kept = Finding(
        DELAY_SHOWN, "warning", text, "Give the labels' times, or state the delay with --delay-days."
    )
    return cv, [shown if shown and shown.code == DELAY_SHOWN else kept]
