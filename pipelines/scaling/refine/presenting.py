"""A refinement as pages, routes, commands and its job's result show it."""

from collections import Counter

from typing_extensions import TypedDict

from inference.scaling import next_step
from inference.scaling.state import Strategy
from pipelines.models import Refinement
from viver.figures import Basis, BasisJson, Gap


class RefinementSettingsJson(TypedDict):
    strategy: Strategy
    max_images: int
    budget: int  # the same as `max_images`
    size: str
    seed: int
    keep_best: bool
    by_score: bool
    in_regions: bool
    restart_after: int


class OverruledVerdictJson(TypedDict):
    """What the verifier had said, who changed it, and the page of the draft sample that it became."""

    answer: bool | None
    explanation: str
    by: str | None
    sample: str


class RefinementStepJson(TypedDict):
    """One image, and the verdict on it."""

    number: int
    parent: int | None
    instruction: str
    within: list[list[int]]
    image: str
    file: str  # the name of the user's own image, if this is it
    size: list[int]
    seed: int | None
    drift: float | None
    note: str
    seconds: float
    cost: float
    judged: bool
    answer: bool | None
    score: float | None
    explanation: str
    edit_prompt: str
    regions: list[list[int]]
    problem: str
    gap: Gap | None
    overruled: OverruledVerdictJson | None


class RefinementMatchJson(TypedDict):
    """A comparison of two steps."""

    first: int
    second: int
    winner: int
    explanation: str
    gap: Gap | None
    seconds: float
    cost: float


class RefinementJson(TypedDict):
    """Images are named by their ids in the store."""

    id: int
    image: str | None
    verified: bool
    step: int | None
    picked: bool  # whether a person chose that step
    seconds: float
    cost: float
    prompt: str
    settings: RefinementSettingsJson
    steps: list[RefinementStepJson]
    matches: list[RefinementMatchJson]
    refusals: dict[str, str]  # by the number that the image would have had
    basis: BasisJson  # the verifier's verdicts


def describe(refinement: Refinement) -> RefinementJson:
    state = refinement.state
    chosen = next_step.chosen(state)
    as_json = state.model_dump(mode="json", by_alias=True)
    return {
        "id": refinement.pk,
        "image": chosen.image if chosen else None,
        "verified": chosen is not None and chosen.answer is True,
        "step": chosen.number if chosen else None,
        "picked": state.picked is not None,
        "seconds": state.seconds,
        "cost": state.cost,
        "prompt": state.prompt,
        "settings": as_json["settings"] | {"max_images": state.settings.max_images},
        "steps": as_json["steps"],
        "matches": as_json["matches"],
        "refusals": as_json["refusals"],
        "basis": (state.verdicts + _failed_calls(refinement)).as_json(),
    }


def _failed_calls(refinement: Refinement) -> Basis:
    """Each has cost a verdict. A suite's job counts those of all its refinements, so it is left out."""
    failed = 0 if refinement.trial_id else refinement.job.failed
    if failed and refinement.shares_job:
        failed = refinement.items.filter(state="failed").count()
    return Basis("verdict", failed, Counter({Gap.FAILED: failed}))
