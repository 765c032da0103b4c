from io import BytesIO

import matplotlib as mpl
import nbformat
import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from matplotlib import pyplot as plt
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.text import Text
from nbclient import NotebookClient
from scipy import stats
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from test_report_runs import HOSTILE, dated_run, undated_run, weeks

import fraudsel as fs
from fraudsel import plots
from fraudsel.plots import calendars, candidates, curves
from fraudsel.plots import figure as figure_module
from fraudsel.plots.tables import correlation_table

X, y = make_classification(300, 2, n_redundant=0, weights=[0.9], random_state=0)
RATIOS = pd.DataFrame({"honest": [0.6, 0.5, 0.55], "flattered": [0.99, 0.6, 0.8]}, index=[1, 0.01, 0.1])
ONE_PANEL = {
    "parameter": lambda run, **ax: plots.parameter(run, "max_depth", **ax),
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


def by_label(chart):
    return {one.label: one for one in chart.series}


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


@pytest.mark.parametrize("decimals", [1, 12])
def test_thinned_curves_keep_the_areas_of_scikit_learn(decimals):
    rows = predictions(100_000, decimals)
    (pr, _, point), (roc, _, _) = (chart.series for chart in curves.ranking_charts(rows))
    assert max(len(pr.x), len(roc.x)) <= 610
    assert metrics.auc(roc.x, roc.y) == pytest.approx(metrics.roc_auc_score(rows.label, rows.score), abs=5e-4)
    assert metrics.auc(pr.x, pr.y) == pytest.approx(
        metrics.average_precision_score(rows.label, rows.score), abs=1e-3
    )
    assert point.x == [metrics.recall_score(rows.label, rows.alert)]
    assert point.y == [metrics.precision_score(rows.label, rows.alert)]


def test_calibration_bands_equal_a_group_by_with_scipys_interval():
    rows = predictions(5000, 12)
    bands = curves.reliability(rows)
    groups = [part for _, part in rows.groupby(np.digitize(rows.score, curves._BIN_EDGES))]
    for band, part in zip(bands.itertuples(), groups, strict=True):
        interval = stats.binomtest(part.label.sum(), len(part)).proportion_ci(method="wilson")
        expected = (part.score.mean(), part.label.mean(), *interval)
        assert (band.score, band.rate, band.low, band.high) == pytest.approx(expected, abs=1e-4)


def test_threshold_lines_say_what_a_threshold_between_two_scores_does():
    rows = predictions(2000, 1)
    rates, money = curves.threshold_charts(rows, fs.Costs(alert=5))
    for threshold in (0.15, 0.45, 0.75):
        alert = rows.score >= threshold
        cost = 5 * alert.sum() + rows.amount[~alert & (rows.label == 1)].sum()
        expected = metrics.precision_score(rows.label, alert), metrics.recall_score(rows.label, alert), cost
        drawn = [np.interp(threshold, one.x[::-1], one.y[::-1]) for one in (*rates.series, *money.series)]
        assert drawn == pytest.approx(expected)


def test_a_parameter_is_shown_with_the_others_at_their_best():
    run = dated_run()
    table = run.table(HOSTILE).dropna(subset="Average precision Validation")
    table["depth"] = [params["clf__max_depth"] for params in table["Parameters"]]
    best = table.loc[table.groupby("depth")["Average precision Validation"].idxmax()]
    lines = by_label(candidates.parameter_chart(run, HOSTILE, "max_depth", "AUC ROC"))
    assert lines["test"].x.tolist() == [1, 4]
    assert lines["test"].y == pytest.approx(best["AUC ROC Test"])
    assert lines["validation"].high - lines["validation"].y == pytest.approx(best["AUC ROC Validation Std"])
    assert lines["chosen"].x[0] == run.best.params["clf__max_depth"]


def test_text_values_are_named_and_failures_marked():
    chart = candidates.parameter_chart(dated_run(), HOSTILE, "criterion", None)
    assert chart.x.names[:2] == ["gini", "entropy"]
    assert by_label(chart)["failed"].x == [2]


def test_a_dropped_candidate_is_placed_by_its_gap_on_the_folds_that_it_had():
    run = undated_run()
    (loser,) = run.family("Stump")
    assert loser.dropped_after
    folds = run.by_fold("validation")
    gap = (folds.loc[run.best.name] - folds.loc[loser.name]).mean()
    (dot,) = by_label(candidates.families_chart(run, None))["dropped: estimated from fewer folds"].y
    assert dot == pytest.approx(run.info["validation"]["average_precision"] - gap)


def test_a_family_that_varies_nothing_is_shown_fold_by_fold():
    run = undated_run()
    line = run.plot("Linear").axes[0].lines[0]
    assert line.get_ydata() == pytest.approx(run.by_fold("validation").loc[run.best.name].to_numpy())


def test_the_timeline_has_the_winners_window_and_the_delay():
    spans = by_label(calendars.timeline_charts(dated_run())[1])
    training, scored = (spans[name].x.reshape(-1, 3) for name in ("training", "validation"))
    assert set(training[:, 1] - training[:, 0]) == {10}
    assert set(scored[:, 0] - training[: len(scored), 1]) == {3}


def test_users_text_is_neither_mathematics_nor_hidden():
    for figure in (dated_run().plot(HOSTILE), plots.fit_times(dated_run()), plots.backtest(weeks())):
        figure.savefig(BytesIO(), dpi=20)
        shown = [text for text in texts(figure) if text.startswith("_")]
        assert shown and not any(map(is_math_text, shown))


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


def test_a_notebook_shows_a_figure_once_with_or_without_pyplot():
    # The module alone, which spares the kernel the import of scikit-learn.
    setup = f"import runpy; kind = runpy.run_path({figure_module.__file__!r})['NotebookFigure']\n"
    plot = "kind(figsize=(1, 1)).add_subplot().figure"
    cells = [setup + plot, "%matplotlib inline\n" + plot]
    assert isinstance(plots.leak(RATIOS), figure_module.NotebookFigure)
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(book, timeout=120, kernel_name="python3").execute()
    assert [sum("image/png" in out.get("data", ()) for out in cell.outputs) for cell in book.cells] == [1, 1]
