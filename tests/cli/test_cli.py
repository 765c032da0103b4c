import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from kit import QUICK, signal_log, start, trees, wait_for
from typer.testing import CliRunner

import fraudsel as fs
from fraudsel.cli import app
from fraudsel.data import write_days

TREES = """
build = "handbook"
as_of = 2018-07-15
jobs = 1

[[grids]]
classifier = { name = "tree", random_state = 0 }
params = { clf__max_depth = [2, 3] }
"""


@pytest.fixture
def fraudsel(small, tmp_path, monkeypatch):
    """Runs a command in a folder that holds daily files and a config file."""
    monkeypatch.chdir(tmp_path)
    write_days(small, "days")
    (tmp_path / "trees.toml").write_text(TREES)

    def call(line, status=0):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in line else result.output

    return call


def test_help_imports_no_numerical_library():
    code = "import sys, fraudsel.cli; print([m for m in ('numpy', 'pandas', 'sklearn') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_simulate_then_inspect(fraudsel):
    fraudsel("simulate new --cards 50 --terminals 500 --days 10 --seed 2")
    tx, facts = fs.simulate(n_cards=50, n_terminals=500, n_days=10, seed=2), fraudsel("inspect new --json")
    assert (facts["rows"], facts["frauds"]) == (len(tx), tx["TX_FRAUD"].sum())
    assert facts["total_amount"] == pytest.approx(tx["TX_AMOUNT"].sum())
    assert f"{len(tx):,}" in fraudsel("inspect new")


def test_select_and_score_equal_the_library(fraudsel, small, tmp_path):
    info = fraudsel("select days --out run --config trees.toml --json")
    run = fs.select(small, [trees(2, 3)], as_of="2018-07-15", **QUICK)
    assert info == json.loads((tmp_path / "run/run.json").read_text())
    assert (info["best"], info["test"]) == (run.best.name, run.info["test"])
    assert "TX_FRAUD_SCENARIO" in info["unused_columns"]
    assert fraudsel("select days --out run --config trees.toml --json")["fits"] == 0
    assert fraudsel("select days --out run --config trees.toml --no-cache --json")["fits"] == 17
    fraudsel("score run days --out scores.parquet --top 2")
    assert pd.read_parquet("scores.parquet").equals(run.score(small).reset_index(drop=True))
    assert len(pd.read_parquet("scores-top.parquet")) == 2 * 7
    assert fraudsel("refit run days --out again --json")["test"] == info["test"]


def test_flags_win_over_the_config_file(fraudsel):
    info = fraudsel(
        "select days --out run --config trees.toml --as-of 2018-07-08 --n-folds 2 --delay-days 3 --json"
    )
    assert (info["as_of"], info["delay_days"], len(info["folds"])) == ("2018-07-08", 3, 4)


def test_a_project_scores_new_files_that_have_no_label_and_no_id(fraudsel, small, tmp_path):
    own = small.drop(columns="TRANSACTION_ID").rename(columns={"CUSTOMER_ID": "pan", "TX_FRAUD": "cbk"})
    new = own["TX_DATETIME"] >= "2018-07-15"
    own[~new].to_csv("old.csv", index=False)
    own[new].drop(columns="cbk").to_csv("new.csv", index=False)
    week = fraudsel(
        "reselect old.csv --project p --config trees.toml --column card=pan --column label=cbk --json"
    )
    assert {"as_of", "verdict", "champion", "fits", "run"} <= set(week)
    fraudsel("score p old.csv new.csv --out scores.csv")
    scores = pd.read_csv("scores.csv")
    assert scores["score"].tolist() == pytest.approx(fs.load_run(week["run"]).score(small)["score"].tolist())
    assert scores["line"].tolist() == list(range(2, new.sum() + 2))
    assert scores["file"].str.endswith("new.csv").all()


