"""A generator from another package brings its own task. The package is found by its real entry point."""

import re
from pathlib import Path

import pytest

from annotation.models import Sample
from annotation.tasks import Task, catalogue
from benchmark import releases
from pipelines.generation import starting as generation
from pipelines.generation.job import summary
from pipelines.generation.pair_maker import Recipe
from pipelines.generators import registry
from tests.support.people import client_for
from tests.support.teams import Team, drain, rightly
from viver import accounts
from viver.jobs.runner import Runner

GUIDE = Path(__file__).parents[2] / "docs/guides/generators.md"
QUESTION = "Is the shape a perfect circle?"


@pytest.fixture
def package(tmp_path, monkeypatch):
    """The guide's example, laid out as an installer would leave it."""
    examples = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.S)
    [source] = [example for example in examples if "class Circles" in example]
    site = tmp_path / "site"
    record = site / "circles-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: circles\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[viver.generators]\ncircles = circles:Circles\n")
    (site / "circles.py").write_text(source)
    monkeypatch.syspath_prepend(site)
    registry._points.cache_clear()
    yield site
    registry._points.cache_clear()
    registry.find.cache_clear()


def generate(pairs=2, dataset="drawn", **options):
    job = generation.start(Recipe("circles"), pairs, dataset, background=False, **options)
    return Runner(job, foreground=True).run()


def test_the_task_is_added_when_its_pairs_are_first_stored(package, db):
    rhea = accounts.add_user("rhea", researcher=True)
    client = client_for(rhea)
    listed = client.get("/api/v1/generators").json()["generators"][-1]
    assert (listed["task"], listed["task_definition"]["question"]) == ("round", QUESTION)
    assert ">circles</a>" in client.get("/generators").text
    assert QUESTION in client.get("/generators/circles").text
    assert len(client.get("/api/v1/generators/circles/preview").json()["pairs"]) == 4
    assert "round" not in catalogue.everything()

    assert generate(by=rhea).result["generated"] == 4
    assert generate(by=rhea).result["unchanged"] == 4
    release = releases.freeze("v1", Sample.objects.first().dataset)
    assert {entry.question for entry in release.entries.all()} == {catalogue.find("round").question("")}


@pytest.mark.slow
def test_processes_with_no_database_draw_its_pairs(package, db):
    assert generate(workers=2).result["generated"] == 4
    assert {sample.revision.ask for sample in Sample.objects.all()} == {QUESTION}


def test_the_labs_wording_comes_first(package, admin):
    catalogue.add(Task.own("round", name="Round", question="Is it round?"))
    generate()
    assert {sample.revision.ask for sample in Sample.objects.all()} == {"Is it round?"}
    assert "Is it round?" in client_for(admin).get("/generators/circles").text


def test_a_task_that_needs_a_prompt_refuses_pairs_with_none(package, db):
    catalogue.add(Task.own("round", name="Round", question="Is it round?", needs_prompt=True))
    assert "needs a prompt here" in generate().error and not Sample.objects.exists()


def test_a_contact_sheet_is_drawn_without_prompts_or_a_database(package, empty_home, tmp_path):
    search_path = f"{package}:{empty_home.env.get('PYTHONPATH', '')}"
    drawn = empty_home.run(
        "generator", "preview", "circles", "--out", tmp_path / "a.png", PYTHONPATH=search_path
    )
    assert drawn["pairs"] == 4 and not (empty_home.path / "postgres").exists()


def test_pairs_in_a_consensus_dataset_keep_their_answers(package, db):
    team = Team("consensus")
    voters = [team.join(f"v{number}", "evaluator") for number in range(3)]
    assert "warning" not in generate(1, "bench").result and team.stages() == {"accepted": 2}

    assert "need 6 evaluators, and the dataset has 3" in summary(generate(2, "bench", stage="review").result)
    assert team.stages() == {"accepted": 2, "evaluation": 2}
    voters += [team.join(f"v{number}", "evaluator") for number in range(3, 6)]
    for voter in voters:
        drain(voter, "evaluation", rightly)
    assert team.stages() == {"accepted": 4}
