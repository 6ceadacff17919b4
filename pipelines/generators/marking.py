"""The base of the generators that put one mark, a box or a point, on a named object."""

from abc import abstractmethod
from collections.abc import Iterable
from itertools import combinations
from typing import Any, ClassVar

from annotation.samples.content import Problem
from pipelines.generators.expert import references
from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, Source, pick
from pipelines.generators.scenes import labelled
from pipelines.generators.scenes.labelled import UNMARKED_COLOURS, Labelled, Thing
from pipelines.generators.scenes.tabletops import Tabletop, WideClutter
from pipelines.user_data import coco
from pipelines.user_data.files import Files
from viver.images import marks
from viver.images.marks import Mark


class Marking(Generator):
    variants = ("look-alike", "near-miss")
    difficulties = DIFFICULTIES
    takes = "A COCO or LVIS annotation file, and its images."
    noun: ClassVar[str]
    claim: ClassVar[str]  # with the object's name in it
    needs_masks: ClassVar[bool] = False

    @abstractmethod
    def hit(self, order: Order, scene: Labelled, thing: Thing, avoiding: Thing | None = None) -> Mark:
        """A mark on `thing` that is plainly on no object with the name of `avoiding`."""

    @abstractmethod
    def miss(self, order: Order, scene: Labelled, thing: Thing) -> tuple[Mark, str]:
        """A mark that just misses `thing`, and is on no other object of its name, and words that say how."""

    def draw(self, order: Order) -> Pair:
        if order.is_expert:
            return self._mark_by_reference(order)
        count = order.rng.randint(*order.by_difficulty((4, 5), (6, 8), (9, 11)))
        return self._mark(order, labelled.traced(Tabletop(order.rng, count, UNMARKED_COLOURS)))

    def read(self, files: Files) -> Iterable[Source | Problem]:
        return coco.read(files)

    def draw_from(self, order: Order, data: Any, files: Files) -> Pair:
        return self._mark(order, labelled.photographed(data, files))

    def _mark(self, order: Order, scene: Labelled) -> Pair:
        targets = [
            thing for thing in scene.things if thing.is_target and (thing.mask or not self.needs_masks)
        ]
        nothing = "it has no large, fully labelled object"
        if self.needs_masks:
            nothing += " with a segmentation"
        target = pick(order.rng, targets, f"{nothing}.")
        if order.variant == "near-miss":
            right = self.hit(order, scene, target)
            wrong, how = self.miss(order, scene, target)
        else:
            target, other = _two_kinds(order, targets)
            # Both marks keep the same rule, so that neither looks more like an answer.
            right = self.hit(order, scene, target, avoiding=other)
            wrong = self.hit(order, scene, other, avoiding=target)
            how = f"is on {other.name}, not on {target.name}"
        prompt = f"The {scene.colour} {self.noun} {self.claim.format(target.name)}."
        return _pair(scene, prompt, right, wrong, target, f"The {self.noun} {how}.")

    def _mark_by_reference(self, order: Order) -> Pair:
        """The false mark is on the solid that one miscount would lead to."""
        clutter = WideClutter(order.rng, references.SOLIDS, UNMARKED_COLOURS)

        def suits(one: int, other: int) -> bool:
            is_plain = min(clutter.shown[one], clutter.shown[other]) >= labelled.MIN_VISIBLE_SHARE
            is_alike = clutter.solids[one].name == clutter.solids[other].name
            return is_plain and is_alike == (order.variant == "look-alike")

        stated, miscounted = order.either_way(*references.twins(order.rng, clutter, suits))
        scene = labelled.traced(clutter)
        # Only this one solid is meant, and not every one of its kind.
        target = scene.things[stated.target]._replace(name="C")
        other = scene.things[miscounted.target]._replace(name="another")
        scene = scene._replace(things=[target, other])
        right = self.hit(order, scene, target, avoiding=other)
        wrong = self.hit(order, scene, other, avoiding=target)
        prompt = f"{references.TERMS} {stated.words} The red {self.noun} {self.claim.format('C')}."
        found = references.located(clutter, miscounted.target)
        why = f"{stated.resolved(clutter)} The {self.noun} is on {found}."
        return _pair(scene, prompt, right, wrong, target, why)


def _pair(scene: Labelled, prompt: str, right: Mark, wrong: Mark, target: Thing, why: str) -> Pair:
    true, false = (Half(prompt, [picture]) for picture in scene.marked([right], [wrong]))
    return Pair(true, false, why, [marks.extent(wrong, scene.size), target.box], scene.facts)


def _two_kinds(order: Order, things: list[Thing]) -> tuple[Thing, Thing]:
    """Two objects with different names, in random order. Harder pairs prefer look-alikes."""
    options = [(one, other) for one, other in combinations(things, 2) if one.name != other.name]
    look_alikes = [(one, other) for one, other in options if one.traits & other.traits]
    if look_alikes and order.difficulty != "easy":
        options = look_alikes
    return order.either_way(*pick(order.rng, options, "it has no two kinds of object."))


def direction(across: float, down: float) -> str:
    """In words that follow "is" and precede an object."""
    if abs(across) > abs(down):
        return "to the right of" if across > 0 else "to the left of"
    return "below" if down > 0 else "above"
