"""One person's standing in one queue, and why it is empty when it is."""

from django.db.models import Exists, OuterRef, Q
from typing_extensions import TypedDict

from annotation.models import AUDIT, QUEUE_ROLES, Assignment, Dataset, Member, Role, Stage, stages_of
from annotation.quality import decided_batches
from annotation.queues import assigning, eligibility, skipping, undoing, voting_order
from viver.text import counted

State = Assignment.State

STAGE_BEFORE = {"review": Stage.DRAFT, "evaluation": Stage.REVIEW, "recheck": Stage.EVALUATION}
WHY_BARRED = {
    "review": "you have had another part in the pair, or it needs your blind vote",
    "evaluation": "you have been shown the answer, or the other half of the pair",
    "recheck": "you have had another part in the pair",
    "audit": "you have had another part in the pair",
}


class QueueJson(TypedDict):
    stage: str
    waiting: int
    done: int
    skipped: int
    last: str | None  # the id of the last assignment that the person decided
    reason: str | None  # why the queue is empty, if it is


def queues_of(member: Member) -> list[str]:
    return [stage for stage, role in QUEUE_ROLES.items() if role in member.roles]


def waiting(member: Member, stage: str) -> int:
    """What the person holds or could lease now."""
    assigning.end_expired(member.dataset_id)
    count = assigning.held(member, stage).count() + eligibility.waiting(member, stage).count()
    if stage == Stage.EVALUATION:
        count += voting_order.repeatable(member).exclude(eligibility.open_to(member, stage)).count()
    return count


def describe(member: Member, stage: str) -> QueueJson:
    assigning.require_role(member, stage)
    left = waiting(member, stage)
    last = undoing.last_decided(member, stage)
    return {
        "stage": stage,
        "waiting": left,
        "done": member.assignments.filter(stage__in=stages_of(stage), state=State.DONE).count(),
        "skipped": skipping.skipped(member, stage).count(),
        "last": str(last.pk) if last else None,
        "reason": None if left else why_empty(member, stage),
    }


def why_empty(member: Member, stage: str) -> str:
    dataset = member.dataset
    if stage == AUDIT:
        return _why_no_audits(member)
    if stage == Stage.EVALUATION and not dataset.votes:
        return "This dataset takes no blind votes: a sample is accepted when it is approved."
    if stage == Stage.REVIEW and not dataset.reviews:
        return "This dataset has no review: its samples go straight to the evaluators."
    if stage == Stage.RECHECK and member.is_blind:  # a count would tell them how their votes went
        if dataset.consensus and dataset.self_review:
            return "Nothing in recheck is open to you. A sample comes here when its votes do not settle it."
        return "Nothing in recheck is open to you. You cannot recheck a pair that you wrote or voted on."
    reasons = _why_not_offered(member, stage)
    if reasons and stage == Stage.EVALUATION and dataset.consensus:
        reasons += _consensus_remedies(member)
    if stage == Stage.EVALUATION and (set_aside := dataset.count_set_aside()):
        reasons.append(
            f"A ranking did not draw the other {counted(set_aside, 'sample')}, so nobody gets them."
        )
    earlier = STAGE_BEFORE[stage]
    if earlier == Stage.REVIEW and not dataset.reviews:
        earlier = Stage.DRAFT
    if upstream := dataset.samples.filter(eligibility.at(earlier)).count():
        reasons.append(f"More may come from the {counted(upstream, 'sample')} still in {earlier}.")
    return " ".join(reasons) or f"No sample is waiting for {stage}."


def _why_no_audits(member: Member) -> str:
    reason = " ".join(_why_not_offered(member, AUDIT)) or "No batch is waiting for an audit."
    last = undoing.last_decided(member, AUDIT)
    news = decided_batches.news(last) if last else None
    return f"{news['message']} {reason}" if news else reason


def _consensus_remedies(member: Member) -> list[str]:
    """Lowering the votes does nothing for a person who may not vote, so it is not offered for that."""
    dataset = member.dataset
    here = dataset.samples.filter(eligibility.at(Stage.EVALUATION), is_set_aside=False)
    voted = Exists(member.assignments.filter(revision=OuterRef("revision"), state=State.DONE))
    seen = Exists(eligibility.involved([member.user_id], Q(shown_at__isnull=False)))
    if not here.filter(seen, ~voted).exists():
        return _too_few_evaluators(dataset)
    remedy = (
        "Exporting a sample or seeing it under Samples shows you those, and that cannot be taken back. "
        "Other people can still vote: whoever runs the dataset can invite them under Team"
    )
    if dataset.self_review:
        remedy += ", or select the samples under Samples and send them to recheck, where you can label them"
    return [f"{remedy}."]


def _too_few_evaluators(dataset: Dataset) -> list[str]:
    evaluators = eligibility.active(dataset, Role.EVALUATOR).count()
    if evaluators >= dataset.votes:
        return []
    return [
        f"A sample takes {dataset.votes} votes, and the dataset has {counted(evaluators, 'evaluator')}. "
        "Whoever runs it can invite more under Team, or lower the votes under Settings."
    ]


def _why_not_offered(member: Member, stage: str) -> list[str]:
    """A sentence for each reason why samples that are at this stage are not offered to the person."""
    here = member.dataset.samples.filter(eligibility.at(stage))
    if stage == AUDIT:
        here = here.exclude(audit_place=None)
    if stage == Stage.EVALUATION:
        here = here.filter(group=member.voting_group, is_set_aside=False)
    mine = member.assignments.filter(sample=OuterRef("pk"), revision=OuterRef("revision"), stage=stage)
    answered = Exists(mine.filter(state__in=[State.DONE, State.VOID]))
    skipped = skipping.skipped(member, stage).values("sample")
    rest = here.exclude(answered).exclude(pk__in=skipped)
    allowed = rest.filter(eligibility.open_to(member, stage, repeats=True))
    barred_count = rest.count() - allowed.count()
    being_edited = 0
    if stage == Stage.REVIEW:
        being_edited = allowed.filter(eligibility.held_from(member)).count()
        allowed = allowed.exclude(eligibility.held_from(member))
    barred = WHY_BARRED[stage]
    if stage == Stage.EVALUATION and member.dataset.consensus:
        barred = "you have been shown the answer, the votes or the meta, or the other half of the pair"
    counts = {
        "You skipped {}.": skipped.count(),
        "Other people have {} open now; what they leave comes back.": allowed.filter(seats=0).count(),
        "After a refinement, new voters get the first turn at {}.": allowed.filter(seats__gt=0).count(),
        f"You cannot take {{}}: {barred}.": barred_count,
        "Other people are editing {} in the studio.": being_edited,
        "Other people still have to answer {} that you have done.": here.filter(answered).count(),
    }
    return [sentence.format(counted(count, "sample")) for sentence, count in counts.items() if count]
