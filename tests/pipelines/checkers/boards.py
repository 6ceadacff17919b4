import re
from itertools import product

import gymnasium
import numpy as np

from tests.pipelines.checkers import colours

MARGIN = 12


class Board:
    def __init__(self, prompt, picture):
        self.size = int(re.search(r"(\d+)×\1", prompt)[1])
        self.side = (picture.width - 2 * MARGIN) / self.size
        self.cells = list(product(range(self.size), repeat=2))
        self.masks = colours.masks(picture, value=0.55)
        self.value = colours.hsv(picture)[2]

    def at(self, row, column):
        """Whole numbers are the middles of cells."""
        return tuple(int(MARGIN + (n + 0.5) * self.side) for n in (row, column))

    def cell_of(self, colour):
        return tuple(int((axis.mean() - MARGIN) / self.side) for axis in np.nonzero(self.masks[colour]))

    def has_wall(self, one, other):
        down, across = np.subtract(other, one)
        return self.value[self.at(one[0] + down / 2 + across / 4, one[1] + across / 2 + down / 4)] < 0.5

    def line_from(self, cell):
        beside = (other for other in self.cells if np.abs(np.subtract(cell, other)).sum() == 1)
        return [other for other in beside if self.masks["blue"][self.at(*np.add(cell, other) / 2)]]


def maze(prompt, images, facts):
    first = Board(prompt, images[0])
    last = Board(prompt, images[-1])
    if "one move" in prompt:
        one = first.cell_of("blue")
        other = last.cell_of("blue")
        return np.abs(np.subtract(one, other)).sum() == 1 and not first.has_wall(one, other)
    if listed := re.search(r"of one cell each: (.*?)\.", prompt):
        cell = first.cell_of("blue")
        for move in listed[1].split(", "):
            onward = tuple(
                np.add(cell, {"left": (0, -1), "right": (0, 1), "up": (-1, 0), "down": (1, 0)}[move])
            )
            if first.has_wall(cell, onward):
                return False
            cell = onward
        return cell == last.cell_of("blue")
    path = [first.cell_of("green")]
    while onward := [cell for cell in first.line_from(path[-1]) if cell not in path]:
        if first.has_wall(path[-1], onward[0]):
            return False
        path.append(onward[0])
    return path[-1] == first.cell_of("red")


def frozenlake(prompt, images, facts):
    board = Board(prompt, images[0])
    tiles = np.full((board.size,) * 2, "F")
    for cell in board.cells:
        tiles[cell] = "H" if board.value[board.at(cell[0], cell[1] - 0.33)] < 0.5 else "F"
    tiles[board.cell_of("yellow")] = "G"
    tiles[board.cell_of("red")] = "S"
    game = gymnasium.make("FrozenLake-v1", desc=["".join(row) for row in tiles], is_slippery=False).unwrapped
    game.reset()
    for action in re.search(r"actions?: (.*?)\.", prompt)[1].split(", "):
        state, reward, is_over, *_ = game.step(["left", "down", "right", "up"].index(action))
        if is_over:
            break
    if len(images) == 2:
        return Board(prompt, images[1]).cell_of("red") == divmod(state, board.size)
    if reward:
        return "reaches the gift" in prompt
    return ("falls into a hole" if is_over else "ends on the ice") in prompt
