"""A simulated export of an online shop, whose fraud hides in devices, addresses and a pair of columns."""

from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Floats, Ints
from fraudsel.core.errors import InputError, whole_number

MAX_ORDERS = 20_000_000

# Each country's share of the customers, its currency, and that currency's units per euro.
_COUNTRIES = {
    "DE": (0.34, "EUR", 1.0),
    "FR": (0.24, "EUR", 1.0),
    "GB": (0.2, "GBP", 0.85),
    "PL": (0.12, "PLN", 4.3),
    "SE": (0.1, "SEK", 11.2),
}
_BINS, _POSTCODES = 120, 400
_ORDERS_PER_REGULAR, _NEWCOMERS, _FRAUDS, _ORDERS_PER_RING = 8, 0.3, 0.025, 16
# What the orders of a ring have in common. Everything else is new with each order.
_RINGS = (("device",), ("email",), ("bin", "postcode"))
_LONE_FRAUDS = 0.15
_DECLINED_ABOVE = 90

People = dict[str, Any]


def simulate_orders(
    orders_per_day: int = 600, n_days: int = 150, seed: int = 0, start: clock.Day = "2024-01-01"
) -> pd.DataFrame:
    """Online orders as a shop would export them, of which about one in forty is a fraud.

    Each fraud uses a new card. Most belong to a ring that works for a few weeks from one ``device_id``,
    with one ``email``, or with cards of one ``card_bin`` sent to one ``ship_postcode``. The shop declines
    the orders with the highest ``vendor_score``, and those never get a ``chargeback``.

    >>> orders = simulate_orders(orders_per_day=100, n_days=30)
    >>> len(orders), orders.columns[:5].tolist()
    (3000, ['order_id', 'created_at', 'card_id', 'card_bin', 'email'])
    """
    days = whole_number("n_days", n_days)
    rows = whole_number("orders_per_day", orders_per_day, most=MAX_ORDERS) * days
    if rows > MAX_ORDERS:
        raise InputError(f"That makes {rows:,} orders, and the limit is {MAX_ORDERS:,}. Ask for fewer.")
    rng = np.random.default_rng(whole_number("seed", seed, 0, 2**32 - 1))
    fraud = np.arange(rows) < _FRAUDS * rows
    buyer = np.arange(rows)
    regular = ~fraud & (rng.random(rows) > _NEWCOMERS)
    buyer[regular] = rows + _skewed(rng, max(rows // _ORDERS_PER_REGULAR, 1), int(regular.sum()))
    people = {name: values[buyer] for name, values in _people(rng, 2 * rows).items()}
    day = rng.integers(days, size=rows)
    _form_rings(rng, people, day, np.flatnonzero(fraud & (rng.random(rows) > _LONE_FRAUDS)), days)

    seconds = day * 86_400 + (rng.normal(15, np.where(fraud, 6.5, 4.5)) % 24 * 3600).astype(int)
    euros = np.exp(people["spend"] + rng.normal(0.35 * fraud, 0.6))
    orders = _export(rng, people, euros, fraud)
    orders.insert(0, "created_at", clock.midnight(start, "start") + seconds.astype("timedelta64[s]"))
    orders = orders.sort_values("created_at", kind="stable", ignore_index=True)
    orders.insert(0, "order_id", 100_000 + orders.index)
    return orders


def _skewed(rng: np.random.Generator, values: int, size: int) -> Ints:
    """Draws from ``range(values)``, of which the low ones are the most common."""
    drawn: Ints = (values * rng.random(size) ** 1.5).astype(np.intp)
    return drawn


def _people(rng: np.random.Generator, count: int) -> People:
    # Ids are shuffled, so that their size says nothing.
    people: People = {name: rng.permutation(count) for name in ("card", "email", "device")}
    sharing = np.flatnonzero(rng.random(count) < 0.1)  # Households share a device.
    people["device"][sharing] = people["device"][sharing - 1]
    return people | {
        "bin": _skewed(rng, _BINS, count),
        "postcode": _skewed(rng, _POSTCODES, count),
        "country": rng.choice(len(_COUNTRIES), count, p=[share for share, _, _ in _COUNTRIES.values()]),
        "spend": rng.normal(3.9, 0.5, count),
    }


def _form_rings(rng: np.random.Generator, people: People, day: Ints, members: Ints, days: int) -> None:
    """Give each ring's orders its first order's traits, and days within its working life."""
    count = len(members) // _ORDERS_PER_RING
    if not count:
        return
    ring = rng.integers(count, size=len(members))
    first_day, life = rng.integers(days, size=count), rng.integers(3, 45, size=count)
    # A ring that outlives the last day goes on from the first, which keeps the share of frauds level.
    day[members] = (first_day[ring] + rng.integers(life[ring])) % days
    for kind, traits in enumerate(_RINGS):
        inside = ring % len(_RINGS) == kind
        for trait in traits:
            people[trait][members[inside]] = people[trait][members[ring[inside]]]


def _export(rng: np.random.Generator, people: People, euros: Floats, fraud: Any) -> pd.DataFrame:
    def text(pattern: str, numbers: Ints) -> pd.Series:
        return pd.Series(numbers).map(pattern.format)

    rows, country = len(fraud), people["country"]
    _, currency, per_euro = (np.array(values)[country] for values in zip(*_COUNTRIES.values(), strict=True))
    score = np.rint(100 / (1 + np.exp(-rng.normal(1.3 * fraud - 1.2, 1.3)))).astype(int)
    declined = score > _DECLINED_ABOVE
    columns = {
        "card_id": text("card_{:07x}", people["card"]),
        "card_bin": 400_000 + 733 * people["bin"],
        "email": text("buyer{}@example.com", people["email"]),
        "device_id": text("dev_{:07x}", people["device"]).mask(rng.random(rows) < 0.06),
        "ship_postcode": text("P{:03}", people["postcode"]),
        "country": np.array([*_COUNTRIES])[country],
        "channel": np.where(rng.random(rows) < np.where(fraud, 0.7, 0.55), "web", "app"),
        "amount": (euros * per_euro).round(2),
        "currency": currency,
        "amount_eur": euros.round(2),
        "vendor_score": score,
        "status": np.where(declined, "declined", "paid"),
        "chargeback": (fraud & ~declined).astype(int),
    }
    return pd.DataFrame(columns)
