"""Keeping samples out of the voters' queue, as a ranking does with those that it did not draw.

A sample that is set aside stays in evaluation with no seats, so imported votes can still settle it.
"""

from django.db.models import QuerySet

from annotation.models import Assignment, Dataset, Sample, Stage
from annotation.samples import stages
from annotation.votes.recheck_threshold import votes_wanted


def only(dataset: Dataset, chosen: QuerySet[Sample]) -> None:
    """Set these samples aside, and bring all others back. One whose voting has begun is left to finish."""
    returning = dataset.samples.filter(is_set_aside=True).exclude(pk__in=chosen)
    leaving = chosen.filter(is_set_aside=False, stage=Stage.EVALUATION, votes=0)
    stages.lock_pairs(returning | leaving)

    stages.end_leases(Assignment.objects.filter(sample__in=leaving))
    leaving.update(is_set_aside=True, seats=0)

    # Most have neither votes nor an answer, and one statement does for them all.
    untouched = returning.filter(stage=Stage.EVALUATION, votes=0, revision__answer=None)
    untouched.update(is_set_aside=False, seats=votes_wanted(dataset, None), position=None)
    for sample in stages.lock_each(returning):
        sample.is_set_aside = False
        stages.settle(sample)
