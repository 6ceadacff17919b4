"""The values in a row, as programs write them and as people type them."""

import json
import math
import re
import unicodedata
from contextlib import suppress
from typing import Any

from benchmark.files.rows import shown
from viver.errors import ViverError

IMAGE_SUFFIX = r"\.(?:png|jpe?g|webp|avif|gif|bmp|tiff?)"

# A spreadsheet saves true and false in its user's language.
_ANSWERS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero", "vero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"), False),
}


def is_empty(value: object) -> bool:
    """pandas writes a missing value as NaN. Zero and false are values."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


def words(value: object, column: str) -> str:
    if is_empty(value):
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ViverError(f"{column} must be text, and it is {shown(value)}.")
    # pandas turns whole numbers into floats in a column that has gaps.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def keyword(typed: str) -> str:
    """A keyboard set to Chinese or Japanese types Latin letters at full width."""
    return unicodedata.normalize("NFKC", typed).strip()


def answer(value: object) -> bool:
    if is_empty(value):
        raise ViverError("there is no answer. Write true or false.")
    if isinstance(value, str | int | float) and (word := keyword(str(value)).lower()) in _ANSWERS:
        return _ANSWERS[word]
    raise ViverError(f"the answer {shown(value)} is neither true nor false.")


def images(value: Any) -> list[str | bytes]:
    """Paths, and the bytes of embedded files."""
    if is_empty(value):
        return []
    if isinstance(value, str):
        return list(_paths(value.strip()))
    return [_image(item) for item in (value if isinstance(value, list) else [value])]


def _paths(cell: str) -> list[str]:
    if cell[0] + cell[-1] == "[]":
        # JSON would read the path img\new.png as having a line break.
        if "\\" not in re.sub(r"\\\\|\\/|\\u[0-9a-fA-F]{4}", "", cell):
            with suppress(ValueError, RecursionError):
                if all(isinstance(path, str) for path in json.loads(cell)):
                    return list(json.loads(cell))
        cell = cell[1:-1]
    parts = re.sub(rf"({IMAGE_SUFFIX})[\"']?[\s;,|]+", "\\1\n", cell, flags=re.IGNORECASE).split("\n")
    return [path for part in parts if (path := part.strip().strip("\"'"))]


def _image(item: object) -> str | bytes:
    if isinstance(item, dict):  # how the `datasets` library stores an image
        item = item.get("bytes") or item.get("path")
    if not item:
        raise ViverError("an image has neither bytes nor a path.")
    if not isinstance(item, str | bytes):
        raise ViverError(f"an image must be a path, and this one is {shown(item)}.")
    return item


def regions(value: Any) -> list[list[float]]:
    if is_empty(value):
        return []
    boxes = value
    if isinstance(value, str):
        groups = (re.findall(r"[^\s,\[(]+", group) for group in re.split(r"[\]);|\n]", value))
        boxes = [group for group in groups if group]
        if [len(group) for group in boxes] == [1, 1, 1, 1]:
            boxes = [number for (number,) in boxes]
    with suppress(TypeError, ValueError, OverflowError):
        if boxes and not any(isinstance(box, list) for box in boxes):
            boxes = [boxes]
        if all(isinstance(box, list) and len(box) == 4 and bool not in map(type, box) for box in boxes):
            return [[_whole(float(number)) for number in box] for box in boxes]
    raise ViverError(f"the regions {shown(value)} are not boxes of four numbers, like [[40, 52, 310, 288]].")


def _whole(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 1e15 else number
