"""The figures that the verdict rests on, and where they come from."""

import re
from dataclasses import dataclass

import numpy as np

from fraudsel.core import words
from fraudsel.folds import TEST
from fraudsel.metrics import Metric, Truth, resolve
from fraudsel.metrics.named import is_built_in
from fraudsel.model.spec import FoldRecord
from fraudsel.model.tally import Tally
from fraudsel.results.results import Results, truth_of


def _judged_folds(results: Results) -> list[FoldRecord]:
    return [fold for fold in results.record.folds if fold.stage == results.judged_on and not fold.left_out]


def _declared(results: Results, name: str) -> Metric | None:
    """The metric's declaration, unless it was a function of the user's."""
    return resolve(name, results.costs)[0] if is_built_in(name) else None


def meaning(results: Results, name: str) -> str:
    return metric.meaning if (metric := _declared(results, name)) else ""


def no_skill(results: Results, name: str) -> float | None:
    """What a model that knows nothing would score on the folds to judge by, where that is one figure."""
    if (metric := _declared(results, name)) is None:
        return None
    floors = [metric.no_skill(truth_of(rows)) for _, rows in results.rows().groupby("fold")]
    return None if None in floors else float(np.mean(np.array(floors, dtype=float)))


def _no_skill_of(results: Results, name: str, done: Tally) -> float | None:
    """The same for other days, of which only the counts are known."""
    if (
        (metric := _declared(results, name)) is None
        or metric.roles
        or not metric.weighs
        or metric.needs == "money"
    ):
        return no_skill(results, name)
    counts = np.array([done.frauds, done.rows - done.frauds], dtype=float)
    return metric.no_skill(Truth(np.array([True, False]), weight=counts))


def why_optimistic(results: Results) -> str:
    """Why the run's own figures flatter it; empty if they do not."""
    record, tested, reasons = results.record, results.judged_on == TEST, []
    if record.optimistic and not tested:
        reasons.append("the folds that measured the model also chose it and its threshold")
    if record.optimistic and (tested or (record.delay_days is not None and not results.dated)):
        reasons.append(
            "the folds ignore the order of the days or how late labels arrive, "
            "so the model saw what it could not have known"
        )
    return ", and ".join(reasons)


def _spelt(text: str) -> str:
    return re.sub(r"\d{4}-\d\d-\d\d", lambda found: words.day(found[0]), text)


@dataclass(frozen=True)
class Headline:
    """``source`` says where the figures come from, and ``optimistic`` why they flatter, if they do."""

    source: str
    optimistic: str
    values: dict[str, float]
    spread: float | None
    decision: Tally
    folds: list[float]
    """The first metric on each fold, when the figures are this run's own."""
    days: int | None
    """Days to divide the alerts by. Shuffled folds hold a part of every day, and so give no daily figure."""
    no_skill: float | None
    counted_on: str = ""
    """The days of ``decision``, where they are not those of ``source``."""

    @classmethod
    def of(cls, results: Results) -> Headline:
        record, stage, why, metric = (
            results.record,
            results.judged_on,
            why_optimistic(results),
            results.metric(),
        )
        values, done = record.test or record.validation, record.decision.test or record.decision.validation
        folds = results.by_fold(stage).loc[record.best].dropna().tolist()
        source = f"the {words.count(len(folds), f'{stage} fold').removeprefix('1 ')}"
        # The long table counts classes at the classifier's own cut-off, and so may be about other alerts.
        folds = folds if np.isclose(np.mean(folds), values[metric]) else []
        spread = float(np.std(folds)) if len(folds) > 1 else None
        if record.weekly:
            good = record.weekly.how_good
            why = (why or "its folds were also used to choose it") * (good.source == "optimistic")
            source, counted_on = _spelt(good.text), _spelt(good.counted_on or "")
            if good.values != values:
                floor = _no_skill_of(results, metric, good.decision)
                done = good.decision
                return cls(source, why, good.values, good.spread, done, [], done.days, floor, counted_on)
        else:
            used = _judged_folds(results)
            source += f" of {words.span(used[0].test_first, used[-1].test_last)}" if results.dated else ""
            source += ", which played no part in the choice" * (stage == TEST)
            source += "; they share rows, which each sum counts more than once" * (
                len(results.rows()) > record.data.rows
            )
        days = done.days if results.dated else None
        return cls(source, why, values, spread, done, folds, days, no_skill(results, metric))

    @property
    def workload(self) -> tuple[str, str]:
        """The number of alerts and its unit."""
        if self.days:
            return words.rate(self.decision.alerts / self.days), "alerts a day"
        return words.rate(1000 * self.decision.alerts / self.decision.rows), "alerts per 1,000 rows"
