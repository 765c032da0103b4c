import copy
import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from test_report_runs import (
    CV,
    FIRST_CARD,
    HOSTILE,
    HOSTILE_COLUMN,
    dated_run,
    transactions,
    undated_run,
    weeks,
)

import fraudsel as fs
from fraudsel.core import words
from fraudsel.plots.chart import Axis, Chart, Series, days
from fraudsel.report import notebook_html, render, render_backtest, svg
from fraudsel.report.evidence import no_skill
from fraudsel.results import Results

QUICK = {"build": "handbook", "n_jobs": 1}


def text(page, section=None):
    if section:
        page = re.search(rf'<section id="{section}".*?</section>', page, re.S)[0]
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S)).split())


def changed(run, **info):
    return Results(copy.deepcopy(run.info) | info, run.scores, run.predictions)


def backtest_page():
    summary = (
        weeks()
        .groupby("rule")
        .agg(score=("score", "mean"), regret=("regret", "mean"), switches=("switched", "sum"))
    )
    return render_backtest(weeks(), summary, "Average precision")


@pytest.fixture(scope="module")
def weekly(tmp_path_factory):
    """Four weeks: a blind champion, which a real model replaces in the second."""
    blind, tree = (
        fs.Grid(DummyClassifier(), {}, name="Blind"),
        fs.Grid(DecisionTreeClassifier(max_depth=3), {}, name=HOSTILE),
    )
    folder, found = tmp_path_factory.mktemp("project"), []
    for week in range(4):
        as_of = str(np.datetime64("2018-06-15") + np.timedelta64(5 * week, "D"))
        grids = [blind, tree] if week else [blind]
        found.append(
            fs.reselect(transactions(), folder, grids, cv=CV, as_of=as_of, fresh=week == 1, **QUICK).run
        )
    return found


def test_the_verdict_comes_first_with_figures_that_the_predictions_bear_out():
    run = dated_run()
    page, rows = render(run), run.rows("test")
    frauds, said = rows[rows.label == 1], text(page, "verdict")
    caught, total = frauds.amount[frauds.alert].sum(), frauds.amount.sum()
    folds = run.scores.query(
        "candidate == @run.best.name and stage == 'test' and metric == 'average_precision'"
    ).value
    assert re.search(r'<section id="(\w+)"', page)[1] == "verdict"
    assert f"Average precision was {folds.mean():.3f}" in said
    assert f"from {folds.min():.3f} to {folds.max():.3f}" in said
    assert f"no skill would score about {rows.groupby('fold').label.mean().mean():.3f}" in said
    assert f"{caught:,.0f} of the {total:,.0f} of fraud in 10 days" in said
    assert f"a saving of {caught - 5 * rows.alert.sum():,.0f}" in said
    assert f"{rows.alert.sum() / 10:.0f} alerts a day" in said
    assert "A label is known 3 days after" in said
    assert "2 candidates failed" in said and "InvalidParameterError" in text(page, "failures")
    assert "optimistic" not in text(page)


def test_no_skill_is_what_a_blind_model_scores():
    names = [
        "roc_auc",
        "average_precision",
        "card_precision@10",
        "card_recall@10",
        "accuracy",
        "cost",
        "savings",
    ]
    blind = fs.Grid(DummyClassifier(), {})
    run = fs.select(
        transactions(), [blind], cv=CV, metrics=names, costs=fs.Costs(alert=50), refit=False, **QUICK
    )
    for name in names:
        assert no_skill(run, name) == pytest.approx(run.info["test"][name], rel=1e-9)
    assert "not clearly better than no skill" in text(render(run), "verdict")


def test_a_run_with_no_test_stage_is_labelled_optimistic_and_shows_who_was_dropped():
    run = undated_run()
    page = render(run)
    for shown in (text(page, "verdict"), text(notebook_html(run))):
        assert "optimistic: the folds that measured the model also chose it" in shown
        assert "alerts per 1,000 rows" in shown and "no amount column" in shown
    assert f"Stump dropped after {run.family('Stump')[0].dropped_after} fold" in text(page, "leaderboard")
    assert not re.search(r'id="(daily|importance|drift|failures)"|\bnan\b|\bNone\b(?![,.)])', page)


