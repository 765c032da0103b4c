"""Signs, in one column, that it was written after the label. Each function says what it saw, or gives None."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fraudsel.core.arrays import Flags, Floats, is_text

# A sign gives the label away when it is this purely fraud, and marks this share of the frauds.
PURITY, COVERAGE, FEWEST_FRAUDS = 0.95, 0.25, 3
# Frauds and genuine rows this many standard deviations apart are beyond any honest column.
_APART, _FRAUDS_FOR_A_RANGE = 5.5, 15
STATUSES = 50


def numbers(column: pd.Series) -> Floats:
    """Its values, or a number for each text. A blank is NaN."""
    if not is_text(column):
        return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    found = pd.factorize(column)[0]
    numbers: Floats = np.where(found < 0, np.nan, found)
    return numbers


def marks(
    sign: str, marked: Flags, label: Flags, coverage: float = COVERAGE, purity: float = PURITY
) -> str | None:
    hits, frauds = np.count_nonzero(marked & label), np.count_nonzero(label)
    if hits >= max(coverage * frauds, FEWEST_FRAUDS) and hits >= purity * np.count_nonzero(marked):
        return f"{sign} marks {hits / frauds:.0%} of the frauds, and next to nothing else"
    return None


def by_blanks(values: Floats, label: Flags) -> str | None:
    blank = np.isnan(values)
    return marks("being empty", blank, label) or marks("being filled", ~blank, label)


def by_refund(amount: Floats, label: Flags) -> str | None:
    """An amount that was wiped or reversed. Any other amount may honestly be typical of fraud."""
    wiped = {"being empty": np.isnan(amount), "being zero": amount == 0, "being negative": amount < 0}
    return next(filter(None, (marks(sign, rows, label) for sign, rows in wiped.items())), None)


def by_values(values: Floats, label: Flags, *, text: bool) -> str | None:
    which = pd.factorize(values, sort=True, use_na_sentinel=False)[0]
    rows, hits = np.bincount(which), np.bincount(which, label)
    pure, few = hits >= PURITY * rows, len(rows) <= STATUSES
    # An honest count or grade has pure values too, at the end of a slope. A code stands out from its neighbours.
    beside = np.maximum(np.append(0, hits[:-1]), np.append(hits[1:], 0))
    code = hits * pure * (text | (beside == 0) | (hits >= 3 * beside + 5))
    # Columns have many ways to say "nothing here", so take whatever most genuine rows say.
    found = marks("being set", ~np.isnan(values) & (which != (rows - hits).argmax()), label)
    if not found and code.any():
        # Among many texts, such as addresses, one may honestly be that of a large ring.
        found = marks(
            "one of its values", which == code.argmax(), label, 0.9 if text and not few else COVERAGE
        )
    if not found and few and len(rows) <= label.sum() / 2:
        # A status can have several words for fraud. So can an honest category, but then not for every fraud.
        found = marks("a few of its values", pure[which], label, 0.98)
    return found


def _is_a_cut(ordered: Floats, at: int) -> bool:
    """Whether the values run smoothly through a position, as where a rule on an honest column made the labels."""
    reach = max(min(at, len(ordered) - at) // 4, 1)
    below, above = ordered[at - 1] - ordered[at - reach], ordered[at + reach - 1] - ordered[at]
    return bool(below / 4 < above < below * 4 and (ordered[at] - ordered[at - 1]) * reach < 10 * below)


def _by_top(ordered: Floats, label: Flags, frauds: int) -> float | None:
    """The share of the frauds that lie, nearly alone, at the top of the ascending values."""
    cuts = np.flatnonzero(np.diff(ordered) > 0) + 1
    hits = np.cumsum(label[::-1])[::-1][cuts]
    false, genuine = len(label) - cuts - hits, len(label) - np.count_nonzero(label)
    pure = (hits >= 0.8 * (hits + false)) & (hits >= max(COVERAGE * frauds, _FRAUDS_FOR_A_RANGE))
    if not pure.any():
        return None
    cuts, hits, false = cuts[pure], hits[pure], false[pure]
    apart = ndtri((hits + 0.5) / (frauds + 1)) - ndtri((false + 0.5) / (genuine + 1))
    best = int(np.argmax(apart * (hits >= 0.9 * frauds)))
    if hits[best] >= 0.9 * frauds and apart[best] > _APART and not _is_a_cut(ordered, int(cuts[best])):
        return float(hits[best] / frauds)
    # Fewer frauds are enough when an empty stretch, wider than all the rest, parts them from it.
    island = (ordered[cuts] - ordered[cuts - 1] > ordered[cuts - 1] - ordered[0]) & (
        false <= (1 - PURITY) * np.minimum(hits, genuine)
    )
    return float(hits[island].max() / frauds) if island.any() else None


def by_range(values: Floats, label: Flags) -> str | None:
    """A strong honest column has a pure tail too, so a range must hold nearly all frauds, or stand apart."""
    filled = np.flatnonzero(np.isfinite(values))
    order, frauds = filled[np.argsort(values[filled])], int(np.count_nonzero(label))
    for end, ordered, labels in (
        ("high", values[order], label[order]),
        ("low", -values[order][::-1], label[order][::-1]),
    ):
        if share := _by_top(ordered, labels, frauds):
            return f"being {end} marks {share:.0%} of the frauds, and next to nothing else"
    return None


def by_band(values: Floats, label: Flags) -> str | None:
    """A range with genuine rows on both sides is the low end of the distances from its middle."""
    of_frauds = values[label & np.isfinite(values)]
    if len(of_frauds) < _FRAUDS_FOR_A_RANGE:
        return None
    low, high = np.quantile(of_frauds, [0.02, 0.98])
    # Among few values, one that is the frauds' own is a code, which has its own rule.
    if not marks("", (values >= low) & (values <= high), label, 0.9) or len(np.unique(of_frauds)) <= STATUSES:
        return None
    found = by_range(np.abs(values - (low + high) / 2), label)
    return found and found.replace("being low", "a band of its values")


def by_lateness(values: Floats, label: Flags, days: Floats) -> str | None:
    """A date written as a number, such as that of the last change, which runs ahead of a fraud's own time."""
    usual = np.isfinite(values) & ~label
    clock, time = values[usual], days[usual]
    if len(clock) < 100 or clock.min() == clock.max() or time[0] == time[-1]:
        return None
    clock = clock - clock.min()
    if np.corrcoef(clock / clock.max(), time)[0, 1] < 0.8:
        return None
    ahead = np.interp(values, np.sort(values[usual]), time) - days
    # The latest rows have no later ones to be dated by.
    early = days < np.quantile(time, 0.7)
    slack = max(1.0, np.diff(time).max(), 1.5 * np.quantile(np.abs(ahead[usual]), 0.999))
    return marks("being later than the payment", ahead[early] > slack, label[early])


def by_anything(column: pd.Series, label: Flags, days: Floats | None) -> str | None:
    values = numbers(column)
    found = by_blanks(values, label) or by_values(values, label, text=is_text(column))
    if found or is_text(column):
        return found
    found = by_range(values, label) or by_band(values, label)
    return found or (None if days is None else by_lateness(values, label, days))
