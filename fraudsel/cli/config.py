"""The TOML config file. It names estimators only by their short names, so it can run no code."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, model_validator

from fraudsel.cli.flags import flags_of
from fraudsel.core.errors import InputError, nearest
from fraudsel.core.options import Flag, Names, Options, listed
from fraudsel.core.roles import ROLES
from fraudsel.core.schema import ReadOptions
from fraudsel.core.weekly_settings import BacktestSettings, WeeklySettings

# A short name, or a table of "name" and fixed parameters.
Estimator = str | dict[str, Any]
_PANEL = "Reading the data"
_ROLE_HELP = f"Name a role's column: {', '.join(ROLES)}. time=DATE+HOUR joins two."
_PATHS = ("labels", "cache", "rates")


def _keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


def _refuse_unknown(table: dict[str, Any], known: Collection[str]) -> None:
    if unknown := [key for key in table if key not in known]:
        raise InputError(f"There is no key {unknown[0]!r}. {nearest(unknown[0], known)}")


class Inputs(ReadOptions):
    """The arguments of `read_transactions` that a command takes."""

    columns: Annotated[
        dict[str, str | list[str]],
        BeforeValidator(_keys),
        Flag(_PANEL, "--column", "ROLE=NAME", help=_ROLE_HELP),
    ] = {}
    labels: Annotated[Names, Flag(_PANEL, metavar="FILES")] = []
    """A separate feed of chargebacks: id, label time and optionally label."""


class Section(Options):
    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            _refuse_unknown(given := _keys(given), cls.model_fields)
        return given


class Folds(Section):
    """The keys of [folds] that choose a splitter. Any setting may stand there too."""

    kind: Literal["prequential", "stratified", "repeated", "shuffled", "group", "time"] | None = None
    repeats: int = 2
    test_share: float = 0.2


class GridSection(Section):
    classifier: Estimator
    name: str | None = None
    steps: list[Estimator] = []
    params: dict[str, Any] = {}
    train_days: int | list[int] | None = None
    version: str | None = None


class StudySection(Section):
    classifier: Estimator
    sampler: Estimator
    steps: list[Estimator] = []
    ratios: list[float] | None = None


class Config(Section):
    """``options`` holds every key that is a field of `Inputs` or of the settings."""

    options: dict[str, Any] = {}
    folds: Folds = Folds()
    grids: list[GridSection] = []
    study: StudySection | None = None


def _sorted_out(table: dict[str, Any], folder: Path) -> Config:
    """A key is a field's name, or its flag's. Trust comes from --plugin alone."""
    groups = (Inputs, WeeklySettings, BacktestSettings)
    spelt = {
        one.name[2:].replace("-", "_"): one.field
        for group in groups
        for one in flags_of(group)
        if not one.flag.key
    }
    spelt = {key: name for key, name in spelt.items() if "/" not in key}
    spelt |= {name: name for group in groups for name in group.model_fields if name != "trusted"}
    sections: dict[str, Any] = {
        name: table.pop(name) for name in ("folds", "grids", "study") if name in table
    }
    if isinstance(sections.get("folds"), dict):
        folds = _keys(sections["folds"])
        sections["folds"] = {key: folds.pop(key) for key in Folds.model_fields if key in folds}
        _refuse_unknown(folds, [*spelt, *Folds.model_fields])
        table = folds | table
    if misplaced := [key for key in table if key in Folds.model_fields]:
        raise InputError(f"The key {misplaced[0]!r} belongs under [folds].")
    _refuse_unknown(table, [*spelt, "folds", "grids", "study"])
    options = {spelt[key]: value for key, value in table.items()}
    for name in _PATHS:
        if isinstance(given := options.get(name), str | list) and given != "none":
            paths = [str(folder / Path(str(one)).expanduser()) for one in listed(given)]
            options[name] = paths if isinstance(given, list) else paths[0]
    return Config.of({"options": options, **sections})


def load(path: Path | None) -> Config:
    """Read a config file. The paths in it start from its own folder."""
    if path is None:
        return Config()
    try:
        return _sorted_out(_keys(tomllib.loads(path.read_text(encoding="utf-8-sig"))), path.parent)
    except OSError as error:
        raise InputError(
            f"The config file {path} cannot be read ({error.strerror}). Check the path."
        ) from error
    except InputError as error:
        raise InputError(f"In {path}: {error}") from None
    except ValueError as error:
        raise InputError(
            f"{path} is not TOML in UTF-8: {error}. Mend that line, or save it as UTF-8."
        ) from error
