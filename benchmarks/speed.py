"""fraudsel beside the plain way, on the handbook's data."""

import numpy as np
import pandas as pd
import polars

import fraudsel as fs
from benchmarks import bench, plain_data, plain_search
from benchmarks.bench import AS_OF, SCRATCH, cold, fact, ratio, timed
from fraudsel.data import write_days

TABLES = ("model-selection", "resampling")


def simulator():
    ratio("the simulator", timed(plain_data.simulate)[0], timed(fs.simulate, 3)[0])


def features():
    tx = bench.transactions()
    ours = timed(lambda: fs.add_features(tx, "handbook"), 5)[0]
    ratio("15 features, against group-by-apply", bench.plain_features()[0], ours)
    frame = polars.from_pandas(tx)
    ratio("15 features, against Polars", timed(lambda: plain_data.polars_features(frame), 5)[0], ours)


def card_precision():
    tx = bench.transactions()
    _, test = next(fs.PrequentialSplit(as_of=AS_OF).split(tx))
    rows = tx.iloc[test].assign(score=lambda r: r["TX_AMOUNT"] + np.random.default_rng(0).random(len(r)))
    columns = {"card": rows["CUSTOMER_ID"], "day": rows["TX_TIME_DAYS"]}
    plain, expected = timed(lambda: plain_search.card_precision(rows), 30)
    ours, found = timed(lambda: fs.card_precision_at_k(rows["TX_FRAUD"], rows["score"], **columns), 30)
    ratio("card precision on one fold", plain, ours, f"differ by {abs(found - expected):.0e}")


def end_to_end():
    plain = bench.plain_read()[0] + bench.plain_features()[0] + bench.plain_grids("model-selection")[0]
    seconds, info, _ = bench.default_run()
    figures = ", ".join(f"{name} {value:.4f}" for name, value in info["test"].items())
    ratio("daily files to report, defaults, cold", plain, seconds, f"test {figures}")


def grids():
    """Ours also builds the features, fits the winner and calibrates it; plain does none of those here."""
    tx, listed = bench.transactions(), [grid for table in TABLES for grid in fs.handbook.grids(table)]
    plain = sum(bench.plain_grids(table)[0] for table in TABLES)

    def select(**options):
        return lambda: fs.select(tx, listed, as_of=AS_OF, build="handbook", **options)

    seconds, run = cold(select(cache=SCRATCH / "grids"))
    apart = max(
        np.abs(run.table()[f"Average precision {stage.title()}"] - expected).max()
        for stage in ("validation", "test")
        for expected in [[mean for table in TABLES for mean in bench.plain_grids(table)[1][stage]]]
    )
    ratio("the grids, exhaustive, cold", plain, seconds, f"AP differs by at most {apart:.0e}")
    ratio("the grids, run again unchanged", plain, timed(select(cache=SCRATCH / "grids"))[0])
    seconds, raced = cold(select(search="race"))
    behind = run.info["validation"]["average_precision"] - raced.info["validation"]["average_precision"]
    ratio(
        "the grids, raced, cold", plain, seconds, f"{raced.info['fits']} fits; winner {behind:.4f} AP behind"
    )


def weekly():
    tx, listed, times = bench.transactions(), fs.handbook.grids("model-selection"), []
    for day in pd.date_range(AS_OF, periods=3, freq="7D"):
        seconds, week = cold(
            lambda day=day: fs.reselect(tx, SCRATCH / "project", listed, as_of=day, build="handbook")
        )
        times.append(seconds)
    steady = np.mean(times[1:])
    ratio("a steady week, against its first week", times[0], steady, f"{week.fits} fits")
    ratio("a steady week, against the plain search", bench.plain_grids("model-selection")[0], steady)


def history():
    """A steady week, from a command, on three years of daily files and on their last six months."""
    tx = fs.simulate(n_cards=2000, n_terminals=4000, n_days=1095, seed=7)
    last = tx["TX_DATETIME"].max().normalize()
    seconds = {}
    for days in (190, 1095):
        folder = SCRATCH / f"history-{days}"
        write_days(tx[tx["TX_TIME_DAYS"] >= 1095 - days], folder)
        for as_of in (last - pd.Timedelta(days=7), last):
            options = ("--project", SCRATCH / f"project-{days}", "--cache", SCRATCH / f"cache-{days}")
            seconds[days] = bench.command("reselect", folder, "--as-of", as_of.date(), *options)[0]
    fact(
        "a steady week by the history kept",
        f"{seconds[190]:.1f} s on six months, {seconds[1095]:.1f} s on three years",
    )


def scale():
    large = SCRATCH / "large"
    rows = bench.command("simulate", large, "--cards", 50_000, "--terminals", 100_000)[1]["rows"]
    options = ("--as-of", AS_OF, "--out", SCRATCH / "large-run", "--cache", SCRATCH / "large-cache")
    seconds, info, peak = bench.command("select", large, *options)
    small, _, small_peak = bench.default_run()
    fact(
        f"select on {rows:,} rows",
        f"{seconds:.0f} s, {seconds / small:.1f} times the handbook's {small:.1f} s; peak {peak:.1f} GB "
        f"({small_peak:.1f} GB); test AP {info['test']['average_precision']:.4f}",
    )
