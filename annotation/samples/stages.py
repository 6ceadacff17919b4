"""How a sample moves: draft, review, evaluation, recheck, and then accepted or removed.

Functions that take a sample expect it from `lock`, inside the same transaction.
"""

from collections.abc import Iterator
from operator import attrgetter
from uuid import UUID

from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.models import FINISHED, NO_GROUP, Assignment, Dataset, Pair, Sample, Stage
from annotation.pairs import guard
from annotation.queues import eligibility, image_sets
from annotation.team import groups
from annotation.votes.majority import majority
from annotation.votes.recheck_threshold import stage_after_votes, votes_wanted

State = Assignment.State

# Samples that nobody is asked about. `guard` is lenient with them, so it checks each one that comes back.
RESTING = (Stage.DRAFT, Stage.REMOVED)

# The decisions that move a sample by themselves. Approvals and votes must reach a quota first.
OUTCOMES = {
    "request_changes": Stage.DRAFT,
    "reject": Stage.REMOVED,
    "keep": Stage.ACCEPTED,
    "label": Stage.ACCEPTED,
    "refine": Stage.EVALUATION,
    "remove": Stage.REMOVED,
}


def lock_pair(pair_id: UUID) -> None:
    list(Pair.objects.select_for_update(no_key=True).filter(pk=pair_id).values_list("pk"))


def lock_pairs(samples: QuerySet[Sample]) -> None:
    """Lock the pairs of many samples at once, in the order of `lock_each`."""
    pairs = Pair.objects.filter(pk__in=samples.values("pair")).order_by("pk")
    list(pairs.select_for_update(no_key=True).values_list("pk"))


def lock(sample: Sample) -> Sample:
    """Take the pair's lock, and read the sample afresh."""
    lock_pair(sample.pair_id)
    return Sample.objects.select_related("dataset", "revision", "pair").get(pk=sample.pk)


def lock_each(samples: QuerySet[Sample]) -> Iterator[Sample]:
    """Lock many samples, always in one order so that two such loops cannot deadlock."""
    return map(lock, samples.select_related(None).only("pair").order_by("pair", "half").iterator())


def quota(dataset: Dataset, stage: str) -> int:
    """How many decisions a stage takes."""
    quotas = {"review": dataset.reviews, "evaluation": dataset.votes, "recheck": 1}
    return quotas.get(stage, 0)


def first_open_stage(dataset: Dataset, stage: str) -> str:
    """Where a sample that is sent to `stage` lands. A policy with no reviews passes review over."""
    if stage == Stage.REVIEW and not dataset.reviews:
        return Stage.EVALUATION
    return stage


def counting_votes() -> QuerySet[Assignment]:
    """Votes on current revisions. The others stay in the history and count for nothing."""
    return Assignment.objects.filter(stage=Stage.EVALUATION, state=State.DONE, revision=F("sample__revision"))


def recount(sample: Sample) -> list[Assignment]:
    """Refresh the sample's tallies, label and seats, unsaved. Returns the decisions of its round."""
    assignments = list(sample.assignments.all())
    _recount_votes(sample, assignments)
    sample.label = _label(sample, assignments)
    sample.misses = _misses(sample)
    sample.image_set = image_sets.number_of(sample)
    this_round = [each for each in assignments if each.round == sample.round]
    decided = [each for each in this_round if each.state == State.DONE]
    leased = [each for each in this_round if each.state == State.LEASED]
    seats = max(0, _decisions_wanted(sample, decided) - len(leased))
    if seats > sample.seats:
        return_to_pool(sample)
    sample.seats = seats
    return decided


