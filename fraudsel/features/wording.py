"""A feature's value in a reviewer's words."""

from collections.abc import Callable
from typing import NamedTuple

from fraudsel.core import words

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


class Value(NamedTuple):
    """A value, with what its feature means, the days that it looks back, and its way to fill in a template."""

    value: float
    description: str
    lookback_days: float
    worded: Callable[[str], str]


Wording = Callable[[Value], str]


def time_span(days: float) -> str:
    """
    >>> time_span(1), time_span(1 / 24), time_span(7), time_span(0.5)
    ('a day', 'an hour', '7 days', '12 hours')
    """
    seconds = round(days * 86_400)
    unit, size = next((unit, size) for unit, size in _UNITS if seconds % size == 0)
    return f"a{'n' * (unit == 'hour')} {unit}" if seconds == size else words.count(seconds // size, unit)


def number(value: float) -> str:
    """
    >>> number(13926.0), number(57.3249), number(0.000123456)
    ('13926', '57.32', '0.000123')
    """
    return f"{value:z.2f}".removesuffix(".00") if abs(value) >= 1 else f"{value:z.3g}"


def plain(one: Value) -> str:
    return f"{one.description}: {number(one.value)}"


def times(one: Value) -> str:
    return f"{one.description}: {one.value:,.{1 if one.value >= 0.95 else 2}f} times"


def share(one: Value) -> str:
    return f"{one.description}: {words.percent(one.value)}"


def whether(one: Value) -> str:
    return one.description if one.value else f"not {one.description}"


def clock_time(one: Value) -> str:
    minutes = min(int(one.value * 60 + 0.001), 24 * 60 - 1)
    return f"made at {minutes // 60:02}:{minutes % 60:02}"


def choice(*phrases: str) -> Wording:
    return lambda one: phrases[int(one.value)]


def counted(noun: str, rest: str = "on this {entity} in {window}") -> Wording:
    return lambda one: f"{words.count(one.value, one.worded(noun))} {one.worded(rest)}"


def elapsed(unit_seconds: int) -> Wording:
    """A time since something. At the look-back, it means that no such thing was seen."""

    def say(one: Value) -> str:
        seconds = one.value * unit_seconds
        if seconds >= one.lookback_days * 86_400:
            return f"{one.description}: none in {time_span(one.lookback_days)}"
        unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= 2 * size), _UNITS[-1])
        return f"{one.description}: {words.count(round(seconds / size), unit)}"

    return say


seconds, days = elapsed(1), elapsed(86_400)
