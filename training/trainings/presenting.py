"""A training as pages, routes and commands show it."""

from typing import Any, NotRequired, cast

from django.urls import reverse
from typing_extensions import TypedDict

from annotation.tasks import TaskJson
from benchmark import releases
from training.models import Training
from training.trainings import health, held_out_scores, model_card
from training.verl import cluster
from viver import jobs
from viver.figures import BasisJson
from viver.models import User


class TrainingSummaryJson(TypedDict):
    id: int
    name: str
    study: int | None
    job: jobs.JobJson
    progress: str  # such as "20 of 100 steps", or "files written"
    before: str  # the held-out accuracy, in words, once it has ended
    after: str
    score_warnings: list[str]


class TrainingDataJson(TypedDict):
    releases: dict[str, str]  # each one's hash, by name
    test_releases: dict[str, str]
    sha256: str
    train: int
    held_out: int
    overlap: dict[str, int]  # training samples that share an image, by release
    own_tasks: NotRequired[list[TaskJson]]  # the definitions of those that are not built in


class TrainingStepJson(TypedDict):
    """verl reports only a few of the figures. One that was not a finite number is null."""

    step: int
    reward: NotRequired[float | None]
    accuracy: NotRequired[float | None]
    format: NotRequired[float | None]
    region: NotRequired[float | None]
    overlong: NotRequired[float | None]
    length: NotRequired[float | None]
    said_true: NotRequired[float | None]
    said_false: NotRequired[float | None]
    useful: NotRequired[float | None]
    groups: NotRequired[int]
    entropy: NotRequired[float | None]
    grad_norm: NotRequired[float | None]
    learning_rate: NotRequired[float | None]
    seconds: NotRequired[float]


class HeldOutScoresJson(TypedDict):
    """verl reports only the accuracy."""

    step: int
    accuracy: float
    samples: NotRequired[int]
    balanced: NotRequired[float]
    auc: NotRequired[float | None]
    said_true: NotRequired[float]
    said_false: NotRequired[float]
    unparsed: NotRequired[float]
    basis: NotRequired[BasisJson]


class RolloutJson(TypedDict):
    text: str
    reward: float
    times: int


class RolloutGroupJson(TypedDict):
    task: str
    claim: str
    answer: bool
    replies: list[RolloutJson]
    page: str
    images: list[str]


class TrainingJson(TrainingSummaryJson):
    settings: dict[str, Any]  # a `Config`, as it was stored
    data: TrainingDataJson | None
    facts: dict[str, Any]  # whatever the engine has reported, such as its device
    steps: list[TrainingStepJson]
    tests: list[HeldOutScoresJson]
    warnings: list[str]
    caveats: list[str]
    groups: list[RolloutGroupJson]
    groups_step: int | None
    log: str


def _progress(training: Training) -> str:
    job = training.job
    if training.config.engine == "verl" and not training.config.ray:
        return "files written" if job.result else "no files yet"
    return f"{job.done:,} of {job.total:,} steps"


def brief(training: Training) -> TrainingSummaryJson:
    tests = training.curve("test")
    has_scores = bool(tests and training.job.result)
    return {
        "id": training.pk,
        "name": str(training),
        "study": training.study_id,
        "job": jobs.describe(training.job),
        "progress": _progress(training),
        "before": held_out_scores.accuracy_in_words(tests[0]) if has_scores else "",
        "after": held_out_scores.accuracy_in_words(tests[-1]) if has_scores else "",
        "score_warnings": held_out_scores.warnings(tests),
    }


def describe(training: Training, viewer: User | None = None, *, step: int | None = None) -> TrainingJson:
    """It has the groups of one step, by default the latest.

    Groups show their samples' answers, so it is recorded that the viewer has seen those.
    """
    steps = training.curve("step")
    tests = training.curve("test")
    points = training.points.filter(kind="step")
    if step:
        points = points.filter(step__lte=step)
    shown = points.order_by("step").last()
    return {
        **brief(training),
        "settings": training.settings,
        "data": training.data,
        "facts": training.facts,
        "steps": cast(list[TrainingStepJson], steps),
        "tests": cast(list[HeldOutScoresJson], tests),
        "warnings": cluster.left_running(training) + health.warnings(steps, tests),
        "caveats": model_card.caveats(training),
        "groups": [_group(group, viewer) for group in shown.detail] if shown else [],
        "groups_step": shown.step if shown else None,
        "log": training.log,
    }


def _group(group: dict[str, Any], viewer: User | None) -> RolloutGroupJson:
    name, _, position = group["key"].rpartition("/")
    release = releases.find(name)
    releases.reveal(release, viewer, only=[releases.entry(release, int(position))])
    page = reverse("release-sample", args=[name, position])
    return {
        "task": group["task"],
        "claim": group["claim"],
        "answer": group["answer"],
        "replies": group["replies"],
        "page": page,
        "images": [f"{page}/images/{number}" for number, _ in enumerate(group["images"], 1)],
    }
