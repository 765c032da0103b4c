from io import BytesIO

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from IPython.core.formatters import DisplayFormatter
from matplotlib import pyplot as plt
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from views_kit import AWKWARD, FIRST_CARD, dated_run, full_run, undated_run, weeks

import fraudsel as fs
from fraudsel import plots
from fraudsel.plots import calendars, candidates, curves
from fraudsel.plots.tables import correlation_table

X, y = make_classification(300, 2, n_redundant=0, weights=[0.9], random_state=0)
RATIOS = pd.DataFrame({"honest": [0.6, 0.5, 0.55], "flattered": [0.99, 0.6, 0.8]}, index=[1, 0.01, 0.1])
ONE_PANEL = {
    "parameter": lambda run, **ax: plots.parameter(run, "max_depth", **ax),
    "baselines": lambda run, **ax: plots.baselines(full_run(), **ax),
    "segments": lambda run, **ax: plots.segments(full_run(), **ax),
    "threshold_histogram": lambda run, **ax: plots.threshold_histogram(run.thresholds(), **ax),
    "decision_boundary": lambda run, **ax: plots.decision_boundary(LogisticRegression(), X, y, **ax),
    "correlations": lambda run, **ax: plots.correlations(X, y, **ax),
    "sweep": lambda run, **ax: plots.sweep(RATIOS, 0.05, **ax),
    "leak": lambda run, **ax: plots.leak(RATIOS, **ax),
}
SEVERAL_PANELS = {
    "overview": plots.overview,
    "folds": plots.folds,
    "resampling": lambda run: plots.resampling(X, y, SMOTE(random_state=0)),
    "backtest": lambda run: plots.backtest(weeks()),
}


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def lines(figure):
    return {line.get_label(): line for ax in figure.axes for line in ax.lines}


def predictions(n, decimals):
    rng = np.random.default_rng(0)
    label = rng.random(n) < 0.05
    score = np.round(1 / (1 + np.exp(3 - rng.normal(size=n) - 3 * label)), decimals)
    amount = rng.uniform(1, 100, n)
    return pd.DataFrame(
        {"label": label * 1, "raw_score": score, "score": score, "alert": score >= 0.5, "amount": amount}
    )


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", plots.__all__)
def test_every_plot_draws_and_leaves_pyplot_alone(name):
    open_figures = plt.get_fignums()
    with mpl.rc_context():
        style = mpl.rcParams.copy()
        if name in SEVERAL_PANELS:
            figure = SEVERAL_PANELS[name](dated_run())
        else:
            figure = Figure()
            ax = figure.add_subplot()
            assert ONE_PANEL.get(name, getattr(plots, name))(dated_run(), ax=ax) is ax
        figure.savefig(BytesIO(), dpi=20)
        assert dict.__eq__(style, mpl.rcParams)
    assert figure.axes[0].has_data() or figure.axes[0].texts
    assert plt.get_fignums() == open_figures


@pytest.mark.parametrize(("decimals", "weighted"), [(1, False), (12, False), (12, True)])
def test_thinned_curves_keep_the_areas_of_scikit_learn(decimals, weighted):
    rows = predictions(50_000, decimals)
    rows = rows.assign(weight=np.where(rows.label, 1, rows.amount / 5)) if weighted else rows
    given = {"y_true": rows.label, "y_score": rows.score, "sample_weight": rows.get("weight")}
    roc = curves.by_threshold(rows, "raw_score", ["specificity", "recall"])
    steps = curves.by_threshold(rows, "raw_score", ["recall", "precision"])
    assert max(len(roc), len(steps)) <= 610
    assert metrics.auc(roc.specificity, roc.recall) == pytest.approx(metrics.roc_auc_score(**given), abs=5e-4)
    area = np.diff(steps.recall) @ steps.precision.iloc[1:]
    assert area == pytest.approx(metrics.average_precision_score(**given), abs=1e-3)


@pytest.mark.parametrize("stage", ["validation", "test"])
def test_the_dot_on_a_curve_is_the_models_alerts(stage):
    rows, drawn = dated_run().rows(stage), lines(plots.precision_recall(dated_run(), stage))
    expected = metrics.recall_score(rows.label, rows.alert), metrics.precision_score(rows.label, rows.alert)
    assert drawn["its alerts"].get_xydata()[0] == pytest.approx(expected)
    assert drawn["no skill"].get_ydata()[0] == pytest.approx(rows.label.mean())


