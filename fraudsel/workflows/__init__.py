"""What users call: `select`, `reselect`, `backtest` and the studies, with `Run` and `Project` as their results."""
