"""Gold items in the evaluation queue. They look like any other work, and their answers are not votes."""

import random

from django.db.models import Count, Exists, F, Q, QuerySet

from annotation import eligibility
from annotation.models import GOLD, Assignment, Dataset, Member, Sample, Stage, Use

State = Assignment.State

_random = random.SystemRandom()


def open_to(member: Member) -> QuerySet[Sample]:
    """The gold items that this person has not met, and whose twin and answer they have not seen."""
    bars = eligibility.wrong_person(member.dataset, Stage.EVALUATION) | eligibility.has_met()
    gold = Sample.objects.filter(dataset=member.dataset_id, use=Use.GOLD)
    return gold.exclude(Exists(eligibility.involved([member.user_id], bars)))


def draw(member: Member) -> Sample | None:
    """A gold item to give in place of the next sample, `gold_percent` of the time."""
    if _random.randrange(100) >= member.dataset.gold_percent:
        return None
    return open_to(member).order_by("?").first()


def scores(dataset: Dataset) -> dict[int, dict[str, int]]:
    """By member: how many they `answered`, and got `right`. An item that is no longer gold does not count."""
    answered = Assignment.objects.filter(
        sample__dataset=dataset,
        sample__use=Use.GOLD,
        revision=F("sample__revision"),
        stage=GOLD,
        state=State.DONE,
    )
    right = Count("pk", filter=Q(answer=F("revision__answer")))
    rows = answered.values_list("member").annotate(Count("pk"), right=right).order_by()
    return {member: {"answered": total, "right": hits} for member, total, hits in rows}
