from types import SimpleNamespace

import numpy as np

from fraudsel.metrics import Truth, resolve
from fraudsel.metrics.ranking import average_precision
from fraudsel.search.race import race


class Named:
    def __init__(self, name, frauds=0):
        self.name, self.stage, self.test = name, "validation", SimpleNamespace(frauds=frauds)


class Scores:
    """An engine that looks its scores up in a table."""

    def __init__(self, values):
        self.values, self.outcomes, self.metrics = values, {}, resolve("average_precision")

    def evaluate(self, candidates, folds):
        for one in candidates:
            for fold in folds:
                value = {"validation": {"average_precision": self.values[one.name][fold.name]}}
                self.outcomes[one.name, fold] = SimpleNamespace(values=value, failure=None)


def raced(values, frauds):
    folds = [Named(i, frauds) for i in range(4)]
    ranking = race(Scores(values), [Named(i) for i in range(len(values))], folds)
    return [one.name for one in ranking.ranked], ranking


def test_the_truly_best_is_seldom_dropped_when_the_signal_is_weak():
    rng, label = np.random.default_rng(0), np.arange(1500) < 45
    strengths = np.linspace(0.9, 0.7, 6)

    def fold():
        shared = rng.normal(size=1500)
        return [
            average_precision(Truth(label), s * label + 0.8 * shared + 0.6 * rng.normal(size=1500))
            for s in strengths
        ]

    assert (
        sum(0 not in raced(np.transpose([fold() for _ in range(4)]), 45)[0] for _ in range(400)) < 0.05 * 400
    )


def test_a_strong_signal_drops_the_beaten_early():
    values = np.array([[0.77], [0.75], [0.66]]) + np.random.default_rng(0).normal(0, 0.002, (3, 4))
    ranked, ranking = raced(values, 400)
    assert (ranked, ranking.dropped) == ([0], {1: 2, 2: 1})
