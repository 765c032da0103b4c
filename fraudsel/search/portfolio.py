"""The candidates that ``select`` tries when it is given none."""

from collections.abc import Sequence

from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from fraudsel.search.grid import Grid

WINDOWS = (7, 28, 56)


def portfolio(windows: Sequence[int | None], rows_per_day: float, frauds_per_day: float) -> list[Grid]:
    """Boosted trees, a forest and a linear baseline."""
    longest = None if windows[-1] is None else [windows[-1]]
    steps = [("sampler", RandomUnderSampler(sampling_strategy=0.1))]
    booster = LGBMClassifier(
        learning_rate=0.07, num_leaves=15, reg_lambda=5, colsample_bytree=0.5, force_col_wise=True, verbose=-1
    )
    forest = RandomForestClassifier(30, max_samples=0.3, min_samples_leaf=2)
    scaled = [*steps, ("scaler", StandardScaler())]
    return [
        Grid(booster, {"clf__n_estimators": [75, 150]}, steps=steps, name="Boosted trees", train_days=longest),
        Grid(forest, {}, steps=steps, name="Forest", train_days=longest),
        Grid(LogisticRegression(max_iter=300), {}, steps=scaled, name="Logistic regression", train_days=longest),
    ]
