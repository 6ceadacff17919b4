"""Propose and verify (the paper's section 5.4): a policy acts in a world, and a verifier checks each step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from PIL import Image

from inference.calling.caller import Bill, Caller, after_thinking
from inference.chat import Reply, Request
from viver.figures import Gap
from viver.images import pixels

# What decides whether a move is accepted: nothing, a model verifier or the world's own rules.
CHECKERS = ("none", "model", "exact")


class World(ABC):
    """A puzzle with a start, a goal and moves. Each world has its own type of state."""

    start: Any
    max_steps: int

    @abstractmethod
    def instructions(self) -> str:
        """The rules, the goal and how to write a move."""

    @abstractmethod
    def read(self, words: str) -> str | None:
        """The last move that a reply names, if it names one."""

    @abstractmethod
    def after(self, state: Any, move: str) -> Any:
        """Where the move leads, even if it is illegal."""

    @abstractmethod
    def fault(self, state: Any, move: str) -> str:
        """Why the move is illegal, or an empty string if it is legal."""

    @abstractmethod
    def is_solved(self, state: Any) -> bool: ...

    @abstractmethod
    def view(self, state: Any) -> Image.Image:
        """What the policy sees."""

    @abstractmethod
    def question(self, state: Any, move: str) -> tuple[str, Sequence[Image.Image]]:
        """The question and images for the verifier, in the form of this world's training samples."""


class Turn(NamedTuple):
    """One proposed move, and its check."""

    move: str | None  # None if no reply held one
    image: str = ""  # the world after it
    fault: str = ""  # why it is in truth illegal, which only the exact checker is told
    accepted: bool = False
    explanation: str = ""
    seconds: float = 0.0
    cost: float = 0.0
    gap: Gap | None = None  # why it got no move, or no verdict


def current_state(world: World, turns: Sequence[Turn]) -> Any:
    state = world.start
    for turn in turns:
        if turn.accepted and turn.move:
            state = world.after(state, turn.move)
    return state


def _just_rejected(turns: Sequence[Turn]) -> list[Turn]:
    """The turns since the last one that was accepted."""
    rejected: list[Turn] = []
    for turn in turns:
        if turn.accepted:
            rejected.clear()
        else:
            rejected.append(turn)
    return rejected


def ending(world: World, turns: Sequence[Turn], retries: int) -> str:
    """How the episode ended, or an empty string while it goes on."""
    accepted = [turn for turn in turns if turn.accepted]
    if any(turn.fault for turn in accepted):
        return "made an illegal move"
    if world.is_solved(current_state(world, turns)):
        return "solved"
    if any(turn.move is None for turn in turns):
        return "gave no move"
    if any(turn.gap for turn in turns):
        return "got no verdict"
    if len(_just_rejected(turns)) > retries:
        return "was rejected too often"
    if len(accepted) >= world.max_steps:
        return "ran out of steps"
    return ""


def play(
    world: World,
    turns: Sequence[Turn],
    checker: str,
    policy: Caller,
    verifier: Caller | None,
    store: Callable[[Image.Image], str],
) -> Turn:
    """The next turn. `store` keeps a picture and gives its id."""
    state = current_state(world, turns)
    bill = Bill()
    request = Request(_policy_prompt(world, turns), [pixels.encode(world.view(state))])
    move = policy.ask_until_readable(request, lambda reply: _read_move(world, reply), bill)
    if move is None:
        return Turn(None, **asdict(bill))
    return check(world, state, move, checker, verifier, store, bill)


def check(
    world: World,
    state: Any,
    move: str,
    checker: str,
    verifier: Caller | None,
    store: Callable[[Image.Image], str],
    bill: Bill,
) -> Turn:
    """The turn in which this move is proposed. `bill` has what the proposal cost."""
    fault = world.fault(state, move)
    if checker == "exact":
        accepted = not fault
        explanation = fault
    elif checker == "model" and verifier:
        question, pictures = world.question(state, move)
        verdict = verifier.verdict(question, [pixels.encode(picture) for picture in pictures], bill)
        accepted = verdict.answer is True
        explanation = verdict.problem or verdict.explanation
    else:
        accepted = True
        explanation = ""
    image = store(world.view(world.after(state, move)))
    return Turn(move, image, fault, accepted, explanation, **asdict(bill))


def _policy_prompt(world: World, turns: Sequence[Turn]) -> str:
    moves = ", ".join(str(turn.move) for turn in turns if turn.accepted) or "none"
    paragraphs = [world.instructions(), f"The image shows the state now. Moves so far: {moves}."]
    for turn in _just_rejected(turns):
        paragraphs.append(f'"{turn.move}" was just rejected. {turn.explanation}')
    paragraphs.append("End your reply with the next move.")
    return "\n\n".join(paragraphs)


def _read_move(world: World, reply: Reply) -> str | None:
    if reply.ended_early:
        return None
    return world.read(after_thinking(reply))
