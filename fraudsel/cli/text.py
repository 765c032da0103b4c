"""Results as the commands print them."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from fraudsel.core.findings import Finding
from fraudsel.core.words import count, some
lazy from fraudsel.results import Results
lazy from fraudsel.results.headline import Headline
lazy from fraudsel.results.record import Decision

Line = tuple[str, Any]


def lines(pairs: Sequence[Line]) -> str:
    width = max(len(name) for name, _ in pairs) + 2
    wrap = textwrap.TextWrapper(
        110, subsequent_indent=" " * width, break_long_words=False, break_on_hyphens=False
    )
    # A verdict stays on one line, which is what a job's mail or log shows first.
    return "\n".join(
        (str if name == "Verdict" else wrap.fill)(f"{name:<{width}}{value}") for name, value in pairs
    )


def _threshold(decision: Decision) -> str:
    if decision.costs:
        return "none: each row gets the action of least expected cost"
    text = f"{decision.threshold:.3g}, by {decision.rule}"
    if ">" not in decision.rule:
        return text
    met = [fold.raw_threshold for fold in decision.by_fold if fold.met]
    usual = f", at a mean of {mean(met):.3g} on the classifier's own scale" if met else ""
    return f"{text}; met in {len(met)} of {len(decision.by_fold)} validation folds{usual}"


def _outcome(run: Results) -> Iterator[Line]:
    record, headline = run.record, Headline.of(run)
    done = headline.decision
    for one in sorted(record.comparisons, key=lambda one: one is not record.hardest):
        yield "Baseline", f"{one.sentence} {one.money}".strip()
    yield "Model", f"{run.best.label}, of {count(len(run.candidates), 'candidate')}"
    figures = ", ".join(f"{run.titles[name]} {value:,.3f}" for name, value in headline.values.items())
    yield "How good", f"{figures}, on {headline.source}{' (optimistic)' * bool(headline.optimistic)}"
    yield "Threshold", _threshold(record.decision)
    saved = "" if done.savings is None else f", saving {done.savings:,.0f}"
    caught = f"{count(done.alerts, 'alert')} caught {done.caught:,.0f} of {count(done.frauds, 'fraud')}"
    yield "Alerts", caught + saved + f", on {headline.counted_on}" * bool(headline.counted_on)
    if done.declines is not None:
        yield (
            "Actions",
            f"{done.reviews:,.0f} reviewed; {done.declines:,.0f} declined, {done.false_declines:,.0f} of them genuine",
        )
    if record.entities:
        yield "Entities", ", ".join("+".join(parts) for parts in record.entities.values())
    if record.unused_columns:
        yield "Not used", f"{some(record.unused_columns, 12).replace(';', ',')} (add one with --feature NAME)"


def run_text(run: Results, folder: Path) -> str:
    """A week's verdict comes first, then any problem, the outcome, and the lesser findings."""
    weekly, told = run.record.weekly, [(one.severity.title(), one) for one in run.findings]
    problems = sum(one.severity == "problem" for one in run.findings)
    verdict = [("Verdict", f"{weekly.verdict}. {weekly.reason}")] if weekly else []
    return lines(
        [*verdict, *told[:problems], *_outcome(run), *told[problems:], ("Report", folder / "report.html")]
    )


def facts_text(facts: dict[str, Any], findings: Sequence[Finding] = ()) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key} = {shown(item)}" for key, item in value.items() if item is not None)
        if isinstance(value, list):
            return ", ".join(map(str, value))
        if isinstance(value, float) and 0 < abs(value) < 1:
            return f"{value:.3g}"
        return f"{value:,}" if isinstance(value, int | float) and not isinstance(value, bool) else str(value)

    pairs = [
        (key.replace("_", " "), shown(value))
        for key, value in facts.items()
        if key != "notes" and value is not None
    ]
    told = [*((one.severity, one) for one in findings), *(("note", note) for note in facts.get("notes", []))]
    return lines([*(pair for pair in pairs if pair[1]), *told])
