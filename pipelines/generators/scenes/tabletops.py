"""Scenes of solids, each of which can be seen."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import product
from random import Random
from typing import Any, ClassVar

import numpy as np
from PIL import Image

from inference.images import masks
from inference.images.masks import Mask
from pipelines.generators.interface import Redraw, require
from pipelines.generators.scenes import raytracing
from pipelines.generators.scenes.drawing import COLOURS, tint
from pipelines.generators.scenes.raytracing import SHAPES, SIZE, Camera, Solid

MIN_VISIBLE_SHARE = 0.6  # of each solid
GAP = 0.15  # between solids, on the floor
MAX_PLACINGS = 200  # tries to find room for one solid


class Scene:
    """A floor, seen from a random side. A subclass places its solids, and then calls `_look`."""

    half_width: ClassVar[float]  # of the part of the floor that solids stand on
    radii: ClassVar[tuple[float, float]]
    distances: ClassVar[tuple[float, float]]  # of the camera
    elevations: ClassVar[tuple[float, float]]  # in degrees
    size: ClassVar[tuple[int, int]]
    oversampling: ClassVar[int] = 2  # which smooths the edges

    def __init__(self, rng: Random) -> None:
        azimuth = rng.uniform(0, math.tau)
        distance = rng.uniform(*self.distances)
        elevation = math.radians(rng.uniform(*self.elevations))
        self.camera = Camera(azimuth, elevation, distance, 68 * distance, self.size)
        self.sun = raytracing.heading(azimuth + rng.uniform(-1.3, 1.3), math.radians(rng.uniform(42, 58)))
        self.floor = tint(rng, rng.uniform(0.7, 0.88), 0.08)
        self.solids: list[Solid] = []

    def _look(self) -> None:
        """Find each solid's pixels, and the share of it that shows."""
        self.traced = raytracing.trace(self.solids, self.camera)
        self.shown = [
            int(np.count_nonzero(self.traced.owner[self.camera.window(solid.corners, 1)] == number)) / area
            for number, (solid, area) in enumerate(zip(self.solids, self.traced.areas, strict=True))
        ]

    def mask(self, number: int) -> Mask:
        found: Mask = self.traced.owner == number
        return found

    @cached_property
    def boxes(self) -> list[list[int]]:
        found = []
        for number, solid in enumerate(self.solids):
            rows, columns = self.camera.window(solid.corners, 1)
            x1, y1, x2, y2 = masks.box(self.traced.owner[rows, columns] == number)
            found.append([columns.start + x1, rows.start + y1, columns.start + x2, rows.start + y2])
        return found

    def _place(self, rng: Random, shape: str, colour: str) -> Solid:
        for _ in range(MAX_PLACINGS):
            x = rng.uniform(-self.half_width, self.half_width)
            y = rng.uniform(-self.half_width, self.half_width)
            radius = rng.uniform(*self.radii)
            solid = Solid(shape, colour, x, y, radius, turn=rng.uniform(0, math.pi / 2))
            if self._stands_apart(solid) and self._is_in_view(solid):
                return solid
        raise Redraw

    def _stands_apart(self, solid: Solid) -> bool:
        return all(
            math.hypot(solid.x - other.x, solid.y - other.y) > solid.reach + other.reach + GAP
            for other in self.solids
        )

    def _is_in_view(self, solid: Solid) -> bool:
        corners = self.camera.project(solid.corners)
        return bool((corners > 0).all() and (corners < self.size).all())

    def depth(self, number: int) -> float:
        """How far a solid stands from the camera, along the floor in the direction of view."""
        solid = self.solids[number]
        azimuth = self.camera.azimuth
        return -solid.x * math.cos(azimuth) - solid.y * math.sin(azimuth)

    def picture(self) -> Image.Image:
        traced = self.traced
        if self.oversampling > 1:
            traced = raytracing.trace(self.solids, self.camera, self.oversampling)
        return raytracing.render(self.solids, self.camera, self.sun, self.floor, traced)

    @property
    def facts(self) -> dict[str, Any]:
        return {"camera": asdict(self.camera), "solids": [solid._asdict() for solid in self.solids]}


class Tabletop(Scene):
    """A few solids, each with a name of its own."""

    half_width = 4.5
    radii = (0.38, 0.66)
    distances = (10, 14)
    elevations = (24, 42)
    size = SIZE

    def __init__(self, rng: Random, count: int, colours: Sequence[str] = tuple(COLOURS)) -> None:
        super().__init__(rng)
        # Few colours, so that solids have look-alikes.
        kinds = list(product(SHAPES, rng.sample(colours, count // 2 + 1)))
        for shape, colour in rng.sample(kinds, count):
            self.solids.append(self._place(rng, shape, colour))
        self._look()
        require(min(self.shown) >= MIN_VISIBLE_SHARE)


class Clutter(Scene):
    """Up to `count` small solids that partly hide each other. Many have the same name."""

    half_width: ClassVar[float] = 5
    radii = (0.3, 0.4)
    distances = (15, 17)
    elevations = (34, 44)
    size = SIZE

    def __init__(self, rng: Random, count: int, colours: Sequence[str] = tuple(COLOURS)) -> None:
        super().__init__(rng)
        for _ in range(count):
            self.solids.append(self._place(rng, rng.choice(SHAPES), rng.choice(colours)))
        self._look()
        if min(self.shown) < MIN_VISIBLE_SHARE:
            shares = zip(self.solids, self.shown, strict=True)
            self.solids = [solid for solid, share in shares if share >= MIN_VISIBLE_SHARE]
            self._look()


class WideClutter(Clutter):
    """Room for hundreds of solids, each as many pixels wide as in a `Clutter`."""

    half_width = 16
    distances = (44, 50)
    size = (1920, 1440)
    oversampling = 1
