"""Every built feature. To add one, declare it here."""

import math
from collections.abc import Sequence

import numpy as np

from fraudsel.core.errors import InputError, nearest
from fraudsel.core.roles import AMOUNT, LABEL
from fraudsel.core.window import Window
from fraudsel.features import activity, amounts, labels
from fraudsel.features import wording as say
from fraudsel.features.entities import THE_CARD, THE_TERMINAL, Entity
from fraudsel.features.feature import Feature

LONG = 180
ROLE_ENTITIES = (THE_CARD, THE_TERMINAL)
_HOUR = 1 / 24
_MONEY, _LABELS = (AMOUNT,), (LABEL,)
_PURCHASES, _FRAUDS = say.counted("purchase"), say.counted("known fraud")


def _on(entity: Entity, features: Sequence[Feature], **changes: object) -> list[Feature]:
    return [feature.but(entity=entity, **changes) for feature in features]


def _over(days: Sequence[float], *features: Feature) -> list[Feature]:
    return [feature.but(days=window) for window in days for feature in features]


# fmt: off
_COUNT = Feature("{entity}_NB_TX_{window}", "{entity}'s purchases in the last {last}", activity.count, says=_PURCHASES)
_SINCE_LAST = Feature("{entity}_SECONDS_SINCE_SEEN", "time since the {entity}'s last purchase",
                      activity.seconds_since_last, LONG, say.seconds)
_RATIO = Feature("{entity}_AMOUNT_RATIO_{window}", "amount against the {entity}'s usual one",
                 amounts.ratio, LONG, say.times, _MONEY)
_SINCE_FRAUD = Feature("{entity}_DAYS_SINCE_FRAUD_{window}", "time since the {entity}'s last known fraud",
                       labels.days_since_fraud, LONG, say.days, _LABELS)
_SINCE_GENUINE = Feature("{entity}_DAYS_SINCE_GENUINE_{window}",
                         "time since the {entity}'s last purchase known to be genuine",
                         labels.days_since_genuine, LONG, say.days, _LABELS)
_RATE = Feature("{entity}_FRAUD_RATE_{window}", "{entity}'s smoothed fraud rate over {window}",
                labels.smoothed_rate, LONG, say.share, _LABELS)
_KNOWN_FRAUDS = Feature("{entity}_NB_FRAUDS_{window}", "{entity}'s known frauds in the last {last}",
                        labels.known_frauds, LONG, _FRAUDS, _LABELS)

THE_AMOUNT = Feature(AMOUNT, "amount", amounts.amount, reads=_MONEY, dtype=np.float64)

HANDBOOK = [
    Feature("TX_DURING_WEEKEND", "made at the weekend", activity.weekend, says=say.whether, dtype=np.int64),
    Feature("TX_DURING_NIGHT", "made at night", activity.night, says=say.whether, dtype=np.int64),
    *_on(THE_CARD, _over(
        (1, 7, 30),
        _COUNT.but(named="CUSTOMER_ID_NB_TX_{window}_WINDOW"),
        Feature("CUSTOMER_ID_AVG_AMOUNT_{window}_WINDOW", "card's mean amount in the last {last}",
                amounts.mean_per_row, reads=_MONEY),
    ), dtype=np.float64),
    *_on(THE_TERMINAL, _over(
        (1, 7, 30),
        Feature("TERMINAL_ID_NB_TX_{window}_WINDOW", "terminal's purchases in its last {last} of labels",
                activity.settled_count, delayed=True),
        Feature("TERMINAL_ID_RISK_{window}_WINDOW", "terminal's fraud rate in its last {last} of labels",
                labels.risk, says=say.share, reads=_LABELS),
    ), dtype=np.float64),
]


def _on_either(entity: Entity, other: Entity) -> list[Feature]:
    """The signals that mean something both on a card and at a terminal."""
    return _on(entity, [
        _SINCE_LAST.but(named="{ENTITY}_SECONDS_SINCE_LAST", days=30),
        _COUNT.but(named="{ENTITY}_NB_TX_LAST_HOUR", days=_HOUR),
        Feature("{ENTITY}_PACE", "{entity}'s purchases in the last day, against its usual day",
                activity.pace, 30, say.times),
        Feature("{ENTITY}_NEW_{OF}S_1DAY", "{of}s new to the {entity} in the last day",
                activity.newcomers, 1, say.counted("{of}", "new to this {entity} in a day"),
                of=other, further_days=30),
        Feature("{ENTITY}_ODD_HOUR", "how unusual the time of day is for the {entity}", activity.odd_hour, 30),
        Feature("{ENTITY}_AMOUNT_Z", "how unusual the amount is for the {entity}",
                amounts.z_score, 30, reads=_MONEY),
        Feature("{ENTITY}_RECENT_AMOUNT_RATIO", "{entity}'s amounts in the last day, against its usual one",
                amounts.recent_ratio, 30, say.times, _MONEY),
        Feature("{ENTITY}_FRAUDS_REPORTED_30DAY", "{entity}'s frauds reported in the last 30 days",
                labels.reports, 30, say.counted("fraud", "reported on this {entity} in 30 days"), _LABELS),
        _SINCE_FRAUD.but(named="{ENTITY}_DAYS_SINCE_FRAUD", days=30),
    ])


