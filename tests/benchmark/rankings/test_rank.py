"""Ranking image models: what voters get, which labels count, and what the page shows."""

import re

import pytest

from annotation.models import Involvement
from annotation.queues import progress
from annotation.samples import bulk_import
from annotation.samples.content import Content, Record
from annotation.team import members
from benchmark.models import Ranking
from benchmark.rankings import managing, report
from inference import registry
from tests.compatibility.command_tour import run_command
from tests.support.chat_server import believing
from tests.support.people import client_for
from tests.support.pictures import stored
from tests.support.teams import Team, drain, take

pytestmark = pytest.mark.django_db(transaction=True)

SIZE = 20
PASSES = {"good": 18, "poor": 6}  # the first so many images of each are right


def is_right(key):
    model, number = key.split("-")
    return int(number) < PASSES[model]


def add_images(team, numbers):
    image = stored()
    rows = [
        Record(
            Content.build(task="object", prompt=f"Scene {n}.", images=[image], answer=None),
            f"{model}-{n}",
            meta={"model": model},
        )
        for model in PASSES
        for n in numbers
    ]
    bulk_import.add_records(team.dataset, rows)


@pytest.fixture
def team():
    team = Team("consensus", votes=1, gold_percent=0)
    add_images(team, range(SIZE))
    return team


@pytest.fixture
def rank(team, tmp_path):
    """By a verifier that likes the poor image model better."""
    rows = [
        f"{model}-{n},{0.2 * is_right(f'{model}-{n}') + (0.6 if model == 'poor' else 0.1)}"
        for model in PASSES
        for n in range(SIZE)
    ]
    (tmp_path / "scores.csv").write_text("\n".join(["id,score", *rows]))
    return lambda *options: run_command(
        "rank", "bench", "--by", "model", "--scores", tmp_path / "scores.csv", *options
    )


def label_all(voter):
    return drain(voter, "evaluation", lambda assignment: {"answer": is_right(assignment.sample.key)})


def test_with_no_labels_the_figure_is_said_to_be_the_verifiers_alone(rank):
    found = rank()
    poor = found["groups"]["poor"]
    assert list(found["groups"]) == ["poor", "good"] and found["differences"] == []
    assert (poor["estimate"], poor["verifier"]) == (pytest.approx(0.66), pytest.approx(0.66))
    assert (poor["ci95"], poor["labelled"], poor["samples"]) == (None, 0, SIZE)
    assert "the verifier's alone" in found["notes"][0]


def test_people_label_only_the_drawn_part_and_put_the_verifier_right(team, rank):
    voter = team.join("ann", "evaluator")
    assert take(voter, "evaluation")  # a lease from before the draw
    rank("--labels", 8)
    first = label_all(voter)
    assert len(first) == 16 and "did not draw the other 24 samples" in progress.why_empty(voter, "evaluation")
    assert len({each.revision.prompt for each in first}) == 8
    found = rank()
    assert list(found["groups"]) == ["good", "poor"] and found["notes"] == []
    for model, group in found["groups"].items():
        assert group["labelled"] == 8 and group["ci95"][0] < PASSES[model] / SIZE < group["ci95"][1]

    rank("--labels", 12)
    assert len(label_all(voter)) == 8 and Ranking.objects.count() == 1
    team.configure(votes=3)
    team.configure(votes=1)
    assert take(voter, "evaluation") is None
    managing.delete(Ranking.objects.get())
    assert len(label_all(voter)) == 16


def test_labels_that_someone_chose_do_not_count_unless_they_are_declared_random(team, rank):
    for key in [f"poor-{n}" for n in range(PASSES["poor"])]:
        team.import_votes(key, ann=True)
    found = rank("--labels", 15)
    assert found["groups"]["poor"]["labelled"] == 0 and any(
        "6 labels do not count" in note for note in found["notes"]
    )
    assert rank("--labels-are-random")["groups"]["poor"]["labelled"] == 6
    label_all(team.join("bob", "evaluator"))
    assert rank()["groups"]["poor"]["labelled"] == 15


