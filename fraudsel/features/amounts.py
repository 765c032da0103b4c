"""Aggregates of amounts and other numbers. No labels are read.

Sizes are the logarithms of amounts, so that ratios mean the same in any currency. A refund has the size of the
purchase that it undoes. With no earlier row, nothing is unusual.
"""

import numpy as np

from fraudsel.core.roles import AMOUNT
from fraudsel.features.activity import UNIT, since_same
from fraudsel.features.feature import Feature
from fraudsel.features.history import DAY, SECOND, History, Past, shared
from fraudsel.features.ranges import Ints, Values, range_max, rounded

# Larger values count as this much in sums and ratios, so that no integer total can overflow.
_MAX_AMOUNT, _MAX_NUMBER = 1e12, 1e15
_FRACTION = 2.0**36


def _or_zero(values: Values) -> Values:
    blank = np.isnan(values)
    return np.where(blank, 0, values) if blank.any() else values


@shared
def _number(history: History, column: str) -> Values:
    most = _MAX_AMOUNT if column == AMOUNT else _MAX_NUMBER
    return np.minimum(np.maximum(_or_zero(history.column(column)), -most), most)


def _amount(history: History) -> Values:
    return _number(history, AMOUNT)


@shared
def _whole(history: History, column: str) -> Ints:
    return np.floor(_number(history, column)).astype(np.int64)


@shared
def _fraction(history: History, column: str) -> Ints:
    return rounded((_number(history, column) - _whole(history, column)) * _FRACTION)


@shared
def _filled(history: History, column: str) -> Values:
    return ~np.isnan(history.column(column))


def amount(past: Past, _: Feature) -> Values:
    return _or_zero(past.own(past.history.column(AMOUNT)))


def roundness(past: Past, _: Feature) -> Values:
    """0 for an amount with cents, 1 for a whole one, 2 for a multiple of 10 and 3 for one of 100."""
    own = past.own(_amount(past.history))
    return np.asarray(sum(np.rint(own / step) * step == own for step in (1, 10, 100)))


def total(past: Past, feature: Feature) -> Values:
    """The sum over the window, this row included."""
    span, column, history = feature.span, feature.reads[0], past.history
    whole = past.sum(span, _whole, column) + past.own(_whole(history, column))
    fraction = past.sum(span, _fraction, column) + past.own(_fraction(history, column))
    summed: Values = whole + fraction / _FRACTION
    return summed


def mean_per_row(past: Past, feature: Feature) -> Values:
    """A blank counts as 0."""
    return total(past, feature) / (past.earlier(feature.span) + 1)


def mean(past: Past, feature: Feature) -> Values:
    """Blanks are left out."""
    column = feature.reads[0]
    filled = past.sum(feature.span, _filled, column) + past.own(_filled(past.history, column))
    found: Values = total(past, feature) / np.maximum(filled, 1)
    return found


def largest(past: Past, feature: Feature) -> Values:
    """This row is included, and blanks are left out."""
    values = np.fmax(past.history.column(feature.reads[0]), -np.inf)
    found = np.maximum(past.max(feature.span, values, -np.inf), past.own(values))
    return np.where(found > -np.inf, found, 0)


def largest_other(past: Past, feature: Feature) -> Values:
    return past.max(feature.span, _amount(past.history))


def last_amount(past: Past, feature: Feature) -> Values:
    """Of several at the last time, the largest."""
    last_time = past.history.moment(past.ordered)[np.maximum(past.end - 1, 0)]
    return range_max(_amount(past.history), np.maximum(last_time, past.since(feature.span)), past.end)


def seconds_since_amount(past: Past, feature: Feature) -> Values:
    return since_same(past, _amount, feature.span) / SECOND


@shared
def _size(history: History) -> Ints:
    return rounded(UNIT * np.log1p(np.abs(_amount(history))))


def _size_squared(history: History) -> Ints:
    return np.square(_size(history))


def _ratio(difference: Values) -> Values:
    """The ratio of two amounts, from the difference of their sizes."""
    ratio: Values = np.exp(difference / UNIT)
    return ratio


@shared
def _typical(past: Past, span: int) -> Values:
    """The mean size: unlike the mean amount, a few huge frauds hardly move it. With no earlier row, its own."""
    alone = past.earlier(span) == 0
    typical: Values = (past.sum(span, _size) + alone * past.own(_size(past.history))) / (
        past.earlier(span) + alone
    )
    return typical


def ratio(past: Past, feature: Feature) -> Values:
    """The amount against the typical one, drawn towards 1 where that rests on very few rows."""
    earlier = past.earlier(feature.span)
    return _ratio((past.own(_size(past.history)) - _typical(past, feature.span)) * earlier / (earlier + 1))


def z_score(past: Past, feature: Feature) -> Values:
    """The spread includes one imaginary odd purchase, or after two equal ones any other would be wild."""
    earlier, usual = past.earlier(feature.span), _typical(past, feature.span)
    variance = np.maximum(past.sum(feature.span, _size_squared) / np.maximum(earlier, 1) - usual * usual, 0)
    spread = np.sqrt((earlier * variance + UNIT**2) / (earlier + 1))
    score: Values = (past.own(_size(past.history)) - usual) / spread
    return score


def times_largest(past: Past, feature: Feature) -> Values:
    size = _size(past.history)
    return _ratio((past.own(size) - past.max(feature.span, size)) * (past.earlier(feature.span) > 0))


def week_largest_ratio(past: Past, feature: Feature) -> Values:
    return _ratio(past.max(7 * DAY, _size(past.history)) - _typical(past, feature.span))


def recent_ratio(past: Past, feature: Feature) -> Values:
    """The typical amount of the last day's earlier rows, against that of the whole window."""
    return _ratio((_typical(past, DAY) - _typical(past, feature.span)) * (past.earlier(DAY) > 0))
