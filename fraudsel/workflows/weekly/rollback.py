"""Going back to an earlier week's model. The one step that counts is the replacement of ``project.json``."""

import datetime as dt
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fraudsel.core import clock
from fraudsel.core.clock import Day
from fraudsel.core.errors import InputError
from fraudsel.core.words import some
from fraudsel.store import pipelines, projects
from fraudsel.store.projects import Week
from fraudsel.store.runs import read_run
from fraudsel.workflows.run import Run
from fraudsel.workflows.weekly.standing import in_use, succession

# A project whose latest week is older than this is replaying the past, where today's date means nothing.
_LIVE_DAYS = 45


def _choices(folder: Path, history: Sequence[Week]) -> str:
    promoted = {week.run for week in history if week.verdict != "hold"}
    others = promoted - {week.run for week in succession(history)[-1:]}
    kept = sorted((Path(run).name for run in others if (folder / run).is_dir()), reverse=True)
    return f"--to can name: {some(kept, 8)}." if kept else "The project holds no other model that was in use."


def _target(folder: Path, history: Sequence[Week], to: Day | None) -> Week:
    if to is None:
        if len(line := succession(history)) < 2:
            raise InputError(f"There is no earlier model to go back to. {_choices(folder, history)}")
        return line[-2]
    runs = [week for week in history if week.verdict != "rollback"]
    name = str(to) if "-r" in str(to) else str(clock.midnight(to, "to"))
    named = [week for week in runs if name in (week.week, week.as_of, Path(week.run).name)]
    if not named:
        raise InputError(f"The project has no week {name}. {_choices(folder, history)}")
    if not (promoted := [week for week in named if week.verdict != "hold"]):
        raise InputError(f"The model of {name} was held, and never in use. {_choices(folder, history)}")
    if promoted[-1] is in_use(history):
        raise InputError(f"The model of {name} is in use already. {_choices(folder, history)}")
    return promoted[-1]


def _whole_run(folder: Path, history: Sequence[Week], week: Week) -> Run:
    """Its run, if its model loads. One made of the user's classes is only read through, which needs no trust."""
    try:
        results, stored = read_run(folder / week.run)
        run = Run(results, stored)
        _ = pipelines.own_types(stored.data) if stored and stored.own_types else run.model
    except InputError as error:
        why = f"cannot be used: {error}" if (folder / week.run).is_dir() else "has been deleted."
        raise InputError(f"The model of {week.as_of} {why} {_choices(folder, history)}") from error
    return run


def _first_day(latest_as_of: str) -> str:
    """The day from which the earlier model counts as in use."""
    today = dt.datetime.now().astimezone().date()
    live = 0 < (today - dt.date.fromisoformat(latest_as_of)).days <= _LIVE_DAYS
    return str(today) if live else latest_as_of


def roll_back(folder: Path, to: Day | None) -> Run:
    with projects.locked(folder):
        state = projects.read_state(folder)
        target = _target(folder, state.history, to)
        run, last, left = _whole_run(folder, state.history, target), state.history[-1], in_use(state.history)
        assert left
        line = target.replace(
            verdict="rollback",
            week=last.week,
            revision=last.revision,
            as_of=_first_day(last.as_of),
            model_as_of=target.as_of,
            forced=False,
            reason=f"Rolled back from the model of {Path(left.run).name} to that of {Path(target.run).name}.",
        )
        projects.write_state(folder, state.replace(history=[*state.history, line]))
        # The rollback is done. An error here would invite a second one, a week further back.
        with suppress(OSError):
            projects.publish(folder, line)
        return run
