"""From transactions and settings to everything that the engine needs, refusing bad input before any fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from sklearn.model_selection import StratifiedKFold

from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.roles import CARD, TIME
from fraudsel.core.settings import Settings
from fraudsel.data import normalise, reading, require_roles
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.dataset import Dataset
from fraudsel.features import FeatureSet, feature_names, lookback_days
from fraudsel.folds import (
    VALIDATION,
    Plan,
    PrequentialSplit,
    Rows,
    Timeline,
    dated_plan,
    longer_folds,
    splitter_plan,
)
from fraudsel.metrics import Metric, resolve
from fraudsel.search import columns
from fraudsel.search.columns import with_text_names
from fraudsel.search.grid import Grid, expand
from fraudsel.search.leaks import refuse_leaks
from fraudsel.search.portfolio import WINDOWS, portfolio

Grids = Grid | Sequence[Grid] | None
_FRAUDS_TO_JUDGE_A_COLUMN = 30


@dataclass(frozen=True)
class Study:
    settings: Settings
    cv: Any
    plan: Plan
    dataset: Dataset
    candidates: list[Candidate]
    metrics: list[Metric]
    delay_days: int
    sizing: list[float] | None
    """What the built-in portfolio was sized for; None with the user's grids."""

    @property
    def distinct(self) -> list[Candidate]:
        """The candidates, with a recipe that several grids share listed once."""
        first = {candidate.name: candidate for candidate in self.candidates[::-1]}
        return [candidate for candidate in self.candidates if first[candidate.name] is candidate]

    @property
    def search(self) -> str:
        return self.settings.search or ("race" if self.sizing else "exhaustive")

    @property
    def as_of(self) -> str | None:
        return None if self.plan.as_of is None else str(self.plan.as_of)

    @property
    def notes(self) -> list[str]:
        return [*reading(self.dataset.tx).notes, *self.plan.notes, *self._short_look_back()]

    def _short_look_back(self) -> list[str]:
        timeline, build = self.plan.timeline, self.settings.build
        if build is None or timeline is None:
            return []
        need, longest = lookback_days(build, self.delay_days), max(c.train_days or 0 for c in self.candidates)
        short = [
            f"{fold.stage} {fold.index}"
            for fold in self.plan.folds
            if fold.dates and fold.start(longest or None) - need * DAY < timeline.first_day
        ]
        which = f"Training rows of these folds lack part of the features' {need}-day look-back: {', '.join(short)}."
        return [f"{which} Earlier data would mend that."] if short else []


def resolve_cv(settings: Settings, dated: bool) -> Any:
    given = {
        name: value for name in ("as_of", "delay_days") if (value := getattr(settings, name)) is not None
    }
    if settings.cv is None and not dated:
        return StratifiedKFold(5, shuffle=True, random_state=settings.seed)
    cv = PrequentialSplit() if settings.cv is None else settings.cv
    return replace(cv, **given) if isinstance(cv, PrequentialSplit) else cv


def as_grids(grids: Grids) -> list[Grid] | None:
    if grids is None:
        return None
    listed = list(grids) if isinstance(grids, list | tuple) else [grids]
    if not listed or not all(isinstance(grid, Grid) or hasattr(grid, "fit") for grid in listed):
        raise InputError(
            f"grids is {grids!r}. Give a list of fs.Grid, or leave it out for the built-in portfolio."
        )
    return [grid if isinstance(grid, Grid) else Grid(grid) for grid in listed]


def _portfolio(plan: Plan, cv: Any, before: Sequence[float] | None) -> tuple[list[Grid], list[float]]:
    """The built-in grids, and the rows and frauds a day that they are sized for.

    An earlier sizing stands until the data has doubled or halved, so that a project keeps its candidates.
    """
    first = plan.folds[0]
    windows: list[Any] = [None]
    if isinstance(cv, PrequentialSplit):
        windows = [
            cv.train_days,
            *(days for days in WINDOWS if days > cv.train_days and not first.lacks(days)),
        ]
    rows = first.training(windows[-1])
    sizing = [count / (windows[-1] or 1) for count in (len(rows), rows.frauds)]
    if before and all(old / 2 <= new <= old * 2 for old, new in zip(before, sizing, strict=True)):
        sizing = list(before)
    return portfolio(windows, *sizing), sizing


def _first_training_rows(plan: Plan) -> Rows:
    """The first training rows, with their labels as known now; more of them if they hold too few frauds."""
    folds = plan.stage(VALIDATION)
    if plan.timeline is None or plan.as_of is None or folds[0].dates is None:
        return folds[0].train
    for fold in folds:
        rows = plan.timeline.rows(folds[0].start(None), fold.dates.train_end, plan.as_of)  # type: ignore[union-attr]
        if rows.frauds >= _FRAUDS_TO_JUDGE_A_COLUMN:
            break
    return rows


