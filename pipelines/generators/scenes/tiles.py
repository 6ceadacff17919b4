"""The cells of an abstract pattern: one to four like shapes in each."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

from PIL import Image, ImageDraw

from pipelines.generators.scenes.drawing import COLOURS, Colour, mix, sprite, stamp
from pipelines.generators.scenes.grids import Cell, Grid

Tile = dict[str, Any]  # by attribute; one with a direction shows arrows

SIDE = 92  # of a cell, in pixels
GLYPH = 36  # the side of one shape
DIRECTIONS = ("up", "up-right", "right", "down-right", "down", "down-left", "left", "up-left")
NOUNS = {"shape": "shape", "colour": "colour", "count": "number of shapes", "direction": "direction"}
VALUES: dict[str, tuple[Any, ...]] = {
    "shape": ("circle", "square", "triangle", "star", "cross", "diamond"),
    "colour": tuple(COLOURS),
    "count": (1, 2, 3, 4),
    "direction": DIRECTIONS,
}


def _ring(corners: int, *radii: float) -> list[complex]:
    """Points around a circle, clockwise from the top, whose radii alternate. A point is x + yi."""
    return [radii[n % len(radii)] * -1j * math.e ** (2j * math.pi * n / corners) for n in range(corners)]


_OUTLINES: dict[str, list[complex]] = {
    "circle": _ring(48, 0.9),
    "square": [-0.8 - 0.8j, 0.8 - 0.8j, 0.8 + 0.8j, -0.8 + 0.8j],
    "triangle": [-0.85j, 0.95 + 0.85j, -0.95 + 0.85j],
    "star": _ring(10, 1, 0.42),
    "cross": [point * 1j**turn for turn in range(4) for point in (0.3 - 0.9j, 0.3 - 0.3j, 0.9 - 0.3j)],
    "diamond": _ring(4, 1, 0.62),
    "arrow": [-1j, 0.62 - 0.1j, 0.2 - 0.1j, 0.2 + 0.95j, -0.2 + 0.95j, -0.2 - 0.1j, -0.62 - 0.1j],
}
_SPOTS = {
    1: [(0, 0)],
    2: [(-1, 0), (1, 0)],
    3: [(0, -1), (-1, 1), (1, 1)],
    4: [(-1, -1), (1, -1), (-1, 1), (1, 1)],
}


@cache
def _glyph(shape: str, colour: str, eighths: int) -> Image.Image:
    def paint(pen: ImageDraw.ImageDraw, size: int) -> None:
        rotation = math.e ** (1j * math.pi * eighths / 4)
        points = ((point * rotation + 1 + 1j) * size / 2 for point in _OUTLINES[shape])
        edge = mix(COLOURS[colour], (0, 0, 0), 0.3)
        pen.polygon([(point.real, point.imag) for point in points], COLOURS[colour], edge, 3)

    return sprite(GLYPH, paint)


def paint(picture: Image.Image, grid: Grid, tiles: Mapping[Cell, Tile], ground: Colour) -> Image.Image:
    """A copy of the picture with those cells drawn anew."""
    picture = picture.copy()
    pen = ImageDraw.Draw(picture)
    for cell, tile in tiles.items():
        pen.rectangle(grid.box(cell), ground, (120, 120, 120))
        eighths = DIRECTIONS.index(tile.get("direction", "up"))
        glyph = _glyph(tile.get("shape", "arrow"), tile["colour"], eighths)
        x, y = grid.centre(cell)
        for across, down in _SPOTS[tile["count"]]:
            stamp(picture, glyph, (x + 21 * across, y + 21 * down))
    return picture
