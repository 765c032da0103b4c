"""What was known, at some rows, of the earlier rows that share their values in a few columns.

It is a rough form of an entity's features that takes milliseconds, so that thousands of entities can be tried.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fraudsel.core import clock
from fraudsel.core.arrays import Flags, Ints, spaced
from fraudsel.core.placeholders import id_codes
from fraudsel.core.roles import AMOUNT
from fraudsel.folds import ALL_HISTORY, VALIDATION, Plan, Rows, Timeline

BANDS, MOST_COLUMNS = 56, 500
# The latest rows all count, since a burst does not show in a sample. Earlier ones are thinned.
WHOLE_ROWS, _THINNED_ROWS = 400_000, 100_000

_SECOND, _DAY = np.timedelta64(1, "s"), 86_400
# A key holds a hash of the values above a time in seconds, so one sort lays out every entity's history.
_TIME = 2**26 - 1
_COUNT_BAND, _FRAUD_BAND = (np.searchsorted(edges, range(17), "right") for edges in ([1, 2, 4, 16], [2, 4]))
_RATES, _LATELY = (0.05, 0.15, 0.4, 0.8), 14 * _DAY


def known_rows(plan: Plan) -> Rows:
    """All that a choice may learn from: the rows up to the end of validation, labelled as they were then."""
    assert plan.timeline is not None
    folds, timeline = plan.stage(VALIDATION), plan.timeline
    if last := folds[-1].dates:
        start = max(last.test_end - ALL_HISTORY * clock.DAY, timeline.first_day)
        return timeline.rows(start, last.test_end, last.judged)
    used = np.zeros(len(timeline.time), dtype=bool)
    for fold in folds:
        used[fold.train.positions] = used[fold.test.positions] = True
    used &= timeline.time > timeline.time[used][-1] - ALL_HISTORY * clock.DAY
    return plan.final.train.take(used[plan.final.train.positions])


class Past(NamedTuple):
    """Of the entity behind each row."""

    frauds: Ints
    settled: Ints
    """Its rows that are older than the delay."""
    last_day: Ints
    lately: Flags
    """Whether one of its frauds was reported in the last two weeks."""


class Pasts:
    """``known`` are the only labels that it reads, and each counts from the time when it was reported.

    They span less than two years. It answers for two samples of them: rows to fit on, and ``later`` ones.
    """

    def __init__(
        self, timeline: Timeline, known: Rows, early: Ints, later: Ints, columns: Sequence[str], seed: int
    ) -> None:
        asked, self._early = np.append(early, later), len(early)
        first, stop = known.positions[0], known.positions[-1] + 1
        whole = max(stop - WHOLE_ROWS, first)
        history = np.append(spaced(np.arange(first, whole), _THINNED_ROWS), np.arange(whole, stop))
        frauds = known.positions[known.label][-_THINNED_ROWS:]
        tx, start = timeline.tx, timeline.time[first]
        reported = clock.known_at(tx[[c for c in clock.COLUMNS if c in tx]].take(frauds), timeline.delay_days)
        # Reports are rounded up and rows down, so that no label is seen early.
        seconds = [
            (timeline.time[history] - start) // _SECOND,
            -((start - reported) // _SECOND),
            (timeline.time[asked] - start) // _SECOND,
        ]
        self._seconds = np.clip(np.concatenate(seconds), 0, _TIME)
        self._cuts = np.cumsum([len(history), len(frauds)])
        self._delay = timeline.delay_days * _DAY

        amounts = tx[AMOUNT].to_numpy(dtype=float) if AMOUNT in tx else np.zeros(len(tx))
        self._amounts = [np.log1p(np.abs(np.nan_to_num(amounts[at]))) for at in (history, asked)]

        self._codes: dict[str, NDArray[Any]] = {}
        self.distinct: dict[str, int] = {}
        """The number of values of each column that can be part of an entity: some differ, and some repeat."""
        rows = np.concatenate([history, frauds, asked])
        for column in columns:
            codes = id_codes(tx[column].take(rows), []) + 1
            counts = np.bincount(codes[: len(history)], minlength=2)
            if counts.max() < len(history) and counts[1:].max() > 1:
                self._codes[column] = codes.astype(np.min_scalar_type(codes.max()))
                self.distinct[column] = int(np.count_nonzero(counts[1:]))
        odd = np.random.default_rng(seed).integers(2**63, size=len(columns)) | 1
        self._factors = dict(zip(columns, odd, strict=True))

    def _values(self, column: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """A number for the value of each fraud, and of each later row. A blank is 0."""
        _, of_frauds, of_asked = np.split(self._codes[column], self._cuts)
        return of_frauds, of_asked[self._early :]

    def agreement(self, count: int, rng: np.random.Generator) -> tuple[Ints, Flags]:
        """Later rows, each beside one of the frauds last reported before it; and the columns in which they agree."""
        _, reported, asked = np.split(self._seconds, self._cuts)
        order = np.argsort(reported, kind="stable")
        known = np.searchsorted(reported[order], asked[self._early :], "right")
        row = np.sort(rng.choice(np.flatnonzero(known), count if known.any() else 0))
        fraud = order[known[row] - 1 - rng.integers(np.minimum(known[row], max(len(order) // 8, 1)))]
        same = np.empty((len(self.distinct), len(row)), dtype=bool)
        for i, (of_frauds, of_rows) in enumerate(map(self._values, self.distinct)):
            same[i] = (own := of_rows[row]) == of_frauds[fraud]
            same[i] &= own > 0
        return row, same

    def _hashes(self, parts: Sequence[str]) -> NDArray[np.int64]:
        keys = np.zeros(len(self._seconds), dtype=np.int64)
        for part in parts:
            keys += self._codes[part] * self._factors[part]
        return keys

    def _past(self, parts: Sequence[str], skip: int) -> Past:
        keys = self._hashes(parts)
        keys &= ~_TIME
        keys |= self._seconds
        rows, frauds, asked = np.split(keys, self._cuts)
        asked = asked[skip:]
        rows.sort()
        frauds.sort()
        order = np.argsort(asked)  # Searching in order is several times faster.
        now, back = asked[order], np.empty_like(order)
        back[order] = np.arange(len(order))

        def ago(seconds: int) -> Any:
            return now - np.minimum(now & _TIME, seconds)

        first, reported = now & ~_TIME, frauds.searchsorted(now, "right")
        found: tuple[Any, ...] = (
            reported - frauds.searchsorted(first),
            rows.searchsorted(ago(self._delay)) - rows.searchsorted(first),
            rows.searchsorted(now) - rows.searchsorted(ago(_DAY)),
            reported > frauds.searchsorted(ago(_LATELY)),
        )
        return Past(*(values[back] for values in found))

    def table(self, parts: Sequence[str]) -> NDArray[np.float32]:
        """A few features of the entity for a quick model: the early rows, then the later ones."""
        past, (amounts, own) = self._past(parts, skip=0), self._amounts
        entity, distinct = pd.factorize(self._hashes(parts))
        rows, _, asked = np.split(entity, self._cuts)
        # The usual amount reads no label, so it can be that of all the entity's rows.
        sums, counts = (np.bincount(rows, values, len(distinct))[asked] for values in (amounts, None))
        unusual = own - (sums + own) / (counts + 1)
        return np.column_stack([*past, past.frauds / (past.settled + 1), unusual]).astype(np.float32)

    def bands(self, parts: Sequence[str]) -> NDArray[np.uint8]:
        """Later rows with like pasts share a band. Band 0 holds those with none, by the features' rule for blanks."""
        past = self._past(parts, skip=self._early)
        clean = (
            1 + 5 * _COUNT_BAND.take(past.settled, mode="clip") + _COUNT_BAND.take(past.last_day, mode="clip")
        )
        rate = np.searchsorted(_RATES, past.frauds / np.maximum(past.settled, 1))
        marked = 26 + 10 * _FRAUD_BAND.take(past.frauds, mode="clip") + 2 * rate + past.lately
        richest = max(self.distinct[part] for part in parts)
        filled = np.any(
            [self._values(part)[1] for part in parts if 10 * self.distinct[part] >= richest], axis=0
        )
        return np.asarray(np.where(past.frauds, marked, clean) * filled, dtype=np.uint8)
