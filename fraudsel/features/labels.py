"""Aggregates of the labels known at each row's time.

A row is *settled* once the delay has passed. A settled row with a label looks genuine, but for the time from
its report as a fraud until that is withdrawn. So a report or a withdrawal still to come leaves no trace here.
"""

from typing import NamedTuple

import numpy as np

from fraudsel.features.feature import Feature
from fraudsel.features.history import DAY, History, Past, shared
from fraudsel.features.inputs import ACCUSED, LABELLED, REPORTED, WITHDRAWN
from fraudsel.features.ranges import Ints, Values, count_during, max_during

# A rate starts from this many imaginary rows with this share of fraud. Taking the share from the data
# would let later labels in.
_PRIOR_ROWS, _PRIOR_RATE = 2, 0.02


class Frauds(NamedTuple):
    """The rows ever reported. They are few, so they are kept as a list of events, with their times as keys."""

    place: Ints
    labelled: Values
    happened: Ints
    settles: Ints
    reported: Ints
    withdrawn: Ints


@shared
def _frauds(history: History) -> Frauds:
    (at,) = history.column(ACCUSED).nonzero()
    rows, happened, columns = history.rows[at], history.key[at], history.columns
    offset = happened - history.time[at]
    settles = happened + max(history.delay, 1)
    reported, withdrawn = columns[REPORTED][rows] + offset, columns[WITHDRAWN][rows] + offset
    return Frauds(at + 1, columns[LABELLED][rows], happened, settles, reported, withdrawn)


@shared
def _until(history: History, span: int) -> Ints:
    """When each fraud stops counting: it is withdrawn, or it leaves the window."""
    frauds = _frauds(history)
    return np.minimum(frauds.withdrawn, frauds.happened + (history.delay + span))


def _labelled(history: History) -> Values:
    return history.column(LABELLED)


@shared
def _known(past: Past, span: int, early: bool) -> tuple[Ints, Ints]:
    """The known frauds and the labelled rows that settled in the span, and if ``early``, frauds yet to settle."""
    frauds, total = _frauds(past.history), past.history.total(_labelled)
    rows = total[past.settled()] - total[past.since(past.delay + span)]
    if not len(frauds.place):
        return rows * 0, rows
    end = _until(past.history, span)
    start = frauds.reported if early else np.maximum(frauds.reported, frauds.settles)
    # A fraud is among the labelled rows by itself only once it has settled, and never if it was declined.
    counted_from = np.where(frauds.labelled, np.minimum(frauds.settles, end), end)
    if (start < counted_from).any():
        rows = rows + count_during(past.now, start, counted_from)
    return count_during(past.now, start, end), rows


def settled_rows(past: Past, feature: Feature) -> Values:
    return _known(past, feature.span, False)[1]


def settled_frauds(past: Past, feature: Feature) -> Values:
    return _known(past, feature.span, False)[0]


def any_settled_fraud(past: Past, feature: Feature) -> Values:
    return settled_frauds(past, feature) > 0


def risk(past: Past, feature: Feature) -> Values:
    """The share of known frauds among the labelled rows that settled within the window."""
    frauds, rows = _known(past, feature.span, False)
    share: Values = frauds / np.maximum(rows, 1)
    return share


def known_frauds(past: Past, feature: Feature) -> Values:
    return _known(past, feature.span, True)[0]


def known_genuine(past: Past, feature: Feature) -> Values:
    frauds, rows = _known(past, feature.span, True)
    return rows - frauds


def smoothed_rate(past: Past, feature: Feature) -> Values:
    """It tells an entity with a long clean record from one with no record."""
    frauds, rows = _known(past, feature.span, True)
    return (frauds + _PRIOR_ROWS * _PRIOR_RATE) / (rows + _PRIOR_ROWS)


def reports(past: Past, feature: Feature) -> Values:
    """The frauds reported within the window, however early or late, unless older than the look-back."""
    reported = _frauds(past.history).reported
    end = np.minimum(reported + feature.span, _until(past.history, feature.span))
    return count_during(past.now, reported, end)


def days_since_fraud(past: Past, feature: Feature) -> Values:
    frauds = _frauds(past.history)
    last = max_during(past.now, frauds.reported, _until(past.history, feature.span), frauds.place)
    return past.age(last, past.delay + feature.span) / DAY


def of_last_fraud(past: Past, feature: Feature) -> Values:
    """The source's value on the latest known fraud, or 0. Of several at one time, the largest."""
    assert feature.source is not None
    history, frauds = past.history, _frauds(past.history)
    values = history.columns[feature.source.name][history.rows[frauds.place - 1]]
    order = np.lexsort((values, history.moment(past.ordered)[frauds.place - 1]))
    end, rank = _until(history, feature.span)[order], np.arange(1, len(order) + 1)
    found: Values = np.concatenate(([0], values[order]))[
        max_during(past.now, frauds.reported[order], end, rank)
    ]
    return found


@shared
def _never_accused(history: History) -> Ints:
    """Item i is the last of the first i rows that is plainly genuine, as a place counted from 1, or 0."""
    places = np.arange(len(history.key) + 1)
    places[1:] *= history.column(LABELLED) > history.column(ACCUSED)
    return np.maximum.accumulate(places)


@shared
def _last_genuine(past: Past, span: int) -> Ints:
    """The latest settled row that looks genuine, as a place counted from 1, or 0."""
    last: Ints = _never_accused(past.history)[past.settled()]
    frauds = _frauds(past.history)
    if not len(frauds.place):
        return last
    forgotten = frauds.happened + (past.delay + span)
    unreported = frauds.settles, np.minimum(frauds.reported, forgotten)
    cleared = np.maximum(frauds.withdrawn, frauds.settles), forgotten
    for start, end in (unreported, cleared):
        if (start < end).any():
            last = np.maximum(last, max_during(past.now, start, end, frauds.place * frauds.labelled))
    return last


def days_since_genuine(past: Past, feature: Feature) -> Values:
    return past.age(_last_genuine(past, feature.span), past.delay + feature.span) / DAY


@shared
def _run(past: Past, span: int) -> tuple[Ints, Ints]:
    """The settled frauds since the last row that looks genuine: how many, and the place of the first."""
    history, frauds, genuine = past.history, _frauds(past.history), _last_genuine(past, span)
    at = frauds.place[frauds.labelled] - 1
    # A fraud of the same time as a genuine row did not come after it, wherever it is listed.
    first = np.maximum(
        history.moment(past.ordered)[at].searchsorted(genuine), at.searchsorted(past.since(past.delay + span))
    )
    return at.searchsorted(past.settled()) - first, np.concatenate((at + 1, [0]))[first]


def run_length(past: Past, feature: Feature) -> Values:
    """The frauds in a row up to now, with those that were reported before they settled."""
    frauds = _frauds(past.history)
    unsettled = count_during(past.now, frauds.reported, np.minimum(frauds.settles, frauds.withdrawn))
    return _run(past, feature.span)[0] + unsettled


def run_days(past: Past, feature: Feature) -> Values:
    length, first = _run(past, feature.span)
    return np.where(length > 0, past.age(first, past.delay + feature.span), 0) / DAY
