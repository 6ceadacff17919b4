import re

import cv2
import numpy as np

from tests.pipelines.checkers import colours


def _shape(mask):
    """By how much of its box and of its hull it fills."""
    x1, y1, x2, y2 = colours.box(mask)
    hull = cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8))))
    fill = mask.sum() / (x2 - x1) / (y2 - y1)
    solidity = mask.sum() / hull
    if solidity < 0.92:
        return "star" if fill < 0.48 else "cross"
    if fill < 0.68:
        return "diamond" if y2 - y1 > 1.2 * (x2 - x1) else "triangle"
    return "square" if fill > 0.92 else "circle"


def _direction(mask):
    """In eighths of a turn, clockwise. An arrow is symmetric about its axis, and heavier at its head."""
    points = np.argwhere(mask)[:, ::-1] - np.argwhere(mask)[:, ::-1].mean(0)
    axis = np.linalg.svd(points, full_matrices=False)[2][0]
    x, y = -axis * np.sign(((points @ axis) ** 3).sum())
    return round(np.arctan2(y, x) / np.pi * 4) % 8


def read(picture):
    rows, columns = ((length - 24) // 92 for length in picture.size[::-1])
    cells = np.empty((rows, columns), object)
    found = colours.masks(picture)
    for row, column in np.ndindex(rows, columns):
        window = np.s_[12 + 92 * row : 104 + 92 * row, 12 + 92 * column : 104 + 92 * column]
        colour = max(found, key=lambda name: found[name][window].sum())
        _, labels, stats, _ = cv2.connectedComponentsWithStats(found[colour][window].astype(np.uint8))
        glyphs = [labels == n for n in range(1, len(stats)) if stats[n, cv2.CC_STAT_AREA] > 100]
        cells[row, column] = {"colour": colour, "number of shapes": len(glyphs)}
        cells[row, column] |= {"shape": _shape(glyphs[0]), "direction": _direction(glyphs[0])}
    return cells


def _keeps(rule, cells):
    noun = "direction" if "arrows" in rule else re.search("number of shapes|shape|colour|direction", rule)[0]
    grid = np.vectorize(lambda cell: cell[noun], otypes=[object])(cells)
    if turn := re.search(r"turn by (\d+)° (anti)?clockwise", rule):
        return (np.diff(grid) % 8 == int(turn[1]) // 45 * (-1 if turn[2] else 1) % 8).all()
    if period := re.search(r"repeats every (\d+) cells", rule):
        return (grid.ravel()[int(period[1]) :] == grid.ravel()[: -int(period[1])]).all()
    if shift := re.search(r"moved (\d+) cells to the right", rule):
        return (grid[1:] == np.roll(grid[:-1], int(shift[1]), axis=1)).all()
    [kept] = [
        holds()
        for words, holds in {
            "goes up by one": lambda: (grid[:, :-1] % 4 + 1 == grid[:, 1:]).all(),
            "two ends": lambda: (grid == grid[:, ::-1]).all(),
            "All cells of a row": lambda: (grid == grid[:, :1]).all(),
            "All cells of a column": lambda: (grid == grid[:1]).all(),
            "diagonally": lambda: (grid[1:] == np.roll(grid[:-1], 1, axis=1)).all(),
            "No two": lambda: all(len(set(line)) == len(line) for line in (*grid, *grid.T)),
        }.items()
        if words in rule
    ]
    return kept


def patterns(prompt, images, facts):
    cells = read(images[0])
    rules = prompt.splitlines()[1:]
    assert rules
    return all(_keeps(rule, cells) for rule in rules)


def _flat_shapes(mask):
    """A shape is told by the share of its enclosing circle that it fills."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    for number, (x, y, width, height, area) in enumerate(stats[1:], 1):
        _, radius = cv2.minEnclosingCircle(np.argwhere(labels[y : y + height, x : x + width] == number))
        yield ["triangle", "square", "circle"][np.digitize(area / (np.pi * radius**2), [0.55, 0.85])]


def shapes(prompt, pictures, facts):
    found = colours.masks(pictures[0])
    if lacking := re.findall(r"No (\w+) is (\w+)", prompt):
        return not any(name in _flat_shapes(found[colour]) for name, colour in lacking)
    _, name, _, colour = prompt.rstrip(".").split()
    return name in _flat_shapes(found[colour])
