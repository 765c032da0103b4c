import datetime

import pytest
from kit import linear, signal_log

import fraudsel as fs


@pytest.fixture(scope="session")
def log():
    """140 days in which `signal` tells the frauds well, `weak` badly and `noise` not at all."""
    tx = signal_log(days=140, per_day=80, shift=2.5)
    other = signal_log(days=140, per_day=80, shift=0, seed=1)["signal"]
    return tx.assign(weak=other + tx["TX_FRAUD"], noise=other[::-1].to_numpy())


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def job(log, folder, monkeypatch):
    """Runs the week with a given number, on `log`. Drawing its report would take most of the time."""
    monkeypatch.setattr(
        "fraudsel.workflows.run.render", lambda run: f"{run.record.as_of} {run.record.weekly.verdict}"
    )

    def run(number, tx=log, grids=None, **settings):
        usual = {"build": None, "features": ["signal"], "metrics": ["average_precision"], "n_jobs": 1}
        as_of = log["TX_DATETIME"][0].date() + datetime.timedelta(weeks=13 + number)
        return fs.reselect(tx, folder, grids or [linear()], as_of=as_of, **usual | settings)

    return run
