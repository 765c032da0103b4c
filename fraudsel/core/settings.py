"""Every option of a selection, once: its type, default, bounds and help."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from fraudsel.core.costs import Costs
from fraudsel.core.errors import MAX_DAYS, InputError
from fraudsel.core.options import Flag, Names, Options, listed
from fraudsel.core.window import Window
lazy from fraudsel.core.clock import midnight

FOLDS, FEATURES, SEARCH, DECISIONS, MACHINE = "Folds", "Features", "Search", "Decisions", "Machine"
_ALERT_COST = Flag(
    DECISIONS, "--alert-cost", "COST", "alert", "What one alert costs, in the amounts' currency."
)
_DECLINE_COST = Flag(
    DECISIONS, "--false-decline-cost", "COST", "false_decline", "What declining a genuine payment costs."
)


def _day(value: Any, info: Any) -> str | None:
    return None if value is None else str(midnight(value, info.field_name))


def _costs(value: Any) -> Any:
    if not isinstance(value, Costs | dict | None):
        raise InputError(f"costs is {value!r}. Give a Costs, such as fs.Costs(alert=5).")
    return value


def _parts(value: Any) -> Any:
    return [part.strip() for part in value.split("+")] if isinstance(value, str) else value


def _folder(value: Any) -> Any:
    if not isinstance(value, str | os.PathLike | None):
        raise InputError(f"{value!r} is not a folder. Give its path, or None.")
    return os.fspath(value) if value else None


Days = Annotated[int | None, Field(ge=1, le=MAX_DAYS)]


class Machine(Options):
    """Where and how fast the work runs. None of this changes a result, so none of it is stored."""

    n_jobs: Annotated[int | None, Flag(MACHINE, "--jobs")] = -1
    """The cores to use; -1 is all of them."""
    scheduler: Annotated[Any, Flag(MACHINE, metavar="ADDRESS")] = None
    """Run the fits on a Dask cluster: its address, or a client."""
    cache: Annotated[str | Path | None, BeforeValidator(_folder), Flag(MACHINE, metavar="FOLDER")] = None
    """A folder that keeps predictions between runs. The commands use the project's, else the user's."""
    cache_gb: Annotated[float, Field(ge=0), Flag(MACHINE, metavar="GB")] = 2.0
    """The cache's size; 0 keeps nothing."""
    isolate: bool = False
    """Run your own estimators in a worker process even with one job, so that a crash fails only its candidate."""
    mlflow: Annotated[str | None, Flag(MACHINE, metavar="URI")] = None
    """Also log the run to this MLflow store: its settings, figures, report and model."""
    progress: bool | None = None
    """Show a progress bar. By default it shows in terminals and notebooks."""


class Settings(Machine):
    """The keywords of `select`, which are also the keys of a config file and the commands' flags."""

    cv: Any = None
    """A `PrequentialSplit` (the default for dated data) or any scikit-learn splitter (5 stratified folds)."""
    as_of: Annotated[Any, BeforeValidator(_day), Flag(FOLDS, metavar="DATE")] = None
    """The midnight to stand at. By default, the one after the last whole day."""
    delay_days: Annotated[int | None, Field(ge=0, le=MAX_DAYS), Flag(FOLDS)] = None
    """The days until a label is known: 7, unless the splitter says otherwise."""
    n_folds: Annotated[Days, Flag(FOLDS)] = None
    """The folds in each stage: 4 dated ones, or 5 undated."""
    train_days: Annotated[Days, Flag(FOLDS)] = None
    """A dated fold's training days: 7. The portfolio also tries longer windows."""
    test_days: Annotated[Days, Flag(FOLDS)] = None
    """A dated fold's test days: 7."""
    holdout: Any = 0.2
    """The test stage of a scikit-learn splitter: a share, a splitter or None."""
    groups: str | None = None
    """The column whose rows an undated split keeps together; for a group splitter, the card by default."""
    block_cards: Annotated[bool | None, Flag(FOLDS)] = None
    """Leave cards with a known fraud out of later test days. By default, unless they plainly go on paying."""

    build: Annotated[Literal["extended", "handbook"] | None, Flag(FEATURES)] = "extended"
    """The set of features to build."""
    features: Annotated[Names, Flag(FEATURES, "--feature", "NAME")] = []
    """Columns or patterns for the model to see; * is every column with no role."""
    exclude: Annotated[Names, Flag(FEATURES, metavar="NAME")] = []
    """Columns, built features or patterns to leave out."""
    allow: Annotated[Names, Flag(FEATURES, metavar="NAME")] = []
    """Columns to use though they look filled in after the fraud was known."""
    entities: Annotated[
        dict[str, Annotated[Names, BeforeValidator(_parts)]], Flag(FEATURES, "--entity", "NAME=COLUMN+COLUMN")
    ] = {}
    """Things with a history of their own, such as a device: a name, and the columns that identify one."""
    discover: Annotated[bool, Flag(FEATURES)] = True
    """Look for further entities among the roles and the named columns."""
    windows: Annotated[list[Window], BeforeValidator(listed)] = []
    """Aggregates of your own over an entity's last days."""

    metrics: Annotated[list[Any] | None, BeforeValidator(lambda value: value if value is None else listed(value)),
                       Flag(SEARCH, "--metric", "NAME")] = None  # fmt: skip
    """Names or functions; the first one chooses. By default average precision, AUC and card precision@100."""
    search: Annotated[Literal["exhaustive", "race"] | None, Flag(SEARCH)] = None
    """By default your grids are searched exhaustively, and the portfolio is raced."""
    budget: Annotated[float | None, Field(gt=0, le=7 * 86_400), Flag(SEARCH, metavar="SECONDS")] = None
    """Seconds for the whole job. More buy further candidates; too few shorten the portfolio, or your grids."""
    trials: Annotated[int | None, Field(ge=1, le=5000), Flag(SEARCH)] = None
    """The number of candidates to try, in place of a budget: it repeats a budgeted run exactly."""
    train_scores: Annotated[bool, Flag(SEARCH)] = False
    """Also score the training rows of the validation folds, to show overfitting."""
    final: Annotated[Literal["refit", "vote"], Flag(SEARCH)] = "refit"
    """Fit the winner on the latest rows, or average its validation folds' models."""
    refit: bool = True
    """False leaves the final model out."""
    seed: Annotated[int, Field(ge=0, lt=2**31), Flag(SEARCH)] = 0
    """For every estimator and splitter that has none."""

    costs: Annotated[Costs | None, BeforeValidator(_costs), _ALERT_COST, _DECLINE_COST] = None
    """A `Costs`, for the metrics "cost" and "savings", the alerts and the actions."""
    threshold: Annotated[str | None, Flag(DECISIONS, metavar="RULE")] = None
    """best_f1, least_cost, alerts_per_day=N, or bounds such as recall>0.8. By default least_cost with costs."""
    reviews_per_day: Annotated[float | None, Field(ge=0), Flag(DECISIONS, metavar="N")] = None
    """How many payments the team can review in a day."""
    baselines: Annotated[Names, Flag(DECISIONS, "--baseline", "NAME")] = []
    """Columns that hold today's score or rules, to compare the model with. They are not features."""
    segments: Annotated[Names, Flag(DECISIONS, "--segment", "NAME")] = []
    """Columns, such as the country, by whose values the figures are broken down."""
