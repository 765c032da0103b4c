"""Score payments one at a time, as they arrive."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Floats
from fraudsel.core.errors import InputError
from fraudsel.core.placeholders import id_text
from fraudsel.core.privacy import masked
from fraudsel.core.roles import AMOUNT, ID, TIME, WEIGHT
from fraudsel.data import RowReader
from fraudsel.estimators.inside import row_scorer
from fraudsel.estimators.responses import ranking_score
from fraudsel.features.live import LiveFeatures
from fraudsel.model.history import check
from fraudsel.model.model import Model
from fraudsel.model.policy import Choices

_DAYS_KEPT = 30


@dataclass
class _Reviews:
    """The places that one day's reviews have taken, and the rows that took them."""

    taken: float = 0.0
    ids: set[str | None] = field(default_factory=set)


class Scorer:
    """A model with a memory of the rows within its look-back. It gives the scores that ``run.score`` gives.

    Get one from ``run.scorer(history)``. It may be called from several threads.
    """

    def __init__(self, model: Model, history: Any, *, labels: Any = None, accept_days: Any = ()) -> None:
        spec, tx = model.spec, _transactions(model, history, labels)
        features, self._policy, self._calibration = spec.features, spec.policy, spec.calibration
        self._rationed = self._policy.reviews_per_day is not None and TIME in tx
        dated, self._has_id = TIME in features.columns or self._rationed, spec.data_schema.has_id
        needed = [*features.columns, *[AMOUNT] * self._policy.needs_amount]
        self._reader = RowReader(
            spec.data_schema, needed=needed + [TIME] * dated + [ID] * (dated and self._has_id)
        )
        self._named, self._predict = features.named, _predictor(model)
        self._lock = threading.Lock()
        self._days: dict[int, _Reviews] = {}
        if dated and len(tx):
            last_day = clock.times(tx)[-1].astype("datetime64[D]")
            check(spec, tx, last_day + clock.DAY, accept_days)
            if self._rationed:
                self._count_reviews(model, tx, last_day)
        self._live = LiveFeatures(features, tx, dated=dated, has_id=self._has_id)

    def __len__(self) -> int:
        """The rows in memory."""
        return len(self._live)

    def __bool__(self) -> bool:
        return True

    def score(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """One raw row's ``score`` and ``alert``, and its ``action`` where the model may decline.

        The row joins the history, unless its id is there already. A row that is refused changes nothing.
        """
        read = self._reader.read(row)
        with self._lock:
            values = self._live.add(read).tolist()
        values += [_finite(read[name]) for name in self._named]
        probability = self._calibration(np.array([self._predict(values)]))
        with self._lock:
            choices = self._decide(probability, read)
        return {"score": probability.item(), **{name: one.item() for name, one in choices.columns.items()}}

    def label(self, transaction_id: Any, fraud: bool, known_at: Any = None) -> bool:
        """Take a chargeback or, with ``fraud=False``, its reversal. Rows from ``known_at`` on will see it.

        Without ``known_at``, a fraud is known one delay after its row. Returns False for an id that is not in
        memory: one that was never scored, or is too old for any feature to depend on it.
        """
        if not self._has_id:
            raise InputError(
                "A label finds its row by the id, and this model's rows had none. Select again with "
                '--column id=NAME (in Python, columns={"id": "NAME"}), or send the label with the row.'
            )
        if not isinstance(fraud, int | float | np.number | np.bool_) or fraud not in (0, 1):
            raise InputError(f"fraud is {masked(repr(fraud))}. It must be True or False.")
        name = self._reader.read_id(transaction_id)
        try:
            moment = None if pd.isna(known_at) is True else self._reader.read_time(known_at)
        except InputError as error:
            mend = "Give a time such as 2024-01-31 14:05:00, or leave it out."
            raise InputError(f"known_at is {masked(repr(known_at))}. {mend}") from error
        with self._lock:
            return self._live.label(name, bool(fraud), moment)

    def _decide(self, probability: Floats, row: Mapping[str, Any]) -> Choices:
        amount, weight = np.array([row.get(AMOUNT, np.nan)]), row.get(WEIGHT, 1.0)
        if not self._rationed:
            return self._policy.decide(probability, amount)
        day, name = row[TIME].toordinal(), id_text(row[ID]) if self._has_id else None
        if day not in self._days:
            # The newest day may be a mistyped one, so days are forgotten in the order that they were opened.
            self._days = dict(list(self._days.items())[-_DAYS_KEPT:]) | {day: _Reviews()}
        reviews = self._days[day]
        again = name is not None and name in reviews.ids
        hour = clock.hours(np.array([row[TIME].to_datetime64()]))
        choices = self._policy.decide(
            probability, amount, None, np.array([weight]), 0 if again else reviews.taken, hour
        )
        if choices.reviewed[0] and not again:
            reviews.taken += weight
            reviews.ids.add(name)
        return choices

    def _count_reviews(self, model: Model, tx: pd.DataFrame, day: np.datetime64) -> None:
        """A history that ends at noon has used some of that day's reviews."""
        today = slice(int(np.searchsorted(clock.times(tx), day)), len(tx))
        rows, probability = tx.iloc[today], model.predict_proba(model.spec.features.table(tx, today))[:, 1]
        reviewed = rows[model.decide(probability, rows).reviewed]
        taken = reviewed[WEIGHT].sum() if WEIGHT in reviewed else len(reviewed)
        ids: set[str | None] = set(map(id_text, reviewed[ID])) if self._has_id else set()
        self._days[pd.Timestamp(day).toordinal()] = _Reviews(float(taken), ids)


def _transactions(model: Model, history: Any, labels: Any) -> pd.DataFrame:
    features = model.spec.features
    if history is not None and (not hasattr(history, "__len__") or len(history)):
        return model.history(history, labels)
    if features.lookback_days:
        raise InputError(
            f"The model's features look back {features.lookback_days} days, and the history has no rows. "
            "Give the scorer the rows of those days."
        )
    dates = [TIME] * ("time" in model.spec.data_schema.columns)
    return pd.DataFrame(columns=list(dict.fromkeys([ID, *dates, *features.columns])))


def _finite(value: Any) -> Any:
    return math.nan if isinstance(value, float) and math.isinf(value) else value


def _predictor(model: Model) -> Callable[[Sequence[Any]], float]:
    """From one row's features to what ``model.decision_function`` gives, without its checks of each column."""
    spec = model.spec
    types = {feature.name: feature.dtype for feature in spec.features.features}
    for name in spec.features.named:
        # The schema has no types for the roles, and a card or a currency can be named as a feature.
        as_role = "text" if isinstance(spec.typical[name][0], str | None) else "number"
        types[name] = object if spec.data_schema.types.get(name, as_role) == "text" else float

    def through_a_frame(pipeline: Any, values: Sequence[Any]) -> float:
        X = pd.DataFrame(
            {name: np.array([one], types[name]) for name, one in zip(types, values, strict=True)}
        )
        return float(ranking_score(pipeline, X, prefer_probability=model.reads_probability)[0])

    voters = [
        row_scorer(pipeline, prefer_probability=model.reads_probability) or partial(through_a_frame, pipeline)
        for pipeline in model.pipelines
    ]
    return lambda values: float(np.mean([voter(values) for voter in voters]))
