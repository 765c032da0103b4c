"""The top of the report, in plain words: which model, how good, how sure, how much money, what changed."""

from dataclasses import dataclass

import pandas as pd

from fraudsel.core import words
from fraudsel.core.words import amount, count, number, percent
from fraudsel.folds import VALIDATION
from fraudsel.report.sections import gap_days, members
from fraudsel.results import Results, RunRecord
from fraudsel.results.headline import Headline, meaning
from fraudsel.results.weekly import Weekly

_ACTIONS = {"first": "Start with", "keep": "Keep", "switch": "Switch to", "hold": "Held back, and not in use"}
_RULES = {"best_f1": "the best balance of precision and recall (F1)", "least_cost": "the least cost"}


def _tiles(results: Results, headline: Headline) -> list[tuple[str, str, str]]:
    metric, done = results.metric(), headline.decision
    remarks = [f"± {number(headline.spread)}"] * (headline.spread is not None)
    remarks += [f"no skill: {number(headline.no_skill)}"] * (headline.no_skill is not None)
    title = results.titles[metric] + " (optimistic)" * bool(headline.optimistic)
    tiles = [
        (number(headline.values.get(metric)), title, " · ".join(remarks)),
        (percent(done.recall), "of frauds caught", f"{done.caught:,.0f} of {done.frauds:,.0f}"),
    ]
    if total := done.fraud_amount:
        caught = done.caught_amount or 0
        tiles.append(
            (percent(caught / total), "of fraud amount caught", f"{amount(caught)} of {amount(total)}")
        )
    tiles.append((*headline.workload, f"{percent(done.precision)} of them fraud" if done.alerts else ""))
    if done.savings is not None:
        period = f"in {count(headline.days, 'day')}, " if headline.days else ""
        name = "saved" if done.savings >= 0 else "lost"
        tiles.append((amount(abs(done.savings)), name, f"{period}against no model"))
    return tiles


def _which(results: Results, board: pd.DataFrame) -> str:
    record, title = results.record, results.titles[results.metric()]
    folds = count(results.by_fold(VALIDATION).shape[1], "validation fold").removeprefix("1 ")
    place = int((board["candidate"] == record.best).argmax()) + 1
    if len(board) == 1:
        text = "It was the only candidate."
    elif place == 1:
        text = f"Of {len(board):,} candidates, it had the best {title} on the {folds}."
    else:
        text = f"It is number {place} of {len(board):,} candidates by {title} on the {folds}."
    if blended := members(results, results.best):
        text += f" It averages the log-odds of {len(blended)} of the others."
    if record.discovery and (found := list(record.discovery.entities)):
        text += f" It follows the history of entities found in the data: {words.some(found)}."
    if record.model is None:
        return f"{text} No final model was fitted."
    if record.model.vote:
        return f"{text} The model to use is a vote of its models from those folds."
    rows = record.model.trained_on
    days = f" from {words.span(rows.train_first, rows.train_last)}" if rows.train_first else ""
    return f"{text} It is fitted on {count(rows.train_rows, 'row')}{days}, with {count(rows.train_frauds, 'fraud')}."


def _how_good(results: Results, headline: Headline) -> str:
    metric, done = results.metric(), headline.decision
    gloss = f" ({meaning(results, metric)})" if meaning(results, metric) else ""
    text = f"{results.titles[metric]} was {number(headline.values.get(metric))}{gloss}."
    if not done.alerts:
        return f"{text} It raised no alert."
    return (
        f"{text} It caught {percent(done.recall)} of the frauds with {' '.join(headline.workload)}, "
        f"and {percent(done.precision)} of the alerts were fraud."
    )


def _spread(headline: Headline) -> str:
    if len(headline.folds) > 1:
        return (
            f"From fold to fold it ran from {number(min(headline.folds))} to {number(max(headline.folds))}."
        )
    if headline.spread is not None:
        return f"Its standard deviation from one period to the next was {number(headline.spread)}."
    return f"It rests on {count(headline.decision.frauds, 'fraud')}, and its spread is not known."


def _ties(results: Results, board: pd.DataFrame) -> str:
    others = board[board["candidate"] != results.record.best]
    if others.empty:
        return ""
    if results.by_fold(VALIDATION).shape[1] == 1:
        return "One validation fold cannot say whether a lead over the others is more than luck."
    leads = board["candidate"].iloc[0] == results.record.best
    tied = int(others["tied"].sum()) - (not leads)
    who = (
        f"{count(tied, 'other candidate')} {'is' if tied == 1 else 'are'}"
        if tied
        else "no other candidate is"
    )
    to = "it" if leads else f"the leader, {board['label'].iloc[0]}"
    if not (reach := results.tie_margin):
        return f"On validation, {who} tied with {to}."
    return f"On validation a gap of up to {number(reach)} can be luck, and {who} that close to {to}."


