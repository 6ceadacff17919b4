"""A large grid in which each attribute repeats along a path of its own, so that no line looks regular."""

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from PIL import Image

from pipelines.generators.interface import Half, Order, Pair, pick
from pipelines.generators.scenes import tiles
from pipelines.generators.scenes.drawing import tint
from pipelines.generators.scenes.grids import Cell, Grid, named
from pipelines.generators.scenes.tiles import NOUNS, VALUES

SIZE = 21
PERIODS = (11, 13, 17, 19, 23)  # None of these numbers shares a factor with the size.
SHIFTS = (4, 5, 8, 10)


class Rule(NamedTuple):
    words: str
    family: Callable[[Cell], int]  # Cells of one family have the same value.


def _repeating(noun: str, period: int) -> Rule:
    return Rule(f"The {noun} repeats every {period} cells.", lambda cell: (cell[0] * SIZE + cell[1]) % period)


def _shifted(noun: str, shift: int) -> Rule:
    words = f"Each row has the {noun} of the row above, moved {shift} cells to the right and wrapped round."
    return Rule(words, lambda cell: (cell[1] - shift * cell[0]) % SIZE)


def _values(rng: Random, grid: Grid, attribute: str, rule: Rule) -> dict[Cell, Any]:
    by_family = rng.choices(VALUES[attribute], k=max(*PERIODS, SIZE))
    return {cell: by_family[rule.family(cell)] for cell in grid.cells}


def draw(order: Order) -> Pair:
    rng = order.rng
    grid = Grid(SIZE, SIZE, tiles.SIDE)
    attributes = ["colour", "count", rng.choice(["shape", "direction"])]
    if order.variant == "grid":
        subject = f"This {SIZE}×{SIZE} grid"
        shifts = zip(attributes, rng.sample(SHIFTS, len(attributes)), strict=True)
        rules = {name: _shifted(NOUNS[name], shift) for name, shift in shifts}
    else:
        subject = f"This sequence of {SIZE * SIZE} cells, in rows of {SIZE},"
        periods = zip(attributes, rng.sample(PERIODS, len(attributes)), strict=True)
        rules = {name: _repeating(NOUNS[name], period) for name, period in periods}
    values = {name: _values(rng, grid, name, rule) for name, rule in rules.items()}
    cells = {cell: {name: values[name][cell] for name in attributes} for cell in grid.cells}

    broken = rng.choice(attributes)
    cell = rng.choice(grid.cells)
    right = cells[cell][broken]
    wrong = pick(
        rng, [value for value in VALUES[broken] if value != right and value in values[broken].values()]
    )
    ground = tint(rng, rng.uniform(0.95, 0.99))
    true = tiles.paint(Image.new("RGB", grid.size, "white"), grid, cells, ground)
    false = tiles.paint(true, grid, {cell: cells[cell] | {broken: wrong}}, ground)
    listed = "\n".join(f"{number}. {rule.words}" for number, rule in enumerate(rules.values(), 1))
    prompt = f"{subject} keeps these rules:\n{listed}"
    why = (
        f"{named(cell).capitalize()} breaks rule {attributes.index(broken) + 1}: "
        f"its {NOUNS[broken]} is {wrong}, where {right} would keep the rule."
    )
    return Pair(Half(prompt, [true]), Half(prompt, [false]), why, [grid.box(cell)])
