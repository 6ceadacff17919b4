"""Pairs in which a box is, or is not, on the control that carries out an instruction."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from PIL import Image

from annotation.samples.content import Problem
from benchmark.files import rotated_regions
from pipelines.generators.expert import gui as expert_gui
from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, Source, pick, require
from pipelines.generators.scenes.drawing import area, rarest_mark_colour, shared_area
from pipelines.generators.scenes.screens import PLATFORMS, Element
from pipelines.user_data import screenshots
from pipelines.user_data.files import Files
from viver.images import marks

ALIKE = "it has no two separate elements with different instructions."


class Gui(Generator):
    task = "gui"
    summary = "An instruction, and a box on a control of a phone, desktop or web screen."
    variants = tuple(PLATFORMS)
    difficulties = DIFFICULTIES
    takes = "Screenshots, and a table with the columns image, prompt and region."
    data_variants = ("screenshot",)

    def draw(self, order: Order) -> Pair:
        if order.is_expert:
            return expert_gui.draw(order)
        rows = order.rng.randint(*order.by_difficulty((4, 5), (6, 7), (8, 9)))
        screen = PLATFORMS[order.variant](order.rng, rows)
        return _mark(order, screen.picture, screen.elements, "red")

    def read(self, files: Files) -> Iterable[Source | Problem]:
        return screenshots.read(files)

    def draw_from(self, order: Order, data: Any, files: Files) -> Pair:
        picture, stored = files.picture(data["image"])
        boxes = rotated_regions.aligned([box for _, box in data["elements"]], [stored], files.frame)
        limits = (picture.width, picture.height, picture.width, picture.height)
        elements = []
        for (instruction, _), box in zip(data["elements"], boxes, strict=True):
            clipped = [min(round(edge), limit) for edge, limit in zip(box, limits, strict=True)]
            elements.append(Element(clipped, instruction))
        return _mark(order, picture, elements, rarest_mark_colour(picture))


def _mark(order: Order, picture: Image.Image, elements: Sequence[Element], colour: str) -> Pair:
    """The harder it is, the more the two elements are alike and near. Either may be the target."""
    one = order.rng.choice(elements)
    others = _apart_from(one, elements)
    alike = [other for other in others if one.groups & other.groups]
    if not alike:
        alike = others
    alike.sort(key=lambda other: math.dist(one.box, other.box))
    other = pick(order.rng, order.by_difficulty(others, alike[:8], alike[:3]), ALIKE)
    require(one in _apart_from(other, elements), ALIKE)
    target, wrong = order.either_way(one, other)
    prompt = f"The {colour} box marks the control to use for this instruction: {target.instruction}"
    true = Half(prompt, [marks.draw(picture, [target.box], colour)])
    false = Half(prompt, [marks.draw(picture, [wrong.box], colour)])
    return Pair(true, false, f"The box marks the control for: {wrong.instruction}", [wrong.box, target.box])


def _apart_from(target: Element, elements: Sequence[Element]) -> list[Element]:
    """Those that touch no element which would carry out the target's instruction."""
    same = [
        element for element in elements if element.instruction.casefold() == target.instruction.casefold()
    ]
    visible = (element for element in elements if area(element.box))
    return [other for other in visible if not any(shared_area(element.box, other.box) for element in same)]
