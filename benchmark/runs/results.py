"""Scoring a run from its stored replies. Nothing here asks a model."""

import math
from collections.abc import Mapping
from typing import Any, NotRequired

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet, Sum, Value
from typing_extensions import TypedDict

from annotation.samples import bulk_import
from benchmark.models import Judgement, Outcome, Reply, Run
from benchmark.scoring import metrics, regions, scores
from benchmark.scoring.metrics import Mark, Repeat
from inference import chat
from inference.calling import costs
from inference.spec import Spec
from viver import discover
from viver.figures import Basis, BasisJson, Gap

NO_REPLY, RIGHT, WRONG, UNPARSED = range(4)  # the bytes of `Run.marks`
MAX_CAUSES = 5


class TokensJson(TypedDict):
    """The sums of the counts that the server gave. Null if it gave none."""

    input: int | None
    output: int | None


class UsageJson(TypedDict):
    tokens: TokensJson
    cost: float | None


class ModelBasedScoreJson(scores.SummaryJson, UsageJson):
    unparsed: int
    errors: int  # samples that lack a reply or the judge's decision
    basis: NotRequired[BasisJson]  # Scores of 0.2 lack it.
    complete: bool
    judge: str
    judge_unparsed: int  # samples on which the judge was asked, and gave no decision
    # False samples with no explanation to compare, whose verdict alone counts. Scores of 0.2 lack the key.
    unexplained: NotRequired[int]
    model_based: None


class RunScoreJson(scores.RuleBasedScoreJson, UsageJson):
    run: int
    reply_style: str
    seconds: float | None
    reduced: NotRequired[int]  # samples with an image that was sent smaller. Scores of 0.2 lack the key.
    threshold: NotRequired[float | None]
    trial: NotRequired[bool]
    model_based: ModelBasedScoreJson | None


@transaction.atomic
def update(run: Run) -> RunScoreJson:
    """Score the run, and store the score with what the leaderboard needs."""
    by_position = marks_of(run)
    marks = list(by_position.values())
    judge = run.judge_spec
    measured = scores.measure(marks, judged=judge is not None)
    model_based = _model_based(run, judge, marks, measured) if judge else None
    errors = run.size - len(marks)
    spec = run.spec
    score: RunScoreJson = {
        "run": run.pk,
        **scores.score(
            marks, measured, errors=errors, parser=run.parser, tasks=run.release.balance, method=spec.score
        ),
        "model_based": model_based,
        "reply_style": run.settings["reply_style"],
        **_usage(run.replies.all(), spec, F("calls")),
        "seconds": run.replies.aggregate(seconds=Sum("seconds"))["seconds"],
        "reduced": run.replies.exclude(reduced_to="").count(),
        "threshold": spec.threshold,
        "trial": run.trial is not None,
    }
    run.score = score
    run.complete = score["complete"]
    run.marks = _packed(by_position, run.release.size)
    run.save(update_fields=["score", "complete", "marks"])
    run.outcomes.all().delete()
    for metric, tasks in measured.items():
        complete = score["complete"]
        if model_based and metric == metrics.MODEL_BASED.slug:
            complete = model_based["complete"]
        Outcome.of(run, metric, tasks, complete=complete).save()
    return score


