"""Coloured blocks, stacked on the lettered places of a table by a robot that lifts one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from random import Random
from typing import NamedTuple

from PIL import Image, ImageDraw

from pipelines.generators.scenes import drawing
from pipelines.generators.scenes.drawing import INK, Colour, font, mix, sprite, tint

COLOURS = drawing.COLOURS | {"white": (252, 252, 252), "black": (48, 48, 54)}
PLACES = "ABCD"
WIDE_PLACES = "ABCDEFGHIJ"
# Blocks on the wide table have a pattern too, as in "dotted red".
PATTERNS = ("plain", "dotted", "ringed", "striped", "crossed")
PATTERNED = [f"{pattern} {colour}" for pattern in PATTERNS for colour in drawing.COLOURS]
TALLEST = 5  # blocks in a pile
# Lengths are in pixels.
HEIGHT = 400
SIDE = 48  # of a block's front
DEPTH = 14  # of a block's top and right faces
TABLE = 340  # the y at which the lowest blocks stand
STEEL: Colour = (128, 134, 146)
_LIFTING = (
    "It can lift a block only if nothing rests on it, "
    "and can set it only on an empty place or on the top block of a stack."
)
RULES = f"A robot stacks coloured blocks on the places A to D. {_LIFTING}"
PATTERN_NAMES = "A block is plain, or has a dot, a ring, one stripe or a cross."
WIDE_RULES = f"A robot stacks coloured blocks on the places A to J. {PATTERN_NAMES} {_LIFTING}"


class Move(NamedTuple):
    block: str
    onto: str  # a block, or a place

    def __str__(self) -> str:
        return f"{self.block} {'to' if self.onto in WIDE_PLACES else 'onto'} {spelled(self.onto)}"


def spelled(support: str) -> str:
    return f"place {support}" if support in WIDE_PLACES else support


def step_claim(move: Move, rules: str = RULES) -> str:
    return f"{rules} The two images show the table before and after one legal move: {move}."


@dataclass(frozen=True)
class Stacks:
    piles: tuple[tuple[str, ...], ...]  # each from its place upwards, such as ("A", "red", "blue")

    @classmethod
    def deal(cls, rng: Random, count: int, *, wide: bool = False) -> "Stacks":
        piles = [[place] for place in (WIDE_PLACES if wide else PLACES)]
        for block in rng.sample(PATTERNED if wide else list(COLOURS), count):
            rng.choice([pile for pile in piles if len(pile) <= TALLEST]).append(block)
        return cls(tuple(tuple(pile) for pile in piles))

    @property
    def supports(self) -> dict[str, str]:
        """What each block rests on."""
        return {above: below for pile in self.piles for below, above in pairwise(pile)}

    def resting_on(self, support: str) -> str | None:
        return next((block for block, below in self.supports.items() if below == support), None)

    @property
    def moves(self) -> list[Move]:
        """The legal moves that keep every pile in the picture."""
        lifted = [pile[-1] for pile in self.piles if len(pile) > 1]
        free = [pile[-1] for pile in self.piles if len(pile) <= TALLEST]
        return [Move(block, onto) for block in lifted for onto in free if onto != block]

    def fault(self, move: Move) -> str:
        """Why the move is illegal, or nothing if it is legal."""
        for thing in move.block, move.onto:
            if cover := self.resting_on(thing):
                return f"The move is illegal, as {cover} rests on {spelled(thing)}."
        return ""

    def after(self, move: Move) -> "Stacks":
        """An illegal move pulls its block from under others, or pushes it in between."""
        piles = []
        for pile in self.piles:
            things = [thing for thing in pile if thing != move.block]
            if move.onto in things:
                things.insert(things.index(move.onto) + 1, move.block)
            piles.append(tuple(things))
        return Stacks(tuple(piles))

    def swapped(self, one: str, other: str) -> "Stacks":
        swap = {one: other, other: one}
        return Stacks(tuple(tuple(swap.get(thing, thing) for thing in pile) for pile in self.piles))

    def box(self, block: str) -> list[int]:
        [place] = [place for place, pile in enumerate(self.piles) if block in pile]
        x = _left(place)
        y = TABLE - self.piles[place].index(block) * SIDE
        return [x, y, x + SIDE, y + SIDE]


def _left(place: int) -> int:
    return 52 + 106 * place


def _empty_room(rng: Random, places: Sequence[str]) -> Image.Image:
    width = _left(len(places)) + 4
    room = Image.new("RGB", (width, HEIGHT), tint(rng, rng.uniform(0.76, 0.86), 0.15))
    pen = ImageDraw.Draw(room)
    wood = mix((176, 140, 104), tint(rng, 0.55), 0.25)
    pen.rectangle((0, TABLE - 30, width, HEIGHT), wood)
    pen.rectangle((0, TABLE + 16, width, HEIGHT), mix(wood, INK, 0.45))
    x = rng.randint(60, width - 60)
    rail_and_arm = [(0, 8, width, 18), (x - 24, 2, x + 24, 24), (x - 6, 24, x + 6, 44)]
    gripper = [(x - 34, 50, x - 27, 74), (x + 27, 50, x + 34, 74), (x - 34, 42, x + 34, 51)]
    for part in rail_and_arm + gripper:
        pen.rectangle(part, STEEL, INK)
    front = TABLE + 6
    back = TABLE - 18
    for number, place in enumerate(places):
        left = _left(number) - 14
        right = _left(number) + SIDE + 6
        pen.polygon((left, front, right, front, right + 24, back, left + 24, back), mix(wood, INK, 0.2))
        pen.text((_left(number) + SIDE // 2, TABLE + 38), place, "white", font(22, bold=True), "mm")
    return room


def pictures(rng: Random, states: Sequence[Stacks]) -> list[Image.Image]:
    """The states in one room, under a gripper that stands still."""
    room = _empty_room(rng, [pile[0] for pile in states[0].piles])
    shown = [room.copy() for _ in states]
    for picture, state in zip(shown, states, strict=True):
        for block in state.supports:
            left, top, *_ = state.box(block)
            picture.paste(_cube(block), (left, top - DEPTH), _cube(block))
    return shown


@cache
def _cube(name: str) -> Image.Image:
    def paint(pen: ImageDraw.ImageDraw, side: int) -> None:
        pattern, _, colour_name = name.rpartition(" ")
        colour = COLOURS[colour_name]
        deep = side * DEPTH // (SIDE + DEPTH)
        wide = side - deep
        top_face = (0, deep, deep, 0, side, 0, wide, deep)
        right_face = (wide, deep, side, 0, side, wide, wide, side)
        pen.polygon(top_face, mix(colour, (255, 255, 255), 0.3), "black", 3)
        pen.polygon(right_face, mix(colour, (0, 0, 0), 0.25), "black", 3)
        pen.rectangle((0, deep, wide, side - 1), colour, "black", 4)
        _paint_pattern(pen, pattern, (wide / 2, deep + wide / 2), wide / 4)

    return sprite(SIDE + DEPTH, paint)


def _paint_pattern(pen: ImageDraw.ImageDraw, pattern: str, middle: tuple[float, float], reach: float) -> None:
    x, y = middle
    line = round(reach / 3)
    if pattern == "dotted":
        pen.circle(middle, reach * 0.6, "black")
    if pattern == "ringed":
        pen.circle(middle, reach, None, "black", line)
    if pattern in ("striped", "crossed"):
        pen.line((x - reach, y, x + reach, y), "black", line)
    if pattern == "crossed":
        pen.line((x, y - reach, x, y + reach), "black", line)
