"""Pairs in which a grid or a sequence of shapes keeps its stated rules, or breaks one in one cell."""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from PIL import Image

from pipelines.generators.expert import patterns as expert_patterns
from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, pick
from pipelines.generators.scenes import tiles
from pipelines.generators.scenes.drawing import tint
from pipelines.generators.scenes.grids import Cell, Grid, named
from pipelines.generators.scenes.tiles import NOUNS, VALUES

STATES = {"shape": "a {}", "colour": "{}", "count": "{}", "direction": "{}"}


class Rule(NamedTuple):
    """Giving any one cell another of the values in use breaks it."""

    words: str
    values: dict[Cell, Any]


class Patterns(Generator):
    task = "abstract-patterns"
    summary = "Shapes in a grid or a sequence, under stated rules."
    variants = ("grid", "sequence")
    difficulties = DIFFICULTIES

    def draw(self, order: Order) -> Pair:
        if order.is_expert:
            return expert_patterns.draw(order)
        rng = order.rng
        is_grid = order.variant == "grid"
        size = order.by_difficulty(3, 4, 5) if is_grid else order.by_difficulty(6, 8, 10)
        grid = Grid(size if is_grid else 1, size, tiles.SIDE)
        attributes = ["colour", "count", rng.choice(["shape", "shape", "direction"])]
        ruled = rng.sample(attributes, order.by_difficulty(1, 2, 3))
        rules = {name: rng.choice(list(_rules(rng, grid, name))) for name in ruled}
        cells = {cell: _tile(rng, cell, attributes, rules) for cell in grid.cells}
        broken = rng.choice(ruled)
        cell = rng.choice(grid.cells)
        right = cells[cell][broken]
        in_use = set(rules[broken].values.values())
        wrong = pick(rng, [value for value in VALUES[broken] if value in in_use and value != right])

        ground = tint(rng, rng.uniform(0.95, 0.99))
        true = tiles.paint(Image.new("RGB", grid.size, "white"), grid, cells, ground)
        false = tiles.paint(true, grid, {cell: cells[cell] | {broken: wrong}}, ground)
        subject = f"This {size}×{size} grid" if is_grid else f"This sequence of {size} cells"
        listed = "\n".join(f"{number}. {rule.words}" for number, rule in enumerate(rules.values(), 1))
        prompt = f"{subject} keeps {'this rule' if len(rules) == 1 else 'these rules'}:\n{listed}"
        found = STATES[broken].format(wrong)
        wanted = STATES[broken].format(right)
        place = named(cell).capitalize() if is_grid else f"Cell {cell[1] + 1}"
        why = (
            f"{place} breaks rule {ruled.index(broken) + 1}: "
            f"its {NOUNS[broken]} is {found}, where {wanted} would keep the rule."
        )
        return Pair(Half(prompt, [true]), Half(prompt, [false]), why, [grid.box(cell)])


def _tile(rng: Random, cell: Cell, attributes: list[str], rules: dict[str, Rule]) -> tiles.Tile:
    """An attribute that has no rule gets a random value."""
    tile = {}
    for attribute in attributes:
        if attribute in rules:
            tile[attribute] = rules[attribute].values[cell]
        else:
            tile[attribute] = rng.choice(VALUES[attribute])
    return tile


def _rules(rng: Random, grid: Grid, attribute: str) -> Iterator[Rule]:
    """One rule of each kind that suits the attribute and the grid."""
    shuffled = rng.sample(VALUES[attribute], len(VALUES[attribute]))
    line = [shuffled[column % len(shuffled)] for column in range(grid.columns)]
    if attribute in ("count", "direction"):
        yield _stepping_rule(rng, grid, attribute)
    if grid.rows == 1:
        yield from _sequence_rules(rng, grid, attribute, line)
    else:
        yield from _grid_rules(rng, grid, attribute, line)


def _stepping_rule(rng: Random, grid: Grid, attribute: str) -> Rule:
    if attribute == "count":
        step = 1
        change = f"the {NOUNS[attribute]} goes up by one, and 4 is followed by 1"
    else:
        step = rng.choice([1, 2, -1, -2])
        change = f"the arrows turn by {45 * abs(step)}° {'clockwise' if step > 0 else 'anticlockwise'}"
    values = VALUES[attribute]
    starts = [rng.randrange(len(values)) for _ in range(grid.rows)]
    stepped = {
        (row, column): values[(starts[row] + step * column) % len(values)] for row, column in grid.cells
    }
    return Rule(f"From each cell to the one on its right, {change}.", stepped)


def _sequence_rules(rng: Random, grid: Grid, attribute: str, line: list[Any]) -> Iterator[Rule]:
    noun = NOUNS[attribute]
    size = grid.columns
    period = rng.randint(2, min(4, size // 2))
    repeating = {(row, column): line[column % period] for row, column in grid.cells}
    yield Rule(f"The {noun} repeats every {period} cells.", repeating)
    mirrored = {(row, column): line[min(column, size - 1 - column)] for row, column in grid.cells}
    yield Rule(f"Cells that are equally far from the two ends have the same {noun}.", mirrored)


def _grid_rules(rng: Random, grid: Grid, attribute: str, line: list[Any]) -> Iterator[Rule]:
    noun = NOUNS[attribute]
    size = grid.columns
    by_row = {(row, column): line[row] for row, column in grid.cells}
    yield Rule(f"All cells of a row have the same {noun}.", by_row)
    by_column = {(row, column): line[column] for row, column in grid.cells}
    yield Rule(f"All cells of a column have the same {noun}.", by_column)
    shifted = {(row, column): line[(column - row) % size] for row, column in grid.cells}
    yield Rule(
        f"Each cell has the same {noun} as the one diagonally above and to the left of it. "
        "For the first column, that is the last cell of the row above.",
        shifted,
    )
    if size <= len(VALUES[attribute]):
        rows = rng.sample(range(size), size)
        columns = rng.sample(range(size), size)
        latin_square = {
            (row, column): line[(rows[row] + columns[column]) % size] for row, column in grid.cells
        }
        yield Rule(f"No two cells of a row or of a column have the same {noun}.", latin_square)
