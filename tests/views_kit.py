"""Small runs that the tests of the plots and of the report share. Each is made once."""

import html
import re
import tempfile
from functools import cache

import numpy as np
import pandas as pd
from kit import signal_log
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import fraudsel as fs
from fraudsel.report import render, render_backtest
from fraudsel.results import Results

AWKWARD = "_$a^$ <script>document.title='changed'</script>"
AWKWARD_COLUMN = '"><img src=x.png>' + "W" * 90
FIRST_CARD = 4111_1111_1111_0000
CV = fs.PrequentialSplit(n_folds=2, train_days=7, delay_days=3, test_days=5)
QUICK = {"build": "handbook", "discover": False, "n_jobs": 1}


def text(page, section=None):
    if section:
        page = re.search(rf'<section id="{section}".*?</section>', page, re.S)[0]
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S)).split())


def changed(run, **fields):
    return Results(run.record.replace(**fields), run.scores, run.predictions)


@cache
def transactions():
    tx = fs.simulate(n_cards=120, n_terminals=300, n_days=90)
    return tx.assign(CUSTOMER_ID=tx["CUSTOMER_ID"].astype("int64") + FIRST_CARD, **{AWKWARD_COLUMN: 1})


@cache
def dated_run():
    """With costs, names full of markup, and failures whose message quotes a card number."""
    params = {"clf__max_depth": [1, 4], "clf__criterion": ["gini", "entropy", str(FIRST_CARD)]}
    grids = [
        fs.Grid(DecisionTreeClassifier(), params, name=AWKWARD, train_days=10),
        fs.Grid(DecisionTreeClassifier(max_depth=1, min_samples_leaf=2000), {}, name="Blind"),
    ]
    metrics = ["average_precision", "roc_auc", "card_precision@10"]
    return fs.select(
        transactions(), grids, cv=CV, metrics=metrics, costs=fs.Costs(alert=5), block_cards=True, **QUICK
    )


@cache
def undated_run():
    """Raced, with no test stage, amounts, cards or final model."""
    X, y = make_classification(
        1500, 6, n_informative=4, weights=[0.9], n_clusters_per_class=1, random_state=1
    )
    table = pd.DataFrame(X).add_prefix("x").assign(TX_FRAUD=y)
    grids = [
        fs.Grid(LogisticRegression(), {}, name="Linear"),
        fs.Grid(DecisionTreeClassifier(max_depth=1, min_samples_leaf=500), {}, name="Stump"),
    ]
    return fs.select(table, grids, features=["*"], holdout=None, search="race", refit=False, n_jobs=1)


@cache
def full_run():
    """Online orders with every option: entities, weights, declines, baselines, segments and three actions."""
    orders = fs.simulate_orders(orders_per_day=200, n_days=70)
    orders = orders.assign(rule=orders["amount_eur"] > 200, w=2 - orders["chargeback"])
    roles = {"time": "created_at", "label": "chargeback", "amount": "amount_eur", "card": "card_id"}
    tx = fs.as_transactions(orders, roles | {"id": "order_id", "declined": "status", "weight": "w"})
    return fs.select(
        tx,
        [fs.Grid(DecisionTreeClassifier(max_depth=4), {}, train_days=21)],
        cv=CV,
        entities={"device": "device_id", "area": ["card_bin", "ship_postcode"]},
        metrics=["average_precision", "roc_auc"],
        baselines=["vendor_score", "rule"],
        segments=["country", "channel"],
        costs=fs.Costs(alert=5, false_decline=20),
        reviews_per_day=10,
        **QUICK,
    )


def weeks():
    """A backtest in which "steady" always loses a little, and the awkward rule a lot."""
    regrets = {"best": [0, 0.01, 0, 0], "steady": [0.01, 0, 0.01, 0], AWKWARD: [0.2, 0.21, 0.2, 0.22]}
    days = np.arange("2018-07-02", "2018-07-30", 7, dtype="datetime64[D]").astype(str)
    rows = [
        (days[week], rule, f"{rule} {week // 2}", 0.8 - regret, regret, week == 2)
        for rule, values in regrets.items()
        for week, regret in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=["as_of", "rule", "candidate", "score", "regret", "switched"])


def backtest_page(table):
    by_rule = table.groupby("rule")
    summary = by_rule.agg(score=("score", "mean"), regret=("regret", "mean"), switches=("switched", "sum"))
    return render_backtest(table, summary, "Average precision")


@cache
def weekly_runs():
    """Four weeks: a weak champion, which a better model replaces in the second."""
    tx, runs = signal_log(70), []
    grids = [
        fs.Grid(DecisionTreeClassifier(), {}, name="Weak"),
        fs.Grid(LogisticRegression(), {}, name=AWKWARD),
    ]
    settings = QUICK | {"cv": CV, "build": None, "features": ["signal"]}
    with tempfile.TemporaryDirectory() as folder:
        for week in range(4):
            as_of = str(np.datetime64("2024-02-15") + np.timedelta64(5 * week, "D"))
            runs.append(
                fs.reselect(tx, folder, grids[: week + 1], as_of=as_of, fresh=week == 1, **settings).run
            )
    return runs


@cache
def page(make_run):
    return render(make_run())
