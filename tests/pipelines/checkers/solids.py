"""Silhouettes are hulls projected by OpenCV from the recorded scene, and must match the picture."""

import re
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from tests.pipelines.checkers import colours


class Seen(NamedTuple):
    name: str
    foot: np.ndarray
    owners: np.ndarray  # the number of the solid that each pixel shows
    number: int

    @property
    def mask(self):
        return self.owners == self.number

    def is_a(self, group):
        return group in self.name.split()


def _surface(solid):
    r = solid["radius"]
    angles = np.linspace(0, 2 * np.pi, 48)
    rings = {
        "sphere": [(r * np.sin(a), r + r * np.cos(a), angles) for a in angles[:24]],
        "cylinder": [(r, 0, angles), (r, 2 * r, angles)],
        "cone": [(r, 0, angles), (0, 2 * r, angles)],
        "cube": product(
            [r * 0.8 * 2**0.5], [0, 1.6 * r], [solid["turn"] + np.pi / 4 * np.array([1, 3, 5, 7])]
        ),
    }[solid["shape"]]
    return [
        (solid["x"] + w * np.cos(a), solid["y"] + w * np.sin(a), z) for w, z, turns in rings for a in turns
    ]


def see(picture, facts):
    """Each solid's name, where it touches the floor in the picture, and the part of it that shows."""
    azimuth, elevation, distance, focal = (
        facts["camera"][k] for k in ("azimuth", "elevation", "distance", "focal")
    )
    back = np.array(
        [np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)]
    )
    right = np.cross([0, 0, 1], back) / np.cos(elevation)
    turn = cv2.Rodrigues(np.array([right, np.cross(right, back), -back]))[0]
    lens = np.array([[focal, 0, picture.width / 2], [0, focal, picture.height / 2], [0, 0, 1]])

    def project(points):
        return cv2.projectPoints(np.array(points, float), turn, np.array([0, 0, distance]), lens, None)[0][
            :, 0
        ]

    solids = sorted(facts["solids"], key=lambda s: -np.hypot(*(back[:2] * distance - (s["x"], s["y"]))))
    owners = np.zeros(picture.size[::-1], np.int32)
    found = colours.masks(picture, saturation=0.4)
    seen = []
    for number, solid in enumerate(solids, 1):
        cv2.fillConvexPoly(owners, cv2.convexHull(project(_surface(solid)).astype(np.int32)), number)
    marked = cv2.dilate(colours.painted(picture).astype(np.uint8), np.ones((5, 5), np.uint8)) > 0

    def pixels_of_each(mask):
        return np.bincount(owners[mask & ~marked], minlength=len(solids) + 1)

    whole = pixels_of_each(owners > 0)
    coloured = {colour: pixels_of_each(mask) for colour, mask in found.items()}
    for number, solid in enumerate(solids, 1):
        assert coloured[solid["colour"]][number] > 0.8 * whole[number]
        seen.append(
            Seen(
                f"the {solid['colour']} {solid['shape']}",
                project([(solid["x"], solid["y"], 0)])[0],
                owners,
                number,
            )
        )
    stray = np.any([mask for name, mask in found.items() if name != "red"], axis=0) & (owners == 0)
    assert stray.sum() < 0.03 * (owners > 0).sum()
    return seen


def _by_name(seen):
    named = {solid.name: solid for solid in seen}
    assert len(named) == len(seen)
    return named


# The direction in the picture in which one counts from each side, and in which each relation points.
FROM = {"left": (1, 0), "right": (-1, 0), "front": (0, -1), "back": (0, 1)}
TOWARDS = {"to the right of": (1, 0), "to the left of": (-1, 0), "behind": (0, -1), "in front of": (0, 1)}
ORDINALS = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
]


def _row(seen, group, side):
    return sorted((solid for solid in seen if solid.is_a(group)), key=lambda solid: solid.foot @ FROM[side])


def _lies(solid, relation, other):
    gap = (solid.foot - other.foot) @ TOWARDS[relation]
    assert solid is other or abs(gap) > 15, "a near tie"
    return gap > 0


def _nth(row, ordinal, side):
    found = row[ORDINALS.index(ordinal)]
    assert all(abs((found.foot - other.foot) @ FROM[side]) > 15 for other in row if other is not found)
    return found


