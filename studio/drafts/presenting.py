"""Drafts as JSON."""

from datetime import datetime

from django.urls import reverse
from typing_extensions import TypedDict

from annotation.presenting import SampleJson, sample
from annotation.quality import pair_checks
from annotation.samples import history, provenance
from studio.drafts import composing, revising, sending
from studio.drafts.document import Document
from studio.jobs import ProbeVerdictJson
from studio.models import Call, Draft, DraftImage, Source
from studio.tools.suggesting import SuggestionJson
from viver.jobs import control
from viver.models import Job

LATEST_CALLS = 30


class DraftImageJson(TypedDict):
    id: str
    url: str
    width: int
    height: int
    original: str
    made: list[provenance.StepSummaryJson]


def image(found: DraftImage) -> DraftImageJson:
    return {
        "id": found.image_id,
        "url": reverse("draft-image", args=[found.draft_id, found.image_id]),
        "width": found.image.width,
        "height": found.image.height,
        "original": found.original,
        "made": provenance.summary(found.provenance),
    }


class CallResultJson(TypedDict, total=False):
    """Painting gives `images`, suggesting gives `suggestions`, and a probe gives a verdict for each half.

    If there is no suggestion, `reply` has the start of what the model said instead.
    """

    images: list[str]
    suggestions: list[SuggestionJson]
    reply: str
    true: ProbeVerdictJson
    false: ProbeVerdictJson


class CallJson(TypedDict):
    """`no_worker` names the job's queue, if the job is waiting and no worker is running there."""

    id: int
    tool: str
    model: str
    subject: str
    result: CallResultJson
    job: int
    state: str
    error: str
    no_worker: str | None


def call(used: Call) -> CallJson:
    job = used.job
    lacks_worker = job.is_active and control.is_unattended(job)
    return {
        "id": used.pk,
        "tool": used.tool,
        "model": used.model,
        "subject": used.subject,
        "result": used.result,
        "job": job.pk,
        "state": job.state,
        "error": _error(job),
        "no_worker": job.queue if lacks_worker else None,
    }


def _error(job: Job) -> str:
    """An item's error, even while the item is being retried, or else the job's own."""
    if job.state == Job.State.SUCCEEDED and not job.failed:
        return ""
    if item_error := job.items.exclude(error="").values_list("error", flat=True).first():
        return item_error
    return job.error


class DraftSummaryJson(TypedDict):
    id: str
    url: str
    task: str
    prompt: str
    image: str | None
    revises: bool
    saved_at: datetime


def summary(found: Draft) -> DraftSummaryJson:
    """A draft in a list. It shows the false half, if it has one."""
    half = found.data[found.halves[-1]]
    return {
        "id": str(found.pk),
        "url": found.get_absolute_url(),
        "task": found.data["task"],
        "prompt": half["prompt"],
        "image": reverse("draft-image", args=[found.pk, half["images"][0]]) if half["images"] else None,
        "revises": bool(found.bases),
        "saved_at": found.saved_at,
    }


class DraftJson(TypedDict):
    id: str
    version: int
    sent: bool
    halves: list[str]
    revises: bool
    source: int | None
    document: Document
    fingerprint: str
    diff: list[history.Piece]
    regions: list[list[float]]
    images: list[DraftImageJson]
    calls: list[CallJson]
    comments: list[history.RemarkJson]
    overtaken: list[revising.NewerRevisionJson]


def _calls_and_pictures(found: Draft) -> tuple[list[CallJson], dict[str, DraftImage]]:
    """They agree even if a worker stores an edit meanwhile: an edit's image comes with its call's result."""
    pictures = composing.pictures_of(found)
    latest = found.calls.select_related("job").defer("job__params").order_by("-pk")[:LATEST_CALLS]
    calls = [call(used) for used in latest]
    painted = {digest for used in calls for digest in used["result"].get("images", [])}
    if not painted <= pictures.keys():
        pictures = composing.pictures_of(found)
    return calls, pictures


def draft(found: Draft) -> DraftJson:
    calls, pictures = _calls_and_pictures(found)
    document = found.document
    return {
        "id": str(found.pk),
        "version": found.version,
        "sent": found.sent,
        "halves": found.halves,
        "revises": bool(found.bases),
        "source": Source.objects.filter(draft=found).values_list("pk", flat=True).first(),
        "document": found.data,
        "fingerprint": document.fingerprint,
        "diff": history.word_diff(document.true.prompt, document.false.prompt),
        "regions": composing.regions(document, pictures),
        "images": [image(picture) for picture in pictures.values()],
        "calls": calls,
        "comments": _latest_comments(found),
        "overtaken": revising.newer_revisions(found),
    }


def _latest_comments(found: Draft) -> list[history.RemarkJson]:
    """The newest comment on each sample that the draft revises."""
    comments = []
    for base in revising.bases(found).values():
        comments += history.comments(base.sample)[:1]
    return comments


class SentJson(TypedDict):
    findings: list[pair_checks.FindingJson]
    samples: list[SampleJson]


def sent(outcome: sending.Outcome) -> SentJson:
    return {
        "findings": [pair_checks.describe(finding) for finding in outcome.findings],
        "samples": [sample(made) for made in outcome.samples],
    }
