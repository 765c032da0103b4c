"""What files and frames share once their columns are typed: the checks on rows, the feed and the rates.

Frames here are indexed by each row's position as read, which leads back to its file and row.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.roles import AMOUNT, CURRENCY, DECLINED, ID, LABEL, LABEL_TIME, RATE, REVERSED_TIME, TIME
from fraudsel.core.schema import ReadOptions
from fraudsel.data import cells as c
from fraudsel.data import currencies, feed, order, repeats, summary
from fraudsel.data.cells import Intake
from fraudsel.data.frames import with_columns
from fraudsel.data.naming import joined
from fraudsel.data.period import Period
from fraudsel.data.rates import rates_of
from fraudsel.data.record import Reading, record


def admit(
    tx: pd.DataFrame, how: Reading, intake: Intake, given: ReadOptions, period: Period, labels: Any
) -> pd.DataFrame:
    rates = rates_of(given, intake.schema)
    tx, how = with_signs(tx, how, intake, always=rates is not None)
    record(tx, how)
    if period.bounded:
        summary.require_roles(tx, "time", purpose="A range of days")
    if how.has_id:
        tx = repeats.each_id_once(tx, c.masked(joined(how.columns["id"])), intake)
    if labels is not None:
        if not how.has_id:
            raise summary.lacking(tx, ["id"], "Joining the labels")
        tx, how = feed.join(tx, labels, how, given, intake)
    if TIME in tx:
        tx = order.in_time_order(period.rows(tx))
        if not how.has_id:
            tx = repeats.each_row_once(tx, intake)
        order.check_span(tx, intake)
        order.note_missing_days(tx, intake)
    # The record says that amounts were converted even where a choice of columns has left their rates behind.
    if rates is not None and (how.rates is None or RATE in tx) and (AMOUNT in tx or not intake.schema):
        summary.require_roles(tx, "amount", "currency", purpose="Converting amounts by their rates")
        tx, how = currencies.converted(tx, rates, intake), replace(how, rates=rates)
    if currencies.are_mixed(tx):
        mixed = c.listing([*map(c.masked, currencies.unconverted(tx))], 8)
        intake.note(f"The amounts mix currencies ({mixed}), which were not converted.")
    tx = with_outcomes(tx if how.has_id else with_columns(tx, {ID: np.arange(len(tx))}))
    chosen = intake.options.model_dump(exclude_defaults=True)
    record(
        tx, replace(how, options=how.options | chosen, notes=intake.notes, zoned=how.zoned or intake.zoned)
    )
    return tx


def with_signs(
    tx: pd.DataFrame, how: Reading, intake: Intake, *, always: bool = False
) -> tuple[pd.DataFrame, Reading]:
    """The signs in the amounts become the currency column, where there is none and they differ."""
    if intake.signs is None or CURRENCY in tx:
        return tx, how
    codes = currencies.currencies("", intake.signs, intake)
    if codes.nunique() > 1:
        return with_columns(tx, {CURRENCY: codes}), how
    only = codes.dropna().iloc[0]
    return with_columns(tx, {CURRENCY: codes.fillna(only)}) if always else tx, replace(how, currency=only)


def with_outcomes(tx: pd.DataFrame) -> pd.DataFrame:
    """A reversed fraud is genuine. A declined payment can bring no chargeback, so "genuine" says nothing of it."""
    if LABEL not in tx:
        return tx
    label = before = tx[LABEL].to_numpy()
    if REVERSED_TIME in tx and (wrong := tx[REVERSED_TIME].notna().to_numpy() & (label == 1)).any():
        summary.require_roles(tx, "label_time", purpose="A reversed chargeback")
        label = np.where(wrong & ~(tx[LABEL_TIME] > tx[REVERSED_TIME]).to_numpy(), 0, label)
    if DECLINED in tx and (unseen := tx[DECLINED].to_numpy() & (label == 0)).any():
        label = np.where(unseen, np.nan, label)
    return tx if label is before else with_columns(tx, {LABEL: label})