def test_calibration_bands_equal_a_group_by_with_scipys_interval():
    rows = predictions(5000, 12)
    bands = curves.reliability(rows)
    groups = [part for _, part in rows.groupby(np.digitize(rows.score, curves.BAND_EDGES)) if len(part) >= 10]
    for band, part in zip(bands.itertuples(), groups, strict=True):
        interval = stats.binomtest(part.label.sum(), len(part)).proportion_ci(method="wilson")
        expected = (part.score.mean(), part.label.mean(), *interval)
        assert (band.score, band.rate, band.low, band.high) == pytest.approx(expected, abs=1e-4)


def test_a_sample_of_genuine_rows_gives_intervals_that_cover_the_whole_bands_rate():
    rng, covered = np.random.default_rng(0), []
    for _ in range(300):
        label = rng.random(4000) < 0.2
        kept = label[label | (rng.random(4000) < 0.05)]
        rows = pd.DataFrame({"label": kept * 1, "score": 0.2, "weight": np.where(kept, 1.0, 20.0)})
        (band,) = curves.reliability(rows).itertuples()
        covered.append(band.low <= 0.2 <= band.high)
    assert 0.91 <= np.mean(covered) <= 0.99


def test_threshold_lines_say_what_a_threshold_between_two_scores_does():
    run = dated_run()
    rows, drawn = run.rows(), lines(plots.threshold(run))
    levels = np.unique(rows.score)
    for threshold in levels[:-1] / 2 + levels[1:] / 2:
        alert = rows.score >= threshold
        cost = 5 * alert.sum() + rows.amount[~alert & (rows.label == 1)].sum()
        expected = metrics.precision_score(rows.label, alert), metrics.recall_score(rows.label, alert), cost
        corners = (drawn[name].get_path().vertices[::-1].T for name in ("precision", "recall", "cost"))
        assert [np.interp(threshold, x, y) for x, y in corners] == pytest.approx(expected)
    assert "best single threshold" in drawn
    assert drawn["cost of the run's row-by-row choices"].get_ydata()[0] == run.record.decision.test.cost


def test_a_parameter_is_shown_with_the_others_at_their_best():
    run = dated_run()
    table = run.table(AWKWARD).dropna(subset="Average precision Validation")
    table["depth"] = [params["clf__max_depth"] for params in table["Parameters"]]
    best = table.loc[table.groupby("depth")["Average precision Validation"].idxmax()]
    figure = plots.parameter(run, "max_depth", metric="AUC ROC")
    drawn, ranges = lines(figure), np.array(figure.axes[0].collections[0].get_segments())
    assert drawn["test"].get_xdata().tolist() == [1, 4]
    assert drawn["test"].get_ydata() == pytest.approx(best["AUC ROC Test"])
    assert np.ptp(ranges[:, :, 1], axis=1) / 2 == pytest.approx(best["AUC ROC Validation Std"])
    assert drawn["chosen"].get_xdata()[0] == run.best.params["clf__max_depth"]


def test_text_values_are_named_and_failures_marked():
    figure = plots.parameter(dated_run(), "criterion")
    assert [one.get_text() for one in figure.axes[0].get_xticklabels()] == ["gini", "entropy", "****0000"]
    assert lines(figure)["failed"].get_xdata() == [2]


def test_a_dropped_candidate_is_placed_by_its_gap_on_the_folds_that_it_had():
    run = undated_run()
    (loser,) = run.family("Stump")
    folds = run.by_fold("validation")
    gap = (folds.loc[run.best.name] - folds.loc[loser.name]).mean()
    estimates = candidates.dropped_estimates(run, "average_precision", [run.best, loser])
    assert estimates == pytest.approx([np.nan, run.record.validation["average_precision"] - gap], nan_ok=True)


def test_a_family_that_varies_nothing_is_shown_fold_by_fold():
    run = undated_run()
    line = run.plot("Linear").axes[0].lines[0]
    assert line.get_ydata() == pytest.approx(run.by_fold("validation").loc[run.best.name].to_numpy())


def test_the_timeline_has_the_winners_window_and_the_delay():
    spans = calendars.spans(dated_run()).drop("final model")
    assert set(spans.train_end - spans.train_start) == {10}
    assert set(spans.test_start - spans.train_end) == {3}


