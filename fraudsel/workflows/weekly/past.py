"""What a week reads from the project's earlier runs. Any of their folders may be gone."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fraudsel.core.errors import InputError
from fraudsel.engine.candidate import Candidate
from fraudsel.results import Results
from fraudsel.results.weekly import Deployment, HowGood
from fraudsel.store import projects
from fraudsel.store.projects import Week
from fraudsel.workflows import describe
from fraudsel.workflows.run import load_run
from fraudsel.workflows.selection import stored_winner
from fraudsel.workflows.setup import Setup
from fraudsel.workflows.weekly.challenge import EARLIER_FOLDS, Earlier
from fraudsel.workflows.weekly.contest import AFRESH
from fraudsel.workflows.weekly.gate.trial import Fitted
from fraudsel.workflows.weekly.standing import Standing


@dataclass(frozen=True)
class Past:
    folder: Path
    standing: Standing
    trusted: list[Any]

    @cached_property
    def _recent(self) -> list[tuple[Week, Results]]:
        """The last run of each of the latest weeks before this one, oldest first."""
        runs = [one for one in self.standing.history if one.verdict != "rollback"]
        weeks = [*{one.week: one for one in runs if one not in self.standing.runs}.values()][-EARLIER_FOLDS:]
        return [(week, results) for week in weeks if (results := projects.results_of(self.folder, week))]

    def _results(self, week: Week) -> Results | None:
        read = next((results for one, results in self._recent if one is week), None)
        return read or projects.results_of(self.folder, week)

    def champion_among(self, candidates: list[Candidate]) -> Candidate:
        """The champion from the grids or, where it has left them, from its stored recipe."""
        week = self.standing.champion
        assert week
        if listed := next((one for one in candidates if one.name == week.champion), None):
            return listed
        if (results := self._results(week)) is None:
            raise InputError(
                f"The champion, {week.label}, is not among the grids, and its run {self.folder / week.run} "
                f"is gone. Restore either. {AFRESH}"
            )
        try:
            return stored_winner(results, self.trusted)
        except InputError as error:
            raise InputError(f"{error} {AFRESH}") from error

    def scores(self, setup: Setup) -> Earlier:
        """What earlier weeks measured on the same features and kind of folds. It costs no fit."""
        found: dict[str, dict[str, float]] = {}
        metric, now = setup.metrics[0], describe.stored_settings(setup)
        for _, run in self._recent:
            then = run.record.settings
            same = (then.cv, then.costs, run.features) == (now.cv, now.costs, setup.dataset.features.names)
            for fold in run.record.folds if same and metric.name in run.titles else []:
                if not fold.left_out:
                    scores = run.by_fold(fold.stage, metric.name)[fold.fold].dropna()
                    found[str(fold.test_first)] = (metric.sign * scores).to_dict()
        return found

    @property
    def deployed(self) -> list[Deployment]:
        """As the latest run that is left recorded them."""
        latest = next(filter(None, map(self._results, self.standing.runs[::-1])), None)
        latest = latest or next((results for _, results in self._recent[::-1]), None)
        return latest.record.weekly.deployed if latest and latest.record.weekly else []

    def how_good(self, week: Week) -> HowGood | None:
        results = self._results(week)
        return results.record.weekly.how_good if results and results.record.weekly else None

    def model_in_use(self) -> Fitted | None:
        if (week := self.standing.in_use) is None:
            return None
        run = load_run(self.folder / week.run, self.trusted)
        fitted = Fitted.of(run.model, week.as_of, run.record.folds[0])
        return replace(fitted, importance=run.record.importance)
