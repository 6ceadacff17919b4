"""Colours, lettering, small pictures and box geometry that the scenes share."""

import colorsys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageColor, ImageDraw, ImageFont

from viver.images import marks

Colour = tuple[int, int, int]

# No two of these could go by one name.
COLOURS: dict[str, Colour] = {
    "red": (220, 35, 35),
    "orange": (250, 140, 20),
    "yellow": (245, 220, 30),
    "green": (40, 165, 60),
    "cyan": (40, 210, 220),
    "blue": (40, 80, 225),
    "purple": (145, 55, 200),
}
PLAIN = ("red", "yellow", "green", "blue")
CORNERS = {"circle": 90, "triangle": 3, "square": 4}  # of the regular polygon that draws each shape
INK: Colour = (30, 32, 38)
_OVERSAMPLE = 4


def tint(rng: Random, lightness: float, saturation: float = 0.3) -> Colour:
    """A colour of any hue."""
    red, green, blue = colorsys.hls_to_rgb(rng.random(), lightness, saturation)
    return round(red * 255), round(green * 255), round(blue * 255)


def mix(one: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(one, other, strict=True))
    return red, green, blue


def rarest_mark_colour(picture: Image.Image) -> str:
    """The one that is least likely to be lost in the picture, or taken for a part of it."""
    small = np.asarray(picture.resize((64, 64), Image.Resampling.NEAREST), int)
    found = {name: abs(small - ImageColor.getrgb(code)).max(-1) < 90 for name, code in marks.COLOURS.items()}
    return min(found, key=lambda name: found[name].sum())


@cache
def font(size: int, *, bold: bool = False) -> ImageFont.FreeTypeFont:
    """Matplotlib's copy of DejaVu Sans, which is the same on every machine. Importing Matplotlib is slow."""
    package = find_spec("matplotlib")
    assert package and package.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    path = Path(package.origin).parent / "mpl-data/fonts/ttf" / name
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def sprite(side: int, paint: Callable[[ImageDraw.ImageDraw, int], object]) -> Image.Image:
    """A square with smooth edges and a clear ground. `paint` gets a pen and the side that it draws on."""
    large = Image.new("RGBA", (side * _OVERSAMPLE,) * 2)
    paint(ImageDraw.Draw(large), large.width)
    return large.reduce(_OVERSAMPLE)


@cache
def disc(side: int, colour: Colour) -> Image.Image:
    return sprite(side, lambda pen, size: pen.ellipse((0, 0, size - 1, size - 1), colour, INK, _OVERSAMPLE))


def stamp(picture: Image.Image, small: Image.Image, centre: Sequence[float]) -> None:
    picture.paste(small, (round(centre[0] - small.width / 2), round(centre[1] - small.height / 2)), small)


def around(*boxes: Sequence[float]) -> list[float]:
    """The smallest box that holds them all."""
    x1, y1, x2, y2 = zip(*boxes, strict=True)
    return [min(x1), min(y1), max(x2), max(y2)]


def area(box: Sequence[float]) -> float:
    x1, y1, x2, y2 = box
    return max(0, x2 - x1) * max(0, y2 - y1)


def shared_area(one: Sequence[float], other: Sequence[float]) -> float:
    return area([max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])])


def overlap(one: Sequence[float], other: Sequence[float]) -> float:
    """Intersection over union."""
    shared = shared_area(one, other)
    if not shared:
        return 0
    return shared / (area(one) + area(other) - shared)


def difference(one: Image.Image, other: Image.Image, *, step: int = 48) -> tuple[int, list[int]]:
    """How many pixels plainly differ, and the box around them."""
    changed = ImageChops.difference(one, other).point(lambda value: 255 if value >= step else 0).convert("L")
    return one.width * one.height - changed.histogram()[0], list(changed.getbbox() or ())
