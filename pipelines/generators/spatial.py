"""Pairs that say where objects stand, rightly or wrongly."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import combinations, pairwise, permutations
from operator import attrgetter
from typing import Any, NamedTuple

from annotation.samples.content import Problem
from pipelines.generators.expert import spatial as expert_spatial
from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, Source, pick, require
from pipelines.generators.scenes import labelled
from pipelines.generators.scenes.labelled import Labelled, Thing
from pipelines.generators.scenes.tabletops import Tabletop
from pipelines.user_data import coco
from pipelines.user_data.files import Files

OPENING = "Seen from the camera,"
DEPTH = ' "In front" means nearer to the camera.'
RELATIONS = {"across": ("to the left of", "to the right of"), "away": ("in front of", "behind")}
ORDERS = {"across": "from left to right", "away": "from front to back"}
EXTREMES = {"across": ("farthest to the left", "farthest to the right"), "away": ("nearest", "farthest away")}
TRAITS = {"shape": attrgetter("shape"), "colour": attrgetter("colour")}


class Claims(NamedTuple):
    true: str
    false: str
    correction: str  # what is so in place of the false claim
    solids: list[int]  # those that the correction concerns


class Spatial(Generator):
    task = "spatial"
    summary = "Where ray-traced solids or photographed objects stand, judged from the camera."
    variants = ("relations", "order", "extreme")
    difficulties = DIFFICULTIES
    takes = "A COCO or LVIS annotation file, and its images."
    data_variants = ("relations",)

    def draw(self, order: Order) -> Pair:
        if order.is_expert:
            return expert_spatial.draw(order)
        scene = Tabletop(order.rng, order.rng.randint(*order.by_difficulty((4, 5), (6, 8), (9, 11))))
        axis = order.rng.choice(list(RELATIONS))
        claims = QUESTIONS[order.variant](order, scene, axis)
        images = [scene.picture()]
        note = DEPTH if "front" in claims.true or "behind" in claims.true else ""
        true = Half(f"{OPENING} {claims.true}.{note}", images)
        false = Half(f"{OPENING} {claims.false}.{note}", images)
        why = f"{claims.correction[0].upper()}{claims.correction[1:]}."
        return Pair(true, false, why, [scene.boxes[number] for number in claims.solids], scene.facts)

    def read(self, files: Files) -> Iterable[Source | Problem]:
        return coco.read(files)

    def draw_from(self, order: Order, data: Any, files: Files) -> Pair:
        """Only left and right are asked. What is above or in front can often be guessed from the words."""
        scene = labelled.photographed(data, files)
        rows = _side_by_side(scene)
        require(rows, "it has no two large objects, each the only one of its kind, that stand side by side.")
        before, after = RELATIONS["across"]
        clauses = []
        for left, right in _without_circles(order.rng.sample(rows, len(rows)))[
            : order.by_difficulty(1, 2, 3, 5)
        ]:
            (one, is_so), (other, is_not) = order.either_way((left, before), (right, after))
            clauses.append([f"{one.name} is {relation} {other.name}" for relation in (is_so, is_not)])
        # The last clause, whose objects are `one` and `other`, is turned round.
        correct, turned = clauses[-1]
        order.rng.shuffle(clauses)
        images = [scene.picture()]
        true = [clause for clause, _ in clauses]
        false = [turned if clause == correct else clause for clause in true]
        halves = [Half(f"{OPENING} {'; '.join(claims)}.", images) for claims in (true, false)]
        return Pair(halves[0], halves[1], f"{OPENING} {correct}.", [one.box, other.box])


def _without_circles(rows: list[tuple[Thing, Thing]]) -> list[tuple[Thing, Thing]]:
    """Each brings in a new object, so that turning one round never contradicts the others."""
    kept = []
    named: set[str] = set()
    for left, right in rows:
        if not {left.name, right.name} <= named:
            kept.append((left, right))
            named |= {left.name, right.name}
    return kept


def _side_by_side(scene: Labelled) -> list[tuple[Thing, Thing]]:
    """Every two objects that are alone of their kinds, and of which the first is wholly to the left."""
    counts = Counter(thing.name for thing in scene.things)
    alone = [thing for thing in scene.things if thing.is_target and counts[thing.name] == 1]
    return [(left, right) for left, right in permutations(alone, 2) if left.box[2] < right.box[0]]


def _precedes(scene: Tabletop, axis: str, first: int, second: int) -> bool:
    """Whether the first is wholly to the left, or wholly in front, however one measures it."""
    one, other = scene.solids[first], scene.solids[second]
    camera = scene.camera
    reach = one.reach + other.reach
    if axis == "across":
        apart = (other.x - one.x) * camera.axes[0][0] + (other.y - one.y) * camera.axes[0][1]
        return bool(apart > reach / 2) and scene.boxes[first][2] + 4 < scene.boxes[second][0]
    near = math.hypot(one.x - camera.eye[0], one.y - camera.eye[1])
    far = math.hypot(other.x - camera.eye[0], other.y - camera.eye[1])
    # The further apart two solids are across the picture, the harder their depths are to compare.
    aside = abs(_middle_x(scene, first) - _middle_x(scene, second))
    return scene.depth(second) - scene.depth(first) > reach + aside / 200 and far - near > reach / 2


def _middle_x(scene: Tabletop, number: int) -> float:
    x1, _, x2, _ = scene.boxes[number]
    return (x1 + x2) / 2


def _clause(scene: Tabletop, one: int, relation: str, other: int) -> str:
    return f"{scene.solids[one].name} is {relation} {scene.solids[other].name}"


def _relations(order: Order, scene: Tabletop, axis: str) -> Claims:
    """Several relations, of which the false half turns one round."""
    rng = order.rng
    unused = list(combinations(range(len(scene.solids)), 2))
    clauses = []
    for number in range(order.by_difficulty(1, 3, 5)):
        if number > 0:
            axis = rng.choice(list(RELATIONS))
        ordered = [two for unordered in unused for two in permutations(unordered)]
        first, second = pick(rng, [two for two in ordered if _precedes(scene, axis, *two)])
        unused.remove((min(first, second), max(first, second)))
        before, after = RELATIONS[axis]
        (one, right), (other, wrong) = order.either_way((first, before), (second, after))
        clauses.append((_clause(scene, one, right, other), _clause(scene, one, wrong, other), [one, other]))
    right, wrong, concerned = rng.choice(clauses)
    true = "; ".join(clause for clause, _, _ in clauses)
    return Claims(true, true.replace(right, wrong), right, concerned)


def _order(order: Order, scene: Tabletop, axis: str) -> Claims:
    """Some of the solids in a row, in which the false half swaps two neighbours."""

    def position(number: int) -> float:
        return scene.boxes[number][0] if axis == "across" else scene.depth(number)

    def is_clear(row: tuple[int, ...]) -> bool:
        return all(_precedes(scene, axis, first, second) for first, second in pairwise(row))

    def claim(row: tuple[int, ...]) -> str:
        names = ", ".join(scene.solids[number].name for number in row)
        return f"these objects stand in this order {ORDERS[axis]}: {names}"

    along = sorted(range(len(scene.solids)), key=position)
    rows = combinations(along, order.by_difficulty(3, 3, 4))
    row = pick(order.rng, [row for row in rows if is_clear(row)])
    at = order.rng.randrange(len(row) - 1)
    first, second = row[at : at + 2]
    swapped = (*row[:at], second, first, *row[at + 2 :])
    return Claims(
        claim(row), claim(swapped), _clause(scene, first, RELATIONS[axis][0], second), [first, second]
    )


def _extreme(order: Order, scene: Tabletop, axis: str) -> Claims:
    """The outermost of the solids with one shape or colour. The false half names another of them."""
    rng = order.rng
    trait = rng.choice(list(TRAITS))
    end = rng.randrange(2)  # 0 for the left or the front, and 1 for the right or the back
    shared = TRAITS[trait](rng.choice(scene.solids))
    group = [number for number, solid in enumerate(scene.solids) if TRAITS[trait](solid) == shared]

    def is_outermost(one: int) -> bool:
        others = [number for number in group if number != one]
        if end == 0:
            return all(_precedes(scene, axis, one, other) for other in others)
        return all(_precedes(scene, axis, other, one) for other in others)

    right, wrong = pick(rng, [(one, other) for one, other in permutations(group, 2) if is_outermost(one)])
    kind = shared if trait == "shape" else f"{shared} object"
    subject = f"the {kind} that is {EXTREMES[axis][end]} is"
    true = f"{subject} {scene.solids[right].name}"
    false = f"{subject} {scene.solids[wrong].name}"
    return Claims(true, false, _clause(scene, right, RELATIONS[axis][end], wrong), [right, wrong])


QUESTIONS = {"relations": _relations, "order": _order, "extreme": _extreme}