def _referred_to(prompt, seen):
    ordinal, group, side = re.search(r"A is the (\w+) (\w+)(?: object)? from the (\w+)", prompt).groups()
    found = _nth(_row(seen, group, side), ordinal, side)
    steps = re.findall(r"Of the (\w+?)(?: object)?s (.*?) [AB], [BC] is the (\w+) from the (\w+)", prompt)
    assert len(steps) == 2
    for group, relation, ordinal, side in steps:
        found = _nth(
            [solid for solid in _row(seen, group, side) if _lies(solid, relation, found)], ordinal, side
        )
    return found


def _holds_in_clutter(prompt, seen):
    if listed := re.search(
        r"From the (\w+), the (\w+?)(?: object)?s number (\d+) to (\d+) are, in order: (.*)\.", prompt
    ):
        row = _row(seen, listed[2], listed[1])[int(listed[3]) - 1 : int(listed[4])]
        return all(solid.is_a(word) for solid, word in zip(row, listed[5].split(", "), strict=True))
    found = _referred_to(prompt, seen)
    if kind := re.search(r"C is (\w+) and is a (\w+)\.$", prompt):
        return found.is_a(kind[1]) and found.is_a(kind[2])
    relation, group, side = re.search(
        r"\. C is ([a-z ]+) the first (\w+)(?: object)? from the (\w+)\.$", prompt
    ).groups()
    return _lies(found, relation, _nth(_row(seen, group, side), "first", side))


def spatial(prompt, images, facts):
    seen = see(images[0], facts)
    if not prompt.startswith("Seen from"):
        return _holds_in_clutter(prompt, seen)
    feet = {name: solid.foot for name, solid in _by_name(seen).items()}
    # How far each is towards a side. What is nearer stands lower in the picture.
    ways = {
        "left": (-1, 0),
        "right": (1, 0),
        "front": (0, 1),
        "nearest": (0, 1),
        "behind": (0, -1),
        "away": (0, -1),
    }

    def towards(words):
        way = ways[re.search("|".join(ways), words)[0]]
        return lambda name: feet[name] @ way

    claim = prompt.removeprefix("Seen from the camera, ").partition(".")[0]
    if order := re.fullmatch(r".*order from (\w+) to \w+: (.*)", claim):
        return all(one > other for one, other in pairwise(map(towards(order[1]), order[2].split(", "))))
    if extreme := re.fullmatch(r"the (\w+)(?: object)? that is (.*) is (.*)", claim):
        return max((name for name in feet if extreme[1] in name), key=towards(extreme[2])) == extreme[3]
    clauses = (re.fullmatch(r"(the \w+ \w+) is (.*) (the \w+ \w+)", clause) for clause in claim.split("; "))
    return all(towards(clause[2])(clause[1]) > towards(clause[2])(clause[3]) for clause in clauses)


def _named(prompt, images, facts):
    seen = see(images[0], facts)
    if prompt.endswith(" C."):
        return _referred_to(prompt, seen).mask
    return _by_name(seen)[re.search(r"(the \w+ \w+)\.$", prompt)[1]].mask


def bounding_box(prompt, images, facts):
    fit = colours.overlap(colours.box(colours.painted(images[0])), colours.box(_named(prompt, images, facts)))
    assert not 0.55 < fit < 0.85, "a near tie"
    return fit > 0.7


def pointing(prompt, images, facts):
    share = _named(prompt, images, facts)[colours.painted(images[0])].mean()
    assert share in (0, 1), "a near tie"
    return share == 1


def objects(prompt, images, facts):
    names = [solid.name for solid in see(images[0], facts)]
    listed = re.findall(r"\b(an?|\d+) (\w+ (?:cube|sphere|cylinder|cone))", prompt)
    assert len(listed) == 1 + prompt.count(",") + prompt.count(" and ")
    return all(names.count(f"the {kind}") >= (int(n) if n.isdigit() else 1) for n, kind in listed)


def counting(prompt, images, facts):
    _, _, _, centres = cv2.connectedComponentsWithStats(colours.painted(images[0]).astype(np.uint8))
    columns, rows = centres[1:].round().astype(int).T
    kinds = re.findall(r"every (\w+)(?: object)?(?: that is not (?:a )?(\w+))?", prompt)
    seen = see(images[0], facts)
    points = [(solid.owners[rows, columns] == solid.number).sum() for solid in seen]
    assert sum(points) == len(rows), "a point is on the floor"
    wanted = [any(solid.is_a(group) and not solid.is_a(unless) for group, unless in kinds) for solid in seen]
    return points == wanted
