import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn import metrics as imb
from sklearn import metrics as sk

import fraudsel as fs
from fraudsel.metrics import Predictions, Truth, resolve


def slow_card_precision(rows, k):
    """Hand out the places one group of equal scores at a time."""
    weight, daily = {}, []
    for _, day in rows.groupby("day"):
        cards = day.groupby("card").agg(score=("score", "max"), fraud=("label", "max"))
        places, hits = k, 0.0
        for score in sorted(set(cards["score"]), reverse=True):
            tied = cards[cards["score"] == score]
            size = sum(weight.get(card, 1.0) for card in tied.index)
            fraction = min(1.0, places / size) if size else 0.0
            places -= size * fraction
            for card in tied.index[tied["fraud"] == 1]:
                hits += weight.get(card, 1.0) * fraction
                weight[card] = weight.get(card, 1.0) * (1 - fraction)
        daily.append(hits / k)
    return np.mean(daily)


def random_rows(seed, levels):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(10, 120))
    label = np.append([0, 1], rng.random(size - 2) < 0.3).astype(int)
    draws = {"score": rng.integers(levels, size=size) / levels, "card": rng.integers(15, size=size)}
    return pd.DataFrame({"label": label, "day": rng.integers(5, size=size), **draws})


def fast(rows, k):
    return fs.card_precision_at_k(rows["label"], rows["score"], card=rows["card"], day=rows["day"], k=k)


def value(name, truth, made, costs=None):
    return resolve(name, costs)[0].in_use(truth, made)


cases = {"seed": st.integers(0, 10**6), "levels": st.sampled_from([1, 3, 10, 10**6])}


@given(k=st.integers(1, 20), **cases)
def test_card_precision_equals_the_slow_version(seed, levels, k):
    rows = random_rows(seed, levels)
    assert fast(rows, k) == pytest.approx(slow_card_precision(rows, k), abs=1e-12)


@given(k=st.integers(1, 20), **cases)
def test_card_precision_ignores_row_order_and_card_names(seed, levels, k):
    rows = random_rows(seed, levels)
    other = rows.sample(frac=1, random_state=seed).assign(
        card=lambda r: "c" + (r["card"] * 7 % 15).astype(str),
        day=lambda r: pd.Timestamp("2020-01-01") + pd.to_timedelta(r["day"] * 24 + r["card"].str.len(), "h"),
    )
    assert fast(other, k) == pytest.approx(fast(rows, k), abs=1e-12)


def test_rows_without_a_card_are_not_one_card():
    assert fs.card_precision_at_k([1, 1, 0], [3, 2, 1], card=[None, None, "a"], day=[0, 0, 0], k=2) == 1


@pytest.mark.parametrize(
    "change", [{"k": 0}, {"y_score": [np.nan, 1]}, {"y_true": [0, 2]}, {"card": [1]}, {"day": [0, None]}]
)
def test_card_precision_refuses_bad_input(change):
    with pytest.raises(fs.InputError):
        fs.card_precision_at_k(
            **{"y_true": [0, 1], "y_score": [0, 1], "card": [1, 2], "day": [0, 0]} | change
        )


def test_the_scorer_refuses_a_repeated_index(small):
    with pytest.raises(fs.InputError, match="reset_index"):
        fs.card_precision_scorer(pd.concat([small[:5], small[:5]]))


@settings(max_examples=12)
@given(**cases)
def test_named_metrics_equal_their_libraries(seed, levels):
    rows = random_rows(seed, levels)
    y, score = rows["label"].to_numpy(), rows["score"].to_numpy()
    decision = rows["card"].to_numpy() > 7
    fpr, tpr, _ = sk.roc_curve(y, score, drop_intermediate=False)
    precision, recall, _ = sk.precision_recall_curve(y, score)
    sensitivity, specificity = sk.recall_score(y, decision), imb.specificity_score(y, decision.astype(int))
    expected = {
        "average_precision": sk.average_precision_score(y, score),
        "roc_auc": sk.roc_auc_score(y, score),
        "recall_at_fpr@0.2": tpr[fpr <= 0.2].max(),
        "precision_at_recall@0.5": precision[recall >= 0.5].max(),
        "accuracy": sk.accuracy_score(y, decision),
        "balanced_accuracy": sk.balanced_accuracy_score(y, decision),
        "precision": sk.precision_score(y, decision, zero_division=0),
        "recall": sensitivity,
        "specificity": specificity,
        "f1": sk.f1_score(y, decision),
        "g_mean": np.sqrt(sensitivity * specificity),
        "iba": (1 + 0.1 * (sensitivity - specificity)) * sensitivity * specificity,
        "log_loss": sk.log_loss(y, score),
        "brier": np.mean((y - score) ** 2),
    }
    found = {name: value(name, Truth(y == 1), Predictions(score, decision, score)) for name in expected}
    assert found == pytest.approx(expected, abs=1e-12)


def test_daily_metrics_and_money_by_hand():
    label = np.array([True, True, False, True, False])
    truth = Truth(
        label, np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 2, 1]), amount=np.array([10, 20, 5, -7, 9.0])
    )
    made = Predictions(np.array([0.9, 0.8, 0.7, 0.1, 0.6]), np.array([True, False, True, False, False]))
    assert value("precision@2", truth, made) == (1 + 0.5) / 2
    assert value("card_recall@1", truth, made) == (1 + 0) / 2
    assert value("cost", truth, made, fs.Costs(alert=2)) == 2 * 2 + 20
    assert value("savings", truth, made, fs.Costs(alert=2)) == 30 - 24
    assert value("cost", truth, made, fs.Costs(false_alert=3, caught=1, missed=50)) == 3 + 1 + 2 * 50
    assert not resolve("cost", fs.Costs(alert=2))[0].greater_is_better


@pytest.mark.parametrize(
    ("name", "mend"), [("rocauc", "'roc_auc'"), ("card_precision", "@100"), ("cost", "--alert-cost")]
)
def test_a_wrong_metric_names_the_mend(name, mend):
    with pytest.raises(fs.InputError, match=mend):
        resolve(name)
