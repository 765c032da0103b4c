"""Lay a chart out for the report's SVG template.

Positions are percentages, so a chart fits any width while its text keeps its size. A Matplotlib SVG scales
as a picture, unreadable on a phone, and its import alone would take longer than the whole report.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fraudsel.core import words
from fraudsel.core.arrays import Floats
from fraudsel.plots.chart import Axis, Chart, Series

_DAY_STEPS = np.array([1, 2, 3, 7, 14])
_MONTH_STEPS = np.array([1, 2, 3, 6, 12, 24, 60, 120])
_TICKS = 5


def _day(number: float) -> str:
    return words.day(np.datetime64(int(number), "D"))


def _step(steps: Any, least: float) -> Any:
    return steps[min(np.searchsorted(steps, least * 0.999), len(steps) - 1)]


def _date_ticks(low: float, high: float) -> list[tuple[float, str]]:
    if high - low <= _TICKS * _DAY_STEPS[-1]:
        places = np.arange(np.ceil(low), high + 1e-9, _step(_DAY_STEPS, (high - low) / _TICKS))
        return [(at, _day(at)[:-5]) for at in places]
    months = np.unique(np.arange(np.ceil(low), high).astype(int).astype("M8[D]").astype("M8[M]"))[1:]
    months = months[months.astype(int) % _step(_MONTH_STEPS, len(months) / _TICKS) == 0]
    places = months.astype("M8[D]").astype(float)
    return [(at, _day(at)[2:] if high - low > 330 else _day(at)[:-5]) for at in places]


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @classmethod
    def of(cls, axis: Axis, values: Floats) -> "Scale":
        """
        >>> Scale.of(Axis(), np.array([0.61, 0.78])).ticks[::2]
        [(0.6, '0.6'), (0.7, '0.7'), (0.8, '0.8')]
        """
        known = values[np.isfinite(values)]
        low, high = axis.limits or ((known.min(), known.max()) if len(known) else (0, 1))
        if low == high:
            room = 1 if axis.kind == "date" else abs(low) / 10 or 1
            low, high = low - room, high + room
        if axis.names:
            return cls(low, high, [(float(i), name) for i, name in enumerate(axis.names)])
        if axis.kind == "date":
            return cls(low, high, _date_ticks(low, high))
        least = (high - low) / _TICKS
        step = _step(np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least)), least)
        if not axis.limits:
            low, high = np.floor(low / step) * step, np.ceil(high / step) * step
        places = [
            float(f"{at:.10g}") for at in np.arange(np.ceil(low / step - 1e-6), high / step + 1e-6) * step
        ]
        return cls(low, high, [(at, _tick(at, axis)) for at in places])

    def percent(self, values: Any) -> Any:
        return np.round((np.asarray(values, dtype=float) - self.low) / (self.high - self.low) * 100, 2)


def _tick(value: float, axis: Axis) -> str:
    if axis.kind == "share":
        return f"{100 * value:zg}%"
    size, unit = next((pair for pair in ((1e6, "M"), (1e3, "k")) if abs(value) >= 10 * pair[0]), (1, ""))
    return f"{value / size:z,g}{unit}"


def _path(x: Floats, y: Floats) -> str:
    drawn = np.isfinite(x + y)
    joined = np.append(False, drawn[:-1])
    return "".join(f"{'L' if joined[i] else 'M'}{x[i]:g},{y[i]:.4g}" for i in np.flatnonzero(drawn))


def _marks(one: Series, chart: Chart, across: Scale, up: Scale) -> dict[str, Any]:
    x, y = across.percent(one.x), 100 - up.percent(one.y)
    marks: dict[str, Any] = {
        "label": one.label,
        "color": one.color,
        "style": one.style,
        "dots": [],
        "ranges": "",
    }
    marks["path"] = "" if one.style == "dots" else _path(x, y)
    if one.style in ("marked", "dots"):
        spell: dict[str, Any] = {"date": _day, "share": words.percent}
        tell_x, tell_y = (spell.get(axis.kind, words.number) for axis in (chart.x, chart.y))
        points = zip(x, y, one.x, one.y, strict=True)
        marks["dots"] = [
            (f"{a:g}", f"{b:.4g}", f"{tell_x(u)}: {tell_y(v)}") for a, b, u, v in points if np.isfinite(a + b)
        ]
    if one.low is not None:
        ends = np.column_stack(
            [100 - up.percent(one.low), 100 - up.percent(one.high), np.full(len(x), np.nan)]
        )
        marks["ranges"] = _path(np.repeat(x, 3), ends.ravel())
    return marks


def layout(chart: Chart) -> dict[str, Any]:
    """Ticks and marks, in percent from the top left corner."""
    across = Scale.of(chart.x, np.concatenate([one.x for one in chart.series]).astype(float))
    up = Scale.of(chart.y, np.concatenate([one.y for one in chart.series]).astype(float))
    return {
        "x_ticks": [(f"{across.percent(at):g}", text) for at, text in across.ticks],
        "y_ticks": [(f"{100 - up.percent(at):.4g}", text) for at, text in up.ticks],
        "marks": [_marks(one, chart, across, up) for one in chart.series],
    }
