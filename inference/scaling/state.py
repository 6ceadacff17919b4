"""All that is known of one refinement. What comes next follows from this alone."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from inference.spec import read_size
from viver import text
from viver.errors import ViverError
from viver.schemas import Body

MAX_BUDGET = 100
MAX_PROMPT = 4_000


class Options(Body):
    budget: int = Field(10, ge=1, le=MAX_BUDGET, title="Images", description="The most, the first included.")
    size: str = Field("", max_length=20, description="Such as 1024x1024. Empty leaves it to the generator.")
    seed: int = Field(0, ge=0, lt=2**53)
    keep_best: bool = Field(False, title="If none passes, return the best")
    in_regions: bool = Field(False, title="Edit only inside the verifier's regions")
    restart_after: int = Field(
        0, ge=0, le=MAX_BUDGET, description="Start afresh when a complaint has come so often. 0 never does."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.size and not read_size(self.size):
            raise ViverError("A size looks like 1024x1024.")
        return self


class Settings(Options):
    strategy: Literal["sequential", "parallel"] = "sequential"


class Step(BaseModel):
    """One image, and the verdict on it."""

    number: int  # from 1
    parent: int | None = None  # the step that it is an edit of
    instruction: str = ""  # what the editor was told
    within: list[list[int]] = []  # the only regions that the edit could change
    image: str
    size: tuple[int, int]
    seed: int | None = None
    drift: float | None = None  # mean change since the first image outside all faulted regions, of 255
    note: str = ""
    seconds: float = 0.0
    cost: float = 0.0

    judged: bool = False
    answer: bool | None = None
    explanation: str = ""
    edit_prompt: str = ""
    regions: list[list[int]] = []
    problem: str = ""  # why there is no answer
    overruled: dict[str, object] | None = None  # the verifier's own verdict, and who changed it


class Match(BaseModel):
    """Two steps, in the order in which the verifier saw them."""

    first: int
    second: int
    winner: int
    explanation: str = ""
    seconds: float = 0.0
    cost: float = 0.0


class State(BaseModel):
    prompt: str
    settings: Settings
    steps: list[Step] = []
    matches: list[Match] = []
    refusals: dict[int, str] = {}  # by the number that the image would have had
    head: int | None = None  # the step that edits go on from
    instruction: str = ""  # a person's, for the next edit

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not text.checked(self.prompt, "The prompt", limit=MAX_PROMPT).strip():
            raise ViverError("The prompt is empty. Say what to draw.")
        return self

    def step(self, number: int) -> Step:
        if found := next((step for step in self.steps if step.number == number), None):
            return found
        raise ViverError(f"There is no step {number}.")

    def lineage(self, step: Step) -> list[Step]:
        """From a generated image down to this one."""
        return [*self.lineage(self.step(step.parent)), step] if step.parent else [step]

    @property
    def used(self) -> int:
        return len(self.steps) + len(self.refusals)

    def total(self, name: Literal["seconds", "cost"]) -> float:
        return float(sum(getattr(part, name) for part in (*self.steps, *self.matches)))