def _recount_votes(sample: Sample, assignments: list[Assignment]) -> None:
    """Set the tallies of the current revision. Imported votes count like any others."""
    all_votes = [each for each in assignments if each.stage == Stage.EVALUATION and each.state == State.DONE]
    votes = [vote for vote in all_votes if vote.revision_id == sample.revision_id]
    skips = [each for each in assignments if each.state == State.SKIPPED]
    imported = sample.imported_votes.filter(revision=sample.revision_id, void=False)
    answers = [*(vote.answer for vote in votes), *imported.values_list("answer", flat=True)]
    sample.votes = len(answers)
    sample.true_votes = answers.count(True)
    sample.flags = sum(vote.ambiguous for vote in votes)
    sample.skips = sum(skip.revision_id == sample.revision_id for skip in skips)
    sample.revoting = len(all_votes) > len(votes)


def _recheckers_label(sample: Sample, assignments: list[Assignment]) -> bool | None:
    """The last answer that a rechecker gave or kept for the current revision, if it has none of its own."""
    rechecks = [each for each in assignments if each.stage == Stage.RECHECK and each.state == State.DONE]
    labels = [each for each in rechecks if each.revision_id == sample.revision_id and each.answer is not None]
    return max(labels, key=attrgetter("round")).answer if labels else None


def _label(sample: Sample, assignments: list[Assignment]) -> bool | None:
    if sample.revision.answer is not None:
        return None
    rechecked = _recheckers_label(sample, assignments)
    if rechecked is not None:
        return rechecked
    if sample.keeps_outcome:
        return sample.label
    if sample.stage == Stage.EVALUATION:
        return None
    # An accepted sample or a gold item keeps its majority, however the settings have changed since.
    if sample.stage == Stage.ACCEPTED or sample.use or stage_after_votes(sample) == Stage.ACCEPTED:
        return majority(sample.true_votes, sample.votes)
    return None


def _misses(sample: Sample) -> int:
    """The votes against the sample's answer or label."""
    if sample.answer is None:
        return 0
    return sample.votes - sample.true_votes if sample.answer else sample.true_votes


def _decisions_wanted(sample: Sample, decided: list[Assignment]) -> int:
    """How many more decisions the sample needs at its stage."""
    if sample.is_batched:
        # A batch's sample takes one audit, once its batch's audit has begun.
        return 0 if sample.audit_place is None else 1 - len(decided)
    if sample.stage == Stage.EVALUATION and sample.is_set_aside:
        return 0
    if sample.stage == Stage.EVALUATION:
        answer = sample.revision.answer
        return votes_wanted(sample.dataset, answer, votes=sample.votes, true_votes=sample.true_votes)
    return quota(sample.dataset, sample.stage) - len(decided)


def return_to_pool(sample: Sample) -> None:
    """Have the sample drawn again, so that people who passed it in the line meet it once more."""
    sample.position = None
    sample.draw_order = image_sets.draw_order(sample) - sample.votes  # partly voted samples come first


def _destination(sample: Sample, decided: list[Assignment]) -> Stage | None:
    """The stage to which these decisions send the sample, if they are enough."""
    if sample.is_batched:  # it moves only with its whole batch
        return None
    if sample.stage == Stage.EVALUATION:
        return stage_after_votes(sample)
    for assignment in decided:
        if assignment.decision == "refine" and _has_too_few_voters(sample):
            return Stage.RECHECK
        if assignment.decision in OUTCOMES:
            return OUTCOMES[assignment.decision]
    if sample.stage == Stage.REVIEW and len(decided) >= sample.dataset.reviews:
        return Stage.EVALUATION
    return None


def _has_too_few_voters(sample: Sample) -> bool:
    """Whether a consensus team is too small to vote on this sample again, now that some have seen it."""
    dataset = sample.dataset
    return dataset.consensus and eligibility.count_possible_voters(sample) < dataset.votes


def settle(sample: Sample) -> None:
    """Save the sample's tallies, and move it on if its stage has the decisions that it needs."""
    decided = recount(sample)
    if destination := _destination(sample, decided):
        move(sample, destination, reopenable=True)
    else:
        sample.save()


