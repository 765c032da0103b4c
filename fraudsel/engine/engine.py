"""The one engine: (candidate, fold) to predictions, and from those to scores."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from importlib import metadata
from typing import Any, Self

import numpy as np
from imblearn.under_sampling import RandomUnderSampler

from fraudsel.core import __version__
from fraudsel.core.arrays import digest
from fraudsel.core.privacy import reason
from fraudsel.core.settings import Settings
from fraudsel.engine.cache import Store
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.dataset import Dataset, truth_digest
from fraudsel.engine.fitting import Chain, Fitted, State, advance, fit_all, fit_steps
from fraudsel.engine.pools import DaskPool, LocalPool
from fraudsel.engine.progress import progress_bar
from fraudsel.engine.tasks import Piece, Task
from fraudsel.estimators.prepare import arrange
from fraudsel.estimators.recipe import Steps, as_key, to_recipe
from fraudsel.folds import VALIDATION, Fold, Rows
from fraudsel.metrics import Metric, Predictions, Truth

TRAIN = "train"
_PACKAGES = (
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "imbalanced-learn",
    "lightgbm",
    "xgboost",
    "xgboost-cpu",
    "skops",
)


@cache
def library_versions() -> dict[str, str]:
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in _PACKAGES}
    return {"fraudsel": __version__} | {name: package.version for name, package in found.items() if package}


@dataclass(frozen=True)
class Outcome:
    """How a candidate did on a fold: a value per metric, for the fold's stage and maybe its training rows."""

    values: dict[str, dict[str, float]] = field(default_factory=dict)
    seconds: float = 0.0
    notes: Sequence[str] = ()
    failure: str | None = None


