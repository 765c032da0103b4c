"""The sections below the verdict, as data. Long lists are cut, and each says by how much."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from fraudsel.core import words
from fraudsel.folds import VALIDATION
from fraudsel.plots import calendars, curves
from fraudsel.plots.chart import BLUE, ORANGE, Axis, Chart, Series, days
from fraudsel.results import Results
from fraudsel.results.headline import meaning, no_skill

Data = dict[str, Any]


def leaderboard(results: Results, board: pd.DataFrame, most: int) -> Data:
    """The first rows; then, as far as there is room, the best of each family. The chosen one is always there."""
    entries = {entry.name: entry for entry in results.candidates[::-1]}
    listed = [entries[name] for name in board["candidate"]]
    table = board.assign(
        place=np.arange(len(board)) + 1,
        grid=[entry.grid for entry in listed],
        chosen=board["candidate"] == results.info["best"],
        failed=[bool(entry.failure) for entry in listed],
        dropped=[entry.dropped_after or 0 for entry in listed],
        spread=results.means(VALIDATION, None, listed)["std"].to_numpy(),
    )
    leads = ~table["grid"].duplicated()
    shown = table[(table["place"] <= most) | table["chosen"] | (leads & (leads.cumsum() <= most))]
    top = table[VALIDATION].abs().max()
    dropped = sorted(Counter(table.loc[table["dropped"] > 0, "dropped"]).items())
    return {
        "rows": shown.assign(bar=(shown[VALIDATION] / (top or 1)).clip(0).fillna(0)).to_dict("records"),
        "count": len(table),
        "tied": int(table["tied"].sum()) - 1,
        "dropped": [f"{n:,} after {words.count(folds, 'fold')}" for folds, n in dropped],
        "folds": results.by_fold(VALIDATION).shape[1],
    }


def scores(results: Results) -> list[Data]:
    """The chosen candidate on every metric and stage."""
    return [
        {
            "title": title,
            "meaning": meaning(results, metric),
            "stages": [
                tuple(results.means(stage, metric, [results.best]).iloc[0]) for stage in results.stages[::-1]
            ],
            "no_skill": no_skill(results, metric),
        }
        for metric, title in results.titles.items()
    ]


def folds(results: Results) -> Data:
    every = calendars.winner_folds(results)
    values = {stage: results.by_fold(stage).loc[results.info["best"]] for stage in results.stages}
    rows = [
        fold | {"value": values[fold["stage"]].get(fold["fold"])} for fold in every[-calendars.MOST_FOLDS :]
    ]
    timeline = calendars.timeline_charts(results) if calendars.has_dated_folds(results) else None
    sizes = Counter(fold["stage"] for fold in every if not fold["left_out"])
    return {"rows": rows, "count": len(every), "timeline": timeline, "sizes": sizes}


def performance(results: Results) -> Data:
    rows = results.rows()
    found: Data = dict(zip(("precision_recall", "roc"), curves.ranking_charts(rows), strict=True))
    found |= {
        "calibration": curves.calibration_chart(rows),
        "mean_score": rows["score"].mean(),
        "daily": None,
    }
    if "card" in rows and calendars.has_dated_folds(results):
        k = calendars.cards_a_day(results)
        chart = calendars.daily_precision_chart(results, k)
        model, perfect = (k * float(np.mean(one.y)) for one in chart.series)
        found["daily"] = {"chart": chart, "k": k, "model": model, "perfect": perfect}
    return found


def failures(results: Results) -> list[tuple[str, list[str]]]:
    """Each reason with the candidates that it stopped, the commonest first."""
    by_reason: dict[str, dict[str, str]] = {}
    for entry in results.candidates:
        if entry.failure:
            by_reason.setdefault(entry.failure, {})[entry.name] = entry.label
    return sorted(
        ((why, [*labels.values()]) for why, labels in by_reason.items()), key=lambda one: -len(one[1])
    )


def deployed_chart(results: Results) -> Chart | None:
    metric = results.metric()
    weeks = [week for week in results.info.get("weekly", {}).get("deployed", []) if metric in week["values"]]
    if len(weeks) < 2:
        return None
    x, y = days([week["first"] for week in weeks]), np.array([week["values"][metric] for week in weeks])
    new = [i for i in range(1, len(weeks)) if weeks[i]["champion"] != weeks[i - 1]["champion"]]
    series = [Series("model in use", x, y, BLUE, "marked")]
    series += [Series("first week of a new champion", x[new], y[new], ORANGE, "dots")] * bool(new)
    # From zero, or the noise of a steady model would look like a collapse.
    up = Axis(limits=(0, 1.1 * y.max()) if y.min() >= 0 < y.max() else None)
    return Chart(f"{results.titles[metric]}, week by week", Axis("", "date"), up, series)


def noise(gaps: pd.DataFrame) -> Any:
    """The mean gap that a one-sided paired t-test at 5% would put down to chance, for each column."""
    return stats.t.ppf(0.95, len(gaps) - 1) * gaps.sem() if len(gaps) > 1 else np.inf
