"""Finding a person's assignment, and recording their decision on it."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from annotation.models import AUDIT, GOLD, Assignment, Dataset, Member, Sample, Stage
from annotation.quality import batch_audits, decided_batches
from annotation.queues import assigning, decisions, eligibility, fast_vote, leases
from annotation.queues.decisions import Decision, Recheck, Review, Vote
from annotation.samples import authoring, stages
from annotation.team import seen_answers
from viver.database import prepared_sql
from viver.errors import Conflict, NotAllowed, NotFound, ViverError
from viver.models import User

State = Assignment.State


_MEMBER = prepared_sql.Columns(Member, "m")
_DATASET = prepared_sql.Columns(Dataset, "d")
_SAMPLE = prepared_sql.Columns(Sample, "s")
# Every vote begins with this query, so it is prepared SQL.
_FIND = f"""
SELECT {leases.ASSIGNMENT}, {_MEMBER}, {_DATASET}, {_SAMPLE}
FROM annotation_assignment a
JOIN annotation_member m ON m.id = a.member_id
JOIN annotation_dataset d ON d.id = m.dataset_id
JOIN annotation_sample s ON s.id = a.sample_id
WHERE a.id = %(id)s
"""


def _load(assignment_id: UUID) -> Assignment | None:
    rows = prepared_sql.run(_FIND, id=assignment_id)
    if not rows:
        return None
    columns = iter(rows[0])
    assignment = leases.ASSIGNMENT.take(columns)
    assignment.member = _MEMBER.take(columns)
    assignment.member.dataset = _DATASET.take(columns)
    assignment.sample = _SAMPLE.take(columns)
    return assignment


def find(user: User, assignment_id: UUID) -> Assignment:
    """One of the person's own assignments. Other people's do not exist for them."""
    assignment = _load(assignment_id)
    if assignment is None or assignment.member.user_id != user.pk:
        raise NotFound("You have no such assignment. Reload the page.")
    if not assignment.member.roles:
        raise NotAllowed("You are no longer a member of this dataset. Ask an admin to add you again.")
    assigning.require_role(assignment.member, assignment.queue)
    assignment.member.user = user
    return assignment


def lock(assignment: Assignment) -> Sample:
    """Lock the member and the pair, read the assignment afresh, and return its sample as it is now."""
    leases.lock(assignment.member, [assignment.sample.pair_id])
    assignment.refresh_from_db(fields=["state", "round", "body_digest", "decided_at", "decision"])
    return stages.lock(assignment.sample)


def require_seat(assignment: Assignment, sample: Sample) -> None:
    """Refuse unless the assignment holds a seat, or can take a free one on the revision it showed."""
    has_seat = assignment.state == State.LEASED or sample.seats > 0 or assignment.stage == GOLD
    if assignment.round != sample.round or not has_seat:
        if news := decided_batches.news(assignment):
            raise Conflict(news["message"])
        raise Conflict("This sample changed, or went to someone else, after it was given to you.")
    if not eligibility.may_decide(assignment.member, sample, assignment.stage):
        raise Conflict("You have had another part in this pair since it was given to you.")
    is_review = assignment.stage == Stage.REVIEW
    if is_review and Sample.objects.filter(eligibility.held_from(assignment.member), pk=sample.pk).exists():
        raise Conflict("Someone is editing this pair in the studio. It comes back when they have finished.")


def submit(assignment: Assignment, body: object, *, simulated: bool = False) -> None:
    """Record a decision and move the sample on. The same decision again changes nothing."""
    decision = decisions.read(assignment.queue, body)
    digest = decisions.digest(decision)
    if isinstance(decision, Vote):
        if decision.failed:
            decision.comment = decisions.reason_of(decision, assignment.revision.checklist)
        _fill_in(assignment, decision, digest, simulated)
        if fast_vote.cast(assignment):
            return
    _record(assignment, decision, digest, simulated)
    if assignment.stage == AUDIT and assignment.sample.batch:
        # This has a transaction of its own, because it locks every pair of the batch.
        batch_audits.conclude(assignment.sample.batch)


@transaction.atomic
def _record(assignment: Assignment, decision: Decision, digest: str, simulated: bool) -> None:
    sample = lock(assignment)
    if assignment.state in (State.DONE, State.VOID):
        if digest != assignment.body_digest:
            raise Conflict("You have already answered this differently. Undo that first.")
        return
    if assignment.state == State.SKIPPED:
        raise Conflict("You skipped this sample. Undo that first.")
    require_seat(assignment, sample)

    _fill_in(assignment, decision, digest, simulated)
    _apply(decision, assignment, sample)
    assignment.save()
    # This decision rests on the move that brought the sample here, so that move can no longer be undone.
    sample.reopenable = False
    stages.settle(sample)


def _fill_in(assignment: Assignment, decision: Decision, digest: str, simulated: bool) -> None:
    assignment.state = State.DONE
    assignment.decided_at = timezone.now()
    assignment.body_digest = digest
    assignment.simulated = simulated
    elapsed = (assignment.decided_at - assignment.leased_at).total_seconds()
    assignment.seconds = round(elapsed, 3) if decision.seconds is None else decision.seconds
    assignment.comment = decision.comment or ""
    if isinstance(decision, Vote | Recheck):
        assignment.box = decision.box or []
    if isinstance(decision, Vote):
        assignment.answer = decision.answer
        assignment.ambiguous = decision.ambiguous


def _apply(decision: Decision, assignment: Assignment, sample: Sample) -> None:
    member = assignment.member
    if isinstance(decision, Vote):
        if member.placed != Member.Placed.FIXED:
            member.placed = Member.Placed.FIXED
            member.save(update_fields=["placed"])
        return
    assignment.decision = decision.decision
    if isinstance(decision, Review):
        assignment.failed_checks = decision.checks.failed
        seen_answers.note(member.user_id, [sample.pair_id], reviewed=True)
    elif isinstance(decision, Recheck):
        seen_answers.note(member.user_id, [sample.pair_id], rechecked=True)
        if decision.decision == "refine":
            content = authoring.changed_content(sample, decision.changed_fields())
            authoring.add_revision(sample, content, by=member.user, note=assignment.comment)
        elif decision.decision in ("keep", "label"):
            assignment.answer = _label_given(decision, sample)


def _label_given(recheck: Recheck, sample: Sample) -> bool | None:
    """The label that the rechecker stands behind. A sample with its author's answer takes none."""
    if sample.revision.answer is not None:
        if recheck.answer not in (None, sample.revision.answer):
            raise ViverError("This sample has its author's answer. Refine it to change that, or remove it.")
        return None
    label = recheck.answer if recheck.decision == "label" else sample.label
    if label is None:
        raise ViverError("This sample has no answer to keep. Label it true or false, or remove it.")
    return label
