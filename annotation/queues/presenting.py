"""Assignments as JSON. One for a blind vote carries nothing but what is to be judged."""

from typing import Any, NotRequired

from django.db.models import Value
from django.urls import reverse
from django.utils.crypto import salted_hmac
from typing_extensions import TypedDict

from annotation import presenting
from annotation.access import Access
from annotation.dashboard import figures
from annotation.models import Assignment, Stage
from annotation.quality import pair_checks
from annotation.samples import comments, history, provenance, stages, text_diff


class TwinJson(presenting.ContentJson):
    stage: str
    prompt_diff: list[text_diff.Piece]


class VoteJson(TypedDict):
    answer: bool | None
    ambiguous: bool
    seconds: float | None
    simulated: bool
    imported: bool
    comment: str
    box: list[float]


class AssignmentJson(TypedDict):
    """A blind vote has the required keys only. `votes` and `balance` are given for a recheck.

    Under consensus, `image_set` is equal for one person's assignments on the same images.
    """

    id: str
    task: str
    prompt: str
    question: str
    images: list[str]
    image_set: str
    checklist: NotRequired[list[str]]  # A blind vote has it too, if the sample has one.
    revision: NotRequired[int]
    image_ids: NotRequired[list[str]]
    answer: NotRequired[bool | None]
    label: NotRequired[bool | None]  # set if the answer came from votes or a rechecker
    explanation: NotRequired[str]
    regions: NotRequired[list[list[float]]]
    credit: NotRequired[str]
    findings: NotRequired[list[pair_checks.FindingJson]]
    made: NotRequired[list[provenance.StepSummaryJson]]
    threads: NotRequired[list[comments.ThreadJson]]
    sample: NotRequired[str]
    twin: NotRequired[TwinJson | None]
    comments: NotRequired[list[history.RemarkJson]]
    votes: NotRequired[list[VoteJson]]
    balance: NotRequired[figures.BalanceJson]


class WorkJson(AssignmentJson):
    """The open assignment. `ahead` lists those leased after it, if the request asked for any."""

    ahead: NotRequired[list[AssignmentJson]]


def describe(assignment: Assignment) -> AssignmentJson:
    """What the holder sees. The image addresses are the assignment's own, so they match nothing else."""
    revision = assignment.revision
    numbers = range(len(revision.images))
    images = [reverse("assignment-image", args=[assignment.pk, number]) for number in numbers]
    blind: AssignmentJson = {
        "id": str(assignment.pk),
        "task": revision.task,
        "prompt": revision.prompt,
        "question": revision.asked,
        "images": images,
        "image_set": _image_set(assignment),
    }
    if revision.checklist:
        blind["checklist"] = revision.checklist
    if assignment.queue == Stage.EVALUATION:
        return blind

    member = assignment.member
    access = Access(member.dataset, member.user, member)
    described: AssignmentJson = {
        **presenting.content(revision),
        **blind,
        "answer": assignment.sample.answer,
        "label": assignment.sample.label,
        **presenting.context(access, assignment.sample),
        "sample": str(assignment.sample_id),
        "twin": _describe_twin(assignment),
        "comments": history.comments(assignment.sample),
    }
    if assignment.stage == Stage.RECHECK:
        described["votes"] = _describe_votes(assignment)
        described["balance"] = figures.balance_around(access.samples(), assignment.sample)
    return described


def _image_set(assignment: Assignment) -> str:
    """It is keyed and differs by person, so it cannot be matched with a file or with anyone else's work."""
    member = assignment.member
    shared = assignment.revision.images if member.dataset.consensus else assignment.pk
    return salted_hmac("image-set", f"{member.pk} {shared}", algorithm="sha256").hexdigest()


def _describe_twin(assignment: Assignment) -> TwinJson | None:
    twin = assignment.sample.twin
    if twin is None:
        return None
    difference = text_diff.contrast(twin.revision.prompt, assignment.revision.prompt)
    return {**presenting.content(twin.revision), "stage": twin.stage, "prompt_diff": difference}


def _describe_votes(assignment: Assignment) -> list[VoteJson]:
    shared = ("answer", "seconds", "comment", "box")
    cast_here = stages.counting_votes().filter(sample=assignment.sample_id).order_by("answer", "seconds")
    imported = assignment.revision.imported_votes.filter(void=False).order_by("answer", "id")
    no = Value(False)
    votes: list[Any] = list(cast_here.values(*shared, "ambiguous", "simulated", imported=no))
    votes += imported.values(*shared, ambiguous=no, simulated=no, imported=Value(True))
    return votes


def describe_work(held: list[Assignment], *, ahead: int) -> WorkJson | None:
    if not held:
        return None
    work: WorkJson = {**describe(held[0])}
    if ahead:
        work["ahead"] = [describe(assignment) for assignment in held[1:]]
    return work
