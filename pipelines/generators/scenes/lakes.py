"""FrozenLake as Gymnasium plays it with `is_slippery=False`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from PIL import Image, ImageDraw

from pipelines.generators.scenes.drawing import COLOURS, INK, Colour, mix, sprite, stamp, tint
from pipelines.generators.scenes.grids import MOVES, Cell, Grid, moved

WIDTH = 420
WATER: Colour = (15, 45, 105)


@dataclass(frozen=True)
class Lake:
    grid: Grid
    holes: frozenset[Cell]
    gift: Cell
    ice: Colour

    @classmethod
    def invent(cls, rng: Random, size: int, width: int = WIDTH) -> "Lake":
        grid = Grid(size, size, width // size)
        gift, *holes = rng.sample(grid.cells, 1 + round(size * size * rng.uniform(0.15, 0.3)))
        return cls(grid, frozenset(holes), gift, mix((205, 232, 250), tint(rng, 0.95), rng.uniform(0, 0.6)))

    @property
    def frozen(self) -> list[Cell]:
        """The cells on which a game goes on."""
        return [cell for cell in self.grid.cells if cell not in self.holes and cell != self.gift]

    def step(self, cell: Cell, action: str) -> Cell:
        near = moved(cell, MOVES[action])
        return near if self.grid.holds(near) else cell

    def play(self, start: Cell, actions: Sequence[str]) -> list[Cell]:
        """The start, and the player's cell after each action until the game ends."""
        trail = [start]
        for action in actions:
            trail.append(self.step(trail[-1], action))
            if trail[-1] in self.holes or trail[-1] == self.gift:
                break
        return trail

    def wander(self, rng: Random, start: Cell, length: int) -> list[Cell]:
        """A winding route over the ice that visits no cell twice. It is empty if none so long was found."""
        unseen = set(self.frozen) - {start}
        route = [start]
        while 0 < len(route) < length:
            if onward := [cell for cell in self.grid.beside(route[-1]) if cell in unseen]:
                route.append(rng.choice(onward))
                unseen.remove(route[-1])
            else:
                route.pop()
        return route

    def with_player(self, *cells: Cell) -> list[Image.Image]:
        """A picture for each cell, with the player there."""
        grid = self.grid
        empty = Image.new("RGB", grid.size, mix(self.ice, WATER, 0.35))
        pen = ImageDraw.Draw(empty)
        for cell in grid.cells:
            x1, y1, x2, y2 = grid.box(cell)
            pen.rectangle((x1 + 1, y1 + 1, x2 - 2, y2 - 2), self.ice)
        for hole in self.holes:
            stamp(empty, _hole(grid.side), grid.centre(hole))
        stamp(empty, _gift(grid.side), grid.centre(self.gift))
        pictures = [empty.copy() for _ in cells]
        for picture, cell in zip(pictures, cells, strict=True):
            stamp(picture, _elf(grid.side * 4 // 5), grid.centre(cell))
        return pictures


def _scaled(side: int, *hundredths: float) -> list[float]:
    return [side * number / 100 for number in hundredths]


@cache
def _hole(side: int) -> Image.Image:
    def paint(pen: ImageDraw.ImageDraw, size: int) -> None:
        pen.ellipse(_scaled(size, 9, 12, 91, 88), WATER, "white", size // 25)

    return sprite(side, paint)


@cache
def _gift(side: int) -> Image.Image:
    def paint(pen: ImageDraw.ImageDraw, size: int) -> None:
        pen.rectangle(_scaled(size, 16, 32, 84, 86), COLOURS["yellow"], INK, size // 50)
        pen.rectangle(_scaled(size, 44, 32, 56, 86), COLOURS["purple"])
        pen.rectangle(_scaled(size, 16, 52, 84, 62), COLOURS["purple"])
        pen.polygon(_scaled(size, 50, 32, 28, 12, 28, 32, 72, 32, 72, 12), COLOURS["purple"])

    return sprite(side, paint)


@cache
def _elf(side: int) -> Image.Image:
    def paint(pen: ImageDraw.ImageDraw, size: int) -> None:
        pen.polygon(_scaled(size, 38, 58, 62, 58, 74, 98, 26, 98), COLOURS["green"], INK, size // 50)
        pen.ellipse(_scaled(size, 32, 28, 68, 64), (255, 214, 175), INK, size // 50)
        pen.polygon(_scaled(size, 26, 38, 50, 0, 74, 38), COLOURS["red"], INK, size // 50)
        for x in (43, 57):
            pen.circle(_scaled(size, x, 47), size / 40, INK)

    return sprite(side, paint)
