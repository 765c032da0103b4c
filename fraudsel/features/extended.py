"""What a fraud analyst would look at beyond the handbook's features."""

import numpy as np

from fraudsel.features.habits import Habits
from fraudsel.features.history import DAY, HOUR, MONTH, SECOND, WEEK, Feature, History, Ints
from fraudsel.features.labels import Labels
from fraudsel.roles import AMOUNT, CARD, LABEL, TERMINAL


def _roundness(history: History) -> Ints:
    """0 for an amount with cents, 1 for a whole one, 2 for a multiple of 10 and 3 for one of 100."""
    zeros: Ints = np.sum(
        [np.rint(history.amount / step) * step == history.amount for step in (1, 10, 100)], 0
    )
    return zeros


def _either(by: str, who: str, other: str, others: str) -> list[Feature]:
    """The signals that mean something both on a card and at a terminal."""
    table = [
        ("SECONDS_SINCE_LAST", f"time since the {who}'s last purchase", (), lambda h: h.gap / SECOND),
        ("NB_TX_LAST_HOUR", f"{who}'s purchases in the last hour", (), lambda h: h.count(HOUR)),
        (
            "PACE",
            f"{who}'s purchases in the last day, against its usual day",
            (),
            lambda h: h.part(Habits).pace(),
        ),
        ("AMOUNT_RATIO", f"amount against the {who}'s usual one", (AMOUNT,), lambda h: h.part(Habits).ratio),
        ("AMOUNT_Z", f"how unusual the amount is for the {who}", (AMOUNT,), lambda h: h.part(Habits).z_score),
        (
            "RECENT_AMOUNT_RATIO",
            f"{who}'s amounts in the last day, against its usual one",
            (AMOUNT,),
            lambda h: h.part(Habits).recent_ratio(DAY),
        ),
        (
            f"NEW_{others.upper()}_1DAY",
            f"{others} new to the {who} in the last day",
            (other,),
            lambda h: h.sum_before(h.since_same(other) == MONTH, DAY),
        ),
        (
            "FRAUDS_REPORTED_30DAY",
            f"{who}'s frauds reported in the last 30 days",
            (LABEL,),
            lambda h: h.part(Labels).reports(MONTH),
        ),
        (
            "DAYS_SINCE_FRAUD",
            f"time since the {who}'s last known fraud",
            (LABEL,),
            lambda h: h.part(Labels).since_fraud / DAY,
        ),
    ]
    return [Feature(f"{who.upper()}_{n}", p, c, by, needs) for n, p, needs, c in table]


def F(n, c, by=None, *needs):
    return Feature(n, n, c, by, needs)


MORE = [
    F("TX_HOUR", lambda h: h.time % DAY / HOUR),
    F("TX_AMOUNT_ROUNDNESS", _roundness, None, AMOUNT),
    *_either(CARD, "card", TERMINAL, "terminals"),
    F("CARD_LAST_AMOUNT", lambda h: h.part(Habits).last_amount(), CARD, AMOUNT),
    F("CARD_MAX_AMOUNT_2DAY", lambda h: h.max_before(h.amount, 2 * DAY), CARD, AMOUNT),
    F(
        "CARD_MAX_RATIO_7DAY",
        lambda h: h.part(Habits).times_usual(h.part(Habits).largest(WEEK)),
        CARD,
        AMOUNT,
    ),
    F("CARD_AMOUNT_TO_MAX", lambda h: h.part(Habits).times_largest(), CARD, AMOUNT),
    F("CARD_USUAL", lambda h: h.part(Habits).usual, CARD, AMOUNT),
    F("CARD_NB_LARGE_7DAY", lambda h: h.sum_before(h.part(Habits).ratio > 3, WEEK), CARD, AMOUNT),
    F("CARD_ODD_HOUR", lambda h: h.part(Habits).odd_hour, CARD),
    F("CARD_RECENT_ODD_HOURS", lambda h: h.part(Habits).recent_odd_hours(), CARD),
    F("CARD_SECONDS_SINCE_TERMINAL", lambda h: h.since_same(TERMINAL) / SECOND, CARD, TERMINAL),
    *_either(TERMINAL, "terminal", CARD, "cards"),
    F("TERMINAL_NB_TX_LAST_7DAY", lambda h: h.count(WEEK), TERMINAL),
    F("TERMINAL_ODD_HOUR", lambda h: h.part(Habits).odd_hour, TERMINAL),
    F("TERMINAL_FRAUD_RUN", lambda h: h.part(Labels).run_length(), TERMINAL, LABEL),
    F("TERMINAL_FRAUD_RUN_DAYS", lambda h: h.part(Labels).run_age() / DAY, TERMINAL, LABEL),
    F("TERMINAL_DAYS_SINCE_GENUINE", lambda h: h.part(Labels).since_genuine() / DAY, TERMINAL, LABEL),
    F("TERMINAL_LAST_FRAUD_AMOUNT", lambda h: h.part(Labels).last_fraud_amount(), TERMINAL, LABEL, AMOUNT),
    F("TERMINAL_FRAUDS_REPORTED_7DAY", lambda h: h.part(Labels).reports(WEEK), TERMINAL, LABEL),
]
