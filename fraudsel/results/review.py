"""What the results themselves say that a reader should look into before trusting them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fraudsel.core.findings import Finding, worst_first
from fraudsel.core.roles import ID
from fraudsel.core.words import amount, count, number, percent, some, span
from fraudsel.results.headline import Headline
from fraudsel.results.record import RunRecord
from fraudsel.results.results import Results

# With fewer frauds, the share caught is uncertain by well over ten points either way.
_FEW_FRAUDS = 50
_FALL, _UNREPORTED = 0.25, 0.005
# Standard errors: a ranking by chance gets this far above an AUC of 0.5 about once in 160 runs.
_BEYOND_CHANCE = 2.5


def beats_chance(rows: pd.DataFrame) -> bool:
    """Whether these predictions rank frauds above genuine rows, by the Mann-Whitney test within each fold."""
    fraud, place = rows["label"] == 1, rows.groupby("fold")["raw_score"].rank(pct=True)
    place -= place.groupby(rows["fold"]).transform("mean")
    # Repeated splits score a row several times, which is no further evidence.
    frauds, genuine = rows.loc[fraud, ID].nunique(), rows.loc[~fraud, ID].nunique()
    lead = place[fraud].mean() - place[~fraud].mean()
    return bool(lead > _BEYOND_CHANCE * place.std() * np.sqrt(1 / frauds + 1 / genuine))


def _skill(results: Results, headline: Headline) -> Iterator[Finding]:
    metric, record = results.metric(), results.record
    value, floor, title = headline.values[metric], headline.no_skill, results.titles[metric]
    figure = f"{title} is {number(value)}" + f" against {number(floor)} with no skill" * (floor is not None)
    if not beats_chance(results.rows()):
        mend = "Do not use it. Name columns that tell frauds apart, and check that the labels are on the right rows."
        yield Finding("chance", "problem", f"The model is no better than chance: {figure}.", mend)
    elif floor is not None and results.sign(metric) * (value - floor) <= (headline.spread or 0):
        yield Finding("weak", "warning", f"The model is not clearly better than no skill: {figure}.")
    then, now = record.validation[metric], record.test.get(metric)
    if now is not None and results.sign(metric) * (then - now) > _FALL * abs(then):
        text = f"{title} went from {number(then)} on the validation folds to {number(now)} on the test folds."
        yield Finding("test_worse", "warning", text)


def _alerts(headline: Headline) -> Iterator[Finding]:
    done = headline.decision
    if not done.alerts:
        yield Finding("no_alerts", "warning", "The model raised no alert.")
    if done.savings is not None and done.savings < 0:
        text = f"With your costs the model lost {amount(-done.savings)} against having none."
        yield Finding("loses_money", "problem", text)
    if done.frauds < _FEW_FRAUDS:
        text = f"The figures rest on only {count(done.frauds, 'fraud')}, so they are rough."
        yield Finding("few_frauds", "warning", text)


def _deployed(results: Results) -> Iterator[Finding]:
    metric, weekly = results.metric(), results.record.weekly
    weeks = [week for week in (weekly.deployed if weekly else []) if metric in week.values][-9:]
    if len(weeks) < 3:
        return
    *before, now = (week.values[metric] for week in weeks)
    usual = float(np.mean(before))
    if results.sign(metric) * (usual - now) > max(_FALL * abs(usual), 2 * float(np.std(before, ddof=1))):
        text = (
            f"The model in use on {span(weeks[-1].first, weeks[-1].last)} did much worse than those before "
            f"it: {results.titles[metric]} was {number(now)} against {number(usual)}."
        )
        yield Finding("deployed_worse", "warning", text)


def _drift(record: RunRecord) -> Iterator[Finding]:
    if (drift := record.drift) is None:
        return
    rates = {
        "fraud_rate_drift": ("The fraud rate", drift.fraud_rate),
        "alert_rate_drift": ("The share of rows that raise an alert", drift.scores.alert_rate),
    }
    for code, (name, change) in rates.items():
        if change and change.shifted:
            way = "rose" if change.now > change.before else "fell"
            yield Finding(
                code, "warning", f"{name} {way} from {percent(change.before)} to {percent(change.now)}."
            )
    if drift.scores.shifted:
        text = "The model's scores on the latest days differ much from those on which it was judged."
        yield Finding("score_drift", "warning", text)
    if moved := [record.feature_set.describe(one.feature) for one in drift.features if one.shifted]:
        text = f"{count(len(moved), 'feature')} drifted in the latest days: {some(moved)}."
        yield Finding("feature_drift", "warning", text)


def _gaps(record: RunRecord) -> Iterator[Finding]:
    if (share := record.unreported_share or 0) >= _UNREPORTED:
        text = (
            f"About {percent(share)} of the latest folds' frauds are probably still unreported. "
            "They count as genuine for now, so some false alerts may prove right."
        )
        yield Finding("unreported", "warning", text)
    if failed := list({entry.name: entry for entry in record.candidates if entry.failure}.values()):
        text = f"{count(len(failed), 'candidate')} failed, such as {failed[0].label}: {failed[0].failure}."
        yield Finding("candidates_failed", "warning", text, "The report lists the reasons under Failures.")


def reviewed(results: Results) -> RunRecord:
    """The record, with what its results say added to the findings that were made on the way."""
    record, headline = results.record, Headline.of(results)
    found = [
        *_skill(results, headline),
        *_alerts(headline),
        *_deployed(results),
        *_drift(record),
        *_gaps(record),
    ]
    return record.replace(findings=worst_first([*found, *record.findings]))
