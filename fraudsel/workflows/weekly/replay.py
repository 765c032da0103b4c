"""Replay the weekly job over history, and judge selection rules by the week that followed."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fraudsel.core.arrays import Floats
from fraudsel.core.errors import InputError
from fraudsel.core.weekly_settings import GateSettings
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.engine import Engine
from fraudsel.folds import VALIDATION, Fold, PrequentialSplit, dated_plan
from fraudsel.metrics import Predictions
from fraudsel.model.spec import FoldRecord
from fraudsel.search.race import leading_values, rank
from fraudsel.workflows import decide, final
from fraudsel.workflows.case import make_case
from fraudsel.workflows.setup import Setup, shortest_window
from fraudsel.workflows.weekly import gate
from fraudsel.workflows.weekly.challenge import first_test_day
from fraudsel.workflows.weekly.contest import contest
from fraudsel.workflows.weekly.deployed import measure
from fraudsel.workflows.weekly.gate.trial import Fitted, Trial

NEVER, OURS = "never re-select", "keep or switch"
# Each sees the scores of the folds known that week (candidates by folds, oldest first), and nothing else.
RULES: dict[str, Callable[[Floats], Any]] = {
    "latest fold": lambda scores: scores[:, -1].argmax(),
    "mean of folds": lambda scores: scores.mean(axis=1).argmax(),
}


@dataclass
class Replay:
    """``chosen`` has each rule's latest choice, and ``in_use`` the job's model."""

    setup: Setup
    engine: Engine
    cv: PrequentialSplit
    options: GateSettings
    chosen: dict[str, Candidate] = field(default_factory=dict)
    in_use: Fitted | None = None
    earlier: dict[str, dict[str, float]] = field(default_factory=dict)

    def weeks(self, days: list[str]) -> list[dict[str, Any]]:
        folds = self.setup.plan.stage(VALIDATION)
        self.engine.evaluate(self.setup.distinct, folds)
        return [row for outcome in folds if first_test_day(outcome) in days for row in self._week(outcome)]

    def _as_of(self, day: str) -> Setup | None:
        """The search with the folds that the job would have used on a day, and the labels of that day."""
        whole = self.setup.plan
        assert whole.timeline
        settled = {
            "delay_days": whole.delay_days,
            "gap_days": whole.cv.gap,
            "block_cards": whole.cv.block_cards,
        }
        try:
            plan = dated_plan(
                whole.timeline, replace(self.cv, as_of=day, anchor=day, **settled), latest_only=True
            )
            plan = plan.without_empty_folds(shortest_window(self.setup.candidates, self.cv))
        except InputError:  # Too early in the history, or no fraud to go by: the job would have stopped.
            return None
        if first_test_day(plan.folds[0]) < first_test_day(whole.folds[0]):
            return None
        settings = self.setup.settings.replace(search="exhaustive")
        return replace(self.setup, plan=plan, settings=settings, started=time.monotonic())

    def _held(self, then: Setup, winner: Candidate) -> str:
        """Why the gate holds the winner's model. If it does not, that model is put to use."""
        if not self.options.gate:
            return ""
        rows, decision = decide.decide(then, self.engine, winner)
        model = final.fit(then, self.engine, winner, decision)
        new = Fitted.of(model, str(then.plan.as_of), FoldRecord.of(then.plan.folds[0]))
        values = decide.headline(then, self.engine, winner, rows, decision, VALIDATION)
        baselines = make_case(then, rows)[0].baselines if self.options.beat_baselines else []
        trial = Trial(then, self.engine, winner, new, rows, values, baselines, self.in_use)
        why = gate.failures(gate.checks(trial, self.options))
        self.in_use = self.in_use if why else new
        return why

    def _score_in_use(self, outcome: Fold) -> float:
        """What the model that a hold left in use scores; with none, what equal scores and no alert do."""
        metric, truth = self.setup.metrics[0], self.setup.dataset.truth(outcome.test)
        if self.in_use:
            return measure(self.setup, self.in_use.model, outcome.test)[0].get(metric.name, np.nan)
        nothing = np.zeros(len(outcome.test))
        return metric.in_use(truth, Predictions(nothing, nothing > 0, nothing))

    def _score(self, pick: Candidate, outcome: Fold) -> float:
        if not rank(self.engine, [pick], [outcome]):
            why = self.engine.outcomes[pick.name, outcome].failure
            raise InputError(
                f"{pick.name} was chosen, then failed on {outcome.name}: {why}. Mend it, or take it out."
            )
        return self.engine.outcomes[pick.name, outcome].values[VALIDATION][self.setup.metrics[0].name]

    def _week(self, outcome: Fold) -> Iterator[dict[str, Any]]:
        then = self._as_of(day := first_test_day(outcome))
        if then is None or not rank(self.engine, then.distinct, folds := then.plan.stage(VALIDATION)):
            return
        fought = contest(then, self.engine, self.chosen.get(OURS), self.earlier, explain=False)
        ranked, why = fought.choice.ranked, self._held(then, fought.winner)
        scores = leading_values(self.engine, ranked, folds)
        for fold, column in zip(folds, scores.T, strict=True):
            self.earlier[first_test_day(fold)] = dict(zip((one.name for one in ranked), column, strict=True))
        picks = {NEVER: self.chosen.get(NEVER, ranked[0])}
        picks |= {name: ranked[rule(scores)] for name, rule in RULES.items()}
        picks |= {} if why else {OURS: fought.winner}
        got = {rule: self._score(pick, outcome) for rule, pick in picks.items()}
        got |= {OURS: self._score_in_use(outcome)} if why else {}
        sign = self.setup.metrics[0].sign
        best = leading_values(self.engine, rank(self.engine, ranked, [outcome]), [outcome]).ravel()
        best = max(*best, *(sign * score for score in got.values()))
        before, self.chosen = self.chosen, self.chosen | picks
        for rule, score in got.items():
            name, reason = self.chosen[rule].name if rule in self.chosen else "no model", why * (rule == OURS)
            facts = {
                "score": score,
                "regret": best - sign * score,
                "switched": rule in before and before[rule].name != name,
            }
            yield {
                "as_of": day,
                "rule": rule,
                "candidate": name,
                **facts,
                "held": bool(reason),
                "reason": reason,
            }
