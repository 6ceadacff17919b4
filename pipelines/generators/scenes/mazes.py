"""Mazes with exactly one route between any two cells."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from random import Random

from PIL import Image, ImageDraw

from pipelines.generators.scenes.drawing import COLOURS, Colour, disc, stamp, tint
from pipelines.generators.scenes.grids import MARGIN, Cell, Grid

Edge = tuple[Cell, Cell]  # the smaller cell first


def edge(one: Cell, other: Cell) -> Edge:
    return min(one, other), max(one, other)


def step_claim(grid: Grid) -> str:
    return (
        f"The two images show the same {grid.rows}×{grid.rows} maze before and after one move. The blue dot "
        "has moved one cell up, down, left or right, and has crossed no wall."
    )


@dataclass(frozen=True)
class Labyrinth:
    grid: Grid
    passages: frozenset[Edge]
    floor: Colour
    ink: Colour
    reach: int  # of a wall, from its middle line

    @classmethod
    def carve(cls, rng: Random, size: int, widths: tuple[int, int] = (360, 480)) -> "Labyrinth":
        """Mostly going on from the newest cell gives long corridors that still branch."""
        grid = Grid(size, size, rng.randint(*widths) // size)
        growing = [rng.choice(grid.cells)]
        seen = set(growing)
        passages = set()
        while growing:
            cell = growing[-1] if rng.random() < 0.8 else rng.choice(growing)
            if fresh := [near for near in grid.beside(cell) if near not in seen]:
                near = rng.choice(fresh)
                growing.append(near)
                seen.add(near)
                passages.add(edge(cell, near))
            else:
                growing.remove(cell)
        # Mazes of a size have equally many walls. Colours and thickness vary, or a count of pixels would
        # show a fault.
        floor = tint(rng, rng.uniform(0.92, 0.98))
        ink = tint(rng, rng.uniform(0.05, 0.32), 0.2)
        return cls(grid, frozenset(passages), floor, ink, rng.randint(1, max(2, grid.side // 14)))

    def is_open(self, one: Cell, other: Cell) -> bool:
        return edge(one, other) in self.passages

    @property
    def walls(self) -> list[Edge]:
        inner = ((cell, near) for cell in self.grid.cells for near in self.grid.beside(cell) if cell < near)
        return [between for between in inner if between not in self.passages]

    def with_wall_moved_to(self, closed: Edge, rng: Random) -> "Labyrinth":
        """It is still a maze of the same kind, with as many walls."""
        cut = replace(self, passages=self.passages - {closed})
        side = self.grid.routes(closed[0], cut.is_open)
        opened = rng.choice([wall for wall in self.walls if (wall[0] in side) != (wall[1] in side)])
        return replace(self, passages=cut.passages | {opened})

    def picture(self) -> Image.Image:
        grid = self.grid
        half = self.reach
        width, height = grid.size
        picture = Image.new("RGB", grid.size, self.floor)
        pen = ImageDraw.Draw(picture)
        frame = (MARGIN - half, MARGIN - half, width - MARGIN + half, height - MARGIN + half)
        pen.rectangle(frame, outline=self.ink, width=2 * half + 1)
        for first, second in self.walls:
            # The wall runs from the second cell's top left corner to the first cell's bottom right one.
            x1, y1, _, _ = grid.box(second)
            _, _, x2, y2 = grid.box(first)
            pen.rectangle((x1 - half, y1 - half, x2 + half, y2 + half), self.ink)
        return picture

    def with_path(self, steps: Iterable[Edge], start: Cell, goal: Cell) -> Image.Image:
        grid = self.grid
        picture = self.picture()
        pen = ImageDraw.Draw(picture)
        half = max(2, grid.side // 16)  # of the line's width
        reach = grid.side * 3 // 10  # of a marker, from its middle
        x, y = grid.centre(goal)
        pen.rectangle((x - reach, y - reach, x + reach, y + reach), COLOURS["red"])
        stamp(picture, disc(2 * reach + 3, COLOURS["green"]), grid.centre(start))
        for one, other in steps:
            x1, y1 = grid.centre(min(one, other))
            x2, y2 = grid.centre(max(one, other))
            pen.rectangle((x1 - half, y1 - half, x2 + half, y2 + half), COLOURS["blue"])
        return picture

    def with_player(self, *cells: Cell) -> list[Image.Image]:
        """A picture for each cell, with the player there."""
        empty = self.picture()
        player = disc(self.grid.side * 3 // 5, COLOURS["blue"])
        pictures = [empty.copy() for _ in cells]
        for picture, cell in zip(pictures, cells, strict=True):
            stamp(picture, player, self.grid.centre(cell))
        return pictures
