"""`PAIRS=30 pytest tests/pipelines/test_labels.py` checks that many for each variant and difficulty."""

import os

import numpy as np
import pytest

from pipelines import generators
from pipelines.generation import pair_maker
from pipelines.generators.interface import DIFFICULTIES
from tests.pipelines.checkers import blocks, boards, colours, documents, patterns, physics, solids

# With the pairs to check by default: fewer where they are slow to draw.
CHECKERS = {
    "object": (solids.objects, 1),
    "counting": (solids.counting, 1),
    "abstract-patterns": (patterns.patterns, 5),
    "spatial": (solids.spatial, 1),
    "dynamic-physics": (physics.physics, 1),
    "bounding-box": (solids.bounding_box, 1),
    "pointing": (solids.pointing, 1),
    "maze": (boards.maze, 3),
    "frozenlake": (boards.frozenlake, 5),
    "robotics": (blocks.robotics, 4),
    "gui": (documents.gui, 3),
    "charts": (documents.charts, 1),
    "latex": (documents.latex, 1),
    "shapes": (patterns.shapes, 5),
}


@pytest.mark.parametrize(
    ("task", "variant"), [(task, v) for task in generators.names() for v in generators.find(task).variants]
)
@pytest.mark.parametrize("difficulties", [DIFFICULTIES[:-1], ["expert"]], ids=["usual", "expert"])
def test_a_checker_that_reads_the_pixels_agrees_with_each_label(task, variant, difficulties):
    check, count = CHECKERS[task]
    count = int(os.environ.get("PAIRS", 1 if difficulties == ["expert"] else count))
    for difficulty in difficulties:
        pairs = list(pair_maker.pairs(pair_maker.Recipe(task, 7, difficulty, variant), count))
        assert len(pairs) == count
        for number, pair in enumerate(pairs):
            answers = [bool(check(*half, pair.facts)) for half in (pair.true, pair.false)]
            assert answers == [True, False], (difficulty, number, pair.false.prompt, pair.explanation)
            assert_plainly_different(pair)


@pytest.mark.parametrize("difficulty", DIFFICULTIES[:-1])
def test_the_regions_of_a_missed_goal_hold_a_block_that_was_swapped(difficulty):
    for pair in pair_maker.pairs(pair_maker.Recipe("robotics", 7, difficulty, "goal"), 15):
        true, false = (np.asarray(half.images[0], np.int16) for half in (pair.true, pair.false))
        changed = np.abs(true - false).max(-1) > 40
        boxes = [map(int, region) for region in pair.regions]
        assert any(changed[y1:y2, x1:x2].mean() > 0.5 for x1, y1, x2, y2 in boxes), pair.explanation


def assert_plainly_different(pair):
    """In the prompt or in the images, never both, and there where a region says."""
    images = list(zip(pair.true.images, pair.false.images, strict=True))
    changed = np.any(
        [np.abs(np.asarray(a, np.int16) - np.asarray(b)).max(-1) > 40 for a, b in images], axis=0
    )
    assert pair.explanation
    assert pair.regions or pair.explanation.startswith("There is no")  # What is absent has no place.
    for x1, y1, x2, y2 in pair.regions:
        assert 0 <= x1 < x2 <= changed.shape[1] and 0 <= y1 < y2 <= changed.shape[0]
    if pair.true.prompt != pair.false.prompt:
        assert not changed.any()
    else:
        assert changed.sum() >= 20
        assert any(colours.overlap(region, colours.box(changed)) for region in pair.regions)
