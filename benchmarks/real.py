"""IEEE-CIS: real online payments, scored for the 28 days after the model was chosen."""

import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

import fraudsel as fs
from benchmarks import bench
from benchmarks.bench import SCRATCH, fact, timed

AS_OF = pd.Timestamp("2018-05-04")
ROLES = {
    "time": "when",
    "label": "isFraud",
    "amount": "TransactionAmt",
    "id": "TransactionID",
    "card": "card1",
}
LABEL_FEATURES = ("*FRAUD*", "*GENUINE*")
FLAML_SECONDS = 600


def _quality(label, score):
    return f"AP {average_precision_score(label, score):.3f}, AUC {roc_auc_score(label, score):.3f}"


def _two_commands(path, name, *options):
    run, scores = SCRATCH / name, SCRATCH / f"{name}.parquet"
    flags = [*(f"--column={role}={column}" for role, column in ROLES.items()), f"--as-of={AS_OF.date()}"]
    seconds, _, peak = bench.command("select", path, *flags, *options, "--no-cache", "--out", run)
    scoring, _, scoring_peak = bench.command("score", run, path, "--out", scores)
    rows = pd.read_parquet(
        path, columns=[ROLES["id"], ROLES["label"]], filters=[(ROLES["time"], ">=", AS_OF)]
    )
    score = pd.read_parquet(scores).set_index("TRANSACTION_ID")["score"].loc[rows[ROLES["id"]]]
    run = fs.load_run(run)
    figures = f"{_quality(rows[ROLES['label']], score)}; {len(run.entities)} entities"
    return (
        run,
        f"{figures}; {seconds:.0f} s and {scoring:.0f} s to score; peak {max(peak, scoring_peak):.1f} GB",
    )


def ieee(path):
    """The table's labels favour features that use them, and the peers get none: so also without those."""
    fact("IEEE-CIS, every column", _two_commands(path, "ieee", "--feature=*")[1])
    excluded = [f"--exclude={pattern}" for pattern in LABEL_FEATURES]
    run, figures = _two_commands(path, "ieee-no-labels", "--feature=*", *excluded)
    if left := run.model.spec.features.label_features:
        raise RuntimeError(f"LABEL_FEATURES misses {left[0]}.")
    fact("IEEE-CIS, every column, no feature that uses labels", figures)
    fact("IEEE-CIS, the roles alone", _two_commands(path, "ieee-roles")[1])


def ieee_flaml(path):
    """FLAML on the raw columns, with the labels known at the same midnight and its own split by time."""
    from flaml import AutoML

    raw = pd.read_parquet(path)
    X, label = raw.drop(columns=[ROLES[role] for role in ("time", "id", "label")]), raw[ROLES["label"]]
    X = X.astype({name: "category" for name in X if X[name].dtype.kind not in "if"})
    known, scored = raw[ROLES["time"]] < AS_OF - pd.Timedelta(days=7), raw[ROLES["time"]] >= AS_OF

    def fit_and_score():
        search = AutoML()
        settings = {
            "metric": "ap",
            "time_budget": FLAML_SECONDS,
            "split_type": "time",
            "seed": 0,
            "verbose": 0,
        }
        search.fit(X[known], label[known], task="classification", **settings)
        return search.predict_proba(X[scored])[:, 1]

    seconds, score = timed(fit_and_score)
    fact(
        f"IEEE-CIS, FLAML with a budget of {FLAML_SECONDS} s",
        f"{_quality(label[scored], score)}; {seconds:.0f} s",
    )
