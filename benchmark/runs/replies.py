"""Reading a model's replies into verdicts, and looking through them."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple, cast

from django.db.models import F, Q, QuerySet
from typing_extensions import TypedDict

from annotation.samples import bulk_import
from benchmark import releases
from benchmark.models import Entry, Reply, Run
from inference import chat, verifier
from inference.calling import grading
from inference.spec import Spec
from inference.verdicts.parsing import PARSERS, Parser
from viver.errors import ViverError
from viver.models import Image

Size = tuple[int, int]


class Reading(NamedTuple):
    """What the run's parser makes of a reply. Each field is a column of `Reply`."""

    verdict: bool | None
    explanation: str
    regions: list[list[float]]
    problem: str
    score: float | None


class Filter(NamedTuple):
    label: str
    condition: Q


FILTERS = {
    "right": Filter("Right", Q(verdict=F("entry__answer"))),
    "wrong": Filter("Wrong or unparsed", Q(verdict=None) | ~Q(verdict=F("entry__answer"))),
    "unparsed": Filter("Unparsed", Q(verdict=None)),
    "true": Filter("To true samples", Q(entry__answer=True)),
    "false": Filter("To false samples", Q(entry__answer=False)),
    "judged-wrong": Filter("Refused by the judge", Q(judgement__consistent=False)),
}


def checked_parser(parser: str, style: str) -> str:
    if parser not in PARSERS:
        raise ViverError(f"The parsers are: {', '.join(PARSERS)}.")
    if parser == "official" and style != "json":
        raise ViverError("The official parser reads only JSON replies. Use the standard one for yes-no.")
    return parser


def sizes(entries: Sequence[Entry]) -> list[Size]:
    """The size of each entry's first image, which regions refer to."""
    digests = [entry.images[0] for entry in entries]
    images = Image.objects.in_bulk(set(digests))
    return [(images[digest].width, images[digest].height) for digest in digests]


def with_sizes(
    entries: QuerySet[Entry], order: Sequence[str] = ("position",)
) -> Iterator[tuple[Entry, Size]]:
    for chunk in bulk_import.chunks(entries.order_by(*order).iterator(bulk_import.CHUNK)):
        yield from zip(chunk, sizes(chunk), strict=True)


def _read(run: Run, spec: Spec, said: chat.Reply, size: Size) -> Reading:
    found = verifier.read(spec, said, size=size, parser=cast(Parser, run.parser))
    score = found.score if said.score is None else said.score
    return Reading(
        found.answer, found.explanation, [list(box) for box in found.regions], found.problem, score
    )


def build(run: Run, spec: Spec, entry_id: int, repeats: Sequence[chat.Reply], size: Size) -> Reply:
    """An unsaved reply. `spec` is `run.spec`, which is slow to make, so the caller makes it once.

    Of several repeats, the first with the majority's verdict stands for them all, with their mean score.
    """
    readings = [_read(run, spec, said, size) for said in repeats]
    place = grading.majority_place([reading.verdict for reading in readings])
    fields = vars(grading.with_usage_of(repeats, repeats[place])) | readings[place]._asdict()
    if len(repeats) > 1:
        scores = [each.score for each in readings if each.verdict is not None and each.score is not None]
        fields["score"] = fmean(scores) if scores else None
        fields["repeats"] = [
            {"said": vars(said), "verdict": reading.verdict}
            for said, reading in zip(repeats, readings, strict=True)
        ]
    return Reply(run_id=run.pk, entry_id=entry_id, **fields)


def read_again(run: Run) -> None:
    """Apply the run's parser and threshold to what the model said. A changed reading loses its judgement."""
    spec = run.spec
    read_fields = [*Reading._fields, "repeats"]
    for chunk in bulk_import.chunks(run.replies.select_related("entry").iterator(bulk_import.CHUNK)):
        changed = []
        for reply, size in zip(chunk, sizes([reply.entry for reply in chunk]), strict=True):
            repeats = [chat.Reply(**each["said"]) for each in reply.repeats] or [reply.said]
            new = build(run, spec, reply.entry_id, repeats, size)
            if any(getattr(new, name) != getattr(reply, name) for name in read_fields):
                changed.append(new)
        Reply.objects.bulk_create(
            changed,
            update_conflicts=True,
            unique_fields=["run", "entry"],
            update_fields=sorted({*read_fields, *vars(chat.Reply()), "judgement"}),
        )


def matching(run: Run, *, task: str = "", only: str = "", where: Sequence[str] = ()) -> QuerySet[Reply]:
    """The run's replies in the release's order. `only` is one of `FILTERS`, and `where` is as for entries."""
    found = run.replies.select_related("entry", "judgement").order_by("entry")
    if task or any(where):
        found = found.filter(entry__in=releases.entries(run.release, task=task, where=where).order_by())
    if only:
        if only not in FILTERS:
            raise ViverError(f"Replies can be narrowed to: {', '.join(FILTERS)}.")
        found = found.filter(FILTERS[only].condition)
    return found


class ReplyJson(TypedDict):
    text: str
    reasoning: str
    finish_reason: str
    refusal: str
    input_tokens: int | None
    output_tokens: int | None
    seconds: float
    note: str
    reduced_to: str
    verdict: bool | None
    explanation: str
    regions: list[list[float]]
    problem: str
    score: float | None
    repeats: list[bool | None]  # the verdict of each, if the sample was asked several times
    correct: bool
    consistent: bool | None  # the judge's decision, if there is one


def describe(reply: Reply) -> ReplyJson:
    return {
        "text": reply.text,
        "reasoning": reply.reasoning,
        "finish_reason": reply.finish_reason,
        "refusal": reply.refusal,
        "input_tokens": reply.input_tokens,
        "output_tokens": reply.output_tokens,
        "seconds": reply.seconds,
        "note": reply.note,
        "reduced_to": reply.reduced_to,
        "verdict": reply.verdict,
        "explanation": reply.explanation,
        "regions": reply.regions,
        "problem": reply.problem,
        "score": None if reply.verdict is None else reply.score,
        "repeats": [each["verdict"] for each in reply.repeats],
        "correct": reply.is_right,
        "consistent": reply.judgement.consistent if reply.judgement else None,
    }


class ReplyWithSampleJson(ReplyJson):
    sample: releases.EntryJson


def describe_with_sample(reply: Reply) -> ReplyWithSampleJson:
    return {"sample": releases.describe_entry(reply.entry), **describe(reply)}
