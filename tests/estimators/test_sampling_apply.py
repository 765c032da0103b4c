"""`resample` is plain imblearn, except where imblearn refuses a ratio that is already met."""

import numpy as np
import pandas as pd
import pytest
from imblearn import FunctionSampler
from imblearn.combine import SMOTEENN, SMOTETomek
from imblearn.over_sampling import ADASYN, SMOTE, SMOTEN, SMOTENC, RandomOverSampler
from imblearn.under_sampling import NearMiss, RandomUnderSampler, TomekLinks
from sklearn.base import clone

from fraudsel.estimators import samplers as sampling
from fraudsel.estimators.prepare import takes_raw_rows
from fraudsel.estimators.samplers import LUSampler, resample


def table(frauds=20, genuine=100):
    random = np.random.default_rng(0)
    y = random.permutation([1] * frauds + [0] * genuine)
    return pd.DataFrame({"x": random.normal(size=len(y)) + y, "n": random.poisson(2, len(y))}), y


@pytest.mark.parametrize(
    "make",
    [
        *(
            lambda ratio, kind=kind: kind(sampling_strategy=ratio, random_state=0)
            for kind in (RandomOverSampler, SMOTE, ADASYN, SMOTEENN, LUSampler, RandomUnderSampler)
        ),
        lambda ratio: NearMiss(sampling_strategy=ratio),
        lambda ratio: SMOTETomek(smote=SMOTE(sampling_strategy=ratio, random_state=0)),
    ],
    ids=lambda make: type(make(1)).__name__,
)
def test_equals_imblearn_or_passes_through_where_it_refuses(make):
    X, y = table()
    outcomes = set()
    for ratio in 0.05, 0.198, 0.199, 0.2, 0.205, 0.21, 0.22, 0.27, 0.28, 0.3, 0.5, 1:
        rows, labels, passed = resample(make(ratio), X, y)
        outcomes.add(passed)
        if passed:
            assert rows is X and labels is y
            with pytest.raises(ValueError, match=r"Please increase the ratio|No samples will be generated"):
                make(ratio).fit_resample(X, y)
        else:
            plain = make(ratio).fit_resample(X, y)
            pd.testing.assert_frame_equal(rows, plain[0], check_exact=True)
            np.testing.assert_array_equal(labels, plain[1])
    assert outcomes == {True, False}


def test_the_ratio_that_smote_overrides_does_not_count():
    X, y = table()
    sampler = SMOTEENN(sampling_strategy=0.1, smote=SMOTE(random_state=0))
    rows, _, passed = resample(sampler, X, y)
    assert not passed
    assert rows.equals(SMOTEENN(smote=clone(sampler.smote)).fit_resample(X, y)[0])
    assert sampler.sampling_strategy == 0.1


def test_an_integer_one_is_a_ratio():
    assert resample(SMOTE(sampling_strategy=1), *table(30, 30))[2]


@pytest.mark.parametrize(
    ("sampler", "frauds", "message"),
    [
        (SMOTE(sampling_strategy=0.5), 3, "n_neighbors"),
        (SMOTE(sampling_strategy=0.5), 0, "more than 1 class"),
        (SMOTE(sampling_strategy=0.0), 20, "sampling_strategy"),
        (SMOTE(sampling_strategy=0.1, k_neighbors=-1), 20, "k_neighbors"),
        (TomekLinks(sampling_strategy=0.1), 20, "clean-sampling"),
    ],
)
def test_other_errors_are_not_swallowed(sampler, frauds, message):
    with pytest.raises(ValueError, match=message):
        resample(sampler, *table(frauds))


def test_adasyn_still_fails_on_separate_classes():
    X, y = table()
    with pytest.raises(RuntimeError, match="not suited"):
        resample(ADASYN(sampling_strategy=0.22), X.assign(x=y * 1000.0), y)


def test_which_samplers_take_raw_rows():
    raw = [RandomOverSampler(), RandomUnderSampler(), sampling.SizeSampler(), sampling.PercentSampler()]
    assert all(map(takes_raw_rows, [*raw, sampling.MissingFirstUnderSampler()]))
    numeric = [SMOTE(), NearMiss(), LUSampler(), sampling.MultipleSMOTE(), RandomOverSampler(shrinkage=1)]
    assert not any(map(takes_raw_rows, [*numeric, SMOTEN(), SMOTENC("auto"), FunctionSampler(), object()]))


@pytest.mark.parametrize("seed", range(12))
def test_the_quick_undersampler_picks_imblearns_rows(seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(500) < rng.choice([0.04, 0.96])).astype(int)
    rows, ratio = np.arange(500)[:, None], float(rng.uniform(0.1, 1))
    sampler = RandomUnderSampler(sampling_strategy=ratio, replacement=bool(seed % 2), random_state=seed)
    assert np.array_equal(resample(sampler, rows, y)[0], sampler.fit_resample(rows, y)[0])
