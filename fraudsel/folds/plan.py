"""All the folds of one search, dated or not, and what the user should know about them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import Ints
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.roles import LABEL, TIME
from fraudsel.core.settings import Settings
from fraudsel.data import likely_time, require_roles
from fraudsel.data.suggest import flags
from fraudsel.folds.blocking import blocking_findings
from fraudsel.folds.dated import DELAY_SHOWN, delay_shown, label_findings, mend, stage_folds
from fraudsel.folds.fold import Fold
from fraudsel.folds.layout import Layout
from fraudsel.folds.prequential import PrequentialSplit
from fraudsel.folds.rows import FINAL, TEST, VALIDATION, Rows
from fraudsel.folds.timeline import Timeline
from fraudsel.folds.undated import by_card, default_splitter, is_explicit, keeps_order, splitter_folds

_SHORTCUTS = ("as_of", "delay_days", "n_folds", "train_days", "test_days", "block_cards")
_BY_ROW = 'give cv=5 (in a config file, kind = "stratified" under [folds])'


@dataclass(frozen=True)
class Plan:
    """``final`` holds the latest labelled rows, on which the winner is fitted.

    ``cv`` is the splitter with the data's answers filled in, and ``delay_days`` the delay that features must use.
    """

    folds: list[Fold]
    final: Fold
    cv: Any
    delay_days: int
    timeline: Timeline | None = None
    as_of: np.datetime64 | None = None
    maturity_days: int | None = None
    unreported_share: float | None = None
    optimistic: bool = False
    left_out: dict[Fold, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    mend: Callable[[], str] = lambda: "Check the labels, or use fewer splits."

    def stage(self, stage: str) -> list[Fold]:
        return [fold for fold in self.folds if fold.stage == stage and fold not in self.left_out]

    @property
    def overlap(self) -> float:
        """Test rows per training row, where the validation folds reuse each other's rows; else 0."""
        folds = self.stage(VALIDATION)
        if len(folds) < 2 or folds[0].dates is not None:
            return 0.0
        return sum(len(fold.test) for fold in folds) / sum(len(fold.train) for fold in folds)

    def without_empty_folds(self, days: int | None) -> Plan:
        """Leave out, for every candidate alike, the folds that lack a class. ``days`` is the shortest window."""
        left_out = {fold: why for fold in self.folds if (why := fold.defect(days))}
        found = [
            Finding("fold_left_out", "warning", f"Left out for every candidate: {fold.name} has {why}.")
            for fold, why in left_out.items()
        ]
        plan = replace(self, left_out=left_out, findings=self.findings + found)
        for stage in dict.fromkeys(fold.stage for fold in self.folds):
            if not plan.stage(stage):
                reasons = " or ".join(dict.fromkeys(why for f, why in left_out.items() if f.stage == stage))
                raise InputError(f"Every {stage} fold has {reasons}. {self.mend()}")
        return plan


def resolve_cv(settings: Settings, dated: bool) -> Any:
    """The splitter that the settings ask for, with their shortcuts applied."""
    cv = settings.cv
    given = {name: value for name in _SHORTCUTS if (value := getattr(settings, name)) is not None}
    lengths = [name for name in ("train_days", "test_days") if name in given]
    if isinstance(cv, PrequentialSplit) or (cv is None and (dated or lengths)):
        return replace(cv or PrequentialSplit(), **given)
    if cv is None:
        return default_splitter(settings.n_folds or 5, settings)
    if unused := [*lengths, *["n_folds"] * ("n_folds" in given)]:
        raise InputError(f"{unused[0]} has no effect on the folds that cv gives. Leave one of the two out.")
    return cv


def dated_plan(
    timeline: Timeline,
    cv: PrequentialSplit,
    *,
    latest_only: bool = False,
    shown: Finding | None = None,
    window: int = 0,
) -> Plan:
    """Both stages; or, with ``latest_only``, the latest folds as the ones to choose on, and no test stage."""
    stages = {VALIDATION: TEST} if latest_only else {VALIDATION: VALIDATION, TEST: TEST}
    as_of, advice = cv.moment(timeline), partial(mend, timeline, cv, stages, shown)
    settled, folds = stage_folds(timeline, cv, stages, shown, window)
    timeline, latest = timeline.blocking(bool(settled.block_cards)), folds[-cv.n_folds :]
    final = Fold.cut(timeline, FINAL, 0, replace(settled.around(as_of, as_of), test_end=as_of))
    maturity, unreported = timeline.maturity(as_of), None
    if clock.has_label_time(timeline.frauds).any():
        age = int((as_of - cv.on_grid(as_of - maturity * DAY)) / DAY)
        unreported = timeline.unreported(as_of, age, cv.n_folds * cv.test_days)
    found = [shown] if shown else label_findings(timeline, settled, as_of, unreported)
    found += blocking_findings(latest, spared=cv.block_cards is None and not settled.block_cards)
    if cv.as_of is None and as_of <= timeline.last_day:
        text = f"The last day, {as_of}, stops early and does not count as whole."
        found.append(Finding("last_day_partial", "note", text))
    return Plan(
        folds,
        final,
        settled,
        cv.delay_days,
        timeline,
        as_of,
        maturity,
        unreported,
        findings=found,
        mend=advice,
    )


