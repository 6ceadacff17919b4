"""Means over tasks, with 95% intervals and paired tests that respect pairs.

The halves of a pair share an image or a prompt, so a model's answers on them are not independent.
The unit that is sampled is therefore a cluster: a pair, or an unpaired sample.
"""

from collections.abc import Collection, Sequence
from math import erfc, sqrt
from operator import mul
from typing import NamedTuple

Z = 1.959963984540054  # 95% of a normal distribution lies within this many standard deviations
LEVEL = 0.05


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
        squares = dot(sizes, sizes), dot(credits, credits)
        return cls(len(sizes), sum(sizes), sum(credits), *squares, dot(sizes, credits))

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
        return self.p >= LEVEL


def _moments(tasks: Collection[Tally]) -> tuple[float, float, float]:
    """The mean over tasks, its variance, and the number of equal clusters that it is worth (Kish's)."""
    mean = sum(task.mean for task in tasks) / len(tasks)
    variance = sum(task.variance(mean) for task in tasks) / len(tasks) ** 2
    return mean, variance, len(tasks) ** 2 / sum(task.size_squares / task.size**2 for task in tasks)


def _wilson(mean: float, variance: float, n: float, lowest: float) -> Estimate:
    """Wilson's interval for a mean between `lowest` and 1, with `variance` in place of p(1 - p)/n.

    Unlike mean ± 1.96 standard errors, it keeps a width when every cluster scores the same.
    """
    middle, reach = (1 + lowest) / 2, (1 - lowest) / 2
    centre = (n * mean + Z**2 * middle) / (n + Z**2)
    half = Z * sqrt(n**2 * variance + (Z * reach) ** 2) / (n + Z**2)
    return Estimate(mean, max(lowest, min(mean, centre - half)), min(1.0, max(mean, centre + half)))


def estimate(tasks: Collection[Tally]) -> Estimate:
    """The mean over tasks of a score between 0 and 1, and its 95% interval."""
    return _wilson(*_moments(tasks), lowest=0.0)


def difference(tasks: Collection[Tally]) -> Difference:
    """The paired test of two runs on the same samples, from tallies made by `Tally.minus`."""
    mean, variance, n = _moments(tasks)
    # The z at which `_wilson`'s interval just reaches 0 solves z⁴ + spread z² = (n mean)².
    spread = n**2 * variance
    z_squared = (sqrt(spread**2 + 4 * (n * mean) ** 2) - spread) / 2
    return Difference(*_wilson(mean, variance, n, lowest=-1.0), p=erfc(sqrt(max(0, z_squared) / 2)))
