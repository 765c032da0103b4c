"""How good the models are, and how sound the weekly verdict is."""

import numpy as np
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone
from sklearn.metrics import average_precision_score
from sklearn.tree import DecisionTreeClassifier

import fraudsel as fs
from benchmarks import bench
from benchmarks.bench import AS_OF, fact
from fraudsel.folds import Timeline, dated_plan


def sparkov(path):
    names = {"time": "trans_date+trans_time", "card": "cc_num", "terminal": "merchant", "amount": "amt"}
    flags = [f"--column={role}={name}" for role, name in (names | {"label": "is_fraud"}).items()]
    seconds, info, _ = bench.command("select", path, *flags, "--no-cache", "--out", bench.SCRATCH / "sparkov")
    fact("Sparkov, defaults", f"test AP {info['test']['average_precision']:.4f} in {seconds:.1f} s")


def flaml():
    """FLAML tunes on the last validation fold with our winner's window; its refits on the test folds are free."""
    from flaml import AutoML

    seconds, info, _ = bench.default_run()
    days = next(one["recipe"]["train_days"] for one in info["candidates"] if one["name"] == info["best"])
    tx = bench.transactions()
    plan = dated_plan(Timeline(tx, 7), fs.PrequentialSplit(as_of=AS_OF))
    for build in ("handbook", "extended"):
        X = fs.add_features(tx, build)[fs.HANDBOOK_FEATURES if build == "handbook" else info["features"]]

        def part(rows, X=X):
            return X.iloc[rows.positions], rows.label.astype(int)

        last, search, scores = plan.stage("validation")[-1], AutoML(), []
        held = dict(zip(("X_val", "y_val"), part(last.test), strict=True))
        settings = {
            "metric": "ap",
            "time_budget": 4 * seconds,
            "seed": 0,
            "verbose": 0,
            "retrain_full": False,
        }
        search.fit(*part(last.training(days)), task="classification", **held, **settings)
        for fold in plan.stage("test"):
            model, (rows, label) = (
                clone(search.model.estimator).fit(*part(fold.training(days))),
                part(fold.test),
            )
            scores.append(average_precision_score(label, model.predict_proba(rows)[:, 1]))
        fact(f"FLAML for {4 * seconds:.0f} s on the {build} features", f"test AP {np.mean(scores):.4f}")


def switches():
    """Replay the job with one recipe under eight seeds, then with a weak champion beside a sound challenger."""
    sampler = [("sampler", RandomUnderSampler(sampling_strategy=0.2))]
    equal = fs.Grid(DecisionTreeClassifier(max_depth=5), {"sampler__random_state": range(8)}, steps=sampler)
    weeks, counts, taken, trials = 0, 0, 0, 12
    for seed in range(1, trials + 1):
        tx = fs.simulate(n_cards=600, n_terminals=4000, n_days=250, seed=seed)
        replay = fs.backtest(tx, [equal], build="handbook", metrics=["average_precision"], gate=False)
        weeks, counts = weeks + replay.weeks["as_of"].nunique() - 1, counts + replay.summary["switches"]
        project, stump = bench.SCRATCH / f"switch-{seed}", fs.Grid(DecisionTreeClassifier(max_depth=1))
        fs.reselect(tx, project, [stump], as_of="2018-08-01", build="handbook", gate=False)
        rivals = [stump, fs.Grid(fs.make("random_forest", n_estimators=20, min_samples_leaf=2))]
        taken += (
            fs.reselect(tx, project, rivals, as_of="2018-08-08", build="handbook", gate=False).verdict
            == "switch"
        )
    fact("switches among eight seeds of one recipe", f"in {weeks} weeks: {counts.to_dict()}")
    fact("a forest challenges a stump", f"taken in its first week in {taken} of {trials} projects")