def take_changed_votes(sample: Sample) -> None:
    """Recount a sample after votes were voided or imported, and move it as its votes now say.

    A rechecker's label does not rest on the votes, so a sample that has one stays where it is. Nor does
    an admin's word: the pair of a gold item or an example keeps its stages and labels while it is one.
    """
    sample.keeps_outcome = Sample.objects.filter(pair=sample.pair_id).exclude(use="").exists()
    if sample.keeps_outcome:
        sample.reopenable = False
        recount(sample)
        sample.save()
        return
    rests_on_votes = _recheckers_label(sample, list(sample.assignments.all())) is None
    if rests_on_votes and sample.stage in (Stage.RECHECK, Stage.ACCEPTED):
        move(sample, Stage.EVALUATION)
        return
    sample.reopenable = False
    decided = recount(sample)
    if destination := _destination(sample, decided):
        move(sample, destination)
    else:
        sample.save()


def take_imported_votes(sample: Sample) -> None:
    """Call it after `ImportedVote` rows of the sample have changed."""
    if sample.stage == Stage.EVALUATION:
        # There may now be fewer seats than leases. A late answer still counts if a seat is free.
        end_leases(sample.assignments.all())
    take_changed_votes(sample)
    if sample.stage == Stage.EVALUATION and _is_imported_tie(sample):
        move(sample, Stage.RECHECK)


def _is_imported_tie(sample: Sample) -> bool:
    """Voting in the other tool is over, so its tie goes to recheck even with fewer votes than the quota."""
    is_tied = sample.revision.answer is None and sample.votes == 2 * sample.true_votes
    return is_tied and sample.revision.imported_votes.filter(void=False).count() == sample.votes > 0


def begin_round(sample: Sample, stage: str) -> None:
    """End the open leases and put the sample at `stage`, unsaved."""
    end_leases(sample.assignments.all())
    if sample.stage in FINISHED:
        # Its answer is in doubt again, so it stops being a gold item or an example.
        sample.use = ""
        if stage not in FINISHED:
            # So does its twin, which would give away the answer of a sample that may get votes.
            Sample.objects.filter(pair=sample.pair_id).exclude(use="").update(use="")
    sample.keeps_outcome = False
    sample.stage = stage
    sample.round += 1
    sample.entered_at = timezone.now()
    sample.seats = 0
    sample.reopenable = False


def move(sample: Sample, stage: str, *, reopenable: bool = False) -> None:
    """Put the sample at `stage` and save it. With `reopenable`, an undo may take the move back."""
    stage = first_open_stage(sample.dataset, stage)
    comes_back = sample.stage in RESTING and stage != Stage.REMOVED
    if comes_back and stage != Stage.DRAFT:
        guard.require_finished(sample)
    begin_round(sample, stage)
    sample.reopenable = reopenable
    recount(sample)
    if stage == Stage.ACCEPTED and sample.answer is None:
        # A new revision has none of the votes that labelled the old one.
        move(sample, Stage.EVALUATION)
        return
    if stage == Stage.EVALUATION:
        # Evaluation is passed over if this revision has its votes already, or the policy takes none.
        if later_stage := stage_after_votes(sample):
            sample.stage = later_stage
            recount(sample)
        elif sample.dataset.consensus:
            sample.group = NO_GROUP
        elif not sample.group:
            halves = [half for half in (sample, sample.twin) if half]
            groups.assign_samples(sample.dataset, [halves])
    sample.save()
    if comes_back:
        guard.check([sample.pair_id])


def end_leases(assignments: QuerySet[Assignment]) -> int:
    return assignments.filter(state=State.LEASED).update(state=State.LAPSED)


def seal(samples: QuerySet[Sample]) -> None:
    """Make the decisions behind these samples final, because something now rests on them."""
    locked = Pair.objects.filter(pk__in=samples.values("pair")).order_by("pk").select_for_update(no_key=True)
    Sample.objects.filter(pk__in=samples.values("pk"), pair__in=locked.values("pk")).update(reopenable=False)
