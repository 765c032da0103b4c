"""Metrics of a team that checks k cards, or k transactions, a day."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fraudsel.core.arrays import Floats, Ints, codes
from fraudsel.core.errors import InputError
from fraudsel.core.placeholders import identities
from fraudsel.core.roles import CARD, TIME
from fraudsel.metrics.inputs import Truth, day_numbers
lazy from fraudsel.data import require_roles


def _days(day: Ints) -> Iterator[Ints | slice]:
    order = None if np.all(day[1:] >= day[:-1]) else np.argsort(day, kind="stable")
    ordered = day if order is None else day[order]
    for start, stop in pairwise([0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1), len(day)]):
        yield slice(start, stop) if order is None else order[start:stop]


def _share_taken(score: Floats, weight: Floats, k: int) -> Floats:
    """The fraction of each card that k places take. Cards of one score are taken alike."""
    enough = k + int(np.count_nonzero(weight < 1))
    floor = np.partition(score, -enough)[-enough] if enough < len(score) else -np.inf
    top = np.flatnonzero(score >= floor)
    top = top[np.argsort(-score[top])]
    filled = np.cumsum(weight[top])
    taken = np.zeros(len(score))
    if filled[-1] <= k:
        taken[top] = 1
        return taken
    cut = score[top[np.searchsorted(filled, k)]]
    taken[score > cut], tied = 1, score == cut
    taken[tied] = (k - weight[score > cut].sum()) / weight[tied].sum()
    return taken


def daily_hits(truth: Truth, score: Floats, k: int) -> tuple[Floats, Floats]:
    """For each day with rows: the fraudulent cards caught, and those there were to catch.

    A card's weight is the part of it not yet caught. Without cards, each row stands for one.
    """
    size = len(score)
    card = np.arange(size) if truth.card is None else truth.card
    n_cards = int(card.max()) + 1
    weight, best = np.ones(n_cards), np.empty(n_cards)
    slot, guilty = np.empty(n_cards, dtype=np.intp), np.zeros(n_cards, dtype=bool)
    hits, present = [], []
    for rows in _days(np.zeros(size, dtype=np.intp) if truth.day is None else truth.day):
        seen, places = card[rows], np.arange(len(card[rows]))
        slot[seen] = places
        cards = seen[slot[seen] == places]
        best[cards], guilty[cards] = -np.inf, False
        np.maximum.at(best, seen, score[rows])
        guilty[seen[truth.label[rows]]] = True
        fraudulent = guilty[cards]
        left = weight[cards[fraudulent]]
        caught = left * _share_taken(best[cards], weight[cards], k)[fraudulent]
        weight[cards[fraudulent]] = left - caught
        hits.append(caught.sum())
        present.append(left.sum())
    return np.array(hits), np.array(present)


def card_precision(truth: Truth, score: Floats, k: int) -> float:
    return float(daily_hits(truth, score, k)[0].mean() / k)


def card_recall(truth: Truth, score: Floats, k: int) -> float:
    """The mean share caught, over the days that have a fraudulent card left to catch."""
    hits, present = daily_hits(truth, score, k)
    open_days = present > 1e-12
    return float(np.mean(hits[open_days] / present[open_days])) if open_days.any() else 0.0


def row_precision(truth: Truth, score: Floats, k: int) -> float:
    """A row of weight 3 takes three places."""
    weight, hits = truth.weights, []
    for rows in _days(np.zeros(len(score), dtype=np.intp) if truth.day is None else truth.day):
        hits.append((_share_taken(score[rows], weight[rows], k) * weight[rows])[truth.label[rows]].sum())
    return float(np.mean(hits) / k)


def card_precision_at_k(
    y_true: ArrayLike, y_score: ArrayLike, *, card: ArrayLike, day: ArrayLike, k: int = 100
) -> float:
    """The share of frauds among each day's k most suspect cards, as a mean over the days.

    A caught card is left out on later days. Tied cards share the remaining places equally, so the
    figure depends on neither row order nor card ids. ``day`` holds day numbers, dates or times.

    Here card "a" is caught on the first day; on the second, "b" and "c" tie for the one place:

    >>> card_precision_at_k(
    ...     [1, 0, 1, 1, 0], [0.9, 0.1, 0.9, 0.5, 0.5], card=list("ababc"), day=[1, 1, 2, 2, 2], k=1
    ... )
    0.75
    """
    label, score = np.asarray(y_true), np.asarray(y_score, dtype=float)
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k is {k!r}. It must be a whole number of cards, 1 or more.")
    try:
        truth = Truth(label == 1, day_numbers(day), codes(card))
    except ValueError as error:
        raise InputError("day must hold a day number, a date or a time for every row.") from error
    shapes = [np.shape(column) for column in (label, score, truth.card, truth.day)]  # type: ignore[arg-type]
    if len(set(shapes)) > 1 or score.ndim != 1 or not score.size:
        raise InputError(f"y_true, y_score, card and day need one value per row; their shapes are {shapes}.")
    if np.isnan(score).any() or not (truth.label | (label == 0)).all():
        raise InputError("y_true must be 0 or 1, and y_score must have no NaN. Leave such rows out.")
    return card_precision(truth, score, int(k))


class CardPrecisionScorer:
    def __init__(self, tx: pd.DataFrame, k: int) -> None:
        self.index, self.k = tx.index, k
        self.card, self.day = identities(tx[CARD]), day_numbers(tx[TIME])

    def __call__(self, estimator: Any, X: pd.DataFrame, y: ArrayLike) -> float:
        rows = self.index.get_indexer(X.index) if isinstance(X, pd.DataFrame) else np.array([-1])
        if (rows < 0).any():
            raise InputError("The scorer finds cards by index: pass X as a DataFrame with the index of tx.")
        if hasattr(estimator, "decision_function"):
            score = estimator.decision_function(X)
        else:
            score = estimator.predict_proba(X)[:, 1]
        return card_precision_at_k(y, score, card=self.card[rows], day=self.day[rows], k=self.k)

    def __repr__(self) -> str:
        return f"card_precision_scorer(k={self.k})"


def card_precision_scorer(tx: pd.DataFrame, k: int = 100) -> CardPrecisionScorer:
    """A scikit-learn scorer of card precision@k. It looks up each row's card and day in ``tx`` by index."""
    require_roles(tx, "card", "time", purpose="Card precision")
    if not tx.index.is_unique:
        raise InputError("The scorer finds rows by index, and this one repeats. Call reset_index(drop=True).")
    return CardPrecisionScorer(tx, k)
