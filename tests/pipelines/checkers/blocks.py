import re

import numpy as np

from tests.pipelines.checkers import colours


def _pattern(ink):
    """By whether there is ink in the middle, to the side and above."""
    seen = tuple(bool(ink[spot]) for spot in ((15, 15), (15, 5), (5, 15)))
    return {
        (0, 0, 0): "plain",
        (1, 0, 0): "dotted",
        (0, 1, 1): "ringed",
        (1, 1, 0): "striped",
        (1, 1, 1): "crossed",
    }[seen]


def read(picture):
    """What each block rests on."""
    found = colours.masks(picture)
    _, saturation, value = colours.hsv(picture)
    found |= {"white": (saturation < 0.02) & (value > 0.97), "black": value < 0.25}
    supports = {}
    for place, x in zip("ABCDEFGHIJ", range(76, picture.width, 106), strict=False):
        below = f"place {place}"
        for y in range(316, 90, -48):
            face = np.s_[y - 15 : y + 15, x - 15 : x + 15]
            names = [name for name, mask in found.items() if mask[face].mean() > 0.55]
            if not names:
                break
            name = f"{_pattern(value[face] < 0.25)} {names[0]}" if picture.width > 480 else names[0]
            supports[name] = below
            below = name
    return supports


def robotics(prompt, images, facts):
    supports = read(images[0])
    if "its goal" in prompt:
        goal = re.findall(r"[:;] ([\w ]+) rests directly on ([\w ]+)", prompt)
        assert goal
        return set(goal) <= supports.items()
    moves = re.findall(r"(?:\d\.|move:) ([\w ]+?) (?:on)?to ([\w ]+)", prompt)
    assert moves
    for block, onto in moves:
        if {block, onto} & set(supports.values()):
            return False
        supports[block] = onto
    return len(images) == 1 or read(images[1]) == supports
