"""Every built feature: its name, what it means, what it needs and how it is computed."""

from collections.abc import Collection

import numpy as np

from fraudsel.core.errors import InputError, nearest
from fraudsel.core.roles import AMOUNT, CARD, LABEL, TERMINAL, TIME
from fraudsel.features.extended import EXTRA
from fraudsel.features.history import DAY, HOUR, Feature
from fraudsel.features.labels import Labels


def _card_window(days: int) -> list[Feature]:
    last = "day" if days == 1 else f"{days} days"
    return [
        Feature(f"{CARD}_NB_TX_{days}DAY_WINDOW", f"card's purchases in the last {last}",
                lambda h: h.count(days * DAY), CARD),
        Feature(f"{CARD}_AVG_AMOUNT_{days}DAY_WINDOW", f"card's mean amount in the last {last}",
                lambda h: h.mean_amount(days * DAY), CARD, (AMOUNT,)),
    ]  # fmt: skip


def _terminal_window(days: int) -> list[Feature]:
    last = "labelled day" if days == 1 else f"{days} labelled days"
    return [
        Feature(f"{TERMINAL}_NB_TX_{days}DAY_WINDOW", f"terminal's purchases in its last {last}",
                lambda h: h.since(max(h.delay, 1)) - h.since(h.delay + days * DAY), TERMINAL),
        Feature(f"{TERMINAL}_RISK_{days}DAY_WINDOW", f"terminal's fraud rate in its last {last}",
                lambda h: h.part(Labels).risk(days * DAY), TERMINAL, (LABEL,)),
    ]  # fmt: skip


_HANDBOOK = [
    # 1 January 1970 was a Thursday.
    Feature(
        "TX_DURING_WEEKEND", "made at the weekend", lambda h: (h.time // DAY + 3) % 7 >= 5, dtype=np.int64
    ),
    Feature("TX_DURING_NIGHT", "made at night", lambda h: h.time % DAY < 7 * HOUR, dtype=np.int64),
    *(feature for days in (1, 7, 30) for feature in _card_window(days)),
    *(feature for days in (1, 7, 30) for feature in _terminal_window(days)),
]

BUILDS = {"handbook": _HANDBOOK, "extended": _HANDBOOK + EXTRA}
HANDBOOK_FEATURES = [AMOUNT, *(feature.name for feature in _HANDBOOK)]
_BY_NAME = {feature.name: feature for feature in BUILDS["extended"]}


def computed(build: str | None, columns: Collection[str]) -> list[Feature]:
    """The features of a build that these columns allow, but for the amount, which is there already."""
    if build is None:
        return []
    if not isinstance(build, str) or build not in BUILDS:
        raise InputError(f"build is {build!r}, which is not a set of features. {nearest(str(build), BUILDS)}")
    return [f for f in BUILDS[build] if all(name in columns for name in (TIME, f.by or TIME, *f.needs))]


def feature_names(build: str | None, columns: Collection[str]) -> list[str]:
    """The features built from a table with these columns, in the order that models see them.

    >>> feature_names("handbook", ["TX_DATETIME", "TX_AMOUNT", "TX_FRAUD"])
    ['TX_AMOUNT', 'TX_DURING_WEEKEND', 'TX_DURING_NIGHT']
    """
    names = [feature.name for feature in computed(build, columns)]
    return [AMOUNT, *names] if build and AMOUNT in columns else names


def lookback_days(build: str | None, delay_days: int) -> int:
    """No feature of a row depends on a row this many days older, or more.

    >>> lookback_days("handbook", delay_days=7)
    37
    """
    if not computed(build, [TIME]):
        return 0
    # Some extended features sum, over a day, how unusual each purchase was for the month before it.
    return 30 + (max(delay_days, 1) if build == "extended" else delay_days)


def uses_labels(name: str) -> bool:
    return name in _BY_NAME and LABEL in _BY_NAME[name].needs


def describe(name: str) -> str:
    """A plain phrase for a built feature. Any other name comes back as it is.

    >>> describe("CUSTOMER_ID_NB_TX_7DAY_WINDOW"), describe("V14")
    ("card's purchases in the last 7 days", 'V14')
    """
    if name == AMOUNT:
        return "amount"
    return _BY_NAME[name].phrase if name in _BY_NAME else name