def test_a_feed_of_chargebacks(fraudsel, small, tmp_path):
    frauds = small[small["TX_FRAUD"] == 1]
    feed = frauds[["TRANSACTION_ID"]].assign(reported=frauds["TX_DATETIME"] + pd.Timedelta(days=9))
    feed.to_csv("feed.csv", index=False)
    small.drop(columns="TX_FRAUD").to_parquet("bare.parquet")
    assert (
        fraudsel("select bare.parquet --labels feed.csv --out run --config trees.toml --json")[
            "maturity_days"
        ]
        == 9
    )
    fraudsel("score run bare.parquet --out remembered.csv")
    (tmp_path / "feed.csv").rename("moved.csv")
    assert "--labels" in fraudsel("score run bare.parquet --out given.csv", status=2)
    fraudsel("score run bare.parquet --labels moved.csv --out given.csv")
    assert pd.read_csv("given.csv").equals(pd.read_csv("remembered.csv"))


def test_ids_that_look_like_formulas_stay_text(fraudsel, small):
    small.assign(TRANSACTION_ID="=A" + small["TRANSACTION_ID"].astype(str)).to_parquet("odd.parquet")
    fraudsel("select odd.parquet --out run --config trees.toml")
    fraudsel("score run odd.parquet --out scores.csv")
    assert pd.read_csv("scores.csv")["TRANSACTION_ID"].str.startswith("'=A").all()


def test_no_command_overwrites_what_it_did_not_write(fraudsel, tmp_path):
    (tmp_path / "mine.csv").write_text("a,b\n1,2\n")
    fraudsel("select days --out run --config trees.toml")
    for line in (
        "select days --out .",
        "backtest days --out days",
        "demo --out mine.csv",
        "score run days --out mine.csv",
    ):
        assert "Choose" in fraudsel(line, status=2)
    assert (tmp_path / "mine.csv").read_text() == "a,b\n1,2\n"


@pytest.mark.parametrize(
    ("config", "mend"),
    [
        ("delay_day = 3", "'delay_days'"),
        ("kind = 'time'", "under [folds]"),
        ("[folds]\nn_fold = 3", "'n_folds'"),
        ("seed = 'x'", "seed"),
        ("seed = ", "not TOML"),
        ("[[grids]]\nclassifier = 'os.system'", "os.system"),
        ("[[grids]]\nclassifier = 'tree'\nparams = { clf__max_dept = [1] }", "clf__max_depth"),
    ],
)
def test_a_bad_config_file_names_the_mend(fraudsel, tmp_path, config, mend):
    (tmp_path / "bad.toml").write_text(config)
    assert mend in fraudsel("select days --out run --config bad.toml", status=2)


def test_the_toolbox_from_a_config_file(fraudsel, table, tmp_path):
    table.to_csv("table.csv", index=False)
    (tmp_path / "tools.toml").write_text("""
        features = "*"
        metrics = ["cost", "g_mean"]
        threshold = "recall>0.5, precision>0.3"
        train_scores = true
        final = "vote"
        jobs = 1
        costs = { alert = 5 }
        folds = { kind = "repeated", n_folds = 2, holdout = 0.3 }
        study = { classifier = "logistic_regression", sampler = "smote", ratios = [0.2, 1] }

        [[grids]]
        classifier = "logistic_regression"
        steps = ["scale_continuous", "smote"]
        params = { sampler = ["smote", "passthrough"], clf__class_weight = [{ 0 = 0.5 }, "none"] }
    """)
    info = fraudsel("select table.csv --out run --config tools.toml --json")
    assert [entry["failure"] for entry in info["candidates"]] == [None] * 4
    assert [fold["test_rows"] for fold in info["folds"]] == [525] * 4 + [450]
    assert set(info["vote_test"]) == {"cost", "g_mean"}
    assert "met in" in fraudsel("select table.csv --out run --config tools.toml")
    assert fraudsel("score run table.csv --out scores.csv --json")["rows"] == len(table)
    for kind in ("sweep", "leak"):
        assert (
            len(
                fraudsel(f"study {kind} table.csv --metric f1 --out {kind} --config tools.toml --json")[
                    "rows"
                ]
            )
            == 2
        )
        assert (tmp_path / kind / f"{kind}.png").stat().st_size > 5000


