import numpy as np
import pytest

import fraudsel as fs
from fraudsel.folds.health import check_days_delivered

START, END = np.datetime64("2023-11-06"), np.datetime64("2024-01-15")
RNG = np.random.default_rng(0)
SECONDS = RNG.integers(70, size=28_000) * 86_400 + RNG.normal(50_000, 12_000, 28_000).clip(0, 86_399).astype(
    int
)
TIME = np.sort(START + SECONDS.astype("timedelta64[s]")).astype("datetime64[ns]")
HOUR = TIME.astype("datetime64[h]").astype(int) % 24
THINNED = RNG.random(len(TIME)) < 0.7


def without(day, rows):
    return TIME[~((TIME.astype("datetime64[D]") == np.datetime64(day)) & rows)]


def test_a_holiday_in_the_history_is_only_a_warning():
    assert check_days_delivered(TIME, START, END) == []
    (finding,) = check_days_delivered(without("2023-12-25", THINNED), START, END)
    assert "2023-12-25 is unusually quiet" in finding.text
    assert check_days_delivered(without("2023-12-25", THINNED), START, END, ["2023-12-25"]) == []


@pytest.mark.parametrize(
    ("day", "rows"),
    [("2023-12-05", HOUR >= 14), ("2023-12-05", (HOUR > 10) & (HOUR < 16)), ("2024-01-12", THINNED)],
)
def test_missing_hours_or_a_thin_new_day_stop_only_a_strict_check(day, rows):
    with pytest.raises(fs.InputError, match=f"half-delivered.*--accept-day {day}"):
        check_days_delivered(without(day, rows), START, END)
    assert len(check_days_delivered(without(day, rows), START, END, strict=False)) == 1


def test_a_day_with_no_rows_stops_any_check_until_it_is_accepted():
    with pytest.raises(fs.InputError, match="is missing"):
        check_days_delivered(without("2023-12-25", True), START, END, strict=False)
    assert check_days_delivered(without("2023-12-25", True), START, END, ["2023-12-25"]) == []
