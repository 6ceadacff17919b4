"""The values in a row, as programs write them and as people type them."""

import base64
import json
import math
import re
import unicodedata
from contextlib import suppress
from typing import Any

from benchmark.files.rows import shown
from viver.errors import ViverError

IMAGE_SUFFIX = r"\.(?:png|jpe?g|webp|avif|gif|bmp|tiff?|hei[cf])"
_LARGEST_EXACT = 1e15  # a float holds every whole number below this exactly
_IMAGE_PATH = re.compile(rf"{IMAGE_SUFFIX}[\"'\]\s]*\Z", re.IGNORECASE)
# How the files of JPEG, PNG, GIF, WebP, BMP, TIFF, AVIF and HEIC begin in base64, alone or in a list.
_BASE64_IMAGE = re.compile(
    r"""[\["'\s]*(?:data:image/[\w.+-]+;base64,)?(?:/9j/|iVBO|R0lG|UklG|Qk|SUkq|TU0A|AAAA)[\w+/]{40}""",
    re.ASCII,
)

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
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def keyword(typed: str) -> str:
    """Without the spaces around it, and at normal width.

    A keyboard set to Chinese or Japanese types Latin letters at full width.
    """
    return unicodedata.normalize("NFKC", typed).strip()


def answer(value: object) -> bool:
    if is_empty(value):
        raise ViverError("there is no answer. Write true or false.")
    if isinstance(value, str | int | float):
        word = keyword(str(value)).lower()
        if word in _ANSWERS:
            return _ANSWERS[word]
    raise ViverError(f"the answer {shown(value)} is neither true nor false.")


def is_image_path(name: str) -> bool:
    return bool(re.fullmatch(IMAGE_SUFFIX, name[name.rfind(".") :], re.IGNORECASE))


def is_base64(value: object) -> bool:
    """Whether the value is text that encodes an image file, or a list of them."""
    return isinstance(value, str) and bool(_BASE64_IMAGE.match(value)) and not _IMAGE_PATH.search(value[-20:])


def is_embedded(value: object) -> bool:
    """Whether the value holds an image file itself, or a list of them."""
    first = value[0] if isinstance(value, list) and value else value
    if isinstance(first, dict):
        first = first.get("bytes")
    return isinstance(first, bytes) or is_base64(first)


def holds_images(value: object) -> bool:
    """Whether the value looks like images or their paths."""
    first = value[0] if isinstance(value, list) and value else value
    if isinstance(first, dict):
        first = first.get("path")
    return is_embedded(value) or (isinstance(first, str) and bool(_IMAGE_PATH.search(first[-20:])))


def _decoded(cell: str) -> list[bytes]:
    """The files in base64 text, or in a JSON or Python list of such texts."""
    plain = re.sub(r"data:image/[\w.+-]+;base64,", "", cell).replace("\\/", "/").replace("\\n", "")
    parts = ["".join(part.split()).strip("[]\"'") for part in plain.split(",")]
    try:
        return [base64.b64decode(part + "=" * (-len(part) % 4), validate=True) for part in parts if part]
    except ValueError:
        raise ViverError("an image's base64 text is damaged or cut short. Export the table again.") from None


def images(value: Any) -> list[str | bytes]:
    """Paths, and the bytes of embedded files."""
    if is_empty(value):
        return []
    if isinstance(value, str):
        return list(_decoded(value) if is_base64(value) else _paths(value.strip()))
    if isinstance(value, list):
        return [_image(item) for item in value]
    return [_image(value)]


def _paths(cell: str) -> list[str]:
    """The paths in a JSON list, a Python list or plain text."""
    if cell.startswith("[") and cell.endswith("]"):
        # JSON would read the path img\new.png as having a line break, so only these escapes are trusted.
        has_lone_backslash = "\\" in re.sub(r"\\\\|\\/|\\u[0-9a-fA-F]{4}", "", cell)
        if not has_lone_backslash:
            with suppress(ValueError, RecursionError):
                listed = list(json.loads(cell))
                if all(isinstance(path, str) for path in listed):
                    return listed
        cell = cell[1:-1]
    # A path may hold spaces and commas, so they separate paths only after an image's suffix.
    one_a_line = re.sub(rf"({IMAGE_SUFFIX})[\"']?[\s;,|]+", "\\1\n", cell, flags=re.IGNORECASE)
    paths = [line.strip().strip("\"'") for line in one_a_line.split("\n")]
    return [path for path in paths if path]


def _image(item: object) -> str | bytes:
    if isinstance(item, dict):  # how the `datasets` library stores an image
        item = item.get("bytes") or item.get("path")
    if not item:
        raise ViverError("an image has neither bytes nor a path.")
    if isinstance(item, str) and is_base64(item):
        return _decoded(item)[0]
    if not isinstance(item, str | bytes):
        raise ViverError(f"an image must be a path, and this one is {shown(item)}.")
    return item


def checklist(value: Any) -> list[str]:
    """A list, a JSON list as text, or a check on each line."""
    if is_empty(value):
        return []
    if isinstance(value, str) and value.strip().startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise ViverError(
                f"the checklist {shown(value)} is no JSON list. Write one check a line."
            ) from None
    checks = value.splitlines() if isinstance(value, str) else value
    if not isinstance(checks, list) or not all(isinstance(check, str) for check in checks):
        raise ViverError(f"the checklist {shown(value)} is not a list of texts. Write one check a line.")
    return checks


def regions(value: Any) -> list[list[float]]:
    if is_empty(value):
        return []
    boxes = _boxes_in_text(value) if isinstance(value, str) else value
    with suppress(TypeError, ValueError, OverflowError):
        if boxes and not any(isinstance(box, list) for box in boxes):
            boxes = [boxes]  # one box, without the list around it
        if all(_has_four_values(box) for box in boxes):
            return [[_int_if_whole(float(number)) for number in box] for box in boxes]
    raise ViverError(f"the regions {shown(value)} are not boxes of four numbers, like [[40, 52, 310, 288]].")


def _boxes_in_text(cell: str) -> list[list[str]]:
    """A closing bracket, a semicolon, a bar or a line break ends a box."""
    parts = [re.findall(r"[^\s,\[(]+", part) for part in re.split(r"[\]);|\n]", cell)]
    boxes = [numbers for numbers in parts if numbers]
    if [len(box) for box in boxes] == [1, 1, 1, 1]:  # one box, written like 40;52;310;288
        return [[box[0] for box in boxes]]
    return boxes


def _has_four_values(box: object) -> bool:
    return isinstance(box, list) and len(box) == 4 and not any(isinstance(value, bool) for value in box)


def _int_if_whole(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < _LARGEST_EXACT else number
