"""Claims about a clutter of solids that only careful counting can settle."""

from itertools import combinations, product

from pipelines.generators.expert import references
from pipelines.generators.expert.references import BEYOND, MARGINS, TERMS, Positions, located, noun
from pipelines.generators.interface import Half, Order, Pair, pick
from pipelines.generators.scenes.raytracing import SHAPES
from pipelines.generators.scenes.tabletops import WideClutter

FIRST = 10  # The order of a group is stated from this place to the last, counted from 1.
LAST = 14
OPPOSITE = {"left": "right", "right": "left", "front": "back", "back": "front"}

Claims = tuple[str, str, str, list[int]]  # the true, the false, an explanation and the solids concerned


def draw(order: Order) -> Pair:
    scene = WideClutter(order.rng, references.SOLIDS)
    true, false, why, solids = QUESTIONS[order.variant](order, scene)
    images = [scene.picture()]
    regions = [scene.boxes[number] for number in solids]
    return Pair(Half(f"{TERMS} {true}", images), Half(f"{TERMS} {false}", images), why, regions, scene.facts)


def _extreme(order: Order, scene: WideClutter) -> Claims:
    """Both halves say what C is. The false one reaches another solid."""
    solids = scene.solids
    twins = references.twins(order.rng, scene, lambda one, other: solids[one].name != solids[other].name)
    right, wrong = order.either_way(*twins)
    claim = f"C is {solids[right.target].colour} and is a {solids[right.target].shape}."
    return f"{right.words} {claim}", f"{wrong.words} {claim}", wrong.resolved(scene), [wrong.target]


def _relations(order: Order, scene: WideClutter) -> Claims:
    """Both halves place C beside a landmark, which is the outermost solid of a group."""
    positions = Positions(scene)
    landmarks = []
    for group, end in product(positions.groups, BEYOND):
        found = positions.follow(references.Step(group, end, 1), None)
        if found is not None:
            landmarks.append((found, f"the first {noun(group)} from the {end}"))

    def between(one: int, other: int) -> list[tuple[int, str, str]]:
        """The landmarks that `one` lies beyond, and `other` does not."""
        return [
            (landmark, name, side)
            for (landmark, name), side in product(landmarks, BEYOND)
            if min(positions.gap(side, landmark, one), positions.gap(side, other, landmark)) >= MARGINS[side]
        ]

    right, wrong = order.either_way(*references.twins(order.rng, scene, lambda *two: bool(between(*two))))
    landmark, name, side = pick(order.rng, between(right.target, wrong.target))
    claim = f"C is {BEYOND[side]} {name}."
    why = f"{wrong.resolved(scene)} It is {BEYOND[OPPOSITE[side]]} {located(scene, landmark)}."
    return f"{right.words} {claim}", f"{wrong.words} {claim}", why, [wrong.target, landmark]


def _order(order: Order, scene: WideClutter) -> Claims:
    """Some solids in the midst of a group, in their order from one side. Two change places."""
    positions = Positions(scene)

    def trait(number: int, group: str) -> str:
        solid = scene.solids[number]
        return solid.colour if group in SHAPES else solid.shape

    def is_clear(group: str, side: str) -> bool:
        row = positions.rows[group, side]
        return len(row) > LAST and all(
            trait(one, group) == trait(other, group) or positions.is_clear_of(side, one, [other])
            for one, other in combinations(row[FIRST - 2 : LAST + 1], 2)
        )

    group, side = pick(order.rng, [each for each in product(positions.groups, BEYOND) if is_clear(*each)])
    row = positions.rows[group, side][FIRST - 1 : LAST]
    words = [trait(number, group) for number in row]
    at = pick(order.rng, [at for at in range(len(row) - 1) if words[at] != words[at + 1]])
    swapped = [*words[:at], words[at + 1], words[at], *words[at + 2 :]]
    opening = f"From the {side}, the {noun(group)}s number {FIRST} to {LAST} are, in order:"
    why = " ".join(f"Number {FIRST + place} is {located(scene, row[place])}." for place in (at, at + 1))
    return f"{opening} {', '.join(words)}.", f"{opening} {', '.join(swapped)}.", why, row[at : at + 2]


QUESTIONS = {"relations": _relations, "order": _order, "extreme": _extreme}
