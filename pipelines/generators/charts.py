"""Pairs in which a chart does, or does not, match the Matplotlib code beside it."""

from collections.abc import Callable
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from pipelines.generators.expert import charts as expert_charts
from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, pick, require
from pipelines.generators.scenes.drawing import difference
from pipelines.generators.scenes.plots import BINS, COLOURS, TOP, TYPES, Chart, put

LAYOUTS = ("series", "series", "grouped", "horizontal", "histogram", "pie")
MIN_CHANGED_PIXELS = 30


class Change(NamedTuple):
    chart: Chart  # after the change
    what: str  # names the part that changed
    read: Callable[[Chart], object]  # gives that part of either chart


class Charts(Generator):
    task = "charts"
    summary = "Matplotlib code beside a chart that may differ in one value, label, colour or type."
    variants = ("value", "label", "colour", "type")
    difficulties = DIFFICULTIES

    def draw(self, order: Order) -> Pair:
        if order.is_expert:
            return expert_charts.draw(order)
        layout = "series" if order.variant == "type" else order.rng.choice(LAYOUTS)
        count = order.rng.randint(*order.by_difficulty((3, 4), (4, 6), (6, 7)))
        chart = Chart.invent(order.rng, layout, count, series=order.by_difficulty(1, 2, 3))
        change = CHANGES[order.variant](order, chart)
        coded, drawn = order.either_way(chart, change.chart)
        true = coded.picture()
        false = drawn.picture()
        area, region = difference(true, false)
        require(area >= MIN_CHANGED_PIXELS)
        why = (
            f"The chart shows {change.what} as {change.read(drawn)}, but the code gives {change.read(coded)}."
        )
        return Pair(Half(coded.code, [true]), Half(coded.code, [false]), why, [region])


def _series_name(chart: Chart, number: int) -> str:
    return f'the series "{chart.words["legend entry"][number]}"' if len(chart.values) > 1 else "the data"


def _with_value(chart: Chart, series: int, at: int, value: int) -> Chart:
    row = put(chart.values[series], at, value)
    return replace(chart, values=put(chart.values, series, row))


def _value(order: Order, chart: Chart) -> Change:
    series = order.rng.randrange(len(chart.values))
    row = chart.values[series]
    at = order.rng.randrange(len(row))
    if chart.layout == "histogram":
        return _move_to_another_bin(order, chart, at)
    gaps = (6, 8, 10) if chart.layout == "pie" else order.by_difficulty((6, 8), (4,), (2,))
    free = set(range(4, TOP + 1, 2)) - {other[at] for other in chart.values}
    new = pick(order.rng, sorted(value for value in free if abs(value - row[at]) in gaps))
    changed = _with_value(chart, series, at, new)
    name = chart.words["category"][at]
    if chart.layout == "pie":
        what = f'the share of "{name}"'
        return Change(changed, what, lambda shown: f"{shown.values[0][at] / sum(shown.values[0]):.0%}")
    what = f'"{name}" in {_series_name(chart, series)}'
    return Change(changed, what, lambda shown: shown.values[series][at] * shown.step)


def _move_to_another_bin(order: Order, chart: Chart, at: int) -> Change:
    """A histogram's bins are 10 wide, and no value lies on the edge of one."""
    low = chart.values[0][at] // 10 * 10
    high = low + 10
    elsewhere = [value for value in range(10 * BINS) if value % 10 and not low < value < high]
    changed = _with_value(chart, 0, at, order.rng.choice(elsewhere))

    def count(shown: Chart) -> int:
        return len([value for value in shown.values[0] if low < value < high])

    return Change(changed, f"the count from {low} to {high}", count)


def _label(order: Order, chart: Chart) -> Change:
    """The harder it is, the more the new word looks like the old one."""
    place = order.rng.choice(list(chart.words))
    words = chart.words[place]
    at = order.rng.randrange(len(words))
    unused = [word for word in chart.spare[place] if word not in words]
    unused.sort(key=lambda word: -SequenceMatcher(None, word, words[at]).ratio())
    word = order.rng.choice(unused[: order.by_difficulty(None, 6, 2)])
    changed = replace(chart, words=chart.words | {place: put(words, at, word)})
    what = f"{place} {at + 1}" if len(words) > 1 else f"the {place}"
    return Change(changed, what, lambda shown: f'"{shown.words[place][at]}"')


def _colour(order: Order, chart: Chart) -> Change:
    at = order.rng.randrange(len(chart.colours))
    unused = [colour for colour in COLOURS if colour not in chart.colours]
    changed = replace(chart, colours=put(chart.colours, at, order.rng.choice(unused)))
    what = f'the slice "{chart.words["category"][at]}"' if chart.layout == "pie" else _series_name(chart, at)
    return Change(changed, what, lambda shown: shown.colours[at])


def _type(order: Order, chart: Chart) -> Change:
    """Only the first series may be filled, so that it hides no other."""
    at = order.rng.randrange(len(chart.types))
    allowed = list(TYPES) if at == 0 else ["plot", "scatter"]
    others = [kind for kind in allowed if kind != chart.types[at]]
    changed = replace(chart, types=put(chart.types, at, order.rng.choice(others)))
    return Change(changed, _series_name(chart, at), lambda shown: TYPES[shown.types[at]])


CHANGES = {"value": _value, "label": _label, "colour": _colour, "type": _type}
