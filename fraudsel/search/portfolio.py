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

_RECENT_DAYS, _SIZING_DAYS = 28, 56
_FEW_FRAUDS, _ENOUGH_FRAUDS, _MANY_FRAUDS = 400, 1500, 6000
_WIDE_COLUMNS = 120
# A longer window adds little beyond this many sampled rows, or cells.
_ENOUGH_ROWS, _ENOUGH_CELLS = 400_000, 100_000_000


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

    def affords(self, days: int) -> bool:
        rows = self.frauds(days) * min(1 + self.genuine_per_fraud(days), self.rows_per_fraud())
        return rows <= min(_ENOUGH_ROWS, _ENOUGH_CELLS / self.columns)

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


def _windows(plan: Plan, shape: _Shape) -> tuple[int | None, int | None]:
    """A recent window, in case fraud changes fast, and the longest that is worth its time."""
    first = plan.stage(VALIDATION)[0]
    if first.dates is None:
        return None, None
    own = int((first.dates.train_end - first.dates.train_start) / DAY)
    longer = [
        days for days in (_RECENT_DAYS, _SIZING_DAYS, ALL_HISTORY) if days > own and not first.lacks(days)
    ]
    longest = max([own, *filter(shape.affords, longer)])
    return _RECENT_DAYS if _RECENT_DAYS in longer and longest > _RECENT_DAYS else own, longest


def _booster(shape: _Shape, bins: int, columns: tuple[float, float], **params: Any) -> Any:
    """Wide data affords only coarse bins, which a small sample can place, and the second share of the columns."""
    detail = {"max_bin": 63, "subsample_for_bin": 20_000} if shape.wide else {"max_bin": bins}
    share = columns[shape.wide]
    return make(
        "lightgbm", **detail, **params, colsample_bytree=share, force_col_wise=True, deterministic=True
    )


def _deep(shape: _Shape, days: int | None) -> Grid:
    """Real columns interact in ways that take many leaves to learn, and so many frauds."""
    if shape.wide and shape.frauds(days) >= _MANY_FRAUDS:
        size = {"num_leaves": 127, "n_estimators": 400, "learning_rate": 0.05}
    else:
        size = {"num_leaves": 63, "n_estimators": 200, "learning_rate": 0.06}
    return shape.grid(DEEP, days, _booster(shape, 255, (0.3, 0.15), reg_lambda=2, **size))


def _grids(shape: _Shape, recent: int | None, longest: int | None, rich: bool) -> list[Grid]:
    # Frauds sit in the tails of the amounts, which LightGBM's usual 255 bins blur.
    shallow = _booster(
        shape, 1023, (0.5, 0.25), num_leaves=12, min_child_samples=10, learning_rate=0.12, reg_lambda=4
    )
    linear, frauds = make("logistic_regression", C=0.1, max_iter=300), shape.frauds(longest)
    # With few frauds the simple models often win, so they get all that there are.
    few = frauds < _FEW_FRAUDS
    grids = [
        shape.grid(BOOSTED, recent, shallow),
        shape.grid(
            "Logistic regression", longest if few else recent, linear, ("scaler", make("standard_scaler"))
        ),
    ]
    if few and frauds * min(shape.rows_per_fraud(), 200) * shape.columns < _ENOUGH_CELLS / 100:
        grids.append(
            shape.grid(
                "Forest", longest, make("forest", n_estimators=40, max_samples=0.5, min_samples_leaf=2)
            )
        )
    if longest != recent and not (shape.wide and frauds >= _MANY_FRAUDS):
        grids.append(shape.grid(BOOSTED, longest, shallow))
    return grids + [_deep(shape, longest)] * (rich and frauds >= _ENOUGH_FRAUDS)


def portfolio(plan: Plan, features: FeatureSet, before: Sizing | None = None) -> tuple[list[Grid], Sizing]:
    """The built-in grids, cheapest first. An earlier sizing stands until the data has doubled or halved."""
    sizing = _measured(plan)
    if before:
        before = before.replace(days=before.days or sizing.days)
        if all(old / 2 <= getattr(sizing, name) <= old * 2 for name, old in before):
            sizing = before
    shape = _Shape(sizing, max(len(features.names), 1))
    return _grids(shape, *_windows(plan, shape), rich=bool(features.named or features.entities)), sizing
