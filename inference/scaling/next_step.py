"""Choosing a refinement's next calls and its result. Nothing here calls a model."""

import re
from collections.abc import Sequence
from random import Random
from typing import Any, Literal, NamedTuple

from inference.scaling.state import Match, State, Step

# Two complaints count as the same if they share this much of their words.
LEAST_SHARED = 0.6


class ModelCall(NamedTuple):
    """One thing to ask of a model. A job's item stores it as a list, so the order of fields is fixed."""

    action: Literal["generate", "edit", "verify", "compare"]
    number: int  # of the step that it makes or looks at
    other: int = 0  # the step that is edited, or shown second
    instruction: str = ""


class Outcome(NamedTuple):
    call: ModelCall
    facts: dict[str, Any]  # a step's, a verdict's or a match's fields, or `refusal`


class Tournament(NamedTuple):
    """How far the choice among several images has come."""

    winner: Step | None
    due: list[ModelCall]  # the calls that its current round still needs


def due(state: State) -> list[ModelCall]:
    """The calls that can be made now, side by side. There are none once the refinement is over."""
    if state.settings.strategy == "parallel" and state.head is None:
        return _due_in_parallel(state)
    return _due_in_sequence(state)


def _numbers_used(state: State) -> set[int]:
    return set(state.refusals) | {step.number for step in state.steps}


def _due_in_parallel(state: State) -> list[ModelCall]:
    used = _numbers_used(state)
    missing = [number for number in range(1, state.settings.max_images + 1) if number not in used]
    if missing:
        return [ModelCall("generate", number) for number in missing]
    winner, comparisons = tournament(state, state.steps)
    if winner and not winner.judged:
        return [ModelCall("verify", winner.number)]
    return comparisons


def _due_in_sequence(state: State) -> list[ModelCall]:
    # A parallel run that was stopped may have gaps in its numbers, so counting the steps would not do.
    last_number = max(_numbers_used(state), default=0)
    next_number = last_number + 1
    if state.head is None:
        return [] if state.refusals else [ModelCall("generate", next_number)]

    head = state.step(state.head)
    can_paint = state.images_used < state.settings.max_images
    if state.instruction and can_paint:
        return [ModelCall("edit", next_number, head.number, state.instruction)]
    if not head.judged:
        return [ModelCall("verify", head.number)]
    if head.answer:
        return []
    if head.answer is False and can_paint and last_number not in state.refusals:
        if _is_stuck(state, head):
            return [ModelCall("generate", next_number)]
        return [ModelCall("edit", next_number, head.number, edit_prompt_for(state, head))]
    if state.settings.keep_best and not _settled_result(state):
        return tournament(state, state.steps).due
    return []


def edit_prompt_for(state: State, step: Step) -> str:
    """The verifier's edit prompt. One that says only yes or no writes none, so one is made for it."""
    if step.edit_prompt:
        return step.edit_prompt
    return f"{step.explanation} Change the image so that it shows this: {state.prompt}".strip()


def _is_stuck(state: State, head: Step) -> bool:
    """Whether the last `restart_after` verdicts all made the same complaint."""
    times = state.settings.restart_after
    lineage = state.lineage(head)
    if times == 0 or len(lineage) < times:
        return False
    return all(_is_same_complaint(step, head) for step in lineage[-times:])


def _is_same_complaint(step: Step, other: Step) -> bool:
    words = set(re.findall(r"\w+", step.explanation.casefold()))
    other_words = set(re.findall(r"\w+", other.explanation.casefold()))
    return len(words & other_words) >= LEAST_SHARED * len(words | other_words)


def tournament(state: State, steps: Sequence[Step]) -> Tournament:
    """Steps meet in rounds of pairs. One that has no partner goes on to the next round.

    By score, each is verified once in place of that, and the highest wins.
    """
    if state.settings.by_score:
        return _by_score(steps)
    winners = {frozenset((match.first, match.second)): match.winner for match in state.matches}
    remaining = sorted(step.number for step in steps)
    while len(remaining) > 1:
        pairs = list(zip(remaining[::2], remaining[1::2], strict=False))
        undecided = [pair for pair in pairs if frozenset(pair) not in winners]
        if undecided:
            return Tournament(None, [_comparison(state, pair) for pair in undecided])
        unpaired = remaining[2 * len(pairs) :]
        remaining = [winners[frozenset(pair)] for pair in pairs] + unpaired
    winner = state.step(remaining[0]) if remaining else None
    return Tournament(winner, [])


def _by_score(steps: Sequence[Step]) -> Tournament:
    """One with no score loses to all that have one. Of equals, the first wins."""
    unjudged = [ModelCall("verify", step.number) for step in steps if not step.judged]
    if unjudged or not steps:
        return Tournament(None, unjudged)
    return Tournament(max(steps, key=lambda step: -1 if step.score is None else step.score), [])


def _comparison(state: State, pair: tuple[int, int]) -> ModelCall:
    """The order is random, as a verifier may favour a position, but the same on every resume."""
    first, second = Random(f"{state.settings.seed} {state.prompt} {pair}").sample(pair, 2)
    return ModelCall("compare", first, second)


def record(state: State, outcome: Outcome) -> None:
    call, facts = outcome
    if call.action == "compare":
        state.matches.append(Match(first=call.number, second=call.other, **facts))
    elif call.action == "verify":
        step = state.step(call.number)
        totals = {"seconds": step.seconds + facts["seconds"], "cost": step.cost + facts["cost"]}
        judged = step.model_copy(update={**facts, **totals, "judged": True})
        state.steps[state.steps.index(step)] = judged
        if judged.answer:  # a person who branched after choosing a result wanted a better one
            state.picked = None
    elif "refusal" in facts:
        state.refusals[call.number] = facts["refusal"]
        state.instruction = ""
    else:
        new = Step(number=call.number, **facts)
        state.steps = sorted([*state.steps, new], key=lambda step: step.number)
        if state.settings.strategy == "sequential" or state.head is not None:
            state.head = call.number
            state.instruction = ""


def _settled_result(state: State) -> Step | None:
    """A person's choice, or else a step that passed. A branch that fails takes the place of neither."""
    if state.picked is not None:
        return state.step(state.picked)
    if state.head is not None and state.step(state.head).answer:
        return state.step(state.head)
    passed = [step for step in state.steps if step.answer]
    if passed and state.settings.by_score:
        return _by_score(passed).winner
    return passed[-1] if passed else None


def chosen(state: State) -> Step | None:
    """The result so far."""
    if settled := _settled_result(state):
        return settled
    head = None if state.head is None else state.step(state.head)
    if head and not state.settings.keep_best:
        return head
    if winner := tournament(state, state.steps).winner:
        return winner
    if head:
        return head
    return state.steps[0] if state.steps else None


def chosen_by_max_images(state: State) -> dict[int, Step]:
    """What each lower `max_images` would have given, where that is known without another call."""
    max_images = state.settings.max_images
    result = chosen(state)
    if result is None:
        return {}
    results = {}
    if state.settings.strategy == "sequential":
        for count in range(1, max_images):
            results[count] = state.steps[count - 1] if count < state.images_used else result
    else:
        count = 1
        while count < max_images:  # pairs have settled only the first 2, 4, 8 and so on
            winner = tournament(state, state.steps[:count]).winner
            results[count] = result if winner is None else winner
            count = count + 1 if state.settings.by_score else count * 2
    results[max_images] = result
    return results
