"""The figures that the verdict rests on, and where they come from."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from fraudsel.core import words
from fraudsel.folds import TEST
from fraudsel.metrics import daily
from fraudsel.plots.calendars import has_dated_folds
from fraudsel.results import Results, truth_of

_BY_CARD = {"card_precision": daily.card_precision, "card_recall": daily.card_recall}
_MEANINGS = {
    "average_precision": "how well frauds come first in the ranking; 1 is perfect",
    "roc_auc": "the chance that a fraud scores above a genuine row",
    "card_precision@": "of the {} most suspect cards each day, the share with fraud",
    "card_recall@": "the share of each day's cards with fraud that are among its {} most suspect",
    "precision@": "of the {} most suspect rows (each day, where there are dates), the share that are fraud",
    "precision": "the share of the rows called fraud that are",
    "recall": "the share of frauds that are called fraud",
    "specificity": "the share of genuine rows that pass",
    "accuracy": "the share of rows classed right, which is high for any model when fraud is rare",
    "cost": "per fold, at the classifier's own cut-off; lower is better",
    "savings": "per fold against no model, at the classifier's own cut-off",
}


def meaning(metric: str) -> str:
    base, at, number = metric.partition("@")
    return _MEANINGS.get(base + at, "").format(number)


def _judged_folds(results: Results) -> list[dict[str, Any]]:
    stage = results.judged_on
    return [fold for fold in results.info["folds"] if fold["stage"] == stage and not fold["left_out"]]


def no_skill(results: Results, metric: str, fraud_rate: float | None = None) -> float | None:
    """What a model that knows nothing would score: on the folds to judge by, unless given another fraud rate."""
    base, _, number = metric.partition("@")
    if fraud_rate is None:
        fraud_rate = float(
            np.mean([fold["test_frauds"] / fold["test_rows"] for fold in _judged_folds(results)])
        )
    if base in _BY_CARD and number and {"card", "day"} <= set(results.predictions):
        # With one score for all, every card has the same share of the k places.
        folds = [truth_of(rows) for _, rows in results.rows().groupby("fold")]
        return float(
            np.mean([_BY_CARD[base](one, np.zeros(len(one.label)), int(float(number))) for one in folds])
        )
    if base == "cost" and "cost" in (own := results.info["decision"][results.judged_on]):
        return float((own["cost"] + own["savings"]) / len(_judged_folds(results)))
    if base == "recall_at_fpr" and number:
        return float(number)
    known = dict.fromkeys(("average_precision", "precision", "precision_at_recall"), fraud_rate)
    known |= {"roc_auc": 0.5, "balanced_accuracy": 0.5, "savings": 0.0}
    known |= {"accuracy": max(fraud_rate, 1 - fraud_rate), "brier": fraud_rate * (1 - fraud_rate)}
    return known.get(base)


def why_optimistic(results: Results) -> str:
    """Why the run's own figures flatter it; empty if they do not."""
    reasons = []
    if results.info["optimistic"] and results.judged_on != TEST:
        reasons.append("the folds that measured the model also chose it and its threshold")
    if results.info["optimistic"] and (
        results.judged_on == TEST or (results.info["delay_days"] is not None and not has_dated_folds(results))
    ):
        reasons.append(
            "the folds ignore the order of the days or how late labels arrive, "
            "so the model saw what it could not have known"
        )
    return ", and ".join(reasons)


@dataclass(frozen=True)
class Evidence:
    """``source`` says where the figures come from, and ``optimistic`` why they flatter, if they do."""

    source: str
    optimistic: str
    values: dict[str, float]
    spread: float | None
    decision: dict[str, Any]
    # The first metric on each fold, when the figures are this run's own.
    folds: list[float]
    # Days to divide the alerts by. Shuffled folds hold a part of every day, and so give no daily figure.
    days: int | None
    no_skill: float | None

    @classmethod
    def of(cls, results: Results) -> "Evidence":
        info, stage, own = results.info, results.judged_on, why_optimistic(results)
        folds = results.by_fold(stage).loc[info["best"]].dropna().tolist()
        spread = float(np.std(folds)) if len(folds) > 1 else None
        if weekly := info.get("weekly"):
            good = weekly["how_good"]
            why = (own or "its folds were also used to choose it") * (good["source"] == "optimistic")
            ours = good["values"] == info[stage]
            source = re.sub(r"\d{4}-\d\d-\d\d", lambda found: words.day(found[0]), good["text"])
            done, spread = good["decision"], spread if ours else good["spread"]
            floor = no_skill(results, results.metric(), None if ours else done["frauds"] / done["rows"])
            return cls(source, why, good["values"], spread, done, folds * ours, done.get("days"), floor)
        decision, source = (
            info["decision"][stage],
            f"the {words.count(len(folds), f'{stage} fold').removeprefix('1 ')}",
        )
        if dated := has_dated_folds(results):
            used = _judged_folds(results)
            source += f" of {words.span(used[0]['test_first'], used[-1]['test_last'])}"
        source += ", which played no part in the choice" * (stage == TEST)
        source += "; they share rows, which each sum counts more than once" * (
            decision["rows"] > info["data"]["rows"]
        )
        days, floor = decision["days"] if dated else None, no_skill(results, results.metric())
        return cls(source, own, info[stage], spread, decision, folds, days, floor)

    @property
    def workload(self) -> tuple[str, str]:
        """The number of alerts and its unit."""
        if self.days:
            return words.rate(self.decision["alerts"] / self.days), "alerts a day"
        return words.rate(1000 * self.decision["alerts"] / self.decision["rows"]), "alerts per 1,000 rows"
