"""The user's own windows, as features like any other."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.options import listed
from fraudsel.core.roles import LABEL
from fraudsel.core.window import Window
from fraudsel.features import activity, amounts, labels
from fraudsel.features import wording as say
from fraudsel.features.entities import OUTCOMES, Entity
from fraudsel.features.feature import Feature

MAX_WINDOWS = 200

_OF_IDS = {
    "count": (activity.count_ids, "purchases with a {of}"),
    "nunique": (activity.distinct, "distinct {of}"),
}
_OF_NUMBERS = {
    "sum": (amounts.total, "total {of}"),
    "mean": (amounts.mean, "mean {of}"),
    "max": (amounts.largest, "largest {of}"),
}
_OF_LABELS = {
    "count": (labels.settled_rows, "labelled purchases"),
    "sum": (labels.settled_frauds, "known frauds"),
    "mean": (labels.risk, "fraud rate"),
    "max": (labels.any_settled_fraud, "worst label"),
}


def declared_windows(windows: Any) -> list[Window]:
    """The user's ``windows=``, each once."""
    given = listed(windows)
    if len(given) > MAX_WINDOWS:
        raise InputError(f"There are {len(given):,} windows, over the limit of {MAX_WINDOWS}. Keep the best.")
    for window in given:
        if not isinstance(window, Window):
            raise InputError(
                f'windows holds {window!r}. Write each as fs.Window("card", days=7, agg="count").'
            )
    return list(dict.fromkeys(given))


def check_window(tx: pd.DataFrame, window: Window, of: Entity) -> None:
    what = f"The window {window.name!r}"
    if of.columns == (LABEL,):
        if window.agg not in _OF_LABELS:
            raise InputError(f"{what} is over the label. Choose its agg from: {', '.join(_OF_LABELS)}.")
    elif set(of.columns) & set(OUTCOMES):
        raise InputError(f'{what} reads when labels arrive, which no row knows yet. Use of="label".')
    elif window.agg in _OF_NUMBERS and not (len(of.columns) == 1 and _is_numeric(tx[of.columns[0]])):
        raise InputError(
            f"{what} takes the {window.agg} of {window.of!r}, which is not a column of numbers. "
            'Use agg="nunique" or agg="count".'
        )


def _is_numeric(column: pd.Series) -> bool:
    return column.infer_objects().dtype.kind in "biuf"


def as_feature(window: Window, entities: Mapping[str, Entity]) -> Feature:
    """``entities`` has whatever the window names, be it an entity or a column."""
    # The name is no template: a user's braces stay as they are.
    named = window.name.replace("{", "{{").replace("}", "}}")
    rows = Feature(
        named, "{entity}'s purchases in the last {last}", activity.count, window.days,
        say.counted("purchase"), entity=entities[window.entity], dtype=np.float64,
    )  # fmt: skip
    if window.of is None:
        return rows
    of = entities[window.of]
    if of.columns == (LABEL,):
        aggregate, what = _OF_LABELS[window.agg]
        means, says = f"{{entity}}'s {what} in its last {{last}} of labels", say.plain
        return rows.but(
            aggregate=aggregate, means=means, reads=(LABEL,), says=say.share if window.agg == "mean" else says
        )
    aggregate, what = (_OF_IDS | _OF_NUMBERS)[window.agg]
    feature = rows.but(aggregate=aggregate, means=f"{{entity}}'s {what} in the last {{last}}", says=say.plain)
    if window.agg in _OF_NUMBERS:
        return feature.but(reads=of.columns, of=Entity(of.name, ()))
    return feature.but(of=of, says=say.counted("{of}") if window.agg == "nunique" else say.plain)
