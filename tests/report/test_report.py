import re
from pathlib import Path

import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from views_kit import (
    AWKWARD,
    CV,
    FIRST_CARD,
    QUICK,
    changed,
    dated_run,
    page,
    text,
    transactions,
    undated_run,
)

import fraudsel as fs
from fraudsel.core.findings import Finding, worst_first
from fraudsel.report import notebook_html, render
from fraudsel.results import Results
from fraudsel.results.headline import no_skill

STORED = Path(__file__).parents[1] / "stored"


def test_the_verdict_comes_first_with_figures_that_the_predictions_bear_out():
    run, shown = dated_run(), page(dated_run)
    rows, said = run.rows("test"), text(shown, "verdict")
    frauds = rows[rows.label == 1]
    caught, total = frauds.amount[frauds.alert].sum(), frauds.amount.sum()
    folds = run.scores.query(
        "candidate == @run.best.name and stage == 'test' and metric == 'average_precision'"
    ).value
    assert re.search(r'<section id="(\w+)"', shown)[1] == "verdict"
    assert f"Average precision was {folds.mean():.3f}" in said
    assert f"from {folds.min():.3f} to {folds.max():.3f}" in said
    assert f"no skill would score about {rows.groupby('fold').label.mean().mean():.3f}" in said
    assert f"{caught:,.0f} of the {total:,.0f} of fraud in 10 days" in said
    assert f"a saving of {caught - 5 * rows.alert.sum():,.0f}" in said
    assert re.search(r"([\d.]+) alerts a day", said)[1] in [f"{rows.alert.sum() / 10:.{n}f}" for n in (0, 1)]
    assert "A label is known 3 days after" in said
    assert "2 candidates failed" in said and "InvalidParameterError" in text(shown, "failures")
    assert "optimistic" not in text(shown)


def test_a_policy_that_weighs_amounts_is_given_no_threshold():
    assert "there is no single threshold" in text(page(dated_run), "verdict")
    assert "or more raises an alert" not in text(page(dated_run))
    assert f"A score of {undated_run().record.decision.threshold:.3g} or more" in text(page(undated_run))


def test_the_stated_margin_says_who_is_tied():
    board, said = dated_run().leaderboard(), text(page(dated_run), "leaderboard")
    margin = float(re.search(r"trails the best by ([\d.]+) or less", said)[1])
    assert len(re.findall(r">tied</span", page(dated_run))) == (board["gap"] <= margin).sum() - 1


def test_blocked_cards_are_counted_in_all_and_by_fold():
    folds, said = dated_run().folds, text(page(dated_run), "folds")
    rows, frauds = folds["blocked_rows"].sum(), folds["blocked_frauds"].sum()
    assert (
        f"left out {rows:,} rows, and {frauds} of the folds' {frauds + folds['test_frauds'].sum()} frauds"
        in said
    )
    for fold in folds.itertuples():
        assert f"{fold.test_rows:,} {fold.test_frauds} {fold.blocked_rows:,} {fold.blocked_frauds}" in said


def test_no_skill_is_what_a_blind_model_scores():
    names = ["roc_auc", "average_precision", "card_precision@10", "card_recall@10", "accuracy", "savings"]
    blind = fs.Grid(DummyClassifier(), {})
    run = fs.select(
        transactions(), [blind], cv=CV, metrics=names, costs=fs.Costs(alert=500), refit=False, **QUICK
    )
    for name in names:
        assert no_skill(run, name) == pytest.approx(run.record.test[name], rel=1e-9)
    assert "problem The model is no better than chance" in text(render(run), "verdict")


def test_a_plain_run_is_labelled_optimistic_and_shows_no_section_of_an_option():
    run, shown = undated_run(), page(undated_run)
    for said in (text(shown, "verdict"), text(notebook_html(run))):
        assert "optimistic: the folds that measured the model also chose it" in said
        assert "alerts per 1,000 rows" in said and "no amount column" in said
    assert f"Stump dropped after {run.family('Stump')[0].dropped_after} fold" in text(shown, "leaderboard")
    sections = ["verdict", "leaderboard", "folds", "curves", "calibration", "notes"]
    assert re.findall(r'<section id="(\w+)"', shown) == sections
    assert not re.search(
        r"\bnan\b|\bNone\b(?![,.)])|baseline|segment|decline|blocked|budget|weight", text(shown)
    )


def test_shuffled_folds_on_dated_rows_are_optimistic_and_give_no_daily_figure():
    grid = fs.Grid(DecisionTreeClassifier(max_depth=2), {})
    run = fs.select(transactions(), [grid], cv=StratifiedKFold(2, shuffle=True), refit=False, **QUICK)
    said = text(render(run))
    assert "optimistic: the folds ignore the order of the days" in said
    assert "alerts a day" not in said


def test_every_finding_shows_once_worst_first_with_its_mend():
    severities = ["note", "warning", "problem"]
    run = changed(
        undated_run(), findings=worst_first(Finding(s, s, f"Saw {s}.", f"Mend {s}.") for s in severities)
    )
    shown = render(run)
    for said in (text(shown), text(notebook_html(run))):
        assert re.findall(r"Saw (\w+)\. Mend \1\.", said) == severities[::-1]
    assert "Saw warning" in text(shown, "verdict") and "Saw note" in text(shown, "notes")
    assert "Nothing needs" not in shown


def test_a_long_finding_is_masked_before_it_is_cut():
    findings = [
        Finding("a", "note", f"{'x' * 788} {private} more") for private in (FIRST_CARD, "kim.lee@example.com")
    ]
    shown = notebook_html(changed(undated_run(), findings=findings))
    assert str(FIRST_CARD)[:8] not in shown and "kim.lee" not in shown


def test_a_metric_that_failed_on_a_fold_has_no_mean_and_says_so():
    run = dated_run()
    lost = (
        (run.scores.metric == "roc_auc")
        & (run.scores.stage == "test")
        & (run.scores.fold == run.scores.fold.min())
    )
    shown = render(Results(run.record, run.scores.assign(value=run.scores.value.mask(lost)), run.predictions))
    assert text(shown).count("not computed") == 1 and "nan" not in text(shown).split()


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("format-1*/**/run.json"))[:2], ids=lambda path: path.parent.name
)
def test_runs_of_format_1_render_and_plot(folder):
    run = fs.load_run(folder.parent, model=False)
    assert f"was {(run.record.test or run.record.validation)[run.metric()]:.3f}" in text(
        render(run), "verdict"
    )
    assert run.plot().axes[0].has_data() and fs.plots.importance(run).axes[0].has_data()


def test_the_notebook_display_is_short_escaped_and_brings_no_style_sheet():
    shown = dated_run()._repr_html_()
    assert AWKWARD in text(shown) and len(shown) < 8000
    assert not re.search(r"<(style|script|link)|[\"; ](color|background)", shown)
    assert str(FIRST_CARD)[:12] not in shown
