"""Storing a week, and knowing one that is stored already."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from fraudsel.core.arrays import digest
from fraudsel.core.weekly_settings import GateSettings
from fraudsel.engine.cache import code_digest
from fraudsel.engine.candidate import Candidate
from fraudsel.results.traits import Traits
from fraudsel.search import columns
from fraudsel.store import projects
from fraudsel.store.projects import ProjectState, Week
from fraudsel.workflows import describe
from fraudsel.workflows.run import Run, load_run
from fraudsel.workflows.setup import Setup
from fraudsel.workflows.weekly.standing import Standing, in_use


def inputs_of(setup: Setup, champion: Candidate | None, options: GateSettings) -> str:
    """A digest of all that decides a week, but for code of the user's that has no version."""
    dataset, rivals = setup.dataset, [*setup.candidates, *filter(None, [champion])]
    compared = columns.find(dataset.tx, "baselines", [*options.baselines, *options.segments])
    rows = dataset.tx[compared].iloc[dataset.first_row : dataset.first_row + len(dataset.X)]
    return digest(
        describe.fingerprint(setup),
        *(pd.util.hash_pandas_object(column, index=False).to_numpy() for _, column in rows.items()),
        dict(describe.stored_settings(setup)),
        [
            options.gate,
            sorted(options.floors.items()),
            sorted(options.ceilings.items()),
            options.beat_baselines,
        ],
        [(one.name, one.key) for one in rivals],
        code_digest(),
    )


def runs_unversioned_code(setup: Setup, champion: Candidate | None) -> bool:
    candidates = [*setup.candidates, *filter(None, [champion])]
    return not all(one.cacheable for one in candidates) or not all(one.key for one in setup.metrics)


def with_results(inputs: str, run: Run) -> str:
    """Whether code with no version has changed shows only in what it computes."""
    computed = (run.scores["value"].to_numpy(), run.predictions["raw_score"].to_numpy())
    return digest(inputs, *computed, run.model.spec.probe)


def repeated(folder: Path, standing: Standing, inputs: str, *, force: bool) -> Week | None:
    """The week's last run, if this one would only repeat it and it is still there."""
    if not standing.runs or (last := standing.runs[-1]).inputs != inputs:
        return None
    stands = not force if last.verdict == "hold" else not standing.undone
    return last if stands and projects.results_of(folder, last) else None


def commit(
    folder: Path, state: ProjectState, run: Run, inputs: str, traits: Traits, trusted: list[Any]
) -> ProjectState:
    """Write the run whole, then add it to the history, which is the step that puts it to use or holds it."""
    assert run.record.weekly
    this = run.record.weekly.history[-1]
    place = projects.run_folder(this.week, this.revision)
    week = Week(**dict(this), champion=run.best.name, inputs=inputs, run=place, traits=traits)
    run.save(folder / place)
    # A champion that cannot be loaded again must not replace one that can.
    _ = load_run(folder / place, trusted).model
    state = state.replace(history=[*state.history, week.described(run.record)])
    projects.write_state(folder, state)
    return state


def prune(folder: Path, history: Sequence[Week], keep_weeks: int) -> None:
    """Delete the runs of all but the latest weeks, and never the one in use."""
    kept, current = sorted({week.week for week in history})[-keep_weeks:], in_use(history)
    for week in history:
        if week.verdict != "rollback" and week.week not in kept and week is not current:
            with suppress(OSError):  # A file that is open elsewhere goes next week.
                projects.remove_run(folder, week)
