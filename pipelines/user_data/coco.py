"""COCO and LVIS annotation files."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from annotation.samples.content import Problem
from benchmark.files.rows import shown
from pipelines.generators.interface import Source
from pipelines.user_data import outlines
from pipelines.user_data.files import Files
from viver.errors import ViverError
from viver.schemas import faults

MAX_MEGABYTES = 2_000  # LVIS's training set has 1,100
MAX_OBJECTS = 1_000  # in one image
MIN_SHARE_INSIDE = 0.8  # of a box's width and height


class _Record(BaseModel):
    """Ids are read as text, so that 7 and "7" are one."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, str_max_length=1000)
    id: str


class _Category(_Record):
    name: str = Field(min_length=1)
    supercategory: str | None = None


class _Image(_Record):
    width: int = Field(gt=0)
    height: int = Field(gt=0)
    file_name: str | None = None
    coco_url: str | None = None
    flickr_url: str | None = None
    license: str | None = None
    not_exhaustive_category_ids: list[str] = []
    neg_category_ids: list[str] | None = None  # LVIS has checked only these to be absent


class _Annotation(_Record):
    image_id: str
    category_id: str
    bbox: tuple[float, float, float, float]
    iscrowd: bool | None = None
    segmentation: Any = None


R = TypeVar("R", bound=_Record)


def read(files: Files, *, with_absence: bool = False) -> Iterator[Source | Problem]:
    """A source for each image. It lists all labelled `objects`; only a `target` may be asked about.

    `with_absence` adds the kinds that may be there unlabelled, as `doubtful`, and those that were
    checked to be `absent`. That is None where every kind was looked for, as in COCO.
    """
    name = files.only("json")
    whole = _load(files, name)
    problems: list[Problem] = []
    categories = _by_id(_Category, whole["categories"], f"{name} category", problems)
    images = _by_id(_Image, whole["images"], f"{name} image", problems)
    yield from problems
    objects: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for entry in whole["annotations"]:
        try:
            found = _parsed(_Annotation, entry)
            if found.image_id not in images or found.category_id not in categories:
                raise ViverError("its image_id or its category_id is not listed in the file.")
            objects[found.image_id].append(
                _object(found, images[found.image_id], categories[found.category_id])
            )
        except ViverError as error:
            yield Problem(_where(f"{name} annotation", entry), str(error))
            # The object is somewhere in the image, so nothing there is safe to ask about its category.
            with suppress(KeyError, TypeError):
                images[str(entry["image_id"])].not_exhaustive_category_ids.append(str(entry["category_id"]))
    for key, found_there in objects.items():
        try:
            source = _source(files, name, images[key], found_there, whole)
        except ViverError as error:
            yield Problem(f"{name} image {key}", str(error))
            continue
        if with_absence:
            source.data.update(_absence(images[key], categories))
        yield source


def _absence(image: _Image, categories: dict[str, _Category]) -> dict[str, Any]:
    def names(ids: list[str]) -> list[str]:
        return sorted(_name(categories[each]) for each in ids if each in categories)

    checked = image.neg_category_ids
    return {
        "doubtful": names(image.not_exhaustive_category_ids),
        "absent": None if checked is None else names(checked),
    }


def _name(category: _Category) -> str:
    return " ".join(category.name.replace("_", " ").split())


def read_images(files: Files) -> Iterator[Source | Problem]:
    """Each image's name and credit, without its labels."""
    name = files.only("json")
    problems: list[Problem] = []
    whole = _load(files, name)
    for image in _by_id(_Image, whole["images"], f"{name} image", problems).values():
        try:
            yield Source(f"{name} image {image.id}", _locate(files, name, image), _credit(image, whole))
        except ViverError as error:
            problems.append(Problem(f"{name} image {image.id}", str(error)))
    yield from problems


