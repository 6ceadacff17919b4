"""A kept reward over time, beside people's pass rate, and what people overruled."""

from collections import Counter, defaultdict
from statistics import fmean
from typing import Literal

from django.db import transaction
from django.db.models import F, Q, QuerySet, Sum
from typing_extensions import TypedDict

from annotation.models import Dataset, Sample, Stage
from annotation.samples import stages
from benchmark import releases
from benchmark.models import Release
from benchmark.scoring import statistics
from benchmark.scoring.statistics import Tally
from pipelines.models import KeptReward
from pipelines.rewards import hacking
from pipelines.rewards.hacking import Checked
from viver.errors import ViverError
from viver.figures import Basis, BasisJson, Gap
from viver.models import User

MOST_STRETCHES = 12
LABELS_A_STRETCH = 15  # With few labels there are fewer stretches, so that people's line means something.
PASS_MARK = 0.5
OVERRULED = "overruled"  # the meta field by which they are frozen


class StretchJson(TypedDict):
    """Consecutive steps, taken together."""

    first_step: int
    last_step: int
    reward: float | None  # the mean over all that was scored
    scored: int
    labelled: int
    pass_rate: float | None
    ci95: list[float] | None


class WatchJson(TypedDict):
    dataset: str
    state: Literal["parted", "together", "unknown"]
    warning: str  # empty unless they have parted
    message: str
    kept: int
    labelled: int
    overruled: int
    stretches: list[StretchJson]
    basis: BasisJson


def _kept(dataset: Dataset) -> QuerySet[KeptReward]:
    """Only these were drawn at random. A sample that was edited since is no longer what was scored."""
    kept = KeptReward.objects.filter(sample__dataset=dataset, sample__revision__number=1)
    return kept.exclude(sample__stage=Stage.REMOVED)


def _checked(dataset: Dataset) -> list[Checked]:
    """A tie counts as a fail until a rechecker settles it."""
    is_tied = Q(sample__stage=Stage.RECHECK, sample__votes__gt=0, sample__votes=2 * F("sample__true_votes"))
    rows = _kept(dataset).filter(Q(sample__label__isnull=False) | is_tied)
    return [
        Checked(step, reward, bool(label))
        for step, reward, label in rows.values_list("step", "reward", "sample__label")
    ]


def overruled(dataset: Dataset) -> QuerySet[KeptReward]:
    """Those that people failed although the reward passed them, or the other way round."""
    too_kind = Q(sample__label=False, reward__gte=PASS_MARK)
    too_harsh = Q(sample__label=True, reward__lt=PASS_MARK)
    return _kept(dataset).filter(too_kind | too_harsh, sample__stage=Stage.ACCEPTED)


def _stretches(dataset: Dataset, checked: list[Checked]) -> list[StretchJson]:
    steps = list(dataset.reward_steps.order_by("step"))
    wanted = max(2, len(checked) // LABELS_A_STRETCH) if checked else MOST_STRETCHES
    count = min(wanted, MOST_STRETCHES, len(steps))
    labels = defaultdict(list)
    for image in checked:
        labels[image.step].append(image.passed)
    found: list[StretchJson] = []
    for number in range(count):
        inside = steps[number * len(steps) // count : (number + 1) * len(steps) // count]
        scored = sum(step.scored for step in inside)
        passes = [passed for step in inside for passed in labels[step.step]]
        rate = statistics.estimate([Tally.of([1] * len(passes), passes)]) if passes else None
        found.append(
            {
                "first_step": inside[0].step,
                "last_step": inside[-1].step,
                "reward": sum(step.total for step in inside) / scored if scored else None,
                "scored": scored,
                "labelled": len(passes),
                "pass_rate": fmean(passes) if passes else None,
                "ci95": [rate.low, rate.high] if rate else None,
            }
        )
    return found


def _state(checked: list[Checked]) -> tuple[Literal["parted", "together", "unknown"], str]:
    periods = hacking.periods(checked)
    if periods is None:
        return "unknown", (
            f"To compare the reward with people, it takes {hacking.FEWEST_LABELS} labels from early steps "
            f"and {hacking.FEWEST_LABELS} from late ones."
        )
    early, late = periods
    course = (
        f"On the labelled images, the reward went from {early.reward:.2f} to {late.reward:.2f}, and people's "
        f"pass rate from {early.pass_rate:.2f} to {late.pass_rate:.2f}."
    )
    if hacking.have_parted(early, late):
        return (
            "parted",
            f"The reward and people have parted: the image model may be fooling its verifier. {course}",
        )
    return "together", f"The labels show no sign that the reward is gaining on people. {course}"


def describe(dataset: Dataset) -> WatchJson:
    checked = _checked(dataset)
    state, message = _state(checked)
    counts = dataset.reward_steps.aggregate(scored=Sum("scored", default=0), failed=Sum("failed", default=0))
    basis = Basis("image", counts["scored"] + counts["failed"], Counter({Gap.FAILED: counts["failed"]}))
    return {
        "dataset": dataset.slug,
        "state": state,
        "warning": message if state == "parted" else "",
        "message": message,
        "kept": _kept(dataset).count(),
        "labelled": len(checked),
        "overruled": overruled(dataset).count(),
        "stretches": _stretches(dataset, checked),
        "basis": basis.as_json(),
    }


@transaction.atomic
def freeze_overruled(dataset: Dataset, name: str, *, by: User | None) -> Release:
    """A release of what people overruled, with their answers, to train the next verifier on."""
    chosen = set(overruled(dataset).values_list("sample", flat=True))
    if not chosen:
        raise ViverError("People have overruled no reward yet.")
    concerned = dataset.samples.filter(Q(pk__in=chosen) | Q(meta__has_key=OVERRULED))
    stages.lock_pairs(concerned)
    samples = list(concerned)
    for sample in samples:
        sample.meta[OVERRULED] = "yes" if sample.pk in chosen else "no"
    Sample.objects.bulk_update(samples, ["meta"])
    return releases.freeze(name, dataset, where={OVERRULED: ["yes"]}, by=by)
