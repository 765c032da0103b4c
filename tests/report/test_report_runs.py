"""Small runs that the tests of the plots and of the report share. Each is made once."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import fraudsel as fs

HOSTILE = "_$a^$ <script>document.title='hacked'</script>"
HOSTILE_COLUMN = '"><img src=x.png>' + "W" * 90
FIRST_CARD = 4111_1111_1111_0000
CV = fs.PrequentialSplit(n_folds=2, train_days=7, delay_days=3, test_days=5)


@cache
def transactions():
    tx = fs.simulate(n_cards=120, n_terminals=300, n_days=90)
    return tx.assign(CUSTOMER_ID=tx["CUSTOMER_ID"].astype("int64") + FIRST_CARD, **{HOSTILE_COLUMN: 1})


@cache
def dated_run():
    """With costs, hostile names, and failures whose message quotes a card number."""
    params = {"clf__max_depth": [1, 4], "clf__criterion": ["gini", "entropy", str(FIRST_CARD)]}
    grids = [
        fs.Grid(DecisionTreeClassifier(), params, name=HOSTILE, train_days=10),
        fs.Grid(DecisionTreeClassifier(max_depth=1, min_samples_leaf=2000), {}, name="Blind"),
    ]
    metrics = ["average_precision", "roc_auc", "card_precision@10"]
    return fs.select(
        transactions(), grids, cv=CV, build="handbook", metrics=metrics, costs=fs.Costs(alert=5), n_jobs=1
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


def weeks():
    """A backtest in which "steady" always loses a little, and the hostile rule a lot."""
    regrets = {"best": [0, 0.01, 0, 0], "steady": [0.01, 0, 0.01, 0], HOSTILE: [0.2, 0.21, 0.2, 0.22]}
    rows = [
        (
            str(np.datetime64("2018-07-02") + np.timedelta64(7 * week, "D")),
            rule,
            f"{rule} {week // 2}",
            0.8 - regret,
            regret,
            week == 2,
        )
        for rule, values in regrets.items()
        for week, regret in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=["as_of", "rule", "candidate", "score", "regret", "switched"])
