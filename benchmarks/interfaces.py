"""Every command and public function, on a small and a large simulation that nothing was tuned to."""

import subprocess
import sys

from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import fraudsel as fs
from benchmarks.bench import SCRATCH, command, fact, timed

SIZES = {"small": (150, 3000), "large": (6000, 12000)}
ORDERS_A_DAY = {"small": 300, "large": 4000}
AS_OF, NEXT_WEEK = "2018-09-16", "2018-09-23"


def _commands(folder, cards, terminals):
    days, run, cache = folder / "days", folder / "run", ("--cache", folder / "cache")
    project = folder / "project"
    lines = {
        "simulate": ("simulate", days, "--cards", cards, "--terminals", terminals, "--seed", 77),
        "inspect": ("inspect", days),
        "select": ("select", days, "--out", run, "--as-of", AS_OF, *cache),
        "select, again": ("select", days, "--out", run, "--as-of", AS_OF, *cache),
        "score": ("score", run, days, "--out", folder / "scores.csv", "--top", 100),
        "refit": ("refit", run, days, "--out", folder / "refit", *cache),
        "reselect, first week": ("reselect", days, "--project", project, "--as-of", AS_OF),
        "reselect, next week": ("reselect", days, "--project", project, "--as-of", NEXT_WEEK),
        "history": ("history", project),
        "rollback": ("rollback", project),
        "backtest, 4 weeks": ("backtest", days, "--out", folder / "backtest", "--weeks", 4, *cache),
    }
    return {f"fraudsel {name}": command(*line)[0] for name, line in lines.items()}


def _functions(folder):
    tx, run = fs.read_transactions(folder / "days"), fs.load_run(folder / "run")
    shuffled, week = tx.sample(frac=1, random_state=0), fs.add_features(tx, "handbook").tail(len(tx) // 26)
    X, y = week[fs.HANDBOOK_FEATURES], week["TX_FRAUD"]
    tx.to_csv(folder / "all.csv", index=False)
    studied = (week.drop(columns="TX_DATETIME"), LogisticRegression(), fs.make("smote"))
    options = {"build": None, "features": fs.HANDBOOK_FEATURES, "steps": [("scaler", StandardScaler())]}
    calls = {
        "read_transactions, Parquet": lambda: fs.read_transactions(folder / "days"),
        "read_transactions, CSV": lambda: fs.read_transactions(folder / "all.csv"),
        "as_transactions, shuffled": lambda: fs.as_transactions(shuffled),
        "inspect": lambda: fs.inspect(tx),
        "add_features, extended": lambda: fs.add_features(tx),
        "PrequentialSplit.split": lambda: list(fs.PrequentialSplit().split(tx)),
        "card_precision_scorer": lambda: fs.card_precision_scorer(tx),
        "load_run and its model": lambda: fs.load_run(folder / "run").model,
        "run.table, summary, compare": lambda: (run.table(), run.summary(), run.compare()),
        "run.thresholds": run.thresholds,
        "run.score": lambda: run.score(tx),
        "run.top_cards": lambda: run.top_cards(tx),
        "run.plot": lambda: run.plot().savefig(folder / "plot.png"),
        "run.save": lambda: run.save(folder / "copy"),
        "LUSampler, a week": lambda: fs.LUSampler(random_state=0).fit_resample(X, y),
        "ratio_sweep, a week": lambda: fs.ratio_sweep(*studied, **options),
        "resampling_leak, a week": lambda: fs.resampling_leak(*studied, **options),
    }
    return {name: timed(call)[0] for name, call in calls.items()}


def _orders(folder, per_day):
    """The options for real exports: entities, windows, a baseline, segments and decisions."""
    orders, path, out = fs.simulate_orders(per_day, seed=77), folder / "orders.parquet", folder / "orders"
    orders.to_parquet(path)
    roles = {
        "time": "created_at",
        "label": "chargeback",
        "amount": "amount_eur",
        "card": "card_id",
        "id": "order_id",
    }
    named, as_of = ["email", "device_id", "card_bin", "ship_postcode"], "2024-05-16"
    flags = [
        *(f"--column={role}={name}" for role, name in roles.items()),
        *(f"--feature={name}" for name in named),
    ]
    tx, last = fs.as_transactions(orders, roles), orders["order_id"].iloc[-1]
    case = {"baselines": ["vendor_score"], "segments": ["country"], "reviews_per_day": 10}
    case["costs"] = fs.Costs(alert=3, false_decline=25)
    seconds = {
        "orders: fraudsel select": command(
            "select", path, *flags, "--as-of", as_of, "--out", out, "--no-cache"
        )[0],
        "orders: fraudsel explain": command("explain", out, path, last)[0],
        "orders: select": timed(lambda: fs.select(tx, features=named, as_of=as_of))[0],
        "orders: select, no discovery": timed(
            lambda: fs.select(tx, features=named, as_of=as_of, discover=False)
        )[0],
        "orders: select, a budget of 30 s": timed(
            lambda: fs.select(tx, features=named, as_of=as_of, budget=30)
        )[0],
    }
    seconds["orders: select, with a baseline, segments and costs"], run = timed(
        lambda: fs.select(tx, features=named, as_of=as_of, **case)
    )
    windows = [fs.Window("device", days=7, of="email", agg="nunique")]
    calls = {
        "add_features, an entity and a window": lambda: fs.add_features(
            tx, entities={"device": "device_id"}, windows=windows
        ),
        "run.by_segment": run.by_segment,
        "run.explain": lambda: run.explain(orders, last),
        "run.scorer, starting": lambda: run.scorer(orders),
    }
    return seconds | {f"orders: {name}": timed(call)[0] for name, call in calls.items()}


def interfaces():
    asks = [sys.executable, "-m", "fraudsel", "--help"]
    fact(
        "fraudsel --help",
        f"{timed(lambda: subprocess.run(asks, capture_output=True, check=True), 3)[0]:.2f} s",
    )
    small, large = (
        _commands(SCRATCH / name, *size)
        | _functions(SCRATCH / name)
        | _orders(SCRATCH / name, ORDERS_A_DAY[name])
        for name, size in SIZES.items()
    )
    for name in small:
        fact(name, f"{small[name]:.2f} s small, {large[name]:.2f} s large")
