"""Pairs that list objects, of which the false half's image lacks one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import permutations, product
from typing import Any

from annotation.samples.content import Problem
from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, Source, pick, require
from pipelines.generators.scenes import labelled
from pipelines.generators.scenes.raytracing import SHAPES
from pipelines.generators.scenes.tabletops import Tabletop, WideClutter
from pipelines.user_data import category_names, coco
from pipelines.user_data.files import Files

PARTNERS = 6  # So many of the next photographs, in the order of their contents, are tried beside each.
NO_DIFFERENCE = "neither has a large object that the other is known to lack."
EXPERT_SOLIDS = 420
EXPERT_KINDS = 10  # that a prompt lists


class Objects(Generator):
    task = "object"
    summary = "A list of objects, one of which the picture may lack."
    difficulties = DIFFICULTIES
    takes = "A COCO or LVIS annotation file, and its images."

    def draw(self, order: Order) -> Pair:
        if order.is_expert:
            return _with_numbers(order)
        scene = Tabletop(order.rng, order.rng.randint(*order.by_difficulty((4, 5), (6, 8), (9, 11))))
        present = [f"{solid.colour} {solid.shape}" for solid in scene.solids]
        colours = sorted({solid.colour for solid in scene.solids})
        kinds = [f"{colour} {shape}" for colour, shape in product(colours, SHAPES)]
        absent = pick(order.rng, [kind for kind in kinds if kind not in present])
        named = order.rng.sample(present, order.by_difficulty(1, 3, 6))
        true, false = _prompts(
            order, [*map(category_names.noun_phrase, named)], category_names.noun_phrase(absent)
        )
        images = [scene.picture()]
        return Pair(Half(true, images), Half(false, images), f"There is no {absent}.", facts=scene.facts)

    def read(self, files: Files) -> Iterable[Source | Problem]:
        """Each source is two photographs with similar contents."""
        photographs = []
        for entry in coco.read(files, with_absence=True):
            if isinstance(entry, Problem):
                yield entry
                continue
            for thing in entry.data["objects"]:
                thing["outline"] = None  # It is long, and is not needed here.
            photographs.append(entry)
        frequency = Counter(name for each in photographs for name in _names(each.data))
        photographs.sort(
            key=lambda each: (sorted((-frequency[name], name) for name in _names(each.data)), each.where)
        )
        for at, one in enumerate(photographs):
            for other in photographs[at + 1 : at + 1 + PARTNERS]:
                if _lacking(one.data, other.data) or _lacking(other.data, one.data):
                    credit = " | ".join(dict.fromkeys([one.credit, other.credit]))
                    yield Source(f"{one.where} with {other.where}", [one.data, other.data], credit)

    def draw_from(self, order: Order, data: Any, files: Files) -> Pair:
        """The halves share their prompt, as a list with one foreign object could be told from its words."""
        full, short = order.either_way(*data)
        true, false = (labelled.photographed(each, files) for each in (full, short))
        plain, also_plain = (
            {thing.name for thing in scene.things if thing.is_target} for scene in (true, false)
        )
        missing = pick(order.rng, sorted(plain & _lacking(full, short)), NO_DIFFERENCE)
        shared = sorted(plain & also_plain)
        named = [missing, *order.rng.sample(shared, min(len(shared), order.by_difficulty(0, 1, 3, 7)))]
        order.rng.shuffle(named)
        prompt = _listed(named)
        why = f"The image does not show {missing}."
        return Pair(Half(prompt, [true.picture()]), Half(prompt, [false.picture()]), why)


def _names(photograph: Any) -> set[str]:
    return {thing["name"] for thing in photograph["objects"]}


def _lacking(full: Any, short: Any) -> set[str]:
    """What one photograph has and the other is known to lack, as prompts name it.

    Labellers confuse kinds of one family, such as cars and trucks, so it must lack the whole family.
    """
    families = {thing["family"] for thing in short["objects"] if thing["family"]}
    names = {thing["name"] for thing in full["objects"] if thing["family"] not in families}
    if short["absent"] is not None:
        names &= set(short["absent"])
    possible = _names(short) | set(short["doubtful"])
    return set(map(category_names.noun_phrase, names)) - set(map(category_names.noun_phrase, possible))


def _prompts(order: Order, phrases: Sequence[str], wrong: str) -> tuple[str, str]:
    """The true list and the false one, which has `wrong` in place of the first phrase."""
    right, *others = phrases
    at = order.rng.randint(0, len(others))
    return _listed([*others[:at], right, *others[at:]]), _listed([*others[:at], wrong, *others[at:]])


def _listed(phrases: Sequence[str]) -> str:
    *first, last = phrases
    return f"{', '.join(first)} and {last}" if first else last


def _with_numbers(order: Order) -> Pair:
    """Both halves ask for the same number, of two kinds. One of those kinds is one short."""
    scene = WideClutter(order.rng, EXPERT_SOLIDS)
    counts = Counter(f"{solid.colour} {solid.shape}" for solid in scene.solids)
    plural = [kind for kind in counts if counts[kind] > 1]
    options = [(full, short) for full, short in permutations(plural, 2) if counts[full] == counts[short] + 1]
    full, short = pick(order.rng, options)
    others = [kind for kind in plural if kind not in (full, short)]
    require(len(others) >= EXPERT_KINDS)
    named = [full, *order.rng.sample(others, EXPERT_KINDS - 1)]
    true, false = _prompts(order, [f"{counts[kind]} {kind}s" for kind in named], f"{counts[full]} {short}s")
    images = [scene.picture()]
    boxes = [
        box for solid, box in zip(scene.solids, scene.boxes, strict=True) if solid.name == f"the {short}"
    ]
    why = f"There are only {counts[short]} {short}s."
    return Pair(
        Half(f"At least {true}.", images), Half(f"At least {false}.", images), why, boxes, scene.facts
    )
