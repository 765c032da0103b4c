"""The purchases of many cards at once, each from its own random stream.

The handbook draws one number at a time from NumPy's legacy generator. How many raw numbers a draw uses
depends on the draws before it, so one card's stream cannot be vectorised. Cards are independent, though:
here every card's raw numbers are drawn up front, and all cards read theirs in lockstep.
"""

import random
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

DAY_SECONDS = 86_400


class Seeds:
    """Generators by number. Under seed 0, number k is the handbook's ``RandomState(k)`` or ``Random(k)``."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        # Seeding again is twenty times cheaper than making a generator.
        self._numpy = np.random.RandomState(0)

    def numpy(self, number: int) -> np.random.RandomState:
        """Valid until the next call."""
        self._numpy.seed([number, self._seed] if self._seed else number)
        return self._numpy

    def python(self, number: int) -> random.Random:
        return random.Random(number + (self._seed << 32))


class _Streams:
    """Each card's uniform numbers, end to end, and the legacy generator's ways of reading them."""

    def __init__(self, seeds: Seeds, cards: Ints, lengths: Ints) -> None:
        self.ends = np.cumsum(lengths)
        self.next = self.ends - lengths
        self.numbers = np.empty(self.ends[-1])
        for card, start, end in zip(cards.tolist(), self.next.tolist(), self.ends.tolist(), strict=True):
            self.numbers[start:end] = seeds.numpy(card).random_sample(end - start)

    def uniform(self, who: Ints) -> Floats:
        at = self.next[who]
        self.next[who] = at + 1
        return self.numbers.take(at, mode="wrap")

    def poisson(self, rate: Floats) -> Ints:
        """Knuth's method, for every card: count the factors that keep a product above exp(-rate)."""
        counts = np.zeros(len(rate), dtype=np.int64)
        who, product, floor = np.arange(len(rate)), np.ones(len(rate)), np.exp(-rate)
        while len(who):
            product = product * self.uniform(who)
            going = np.flatnonzero(product > floor[who])
            who, product = who[going], product[going]
            counts[who] += 1
        return counts

    def normal_pair(self, who: Ints) -> tuple[Floats, Floats]:
        """Marsaglia's polar method: the number that is returned, and the one kept for the next call."""
        at = self.next[who]
        x, y = np.empty(len(who)), np.empty(len(who))
        retry = np.arange(len(who))
        while len(retry):
            here = at[retry]
            x[retry] = u = 2 * self.numbers.take(here, mode="wrap") - 1
            y[retry] = v = 2 * self.numbers.take(here + 1, mode="wrap") - 1
            at[retry] = here + 2
            retry = retry[u * u + v * v >= 1]
        self.next[who] = at
        square = x * x + y * y
        scale = np.sqrt(-2 * np.log(square) / square)
        return scale * y, scale * x


@dataclass(frozen=True)
class Purchases:
    """Card after card, and each card's in the order drawn."""

    counts: Ints
    seconds: Ints
    amounts: Floats


def stream_lengths(rate: Floats, n_days: int) -> Ints:
    """More uniform numbers than a card is likely to read: a day takes 1 and a purchase about 3.55."""
    expected = n_days * (1 + 3.55 * rate)
    return np.asarray(expected + 14 * np.sqrt(expected) + 50, dtype=np.int64)


def purchases(seeds: Seeds, cards: Ints, mean: Floats, rate: Floats, n_days: int, room: int = 1) -> Purchases:
    """The times and amounts of these cards' purchases."""
    streams = _Streams(seeds, cards, room * stream_lengths(rate, n_days))
    spare = np.full(len(cards), np.nan)
    counts = np.zeros(len(cards), dtype=np.int64)
    steps = []
    for day in range(n_days):
        today = streams.poisson(rate)
        for turn in range(today.max()):
            who, second, amount = _purchase(streams, np.flatnonzero(today > turn), spare, mean)
            rank = counts[who]
            counts[who] = rank + 1
            steps.append((who, rank, second + day * DAY_SECONDS, amount))
    if (streams.next > streams.ends).any():
        return purchases(seeds, cards, mean, rate, n_days, 2 * room)
    starts = np.cumsum(counts) - counts
    seconds, amounts = np.empty(counts.sum(), dtype=np.int64), np.empty(counts.sum())
    for who, rank, second, amount in steps:
        place = starts[who] + rank
        seconds[place], amounts[place] = second, amount
    return Purchases(counts, seconds, amounts.round(2))


def _second(normal: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    second = DAY_SECONDS / 2 + 20_000 * normal
    return second, (second >= 1) & (second < DAY_SECONDS)


def _purchase(streams: _Streams, who: Ints, spare: Floats, mean: Floats) -> tuple[Ints, Ints, Floats]:
    """One purchase by each of these cards: those that kept it, with its second and its amount.

    A purchase reads one normal number for its time and, if that is within the day, one for its amount.
    Normals come in pairs, so it needs one new pair, or none if a spare number gives a time that is dropped.
    """
    held = spare[who]
    spare[who] = np.nan
    drawing = np.isnan(held) | _second(held)[1]
    who, held = who[drawing], held[drawing]
    first, other = streams.normal_pair(who)
    fresh = np.isnan(held)
    second, kept = _second(np.where(fresh, first, held))
    spare[who] = np.where(fresh & kept, np.nan, other)
    who, second, normal = who[kept], second[kept], np.where(fresh, other, first)[kept]
    usual = mean[who]
    amount = usual + usual / 2 * normal
    negative = np.flatnonzero(amount < 0)
    amount[negative] = 2 * usual[negative] * streams.uniform(who[negative])
    return who, second.astype(np.int64), amount


def choices(generator: random.Random, options: Ints, count: int) -> Ints:
    """What ``count`` calls of ``generator.choice(options)`` give: the top bits of each word, if in range."""
    shift = 32 - len(options).bit_length()
    picks = np.empty(0, dtype=np.uint32)
    while len(picks) < count:
        size = 2 * (count - len(picks)) + 16
        words = np.frombuffer(generator.getrandbits(32 * size).to_bytes(4 * size, "little"), "<u4") >> shift
        picks = np.concatenate([picks, words[words < len(options)]])
    return options[picks[:count]]
