"""The flags that commands share. None means "not given", so that the config file's value stands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer


def _in(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


_DATA, _FOLDS, _SEARCH, _MACHINE = "Reading the data", "Folds", "Search", "Machine"
Names = list[str] | None


@dataclass(frozen=True)
class ReadFlags:
    column: Annotated[
        Names,
        _in(_DATA, "Name a role's column: time, label, card, terminal, amount, id or label_time. "
            "time=DATE+HOUR joins two. Repeatable.", metavar="ROLE=NAME"),
    ] = None  # fmt: skip
    labels: Annotated[
        Names, _in(_DATA, "A separate feed of chargebacks: id, label time.", metavar="FILES")
    ] = None
    fraud_value: Annotated[str | None, _in(_DATA, "The label that means fraud.")] = None
    blank_labels: Annotated[str | None, _in(_DATA, "unknown (default) or genuine.")] = None
    day_first: Annotated[bool | None, _in(_DATA, "How to read 01/02/2024.", "--day-first/--month-first")] = (
        None
    )
    decimal: Annotated[str | None, _in(_DATA, "The decimal mark: . or ,")] = None
    timezone: Annotated[str | None, _in(_DATA, "The zone whose days count, such as Europe/Brussels.")] = None
    duplicates: Annotated[str | None, _in(_DATA, "For a repeated id: refuse (default) or latest.")] = None
    encoding: Annotated[str | None, _in(_DATA, "The files' text encoding.")] = None
    sheet: Annotated[str | None, _in(_DATA, "The Excel sheet.")] = None
    config: Annotated[
        Path | None, typer.Option(help="A TOML file of settings and grids. Flags win.", metavar="FILE.toml")
    ] = None
    plugin: Annotated[
        Names, typer.Option(help="Import, register and trust your estimators and metrics.", metavar="MODULE")
    ] = None


@dataclass(frozen=True)
class SearchFlags:
    as_of: Annotated[
        str | None,
        _in(_FOLDS, "The midnight to stand at. Default: after the last whole day.", metavar="DATE"),
    ] = None
    delay_days: Annotated[int | None, _in(_FOLDS, "Days until a label is known. Default: 7.")] = None
    n_folds: Annotated[int | None, _in(_FOLDS, "Folds in each stage. Default: 4.")] = None
    train_days: Annotated[int | None, _in(_FOLDS, "Training days of a fold. Default: 7.")] = None
    test_days: Annotated[int | None, _in(_FOLDS, "Test days of a fold. Default: 7.")] = None
    feature: Annotated[
        Names, _in(_SEARCH, "A column or pattern for the model to see. Repeatable.", metavar="NAME")
    ] = None
    exclude: Annotated[Names, _in(_SEARCH, "A column or pattern to leave out.", metavar="NAME")] = None
    allow: Annotated[Names, _in(_SEARCH, "Use a column though it looks like a leak.", metavar="NAME")] = None
    build: Annotated[str | None, _in(_SEARCH, "Features to build: extended (default), handbook or none.")] = (
        None
    )
    metric: Annotated[Names, _in(_SEARCH, "A metric; the first one chooses. Repeatable.", metavar="NAME")] = (
        None
    )
    alert_cost: Annotated[float | None, _in(_SEARCH, "What one alert costs, in the amounts' currency.")] = (
        None
    )
    threshold: Annotated[
        str | None, _in(_SEARCH, "best_f1, least_cost, alerts_per_day=N, or bounds.", metavar="RULE")
    ] = None
    search: Annotated[str | None, _in(_SEARCH, "exhaustive or race.")] = None
    seed: Annotated[int | None, _in(_SEARCH, "For everything that has no seed. Default: 0.")] = None


@dataclass(frozen=True)
class MachineFlags:
    jobs: Annotated[int | None, _in(_MACHINE, "Worker processes. Default: one a core.")] = None
    scheduler: Annotated[str | None, _in(_MACHINE, "Run on this Dask cluster.", metavar="ADDRESS")] = None
    cache: Annotated[
        str | None, _in(_MACHINE, "Where predictions are kept between runs.", metavar="FOLDER")
    ] = None
    no_cache: Annotated[bool, _in(_MACHINE, "Keep no predictions.", "--no-cache")] = False
