"""The numbers behind the plots that run over time. Days are counted from 1970."""

from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Floats
from fraudsel.core.errors import InputError, whole_number
from fraudsel.model.spec import FoldRecord
from fraudsel.results import Results

MOST_FOLDS = 24


def days(dates: Any) -> Floats:
    return np.asarray(dates).astype("datetime64[D]").astype(float)


def winner_folds(results: Results) -> list[FoldRecord]:
    """The folds, each starting where the winner's own training window does."""
    window, record = results.best.recipe.get("train_days"), results.record
    if not (window and results.dated):
        return record.folds
    # A window of all history is longer than the history.
    earliest, reach = str(record.data.first), np.timedelta64(window - 1, "D")
    return [
        fold.replace(train_first=max(str(np.datetime64(str(fold.train_last)) - reach), earliest))
        for fold in record.folds
    ]


def spans(results: Results) -> pd.DataFrame:
    """A row for each of the last folds and for the final model: its ``kind``, and where its spans start and end."""
    if not results.dated:
        raise InputError(
            "This run's folds have no dates, so there is no timeline. See run.folds for their sizes."
        )
    folds = {f"{fold.stage} {fold.fold}": fold for fold in winner_folds(results)[-MOST_FOLDS:]}
    if (model := results.record.model) and not model.vote:
        folds["final model"] = model.trained_on
    ends = days([[one.train_first, one.train_last, one.test_first, one.test_last] for one in folds.values()])
    columns = ["train_start", "train_end", "test_start", "test_end"]
    table = pd.DataFrame(ends + np.array([0, 1, 0, 1]), list(folds), columns)
    return table.assign(kind=["left out" if one.left_out else one.stage for one in folds.values()])


def cards_a_day(results: Results) -> int:
    """The k of the run's card precision; 100 if it has none."""
    asked = (name.partition("@") for name in results.titles)
    return next((int(float(k)) for base, _, k in asked if base == "card_precision" and k), 100)


def daily_precision(results: Results, k: int, stage: str | None = None) -> pd.DataFrame:
    """Card precision by day. Folds that ignore the dates each hold a part of the same day, so those are averaged."""
    return results.daily_card_precision(whole_number("k", k, most=10**9), stage).groupby("day").mean()
