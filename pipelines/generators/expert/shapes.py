"""A thousand flat shapes, of which one may have a colour that its kind should lack."""

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

from pipelines.generators.interface import Half, Order, Pair
from pipelines.generators.scenes.drawing import COLOURS, CORNERS, PLAIN
from pipelines.generators.scenes.grids import Grid

GRID = Grid(32, 38, 52)
RADIUS = 19
PLAY = 6  # how far a shape may lie from the middle of its cell, in pixels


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


def draw(order: Order) -> Pair:
    """Each kind of shape lacks one colour. In the false half, a single shape has it."""
    rng = order.rng
    lacking = dict(zip(CORNERS, rng.sample(PLAIN, len(CORNERS)), strict=True))
    shapes = []
    for cell in rng.sample(GRID.cells, rng.randint(1000, 1150)):
        x, y = (middle + rng.randint(-PLAY, PLAY) for middle in GRID.centre(cell))
        name = rng.choice(list(CORNERS))
        colour = rng.choice([colour for colour in PLAIN if colour != lacking[name]])
        shapes.append(Shape(name, colour, x, y, rng.randrange(120)))
    name, _, x, y, _ = shapes[0]
    grey = rng.randint(190, 255)
    prompt = " ".join(f"No {kind} is {colour}." for kind, colour in lacking.items())
    true = Half(prompt, [_picture(shapes, grey)])
    false = Half(prompt, [_picture([shapes[0]._replace(colour=lacking[name]), *shapes[1:]], grey)])
    region = [x - RADIUS, y - RADIUS, x + RADIUS, y + RADIUS]
    return Pair(true, false, f"The {name} at x = {x}, y = {y} is {lacking[name]}.", [region])
