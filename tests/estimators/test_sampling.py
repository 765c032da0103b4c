"""Our samplers: imblearn's contract, then what each one promises."""

import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.utils import estimator_checks as imblearn_checks
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.utils import estimator_checks as sklearn_checks

from fraudsel.estimators import samplers as sampling
from fraudsel.estimators.prepare import takes_raw_rows
from fraudsel.estimators.samplers import (
    LUSampler,
    MissingFirstUnderSampler,
    MultipleSMOTE,
    PercentSampler,
    SizeSampler,
    resample,
)

OURS = [getattr(sampling, name)(random_state=0) for name in sampling.__all__ if name[0].isupper()]
VARIANTS = [SizeSampler(method=method, share=0.6, random_state=0) for method in ("over", "under")]


def rows(frauds, genuine):
    y = np.random.default_rng(0).permutation([1] * frauds + [0] * genuine)
    return np.arange(len(y), dtype=float).reshape(-1, 1), y


def counts(sampler, frauds, genuine):
    return tuple(np.bincount(sampler.fit_resample(*rows(frauds, genuine))[1])[::-1])


def mixed_table():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "amount": random.lognormal(size=200).astype("float32"),
            "count": random.poisson(3, 200),
            "flag": random.integers(0, 2, 200).astype("int8"),
            "abroad": random.random(200) < 0.3,
        },
        index=random.permutation(200) + 1000,
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("sampler", OURS + VARIANTS, ids=repr)
def test_contract(sampler):
    checks = list(imblearn_checks.estimator_checks_generator(sampler))
    assert len(checks) >= 15
    for instance, check in checks:
        check(instance)
    for check in (
        imblearn_checks.check_param_validation,
        imblearn_checks.check_dataframe_column_names_consistency,
        sklearn_checks.check_no_attributes_set_in_init,
        sklearn_checks.check_parameters_default_constructible,
        sklearn_checks.check_dont_overwrite_parameters,
        sklearn_checks.check_estimators_pickle,
    ):
        check(type(sampler).__name__, sampler)


@pytest.mark.parametrize("sampler", OURS, ids=repr)
def test_dtypes_are_kept_and_the_seed_decides(sampler):
    X, y = mixed_table(), rows(20, 180)[1]
    first, again, other = (
        clone(sampler).set_params(random_state=seed).fit_resample(X, y)[0] for seed in (0, 0, 1)
    )
    pd.testing.assert_series_equal(first.dtypes, X.dtypes)
    pd.testing.assert_frame_equal(X, mixed_table())
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("sampler", [sampler for sampler in OURS if takes_raw_rows(sampler)], ids=repr)
def test_row_pickers_return_whole_rows_with_their_labels(sampler):
    X = mixed_table().assign(shop=["a", None] * 100, card=np.arange(200) + 2**62)
    X["kind"] = X["shop"].astype("category")
    y = rows(20, 180)[1]
    picked, labels = sampler.fit_resample(X, y)
    pd.testing.assert_frame_equal(picked, X.iloc[sampler.sample_indices_])
    np.testing.assert_array_equal(labels, y[sampler.sample_indices_])


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, (50, 50)),
        ({"size": 1000, "share": 0.3}, (300, 700)),
        ({"size": 20, "share": 0.25}, (5, 15)),
        ({"method": "over"}, (90, 90)),
        ({"method": "over", "size": 150}, (60, 90)),
        ({"method": "over", "share": 0.25}, (30, 90)),
        ({"method": "over", "share": 0.05}, (10, 90)),
        ({"method": "under", "size": 25}, (10, 15)),
        ({"method": "under", "share": 0.2}, (10, 40)),
        ({"method": "under", "share": 0.05}, (10, 90)),
    ],
)
def test_size_sampler_counts(params, expected):
    assert counts(SizeSampler(**params), 10, 90) == expected


def test_size_sampler_loses_no_fraud_and_repeats_no_genuine_row():
    X, y = rows(10, 90)
    picked, labels = SizeSampler(size=60, share=0.2, random_state=0).fit_resample(X, y)
    assert set(picked[labels == 1, 0]) == set(X[y == 1, 0])
    assert len(set(picked[labels == 0, 0])) == 48


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"method": "over", "size": 99}, "larger size"),
        ({"method": "under", "size": 101}, "smaller size"),
        ({"method": "under", "size": 10}, "0 genuine rows"),
        ({"method": "over", "size": 200, "share": 0.5}, "only one of them"),
        ({"size": 10, "share": 0.01}, "0 frauds"),
    ],
)
def test_size_sampler_refuses_what_cannot_be(params, message):
    with pytest.raises(ValueError, match=message):
        counts(SizeSampler(**params), 10, 90)


