"""The weekly job."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import clock
from fraudsel.core.arrays import digest
from fraudsel.core.clock import DAY
from fraudsel.core.errors import InputError
from fraudsel.core.files import StrPath
from fraudsel.core.weekly_settings import WeeklySettings
from fraudsel.engine.cache import library_versions
from fraudsel.engine.candidate import Candidate
from fraudsel.estimators.recipe import own_objects
from fraudsel.folds import Timeline
from fraudsel.folds.health import accepted_days, check_days_delivered, check_labels_arrive
from fraudsel.store import projects
from fraudsel.store.projects import Week
from fraudsel.workflows import describe
from fraudsel.workflows.keywords import takes_project_and
from fraudsel.workflows.run import Run
from fraudsel.workflows.selection import stored_winner
from fraudsel.workflows.setup import Grids, as_grids, dated_inputs, days_read, prepare
from fraudsel.workflows.weekly.contest import AFRESH, run_week
from fraudsel.workflows.weekly.project import Project


@dataclass(frozen=True)
class Reselection:
    """A week's outcome. ``verdict`` is "first", "keep" or "switch"; ``fits`` counts models not taken from the cache."""

    as_of: str
    verdict: str
    champion: str
    reason: str
    fits: int
    revision: int
    folder: Path
    run: Run

    def to_dict(self) -> dict[str, Any]:
        plain = {
            name: getattr(self, name)
            for name in ("as_of", "verdict", "champion", "fits", "revision", "reason")
        }
        return plain | {"run": str(self.folder.resolve()), "findings": self.run.info["findings"]}


def _reselection(project: Project, week: Week, run: Run, fits: int) -> Reselection:
    projects.publish(project.folder, project.weeks[-1])
    assert run.record.weekly
    reason, folder = run.record.weekly.reason, project.folder / week.run
    return Reselection(week.as_of, week.verdict, week.champion, reason, fits, week.revision, folder, run)


def _week_of(project: Project, as_of: np.datetime64, step: int) -> str:
    first = clock.midnight(project.weeks[0].week) if project.weeks else as_of
    if as_of < first:
        raise InputError(
            f"The project began on {first}, and this run is as of {as_of}. Add the newer days, give a later "
            "--as-of, or start another project."
        )
    return str(as_of - int((as_of - first) / DAY) % step * DAY)


@takes_project_and(WeeklySettings)
def reselect(
    tx: pd.DataFrame, project: StrPath, grids: Grids = None, *, trusted: Iterable[Any] = (), **settings: Any
) -> Reselection:
    """Keep or switch the project's champion on the latest labelled folds, refit it, and store the week.

    The first week is a plain selection. ``trusted`` lists classes of your own that are no longer among the grids.
    """
    options = WeeklySettings.of({"cache": Path(project) / projects.CACHE, "search": "exhaustive", **settings})
    tx, cv = dated_inputs(tx, options, "The weekly job")
    if not options.refit:
        raise InputError("The weekly job always leaves a model to use, so it takes no refit=False.")
    timeline = Timeline(tx, cv.delay_days)
    as_of = cv.moment(timeline)
    with projects.locked(Path(project)):
        home = Project(project)
        name = _week_of(home, as_of, cv.test_days)
        if cv.as_of is None and name != _week_of(home, timeline.last_day + DAY, cv.test_days) and home.weeks:
            raise InputError(
                f"The day {timeline.last_day}, which would complete the week, looks half-delivered: it stops at "
                f"{timeline.time[-1].astype('datetime64[m]')}. Deliver the rest, or give --as-of."
            )
        accepted = sorted({*home.state.accept_days, *map(str, accepted_days(options.accept_days))})
        maturity = timeline.maturity(as_of)
        check_days_delivered(timeline.time, as_of - days_read(options, grids, tx) * DAY, as_of, accepted)
        check_labels_arrive(tx, as_of, cv.delay_days, accepted)

        anchor = home.state.anchor or str(clock.midnight(cv.anchor) if cv.anchor else as_of - maturity * DAY)
        before = [week for week in home.weeks if week.week < name]
        trusted = [*trusted, *own_objects([(grid.pipeline(), grid.params) for grid in as_grids(grids) or []])]
        defend = bool(before) and not options.fresh

        def with_champion(candidates: list[Candidate]) -> list[Candidate]:
            if not defend or any(one.name == before[-1].champion for one in candidates):
                return []
            try:
                return [stored_winner(home.load(before[-1], model=False), trusted)]
            except InputError as error:
                raise InputError(f"{error} {AFRESH}") from error

        options = options.replace(cv=replace(cv, as_of=as_of, anchor=anchor))
        options = options.replace(search="exhaustive") if defend else options
        remembered: dict[str, Any] = {"sizing": home.state.sizing, "entities": home.state.entities}
        setup = prepare(tx, grids, options, latest_only=defend, also=with_champion, **remembered)
        recipes = [(one.name, one.key) for one in setup.candidates]
        inputs = digest(
            describe.fingerprint(setup), dict(describe.stored_settings(setup)), recipes, library_versions()
        )
        revisions = [week for week in home.weeks if week.week == name]
        if revisions and revisions[-1].inputs == inputs:
            return _reselection(home, revisions[-1], home.load(revisions[-1], trusted), 0)

        run = run_week(setup, home, name, len(revisions) + 1, trusted, options.fresh)
        assert run.record.weekly
        week = Week(
            **dict(run.record.weekly.history[-1]),
            champion=run.best.name,
            inputs=inputs,
            run=projects.run_folder(name, len(revisions) + 1),
        )
        run.save(home.folder / week.run)
        # A champion that cannot be loaded again must not replace one that can.
        _ = home.load(week, trusted).model
        entities = setup.discovery.entities if setup.discovery else {}
        home.commit(week, anchor=anchor, accept_days=accepted, sizing=setup.sizing, entities=entities)
        return _reselection(home, week, run, run.record.fits)
