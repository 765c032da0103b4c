"""The options that only the weekly job and its backtest have."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, FiniteFloat

from fraudsel.core.options import Flag, listed
from fraudsel.core.settings import Days, Settings

WEEKLY, GATE = "The weekly job", "The gate"


class GateSettings(Settings):
    """What a week's model must pass before it is put to use."""

    gate: Annotated[bool, Flag(GATE)] = True
    """Hold back a week's model that fails a check."""
    floors: Annotated[dict[str, FiniteFloat], Flag(GATE, "--floor", "NAME=VALUE")] = {}
    """The least that a metric, or alerts_per_day, may be."""
    ceilings: Annotated[dict[str, FiniteFloat], Flag(GATE, "--ceiling", "NAME=VALUE")] = {}
    """The most that a metric, or alerts_per_day, may be."""
    beat_baselines: Annotated[bool, Flag(GATE)] = False
    """Hold back a model that is not ahead of every baseline in the first metric."""


class WeeklySettings(GateSettings):
    """What `reselect` takes beside the keywords of `select`."""

    accept_days: Annotated[list[Any], BeforeValidator(listed), Flag(WEEKLY, "--accept-day", "DATE")] = []
    """Days that really were quiet. The project remembers them."""
    fresh: Annotated[bool, Flag(WEEKLY)] = False
    """Choose as in a first week, without the champion's advantage."""
    force: Annotated[bool, Flag(WEEKLY)] = False
    """Put the week's model to use even if it fails the gate. The history says so."""
    keep_weeks: Annotated[int | None, Field(ge=1), Flag(WEEKLY)] = None
    """Delete the runs of all but this many latest weeks. The model in use and the history stay."""
    trusted: Annotated[list[Any], BeforeValidator(listed)] = []
    """Classes of your own that a stored model uses, and that have left the grids."""


class BacktestSettings(GateSettings):
    """What `backtest` takes beside the keywords of `select`."""

    weeks: Annotated[Days, Flag(WEEKLY)] = None
    """Replay only the latest weeks. By default, all that the data allows."""
