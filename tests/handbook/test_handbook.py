"""The grids are the published ones, a few figures come out, and the check can fail."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline

import fraudsel as fs
from fraudsel import handbook
from fraudsel.core.errors import InputError
from fraudsel.handbook import Reproduction, compute, grids, reproduce
from fraudsel.handbook.published import published, traced_cause
from fraudsel.search.grid import expand


@pytest.fixture(scope="module")
def illustrative():
    return reproduce("illustrative", n_jobs=1)


@pytest.fixture(scope="module")
def undersampled():
    families = [replace(grids("resampling")[2], params={"sampler__sampling_strategy": [0.5, 1.0]})]
    run = compute.compute("resampling", families, compute.handbook_days(fs.simulate()), n_jobs=1)
    return Reproduction(compute.compare("resampling", families, run), {"resampling": run})


@pytest.mark.parametrize("table", handbook.TABLES)
def test_each_published_row_has_one_candidate_with_all_its_parameters(table):
    figures = published(table)
    rows = list({(row.family, str(row.params)): row for row in figures.itertuples()}.values())
    for candidate, row in zip(expand(grids(table), seed=1), rows, strict=True):
        assert candidate.grid == row.family
        assert candidate.params.items() <= row.params.items()
        ours = Pipeline(candidate.steps).get_params()
        for name, value in row.params.items():
            if isinstance(value, str):  # An object, whose seed the ensemble sets.
                assert repr(ours[name]).replace("random_state=1", "") == value
            else:
                assert ours[name] == value


def test_the_figures_that_we_carry_are_the_published_ones(outside):
    source = pd.read_csv(outside / "handbook" / "published.csv")
    for table, figures in source.groupby("table"):
        carried = published(table).query("family != 'Baseline'")
        np.testing.assert_array_equal(carried[["mean", "std"]], figures[["mean", "std"]])


def test_undersampling_gives_the_published_figures(undersampled):
    rows = undersampled.rows
    assert len(rows) == 12 and rows["ok"].all()
    exact = rows[rows["metric"] != "card_precision@100"]
    np.testing.assert_allclose(exact[["ours", "ours_std"]], exact[["published", "published_std"]], atol=2e-6)
    text = undersampled.text()
    assert "0.2347 (0.2407)" in text and "Summary of RUS" in text and "Optimal test performance" in text


def test_the_illustrative_table_with_its_spreads_and_counts(illustrative):
    rows = illustrative.rows
    assert illustrative.ok and len(rows) == 30
    np.testing.assert_allclose(rows[["ours", "ours_std"]], rows[["published", "published_std"]], atol=0.0015)
    assert json.loads(json.dumps(illustrative.to_dict(), allow_nan=False))["misses"] == []


@pytest.mark.parametrize("change", [{"max_depth": 2}, {"criterion": "unheard of"}])
def test_another_model_or_a_failed_one_fails_the_check(change):
    baseline, _, smote, *_ = grids("illustrative")
    smote.estimator.set_params(**change)
    run = compute.compute("illustrative", [baseline, smote], None, n_jobs=1)
    result = Reproduction(compute.compare("illustrative", [baseline, smote], run), {"illustrative": run})
    assert not result.ok and not result.to_dict()["ok"]
    assert set(result.misses["family"]) == {"SMOTE"}
    assert "Missed: illustrative, SMOTE, validation roc_auc" in result.text()


def test_a_traced_cause_excuses_one_figure_and_only_so_far(illustrative):
    figure = ("cost-sensitive", "Decision Tree", "class_weight={0: 0.05}", "validation", "average_precision")
    cause = traced_cause(figure, -0.00307)
    assert "scikit-learn 1.0" in cause
    assert not any(traced_cause(figure, difference) for difference in (-0.004, np.nan))
    assert not traced_cause((*figure[:3], "test", figure[4]), -0.00307)
    result = replace(illustrative, rows=illustrative.rows[:1].assign(ok=False, cause=cause))
    assert result.ok and "1 missed for a traced cause" in result.text() and "two features" in result.text()


def test_save_writes_figures_and_respects_other_files(undersampled, tmp_path):
    folder = undersampled.save(tmp_path / "out")
    np.testing.assert_allclose(pd.read_csv(folder / "comparison.csv")["ours"], undersampled.rows["ours"])
    assert (folder / "resampling-rus.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="did not write"):
        undersampled.save(tmp_path)


def test_bad_input():
    with pytest.raises(InputError, match="Did you mean 'resampling'"):
        reproduce(["illustrative", "resample"])
    with pytest.raises(InputError, match="No table"):
        reproduce([])
    with pytest.raises(InputError, match=r"from 2018-05-14 to 2018-09-11.*first being 2018-05-31"):
        reproduce("resampling", tx=fs.simulate(n_cards=50, n_terminals=500, n_days=60))
