"""The one engine: (candidate, fold) to predictions, and from those to scores."""

import math
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any, Self

import joblib
import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline

from fraudsel.core.arrays import digest
from fraudsel.core.errors import InputError
from fraudsel.core.settings import Settings
from fraudsel.engine import threads
from fraudsel.engine.cache import Store
from fraudsel.engine.candidate import Candidate
from fraudsel.engine.chains import Chain, Node, Pool, Walk, worth_threads
from fraudsel.engine.cluster import DaskPool
from fraudsel.engine.dataset import Dataset
from fraudsel.engine.fitting import Fitted, State, advance, pass_through, with_threads
from fraudsel.engine.ledger import Ledger, Outcome
from fraudsel.engine.local import LocalPool
from fraudsel.engine.progress import Bar
from fraudsel.estimators.prepare import prepares_itself
from fraudsel.estimators.responses import Blend, blended
from fraudsel.estimators.weights import forget_requests
from fraudsel.folds import Fold
from fraudsel.metrics import Metric, Predictions

__all__ = ["Engine", "Outcome"]

Pair = tuple[Candidate, Fold]
_KEEPS_TEXT = "A pipeline that encodes text by itself may keep the values in its model file"


class Engine:
    """Keeps scores in memory and predictions on disk, so memory does not grow with candidates × rows."""

    def __init__(self, dataset: Dataset, metrics: Sequence[Metric], settings: Settings) -> None:
        if settings.n_jobs == 0:
            raise InputError("The number of jobs is 0. Give 1 or more, or -1 for every core.")
        self.dataset, self.metrics, self.settings = dataset, metrics, settings
        self.outcomes: dict[tuple[str, Fold], Outcome] = {}
        self.fits, self.cores = 0, int(joblib.effective_n_jobs(settings.n_jobs))
        self._chains: dict[str, Chain] = {}
        with ExitStack() as opened:
            folder = opened.enter_context(
                tempfile.TemporaryDirectory(prefix="fraudsel-", ignore_cleanup_errors=True)
            )
            self._scratch = self._cache = Store(folder, math.inf)
            if settings.cache is not None and settings.cache_gb:
                self._cache = Store(settings.cache, settings.cache_gb * 1024**3)
                opened.callback(self._cache.trim)
            local = settings.scheduler is None
            self._pool: Pool = (
                LocalPool(self.cores, folder, settings.isolate) if local else DaskPool(settings.scheduler)
            )
            opened.callback(self._pool.close)
            self._bar = opened.enter_context(closing(Bar(settings.progress)))
            self._opened = opened.pop_all()
        self._walk = Walk(self._pool, self.cores if local else 1)
        self._ledger = Ledger(dataset, metrics, settings.train_scores, self._cache is not self._scratch)
        self._opened.callback(self._ledger.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def keeps(self, candidate: Candidate) -> bool:
        """Whether its fitted model is worth storing: the store outlasts this run, and it holds no text value."""
        raw = self.dataset.text and any(
            prepares_itself(one.steps) for one in candidate.members or [candidate]
        )
        return candidate.cacheable and self._cache is not self._scratch and not raw

    def store(self, candidate: Candidate) -> Store:
        return self._cache if candidate.cacheable else self._scratch

    def model_key(self, candidate: Candidate, fold: Fold) -> str:
        trained = [self._ledger.training_key(fold, days) for days in candidate.windows]
        return digest("model", trained, self.dataset.features.named, candidate.key)

    def evaluate(self, candidates: Iterable[Candidate], folds: Sequence[Fold]) -> None:
        """Fill in `outcomes` for each candidate and fold, fitting only what is not stored."""
        named = {one.name: one for candidate in candidates for one in (*candidate.members, candidate)}

        def unscored() -> list[Pair]:
            return [
                (one, fold)
                for fold in folds
                for one in named.values()
                if (one.name, fold) not in self.outcomes
            ]

        recalls = [
            partial(self._recall, named.values(), fold) for fold in dict.fromkeys(f for _, f in unscored())
        ]
        threads.run(recalls, min(self.cores, len(recalls)))
        self._fit_all([(one, fold) for one, fold in unscored() if not one.members], self._score)
        for blend, fold in unscored():
            self._score(blend, fold, self._blend(blend, fold))

    def _recall(self, candidates: Iterable[Candidate], fold: Fold) -> list[threads.Job]:
        for candidate in candidates:
            if (candidate.name, fold) in self.outcomes:
                continue
            if short := next(filter(None, map(fold.lacks, candidate.windows)), None):
                self.outcomes[candidate.name, fold] = Outcome(failure=short)
            elif outcome := self._ledger.outcome(self.store(candidate), candidate, fold):
                self.outcomes[candidate.name, fold] = outcome
        return []

    def _score(self, candidate: Candidate, fold: Fold, fitted: Fitted) -> None:
        outcome = (
            None if fitted.failure else self._ledger.outcome(self.store(candidate), candidate, fold, fitted)
        )
        self.outcomes[candidate.name, fold] = outcome or Outcome(failure=fitted.failure)

    def _blend(self, blend: Candidate, fold: Fold) -> Fitted:
        outcomes = [self.outcomes.get((member.name, fold), Outcome()) for member in blend.members]
        if failure := next((outcome.failure for outcome in outcomes if outcome.failure), None):
            return Fitted(failure=f"a member failed ({failure})")
        made = blended([self.predictions(member, fold) for member in blend.members])
        return Fitted([made], sum(outcome.seconds for outcome in outcomes))

    def _rows(self, chain: Chain, fold: Fold, days: int | None, targets: Sequence[Any], config: Any) -> State:
        """The training rows that the chain's picker leaves, and the rows to score."""
        rows, matrix = fold.training(days), self.dataset.matrix if chain.raw else self.dataset.tokens
        weight = self.dataset.weights(rows.positions)
        # A byte a label, until the picker has left few of them.
        state = State(rows.positions[:, None], rows.label.view(np.int8), weight, config=config)
        if chain.picker and (state := pass_through(state, chain.picker[0][1])).failure:
            return state
        notes = (*state.notes, *[_KEEPS_TEXT] * bool(chain.raw and self.dataset.text))
        scored = [matrix(self._ledger.rows(*target).positions) for target in targets]
        return replace(
            state, X=matrix(state.X[:, 0]), y=state.y.astype(np.int64), targets=scored, notes=notes
        )

    def _fit_all(self, pairs: Sequence[Pair], receive: Callable[[Candidate, Fold, Fitted], None]) -> None:
        if not pairs:
            return
        trees: dict[tuple[Fold, int | None, str], tuple[Callable[[], State], Node]] = {}
        self._bar.expect(len(pairs))

        def received(candidate: Candidate, fold: Fold, fitted: Fitted) -> None:
            receive(candidate, fold, fitted)
            self._bar.advance()

        # The longest windows go first, since their fits take longest.
        for candidate, fold in sorted(pairs, key=lambda pair: -(pair[0].train_days or 0)):
            if candidate.name not in self._chains:
                self._chains[candidate.name] = Chain.of(
                    candidate.steps, self.dataset.gappy, self.dataset.encode
                )
            chain, days = self._chains[candidate.name], candidate.train_days
            if (start := (fold, days, chain.start)) not in trees:
                targets = self._ledger.targets(candidate, fold)
                trees[start] = partial(self._rows, chain, fold, days, targets, get_config()), Node()
            trees[start][1].add(chain, partial(received, candidate, fold))
        threads.release_memory()
        threads.run(self._walk.jobs(list(trees.values())), self._pool.threads)
        threads.release_memory()
        self.fits += len(pairs)

    def predictions(self, candidate: Candidate, fold: Fold) -> Predictions:
        """The predictions behind a scored fold, made again if the cache has let them go."""
        if stored := self.store(candidate).get_predictions(self._ledger.keys(candidate, fold)[0]):
            return stored[0]
        if candidate.members:
            return blended([self.predictions(member, fold) for member in candidate.members])
        again: list[Fitted] = []
        self._fit_all([(candidate, fold)], lambda _, __, fitted: again.append(fitted))
        if again[0].failure:
            raise RuntimeError(f"{candidate.name} failed when it was fitted again: {again[0].failure}")
        self._ledger.outcome(self.store(candidate), candidate, fold, again[0])
        return again[0].predictions[0]

    def fit(self, candidate: Candidate, fold: Fold) -> Pipeline:
        """A pipeline to keep, without its samplers. It can fill gaps in named columns that had none so far."""
        if candidate.members:
            return Pipeline([("clf", Blend([self.fit(member, fold) for member in candidate.members]))])
        chain = Chain.of(candidate.steps, bool(self.dataset.features.named), self.dataset.encode)
        name, classifier = chain.steps[-1]
        with threads.fitting():
            state = self._rows(chain, fold, candidate.train_days, (), get_config())
            if state.failure:
                raise ValueError(state.failure)
            spread = worth_threads(state, classifier)
            for step in chain.steps[:-1]:
                state = advance(state, *step)
            state = advance(state, name, with_threads(classifier, self.cores if spread else 1), last=True)
        pipeline = Pipeline(list(state.fitted))
        del state
        threads.release_memory()
        if spread:
            pipeline[-1].set_params(n_jobs=classifier.n_jobs)
        forget_requests(pipeline)
        self.fits += 1
        return pipeline
