"""A run's record. ``run.info`` and ``run.json`` are this, as plain data."""

from functools import cached_property
from typing import Any

from pydantic import ConfigDict, Field, SerializerFunctionWrapHandler, field_serializer

from fraudsel.core.findings import Finding
from fraudsel.core.options import Record
from fraudsel.core.schema import Schema
from fraudsel.core.settings import Machine, Settings
from fraudsel.estimators.recipe import from_recipe, paths_in, spell
from fraudsel.features import FeatureSet
from fraudsel.model.calibration import Calibration
from fraudsel.model.drift import Drift
from fraudsel.model.policy import Policy
from fraudsel.model.spec import FoldRecord, ModelSpec
from fraudsel.model.tally import Tally
from fraudsel.results.case import Case
from fraudsel.results.weekly import Weekly
from fraudsel.search.records import Discovery

FORMAT = 2


class Entry(Record):
    """A candidate and what became of it. ``name`` is made of its recipe, and ``label`` is the short form."""

    model_config = ConfigDict(populate_by_name=True)

    name: str
    grid: str
    param_recipes: dict[str, Any] = Field(alias="params")
    varied: list[str]
    recipe: dict[str, Any]
    seconds: float | None = None
    failure: str | None = None
    dropped_after: int | None = None

    @cached_property
    def params(self) -> dict[str, Any]:
        """Its values in the grid. An object among them is spelt as it would be typed."""
        return {
            key: spell(recipe) if any(paths_in(recipe)) else from_recipe(recipe)
            for key, recipe in self.param_recipes.items()
        }

    @property
    def summary(self) -> Any:
        """The values that set it apart in its grid."""
        values = [self.params[key] for key in self.varied if key in self.params]
        return values[0] if len(values) == 1 else "/".join(map(str, values))

    @property
    def label(self) -> str:
        shown = [
            f"{key.removeprefix('clf__')}={self.params[key]}" for key in self.varied if key in self.params
        ]
        return f"{self.grid} ({', '.join(shown)})" if shown else self.grid

    @property
    def status(self) -> str:
        if self.failure:
            return f"failed: {self.failure}"
        count = self.dropped_after
        return f"dropped after {count} validation fold{'s' * (count != 1)}" if count else "scored"


class MetricRecord(Record):
    name: str
    title: str
    greater_is_better: bool


class DataRecord(Schema):
    """How the rows were read, and how many the search used. ``fingerprint`` is a digest of their content."""

    fingerprint: str
    rows: int
    frauds: int
    first: str | None = None
    last: str | None = None
    daily_rows: list[int] = []
    daily_frauds: list[int] = []


class FoldThreshold(Record):
    raw_threshold: float
    met: bool


class Decision(Policy):
    """The policy and the calibration learnt on the validation folds, and what they achieved on each stage."""

    calibration: Calibration
    by_fold: list[FoldThreshold]
    validation: Tally
    test: Tally | None = None


class RunRecord(Case):
    """Everything about a run but its two tables and its fitted pipelines."""

    format: int = FORMAT
    best: str
    test: dict[str, float]
    """The winner's mean on each metric. One that counts alerts, probabilities or money takes the stored model's."""
    validation: dict[str, float]
    optimistic: bool
    as_of: str | None
    delay_days: int | None
    maturity_days: int | None
    unreported_share: float | None
    findings: list[Finding] = []
    """Worst first."""
    notes: list[str] = []
    """The findings that were made on the way, rather than from the results, as sentences."""
    settings: Settings
    metrics: list[MetricRecord]
    folds: list[FoldRecord]
    overlap: float = 0.0
    """How far the validation folds reuse rows, which widens the margin of a tie."""
    features: list[str]
    feature_set: FeatureSet
    entities: dict[str, list[str]] = {}
    discovery: Discovery | None = None
    unused_columns: list[str]
    versions: dict[str, str]
    data: DataRecord
    candidates: list[Entry]
    trials: int | None = None
    """How many candidates the budget bought. As a setting, it repeats the search exactly."""
    fits: int
    decision: Decision
    model: ModelSpec | None = None
    importance: dict[str, float] | None = None
    drift: Drift | None = None
    vote_test: dict[str, float] | None = None
    weekly: Weekly | None = None

    @field_serializer("settings", mode="wrap")
    def _without_the_machine(self, settings: Settings, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in dump(settings).items() if name not in Machine.model_fields}

    def plain(self) -> dict[str, Any]:
        """As JSON's types. A run outside a project has no key "weekly"."""
        absent = {name for name in ("weekly", "vote_test") if getattr(self, name) is None}
        return self.model_dump(mode="json", by_alias=True, exclude=absent)
