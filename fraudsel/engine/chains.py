"""Candidates' steps as a tree, so that a run of steps that several begin with is fitted once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Protocol

from fraudsel.engine.fitting import Fitted, State
from fraudsel.engine.threads import Job
from fraudsel.estimators.ensembles import can_spread, size_of
from fraudsel.estimators.kinds import LIGHTGBM, is_a, kind_of, parts_of
from fraudsel.estimators.prepare import arrange, prepares_itself
from fraudsel.estimators.recipe import Steps, as_key, to_recipe

# Below this many training values, a booster's threads spend longer waiting for each other than they save.
_CELLS_FOR_THREADS = 500_000


@dataclass(frozen=True)
class Chain:
    """A candidate's steps as they are fitted. ``raw`` says that they read text as it is, not as tokens.

    The ``picker`` is a leading random undersampler. It looks only at labels, so it runs before any row is copied.
    """

    picker: Steps
    steps: Steps
    raw: bool

    @classmethod
    def of(cls, steps: Steps, gappy: bool, encode: bool) -> Chain:
        raw, steps = encode and prepares_itself(steps), arrange(steps, gappy, encode)
        picks = int(kind_of(steps[0][1]) == "imblearn.RandomUnderSampler")
        return cls(steps[:picks], steps[picks:], raw)

    @cached_property
    def size(self) -> int | None:
        return size_of(self.steps[-1][1])

    @cached_property
    def start(self) -> str:
        """Equal for chains that start from the same rows of a window."""
        return as_key([self.raw, *(to_recipe(step) for _, step in self.picker)])

    @cached_property
    def keys(self) -> list[str]:
        """One per step. Chains share work for as long as their keys agree."""
        recipes = [to_recipe(step) for _, step in self.steps]
        if self.size:
            recipes[-1]["params"]["n_estimators"] = "any"
        return [as_key([recipe, recipe is recipes[-1]]) for recipe in recipes]


@dataclass
class Node:
    """A step and those after it. A classifier has ``ends`` instead: each size, and who waits for it."""

    key: str = ""
    step: Any = None
    after: dict[str, Node] = field(default_factory=dict)
    ends: list[tuple[int | None, Callable[[Fitted], None]]] = field(default_factory=list)

    def add(self, chain: Chain, receive: Callable[[Fitted], None]) -> None:
        node = self
        for key, (_, step) in zip(chain.keys, chain.steps, strict=True):
            node = node.after.setdefault(key, Node(node.key + key, step))
        if all((chain.size or 0) > (size or 0) for size, _ in node.ends):
            node.step = chain.steps[-1][1]
        node.ends.append((chain.size, receive))

    def classifiers(self) -> Iterator[Node]:
        yield from (
            [self] if self.ends else (leaf for node in self.after.values() for leaf in node.classifiers())
        )


class Pool(Protocol):
    """Where steps are fitted. It holds rows in a form of its own, and is called from ``threads`` threads."""

    @property
    def threads(self) -> int: ...
    def hold(self, state: State) -> Any: ...
    def advance(self, rows: Any, node: Node) -> Any: ...
    def finish(self, rows: Any, node: Node, threads: int) -> list[Fitted]: ...
    def close(self) -> None: ...


def worth_threads(state: State, classifier: Any) -> bool:
    """Whether it may use several, and is large enough. A forest's trees do not wait for each other, so any is."""
    small = is_a(classifier, LIGHTGBM) and (state.X is None or state.X.size < _CELLS_FOR_THREADS)
    return not small and can_spread(classifier)


class Walk:
    """Turns trees into jobs, in such a way that the cores finish together.

    The steps that took longest on earlier folds go first. The last forests get every core, and a few boosters
    share them out. LightGBM keeps one thread count for the whole process, and crashes if a fit beside it sets
    another, so the boosters of one call all get the same.
    """

    def __init__(self, pool: Pool, cores: int) -> None:
        self._pool, self._cores, self._seconds = pool, cores, dict[str, float]()
        self._unstarted: list[Any] = []
        self._booster_threads = 1

    def jobs(self, trees: Sequence[tuple[Callable[[], State], Node]]) -> list[Job]:
        """For each tree, a job that makes its rows and returns the jobs of its first steps."""
        self._unstarted = fits = [leaf.step for _, root in trees for leaf in root.classifiers()]
        boosters = (one for one in fits if any(is_a(part, LIGHTGBM) for part in parts_of(one)))
        share = self._cores // len(fits)
        self._booster_threads = share if share > 1 and all(map(can_spread, boosters)) else 1
        return [partial(self._start, make, root) for make, root in trees]

    def _start(self, make: Callable[[], State], root: Node) -> list[Job]:
        state = make()
        if self._booster_threads == self._cores > 1 and not worth_threads(state, self._unstarted[0]):
            self._booster_threads = 1  # It is the only fit, so no other has to agree.
        return self._next(self._pool.hold(state), root)

    def _longest(self, node: Node) -> float:
        return max(self._seconds.get(leaf.key, float("inf")) for leaf in node.classifiers())

    def _next(self, rows: Any, parent: Node) -> list[Job]:
        nodes = sorted(parent.after.values(), key=self._longest, reverse=True)
        return [partial(self._fit, rows, node) for node in nodes]

    def _threads(self, classifier: Any) -> int:
        self._unstarted.pop()
        if kind_of(classifier) == LIGHTGBM:
            return self._booster_threads
        return self._cores if len(self._unstarted) < self._cores and can_spread(classifier) else 1

    def _fit(self, rows: Any, node: Node) -> list[Job]:
        if not node.ends:
            return self._next(self._pool.advance(rows, node), node)
        results = self._pool.finish(rows, node, self._threads(node.step))
        self._seconds[node.key] = max(fitted.seconds for fitted in results)
        for (_, receive), fitted in zip(node.ends, results, strict=True):
            receive(fitted)
        return []