EXTENDED = [
    *(feature.but(dtype=np.float32) for feature in HANDBOOK),
    Feature("TX_HOUR", "time of day", activity.hour, says=say.clock_time),
    Feature("TX_AMOUNT_ROUNDNESS", "how round the amount is", amounts.roundness, reads=_MONEY,
            says=say.choice("an amount with cents", "a whole amount", "a multiple of 10", "a multiple of 100")),
    *_on_either(THE_CARD, THE_TERMINAL),
    *_on(THE_CARD, [
        _RATIO.but(named="CARD_AMOUNT_RATIO", days=30),
        Feature("CARD_AMOUNT_TO_MAX", "amount against the card's largest in 30 days",
                amounts.times_largest, 30, say.times, _MONEY),
        Feature("CARD_LAST_AMOUNT", "amount of the card's last purchase", amounts.last_amount, 30, reads=_MONEY),
        Feature("CARD_MAX_AMOUNT_2DAY", "card's largest other amount in the last 2 days",
                amounts.largest_other, 2, reads=_MONEY),
        Feature("CARD_MAX_RATIO_7DAY", "card's largest other amount in the last 7 days, against its usual one",
                amounts.week_largest_ratio, 30, say.times, _MONEY),
        Feature("CARD_RECENT_ODD_HOURS", "how unusual the card's times of day were in the last day",
                activity.recent_odd_hours, 1, further_days=30),
        Feature("CARD_SECONDS_SINCE_TERMINAL", "time since the card last used this terminal",
                activity.seconds_since_same, 30, say.seconds, of=THE_TERMINAL),
        Feature("CARD_SECONDS_SINCE_AMOUNT", "time since the card last paid this very amount",
                amounts.seconds_since_amount, 30, say.seconds, _MONEY),
    ]),
    *_on_either(THE_TERMINAL, THE_CARD),
    *_on(THE_TERMINAL, [
        _COUNT.but(named="TERMINAL_NB_TX_LAST_7DAY", days=7),
        Feature("TERMINAL_FRAUD_RUN", "terminal's known frauds in a row",
                labels.run_length, 30, say.counted("known fraud", "in a row at this terminal"), _LABELS),
        Feature("TERMINAL_FRAUD_RUN_DAYS", "age of the terminal's run of frauds",
                labels.run_days, 30, say.days, _LABELS),
        _SINCE_GENUINE.but(named="TERMINAL_DAYS_SINCE_GENUINE", days=30),
        # A fraud that was far out of line for its card says more about that card than about the terminal.
        Feature("TERMINAL_LAST_FRAUD_RATIO", "terminal's last known fraud, against that card's usual amount",
                labels.of_last_fraud, 7, say.times, (LABEL, AMOUNT), further_days=21,
                source=_RATIO.but(named="ratio for its card", entity=THE_CARD, days=21)),
    ]),
]

BUILDS = {"handbook": [THE_AMOUNT, *HANDBOOK], "extended": [THE_AMOUNT, *EXTENDED]}
HANDBOOK_FEATURES = [feature.name for feature in BUILDS["handbook"]]
IN_ID_ORDER = [feature.name for feature in HANDBOOK if feature.entity == THE_CARD]

# With label times, a fraud can be reported long after it has left the windows above.
FOR_LATE_LABELS = [feature for role in ROLE_ENTITIES for feature in _on(role, [_RATE, _KNOWN_FRAUDS])]

FOR_ANY_ENTITY = [
    *_over((_HOUR, 1, 7, 30, LONG), _COUNT),
    _SINCE_LAST,
    Feature("{entity}_DAYS_SINCE_FIRST", "time since the {entity}'s first purchase",
            activity.days_since_first, LONG, say.days),
    _RATIO,
    Feature("{entity}_AMOUNT_SUM_{window}", "{entity}'s total amount in the last {last}",
            amounts.total, 1, reads=_MONEY),
    *_over((7, 30, LONG), _RATE),
    _KNOWN_FRAUDS,
    Feature("{entity}_NB_GENUINE_{window}", "{entity}'s purchases known to be genuine in the last {last}",
            labels.known_genuine, LONG, say.counted("genuine purchase"), _LABELS),
    _SINCE_FRAUD,
    _SINCE_GENUINE,
]

ACROSS_ENTITIES = _over(
    (1, 30),
    Feature("{entity}_DISTINCT_{of}_{window}", "{of}s on the {entity} in the last {last}",
            activity.distinct, says=say.counted("{of}")),
)
# fmt: on

# Each entity counts so many others at most, which keeps the table's width in step with the entities.
_MOST_COUNTED = 2


def of_build(build: str | None, label_times: bool) -> list[Feature]:
    if build is None:
        return []
    if not isinstance(build, str) or build not in BUILDS:
        raise InputError(f"build is {build!r}, which is not a set of features. {nearest(str(build), BUILDS)}")
    return BUILDS[build] + FOR_LATE_LABELS * (label_times and build == "extended")


def most_lookback_days(
    build: str | None, delay_days: int, entities: bool = False, windows: Sequence[Window] = ()
) -> int:
    """The most that any table's features look back. With label times, it is as with ``entities``.

    >>> most_lookback_days("handbook", delay_days=7), most_lookback_days("extended", 7, entities=True)
    (37, 187)
    """
    features = of_build(build, label_times=False) + FOR_ANY_ENTITY * bool(entities)
    days = [feature.lookback_days(delay_days) for feature in features]
    return math.ceil(max([0, *days, *(window.days + delay_days for window in windows)]))


def for_entities(entities: Sequence[Entity], has_card: bool) -> list[Feature]:
    """Each entity's own features. It also counts the cards, and the first other entities of one column."""
    card = [THE_CARD] * (has_card and all(one.key != THE_CARD.key and one.name != "card" for one in entities))
    simple = [one for one in (*card, *entities) if len(one.columns) == 1]
    simple.sort(key=lambda one: one.key != THE_CARD.key)
    features = []
    for entity in (*entities, *card):
        if entity not in card:
            features += _on(entity, FOR_ANY_ENTITY)
        others = [one for one in simple if one.columns[0] not in entity.columns]
        for other in others[:_MOST_COUNTED]:
            features += _on(entity, ACROSS_ENTITIES, of=other)
    return features
