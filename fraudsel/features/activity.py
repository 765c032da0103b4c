"""Aggregates of when an entity was seen, and with whom: velocity and novelty. No labels are read."""

import numpy as np

from fraudsel.features.feature import Feature
from fraudsel.features.history import DAY, HOUR, SECOND, Column, History, Past, shared
from fraudsel.features.ranges import Ints, Values, count_during, rounded

# Real numbers are summed as whole multiples of 1 / UNIT, which keeps the sums exact.
UNIT = 4096
_MINUTES = 24 * 60
_ANGLES = 2 * np.pi * np.arange(_MINUTES) / _MINUTES
_CLOCK_FACE = rounded(UNIT * np.array([np.cos(_ANGLES), np.sin(_ANGLES)]))


def weekend(past: Past, _: Feature) -> Values:
    # 1 January 1970 was a Thursday.
    weekday: Values = (past.own(past.history.time) // DAY + 3) % 7
    return weekday >= 5


def night(past: Past, _: Feature) -> Values:
    return past.own(past.history.time) % DAY < 7 * HOUR


def hour(past: Past, _: Feature) -> Values:
    hours: Values = past.own(past.history.time) % DAY / HOUR
    return hours


def count(past: Past, feature: Feature) -> Values:
    return past.earlier(feature.span) + 1


def settled_count(past: Past, feature: Feature) -> Values:
    return past.settled() - past.since(past.delay + feature.span)


def pace(past: Past, feature: Feature) -> Values:
    """The last day's purchases against those of an average day in the rest of the window."""
    today = past.earlier(DAY) + 1
    return today / ((past.earlier(feature.span) + 2 - today) / (feature.days - 1))


def seconds_since_last(past: Past, feature: Feature) -> Values:
    return past.age(past.end, feature.span) / SECOND


def days_since_first(past: Past, feature: Feature) -> Values:
    return (past.now - past.history.key[past.since(feature.span)]) / DAY


def since_same(past: Past, column: Column, cap: int) -> Ints:
    """The time since the last row with the same value in a column."""
    if not past.now.ndim:
        values = past.history.column(column)
        (same,) = (values[: past.end] == past.own(values)).nonzero()
        return past.age(int(same[-1]) + 1 if len(same) else 0, cap)
    return past.age(past.own(past.history.last_same(column, past.ordered)), cap)


def seconds_since_same(past: Past, feature: Feature) -> Values:
    return since_same(past, feature.of.key, feature.span) / SECOND


def newcomers(past: Past, feature: Feature) -> Values:
    """The window's earlier rows whose other entity had not been seen here in the days before them."""
    memory = round(feature.further_days * DAY)
    return past.sum_of_answers(
        feature.span, lambda those: since_same(those, feature.of.key, memory) == memory
    )


def _has_id(history: History, key: str) -> Values:
    return history.column(key) >= 0


def count_ids(past: Past, feature: Feature) -> Values:
    """The rows in which the other entity is not blank."""
    key = feature.of.key
    return past.sum(feature.span, _has_id, key) + past.own(_has_id(past.history, key))


def distinct(past: Past, feature: Feature) -> Values:
    """The other entity's distinct ids in the window, this row's among them. A blank is none."""
    history, key = past.history, feature.of.key
    ids = history.column(key)
    if not past.now.ndim:
        seen = {*ids[past.since(feature.span) : past.end].tolist(), int(past.own(ids))}
        return np.asarray(sum(one >= 0 for one in seen))
    # A row stands for its id from just after its time, until it leaves the window or the next such row does.
    order, repeats = history.alike(key)
    start = history.key[order] + 1
    end = start + (feature.span - 1)
    end[:-1] = np.where(repeats, np.minimum(end[:-1], start[1:]), end[:-1])
    real = ids[order] >= 0
    is_new = (past.own(ids) >= 0) & (since_same(past, key, feature.span) == feature.span)
    found: Values = count_during(past.now, start[real], end[real]) + is_new
    return found


@shared
def _hand(history: History, axis: int) -> Ints:
    """Where each row's time of day points, along one axis of a clock face."""
    hand: Ints = _CLOCK_FACE[axis].take(history.time // (DAY // _MINUTES) % _MINUTES)
    return hand


@shared
def _oddness(past: Past, span: int) -> Values:
    x, y = (past.own(_hand(past.history, axis)) * past.sum(span, _hand, axis) for axis in (0, 1))
    odd: Values = -(x + y) / (UNIT**2 * (past.earlier(span) + 1))
    return odd


def odd_hour(past: Past, feature: Feature) -> Values:
    """From -1, at the very time of day of all earlier purchases, to 1, twelve hours away from them."""
    return _oddness(past, feature.span)


def recent_odd_hours(past: Past, feature: Feature) -> Values:
    memory = round(feature.further_days * DAY)
    total = past.sum_of_answers(feature.span, lambda those: rounded(UNIT * _oddness(those, memory)))
    mean: Values = total / np.maximum(past.earlier(feature.span), 1) / UNIT
    return mean
