"""A figure of twelve panels, each with several series. The same calls are printed as code and drawn."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from pipelines.generators.scenes.plots import CATEGORIES, COLOURS, MEASURES, PERIODS, SERIES, Call

KINDS = ("lines", "stacked", "errors", "log", "hatched", "dots")
ROWS = 3
COLUMNS = 4
INCHES = (20, 13.5)
SPACING = {"left": 0.03, "right": 0.99, "bottom": 0.03, "top": 0.97, "wspace": 0.14, "hspace": 0.2}
MARKERS = {
    "o": "circles",
    "s": "squares",
    "D": "diamonds",
    "^": "upward triangles",
    "v": "downward triangles",
}
LINES = {"-": "solid", "--": "dashed", ":": "dotted", "-.": "dash-dotted"}
HATCHES = {"//": "rising stripes", "\\\\": "falling stripes", "xx": "crossed stripes", "..": "dots"}
LADDER = (2, 5, 10, 20, 50, 100, 200, 500)  # the values on a logarithmic scale
DOTS = 14
MIN_GAP = 8  # between two series' values in a category, so that no marker hides another


@dataclass(frozen=True)
class Series:
    label: str
    colour: str
    values: tuple[int, ...]
    errors: tuple[int, ...]
    dot_colours: tuple[str, ...]
    marker: str
    line: str
    hatch: str


@dataclass(frozen=True)
class Panel:
    kind: str
    title: str
    categories: tuple[str, ...]
    series: tuple[Series, ...]

    @classmethod
    def invent(cls, rng: Random, kind: str) -> "Panel":
        count = 4 if kind in ("lines", "stacked") else 3
        if kind == "dots":
            categories = tuple(str(number + 1) for number in range(DOTS))
        else:
            categories = tuple(rng.sample(rng.choice(CATEGORIES), 8))
        rows = zip(*(_column(rng, kind, count) for _ in categories), strict=True)
        looks = (
            rng.sample(list(pool), count) for pool in (rng.choice(SERIES), COLOURS, MARKERS, LINES, HATCHES)
        )
        series = []
        for values, label, colour, marker, line, hatch in zip(rows, *looks, strict=True):
            errors = tuple(rng.randint(3, 14) for _ in values)
            dot_colours = tuple(rng.choices(COLOURS, k=len(values)))
            series.append(Series(label, colour, values, errors, dot_colours, marker, line, hatch))
        title = f"{rng.choice(PERIODS)} {rng.choice(MEASURES).lower()}"
        return cls(kind, title, categories, tuple(series))

    def _marks(self, number: int) -> Call:
        series = self.series[number]
        places = list(range(len(self.categories)))
        beside = [round(place + 0.27 * (number - 1), 2) for place in places]
        look: dict[str, Any] = {"color": series.colour, "label": series.label}
        if self.kind == "lines":
            look |= {"marker": series.marker, "markersize": 9, "linestyle": series.line, "linewidth": 2}
            return Call("plot", [places, series.values], look)
        if self.kind == "stacked":
            below = [sum(other.values[place] for other in self.series[:number]) for place in places]
            return Call("bar", [places, series.values], {"bottom": below} | look)
        if self.kind == "errors":
            look |= {"yerr": series.errors, "fmt": series.marker, "markersize": 8, "capsize": 4}
            return Call("errorbar", [beside, series.values], look)
        if self.kind == "dots":
            return Call(
                "scatter",
                [places, series.values],
                {"c": series.dot_colours, "marker": series.marker, "s": 110},
            )
        if self.kind == "hatched":
            look |= {"hatch": series.hatch, "edgecolor": "black"}
        return Call("bar", [beside, series.values], {"width": 0.27} | look)

    @property
    def calls(self) -> list[Call]:
        calls = [self._marks(number) for number in range(len(self.series))]
        if self.kind == "log":
            calls += [Call("set_yscale", ["log"]), Call("set_ylim", [1, 2000])]
        else:
            calls += [Call("set_yticks", [list(range(0, 111, 10))]), Call("set_ylim", [0, 125])]
        calls += [
            Call("set_xticks", [list(range(len(self.categories))), self.categories], {"fontsize": 8.5}),
            Call("grid", [], {"axis": "y", "alpha": 0.4}),
            Call("set_title", [self.title]),
        ]
        if self.kind != "dots":
            calls.append(
                Call("legend", [], {"loc": "upper center", "ncols": len(self.series), "fontsize": 9})
            )
        return calls


def _column(rng: Random, kind: str, count: int) -> list[int]:
    """The series' values in one category."""
    if kind == "log":
        return rng.choices(LADDER, k=count)
    if kind == "stacked":
        return [rng.randint(6, 27) for _ in range(count)]
    while True:
        values = rng.sample(range(16, 96), count)
        if are_apart(values):
            return values


def are_apart(values: Sequence[int]) -> bool:
    return bool(np.diff(sorted(values)).min() >= MIN_GAP)


def code(panels: Sequence[Panel]) -> str:
    lines = [
        "import matplotlib.pyplot as plt",
        f"fig, axes = plt.subplots({ROWS}, {COLUMNS}, figsize={INCHES}, gridspec_kw={json.dumps(SPACING)})",
    ]
    for number, panel in enumerate(panels):
        lines += ["", "ax = axes[{}, {}]".format(*divmod(number, COLUMNS)), *map(str, panel.calls)]
    return "\n".join(lines)


def pictures(panels: Sequence[Panel], at: int, other: Panel) -> list[Image.Image]:
    """The figure, and the figure with `other` in place of one panel."""
    drawn = []
    with matplotlib.style.context("default"):  # not the user's own matplotlibrc
        canvas = FigureCanvasAgg(Figure(figsize=INCHES))
        grid = canvas.figure.subplots(ROWS, COLUMNS, gridspec_kw=SPACING).flat
        for changes in dict(enumerate(panels)), {at: other}:
            for number, panel in changes.items():
                grid[number].clear()
                for method, arguments, options in panel.calls:
                    getattr(grid[number], method)(*arguments, **options)
            canvas.draw()
            drawn.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    return drawn
