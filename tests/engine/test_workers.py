"""Threads and processes: the same numbers, a crash that stays alone, and nothing left behind."""

import os
import signal
import subprocess
import sys
import threading

import joblib
import numpy as np
import pandas as pd
import pytest
from engine_kit import Fatal, only_here, scored
from kit import ENVIRONMENT, wait_for
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import fraudsel as fs
from fraudsel.engine import threads

X, Y = make_classification(1200, n_features=4, weights=[0.9], random_state=0)
TABLE = pd.DataFrame(X, columns=list("abcd")).assign(TX_FRAUD=Y)
LINEAR = fs.Grid(fs.make("logistic_regression"), {"max_iter": [1, 100]})


def worker_ids():
    return set(joblib.Parallel(2)(joblib.delayed(os.getpid)() for _ in range(40)))


def test_threads_and_joblibs_own_workers_give_the_numbers_and_notes_of_one_job():
    sampled = [fs.make("standard_scaler"), fs.make("smote")]
    grids = [
        LINEAR,
        fs.Grid(fs.make("linear_svc", dual=True), {"C": [0.1, 100]}, steps=sampled),
        fs.Grid(fs.make("lightgbm", colsample_bytree=0.5), {"n_estimators": [3, 6], "num_leaves": [3, 5]}),
        fs.Grid(fs.make("forest"), {"n_estimators": [2, 4], "max_depth": [2, 5]}, steps=sampled),
    ]
    before = worker_ids()
    alone, pooled = (scored(TABLE, grids, n_jobs=jobs) for jobs in (1, 2))
    assert [(one.values, one.notes) for one in alone] == [(one.values, one.notes) for one in pooled]
    assert [bool(one.notes) for one in pooled[:4]] == [True, False, False, True]
    assert len(before | worker_ids()) <= 2


def test_a_candidate_that_ends_its_worker_fails_alone():
    grids = [fs.Grid(Fatal(), {"how": ["crash", "exit", "not at all"]}), LINEAR]
    crashed, exited, *others = scored(TABLE, grids, n_jobs=2)
    assert "ended its worker" in crashed.failure
    assert exited.failure == crashed.failure
    assert [one.failure for one in others] == [None] * 3


def test_it_fails_alone_with_one_job_too_if_isolated():
    crashed, other = scored(TABLE, [fs.Grid(Fatal(), {"how": ["crash", "not at all"]})], isolate=True)
    assert "ended its worker" in crashed.failure
    assert other.failure is None


def test_code_that_no_worker_can_import_is_fitted_here(monkeypatch):
    own, plain = scored(TABLE, [fs.Grid(only_here(monkeypatch)), fs.Grid(LogisticRegression())], n_jobs=2)
    assert own.values == plain.values


def test_an_interruption_stops_the_other_threads():
    started, stopped = threading.Event(), threading.Event()

    def endless():
        try:
            started.set()
            while True:
                np.sort(np.arange(1000))
        finally:
            stopped.set()

    def interrupted():
        started.wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        threads.run([endless, interrupted], 2)
    assert stopped.is_set()


STOPPED = """
import signal, sys, pandas as pd, fraudsel as fs
from engine_kit import scored
from kit import Gated
signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
table = pd.DataFrame({"a": range(40), "b": range(40), "TX_FRAUD": [0, 1] * 20})
scored(table, [fs.Grid(Gated(folder=sys.argv[1]), {"column": ["a", "b"]})], n_jobs=2)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_a_stopped_search_leaves_no_worker_and_no_folder(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    (tmp_path / "hold").touch()
    environment = os.environ | ENVIRONMENT | {"TMPDIR": str(temporary)}
    with subprocess.Popen([sys.executable, "-c", STOPPED, tmp_path], env=environment) as search:
        wait_for(lambda: len(list(tmp_path.glob("*.fit"))) == 2)
        assert list(temporary.iterdir())
        search.send_signal(signal.SIGTERM)
        assert search.wait(60) == 143
    assert not list(temporary.iterdir())
    for mark in tmp_path.glob("*.fit"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(mark.name.partition("-")[0]), 0)
