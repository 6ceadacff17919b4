"""A sample's checklist: from a file to the voters, and on to the release and the model."""

import json

import pytest
from playwright.sync_api import expect

from annotation.models import Assignment
from annotation.queues import submitting
from benchmark import releases
from tests.annotation.labelling import decisions
from tests.benchmark.support import evaluate
from tests.compatibility.command_tour import run_command
from tests.support.pages import faults, prompt_shown
from tests.support.pictures import png
from tests.support.teams import Team, take
from viver.errors import ViverError

pytestmark = pytest.mark.django_db(transaction=True)

CHECKS = ["Is there a cup?", 'Is it "red", <b>all over</b>?']


@pytest.fixture
def team(tmp_path):
    team = Team("consensus", votes=1, gold_percent=0)
    (tmp_path / "a.png").write_bytes(png())
    row = {"task": "object", "prompt": "A red cup.", "images": ["a.png"], "checklist": "\n".join(CHECKS)}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    run_command("import", tmp_path / "rows.jsonl", "--dataset", "bench")
    return team


def test_a_false_vote_points_at_the_failed_check_and_a_model_gets_the_same_list(team, serve, tmp_path):
    assignment = take(team.join("ann", "evaluator"), "evaluation")
    for body, message in (
        ({"answer": True, "failed": [1]}, "A check fails"),
        ({"answer": False, "failed": [3]}, "has 2"),
    ):
        with pytest.raises(ViverError, match=message):
            submitting.submit(assignment, body)
    for _ in range(2):
        submitting.submit(
            submitting.find(assignment.member.user, assignment.pk), {"answer": False, "failed": [2]}
        )
    release = releases.freeze("v1", team.dataset)
    entry = release.entries.get()
    assert (entry.checklist, entry.explanation) == (CHECKS, f'Failed: "{CHECKS[1]}"')

    server = serve(["Yes", "No"])
    reply = evaluate(release, server, score="checklist", reply_style="yes-no").replies.get()
    assert [call.text for call in server.calls] == [f"{check} Answer yes or no." for check in CHECKS]
    assert (reply.verdict, reply.score, reply.explanation) == (False, 0.5, entry.explanation)

    for suffix in ("csv", "jsonl", "parquet"):
        run_command("export", tmp_path / f"v1.{suffix}", "--release", "v1")
        run_command("import", tmp_path / f"v1.{suffix}", "--release", suffix)
        assert (releases.find(suffix).sha256, releases.find(suffix).entries.get().checklist) == (
            release.sha256,
            CHECKS,
        )


def test_a_voter_unticks_what_fails_and_that_outlasts_a_reload(team, live_server, new_page):
    page = new_page(live_server, team.join("eve", "evaluator").user)
    page.goto("/datasets/bench/queues/evaluation")
    prompt_shown(page)
    page.keyboard.press("2")
    page.reload()
    prompt_shown(page)
    expect(page.get_by_label(CHECKS[0])).to_be_checked()
    expect(page.get_by_label(CHECKS[1])).not_to_be_checked()
    assert faults(page) == []
    page.keyboard.press("t")
    expect(page.locator("#problem")).to_contain_text("A check fails")
    page.keyboard.press("f")
    decisions(page, 1, "evaluation")
    assert Assignment.objects.get(state="done").comment == f'Failed: "{CHECKS[1]}"'
