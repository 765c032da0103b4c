"""The candidates that ``select`` tries when it is given none.

The data's size enters only through a few wide bands, so that candidates keep their names from week to week.
"""

from collections.abc import Sequence
from typing import Any

from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from fraudsel.core.clock import DAY
from fraudsel.core.options import Record
from fraudsel.estimators.names import make
from fraudsel.estimators.recipe import Steps
from fraudsel.features import FeatureSet
from fraudsel.folds import Plan
from fraudsel.search.grid import Grid

WINDOWS = (7, 28, 56)
LONGEST_DAYS = 56

# The frauds per genuine row to keep, by the least number of frauds. Few frauds can afford many genuine rows.
_RATIOS = ((1500, 0.1), (400, 0.05), (0, 0.005))
# A longer window adds little beyond this many sampled rows.
_ENOUGH_ROWS = 400_000
# The other families get the longest window with no more frauds than this, which keeps them cheap.
_FEW_FRAUDS = 1000
_FRAUDS_FOR_SMOTE = 20


def _booster(**params: Any) -> Any:
    # Frauds sit in the tails of the amounts, which LightGBM's usual 255 bins blur.
    shape = {"num_leaves": 12, "min_child_samples": 10, "max_bin": 1023, "colsample_bytree": 0.5}
    pace = {"n_estimators": 75, "learning_rate": 0.08, "reg_lambda": 4}
    return make("lightgbm", **shape, **pace, force_col_wise=True, deterministic=True, **params)


class Sizing(Record):
    """The volume that a portfolio was made for. An undated table gives its totals."""

    rows_per_day: float
    frauds_per_day: float


def portfolio(plan: Plan, features: FeatureSet, before: Sizing | None = None) -> tuple[list[Grid], Sizing]:
    """The built-in grids. An earlier sizing stands until the data has doubled or halved."""
    if isinstance(plan, list):
        return _grids(plan, features, before)
    first = plan.folds[0]
    windows: list[Any] = [None]
    if first.dates:
        own = int((first.dates.train_end - first.dates.train_start) / DAY)
        windows = [own, *(days for days in WINDOWS if days > own and not first.lacks(days))]
    rows, days = first.training(windows[-1]), windows[-1] or 1
    sizing = Sizing(rows_per_day=len(rows) / days, frauds_per_day=rows.frauds / days)
    if before and all(old / 2 <= getattr(sizing, name) <= old * 2 for name, old in before):
        sizing = before
    return _grids(windows, sizing.rows_per_day, sizing.frauds_per_day), sizing


def _grids(windows: Sequence[int | None], rows_per_day: float, frauds_per_day: float) -> list[Grid]:
    """Boosted trees on each window; and on one, class weights, SMOTE, a forest and a linear baseline.

    ``windows`` ascend. An undated table has the one window None, and gives its totals as the rates.

    >>> [grid.name for grid in _grids([None], 5000, 50)][:3]
    ['Boosted trees', 'Weighted boosted trees', 'SMOTE and boosted trees']
    """
    natural = frauds_per_day / max(rows_per_day - frauds_per_day, 1)

    def frauds(days: int | None) -> float:
        return frauds_per_day * (days or 1)

    def ratio(days: int | None) -> float:
        return max(next(ratio for least, ratio in _RATIOS if frauds(days) >= least), natural)

    def thinned(to: float) -> Steps:
        return [("under", RandomUnderSampler(sampling_strategy=to))] if to > natural else []

    useful = [days for days in windows if frauds(days) * (1 + 1 / ratio(days)) <= _ENOUGH_ROWS] or windows[:1]
    grids = [
        Grid(
            _booster(),
            {"clf__n_estimators": [75, 150]},
            steps=thinned(ratio(days)),
            name="Boosted trees",
            train_days=days,
        )
        for days in useful[::-1]
    ]
    side = ([days for days in useful if frauds(days) <= _FEW_FRAUDS] or useful[:1])[-1]

    def add(name: str, classifier: Any, *steps: tuple[str, Any], to: float = ratio(side)) -> None:
        grids.append(Grid(classifier, steps=[*thinned(to), *steps], name=name, train_days=side))

    add("Weighted boosted trees", _booster(class_weight="balanced"))
    if frauds(side) >= _FRAUDS_FOR_SMOTE and ratio(side) < 0.2:
        add("SMOTE and boosted trees", _booster(), ("over", SMOTE(sampling_strategy=0.25, k_neighbors=3)))
    # A forest costs several times more per row, so it gets fewer of the genuine ones.
    fewer = 0.1 if frauds(side) >= _RATIOS[1][0] else 0.025
    add("Forest", RandomForestClassifier(40, max_samples=0.5, min_samples_leaf=2), to=fewer)
    add("Logistic regression", LogisticRegression(C=0.1, max_iter=300), ("scaler", StandardScaler()))
    return grids
