import os
import socket
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kit import ByColumn, linear, pick, signal_log

import fraudsel as fs
from fraudsel.workflows import tracking

AS_OF = "2024-04-03"


@pytest.fixture
def mlflow(monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.chdir(tmp_path)
    return pytest.importorskip("mlflow")


@pytest.fixture(scope="module")
def raw():
    tx = signal_log(per_day=60)
    names = {"TX_DATETIME": "when", "TX_FRAUD": "cbk", "TRANSACTION_ID": "ref"}
    rows = tx.assign(
        email=[f"kim{n % 5}@example.com" for n in tx.index], TRANSACTION_ID="order-" + tx.index.astype(str)
    )
    return rows.rename(columns=names)


@pytest.fixture(scope="module")
def chosen(raw):
    tx = fs.as_transactions(raw, {"time": "when", "label": "cbk", "id": "ref"})
    return pick(tx, features=["signal", "email"], as_of=AS_OF)


def logged_runs(mlflow, uri):
    client = mlflow.MlflowClient(uri)
    return client.search_runs([client.get_experiment_by_name("fraudsel").experiment_id])


def test_a_logged_run_has_its_figures_and_a_model_that_scores_raw_rows(mlflow, chosen, raw, tmp_path):
    uri, environment = f"sqlite:///{tmp_path.as_posix()}/store/runs.db", dict(os.environ)
    assert tracking.log(chosen, uri) == []
    assert "MLFLOW_HTTP_REQUEST_TIMEOUT" not in os.environ.keys() - environment.keys()
    (found,) = logged_runs(mlflow, uri)
    assert (found.info.status, found.data.params["features"]) == ("FINISHED", "['signal', 'email']")
    assert found.data.metrics["test_average_precision"] == chosen.info["test"]["average_precision"]

    model = mlflow.pyfunc.load_model(f"{found.info.artifact_uri}/model")
    pd.testing.assert_frame_equal(model.predict(raw), chosen.score(raw))
    assert len(model.predict(raw, params={"start": "2024-01-01"})) == len(raw)

    files = [path for path in Path("store").rglob("*") if path.is_file()]
    assert "report.html" in {path.name for path in files}
    assert not any(b"@example.com" in path.read_bytes() or b"order-1" in path.read_bytes() for path in files)
    assert [len(pd.read_parquet(path)) for path in files if path.name == "predictions.parquet"] == [0]


def test_a_week_is_logged_once_and_a_model_of_your_own_loads(mlflow, tmp_path):
    tx, uri = signal_log(per_day=60), (tmp_path / "files").as_uri()
    settings = {"build": None, "features": ["signal"], "n_jobs": 1, "as_of": AS_OF, "mlflow": uri}
    weeks = [fs.reselect(tx, "project", [fs.Grid(ByColumn("signal"))], **settings) for _ in range(2)]
    (found,) = logged_runs(mlflow, uri)
    assert found.data.tags["fraudsel.verdict"] == "first"
    scores = mlflow.pyfunc.load_model(f"{found.info.artifact_uri}/model").predict(tx)
    assert np.array_equal(scores["score"], weeks[0].run.score(tx)["score"])


def test_a_store_that_cannot_be_opened_loses_no_week(mlflow, tmp_path):
    (tmp_path / "folder.db").mkdir()
    settings = {"build": None, "features": ["signal"], "n_jobs": 1, "mlflow": "sqlite:///folder.db"}
    week = fs.reselect(signal_log(per_day=60), "project", [linear()], **settings)
    assert "mlflow_failed" in [finding["code"] for finding in week.to_dict()["findings"]]
    assert fs.Project("project").champion().best.name == week.champion


def test_a_server_that_is_down_is_a_warning_without_the_password(mlflow, chosen, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))  # It holds the port, and accepts no call.
        (finding,) = tracking.log(chosen, f"http://kim:hunter2@127.0.0.1:{own.getsockname()[1]}")
    assert finding.severity == "warning"
    assert "hunter2" not in str(finding)


def test_a_missing_extra_is_named(chosen, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    assert ".[mlflow]" in tracking.log(chosen, tmp_path.as_uri())[0].text
