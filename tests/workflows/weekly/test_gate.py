import numpy as np
import pandas as pd
import pytest
from kit import QUICK, ByColumn, late_labels, linear, trees
from sklearn.metrics import average_precision_score
from typer.testing import CliRunner

import fraudsel as fs
from fraudsel.cli import app

WEEKS = [str(day.date()) for day in pd.date_range("2024-04-01", periods=7, freq="7D")]


def failed(week):
    return [check.name for check in week.run.record.weekly.gate if check.passed is False]


def since(tx, day, until="2100", **columns):
    spoilt = tx["TX_DATETIME"].between(day, until)
    return tx.assign(**{name: tx[name].mask(spoilt, new) for name, new in columns.items()})


def test_a_held_model_is_stored_and_not_used_until_it_is_forced(job, log, folder):
    first, blank = job(0), since(log, WEEKS[0], signal=np.nan)
    project, held = fs.Project(folder), job(1, blank)
    assert (held.verdict, failed(held)[0], held.run.findings[0].code) == ("hold", "features", "held")
    assert "signal" in held.reason
    assert (folder / "report.html").read_text() == f"{WEEKS[1]} hold"
    assert fs.load_run(held.folder).model
    assert project.champion().score(log).equals(first.run.score(log))
    again = job(1, blank)
    assert (again.verdict, again.revision, again.fits) == ("hold", 1, 0)

    forced = job(1, blank, force=True)
    assert (forced.verdict, forced.revision, project.champion().info["as_of"]) == ("keep", 2, WEEKS[1])
    assert job(1, blank).revision == 2
    history = project.history[["verdict", "forced", "in_use"]].to_numpy().tolist()
    assert history == [["first", False, False], ["hold", False, False], ["keep", True, True]]


def test_the_days_of_a_hold_count_for_the_model_that_stayed(job, log):
    first = job(0)
    assert job(1, floors={"average_precision": 0.99}).verdict == "hold"
    assert job(2).verdict == "keep"
    deployed = job(3).run.record.weekly.deployed
    assert [(one.first, one.model_as_of) for one in deployed] == [(WEEKS[0], None), (WEEKS[1], WEEKS[0])]
    rows = log[log["TX_DATETIME"].between(WEEKS[1], WEEKS[2])]
    scores = first.run.score(log).loc[rows.index]
    assert deployed[1].values["average_precision"] == pytest.approx(
        average_precision_score(rows["TX_FRAUD"], scores["score"])
    )
    assert deployed[1].decision.alerts == scores["alert"].sum()


def test_a_first_week_that_fails_leaves_no_model_in_use(job, folder):
    assert failed(job(0, features=["noise"]))[0] == "chance"
    with pytest.raises(fs.InputError, match=r"no champion.*chance.*--force"):
        fs.Project(folder).champion()
    assert job(1).verdict == "first"


def test_a_clearly_worse_model_is_held_though_it_beats_chance(job):
    job(0)
    assert failed(job(1, features=["weak"]))[0] == "stored_model"
    assert job(1, features=["weak"], gate=False).verdict == "switch"


def test_a_feature_that_the_whole_export_has_lost_is_held(job, log):
    job(0, features=["signal", "weak"])
    assert failed(job(1, log.assign(signal=np.nan), features=["signal", "weak"]))[0] == "features"


def test_a_blank_feature_that_the_model_does_without_is_no_reason(job, log):
    job(0, features=["signal", "noise"])
    assert job(1, since(log, WEEKS[0], noise=np.nan), features=["signal", "noise"]).verdict == "keep"


@pytest.mark.parametrize(
    ("spoil", "check"),
    [
        (lambda tx: since(tx, "2024-04-06", signal=0.0), "features"),
        (lambda tx: since(tx, WEEKS[0], signal=tx["signal"] + 3), "alerts"),
        (lambda tx: since(tx, "2024-03-25", TX_FRAUD=np.roll(tx["TX_FRAUD"], 1)), "labels"),
    ],
    ids=["constant for two days", "a flood under a limit on reviews", "labels one row off"],
)
def test_a_fault_is_held_in_the_first_week_that_shows_it(job, log, spoil, check):
    job(0, reviews_per_day=4)
    assert failed(job(1, spoil(log), reviews_per_day=4))[0] == check


def test_cents_and_new_ids_are_held(small, folder):
    def run(tx, as_of):
        return fs.reselect(tx, folder, [trees(3)], as_of=as_of, n_folds=2, **QUICK)

    run(small, "2018-07-01")
    assert (
        failed(run(since(small, "2018-07-01", TX_AMOUNT=small["TX_AMOUNT"] * 100), "2018-07-08"))[0]
        == "amounts"
    )
    assert (
        failed(run(since(small, "2018-07-05", CUSTOMER_ID=small["CUSTOMER_ID"] + 999), "2018-07-08"))[0]
        == "ids"
    )
    assert failed(run(small.assign(TX_AMOUNT=small["TX_AMOUNT"] * 100), "2018-07-08"))[0] == "amounts"
    assert run(small, "2018-07-08").verdict == "keep"


