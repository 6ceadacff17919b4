"""A reply file in as a run, and a run out as a reply file."""

from collections.abc import Iterator
from typing import Any, NotRequired, cast

from django.db import transaction
from typing_extensions import TypedDict

from annotation.samples import bulk_import
from benchmark.models import Entry, Release, Reply, Run
from benchmark.runs import replies, reply_matching, results
from benchmark.scoring import reply_file
from benchmark.scoring.reply_file import Line
from inference.verdicts.parsing import ReplyStyle
from viver import activity_log, text
from viver.errors import ViverError
from viver.models import User


def checked_name(name: str) -> str:
    name = " ".join(text.checked(name, "The name", limit=100).split())
    if not name:
        raise ViverError("Give the run a name, such as its model's.")
    return name


@transaction.atomic
def upload(
    release: Release,
    lines: list[Line],
    *,
    name: str,
    parser: str = "standard",
    style: ReplyStyle | None = None,
    settings: dict[str, Any] | None = None,
    origin: str = Run.Origin.UPLOADED,
    by: User | None = None,
) -> Run:
    """Store and score replies that were made elsewhere. Samples that the file lacks count as errors."""
    name = checked_name(name)
    style = reply_file.style_of(lines, style)
    run = Run(
        release=release,
        name=name,
        origin=origin,
        settings={**(settings or {}), "reply_style": style},
        parser=replies.checked_parser(parser, style),
        created_by=by,
    )
    spec = run.spec
    matched = reply_matching.match(release, lines)
    run.save()

    def unsaved_replies() -> Iterator[Reply]:
        for entry, size in replies.with_sizes(release.entries.only("release", "images")):
            line = matched.get(entry.pk)
            if line and line.output is not None:
                yield replies.build(run, spec, entry.pk, [line.said], size)

    for chunk in bulk_import.chunks(unsaved_replies()):
        Reply.objects.bulk_create(chunk)
    results.update(run)
    activity_log.record("run.upload", run.caption, release.name)
    return run


def export(run: Run) -> Iterator[str]:
    """The run as the authors' scripts read it. Call `releases.reveal` if a person gets it."""
    activity_log.record("run.export", run.caption)
    return reply_file.write(_rows(run))


class ExportedReplyJson(TypedDict):
    """A row of a reply file. The authors' scripts read its first five keys."""

    task: str
    answer: bool
    output: str | None
    question: str
    explanation: str
    id: str
    pair: str | None
    reply_style: str
    error: NotRequired[str]
    reasoning: NotRequired[str]
    finish_reason: NotRequired[str]
    refusal: NotRequired[str]
    note: NotRequired[str]
    reduced_to: NotRequired[str]
    input_tokens: NotRequired[int]
    output_tokens: NotRequired[int]
    seconds: NotRequired[float]
    score: NotRequired[float]
    repeats: NotRequired[list[str]]  # the text of each; `output` is the majority's


def _rows(run: Run) -> Iterator[ExportedReplyJson]:
    for start in range(0, run.release.size, bulk_import.CHUNK):
        entries = run.entries.filter(position__range=(start, start + bulk_import.CHUNK - 1))
        by_entry = {reply.entry_id: reply for reply in run.replies.filter(entry__in=entries)}
        for entry in entries.order_by("position"):
            yield _row(run, entry, by_entry.get(entry.pk))


def _row(run: Run, entry: Entry, reply: Reply | None) -> ExportedReplyJson:
    row: ExportedReplyJson = {
        "task": entry.kind.authors_name,
        "answer": entry.answer,
        "output": reply.text if reply else None,
        "question": entry.question,
        "explanation": entry.explanation,
        "id": entry.key,
        "pair": entry.pair,
        "reply_style": run.settings["reply_style"],
    }
    if reply is None:
        row["error"] = "no reply"
        return row
    said = vars(reply.said)
    details = {name: said[name] for name in (*reply_file.DETAILS, "score") if said[name] not in ("", None)}
    if reply.repeats:
        details["repeats"] = [each["said"]["text"] for each in reply.repeats]
    return cast(ExportedReplyJson, {**row, **details})
