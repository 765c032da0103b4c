"""From transactions and settings to everything that a search needs, refusing bad input before any fit."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fraudsel import data
from fraudsel.core.arrays import Ints
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.findings import Finding
from fraudsel.core.roles import AMOUNT, CARD, LABEL_TIME, TIME, WEIGHT
from fraudsel.core.schema import Schema
from fraudsel.core.settings import Settings
from fraudsel.data.currencies import RATES_MEND, are_mixed
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.dataset import Dataset
from fraudsel.features import FeatureSet, most_lookback_days
from fraudsel.folds import ALL_HISTORY, Plan, PrequentialSplit, history_days, make_plan, resolve_cv
from fraudsel.metrics import Metric, resolve, weight_findings
from fraudsel.model.history import MONTH_DAYS
from fraudsel.model.thresholds import Rule
from fraudsel.search import columns
from fraudsel.search.discovery import discover
from fraudsel.search.grid import Grid, expand
from fraudsel.search.leaks import refuse_leaks
from fraudsel.search.portfolio import LONGEST_DAYS, portfolio
from fraudsel.search.records import Discovery, Sizing
from fraudsel.workflows.case_inputs import check_case

Grids = Grid | Sequence[Grid] | None


@dataclass(frozen=True)
class Setup:
    settings: Settings
    schema: Schema
    plan: Plan
    dataset: Dataset
    candidates: list[Candidate]
    metrics: list[Metric]
    rule: Rule
    discovery: Discovery | None
    sizing: Sizing | None
    """What the built-in portfolio was sized for; None with the user's grids."""
    findings: list[Finding]
    started: float

    @property
    def distinct(self) -> list[Candidate]:
        """The candidates, with a recipe that several grids share listed once."""
        first = {candidate.name: candidate for candidate in self.candidates[::-1]}
        return [candidate for candidate in self.candidates if first[candidate.name] is candidate]


def as_grids(grids: Grids) -> list[Grid] | None:
    if grids is None:
        return None
    listed = list(grids) if isinstance(grids, list | tuple) else [grids]
    if not listed or not all(isinstance(grid, Grid) or hasattr(grid, "fit") for grid in listed):
        raise InputError(
            f"grids is {grids!r}. Give a list of fs.Grid, or leave it out for the built-in portfolio."
        )
    return [grid if isinstance(grid, Grid) else Grid(grid) for grid in listed]


def transactions(frame: Any) -> tuple[pd.DataFrame, Ints]:
    """Labelled transactions in time order, and each one's position in the frame as it was given."""
    frame = data.as_pandas(frame)
    tx = data.normalise(frame.set_axis(pd.RangeIndex(len(frame)))).rename(columns=str)
    data.require_roles(tx, "label", purpose="Selection")
    if tx.empty:
        raise InputError("There are no transactions to select on. Check the files and the date range.")
    given = tx.index.to_numpy()
    tx.index = frame.index if tx.index.is_monotonic_increasing else frame.index.take(given)
    return tx, given


def dated_inputs(frame: Any, settings: Settings, job: str) -> tuple[pd.DataFrame, PrequentialSplit]:
    (tx, _), cv = transactions(frame), resolve_cv(settings, dated=True)
    data.require_roles(tx, "time", purpose=job)
    if not isinstance(cv, PrequentialSplit):
        raise InputError(
            f"{job} needs dated folds, and cv is {cv!r}. Give a PrequentialSplit, or leave cv out."
        )
    return tx, cv


def shortest_window(candidates: Sequence[Candidate], cv: Any) -> int | None:
    if isinstance(cv, PrequentialSplit):
        return min(candidate.train_days or cv.train_days for candidate in candidates)
    if any(candidate.train_days for candidate in candidates):
        raise InputError(
            "A grid gives train_days, which needs dated folds. Use a PrequentialSplit, or drop it."
        )
    return None


def _longest_fixed_window(candidates: Sequence[Candidate]) -> int:
    return max(
        (days for one in candidates for days in one.windows if days and days != ALL_HISTORY), default=0
    )


def days_read(settings: Settings, grids: Grids, tx: pd.DataFrame | None = None) -> int:
    """The most days before as_of that a dated search can read. Only ``tx`` can tell how late the labels are."""
    given, delay = as_grids(grids), resolve_cv(settings, dated=True).delay_days
    window = max(days or 0 for grid in given for days in grid.windows) if given else LONGEST_DAYS
    # Discovery takes its parts from the roles and the named columns, and label times lengthen the look-back too.
    far = bool(settings.entities) or settings.discover or tx is None or LABEL_TIME in tx
    return history_days(settings, window, tx) + most_lookback_days(
        settings.build, delay, far, settings.windows
    )


def _metrics(tx: pd.DataFrame, settings: Settings) -> list[Metric]:
    usual = [
        "average_precision",
        "roc_auc",
        *["card_precision@100"] * (CARD in tx and TIME in tx and WEIGHT not in tx),
    ]
    metrics = resolve(usual if settings.metrics is None else settings.metrics, settings.costs)
    for metric in metrics:
        data.require_roles(tx, *metric.roles, purpose=f"The metric {metric.name}")
    if settings.costs and settings.costs.missed is None:
        data.require_roles(tx, "amount", purpose="The cost of a missed fraud")
    return metrics