def _load(files: Files, name: str) -> dict[str, Any]:
    with files.open(name, megabytes=MAX_MEGABYTES) as file:
        try:
            whole = json.load(file)
        except RecursionError:
            raise ViverError(f"{name}: the JSON is nested too deeply.") from None
        except ValueError as error:
            raise ViverError(f"{name}: this is not valid JSON ({error}).") from None
    for part in "images", "annotations", "categories":
        if not isinstance(whole, dict) or not isinstance(whole.get(part), list):
            raise ViverError(f'{name} is not in the COCO or LVIS format: it has no list called "{part}".')
    return dict(whole)


def _where(kind: str, entry: object) -> str:
    if isinstance(entry, dict) and "id" in entry:
        return f"{kind} {shown(entry['id'])}"
    return f"{kind} with no id"


def _parsed(shape: type[R], entry: object) -> R:
    try:
        return shape.model_validate(entry)
    except ValidationError as error:
        raise ViverError(faults.explain(error, shape, entry)) from None


def _by_id(shape: type[R], entries: list[Any], kind: str, problems: list[Problem]) -> dict[str, R]:
    found: dict[str, R] = {}
    for entry in entries:
        try:
            record = _parsed(shape, entry)
        except ViverError as error:
            problems.append(Problem(_where(kind, entry), str(error)))
            continue
        if found.setdefault(record.id, record) != record:
            raise ViverError(f"{_where(kind, entry)} is listed twice, so its annotations are ambiguous.")
    return found


def _object(found: _Annotation, image: _Image, category: _Category) -> dict[str, Any]:
    x, y, width, height = found.bbox
    box = [max(x, 0), max(y, 0), min(x + width, image.width), min(y + height, image.height)]
    # A box that is tiny, or well outside the image, was probably written in another convention.
    is_too_narrow = box[2] - box[0] < max(1, MIN_SHARE_INSIDE * width)
    is_too_low = box[3] - box[1] < max(1, MIN_SHARE_INSIDE * height)
    if is_too_narrow or is_too_low:
        raise ViverError(
            f"the bbox {list(found.bbox)} is not x, y, width, height in pixels within the image."
        )
    return {
        "category": category.id,
        "name": _name(category),
        "family": category.supercategory or "",
        "box": box,
        "outline": outlines.checked(found.segmentation, (image.width, image.height)),
        "crowd": bool(found.iscrowd),
    }


def _source(files: Files, name: str, image: _Image, objects: list[dict[str, Any]], whole: Any) -> Source:
    if len(objects) > MAX_OBJECTS:
        raise ViverError(f"it has {len(objects):,} annotations; the limit is {MAX_OBJECTS:,}.")
    for thing in objects:
        category = thing.pop("category")
        thing["target"] = category not in image.not_exhaustive_category_ids and not thing["crowd"]
    objects.sort(key=lambda thing: (thing["box"], thing["name"]))
    data = {"image": _locate(files, name, image), "size": [image.width, image.height], "objects": objects}
    return Source(f"{name} image {image.id}", data, _credit(image, whole))


def _locate(files: Files, name: str, image: _Image) -> str:
    """LVIS gives an address, which ends in the folder and the name. Its `file_name` may be one of 2014."""
    by_address = "/".join((image.coco_url or "").split("/")[-2:])
    if image.file_name and by_address:
        with suppress(ViverError):
            return files.locate(image.file_name, beside=name)
        with suppress(ViverError):
            return files.locate(by_address, beside=name)
    if not image.file_name and not by_address:
        raise ViverError("it has neither a file_name nor a coco_url.")
    return files.locate(image.file_name or by_address, beside=name)


def _credit(image: _Image, whole: Any) -> str:
    def joined(entry: object, *keys: str) -> str:
        if not isinstance(entry, dict):
            return ""
        return ", ".join(str(entry[key]) for key in keys if entry.get(key))

    listed = whole["licenses"] if isinstance(whole.get("licenses"), list) else []
    licences = (
        entry for entry in listed if isinstance(entry, dict) and str(entry.get("id")) == image.license
    )
    parts = {
        "From": joined(whole.get("info"), "description", "contributor", "url"),
        "Image": image.flickr_url or image.coco_url,
        "Image licence": joined(next(licences, None), "name", "url"),
    }
    return "; ".join(f"{part}: {words}" for part, words in parts.items() if words)
