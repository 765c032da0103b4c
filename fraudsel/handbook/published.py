"""The published figures, and how close ours must come. They are only ever compared with.

published.csv and illustrative.csv hold results from *Reproducible Machine Learning for Credit Card Fraud
Detection* (Le Borgne, Siblini, Lebichot and Bontempi; Université Libre de Bruxelles, 2022).
"""

import json
from importlib import resources
from typing import Any

import pandas as pd

from fraudsel.handbook.tables import BASELINE, ILLUSTRATIVE

CREDIT = (
    'Published figures: "Reproducible Machine Learning for Credit Card Fraud Detection", '
    "by Le Borgne, Siblini, Lebichot and Bontempi (Université Libre de Bruxelles, 2022)."
)
CARD_PRECISION = "card_precision@100"
FIRST_FOLD = "first fold"

# Figures that miss their bound, each with the most that its cause accounts for.
_TRACED = {
    ("cost-sensitive", "Decision Tree", "class_weight={0: 0.05}", "validation", "average_precision"): (
        0.0031,
        "In the first fold, two features split one node (44 genuine rows, 1 fraud) equally well, and "
        "rounding in the weighted sums picks between them. Today's pick puts three genuine rows at the "
        "top of the ranking. scikit-learn 1.0 picks the other, and gives the published figure.",
    ),
    ("ensembles", "Weighted XGBoost", "scale_pos_weight=100", "test", "average_precision"): (
        0.0032,
        "One card has two purchases in one second on 2018-08-08, a training day of the third test fold. "
        "The handbook's unstable sort gives them their card features in the other order than ours. "
        "With its order, this model gives the published figure.",
    ),
}


def published(table: str) -> pd.DataFrame:
    """A table's figures: family, params (a dict), stage, metric, mean and std.

    >>> published("resampling").groupby("family", sort=False).size().to_dict()
    {'Baseline': 6, 'SMOTE': 30, 'RUS': 30, 'Combined': 18}
    """
    file = resources.files(__package__) / ("illustrative.csv" if table == ILLUSTRATIVE else "published.csv")
    with file.open("rb") as stream:
        figures = pd.read_csv(stream, converters={"params": _params})
    parts = [figures[figures["table"] == table]]
    if table == "resampling":
        # The handbook compares the samplers with a tree from its model-selection chapter.
        trees = figures[(figures["table"] == "model-selection") & (figures["family"] == "Decision Tree")]
        parts.insert(0, trees[[p["clf__max_depth"] == 5 for p in trees["params"]]].assign(family=BASELINE))
    return pd.concat(parts, ignore_index=True).drop(columns="table")


def _params(text: str) -> Any:
    return json.loads(
        text, object_pairs_hook=lambda pairs: {int(k) if k.isdigit() else k: v for k, v in pairs}
    )


def bound(table: str, stage: str, metric: str) -> float:
    """The largest difference that counts as the same figure."""
    if stage == FIRST_FOLD:
        return 0.0
    if metric == CARD_PRECISION:  # The handbook lets an unstable sort break ties; here tied cards share.
        return 0.007
    return 2e-6 if table == "resampling" else 0.003


def traced_cause(figure: tuple[str, str, str, str, str], difference: float) -> str:
    """Why a figure (table, family, params, stage, metric) misses by this much, or "" if that is not known."""
    most, cause = _TRACED.get(figure, (0.0, ""))
    return cause if abs(difference) <= most else ""