def test_shuffled_folds_on_dated_rows_are_optimistic_and_give_no_daily_figure():
    grid = fs.Grid(DecisionTreeClassifier(max_depth=2), {})
    run = fs.select(transactions(), [grid], cv=StratifiedKFold(2, shuffle=True), refit=False, **QUICK)
    said = text(render(run))
    assert "optimistic: the folds ignore the order of the days" in said
    assert "alerts a day" not in said


def test_each_worry_reaches_the_verdict():
    run = dated_run()
    drift = copy.deepcopy(run.info["drift"])
    drift["features"] = [{"feature": "TX_DURING_NIGHT", "index": 0.9, "shifted": True}]
    drift["fraud_rate"] = {"before": 0.01, "now": 0.03, "shifted": True}
    folds = [run.info["folds"][0] | {"fold": 9, "left_out": "no fraud to score"}, *run.info["folds"]]
    said = text(
        render(changed(run, drift=drift, folds=folds, unreported_share=0.04, maturity_days=40)), "verdict"
    )
    assert "1 feature drifted in the latest days: made at night" in said
    assert "The fraud rate rose from 1% to 3%" in said
    assert "validation fold 9 has no fraud to score" in said
    assert "About 4% of the latest folds' frauds" in said and "once 40 days old" in said
    assert "Nothing needs" not in said


def test_weekly_reports_say_what_changed_and_where_their_figures_come_from(weekly):
    first, switch, _, last = (render(run) for run in weekly)
    assert "Start with Blind" in text(first) and "No results yet" in text(first, "deployed")
    assert f"Switch to {HOSTILE}" in text(switch) and "It replaces Blind" in text(switch, "verdict")
    assert "optimistic" not in text(switch)
    record = weekly[-1].info["weekly"]
    assert record["how_good"]["source"] == "deployed"
    assert f"Average precision was {record['deployed'][-1]['values']['average_precision']:.3f}" in text(
        last, "verdict"
    )
    assert "optimistic" not in text(last, "verdict") and "optimistic" in text(last, "leaderboard")
    unproven = record | {"how_good": record["how_good"] | {"source": "optimistic"}}
    assert "These figures are optimistic" in text(render(changed(weekly[-1], weekly=unproven)), "verdict")
    assert re.findall(r"2018 (first|keep|switch)", text(last, "history")) == [
        "keep",
        "keep",
        "switch",
        "first",
    ]


def test_a_champion_that_does_not_lead_is_not_called_the_best(weekly):
    run = weekly[-1]
    said = text(render(changed(run, best=run.family("Blind")[0].name)))
    assert "It is number 2 of 2 candidates" in said
    assert f"1 {HOSTILE} best" in said and "2 Blind champion" in said


def test_a_thousand_candidates_and_many_rows_make_a_small_page():
    run, rng = dated_run(), np.random.default_rng(0)
    best = next(one for one in run.info["candidates"] if one["name"] == run.best.name)
    more = [best | {"name": f"n{i}", "grid": f"g{i}"} for i in range(1000)]
    own = run.scores[run.scores.candidate == run.best.name]
    copies = own.iloc[np.tile(np.arange(len(own)), 1000)].assign(
        candidate=np.repeat([one["name"] for one in more], len(own))
    )
    scores = pd.concat([run.scores, copies.assign(value=copies.value * 0.9)])
    rows = run.predictions.sample(200_000, replace=True, random_state=0)
    rows = rows.assign(raw_score=rows.raw_score + rng.normal(0, 0.2, len(rows)))
    page = render(Results(run.info | {"candidates": run.info["candidates"] + more}, scores, rows))
    assert re.search(r"Showing \d\d of 1,007 candidates", text(page))
    assert len(page) < 100_000


