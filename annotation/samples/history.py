"""What has happened to a sample: its revisions with their differences, decisions and moves."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from typing_extensions import TypedDict

from annotation.models import GOLD, Assignment, ImportedVote, Revision, Sample, Stage, UndoneRevision
from annotation.queues.decisions import FAILURES
from annotation.samples.comments import name_of
from annotation.samples.text_diff import Piece, word_diff

State = Assignment.State

COMPARED_FIELDS = (
    "task",
    "answer",
    "prompt",
    "explanation",
    "regions",
    "ask",
    "verbatim",
    "credit",
    "checklist",
)
FIELDS_IN_WORDS = {"ask": "task's question", "verbatim": "question"}
DECISIONS_IN_WORDS = {
    "approve": "approved",
    "request_changes": "requested changes",
    "reject": "rejected",
    "keep": "kept",
    "refine": "refined",
    "remove": "removed",
    "correct": "audited it as correct",
    "wrong": "audited it as wrong",
}


@dataclass(frozen=True)
class Event:
    """One line of a sample's history."""

    at: datetime
    who: str
    what: str
    revision: Revision
    comment: str = ""
    marks: list[str] = field(default_factory=list)
    changes: dict[str, list[Piece]] = field(default_factory=dict)
    replaced_images_of: Revision | None = None
    is_edit: bool = False
    box: list[float] = field(default_factory=list)  # where a false answer saw the error
    source: str = ""  # the file that an imported vote came from


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or value == []:
        return ""
    if isinstance(value, list) and isinstance(value[0], str):
        return "\n".join(value)
    return str(value).lower()


def _changes(before: Revision, after: Revision) -> dict[str, list[Piece]]:
    changes = {}
    for name in COMPARED_FIELDS:
        old = getattr(before, name)
        new = getattr(after, name)
        if old != new:
            changes[FIELDS_IN_WORDS.get(name, name)] = word_diff(_as_text(old), _as_text(new))
    return changes


def _revision_event(before: Revision | None, revision: Revision) -> Event:
    who = name_of(revision.author)
    if before is None:
        return Event(revision.created_at, who, "wrote revision 1", revision, revision.note, is_edit=True)
    return Event(
        revision.created_at,
        who,
        f"made revision {revision.number}",
        revision,
        revision.note,
        is_edit=True,
        changes=_changes(before, revision),
        replaced_images_of=before if before.images != revision.images else None,
    )


def _revisions_and_undoings(sample: Sample) -> Iterator[Event]:
    """Each revision is compared with the one that it replaced, which is never an undone one."""
    undoings = UndoneRevision.objects.filter(revision__sample=sample).select_related("back_to")
    by_revision = {undoing.revision_id: undoing for undoing in undoings}
    previous = None
    for revision in sample.revisions.select_related("author").order_by("number"):
        made = _revision_event(previous, revision)
        if undoing := by_revision.get(revision.pk):
            previous = undoing.back_to
            what = f"undid revision {revision.number}, and went back to revision {previous.number}"
            yield replace(made, marks=["undone"])
            yield Event(undoing.created_at, made.who, what, previous)
        else:
            previous = revision
            yield made


def remark(decided: Assignment) -> str:
    """A reviewer's or rechecker's comment, after the checks that the sample failed."""
    failures = [FAILURES[check] for check in decided.failed_checks]
    return " ".join([*failures, decided.comment]).strip()


def _decision_event(decided: Assignment, sample: Sample, *, name_voters: bool) -> Event:
    is_vote = decided.queue == Stage.EVALUATION
    who = decided.member.user.username if name_voters or not is_vote else "An evaluator"
    if decided.state == State.SKIPPED:
        what = f"skipped it in {decided.queue}"
    elif is_vote:
        what = f"voted {str(decided.answer).lower()}"
    elif decided.decision == "label":
        what = f"labelled it {str(decided.answer).lower()}"
    else:
        what = DECISIONS_IN_WORDS[decided.decision]
    right_answer = decided.revision.answer
    if right_answer is None and decided.stage == GOLD:
        right_answer = sample.label
    possible_marks = {
        "missed": is_vote and _differ(decided.answer, right_answer),
        "gold, not a vote": decided.stage == GOLD,
        "ambiguous": decided.ambiguous,
        "repeat voter": decided.repeat,
        "simulated": decided.simulated,
        "void": decided.state == State.VOID,
        "earlier revision": decided.revision_id != sample.revision_id,
    }
    at = decided.decided_at or decided.leased_at
    marks = [mark for mark, applies in possible_marks.items() if applies]
    return Event(at, who, what, decided.revision, remark(decided), marks, box=decided.box)