def _how_sure(results: Results, headline: Headline, board: pd.DataFrame) -> str:
    floor = f"A model with no skill would score about {number(headline.no_skill)}."
    return " ".join(
        filter(None, [_spread(headline), floor * (headline.no_skill is not None), _ties(results, board)])
    )


def _money(record: RunRecord, headline: Headline) -> str:
    done, said = headline.decision, []
    period = f" in {count(headline.days, 'day')}" if headline.days else ""
    if done.fraud_amount is not None and done.caught_amount is not None:
        said.append(
            f"Its alerts covered {amount(done.caught_amount)} of the {amount(done.fraud_amount)} of fraud{period}."
        )
    if done.cost is not None and done.savings is not None:
        said.append(
            f"With your costs, it all came to {amount(done.cost)}, against {amount(done.cost + done.savings)} "
            f"for approving all: {'a saving' if done.savings >= 0 else 'a loss'} of {amount(abs(done.savings))}."
        )
        # A week's headline may come from other days than those of the comparison.
        if (rival := record.hardest) and done in (record.decision.test, record.decision.validation):
            said.append(f"{rival.baseline} would have come to {amount(rival.in_use.cost or 0)}.")
    elif said:
        said.append("Give the cost of an alert (--alert-cost) to see the net saving.")
    else:
        return "Not known: the data has no amount column, and no costs were given."
    unit = record.data.currency or "the data's own currency"
    return " ".join(
        [*said, "Amounts are converted at your rates." if record.data.rates else f"Amounts are in {unit}."]
    )


def _changed(weekly: Weekly) -> str:
    stays = weekly.in_use and f"{weekly.in_use.label}, as of {words.day(weekly.in_use.as_of)}, stays in use."
    opening = {
        "first": "This is the project's first model.",
        "keep": "The champion stays.",
        "switch": f"It replaces {weekly.previous}.",
        "hold": f"This model failed the gate. {stays or 'The project has no model in use.'}",
    }[weekly.verdict]
    forced = " It failed the gate, and is in use only because of --force."
    again = f" This is revision {weekly.revision} of the week, as its data or settings changed."
    # A hold's reason leads the page.
    reason = f" {weekly.reason}" * (weekly.verdict != "hold")
    return opening + reason + forced * weekly.forced + again * (weekly.revision > 1)


def _labels(results: Results) -> str:
    record = results.record
    if record.delay_days is None:
        return "The data has no dates, so every label counts as known at once: no delay is assumed."
    delay = count(record.delay_days, "day")
    if not results.dated:
        return f"Features assume that a label takes {delay}; the folds assume no delay."
    if record.unreported_share is None:
        return f"A label is known {delay} after its transaction."
    return (
        f"A fraud is known from its label time. Training ends {count(gap_days(results), 'day')} before testing, "
        f"and a day is scored once {count(record.maturity_days or 0, 'day')} old."
    )


def _assumed(results: Results) -> str:
    decision, said = results.record.decision, [_labels(results)]
    if decision.costs is None:
        rule = _RULES.get(decision.rule, f"the rule {decision.rule}")
        said.append(
            f"A score of {decision.threshold:.3g} or more raises an alert: "
            f"that threshold was set on the validation folds, for {rule}."
        )
    else:
        basis = "score and amount, so there is no single threshold" if decision.needs_amount else "score"
        said.append(f"Each row gets the action of least expected cost for its {basis}.")
    if decision.reviews_per_day is not None:
        said.append(f"The team reviews at most {amount(decision.reviews_per_day)} a day.")
    if "weight" in results.predictions:
        said.append("Rates, alerts and money count each row by its weight.")
    return " ".join(said)


@dataclass(frozen=True)
class Verdict:
    """``tiles`` are (figure, name, remark), and ``answers`` map a question to its answer."""

    action: str
    model: str
    headline: Headline
    tiles: list[tuple[str, str, str]]
    answers: dict[str, str]

    @classmethod
    def of(cls, results: Results, board: pd.DataFrame) -> Verdict:
        headline, weekly = Headline.of(results), results.record.weekly
        answers = {"What changed": _changed(weekly)} if weekly else {}
        answers |= {
            "Which model": _which(results, board),
            "How good": _how_good(results, headline),
            "How sure": _how_sure(results, headline, board),
            "How much money": _money(results.record, headline),
            "Assumed": _assumed(results),
        }
        action = _ACTIONS[weekly.verdict] if weekly else "Chosen model"
        return cls(action, results.best.label, headline, _tiles(results, headline), answers)
