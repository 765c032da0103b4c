"""What the reader should look into before trusting the verdict, the gravest first."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fraudsel.core.words import amount, count, number, percent, some, span
from fraudsel.features import describe
from fraudsel.report.evidence import Evidence
from fraudsel.results import Results

# With fewer frauds, the share caught is uncertain by well over ten points either way.
_FEW_FRAUDS = 50
_FALL, _UNREPORTED = 0.25, 0.005


def _quality(results: Results, evidence: Evidence) -> Iterator[str]:
    metric, done = results.metric(), evidence.decision
    value, floor, title = (
        evidence.values[metric],
        evidence.no_skill,
        results.titles[metric],
    )
    if floor is not None and results.sign(metric) * (value - floor) <= (evidence.spread or 0):
        yield f"The model is not clearly better than no skill: {title} is {number(value)} against {number(floor)}."
    if not done["alerts"]:
        yield "At its threshold the model raised no alert."
    if done.get("savings", 0) < 0:
        yield f"With your costs the model lost {amount(-done['savings'])} against having none."
    if not results.info["decision"]["met"]:
        yield f"No threshold meets the rule {results.info['decision']['rule']}; the nearest miss is used."
    if done["frauds"] < _FEW_FRAUDS:
        yield f"The figures rest on only {count(done['frauds'], 'fraud')}, so they are rough."
    then, now = results.info["validation"][metric], results.info["test"].get(metric)
    if now is not None and results.sign(metric) * (then - now) > _FALL * abs(then):
        yield f"{title} went from {number(then)} on the validation folds to {number(now)} on the test folds."


def _deployed(results: Results) -> Iterator[str]:
    metric, deployed = results.metric(), results.info.get("weekly", {}).get("deployed", [])
    weeks = [week for week in deployed if metric in week["values"]][-9:]
    if len(weeks) > 2:
        *before, now = (week["values"][metric] for week in weeks)
        usual = float(np.mean(before))
        if results.sign(metric) * (usual - now) > max(_FALL * abs(usual), 2 * float(np.std(before, ddof=1))):
            yield (
                f"The model in use on {span(weeks[-1]['first'], weeks[-1]['last'])} did much worse than those before "
                f"it: {results.titles[metric]} was {number(now)} against {number(usual)}."
            )


def _drift(drift: dict[str, Any]) -> Iterator[str]:
    rates = {
        "The fraud rate": drift["fraud_rate"],
        "The share of rows that raise an alert": drift["scores"]["alert_rate"],
    }
    for name, change in rates.items():
        if change and change["shifted"]:
            way = "rose" if change["now"] > change["before"] else "fell"
            yield f"{name} {way} from {percent(change['before'])} to {percent(change['now'])}."
    if drift["scores"]["shifted"]:
        yield "The model's scores on the latest days differ much from those on which it was judged."
    if moved := [describe(one["feature"]) for one in drift["features"] if one["shifted"]]:
        yield f"{count(len(moved), 'feature')} drifted in the latest days: {some(moved)}."


def _gaps(results: Results) -> Iterator[str]:
    info = results.info
    if (share := info["unreported_share"] or 0) >= _UNREPORTED:
        yield (
            f"About {percent(share)} of the latest folds' frauds are probably still unreported. "
            "They count as genuine for now, so some false alerts may prove right."
        )
    if left := [
        f"{one['stage']} fold {one['fold']} has {one['left_out']}" for one in info["folds"] if one["left_out"]
    ]:
        yield f"{count(len(left), 'fold')} had to be left out: {some(left)}."
    if failed := {entry.name for entry in results.candidates if entry.failure}:
        yield f"{count(len(failed), 'candidate')} failed; the reasons are in the report, under Failures."


def worries(results: Results, evidence: Evidence) -> list[str]:
    drift = _drift(results.info["drift"]) if results.info["drift"] else ()
    return [*_quality(results, evidence), *_deployed(results), *drift, *_gaps(results)]
