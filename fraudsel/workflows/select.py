"""`select`."""

from typing import Any

import pandas as pd

from fraudsel.core.settings import Settings
from fraudsel.estimators.recipe import own_objects
from fraudsel.workflows.keywords import takes
from fraudsel.workflows.run import Run
from fraudsel.workflows.selection import run_selection
from fraudsel.workflows.setup import Grids, prepare
from fraudsel.workflows.tracking import logged


@takes(Settings)
def select(tx: pd.DataFrame, grids: Grids = None, **settings: Any) -> Run:
    """Choose a model on the validation folds, estimate it on the test folds, and fit it on the latest rows.

    With no grids, the built-in portfolio is searched.
    """
    setup = prepare(tx, grids, Settings.of(settings))
    made, mlflow = run_selection(setup), setup.settings.mlflow
    own = own_objects([candidate.steps for candidate in setup.candidates])
    del setup  # Its features are most of the memory in use.
    return logged(Run(made.results(), made.model, own), mlflow)