def _differ(answer: bool | None, right_answer: bool | None) -> bool:
    return answer is not None and right_answer is not None and answer != right_answer


def _imported_vote_event(vote: ImportedVote, sample: Sample, *, name_voters: bool) -> Event:
    answer = str(vote.answer).lower()
    what = f"voted {answer}"
    if vote.given and vote.given.lower() != answer:
        what += f' (as "{vote.given}")'
    possible_marks = {
        "imported": True,
        "missed": _differ(vote.answer, vote.revision.answer),
        "void": vote.void,
        "earlier revision": vote.revision_id != sample.revision_id,
    }
    marks = [mark for mark, applies in possible_marks.items() if applies]
    who = vote.voter if name_voters else "A voter"
    return Event(
        vote.imported_at, who, what, vote.revision, vote.comment, marks, box=vote.box, source=vote.source
    )


def _decisions_and_moves(sample: Sample, *, name_voters: bool) -> Iterator[Event]:
    decided = sample.assignments.filter(state__in=[State.DONE, State.SKIPPED, State.VOID])
    for decision in decided.select_related("member__user", "revision"):
        yield _decision_event(decision, sample, name_voters=name_voters)
    for move in sample.moves.select_related("by", "revision"):
        what = "removed it" if move.stage == Stage.REMOVED else f"sent it to {move.stage}"
        yield Event(move.created_at, name_of(move.by), what, move.revision, move.comment)


def _newest_first(found: list[Event]) -> list[Event]:
    return sorted(found, key=lambda event: event.at, reverse=True)


def events(sample: Sample, *, name_voters: bool) -> list[Event]:
    """The sample's whole history, newest first."""
    found = list(_revisions_and_undoings(sample))
    found.extend(_decisions_and_moves(sample, name_voters=name_voters))
    for vote in sample.imported_votes.prefetch_related("revision").order_by("voter"):
        found.append(_imported_vote_event(vote, sample, name_voters=name_voters))
    return _newest_first(found)


def counting_boxes(found: list[Event]) -> list[list[float]]:
    """The boxes that were drawn on the current revision, by people whose answers still count."""
    return [event.box for event in found if event.box and not {"void", "earlier revision"} & {*event.marks}]


def labeller(sample: Sample) -> str | None:
    """The rechecker who last gave or kept the sample's label. None if votes gave it, or it has none."""
    if sample.label is None:
        return None
    rechecks = sample.assignments.filter(stage=Stage.RECHECK, state=State.DONE, revision=sample.revision_id)
    labelled = rechecks.exclude(answer=None).order_by("-round")
    return labelled.values_list("member__user__username", flat=True).first()


class RemarkJson(TypedDict):
    who: str
    what: str
    comment: str


class EventJson(RemarkJson):
    at: str
    revision: int
    marks: list[str]
    changes: dict[str, list[Piece]]  # by field
    provenance: list[dict[str, Any]]  # each tool records its own keys
    images_changed: bool
    box: list[float] | None  # x1, y1, x2, y2 in pixels of the first image
    source: str | None  # the file that an imported vote came from


def describe(event: Event) -> EventJson:
    return {
        "at": event.at.isoformat(),
        "revision": event.revision.number,
        "who": event.who,
        "what": event.what,
        "comment": event.comment,
        "marks": event.marks,
        "changes": event.changes,
        "provenance": event.revision.provenance if event.is_edit else [],
        "images_changed": event.replaced_images_of is not None,
        "box": event.box or None,
        "source": event.source or None,
    }


def comments(sample: Sample) -> list[RemarkJson]:
    """What reviewers, recheckers and admins have written about the sample, newest first."""
    written = [event for event in _decisions_and_moves(sample, name_voters=False) if event.comment]
    return [
        {"who": event.who, "what": event.what, "comment": event.comment} for event in _newest_first(written)
    ]
