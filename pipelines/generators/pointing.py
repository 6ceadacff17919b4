"""Pairs in which a point is, or is not, on a named object."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.images.masks import Mask
from pipelines.generators.interface import Order, require
from pipelines.generators.marking import Marking, direction
from pipelines.generators.scenes.labelled import Labelled, Thing
from viver.images import marks
from viver.images.marks import Mark


class Pointing(Marking):
    task = "pointing"
    summary = "A point on a named object, on its look-alike or just beside it."
    noun = "point"
    claim = "lies on {}"
    needs_masks = True

    def hit(self, order: Order, scene: Labelled, thing: Thing, avoiding: Thing | None = None) -> Mark:
        return point_on(order, scene, thing, avoiding)

    def miss(self, order: Order, scene: Labelled, thing: Thing) -> tuple[Mark, str]:
        own = _mask(scene, thing)
        x1, y1, x2, y2 = thing.box
        unit = max(marks.radius(scene.look), own.sum() ** 0.5 / 20)  # large objects are outlined coarsely
        near, far = order.by_difficulty((6, 9), (3.5, 6), (2.5, 3.5))
        allowed = _distance_from(_all_named(scene, thing)) >= unit * near
        allowed &= _distance_from(own) <= unit * far
        allowed[y1:y2, x1:x2] = False  # a hole in a mask is often the object seen through something
        x, y = _random_point(order, scene, allowed)
        nearest_x = min(max(x, x1), x2 - 1)
        nearest_y = min(max(y, y1), y2 - 1)
        return (x, y), f"misses {thing.name}, and lies {direction(x - nearest_x, y - nearest_y)} it"


def point_on(order: Order, scene: Labelled, thing: Thing, avoiding: Thing | None = None) -> Mark:
    """A point well inside `thing`, and plainly on no object with the name of `avoiding`."""
    radius = marks.radius(scene.look)
    depth = _distance_from(~_mask(scene, thing))
    allowed = depth >= max(1.5 * radius, depth.max() * order.by_difficulty(0.7, 0.5, 0.3))
    if avoiding:
        allowed &= _distance_from(_all_named(scene, avoiding)) > 2 * radius
    for other in scene.things:  # A table's mask may run on under the cups that stand on it.
        if other.name != thing.name and _is_within(other, thing):
            allowed &= ~_mask(scene, other)
    return _random_point(order, scene, allowed)


def _is_within(inner: Thing, outer: Thing) -> bool:
    x1, y1, x2, y2 = inner.box
    left, top, right, bottom = outer.box
    return left <= x1 and top <= y1 and x2 <= right and y2 <= bottom


def _mask(scene: Labelled, thing: Thing) -> Mask:
    """Its box stands in for a missing outline."""
    if thing.mask:
        return thing.mask()
    width, height = scene.size
    filled = np.zeros((height, width), bool)
    x1, y1, x2, y2 = thing.box
    filled[y1:y2, x1:x2] = True
    return filled


def _all_named(scene: Labelled, named: Thing) -> Mask:
    found = _mask(scene, named)
    for thing in scene.things:
        if thing.name == named.name:
            found |= _mask(scene, thing)
    return found


def _distance_from(mask: Mask) -> NDArray[np.float32]:
    return np.asarray(cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5), np.float32)


def _random_point(order: Order, scene: Labelled, allowed: Mask) -> Mark:
    edge = 2 * marks.radius(scene.look)
    rows, columns = np.nonzero(allowed[edge:-edge, edge:-edge])
    require(len(rows), "its objects leave no room for a point that is plainly right or wrong.")
    chosen = order.rng.randrange(len(rows))
    return int(columns[chosen]) + edge, int(rows[chosen]) + edge
