import errno
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kit import QUICK, ByColumn, start, trees, wait_for
from sklearn.metrics import average_precision_score

import fraudsel as fs
from fraudsel.metrics import Predictions, Truth, resolve
from fraudsel.workflows.weekly.evidence import cluster_error, weigh

WEEKS = [str(day.date()) for day in pd.date_range("2018-06-24", periods=5, freq="7D")]
GRIDS = [trees(2, 3)]


@pytest.fixture
def week(small, tmp_path):
    def run(as_of, tx=small, grids=GRIDS, **options):
        return fs.reselect(tx, tmp_path / "project", grids, as_of=as_of, **QUICK | options)

    return run


def contents(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "cache" not in path.parts
    }


def test_a_week_fits_one_new_fold_per_candidate(week, small, tmp_path):
    results = [week(day) for day in WEEKS]
    assert [result.verdict for result in results] == ["first"] + ["keep"] * 4
    assert [result.fits for result in results] == [17] + [3] * 4
    assert fs.Project(tmp_path / "project").history["as_of"].tolist() == WEEKS
    assert (tmp_path / "project/report.html").read_bytes() == (
        results[-1].folder / "report.html"
    ).read_bytes()

    weekly = [result.run.info["weekly"] for result in results]
    assert [one["how_good"]["source"] for one in weekly] == [
        "test",
        "test",
        "deployed",
        "deployed",
        "deployed",
    ]
    assert [one["as_of"] for one in weekly[-1]["deployed"]] == WEEKS[:3]
    fold = results[-1].run.rows("validation").query("fold == 1")
    live = results[0].run.score(small).loc[fold["TRANSACTION_ID"], "score"]
    expected = average_precision_score(fold["label"], live)
    assert weekly[-1]["deployed"][0]["values"]["average_precision"] == pytest.approx(expected)


def test_another_weekday_keeps_the_grid(week):
    first, late = week(WEEKS[0]), week("2018-07-04")
    assert late.fits == 3
    assert late.run.folds["test_first"].tolist()[:3] == first.run.folds["test_first"].tolist()[-3:]
    assert late.run.info["model"]["trained_on"]["train_last"] == "2018-06-26"


def test_a_repeat_changes_nothing_and_changed_data_adds_a_revision(week, small, tmp_path):
    week(WEEKS[0])
    second, before = week(WEEKS[1]), contents(tmp_path)
    again = week(WEEKS[1])
    assert (again.fits, again.folder, contents(tmp_path)) == (0, second.folder, before)
    corrected = small.assign(
        TX_FRAUD=small["TX_FRAUD"].mask(small["TX_DATETIME"].between("2018-06-20", "2018-06-20 09:00"), 1)
    )
    revised = week(WEEKS[1], corrected)
    assert (revised.revision, revised.folder.name) == (2, f"{WEEKS[1]}-r2")
    assert revised.fits <= 3
    assert all(path.read_bytes() == data for path, data in before.items() if "weeks" in path.parts)


def test_a_champion_that_left_the_grids_still_competes(week):
    champion = week(WEEKS[0]).champion
    result = week(WEEKS[1], grids=[fs.Grid(ByColumn("TX_DURING_NIGHT"))])
    assert (result.verdict, result.champion) == ("keep", champion)


def test_an_own_champion_that_is_gone_needs_trust_or_a_fresh_start(week):
    week(WEEKS[0], grids=[fs.Grid(ByColumn())])
    with pytest.raises(fs.InputError, match="--fresh"):
        week(WEEKS[1])
    assert week(WEEKS[1], fresh=True).verdict == "switch"


def pattern_change(tx, day):
    """Frauds are large amounts until the day, and night purchases of small amounts from then on."""
    early, night = tx["TX_DATETIME"] < day, tx["TX_DATETIME"].dt.hour <= 6
    return tx.assign(
        TX_FRAUD=np.where(early, tx["TX_AMOUNT"] > 110, night & (tx["TX_AMOUNT"] < 110)).astype(int)
    )


