"""A row as a file format hands it over, and the names that its columns go by."""

import re
import reprlib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from viver import text
from viver.errors import ViverError

# Every column that is read or written, with its kind.
Columns = dict[str, str]
SAMPLE: Columns = {
    "id": "text",
    "pair": "text",
    "task": "text",
    "prompt": "text",
    "question": "text",
    "images": "images",
    "answer": "flag",
    "explanation": "text",
    "regions": "boxes",
    "credit": "text",
}
NUMBERED_IMAGES = [f"image_{number}" for number in range(10)]
_ALSO_READ = ("prompt_id", "stage", "meta", "task_definition", "checklist")
# Our name for a column, by its heading in lower case and without spaces, hyphens or underscores.
_SPELLINGS = {
    **{name.replace("_", ""): name for name in (*SAMPLE, *NUMBERED_IMAGES, *_ALSO_READ)},
    **{name.replace("image_", "img"): name for name in NUMBERED_IMAGES},
    **dict.fromkeys(("image", "img", "imgs", "imagepath", "imagepaths"), "images"),
    "pairid": "pair",
    "region": "regions",
}
UNREAD = ...  # stands in the cells of a column that a reader left unread


class Row(NamedTuple):
    where: str  # such as "samples.csv line 14"
    cells: dict[str, Any]  # by the names that a `Naming` gives; empty for an empty row


@lru_cache(maxsize=1000)
def is_known(heading: str) -> bool:
    return column_name(heading) in _SPELLINGS.values()


@lru_cache(maxsize=1000)
def column_name(heading: str) -> str:
    """Our name for a column however it is cased or spaced, or else its heading."""
    return _SPELLINGS.get(re.sub(r"[\s_\-\ufeff]", "", heading).lower(), heading.strip())


def column_names(headings: Iterable[str]) -> list[str]:
    """Refuses a column of ours that is given twice, as one of the two would be lost."""
    found: dict[str, str] = {}
    names = []
    for heading in headings:
        name = column_name(heading)
        names.append(name)
        if name in found and is_known(name):
            raise ViverError(f"{shown(found[name])} and {shown(heading)} are the same column. Remove one.")
        found[name] = heading
    return names


def shown(value: object, limit: int = 120) -> str:
    """A value from a file, short and safe enough for a message."""
    if not isinstance(value, str):
        return reprlib.repr(value)[:limit]
    ellipsis = "…" if len(value) > limit else ""
    return f'"{text.cleaned(value[:limit])}{ellipsis}"'
