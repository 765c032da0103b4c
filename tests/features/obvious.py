"""Awkward logs, and every feature the slow and obvious way: one row at a time, over lists."""

from math import cos, exp, isnan, log1p, pi, sqrt
from statistics import fmean, pvariance
from types import SimpleNamespace

import numpy as np
import pandas as pd

import fraudsel as fs

DAY, START = pd.Timedelta(days=1), pd.Timestamp("2024-01-01")
ENTITIES = {"device": "device", "account": ["card", "zone"]}
WINDOWS = [
    fs.Window("device", 9),
    fs.Window("account", 20.5, of="device"),
    fs.Window("terminal", 12, of="device", agg="nunique"),
    fs.Window("zone", 3, of="account", agg="nunique"),
    *(fs.Window("card", 15, of="points", agg=agg) for agg in ("sum", "mean", "max")),
    *(fs.Window("device", 25, of="label", agg=agg) for agg in ("count", "sum", "mean", "max")),
]


def log(seed, timed=False, size=400, days=260):
    """Bursts of rows of one time, refunds, blanks and placeholders. If ``timed``, late and reversed reports."""
    rng = np.random.default_rng(seed)
    # Whole days apart, so that rows fall on the very edges of windows, or a little off them.
    minutes = rng.choice(rng.integers(days, size=size // 4), size) * 1440 + rng.choice(
        [0, 0, 20, 60, 845], size
    )
    tx = pd.DataFrame({
        "TRANSACTION_ID": np.arange(size),
        "TX_DATETIME": START + pd.to_timedelta(np.sort(minutes), "min"),
        "CUSTOMER_ID": rng.choice(np.array([*"abcdefghijkl", "a", "a", "Guest", None]), size),
        "TERMINAL_ID": rng.integers(4, size=size),
        "TX_AMOUNT": rng.choice([np.nan, 0, 7, 30, 200, *rng.normal(40, 40, 20).round(2)], size),
        "TX_FRAUD": rng.choice([0, 1, np.nan], size, p=[0.5, 0.45, 0.05]),
        "device": rng.choice(np.array([*"pqrs", "N/A", None]), size),
        "zone": rng.choice([1.5, np.nan], size, p=[0.7, 0.3]),
        "points": np.where(rng.random(size) < 0.3, np.nan, rng.normal(-1, 2, size)),
    })  # fmt: skip
    if timed:
        fraud = tx["TX_FRAUD"] == 1
        reported = tx["TX_DATETIME"] + rng.choice([-1, 0.5, 2, 2, 7, 12, 45, 90], size) * DAY
        undone = fraud & (reported > tx["TX_DATETIME"]) & (rng.random(size) < 0.3)
        tx["TX_LABEL_DATETIME"] = reported.where(fraud)
        tx["TX_REVERSED_DATETIME"] = (reported + rng.choice([1, 4, 20], size) * DAY).where(undone)
        tx["TX_DECLINED"] = rng.random(size) < 0.1
        tx["TX_FRAUD"] = tx["TX_FRAUD"].mask(undone, 0)
        tx["TX_FRAUD"] = tx["TX_FRAUD"].mask(tx["TX_DECLINED"] & (tx["TX_FRAUD"] != 1))
    return tx


def rows_of(tx, delay):
    """Each row as plain values, with times in minutes."""

    def minutes(stamp):
        return float("inf") if pd.isna(stamp) else (stamp - START) / pd.Timedelta(minutes=1)

    def real(value):
        return None if pd.isna(value) or value in ("Guest", "N/A") else value

    rows = []
    for i, raw in enumerate(tx.to_dict("records")):
        time, card, zone = minutes(raw["TX_DATETIME"]), real(raw["CUSTOMER_ID"]), real(raw["zone"])
        reported, withdrawn = minutes(raw.get("TX_LABEL_DATETIME")), minutes(raw.get("TX_REVERSED_DATETIME"))
        amount = 0 if isnan(raw["TX_AMOUNT"]) else raw["TX_AMOUNT"]
        rows.append(SimpleNamespace(
            i=i, time=time, stamp=raw["TX_DATETIME"], amount=amount, size=log1p(abs(amount)), points=raw["points"],
            card=card, terminal=raw["TERMINAL_ID"], device=real(raw["device"]), zone=zone,
            account=card and (card, zone), withdrawn=withdrawn,
            accused=raw["TX_FRAUD"] == 1 or withdrawn < float("inf"),
            labelled=not isnan(raw["TX_FRAUD"]) and not raw.get("TX_DECLINED"),
            reported=reported if time < reported < float("inf") else time + max(delay * 1440, 1e-6),
        ))  # fmt: skip
    return rows


class View:
    """What one row knows of one entity. If ``ordered``, that includes rows of its time listed before it."""

    def __init__(self, rows, row, entity, delay, ordered):
        self.rows, self.row, self.entity, self.delay, self.ordered = rows, row, entity, delay, ordered
        own = getattr(row, entity)
        self.past = [
            r for r in rows[: row.i] if own is not None and getattr(r, entity) == own and self.after(row, r)
        ]

    def after(self, later, earlier):
        return later.i > earlier.i if self.ordered else later.time > earlier.time

    def of(self, row, entity=None):
        return View(self.rows, row, entity or self.entity, self.delay, self.ordered)

    def age(self, row):
        return (self.row.time - row.time) / 1440

    def last(self, days):
        return [r for r in self.past if self.age(r) < days]

    def latest(self, rows):
        return [r for r in rows if not self.after(rows[-1], r)]

    def since(self, rows, cap):
        return min([cap, *map(self.age, rows)])

    def since_same(self, field):
        own = getattr(self.row, field)
        return self.since([r for r in self.past if own is not None and getattr(r, field) == own], 30)

    def distinct(self, field, days):
        return len({getattr(r, field) for r in [*self.last(days), self.row]} - {None})

    def typical(self, days):
        return fmean(r.size for r in self.last(days) or [self.row])

    def ratio(self, days):
        n = len(self.last(days))
        return exp((self.row.size - self.typical(days)) * n / (n + 1))

    def odd_hour(self):
        return -sum(cos(2 * pi * self.age(r)) for r in self.last(30)) / (len(self.last(30)) + 1)

    def is_settled(self, row):
        return self.age(row) >= self.delay and self.age(row) > 0

    def frauds(self, days, settled=False):
        known = [
            r for r in self.last(self.delay + days) if r.accused and r.reported <= self.row.time < r.withdrawn
        ]
        return [r for r in known if self.is_settled(r) or not settled]

    def genuine(self, days):
        frauds = self.frauds(days)
        return [
            r for r in self.last(self.delay + days) if self.is_settled(r) and r.labelled and r not in frauds
        ]

    def risk(self, days):
        frauds = len(self.frauds(days, settled=True))
        return frauds / max(frauds + len(self.genuine(days)), 1)


def _on_either(v, other):
    month, today, who = v.last(30), v.last(1), v.entity.upper()
    spread = sqrt((len(month) * pvariance([r.size for r in month] or [0]) + 1) / (len(month) + 1))
    return {
        f"{who}_SECONDS_SINCE_LAST": v.since(month, 30) * 86_400,
        f"{who}_NB_TX_LAST_HOUR": len(v.last(1 / 24)) + 1,
        f"{who}_PACE": (len(today) + 1) / ((len(month) - len(today) + 1) / 29),
        f"{who}_NEW_{other.upper()}S_1DAY": sum(v.of(r).since_same(other) == 30 for r in today),
        f"{who}_ODD_HOUR": v.odd_hour(),
        f"{who}_AMOUNT_Z": (v.row.size - v.typical(30)) / spread,
        f"{who}_RECENT_AMOUNT_RATIO": exp(v.typical(1) - v.typical(30)) if today else 1,
        f"{who}_FRAUDS_REPORTED_30DAY": sum(v.row.time - r.reported < 30 * 1440 for r in v.frauds(30)),
        f"{who}_DAYS_SINCE_FRAUD": v.since(v.frauds(30), v.delay + 30),
    }


def _card(v):
    month, sizes = v.last(30), [r.size for r in v.last(30)]
    found = {}
    for days in (1, 7, 30):
        found[f"CUSTOMER_ID_NB_TX_{days}DAY_WINDOW"] = len(v.last(days)) + 1
        found[f"CUSTOMER_ID_AVG_AMOUNT_{days}DAY_WINDOW"] = fmean(r.amount for r in [*v.last(days), v.row])
    return found | {
        "CARD_AMOUNT_RATIO": v.ratio(30),
        "CARD_AMOUNT_TO_MAX": exp(v.row.size - max(sizes, default=v.row.size)),
        "CARD_LAST_AMOUNT": max((r.amount for r in v.latest(month)), default=0),
        "CARD_MAX_AMOUNT_2DAY": max((r.amount for r in v.last(2)), default=0),
        "CARD_MAX_RATIO_7DAY": exp(max((r.size for r in v.last(7)), default=0) - v.typical(30)),
        "CARD_RECENT_ODD_HOURS": fmean([v.of(r).odd_hour() for r in v.last(1)] or [0]),
        "CARD_SECONDS_SINCE_TERMINAL": v.since_same("terminal") * 86_400,
        "CARD_SECONDS_SINCE_AMOUNT": v.since_same("amount") * 86_400,
    }


def _terminal(v):
    found, genuine = {}, v.genuine(30)
    for days in (1, 7, 30):
        found[f"TERMINAL_ID_NB_TX_{days}DAY_WINDOW"] = sum(map(v.is_settled, v.last(v.delay + days)))
        found[f"TERMINAL_ID_RISK_{days}DAY_WINDOW"] = v.risk(days)
    run = [r for r in v.frauds(30, settled=True) if r.labelled and all(v.after(r, g) for g in genuine)]
    return found | {
        "TERMINAL_NB_TX_LAST_7DAY": len(v.last(7)) + 1,
        "TERMINAL_FRAUD_RUN": len(run) + sum(not v.is_settled(r) for r in v.frauds(30)),
        "TERMINAL_FRAUD_RUN_DAYS": max(map(v.age, run), default=0),
        "TERMINAL_DAYS_SINCE_GENUINE": v.since(genuine, v.delay + 30),
        "TERMINAL_LAST_FRAUD_RATIO": max(
            (v.of(r, "card").ratio(21) for r in v.latest(v.frauds(7))), default=0
        ),
    }


def _any_entity(v):
    found = {
        "NB_TX_1HOUR": len(v.last(1 / 24)) + 1,
        **{f"NB_TX_{days}DAY": len(v.last(days)) + 1 for days in (1, 7, 30, 180)},
        "SECONDS_SINCE_SEEN": v.since(v.past, 180) * 86_400,
        "DAYS_SINCE_FIRST": max(map(v.age, v.last(180)), default=0),
        "AMOUNT_RATIO_180DAY": v.ratio(180),
        "AMOUNT_SUM_1DAY": sum(r.amount for r in [*v.last(1), v.row]),
        "NB_FRAUDS_180DAY": len(v.frauds(180)),
        "NB_GENUINE_180DAY": len(v.genuine(180)),
        "DAYS_SINCE_FRAUD_180DAY": v.since(v.frauds(180), v.delay + 180),
        "DAYS_SINCE_GENUINE_180DAY": v.since(v.genuine(180), v.delay + 180),
    }
    for days in (7, 30, 180):
        frauds = len(v.frauds(days))
        found[f"FRAUD_RATE_{days}DAY"] = (frauds + 0.04) / (frauds + len(v.genuine(days)) + 2)
    found |= {
        f"DISTINCT_{of}_{days}DAY": v.distinct(of, days) for of in ("card", "device") for days in (1, 30)
    }
    return {f"{v.entity}_{name}": value for name, value in found.items()}


def _window(v, window):
    rows = [*v.last(window.days), v.row]
    if window.agg == "nunique":
        return v.distinct(window.of, window.days)
    if window.of == "label":
        values = [1] * len(v.frauds(window.days, settled=True)) + [0] * len(v.genuine(window.days))
    else:
        values = [value for r in rows if pd.notna(value := getattr(r, window.of or "time"))]
    return {"count": len, "sum": sum, "mean": fmean, "max": max}[window.agg](values) if values else 0


def features(rows, row, delay, ordered):
    view = {name: View(rows, row, name, delay, ordered) for name in ("card", "terminal", "zone", *ENTITIES)}
    found = {
        "TX_AMOUNT": row.amount,
        "TX_DURING_WEEKEND": int(row.stamp.day_name() in ("Saturday", "Sunday")),
        "TX_DURING_NIGHT": int(row.stamp.hour <= 6),
        "TX_HOUR": row.stamp.hour + row.stamp.minute / 60,
        "TX_AMOUNT_ROUNDNESS": sum(row.amount % step == 0 for step in (1, 10, 100)),
    }
    found |= _card(view["card"]) | _on_either(view["card"], "terminal")
    found |= _terminal(view["terminal"]) | _on_either(view["terminal"], "card")
    for one in view.values():
        found |= _any_entity(one)
    return found | {window.name: _window(view[window.entity], window) for window in WINDOWS}
