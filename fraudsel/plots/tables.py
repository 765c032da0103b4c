"""Plots of a table of features, and of a model fitted to one."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.tree import plot_tree

from fraudsel.core.errors import InputError, nearest, whole_number
from fraudsel.core.roles import CARD, ID, LABEL, TERMINAL
from fraudsel.estimators.samplers import resample
from fraudsel.features import describe
from fraudsel.plots import canvas
from fraudsel.plots.canvas import BLUE, RED, Drawn, new_figure, panel, plain
from fraudsel.results import Results

_MOST_DOTS = 4000


def _labelled(X: Any, y: Any) -> tuple[pd.DataFrame, np.ndarray]:
    if np.ndim(X) != 2 or np.shape(y) != np.shape(X)[:1] or not len(y):
        raise InputError(
            f"X must be a table and y hold a label per row; their shapes are {np.shape(X)} and {np.shape(y)}."
        )
    if not pd.Series(np.asarray(y)).isin([0, 1, False, True]).all():
        raise InputError("y must be 1 for a fraud and 0 for a genuine row. Leave out the rows with no label.")
    table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")
    return table, np.asarray(y, dtype=int)


def _scatter(ax: Axes, title: str, table: pd.DataFrame, y: np.ndarray) -> None:
    for label, name, color in ((0, "genuine", BLUE), (1, "fraud", RED)):
        points = table[y == label].to_numpy(dtype=float)
        shown = points[:: max(-(-len(points) // _MOST_DOTS), 1)]
        ax.scatter(
            shown[:, 0],
            shown[:, 1],
            s=10,
            color=color,
            alpha=0.55,
            linewidths=0,
            label=f"{name}: {len(points):,}",
        )
    canvas.finish(ax, title, str(table.columns[0]), str(table.columns[1]), key=True)


def resampling(X: Any, y: Any, sampler: Any, *, columns: Any = None) -> Figure:
    """The classes before and after a copy of the sampler, on two ``columns``: by default the first numeric ones."""
    table, y = _labelled(X, y)
    if not hasattr(sampler, "fit_resample"):
        raise InputError(f"{sampler!r} is not a sampler. Give one with fit_resample, such as SMOTE().")
    numeric = list(table.select_dtypes(["number", "bool"]))
    columns = numeric[:2] if columns is None else list(columns)
    if len(columns) != 2 or not set(columns) <= set(numeric):
        mend = nearest(str(columns), map(str, numeric)) if len(numeric) > 1 else "X has fewer."
        raise InputError(f"The plot needs two numeric columns, not {columns}. {mend}")
    after, labels, passed = resample(clone(sampler), table, y)
    figure = new_figure(9.6, 4.4)
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    _scatter(left, "Before", table[columns], y)
    title = f"After {type(sampler).__name__}" + ": its ratio was met already" * passed
    _scatter(right, title, pd.DataFrame(after, columns=table.columns)[columns], np.asarray(labels))
    return figure


def decision_boundary(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Drawn:
    """Where a classifier of two features says fraud, under the rows. One not yet fitted is fitted as a copy."""
    table, y = _labelled(X, y)
    if table.select_dtypes(["number", "bool"]).shape[1] != 2 or table.shape[1] != 2:
        raise InputError(f"A boundary needs two numeric features, and X has {list(table)[:5]}. Pick two.")
    values = table.to_numpy(dtype=float)
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    room = np.where(high > low, 0.05 * (high - low), 1)
    mesh = np.meshgrid(*np.linspace(low - room, high + room, 200).T)
    points: Any = np.column_stack([one.ravel() for one in mesh])
    points = pd.DataFrame(points, columns=X.columns) if isinstance(X, pd.DataFrame) else points
    try:
        said = model.predict(points)
    except NotFittedError:
        said = clone(model).fit(X, y).predict(points)
    ax, drawn = panel(ax, 5.4, 4.8)
    shades, says_fraud = ListedColormap(["#e3ecf8", "#f8dedb"]), np.reshape(said, mesh[0].shape).astype(int)
    ax.pcolormesh(*mesh, says_fraud, cmap=shades, vmin=0, vmax=1, rasterized=True)
    _scatter(ax, type(model[-1] if isinstance(model, Pipeline) else model).__name__, table, y)
    return drawn


def tree(
    model: Any, feature_names: Any = None, *, max_depth: int | None = 3, ax: Axes | None = None
) -> Drawn:
    """The top of a fitted tree: one given alone, at the end of a pipeline, or as a run's model."""
    phrase = model.record.feature_set.describe if isinstance(model, Results) else describe
    model = model.model if hasattr(model, "leaderboard") else model
    model = getattr(model, "pipeline", model)
    fitted = model[-1] if isinstance(model, Pipeline) else model
    if not hasattr(fitted, "tree_"):
        raise InputError(
            f"{type(fitted).__name__} is not a fitted decision tree. Fit one, or give a member of an ensemble, "
            "such as forest.estimators_[0]."
        )
    names = getattr(fitted, "feature_names_in_", None) if feature_names is None else feature_names
    if names is not None and len(names) != fitted.n_features_in_:
        raise InputError(
            f"The tree has {fitted.n_features_in_} features. Give as many names, not {len(names)}."
        )
    depth = min(fitted.get_depth(), 12 if max_depth is None else max_depth)
    ax, drawn = panel(ax, float(np.clip(2.2 * 2**depth, 6, 40)), 1.2 * (depth + 1.6))
    names = None if names is None else [plain(phrase(str(name)), 22) for name in names]
    if not hasattr(ax.figure.canvas, "get_renderer"):  # A bare Figure has nothing to measure text with.
        FigureCanvasAgg(ax.figure.figure)
    classes = ["genuine", "fraud"] if list(getattr(fitted, "classes_", [])) == [0, 1] else None
    plot_tree(
        fitted,
        max_depth=max_depth,
        feature_names=names,
        class_names=classes,
        impurity=False,
        filled=True,
        rounded=True,
        # Its own choice of size leaves room for a full level below the last, and is too small to read.
        fontsize=8 if drawn is not ax and depth <= 4 else None,
        ax=ax,
    )
    return drawn


