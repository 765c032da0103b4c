"""From transactions to a table of features, a block of cards or terminals at a time."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from joblib import cpu_count

from fraudsel.core import arrays, clock
from fraudsel.core.errors import whole_number
from fraudsel.core.roles import AMOUNT, CARD, LABEL, TERMINAL, require
from fraudsel.data import normalise
from fraudsel.features.catalogue import computed, feature_names, lookback_days
from fraudsel.features.history import DAY, Feature, History, Ints, Values, sort_by, unpack

# Small enough for a block's temporaries to stay in the processor's cache.
_BLOCK_ROWS = 2**15
_MAX_THREADS = 4


def add_features(tx: pd.DataFrame, build: str = "extended", delay_days: int = 7) -> pd.DataFrame:
    """The transactions in time order, with the ``"handbook"`` or the ``"extended"`` features added.

    A row's features use only that row, earlier rows, and the labels known at its time.

    >>> tx = pd.DataFrame({
    ...     "TX_DATETIME": pd.to_datetime(["2024-03-01", "2024-03-04", "2024-03-09"]),
    ...     "TERMINAL_ID": "kiosk",
    ...     "TX_FRAUD": [1, 0, 0],
    ... })
    >>> add_features(tx, "handbook", delay_days=7)["TERMINAL_ID_RISK_7DAY_WINDOW"].tolist()
    [0.0, 0.0, 1.0]
    """
    tx = normalise(tx)
    require(tx.columns, "time", purpose="Building features")
    built = build_features(tx, build, delay_days)
    built = built.drop(columns=AMOUNT, errors="ignore").set_axis(tx.index)
    featured = pd.concat([tx.drop(columns=built.columns, errors="ignore"), built], axis=1)
    featured.attrs = dict(tx.attrs)
    return featured


def build_features(tx: pd.DataFrame, build: str | None, delay_days: int, first_row: int = 0) -> pd.DataFrame:
    """The features alone, of a normalised frame's rows from ``first_row`` on. Earlier ones are history."""
    whole_number("delay_days", delay_days, least=0)
    features = computed(build, tx.columns)
    n_rows = max(len(tx) - first_row, 0)
    out: dict[str, Values] = {
        f.name: np.empty(n_rows, np.float32 if build == "extended" else f.dtype) for f in features
    }
    if features and n_rows:
        reach = lookback_days(build, int(delay_days)) * DAY
        _fill(out, features, tx, int(delay_days), first_row, reach)
    if AMOUNT in tx:
        out[AMOUNT] = _amounts(tx.iloc[first_row:])
    names = feature_names(build, tx.columns)
    return pd.DataFrame({name: out[name] for name in names}, index=pd.RangeIndex(n_rows), copy=False)


def _amounts(tx: pd.DataFrame) -> Values:
    amount = tx[AMOUNT].to_numpy(dtype=np.float64, na_value=np.nan)
    finite: Values = np.where(np.isfinite(amount), amount, 0)
    return finite


def _fill(
    out: dict[str, Values],
    features: list[Feature],
    tx: pd.DataFrame,
    delay_days: int,
    first_row: int,
    reach: int,
) -> None:
    time = clock.times(tx).view(np.int64) // 1000
    oldest = int(np.searchsorted(time, time[first_row] - reach))
    tx, time, first_row = tx.iloc[oldest:], time[oldest:], first_row - oldest
    columns = _columns(tx, time, delay_days)
    # Keys must leave room for a look back from a card's first row, and for a report after the last.
    stride = int(time[-1] - time[0]) + 2 * reach + DAY

    sources = [feature.source for feature in features if feature.source]
    columns |= {source.name: np.empty(len(tx), np.float32) for source in sources}

    def fill_block(by: str | None, block: tuple[Ints, Ints]) -> None:
        rows, group = block
        history = History(columns, rows, (group - group[0]) * stride, delay_days * DAY)
        wanted = np.flatnonzero(rows >= first_row) if first_row else slice(None)
        places = rows[wanted] - first_row
        for source in sources:
            if source.by == by:
                columns[source.name][rows] = source.compute(history)
        for feature in features:
            if feature.by == by:
                column = out[feature.name]
                column[places] = feature.compute(history)[wanted].astype(column.dtype, copy=False)

    with ThreadPoolExecutor(min(cpu_count(), _MAX_THREADS)) as pool:
        list(pool.map(partial(fill_block, None), _ungrouped(first_row, len(tx))))
        # Cards come first, since terminals read a source from them.
        for by in (CARD, TERMINAL):
            if by in columns:
                list(pool.map(partial(fill_block, by), _grouped(columns[by], 2**62 // stride)))


def _columns(tx: pd.DataFrame, time: Ints, delay_days: int) -> dict[str, Values]:
    columns: dict[str, Values] = {"time": time}
    columns |= {name: arrays.codes(tx[name]) for name in (CARD, TERMINAL) if name in tx}
    if AMOUNT in tx:
        columns["amount"] = _amounts(tx)
    if LABEL in tx:
        columns["label"] = np.where(tx[LABEL].isna(), np.int8(-1), clock.is_fraud(tx).view(np.int8))
        # Rounded up, while times are rounded down: no label is seen early.
        columns["known"] = -(-clock.known_at(tx, delay_days).view(np.int64) // 1000)
    return columns


def _ungrouped(first: int, end: int) -> Iterator[tuple[Ints, Ints]]:
    for start in range(first, end, _BLOCK_ROWS):
        yield np.arange(start, min(start + _BLOCK_ROWS, end)), np.zeros(1, dtype=np.int64)


def _grouped(codes: Ints, max_groups: int) -> Iterator[tuple[Ints, Ints]]:
    """Blocks of whole groups: the positions of their rows, group after group, and each row's group."""
    packed = sort_by(codes)
    start = 0
    while start < len(packed):
        last = packed[min(start + _BLOCK_ROWS, len(packed)) - 1] >> 32
        last = min(last, (packed[start] >> 32) + max_groups - 1)
        end = int(np.searchsorted(packed, (last + 1) << 32))
        yield unpack(packed[start:end])
        start = end
