"""The search for the few columns whose shared past best explains some residuals."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from fraudsel.core.roles import CARD, TERMINAL
from fraudsel.search.pasts import Pasts
from fraudsel.search.residuals import Bands, Residuals

Parts = tuple[str, ...]

MOST_PARTS = 6
# A step tries each of a few promising columns beside the best combination not yet grown.
_STEPS, _PROMISING, _SHORTLIST = 5, 24, 20
# The pairs of columns that a search starts from, and the size of the table that picks them.
_PAIRS, _CELLS, _FRAUDS_PER_ROW = 45, 20_000_000, 25
# A part stays only if it adds this share of the gain, and this much besides.
_PART_SHARE, _PART_GAIN = 0.01, 3


def combined(*parts: str) -> Parts:
    return tuple(sorted(set(parts)))


def _less_one(parts: Parts) -> list[Parts]:
    return [parts[:i] + parts[i + 1 :] for i in range(len(parts)) if len(parts) > 1]


class Combinations:
    """A combination's bands do not depend on the residuals, so each search starts from all that were tried."""

    def __init__(self, pasts: Pasts, seed: int, each: Callable[..., Iterable[Any]] = map) -> None:
        self._pasts, self._each = pasts, each
        self._columns = list(pasts.distinct)
        self._rng = np.random.default_rng(seed)
        self._grown: set[Parts] = set()
        self.tried: dict[Parts, Bands] = {}

    def bands(self, parts: Parts) -> Bands:
        if parts not in self.tried:
            self.tried[parts] = self._pasts.bands(parts)
        return self.tried[parts]

    def _likely_pairs(self, residuals: Residuals) -> list[Parts]:
        """Two columns may say nothing apart and much together, and there are too many pairs to try.

        So rows are set beside known frauds, and one product of matrices gives, for every pair of columns,
        the errors of the rows that agree with their fraud in both.
        """
        one, other = np.triu_indices(len(self._columns), 1)
        if len(one) > _PAIRS:
            count = min(_CELLS // len(self._columns), _FRAUDS_PER_ROW * len(residuals.label))
            row, same = self._pasts.agreement(count, self._rng)
            agrees = same.astype(np.float32)
            error, weight = ((agrees * by[row].astype(np.float32)) @ agrees.T for by in residuals.errors)
            # A row that is drawn several times counts as often wherever most frauds agree with it.
            repeats = 1 + agrees @ agrees.T / len(residuals.label)
            best = np.argsort(-(error / np.sqrt((weight + 1) * repeats))[one, other], kind="stable")[:_PAIRS]
            one, other = one[best], other[best]
        return [combined(self._columns[i], self._columns[j]) for i, j in zip(one, other, strict=True)]

    def best(self, residuals: Residuals, taken: Collection[Parts]) -> Parts | None:
        """The combination with the largest gain, as far as a bounded search can tell."""
        promise: dict[Parts, float] = {}

        def weigh(combinations: Iterable[Parts]) -> None:
            new = [parts for parts in dict.fromkeys(combinations) if parts not in promise]
            untried = [parts for parts in new if parts not in self.tried]
            self.tried.update(zip(untried, self._each(self._pasts.bands, untried), strict=True))
            promise.update((parts, residuals.promise(self.tried[parts])) for parts in new)

        singles = [(column,) for column in self._columns]
        anchored = [
            combined(one, role) for role in (CARD, TERMINAL) if (role,) in singles for one in self._columns
        ]
        weigh([*self.tried, *singles, *anchored, *self._likely_pairs(residuals)])
        small = sorted((parts for parts in promise if len(parts) <= 2), key=promise.__getitem__, reverse=True)
        promising = [*dict.fromkeys(part for parts in small for part in parts)][:_PROMISING]
        promising += [part for parts in taken for part in parts if part in self._columns]
        for step in range(_STEPS):
            if not (fresh := [parts for parts in promise if parts not in self._grown]):
                break
            self._grown.add(leader := max(fresh, key=promise.__getitem__))
            # Growing it without its weakest part too lets the search swap a part that came by luck.
            weigh(_less_one(leader))
            core = sorted(_less_one(leader), key=promise.__getitem__)[-1:]
            bases = [leader, *core] if len(leader) < MOST_PARTS else core
            weigh(combined(*bases[0], one) for one in (promising if step else self._columns))
            weigh(combined(*base, one) for base in bases[1:] for one in promising)
        ranked = sorted(
            (parts for parts in promise if parts not in taken), key=promise.__getitem__, reverse=True
        )
        return self._pruned(ranked[:_SHORTLIST], residuals, taken) if ranked else None

    def _pruned(self, shortlist: list[Parts], residuals: Residuals, taken: Collection[Parts]) -> Parts:
        """The best of a shortlist by its true gain, without the parts that add next to nothing."""

        def worth(parts: Parts) -> float:
            return residuals.gain(self.bands(parts)) * (1 - _PART_SHARE) ** len(parts) - _PART_GAIN * len(
                parts
            )

        best = max(shortlist, key=worth)
        while (simpler := max([best, *(p for p in _less_one(best) if p not in taken)], key=worth)) != best:
            best = simpler
        return best
