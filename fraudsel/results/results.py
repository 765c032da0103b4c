"""Everything that a run found, as plain data."""

from typing import Any

import numpy as np
import pandas as pd
from imblearn.metrics import classification_report_imbalanced

from fraudsel.core.costs import Costs
from fraudsel.core.errors import InputError, nearest
from fraudsel.estimators.recipe import from_recipe, paths_in, spell
from fraudsel.folds import TEST, VALIDATION
from fraudsel.metrics import Truth, daily_hits
from fraudsel.metrics.inputs import day_numbers
from fraudsel.metrics.ranking import confusion
from fraudsel.results.tables import Entry, Tables


def plain(recipe: Any) -> Any:
    """A stored parameter value: itself where it is plain data, else as it would be typed."""
    return spell(recipe) if any(paths_in(recipe)) else from_recipe(recipe)


def truth_of(rows: pd.DataFrame) -> Truth:
    """The facts of some rows of ``predictions``."""
    facts = {name: rows[name].to_numpy() for name in ("card", "amount") if name in rows}
    return Truth(rows["label"].to_numpy() == 1, day_numbers(rows["day"]) if "day" in rows else None, **facts)


class Results(Tables):
    """The tables, and the winner's ``predictions``.

    Their ``score`` is the probability of fraud and ``raw_score`` the classifier's own; ``alert`` applies
    the threshold. ``label``, ``day`` and ``amount`` describe the row, and ``card`` is a code, not the id.
    """

    def __init__(self, info: dict[str, Any], scores: pd.DataFrame, predictions: pd.DataFrame) -> None:
        entries = [
            Entry(**{**stored, "params": {key: plain(value) for key, value in stored["params"].items()}})
            for stored in info["candidates"]
        ]
        super().__init__(info, scores, entries)
        self.predictions = predictions

    @property
    def features(self) -> list[str]:
        return list(self.info["features"])

    @property
    def notes(self) -> list[str]:
        return list(self.info["notes"])

    @property
    def costs(self) -> Costs | None:
        stored = self.info["settings"]["costs"]
        return Costs(**stored) if stored else None

    @property
    def judged_on(self) -> str:
        """The stage to judge by: the test folds where there are any."""
        return TEST if TEST in self.stages else VALIDATION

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
        counts = confusion(rows["label"].to_numpy() == 1, rows["alert"].to_numpy()).reshape(2, 2)
        return pd.DataFrame(counts, index=["genuine", "fraud"], columns=["passed", "alert"])

    def classification_report(self, stage: str | None = None) -> str:
        """imbalanced-learn's report, at the run's threshold."""
        rows, names = self.rows(stage), ["genuine", "fraud"]
        alerts = rows["alert"].astype(int)
        return str(
            classification_report_imbalanced(rows["label"], alerts, target_names=names, zero_division=0)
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
