"""The TOML config file. It names estimators only by their short names, so it can run no code."""

import datetime as dt
import tomllib
import typing
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from fraudsel.core.errors import InputError, nearest

Listed = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
# A short name, or a table of "name" and fixed parameters.
Estimator = str | dict[str, Any]
FoldKind = Literal["prequential", "stratified", "repeated", "shuffled", "group", "time"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = {key.replace("-", "_"): value for key, value in given.items()}
        if unknown := [key for key in given if key not in cls.model_fields]:
            inner = {
                key: name
                for name, one in reversed(cls.model_fields.items())
                for kind in (one.annotation, *typing.get_args(one.annotation))
                for key in getattr(kind, "model_fields", ())
            }
            place = f"It belongs under [{inner[unknown[0]]}]." if unknown[0] in inner else None
            raise ValueError(
                f"there is no key {unknown[0]!r}. {place or nearest(unknown[0], [*cls.model_fields, *inner])}"
            )
        return given


class Folds(Section):
    kind: FoldKind | None = None
    n_folds: int | None = None
    train_days: int | None = None
    delay_days: int | None = None
    test_days: int | None = None
    repeats: int = 2
    test_share: float = 0.2
    holdout: float | Literal["none"] = 0.2
    groups: str | None = None


class CostMatrix(Section):
    alert: float = 0.0
    false_alert: float = 0.0
    caught: float = 0.0
    missed: float | None = None
    passed: float = 0.0


class GridSection(Section):
    classifier: Estimator
    name: str | None = None
    steps: list[Estimator] = []
    params: dict[str, Any] = {}
    train_days: int | list[int] | None = None
    version: str | None = None


class Study(Section):
    classifier: Estimator
    sampler: Estimator
    steps: list[Estimator] = []
    ratios: list[float] | None = None


class Config(Section):
    columns: dict[str, str | list[str]] = {}
    labels: Listed | None = None
    fraud_value: str | None = None
    blank_labels: str | None = None
    day_first: bool | None = None
    decimal: str | None = None
    timezone: str | None = None
    duplicates: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    as_of: dt.date | str | None = None
    delay_days: int | None = None
    features: Listed | None = None
    exclude: Listed | None = None
    allow: Listed | None = None
    build: str | None = None
    metrics: Listed | None = None
    threshold: str | None = None
    search: str | None = None
    train_scores: bool | None = None
    final: str | None = None
    seed: int | None = None

    jobs: int | None = None
    scheduler: str | None = None
    cache: str | None = None
    cache_gb: float | None = None

    folds: Folds = Folds()
    costs: CostMatrix | None = None
    grids: list[GridSection] = []
    study: Study | None = None


def load(path: Path | None) -> Config:
    """Read a config file. The paths in it start from its own folder."""
    if path is None:
        return Config()
    try:
        config = Config.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(
            f"The config file {path} cannot be read ({error.strerror}). Check the path."
        ) from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"][:3] if "[" not in str(part))
        cause = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(
            f"In {path}{f', at {place}' * bool(place)}: {cause}{'.' * (cause[-1] != '?')}"
        ) from error
    except ValueError as error:
        raise InputError(
            f"{path} is not TOML in UTF-8: {error}. Mend that line, or save it as UTF-8."
        ) from error
    if config.labels:
        config.labels = [str(path.parent / Path(name).expanduser()) for name in config.labels]
    if config.cache and config.cache != "none":
        config.cache = str(path.parent / Path(config.cache).expanduser())
    return config
