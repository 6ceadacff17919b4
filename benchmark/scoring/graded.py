"""What graded verdicts add to a score: AUC, pair order, calibration and the best threshold."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

from typing_extensions import TypedDict

from benchmark.scoring import metrics, statistics
from benchmark.scoring.metrics import Mark
from benchmark.scoring.statistics import Estimate, Tally
from viver.text import counted

BINS = 10


class BinJson(TypedDict):
    """The samples whose score is above `low`, up to `high`. The first bin includes 0."""

    low: float
    high: float
    samples: int
    score: float  # their mean
    share_true: float


class GradedJson(TypedDict):
    scored: int  # the samples that all of these figures rest on
    warning: str  # empty if every sample has a score
    auc_ci95: list[float] | None
    pairs: int
    pair_order_ci95: list[float] | None
    brier: float | None  # the mean squared distance of the score from the answer
    calibration_error: float | None  # the mean distance of a bin's score from its share, by sample
    calibration: list[BinJson]
    best_threshold: float | None  # it was fitted to these samples, so apply it only to others


class GradedScoreJson(TypedDict):
    auc: float | None
    pair_order: float | None
    graded: GradedJson | None


class Scored(NamedTuple):
    score: float
    truth: bool
    task: str
    cluster: int


def figures(marks: Sequence[Mark], *, samples: int, method: str = "none") -> GradedScoreJson:
    """`samples` includes those with no reply. `method` is how the model was asked to score."""
    clusters = [cluster for of_task in metrics.clusters(marks).values() for cluster in of_task]
    scored = [
        Scored(mark.score, mark.truth, mark.task, number)
        for number, cluster in enumerate(clusters)
        for mark in cluster
        if mark.score is not None
    ]
    if not scored and method == "none":
        return {"auc": None, "pair_order": None, "graded": None}
    area = auc(scored)
    orders = [credit for credit in map(_pair_order, clusters) if credit is not None]
    order = statistics.estimate([Tally.of([1] * len(orders), orders)]) if orders else None
    bins = calibration(scored)
    misses = [abs(each["score"] - each["share_true"]) * each["samples"] for each in bins]
    return {
        "auc": area.value if area else None,
        "pair_order": order.value if order else None,
        "graded": {
            "scored": len(scored),
            "warning": _warning(marks, scored, samples, method),
            "auc_ci95": [area.low, area.high] if area else None,
            "pairs": len(orders),
            "pair_order_ci95": [order.low, order.high] if order else None,
            "brier": fmean((each.score - each.truth) ** 2 for each in scored) if scored else None,
            "calibration_error": sum(misses) / len(scored) if scored else None,
            "calibration": bins,
            "best_threshold": best_threshold(scored),
        },
    }


def _warning(marks: Sequence[Mark], scored: Sequence[Scored], samples: int, method: str) -> str:
    sentences = []
    if len(scored) < samples:
        sentences.append(f"{samples - len(scored):,} of {counted(samples, 'sample')} got no score.")
    if method == "logprobs" and any(mark.verdict is not None and mark.score is None for mark in marks):
        sentences.append(
            "The model gave verdicts without their probabilities, as a server does that ignores logprobs. "
            "Score by samples instead."
        )
    if method == "samples" and scored and all(each.score in (0, 1) for each in scored):
        sentences.append(
            "No sample's replies differed, so the server may not be sampling. `viver model check` tells."
        )
    return " ".join(sentences)


def _pair_order(cluster: Sequence[Mark]) -> float | None:
    """1 if a pair's true half has the higher score, and 0.5 for a tie."""
    scores = {mark.truth: mark.score for mark in cluster if mark.pair and mark.score is not None}
    if len(scores) < 2:
        return None
    return 0.5 if scores[True] == scores[False] else float(scores[True] > scores[False])


def _by_score(scored: Sequence[Scored]) -> list[list[Scored]]:
    """The samples with each score, from the lowest up."""
    return [list(equal) for _, equal in groupby(sorted(scored), itemgetter(0))]


def auc(scored: Sequence[Scored]) -> Estimate | None:
    """The chance that a true sample outscores a false one, a tie counting half.

    The variance is DeLong's, with the samples of a cluster taken together (Obuchowski 1997).
    """
    sizes = Counter(each.truth for each in scored)
    if len(sizes) < 2:
        return None
    below: Counter[bool] = Counter()
    beaten = []  # each sample, with the share of the other kind that it is in the right order with
    for equal in _by_score(scored):
        here = Counter(each.truth for each in equal)
        for each in equal:
            other = not each.truth
            share_below = (below[other] + here[other] / 2) / sizes[other]
            beaten.append((each, share_below if each.truth else 1 - share_below))
        below += here
    area = fmean(share for each, share in beaten if each.truth)
    by_cluster = dict.fromkeys((each.cluster for each in scored), 0.0)
    for each, share in beaten:
        by_cluster[each.cluster] += (share - area) / sizes[each.truth]
    variance = sum(term**2 for term in by_cluster.values())
    return statistics.interval(area, variance, min(len(by_cluster), *sizes.values()))


def calibration(scored: Sequence[Scored]) -> list[BinJson]:
    """The bins that hold samples."""
    bins: list[list[Scored]] = [[] for _ in range(BINS)]
    for each in scored:
        bins[sum(each.score > edge / BINS for edge in range(1, BINS))].append(each)
    return [
        {
            "low": number / BINS,
            "high": (number + 1) / BINS,
            "samples": len(inside),
            "score": fmean(each.score for each in inside),
            "share_true": fmean(each.truth for each in inside),
        }
        for number, inside in enumerate(bins)
        if inside
    ]


def best_threshold(scored: Sequence[Scored]) -> float | None:
    """The threshold that gives the best mean over tasks. It lies halfway between two scores.

    Of several that are equally good, it is the middle one.
    """
    groups = _by_score(scored)
    if len(groups) < 2 or len({each.truth for each in scored}) < 2:
        return None
    task_sizes = Counter(each.task for each in scored)
    gain = 0.0  # over calling every sample true
    candidates = []
    for lower, higher in pairwise(groups):
        gain += sum((-1 if each.truth else 1) / task_sizes[each.task] for each in lower)
        candidates.append((round(gain, 9), (lower[0].score + higher[0].score) / 2))
    most = max(gain for gain, _ in candidates)
    best = [threshold for gain, threshold in candidates if gain == most]
    return best[len(best) // 2]
