"""The arrays that features read, made from transactions. Times are in microseconds."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.roles import DECLINED, LABEL, LABEL_TIME, REVERSED_TIME, TIME
from fraudsel.features.entities import Entity, Telling
from fraudsel.features.feature import Feature
from fraudsel.features.ranges import Ints, Values

# A labelled row looks genuine once it is a delay old, but from when it is reported until that is withdrawn.
LABELLED, ACCUSED, REPORTED, WITHDRAWN = "is labelled", "is ever reported", "reported at", "withdrawn at"
NO_TIME = np.datetime64("NaT", "ns")


def micros(tx: pd.DataFrame) -> Ints:
    return clock.times(tx).view(np.int64) // 1000 if TIME in tx else np.zeros(len(tx), dtype=np.int64)


def _rounded_up(times: clock.Times) -> Ints:
    """A row's own time is rounded down, so no label is seen early."""
    return (times.view(np.int64) + 999) // 1000


def numbers(values: Any) -> Values:
    """Floats, with NaN for all that is blank or infinite."""
    floats = np.asarray(values, dtype=np.float64)
    return floats if np.isfinite(floats).all() else np.where(np.isfinite(floats), floats, np.nan)


NEVER = _rounded_up(np.asarray(clock.NEVER))


def is_labelled(label: Any, declined: Any) -> Values:
    """A declined row has a label only if it turns out a fraud, so having one must not show before then."""
    labelled: Values = ~(np.isnan(label) | declined)
    return labelled


def report_inputs(
    time: Any, label: Any, label_time: Any, reversed_time: Any, delay_days: int
) -> dict[str, Values]:
    """From arrays, or from one row's NumPy scalars."""
    accused, reported, withdrawn = clock.reports(time, label, label_time, reversed_time, delay_days)
    return {ACCUSED: accused, REPORTED: _rounded_up(reported), WITHDRAWN: _rounded_up(withdrawn)}


def labels_of(tx: pd.DataFrame, delay_days: int) -> dict[str, Values]:
    """The times of reports are worked out for the few rows that have one."""
    label = tx[LABEL].to_numpy(np.float32, na_value=np.nan) if LABEL in tx else np.full(len(tx), np.nan)
    at = np.flatnonzero(clock.ever_reported(tx)) if LABEL in tx else np.arange(0)
    time, label_time, reversed_time = (
        clock.times(tx[[name]].take(at), name) if name in tx else NO_TIME
        for name in (TIME, LABEL_TIME, REVERSED_TIME)
    )
    found = {LABELLED: is_labelled(label, DECLINED in tx and tx[DECLINED].to_numpy(dtype=bool))}
    for name, values in report_inputs(time, label[at], label_time, reversed_time, delay_days).items():
        if name == WITHDRAWN and REVERSED_TIME not in tx:
            found[name] = np.broadcast_to(NEVER, len(tx))
        else:
            found[name] = np.zeros(len(tx), values.dtype)
            found[name][at] = values
    return found


def number_columns(features: Iterable[Feature]) -> list[str]:
    return list(dict.fromkeys(name for feature in features for name in feature.reads if name != LABEL))


def entities_of(features: Iterable[Feature]) -> list[Entity]:
    return list({one.key: one for feature in features for one in feature.entities}.values())


def telling_of(entity: Entity, telling: Mapping[str, Telling]) -> Telling:
    """An entity that was never examined has no placeholders."""
    return telling.get(entity.key) or dict.fromkeys(entity.columns)


def numbers_of(tx: pd.DataFrame, features: list[Feature]) -> dict[str, Values]:
    return {
        name: numbers(tx[name].to_numpy(np.float64, na_value=np.nan)) for name in number_columns(features)
    }
