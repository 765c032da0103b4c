"""What the columns that no model saw would have added."""

from collections.abc import Sequence

import pandas as pd

from fraudsel.core.findings import Finding
from fraudsel.engine.dataset import Dataset
from fraudsel.folds import Plan


def left_on_the_table(
    tx: pd.DataFrame, dataset: Dataset, plan: Plan, columns: Sequence[str], seed: int
) -> list[Finding]:
    return []