def _rule(tx: pd.DataFrame, settings: Settings) -> Rule:
    text, places = settings.threshold, settings.reviews_per_day
    if places is not None:
        data.require_roles(tx, "time", purpose="A number of reviews a day")
        text = f"alerts_per_day={places:f}" if text is None and settings.costs is None else text
    elif settings.costs and settings.costs.reviews_are_free:
        raise InputError(
            "With these costs a review is free and unlimited, so every row would get one. Give its cost, such as "
            "Costs(alert=5, ...) or --alert-cost 5, or a limit with reviews_per_day."
        )
    rule = Rule.parse(text, settings.costs, dated=TIME in tx)
    if settings.costs and settings.costs.false_decline is not None and rule.text != "least_cost":
        raise InputError(
            f"With the cost of a false decline, each row gets its cheapest action, so the threshold rule {text!r} "
            "cannot hold too. Leave threshold out; reviews_per_day limits the reviews."
        )
    return rule


def _may_discover(tx: pd.DataFrame, settings: Settings) -> bool:
    return settings.discover and settings.build == "extended" and TIME in tx


def _features(tx: pd.DataFrame, settings: Settings, plan: Plan, found: Mapping[str, list[str]]) -> FeatureSet:
    offered = FeatureSet.offered(
        tx, settings.build, plan.delay_days, {**found, **settings.entities}, settings.windows
    )
    dropped = columns.excluded(tx, offered.built, settings.exclude, more_to_come=_may_discover(tx, settings))
    named = columns.named(
        tx, offered.built, settings.features, columns.find(tx, "baselines", settings.baselines)
    )
    built, named = ([name for name in names if name not in dropped] for names in (offered.built, named))
    columns.refuse_unusable(tx, named)
    if not built and not named:
        raise InputError(
            "There is no feature to learn from: none can be built from the mapped roles, and none is named. "
            """Name columns with --feature NAME, or all of them with --feature '*' (features=["*"])."""
        )
    return offered.replace(built=built, named=named)


def _span(plan: Plan, candidates: Sequence[Candidate], n_rows: int) -> slice:
    """The rows that need features: from the longest window of the first fold, up to as_of."""
    timeline, first = plan.timeline, plan.folds[0]
    if timeline is None or plan.as_of is None:
        return slice(0, n_rows)
    if first.dates is None:
        return slice(0, timeline.row_at(plan.as_of))
    windows = {days for candidate in candidates for days in candidate.windows}
    starts = [first.start(days) for days in (None, *windows) if not first.lacks(days)]
    return slice(timeline.row_at(min(starts)), timeline.row_at(plan.as_of))


def _short_look_back(plan: Plan, features: FeatureSet, candidates: Sequence[Candidate]) -> list[Finding]:
    """Windows and look-backs that take whatever history there is are never short."""
    need = min(features.lookback_days, MONTH_DAYS + plan.delay_days)
    longest = _longest_fixed_window(candidates) or None
    short = [
        f"{fold.stage} {fold.index}"
        for fold in plan.folds
        if need
        and plan.timeline
        and fold.dates
        and fold.start(longest) - need * DAY < plan.timeline.first_day
    ]
    which = "every fold" if len(short) == len(plan.folds) else ", ".join(short)
    text = f"Training rows lack part of the features' {need}-day look-back in {which}."
    return [Finding("short_look_back", "note", text, "Earlier data would mend that.")] if short else []


def prepare(
    frame: Any,
    grids: Grids,
    settings: Settings,
    *,
    latest_only: bool = False,
    sizing: Sizing | None = None,
    entities: Mapping[str, list[str]] | None = None,
    only: Sequence[Candidate] = (),
    also: Callable[[list[Candidate]], list[Candidate]] = lambda _: [],
) -> Setup:
    """``only`` takes the place of the grids; ``also`` is shown their candidates, and may add some.

    ``sizing`` and ``entities`` are what a project's earlier weeks settled on.
    """
    started, (tx, given), own = time.monotonic(), transactions(frame), as_grids(grids)
    candidates = expand(own, settings.seed) if own else list(only)
    metrics, rule = _metrics(tx, settings), _rule(tx, settings)
    findings = weight_findings(metrics) if WEIGHT in tx else []
    check_case(tx, settings)
    plan = make_plan(
        tx, settings, latest_only=latest_only, given=given, window=_longest_fixed_window(candidates)
    )
    features, discovery = _features(tx, settings, plan, {}), None
    tx = data.card_numbers_as_text(tx, features.named)
    if AMOUNT in features.columns or (settings.costs and settings.costs.missed is None):
        data.require_one_currency(tx, "Selecting a model")
    elif are_mixed(tx):
        tx = tx.drop(columns=AMOUNT)
        text = "The amounts are in several currencies, so the run counts no money."
        findings.append(Finding("currencies_mixed", "note", text, RATES_MEND))
    built_in = not candidates
    # Folds with no fraud would mislead the leak guard and discovery too, so they go first.
    plan = plan.without_empty_folds(None if built_in else shortest_window(candidates, plan.cv))
    refuse_leaks(tx, features, settings.allow, plan)
    if _may_discover(tx, settings):
        discovery = discover(tx, features, plan, settings.seed, entities or {}, settings.n_jobs)
        features = _features(tx, settings, plan, discovery.entities) if discovery.entities else features
    if built_in:
        own, sizing = portfolio(plan, features, sizing)
        candidates = expand(own, settings.seed)
    candidates += also(candidates)
    findings += [
        *data.findings(tx, plan.delay_days),
        *plan.findings,
        *_short_look_back(plan, features, candidates),
    ]
    return Setup(
        settings=settings,
        schema=data.schema_of(tx, features.columns, plan.delay_days),
        plan=plan,
        dataset=Dataset(tx, features, _span(plan, candidates, len(tx))),
        candidates=candidates,
        metrics=metrics,
        rule=rule,
        discovery=discovery,
        sizing=sizing if built_in else None,
        findings=findings + (discovery.findings if discovery else []),
        started=started,
    )
