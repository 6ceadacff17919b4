"""The estimate against ppi-python, its interval in simulations, and the draw."""

from collections import Counter

import numpy as np
import pytest

from benchmark.rankings import drawing, estimates
from benchmark.rankings.drawing import Candidate, Drawn
from benchmark.rankings.estimates import Images

VERIFIERS = {
    "good": lambda truths, chance: np.clip(0.2 + 0.6 * truths + chance.normal(0, 0.2, len(truths)), 0, 1),
    "useless": lambda truths, chance: chance.random(len(truths)),
    "inverted": lambda truths, chance: 1 - truths,
    "silent on failures": lambda truths, chance: np.where(truths == 1, chance.random(len(truths)), np.nan),
}


def simulated(chance, verifier="good", *, rate=0.7, size=200, labels=40, each=1):
    """`each` images of a prompt share their truth."""
    truths = np.repeat(chance.random(size // each) < rate, each).astype(float)
    known = np.where(chance.permutation(size) < labels, truths, np.nan)
    return Images(VERIFIERS[verifier](truths, chance), known, np.arange(size) // each)


@pytest.mark.slow
@pytest.mark.parametrize("verifier", ["good", "useless", "inverted"])
def test_the_estimate_and_its_variance_are_ppi_pythons(verifier):
    import ppi_py

    for seed in range(5):
        images = simulated(np.random.default_rng(seed), verifier)
        known = images.is_labelled
        data = (images.labels[known], images.scores[known], images.scores[~known])
        found = estimates.fit(images)
        low, high = ppi_py.ppi_mean_ci(*data, alpha=0.05)
        assert found.value == pytest.approx(ppi_py.ppi_mean_pointestimate(*data)[0], abs=1e-9)
        assert 2 * 1.959964 * estimates.variance(found.errors, images.prompts) ** 0.5 == pytest.approx(
            (high - low)[0]
        )


@pytest.mark.parametrize(
    "options", [{"verifier": name} for name in VERIFIERS] + [{"rate": 0.97}, {"each": 8}]
)
def test_the_interval_covers_whatever_the_verifier_does(options):
    chance = np.random.default_rng(0)
    found = [estimates.pass_rate(simulated(chance, **options)) for _ in range(2000)]
    assert np.mean([low <= options.get("rate", 0.7) <= high for _, low, high in found]) >= 0.93


def test_a_good_verifier_makes_the_estimate_vary_less_than_the_labels_alone():
    chance = np.random.default_rng(0)
    draws = [simulated(chance) for _ in range(300)]
    alone = np.var([np.nanmean(images.labels) for images in draws])
    assert np.var([estimates.pass_rate(images).value for images in draws]) < 0.65 * alone


def test_shared_prompts_sharpen_a_difference():
    a = simulated(np.random.default_rng(1), "useless", labels=200)
    b = a._replace(labels=np.where(np.arange(200) < 25, 0, a.labels))
    paired = estimates.compare(a, b)
    apart = estimates.compare(a, b._replace(prompts=b.prompts + 200))
    assert (paired.shared_prompts, paired.difference.is_tie) == (200, False)
    assert (apart.shared_prompts, apart.difference.is_tie, apart.labels_to_separate) == (0, True, None)


def test_the_labels_that_it_asks_for_separate_two_models_if_the_gap_stays():
    def with_labels(count):
        place = np.arange(1000)
        return [
            Images(np.zeros(1000), np.where(place < count, passes, np.nan), place)
            for passes in (place % 10 < 7, place % 10 > 4)
        ]

    more = estimates.compare(*with_labels(20)).labels_to_separate
    total = 10 * round((20 + more) / 10)
    assert estimates.compare(*with_labels(total - 10)).difference.is_tie
    assert estimates.compare(*with_labels(total + 10)).labels_to_separate == 0


def test_every_image_has_the_same_chance_and_image_models_get_the_same_prompts():
    prompts = ["a", "a", "a", "b", "c", ""]
    times = Counter()
    for seed in range(1500):
        orders = [
            drawing.random_order(
                str(seed), group, [Candidate(f"{group}{n}", "t", prompt) for n, prompt in enumerate(prompts)]
            )
            for group in "xy"
        ]
        times.update(orders[0][:2])
        first, second = ([prompts[int(key[1])] for key in order if prompts[int(key[1])]] for order in orders)
        assert first == second
    assert len(times) == 6 and all(440 < count < 560 for count in times.values())


@pytest.mark.parametrize(
    ("drawn", "usable"),
    [
        ([Drawn(False, False), Drawn(True, False)], 2),
        ([Drawn(True, True), Drawn(False, False)], 0),
        ([Drawn(True, True), Drawn(True, False)], 2),
        ([Drawn(True, True)] * 13 + [Drawn(False, False), Drawn(True, True)], 10),
    ],
)
def test_chosen_labels_count_only_in_a_finished_part_of_the_draw(drawn, usable):
    assert drawing.usable(drawn) == usable
