"""The case for the winner: against each baseline, and segment by segment, on the rows that it is judged on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Floats, Ints
from fraudsel.core.findings import Finding
from fraudsel.core.roles import DECLINED, ROLES
from fraudsel.core.words import count
from fraudsel.features.entities import entity_codes
from fraudsel.folds import TEST, VALIDATION
from fraudsel.metrics import Truth
from fraudsel.metrics.intervals import Clusters
from fraudsel.model.calibration import Calibration
from fraudsel.model.policy import Choices, Policy, day_share
from fraudsel.model.tally import row_costs
from fraudsel.results import baselines, segments, truth_of
from fraudsel.results.baselines import Baseline
from fraudsel.results.case import BaselineRow, Case, Comparison
from fraudsel.results.judged import Contender, Judged
from fraudsel.search import columns
from fraudsel.workflows.setup import Setup


@dataclass(frozen=True)
class _Stage:
    """The winner's predictions on a stage, and where those rows are among the transactions."""

    rows: pd.DataFrame
    truth: Truth
    positions: Ints
    day_share: float

    @classmethod
    def of(cls, setup: Setup, predictions: pd.DataFrame, stage: str) -> _Stage:
        folds, rows = setup.plan.stage(stage), predictions[predictions["stage"] == stage]
        positions = np.concatenate([fold.test.positions for fold in folds])
        return cls(rows, truth_of(rows), positions, day_share(setup.plan, folds))


def _columns(setup: Setup, option: str) -> dict[str, pd.Series]:
    """The columns that an option names, by the user's own names for them."""
    tx, own = setup.dataset.tx, {ROLES[role]: str(name) for role, name in setup.schema.columns.items()}
    return {
        own.get(name, name): tx[name] for name in columns.find(tx, option, getattr(setup.settings, option))
    }


def _entities(setup: Setup, positions: Ints) -> Iterator[Ints]:
    """A ring's frauds share a device or an address, and so are no more independent than a card's."""
    for parts in setup.dataset.features.entity_columns.values():
        found = entity_codes(setup.dataset.tx[parts].iloc[positions], parts)
        yield np.where(found < 0, -1 - positions, found)


def _judged(setup: Setup, stage: _Stage) -> Judged:
    fold, folds = pd.factorize(stage.rows["fold"])
    clusters = Clusters.of(stage.truth, stage.positions, _entities(setup, stage.positions))
    return Judged(stage.truth, fold, len(folds), clusters, setup.settings.costs, stage.day_share)


def _rule_in_use(setup: Setup, early: _Stage, then: Floats, stage: _Stage, risk: Floats) -> Choices:
    """A rule's alerts are reviewed while there are places or, if that cost less on validation, declined."""
    costs = setup.settings.costs
    review = Policy(rule="as it is", threshold=1, reviews_per_day=setup.settings.reviews_per_day)
    reviewed = review.apply(stage.truth, risk, stage.day_share).alert
    if costs is None or costs.false_decline is None:
        return Choices(reviewed)
    options = [(review.apply(early.truth, then, early.day_share).alert, None), (then > 0, then > 0)]
    by_review, by_decline = (row_costs(costs, early.truth, *option)[0].sum() for option in options)
    return (
        Choices(risk > 0, risk > 0) if by_decline < by_review else Choices(reviewed, np.zeros_like(reviewed))
    )


def _contender(setup: Setup, baseline: Baseline, early: _Stage, stage: _Stage, values: Floats) -> Contender:
    """A baseline as it would be used. Like the winner, a score learns its calibration and policy on validation."""
    then, risk = np.split(baseline.risk(values), [len(early.positions)])
    calibration = Calibration.fit(then, early.truth.label, bounded=False, weight=early.truth.weight)
    probability = calibration(risk)
    if baseline.is_rule:
        choices = _rule_in_use(setup, early, then, stage, risk)
    else:
        places = setup.settings.reviews_per_day
        policy = Policy.choose(setup.rule, early.truth, calibration(then), places, early.day_share)
        choices = policy.apply(stage.truth, probability, stage.day_share)
    return Contender(risk, choices.alert, probability, choices.declined)


def _against_baselines(
    setup: Setup, early: _Stage, stage: _Stage, judged: Judged, model: Contender
) -> tuple[list[BaselineRow], list[Comparison]]:
    rows, comparisons = list[BaselineRow](), []
    for name, column in _columns(setup, "baselines").items():
        values = baselines.numbers_of(name, column.iloc[np.append(early.positions, stage.positions)])
        then, now = np.split(values, [len(early.positions)])
        baseline = Baseline.of(name, values, then, early.truth)
        other = _contender(setup, baseline, early, stage, values)
        rows += baselines.metric_rows(baseline.name, judged, setup.metrics, model, other)
        comparisons.append(baselines.compare(baseline, float(np.isnan(now).mean()), judged, model, other))
    return rows, comparisons


def _unseen_declines(setup: Setup, stage: _Stage) -> Iterator[Finding]:
    tx = setup.dataset.tx
    if setup.settings.baselines and DECLINED in tx:
        span = slice(stage.positions.min(), stage.positions.max() + 1)
        declined = np.flatnonzero(tx[DECLINED].iloc[span].to_numpy(dtype=bool)) + span.start
        if unseen := len(np.setdiff1d(declined, stage.positions)):
            text = (
                f"The comparison with today's tools leaves out {count(unseen, 'declined payment')}, whose outcome "
                "is not known. A baseline that declined them gets no credit for the frauds among them."
            )
            yield Finding("baseline_declined", "note", text, "Run the model beside it before replacing it.")


def make_case(setup: Setup, predictions: pd.DataFrame) -> tuple[Case, list[Finding]]:
    if not (setup.settings.baselines or setup.settings.segments):
        return Case(), []
    early = _Stage.of(setup, predictions, VALIDATION)
    stage = _Stage.of(setup, predictions, TEST) if setup.plan.stage(TEST) else early
    judged, made = _judged(setup, stage), stage.rows
    declined = (made["action"] == "decline").to_numpy(dtype=bool) if "action" in made else None
    model = Contender(
        made["raw_score"].to_numpy(), made["alert"].to_numpy(), made["score"].to_numpy(), declined
    )
    rows, comparisons = _against_baselines(setup, early, stage, judged, model)
    findings = [finding for one in comparisons for finding in baselines.findings(one)]
    by = {name: column.iloc[stage.positions] for name, column in _columns(setup, "segments").items()}
    parts, found = segments.break_down(by, judged, setup.metrics, model)
    case = Case(baselines=rows, comparisons=comparisons, segments=parts)
    return case, [*findings, *_unseen_declines(setup, stage), *found]
