"""One transaction in several rows: from exports that overlap, or as a payment with its captures and refunds."""

from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.arrays import is_text
from fraudsel.core.errors import InputError
from fraudsel.core.roles import AMOUNT, DECLINED, ID, LABEL, LABEL_TIME, REVERSED_TIME, TIME
from fraudsel.core.words import count
from fraudsel.data import cells as c
from fraudsel.data import order
from fraudsel.data.cells import Intake, flag

_OUTCOMES = (LABEL, LABEL_TIME, REVERSED_TIME, DECLINED)
_STEP = r"(?i).*(?:refund|captur|settle|revers|charge.?back).*"


def each_id_once(tx: pd.DataFrame, name: str, intake: Intake) -> pd.DataFrame:
    if order.ascending(tx[ID]) or (tx[ID].dtype == np.int64 and order.ascending(pd.Series(np.sort(tx[ID])))):
        return tx
    if not (shared := tx[ID].duplicated(keep=False).to_numpy()).any():
        return tx
    if intake.options.duplicates == "earliest":
        return _earliest(tx, tx[shared], name, intake)
    if (steps := _steps(tx[shared])) is not None:
        raise InputError(
            f"The same {name} is in {intake.origin.where(steps[0])} and in {intake.origin.where(steps[1])}, which "
            "look like steps of one payment, such as its capture and its refund. Keep the payment itself, with "
            f"any fraud label of its later rows, by {flag('duplicates', 'earliest')}; or export the payments alone."
        )
    return _drop_repeats(tx, tx[ID], name, intake)


def _steps(rows: pd.DataFrame) -> tuple[int, int] | None:
    """The first two rows of one id that are not one row exported twice, of which the later would be wrong to keep.

    A status that changed from one export to the next leaves the time and the amount as they were.
    """
    first = rows.index.to_series().groupby(rows[ID].to_numpy()).transform("first").to_numpy()

    def differs(name: Any) -> Any:
        codes = pd.Series(pd.factorize(rows[name])[0], rows.index)
        return codes.to_numpy() != codes[first].to_numpy()

    step = np.zeros(len(rows), dtype=bool)
    moved = np.any([step, *(differs(name) for name in (TIME, AMOUNT) if name in rows)], axis=0)
    for name in (name for name in rows if moved.any() and is_text(rows[name])):
        worded = pd.Series(c.matches(c.text(c.from_series(rows[name])), _STEP), rows.index)
        step |= moved & differs(name) & (worded.to_numpy() | worded[first].to_numpy())
    if AMOUNT in rows:
        step |= rows[AMOUNT].to_numpy() * rows[AMOUNT][first].to_numpy() < 0
    return (first[step.argmax()], rows.index[step.argmax()]) if step.any() else None


def _earliest(tx: pd.DataFrame, rows: pd.DataFrame, name: str, intake: Intake) -> pd.DataFrame:
    """Each id's first row, with the outcome that any of its rows tells."""
    keys = [rows[AMOUNT].to_numpy() < 0] if AMOUNT in rows else []
    keys += [rows[TIME].to_numpy()] if TIME in rows else []
    rows = rows.take(np.lexsort([rows.index.to_numpy(), *keys]))
    for column in (column for column in _OUTCOMES if column in rows):
        # Only a fraud's label time says when the fraud was known.
        told = (
            rows[column].where(rows[LABEL] == 1) if column == LABEL_TIME and LABEL in rows else rows[column]
        )
        outcome = told.groupby(rows[ID].to_numpy()).transform("min" if column == LABEL_TIME else "max")
        tx[column] = (
            outcome.reindex(tx.index).where(lambda known: known.notna(), tx[column]).astype(tx[column].dtype)
        )
    later = rows.index[rows[ID].duplicated()]
    intake.note(f"{count(len(later), 'later row')} gave way to the earliest with the same {name}.")
    return order.take(tx, np.flatnonzero(~tx.index.isin(later)))


def each_row_once(tx: pd.DataFrame, intake: Intake) -> pd.DataFrame:
    """With no id, a row that two files share is a repeat. Twins within a file may be two purchases."""
    tied = tx.loc[
        order.tied_of(order.ticks_of(tx)), [name for name in tx if name not in _OUTCOMES]
    ].sort_index()
    if tied.empty or tied.shape[1] < 2:
        return tx
    keys = pd.DataFrame({"row": pd.util.hash_pandas_object(tied, index=False)})
    keys["twin"] = keys.groupby([keys["row"], intake.origin.file_of(keys.index)]).cumcount()
    if len(twins := keys.index[keys["twin"] > 0]):
        intake.note(
            f"{count(len(twins), 'row')} equal an earlier one, first in {intake.origin.where(twins[0])}. "
            "With no id to tell a repeat from a second purchase, they were kept."
        )
    return _drop_repeats(tx, keys, "transaction", intake)


def _drop_repeats(tx: pd.DataFrame, keys: Any, what: str, intake: Intake) -> pd.DataFrame:
    """``keys`` are equal for the rows that are one transaction. The last one read is the latest."""
    earlier = keys.index[keys.duplicated(keep="last")]
    if earlier.empty:
        return tx
    if intake.options.duplicates == "refuse":
        same = keys == keys.loc[earlier[0]]
        again = keys.index[same.all(axis=1) if same.ndim == 2 else same][1]
        raise InputError(
            f"The same {what} is in {intake.origin.where(earlier[0])} and in {intake.origin.where(again)} "
            f"({count(len(earlier), 'repeat')} in all). If exports overlap, keep the latest of each with "
            f"{flag('duplicates', 'latest')}."
        )
    intake.note(f"{count(len(earlier), 'repeated row')} gave way to the latest with the same {what}.")
    return order.take(tx, np.flatnonzero(~tx.index.isin(earlier)))
