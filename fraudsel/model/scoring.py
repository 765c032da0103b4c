"""Score raw rows: the same door, the same features, the same model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import codes
from fraudsel.core.clock import DAY, Day
from fraudsel.core.errors import InputError
from fraudsel.core.roles import CARD, ID, LABEL, ROLES, TIME
from fraudsel.data import as_transactions, normalise, require_roles
from fraudsel.features import FeatureSet, describe, lookback_days, uses_labels
from fraudsel.folds.health import check_days_delivered
from fraudsel.model.model import FraudModel
from fraudsel.search.columns import matching

REASONS = 3


def through_the_door(frame: pd.DataFrame, data: Mapping[str, Any]) -> pd.DataFrame:
    """Rows in the user's own column names, read as the run's were. The index is kept."""
    present = {str(name).strip().lower() for name in frame.columns}

    def given(names: Any) -> bool:
        parts = [names] if isinstance(names, str) else names
        return all(part.strip().lower() in present for part in parts) or (
            isinstance(names, str) and "+" in names and given(names.split("+"))
        )

    columns = {
        role: names for role, names in data["columns"].items() if ROLES[role] not in frame and given(names)
    }
    if not columns:
        return normalise(frame)
    tx = as_transactions(frame.assign(_position=np.arange(len(frame))), columns, **data["options"])
    tx.index = frame.index[tx.pop("_position").to_numpy()]
    return tx


def _check_history(model: FraudModel, tx: pd.DataFrame, start: np.datetime64, accept_days: Any) -> None:
    spec, time = model.spec, clock.times(tx)
    days = lookback_days(spec["build"], spec["delay_days"])
    since = start - days * DAY
    if start >= clock.midnight(spec["trained_on"].get("train_first", spec["history_from"])):
        # A model whose own training rows had less history asks for no more than they had.
        since = max(since, clock.midnight(spec["history_from"]))
    first = time[0].astype("datetime64[D]")
    if first > since + spec["longest_gap_days"] * DAY:
        raise InputError(
            f"The features look back {days} days, so scoring from {start} needs history from {since}, and the rows "
            f"begin on {first}. Add the earlier days, or score from {first + days * DAY} with --start."
        )
    check_days_delivered(time, since, time[-1].astype("datetime64[D]"), accept_days)
    if not any(uses_labels(name) for name in model.features if name not in spec["named"]):
        return
    due = slice(*np.searchsorted(time, np.array([since, start - spec["delay_days"] * DAY], dtype=time.dtype)))
    if due.stop > due.start and (LABEL not in tx or tx[LABEL].iloc[due].isna().all()):
        raise InputError(
            f"The model's features use the labels of earlier rows, and the history from {since} has none. "
            "Keep the label column in the history, or give --labels; the rows to score need no label."
        )


def features_to_score(
    model: FraudModel, tx: pd.DataFrame, start: Day | None, accept_days: Any = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows from ``start`` on, and their features. Earlier rows are history."""
    spec, first = model.spec, 0
    require_roles(tx, *spec["roles"], purpose="This model")
    tx = tx.rename(columns={found[0]: name for name in spec["named"] if (found := matching(tx, name))})
    if missing := [name for name in spec["named"] if name not in tx]:
        raise InputError(
            f"The model needs the column {missing[0]!r}, and these rows lack it. Add it to the export."
        )
    if tx.empty:
        raise InputError("There are no rows to score. Check the files.")
    if start is not None and TIME in tx:
        day, time = clock.midnight(start, "start"), clock.times(tx)
        if (first := int(np.searchsorted(time, day.astype(time.dtype)))) == len(tx):
            raise InputError(
                f"There is no row to score from {day} on: the rows end on {time[-1].astype('datetime64[D]')}. "
                "Add newer rows, or give an earlier --start (start=)."
            )
        if spec["build"]:
            _check_history(model, tx, max(day, time[0].astype("datetime64[D]")), accept_days)
    tx = tx if LABEL in tx else tx.assign(**{LABEL: np.nan})
    X = feature_table(
        tx, model.features, spec["named"], spec["build"], spec["delay_days"], slice(first, len(tx))
    )
    return tx.iloc[first:], X


def score_rows(model: FraudModel, rows: pd.DataFrame, X: pd.DataFrame) -> pd.DataFrame:
    score = model.predict_proba(X)[:, 1]
    return rows[[ID]].assign(score=score, alert=score >= model.threshold)


def top_cards(model: FraudModel, rows: pd.DataFrame, X: pd.DataFrame, score: Any, k: int) -> pd.DataFrame:
    """Each day's k most suspect cards, with the transaction and the features that put them there."""
    require_roles(rows, "card", "time", purpose="A list of top cards")
    if k < 1:
        raise InputError(f"The number of top cards is {k}. It must be 1 or more.")
    ranked = pd.DataFrame(
        {"day": clock.times(rows).astype("datetime64[D]"), "card": codes(rows[CARD]), "score": score}
    )
    ranked = ranked.sort_values(["day", "score"], ascending=[True, False], kind="stable")
    top = ranked.drop_duplicates(["day", "card"]).groupby("day").head(k)
    at = top.index.to_numpy()
    pushes = model.contributions(X.iloc[at])
    strongest = np.argsort(-pushes.to_numpy(), axis=1)[:, :REASONS]
    values, strength = X.iloc[at][pushes.columns].to_numpy(dtype=object), pushes.to_numpy()

    def phrase(row: int, column: int) -> str:
        value = values[row, column]
        return f"{describe(pushes.columns[column])}: {round(value, 2) if isinstance(value, float) else value}"

    reasons = [
        "; ".join(phrase(i, j) for j in best if strength[i, j] > 0) for i, best in enumerate(strongest)
    ]
    listed = pd.DataFrame({"day": top["day"], "rank": top.groupby("day").cumcount() + 1}).reset_index(
        drop=True
    )
    ids = {name: rows[name].array[at] for name in (CARD, ID)}
    return listed.assign(**ids, score=top["score"].to_numpy(), reasons=reasons)


def feature_table(tx, names, named, build, delay_days, span):  # type: ignore
    built = [name for name in names if name not in named]
    return FeatureSet(build=build, delay_days=delay_days, built=built, named=named).table(tx, span)
