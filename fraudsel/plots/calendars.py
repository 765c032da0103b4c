"""The numbers behind the plots that run over time."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.plots.chart import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PALE,
    PALETTE,
    RED,
    STAGE_COLORS,
    Axis,
    Chart,
    Series,
    check_count,
    days,
    named_axis,
    need_columns,
)
from fraudsel.results import Results

MOST_FOLDS = 24


def has_dated_folds(results: Results) -> bool:
    return results.dated


def winner_folds(results: Results) -> list[dict[str, Any]]:
    """The folds, each starting where the winner's own training window does."""
    window = results.best.recipe.get("train_days")
    if not (window and has_dated_folds(results)):
        return list(results.info["folds"])
    return [
        fold | {"train_first": str(np.datetime64(fold["train_last"]) - np.timedelta64(window - 1, "D"))}
        for fold in results.info["folds"]
    ]


def timeline_charts(results: Results) -> tuple[Chart, Chart]:
    """The frauds known on each day; and, on the same days, a row per fold and one for the final model."""
    if not has_dated_folds(results):
        raise InputError(
            "This run's folds have no dates, so there is no timeline. See run.folds for their sizes."
        )
    data, model, every = results.info["data"], results.info["model"], winner_folds(results)
    rows = {f"{fold['stage']} {fold['fold']}": fold for fold in every[-MOST_FOLDS:]}
    if model and not model["vote"]:
        rows["final model"] = model["trained_on"]

    def spans(label: str, color: str, part: str, wanted: Any) -> Series:
        picked = [(i, fold) for i, fold in enumerate(rows.values()) if wanted(fold)]
        ends = [(*days([fold[f"{part}_first"], fold[f"{part}_last"]]), np.nan) for _, fold in picked]
        x = (np.reshape(ends, (-1, 3)) + np.array([0, 1, 0])).ravel()
        return Series(label, x, np.repeat([i for i, _ in picked], 3), color, "spans")

    series = [spans("training", PALE, "train", lambda fold: True)]
    for stage, color in STAGE_COLORS.items():
        scored = [fold for fold in rows.values() if fold["stage"] == stage and not fold.get("left_out")]
        series.append(spans(stage, color, "test", scored.__contains__))
    series.append(spans("left out", RED, "test", lambda fold: fold.get("left_out")))
    frauds = np.array(data["daily_frauds"])
    day = days(data["first"]) + np.arange(len(frauds)) + 0.5
    x = Axis("", "date", (min(day[0] - 0.5, np.nanmin(series[0].x)), day[-1] + 0.5))
    # The latest days look clean only because their labels have not arrived.
    mature = max(len(frauds) - (results.info["maturity_days"] or 0), 1)
    lines = [Series("known frauds", day[:mature], frauds[:mature], INK)]
    if mature < len(frauds):
        lines.append(Series("labels still arriving", day[mature - 1 :], frauds[mature - 1 :], GREY, "dashed"))
    title = "Folds" if len(every) <= MOST_FOLDS else f"The last {MOST_FOLDS} of {len(every)} folds"
    return (
        Chart("Frauds a day", x, Axis(limits=(0, 1.05 * max(frauds.max(), 1))), lines),
        Chart(title, x, named_axis(list(rows), downwards=True), [one for one in series if len(one.x)]),
    )


def cards_a_day(results: Results) -> int:
    """The k of the run's card precision; 100 if it has none."""
    asked = (name.partition("@") for name in results.titles)
    return next((int(float(k)) for base, _, k in asked if base == "card_precision" and k), 100)


def daily_precision_chart(results: Results, k: int, stage: str | None = None) -> Chart:
    check_count("k", k)
    # Folds that ignore the dates each hold a part of the same day.
    daily = results.daily_card_precision(k, stage).groupby("day").mean()
    x = days(daily.index)
    series = [
        Series("model", x, daily["model"].to_numpy(), BLUE, "marked" if len(daily) <= 60 else "line"),
        Series("perfect model", x, daily["perfect"].to_numpy(), GREEN, "dashed"),
    ]
    y = Axis(
        f"Of the {k} cards checked, those with fraud", "share", (0, min(1.1 * daily.max().max(), 1) or 1)
    )
    return Chart(f"Card precision@{k}, day by day", Axis("", "date"), y, series)


def backtest_charts(weeks: pd.DataFrame, metric: str) -> tuple[Chart, Chart]:
    """Each rule's score in the week after its choice, with its switches; and its regret so far."""
    need_columns(weeks, ["as_of", "rule", "score", "regret", "switched"], "backtest")
    scores, regrets = [], []
    for (rule, rows), color in zip(weeks.groupby("rule", sort=False), cycle(PALETTE)):
        rows = rows.sort_values("as_of")
        x, y, switched = days(rows["as_of"]), rows["score"].to_numpy(float), rows["switched"].to_numpy(bool)
        style: Any = "line" if len(x) > 1 else "dots"
        scores += [Series(str(rule), x, y, color, style), Series("", x[switched], y[switched], color, "dots")]
        regrets.append(Series(str(rule), x, np.nancumsum(rows["regret"].to_numpy(float)), color, style))
    return (
        Chart("Next week's score; a dot is a switch", Axis("", "date"), Axis(metric), scores),
        Chart("Regret so far", Axis("", "date"), Axis("Lost to the best choice in hindsight"), regrets),
    )
