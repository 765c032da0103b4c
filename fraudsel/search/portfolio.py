"""The candidates that ``select`` tries when it is given none.

The data's shape enters only through a few wide bands, so that candidates keep their names from week to week.
"""

from typing import Any

from imblearn.under_sampling import RandomUnderSampler
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from fraudsel.core.clock import DAY
from fraudsel.estimators.names import make
from fraudsel.features import FeatureSet
from fraudsel.folds import ALL_HISTORY, VALIDATION, Plan
from fraudsel.search.grid import Grid
from fraudsel.search.records import Sizing

LONGEST_DAYS = ALL_HISTORY
BOOSTED, DEEP = "Boosted trees", "Deep boosted trees"

_RECENT_DAYS, _SIZING_DAYS = 28, 56
# The genuine rows to keep per fraud, by the least number of frauds. Few frauds can afford many genuine rows.
_GENUINE = ((6000, 6), (1500, 10), (400, 20), (0, 200))
# A longer window adds little beyond this many sampled rows, or cells.
_ENOUGH_ROWS, _ENOUGH_CELLS = 400_000, 100_000_000
_WIDE_COLUMNS = 120
# A deep booster's leaves, by the least number of frauds.
_LEAVES = ((6000, 127), (1500, 63), (400, 31))


def _frauds(sizing: Sizing, window: int | None) -> float:
    return sizing.frauds_per_day * min(window or 1, sizing.days or ALL_HISTORY)


def _genuine_per_fraud(sizing: Sizing, window: int | None) -> int:
    return next(kept for least, kept in _GENUINE if _frauds(sizing, window) >= least)


def _rows(sizing: Sizing, window: int | None) -> float:
    """A window's rows, once the genuine ones are thinned."""
    per_day = min(sizing.rows_per_day, sizing.frauds_per_day * (1 + _genuine_per_fraud(sizing, window)))
    return per_day * min(window or 1, sizing.days or ALL_HISTORY)


def _measured(plan: Plan) -> Sizing:
    last = plan.stage(VALIDATION)[-1]
    if last.dates is None:
        return Sizing(rows_per_day=len(last.train), frauds_per_day=last.train.frauds, days=1)
    days = int((last.dates.train_end - last.start(ALL_HISTORY)) / DAY)
    rows = last.training(recent := min(days, _SIZING_DAYS))
    return Sizing(rows_per_day=len(rows) / recent, frauds_per_day=rows.frauds / recent, days=days)


def _windows(plan: Plan, sizing: Sizing, columns: int) -> tuple[int | None, int | None]:
    """A recent window, in case fraud changes fast, and the longest that is worth its time."""
    first = plan.stage(VALIDATION)[0]
    if first.dates is None:
        return None, None
    own = int((first.dates.train_end - first.dates.train_start) / DAY)
    most_rows = min(_ENOUGH_ROWS, _ENOUGH_CELLS / columns)
    windows = [own] + [
        days
        for days in (_RECENT_DAYS, _SIZING_DAYS, ALL_HISTORY)
        if days > own and not first.lacks(days)
        if _rows(sizing, days) <= most_rows
    ]
    return windows[int(len(windows) > 2 and windows[1] == _RECENT_DAYS)], windows[-1]


def _booster(**params: Any) -> Any:
    return make("lightgbm", **params, force_col_wise=True, deterministic=True)


def _grids(sizing: Sizing, recent: int | None, longest: int | None, features: FeatureSet) -> list[Grid]:
    def grid(name: str, days: int | None, classifier: Any, trees: list[int], *steps: Any) -> Grid:
        genuine = _genuine_per_fraud(sizing, days)
        thinned = sizing.frauds_per_day * (1 + genuine) < sizing.rows_per_day
        under = [("under", RandomUnderSampler(sampling_strategy=round(1 / genuine, 3)))] if thinned else []
        sizes = {"clf__n_estimators": trees} if trees else None
        return Grid(classifier, sizes, steps=[*under, *steps], name=name, train_days=days)

    wide = len(features.names) >= _WIDE_COLUMNS
    # Frauds sit in the tails of the amounts, which LightGBM's usual 255 bins blur. Wide data cannot afford more.
    detail = {"max_bin": 63, "colsample_bytree": 0.25} if wide else {"max_bin": 1023, "colsample_bytree": 0.5}
    shallow = _booster(num_leaves=12, min_child_samples=10, learning_rate=0.08, reg_lambda=4, **detail)
    grids = [grid(BOOSTED, days, shallow, [75, 150]) for days in dict.fromkeys([recent, longest])]
    leaves = next((leaves for least, leaves in _LEAVES if _frauds(sizing, longest) >= least), None)
    if leaves and (features.named or features.entities):
        detail = (
            {"max_bin": 63, "colsample_bytree": 0.15} if wide else {"max_bin": 255, "colsample_bytree": 0.3}
        )
        deep = _booster(num_leaves=leaves, learning_rate=0.05, reg_lambda=2, **detail)
        grids.append(grid(DEEP, longest, deep, [200, 400]))
    linear = LogisticRegression(C=0.1, max_iter=300)
    return [*grids, grid("Logistic regression", recent, linear, [], ("scaler", StandardScaler()))]


def portfolio(plan: Plan, features: FeatureSet, before: Sizing | None = None) -> tuple[list[Grid], Sizing]:
    """The built-in grids, cheapest first. An earlier sizing stands until the data has doubled or halved."""
    sizing = _measured(plan)
    if before:
        before = before.replace(days=before.days or sizing.days)
        if all(old / 2 <= getattr(sizing, name) <= old * 2 for name, old in before):
            sizing = before
    return _grids(sizing, *_windows(plan, sizing, len(features.names)), features), sizing
