"""Pairs in which points do, or do not, mark every named object exactly once."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import cv2
import numpy as np

from annotation.samples.content import Problem
from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, Source, pick, require
from pipelines.generators.pointing import point_on
from pipelines.generators.scenes import labelled
from pipelines.generators.scenes.labelled import UNMARKED_COLOURS, Labelled, Thing
from pipelines.generators.scenes.raytracing import SHAPES
from pipelines.generators.scenes.tabletops import Clutter, WideClutter
from pipelines.user_data import category_names, coco
from pipelines.user_data.files import Files
from viver.images import marks
from viver.images.marks import Mark

# In photographs, people miss some of a larger number, and do not always call them a crowd.
MAX_PHOTOGRAPHED = 8
TRIES_FOR_A_SECOND_POINT = 8
TOO_FEW = "it has no kind of object with 2 to 8 members that are all large and outlined."
TOO_CLOSE = "its objects leave no room between the points."


class Counting(Generator):
    task = "counting"
    summary = "A point on each of the named objects, or one too few, one too many or two on one."
    variants = ("missed", "extra", "doubled")
    difficulties = DIFFICULTIES
    takes = "A COCO or LVIS annotation file, and its images."

    def draw(self, order: Order) -> Pair:
        rng = order.rng
        kind = WideClutter if order.is_expert else Clutter
        scene = labelled.traced(kind(rng, order.by_difficulty(12, 22, 36, 420), UNMARKED_COLOURS))
        shape, other_shape = rng.sample(SHAPES, 2)
        colour, other_colour = rng.sample(UNMARKED_COLOURS, 2)

        def is_named(thing: Thing) -> bool:
            if not order.is_expert:
                return shape in thing.traits
            by_shape = shape in thing.traits and other_colour not in thing.traits
            return by_shape or (colour in thing.traits and other_shape not in thing.traits)

        named = [thing for thing in scene.things if is_named(thing)]
        require(len(named) >= 3)
        subject = shape
        if order.is_expert:
            subject = (
                f"{shape} that is not {other_colour}, and every {colour} object that is not a {other_shape}"
            )
        traits = {shape, colour}
        others = [thing for thing in scene.things if not is_named(thing) and thing.traits & traits]
        return _pair(order, scene, subject, named, others, partial(_point_on_solid, order, scene))

    def read(self, files: Files) -> Iterable[Source | Problem]:
        return coco.read(files)

    def draw_from(self, order: Order, data: Any, files: Files) -> Pair:
        scene = labelled.photographed(data, files)
        options = []
        for name in sorted({thing.name for thing in scene.things}):
            named = [thing for thing in scene.things if thing.name == name]
            subject = category_names.without_article(name)
            is_plain = all(thing.is_target and thing.mask for thing in named)
            if subject and is_plain and 2 <= len(named) <= MAX_PHOTOGRAPHED:
                options.append((subject, named))
        subject, named = pick(order.rng, options, TOO_FEW)
        others = [thing for thing in scene.things if thing not in named and thing.is_target and thing.mask]

        def point(thing: Thing) -> Mark:
            return point_on(order, scene, thing, avoiding=None if thing in named else named[0])

        return _pair(order, scene, subject, named, others, point)


def _point_on_solid(order: Order, scene: Labelled, thing: Thing) -> Mark:
    """No two solids' masks overlap, so only the pixels in its own box matter."""
    assert thing.mask
    x1, y1, x2, y2 = thing.box
    inside = np.pad(thing.mask()[y1:y2, x1:x2], 1).astype(np.uint8)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 5)[1:-1, 1:-1]
    # On a thin or partly hidden solid, the point goes to the widest place.
    row, column = order.rng.choice(
        np.argwhere(depth >= min(marks.radius(scene.look) + 2, depth.max())).tolist()
    )
    return x1 + column, y1 + row


def _pair(
    order: Order,
    scene: Labelled,
    subject: str,
    named: Sequence[Thing],
    others: Sequence[Thing],
    point: Callable[[Thing], Mark],
) -> Pair:
    """A false half has one point less, one more or as many, so their number tells little."""
    rng = order.rng
    named = rng.sample(named, len(named))
    right = [point(thing) for thing in named]
    if order.variant == "extra":
        other = pick(rng, others, "it has no object of another kind.")
        wrong = [*right, point(other)]
        why = f"A point is on {_located(other)}."
        regions = [other.box]
    else:
        wrong = right[1:]
        why = f"There is no point on {_located(named[0])}."
        regions = [named[0].box]
    if order.variant == "doubled":
        tries = [point(named[1]) for _ in range(TRIES_FOR_A_SECOND_POINT)]
        wrong.append(max(tries, key=lambda second: math.dist(second, right[1])))
        why += f" There are two on {_located(named[1])}."
        regions.append(named[1].box)
    for points in right, wrong:
        require(all(_are_apart(one, other, scene) for one, other in combinations(points, 2)), TOO_CLOSE)
    prompt = f"The {scene.colour} points mark every {subject}, with one point on each."
    true, false = (Half(prompt, [picture]) for picture in scene.marked(right, wrong))
    return Pair(true, false, why, regions, scene.facts)


def _are_apart(one: Mark, other: Mark, scene: Labelled) -> bool:
    return math.dist(one, other) >= 2 * marks.radius(scene.look) + 4


def _located(thing: Thing) -> str:
    x1, y1, x2, y2 = thing.box
    return f"{thing.name} at x = {(x1 + x2) // 2}, y = {(y1 + y2) // 2}"
