"""What a project remembers: headlines, repeats, rollbacks and pruning."""

import errno
import itertools
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from kit import ByColumn
from sklearn.linear_model import LogisticRegression

import fraudsel as fs
from fraudsel.store.projects import Week
from fraudsel.workflows.weekly import job as weekly_job
from fraudsel.workflows.weekly.deployed import terms

WEEKS = [str(day.date()) for day in pd.date_range("2024-04-01", periods=7, freq="7D")]
BOTH = {"features": ["signal", "weak"]}
WEAK, STRONG = fs.Grid(ByColumn("weak")), fs.Grid(ByColumn("signal"))


def in_use(folder):
    return fs.Project(folder).champion([ByColumn]).info["as_of"]


@pytest.mark.parametrize(
    ("change", "trait"),
    [
        (BOTH, "features"),
        ({"delay_days": 6}, "label delay"),
        ({"grids": [fs.Grid(LogisticRegression(), version=2)]}, "version"),
    ],
)
def test_another_model_under_one_name_is_a_switch_with_its_own_headline(job, change, trait):
    assert [job(number).run.record.weekly.how_good.source for number in range(3)] == [
        "test",
        "test",
        "deployed",
    ]
    week = job(3, **change)
    assert (week.verdict, trait in week.reason) == ("switch", True)
    assert week.run.record.weekly.how_good.values == week.run.record.validation
    assert job(4, **change).verdict == "keep"


def test_the_alerts_are_those_of_this_weeks_threshold(job):
    job(0), job(1)
    run = job(2, threshold="recall>0.95").run
    good = run.record.weekly.how_good
    assert (good.source, good.decision.alerts) == ("deployed", run.rows("validation")["alert"].sum())
    assert good.decision.recall > 0.95


def test_the_past_can_be_repeated_and_not_rewritten(job, folder):
    job(0), job(1), job(2)
    assert job(1).fits == 0
    with pytest.raises(fs.InputError, match="rewrite its past"):
        job(1, seed=1)
    assert (len(fs.Project(folder).history), in_use(folder)) == (3, WEEKS[2])


def test_the_job_goes_on_with_every_run_deleted(job, folder):
    job(0), job(1)
    shutil.rmtree(folder / "weeks")
    with pytest.raises(fs.InputError, match="is gone"):
        in_use(folder)
    week = job(2)
    assert (week.verdict, in_use(folder)) == ("keep", WEEKS[2])
    assert "not_checked" in [finding.code for finding in week.run.findings]


def test_changed_code_with_no_version_is_run_again(job, monkeypatch):
    factor = [1.0]

    def metric(y_true, y_score):
        return factor[0] * float(y_score[y_true == 1].mean())

    settings = {"grids": [STRONG], "metrics": ["average_precision", metric], **BOTH}
    assert [job(0, **settings).revision for _ in range(2)] == [1, 1]
    factor[0] = 2.0
    assert job(0, **settings).revision == 2
    monkeypatch.setattr(
        ByColumn, "decision_function", lambda self, X: X["signal"].to_numpy() + X["weak"].to_numpy()
    )
    assert job(0, **settings).revision == 3


def test_another_release_of_the_code_is_run_again(job, monkeypatch):
    job(0)
    monkeypatch.setattr("fraudsel.workflows.weekly.keep.code_digest", lambda: "another")
    assert job(0).revision == 2


def test_a_holiday_is_a_finding(job, log):
    quiet = log[(log["TX_DATETIME"].dt.normalize() != "2024-03-12") | (log.index % 4 == 0)]
    week = job(0, quiet)
    assert (week.verdict, "day_thin" in [finding.code for finding in week.run.findings]) == ("first", True)


def test_rollbacks_go_back_one_model_at_a_time_or_to_a_named_week(job, log, folder):
    weeks = [job(0), job(1), job(2, floors={"average_precision": 1}), job(3)]
    project = fs.Project(folder)
    assert [project.rollback().info["as_of"] for _ in range(2)] == [WEEKS[1], WEEKS[0]]
    assert project.champion().score(log).equals(weeks[0].run.score(log))
    row = log.iloc[-1].to_dict()
    assert project.scorer(log[:-1]).score(row)["score"] == pytest.approx(
        weeks[0].run.score(log)["score"].iloc[-1]
    )
    for to, why in {
        None: "no earlier",
        WEEKS[2]: "was held",
        WEEKS[0]: "already",
        WEEKS[5]: "no week",
    }.items():
        with pytest.raises(fs.InputError, match=why):
            project.rollback(to)
    (weeks[1].folder / "model.skops").write_bytes(b"cut short")
    with pytest.raises(fs.InputError, match="cannot be used"):
        project.rollback(WEEKS[1])
    project.rollback(WEEKS[3])
    assert (in_use(folder), project.history["verdict"].tolist()[4:]) == (WEEKS[3], ["rollback"] * 3)


def test_a_repeat_of_the_week_does_not_undo_a_rollback(job, folder):
    job(0), job(1)
    fs.Project(folder).rollback()
    assert [(week.verdict, week.revision) for week in (job(1), job(1))] == [("hold", 2)] * 2
    assert in_use(folder) == WEEKS[0]
    week = job(2)
    assert (week.verdict, "rollback" in week.reason) == ("keep", True)
    assert [one.model_as_of for one in job(3).run.record.weekly.deployed] == [None, WEEKS[0]]


