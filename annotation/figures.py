"""The dashboard's numbers. Each is taken over the samples that the viewer may see."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Aggregate, Count, F, FloatField, Q, QuerySet

from annotation import browsing, gold, members
from annotation.agreement import krippendorff_alpha
from annotation.models import AUDIT, Assignment, Dataset, Sample, Stage
from annotation.tasks import TASKS

State = Assignment.State


class Median(Aggregate):
    function = "percentile_cont"
    template = "%(function)s(0.5) WITHIN GROUP (ORDER BY %(expressions)s)"
    output_field = FloatField()


@dataclass
class Tally:
    """Samples of one task, or of all. Removed ones count under `stages` and nowhere else."""

    stages: Counter[str] = field(default_factory=Counter)
    answers: Counter[bool] = field(default_factory=Counter)
    splits: list[tuple[int, int, int]] = field(default_factory=list)
    votes: int = 0
    misses: int = 0

    def add(self, stage: str, answer: bool, votes: int, misses: int, samples: int) -> None:
        self.stages[stage] += samples
        if stage != Stage.REMOVED:
            self.answers[answer] += samples
            self.votes += votes * samples
            self.misses += misses * samples
            hits = votes - misses
            self.splits.append((hits, misses, samples) if answer else (misses, hits, samples))

    def describe(self) -> dict[str, Any]:
        return {
            "stages": {stage: self.stages[stage] for stage in Stage.values},
            "true": self.answers[True],
            "false": self.answers[False],
            "votes": self.votes,
            "accuracy": 1 - self.misses / self.votes if self.votes else None,
            "alpha": krippendorff_alpha(self.splits),
        }


def by_task(samples: QuerySet[Sample]) -> dict[str, Any]:
    """Stages, balance, human accuracy and agreement: under `total`, and for each task present."""
    total, tallies = Tally(), {task: Tally() for task in TASKS}
    rows = samples.values_list("revision__task", "stage", "revision__answer", "votes", "misses")
    for task, *row in rows.annotate(Count("pk")).order_by():
        for tally in (total, tallies[task]):
            tally.add(*row)
    present = {task: tally.describe() for task, tally in tallies.items() if tally.stages}
    return {"total": total.describe(), "tasks": present}


def needing_attention(samples: QuerySet[Sample]) -> dict[str, int]:
    counts = {name: Count("pk", filter=condition) for name, condition in browsing.ATTENTION.items()}
    return samples.exclude(stage=Stage.REMOVED).aggregate(**counts)


def balance_around(samples: QuerySet[Sample], sample: Sample) -> dict[str, dict[str, int]]:
    """The true and false samples of this one's task: now, and if it were removed."""

    def count(chosen: QuerySet[Sample]) -> dict[str, int]:
        answers = dict(chosen.values_list("revision__answer").annotate(Count("pk")).order_by())
        return {"true": answers.get(True, 0), "false": answers.get(False, 0)}

    kept = samples.filter(revision__task=sample.revision.task).exclude(stage=Stage.REMOVED)
    return {"now": count(kept), "if_removed": count(kept.exclude(pk=sample.pk))}


def by_person(dataset: Dataset, samples: QuerySet[Sample]) -> list[dict[str, Any]]:
    """Each member's work. Accuracy is over their votes that count; pace is the median time a decision."""
    done = Q(state=State.DONE)
    counting = done & Q(stage=Stage.EVALUATION, revision=F("sample__revision"))
    rows = (
        Assignment.objects.filter(member__dataset=dataset, sample__in=samples.values("pk"))
        .values("member")
        .annotate(
            reviews=Count("pk", filter=done & Q(stage=Stage.REVIEW)),
            rechecks=Count("pk", filter=done & Q(stage=Stage.RECHECK)),
            audits=Count("pk", filter=done & Q(stage=AUDIT)),
            votes=Count("pk", filter=counting),
            right=Count("pk", filter=counting & Q(answer=F("revision__answer"))),
            skips=Count("pk", filter=Q(state=State.SKIPPED)),
            scripted=Count("pk", filter=done & Q(simulated=True)),
            pace=Median("seconds", filter=done),
        )
    )
    work: dict[int, dict[str, Any]] = {row["member"]: dict(row) for row in rows}
    authored = dict(samples.values_list("author").annotate(Count("pk")).order_by())
    tested, people = gold.scores(dataset), []
    for member in members.everyone(dataset):
        own = work.get(member.pk, {})
        people.append(
            {
                **members.describe(member),
                "authored": authored.get(member.user_id, 0),
                **{name: own.get(name, 0) for name in ("reviews", "votes", "rechecks", "audits", "skips")},
                "accuracy": own["right"] / own["votes"] if own.get("votes") else None,
                "gold": tested.get(member.pk, {"answered": 0, "right": 0}),
                "median_seconds": own.get("pace"),
                "simulated": bool(own.get("scripted")),
            }
        )
    return people


def has_simulated_votes(dataset: Dataset) -> bool:
    return Assignment.objects.filter(member__dataset=dataset, state=State.DONE, simulated=True).exists()
