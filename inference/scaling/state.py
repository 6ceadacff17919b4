"""The settings and history of one refinement. `next_step` needs nothing else to choose the next call."""

from typing import Literal, Self

from pydantic import AliasChoices, BaseModel, Field, model_validator

from inference.spec import read_size
from viver import text
from viver.errors import ViverError
from viver.figures import Basis, Gap
from viver.schemas import Body

Strategy = Literal["sequential", "parallel"]

MAX_IMAGES = 100
MAX_PROMPT = 4_000
BY_CHANCE = "Chosen by chance."


class Options(Body):
    """What refinements and suites share. `max_images` may also be given as `budget`."""

    # Stored states and params call it `budget`, so they are dumped with `by_alias`.
    max_images: int = Field(
        10,
        ge=1,
        le=MAX_IMAGES,
        title="Max images",
        description="The first image counts too.",
        validation_alias=AliasChoices("max_images", "budget"),
        serialization_alias="budget",
    )
    size: str = Field("", max_length=20, description="Such as 1024x1024. Empty leaves it to the generator.")
    seed: int = Field(0, ge=0, lt=2**53)
    keep_best: bool = Field(False, title="If none passes, return the best")
    by_score: bool = Field(False, title="Choose by the verifier's score, not in pairs")
    in_regions: bool = Field(False, title="Edit only inside the verifier's regions")
    restart_after: int = Field(
        0, ge=0, le=MAX_IMAGES, description="Start afresh when a complaint has come so often. 0 never does."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.size and not read_size(self.size):
            raise ViverError("A size looks like 1024x1024.")
        return self

    def with_strategy(self, strategy: Strategy) -> "Settings":
        """These options as one refinement's settings, without the fields that a subclass adds."""
        options = self.model_dump(include=set(Options.model_fields))
        return Settings(**options, strategy=strategy)


class Settings(Options):
    strategy: Strategy = "sequential"


class Step(BaseModel):
    """One image, and the verdict on it."""

    number: int  # from 1
    parent: int | None = None  # the step that it is an edit of
    instruction: str = ""  # what the editor was told
    within: list[list[int]] = []  # the only regions that the edit could change
    image: str
    file: str = ""  # the name of the user's own image, if it began with one
    size: tuple[int, int]
    seed: int | None = None
    drift: float | None = None  # mean change since the first image outside all faulted regions, of 255
    note: str = ""
    seconds: float = 0.0
    cost: float = 0.0

    judged: bool = False
    answer: bool | None = None
    score: float | None = None
    explanation: str = ""
    edit_prompt: str = ""
    regions: list[list[int]] = []
    problem: str = ""  # why there is no answer
    gap: Gap | None = None  # the same, as a cause to count
    overruled: dict[str, object] | None = None  # the verifier's own verdict, and who changed it


class Match(BaseModel):
    """A comparison of two steps, which are given in the order in which the verifier saw them."""

    first: int
    second: int
    winner: int
    explanation: str = ""
    gap: Gap | None = None  # why the winner was left to chance, if it was
    seconds: float = 0.0
    cost: float = 0.0


class State(BaseModel):
    prompt: str
    settings: Settings
    steps: list[Step] = []
    matches: list[Match] = []
    refusals: dict[int, str] = {}  # by the number that the image would have had
    head: int | None = None  # the step that edits go on from
    instruction: str = ""  # what a person asked the next edit to do
    picked: int | None = None  # the step that a person chose as the result

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not text.checked(self.prompt, "The prompt", limit=MAX_PROMPT).strip():
            raise ViverError("The prompt is empty. Say what to draw.")
        return self

    def begin_with(self, image: str, size: tuple[int, int], file: str) -> None:
        """Take the user's own image as the first step."""
        self.steps = [Step(number=1, image=image, size=size, file=file)]
        self.head = 1

    def step(self, number: int) -> Step:
        for step in self.steps:
            if step.number == number:
                return step
        raise ViverError(f"There is no step {number}.")

    def lineage(self, step: Step) -> list[Step]:
        """The generated image that this step comes from, then each edit that led to it."""
        if not step.parent:
            return [step]
        return [*self.lineage(self.step(step.parent)), step]

    @property
    def images_used(self) -> int:
        """How many count against `max_images`. A refused image does."""
        return len(self.steps) + len(self.refusals)

    @property
    def verdicts(self) -> Basis:
        """Those that the verifier was asked for, on single images and on pairs."""
        on_steps = [_gap_of_step(step) for step in self.steps if step.judged]
        return Basis.count("verdict", on_steps + [_gap_of_match(match) for match in self.matches])

    @property
    def gap(self) -> Gap | None:
        """Why the result is not what its strategy would have given, if it is not."""
        if self.refusals:
            return Gap.REFUSED
        gaps = [_gap_of_match(match) for match in self.matches]
        if self.settings.by_score:
            gaps += [step.gap or Gap.UNREADABLE for step in self.steps if step.judged and step.score is None]
        elif self.settings.strategy == "sequential":  # a parallel run is decided before any step is judged
            gaps += [_gap_of_step(step) for step in self.steps if step.judged]
        return next((gap for gap in gaps if gap), None)

    @property
    def seconds(self) -> float:
        return float(sum([step.seconds for step in self.steps] + [match.seconds for match in self.matches]))

    @property
    def cost(self) -> float:
        return float(sum([step.cost for step in self.steps] + [match.cost for match in self.matches]))


# Version 0.2 stored no `gap`, so these two also go by what it did store.


def _gap_of_step(step: Step) -> Gap | None:
    return (step.gap or Gap.UNREADABLE) if step.answer is None else step.gap


def _gap_of_match(match: Match) -> Gap | None:
    return (match.gap or Gap.UNREADABLE) if match.explanation.startswith(BY_CHANCE) else None
