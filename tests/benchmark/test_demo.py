import pytest

from benchmark import demo, releases
from benchmark.board import ranking
from viver import demo_setup

pytestmark = pytest.mark.django_db


def test_the_recorded_replies_are_to_the_demos_own_samples():
    demo_setup.populate()
    release = releases.find(demo.RELEASE)
    assert release.sha256 == demo.RECORDED_ON, "The demo's samples changed. Record the replies again."
    assert release.public and releases.describe(release)["warnings"] == []
    rows = ranking.table(release).rows
    assert [row.caption for row in rows] == [
        "SmolVLM-256M-Instruct (yes-no, recorded)",
        "SmolVLM-256M-Instruct (recorded, 40 unparsed)",
        "Human (simulated)",
        "Chance",
    ]
    assert [(row.rank, round(row.overall, 3)) for row in rows[:2]] == [(1, 0.476), (2, 0)]
