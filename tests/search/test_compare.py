import numpy as np
import pytest
from scipy import stats

from fraudsel.search.compare import gaps, margin, tied


def test_two_candidates_get_the_paired_t_interval():
    values = np.array([[0.5, 0.62, 0.58, 0.55], [0.49, 0.57, 0.59, 0.5]])
    low, high = stats.ttest_rel(*values).confidence_interval()
    assert margin(values) == pytest.approx((high - low) / 2)
    assert margin(values, overlap=0.25) == pytest.approx((high - low) / 2 * np.sqrt(2))


def test_no_candidate_is_tied_while_a_nearer_one_is_not():
    rng = np.random.default_rng(0)
    values = rng.normal(np.linspace(0, -6, 12)[:, None], rng.uniform(0.05, 2, (12, 1)), (12, 4))
    values[[5, 9], :3] = np.nan
    assert gaps(values)[tied(values)].max() < gaps(values)[~tied(values)].min()


@pytest.mark.parametrize("candidates", [2, 8])
def test_equal_candidates_are_told_apart_about_once_in_twenty(candidates):
    rng = np.random.default_rng(0)
    assert 0.02 < np.mean([not tied(rng.normal(size=(candidates, 4))).all() for _ in range(400)]) < 0.08


def test_a_failed_candidate_is_not_tied_and_one_fold_ties_only_equals():
    assert tied(np.array([[np.nan], [0.4], [0.4], [0.39]])).tolist() == [False, True, True, False]
