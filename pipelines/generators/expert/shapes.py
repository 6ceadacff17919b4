"""Many flat shapes, and how many of them have each colour."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

from pipelines.generators.interface import Half, Order, Pair, pick
from pipelines.generators.scenes.drawing import COLOURS, CORNERS, PLAIN
from pipelines.generators.scenes.grids import Grid

GRID = Grid(14, 16, 60)
RADIUS = 19
PLAY = 9  # how far a shape may lie from the middle of its cell, in pixels


class Shape(NamedTuple):
    name: str
    colour: str
    x: int
    y: int
    turn: int


def _picture(shapes: Sequence[Shape], grey: int) -> Image.Image:
    picture = Image.new("RGB", GRID.size, (grey, grey, grey))
    pen = ImageDraw.Draw(picture)
    for name, colour, x, y, turn in shapes:
        pen.regular_polygon((x, y, RADIUS), CORNERS[name], turn, COLOURS[colour])
    return picture


def _counts(shapes: Sequence[Shape], name: str) -> str:
    counts = Counter(shape.colour for shape in shapes if shape.name == name)
    return ", ".join(f"{counts[colour]} {colour}" for colour in PLAIN)


def draw(order: Order) -> Pair:
    """One shape changes its colour, and either picture may be the one that is counted."""
    rng = order.rng
    shapes = []
    for cell in rng.sample(GRID.cells, rng.randint(150, 180)):
        x, y = (middle + rng.randint(-PLAY, PLAY) for middle in GRID.centre(cell))
        shapes.append(Shape(rng.choice(list(CORNERS)), rng.choice(PLAIN), x, y, rng.randint(-20, 20)))
    name, colour, x, y, _ = shapes[0]
    recoloured = shapes[0]._replace(colour=pick(rng, [other for other in PLAIN if other != colour]))
    counted, shown = order.either_way(shapes, [recoloured, *shapes[1:]])
    grey = rng.randint(190, 255)
    prompt = f"The {name}s number exactly: {_counts(counted, name)}."
    true = Half(prompt, [_picture(counted, grey)])
    false = Half(prompt, [_picture(shown, grey)])
    region = [x - RADIUS, y - RADIUS, x + RADIUS, y + RADIUS]
    return Pair(true, false, f"The {name}s number {_counts(shown, name)}.", [region])
