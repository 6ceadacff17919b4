"""One small change in a figure of twelve panels."""

from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

from pipelines.generators.interface import Half, Order, Pair, pick, require
from pipelines.generators.scenes import panels
from pipelines.generators.scenes.drawing import difference
from pipelines.generators.scenes.panels import HATCHES, KINDS, LADDER, LINES, MARKERS, Panel
from pipelines.generators.scenes.plots import COLOURS, put

MIN_CHANGED_PIXELS = 60
SHIFTS = (-10, -9, -8, 8, 9, 10)  # of a value, where gridlines are 10 apart. That is 23 pixels or more.
KINDS_BY_VARIANT = {
    "value": KINDS,
    "label": [kind for kind in KINDS if kind != "dots"],
    "colour": ["dots"],
    "type": ["lines", "errors", "hatched", "dots"],
}


class Change(NamedTuple):
    panel: Panel  # after the change
    what: str  # names the part that changed
    read: Callable[[Panel], object]  # gives that part of either panel
    swapped_with: str = ""  # names the part that changed too


def draw(order: Order) -> Pair:
    rng = order.rng
    figure = [Panel.invent(rng, kind) for kind in rng.sample(2 * KINDS, panels.ROWS * panels.COLUMNS)]
    at = rng.choice([at for at, panel in enumerate(figure) if panel.kind in KINDS_BY_VARIANT[order.variant]])
    change = CHANGES[order.variant](rng, figure[at], rng.randrange(len(figure[at].series)))
    coded, drawn = order.either_way(figure[at], change.panel)
    figure[at] = coded
    true, false = panels.pictures(figure, at, drawn)
    area, region = difference(true, false)
    require(area >= MIN_CHANGED_PIXELS)
    row, column = divmod(at, panels.COLUMNS)
    why = (
        f"The panel in row {row + 1}, column {column + 1} shows {change.what} as {change.read(drawn)}, "
        f"but the code gives {change.read(coded)}."
    )
    if change.swapped_with:
        why += f" It is swapped with {change.swapped_with}."
    code = panels.code(figure)
    return Pair(Half(code, [true]), Half(code, [false]), why, [region])


def _with(panel: Panel, number: int, **changes: Any) -> Panel:
    return replace(panel, series=put(panel.series, number, replace(panel.series[number], **changes)))


def _name(panel: Panel, number: int) -> str:
    return f"series {number + 1}" if panel.kind == "dots" else f'"{panel.series[number].label}"'


def _value(rng: Random, panel: Panel, number: int) -> Change:
    series = panel.series[number]
    at = rng.randrange(len(series.values))
    what = f'{_name(panel, number)} at "{panel.categories[at]}"'
    if panel.kind == "errors" and rng.random() < 0.5:
        error = pick(rng, [error for error in range(3, 15) if abs(error - series.errors[at]) >= 7])
        changed = _with(panel, number, errors=put(series.errors, at, error))
        return Change(changed, f"the error of {what}", lambda shown: f"±{shown.series[number].errors[at]}")
    old = series.values[at]
    if panel.kind == "log":
        options = [value for value in LADDER if abs(LADDER.index(value) - LADDER.index(old)) == 1]
    elif panel.kind == "stacked":
        options = [old + shift for shift in SHIFTS if 6 <= old + shift <= 27]
    else:
        others = [other.values[at] for other in panel.series if other is not series]
        options = [old + shift for shift in SHIFTS if 16 <= old + shift < 96]
        options = [value for value in options if panels.are_apart([value, *others])]
    changed = _with(panel, number, values=put(series.values, at, pick(rng, options)))
    return Change(changed, what, lambda shown: shown.series[number].values[at])


def _label(rng: Random, panel: Panel, number: int) -> Change:
    """Two neighbours change places, among the categories or in the legend."""
    if rng.random() < 0.5:
        at = rng.randrange(len(panel.categories) - 1)
        first, second = panel.categories[at : at + 2]
        changed = replace(panel, categories=put(put(panel.categories, at, second), at + 1, first))
        what, partner = f"category {at + 1}", f"category {at + 2}"
        return Change(changed, what, lambda shown: f'"{shown.categories[at]}"', partner)
    other = number - 1 if number else 1
    changed = _with(panel, number, label=panel.series[other].label)
    changed = _with(changed, other, label=panel.series[number].label)
    what = f"the label of the {panel.series[number].colour} series"
    partner = f"that of the {panel.series[other].colour} series"
    return Change(changed, what, lambda shown: f'"{shown.series[number].label}"', partner)


def _colour(rng: Random, panel: Panel, number: int) -> Change:
    colours = panel.series[number].dot_colours
    at = rng.randrange(len(colours))
    new = rng.choice([colour for colour in COLOURS if colour != colours[at]])
    what = f'the point at "{panel.categories[at]}" with the value {panel.series[number].values[at]}'
    changed = _with(panel, number, dot_colours=put(colours, at, new))
    return Change(changed, what, lambda shown: shown.series[number].dot_colours[at])


def _type(rng: Random, panel: Panel, number: int) -> Change:
    """Two series exchange their markers, lines or hatching, so that the panel has all that the code names."""
    other = rng.choice([each for each in range(len(panel.series)) if each != number])
    one, two = panel.series[number], panel.series[other]
    name = _name(panel, number)
    partner = f"that of {_name(panel, other)}"
    if panel.kind == "hatched":
        changed = _with(_with(panel, number, hatch=two.hatch), other, hatch=one.hatch)
        what = f"the hatching of {name}"
        return Change(changed, what, lambda shown: HATCHES[shown.series[number].hatch], partner)
    if panel.kind == "lines" and rng.random() < 0.5:
        changed = _with(_with(panel, number, line=two.line), other, line=one.line)
        return Change(changed, f"the line of {name}", lambda shown: LINES[shown.series[number].line], partner)
    changed = _with(_with(panel, number, marker=two.marker), other, marker=one.marker)
    what = f"the marker of {name}"
    return Change(changed, what, lambda shown: MARKERS[shown.series[number].marker], partner)


CHANGES = {"value": _value, "label": _label, "colour": _colour, "type": _type}
