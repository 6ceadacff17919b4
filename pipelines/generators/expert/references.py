"""Naming one solid in a clutter by counting in steps, each of which starts from the last one's solid."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np

from pipelines.generators.interface import Redraw
from pipelines.generators.scenes.raytracing import SHAPES
from pipelines.generators.scenes.tabletops import Scene

SOLIDS = 320
TERMS = (
    "Left and right go by the middle of each object in the picture. "
    "An object that stands lower in the picture is further in front."
)
LETTERS = "ABC"
ORDINALS = {7: "seventh", 8: "eighth", 9: "ninth", 10: "tenth", 11: "eleventh", 12: "twelfth"}
# Counting from a side goes on to the solids that lie this way from the last one.
BEYOND = {"left": "to the right of", "right": "to the left of", "front": "behind", "back": "in front of"}
# Solids whose order matters are at least so many pixels apart.
MARGINS = {"left": 22, "right": 22, "front": 20, "back": 20}
MAX_TRIES = 300


class Step(NamedTuple):
    group: str  # a shape or a colour
    side: str  # from which it counts
    place: int  # from 1


class Positions:
    """Where the solids stand in the picture."""

    def __init__(self, scene: Scene) -> None:
        feet = scene.camera.project(np.array([(solid.x, solid.y, 0) for solid in scene.solids], np.float32))
        across, down = feet.T
        # How far each solid is from a side, give or take a constant.
        self.distances = {"left": across, "right": -across, "front": -down, "back": down}
        self.groups: dict[str, list[int]] = {}
        for number, solid in enumerate(scene.solids):
            for group in solid.shape, solid.colour:
                self.groups.setdefault(group, []).append(number)

        self.rows = {
            (group, side): sorted(members, key=self.distances[side].item)
            for (group, members), side in product(self.groups.items(), BEYOND)
        }

    def gap(self, side: str, first: int, second: int) -> float:
        """How much further from the side the second is."""
        return float(self.distances[side][second] - self.distances[side][first])

    def is_clear_of(self, side: str, one: int, others: Sequence[int]) -> bool:
        distances = self.distances[side]
        gaps = distances[[other for other in others if other != one]] - distances[one]
        return bool((abs(gaps) >= MARGINS[side]).all())

    def follow(self, step: Step, origin: int | None) -> int | None:
        """The solid that a step leads to, unless there is none or a near tie decides it."""
        row = self.rows[step.group, step.side]
        if origin is not None:
            if not self.is_clear_of(step.side, origin, row):
                return None
            row = [number for number in row if self.gap(step.side, origin, number) > 0]
        if len(row) < step.place or not self.is_clear_of(step.side, row[step.place - 1], row):
            return None
        return row[step.place - 1]


class Reference(NamedTuple):
    steps: tuple[Step, ...]
    solids: tuple[int, ...]  # that the steps lead to

    @property
    def target(self) -> int:
        return self.solids[-1]

    @property
    def words(self) -> str:
        sentences = []
        for number, (group, side, place) in enumerate(self.steps):
            position = f"{LETTERS[number]} is the {ORDINALS[place]}"
            if number == 0:
                sentences.append(f"{position} {noun(group)} from the {side}.")
            else:
                among = f"the {noun(group)}s {BEYOND[side]} {LETTERS[number - 1]}"
                sentences.append(f"Of {among}, {position} from the {side}.")
        return " ".join(sentences)

    def resolved(self, scene: Scene) -> str:
        named = zip(LETTERS, self.solids, strict=False)
        return " ".join(f"{letter} is {located(scene, solid)}." for letter, solid in named)


def noun(group: str) -> str:
    return group if group in SHAPES else f"{group} object"


def located(scene: Scene, number: int) -> str:
    x1, y1, x2, y2 = scene.boxes[number]
    return f"{scene.solids[number].name} at x = {(x1 + x2) // 2}, y = {(y1 + y2) // 2}"


def _resolve(positions: Positions, steps: Sequence[Step]) -> Reference | None:
    solids: list[int] = []
    for step in steps:
        found = positions.follow(step, solids[-1] if solids else None)
        if found is None or found in solids:
            return None
        solids.append(found)
    return Reference(tuple(steps), tuple(solids))


def _invent(rng: Random, positions: Positions) -> Reference | None:
    options = [Step(*step) for step in product(positions.groups, BEYOND, list(ORDINALS)[1:])]
    steps: list[Step] = []
    for _ in LETTERS:
        rng.shuffle(options)
        step = next((step for step in options if _resolve(positions, [*steps, step])), None)
        if step is None:
            return None
        steps.append(step)
    return _resolve(positions, steps)


def _miscounts(positions: Positions, reference: Reference) -> Iterator[Reference]:
    """The references that count one less in one step."""
    for at, step in enumerate(reference.steps):
        steps = list(reference.steps)
        steps[at] = step._replace(place=step.place - 1)
        other = _resolve(positions, steps)
        if other and other.target != reference.target:
            yield other


def twins(rng: Random, scene: Scene, suits: Callable[[int, int], bool]) -> tuple[Reference, Reference]:
    """Two references that differ in one ordinal, and lead to two solids that suit the question."""
    positions = Positions(scene)
    for _ in range(MAX_TRIES):
        if reference := _invent(rng, positions):
            others = [
                each for each in _miscounts(positions, reference) if suits(reference.target, each.target)
            ]
            if others:
                return reference, rng.choice(others)
    raise Redraw