def test_a_recipe_that_was_rolled_back_stays_out_until_it_is_forced(job, folder):
    job(0, grids=[WEAK], **BOTH)
    settings = {"grids": [WEAK, STRONG], **BOTH}
    better = job(1, **settings)
    assert better.verdict == "switch"
    fs.Project(folder).rollback()
    for week in (job(2, **settings), job(3, **settings)):
        assert (week.verdict, "rolled_back" in [one.code for one in week.run.findings]) == ("keep", True)
    assert job(4, fresh=True, **settings).verdict == "hold"
    assert job(4, fresh=True, force=True, **settings).champion == better.champion
    assert job(5, **settings).verdict == "keep"


def test_features_that_were_rolled_back_are_held(job, folder):
    job(0), job(1, **BOTH)
    fs.Project(folder).rollback()
    assert (job(2, **BOTH).verdict, job(2).verdict) == ("hold", "keep")


def test_a_rollback_in_midweek_parts_the_week():
    def line(as_of, verdict, run):
        return Week(
            as_of=as_of, week=as_of, revision=1, verdict=verdict, label="", champion="", inputs="", run=run
        )

    history = [line(WEEKS[0], "first", "a"), line(WEEKS[1], "keep", "b"), line("2024-04-10", "rollback", "a")]
    found = [(start, end, week.run) for start, end, week in terms(history, WEEKS[2])]
    assert found == [(WEEKS[0], WEEKS[1], "a"), (WEEKS[1], "2024-04-10", "b"), ("2024-04-10", WEEKS[2], "a")]


def test_pruning_keeps_the_model_in_use_the_history_and_the_users_files(job, folder):
    job(0), job(1)
    (folder / "weeks" / WEEKS[0] / "notes.txt").write_text("mine")
    for number in (2, 3):
        job(number, keep_weeks=1, floors={"average_precision": 1})
    assert [path.parent.name for path in sorted(folder.glob("weeks/*/run.json"))] == [WEEKS[1], WEEKS[3]]
    assert [path.name for path in (folder / "weeks" / WEEKS[0]).iterdir()] == ["notes.txt"]
    assert fs.Project(folder).history["average_precision"].notna().tolist() == [True] * 4
    assert job(4, keep_weeks=1).verdict == "keep"


class Killed(BaseException):
    pass


def break_files(patch, folder, at, error):
    """The file operation with this number fails. After a kill, so does every later one: nothing is cleaned up."""
    calls = itertools.count()

    def guard(real):
        def call(target, *arguments, **options):
            inside = isinstance(target, int) or str(folder) in str(target)
            if inside and ((number := next(calls)) == at or (number > at and isinstance(error, Killed))):
                if real.__name__.startswith("write_") and number == at:
                    real(target, arguments[0][:9])
                raise error
            return real(target, *arguments, **options)

        return call

    for name in ("replace", "rename", "unlink", "rmdir", "mkdir", "fsync"):
        patch.setattr(os, name, guard(getattr(os, name)))
    for owner, name in (
        (Path, "write_text"),
        (Path, "write_bytes"),
        (shutil, "copyfile"),
        (shutil, "rmtree"),
    ):
        patch.setattr(owner, name, guard(getattr(owner, name)))
    return calls


@pytest.mark.parametrize(
    "error", [Killed(), OSError(errno.ENOSPC, "No space left")], ids=["kill", "full disk"]
)
@pytest.mark.parametrize("step", ["promotion and pruning", "hold", "rollback"])
def test_a_failure_at_any_file_operation_leaves_a_whole_model(job, log, folder, monkeypatch, step, error):
    quick = {"cache": None, "n_folds": 1}
    job(0, **quick), job(1, **quick)
    work, after = {
        "promotion and pruning": (lambda: job(2, keep_weeks=1, **quick), WEEKS[2]),
        "hold": (lambda: job(2, floors={"average_precision": 1}, **quick), WEEKS[1]),
        "rollback": (fs.Project(folder).rollback, WEEKS[0]),
    }[step]
    # The search writes nothing to the project, so it is done once.
    done, real = {}, weekly_job.run_week
    monkeypatch.setattr(
        weekly_job, "run_week", lambda *given: done.get(0) or done.setdefault(0, real(*given))
    )
    before, seen = shutil.copytree(folder, folder.with_name("before")), set()
    for at in itertools.count():
        with monkeypatch.context() as patch, suppress(Killed, OSError):
            calls = break_files(patch, folder, at, error)
            work()
        champion = fs.Project(folder).champion()
        assert len(champion.score(log[-50:]))
        seen.add(champion.info["as_of"])
        if len(fs.Project(folder).history) == 2 and at % 4 == 0:
            work()
            assert (in_use(folder), len(fs.Project(folder).history)) == (after, 3)
        if next(calls) <= at:
            break
        shutil.rmtree(folder)
        shutil.copytree(before, folder)
    assert at > 5
    assert seen == {WEEKS[1], after}