def _forgotten_time(tx: pd.DataFrame, settings: Settings) -> list[Finding]:
    if name := likely_time(tx):
        holder, naming = (
            f"The column {name!r}",
            f'Name it with {flags({"time": name})} (columns={{"time": "{name}"}})',
        )
    elif isinstance(tx.index, pd.DatetimeIndex):
        holder, naming = "The index", f'Make it a column with reset_index(names="{TIME}")'
    else:
        return []
    text = f"{holder} seems to date the rows, and folds that ignore it flatter a model."
    if settings.cv is None:
        raise InputError(f"{text} {naming} or, if it is not the time of each row, {_BY_ROW}.")
    return [Finding("optimistic", "warning", f"{text} The estimate is optimistic.", f"{naming}.")]


def _undated_plan(tx: pd.DataFrame, cv: Any, settings: Settings, given: Ints | None) -> Plan:
    """A splitter's folds over every labelled row; with ``as_of`` or immature labels, over the mature rows."""
    rows = Rows(np.arange(len(tx)), clock.is_fraud(tx)).take(tx[LABEL].notna().to_numpy())
    timeline, moment, found = None, None, []
    days = resolve_cv(settings.replace(cv=None), dated=True)
    if TIME in tx:
        stated = settings.delay_days is not None or is_explicit(cv)
        timeline, days, shown = delay_shown(tx, days, stated=stated)
        moment = timeline.last_day + DAY if settings.as_of is None else clock.midnight(settings.as_of)
        if settings.as_of is not None or (shown and shown.code == DELAY_SHOWN):
            mature = moment - timeline.maturity(moment) * DAY
            rows = timeline.rows(timeline.first_day, max(mature, timeline.first_day), moment)
        fault = "ignore how late labels arrive" if keeps_order(cv) else "mix past and future"
        text = f"These folds {fault}, though the data has dates, so the estimate is optimistic."
        found = [
            *filter(None, [shown]),
            Finding("optimistic", "warning", text, "PrequentialSplit gives an honest one."),
        ]
    elif settings.as_of is not None:
        raise InputError("as_of needs dates, and no time column is named. Name one with --column time=NAME.")
    else:
        found = _forgotten_time(tx, settings)
    optimistic = bool(found)
    if settings.cv is None and (grouped := by_card(tx, rows, cv, settings)):
        cv, text = (
            grouped,
            "Each card's rows stay on one side of every split, so the figures are for new cards.",
        )
        found.append(Finding("split_by_card", "note", text, f"To split by row, {_BY_ROW}."))
    final = Fold(FINAL, 0, rows, rows.take(np.arange(0)))
    folds = splitter_folds(tx, rows, cv, settings, given)
    return Plan(folds, final, cv, days.delay_days, timeline, moment, optimistic=optimistic, findings=found)


def _states_delay(settings: Settings, cv: PrequentialSplit) -> bool:
    return settings.delay_days is not None or cv.delay_days != Layout.delay_days


def make_plan(
    tx: pd.DataFrame,
    settings: Settings,
    *,
    latest_only: bool = False,
    given: Ints | None = None,
    window: int = 0,
) -> Plan:
    """The folds of normalised transactions. ``given`` holds each row's position in the user's own frame.

    ``window`` is the longest training window that a grid asks for, which the wait for late labels leaves room for.
    """
    cv = resolve_cv(settings, TIME in tx)
    if not isinstance(cv, PrequentialSplit):
        return _undated_plan(tx, cv, settings, given)
    require_roles(tx, "time", purpose="A search on dated folds")
    if settings.groups is not None:
        raise InputError(
            f"Dated folds part the rows by day, so they cannot keep each {settings.groups!r} together. "
            "Leave groups out, or give a group splitter such as cv=GroupKFold(5)."
        )
    timeline, cv, shown = delay_shown(tx, cv, stated=_states_delay(settings, cv))
    return dated_plan(timeline, cv, latest_only=latest_only, shown=shown, window=window)


def history_days(settings: Settings, window: int = 0, tx: pd.DataFrame | None = None) -> int:
    """The most days before as_of that dated folds read with a training ``window``, the features' look-back aside.

    How late the labels are only shows in the data: with ``tx``, the answer allows for that too.
    """
    cv = resolve_cv(settings, dated=True)
    maturity, inferred = cv.delay_days, 0
    if tx is not None:
        timeline, late, _ = delay_shown(tx, cv, stated=_states_delay(settings, cv))
        # A longer delay lengthens the look-back of the features that use labels.
        maturity, inferred, cv = timeline.maturity(cv.moment(timeline)), late.delay_days - cv.delay_days, late
    folds = replace(cv, train_days=max(cv.train_days, window)).days_needed(VALIDATION, maturity)
    # A project's grid can hold each stage back by up to a fold.
    return int(folds + 2 * cv.test_days + inferred)
