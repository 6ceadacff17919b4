"""Samples as JSON, for people who may see their answers. Assignments are in `queues/presenting.py`."""

from typing import Any

from django.urls import reverse
from typing_extensions import TypedDict

from annotation.access import Access
from annotation.dashboard.agreement import Split
from annotation.models import Revision, Sample
from annotation.quality import pair_checks
from annotation.samples import comments, history, provenance


class ContentJson(TypedDict):
    revision: int
    task: str
    prompt: str
    images: list[str]  # addresses
    image_ids: list[str]
    answer: bool | None  # null while the sample has none
    explanation: str
    regions: list[list[float]]
    credit: str
    checklist: list[str]


class SampleJson(ContentJson):
    id: str
    key: str
    pair: str | None
    stage: str
    use: str | None
    author: str | None
    question: str  # what a model is sent
    asked: str  # what people are asked
    label: bool | None  # the answer, if votes or a rechecker gave it
    meta: dict[str, Any]
    votes: int
    true_votes: int
    misses: int
    flags: int
    skips: int


class ContextJson(TypedDict):
    findings: list[pair_checks.FindingJson]
    made: list[provenance.StepSummaryJson]
    threads: list[comments.ThreadJson]


class FullSampleJson(SampleJson, ContextJson):
    twin: str | None
    labelled_by: str | None  # the rechecker who gave the label; null if votes gave it
    history: list[history.EventJson]


def image_urls(revision: Revision) -> list[str]:
    """Addresses that work only for people who have been shown the pair's answer."""
    return [reverse("revision-image", args=[revision.pk, number]) for number in range(len(revision.images))]


def content(revision: Revision) -> ContentJson:
    return {
        "revision": revision.number,
        "task": revision.task,
        "prompt": revision.prompt,
        "images": image_urls(revision),
        "image_ids": revision.images,
        "answer": revision.answer,
        "explanation": revision.explanation,
        "regions": revision.regions,
        "credit": revision.credit,
        "checklist": revision.checklist,
    }


def sample(shown: Sample) -> SampleJson:
    return {
        "id": str(shown.pk),
        "key": shown.key,
        "pair": shown.pair.key,
        "stage": shown.stage,
        "use": shown.use or None,
        "author": shown.author.username if shown.author else None,
        **content(shown.revision),
        "answer": shown.answer,
        "question": shown.revision.content.question,
        "asked": shown.revision.content.asked,
        "label": shown.label,
        "meta": shown.meta,
        "votes": shown.votes,
        "true_votes": Split.of(shown.revision.answer, shown.votes, shown.true_votes, shown.misses).true,
        "misses": shown.misses,
        "flags": shown.flags,
        "skips": shown.skips,
    }


def sample_in_full(access: Access, shown: Sample) -> FullSampleJson:
    twin = shown.twin
    events = history.events(shown, name_voters=access.is_admin)
    return {
        **sample(shown),
        "twin": str(twin.pk) if twin else None,
        "labelled_by": history.labeller(shown),
        "history": [history.describe(event) for event in events],
        **context(access, shown),
    }


def context(access: Access, shown: Sample) -> ContextJson:
    """What helps to judge a sample: the checks on its pair, how it was made, and its threads."""
    revisions = shown.revisions.order_by("number").values_list("images", "provenance")
    steps = provenance.in_effect(revisions, shown.revision.images)
    return {
        "findings": [pair_checks.describe(finding) for finding in pair_checks.of_sample(access, shown)],
        "made": provenance.summary(steps),
        "threads": comments.describe(shown),
    }
