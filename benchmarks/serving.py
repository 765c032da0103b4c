"""One payment through the scorer, beside one through ``run.score``."""

import time

import numpy as np
import pandas as pd

import fraudsel as fs
from benchmarks import bench
from benchmarks.bench import AS_OF, ratio, timed

ROWS = 5000


def replay(work, run, raw, time_column, as_of):
    """Score the rows that follow ``as_of`` one by one. They carry their labels, which count only once known."""
    first = int(raw[time_column].searchsorted(pd.Timestamp(as_of)))
    starting, scorer = timed(lambda: run.scorer(raw[:first]))
    seconds, scores = [], []
    for row in raw[first : first + ROWS].to_dict("records"):
        start = time.perf_counter()
        scores.append(scorer.score(row)["score"])
        seconds.append(time.perf_counter() - start)
    apart = np.abs(run.score(raw[: first + ROWS], start=as_of)["score"].to_numpy() - scores).max()
    since = pd.Timestamp(as_of) - pd.Timedelta(days=run.model.spec.features.lookback_days)
    needed = raw[int(raw[time_column].searchsorted(since)) : first + 1]
    batch = timed(lambda: run.score(needed, start=as_of), 3)[0]
    median, slowest = np.percentile(seconds, [50, 99])
    note = (
        f"99th percentile {1000 * slowest:.1f} ms; {len(run.features)} features; {len(scorer):,} rows in memory, "
        f"loaded in {starting:.1f} s; scores differ by at most {apart:.0e}"
    )
    ratio(f"one payment, {work}, against run.score", batch, median, note)


def serving(ieee=None):
    """On the handbook's data, on a tenth of its cards and terminals, and on IEEE-CIS if its file is given."""
    tx = bench.transactions()
    run = fs.select(tx, as_of=AS_OF)
    replay("the handbook's data", run, tx, "TX_DATETIME", AS_OF)
    replay("a tenth of the cards and terminals", run, fs.simulate(500, 1000), "TX_DATETIME", AS_OF)
    if ieee:
        raw, as_of = pd.read_parquet(ieee), "2018-05-04"
        roles = {
            "time": "when",
            "label": "isFraud",
            "amount": "TransactionAmt",
            "id": "TransactionID",
            "card": "card1",
        }
        run = fs.select(fs.as_transactions(raw, roles), features=["*"], as_of=as_of)
        replay(f"IEEE-CIS with {len(run.entities)} entities", run, raw, "when", as_of)
