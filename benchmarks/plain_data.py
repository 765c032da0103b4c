"""The handbook's data and features the plain way, and the features in Polars. Tests compare with these too."""

import random

import numpy as np
import pandas as pd

WINDOWS = (1, 7, 30)


def _purchases(card, mean, rate, terminals, n_days):
    numbers, picks, rows = np.random.RandomState(card), random.Random(card), []
    for day in range(n_days):
        for _ in range(numbers.poisson(rate)):
            second = int(numbers.normal(43_200, 20_000))
            if 0 < second < 86_400:
                amount = numbers.normal(mean, mean / 2)
                if amount < 0:
                    amount = numbers.uniform(0, 2 * mean)
                if terminals:
                    rows.append(
                        (day * 86_400 + second, day, card, picks.choice(terminals), np.round(amount, 2))
                    )
    return pd.DataFrame(
        rows, columns=["TX_TIME_SECONDS", "TX_TIME_DAYS", "CUSTOMER_ID", "TERMINAL_ID", "TX_AMOUNT"]
    )


def simulate(n_cards=5000, n_terminals=10_000, n_days=183):
    """A loop of scalar draws."""
    places, profiles, frames = (
        np.random.RandomState(1).uniform(0, 100, (n_terminals, 2)),
        np.random.RandomState(0),
        [],
    )
    for card in range(n_cards):
        x, y, mean, rate = (profiles.uniform(*span) for span in ((0, 100), (0, 100), (5, 100), (0, 4)))
        near = np.flatnonzero(np.sqrt(((places - (x, y)) ** 2).sum(axis=1)) < 5).tolist()
        frames.append(_purchases(card, mean, rate, near, n_days))
    tx = pd.concat([frame for frame in frames if len(frame)], ignore_index=True)
    tx["TX_DATETIME"] = np.datetime64("2018-04-01", "ns") + tx["TX_TIME_SECONDS"].to_numpy().astype(
        "timedelta64[s]"
    )
    tx = tx.take(np.argsort(tx["TX_DATETIME"].to_numpy())).reset_index(drop=True)
    tx["TRANSACTION_ID"], tx["TX_FRAUD_SCENARIO"] = tx.index, (tx["TX_AMOUNT"] > 220).astype(int)
    days = tx["TX_TIME_DAYS"]
    for day in range(days.max()):
        hit = np.random.RandomState(day).choice(n_terminals, 2, replace=False)
        tx.loc[days.between(day, day + 27) & tx["TERMINAL_ID"].isin(hit), "TX_FRAUD_SCENARIO"] = 2
    for day in range(days.max()):
        hit = np.random.RandomState(day).choice(n_cards, 3, replace=False)
        exposed = list(tx.index[days.between(day, day + 13) & tx["CUSTOMER_ID"].isin(hit)])
        stolen = random.Random(day).sample(exposed, len(exposed) // 3)
        tx.loc[stolen, "TX_AMOUNT"] *= 5
        tx.loc[stolen, "TX_FRAUD_SCENARIO"] = 3
    return tx.assign(TX_FRAUD=(tx["TX_FRAUD_SCENARIO"] > 0).astype(int))


def _of_card(rows):
    amounts, found = rows.set_index("TX_DATETIME")["TX_AMOUNT"], {}
    for days in WINDOWS:
        count, total = amounts.rolling(f"{days}D").count(), amounts.rolling(f"{days}D").sum()
        found[f"CUSTOMER_ID_NB_TX_{days}DAY_WINDOW"] = count.to_numpy()
        found[f"CUSTOMER_ID_AVG_AMOUNT_{days}DAY_WINDOW"] = (total / count).to_numpy()
    return pd.DataFrame(found, index=rows.index)


def _of_terminal(rows, delay):
    labels, found = rows.set_index("TX_DATETIME")["TX_FRAUD"], {}
    unknown_rows, unknown_frauds = labels.rolling(f"{delay}D").count(), labels.rolling(f"{delay}D").sum()
    for days in WINDOWS:
        count = labels.rolling(f"{delay + days}D").count() - unknown_rows
        frauds = labels.rolling(f"{delay + days}D").sum() - unknown_frauds
        found[f"TERMINAL_ID_NB_TX_{days}DAY_WINDOW"] = count.to_numpy()
        found[f"TERMINAL_ID_RISK_{days}DAY_WINDOW"] = (frauds / count).fillna(0).to_numpy()
    return pd.DataFrame(found, index=rows.index)


def features(tx, delay=7):
    """Group-by-apply with rolling windows."""
    time = tx["TX_DATETIME"].dt
    flags = {
        "TX_DURING_WEEKEND": (time.day_of_week >= 5).astype(int),
        "TX_DURING_NIGHT": (time.hour <= 6).astype(int),
    }
    cards = tx.groupby("CUSTOMER_ID", group_keys=False)[["TX_DATETIME", "TX_AMOUNT"]].apply(_of_card)
    terminals = tx.groupby("TERMINAL_ID", group_keys=False)[["TX_DATETIME", "TX_FRAUD"]].apply(
        _of_terminal, delay
    )
    return tx.assign(**flags).join(cards).join(terminals)


def polars_features(frame, delay=7):
    """The same from a Polars frame, to a Polars frame."""
    import polars as pl

    def total(column, days, by):
        return pl.col(column).rolling_sum_by("TX_DATETIME", f"{days}d").over(by)

    time, spans = pl.col("TX_DATETIME").dt, [delay, *(delay + days for days in WINDOWS)]
    sums = {f"n{days}": total("one", days, "CUSTOMER_ID") for days in WINDOWS}
    sums |= {f"a{days}": total("TX_AMOUNT", days, "CUSTOMER_ID") for days in WINDOWS}
    sums |= {f"t{days}": total("one", days, "TERMINAL_ID") for days in spans}
    sums |= {f"f{days}": total("TX_FRAUD", days, "TERMINAL_ID") for days in spans}
    made = {
        "TX_DURING_WEEKEND": (time.weekday() >= 6).cast(int),
        "TX_DURING_NIGHT": (time.hour() <= 6).cast(int),
    }
    for days in WINDOWS:
        count, frauds = (pl.col(f"{kind}{delay + days}") - pl.col(f"{kind}{delay}") for kind in "tf")
        made[f"CUSTOMER_ID_NB_TX_{days}DAY_WINDOW"] = pl.col(f"n{days}")
        made[f"CUSTOMER_ID_AVG_AMOUNT_{days}DAY_WINDOW"] = pl.col(f"a{days}") / pl.col(f"n{days}")
        made[f"TERMINAL_ID_NB_TX_{days}DAY_WINDOW"] = count
        made[f"TERMINAL_ID_RISK_{days}DAY_WINDOW"] = (frauds / count).fill_nan(0)
    return (
        frame.lazy()
        .with_columns(one=1.0)
        .with_columns(**sums)
        .with_columns(**made)
        .drop("one", *sums)
        .collect()
    )
