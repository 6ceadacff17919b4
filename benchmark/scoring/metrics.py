"""What can be measured of a model's answers. Each metric gives a cluster of samples its credits."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from annotation.tasks import TASKS
from benchmark.scoring.statistics import Difference, Tally, difference, dot
from viver.errors import ViverError
from viver.figures import Gap


class Repeat(NamedTuple):
    """One of several askings of a sample."""

    verdict: bool | None
    gap: Gap


class Mark(NamedTuple):
    """One sample and what a model made of it."""

    task: str
    truth: bool
    verdict: bool | None  # None: the reply could not be read, which counts as wrong
    pair: str | None = None
    consistent: bool | None = None  # the judge's decision, where there is one
    iou: float | None = None  # None: the sample has no labelled region, or the model never gives one
    images: tuple[str, ...] = ()  # what unpaired samples are clustered by: see `image_cluster`
    gap: Gap = Gap.UNREADABLE  # the cause, if it has no verdict
    score: float | None = None
    repeats: tuple[Repeat, ...] = ()  # If there are any, `verdict` is their majority.

    @property
    def askings(self) -> list["Mark"]:
        """A mark for each time that the sample was asked."""
        each = [self._replace(verdict=verdict, gap=gap, repeats=()) for verdict, gap in self.repeats]
        return each or [self]

    @property
    def is_right(self) -> bool:
        return self.verdict == self.truth

    @property
    def awaits_judge(self) -> bool:
        return self.is_right and not self.truth and self.consistent is None


class Measurement(NamedTuple):
    """One metric on one task."""

    tally: Tally
    credits: Sequence[float]  # by cluster, in the samples' order, for paired tests


@dataclass(frozen=True)
class Metric:
    slug: str
    label: str
    meaning: str
    credits: Callable[[Sequence[Mark]], Sequence[float]]  # the values to average, from one cluster's marks
    # A coin's score on a balanced task. Using a task's real balance would tell evaluators about its labels.
    chance: float | None
    replies: str = ""  # "true" or "false", if it looks only at the samples with that answer
    averages_repeats: bool = True  # Explanations and boxes are judged only in the majority's reply.

    @property
    def key(self) -> str:
        """Its name in a score."""
        return self.slug.replace("-", "_")

    def measure(self, grouped: dict[str, list[list[Mark]]]) -> dict[str, Measurement]:
        """By task, leaving out the tasks that have nothing to measure."""
        found = {}
        for task, groups in grouped.items():
            sizes = []
            sums = []
            for marks in groups:
                if credits := self._mean_credits(marks):
                    sizes.append(len(credits))
                    sums.append(sum(credits))
            if sizes:
                found[task] = Measurement(Tally.of(sizes, sums), sums)
        return found

    def _mean_credits(self, marks: Sequence[Mark]) -> Sequence[float]:
        if not (self.averages_repeats and marks[0].repeats):
            return self.credits(marks)
        by_repeat = [self.credits(asked) for asked in zip(*(mark.askings for mark in marks), strict=True)]
        return [fmean(credits) for credits in zip(*by_repeat, strict=True)]


def in_order(tasks: Collection[str]) -> list[str]:
    """The paper's tasks in its order, and then any others alphabetically."""
    return [task for task in TASKS if task in tasks] + sorted(task for task in tasks if task not in TASKS)


def image_cluster(task: str, images: Sequence[str]) -> tuple[str, ...]:
    """What joins the unpaired samples of a lab's own task: their images.

    On the paper's tasks it is empty, so that their intervals are those of its reply files, which name
    no images.
    """
    return () if task in TASKS else tuple(images)


def clusters(marks: Iterable[Mark]) -> dict[str, list[list[Mark]]]:
    """By task: the marks of a pair together, those on the same `images` together, and others alone."""
    tasks: dict[str, dict[Hashable, list[Mark]]] = defaultdict(lambda: defaultdict(list))
    for place, mark in enumerate(marks):
        tasks[mark.task][mark.pair or mark.images or place].append(mark)
    return {task: list(tasks[task].values()) for task in in_order(tasks)}


def compare(a: dict[str, Measurement], b: dict[str, Measurement]) -> Difference:
    """The paired test of `a` minus `b`, two runs measured on the same samples."""
    differences = []
    for task in a:
        cross = dot(a[task].credits, b[task].credits)
        differences.append(a[task].tally.minus(b[task].tally, cross))
    return difference(differences)


def _model_based_credits(marks: Sequence[Mark]) -> list[bool]:
    decided = [mark for mark in marks if not mark.awaits_judge]
    return [mark.is_right and (mark.truth or bool(mark.consistent)) for mark in decided]


RULE_BASED = Metric(
    "rule-based",
    "Rule-based accuracy",
    "The share of samples whose verdict is right (OmniVerifier’s equation 1).",
    lambda marks: [mark.is_right for mark in marks],
    chance=0.5,
)
MODEL_BASED = Metric(
    "model-based",
    "Model-based accuracy",
    "A false sample counts only if a judge also accepts the explanation (OmniVerifier’s equation 2).",
    _model_based_credits,
    chance=0.25,
    averages_repeats=False,
)
PAIR_ACCURACY = Metric(
    "pair-accuracy",
    "Pair accuracy",
    "The share of pairs with both halves right. One answer to everything scores 0.",
    lambda marks: [all(mark.is_right for mark in marks)] if len(marks) > 1 and marks[0].pair else [],
    chance=0.25,
)
TRUE_RECALL = Metric(
    "true-recall",
    "True recall",
    "The share of true samples that were called true.",
    lambda marks: [mark.is_right for mark in marks if mark.truth],
    chance=0.5,
    replies="true",
)
FALSE_RECALL = Metric(
    "false-recall",
    "False recall",
    "The share of false samples that were called false.",
    lambda marks: [mark.is_right for mark in marks if not mark.truth],
    chance=0.5,
    replies="false",
)
REGION_IOU = Metric(
    "region-iou",
    "Region IoU",
    "How well the model’s boxes cover the labelled error. A missed error or no box scores 0.",
    lambda marks: [mark.iou for mark in marks if mark.iou is not None],
    chance=None,
    replies="false",
    averages_repeats=False,
)
METRICS = {
    metric.slug: metric
    for metric in (RULE_BASED, MODEL_BASED, PAIR_ACCURACY, TRUE_RECALL, FALSE_RECALL, REGION_IOU)
}


def find(slug: str) -> Metric:
    if slug not in METRICS:
        raise ViverError(f"The metrics are: {', '.join(METRICS)}.")
    return METRICS[slug]
