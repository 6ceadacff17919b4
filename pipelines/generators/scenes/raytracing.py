"""A ray tracer for solids that stand on a floor. The z axis points up.

Each solid is tested only against the rays near it, and its surface is exact, so masks are too.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from pipelines.generators.scenes.drawing import COLOURS, Colour

Floats = NDArray[np.float32]
Window = tuple[slice, slice]

SIZE = (640, 480)
SHAPES = ("cube", "sphere", "cylinder", "cone")
CUBE = 0.8  # half a cube's edge, as a share of its `radius`


class Solid(NamedTuple):
    shape: str
    colour: str
    x: float
    y: float
    radius: float
    turn: float

    @property
    def name(self) -> str:
        return f"the {self.colour} {self.shape}"

    @property
    def reach(self) -> float:
        """From its axis to its farthest point."""
        return self.radius * (CUBE * math.sqrt(2) if self.shape == "cube" else 1)

    @property
    def corners(self) -> Floats:
        spans = [(middle - self.reach, middle + self.reach) for middle in (self.x, self.y)]
        return _floats(list(product(*spans, (0, 2 * self.radius))))


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, np.float32)


def _dot(one: Floats, other: Floats) -> Floats:
    """Vectors run along the first axis."""
    return _floats(one[0] * other[0] + one[1] * other[1] + one[2] * other[2])


def _unit(vectors: Floats) -> Floats:
    return _floats(vectors / np.sqrt(_dot(vectors, vectors)))


def heading(azimuth: float, elevation: float) -> Floats:
    flat = math.cos(elevation)
    return _floats([flat * math.cos(azimuth), flat * math.sin(azimuth), math.sin(elevation)])


@dataclass(frozen=True)
class Camera:
    """It looks at the origin."""

    azimuth: float
    elevation: float
    distance: float
    focal: float  # in pixels
    size: tuple[int, int] = SIZE

    @cached_property
    def eye(self) -> Floats:
        return heading(self.azimuth, self.elevation) * np.float32(self.distance)

    @cached_property
    def axes(self) -> Floats:
        """Right, down and forward."""
        forward = -heading(self.azimuth, self.elevation)
        right = heading(self.azimuth + math.pi / 2, 0)
        return _floats([right, np.cross(forward, right), forward])

    def project(self, points: Floats) -> Floats:
        seen = (points - self.eye) @ self.axes.T
        return _floats(seen[:, :2] / seen[:, 2:] * self.focal + _floats(self.size) / 2)

    def window(self, points: Floats, scale: int) -> Window:
        """The pixels within which the hull of the points appears."""
        spots = self.project(points) * scale
        x1, y1 = np.maximum(spots.min(0), 0)
        x2, y2 = np.maximum(spots.max(0) + 1, 0)
        return np.s_[int(y1) : int(y2), int(x1) : int(x2)]

    def rays(self, scale: int) -> Floats:
        across, down = (_floats((np.arange(n * scale) + 0.5) / scale - n / 2) / self.focal for n in self.size)
        right, below, forward = self.axes[:, :, None, None]
        return _floats(right * across + (below * down[:, None] + forward))


def _local(solid: Solid, vectors: Floats, way: int = -1) -> Floats:
    """The vectors in the solid's own axes. With `way=1`, from those axes back to the scene's."""
    cos = math.cos(solid.turn)
    sin = way * math.sin(solid.turn)
    return _floats([cos * vectors[0] - sin * vectors[1], sin * vectors[0] + cos * vectors[1], vectors[2]])


def _between(start: Floats, ray: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """How far along each ray one coordinate enters and leaves the range from `low` to `high`."""
    one = (low - start) / ray
    other = (high - start) / ray
    return np.minimum(one, other), np.maximum(one, other)


def _hit(solid: Solid, origins: Floats, rays: Floats) -> Floats:
    """How far along each ray the solid begins, or infinity. It is where the ray is within all its bounds."""
    r = solid.radius
    start = origins - _floats([solid.x, solid.y, 0])[:, None, None]
    if solid.shape == "cube":
        start = _local(solid, start)
        rays = _local(solid, rays)
        half = r * CUBE
        spans = [
            _between(start[0], rays[0], -half, half),
            _between(start[1], rays[1], -half, half),
            _between(start[2], rays[2], 0, 2 * half),
        ]
    else:
        # Each of these surfaces is x² + y² + k(z - z0)² = c.
        surfaces = {"sphere": (1, r, r * r), "cylinder": (0, 0, r * r), "cone": (-0.25, 2 * r, 0)}
        k, z0, c = surfaces[solid.shape]
        x, y, z = start[0], start[1], start[2] - z0
        a = rays[0] ** 2 + rays[1] ** 2 + k * rays[2] ** 2
        b = x * rays[0] + y * rays[1] + k * z * rays[2]
        root = np.sqrt(b * b - a * (x * x + y * y + k * z * z - c))
        # No ray here is steeper than a cone's side, so `a` is positive.
        spans = [((-b - root) / a, (-b + root) / a), _between(start[2], rays[2], 0, 2 * r)]
    enter, leave = spans[0]
    for low, high in spans[1:]:
        enter, leave = np.maximum(enter, low), np.minimum(leave, high)
    return _floats(np.where((enter < leave) & (enter > 0), enter, np.inf))


def _normals(solid: Solid, points: Floats) -> Floats:
    r = solid.radius
    x, y, z = points - _floats([solid.x, solid.y, 0])[:, None]
    if solid.shape == "cube":
        inner = _local(solid, _floats([x, y, z - r * CUBE])) / (r * CUBE)
        return _unit(_local(solid, np.sign(inner) * np.abs(inner) ** 41, 1))  # the power rounds the edges
    if solid.shape == "cylinder":
        return _unit(_floats([x, y, np.where(z > 2 * r - 1e-3, 1e3, 0)]))
    if solid.shape == "sphere":
        return _unit(_floats([x, y, z - r]))
    return _unit(_floats([x, y, np.hypot(x, y) / 2 + 1e-6]))


class Trace(NamedTuple):
    rays: Floats
    depth: Floats
    owner: NDArray[np.int16]  # the solid at each pixel, or -1 for the floor
    areas: list[int]  # that each solid would cover if it stood alone


@np.errstate(all="ignore")
def trace(solids: list[Solid], camera: Camera, scale: int = 1) -> Trace:
    rays = camera.rays(scale)
    eye = camera.eye[:, None, None]
    areas = []
    depth = -eye[2] / rays[2]
    owner = np.full(depth.shape, -1, np.int16)
    for number, solid in enumerate(solids):
        rows, columns = camera.window(solid.corners, scale)
        far = _hit(solid, eye, rays[:, rows, columns])
        owner[rows, columns][far < depth[rows, columns]] = number
        depth[rows, columns] = np.minimum(depth[rows, columns], far)
        areas.append(int(np.isfinite(far).sum()))
    return Trace(rays, depth, owner, areas)


@np.errstate(all="ignore")
def render(solids: list[Solid], camera: Camera, sun: Floats, floor: Colour, traced: Trace) -> Image.Image:
    """Diffuse light with highlights and cast shadows. The floor's tiles show the perspective."""
    rays, depth, owner, _ = traced
    scale = owner.shape[1] // camera.size[0]
    points = camera.eye[:, None, None] + rays * depth
    lit = np.ones_like(depth)
    for number, solid in enumerate(solids):
        cast = solid.corners - sun * solid.corners[:, 2:] / sun[2]
        rows, columns = camera.window(np.concatenate([solid.corners, cast]), scale)
        blocked = np.isfinite(_hit(solid, points[:, rows, columns], sun[:, None, None]))
        lit[rows, columns][blocked & (owner[rows, columns] != number)] = 0

    tiled = ((np.floor(points[0]) + np.floor(points[1])).astype(np.int32) & 1).astype(np.float32)
    light = (0.68 + 0.32 * lit) * (1 - 0.06 * tiled)
    pixels = np.stack([(light * channel).astype(np.uint8) for channel in floor], axis=-1)
    for number, solid in enumerate(solids):
        rows, columns = camera.window(solid.corners, scale)
        own = owner[rows, columns] == number
        normals = _normals(solid, points[:, rows, columns][:, own])
        sunny = lit[rows, columns][own]
        back = -_unit(rays[:, rows, columns][:, own])
        diffuse = 0.42 + 0.2 * _dot(normals, back) + 0.45 * sunny * np.maximum(_dot(normals, sun), 0)
        gloss = 90 * sunny * np.maximum(_dot(normals, _unit(back + sun[:, None])), 0) ** 60
        shaded = diffuse[:, None] * _floats(COLOURS[solid.colour]) + gloss[:, None]
        pixels[rows, columns][own] = shaded.clip(0, 255)
    return Image.fromarray(pixels).reduce(scale)
