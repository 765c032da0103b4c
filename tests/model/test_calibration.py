import numpy as np
import pytest
from scipy.special import expit, logit

from fraudsel.model.calibration import Calibration


def drawn(seed, rows):
    rng = np.random.default_rng(seed)
    label = rng.random(rows) < 0.03
    score = rng.normal(2 * label)
    return score, label, expit(logit(0.03) + 2 * score - 2)


@pytest.mark.parametrize("distort", [lambda s: s, lambda s: expit(3 * s), np.exp])
def test_each_band_has_its_true_rate(distort):
    (score, label, _), (fresh, _, truth) = drawn(0, 60_000), drawn(1, 60_000)
    given = Calibration.fit(distort(score), label, bounded=distort(9.0) < 1)(distort(fresh))
    band = np.digitize(given, [0.003, 0.01, 0.03, 0.1, 0.3, 0.6])
    assert np.bincount(band, given) == pytest.approx(np.bincount(band, truth), rel=0.2)


def test_a_weight_of_three_is_three_copies():
    score, label, _ = drawn(0, 3000)
    weight = np.where(label, 1, 3)
    copies = Calibration.fit(np.repeat(score, weight), np.repeat(label, weight), bounded=False)
    assert Calibration.fit(score, label, bounded=False, weight=weight * 1.0)(score) == pytest.approx(
        copies(score)
    )


def test_a_few_sharp_levels_keep_their_rates():
    score = np.repeat([0.0, 0.5, 0.51, 1.0], 2000)
    label = np.arange(8000) % 100 < np.repeat([1, 2, 90, 95], 2000)
    assert Calibration.fit(score, label, bounded=True)(np.unique(score)) == pytest.approx(
        [0.01, 0.02, 0.9, 0.95], abs=0.02
    )
