"""The top of the report, in plain words: which model, how good, how sure, how much money, what changed."""

from dataclasses import dataclass

import pandas as pd

from fraudsel.core import words
from fraudsel.core.words import amount, count, number, percent
from fraudsel.plots.calendars import has_dated_folds
from fraudsel.results import Results
from fraudsel.results.headline import Headline as Evidence
from fraudsel.results.headline import meaning

_ACTIONS = {None: "Chosen model", "first": "Start with", "keep": "Keep", "switch": "Switch to"}
_RULES = {"best_f1": "the best balance of precision and recall (F1)", "least_cost": "the least cost"}


@dataclass(frozen=True)
class Verdict:
    """``tiles`` are (figure, name, remark), and ``answers`` map a question to its answer."""

    action: str
    model: str
    evidence: Evidence
    tiles: list[tuple[str, str, str]]
    answers: dict[str, str]
    worries: list[str]


def _tiles(results: Results, evidence: Evidence) -> list[tuple[str, str, str]]:
    metric, done = results.metric(), evidence.decision.model_dump(exclude_none=True)
    floor = evidence.no_skill
    remarks = [f"± {number(evidence.spread)}"] * (evidence.spread is not None)
    remarks += [f"no skill: {number(floor)}"] * (floor is not None)
    tiles = [
        (
            number(evidence.values[metric]),
            results.titles[metric] + " (optimistic)" * bool(evidence.optimistic),
            " · ".join(remarks),
        ),
        (percent(done["recall"]), "of frauds caught", f"{done['caught']:,.0f} of {done['frauds']:,.0f}"),
    ]
    if total := done.get("fraud_amount"):
        caught = done["caught_amount"]
        tiles.append(
            (percent(caught / total), "of fraud amount caught", f"{amount(caught)} of {amount(total)}")
        )
    tiles.append(
        (*evidence.workload, f"{percent(done['precision'])} of them fraud" if done["alerts"] else "")
    )
    if "savings" in done:
        name = "saved" if done["savings"] >= 0 else "lost"
        period = f"in {count(evidence.days, 'day')}, " if evidence.days else ""
        tiles.append((amount(abs(done["savings"])), name, f"{period}against no model"))
    return tiles


def _which(results: Results, board: pd.DataFrame) -> str:
    info, title = results.info, results.titles[results.metric()]
    folds = count(results.by_fold("validation").shape[1], "validation fold").removeprefix("1 ")
    place = int((board["candidate"] == info["best"]).argmax()) + 1
    if len(board) == 1:
        text = "It was the only candidate."
    elif place == 1:
        text = f"Of {len(board):,} candidates, it had the best {title} on the {folds}."
    else:
        text = f"It is number {place} of {len(board):,} candidates by {title} on the {folds}."
    if not (model := info["model"]):
        return f"{text} No final model was fitted."
    if model["vote"]:
        return f"{text} The model to use is a vote of its models from those folds."
    rows = model["trained_on"]
    days = f" from {words.span(rows['train_first'], rows['train_last'])}" if rows["train_first"] else ""
    size, frauds = count(rows["train_rows"], "row"), count(rows["train_frauds"], "fraud")
    return f"{text} The model to use is fitted on {size}{days}, with {frauds}."


def _how_good(results: Results, evidence: Evidence) -> str:
    metric, done = results.metric(), evidence.decision.model_dump(exclude_none=True)
    gloss = f" ({meaning(results, metric)})" if meaning(results, metric) else ""
    text = f"{results.titles[metric]} was {number(evidence.values[metric])}{gloss}."
    if not done["alerts"]:
        return f"{text} At its threshold it raised no alert."
    return (
        f"{text} At its threshold it caught {percent(done['recall'])} of the frauds with "
        f"{' '.join(evidence.workload)}, and {percent(done['precision'])} of the alerts were fraud."
    )


