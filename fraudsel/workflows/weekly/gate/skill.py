"""The checks that need labels: against chance, against the weeks before, and against the model in use."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from sklearn.metrics import roc_auc_score

from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.words import day, number, span
from fraudsel.folds import VALIDATION, Fold, Rows
from fraudsel.metrics import Metric, Predictions, resolve
from fraudsel.results.review import beats_chance
from fraudsel.results.weekly import Check
from fraudsel.workflows.weekly.evidence import cluster_error
from fraudsel.workflows.weekly.gate.trial import Fitted, Span, Trial, scores_of

# A fall is clear when it takes this share of the lead over no skill, and this many standard errors.
_LOST, _ERRORS = 0.5, 3.0
_SHARED_FOLDS = 2


def _areas(trial: Trial) -> list[float]:
    folds = trial.predictions.groupby("fold")
    return [float(roc_auc_score(rows["label"], rows["raw_score"])) for _, rows in folds]


def chance(trial: Trial) -> Iterator[Check]:
    passed = beats_chance(trial.predictions)
    said = "beats chance" if passed else "is no better than chance"
    text = f"The model {said}: its AUC on the latest folds is {number(float(np.mean(_areas(trial))))}."
    yield Check(name="chance", passed=passed, text=text)


def _area_within(trial: Trial, days: Span) -> float:
    """The winner's AUC on the last third of some days, when it has learnt from the rest."""
    rows = trial.timeline.rows(*days, trial.as_of)
    early, late = (rows.take(part) for part in np.split(np.arange(len(rows)), [2 * len(rows) // 3]))
    fold = Fold(VALIDATION, -1, early, late)
    if fold.defect(None):
        return 0.5
    trial.engine.evaluate([trial.winner], [fold])
    if trial.engine.outcomes[trial.winner.name, fold].failure:
        return 0.5
    return float(roc_auc_score(late.label, trial.engine.predictions(trial.winner, fold).score))


def labels(trial: Trial) -> Iterator[Check]:
    """A new pattern of fraud and labels on the wrong rows both sink the latest fold. Only the first can be learnt."""
    *earlier, latest = _areas(trial)
    if not earlier:
        return
    usual, frauds = float(np.median(earlier)), int(trial.predictions.groupby("fold")["label"].sum().iloc[-1])
    least = usual - max(_LOST * (usual - 0.5), _ERRORS / np.sqrt(12 * frauds))
    passed, text = True, f"AUC is {number(latest)} on the latest fold, against {number(usual)} before."
    if latest < least:
        first, end = trial.newest_training
        within = _area_within(trial, (first, end))
        passed = within > 0.5 + (1 - _LOST) * (usual - 0.5)
        said = "show a new pattern" if passed else "do not fit their rows"
        text = (
            f"The labels of {span(first, end - DAY)} {said}: AUC fell from {number(usual)} to {number(latest)}, "
            f"and is {number(within)} when learnt from those days."
        )
    yield Check(name="labels", passed=bool(passed), text=text)


def _made(trial: Trial, fitted: Fitted, rows: Rows) -> Predictions:
    raw, probability = scores_of(trial.setup, fitted.model, rows.positions)
    return Predictions(raw, probability >= fitted.model.threshold, probability)


def _rivals(trial: Trial, stored: Fitted) -> list[tuple[Rows, Predictions]]:
    """The new model's predictions of days that neither trained on.

    Where its window holds every day, its fit for the latest fold stands in for it.
    """
    if shared := [*islice(trial.unseen_by(stored, trial.new), _SHARED_FOLDS)]:
        return [(rows, _made(trial, trial.new, rows)) for rows in shared]
    fold = [one for one in trial.setup.plan.folds if one not in trial.setup.plan.left_out][-1]
    unseen = fold.dates and fold.dates.test_start >= stored.trained[1]
    return [(fold.test, trial.engine.predictions(trial.winner, fold))] if unseen else []


def _against(trial: Trial, stored: Fitted, metric: Metric) -> Check:
    truth, title = trial.setup.dataset.truth, f"the model of {day(stored.as_of)}"
    paired = [(truth(rows), made, _made(trial, stored, rows)) for rows, made in _rivals(trial, stored)]
    if not paired:
        raise InputError("there is no mature fold that neither trained on")
    new, old = np.mean([[metric.compute(facts, made) for made in both] for facts, *both in paired], axis=0)
    floor = np.mean([metric.no_skill(facts) or 0.0 for facts, _, _ in paired])
    gap = metric.sign * (old - new)
    worse = gap > _LOST * abs(old - floor) and gap > _ERRORS * cluster_error(metric, paired)
    figures = f"{metric.title} is {number(new)} against {number(old)}, on days that neither trained on"
    if worse and (latest := next(trial.unseen_by(stored), None)):
        # Those days may lie before a change of pattern, where the older model is bound to win.
        now = metric.compute(truth(latest), _made(trial, stored, latest))
        if metric.sign * (old - now) > gap / 2:
            text = f"The model is behind {title} on earlier days, but that one has since fallen to {number(now)}."
            return Check(name="stored_model", passed=True, text=text)
    text = f"The model is {'clearly' if worse else 'not clearly'} worse than {title}: {figures}."
    return Check(name="stored_model", passed=not worse, text=text)


def stored_model(trial: Trial) -> Iterator[Check]:
    if trial.stored is None:
        return
    # Each model has a threshold of its own, so they are compared by how they rank.
    first = trial.setup.metrics[0]
    metric = first if first.needs == "score" else resolve("average_precision")[0]
    try:
        yield _against(trial, trial.stored, metric)
    except InputError as error:
        yield not_compared(error)


def not_compared(error: InputError) -> Check:
    text = f"The model could not be compared with the one in use: {str(error).rstrip('.')}."
    return Check(name="stored_model", passed=None, text=text)
