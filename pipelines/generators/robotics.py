"""Pairs about a robot that stacks blocks."""

from itertools import combinations

from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, pick, require
from pipelines.generators.scenes import blocks
from pipelines.generators.scenes.blocks import Move, Stacks, spelled


class Robotics(Generator):
    task = "robotics"
    summary = "A robot stacks blocks: the state after its moves, their order, its goal, or one move."
    variants = ("result", "order", "goal", "step")
    difficulties = DIFFICULTIES

    def draw(self, order: Order) -> Pair:
        count = order.rng.randint(*order.by_difficulty((4, 5), (6, 7), (8, 9), (32, 35)))
        return QUESTIONS[order.variant](order, Stacks.deal(order.rng, count, wide=order.is_expert))


def _rules(order: Order) -> str:
    return blocks.WIDE_RULES if order.is_expert else blocks.RULES


def _may_swap(order: Order, one: str, other: str) -> bool:
    """At the expert level, only blocks of one colour change places."""
    return not order.is_expert or one.split()[-1] == other.split()[-1]


def _plan(order: Order, state: Stacks) -> list[Move]:
    """Legal moves, of which no two in a row lift the same block."""
    plan: list[Move] = []
    last_block = None
    for _ in range(order.by_difficulty(2, 4, 6, 30)):
        move = pick(order.rng, [move for move in state.moves if move.block != last_block])
        plan.append(move)
        last_block = move.block
        state = state.after(move)
    return plan


def _after_all(state: Stacks, plan: list[Move]) -> Stacks:
    """The state after a plan. If one of its moves is illegal, this draw is thrown away."""
    for move in plan:
        require(move in state.moves)
        state = state.after(move)
    return state


def _with_two_swapped(order: Order, state: Stacks) -> Stacks:
    if order.is_expert:
        options = [two for two in combinations(state.supports, 2) if _may_swap(order, *two)]
        return state.swapped(*order.rng.choice(options))
    one, other = order.rng.sample(list(state.supports), 2)
    return state.swapped(one, other)


def _listed(plan: list[Move]) -> str:
    return "\n".join(f"{number}. {move}" for number, move in enumerate(plan, 1))


def _result(order: Order, start: Stacks) -> Pair:
    """The false half shows where the moves would have led had one block been set down elsewhere."""
    plan = _plan(order, start)
    at = order.rng.randrange(len(plan))
    block = plan[at].block
    slip = pick(order.rng, [move for move in _after_all(start, plan[:at]).moves if move.block == block])
    other_plan = [*plan[:at], slip, *plan[at + 1 :]]
    outcomes = [(moves, _after_all(start, moves)) for moves in (plan, other_plan)]
    (stated, right), (_, wrong) = order.either_way(*outcomes)
    require(right != wrong)
    prompt = f"{_rules(order)} The two images show the table before and after these moves:\n{_listed(stated)}"
    before, right_after, wrong_after = blocks.pictures(order.rng, [start, right, wrong])
    wanted = spelled(right.supports[block])
    found = spelled(wrong.supports[block])
    why = f"Move {at + 1} leaves {block} on {wanted}, but image 2 shows it on {found}."
    true = Half(prompt, [before, right_after])
    false = Half(prompt, [before, wrong_after])
    return Pair(true, false, why, [wrong.box(block)])


def _order(order: Order, start: Stacks) -> Pair:
    """Two blocks change places in the image. An illegal list of moves could be told from its words alone."""
    plan = _plan(order, start)
    shown = _with_two_swapped(order, start)
    state = shown
    faults = []
    for number, move in enumerate(plan, 1):
        # People differ on whether setting a block down where it was is a move.
        require(state.supports[move.block] != move.onto)
        if covered := [thing for thing in move if state.resting_on(thing)]:
            faults.append((number, move, covered[0], state.resting_on(covered[0])))
            break
        state = state.after(move)
    number, move, thing, cover = pick(order.rng, faults)
    require(number >= order.by_difficulty(1, 2, 3, 12))
    claim = f"From the state in the image, it can make these moves in this order:\n{_listed(plan)}"
    prompt = f"{_rules(order)} {claim}"
    true, false = blocks.pictures(order.rng, [start, shown])
    why = f"Move {number} ({move}) is illegal, because {cover} rests on {spelled(thing)} at that point."
    return Pair(Half(prompt, [true]), Half(prompt, [false]), why, [shown.box(str(cover))])


def _goal(order: Order, state: Stacks) -> Pair:
    """The false half has two blocks swapped, so that exactly one part of the goal is missed."""
    goal = order.rng.sample(list(state.supports.items()), order.by_difficulty(2, 4, 6, 20))
    options = []
    for one, other in combinations(state.supports, 2):
        if not _may_swap(order, one, other):
            continue
        twin = state.swapped(one, other)
        missed = [part for part in goal if part not in twin.supports.items()]
        if len(missed) == 1:
            options.append((twin, missed[0]))
    shown, (block, wanted) = pick(order.rng, options)
    parts = "; ".join(f"{above} rests directly on {spelled(below)}" for above, below in goal)
    places = f"A to {state.piles[-1][0]}"
    prompt = f"A robot has stacked coloured blocks on the places {places}, and has reached its goal: {parts}."
    if order.is_expert:
        prompt += f" {blocks.PATTERN_NAMES}"
    true, false = blocks.pictures(order.rng, [state, shown])
    support = shown.supports[block]
    why = f"The {block} block rests on {spelled(support)}, not on {spelled(wanted)}."
    regions = [shown.box(block)]
    if support in shown.supports:  # It may be the lower block that was swapped.
        regions.append(shown.box(support))
    return Pair(Half(prompt, [true]), Half(prompt, [false]), why, regions)


def _step(order: Order, start: Stacks) -> Pair:
    """The same move in both halves. In the false one, two blocks are swapped so that it is illegal."""
    move = pick(order.rng, start.moves)
    if order.is_expert:
        return _step_with_another_change(order, start, move)
    shown = _with_two_swapped(order, start)
    end = shown.after(move)
    fits_picture = all(len(pile) <= blocks.TALLEST + 1 for pile in end.piles)
    require(shown.fault(move) and end != shown and fits_picture)
    pictures = blocks.pictures(order.rng, [start, start.after(move), shown, end])
    prompt = blocks.step_claim(move)
    regions = [shown.box(block) for block in shown.supports if shown.box(block) != start.box(block)]
    return Pair(Half(prompt, pictures[:2]), Half(prompt, pictures[2:]), shown.fault(move), regions)


def _step_with_another_change(order: Order, start: Stacks, move: Move) -> Pair:
    """The move is legal in both halves. In the false one, two other blocks have changed places too."""
    right = start.after(move)
    wrong = _with_two_swapped(order, right)
    one, other = (block for block in right.supports if right.box(block) != wrong.box(block))
    require({one, other}.isdisjoint(move))
    before, right_after, wrong_after = blocks.pictures(order.rng, [start, right, wrong])
    prompt = f"{blocks.step_claim(move, _rules(order))} Nothing else has moved."
    why = f"The {one} block and the {other} block have changed places too."
    regions = [wrong.box(one), wrong.box(other)]
    return Pair(Half(prompt, [before, right_after]), Half(prompt, [before, wrong_after]), why, regions)


QUESTIONS = {"result": _result, "order": _order, "goal": _goal, "step": _step}