def _how_sure(results: Results, evidence: Evidence, board: pd.DataFrame) -> str:
    if len(evidence.folds) > 1:
        said = [
            f"From fold to fold it ran from {number(min(evidence.folds))} to {number(max(evidence.folds))} "
            f"(standard deviation {number(evidence.spread)})."
        ]
    elif evidence.spread is not None:
        said = [f"Its standard deviation from one period to the next was {number(evidence.spread)}."]
    else:
        said = [
            f"It was measured once, on {count(evidence.decision.frauds, 'fraud')}, so its spread is not known."
        ]
    if (floor := evidence.no_skill) is not None:
        said.append(f"A model with no skill would score about {number(floor)}.")
    others = board[board["candidate"] != results.info["best"]]
    tied, what = others.loc[others["tied"], "label"].tolist(), "it"
    if board["candidate"].iloc[0] != results.info["best"]:
        tied, what = tied[1:], f"the leader, {board['label'].iloc[0]}"
    if tied:
        said.append(
            f"The validation folds cannot tell {count(len(tied), 'other candidate')} from {what}: {words.some(tied)}."
        )
    elif len(others) and results.by_fold("validation").shape[1] == 1:
        said.append("One validation fold cannot say whether its lead over the others is more than luck.")
    elif len(others) and what == "it":
        said.append("No other candidate is tied with it.")
    return " ".join(said)


def _money(results: Results, evidence: Evidence) -> str:
    done, said = evidence.decision.model_dump(exclude_none=True), []
    period = f" in {count(evidence.days, 'day')}" if evidence.days else ""
    if "fraud_amount" in done:
        said.append(
            f"Its alerts covered {amount(done['caught_amount'])} of the {amount(done['fraud_amount'])} of fraud"
            f"{period}, and {amount(done['fraud_amount'] - done['caught_amount'])} got through."
        )
    if "cost" in done:
        outcome = "a saving" if done["savings"] >= 0 else "a loss"
        said.append(
            f"With your costs, alerts and missed frauds came to {amount(done['cost'])}, against "
            f"{amount(done['cost'] + done['savings'])} with no model: {outcome} of {amount(abs(done['savings']))}."
        )
    elif said:
        said.append("Give the cost of an alert (--alert-cost) to see the net saving.")
    else:
        return "Not known: the data has no amount column, and no costs were given."
    return " ".join([*said, "Amounts are in the data's own currency."])


def _changed(results: Results) -> str:
    weekly = results.info["weekly"]
    opening = {
        "first": "This is the project's first model.",
        "keep": "The champion stays.",
        "switch": f"It replaces {weekly['previous']}.",
    }[weekly["verdict"]]
    again = f" This is revision {weekly['revision']} of the week, as its data or settings changed."
    return f"{opening} {weekly['reason']}" + (again if weekly["revision"] > 1 else "")


def _assumed(results: Results) -> str:
    info, decision = results.info, results.info["decision"]
    if info["delay_days"] is None:
        text = "The data has no dates, so every label counts as known at once: no delay is assumed."
    elif not has_dated_folds(results):
        text = f"Features assume that a label takes {count(info['delay_days'], 'day')}; the folds assume no delay."
    elif info["unreported_share"] is None:
        text = f"A label is known {count(info['delay_days'], 'day')} after its transaction."
    else:
        text = (
            f"A fraud is known from its label time. Training ends {count(info['delay_days'], 'day')} before testing, "
            f"and a day is scored once {count(info['maturity_days'], 'day')} old."
        )
    rule = _RULES.get(decision["rule"], f"the rule {decision['rule']}")
    alert = f"A score of {decision['threshold']:.3g} or more raises an alert"
    return f"{text} {alert}: that threshold was set on the validation folds, for {rule}."


def verdict(results: Results, board: pd.DataFrame) -> Verdict:
    evidence, weekly = Evidence.of(results), results.info.get("weekly")
    answers = {"What changed": _changed(results)} if weekly else {}
    answers |= {
        "Which model": _which(results, board),
        "How good": _how_good(results, evidence),
        "How sure": _how_sure(results, evidence, board),
        "How much money": _money(results, evidence),
        "Assumed": _assumed(results),
    }
    action = _ACTIONS[weekly["verdict"] if weekly else None]
    return Verdict(
        action,
        results.best.label,
        evidence,
        _tiles(results, evidence),
        answers,
        [str(one) for one in results.findings if one.severity != "note"],
    )
