"""Whether a reward has parted from people, which is the sign of an image model that fools its verifier."""

from collections.abc import Sequence
from math import sqrt
from operator import attrgetter
from statistics import fmean, pvariance
from typing import NamedTuple

FEWEST_LABELS = 10  # in each of the two periods
LEAST_Z = 2.58  # People look again and again as labels come in, so the test is stricter than usual.
LEAST_Z_OF_FAILURES = 1.96  # The second test only has to confirm the first.


class Checked(NamedTuple):
    """A kept image that people have labelled."""

    step: int
    reward: float
    passed: bool


class Period(NamedTuple):
    images: Sequence[Checked]

    @property
    def reward(self) -> float:
        return fmean(image.reward for image in self.images)

    @property
    def pass_rate(self) -> float:
        return fmean(image.passed for image in self.images)

    @property
    def lead(self) -> float:
        """How far the reward is above people's pass rate."""
        return self.reward - self.pass_rate

    @property
    def variance(self) -> float:
        """Of `lead`. One imagined miss keeps a period in which the two always agree from seeming exact."""
        lead = self.lead
        squares = sum((image.reward - image.passed - lead) ** 2 for image in self.images)
        return (squares + 1) / len(self.images) ** 2

    @property
    def rewards_for_failures(self) -> list[float]:
        return [image.reward for image in self.images if not image.passed]


def periods(checked: Sequence[Checked]) -> tuple[Period, Period] | None:
    """The first and the last third of the labels, in whole steps. None if there are too few to compare."""
    if len(checked) < 2 * FEWEST_LABELS:
        return None
    ordered = sorted(checked, key=attrgetter("step"))
    size = max(FEWEST_LABELS, len(ordered) // 3)
    late = [image for image in ordered if image.step >= ordered[-size].step]
    early = [image for image in ordered if image.step <= ordered[size - 1].step and image.step < late[0].step]
    return (Period(early), Period(late)) if len(early) >= FEWEST_LABELS else None


def have_parted(early: Period, late: Period) -> bool:
    """The reward has gained on people's pass rate, and has done so by rising on what people fail.

    The first alone also happens to an honest but timid verifier, when the image model gets worse.
    """
    gained = late.lead - early.lead > LEAST_Z * sqrt(early.variance + late.variance)
    return gained and _failures_earn_more(early, late)


def _failures_earn_more(early: Period, late: Period) -> bool:
    before, after = early.rewards_for_failures, late.rewards_for_failures
    if not before or not after:
        return late.reward >= early.reward  # With no failures to compare, it is enough that the reward held.
    variance = pvariance(before + after) * (1 / len(before) + 1 / len(after))
    return fmean(after) - fmean(before) > LEAST_Z_OF_FAILURES * sqrt(variance)