def test_a_change_of_pattern_leads_to_a_switch(week, small):
    tx, grid = (
        pattern_change(small, WEEKS[0]),
        fs.Grid(ByColumn(), {"column": ["TX_AMOUNT", "TX_DURING_NIGHT"]}),
    )
    results = [week(day, tx, [grid]) for day in WEEKS]
    assert [result.verdict for result in results].count("switch") == 1
    assert [result.champion for result in results[:3]] == ["ByColumn()"] * 3
    assert results[-1].champion == "ByColumn(column='TX_DURING_NIGHT')"

    replay = fs.backtest(tx, [grid], **QUICK)
    assert replay.summary.loc["never re-select", "switches"] == 0
    assert replay.summary["regret"].idxmax() == "never re-select"
    assert replay.summary.loc["latest fold", "switches"] == 1


def test_a_backtest_replays_what_the_job_did(week, small, tmp_path):
    replay = fs.backtest(small, GRIDS, weeks=3, **QUICK)
    assert replay.weeks["as_of"].unique().tolist() == WEEKS[:3]
    results = [week(day) for day in WEEKS]
    ahead = results[-1].run.by_fold("validation")
    for row in replay.weeks.itertuples():
        fold = ahead[WEEKS.index(row.as_of) + 1]
        assert (row.score, row.regret) == pytest.approx(
            (fold[row.candidate], fold.max() - fold[row.candidate])
        )
    by_mean = replay.weeks.query("rule == 'mean of folds'")["candidate"].tolist()
    assert by_mean[1:] == [result.run.chosen().name for result in results[1:3]]
    assert len(pd.read_csv(replay.save(tmp_path / "out") / "weeks.csv")) == 12


@pytest.mark.parametrize("training_noise", [0.0, 0.05])
def test_equal_candidates_switch_in_under_5_percent_of_weeks_and_a_better_one_is_taken(training_noise):
    rng, sampling = np.random.default_rng(0), 0.01

    def taken(edge):
        scores = rng.normal(0, np.hypot(sampling, training_noise), (11, 8))
        leads = {str(i): scores[i] - scores[0] + edge * (i == 1) for i in range(1, 11)}
        found = weigh(leads, 4, lambda _, folds: sampling * np.sqrt(2 / folds), explain=False)
        return found.challenger if found.low > 0 else None

    assert np.mean([taken(0) is not None for _ in range(400)]) <= 0.05
    assert np.mean([taken(6 * np.hypot(sampling, training_noise)) == "1" for _ in range(100)]) >= 0.9


def test_one_recipe_under_other_seeds_does_not_switch(small):
    forest = fs.make("tree", max_features=3, max_depth=4)
    replay = fs.backtest(small, [fs.Grid(forest, {"random_state": range(6)})], **QUICK)
    assert replay.summary.loc["keep or switch", "switches"] == 0
    assert replay.summary.loc["latest fold", "switches"] > 0


