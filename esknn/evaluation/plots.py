"""Line and scatter plots as inline SVG. report.css gives them their colours."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Self, TypeAlias

Point: TypeAlias = Sequence[float]

COLOURS = 8
_HEIGHT = 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 54, 16, 12, 46
_MOST_TICKS = 6


@dataclass(frozen=True)
class Series:
    name: str
    colour: int
    line: Sequence[Point] = ()
    dots: Sequence[Point] = ()


@dataclass(frozen=True)
class _Axis:
    ticks: list[float]
    start: float
    stop: float

    @classmethod
    def spanning(cls, values: Sequence[float], start: float, stop: float) -> Self:
        """With round ticks that enclose the values."""
        low, high = min(values, default=0), max(values, default=0)
        if high - low < 1:
            low = max(high - 1, 0)
            high = low + 1
        rough = (high - low) / _MOST_TICKS
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= rough)
        return cls([step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)], start, stop)

    def place(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.stop - self.start), 1)


def plot(series: Sequence[Series], x_title: str, y_title: str, width: int = 500) -> str:
    points = [point for each in series for point in (*each.line, *each.dots)]
    across = _Axis.spanning([x for x, _ in points], _LEFT, width - _RIGHT)
    up = _Axis.spanning([y for _, y in points], _HEIGHT - _BOTTOM, _TOP)
    label = escape(f"{y_title} against {x_title}")
    # Lines come last, so that no other series' dots cover them.
    parts = [
        *_frame(across, up, escape(x_title), escape(y_title)),
        *(_dots(each, across, up) for each in series if each.dots),
        *(_line(each, across, up) for each in series if each.line),
    ]
    return f'<svg viewBox="0 0 {width} {_HEIGHT}" role="img" aria-label="{label}">{"".join(parts)}</svg>'


def legend(series: Iterable[Series]) -> str:
    keys = (f'<li class="c{each.colour % COLOURS}">{escape(each.name)}</li>' for each in series)
    return f'<ul class="legend">{"".join(keys)}</ul>'


def _frame(across: _Axis, up: _Axis, x_title: str, y_title: str) -> Iterator[str]:
    for tick in up.ticks:
        y = up.place(tick)
        yield f'<path class="grid" d="M{across.start} {y}H{across.stop}"/>'
        yield f'<text x="{across.start - 8}" y="{y + 4:.1f}" text-anchor="end">{tick:g}</text>'
    for tick in across.ticks:
        yield f'<path class="grid" d="M{across.place(tick)} {up.start}v5"/>'
        yield f'<text x="{across.place(tick)}" y="{up.start + 19}" text-anchor="middle">{tick:g}</text>'
    x, y = (across.start + across.stop) / 2, (up.start + up.stop) / 2
    yield f'<text class="axis" x="{x}" y="{_HEIGHT - 6}">{x_title}</text>'
    yield f'<text class="axis" transform="translate(14 {y}) rotate(-90)">{y_title}</text>'


def _line(series: Series, across: _Axis, up: _Axis) -> str:
    points = " ".join(f"{across.place(x)},{up.place(y)}" for x, y in series.line)
    return f'<polyline class="c{series.colour % COLOURS}" points="{points}"/>'


def _dots(series: Series, across: _Axis, up: _Axis) -> str:
    circles = (
        f'<circle cx="{across.place(x)}" cy="{up.place(y)}" r="3"><title>{x:.4g}, {y:.4g}</title></circle>'
        for x, y in series.dots
    )
    return f'<g class="c{series.colour % COLOURS}">{"".join(circles)}</g>'
