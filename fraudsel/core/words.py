"""Numbers and dates as a reader would write them."""

import math
from collections.abc import Sequence
from datetime import date
from typing import Any

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
MISSING = "–"


def number(value: float | None) -> str:
    """A score or a sum of money. The currency is not known.

    >>> number(0.75), number(12.345), number(-12345.6), number(float("nan"))
    ('0.750', '12.35', '−12,346', '–')
    """
    if value is None or math.isnan(value):
        return MISSING
    return f"{value:z,.{0 if abs(value) >= 100 else 2 if abs(value) >= 10 else 3}f}".replace("-", "−")


def amount(value: float) -> str:
    return f"{value:z,.{2 if abs(value) < 100 and value % 1 else 0}f}".replace("-", "−")


def rate(value: float) -> str:
    return f"{value:,.{0 if value >= 20 else 1 if value >= 0.1 or not value else 3}f}"


def percent(share: float) -> str:
    """Never 0% or 100% unless it is.

    >>> [percent(share) for share in (0, 0.00004, 0.0067, 0.042, 0.694, 0.9991, 1)]
    ['0%', '0.004%', '0.67%', '4.2%', '69%', '99.9%', '100%']
    """
    value = 100 * share
    if 99 < value < 100:
        return f"{math.floor(value * 10) / 10:.1f}%"
    return (
        f"{value:.0f}%"
        if abs(value) >= 9.95
        else f"{float(f'{value:.2g}'):.6f}".rstrip("0").rstrip(".") + "%"
    )


def count(n: float, noun: str) -> str:
    return f"{n:,.0f} {noun}{'s' * (n != 1)}"


def day(value: Any) -> str:
    """
    >>> day("2018-09-05")
    '5 Sep 2018'
    """
    when = date.fromisoformat(str(value)[:10])
    return f"{when.day} {_MONTHS[when.month - 1]} {when.year}"


def span(first: Any, last: Any) -> str:
    """
    >>> span("2018-08-29", "2018-09-04")
    '29 Aug – 4 Sep 2018'
    """
    start, end = day(first).split(), day(last).split()
    shared = 0 if start[2] != end[2] else 1 if start[1] != end[1] else 2
    return f"{' '.join(start[: 3 - shared])} – {day(last)}" if start != end else day(last)


def some(names: Sequence[str], most: int = 3) -> str:
    """
    >>> some(list("abcde"))
    'a; b; c; and 2 more'
    """
    return "; ".join([*names[:most], *[f"and {len(names) - most:,} more"] * (len(names) > most)])
