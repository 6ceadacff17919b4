"""What a generator is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from PIL import Image

from annotation.samples.content import Problem
from annotation.tasks import Task

if TYPE_CHECKING:
    from pipelines.user_data.files import Files

DIFFICULTIES = ("easy", "medium", "hard", "expert")
NO_CLEAR_PAIR = "no clear pair could be drawn."

Box = Sequence[float]  # x1, y1, x2, y2 in pixels
T = TypeVar("T")


class Half(NamedTuple):
    prompt: str
    images: Sequence[Image.Image]


@dataclass(frozen=True)
class Pair:
    true: Half
    false: Half
    explanation: str  # of what is wrong in the false half
    regions: Sequence[Box] = ()
    facts: dict[str, Any] = field(default_factory=dict)  # JSON about the scene, kept in the provenance


class Source(NamedTuple):
    """A piece of the user's data that pairs can be drawn from, such as one photograph."""

    where: str  # names it in messages
    data: Any  # JSON
    credit: str = ""


class Redraw(Exception):
    """This draw would be unclear or a near tie, so the generator is asked for another."""


@dataclass(frozen=True)
class Order:
    """One pair to draw. All chance must come from `rng`."""

    rng: Random
    difficulty: str
    variant: str

    @property
    def is_expert(self) -> bool:
        return self.difficulty == "expert"

    def by_difficulty(self, easy: T, medium: T, hard: T, expert: T | None = None) -> T:
        """Without a value of its own, the expert level takes the hard one's."""
        values = (easy, medium, hard, hard if expert is None else expert)
        return values[DIFFICULTIES.index(self.difficulty)]

    def either_way(self, one: T, other: T) -> tuple[T, T]:
        """The two in random order. Choosing the true one this way leaves no trace of which was changed."""
        return (one, other) if self.rng.random() < 0.5 else (other, one)


class Generator(ABC):
    task: ClassVar[str | Task]  # a built-in task's slug, or a task of its own from `Task.own`
    summary: ClassVar[str]
    variants: ClassVar[tuple[str, ...]] = ("default",)  # kinds of question or fault, used in rotation
    difficulties: ClassVar[tuple[str, ...]] = ("easy", "medium", "hard")  # the levels that it can draw
    takes: ClassVar[str] = ""  # the user's data that `read` understands, in words
    data_variants: ClassVar[tuple[str, ...]] = ()  # replace `variants` for that data, if given

    @abstractmethod
    def draw(self, order: Order) -> Pair:
        """A pair from a scene of the generator's own."""

    def read(self, files: "Files") -> Iterable[Source | Problem]:
        """The usable pieces of the user's data, in a fixed order, and what is wrong with the rest."""
        raise NotImplementedError

    def draw_from(self, order: Order, data: Any, files: "Files") -> Pair:
        """A pair from the `data` of one `Source`. A `ViverError` skips it."""
        raise NotImplementedError


def require(condition: object, otherwise: str = NO_CLEAR_PAIR) -> None:
    """Throw this draw away unless the condition holds. `otherwise` is shown if no later draw succeeds."""
    if not condition:
        raise Redraw(otherwise)


def pick(rng: Random, options: Sequence[T], otherwise: str = NO_CLEAR_PAIR) -> T:
    """One of the options at random. If there is none, this draw is thrown away."""
    require(options, otherwise)
    return rng.choice(options)
