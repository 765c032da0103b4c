"""The sections below the verdict, as data. Long lists are cut, and each says by how much."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from fraudsel.core import words
from fraudsel.folds import VALIDATION
from fraudsel.plots import calendars
from fraudsel.results import Entry, Results
from fraudsel.results.headline import meaning, no_skill
from fraudsel.search.records import Discovery

Data = dict[str, Any]


def members(results: Results, entry: Entry) -> list[str]:
    """The labels of a blend's members. No other candidate has any."""
    labels = {one.name: one.label for one in results.candidates} if "members" in entry.recipe else {}
    return [labels.get(one["name"], one["grid"]) for one in entry.recipe.get("members", [])]


def leaderboard(results: Results, board: pd.DataFrame, most: int) -> Data:
    """The first rows; then, as far as there is room, the best of each family. The chosen one is always there."""
    entries = {entry.name: entry for entry in results.candidates[::-1]}
    listed = [entries[name] for name in board["candidate"]]
    table = board.assign(
        place=np.arange(len(board)) + 1,
        grid=[entry.grid for entry in listed],
        members=[members(results, entry) for entry in listed],
        partial=board[VALIDATION].isna(),
        chosen=board["candidate"] == results.record.best,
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
        "dropped": [f"{n:,} after {words.count(folds, 'fold')}" for folds, n in dropped],
        "margin": results.tie_margin,
    }


def scores(results: Results) -> list[Data]:
    """The chosen candidate on every metric and stage."""
    return [
        {
            "title": title,
            "meaning": meaning(results, metric),
            "stages": (
                stages := [
                    tuple(results.means(one, metric, [results.best]).iloc[0]) for one in results.stages[::-1]
                ]
            ),
            "missing": np.isnan(stages).any(),
            "no_skill": no_skill(results, metric),
        }
        for metric, title in results.titles.items()
    ]


def gap_days(results: Results) -> int:
    """The days between a dated fold's training and its scoring."""
    fold = results.record.folds[-1]
    return int(calendars.days(fold.test_first) - calendars.days(fold.train_last)) - 1


def folds(results: Results) -> Data:
    """The last folds, each with the winner's score; and the rows that blocked cards took from each stage."""
    every = calendars.winner_folds(results)
    values = {stage: results.by_fold(stage).loc[results.record.best] for stage in results.stages}
    used = [fold for fold in every if not fold.left_out]
    return {
        "rows": [(fold, values[fold.stage].get(fold.fold)) for fold in every[-calendars.MOST_FOLDS :]],
        "gap": gap_days(results) if results.dated else None,
        "sizes": Counter(fold.stage for fold in used),
        "blocked_rows": sum(fold.blocked_rows or 0 for fold in used),
        "blocked_frauds": sum(fold.blocked_frauds or 0 for fold in used),
        "frauds": sum(fold.test_frauds + (fold.blocked_frauds or 0) for fold in used),
    }


def daily(results: Results) -> Data | None:
    """What checking the most suspect cards would have found. A sample's cards are not a day's cards."""
    if not results.dated or "card" not in results.predictions or "weight" in results.predictions:
        return None
    days = calendars.daily_precision(results, k := calendars.cards_a_day(results))
    return {"days": days, "k": k, **(k * days.mean())}


def mean_score(results: Results) -> float:
    rows = results.rows()
    return float(np.average(rows["score"], weights=rows.get("weight")))


def entities(results: Results) -> list[Data]:
    """The entities given; then those found, in the order that they were taken, each with its gain."""
    record = results.record
    found = record.discovery or Discovery()
    given = {name: columns for name, columns in record.entities.items() if name not in found.entities}
    return [
        {"name": name, "columns": columns, "found": name not in given, "gain": found.gains.get(name)}
        for name, columns in (given | found.entities).items()
    ]


def failures(results: Results) -> list[tuple[str, list[str]]]:
    """Each reason with the candidates that it stopped, the commonest first."""
    by_reason: dict[str, dict[str, str]] = {}
    for entry in results.candidates:
        if entry.failure:
            by_reason.setdefault(entry.failure, {})[entry.name] = entry.label
    return sorted(
        ((why, [*labels.values()]) for why, labels in by_reason.items()), key=lambda one: -len(one[1])
    )
