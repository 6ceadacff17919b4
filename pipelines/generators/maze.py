"""Pairs about a path through a maze, or about one step in it."""

from itertools import pairwise

from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, pick
from pipelines.generators.scenes.drawing import around
from pipelines.generators.scenes.grids import DIAGONALS, MOVES, distance, moved, named
from pipelines.generators.scenes.mazes import Labyrinth, edge, step_claim


class Maze(Generator):
    task = "maze"
    summary = "A path through a maze, or one step in it."
    variants = ("path-wall", "step-wall", "path-jump", "step-jump", "path-end")
    difficulties = DIFFICULTIES

    def draw(self, order: Order) -> Pair:
        size = order.rng.randint(*order.by_difficulty((4, 6), (7, 10), (11, 15), (58, 64)))
        maze = Labyrinth.carve(order.rng, size, (1850, 1950) if order.is_expert else (360, 480))
        if order.variant.startswith("path"):
            return _path(order, maze)
        return _walk(order, maze) if order.is_expert else _step(order, maze)


def _path(order: Order, maze: Labyrinth) -> Pair:
    """Where it can, the fault moves a wall or a marker and not the line, whose length would hint at it."""
    rng = order.rng
    grid = maze.grid
    size = grid.rows
    routes = grid.routes(rng.choice(grid.cells), maze.is_open).values()
    shortest, longest = (4 * size, 8 * size) if order.is_expert else (size + 2, 4 * size)
    path = pick(rng, [route for route in routes if shortest <= len(route) <= longest])
    steps = [edge(*step) for step in pairwise(path)]
    start, goal = path[0], path[-1]
    if order.variant == "path-wall":
        wrong = rng.choice(steps)
        shown = maze.with_wall_moved_to(wrong, rng).with_path(steps, start, goal)
        why = f"The line crosses the wall between {named(wrong[0])} and {named(wrong[1])}."
    elif order.variant == "path-jump":
        at = rng.randint(1, len(path) - 4)
        gap = 1 if order.is_expert else 2
        wrong = path[at], path[at + gap]
        shown = maze.with_path(steps[:at] + steps[at + gap :], start, goal)
        why = f"The line breaks off at {named(wrong[0])} and jumps to {named(wrong[1])}."
    else:
        end = rng.choice([start, goal])
        away = order.by_difficulty(3, 2, 1)
        marker = pick(rng, [cell for cell in grid.cells if cell not in path and distance(cell, end) == away])
        wrong = end, marker
        if end == start:
            shown = maze.with_path(steps, marker, goal)
            why = f"The line starts at {named(end)}, but the green circle is at {named(marker)}."
        else:
            shown = maze.with_path(steps, start, marker)
            why = f"The line ends at {named(end)}, but the red square is at {named(marker)}."
    prompt = (
        f"In this {size}×{size} maze, the blue line is an unbroken path from the green circle "
        "to the red square, and it crosses no wall."
    )
    true = Half(prompt, [maze.with_path(steps, start, goal)])
    region = around(grid.box(wrong[0]), grid.box(wrong[1]))
    return Pair(true, Half(prompt, [shown]), why, [region])


def _walk(order: Order, maze: Labyrinth) -> Pair:
    """Many moves, given in words. A wall moves into their way, or the dot ends one cell from their end."""
    rng = order.rng
    grid = maze.grid
    routes = grid.routes(rng.choice(grid.cells), maze.is_open).values()
    path = pick(rng, [route for route in routes if 100 < len(route) <= 120])
    start, end = path[0], path[-1]
    moves = [name for here, there in pairwise(path) for name in MOVES if moved(here, MOVES[name]) == there]
    if order.variant == "step-wall":
        at = rng.randrange(4, len(moves) - 4)
        wrong = edge(path[at], path[at + 1])
        false = maze.with_wall_moved_to(wrong, rng).with_player(start, end)
        why = f"Move {at + 1} crosses the wall between {named(wrong[0])} and {named(wrong[1])}."
    else:
        wrong = end, pick(rng, [near for near in grid.beside(end) if maze.is_open(end, near)])
        false = maze.with_player(start, wrong[1])
        why = f"The dot goes from {named(start)} to {named(end)}, but image 2 has it at {named(wrong[1])}."
    prompt = (
        f"The two images show the same {grid.rows}×{grid.rows} maze before and after the blue dot has made "
        f"these moves, of one cell each: {', '.join(moves)}. It has crossed no wall."
    )
    region = around(grid.box(wrong[0]), grid.box(wrong[1]))
    return Pair(Half(prompt, maze.with_player(start, end)), Half(prompt, false), why, [region])


def _step(order: Order, maze: Labyrinth) -> Pair:
    rng = order.rng
    grid = maze.grid
    here = rng.choice(grid.cells)
    legal = rng.choice([near for near in grid.beside(here) if maze.is_open(here, near)])
    if order.variant == "step-wall":
        wrong = pick(rng, [near for near in grid.beside(here) if not maze.is_open(here, near)])
        how = "through the wall between them"
    else:
        jumps = [moved(here, step, 2) for step in MOVES.values()] + [moved(here, step) for step in DIAGONALS]
        wrong = pick(rng, [cell for cell in jumps if grid.holds(cell)])
        how = "which is not the next cell in any of the four directions"
    prompt = step_claim(grid)
    before, right_after, wrong_after = maze.with_player(here, legal, wrong)
    why = f"The dot moved from {named(here)} to {named(wrong)}, {how}."
    region = around(grid.box(here), grid.box(wrong))
    return Pair(Half(prompt, [before, right_after]), Half(prompt, [before, wrong_after]), why, [region])
