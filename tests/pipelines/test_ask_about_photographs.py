"""The `object`, `counting` and `spatial` pairs that COCO's labels make."""

import re

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from pipelines.generation import pair_maker
from pipelines.generation.pair_maker import Recipe
from tests.pipelines.checkers import colours
from tests.pipelines.support import save
from viver.errors import ViverError

# By name: its family, and the grey that shows it.
KINDS = {"cat": ("animal", 20), "dog": ("animal", 50), "cup": ("kitchen", 80), "car": ("vehicle", 110)}
CYAN = (0, 229, 255)


def labelled(folder, *photographs, crowded=(), **image_fields):
    """Each photograph lists its objects from left to right."""
    categories = [{"id": name, "name": name, "supercategory": family} for name, (family, _) in KINDS.items()]
    whole = {"categories": categories, "images": [], "annotations": []}
    for number, names in enumerate(photographs):
        picture = Image.new("RGB", (500, 200), (200 + number,) * 3)
        for place, name in enumerate(names):
            x = 20 + 90 * place
            ImageDraw.Draw(picture).rectangle((x, 60, x + 69, 139), (KINDS[name][1],) * 3)
            shape = {"bbox": [x, 60, 70, 80], "segmentation": [[x, 60, x + 70, 60, x + 70, 140, x, 140]]}
            ids = {"id": 10 * number + place, "image_id": number, "category_id": name}
            whole["annotations"].append(ids | shape | {"iscrowd": name in crowded})
        picture.save(folder / f"{number}.png")
        whole["images"].append(
            {"id": number, "file_name": f"{number}.png", "width": 500, "height": 200} | image_fields
        )
    return save(folder, whole)


def pairs(task, data, count=6):
    return list(pair_maker.pairs(Recipe(task, difficulty="hard", data=data), count))


def names_in(picture):
    """From left to right. A point never covers an object's corner."""
    by_grey = {grey: name for name, (_, grey) in KINDS.items()}
    return [by_grey.get(picture.getpixel((20 + 90 * place, 60))[0]) for place in range(5)]


def test_a_list_of_objects_fits_one_photograph_and_not_another(tmp_path):
    data = labelled(tmp_path, ["cat", "cup"], ["cat", "car"], ["dog", "cup"])
    for pair in pairs("object", data, 12):
        named = set(re.findall(r"\ba (\w+)", pair.true.prompt))
        assert pair.true.prompt == pair.false.prompt and named <= set(names_in(pair.true.images[0]))
        [lacking] = named - set(names_in(pair.false.images[0]))
        assert pair.explanation == f"The image does not show a {lacking}."
        assert lacking in ("cup", "car")  # Labellers might have taken a cat for a dog.


@pytest.mark.parametrize(
    "fields", [{"neg_category_ids": []}, {"not_exhaustive_category_ids": ["cup", "car"]}]
)
def test_nothing_is_called_absent_that_was_not_looked_for(tmp_path, fields):
    with pytest.raises(ViverError, match="nothing to draw from"):
        pairs("object", labelled(tmp_path, ["cup"], ["car"], **fields))


def test_points_mark_each_of_a_kind_once_only_in_the_true_half(tmp_path):
    def is_right(half):
        *_, centres = cv2.connectedComponentsWithStats(colours.painted(half.images[0], CYAN).astype(np.uint8))
        return sorted((centres[1:, 0] - 20) // 90) == [0, 2, 3]

    for pair in pairs("counting", labelled(tmp_path, ["cup", "car", "cup", "cup"])):
        assert "every cup" in pair.true.prompt and is_right(pair.true) and not is_right(pair.false)


def test_a_crowd_is_never_counted(tmp_path):
    with pytest.raises(ViverError, match="no kind of object with 2 to 8 members"):
        pairs("counting", labelled(tmp_path, ["cup", "cup", "car"], crowded=["cup"]))


def test_left_and_right_are_asked_only_of_objects_that_are_alone_of_their_kinds(tmp_path):
    row = ["cup", "cat", "car", "cup", "dog"]

    def wrong_clauses(half):
        clauses = re.findall(r"a (\w+) is to the (\w+) of a (\w+)", half.prompt)
        assert len(clauses) == 2 and "cup" not in half.prompt
        return sum((row.index(one) < row.index(other)) != (side == "left") for one, side, other in clauses)

    for pair in pairs("spatial", labelled(tmp_path, row)):
        assert (wrong_clauses(pair.true), wrong_clauses(pair.false)) == (0, 1)
