"""What to search: grids, and the candidates that they spell out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
lazy from imblearn.pipeline import Pipeline as SamplingPipeline

from fraudsel.core.errors import InputError, nearest, whole_number
from fraudsel.engine.candidate import Candidate
from fraudsel.estimators.aliases import spelt_once
from fraudsel.estimators.kinds import LIGHTGBM, XGBOOST, is_a, kind_of, parts_of
from fraudsel.estimators.names import check_parameter
from fraudsel.estimators.recipe import Steps, as_key, from_recipe, spell, to_recipe
from fraudsel.folds import ALL_HISTORY

MAX_CANDIDATES = 10_000


@dataclass(frozen=True, eq=False)
class Grid:
    """A classifier (step ``"clf"``), the ``steps`` before it, and the parameter values to try.

    ``train_days`` searches the length of the training window too. Code of your own is cached only
    under a ``version``, which you change whenever the code changes.

    >>> from imblearn.over_sampling import SMOTE
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> grid = Grid(
    ...     DecisionTreeClassifier(max_depth=5),
    ...     {"sampler__sampling_strategy": [0.1, 1.0]},
    ...     steps=[("sampler", SMOTE())],
    ... )
    >>> [candidate.name for candidate in expand([grid], seed=0)][0]
    'SMOTE(sampling_strategy=0.1) + DecisionTreeClassifier(max_depth=5)'
    """

    estimator: Any
    params: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    _: KW_ONLY
    steps: Sequence[Any] = ()
    name: str | None = None
    train_days: int | Sequence[int | None] | None = None
    version: str | int | None = None

    def pipeline(self) -> Any:
        """The grid's steps and classifier as a plain imblearn pipeline."""
        return SamplingPipeline(self._named_steps())

    def _named_steps(self) -> Steps:
        steps = [
            step if isinstance(step, tuple | list) else (f"step{i}", step)
            for i, step in enumerate(self.steps)
        ]
        last = getattr(self.estimator, "steps", [("clf", self.estimator)])
        for name, step in [*steps, *last]:
            if isinstance(step, type) or not (step in (None, "passthrough") or hasattr(step, "get_params")):
                raise InputError(f"The step {name!r} is {step!r}. Give an estimator object, such as SMOTE().")
        named = [(name, step) for name, step in [*steps, *last]]
        if len(dict(named)) < len(named):
            raise InputError(f"The steps are named {[name for name, _ in named]}. Give each its own name.")
        return named

    @property
    def windows(self) -> list[int | None]:
        days = list(self.train_days) if isinstance(self.train_days, Iterable) else [self.train_days]
        return [None if value is None else whole_number("train_days", value) for value in days] or [None]

    @property
    def settings(self) -> Any:
        try:
            return ParameterGrid(self.params or {})
        except (TypeError, ValueError) as error:
            raise InputError(f"The grid's params must map each name to a list of values. {error}") from error


def _ready(step: Any, seed: int) -> Any:
    """Seed what has no seed, and keep to one quiet thread: the engine supplies the parallelism."""
    params, changes = step.get_params(), {}
    for name, value in params.items():
        owner, _, last = name.rpartition("__")
        if last == "random_state" and value is None:
            changes[name] = seed
        elif last == "n_jobs" and (value is not None or is_a(params.get(owner, step), LIGHTGBM, XGBOOST)):
            changes[name] = 1
        elif (
            hasattr(value, "split")
            and getattr(value, "shuffle", True)
            and getattr(value, "random_state", 0) is None
        ):
            value.random_state = seed
    for part in parts_of(step):
        if kind_of(part) == LIGHTGBM and not {"verbose", "verbosity"} & part.get_params().keys():
            part.set_params(verbose=-1)  # From a thread it would write straight to standard output.
    return step.set_params(**changes) if changes else step


def _check_boosters(pipeline: Any, searched: Iterable[str]) -> None:
    """Make each searched parameter of a booster take effect, or refuse it. They accept any name."""
    for path, step in pipeline.get_params().items():
        if is_a(step, LIGHTGBM, XGBOOST):
            names = [key.rpartition("__")[2] for key in searched if key.rpartition("__")[0] == path]
            for name in names:
                check_parameter(type(step), name)
            pipeline.set_params(**{path: spelt_once(step, names)})


