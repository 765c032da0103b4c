"""The candidates that ``select`` tries when it is given none.

The data's shape enters only through a few wide bands, so that candidates keep their names from week to week.
"""

from dataclasses import dataclass
from typing import Any

from fraudsel.core.clock import DAY
from fraudsel.estimators.names import make
from fraudsel.features import FeatureSet
from fraudsel.folds import ALL_HISTORY, VALIDATION, Plan
from fraudsel.search.grid import Grid
from fraudsel.search.records import Sizing

LONGEST_DAYS = ALL_HISTORY
BOOSTED, DEEP = "Boosted trees", "Deep boosted trees"

_WINDOWS, _SIZING_DAYS = (28, 56, ALL_HISTORY), 56
_FEW_FRAUDS, _ENOUGH_FRAUDS, _MANY_FRAUDS = 400, 1500, 6000
_WIDE_COLUMNS = 120
# A longer window adds little beyond this many sampled rows, or cells.
_ENOUGH_ROWS, _ENOUGH_CELLS = 400_000, 100_000_000
_CELLS_FOR_A_FOREST, _ROWS_FOR_FINE_BINS = 1_000_000, 30_000

_SHALLOW = {"num_leaves": 12, "min_child_samples": 10, "learning_rate": 0.12, "reg_lambda": 4}
_GENTLE = _SHALLOW | {"n_estimators": 150, "learning_rate": 0.08}
_DEEP = {"num_leaves": 63, "n_estimators": 200, "learning_rate": 0.06, "reg_lambda": 2}
_DEEPER = _DEEP | {"num_leaves": 127, "n_estimators": 300}


@dataclass(frozen=True)
class _Shape:
    sizing: Sizing
    columns: int

    @property
    def wide(self) -> bool:
        return self.columns >= _WIDE_COLUMNS

    def frauds(self, days: int | None) -> float:
        return self.sizing.frauds_per_day * min(days or 1, self.sizing.days or ALL_HISTORY)

    def genuine_per_fraud(self, days: int | None) -> int:
        """Few frauds can afford many genuine rows."""
        if (frauds := self.frauds(days)) < _ENOUGH_FRAUDS:
            return 200 if frauds < _FEW_FRAUDS else 20
        if self.wide:
            return 6 if frauds >= _MANY_FRAUDS else 10
        return 4 if 20 * self.sizing.frauds_per_day > self.sizing.rows_per_day else 10

    def rows_per_fraud(self) -> float:
        return self.sizing.rows_per_day / max(self.sizing.frauds_per_day, 1e-9)

    def cells(self, days: int | None) -> float:
        """Of a window's table, once its genuine rows are thinned."""
        return self.columns * self.frauds(days) * min(1 + self.genuine_per_fraud(days), self.rows_per_fraud())

    def affords(self, days: int) -> bool:
        return self.cells(days) <= min(_ENOUGH_ROWS * self.columns, _ENOUGH_CELLS)

    def grid(self, name: str, days: int | None, classifier: Any, *steps: Any) -> Grid:
        if 1 + (genuine := self.genuine_per_fraud(days)) < self.rows_per_fraud():
            steps = (("under", make("random_under", sampling_strategy=round(1 / genuine, 3))), *steps)
        return Grid(classifier, steps=steps, name=name, train_days=days)


def _measured(plan: Plan) -> Sizing:
    last = plan.stage(VALIDATION)[-1]
    if last.dates is None:
        return Sizing(rows_per_day=len(last.train), frauds_per_day=last.train.frauds, days=1)
    days = int((last.dates.train_end - last.start(ALL_HISTORY)) / DAY)
    rows = last.training(recent := min(days, _SIZING_DAYS))
    return Sizing(rows_per_day=len(rows) / recent, frauds_per_day=rows.frauds / recent, days=days)


def _windows(plan: Plan, shape: _Shape) -> list[int | None]:
    """The training windows that the history allows and that are worth their time, shortest first."""
    first = plan.stage(VALIDATION)[0]
    if first.dates is None:
        return [None]
    own = int((first.dates.train_end - first.dates.train_start) / DAY)
    return [own, *(days for days in _WINDOWS if days > own and not first.lacks(days) and shape.affords(days))]


def _booster(shape: _Shape, size: dict[str, Any], bins: int, columns: float) -> Any:
    """Wide data affords only coarse bins, which a small sample can place, and half as many columns to a tree."""
    detail = {"max_bin": 63, "subsample_for_bin": 20_000} if shape.wide else {"max_bin": bins}
    share = columns / 2 if shape.wide else columns
    return make("lightgbm", **size, **detail, colsample_bytree=share, force_col_wise=True, deterministic=True)


def _grids(shape: _Shape, windows: list[int | None], rich: bool) -> list[Grid]:
    # The recent window is for fraud that changes fast.
    recent, longest = windows[len(windows) > 2], windows[-1]
    # With few frauds the simple models often win, so they get all that there are.
    few = (frauds := shape.frauds(longest)) < _FEW_FRAUDS
    steps = make("logistic_regression", C=0.1, max_iter=300), ("scaler", make("standard_scaler"))
    linear = shape.grid("Logistic regression", longest if few else recent, *steps)
    deep, deeper = (_booster(shape, size, bins=255, columns=0.3) for size in (_DEEP, _DEEPER))
    if shape.wide and frauds >= _MANY_FRAUDS:
        # A shallow booster is far behind here, and would only drag a blend down.
        return [linear, shape.grid(DEEP, windows[-2:][0], deep), shape.grid(DEEP, longest, deeper)]
    # Frauds sit in the tails of the amounts, which LightGBM's usual 255 bins blur when the rows are many.
    bins = 1023 if shape.cells(longest) >= _ROWS_FOR_FINE_BINS * shape.columns else 255
    shallow = _booster(shape, _GENTLE if few else _SHALLOW, bins, columns=0.5)
    grids = [linear, *(shape.grid(BOOSTED, days, shallow) for days in dict.fromkeys([recent, longest]))]
    if few and shape.cells(longest) < _CELLS_FOR_A_FOREST:
        forest = make("forest", n_estimators=40, max_samples=0.5, min_samples_leaf=2)
        grids.append(shape.grid("Forest", longest, forest))
    # Real columns interact in ways that take many leaves to learn, and so many frauds.
    return grids + [shape.grid(DEEP, longest, deep)] * (rich and frauds >= _ENOUGH_FRAUDS)


def portfolio(plan: Plan, features: FeatureSet, before: Sizing | None = None) -> tuple[list[Grid], Sizing]:
    """The built-in grids, cheapest first. An earlier sizing stands until the data has doubled or halved."""
    sizing = _measured(plan)
    if before:
        before = before.replace(days=before.days or sizing.days)
        if all(old / 2 <= getattr(sizing, name) <= old * 2 for name, old in before):
            sizing = before
    shape = _Shape(sizing, max(len(features.names), 1))
    return _grids(shape, _windows(plan, shape), rich=bool(features.named or features.entities)), sizing
