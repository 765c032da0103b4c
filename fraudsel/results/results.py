"""Everything that a run found, as plain data."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy from imblearn.metrics import classification_report_imbalanced

from fraudsel.core.costs import Costs
from fraudsel.core.errors import InputError, nearest
from fraudsel.core.findings import Finding
from fraudsel.folds import TEST, VALIDATION
from fraudsel.metrics import Truth, daily_hits
from fraudsel.metrics.inputs import day_numbers
from fraudsel.model.tally import Tally
from fraudsel.model.thresholds import Rule
from fraudsel.results.record import RunRecord
from fraudsel.results.tables import Tables


def truth_of(rows: pd.DataFrame) -> Truth:
    """The facts of some rows of ``predictions``."""
    known = ("card", "terminal", "amount", "weight", "hour")
    facts = {name: rows[name].to_numpy() for name in known if name in rows}
    return Truth(rows["label"].to_numpy() == 1, day_numbers(rows["day"]) if "day" in rows else None, **facts)


class Results(Tables):
    """The tables, and the winner's ``predictions``.

    Their ``score`` is the probability of fraud and ``raw_score`` the classifier's own; ``alert`` applies
    the threshold. ``label``, ``day`` and ``amount`` describe the row, and ``card`` is a code, not the id.
    """

    def __init__(self, record: RunRecord, scores: pd.DataFrame, predictions: pd.DataFrame) -> None:
        super().__init__(record, scores)
        self.predictions = predictions

    @cached_property
    def info(self) -> dict[str, Any]:
        """The record as plain data: the content of ``run.json``."""
        return self.record.plain()

    @property
    def features(self) -> list[str]:
        return list(self.record.features)

    @property
    def entities(self) -> dict[str, list[str]]:
        """The columns of each entity, given or discovered."""
        return dict(self.record.entities)

    @property
    def baselines(self) -> pd.DataFrame:
        """A row per baseline and metric: its ``value``, the ``model``'s, and the interval of the model's lead."""
        return self.record.baseline_table()

    def by_segment(self) -> pd.DataFrame:
        """A row per segment: its rows, frauds, metrics, alert rate and false-alert rate, and their intervals."""
        return self.record.segment_table(list(self.titles))

    @property
    def findings(self) -> list[Finding]:
        """All that the run has to tell, worst first. Each has a ``code``, a ``severity``, a ``text`` and a ``mend``."""
        return list(self.record.findings)

    @property
    def notes(self) -> list[str]:
        """What the run assumed or noticed on its way."""
        return list(self.record.notes)

    @property
    def costs(self) -> Costs | None:
        return self.record.settings.costs

    @property
    def judged_on(self) -> str:
        """The stage to judge by: the test folds where there are any."""
        return TEST if TEST in self.stages else VALIDATION

    @property
    def dated(self) -> bool:
        """Whether the folds follow the calendar."""
        return self.record.folds[0].test_first is not None

    def rows(self, stage: str | None = None) -> pd.DataFrame:
        """The winner's predictions on one stage; by default, the one to judge by."""
        rows = self.predictions[self.predictions["stage"] == (stage or self.judged_on)]
        if rows.empty:
            raise InputError(
                f"This run has no {stage!r} predictions. {nearest(str(stage), set(self.predictions['stage']))}"
            )
        return rows

    def confusion_matrix(self, stage: str | None = None) -> pd.DataFrame:
        """Counts at the run's threshold, summed over a stage's folds."""
        rows = self.rows(stage)
        counts = np.bincount(2 * rows["label"] + rows["alert"], rows.get("weight"), minlength=4).reshape(2, 2)
        return pd.DataFrame(counts, index=["genuine", "fraud"], columns=["passed", "alert"])

    def classification_report(self, stage: str | None = None) -> str:
        """imbalanced-learn's report, at the run's threshold."""
        rows = self.rows(stage)
        alerts, shown = rows["alert"].astype(int), {"target_names": ["genuine", "fraud"], "zero_division": 0}
        return str(
            classification_report_imbalanced(rows["label"], alerts, sample_weight=rows.get("weight"), **shown)
        )

    def daily_card_precision(self, k: int = 100, stage: str | None = None) -> pd.DataFrame:
        """Card precision@k day by day, beside that of a model that ranks every fraud first."""
        if not {"card", "day"} <= set(self.predictions):
            raise InputError("Card precision needs the card and time columns, and this run lacks one.")
        days = []
        for _, rows in self.rows(stage).groupby("fold"):
            truth, scores = truth_of(rows), {"model": rows["raw_score"], "perfect": rows["label"]}
            hits = {
                name: daily_hits(truth, score.to_numpy(dtype=float), k)[0] / k
                for name, score in scores.items()
            }
            days.append(pd.DataFrame({"day": np.unique(rows["day"]), **hits}))
        return pd.concat(days, ignore_index=True)

    def thresholds(self, rule: str | None = None, costs: Costs | None = None) -> pd.DataFrame:
        """Apply a threshold rule to each validation fold, and judge each threshold on the test folds.

        ``threshold`` is on the classifier's own scale and ``probability`` on the calibrated one; ``met``
        says whether the rule could be met. Columns that start with ``test_`` are from the test rows.
        """
        decision, costs, found = self.record.decision, costs or self.costs, []
        parsed = Rule.parse(rule or decision.rule, costs, dated="day" in self.predictions)

        def tally(rows: pd.DataFrame, threshold: float) -> dict[str, Any]:
            alert = rows["raw_score"].to_numpy() >= threshold
            return Tally.of(truth_of(rows), alert, costs).model_dump(exclude_none=True)

        for fold, rows in self.rows(VALIDATION).groupby("fold"):
            threshold, met = parsed.choose(truth_of(rows), rows["raw_score"].to_numpy())
            probability = decision.calibration(np.array([threshold]))[0]
            row = {"fold": fold, "threshold": threshold, "probability": probability, "met": met}
            tested = tally(self.rows(TEST), threshold) if decision.test else {}
            found.append(
                row | tally(rows, threshold) | {f"test_{name}": value for name, value in tested.items()}
            )
        return pd.DataFrame(found)
