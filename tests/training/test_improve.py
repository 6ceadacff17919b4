"""The loop, with an engine and a verifier that are scripted."""

import time
from collections import Counter
from itertools import count

import pytest

from benchmark import releases, runs
from benchmark.models import Release, Run
from inference import registry
from inference.chat import Chat, Reply
from tests.compatibility.command_tour import run_command
from tests.support.chat_server import verdict
from tests.support.pages import faults
from tests.support.people import client_for
from tests.training.support import records, release
from training import contamination
from training.improving import choosing, starting
from training.improving.recipe import Recipe
from training.models import Training
from viver import jobs, toml
from viver.errors import ViverError
from viver.jobs.runner import IDLE_SECONDS, Runner
from viver.models import Job

TASKS = ("object", "counting", "spatial")
RECIPE = {
    "name": "better",
    "model": "start",
    "dev": "dev",
    "test": "test",
    "releases": ["pool"],
    "generate": 0,
    "weak_tasks": 1,
    "candidates": 40,
    "tries": 2,
    "samples": 8,
    "training": {"steps": 3, "prompts": 2, "rollouts": 2, "warmup_steps": 1},
}


class Learner(Chat):
    """It knows `spatial` until it is trained, and then the tasks that it was trained on. Else it says true.

    With sampling, it gets a false sample right every other time if its twin's prompt says that it is near.
    """

    turns = count()

    def ask(self, requests):
        known = {task for each in contamination.lineage(self.spec.model) for task in self.tasks_of(each)}
        return [Reply(verdict(self.answer(request.text, known or {"spatial"}))) for request in requests]

    def tasks_of(self, training):
        return releases.find(training.config.releases[0]).entries.values_list("task", flat=True)

    def answer(self, text, known):
        if "jug" in text and any(f"for {task}" in text for task in known):
            return False
        return not ("jug" in text and "near" in text and self.spec.temperature and next(self.turns) % 2)


def pairs(task, number, first, note=""):
    for record in records(number, task, first=first):
        content = record.content.changed(prompt=f"{record.content.prompt} It is for {task}. {note}")
        yield type(record)(content, record.id, record.pair, "")


@pytest.fixture
def lab(stand_in, monkeypatch):
    monkeypatch.setattr("inference.backends.connect", Learner)
    registry.add("start", {"backend": "transformers", "model": "base"})
    release("dev", *(pairs(task, 2, 2 * place) for place, task in enumerate(TASKS)))
    release("test", *(pairs(task, 4, 10 + 4 * place) for place, task in enumerate(TASKS)))
    leaked = pairs("counting", 4, 14, "near")  # the test's own images
    release(
        "pool", pairs("counting", 6, 30), pairs("counting", 3, 40, "near"), pairs("object", 6, 50), leaked
    )


def start(**changes):
    return starting.start(Recipe(**RECIPE | changes), background=False)


def test_two_rounds_mend_the_weak_tasks_and_the_test_shows_what_got_worse(lab, tmp_path):
    (tmp_path / "c.toml").write_text(toml.dumps(RECIPE))
    found = run_command("improve", tmp_path / "c.toml")
    first, second = found["rounds"]
    assert (found["model"], found["before"], found["after"]) == (
        "better",
        pytest.approx(2 / 3),
        pytest.approx(5 / 6),
    )
    assert (first["tasks"], second["tasks"], list(found["worse_tasks"])) == (
        ["counting"],
        ["object"],
        ["spatial"],
    )
    assert (first["samples"], first["sometimes_right"]) == (8, 3)
    assert found["gain"]["ci95"][0] < 1 / 6 < found["gain"]["ci95"][1] and not found["warnings"]
    assert Counter(Run.objects.values_list("release__name", flat=True)) == {"dev": 3, "test": 2}
    assert not Run.objects.exclude(trained_on=0)
    later, earlier = (each.config for each in Training.objects.all())
    assert (earlier.base, earlier.warmup_steps) == ("base", 1)
    assert (later.base, later.warmup_steps) == (registry.find(first["model"]).spec.model, 0)
    assert set(Release.objects.filter(archived=False).values_list("name", flat=True)) == {
        "dev",
        "test",
        "pool",
    }


