"""Short names, the mending of config values, and the scaler of continuous columns."""

import sys
import tomllib

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils.estimator_checks import check_estimator

import fraudsel as fs
from fraudsel.core.errors import InputError
from fraudsel.estimators import names as catalog
from fraudsel.estimators.names import make, setting
from fraudsel.estimators.scaling import ContinuousScaler


@pytest.fixture(autouse=True)
def _no_plugins(monkeypatch):
    monkeypatch.setattr(catalog, "_PLUGINS", {})


def toml(value):
    return tomllib.loads(f"value = {value}")["value"]


@pytest.mark.parametrize("name", catalog.names())
def test_every_name_builds_however_it_is_spelt(name):
    estimator = make(name)
    assert repr(clone(make(name.upper().replace("_", "-")))) == repr(estimator)
    assert type(make(type(estimator).__name__)) is type(estimator)


def test_what_names_imply():
    assert [make(name).version for name in ("NearMiss", "nearmiss2", "near_miss_3")] == [1, 2, 3]
    assert make("smote_nc").categorical_features == "auto"
    assert make("smote_nc", categorical_features=[0]).categorical_features == [0]
    assert type(make("random_forest")).__name__ == "RandomForestClassifier"


def test_lightgbm_is_quiet_and_takes_its_native_parameters(capfd):
    model = make("lightgbm", n_estimators=2, max_bin=15, min_data_in_leaf=3, n_jobs=1)
    assert model.fit(np.arange(40.0).reshape(-1, 1), [0, 1] * 20).booster_.params["max_bin"] == 15
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    ("param", "written", "meant"),
    [
        ("clf__class_weight", "{0 = 0.1, 1 = 1}", {0: 0.1, 1: 1}),
        ("clf__class_weight", '"balanced"', "balanced"),
        ("clf__class_weight", '"None"', None),
        ("sampler__sampling_strategy", "1", 1.0),
        ("sampler__sampling_strategy", "{1 = 500}", {1: 500}),
        ("sampler__sampling_strategy", '"not minority"', "not minority"),
        ("clf__max_features", "1", 1),
        ("clf__hidden_layer_sizes", "[8, 4]", (8, 4)),
        ("clf__metric", '"none"', "none"),
        ("sampler", '"passthrough"', "passthrough"),
        ("sampler", '"smote"', make("smote")),
        ("clf__estimator", '{name = "tree", max_depth = 20}', make("tree").set_params(max_depth=20)),
    ],
)
def test_values_are_mended(param, written, meant):
    assert repr(setting(param, toml(written))) == repr(meant)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("smoote", {}, "Did you mean 'smote'"),
        ("collections.Counter", {}, "No sampler, scaler or classifier"),
        ("bagging", {"estimator": {"name": "pathlib.Path"}}, "No sampler, scaler or classifier"),
        ("bagging", {"estimator": {"max_depth": 3}}, "needs a name"),
        ("tree", {"max_dept": 3}, "Did you mean 'max_depth'"),
        ("lightgbm", {"num_leavs": 3}, "Did you mean 'num_leaves'"),
        ("xgboost", {"scale_pos_wieght": 3}, "Did you mean 'scale_pos_weight'"),
        ("scale_continuous", {"with_mean": False}, "takes none"),
        ("tree", {"max_depth": -3}, "'max_depth' parameter .* Got -3"),
        ("tree", {"class_weight": {"fraud": 3}}, "0 .genuine. and 1 .fraud."),
    ],
)
def test_mistakes_are_named(name, params, message):
    with pytest.raises(InputError, match=message):
        make(name, **params)


@pytest.mark.parametrize(
    ("param", "value"),
    [
        *(
            (name, "x")
            for name in ("forcedsplits_filename", "fs", "forcedbins_filename", "parser_config_file")
        ),
        *((name, "x") for name in ("model_out", "input_model", "machines", "workers", "port", "memory")),
        ("objective", "binary fs=x"),
        ("metric", ["auc fs=x"]),
        ("metric", [{"name": "auc fs=x"}]),
        ("max_bin=9 fs", "x"),
        ("fs=x a__max_bin", 9),
    ],
)
def test_a_config_cannot_reach_files_or_the_network(param, value):
    with pytest.raises(InputError, match=r"may not ask for|one word"):
        make("lightgbm", **{param: value})
    with pytest.raises(InputError, match=r"may not ask for|one word"):
        setting(f"clf__estimator__{param}", value)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(InputError, match=r"\[xgboost\]"):
        make("xgboost")


