"""The page as a file: its bytes, its charts, and how a browser lays it out."""

import html
import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from views_kit import (
    AWKWARD,
    AWKWARD_COLUMN,
    FIRST_CARD,
    backtest_page,
    dated_run,
    full_run,
    page,
    text,
    undated_run,
    weeks,
)

import fraudsel as fs
from fraudsel.report import render
from fraudsel.results import Results


def test_a_saved_run_gives_the_same_bytes(tmp_path):
    folder = dated_run().save(tmp_path / "run")
    assert render(fs.load_run(folder, model=False)) == (folder / "report.html").read_text(encoding="utf-8")


def test_the_users_style_and_other_threads_change_nothing_and_are_left_alone():
    usual = page(undated_run)
    with mpl.rc_context({"font.size": 30, "axes.facecolor": "black", "text.usetex": True}):
        style = mpl.rcParams.copy()
        with ThreadPoolExecutor(2) as pool:
            assert list(pool.map(render, [undated_run()] * 2)) == [usual] * 2
        assert dict.__eq__(style, mpl.rcParams)


def test_charts_hold_text_and_refer_only_to_their_own_unique_ids():
    shown = page(dated_run)
    ids, charts = re.findall(r' id="([^"]*)"', shown), re.findall("<svg.*?</svg>", shown, re.S)
    assert len(charts) == 5 and len(ids) == len(set(ids))
    for chart in charts:
        targets = re.findall(r'(?:href="|url\()([^")]*)', chart)
        assert "</text>" in chart and all(f'id="{one[1:]}"' in chart and one[0] == "#" for one in targets)
    assert not re.search(r"@import|https?:|<script", shown) and str(FIRST_CARD)[:12] not in shown


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_name_in_a_chart_stays_text_in_any_script_and_is_masked():
    names = {"best": "東京 $5 <b> $6", "steady": "kim@example.com", AWKWARD: str(FIRST_CARD)}
    said = text(backtest_page(weeks().replace({"rule": names})), "weeks")
    assert said.endswith("東京 $5 <b> $6 [address hidden] ****0000")


def test_a_thousand_candidates_and_many_rows_make_a_small_page():
    run, rng = dated_run(), np.random.default_rng(0)
    more = [run.best.replace(name=f"n{i}", grid=f"g{i}") for i in range(1000)]
    own = run.scores[run.scores.candidate == run.best.name]
    copies = own.iloc[np.tile(np.arange(len(own)), 1000)]
    copies = copies.assign(
        candidate=np.repeat([one.name for one in more], len(own)), value=copies.value * 0.9
    )
    rows = run.predictions.sample(100_000, replace=True, random_state=0)
    rows = rows.assign(raw_score=rows.raw_score + rng.normal(0, 0.2, len(rows)))
    record = run.record.replace(candidates=[*run.candidates, *more])
    shown = render(Results(record, pd.concat([run.scores, copies]), rows))
    assert re.search(r"Showing \d\d of 1,007 candidates", text(shown))
    assert len(shown) < 120_000


# The pages allow no script, so an outer page holds each in a frame of a set width and measures it.
MEASURE = """<script>onload = () => { document.body.textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({contentDocument: page, clientWidth}) => {
    const all = selector => [...page.querySelectorAll(selector)], box = one => one.getBoundingClientRect();
    const past = (one, outer) => box(one).right > box(outer).right + 1 || box(one).left < box(outer).left - 1;
    return {
      overflow: page.documentElement.scrollWidth - clientWidth,
      outside: all("section :is(td, th, p, text)").filter(
        one => box(one).width && past(one, one.closest("svg, section"))).length,
      smallest: Math.min(...all("text").map(
        one => parseFloat(one.style.fontSize) * one.ownerSVGElement.getScreenCTM().a)),
      answered: box(all("#verdict dl div").at(-2) ?? page.querySelector("#verdict")).bottom,
      loads: all("script, link, img, iframe, object, [src], [href]").length
        + page.defaultView.performance.getEntriesByType("resource").length,
      title: page.title, text: page.body.innerText,
    }})) }</script>"""


def test_pages_in_a_browser(tmp_path):
    browser = (
        shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("no Chromium on PATH")
    )
    pages = [page(dated_run), page(full_run), backtest_page(weeks())]
    frames = "".join(
        f'<iframe style="width:{width}px" srcdoc="{html.escape(one)}"></iframe>'
        for width in (1280, 390)
        for one in pages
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
    assert len(seen) == 2 * len(pages) and AWKWARD_COLUMN in seen[0]["text"] and AWKWARD in seen[0]["text"]
    for one in seen:
        assert (one["overflow"] <= 0, one["outside"], one["loads"]) == (True, 0, 0)
        assert one["smallest"] >= 9 and one["title"] != "changed"
    assert max(one["answered"] for one in seen[: len(pages)]) <= 800
