"""AUC, pair order, calibration and the best threshold, against scikit-learn and by hand."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score

from benchmark.scoring import graded
from benchmark.scoring.metrics import Mark

SCORES = st.one_of(st.floats(0, 1), st.sampled_from([0, 0.1, 0.2, 0.5, 1]))
PAIRS = st.lists(st.tuples(SCORES, SCORES), min_size=1, max_size=30)


def marks_of(pairs):
    return [
        Mark("object", truth, True, str(number), score=score)
        for number, scores in enumerate(pairs)
        for truth, score in zip((True, False), scores, strict=True)
    ]


def figures(pairs, **options):
    return graded.figures(marks_of(pairs), samples=2 * len(pairs), **options)


@given(PAIRS)
def test_auc_and_calibration_are_scikit_learns(pairs):
    truths = [mark.truth for mark in marks_of(pairs)]
    scores = [mark.score for mark in marks_of(pairs)]
    found = figures(pairs)
    shares, means = calibration_curve(truths, scores, n_bins=10)
    assert found["auc"] == pytest.approx(roc_auc_score(truths, scores))
    assert found["graded"]["brier"] == pytest.approx(brier_score_loss(truths, scores))
    assert [each["share_true"] for each in found["graded"]["calibration"]] == pytest.approx(list(shares))
    assert [each["score"] for each in found["graded"]["calibration"]] == pytest.approx(list(means))
    low, high = found["graded"]["auc_ci95"]
    assert 0 <= low <= found["auc"] <= high <= 1 and low < high


def test_pair_order_counts_a_tie_as_half_and_leaves_out_a_pair_that_lacks_a_score():
    found = figures([(0.9, 0.8), (0.2, 0.1), (0.5, 0.5), (0.1, 0.7), (0.9, None)])
    assert (found["pair_order"], found["graded"]["pairs"]) == (0.625, 4)
    assert found["graded"]["warning"] == "1 of 10 samples got no score."


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), min_size=1, max_size=20))
def test_no_threshold_between_the_scores_beats_the_best(pairs):
    pairs = [(true / 20, false / 20) for true, false in pairs]
    best = figures(pairs)["graded"]["best_threshold"]
    scores = sorted({score for pair in pairs for score in pair})

    def right(threshold):
        return sum((true >= threshold) + (false < threshold) for true, false in pairs)

    assert best is None if len(scores) == 1 else right(best) == max(map(right, scores[1:]))


def test_the_interval_of_the_auc_holds_the_truth_although_halves_move_together():
    chance = random.Random(0)

    def draw(count):
        shared = [chance.random() for _ in range(count)]
        return [
            ((2 * base + chance.random() + 0.4) / 3.4, (2 * base + chance.random()) / 3.4) for base in shared
        ]

    truth = figures(draw(20_000))["auc"]
    intervals = [figures(draw(40))["graded"]["auc_ci95"] for _ in range(300)]
    assert sum(low <= truth <= high for low, high in intervals) / 300 >= 0.93


def test_samples_that_never_differ_are_reported():
    assert "may not be sampling" in figures([(1, 0), (1, 1)], method="samples")["graded"]["warning"]
    assert figures([(1, 0.2)], method="samples")["graded"]["warning"] == ""
