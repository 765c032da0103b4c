import numpy as np
import pandas as pd
import pytest

from fraudsel.model import drift

ROWS = 4000


def measured(make, before_scores=None, now_scores=None):
    """``make`` draws a column from a generator, each row's day, and whether these are the latest days."""
    rng = np.random.default_rng(0)
    days = np.linspace(0, 28, ROWS), np.linspace(35, 42, ROWS)
    before, now = (pd.DataFrame({"x": make(rng, day, late)}) for late, day in enumerate(days))
    scores = [rng.random(ROWS) if given is None else given for given in (before_scores, now_scores)]
    return drift.measure(before, now, *scores, *(one > 0.9 for one in scores), [rng.random(ROWS) < 0.1])


SHIFTS = {
    "nearly constant, up": lambda rng, day, late: rng.random(ROWS) < (0.5 if late else 0.02),
    "nearly constant, down": lambda rng, day, late: rng.random(ROWS) < (0.5 if late else 0.98),
    "constant": lambda rng, day, late: np.full(ROWS, 5 - late),
    "gone blank": lambda rng, day, late: np.full(ROWS, np.nan) if late else day,
    "rare text gone blank": lambda rng, day, late: (
        [None] * ROWS if late else rng.integers(900, size=ROWS).astype(str)
    ),
    "a counter in other units": lambda rng, day, late: day * (100 if late else 1),
    "a counter that starts again": lambda rng, day, late: day - 35 * late,
}
STEADY = {
    "noise": lambda rng, day, late: rng.normal(size=ROWS),
    "a clock": lambda rng, day, late: 86_400 * day,
    "an age": lambda rng, day, late: day + rng.uniform(0, 20, ROWS),
    "a countdown": lambda rng, day, late: 100 - day.round(),
    "a week number": lambda rng, day, late: day // 7,
    "a total per country": lambda rng, day, late: (
        1000 * rng.integers(4, size=ROWS) + 20 * np.sin(day / 9) + day % 2
    ),
    "a running count": lambda rng, day, late: rng.poisson(day + 5),
}


@pytest.mark.parametrize("kind", SHIFTS | STEADY)
def test_a_feature_is_flagged_only_when_it_breaks_its_course(kind):
    assert measured((SHIFTS | STEADY)[kind]).features[0].shifted == (kind in SHIFTS)


def test_a_shift_among_small_scores_is_seen():
    before, same = np.random.default_rng(1).lognormal(-9, 0.5, (2, ROWS))
    assert [measured(STEADY["noise"], before, now).scores.shifted for now in (same, 3 * same)] == [
        False,
        True,
    ]


def test_another_fit_is_no_shift():
    rng, X = np.random.default_rng(2), pd.DataFrame()
    folds, final, now = rng.lognormal([[-6], [-5], [-5]], 0.5, (3, ROWS))

    def shifted(now):
        found = drift.measure(
            X, X, folds, now, folds > 0.01, now > 0.01, [now > 1], rescored=(final, final > 0.01)
        )
        return found.scores.shifted, found.scores.alert_rate.shifted

    assert (shifted(now), shifted(3 * now)) == ((False, False), (True, True))


def test_a_thinner_sample_of_genuine_rows_is_no_change_in_the_fraud_rate():
    X, score = pd.DataFrame(), np.linspace(0, 1, 50)
    labels = [np.arange(100 + genuine) < 100 for genuine in (1980, 198)]
    weights = np.where(np.concatenate(labels), 1, np.repeat([5, 50], [2080, 298]))
    plain, weighted = (
        drift.measure(X, X, score, score, score > 0.9, score > 0.9, labels, label_weights=one).fraud_rate
        for one in (None, weights)
    )
    assert plain.shifted
    assert (weighted.before, weighted.now, weighted.shifted) == (0.01, 0.01, False)