class Mine(DummyClassifier):
    def __init__(self, workers=1):
        self.workers = workers


def test_plugins():
    catalog.register("mine", Mine)
    catalog.register("mine", Mine)
    catalog.register("stump", lambda **params: make("tree", max_depth=1, **params))
    assert make("Mine", workers=2).workers == 2
    assert make("bagging", estimator="stump").estimator.max_depth == 1
    assert catalog.names()[-2:] == ["mine", "stump"]
    assert catalog.registered_types() == [Mine]
    for name in "smote", "MINE", "LinearSVC":
        with pytest.raises(InputError, match="already stands for"):
            catalog.register(name, Mine)
    with pytest.raises(InputError, match="class or function"):
        catalog.register("instance", Mine())


@pytest.mark.filterwarnings("ignore")
def test_scaler_is_a_scikit_learn_transformer():
    assert {result["status"] for result in check_estimator(ContinuousScaler())} <= {"passed", "skipped"}


def test_scaler_learns_its_columns_and_moments_from_the_training_rows():
    train = pd.DataFrame({"x": [1, 2, 6, np.nan], "flag": [0, 1, 0, 1], "two": [5.0, 9, 5, np.nan]})
    train["shop"] = pd.Categorical([1, 2, 3, 4])
    later = train.assign(x=[3, 10, np.nan, 0], two=[1.0, 2, 3, 4]).set_axis([7, 7, 8, 9])
    expected = later.assign(x=(later["x"] - 3) / np.std([1, 2, 6]))
    pd.testing.assert_frame_equal(ContinuousScaler().fit(train).transform(later), expected)
    assert later["x"].iloc[0] == 3
    arrays = [frame.drop(columns="shop").to_numpy() for frame in (train, later, expected)]
    np.testing.assert_allclose(ContinuousScaler().fit(arrays[0]).transform(arrays[1]), arrays[2])
    pd.testing.assert_frame_equal(ContinuousScaler().fit_transform(train[["flag"]]), train[["flag"]])


QUICK = {
    "kmeans_smote": {"cluster_balance_threshold": 0.01, "kmeans_estimator": 2},
    "mlp": {"hidden_layer_sizes": [4], "max_iter": 30, "learning_rate_init": 0.1},
    "hist_gradient_boosting": {"max_iter": 5},
}


@pytest.mark.parametrize("messy", [False, True], ids=["numbers", "text and gaps"])
def test_every_name_runs_through_select(messy):
    random = np.random.default_rng(0)
    fraud = random.random(400) < 0.2
    table = pd.DataFrame({"x": random.normal(size=400) + 1.5 * fraud, "n": random.poisson(2, 400)})
    if messy:
        table["shop"] = random.choice(np.array(["a", "b", "c", None]), 400)
        table["x"] = table["x"].mask(random.random(400) < 0.05)
    grids = []
    for name in catalog.names():
        step = make(name, **QUICK.get(name, {}))
        if "n_estimators" in step.get_params():
            step.set_params(n_estimators=3)
        if hasattr(step, "predict"):
            grids.append(fs.Grid(step, name=name))
        elif messy or name != "smote_nc":  # It needs a text column.
            grids.append(fs.Grid(make("naive_bayes"), steps=[("step", step)], name=name))
    options = {"cv": 2, "holdout": None, "build": None, "features": list(table), "refit": False, "n_jobs": 1}
    run = fs.select(table.assign(TX_FRAUD=fraud.astype(int)), grids, metrics=["roc_auc"], **options)
    assert {entry.grid: entry.failure for entry in run.candidates if entry.failure} == {}
    assert run.table()["AUC ROC Validation"].median() > 0.7