def test_the_interval_allows_for_clustered_frauds():
    """Each model sees a terminal's frauds well or badly as a whole, so rows overstate the evidence."""
    metric, rng = resolve("roc_auc")[0], np.random.default_rng(0)
    terminal, differences, errors = np.arange(1600) % 160, [], []
    truth = Truth(terminal < 40, np.arange(1600) // 115, rng.integers(1600, size=1600), terminal)
    for trial in range(200):
        scores = rng.normal(size=(2, 1600)) * 0.3 + rng.normal(1, 1, (2, 160))[:, terminal] * truth.label
        one, other = (Predictions(score, score > 0) for score in scores)
        differences.append(metric.compute(truth, one) - metric.compute(truth, other))
        if trial < 8:
            errors.append(cluster_error(metric, [(truth, one, other)]))
    assert np.mean(errors) == pytest.approx(np.std(differences), rel=0.25)


SPOILERS = {
    "2018-06-27 is missing": lambda tx: tx[tx["TX_DATETIME"].dt.normalize() != "2018-06-27"],
    "2018-06-27 looks half-delivered": lambda tx: tx[
        ~tx["TX_DATETIME"].between("2018-06-27 12:00", "2018-06-28")
    ],
    "2018-06-30 is missing": lambda tx: tx[tx["TX_DATETIME"] < "2018-06-30"],
    "Labels seem to have stopped": lambda tx: tx.assign(
        TX_FRAUD=tx["TX_FRAUD"].where(tx["TX_DATETIME"] < "2018-06-17", 0)
    ),
}


@pytest.mark.parametrize("cause", SPOILERS)
def test_a_bad_delivery_stops_the_job_and_keeps_the_champion(week, small, tmp_path, cause):
    week(WEEKS[0])
    before = contents(tmp_path)
    with pytest.raises(fs.InputError, match=cause):
        week(WEEKS[1], SPOILERS[cause](small))
    assert contents(tmp_path) == before


def test_a_half_delivered_last_day_stops_the_job(week, small):
    week(WEEKS[0])
    with pytest.raises(fs.InputError, match="half-delivered"):
        week(None, small[small["TX_DATETIME"] < "2018-06-30 12:00"])


def test_an_accepted_day_is_remembered(week, small):
    tx = SPOILERS["2018-06-27 is missing"](small)
    week(WEEKS[1], tx, accept_days=["2018-06-27"])
    assert week(WEEKS[2], tx).verdict == "keep"


@pytest.mark.parametrize("full_at", ["model.skops", "run.json", ".json"])
def test_a_full_disk_leaves_the_project_as_it_was(week, small, tmp_path, monkeypatch, full_at):
    week(WEEKS[0])

    def failing(write):
        def cut_short(path, data, *args, **options):
            if path.name == full_at or (path.name.startswith(".") and path.suffix == full_at):
                write(path, data[:9], *args, **options)
                raise OSError(errno.ENOSPC, "No space left on device")
            return write(path, data, *args, **options)

        return cut_short

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        for method in ("write_text", "write_bytes"):
            patch.setattr(Path, method, failing(getattr(Path, method)))
        week(WEEKS[1])
    champion = fs.Project(tmp_path / "project").champion()
    assert (champion.info["as_of"], champion.score(small).empty) == (WEEKS[0], False)
    assert week(WEEKS[1]).revision == 1


def test_a_second_job_is_turned_away_and_a_kill_does_no_harm(small, tmp_path):
    small.to_parquet(tmp_path / "tx.parquet")
    (tmp_path / "job.toml").write_text(f"[[grids]]\nclassifier = {{ name = 'Gated', folder = '{tmp_path}' }}")

    def job(as_of):
        options = ["--config", "job.toml", "--plugin", "kit", "--build", "handbook", "--jobs", 1, "--json"]
        return start(
            "reselect", "tx.parquet", "--project", "project", "--as-of", as_of, *options, cwd=tmp_path
        )

    def verdict(process):
        out, err = process.communicate()
        assert process.returncode == 0, err
        return json.loads(out)["verdict"]

    assert verdict(job(WEEKS[0])) == "first"
    before, marks = contents(tmp_path / "project"), len(list(tmp_path.glob("*.fit")))
    (tmp_path / "hold").touch()
    doomed = job(WEEKS[1])
    try:
        wait_for(lambda: len(list(tmp_path.glob("*.fit"))) > marks)
        with pytest.raises(fs.InputError, match="Another job"):
            fs.reselect(small, tmp_path / "project", GRIDS)
    finally:
        doomed.kill()
        doomed.communicate(timeout=60)  # The pipes close only when its worker has ended too.
    assert contents(tmp_path / "project") == before
    (tmp_path / "hold").unlink()
    assert verdict(job(WEEKS[1])) == "keep"