class Engine:
    """Keeps scores in memory and predictions on disk, so memory does not grow with candidates × rows."""

    def __init__(self, dataset: Dataset, metrics: Sequence[Metric], settings: Settings) -> None:
        self.dataset, self.metrics, self.settings = dataset, metrics, settings
        self.outcomes: dict[tuple[str, Fold], Outcome] = {}
        self.fits = 0
        self._folder = tempfile.TemporaryDirectory(prefix="fraudsel-")
        self._scratch = Store(self._folder.name, max_bytes=math.inf if settings.cache is None else None)
        self._cache = (
            self._scratch if settings.cache is None else Store(settings.cache, settings.cache_gb * 1024**3)
        )
        self._pool = (
            LocalPool(settings.n_jobs) if settings.scheduler is None else DaskPool(settings.scheduler)
        )
        self._bar: Any = None
        self._keys: dict[tuple[Fold, int | None], tuple[str, dict[str, tuple[str, str]]]] = {}
        self._truth = lru_cache(8)(self._find_truth)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
        self._pool.close()
        self._cache.trim()
        self._folder.cleanup()

    def store(self, candidate: Candidate) -> Store:
        return self._cache if candidate.cacheable else self._scratch

    def _rows(self, fold: Fold, days: int | None, stage: str) -> Rows:
        return fold.training(days) if stage == TRAIN else fold.test

    def _find_truth(self, fold: Fold, days: int | None, stage: str) -> Truth:
        return self.dataset.truth(self._rows(fold, days, stage))

    def _digests(self, fold: Fold, days: int | None) -> tuple[str, dict[str, tuple[str, str]]]:
        """Of the training rows; and, per stage to score, of its rows' features and of their truth."""
        if (fold, days) not in self._keys:
            train, stages = fold.training(days), [fold.stage]
            stages += [TRAIN] * (self.settings.train_scores and fold.stage == VALIDATION)
            targets = {
                stage: (
                    self.dataset.content(self._rows(fold, days, stage).positions),
                    truth_digest(self._truth(fold, days if stage == TRAIN else None, stage)),
                )
                for stage in stages
            }
            self._keys[fold, days] = digest(self.dataset.content(train.positions), train.label), targets
        return self._keys[fold, days]

    def key(self, candidate: Candidate, fold: Fold, stage: str | None = None) -> str:
        """What a prediction depends on. Test labels are not in it, so a late label costs no fit."""
        train, targets = self._digests(fold, candidate.train_days)
        return digest(train, targets[stage or fold.stage][0], candidate.key, library_versions())

    def model_key(self, candidate: Candidate, fold: Fold) -> str:
        train = self._digests(fold, candidate.train_days)[0]
        return digest("model", train, self.dataset.features.named, candidate.key, library_versions())

    def _score(self, candidate: Candidate, fold: Fold, fitted: Fitted | None = None) -> Outcome | None:
        """Score fresh predictions, or else stored ones. None means that a fit is needed."""
        store, values, record = self.store(candidate), {}, dict[str, Any]()
        for i, (stage, (_, truth_key)) in enumerate(self._digests(fold, candidate.train_days)[1].items()):
            key = self.key(candidate, fold, stage)
            record = store.get_record(digest(key, truth_key))
            known = record.get("values", {})
            if fitted:
                loaded = fitted.predictions[i], {"seconds": fitted.seconds, "notes": fitted.notes}
                store.put_predictions(key, *loaded)
            if fitted or any(metric.key not in known for metric in self.metrics):
                if not fitted and not (loaded := store.get_predictions(key)):  # type: ignore[assignment]
                    return None
                truth = self._truth(fold, candidate.train_days if stage == TRAIN else None, stage)
                for metric in self.metrics:
                    if metric.key not in known:
                        try:
                            known[metric.key or metric.name] = value = float(metric.compute(truth, loaded[0]))
                            if not math.isfinite(value):
                                raise ValueError(f"it is {value}")
                        except Exception as error:  # The user's metric may fail in any way.
                            return Outcome(failure=f"{metric.name} could not be computed ({reason(error)})")
                record = {**loaded[1], "values": known}
                own = {metric.name for metric in self.metrics if metric.key is None}
                shared = {name: value for name, value in known.items() if name not in own}
                store.put_record(digest(key, truth_key), {**record, "values": shared})
            values[stage] = {metric.name: known[metric.key or metric.name] for metric in self.metrics}
        return Outcome(values, record["seconds"], record["notes"])

    def _steps(self, candidate: Candidate, gappy: Sequence[str]) -> tuple[Steps, Steps]:
        """A leading undersampler, and the other steps. It looks only at labels, so it can run on positions."""
        steps = arrange(candidate.steps, gappy, self.dataset.encode)
        picks = int(type(steps[0][1]) is RandomUnderSampler)
        return steps[:picks], steps[picks:]

    def _picked(self, fold: Fold, days: int | None, picker: Steps) -> State:
        rows = fold.training(days)
        state = State(rows.positions[:, None], rows.label.astype(np.int64))
        return advance(state, *picker[0]) if picker else state

    def _with_matrix(self, picked: State) -> State:
        return State(
            self.dataset.matrix(picked.X[:, 0]), picked.y, seconds=picked.seconds, notes=picked.notes
        )

    def _tasks(self, pairs: Iterable[tuple[Candidate, Fold]]) -> Iterator[Task]:
        groups: dict[tuple[Fold, int | None, str], tuple[Steps, list[Chain]]] = {}
        chains: dict[str, tuple[Steps, Chain]] = {}
        for candidate, fold in pairs:
            if candidate.name not in chains:
                picker, steps = self._steps(candidate, self.dataset.gappy)
                chains[candidate.name] = picker, Chain(candidate.name, steps)
            picker, chain = chains[candidate.name]
            picks = as_key([to_recipe(step) for _, step in picker])
            groups.setdefault((fold, candidate.train_days, picks), (picker, []))[1].append(chain)
        for (fold, days, picks), (picker, group) in groups.items():
            train_key, targets = self._digests(fold, days)
            try:
                picked = self._picked(fold, days, picker)
            except Exception as error:  # The sampler's own complaint, about its parameters.
                self.outcomes |= {(chain.name, fold): Outcome(failure=reason(error)) for chain in group}
                continue
            pieces = [Piece(digest(train_key, picks), partial(self._with_matrix, picked))]
            for stage, (content, _) in targets.items():
                pieces.append(
                    Piece(content, partial(self.dataset.matrix, self._rows(fold, days, stage).positions))
                )
            yield Task(group, pieces, len(picked.y) * self.dataset.X.shape[1] / 1e6, fold)

    def evaluate(self, candidates: Iterable[Candidate], folds: Sequence[Fold]) -> None:
        """Fill in `outcomes` for each candidate and fold, fitting only what is not stored."""
        by_name, todo = {candidate.name: candidate for candidate in candidates}, []
        for fold in folds:
            for name, candidate in by_name.items():
                if (name, fold) in self.outcomes:
                    continue
                if short := fold.lacks(candidate.train_days):
                    self.outcomes[name, fold] = Outcome(failure=short)
                elif outcome := self._score(candidate, fold):
                    self.outcomes[name, fold] = outcome
                else:
                    todo.append((candidate, fold))
        if not (tasks := list(self._tasks(todo))):
            return
        if self._bar is None:
            self._bar = progress_bar(self.settings.progress)
        self._bar.total += sum(len(task.chains) for task in tasks)
        self._bar.refresh()
        for task, fitted in self._pool.run(tasks):
            outcome = None if fitted.failure else self._score(by_name[fitted.name], task.tag, fitted)
            self.outcomes[fitted.name, task.tag] = outcome or Outcome(failure=fitted.failure)
            self.fits += 1
            self._bar.update()

    def predictions(self, candidate: Candidate, fold: Fold) -> Predictions:
        """The predictions behind a scored fold, made again if the cache has let them go."""
        if stored := self.store(candidate).get_predictions(self.key(candidate, fold)):
            return stored[0]
        (task,) = self._tasks([(candidate, fold)])
        (fitted,) = fit_all(task.chains, *(piece.make() for piece in task.pieces))
        if fitted.failure:
            raise RuntimeError(f"{candidate.name} failed when it was fitted again: {fitted.failure}")
        self._score(candidate, fold, fitted)
        self.fits += 1
        return fitted.predictions[0]

    def fit(self, candidate: Candidate, fold: Fold) -> State:
        """Fit a pipeline to keep. It can impute every named column, since new rows may have new gaps."""
        picker, steps = self._steps(candidate, self.dataset.features.named)
        self.fits += 1
        return fit_steps(steps, self._with_matrix(self._picked(fold, candidate.train_days, picker)))
