"""How often the race, the ties and the guards err, on made-up logs where the truth is known."""

import numpy as np
import pandas as pd

import fraudsel as fs
from benchmarks.bench import fact
from fraudsel.core.settings import Settings
from fraudsel.folds import Timeline, make_plan
from fraudsel.folds.lateness import lateness
from fraudsel.search.compare import tied
from fraudsel.search.leaks import suspects
from fraudsel.search.race import still_in

START = np.datetime64("2024-01-01")


def _log(rng, days, per_day, rate):
    """Times in days, and a frame of them with labels. ``rate`` is one number, or one a day."""
    day = np.sort(rng.uniform(0, days, days * per_day))
    fraud = rng.random(len(day)) < np.broadcast_to(rate, days)[day.astype(int)]
    return day, pd.DataFrame(
        {"TX_DATETIME": START + pd.to_timedelta(day, "D"), "TX_FRAUD": fraud.astype(int)}
    )


def _weak_signal_scores(rng, per_day):
    """Nine candidates' average precision on 28 weekly folds, and the folds' frauds."""
    tx = _log(rng, 260, per_day, 0.03)[1]
    fraud = tx["TX_FRAUD"].to_numpy()
    X = rng.normal(size=(len(tx), 8)) + np.outer(fraud, [0.6, 0.45, 0.3, 0.2, 0, 0, 0, 0])
    X[:, 4] *= 1 + fraud / 2
    grids = [
        fs.Grid(fs.make("logistic_regression"), train_days=[7, 28]),
        fs.Grid(fs.make("lightgbm", n_estimators=40), {"clf__num_leaves": [3, 8, 24]}, train_days=[7, 28]),
        fs.Grid(fs.make("tree", max_depth=3), train_days=[28]),
    ]
    tx[list("abcdefgh")] = X
    run = fs.select(tx, grids, build=None, features=["*"], cv=fs.PrequentialSplit(14), refit=False, n_jobs=1)
    return np.hstack([run.by_fold(stage) for stage in ("validation", "test")]), run.folds[
        "test_frauds"
    ].to_numpy()


def _raced(values, frauds):
    alive, fits = np.arange(len(values)), len(values)
    for count in range(1, values.shape[1]):
        alive = alive[still_in(values[alive, :count], frauds[:count].sum())]
        fits += len(alive)
    return alive, fits / values.size


def race_regret():
    """Races on four folds drawn from 28. The truly best candidate has the best mean of all 28."""
    rng = np.random.default_rng(7)
    for per_day in (100, 200, 700):
        every, frauds = _weak_signal_scores(rng, per_day)
        close = np.delete(every, every.mean(axis=1).argmax(), axis=0)
        for name, values in (("all nine", every), ("without the best", close)):
            truth, results = values.mean(axis=1), []
            for folds in (rng.choice(28, 4, replace=False) for _ in range(1000)):
                alive, fits = _raced(values[:, folds], frauds[folds])
                means = values[:, folds].mean(axis=1)
                regret = truth[means.argmax()] - truth[alive[means[alive].argmax()]]
                results.append((truth.argmax() not in alive, regret, fits))
            lost, regret, fits = np.mean(results, axis=0)
            fact(
                f"The race at an average precision of {truth.max():.2f}, {frauds.mean():.0f} frauds a fold, {name}",
                f"drops the best in {lost:.1%}; loses {regret:.4f} to an exhaustive search, for {fits:.0%} of its fits",
            )


def ties():
    """Equal candidates whose scores differ by noise, of one size or of sizes from 1 to 3."""
    rng = np.random.default_rng(0)
    for candidates in (2, 5, 20):
        rates = [
            np.mean([not tied(rng.normal(size=(candidates, 4)) * noise[:, None]).all() for _ in range(2000)])
            for noise in (np.ones(candidates), np.linspace(1, 3, candidates))
        ]
        fact(
            f"{candidates} equal candidates on 4 folds",
            "told apart in {:.1%}; {:.1%} with unequal noise".format(*rates),
        )


def late_labels():
    """Exports of 180 days and about 9 frauds a day, with no label times."""
    days, rng = 180, np.random.default_rng(0)
    lags = {
        "5 to 70 days": lambda n: rng.uniform(5, 70, n),
        "exponential, mean 20 days": lambda n: rng.exponential(20, n),
        "30 days": lambda n: 30,
        "1 to 20 days": lambda n: rng.uniform(1, 20, n),
    }
    rates = {
        "steady": lambda: 0.03,
        "in waves of two weeks": lambda: 0.03 * np.repeat(rng.lognormal(-0.25, 0.7, 13), 14)[:days],
        "a random walk": lambda: 0.03 * np.exp(np.cumsum(rng.normal(0, 0.05, days))),
        "falling to a third": lambda: np.linspace(0.045, 0.015, days),
        "halved for the last month": lambda: np.where(np.arange(days) < 150, 0.03, 0.015),
    }
    cases = [(f"Lags of {name}", lag, rates["steady"]) for name, lag in lags.items()]
    for name, lag, rate in cases + [
        (f"No lag, fraud {name}", lambda _: 0, rate) for name, rate in rates.items()
    ]:
        found = []
        for _ in range(100):
            day, tx = _log(rng, days, 300, rate())
            tx["TX_FRAUD"] *= day + lag(len(day)) < days
            found += filter(None, [lateness(Timeline(tx, 7), START + days)])
        used = [late.days for late in found if late.sure]
        median = f" (median {np.median(used):.0f} days)" if used else ""
        fact(
            name,
            f"a longer delay is used in {len(used)} of 100{median}; a warning in {len(found) - len(used)}",
        )


def honest_columns():
    """Columns that are strong and known at payment time, each at several fraud rates and sizes."""
    rng, refused, tried = np.random.default_rng(0), [], 0
    for per_day, rate in [(50, 0.02), (50, 0.3), (300, 0.005), (300, 0.05), (300, 0.2), (2000, 0.01)] * 10:
        tx = _log(rng, 90, per_day, rate)[1]
        y = tx["TX_FRAUD"].to_numpy()
        columns = {f"{shift} sd": rng.normal(shift * y) for shift in (2, 3, 4, -4)}
        columns |= {
            "skewed": rng.lognormal(4 * y),
            "rounded": rng.normal(4 * y).round(),
            "count": rng.poisson(1 + 6 * y),
        }
        tx = tx.assign(CUSTOMER_ID=rng.integers(len(tx) // 8, size=len(tx)), **columns)
        refused += suspects(tx, list(columns), make_plan(tx, Settings()))
        tried += len(columns)
    fact(
        "Strong honest columns",
        f"{len(refused)} of {tried} refused {', '.join(sorted(set(refused)))}".strip(),
    )


ALL = [race_regret, ties, late_labels, honest_columns]
