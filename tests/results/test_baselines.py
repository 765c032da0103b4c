import json

import numpy as np
import pandas as pd
import pytest
from kit import pick, signal_log
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

import fraudsel as fs


@pytest.fixture(scope="module")
def tx():
    tx, rng = signal_log(shift=2), np.random.default_rng(5)
    vendor = np.clip(rng.normal(400 + 150 * tx["TX_FRAUD"], 150), 0, 1000).round(-1)
    return tx.assign(
        vendor=vendor,
        trust=1000 - vendor,
        patchy=np.where(rng.random(len(tx)) < 0.2, np.nan, vendor),
        rule=np.where(vendor > 650, "Yes", "no"),
        flag=pd.array(np.where(vendor > 650, True, None), dtype="boolean"),
        oracle=rng.normal(5 * tx["TX_FRAUD"]),
        twin=tx["signal"],
        stuck=1,
    )


@pytest.fixture(scope="module")
def run(tx):
    names = ["vendor", "trust", "patchy", "rule", "flag", "oracle", "twin", "stuck"]
    return pick(
        tx, baselines=names, metrics=["average_precision", "roc_auc", "savings"], costs=fs.Costs(alert=5)
    )


@pytest.fixture(scope="module")
def rows(run, tx):
    return run.rows().merge(tx, on="TRANSACTION_ID")


def against(run, name):
    return next(one for one in run.record.comparisons if one.baseline == name)


def said(run, code):
    return [finding for finding in run.findings if finding.code == code]


def caught_by(score, label, alerts):
    """Ties at the last place share it."""
    cut = np.sort(score)[-alerts]
    return label[score > cut].sum() + label[score == cut].mean() * (alerts - (score > cut).sum())


def test_a_baseline_is_scored_on_the_winners_rows(run, rows):
    table = run.baselines.set_index(["baseline", "metric"])
    scores = {"vendor": rows["vendor"], "trust": rows["vendor"], "patchy": rows["patchy"].fillna(-1)}
    for name, score in (scores | {"rule": rows["vendor"] > 650, "flag": rows["vendor"] > 650}).items():
        for metric, plain in (("average_precision", average_precision_score), ("roc_auc", roc_auc_score)):
            row = table.loc[name, metric]
            folds = [plain(part["label"], score[part.index]) for _, part in rows.groupby("fold")]
            assert row["value"] == pytest.approx(np.mean(folds))
            assert 0 < row["low"] < row["model"] - row["value"] < row["high"]
    assert table.loc["vendor", "model"].to_dict() == pytest.approx(run.info["test"])
    assert run.features == ["signal"]


def test_frauds_are_counted_at_the_same_number_of_alerts(run, rows):
    label, fired = rows["label"].to_numpy(), int((rows["rule"] == "Yes").sum())
    for name, alerts in (("vendor", int(rows["alert"].sum())), ("rule", fired)):
        one = against(run, name)
        ours, theirs = (
            caught_by(rows[column].to_numpy(), label, alerts) for column in ("raw_score", "vendor")
        )
        assert (one.alerts, one.model_caught, one.caught) == pytest.approx((alerts, ours, theirs))
        assert (
            f"catches {ours - theirs:.0f} more frauds than {name}, at the same {alerts / 28:.1f} alerts a day"
            in one.sentence
        )


def test_a_rules_money_is_that_of_its_own_alerts(run, rows):
    fired = rows[rows["rule"] == "Yes"]
    saved, one = (fired["amount"] * fired["label"]).sum() - 5 * len(fired), against(run, "rule")
    assert one.in_use.savings == pytest.approx(saved)
    assert one.more_saved.value == pytest.approx(run.record.decision.test.savings - saved)


def test_it_says_plainly_when_the_model_does_not_win(run):
    assert run.record.hardest.baseline == "oracle"
    lost, tied = said(run, "baseline_not_beaten")
    assert lost.severity == "problem" and "does not beat oracle" in lost.text and "fewer frauds" in lost.text
    assert tied.severity == "warning" and "does not beat twin" in tied.text


def test_it_says_how_it_read_a_column(run):
    (turned,), (blank,) = said(run, "baseline_reversed"), said(run, "baseline_blank")
    assert "trust" in turned.text and "patchy" in blank.text
    assert "stuck" in said(run, "baseline_constant")[0].text


def test_test_rows_do_not_say_which_way_a_score_runs(tx, run):
    later = tx["TX_DATETIME"] >= run.rows()["day"].min()
    turned = pick(
        tx.assign(vendor=tx["vendor"].where(~later, -tx["oracle"])), baselines="vendor", refit=False
    )
    assert turned.baselines.set_index("metric").loc["roc_auc", "value"] < 0.01


def test_repeated_folds_count_each_fraud_and_alert_once(tx):
    def compared(repeats):
        cv = RepeatedStratifiedKFold(n_splits=2, n_repeats=repeats, random_state=0)
        return against(pick(tx, cv=cv, holdout=None, baselines="rule", refit=False), "rule")

    once, thrice = compared(1), compared(3)
    assert (thrice.caught, thrice.workload) == (pytest.approx(once.caught), once.workload)
    widths = [one.more_caught.high - one.more_caught.low for one in (once, thrice)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_the_table_is_stored_and_is_empty_with_no_baseline(run, tx, tmp_path):
    stored = json.loads((run.save(tmp_path / "run") / "run.json").read_text(encoding="utf-8"))
    assert list(stored["baselines"][0]) == ["baseline", "metric", "value", "model", "low", "high"]
    pd.testing.assert_frame_equal(fs.load_run(tmp_path / "run").baselines, run.baselines)
    plain = pick(tx, refit=False)
    assert plain.baselines.empty and plain.by_segment().empty


@pytest.mark.parametrize(
    ("values", "message"),
    [("kim@example.com", r"holds '\[address hidden\]'"), (np.nan, "blank in every row")],
)
def test_a_column_that_is_no_score_is_refused(tx, values, message):
    with pytest.raises(fs.InputError, match=message):
        pick(tx.assign(odd=values), baselines="odd")
    with pytest.raises(fs.InputError, match="the label, the id or a date"):
        pick(tx, baselines="TX_FRAUD")
