"""What a refinement does next. It calls no model."""

import re
from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

from inference.scaling.state import Match, State, Step

LEAST_SHARED = 0.6  # of the words of two complaints that count as one


class Task(NamedTuple):
    action: str  # generate, edit, verify or compare
    number: int  # of the step that it makes or looks at
    other: int = 0  # the step that is edited, or shown second
    instruction: str = ""


class Outcome(NamedTuple):
    task: Task
    facts: dict[str, Any]  # a step's, a verdict's or a match's fields, or `refusal`


def due(state: State) -> list[Task]:
    """What can be done now, side by side. Nothing, once the refinement is over."""
    if state.settings.strategy == "parallel" and state.head is None:
        return _parallel(state)
    return _sequential(state)


def _parallel(state: State) -> list[Task]:
    made = {*state.refusals, *(step.number for step in state.steps)}
    if missing := [Task("generate", n) for n in range(1, state.settings.budget + 1) if n not in made]:
        return missing
    winner, matches = tournament(state, state.steps)
    return [Task("verify", winner.number)] if winner and not winner.judged else matches


def _sequential(state: State) -> list[Task]:
    # A parallel run that was stopped may have gaps in its numbers.
    following = max([0, *state.refusals, *(step.number for step in state.steps)]) + 1
    can_paint = state.used < state.settings.budget
    if state.head is None:
        return [] if state.refusals else [Task("generate", following)]
    head = state.step(state.head)
    if state.instruction and can_paint:
        return [Task("edit", following, head.number, state.instruction)]
    if not head.judged:
        return [Task("verify", head.number)]
    if head.answer:
        return []
    if head.answer is False and can_paint and following - 1 not in state.refusals:
        return [
            Task("generate", following)
            if _is_stuck(state, head)
            else Task("edit", following, head.number, repair(state, head))
        ]
    return tournament(state, state.steps)[1] if state.settings.keep_best else []


def repair(state: State, step: Step) -> str:
    """A verifier that says only yes or no writes no edit prompt."""
    return (
        step.edit_prompt
        or f"{step.explanation} Change the image so that it shows this: {state.prompt}".strip()
    )


def _is_stuck(state: State, head: Step) -> bool:
    times = state.settings.restart_after
    recent = [set(re.findall(r"\w+", step.explanation.casefold())) for step in state.lineage(head)[-times:]]
    return 0 < times == len(recent) and all(
        len(w & recent[-1]) >= LEAST_SHARED * len(w | recent[-1]) for w in recent
    )


def tournament(state: State, steps: Sequence[Step]) -> tuple[Step | None, list[Task]]:
    """The winner of pairwise selection, or the matches of its next round. An odd one out goes on."""
    played = {frozenset((match.first, match.second)): match.winner for match in state.matches}
    left = sorted(step.number for step in steps)
    while len(left) > 1:
        pairs = list(zip(left[::2], left[1::2], strict=False))
        if waiting := [pair for pair in pairs if frozenset(pair) not in played]:
            shuffled = (
                Random(f"{state.settings.seed} {state.prompt} {pair}").sample(pair, 2) for pair in waiting
            )
            return None, [Task("compare", first, second) for first, second in shuffled]
        left = [played[frozenset(pair)] for pair in pairs] + left[2 * len(pairs) :]
    return (state.step(left[0]) if left else None), []


def record(state: State, outcome: Outcome) -> None:
    (action, number, other, _), facts = outcome
    if action == "compare":
        state.matches.append(Match(first=number, second=other, **facts))
    elif action == "verify":
        step = state.step(number)
        spent = {name: getattr(step, name) + facts[name] for name in ("seconds", "cost")}
        state.steps[state.steps.index(step)] = step.model_copy(update=facts | spent | {"judged": True})
    elif "refusal" in facts:
        state.refusals[number], state.instruction = facts["refusal"], ""
    else:
        state.steps = sorted([*state.steps, Step(number=number, **facts)], key=lambda step: step.number)
        if state.settings.strategy == "sequential" or state.head is not None:
            state.head, state.instruction = number, ""


def chosen(state: State) -> Step | None:
    """The result so far."""
    head = None if state.head is None else state.step(state.head)
    if head and (head.answer or not state.settings.keep_best):
        return head
    return tournament(state, state.steps)[0] or head or next(iter(state.steps), None)


def by_budget(state: State) -> dict[int, Step]:
    """What smaller budgets would have given, where that is known without another call."""
    budget, last = state.settings.budget, chosen(state)
    if last is None:
        return {}
    if state.settings.strategy == "sequential":
        return {n: state.steps[n - 1] if n < state.used else last for n in range(1, budget + 1)}
    sizes = [2**n for n in range(budget.bit_length()) if 2**n < budget]
    return {n: tournament(state, state.steps[:n])[0] or last for n in sizes} | {budget: last}
