"""Telling which column of a table holds which field of a sample. Every other column is meta.

A mapping overrules the guess. It gives the column of a field, as in `{"images": "file_name"}`. The field
`meta.NAME` keeps a column as the meta field NAME, and an empty column says that none holds the field.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from benchmark.files import cells
from benchmark.files.formats.headers import AsWritten
from benchmark.files.rows import NUMBERED_IMAGES, SAMPLE, column_name, is_known, shown
from viver.errors import ViverError, did_you_mean

META = "meta"
META_PREFIX = "meta."
FIELDS = (*SAMPLE, *NUMBERED_IMAGES, "task_definition", "checklist")
IMAGE_FIELDS = ("images", *NUMBERED_IMAGES)
MAX_LISTED = 20  # columns in a message
HOW_TO_ADD_A_TASK = 'To add a task of your own: viver task add SLUG --name "…" --question "…?"'

# Other tools' headings, as `bare` spells them, with the likeliest first.
_OTHER_NAMES = {
    "images": ("filename", "file", "filepath", "path", "imagefile", "imagename", "imgpath"),
    "prompt": ("caption", "prompts", "prompttext", "text", "claim"),
    "id": ("sampleid", "itemid", "item", "uid", "index"),
}


def bare(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()


def listed(headings: Iterable[str]) -> str:
    given = list(headings)
    more = " and more" if len(given) > MAX_LISTED else ""
    return ", ".join(shown(heading, 60) for heading in given[:MAX_LISTED]) + more


def read_mapping(written: Iterable[str]) -> dict[str, str]:
    """A mapping from texts like `FIELD=COLUMN`. Only `meta` and `images` may come several times."""
    mapping: dict[str, str] = {}
    for assignment in written:
        field, equals, column = (part.strip() for part in assignment.partition("="))
        if not (field and equals):
            raise ViverError(f"{shown(assignment)} maps no column. Write FIELD=COLUMN, as in images=file.")
        field = column_name(field)
        if field == META:
            field = META_PREFIX + column
        elif field == "images" and mapping.get(field, column) != column:
            field = next((name for name in NUMBERED_IMAGES[2:] if name not in mapping), field)
        if mapping.setdefault(field, column) != column:
            raise ViverError(f"{shown(field)} is mapped to two columns. Leave one out.")
    return mapping


def check_mapping(mapping: Mapping[str, str]) -> None:
    for field, column in mapping.items():
        if field == META or field.startswith(META_PREFIX):
            if not column or field == META_PREFIX:
                raise ViverError("Name the column that is meta, as in --map meta=COLUMN.")
        elif field not in FIELDS:
            hint = did_you_mean(field, FIELDS) or f" Its fields are: {', '.join([*SAMPLE, META])}."
            raise ViverError(f"A sample has no field {shown(field)}.{hint}")


def find_column(column: str, headings: Iterable[str]) -> str | None:
    """The heading that the user means, however they cased or spaced it."""
    given = list(headings)
    if column in given:
        return column
    return next((heading for heading in given if bare(column) and bare(heading) == bare(column)), None)


def naming(mapping: Mapping[str, str]) -> AsWritten:
    """How to find the header of a table of samples."""
    expected = {bare(name) for names in (mapping.values(), *_OTHER_NAMES.values()) for name in names} - {""}
    return AsWritten(
        lambda heading: is_known(heading) or bare(heading) in expected,
        "of the images and their prompts, such as image and prompt",
    )


def is_complete(row: Mapping[str, Any]) -> bool:
    """Whether the row is in Viver's own shape, with columns for its task, images and answer."""
    names = {column_name(heading) for heading in row}
    return {"task", "answer"} <= names and not names.isdisjoint(IMAGE_FIELDS)


class Columns(NamedTuple):
    fields: dict[str, str]  # the heading of each field that has a column
    meta: dict[str, str]  # the heading of each meta field

    @property
    def images(self) -> list[str]:
        return [self.fields[field] for field in IMAGE_FIELDS if field in self.fields]

    def field_of(self, heading: str) -> str:
        """The field that a column holds, or "meta"."""
        if heading in self.images:
            return "images"
        return next((field for field in FIELDS if self.fields.get(field) == heading), META)


class Guesser:
    """Gives the columns of each row. The rows of a JSON file may each have their own."""

    def __init__(self, mapping: Mapping[str, str]) -> None:
        self.mapping = mapping
        self._last: tuple[tuple[str, ...], Columns] | None = None

    def columns(self, row: Mapping[str, Any]) -> Columns:
        headings = tuple(row)
        if self._last and self._last[0] == headings:
            return self._last[1]
        columns = self._guess(row)
        if columns.images:  # they may be told by their values, which this row may lack
            self._last = (headings, columns)
        return columns

    def _guess(self, row: Mapping[str, Any]) -> Columns:
        fields: dict[str, str] = {}
        meta: dict[str, str] = {}
        for field, column in self.mapping.items():
            heading = find_column(column, row)
            if heading is None:
                continue
            if field in FIELDS:
                fields[field] = heading
            elif column_name(heading) != META:
                meta[heading if field == META else field.removeprefix(META_PREFIX)] = heading
        # A column that gives the id may well give another field too.
        taken = {*meta.values(), *(heading for field, heading in fields.items() if field != "id")}
        free = {heading: value for heading, value in row.items() if heading not in taken}
        fields |= self._by_our_names(free)
        free = {heading: value for heading, value in free.items() if not is_known(heading)}
        for field in self._open_fields(fields, row):
            if heading := _by_other_names(field, free):
                fields[field] = heading
                del free[heading]
        used = {*fields.values(), *meta.values()}
        for heading in row:
            if heading and heading not in used:
                meta.setdefault(heading.removeprefix(META_PREFIX), heading)
        return Columns(fields, meta)

    def _by_our_names(self, free: Mapping[str, Any]) -> dict[str, str]:
        fields: dict[str, str] = {}
        for heading, value in free.items():
            field = column_name(heading)
            if not is_known(heading) or (field in self.mapping and field != META):
                continue
            if field in IMAGE_FIELDS and "images" in self.mapping:
                continue
            if field not in fields:
                fields[field] = heading
            # VLMEvalKit may give an image's path beside the image itself.
            elif field == "images" and cells.is_base64(value) != cells.is_base64(free[fields[field]]):
                if cells.is_base64(value):
                    fields[field] = heading
            else:
                raise ViverError(
                    f"{shown(fields[field])} and {shown(heading)} are the same column. Remove one, or say "
                    f"which to read, with --map {field}=COLUMN."
                )
        return fields

    def _open_fields(self, fields: Mapping[str, str], row: Mapping[str, Any]) -> list[str]:
        open_fields = []
        if fields.keys().isdisjoint(IMAGE_FIELDS):
            open_fields.append("images")
        if "prompt" not in fields and "question" not in fields:
            open_fields.append("prompt")
        # In Viver's own shape, a row with no id is known by its content.
        if "id" not in fields and not is_complete(row):
            open_fields.append("id")
        return [field for field in open_fields if field not in self.mapping]


def _by_other_names(field: str, free: Mapping[str, Any]) -> str | None:
    headings = list(free)
    if field == "images":
        headings = [heading for heading, value in free.items() if cells.holds_images(value)]
        if len(headings) == 1:
            return headings[0]
    by_bare_name = {bare(heading): heading for heading in headings}
    return next((by_bare_name[name] for name in _OTHER_NAMES[field] if name in by_bare_name), None)