def test_the_same_run_gives_the_same_bytes_after_saving(tmp_path):
    folder = dated_run().save(tmp_path / "run")
    assert render(fs.load_run(folder, model=False)) == (folder / "report.html").read_text(encoding="utf-8")


def test_the_notebook_display_is_short_escaped_and_brings_no_style_sheet():
    shown = dated_run()._repr_html_()
    assert HOSTILE in text(shown) and len(shown) < 8000
    assert not re.search(r"<(style|script|link)|[\"; ](color|background)", shown)
    assert str(FIRST_CARD)[:12] not in shown


def test_a_backtest_names_the_rule_with_least_regret_and_those_tied_with_it():
    said = text(backtest_page())
    assert "The rule with the least regret best" in said
    assert 'cannot tell "best" from: steady.' in said
    assert "16 Jul 2018 steady steady 1" in said and "9 Jul 2018 steady" not in said


@pytest.mark.parametrize(
    "number", ["4111111111111111", "9000000000004973133", "3782 822463 10005", "4111-1111-1111-1111"]
)
def test_card_numbers_are_hidden_however_they_are_written(number):
    assert words.without_card_numbers(f"id {number}.0 on 2018-07-01") == "id [number hidden].0 on 2018-07-01"


def test_svg_positions_are_percentages_from_the_top_left():
    x = days(["2018-07-01", "2018-07-06", "2018-07-08", "2018-07-11"])
    line = Series("a", x, np.array([0, 0.25, np.nan, 1]))
    laid = svg.layout(Chart("", Axis("", "date"), Axis("", "share", (0, 1)), [line]))
    assert laid["marks"][0]["path"] == "M0,100L50,75M100,0"
    assert laid["x_ticks"][1] == ("20", "3 Jul") and laid["y_ticks"][1] == ("80", "20%")


@pytest.mark.parametrize("kind", ["number", "date"])
@pytest.mark.parametrize("width", [0, 1, 3, 40, 75, 200, 400, 5000])
def test_any_range_gets_a_few_distinct_ticks_inside_it(kind, width):
    scale = svg.Scale.of(Axis(kind=kind), np.array([17000.0, 17000 + width]))
    places, labels = zip(*scale.ticks, strict=True)
    assert 2 <= len(set(labels)) == len(labels) <= 8
    assert scale.low <= min(places) and max(places) <= scale.high


# The pages allow no script, so an outer page holds each in a frame of a set width and measures it.
MEASURE = """<script>onload = () => { document.body.textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({contentDocument: page, clientWidth}) => ({
    overflow: page.documentElement.scrollWidth - clientWidth,
    outside: [...page.querySelectorAll("section :is(td, th, p, text)")].filter(
      one => one.getBoundingClientRect().right > one.closest("section").getBoundingClientRect().right).length,
    loads: page.querySelectorAll("script, link, img, iframe, object, [src], [href]").length
      + page.defaultView.performance.getEntriesByType("resource").length,
    title: page.title, text: page.body.innerText,
  }))) }</script>"""


def test_pages_in_a_browser(tmp_path, weekly):
    browser = (
        shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("no Chromium on PATH")
    )
    pages = [render(dated_run()), render(weekly[-1]), backtest_page()]
    frames = "".join(
        f'<iframe style="width:{width}px" srcdoc="{html.escape(page)}"></iframe>'
        for width in (390, 1280)
        for page in pages
    )
    (outer := tmp_path / "outer.html").write_text(
        f'<meta charset="utf-8">{frames}{MEASURE}', encoding="utf-8"
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", outer.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1]))
    assert len(seen) == 6 and HOSTILE_COLUMN in seen[0]["text"]
    for page in seen:
        assert page["overflow"] <= 0 and page["outside"] == 0 and page["loads"] == 0
        assert HOSTILE in page["text"] and page["title"] != "hacked"
    for page in pages:
        assert str(FIRST_CARD)[:12] not in page and not re.search(r"url\(|@import|https?:", page)
