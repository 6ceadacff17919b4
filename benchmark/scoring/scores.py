"""A score, in the shape that commands and the API give."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from statistics import stdev
from typing import Any, NotRequired

from typing_extensions import TypedDict

from annotation.tasks import TASKS
from benchmark.scoring import graded, metrics, statistics
from benchmark.scoring.metrics import Mark, Measurement
from viver.figures import Basis, BasisJson, Figure, Gap

Measurements = dict[str, dict[str, Measurement]]  # by metric, then by task

EXTRAS = (metrics.PAIR_ACCURACY, metrics.TRUE_RECALL, metrics.FALSE_RECALL, metrics.REGION_IOU)


class MeansJson(TypedDict):
    overall: float | None  # the mean over the tasks present
    micro: float | None  # the mean over samples
    ci95: list[float] | None


class TaskScoreJson(TypedDict):
    correct: float
    total: float
    accuracy: float
    ci95: list[float]


class SummaryJson(MeansJson):
    tasks: dict[str, TaskScoreJson]


class RepeatsJson(TypedDict):
    count: int
    overalls: list[float]  # of each repeat
    sd: float  # their standard deviation
    changed: int  # samples on which the verdicts were not all the same
    majority: MeansJson


class RuleBasedScoreJson(SummaryJson):
    samples: int
    unparsed: int
    errors: int
    basis: NotRequired[BasisJson]  # the two counts above, by cause. Scores of 0.2 lack it.
    complete: bool
    parser: str
    missing_tasks: list[str]
    pair_accuracy: MeansJson | None
    true_recall: MeansJson | None
    false_recall: MeansJson | None
    region_iou: MeansJson | None
    # Scores of 0.2 lack the rest.
    auc: NotRequired[float | None]
    pair_order: NotRequired[float | None]
    graded: NotRequired[graded.GradedJson | None]
    repeats: NotRequired[RepeatsJson | None]


def measure(marks: Sequence[Mark], *, judged: bool = False) -> Measurements:
    """Every metric that has something to measure."""
    grouped = metrics.clusters(marks)
    measured = {}
    for metric in metrics.METRICS.values():
        if metric == metrics.MODEL_BASED and not judged:
            continue
        if by_task := metric.measure(grouped):
            measured[metric.slug] = by_task
    return measured


def _means(tasks: dict[str, Measurement]) -> MeansJson:
    if not tasks:
        return {"overall": None, "micro": None, "ci95": None}
    tallies = [task.tally for task in tasks.values()]
    estimate = statistics.estimate(tallies)
    return {
        "overall": estimate.value,
        "micro": sum(tally.credit for tally in tallies) / sum(tally.size for tally in tallies),
        "ci95": [estimate.low, estimate.high],
    }


def _task_score(tally: statistics.Tally) -> TaskScoreJson:
    estimate = statistics.estimate([tally])
    return {
        "correct": tally.credit,
        "total": tally.size,
        "accuracy": tally.mean,
        "ci95": [estimate.low, estimate.high],
    }


def summary(tasks: dict[str, Measurement]) -> SummaryJson:
    """One metric's means, and its score on each task."""
    return {**_means(tasks), "tasks": {slug: _task_score(task.tally) for slug, task in tasks.items()}}


def count_unparsed(marks: Sequence[Mark]) -> int:
    return sum(1 for mark in marks for asked in mark.askings if asked.verdict is None)


def count_gaps(marks: Sequence[Mark], errors: int) -> Basis:
    """With repeats, it counts each asking."""
    times = len(marks[0].askings) if marks else 1
    gaps = Counter(asked.gap for mark in marks for asked in mark.askings if asked.verdict is None)
    gaps[Gap.FAILED] += errors * times
    return Basis("sample" if times == 1 else "call", (len(marks) + errors) * times, gaps)


def _repeats(marks: Sequence[Mark]) -> RepeatsJson | None:
    if not (marks and marks[0].repeats):
        return None

    def accuracy(of: Sequence[Mark]) -> MeansJson:
        return _means(metrics.RULE_BASED.measure(metrics.clusters(of)))

    by_repeat = zip(*(mark.askings for mark in marks), strict=True)
    overalls = [accuracy(asked)["overall"] or 0.0 for asked in by_repeat]
    return {
        "count": len(overalls),
        "overalls": overalls,
        "sd": stdev(overalls),
        "changed": sum(len({repeat.verdict for repeat in mark.repeats}) > 1 for mark in marks),
        "majority": accuracy([mark._replace(repeats=()) for mark in marks]),
    }


def basis_of(score: Mapping[str, Any], metric: metrics.Metric = metrics.RULE_BASED) -> Basis:
    """What a stored score's figures rest on. Version 0.2 counted what they lack, but not why."""
    part = score["model_based"] if metric == metrics.MODEL_BASED else score
    if "basis" in part:
        return Basis.from_json(part["basis"])
    unreadable = part["unparsed"] + part.get("judge_unparsed", 0)
    return Basis(
        "sample", score["samples"], Counter({Gap.FAILED: part["errors"], Gap.UNREADABLE: unreadable})
    )


def overall(score: Mapping[str, Any], metric: metrics.Metric = metrics.RULE_BASED) -> Figure:
    """A stored score's mean over tasks, as it may be shown."""
    part = score if metric == metrics.RULE_BASED else score[metric.key]
    ci95 = (part["ci95"][0], part["ci95"][1]) if part["ci95"] else None
    return Figure(part["overall"], basis_of(score, metric), ci95)


def _missing_tasks(asked: Collection[str], scored: Collection[str]) -> list[str]:
    """A score on any of the paper's tasks may be set beside the paper's, so it names all that it lacks."""
    expected = set(asked)
    if not expected.isdisjoint(TASKS):
        expected.update(TASKS)
    return metrics.in_order(expected.difference(scored))


def score(
    marks: Sequence[Mark],
    measured: Measurements,
    *,
    errors: int,
    parser: str,
    tasks: Collection[str] = (),
    method: str = "none",
) -> RuleBasedScoreJson:
    """`errors` counts samples without a reply, which are in no denominator. `tasks` includes theirs.

    `method` is how the model was asked to score its verdicts.
    """

    def means_of(metric: metrics.Metric) -> MeansJson | None:
        return _means(measured[metric.slug]) if metric.slug in measured else None

    rule_based = summary(measured.get(metrics.RULE_BASED.slug, {}))
    return {
        **rule_based,
        "samples": len(marks) + errors,
        "unparsed": count_unparsed(marks),
        "errors": errors,
        "basis": count_gaps(marks, errors).as_json(),
        "complete": not errors,
        "parser": parser,
        "missing_tasks": _missing_tasks({*tasks, *rule_based["tasks"]}, rule_based["tasks"]),
        "pair_accuracy": means_of(metrics.PAIR_ACCURACY),
        "true_recall": means_of(metrics.TRUE_RECALL),
        "false_recall": means_of(metrics.FALSE_RECALL),
        "region_iou": means_of(metrics.REGION_IOU),
        **graded.figures(marks, samples=len(marks) + errors, method=method),
        "repeats": _repeats(marks),
    }
