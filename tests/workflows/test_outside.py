"""Outside data, where it is there."""

import re

import pytest
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import NearMiss
from kit import QUICK, trees
from sklearn.metrics import average_precision_score
from sklearn.model_selection import ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import fraudsel as fs

ROLES = ("time", "card", "terminal", "amount", "label", "label_time")
AS_SAVED = {
    "chargebacks-dayfirst.csv": "Date+Time card_number merchant_id transaction_amount has_cbk",
    "epoch-seconds.csv": "timestamp user_id merchant_id amount label",
    "unsorted.csv.gz": "datetime card_id store_id amount fraud",
    "blank-labels.csv": "EVENT_TIMESTAMP ENTITY_ID merchant order_price EVENT_LABEL LABEL_TIMESTAMP",
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_select_runs_or_names_settings_that_do(outside, name):
    tx = fs.read_transactions(
        outside / "as-saved" / name, dict(zip(ROLES, AS_SAVED[name].split(), strict=False))
    )
    try:
        run = fs.select(tx, [trees(3)], **QUICK)
    except fs.InputError as error:
        fit = {key: int(number) for key, number in re.findall(r"(\w+)=(\d+)", str(error))}
        run = fs.select(tx, [trees(3)], cv=fs.PrequentialSplit(**fit), **QUICK)
    rows, label = run.rows("test"), tx.set_index("TRANSACTION_ID")["TX_FRAUD"]
    by_fold = [
        average_precision_score(label[one["TRANSACTION_ID"]], one["score"]) for _, one in rows.groupby("fold")
    ]
    assert run.info["test"]["average_precision"] == pytest.approx(sum(by_fold) / len(by_fold))


def test_near_miss_on_real_card_transactions(outside):
    tx = fs.read_transactions(outside / "tables/creditcard.parquet", {"label": "Class", "amount": "Amount"})
    scaled = [("scaler", StandardScaler())]
    grids = [
        fs.Grid(GaussianNB(), {"sampler__version": [1, 2]}, steps=[("sampler", NearMiss())]),
        fs.Grid(LinearSVC(class_weight="balanced"), steps=scaled),
        fs.Grid(LinearSVC(), steps=[*scaled, ("sampler", SMOTE(sampling_strategy=0.1))]),
    ]
    cv, metrics = ShuffleSplit(1, test_size=0.2, random_state=42), ["recall", "specificity"]
    run = fs.select(tx, grids, cv=cv, holdout=None, features=["*"], metrics=metrics, refit=False, n_jobs=1)
    table = run.table()
    assert table["Recall Validation"][0] == pytest.approx(0.80, abs=0.05)
    assert table["Specificity Validation"][1] < 0.03
    assert (table["Recall Validation"][2:] > 0.8).all()
