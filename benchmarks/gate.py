"""How often the gate holds a healthy week, and whether it holds the first week of four faults."""

import shutil
from collections import Counter

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

import fraudsel as fs
from benchmarks.bench import SCRATCH, fact

WEEK = pd.Timedelta(days=7)
SETTINGS = {"build": "handbook", "features": ["check"], "metrics": ["average_precision"], "n_jobs": 1}
MODELS = {
    "boosted trees": fs.Grid(fs.make("lightgbm", n_estimators=30, num_leaves=8), train_days=14),
    "logistic regression": fs.Grid(fs.make("logistic_regression"), steps=[("scaler", StandardScaler())]),
    "a tree": fs.Grid(fs.make("tree", max_depth=4)),
}


def simulated(seed, days):
    """Some 600 rows a day, with a vendor's score as the strong feature `check`."""
    tx, rng = fs.simulate(n_cards=300, n_terminals=3000, n_days=days, seed=seed), np.random.default_rng(seed)
    return tx.assign(check=rng.normal(1.5 * tx["TX_FRAUD"]))


def _from(tx, day, **columns):
    return tx.assign(**{name: tx[name].where(tx["TX_DATETIME"] < day, new) for name, new in columns.items()})


def _misjoined(tx, day):
    later = tx["TX_FRAUD"][tx["TX_DATETIME"] >= day]
    return _from(tx, day, TX_FRAUD=pd.Series(np.random.default_rng(0).permutation(later), later.index))


# Each spoils the rows from a day on.
FAULTS = {
    "a strong feature goes blank": lambda tx, day: _from(tx, day, check=np.nan),
    "amounts arrive in cents": lambda tx, day: _from(tx, day, TX_AMOUNT=tx["TX_AMOUNT"] * 100),
    "ids are re-hashed": lambda tx, day: _from(
        tx, day, CUSTOMER_ID=tx["CUSTOMER_ID"] + 10**6, TERMINAL_ID=tx["TERMINAL_ID"] + 10**6
    ),
    "labels are joined to the wrong rows": _misjoined,
}


def healthy(seeds, weeks):
    """The backtest replays the job's own gate, week after week, on one table of features."""
    logs = [simulated(seed, 98 + 7 * weeks) for seed in seeds]
    cases = {name: (grid, SETTINGS) for name, grid in MODELS.items()}
    # Weak and unsteady models are the likeliest to be held in error.
    cases["an unpruned tree without `check`"] = fs.Grid(fs.make("tree")), SETTINGS | {"features": []}
    cases["logistic regression on `check` alone"] = MODELS["logistic regression"], SETTINGS | {"build": None}
    for name, (grid, settings) in cases.items():
        replays = [fs.backtest(tx, [grid], weeks=weeks, **settings) for tx in logs]
        ours = pd.concat([replay.weeks for replay in replays]).query("rule == 'keep or switch'")
        reasons = "".join(f"; {reason}" for reason in ours["reason"] if reason)
        fact(f"gate, healthy weeks, {name}", f"{ours['held'].sum()} of {len(ours)} held{reasons}")


def _spoilt_weeks(seed, grid):
    """For each fault, the checks that fail in the week when it begins and, if none does, in the next."""
    tx, sound = simulated(seed, 126), SCRATCH / "gate-sound"
    begins = tx["TX_DATETIME"].iloc[0].normalize() + 16 * WEEK
    fs.reselect(tx, sound, [grid], as_of=begins, **SETTINGS)
    for fault, spoil in FAULTS.items():
        project, spoilt = shutil.copytree(sound, SCRATCH / "gate-spoilt"), spoil(tx, begins)
        for week in (1, 2):
            run = fs.reselect(spoilt, project, [grid], as_of=begins + week * WEEK, **SETTINGS).run
            if failed := [check.name for check in run.record.weekly.gate if check.passed is False]:
                break
        yield fault, week if failed else None, failed
        shutil.rmtree(project)
    shutil.rmtree(sound)


def faulty(seeds):
    found = [one for seed in seeds for grid in MODELS.values() for one in _spoilt_weeks(seed, grid)]
    for fault in FAULTS:
        weeks = Counter(week for name, week, _ in found if name == fault)
        checks = Counter(check for name, _, failed in found if name == fault for check in failed)
        note = f"of {weeks.total()} projects, {weeks[1]} held in the first week and {weeks[2]} in the second"
        fact(f"gate, {fault}", f"{note}, by {', '.join(f'{name} ({n})' for name, n in checks.most_common())}")


def gate():
    """The gate's limits were set on the seeds from 100 on."""
    healthy(range(4), weeks=30)
    faulty(range(4))