def _gives_score(classifier: Any) -> bool:
    """One that is made of others, such as a stack, may show its methods only once it is fitted."""
    made_of_others = any(hasattr(part, "fit") for part in parts_of(classifier) if part is not classifier)
    shown = type(classifier) if made_of_others else classifier
    return any(
        hasattr(one, name) for one in (classifier, shown) for name in ("predict_proba", "decision_function")
    )


def _set(base: Any, params: dict[str, Any]) -> Steps:
    last = base.steps[-1][0]
    full = {key if key.split("__")[0] in base.named_steps or "__" in key else f"{last}__{key}": value
            for key, value in params.items()}  # fmt: skip
    try:
        pipeline = clone(base).set_params(**clone(full, safe=False))
    except (ValueError, AttributeError) as error:
        known = base.get_params()
        wrong = next((key for key in full if key not in known), None)
        raise InputError(
            f"The grid has no parameter {wrong!r}. {nearest(wrong, known)}" if wrong else str(error)
        ) from error
    _check_boosters(pipeline, full)
    steps = [(name, step) for name, step in pipeline.steps if step not in (None, "passthrough")]
    if not steps or not _gives_score(steps[-1][1]):
        raise InputError(
            f"{pipeline.steps[-1][1]!r} gives no score. Use a classifier with predict_proba or decision_function."
        )
    return steps


def _candidates(grid: Grid, seed: int) -> Iterator[Candidate]:
    base, settings, windows = Pipeline(grid._named_steps()), list(grid.settings), grid.windows
    if any("train_days" in params for params in settings):
        raise InputError(
            "train_days is not a parameter of a step. Give it to the grid itself, beside params."
        )
    family = grid.name or " + ".join(
        type(step).__name__ for _, step in base.steps if hasattr(step, "get_params")
    )
    rows = [
        {**params, **({} if days is None else {"train_days": days})}
        for days in windows
        for params in settings
    ]
    for row in rows:
        days = row.get("train_days")
        steps = _set(base, {key: value for key, value in row.items() if key != "train_days"})
        name = " + ".join(spell(to_recipe(step)) for _, step in steps)
        name += " on all history" if days == ALL_HISTORY else f" on {days} days" if days else ""
        ready = [(step_name, _ready(step, seed)) for step_name, step in steps]
        yield Candidate(name, family, row, ready, days, version=grid.version)


def _varied(rows: Sequence[dict[str, Any]]) -> tuple[str, ...]:
    """The parameters that differ within a family: the grids of one name."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return tuple(key for key in keys if len({as_key(to_recipe(row.get(key))) for row in rows}) > 1)


def expand(grids: Sequence[Grid], seed: int) -> list[Candidate]:
    """Every candidate, in the grids' order. A recipe that two grids share has one name, and is fitted once."""
    if (count := sum(grid.settings.__len__() * len(grid.windows) for grid in grids)) > MAX_CANDIDATES:
        raise InputError(
            f"The grids hold {count:,} candidates, and the limit is {MAX_CANDIDATES:,}. List fewer values."
        )
    listed = [candidate for grid in grids for candidate in _candidates(grid, seed)]
    varied = {
        family: _varied([c.params for c in listed if c.grid == family]) for family in {c.grid for c in listed}
    }
    found, keys_by_name = [], dict[str, list[str]]()
    for candidate in listed:
        keys = keys_by_name.setdefault(candidate.name, [])
        if candidate.key not in keys:
            keys.append(candidate.key)
        rank = keys.index(candidate.key)
        name = f"{candidate.name} #{rank + 1}" if rank else candidate.name
        found.append(replace(candidate, name=name, varied=varied[candidate.grid]))
    return found


def rebuild(
    name: str, grid: str, params: dict[str, Any], recipe: dict[str, Any], trusted: Iterable[Any]
) -> Candidate:
    """A stored candidate, ready to be fitted again."""
    if members := recipe.get("members"):
        trusted = list(trusted)
        return Candidate.blend([rebuild(one["name"], one["grid"], {}, one, trusted) for one in members])
    steps = [(step_name, _ready(step, 0)) for step_name, step in from_recipe(recipe["steps"], trusted)]
    return Candidate(name, grid, params, steps, recipe["train_days"], version=recipe["version"])
