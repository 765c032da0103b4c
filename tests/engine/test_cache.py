from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kit import QUICK, ByColumn, trees

import fraudsel as fs
from fraudsel.engine import ledger
from fraudsel.engine.cache import Store


@pytest.fixture
def select(small, tmp_path):
    return lambda grids, tx=small, **options: fs.select(
        tx, grids, cache=tmp_path / "cache", **QUICK | options
    )


def test_only_what_is_new_is_fitted(select):
    first, again = select([trees(2, 3)]), select([trees(2, 3)])
    assert (first.info["fits"], again.info["fits"]) == (17, 0)
    assert again.scores.equals(first.scores)
    assert again.predictions.equals(first.predictions)
    assert again.model.probe() == first.model.probe()
    assert select([trees(2, 3)], metrics=["f1", "log_loss"], refit=False).info["fits"] == 0
    assert select([trees(4, 3, 2)], refit=False).info["fits"] == 8


def test_ids_and_older_history_are_in_no_key(select, small):
    cv = fs.PrequentialSplit(n_folds=1)
    select([trees(2)], cv=cv)
    renamed = small[small["TX_TIME_DAYS"] >= 10].drop(columns="TRANSACTION_ID")
    assert (
        select([trees(2)], renamed.assign(CUSTOMER_ID=500 - renamed["CUSTOMER_ID"]), cv=cv).info["fits"] == 0
    )


def test_a_corrected_label_refits_only_the_folds_that_it_touches(select, small):
    select([trees(3)])
    corrected = small.copy()
    corrected.loc[small["TX_DATETIME"].between("2018-06-25", "2018-06-26"), "TX_FRAUD"] = 1
    cached = select([trees(3)], corrected)
    assert 0 < cached.info["fits"] <= 4
    assert cached.scores.equals(fs.select(corrected, [trees(3)], **QUICK).scores)


def test_another_seed_or_library_version_is_not_served_from_the_cache(select, monkeypatch):
    grid = fs.Grid(fs.make("tree", max_features=2))
    assert [select([grid], seed=seed).info["fits"] for seed in (0, 1, 0)] == [9, 9, 0]
    monkeypatch.setattr(ledger, "code_digest", lambda: "other")
    assert select([grid]).info["fits"] == 9


def test_own_code_is_cached_only_under_a_version(select):
    fits = [select([fs.Grid(ByColumn(), version=version)]).info["fits"] for version in (None, None, 1, 1, 2)]
    assert fits == [9, 9, 9, 0, 9]


def test_an_own_metric_is_never_stale(select):
    for answer in (1.0, 2.0):
        own = fs.make_metric(lambda y, score, answer=answer: answer, name="roc_auc")
        assert select([trees(2)], metrics=[own]).info["test"] == {"roc_auc": answer}
    assert select([trees(2)], metrics=["roc_auc"]).info["test"]["roc_auc"] < 1


def test_an_interrupted_search_resumes(select, tmp_path):
    def impatient(y_true, y_score):
        if len(list(tmp_path.glob("cache/*.fsc"))) > 10:  # Six fits' predictions, and five's scores.
            raise KeyboardInterrupt
        return 0.0

    with pytest.raises(KeyboardInterrupt):
        select([trees(2, 3)], metrics=[impatient])
    assert select([trees(2, 3)], refit=False).info["fits"] == 16 - 6


def test_damaged_entries_are_computed_again(select, tmp_path):
    first = select([trees(2)])
    for i, path in enumerate((tmp_path / "cache").iterdir()):
        data = path.read_bytes()
        path.write_bytes([b"", data[: len(data) // 2], data[:-1] + bytes([data[-1] ^ 1])][i % 3])
    again = select([trees(2)])
    assert again.info["fits"] == 9
    assert again.predictions.equals(first.predictions)


def test_the_cache_is_bounded_and_leaves_other_files_alone(select, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "mine.fsc").write_text("keep")
    cramped = select([trees(2, 3, 4)], cache_gb=50_000 / 1024**3)
    assert sum(path.stat().st_size for path in (tmp_path / "cache").iterdir()) <= 50_004
    assert (tmp_path / "cache" / "mine.fsc").read_text() == "keep"
    assert cramped.predictions.equals(select([trees(2, 3, 4)]).predictions)


def test_concurrent_writers_never_give_a_torn_entry(tmp_path):
    values = [np.random.default_rng(seed).bytes(200_000) for seed in range(4)]

    def churn(value):
        store, seen = Store(tmp_path, 1e9), []
        for _ in range(30):
            store.put("a" * 40, value)
            seen.append(store.get("a" * 40) in values)
        return all(seen)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(churn, values))
