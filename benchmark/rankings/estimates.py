"""Pass rates by prediction-powered inference with power tuning (PPI++, Angelopoulos et al. 2023).

The verifier's mean on the unlabelled images is corrected by its mean error on the labelled ones. Its weight
is fitted, and falls to 0 for a useless verifier, which leaves the labels alone. The intervals are about
prompts like these, so they keep a width even when every image has a label.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from benchmark.scoring import statistics
from benchmark.scoring.statistics import Difference, Estimate


class Images(NamedTuple):
    """One image model's images. The labelled ones must be a random sample of them."""

    scores: np.ndarray  # the verifier's, or NaN where it gave none
    labels: np.ndarray  # 1 or 0, or NaN where people gave none
    prompts: np.ndarray  # a number for each prompt, whose images are not independent

    @property
    def is_labelled(self) -> np.ndarray:
        return np.asarray(~np.isnan(self.labels))

    def on(self, prompts: np.ndarray) -> "Images":
        kept = np.isin(self.prompts, prompts)
        return Images(self.scores[kept], self.labels[kept], self.prompts[kept])


class Fit(NamedTuple):
    value: float  # It can lie a little outside 0 to 1.
    errors: np.ndarray  # what each image adds to the estimate's error
    unexplained: np.ndarray  # the part of that which more labels would remove


class Comparison(NamedTuple):
    difference: Difference
    shared_prompts: int  # 0 if they have none, and are compared on all their images
    labels_to_separate: int | None  # more for each. None if even a label on every image would not do.


def fit(images: Images) -> Fit:
    """It needs at least one label."""
    labelled = images.is_labelled
    count = int(labelled.sum())
    others = len(labelled) - count
    scores = _with_gaps_filled(images.scores)
    labels = images.labels[labelled]
    slope = 0.0
    if others and np.ptp(scores) > 0:
        covariance = np.mean((labels - labels.mean()) * (scores[labelled] - scores[labelled].mean()))
        slope = covariance / scores.var(ddof=1)
    share_of_others = others / len(labelled)
    weight = float(np.clip(slope * share_of_others, 0, 1))

    corrections = labels - weight * scores[labelled]
    value = corrections.mean()
    errors = np.zeros(len(labelled))
    errors[labelled] = _centred(corrections) / count
    unexplained = np.zeros(len(labelled))
    if others:
        value += weight * scores[~labelled].mean()
        errors[~labelled] = weight * _centred(scores[~labelled]) / others
        unexplained[labelled] = _centred(labels - weight / share_of_others * scores[labelled]) / count
    return Fit(float(value), errors, unexplained)


def _with_gaps_filled(scores: np.ndarray) -> np.ndarray:
    """Any guess for a missing score leaves the estimate right. The mean costs it the least precision."""
    missing = np.isnan(scores)
    return np.where(missing, 0.0 if missing.all() else scores[~missing].mean(), scores)


def _centred(values: np.ndarray) -> np.ndarray:
    return np.asarray(values - values.mean())


def variance(errors: np.ndarray, prompts: np.ndarray) -> float:
    return float(np.sum(np.bincount(prompts, weights=errors) ** 2))


def _labelled_prompts(images: Images) -> int:
    return len(np.unique(images.prompts[images.is_labelled]))


def pass_rate(images: Images) -> Estimate:
    found = fit(images)
    value = min(max(found.value, 0.0), 1.0)
    return statistics.interval(value, variance(found.errors, images.prompts), _labelled_prompts(images))


def compare(a: Images, b: Images) -> Comparison:
    """The pass rate of `a` minus that of `b`, on the prompts that they share if both have labels there."""
    shared = np.intersect1d(a.prompts, b.prompts)
    is_paired = bool(a.on(shared).is_labelled.any() and b.on(shared).is_labelled.any())
    if is_paired:
        a = a.on(shared)
        b = b.on(shared)
    of_a = fit(a)
    of_b = fit(b)
    prompts = np.concatenate([a.prompts, b.prompts])
    gap = float(np.clip(of_a.value, 0, 1) - np.clip(of_b.value, 0, 1))
    spread = variance(np.concatenate([of_a.errors, -of_b.errors]), prompts)
    removable = variance(np.concatenate([of_a.unexplained, -of_b.unexplained]), prompts)
    clusters = min(_labelled_prompts(a), _labelled_prompts(b))
    most_clusters = min(len(np.unique(images.prompts)) for images in (a, b))
    labels = min(int(images.is_labelled.sum()) for images in (a, b))

    def test_with(total: int) -> Difference:
        """As it would be with this many labels each, if the gap stayed."""
        left = max(0.0, spread - removable * (1 - labels / total))
        return statistics.difference_interval(gap, left, min(clusters * total / labels, most_clusters))

    totals = range(labels, min(len(a.labels), len(b.labels)) + 1)
    more = bisect_left(totals, True, key=lambda total: not test_with(total).is_tie)
    return Comparison(
        test_with(labels), len(shared) if is_paired else 0, more if more < len(totals) else None
    )
