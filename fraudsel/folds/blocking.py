"""Whether to leave cards with a known fraud out of later test days, as a bank that blocks them would."""

from collections.abc import Sequence

import numpy as np

from fraudsel.core.findings import Finding
from fraudsel.core.words import percent
from fraudsel.folds.fold import Fold
from fraudsel.folds.rows import Dates
from fraudsel.folds.timeline import Timeline

_HONEST, _MOST_ROWS, _MANY_FRAUDS, _BUSIER = 7 / 8, 1 / 2, 1 / 3, 3


def cards_go_on_paying(timeline: Timeline, folds: Sequence[Dates]) -> bool:
    """Whether blocking would take honest payments out of these folds, and leave a small or an odd part.

    The part is small when most rows go. It is odd when many frauds go with cards far busier than the rest,
    as happens when one "card" is shared by many people.
    """
    if timeline.card is None:
        return False
    blocking, parts = timeline.blocking(True), []
    for dates in folds:
        rows = timeline.rows(dates.test_start, dates.test_end, dates.judged)
        kept = blocking.unblocked(rows, dates.train_start)
        parts.append((timeline.card[rows.positions], rows.label, ~np.isin(rows.positions, kept.positions)))
    card, label, blocked = map(np.concatenate, zip(*parts, strict=True))
    if not blocked.any() or 1 - label[blocked].mean() < _HONEST:
        return False
    if blocked.mean() > _MOST_ROWS:
        return True
    payments = np.bincount(card)[card]
    shared = np.median(payments[blocked]) >= _BUSIER * max(np.median(payments[~blocked]), len(folds))
    return bool(shared and label[blocked].sum() > _MANY_FRAUDS * label.sum())


def blocking_findings(folds: Sequence[Fold], *, spared: bool) -> list[Finding]:
    """What blocking took out of the folds to judge by; or, when the data ``spared`` the cards, why nothing."""
    if spared:
        text = (
            "No card is left out after a known fraud: such cards plainly go on paying honestly here, "
            "and without them the figures would describe a small, odd part of the rows."
        )
        return [
            Finding("cards_not_blocked", "note", text, "--block-cards (block_cards=True) leaves them out.")
        ]
    rows, frauds = sum(fold.blocked_rows for fold in folds), sum(fold.blocked_frauds for fold in folds)
    if not rows:
        return []
    of_rows = rows / (rows + sum(len(fold.test) for fold in folds))
    of_frauds = frauds / max(frauds + sum(fold.test.frauds for fold in folds), 1)
    text = (
        f"Cards with a known fraud count as blocked, which leaves {rows:,} rows ({percent(of_rows)}) and "
        f"{frauds:,} frauds ({percent(of_frauds)}) out of the {folds[0].stage} folds."
    )
    mend = "If such cards stay in use, pass --no-block-cards (block_cards=False)."
    return [Finding("cards_blocked", "warning" if of_rows > _MOST_ROWS else "note", text, mend)]
