"""What a fraud analyst would look at beyond the handbook's features."""

import numpy as np

from fraudsel.core.roles import AMOUNT, CARD, LABEL, TERMINAL
from fraudsel.features.habits import Habits
from fraudsel.features.history import DAY, HOUR, MONTH, SECOND, WEEK, Feature, Floats, History, Ints
from fraudsel.features.labels import Labels


def _roundness(h: History) -> Ints:
    """0 for an amount with cents, 1 for a whole one, 2 for a multiple of 10 and 3 for one of 100."""
    zeros: Ints = np.sum([np.rint(h.amount / step) * step == h.amount for step in (1, 10, 100)], axis=0)
    return zeros


def _blame(h: History) -> Floats:
    """A fraud that was far out of line for its card says more about that card than about the terminal."""
    return h.part(Labels).of_last_fraud(_FOR_CARD.name, within=h.delay + WEEK)


# Three weeks, so that a week's memory of it stays within the look-back.
_FOR_CARD = Feature("ratio for card", "", lambda h: h.part(Habits).ratio_within(3 * WEEK), CARD, (AMOUNT,))


def _on_either(by: str, who: str, other: str, others: str) -> list[Feature]:
    """The signals that mean something both on a card and at a terminal."""
    name = who.upper()
    return [
        Feature(f"{name}_SECONDS_SINCE_LAST", f"time since the {who}'s last purchase",
                lambda h: h.gap / SECOND, by),
        Feature(f"{name}_NB_TX_LAST_HOUR", f"{who}'s purchases in the last hour",
                lambda h: h.count(HOUR), by),
        Feature(f"{name}_PACE", f"{who}'s purchases in the last day, against its usual day",
                lambda h: h.part(Habits).pace(), by),
        Feature(f"{name}_NEW_{others.upper()}_1DAY", f"{others} new to the {who} in the last day",
                lambda h: h.sum_before(h.since_same(other) == MONTH, DAY), by, (other,)),
        Feature(f"{name}_ODD_HOUR", f"how unusual the time of day is for the {who}",
                lambda h: h.part(Habits).odd_hour, by),
        Feature(f"{name}_AMOUNT_Z", f"how unusual the amount is for the {who}",
                lambda h: h.part(Habits).z_score(), by, (AMOUNT,)),
        Feature(f"{name}_RECENT_AMOUNT_RATIO", f"{who}'s amounts in the last day, against its usual one",
                lambda h: h.part(Habits).recent_ratio(), by, (AMOUNT,)),
        Feature(f"{name}_FRAUDS_REPORTED_30DAY", f"{who}'s frauds reported in the last 30 days",
                lambda h: h.part(Labels).reports(MONTH), by, (LABEL,)),
        Feature(f"{name}_DAYS_SINCE_FRAUD", f"time since the {who}'s last known fraud",
                lambda h: h.part(Labels).since_fraud / DAY, by, (LABEL,)),
    ]  # fmt: skip


EXTRA = [
    Feature("TX_HOUR", "time of day", lambda h: h.time % DAY / HOUR),
    Feature("TX_AMOUNT_ROUNDNESS", "how round the amount is", _roundness, needs=(AMOUNT,)),

    *_on_either(CARD, "card", TERMINAL, "terminals"),
    Feature("CARD_AMOUNT_RATIO", "amount against the card's usual one",
            lambda h: h.part(Habits).ratio_within(MONTH), CARD, (AMOUNT,)),
    Feature("CARD_AMOUNT_TO_MAX", "amount against the card's largest in 30 days",
            lambda h: h.part(Habits).times_largest(), CARD, (AMOUNT,)),
    Feature("CARD_LAST_AMOUNT", "amount of the card's last purchase",
            lambda h: h.part(Habits).last_amount(), CARD, (AMOUNT,)),
    Feature("CARD_MAX_AMOUNT_2DAY", "card's largest other amount in the last 2 days",
            lambda h: h.max_before(h.amount, 2 * DAY), CARD, (AMOUNT,)),
    Feature("CARD_MAX_RATIO_7DAY", "card's largest other amount in the last 7 days, against its usual one",
            lambda h: h.part(Habits).largest_ratio(WEEK), CARD, (AMOUNT,)),
    Feature("CARD_RECENT_ODD_HOURS", "how unusual the card's times of day were in the last day",
            lambda h: h.part(Habits).recent_odd_hours(), CARD),
    Feature("CARD_SECONDS_SINCE_TERMINAL", "time since the card last used this terminal",
            lambda h: h.since_same(TERMINAL) / SECOND, CARD, (TERMINAL,)),
    Feature("CARD_SECONDS_SINCE_AMOUNT", "time since the card last paid this very amount",
            lambda h: h.since_same("amount") / SECOND, CARD, (AMOUNT,)),

    *_on_either(TERMINAL, "terminal", CARD, "cards"),
    Feature("TERMINAL_NB_TX_LAST_7DAY", "terminal's purchases in the last 7 days",
            lambda h: h.count(WEEK), TERMINAL),
    Feature("TERMINAL_FRAUD_RUN", "terminal's known frauds in a row",
            lambda h: h.part(Labels).run_length(), TERMINAL, (LABEL,)),
    Feature("TERMINAL_FRAUD_RUN_DAYS", "age of the terminal's run of frauds",
            lambda h: h.part(Labels).run_age() / DAY, TERMINAL, (LABEL,)),
    Feature("TERMINAL_DAYS_SINCE_GENUINE", "time since the terminal's last purchase known to be genuine",
            lambda h: h.part(Labels).since_genuine() / DAY, TERMINAL, (LABEL,)),
    Feature("TERMINAL_LAST_FRAUD_RATIO", "terminal's last known fraud, against that card's usual amount",
            _blame, TERMINAL, (LABEL, CARD, AMOUNT), source=_FOR_CARD),
]  # fmt: skip
