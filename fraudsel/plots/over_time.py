"""Plots that run over days or weeks."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fraudsel.plots import calendars, canvas
from fraudsel.plots.calendars import MOST_FOLDS, days
from fraudsel.plots.canvas import BLUE, DASHED, DOTS, GREEN, GREY, INK, MARKED, ORANGE, PALE, RED, Drawn
from fraudsel.results import Results


def draw_folds(results: Results, above: Axes, below: Axes) -> None:
    """On two axes that share their days: the frauds known on each day, and a row for each fold."""
    spans, record = calendars.spans(results), results.record
    frauds = np.array(record.data.daily_frauds)
    day = days(record.data.first) + np.arange(len(frauds)) + 0.5
    # The latest days look clean only because their labels have not arrived.
    mature = max(len(frauds) - (record.maturity_days or 0), 1)
    above.plot(day[:mature], frauds[:mature], color=INK, linewidth=1)
    if mature < len(frauds):
        above.plot(day[mature - 1 :], frauds[mature - 1 :], color=GREY, label="labels to come", **DASHED)
    above.set_ylim(0, 1.05 * frauds.max(initial=1))
    above.locator_params(axis="y", nbins=2, integer=True)
    canvas.finish(above, "Known frauds a day")

    place = np.arange(len(spans))
    below.hlines(place, spans["train_start"], spans["train_end"], PALE, label="training", linewidth=8)
    for kind, color in (canvas.STAGE_COLORS | {"left out": RED}).items():
        if len(part := spans[(shown := spans["kind"] == kind)]):
            below.hlines(place[shown], part["test_start"], part["test_end"], color, label=kind, linewidth=8)
    below.set_xlim(min(day[0] - 0.5, spans["train_start"].min()), day[-1] + 0.5)
    canvas.rows_named(below, list(spans.index))
    canvas.as_days(below)
    count = len(record.folds)
    canvas.finish(
        below, "Folds" if count <= MOST_FOLDS else f"The last {MOST_FOLDS} of {count} folds", grid="x"
    )


def folds(results: Results) -> Figure:
    """The folds on a timeline, with the winner's training window, under the frauds of each day."""
    height = 0.4 + 0.25 * len(calendars.spans(results))
    figure = canvas.new_figure(9.5, 2.8 + height)
    draw_folds(results, *figure.subplots(2, sharex=True, height_ratios=[1.7, height]))
    canvas.legend(figure, figure.axes, loc="outside lower center", ncols=6)
    return figure


def draw_daily(daily: pd.DataFrame, k: int, ax: Axes) -> None:
    x = days(daily.index)
    ax.plot(x, daily["model"], color=BLUE, label="model", **(MARKED if len(x) <= 40 else {}))
    ax.plot(x, daily["perfect"], color=GREEN, label="perfect model", **DASHED)
    ax.set(xlim=(x[0] - 1, x[-1] + 1), ylim=(0, 1.05 * daily.to_numpy().max() or 1))
    canvas.as_days(ax)
    canvas.as_shares(ax.yaxis)
    canvas.finish(ax, f"Card precision@{k}, day by day", y="Checked cards with fraud", key=True)


def daily_card_precision(
    results: Results, k: int | None = None, stage: str | None = None, *, ax: Axes | None = None
) -> Drawn:
    """Card precision@k day by day, beside a perfect model's. ``k`` is by default that of the run's metric."""
    k = calendars.cards_a_day(results) if k is None else k
    ax, drawn = canvas.panel(ax)
    draw_daily(calendars.daily_precision(results, k, stage), k, ax)
    return drawn


def draw_deployed(results: Results, ax: Axes) -> None:
    """The first metric of each week's model in use."""
    metric, weekly = results.metric(), results.record.weekly
    weeks = [week for week in (weekly.deployed if weekly else []) if metric in week.values]
    x, y = days([week.first for week in weeks]), np.array([week.values[metric] for week in weeks])
    ax.plot(x, y, color=BLUE, label="model in use", **MARKED)
    if new := [i for i in range(1, len(weeks)) if weeks[i].champion != weeks[i - 1].champion]:
        ax.plot(x[new], y[new], color=ORANGE, label="a new champion", **DOTS)
    # From zero, or the noise of a steady model would look like a collapse.
    if y.min() >= 0 < y.max():
        ax.set_ylim(0, 1.1 * y.max())
    canvas.as_days(ax)
    canvas.finish(ax, "Week by week", y=results.titles[metric], key=True)


def draw_backtest(weeks: pd.DataFrame, metric: str, scores: Axes, regrets: Axes) -> None:
    by_rule = weeks.groupby("rule", sort=False)
    # Rules often choose alike, so each line is thinner than the one that it may cover.
    widths = np.linspace(1.2, min(1.4 * len(by_rule), 6), len(by_rule))[::-1]
    for (rule, rows), width, color in zip(by_rule, widths, cycle(canvas.PALETTE)):
        rows = rows.sort_values("as_of")
        x, y, switched = days(rows["as_of"]), rows["score"].to_numpy(float), rows["switched"].to_numpy(bool)
        style: dict[str, Any] = {"linewidth": width} if len(x) > 1 else DOTS
        scores.plot(x, y, color=color, label=canvas.plain(rule, 24), **style)
        dots: dict[str, Any] = DOTS | {"markersize": 5 + 1.5 * width}
        scores.plot(x[switched], y[switched], color=color, **dots)
        regrets.plot(x, np.nancumsum(rows["regret"].to_numpy(float)), color=color, **style)
    every = days(weeks["as_of"])
    regrets.set_xlim(every.min() - 2, every.max() + 2)
    canvas.as_days(regrets)
    canvas.finish(scores, "Next week's score; a dot is a switch", y=metric)
    canvas.finish(regrets, "Regret so far", y="Lost to hindsight's choice")


def backtest(weeks: pd.DataFrame, metric: str = "Score") -> Figure:
    """Each rule's score week by week with its switches, over its regret so far. ``metric`` titles the axis."""
    canvas.need_columns(weeks, ["as_of", "rule", "score", "regret", "switched"], "backtest")
    figure = canvas.new_figure(9, 6.4)
    draw_backtest(weeks, metric, *figure.subplots(2, sharex=True))
    canvas.legend(figure, figure.axes, loc="outside lower center", ncols=4)
    return figure