def _span(plan: Plan, candidates: Sequence[Candidate], n_rows: int) -> slice:
    """The rows that need features: from the longest window of the first fold, up to as_of."""
    timeline, first = plan.timeline, plan.folds[0]
    if timeline is None or plan.as_of is None:
        return slice(0, n_rows)
    if first.dates is None:
        return slice(0, timeline.row_at(plan.as_of))
    starts = [first.start(c.train_days) for c in candidates if not first.lacks(c.train_days)]
    return slice(timeline.row_at(min([first.start(None), *starts])), timeline.row_at(plan.as_of))


def checked(tx: pd.DataFrame) -> pd.DataFrame:
    tx = with_text_names(normalise(tx))
    require_roles(tx, "label", purpose="Selection")
    if tx.empty:
        raise InputError("There are no transactions to select on. Check the files and the date range.")
    return tx


def dated_study_inputs(
    tx: pd.DataFrame, settings: Settings, job: str
) -> tuple[pd.DataFrame, PrequentialSplit]:
    tx, cv = checked(tx), resolve_cv(settings, dated=True)
    require_roles(tx, "time", purpose=job)
    if not isinstance(cv, PrequentialSplit):
        raise InputError(
            f"{job} needs dated folds, and cv is {cv!r}. Give a PrequentialSplit, or leave cv out."
        )
    return tx, cv


def shortest_window(candidates: Sequence[Candidate], cv: Any) -> int | None:
    if not isinstance(cv, PrequentialSplit):
        return None
    return min(candidate.train_days or cv.train_days for candidate in candidates)


def history_days(settings: Settings, grids: Grids, maturity: int) -> int:
    """The most days before as_of that a dated study can read: its folds, windows and look-back."""
    cv, given = resolve_cv(settings, dated=True), as_grids(grids)
    windows = [days or 0 for grid in given for days in grid.windows] if given else WINDOWS
    folds = replace(cv, train_days=max(cv.train_days, *windows)).days_needed(VALIDATION, maturity)
    # A project's grid can hold each stage back by up to a fold.
    return int(
        folds + 2 * cv.test_days + (lookback_days(settings.build, cv.delay_days) if settings.build else 0)
    )


def make_plan(
    tx: pd.DataFrame, cv: Any, settings: Settings, *, latest_only: bool = False
) -> tuple[Plan, int]:
    """The folds, and the delay that they assume."""
    if isinstance(cv, PrequentialSplit):
        require_roles(tx, "time", purpose="A search on dated folds")
        return dated_plan(Timeline(tx, cv.delay_days), cv, latest_only=latest_only), cv.delay_days
    delay = resolve_cv(settings.replace(cv=None), dated=True).delay_days
    return splitter_plan(
        tx, cv, settings.holdout, settings.groups, settings.seed, settings.as_of, delay
    ), delay


def prepare(
    tx: pd.DataFrame,
    grids: Grids,
    settings: Settings,
    *,
    latest_only: bool = False,
    sized_for: Sequence[float] | None = None,
    only: Sequence[Candidate] = (),
    also: Callable[[list[Candidate]], list[Candidate]] = lambda _: [],
) -> Study:
    """``only`` takes the place of the grids; ``also`` is shown their candidates, and may add some."""
    tx, given = checked(tx), as_grids(grids)
    candidates = expand(given, settings.seed) if given else list(only)
    default_metrics = ["average_precision", "roc_auc", *["card_precision@100"] * (CARD in tx and TIME in tx)]
    metrics = resolve(default_metrics if settings.metrics is None else settings.metrics, settings.costs)
    for metric in metrics:
        require_roles(tx, *metric.roles, purpose=f"The metric {metric.name}")
    if settings.costs and settings.costs.missed is None:
        require_roles(tx, "amount", purpose="The cost of a missed fraud")
    offered = feature_names(settings.build, tx.columns) if settings.build else []
    built, named = columns.choose(tx, offered, settings.features, settings.exclude)

    cv = resolve_cv(settings, TIME in tx)
    plan, delay = make_plan(tx, cv, settings, latest_only=latest_only)
    sizing = None
    if not candidates:
        built_in, sizing = _portfolio(plan, cv, sized_for)
        candidates = expand(built_in, settings.seed)
    candidates += also(candidates)
    if not isinstance(cv, PrequentialSplit) and any(candidate.train_days for candidate in candidates):
        raise InputError(
            "A grid gives train_days, which needs dated folds. Use a PrequentialSplit, or drop it."
        )
    try:
        plan = plan.without_empty_folds(shortest_window(candidates, cv))
    except InputError as error:
        dated = plan.timeline and isinstance(cv, PrequentialSplit)
        mend = (
            longer_folds(plan.timeline, cv)
            if plan.timeline and dated
            else "Check the labels, or use fewer splits."
        )
        raise InputError(f"{error} {mend}") from None
    refuse_leaks(tx, named, settings.allow, _first_training_rows(plan))

    span = _span(plan, candidates, len(tx))
    features = FeatureSet(build=settings.build, delay_days=delay, built=built, named=named)
    return Study(settings, cv, plan, Dataset(tx, features, span), candidates, metrics, delay, sizing)