def test_chosen_votes_that_come_after_the_draw_do_not_count_either(team, rank):
    rank("--labels", 15)
    for key in [f"poor-{n}" for n in range(PASSES["poor"])]:
        team.import_votes(key, ann=True)
    assert rank()["groups"]["poor"]["labelled"] == 0


def test_with_every_image_labelled_the_rate_is_peoples_and_a_tie_fails(team, rank):
    for sample in team.dataset.samples.all():
        team.import_votes(
            sample.key, ann=is_right(sample.key), bob=is_right(sample.key) and sample.key != "good-0"
        )
    found = rank("--labels-are-random")
    assert [group["estimate"] for group in found["groups"].values()] == pytest.approx([17 / SIZE, 6 / SIZE])
    [difference] = found["differences"]
    assert (difference["difference"], difference["tie"], difference["shared_prompts"]) == (
        pytest.approx(0.55),
        False,
        SIZE,
    )


def test_a_second_verifier_uses_the_same_draw_and_each_image_is_paid_for_once(team, rank, serve):
    rank("--labels", 5)
    voter = team.join("ann", "evaluator")
    label_all(voter)
    server = serve(believing(0.8))
    registry.add("m", server.settings(score="logprobs", template="plain"))
    for _ in range(2):
        found = run_command("rank", "bench", "--by", "model", "--model", "m", "--labels", 5)
    assert len(server.calls) == 2 * SIZE and take(voter, "evaluation") is None
    assert (found["groups"]["good"]["labelled"], found["groups"]["good"]["verifier"]) == (
        5,
        pytest.approx(0.8),
    )

    add_images(team, range(SIZE, 2 * SIZE))
    assert "40 samples are left out" in report.describe(managing.find(found["id"]))["notes"][-1]
    grown = run_command("rank", "bench", "--by", "model", "--model", "m")
    assert len(server.calls) == 4 * SIZE and grown["groups"]["good"]["samples"] == 2 * SIZE


def test_a_missing_score_is_counted_and_is_no_zero(team, tmp_path):
    (tmp_path / "s.csv").write_text("id,score\ngood-0,0.8\ngood-1,\npoor-0,0.4\n")
    found = run_command("rank", "bench", "--by", "model", "--scores", tmp_path / "s.csv")
    assert found["groups"]["good"]["verifier"] == 0.8
    assert found["basis"]["warning"] == "38 of 40 images gave no result: 38 failed."


@pytest.mark.parametrize(
    ("field", "row", "message"),
    [
        ("modle", "good-0,1", 'The fields are: "model"'),
        ("model", "god-0,1", 'line 2: there is no sample "god-0"'),
    ],
)
def test_a_refused_ranking_leaves_the_queue_as_it_was(team, tmp_path, field, row, message):
    (tmp_path / "s.csv").write_text(f"id,score\n{row}\n")
    with pytest.raises(AssertionError, match=message):
        run_command("rank", "bench", "--by", field, "--scores", tmp_path / "s.csv", "--labels", 1)
    assert not Ranking.objects.exists() and team.dataset.count_set_aside() == 0


def test_the_page_shows_an_owner_who_votes_no_image_that_they_have_yet_to_label(team, rank, admin):
    [owner] = members.join(team.dataset, [admin], ["evaluator"])
    page = f"/rankings/{rank('--labels', 8)['id']}"
    api = client_for(admin)
    assert "revisions/" not in api.get(page).text and not Involvement.objects.exists()
    assert "revisions/" in api.get(f"{page}?unlabelled").text
    done = label_all(owner)
    assert len(done) == 16
    pictures = re.findall(r'src="([^"]*revisions/[^"]*)"', api.get(page).text)
    assert len(pictures) == sum(not each.answer for each in done) and api.get(pictures[0]).status_code == 200
