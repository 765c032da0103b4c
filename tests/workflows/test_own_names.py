"""A role's column is the same column by the role, by the user's name and by the handbook's."""

import numpy as np
import pytest
from kit import AS_OF, OVERSAMPLED, OWN_NAMES, QUICK, RENAMED

import fraudsel as fs

SPELLINGS = [("pan", "shop"), ("CUSTOMER_ID", "TERMINAL_ID")]


@pytest.fixture(scope="module")
def tx(small):
    """A third of the rows are at the terminal 0, which is a placeholder."""
    row = np.arange(len(small))
    shop = (small["TERMINAL_ID"] + 1).where(row % 3 > 0, 0)
    raw = small.assign(TERMINAL_ID=shop, device=row % 997, large=small["TX_AMOUNT"] > 150)
    return fs.as_transactions(raw.rename(columns=RENAMED), OWN_NAMES)


def named(card, terminal):
    windows = [fs.Window("device", days=30, of=role, agg="nunique") for role in (card, terminal)]
    return {"entities": {"pair": [card, terminal]}, "windows": windows}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_features_are_the_same(tx, spelling):
    found, expected = (fs.add_features(tx, **named(*one)) for one in (spelling, ("card", "terminal")))
    np.testing.assert_array_equal(
        found.to_numpy()[:, tx.shape[1] :].astype(float), expected.to_numpy()[:, tx.shape[1] :].astype(float)
    )


def test_the_case_for_a_model_is_the_same(tx):
    found, expected = (
        fs.select(
            tx, [OVERSAMPLED], as_of=AS_OF, n_jobs=1, discover=False, baselines=["large"], **named(*one)
        )
        for one in (SPELLINGS[0], ("card", "terminal"))
    )
    assert found.baselines.equals(expected.baselines)


@pytest.mark.parametrize("classifier", ["tree", "lightgbm"])
@pytest.mark.parametrize(
    "spelt",
    [lambda ids: "c" + ids.astype(str), lambda ids: ids, lambda ids: ids + 4111111111110000],
    ids=["text", "number", "long"],
)
def test_a_role_that_is_a_feature_can_be_served(small, classifier, spelt):
    raw = small.rename(columns=RENAMED)
    raw = raw.assign(pan=spelt(raw["pan"]), ccy=np.where(raw["shop"] % 2, "EUR", "GBP"))
    tx = fs.as_transactions(raw, OWN_NAMES | {"currency": "ccy"}, rates={"EUR": 1, "GBP": 1.2})
    run = fs.select(tx, [fs.make(classifier)], as_of=AS_OF, n_folds=1, features=["pan", "ccy"], **QUICK)
    first = int((raw["when"] < AS_OF).sum())
    scorer = run.scorer(raw[:first])
    scores = [scorer.score(row)["score"] for row in raw[first : first + 40].to_dict("records")]
    np.testing.assert_allclose(scores, run.score(raw)["score"][:40])