def test_segments_and_baselines_are_drawn_at_the_runs_figures():
    run = full_run()
    ax, table = plots.segments(run, "false_alert_rate").axes[0], run.by_segment()
    assert ax.lines[0].get_xdata() == pytest.approx(table["false_alert_rate"])
    assert ax.get_yticklabels()[-1].get_text() == f"channel: {table['value'].iloc[-1]}"
    ax, table = plots.baselines(run, "roc_auc").axes[0], run.baselines.query("metric == 'roc_auc'")
    assert ax.lines[0].get_xdata() == pytest.approx(table["model"] - table["value"])
    assert np.array(ax.collections[0].get_segments())[:, :, 0] == pytest.approx(
        table[["low", "high"]].to_numpy()
    )


def test_users_text_is_neither_mathematics_nor_hidden():
    for figure in (dated_run().plot(AWKWARD), plots.fit_times(dated_run()), plots.backtest(weeks())):
        shown = [text for text in texts(figure) if "a^" in text]
        assert shown and not any(map(is_math_text, shown))
        assert str(FIRST_CARD)[:12] not in "".join(texts(figure))


def test_resampling_counts_the_classes_and_leaves_the_sampler_unfitted():
    sampler, genuine = SMOTE(random_state=0), (y == 0).sum()
    before, after = plots.resampling(X, y, sampler).axes
    assert f"fraud: {y.sum()}" in texts(before) and f"fraud: {genuine}" in texts(after)
    assert not hasattr(sampler, "sampling_strategy_")


def test_the_boundary_is_the_models():
    column = pd.DataFrame(X, columns=["a", "b"])
    model = DecisionTreeClassifier(max_depth=1).fit(column, column["a"] > 0)
    mesh = plots.decision_boundary(model, column, y).axes[0].collections[0]
    middles = mesh.get_coordinates()[:-1, :-1, 0] / 2 + mesh.get_coordinates()[:-1, 1:, 0] / 2
    assert (mesh.get_array().reshape(middles.shape) == (middles > model.tree_.threshold[0])).all()


def test_correlations_put_the_label_first_and_leave_out_ids_text_and_constants():
    tx = pd.DataFrame(
        {"a": X[:, 0], "b": X[:, 1], "same": 1, "text": "x", "CUSTOMER_ID": y + 1, "TX_FRAUD": y}
    )
    table = correlation_table(tx.set_axis([7] * len(tx)))
    assert table.columns[0] == "label" and set(table.columns[1:]) == {"a", "b"}
    assert table.loc["label", "a"] == pytest.approx(np.corrcoef(X[:, 0], y)[0, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plots.parameter(dated_run(), "max_dept"), "Did you mean"),
        (lambda: plots.parameter(undated_run()), "does not vary a parameter"),
        (lambda: plots.overview(dated_run(), "nothing"), "no grid"),
        (lambda: plots.folds(undated_run()), "no dates"),
        (lambda: plots.daily_card_precision(undated_run()), "card and time"),
        (lambda: plots.daily_card_precision(dated_run(), k=0), "whole number"),
        (lambda: plots.importance(undated_run()), "refit=True"),
        (lambda: plots.segments(undated_run()), "segments="),
        (lambda: plots.baselines(undated_run()), "baselines="),
        (lambda: plots.roc(undated_run(), "test"), "no 'test' predictions"),
        (lambda: plots.tree(LogisticRegression()), "not a fitted decision tree"),
        (lambda: plots.decision_boundary(LogisticRegression(), np.hstack([X, X]), y), "two numeric"),
        (lambda: plots.resampling(X, y[1:], SMOTE()), "a label per row"),
        (lambda: plots.resampling(X, y, LogisticRegression()), "not a sampler"),
        (lambda: plots.correlations(X), "Give the labels"),
        (lambda: plots.leak(RATIOS[["honest"]]), "honest, flattered"),
        (lambda: plots.threshold_histogram(dated_run()), r"run.thresholds\(\)"),
    ],
)
def test_bad_input_names_the_mend(call, message):
    with pytest.raises(fs.InputError, match=message):
        call()


def test_a_notebook_shows_a_figure_though_pyplot_never_saw_it():
    shown, _ = DisplayFormatter().format(plots.leak(RATIOS))
    assert shown["image/png"].startswith(b"\x89PNG")
