import re

import pytest
from views_kit import AWKWARD, backtest_page, changed, text, weekly_runs, weeks

from fraudsel.report import notebook_html, render
from fraudsel.results.weekly import Check, PastWeek


@pytest.fixture(scope="module")
def last():
    return weekly_runs()[-1]


def test_weekly_reports_say_what_changed_and_where_their_figures_come_from(last):
    first, switch = (text(notebook_html(run)) for run in weekly_runs()[:2])
    assert "Start with: Weak" in first
    assert f"Switch to: {AWKWARD}" in switch and "It replaces Weak" in switch
    shown, weekly = render(last), last.record.weekly
    assert weekly.how_good.source == "deployed"
    assert f"Average precision was {weekly.how_good.values['average_precision']:.3f}" in text(
        shown, "verdict"
    )
    assert "optimistic" not in text(shown, "verdict") and "optimistic" in text(shown, "leaderboard")
    assert "Week by week" in text(shown, "deployed")
    assert re.findall(r"2024 (first|keep|switch)", text(shown, "history")) == [
        "keep",
        "keep",
        "switch",
        "first",
    ]


def test_a_held_week_says_which_model_stays_and_which_check_failed(last):
    before = PastWeek(
        as_of="2024-03-01", week="2024-03-01", revision=1, verdict="first", label="Old", forced=True
    )
    back = before.replace(as_of="2024-03-08", verdict="rollback", forced=False, model_as_of="2024-03-01")
    checks = [Check(name="a", passed=passed, text=f"It was {passed}.") for passed in (None, True, False)]
    weekly = last.record.weekly.replace(verdict="hold", gate=checks, in_use=before, history=[before, back])
    shown = render(changed(last, weekly=weekly))
    assert f"Held back, and not in use {AWKWARD}" in text(shown)
    assert text(shown, "verdict").startswith(weekly.reason)
    assert "Old, as of 1 Mar 2024, stays in use" in text(shown, "verdict")
    assert "failed It was False. passed It was True. not made It was None." in text(shown, "gate")
    assert "rollback Old back to the model as of 1 Mar 2024 1 Mar 2024 first forced" in text(shown, "history")
    assert "no model in use" in notebook_html(changed(last, weekly=weekly.replace(in_use=None)))
    assert "because of --force" in notebook_html(
        changed(last, weekly=weekly.replace(verdict="keep", forced=True))
    )


def test_a_champion_that_does_not_lead_is_not_called_the_best(last):
    said = text(render(changed(last, best=last.family("Weak")[0].name)))
    assert "It is number 2 of 2 candidates" in said
    assert f"1 {AWKWARD} best" in said and "2 Weak champion" in said


def test_a_backtest_names_the_rule_with_least_regret_and_those_tied_with_it():
    said = text(backtest_page(weeks()))
    assert "The rule with the least regret best" in said
    assert 'cannot tell "best" from: steady.' in said
    assert "16 Jul 2018 steady steady 1" in said and "9 Jul 2018 steady" not in said


def test_a_backtest_lists_the_weeks_that_the_gate_held():
    held = weeks().assign(held=weeks().index == 1, reason="No better than chance.")
    said = text(backtest_page(held), "gate")
    assert "held back 1 model in 4 weeks" in said and said.endswith("9 Jul 2018 No better than chance.")
