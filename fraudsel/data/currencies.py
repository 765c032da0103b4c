"""Currencies: their codes, and amounts converted once into one of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fraudsel.core import clock
from fraudsel.core.errors import InputError
from fraudsel.core.roles import AMOUNT, CURRENCY, RATE, TIME
from fraudsel.core.words import count
from fraudsel.data import cells as c
from fraudsel.data.cells import Cells, Intake
from fraudsel.data.frames import with_columns

Rates = dict[str, dict[str, float]]
"""For each currency, the rate from each day on, with the days in order."""
ALWAYS = "1700-01-01"
RATES_MEND = (
    "Say what one unit of each is worth with --rate CODE=RATE, or by day with --rates FILE "
    '(in Python, rates={"EUR": 1, "JPY": 0.0061} or a table).'
)
_OLD_RATE_DAYS = 31
_SIGNS = {
    "€": "EUR", "£": "GBP", "$": "USD", "US$": "USD", "¥": "JPY", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY",
    "₪": "ILS", "₦": "NGN", "R$": "BRL", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD",
    "HK$": "HKD", "S$": "SGD", "MX$": "MXN", "CN¥": "CNY", "ZŁ": "PLN", "KČ": "CZK",
}  # fmt: skip


def code_of(written: str) -> str:
    """
    >>> code_of(" eur"), code_of("€"), code_of("036")
    ('EUR', 'EUR', '36')
    """
    code = written.strip().upper().removesuffix(".")
    return _SIGNS.get(code, code.lstrip("0") if code.isdigit() else code)


def currencies(name: str, cells: Cells, intake: Intake) -> pd.Series:
    written, rows = c.distinct(c.filled_text(cells))
    codes = [value and code_of(value) for value in written.to_pylist()]
    return pa.chunked_array([codes], pa.string()).take(rows).to_pandas()


def unconverted(tx: pd.DataFrame) -> list[str]:
    """The currencies of the amounts that no rate has converted."""
    if CURRENCY not in tx or AMOUNT not in tx:
        return []
    raw = tx[CURRENCY][tx[RATE].isna().to_numpy()] if RATE in tx else tx[CURRENCY]
    return sorted({code_of(str(code)) for code in raw.dropna().unique()})


def are_mixed(tx: pd.DataFrame) -> bool:
    found = unconverted(tx)
    return len(found) > 1 or (bool(found) and RATE in tx and bool(tx[RATE].notna().any()))


def require_one_currency(tx: pd.DataFrame, purpose: str) -> None:
    """Refuse amounts that cannot be added or compared, because they are in several currencies."""
    if are_mixed(tx):
        shown = [*map(c.masked, unconverted(tx)), *["others that were converted"] * (RATE in tx)]
        raise InputError(
            f"{purpose} needs amounts in one currency, and these are in {c.listing(shown, 8)}. {RATES_MEND}"
        )


def converted(tx: pd.DataFrame, rates: Rates, intake: Intake) -> pd.DataFrame:
    """Each amount times the latest rate at or before its day. A row that has its rate is left alone."""
    rate = np.array(tx[RATE], dtype=np.float64) if RATE in tx else np.full(len(tx), np.nan)
    amount = tx[AMOUNT].to_numpy()
    rows = np.flatnonzero(np.isnan(rate))
    places, codes = pd.factorize(tx[CURRENCY].take(rows))
    if (blank := rows[(places < 0) & (np.nan_to_num(amount[rows]) != 0)]).size:
        raise InputError(
            f"In {intake.origin.where(tx.index[blank[0]])} the amount has no currency ({count(len(blank), 'row')} "
            "in all), so it cannot be converted. Fill it in, or remove the row."
        )
    if lacking := sorted(c.masked(code) for code in codes if code not in rates):
        raise InputError(
            f"There is no rate for {c.listing(lacking, 8)}: the rates name {c.listing(list(rates), 8)}. "
            "Add each, with a rate of 1 for the currency that the others are converted into."
        )
    factor = np.ones(len(tx))
    for place, code in enumerate(codes):
        own = rows[places == place]
        factor[own] = rate[own] = _on_each_day(tx, own, code, rates[code], intake)
    if len(codes):
        intake.note(f"The amounts in {c.listing(sorted(codes), 8)} were converted at the given rates.")
    return with_columns(tx, {AMOUNT: amount * factor, RATE: rate})


def _on_each_day(tx: pd.DataFrame, rows: Any, code: str, by_day: Mapping[str, float], intake: Intake) -> Any:
    if list(by_day) == [ALWAYS]:
        return by_day[ALWAYS]
    if TIME not in tx:
        raise InputError(
            "Rates by day need the time column. Name it with --column time=NAME, or give one rate each."
        )
    starts, days = np.array(list(by_day), "datetime64[D]"), clock.times(tx)[rows].astype("datetime64[D]")
    latest = np.searchsorted(starts, days, side="right") - 1
    if latest.min() < 0:
        raise InputError(
            f"There is no rate for {code} on {days.min()} or before: its first is of {starts[0]}. "
            "Add an earlier rate, or begin later with --start (in Python, start=)."
        )
    if len(set(by_day.values())) > 1 and days.max() - starts[-1] > _OLD_RATE_DAYS * clock.DAY:
        intake.note(f"The last rate for {code} is of {starts[-1]}, and was used up to {days.max()}.")
    return np.array(list(by_day.values()))[latest]
