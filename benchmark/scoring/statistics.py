"""Means over tasks, with 95% intervals and paired tests that respect pairs.

The halves of a pair share an image or a prompt, so a model's answers on them are not independent.
The unit that is sampled is therefore a cluster: a pair, or unpaired samples (see `metrics.clusters`).
"""

from collections.abc import Collection, Sequence
from math import erfc, sqrt
from operator import mul
from typing import NamedTuple

Z = 1.959963984540054  # 95% of a normal distribution lies within this many standard deviations
SIGNIFICANCE_LEVEL = 0.05


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    return sum(map(mul, a, b))


class Tally(NamedTuple):
    """All that the statistics need to know of one task's clusters."""

    clusters: int
    size: float  # samples
    credit: float  # right answers, or whatever else is averaged
    size_squares: float
    credit_squares: float
    products: float

    @classmethod
    def of(cls, sizes: Sequence[float], credits: Sequence[float]) -> "Tally":
        return cls(
            clusters=len(sizes),
            size=sum(sizes),
            credit=sum(credits),
            size_squares=dot(sizes, sizes),
            credit_squares=dot(credits, credits),
            products=dot(sizes, credits),
        )

    @property
    def mean(self) -> float:
        return self.credit / self.size

    def variance(self, overall: float) -> float:
        """The variance of `mean`, as of a ratio under cluster sampling.

        One cluster has no spread of its own, so its distance from the `overall` mean stands in.
        """
        if self.clusters == 1:
            return (self.mean - overall) ** 2
        residuals = self.credit_squares - 2 * self.mean * self.products + self.mean**2 * self.size_squares
        return max(0, residuals) / self.size**2 * self.clusters / (self.clusters - 1)

    def minus(self, other: "Tally", cross: float) -> "Tally":
        """The tally of two runs' differences, given the dot product of their clusters' credits."""
        return self._replace(
            credit=self.credit - other.credit,
            credit_squares=self.credit_squares + other.credit_squares - 2 * cross,
            products=self.products - other.products,
        )


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Difference(NamedTuple):
    value: float
    low: float
    high: float
    p: float  # two-sided; under 0.05 exactly when the interval leaves out 0

    @property
    def is_tie(self) -> bool:
        return self.p >= SIGNIFICANCE_LEVEL


def _moments(tasks: Collection[Tally]) -> tuple[float, float, float]:
    """The mean over tasks, its variance, and the number of equal clusters that it is worth (Kish's)."""
    mean = sum(task.mean for task in tasks) / len(tasks)
    variance = sum(task.variance(mean) for task in tasks) / len(tasks) ** 2
    clusters = len(tasks) ** 2 / sum(task.size_squares / task.size**2 for task in tasks)
    return mean, variance, clusters


def _effective_size(mean: float, variance: float, clusters: float) -> float:
    """How many independent right-or-wrong answers would give a mean this precise.

    Z² imagined clusters, half all right and half all wrong, join the real ones. Without them, a few
    clusters that happen to score alike would claim to be exact.
    """
    padded = (clusters * mean + Z**2 / 2) / (clusters + Z**2)
    saved = clusters * (mean * (1 - mean) - clusters * variance) / (clusters + Z**2)
    return clusters / (1 - saved / (padded * (1 - padded)))


def _wilson(mean: float, n: float) -> Estimate:
    """Wilson's score interval, which keeps a width at 0 and 1 and never passes them."""
    centre = (n * mean + Z**2 / 2) / (n + Z**2)
    half = Z * sqrt(n * mean * (1 - mean) + Z**2 / 4) / (n + Z**2)
    return Estimate(mean, max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half)))


def estimate(tasks: Collection[Tally]) -> Estimate:
    """The mean over tasks of a score between 0 and 1, and its 95% interval."""
    return interval(*_moments(tasks))


def interval(mean: float, variance: float, clusters: float) -> Estimate:
    """For any figure between 0 and 1, given its variance and the number of clusters that it rests on."""
    return _wilson(mean, _effective_size(mean, variance, clusters))


def difference(tasks: Collection[Tally]) -> Difference:
    """The paired test of two runs on the same samples, from tallies made by `Tally.minus`."""
    return difference_interval(*_moments(tasks))


def difference_interval(mean: float, variance: float, clusters: float) -> Difference:
    """As `interval`, for the difference of two such figures.

    A difference lies between -1 and 1. Moved to between 0 and 1 it is a score like any other,
    and the test asks whether that score is a half.
    """
    n = _effective_size((mean + 1) / 2, variance / 4, clusters)
    _, low, high = _wilson((mean + 1) / 2, n)
    return Difference(mean, 2 * low - 1, 2 * high - 1, p=erfc(abs(mean) * sqrt(n / 2)))
