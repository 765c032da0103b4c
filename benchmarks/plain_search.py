"""The search as the handbook does it: GridSearchCV on the DataFrame, with a pandas group-by scorer."""

import numpy as np
import pandas as pd
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV

from fraudsel import HANDBOOK_FEATURES

FIRST_TRAINING_DAY = {"validation": "2018-06-20", "test": "2018-07-25"}
WEEK = pd.Timedelta(days=7)


def card_precision(rows, k=100):
    caught, daily = [], []
    for day in sorted(rows["TX_TIME_DAYS"].unique()):
        today = rows[(rows["TX_TIME_DAYS"] == day) & ~rows["CUSTOMER_ID"].isin(caught)]
        cards = today[["CUSTOMER_ID", "score", "TX_FRAUD"]].groupby("CUSTOMER_ID").max()
        top = cards.sort_values("score", ascending=False).head(k)
        found = list(top.index[top["TX_FRAUD"] == 1])
        caught += found
        daily.append(len(found) / k)
    return np.mean(daily)


def _card_precision_of(y_true, y_score, facts):
    return card_precision(facts.loc[y_true.index].assign(score=y_score))


def splits(tx, stage):
    day = tx["TX_DATETIME"].dt.normalize()
    for start in pd.date_range(FIRST_TRAINING_DAY[stage], periods=4, freq=WEEK):
        test = []
        for today in pd.date_range(start + 2 * WEEK, periods=7):
            blocked = tx.loc[(tx["TX_FRAUD"] == 1) & (day >= start) & (day < today - WEEK), "CUSTOMER_ID"]
            rows = tx[day == today]
            test += list(rows.index[~rows["CUSTOMER_ID"].isin(blocked)])
        yield np.flatnonzero((day >= start) & (day < start + WEEK)), np.array(test)


def search(featured, grids):
    """The mean average precision of every candidate, by stage."""
    tx = featured[featured["TX_DATETIME"].between("2018-06-11", "2018-09-15")].reset_index(drop=True)
    facts = tx[["CUSTOMER_ID", "TX_FRAUD", "TX_TIME_DAYS"]]
    scoring = {name: name for name in ("average_precision", "roc_auc")}
    scoring["card_precision"] = make_scorer(_card_precision_of, response_method="predict_proba", facts=facts)
    means = {}
    for stage in FIRST_TRAINING_DAY:
        folds, means[stage] = list(splits(tx, stage)), []
        for grid in grids:
            plain = GridSearchCV(
                grid.pipeline(), grid.params or {}, scoring=scoring, cv=folds, refit=False, n_jobs=-1
            )
            plain.fit(tx[HANDBOOK_FEATURES], tx["TX_FRAUD"])
            means[stage] += list(plain.cv_results_["mean_test_average_precision"])
    return means
