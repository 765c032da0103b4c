"""Results as the commands print them."""

import textwrap
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fraudsel.workflows import Run


def _lines(pairs: list[tuple[str, Any]]) -> str:
    width = max(len(name) for name, _ in pairs) + 2
    wrap = textwrap.TextWrapper(
        110, subsequent_indent=" " * width, break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(wrap.fill(f"{name:<{width}}{value}") for name, value in pairs)


def _threshold(decision: dict[str, Any]) -> str:
    text = f"{decision['threshold']:.3g}, by {decision['rule']}"
    if ">" not in decision["rule"]:
        return text
    met = [fold["raw_threshold"] for fold in decision["by_fold"] if fold["met"]]
    usual = f", at a mean of {mean(met):.3g} on the classifier's own scale" if met else ""
    return f"{text}; met in {len(met)} of {len(decision['by_fold'])} validation folds{usual}"


def run_text(run: "Run", folder: Path) -> str:
    info, weekly = run.info, run.info.get("weekly")
    pairs = [("Verdict", f"{weekly['verdict']}. {weekly['reason']}")] if weekly else []
    pairs.append(("Model", f"{run.best.label}, of {len(run.candidates)} candidates"))
    values, judged = info[run.judged_on], info["decision"][run.judged_on]
    source, optimistic = f"the {run.judged_on} folds", info["optimistic"]
    if weekly:
        good = weekly["how_good"]
        values, judged, source, optimistic = (
            good["values"],
            good["decision"],
            good["text"],
            good["source"] == "optimistic",
        )
    figures = ", ".join(f"{run.titles[name]} {value:,.3f}" for name, value in values.items())
    pairs.append(("How good", f"{figures}, on {source}{' (optimistic)' * optimistic}"))
    caught = f"{judged['alerts']:,} alerts caught {judged['caught']:,} of {judged['frauds']:,} frauds"
    saved = f", saving {judged['savings']:,.0f}" if "savings" in judged else ""
    pairs += [("Threshold", _threshold(info["decision"])), ("Alerts", caught + saved)]
    if failed := [entry for entry in run.candidates if entry.failure]:
        pairs.append(("Failed", f"{len(failed)} candidates, such as {failed[0].label}: {failed[0].failure}"))
    if info["unused_columns"]:
        pairs.append(("Not used", f"{', '.join(info['unused_columns'])} (add one with --feature NAME)"))
    return _lines([*pairs, *(("Note", note) for note in run.notes), ("Report", folder / "report.html")])


def facts_text(facts: dict[str, Any]) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key} = {shown(item)}" for key, item in value.items() if item is not None)
        if isinstance(value, list):
            return ", ".join(map(str, value))
        return f"{value:,}" if isinstance(value, int | float) and not isinstance(value, bool) else str(value)

    pairs = [
        (key.replace("_", " "), shown(value))
        for key, value in facts.items()
        if key != "notes" and value is not None
    ]
    return _lines(
        [*(pair for pair in pairs if pair[1]), *(("note", note) for note in facts.get("notes", []))]
    )
