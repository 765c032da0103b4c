"""The options that only the weekly job has."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from fraudsel.core.options import Flag, listed
from fraudsel.core.settings import Settings

WEEKLY = "The weekly job"


class WeeklySettings(Settings):
    """What `reselect` takes beside the keywords of `select`."""

    accept_days: Annotated[list[Any], BeforeValidator(listed), Flag(WEEKLY, "--accept-day", "DATE")] = []
    """Days that really were quiet. The project remembers them."""
    fresh: Annotated[bool, Flag(WEEKLY, "--fresh")] = False
    """Choose as in a first week, without the champion's advantage."""