def marks_of(run: Run) -> dict[int, Mark]:
    """By position, in order, so that two complete runs list their clusters alike."""
    gave_boxes = run.replies.exclude(regions=[]).exists()
    rows = run.replies.order_by("entry__position").values(
        "verdict",
        "regions",
        "score",
        "repeats",
        position=F("entry__position"),
        task=F("entry__task"),
        truth=F("entry__answer"),
        pair=F("entry__pair"),
        images=F("entry__images"),
        labelled_regions=F("entry__regions"),
        lacks_reference=Q(entry__explanation=""),
        lacks_explanation=Q(explanation=""),
        decision=F("judgement__consistent"),
    )
    without_verdict = run.replies.filter(verdict=None).annotate(position=F("entry__position"))
    gaps = {reply.position: reply.said.gap for reply in without_verdict.iterator(bulk_import.CHUNK)}
    marks = {}
    for row in rows.iterator():
        iou = None
        if gave_boxes and row["labelled_regions"] and not row["truth"]:
            iou = regions.iou(row["regions"] if row["verdict"] is False else [], row["labelled_regions"])
        marks[row["position"]] = Mark(
            task=row["task"],
            truth=row["truth"],
            verdict=row["verdict"],
            pair=row["pair"],
            consistent=_is_consistent(row),
            iou=iou,
            images=metrics.image_cluster(row["task"], row["images"]),
            gap=gaps.get(row["position"], Gap.UNREADABLE),
            score=None if row["verdict"] is None else row["score"],
            repeats=tuple(Repeat(each["verdict"], chat.Reply(**each["said"]).gap) for each in row["repeats"]),
        )
    return marks


def _is_consistent(row: Mapping[str, Any]) -> bool | None:
    """Whether a reply's explanation stands, or None while the judge has yet to decide."""
    if row["lacks_reference"]:  # nothing can be compared, so the verdict alone counts
        return True
    if row["lacks_explanation"]:
        return False
    decision: bool | None = row["decision"]
    return decision


def _packed(by_position: dict[int, Mark], size: int) -> bytes:
    packed = bytearray(size)  # each byte starts as NO_REPLY
    for position, mark in by_position.items():
        if mark.verdict is None:
            packed[position] = UNPARSED
        elif mark.is_right:
            packed[position] = RIGHT
        else:
            packed[position] = WRONG
    return bytes(packed)


def _usage(calls: QuerySet[Reply] | QuerySet[Judgement], spec: Spec, per_row: F | Value) -> UsageJson:
    """The cost is unknown if the model has no prices, or if there were no calls."""
    tokens = calls.aggregate(input=Sum("input_tokens"), output=Sum("output_tokens"))
    counts = calls.values_list("input_tokens", "output_tokens", per_row).iterator()
    of_calls = [costs.of_call(spec, *counted) for counted in counts]
    known = [cost for cost in of_calls if cost is not None]
    return {
        "tokens": {"input": tokens["input"], "output": tokens["output"]},
        "cost": math.fsum(known) if known else None,
    }


def _model_based(
    run: Run, judge: Spec, marks: list[Mark], measured: scores.Measurements
) -> ModelBasedScoreJson:
    judgements = Judgement.objects.filter(pk__in=run.replies.values("judgement"))
    marks = [mark._replace(repeats=()) for mark in marks]
    decided = [mark for mark in marks if not mark.awaits_judge]
    errors = run.size - len(decided)
    undecided = run.replies.exclude(judgement=None).filter(judgement__consistent=None)
    by_judge = Basis.count("sample", map(Gap, undecided.values_list("judgement__gap", flat=True)))
    basis = scores.count_gaps(decided, errors - by_judge.total) + by_judge
    return {
        **scores.summary(measured.get(metrics.MODEL_BASED.slug, {})),
        "unparsed": scores.count_unparsed(marks),
        "errors": errors,
        "basis": basis.as_json(),
        "complete": not errors,
        "judge": run.judge,
        "judge_unparsed": by_judge.total,
        "unexplained": run.entries.filter(answer=False, explanation="").count(),
        **_usage(judgements, judge, Value(1)),
        "model_based": None,
    }


def unparsed_causes(run: Run) -> list[tuple[str, int]]:
    """The commonest reasons why replies had no verdict, each with its count."""
    causes = run.replies.filter(verdict=None).values("problem").annotate(count=Count("pk"))
    return list(causes.order_by("-count").values_list("problem", "count")[:MAX_CAUSES])


def note_contamination(run: Run) -> None:
    """Record how much of the release the run's model was trained on, as far as Viver knows its training."""
    if run.origin == Run.Origin.MEASURED:
        records = discover("contamination")
        run.trained_on = sum(record.samples_seen(run.spec.model, run.release) for record in records)
        run.save(update_fields=["trained_on"])
