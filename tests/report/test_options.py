"""What the report shows only for a run that has it."""

import numpy as np
from views_kit import changed, dated_run, full_run, page, text

from fraudsel.core.words import amount, percent
from fraudsel.report import notebook_html, render
from fraudsel.search.records import Discovery


def test_the_verdict_leads_with_the_hardest_baseline():
    case, shown = full_run().record, page(full_run)
    assert text(shown, "verdict").startswith(case.hardest.sentence)
    assert f"would have come to {case.hardest.in_use.cost:,.0f}." in text(shown, "verdict")
    assert case.hardest.sentence in text(notebook_html(full_run()))
    assert all(one.sentence in text(shown, "baselines") for one in case.comparisons)
    for row in full_run().baselines.itertuples():
        assert f"{row.value:.3f} {row.model:.3f}" in text(shown, "baselines")


def test_actions_are_counted_and_priced_by_weight_beside_approving_all():
    rows, said = full_run().rows(), text(page(full_run), "actions")
    approve, review, decline = (
        rows.weight * (rows.action == one) for one in ("approve", "review", "decline")
    )
    loss, false_declines = rows.amount * rows.label, decline @ (1 - rows.label)
    cost = approve @ loss + 5 * review.sum() + 20 * false_declines
    assert f"The model {approve.sum():,.0f} {review.sum():,.0f} {decline.sum():,.0f}" in said
    assert f"{cost:,.0f} {amount(rows.weight @ loss - cost)} vendor_score" in said
    assert said.endswith(
        f"Approve all {rows.weight.sum():,.0f} 0 0 {rows.label.sum()} {rows.weight @ loss:,.0f} 0"
    )


def test_weights_reach_the_mean_score_and_are_named():
    rows, shown = full_run().rows(), page(full_run)
    mean, rate = (percent(np.average(rows[name], weights=rows.weight)) for name in ("score", "label"))
    assert f"the mean score was {mean} and the fraud rate {rate}" in text(shown, "calibration")
    assert "count each row by its weight" in text(shown, "verdict")


def test_each_segment_has_its_row():
    said = text(page(full_run), "segments")
    for row in full_run().by_segment().dropna().query("frauds > 1").itertuples():
        assert (
            f"{row.value} {row.rows:,.0f} rows, {row.frauds:,.0f} frauds {row.average_precision:.3f}" in said
        )
        assert f"{percent(row.false_alert_rate_low)} to {percent(row.false_alert_rate_high)}" in said
    assert "DE " in said and "web " in said


def test_entities_are_told_apart_as_given_or_found_and_their_features_described():
    run = full_run()
    found = Discovery(entities={"area": run.entities["area"]}, gains={"area": 0.125})
    shown = render(changed(run, discovery=found))
    assert text(shown, "entities").endswith("device given device_id area found card_bin + ship_postcode 12%")
    assert "device_" not in text(shown, "importance") and "device" in text(shown, "importance")


def test_a_blend_names_its_members_and_a_budget_its_trials():
    run = dated_run()
    parts = [{"name": one.name, "grid": one.grid} for one in (run.candidates[0], run.family("Blind")[0])]
    blend = run.best.replace(recipe=run.best.recipe | {"members": parts})
    candidates = [blend if one.name == blend.name else one for one in run.candidates]
    shown = render(changed(run, candidates=candidates, trials=12))
    assert "averages the log-odds of 2 of the others" in text(shown, "verdict")
    assert f"chosen of {run.candidates[0].label} and Blind" in text(shown, "leaderboard")
    assert "--trials 12 repeats" in text(shown, "leaderboard")
