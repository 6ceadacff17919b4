"""A picture with named objects in it: ray-traced, or a photograph from a COCO or LVIS file."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from inference.images.masks import Mask
from pipelines.generators.scenes import raytracing
from pipelines.generators.scenes.drawing import COLOURS, rarest_mark_colour
from pipelines.generators.scenes.tabletops import Scene
from pipelines.user_data import category_names, outlines
from pipelines.user_data.files import Files
from viver.errors import ViverError
from viver.images import marks, pixels

# An object is asked about only if it is plain to see.
MIN_VISIBLE_SHARE = 0.9  # of a solid
MIN_SIDE_SHARE = 1 / 25  # of a photograph's longer side
UNMARKED_COLOURS = [colour for colour in COLOURS if colour != "red"]  # A mark on solids is red.
EXIF_UPRIGHT = 1
EXIF_FIRST_SIDEWAYS = 5  # From this orientation on, width and height change places.


class Thing(NamedTuple):
    name: str  # as a prompt calls it; others of its kind have the same
    traits: frozenset[str]  # a look-alike shares one
    box: list[int]
    mask: Callable[[], Mask] | None
    is_target: bool  # it is plain to see, and every one of its kind is known
    is_single: bool = True


class Labelled(NamedTuple):
    things: Sequence[Thing]
    picture: Callable[[], Image.Image]
    size: tuple[int, int]
    colour: str  # for a mark
    facts: dict[str, Any]
    look: tuple[int, int]  # Marks are as large as in a picture of this size.

    def marked(self, *halves: Sequence[marks.Mark]) -> list[Image.Image]:
        """The picture with each half's marks."""
        picture = self.picture()
        return [marks.draw(picture, half, self.colour, self.look) for half in halves]


def traced(scene: Scene) -> Labelled:
    """Its solids must have `UNMARKED_COLOURS`."""
    things = [
        Thing(
            solid.name,
            frozenset([solid.shape, solid.colour]),
            scene.boxes[number],
            partial(scene.mask, number),
            scene.shown[number] >= MIN_VISIBLE_SHARE,
        )
        for number, solid in enumerate(scene.solids)
    ]
    return Labelled(things, scene.picture, scene.size, "red", scene.facts, raytracing.SIZE)


def photographed(data: Any, files: Files) -> Labelled:
    picture, stored = files.picture(data["image"])
    size = data["size"][0], data["size"][1]
    orientation = EXIF_UPRIGHT  # of the labels
    if _is_as_stored(size, picture.size, stored.orientation, files.frame):
        orientation = stored.orientation

    def mask(outline: Any) -> Mask:
        return np.array(pixels.upright(Image.fromarray(outlines.mask(outline, size)), orientation))

    things = []
    for found in data["objects"]:
        box = [round(edge) for edge in stored._replace(orientation=orientation).turned(found["box"])]
        x1, y1, x2, y2 = box
        is_target = found["target"] and min(x2 - x1, y2 - y1) >= max(size) * MIN_SIDE_SHARE
        outline = partial(mask, found["outline"]) if found["outline"] else None
        name = category_names.noun_phrase(found["name"])
        things.append(Thing(name, frozenset([found["family"]]), box, outline, is_target, not found["crowd"]))
    return Labelled(things, picture.copy, picture.size, rarest_mark_colour(picture), {}, picture.size)


def _is_as_stored(
    declared: tuple[int, int], upright: tuple[int, int], orientation: int, frame: str | None
) -> bool:
    """Whether the labels follow the stored pixels of a rotated image. The declared size often tells."""
    sizes = {"upright": upright, "stored": upright[::-1] if orientation >= EXIF_FIRST_SIDEWAYS else upright}
    fitting = [name for name, size in sizes.items() if size == declared and frame in (None, name)]
    if not fitting:
        raise ViverError("it is declared {} × {}, but its file is {} × {}.".format(*declared, *upright))
    if len(fitting) == 2 and orientation != EXIF_UPRIGHT:
        raise ViverError(
            "the image has an EXIF rotation, so its labels are ambiguous. Say whether they were drawn on "
            "the upright picture or on the stored pixels (--regions upright or --regions stored)."
        )
    return fitting == ["stored"]