def test_a_cancel_stops_its_training_too_and_a_resume_repeats_nothing(lab):
    registry.add("slow", {"backend": "transformers", "model": "hangs"})
    job = start(model="slow", rounds=1)

    def cancel_at_step_two(job):
        if job.is_active and Training.objects.filter(job__done=2).exists():
            jobs.cancel(job)

    Runner(job, foreground=True).run(cancel_at_step_two)
    assert (job.state, job.done, Training.objects.get().job.state) == ("cancelled", 3, "paused")
    Runner(jobs.resume(job, background=False), foreground=True).run()
    assert (job.error, job.state, job.done, job.total) == ("", "succeeded", 7, 7)
    assert job.result["warnings"] == ["No round did better than slow on the development release."]
    assert Training.objects.get().facts["began_at"] == 1 and Run.objects.count() == 4


def test_a_cancelled_stage_has_ended_when_its_runner_returns(lab, monkeypatch):
    """Or it would start and stop jobs beside the stage that a resume has begun."""
    job = start(rounds=1)
    evaluate = runs.evaluate

    def cancel_and_linger(*args, **options):
        jobs.cancel(jobs.find(job.pk))
        time.sleep(3 * IDLE_SECONDS)
        return evaluate(*args, **options)

    monkeypatch.setattr(runs, "evaluate", cancel_and_linger)
    Runner(job, foreground=True).run()
    assert (job.state, Run.objects.get().job.state) == ("cancelled", "paused")


def test_it_goes_on_if_an_earlier_runner_pauses_its_training_late(lab):
    registry.add("slow", {"backend": "transformers", "model": "hangs"})
    paused = []

    def pause_once_at_step_two(job):
        if not paused and (training := Training.objects.filter(job__done=2).first()):
            jobs.stop(training.job, Job.State.PAUSED)
            paused.append(training)

    job = Runner(start(model="slow", rounds=1), foreground=True).run(pause_once_at_step_two)
    assert (job.error, job.state, Training.objects.get().facts["began_at"]) == ("", "succeeded", 1)


def test_a_weak_task_with_no_pool_gets_generated_pairs(lab):
    release("mazes", pairs("maze", 2, 70))
    job = Runner(
        start(dev="mazes", releases=[], generate=4, difficulty="easy", rounds=1), foreground=True
    ).run()
    assert (job.error, job.result["rounds"][0]["tasks"], job.result["rounds"][0]["samples"]) == (
        "",
        ["maze"],
        8,
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"test": "dev"}, "different releases"),
        ({"name": "start"}, "exists"),
        ({"training": {"base": "other"}}, "sets base itself"),
        ({"training": {"stepz": 1}}, "stepz"),
        ({"difficulty": "brutal"}, "brutal|easy"),
    ],
)
def test_a_bad_recipe_is_refused_at_once(lab, changes, cause):
    with pytest.raises(ViverError, match=cause):
        start(**changes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"dev": "pool", "releases": []}, "8 samples of `test`"), ({"releases": []}, "no data")],
)
def test_it_fails_before_training_if_the_test_is_not_apart_or_there_is_no_data(lab, changes, cause):
    assert cause in Runner(start(**changes), foreground=True).run().error
    assert not Training.objects.exists()


def test_pairs_that_are_sometimes_right_come_before_misses_and_those_before_the_rest():
    ordered = [(1, 0.5), (0.75, 1), (1, 0), (1, 1)]
    assert sorted([(1, 1), (1, 0), (1, 0.5), (0.75, 1)], key=choosing.worth, reverse=True) == ordered
    assert choosing.in_turn([("a", "12"), ("a", "34"), ("a", "5"), ("b", "67")], 5) == list("12675")


@pytest.mark.slow
def test_from_the_page(live_server, lab, admin, new_page):
    page = new_page(live_server, admin)
    page.goto("/training")
    page.get_by_role("link", name="Improve a verifier").click()
    page.get_by_label("Name of the new model").fill("better")
    page.get_by_label("Development release").select_option("dev")
    page.get_by_label("Test release").select_option("test")
    page.get_by_role("checkbox", name="pool").check()
    page.get_by_label("Pairs to generate").fill("0")
    page.get_by_label("More settings").fill("weak_tasks = 1\nsamples = 8\n[training]\nsteps = 3")
    assert not faults(page)
    page.get_by_role("button", name="Improve").click()
    page.wait_for_url("**/improve/*")
    Runner(Job.objects.get(kind="improve")).run()
    page.get_by_text("accuracy went from 0.667 to 0.833").wait_for()
    page.set_viewport_size({"width": 390, "height": 800})
    assert "spatial fell" in page.content() and not faults(page)
    assert client_for(admin).post("/api/v1/improvements", RECIPE).status_code == 409
