"""Handing out work. A lease holds one of a sample's seats for a few minutes.

Locks are taken in the order member, pair, deck, and for one pair in each transaction.
"""

from datetime import datetime, timedelta
from typing import Literal

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation import eligibility, exposure, gold, line, stages
from annotation.models import AUDIT, GOLD, QUEUE_ROLES, Assignment, Member, Sample, Stage, stages_of
from viver.errors import NotAllowed, NotFound, ViverError

State = Assignment.State

Offer = tuple[Sample, Literal["fresh", "repeat", "gold"]]

MAX_AHEAD = 10


def require_role(member: Member, stage: str) -> None:
    if stage not in QUEUE_ROLES:
        raise NotFound(f"There is no such queue. The queues are: {', '.join(QUEUE_ROLES)}.")
    if QUEUE_ROLES[stage] not in member.roles:
        raise NotAllowed(f"The {stage} queue needs the {QUEUE_ROLES[stage]} role. An admin can give it.")


def check_ahead(ahead: int) -> int:
    if not 0 <= ahead <= MAX_AHEAD:
        raise ViverError(f"ahead must be a whole number from 0 to {MAX_AHEAD}.")
    return ahead


def held(member: Member, stage: str) -> QuerySet[Assignment]:
    return member.assignments.filter(stage__in=stages_of(stage), state=State.LEASED)


def lease_end(member: Member) -> datetime:
    return timezone.now() + timedelta(minutes=member.dataset.lease_minutes)


def next_assignments(member: Member, stage: str, *, ahead: int = 0) -> list[Assignment]:
    """The person's open assignment and up to `ahead` more, oldest first. Their leases are renewed."""
    require_role(member, stage)
    wanted = 1 + check_ahead(ahead)
    holding = held(member, stage).update(expires_at=lease_end(member))
    if holding < wanted:
        end_expired(member.dataset_id)
        while holding < wanted and (candidates := _candidates(member, stage)):
            holding = _lease_one(member, stage, candidates, wanted)
    return list(held(member, stage).select_related("revision").order_by("leased_at")[:wanted])


def _candidates(member: Member, stage: str) -> list[Offer]:
    """Samples to try, each with the terms on which this person would get it."""
    if stage != Stage.EVALUATION:
        order = ("batch_id", "audit_place") if stage == AUDIT else ("entered_at", "pair", "half")
        oldest = eligibility.waiting(member, stage).order_by(*order)
        return [(sample, "fresh") for sample in oldest[: line.LOOKAHEAD]]
    if fresh := line.upcoming(member):
        test = gold.draw(member)
        return [(test, "gold")] if test else [(sample, "fresh") for sample in fresh]
    return [(sample, "repeat") for sample in line.repeatable(member).order_by("draw_order")[: line.LOOKAHEAD]]


@transaction.atomic
def _lease_one(member: Member, stage: str, candidates: list[Offer], wanted: int) -> int:
    """Try to lease a candidate. Gives how many assignments the person then holds."""
    # The member's lock keeps two tabs from each taking work, and an admin from moving them meanwhile.
    locked = Member.objects.select_for_update(no_key=True)
    member.refresh_from_db(from_queryset=locked, fields=["roles", "group", "placed", "cursor"])
    holding = held(member, stage).count()
    if holding >= wanted:
        return holding
    free = (candidate for candidate in candidates if stages.lock_pair(candidate[0].pair_id, wait=False))
    # When others hold them all, wait: "no work" must never be a matter of timing.
    candidate, terms = next(free, None) or _wait_for(candidates[0])
    sample = _still_open(member, stage, terms).filter(pk=candidate.pk).first()
    if sample is None:
        return holding

    if terms != "gold":
        Sample.objects.filter(pk=sample.pk).update(seats=F("seats") - 1)
    lease = {"state": State.LEASED, "leased_at": timezone.now(), "expires_at": lease_end(member)}
    assignment = Assignment(
        member=member, sample=sample, revision_id=sample.revision_id, round=sample.round, **lease,
        stage=GOLD if terms == "gold" else stage, repeat=terms == "repeat" and _has_voted(member, sample),
    )  # fmt: skip
    # Someone whose lease lapsed gets the same assignment back, so a page left open still works.
    Assignment.objects.bulk_create(
        [assignment], update_conflicts=True, unique_fields=["sample", "round", "member"], update_fields=lease
    )
    if stage != Stage.EVALUATION:
        exposure.show(member.user, [sample.pair_id])
    else:
        exposure.note(member.user_id, [sample.pair_id], blind_half=sample)
        if member.placed == Member.Placed.AUTO:
            member.placed = Member.Placed.CHOSEN
            member.save(update_fields=["placed"])
    return holding + 1


def _still_open(member: Member, stage: str, terms: str) -> QuerySet[Sample]:
    if terms == "fresh":
        return eligibility.waiting(member, stage)
    return gold.open_to(member) if terms == "gold" else line.repeatable(member)


def _wait_for(candidate: Offer) -> Offer:
    stages.lock_pair(candidate[0].pair_id)
    return candidate


def _has_voted(member: Member, sample: Sample) -> bool:
    return member.assignments.filter(sample=sample, stage=Stage.EVALUATION, state=State.DONE).exists()


def give_back(assignments: QuerySet[Assignment]) -> int:
    """End these leases, so that others can take their seats."""
    ended = 0
    for assignment in (
        assignments.filter(state=State.LEASED).select_related("sample").order_by("sample__pair")
    ):
        with transaction.atomic():
            sample = stages.lock(assignment.sample)
            # Filtered again under the lock: it may have been renewed or answered since.
            if stages.end_leases(assignments.filter(pk=assignment.pk)):
                stages.settle(sample)
                ended += 1
    return ended


def end_expired(dataset_id: int) -> None:
    give_back(Assignment.objects.filter(member__dataset=dataset_id, expires_at__lt=timezone.now()))


def skipped(member: Member, stage: str) -> QuerySet[Assignment]:
    """The person's skips of samples that still wait at this stage."""
    return member.assignments.filter(
        stage__in=stages_of(stage), state=State.SKIPPED, round=F("sample__round")
    )


@transaction.atomic
def unskip(member: Member, stage: str) -> int:
    """Offer the person again what they skipped."""
    require_role(member, stage)
    restored = 0
    for sample in stages.lock_each(Sample.objects.filter(pk__in=skipped(member, stage).values("sample"))):
        restored += skipped(member, stage).filter(sample=sample).update(state=State.LAPSED)
        stages.return_to_pool(sample)
        stages.settle(sample)
    return restored
