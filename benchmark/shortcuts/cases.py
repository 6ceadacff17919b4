"""A sample as the report sees it, and what is measured on its images."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageStat

SIDE = 32  # of a thumbnail
CHANNELS = ("red", "green", "blue")
MEASURES = (
    "width",
    "height",
    "file size",
    "bytes per pixel",
    *(f"mean {channel}" for channel in CHANNELS),
    *(f"contrast of {channel}" for channel in CHANNELS),
    "saturation",
    "share of dark pixels",
    "share of light pixels",
    "number of colours",
)


class Look(NamedTuple):
    numbers: Sequence[float]  # by `MEASURES`
    thumbnail: bytes  # grey
    fingerprint: Sequence[int] = ()


class Case(NamedTuple):
    key: str
    pair: str | None
    task: str
    prompt: str
    question: str  # only if it is not the task's own
    images: Sequence[str]
    answer: bool


def measure(png: bytes) -> Look:
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    (width, height), step = picture.size, max(1, max(picture.size) // 512)
    # Every few pixels of a large picture, as averaging would change its contrast and its colours.
    picked = picture.resize((max(1, width // step), max(1, height // step)), Image.Resampling.NEAREST)
    colour, greys = ImageStat.Stat(picked), np.array(picked.convert("L").histogram())
    coarse = picked.point(lambda value: value // 16)
    numbers = [width, height, len(png), len(png) / (width * height), *colour.mean, *colour.stddev]
    numbers += [ImageStat.Stat(picked.convert("HSV")).mean[1], greys[:64].sum() / greys.sum()]
    numbers += [greys[192:].sum() / greys.sum(), len(coarse.getcolors(16**3) or ())]
    thumbnail = picture.resize((SIDE, SIDE), Image.Resampling.BOX, reducing_gap=3).convert("L")
    return Look([float(number) for number in numbers], thumbnail.tobytes())