def test_a_new_pattern_is_learnt_and_not_held(job, log):
    moved = since(log, "2024-03-25", signal=log["noise"], noise=log["signal"])
    job(0, features=["signal", "noise"])
    week = job(1, moved, features=["signal", "noise"])
    assert not {"labels", "stored_model"} & {*failed(week)}
    assert "new pattern" in next(
        check.text for check in week.run.record.weekly.gate if check.name == "labels"
    )


def test_floors_and_ceilings(job, log):
    alerts = job(0).run.score(log[log["TX_DATETIME"] < WEEKS[0]], start="2024-03-25")["alert"].sum() / 7
    assert job(0, floors={"alerts_per_day": alerts}, ceilings={"alerts_per_day": alerts}).verdict == "first"
    assert failed(job(0, floors={"average_precision": 0.95}, ceilings={"alerts_per_day": alerts - 0.1})) == [
        "floor",
        "ceiling",
    ]
    with pytest.raises(fs.InputError, match="Did you mean 'average_precision'"):
        job(0, floors={"avg_precision": 0.5})


def test_the_commands(job, log, folder, tmp_path):
    def fraudsel(*arguments):
        return CliRunner().invoke(app, [*map(str, arguments)])

    job(0), job(1)
    log.to_parquet(data := tmp_path / "tx.parquet")
    (config := tmp_path / "job.toml").write_text(
        'build = "none"\nfeatures = ["signal"]\nn_jobs = 1\n[[grids]]\nclassifier = "logistic_regression"'
    )
    weekly = [
        "reselect",
        data,
        "--project",
        folder,
        "--config",
        config,
        "--as-of",
        WEEKS[2],
        "--floor",
        "roc_auc=1",
    ]
    for done in (fraudsel(*weekly), fraudsel(*weekly)):
        assert done.exit_code == 3
        assert "under your floor of 1" in done.stdout.splitlines()[0]
    assert WEEKS[1] in fraudsel("score", folder, data, "--out", tmp_path / "scores.csv").stdout
    assert fraudsel("rollback", folder).exit_code == 0
    assert fraudsel("rollback", folder).exit_code == 2
    lines = fraudsel("history", folder).stdout.splitlines()
    assert [line.split()[2] for line in lines[1:5]] == ["first", "keep", "hold", "rollback"]
    assert lines[1].endswith("in use")
    assert " test " in lines[1]
    assert " optimistic " in lines[3]


def test_a_backtest_holds_the_weeks_that_the_job_holds_and_scores_the_model_that_stayed(job, log):
    tx, settings = (
        since(log, WEEKS[2], WEEKS[3], signal=0.0),
        {"build": None, "features": ["signal"], "n_jobs": 1},
    )
    replay = fs.backtest(tx, [linear()], weeks=5, **settings)
    ours, weeks = replay.weeks.query("rule == 'keep or switch'"), [job(number, tx) for number in range(1, 6)]
    assert ours["as_of"].tolist() == WEEKS[1:6]
    assert (
        ours["held"].tolist()
        == [week.verdict == "hold" for week in weeks]
        == [False, False, True, True, False]
    )
    rows = tx[tx["TX_DATETIME"].between(WEEKS[4], WEEKS[5])]
    stayed = weeks[1].run.score(tx).loc[rows.index, "score"]
    assert ours["score"].iloc[3] == pytest.approx(average_precision_score(rows["TX_FRAUD"], stayed))
    assert replay.summary["holds"].tolist() == [0, 0, 0, 2]


def test_late_labels_in_the_job_and_its_backtest(job, log):
    tx, short = (
        late_labels(log, 2, 20, seed=7),
        {"n_folds": 2, "grids": [fs.Grid(ByColumn("signal")), linear()]},
    )
    weeks = [job(number, tx, **short) for number in range(2, 7)]
    assert [week.verdict for week in weeks] == ["first"] + ["keep"] * 4
    record = weeks[-1].run.record
    mature = pd.Timestamp(WEEKS[6]) - pd.Timedelta(days=record.maturity_days)
    assert record.maturity_days > 17
    assert (
        max(
            pd.Timestamp(day) for day in (record.weekly.deployed[-1].last, record.model.trained_on.train_last)
        )
        < mature
    )
    replay = fs.backtest(tx, weeks=2, build=None, features=["signal"], n_jobs=1, **short)
    assert len(replay.weeks) == 8
    assert not replay.weeks["held"].any()


def test_a_baseline_to_beat_in_the_job_and_its_backtest(job, log):
    assert job(0, baselines=["weak"], beat_baselines=True).verdict == "first"
    beaten = {"build": None, "features": ["weak"], "baselines": ["signal"], "beat_baselines": True}
    assert "baseline" in failed(job(1, **beaten))
    last = fs.backtest(log, [linear()], weeks=1, n_jobs=1, **beaten).weeks.iloc[-1]
    assert (last["candidate"], "does not beat" in last["reason"]) == ("no model", True)
    assert last["score"] == pytest.approx(log["TX_FRAUD"][-14 * 80 : -7 * 80].mean(), abs=0.005)