@given(st.integers(1, 50), st.integers(51, 500), st.floats(0.01, 1))
def test_percent_sampler_matches_a_stepwise_search(frauds, genuine, ratio):
    steps = np.linspace(0, 1, 100_001)
    step = steps[np.argmax(frauds * (1 + steps) >= ratio * genuine * (1 - steps))]
    got = counts(PercentSampler(sampling_strategy=ratio), frauds, genuine)
    assert got == pytest.approx((frauds * (1 + step), genuine * (1 - step)), abs=0.51)


def test_multiple_smote_is_smote_to_the_multiple():
    X, y = mixed_table(), rows(10, 190)[1]
    ours, labels = MultipleSMOTE(dup_size=10, random_state=0).fit_resample(X, y)
    assert labels.sum() == 110
    assert ours.equals(SMOTE(sampling_strategy={1: 110}, random_state=0).fit_resample(X, y)[0])
    assert counts(MultipleSMOTE(), 10, 95) == (90, 95)
    assert counts(MultipleSMOTE(dup_size=20), 10, 95) == (210, 95)


@pytest.mark.parametrize(
    "sampler", [PercentSampler(sampling_strategy=0.1), SizeSampler(method="over", share=0.1), MultipleSMOTE()]
)
def test_a_met_target_is_reported(sampler):
    assert resample(sampler, *rows(40, 60))[2]
    assert not resample(sampler, *rows(6, 94))[2]


def simulated(real, n):
    X = np.vstack([real, np.zeros((1, real.shape[1]), dtype=real.dtype)])
    y = np.array([1] * len(real) + [0])
    return LUSampler(sampling_strategy={1: len(real) + n}, random_state=0).fit_resample(X, y)[0][len(X) :]


def test_lu_keeps_marginals_and_correlation_copies_nothing_and_is_quick():
    random = np.random.default_rng(0)
    real = random.normal(size=(500, 30)) @ random.normal(size=(30, 30)) / 5
    real[:, ::2] = np.exp(real[:, ::2])
    start = time.process_time()
    new = simulated(real, 8000)
    assert time.process_time() - start < 1
    assert stats.ks_2samp(real, new, method="asymp").statistic.max() < 0.03
    gap = stats.spearmanr(real).statistic - stats.spearmanr(new).statistic
    assert np.abs(gap).max() < 0.08
    assert len(np.unique(np.vstack([real, new]), axis=0)) == 8500


def test_lu_with_twin_constant_whole_and_flag_columns():
    random = np.random.default_rng(0)
    x, count = random.normal(size=300), random.poisson(2, 300)
    flag = np.where(random.random(300) < 0.2, 1.7, -0.4)
    new = simulated(np.column_stack([x, -2 * x, np.full(300, 0.3), count, flag]), 8000)
    np.testing.assert_allclose(new[:, 1], -2 * new[:, 0], atol=0.01)
    assert set(new[:, 2]) == {0.3}
    assert set(new[:, 3]) <= set(range(count.max() + 1))
    assert new[:, 3].mean() == pytest.approx(count.mean(), abs=0.05)
    assert set(new[:, 4]) == {1.7, -0.4}
    assert new[:, 4].mean() == pytest.approx(flag.mean(), abs=0.03)


@given(st.integers(2, 12), st.integers(1, 40), st.integers(0, 99))
def test_lu_stays_in_range_even_with_fewer_rows_than_columns(n, width, seed):
    real = np.random.default_rng(seed).normal(size=(n, width))
    new = simulated(real, 50)
    assert ((real.min(axis=0) < new) & (new < real.max(axis=0))).all()


def test_lu_needs_two_frauds():
    with pytest.raises(ValueError, match="at least 2 rows"):
        LUSampler().fit_resample(*rows(1, 20))


@given(st.integers(0, 99), st.floats(0.15, 1), st.sampled_from([np.asarray, pd.DataFrame, sparse.csr_matrix]))
def test_missing_first_keeps_the_fullest_rows(seed, ratio, container):
    X, y = np.where(np.random.default_rng(seed).random((100, 4)) < 0.2, np.nan, 1.0), rows(10, 90)[1]
    sampler = MissingFirstUnderSampler(sampling_strategy=ratio, random_state=seed)
    _, labels = sampler.fit_resample(container(X), y)
    gaps = np.isnan(X).sum(axis=1)
    assert sorted(gaps[sampler.sample_indices_][labels == 0]) == sorted(gaps[y == 0])[: int(10 / ratio)]
    assert labels.sum() == 10
