"""The handbook's simulated transactions, and a folder of daily files to hold them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from fraudsel.core import clock
from fraudsel.core.arrays import Floats, Ints
from fraudsel.core.errors import InputError, whole_number
from fraudsel.core.roles import AMOUNT, CARD, ID, LABEL, TERMINAL, TIME
from fraudsel.data import _draws
from fraudsel.data._draws import DAY_SECONDS, Seeds
from fraudsel.data.summary import require_roles

MAX_CARDS = 1_000_000
MAX_TERMINALS = 1_000_000
MAX_ROWS = 100_000_000

_RADIUS = 5
# Cards step together in batches of about this many raw random numbers (128 MB).
_BATCH_NUMBERS = 2**24
_MARK = b"fraudsel.simulated"


def simulate(
    n_cards: int = 5000,
    n_terminals: int = 10_000,
    n_days: int = 183,
    seed: int = 0,
    start: clock.Day = "2018-04-01",
) -> pd.DataFrame:
    """Simulated card transactions. The defaults give the handbook's data set, row for row.

    A card makes two purchases a day on average, at the terminals near it. Each day two terminals and
    three cards are compromised whatever the size, so a smaller simulation has a larger share of frauds.

    >>> tx = simulate(n_cards=50, n_terminals=1000, n_days=10)
    >>> tx["TX_DATETIME"].is_monotonic_increasing, tx["CUSTOMER_ID"].max() < 50
    (True, np.True_)
    """
    n_cards = whole_number("n_cards", n_cards, 1, MAX_CARDS)
    n_terminals = whole_number("n_terminals", n_terminals, 1, MAX_TERMINALS)
    n_days = whole_number("n_days", n_days)
    seeds = Seeds(whole_number("seed", seed, 0, 2**32 - 1))
    first = clock.midnight(start, "start").astype("datetime64[ns]")
    if 2 * n_cards * n_days > MAX_ROWS:
        raise InputError(
            f"{n_cards:,} cards over {n_days:,} days would make about {2 * n_cards * n_days:,} rows, "
            f"and the limit is {MAX_ROWS:,}. Ask for fewer cards or days."
        )
    card, terminal, seconds, amount = _genuine(seeds, n_cards, n_terminals, n_days)
    time = first + seconds.astype("timedelta64[s]")
    # The published order of rows within a second is that of this unstable sort on this dtype.
    order = np.argsort(time)
    card, terminal, amount = card[order], terminal[order], amount[order]
    seconds, time = seconds[order], time[order]
    days = seconds // DAY_SECONDS
    day_starts = np.searchsorted(days, np.arange(n_days + 28))
    scenario = (amount > 220).astype(np.int64)
    for day in range(days[-1]):
        scenario[_compromised(seeds.numpy(day), terminal, n_terminals, 2, day_starts[[day, day + 28]])] = 2
    for day in range(days[-1]):
        rows = _compromised(seeds.numpy(day), card, n_cards, 3, day_starts[[day, day + 14]])
        rows = rows[seeds.python(day).sample(range(len(rows)), len(rows) // 3)]
        amount[rows] *= 5
        scenario[rows] = 3
    columns = {
        ID: np.arange(len(time)),
        TIME: time,
        CARD: card.astype(np.int64),
        TERMINAL: terminal.astype(np.int64),
        AMOUNT: amount,
        "TX_TIME_SECONDS": seconds,
        "TX_TIME_DAYS": days,
        LABEL: (scenario > 0).astype(np.int64),
        "TX_FRAUD_SCENARIO": scenario,
    }
    return pd.DataFrame(columns, copy=False)


def _genuine(
    seeds: Seeds, n_cards: int, n_terminals: int, n_days: int
) -> tuple[NDArray[np.int32], NDArray[np.int32], Ints, Floats]:
    """Card, terminal, second and amount of every purchase, card after card."""
    x, y, mean, rate = seeds.numpy(0).uniform([0, 0, 5, 0], [100, 100, 100, 4], (n_cards, 4)).T.copy()
    places = seeds.numpy(1).uniform(0, 100, (n_terminals, 2))
    # Only the terminals in a strip around a card's x can be near it.
    by_x = np.argsort(places[:, 0])
    xs, ys = places[by_x].T.copy()
    left, right = np.searchsorted(xs, [x - _RADIUS, x + _RADIUS])
    n_batches = min(n_cards, 1 + int(_draws.stream_lengths(rate, n_days).sum()) // _BATCH_NUMBERS)
    counts = np.zeros(n_cards, dtype=np.int64)
    terminals, seconds, amounts = [], [], []
    for cards in np.array_split(np.arange(n_cards), n_batches):
        drawn = _draws.purchases(seeds, cards, mean[cards], rate[cards], n_days)
        for card, count in zip(cards.tolist(), drawn.counts.tolist(), strict=True):
            strip = slice(left[card], right[card])
            near = by_x[strip][(xs[strip] - x[card]) ** 2 + (ys[strip] - y[card]) ** 2 < _RADIUS**2]
            if len(near):
                counts[card] = count
                terminals.append(_draws.choices(seeds.python(card), np.sort(near), count))
        served = np.repeat(counts[cards] > 0, drawn.counts)
        seconds.append(drawn.seconds[served])
        amounts.append(drawn.amounts[served])
    if not counts.any():
        raise InputError(
            f"n_cards={n_cards}, n_terminals={n_terminals} and n_days={n_days} give no purchase, since "
            "a card uses only the terminals near it. Ask for more cards or terminals."
        )
    card_ids = np.repeat(np.arange(n_cards, dtype=np.int32), counts)
    return (
        card_ids,
        np.concatenate(terminals, dtype=np.int32),
        np.concatenate(seconds),
        np.concatenate(amounts),
    )


def _compromised(
    generator: np.random.RandomState, ids: NDArray[np.int32], n_ids: int, n_victims: int, span: Ints
) -> Ints:
    """The positions, within a span of rows, of the rows of a few ids drawn at random."""
    first, end = span
    hit = np.zeros(end - first, dtype=bool)
    for victim in generator.choice(n_ids, min(n_victims, n_ids), replace=False).tolist():
        hit |= ids[first:end] == victim
    rows: Ints = first + np.flatnonzero(hit)
    return rows


def write_days(tx: pd.DataFrame, folder: str | os.PathLike[str]) -> list[Path]:
    """Write one ``YYYY-MM-DD.parquet`` a day, in place of any that this function wrote there before.

    Its files carry a mark. A day's file without it is someone's data: nothing is written then.
    """
    require_roles(tx, "time", purpose="Writing a file a day")
    folder = Path(folder)
    days = clock.times(tx).astype("datetime64[D]")
    if not len(days) or np.isnat(days).any():
        raise InputError("Writing a file a day needs at least one row, and a time on every row.")
    order = np.argsort(days.view(np.int64), kind="stable")
    day_rows = np.split(order, np.flatnonzero(np.diff(days[order])) + 1)
    paths = [folder / f"{days[rows[0]]}.parquet" for rows in day_rows]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = sorted(folder.glob("????-??-??.parquet"))
        if foreign := [path for path in earlier if not _is_marked(path)]:
            raise InputError(f"{foreign[0]} was not written by fraudsel's simulator. Choose an empty folder.")
        # Deleting first means that an interrupted run leaves too few days, never a mix of two simulations.
        for path in earlier:
            path.unlink()
        for path, rows in zip(paths, day_rows, strict=True):
            _write_marked(tx.take(rows), path)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. Choose another folder."
        ) from error
    return paths


def _is_marked(path: Path) -> bool:
    try:
        # The file's own metadata: unlike the schema's, it is not copied when a user edits and saves a day.
        return _MARK in (pq.read_metadata(path).metadata or {})
    except OSError, pa.ArrowException:
        return False


def _write_marked(day: pd.DataFrame, path: Path) -> None:
    table = pa.Table.from_pandas(day, preserve_index=False)
    # Half a file would have no mark, and would block the next run.
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with pq.ParquetWriter(partial, table.schema, use_dictionary=False) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata({_MARK: b"1"})
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
