"""Pairs about one action in FrozenLake, or about how a game ends."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, pick, require
from pipelines.generators.scenes.grids import DIAGONALS, MOVES, Cell, distance, moved, named
from pipelines.generators.scenes.lakes import Lake

RULES = (
    "This FrozenLake board is {0}×{0}, and is not slippery. An action moves the elf one cell, except that "
    "a move off the board leaves it in place. The game ends in a hole (a dark circle) or on the gift."
)


class FrozenLake(Generator):
    task = "frozenlake"
    summary = "One action in FrozenLake, or the outcome of a whole game."
    variants = ("step", "outcome")
    difficulties = DIFFICULTIES

    def draw(self, order: Order) -> Pair:
        if order.is_expert:
            return _long_game(order)
        size = order.rng.randint(*order.by_difficulty((4, 5), (6, 7), (8, 10)))
        lake = Lake.invent(order.rng, size)
        start = order.rng.choice(lake.frozen)
        if order.variant == "step":
            return _step(order, lake, start)
        routes = lake.grid.routes(start, lambda _, cell: cell not in lake.holes)
        return _outcome(order, lake, routes.get(lake.gift, []))


def _long_game(order: Order) -> Pair:
    """A large board, and a route that winds over it."""
    rng = order.rng
    lake = Lake.invent(rng, rng.randint(44, 50), width=1900)
    route = lake.wander(rng, rng.choice(lake.frozen), rng.randint(160, 200))
    require(route)
    if order.variant == "outcome":
        return _outcome(order, replace(lake, gift=route[-1]), route)
    start, end = route[0], route[-1]
    wrong = pick(rng, [cell for cell in lake.grid.beside(end) if cell in lake.frozen])
    prompt = (
        f"{RULES.format(lake.grid.rows)} The two images show the board before and after these actions: "
        f"{', '.join(_actions(order, lake, route))}."
    )
    before, right_after, wrong_after = lake.with_player(start, end, wrong)
    why = f"The elf goes from {named(start)} to {named(end)}, but image 2 shows it at {named(wrong)}."
    return Pair(
        Half(prompt, [before, right_after]), Half(prompt, [before, wrong_after]), why, [lake.grid.box(wrong)]
    )


def _step(order: Order, lake: Lake, start: Cell) -> Pair:
    rng = order.rng
    grid = lake.grid
    action, other = rng.sample(list(MOVES), 2)
    right = lake.step(start, action)
    slips = [moved(start, MOVES[action], 2), *(moved(start, step) for step in DIAGONALS), start]
    near = [cell for cell in slips if grid.holds(cell) and distance(cell, right) == 1]
    # The elf lands just beside the right cell, or else where another action would have taken it.
    is_near_miss = rng.random() < order.by_difficulty(0, 0.5, 0.8)
    wrong = pick(rng, near) if is_near_miss else lake.step(start, other)
    require(wrong != right)
    prompt = f"{RULES.format(grid.rows)} The two images show the board before and after the action: {action}."
    before, right_after, wrong_after = lake.with_player(start, right, wrong)
    result = "leaves the elf in place" if right == start else f"takes the elf to {named(right)}"
    why = f'From {named(start)}, the action "{action}" {result}, but image 2 shows it at {named(wrong)}.'
    true = Half(prompt, [before, right_after])
    false = Half(prompt, [before, wrong_after])
    return Pair(true, false, why, [grid.box(wrong)])


class Ending(NamedTuple):
    lake: Lake
    claim: str  # as a prompt says it
    detail: str  # as an explanation says it


def _actions(order: Order, lake: Lake, route: list[Cell]) -> list[str]:
    """Actions that follow the route. Harder ones sometimes also bump into the edge of the board."""
    actions = []
    for here, there in pairwise(route):
        bumps = [action for action in MOVES if lake.step(here, action) == here]
        if bumps and order.rng.random() < order.by_difficulty(0, 0.15, 0.3):
            actions.append(order.rng.choice(bumps))
        actions += [action for action in MOVES if lake.step(here, action) == there]
    return actions


def _outcome(order: Order, won: Lake, route: list[Cell]) -> Pair:
    """The same actions win on one board and not on its twin, and the prompt claims either outcome."""
    rng = order.rng
    grid = won.grid
    require(len(route) > order.by_difficulty(3, 5, 8))
    start = route[0]
    actions = _actions(order, won, route)
    if rng.random() < 0.6:  # A hole moves onto the route.
        spot = rng.choice(route[1:-1])
        filled = rng.choice(sorted(won.holes))
        lost = replace(won, holes=(won.holes - {filled}) | {spot})
        detail = f"falls into the hole at {named(spot)} on action {len(lost.play(start, actions)) - 1}"
        loss = Ending(lost, "falls into a hole", detail)
    else:  # The gift moves off the route.
        spot = won.gift
        beside = [cell for cell in grid.beside(spot) if cell not in won.holes and cell not in route]
        lost = replace(won, gift=pick(rng, beside))
        detail = f"ends on the ice at {named(spot)}, and the gift is at {named(lost.gift)}"
        loss = Ending(lost, "ends on the ice, without the gift", detail)
    win = Ending(won, "reaches the gift", f"reaches the gift at {named(won.gift)} on action {len(actions)}")
    claimed, other = order.either_way(win, loss)
    prompt = (
        f"{RULES.format(grid.rows)} The elf starts where the image shows it, and is given these actions: "
        f"{', '.join(actions)}. It {claimed.claim}."
    )
    true = Half(prompt, claimed.lake.with_player(start))
    false = Half(prompt, other.lake.with_player(start))
    return Pair(true, false, f"The elf {other.detail}.", [grid.box(spot)])