def test_backtest(fraudsel):
    assert len(fraudsel("backtest days --out replay --config trees.toml --weeks 2 --json")["weeks"]) == 2


def test_a_plugins_prints_do_not_spoil_the_json(fraudsel, tmp_path):
    (tmp_path / "own.toml").write_text(
        "metrics = ['top_fraud']\n[[grids]]\nclassifier = { name = 'ByColumn', noisy = true }"
    )
    process = start(
        *["select", "days", "--out", "run", "--config", "own.toml", "--plugin", "kit", "--jobs", 2, "--json"]
    )
    out, err = process.communicate()
    assert "fitting" in err
    assert list(json.loads(out)["test"]) == ["top_fraud"]
    assert "--plugin" in fraudsel("score run days --out scores.csv", status=2)


def test_output_survives_a_code_page_and_a_star_stays_a_pattern(tmp_path):
    signal_log(shift=0).rename(columns={"signal": "信号"}).assign(備考=1).to_parquet(tmp_path / "tx.parquet")
    (tmp_path / "one.toml").write_text("[[grids]]\nclassifier = 'naive_bayes'")
    line = "-m fraudsel select tx.parquet --feature * --exclude 備考 --config one.toml --out run --jobs 1"
    done = subprocess.run(
        [sys.executable, *line.split()],
        cwd=tmp_path,
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(b"Problem")
    assert rb"\u5099" in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_sigterm_leaves_no_worker_and_no_scratch_folder(fraudsel, tmp_path, monkeypatch):
    for name in ("gate", "scratch"):
        (tmp_path / name).mkdir()
    (tmp_path / "gate/hold").touch()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    (tmp_path / "own.toml").write_text("[[grids]]\nclassifier = { name = 'Gated', folder = 'gate' }")
    process = start("select", "days", "--out", "run", "--config", "own.toml", "--plugin", "kit", "--jobs", 2)
    wait_for(lambda: any((tmp_path / "gate").glob("*.fit")))
    process.terminate()
    # The pipes close only when every process that inherited them has ended.
    process.communicate(timeout=60)
    assert process.returncode == 143
    assert not list((tmp_path / "scratch").iterdir())


def test_entities_windows_and_costs_from_flags_and_the_config_file(fraudsel, tmp_path):
    own = 'windows = [{ entity = "card", days = 2, of = "amount", agg = "max" }]\ncosts = { false_decline = 40 }\n'
    (tmp_path / "own.toml").write_text(own + TREES)
    flags = "--entity pair=card+terminal --alert-cost 2 --reviews-per-day 3 --no-block-cards"
    info = fraudsel(f"select days --out run --config own.toml {flags} --json")
    assert info["entities"] == {"pair": ["card", "terminal"]}
    assert fs.Window("card", days=2, of="amount", agg="max").name in info["features"]
    assert (info["settings"]["costs"]["alert"], info["settings"]["costs"]["false_decline"]) == (2, 40)
    assert not any(fold["blocked_rows"] for fold in info["folds"])
    fraudsel("score run days --out scores.csv")
    assert (pd.read_csv("scores.csv")["action"] == "review").sum() <= 3 * 7


def test_a_repeat_is_skipped_only_while_its_inputs_and_its_output_are_unchanged(
    fraudsel, tmp_path, monkeypatch
):
    line, searches, select = "select days --out run --config trees.toml --json", [], fs.select
    monkeypatch.setattr(
        fs, "select", lambda *given, **options: searches.append(1) or select(*given, **options)
    )
    first = fraudsel(line)
    assert fraudsel(line) == first | {"fits": 0}
    assert len(searches) == 1
    day = tmp_path / "days/2018-07-01.parquet"
    changes = [
        lambda: (tmp_path / "run/model.skops").unlink(),
        lambda: pd.read_parquet(day).assign(TX_AMOUNT=lambda rows: rows["TX_AMOUNT"] + 1).to_parquet(day),
        lambda: (tmp_path / "trees.toml").write_text(TREES.replace("[2, 3]", "[2, 4]")),
    ]
    for count, change in enumerate(changes, 2):
        change()
        fraudsel(line)
        assert len(searches) == count
