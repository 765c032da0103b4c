"""The winner's predictions, with a calibration and a policy that are learnt on the validation folds alone."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.arrays import Floats
from fraudsel.core.costs import Costs
from fraudsel.core.roles import ID
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.engine.threads import release_memory
from fraudsel.folds import TEST, VALIDATION, Fold
from fraudsel.metrics import Metric, Predictions, Truth
from fraudsel.model.calibration import Calibration
from fraudsel.model.policy import Policy, day_share
from fraudsel.model.tally import Tally
from fraudsel.results import truth_of
from fraudsel.results.record import Decision, FoldThreshold
from fraudsel.workflows.setup import Setup


def _rows(setup: Setup, fold: Fold, raw_score: Floats) -> pd.DataFrame:
    truth = setup.dataset.truth(fold.test)
    rows = {ID: setup.dataset.tx[ID].array[fold.test.positions], "stage": fold.stage, "fold": fold.index}
    rows |= {"raw_score": raw_score, "label": truth.label.astype(np.int8)}
    facts = {"card": truth.card, "terminal": truth.terminal, "amount": truth.amount, "weight": truth.weight}
    facts["hour"] = None if setup.settings.reviews_per_day is None else truth.hour
    facts["day"] = None if truth.day is None else truth.day.astype("datetime64[D]").astype("datetime64[ns]")
    return pd.DataFrame(rows | {name: fact for name, fact in facts.items() if fact is not None})


def _predicted(setup: Setup, engine: Engine, winner: Candidate) -> tuple[pd.DataFrame, bool]:
    """The rows of the validation folds and then the test folds, and whether their raw scores are probabilities."""
    frames, bounded = [], False
    for fold in setup.plan.stage(VALIDATION) + setup.plan.stage(TEST):
        made = engine.predictions(winner, fold)
        raw = (
            made.probability
            if setup.settings.final == "vote" and made.probability is not None
            else made.score
        )
        bounded = raw is made.probability
        frames.append(_rows(setup, fold, raw))
    return pd.concat(frames, ignore_index=True), bounded


def _runs(rows: pd.DataFrame, folds: list[list[Fold]]) -> list[pd.DataFrame]:
    """The rows cut into those of each list of folds. Unlike a group-by, this copies none."""
    edges = np.cumsum([0, *(sum(len(fold.test) for fold in part) for part in folds)])
    return [rows.iloc[start:stop] for start, stop in pairwise(edges)]


def decide(setup: Setup, engine: Engine, winner: Candidate) -> tuple[pd.DataFrame, Decision]:
    (rows, bounded), rule, plan = _predicted(setup, engine, winner), setup.rule, setup.plan
    release_memory()
    stages = {stage: plan.stage(stage) for stage in (VALIDATION, TEST) if plan.stage(stage)}
    (validation,) = _runs(rows, [stages[VALIDATION]])
    truth, raw = truth_of(validation), validation["raw_score"].to_numpy()
    calibration = Calibration.fit(raw, truth.label, bounded=bounded, weight=truth.weight)
    rows.insert(3, "score", calibration(rows["raw_score"].to_numpy()))
    share = {stage: day_share(plan, folds) for stage, folds in stages.items()}
    places = setup.settings.reviews_per_day
    policy = Policy.choose(rule, truth, rows["score"].to_numpy()[: len(raw)], places, share[VALIDATION])
    chosen, tallies = [], dict[str, Any]()
    for stage, part in zip(stages, _runs(rows, [*stages.values()]), strict=True):
        facts = truth_of(part)
        choices = policy.apply(facts, part["score"].to_numpy(), share[stage])
        chosen.append(pd.DataFrame(choices.columns, index=part.index))
        tallies[stage] = Tally.of(facts, choices.alert, rule.costs, choices.declined)
    each_fold = _runs(rows, [[fold] for fold in stages[VALIDATION]])
    levels = [
        rule.choose(truth_of(part), part["raw_score"].to_numpy(), day_share(plan, [fold]))
        for fold, part in zip(stages[VALIDATION], each_fold, strict=True)
    ]
    by_fold = [FoldThreshold(raw_threshold=level, met=met) for level, met in levels]
    decision = Decision(**dict(policy), calibration=calibration, by_fold=by_fold, **tallies)
    return pd.concat([rows.iloc[:, :4], pd.concat(chosen), rows.iloc[:, 4:]], axis=1), decision


def as_deployed(
    metrics: list[Metric],
    costs: Costs | None,
    policy: Policy,
    truth: Truth,
    raw: Floats,
    probability: Floats,
    share: float = 1.0,
) -> dict[str, float]:
    """Each metric of a model as it is stored: with its calibrated probabilities, and its policy's alerts.

    A metric that cannot be computed is left out, as it is in the search. ``share`` is the rows' `day_share`.
    """
    choices = policy.apply(truth, probability, share)
    made, tally = (
        Predictions(raw, choices.alert, probability),
        Tally.of(truth, choices.alert, costs, choices.declined),
    )
    values = {}
    for metric in metrics:
        try:
            value = getattr(tally, metric.name) if metric.needs == "money" else metric.in_use(truth, made)
        except Exception:  # The user's metric may fail in any way.
            continue
        values[metric.name] = float(value)
    return {name: value for name, value in values.items() if np.isfinite(value)}


def fold_means(by_fold: list[dict[str, float]]) -> dict[str, float]:
    """The mean of each metric that every fold has."""
    return {name: float(value) for name, value in pd.DataFrame(by_fold).mean(skipna=False).dropna().items()}


def headline(
    setup: Setup, engine: Engine, winner: Candidate, rows: pd.DataFrame, decision: Decision, stage: str
) -> dict[str, float]:
    """The winner's means on a stage. The search's own values stand for the metrics that read only the ranking."""
    restated, by_fold = [metric for metric in setup.metrics if metric.needs != "score"], []
    for fold in setup.plan.stage(stage):
        values = dict(engine.outcomes[winner.name, fold].values[stage])
        if restated:
            part = rows[(rows["stage"] == stage) & (rows["fold"] == fold.index)]
            raw, score = (part[name].to_numpy() for name in ("raw_score", "score"))
            values |= as_deployed(
                restated,
                setup.settings.costs,
                decision,
                truth_of(part),
                raw,
                score,
                day_share(setup.plan, [fold]),
            )
        by_fold.append(values)
    return fold_means(by_fold)