def correlation_table(X: Any, y: Any = None, top: int = 30) -> pd.DataFrame:
    """Pearson's correlations among the label, first, and the ``top`` numeric columns most correlated with it."""
    whole_number("top", top)
    if y is None:
        if LABEL not in getattr(X, "columns", ()):
            raise InputError(f"X has no column {LABEL}. Give the labels as y.")
        X = X.dropna(subset=LABEL)
        y = X[LABEL]
    table, y = _labelled(X, y)
    numbers = (
        table.select_dtypes(["number", "bool"])
        .drop(columns=[LABEL, ID, CARD, TERMINAL], errors="ignore")
        .astype(float)
    )
    numbers = numbers.loc[:, numbers.max() > numbers.min()]
    if numbers.empty or y.min() == y.max():
        raise InputError("Correlations need both classes, and a numeric column that varies. Check X and y.")
    label = pd.Series(y, numbers.index, name="label")
    numbers, label = numbers.reset_index(drop=True), label.reset_index(drop=True)
    with np.errstate(invalid="ignore"):
        strongest = numbers.corrwith(label).abs().sort_values(ascending=False, kind="stable").index[:top]
    return pd.concat([label, numbers[strongest]], axis=1).corr()


def correlations(X: Any, y: Any = None, *, top: int = 30, ax: Axes | None = None) -> Drawn:
    """The features' correlations with the label (the first row) and each other. ``y`` defaults to TX_FRAUD."""
    table = correlation_table(X, y, top)
    names = [str(name) for name in table.columns]
    side = 1.8 + 0.24 * max(len(names), 12) + 0.06 * min(max(map(len, names)), 44)
    ax, drawn = panel(ax, side + 1, side)
    image = ax.imshow(table, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    ax.figure.colorbar(image, ax=ax, shrink=0.7)
    canvas.rows_named(ax, names)
    ax.set_xticks(range(len(names)), [plain(name, 44) for name in names], rotation=90)
    canvas.finish(ax, "Correlations", grid=None)
    if len(names) <= 12:
        for (row, column), value in np.ndenumerate(table.to_numpy()):
            color = "white" if abs(value) > 0.6 else "black"
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize="x-small", color=color)
    return drawn
