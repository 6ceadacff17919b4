"""What a person submits at each stage."""

import hashlib
import json
from typing import Any, Literal

from pydantic import Field

from annotation.samples.content import MAX_COORDINATE
from inference.verdicts.checklists import MAX_CHECKS
from inference.verdicts.parsing import as_failed
from viver import text
from viver.errors import ViverError
from viver.schemas import Body, parse

MAX_COMMENT = 5_000
CHECKS = {
    "answer_right": "The answer is right",
    "explanation_sound": "The explanation is sound",
    "hard_enough": "It is hard enough",
}
FAILURES = {
    "answer_right": "The answer is wrong.",
    "explanation_sound": "The explanation is not sound.",
    "hard_enough": "It is too easy.",
}


class Changes(Body):
    """Fields of a sample to replace. `images` holds ids from `POST /api/v1/images`."""

    task: str | None = None
    prompt: str | None = None
    question: str | None = None
    images: list[str] | None = None
    answer: bool | None = None
    explanation: str | None = None
    regions: list[list[float]] | None = None
    credit: str | None = None
    checklist: list[str] | None = None

    def changed_fields(self) -> dict[str, Any]:
        return self.model_dump(include=set(Changes.model_fields), exclude_none=True)


class Timed(Body):
    seconds: float | None = Field(default=None, ge=0, le=10**7)


class Vote(Timed):
    """A false vote may say why, and where: `box` is x1, y1, x2, y2 in pixels of the first image.

    `failed` has the numbers, from 1, of the checks in the sample's checklist that do not hold.
    """

    answer: bool
    failed: list[int] = Field(default=[], max_length=MAX_CHECKS)
    ambiguous: bool = False
    comment: str | None = None
    box: list[float] | None = None


class Checks(Body):
    """The paper's three checks (section 3.2). One that is left out has passed."""

    answer_right: bool = True
    explanation_sound: bool = True
    hard_enough: bool = True

    @property
    def failed(self) -> list[str]:
        return [name for name, passed in self.model_dump().items() if not passed]


class Review(Timed):
    decision: Literal["approve", "request_changes", "reject"]
    comment: str | None = None
    checks: Checks = Checks()


class Recheck(Timed, Changes):
    """`label` gives its `answer` to a sample that has none. If that is false, it may have a `box`."""

    decision: Literal["keep", "label", "refine", "remove"]
    comment: str | None = None
    box: list[float] | None = None


class Audit(Timed):
    decision: Literal["correct", "wrong"]
    comment: str | None = None


Decision = Vote | Review | Recheck | Audit
SHAPES: dict[str, type[Decision]] = {"review": Review, "evaluation": Vote, "recheck": Recheck, "audit": Audit}


def read(stage: str, body: object) -> Decision:
    """The valid decision in a request's body."""
    decision: Decision = parse(SHAPES[stage], body)
    decision.comment = text.checked((decision.comment or "").strip(), "The comment", limit=MAX_COMMENT)
    if isinstance(decision, Vote):
        if decision.answer and (decision.comment or decision.box):
            raise ViverError("A reason and a box go with a false vote. Leave them out, or vote false.")
        if decision.answer and decision.failed:
            raise ViverError("A check fails, so the sample is false. Vote false, or tick every check.")
        _check_box(decision.box)
    elif isinstance(decision, Review):
        if decision.decision == "approve" and decision.checks.failed:
            raise ViverError("A sample that fails a check cannot be approved. Request changes or reject it.")
        if decision.decision == "request_changes" and not (decision.comment or decision.checks.failed):
            raise ViverError("Say in the comment what the author should change.")
    elif isinstance(decision, Recheck):
        _check_recheck(decision)
    return decision


def reason_of(vote: Vote, checklist: list[str]) -> str:
    """The vote's comment, after the words of the checks that it failed."""
    if not all(1 <= number <= len(checklist) for number in vote.failed):
        raise ViverError(f"`failed` holds numbers of checks, and this sample has {len(checklist)}.")
    failures = [as_failed(checklist[number - 1]) for number in sorted(set(vote.failed))]
    return " ".join([*failures, vote.comment or ""]).strip()


def digest(decision: Decision) -> str:
    """What tells a retry from a new answer."""
    fields = decision.model_dump()
    # Digests are stored, and those of earlier releases were made without these fields.
    for name in ("comment", "box", "failed") if isinstance(decision, Vote) else ("box", "checklist"):
        if not fields.get(name):
            fields.pop(name, None)
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _check_box(box: list[float] | None) -> None:
    if not box:
        return
    if len(box) == 4:
        x1, y1, x2, y2 = box
        if 0 <= x1 < x2 < MAX_COORDINATE and 0 <= y1 < y2 < MAX_COORDINATE:
            return
    raise ViverError("A box is x1, y1, x2, y2 in pixels of the first image, with x1 < x2 and y1 < y2.")


def _check_recheck(recheck: Recheck) -> None:
    labels = recheck.decision == "label"
    if recheck.box and not (labels and recheck.answer is False):
        raise ViverError("A box goes with a false label. Leave it out.")
    _check_box(recheck.box)
    if labels:
        if set(recheck.changed_fields()) != {"answer"}:
            raise ViverError('Send "label" with an "answer" of true or false, and with no other change.')
        return
    refines = recheck.decision == "refine"
    has_changes = bool(recheck.changed_fields())
    if refines != has_changes:
        raise ViverError('Send changed fields, such as "prompt", with "refine" and with no other decision.')
