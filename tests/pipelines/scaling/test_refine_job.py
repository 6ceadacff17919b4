import signal
import threading
from pathlib import Path

import pytest
from django.db import connections
from playwright.sync_api import expect

from annotation.models import Sample
from pipelines.scaling.refine import branch_and_overrule, job
from pipelines.scaling.refine.cli import refine
from pipelines.scaling.suites.cli import suite
from tests.support import easels
from tests.support.chat_server import verdict
from tests.support.homes import wait_until
from tests.support.pages import faults
from tests.support.people import client_for
from viver import accounts, jobs
from viver.jobs.runner import Runner
from viver.models import Job

ORDER = {"prompt": "A blue square.", "generator": "painter", "verifier": "eyes"}


def run_latest():
    return Runner(Job.objects.latest("id"), foreground=True).run()


def test_the_api_refines_branches_and_overrules(registered, admin):
    client = client_for(admin)
    assert client_for(accounts.add_user("eve")).post("/api/v1/refine", ORDER).status_code == 403
    for bad in (
        {"prompt": " "},
        {"max_images": 0},
        {"max_image": 2},
        {"size": "big"},
        {"editor": "eyes"},
        {"verifier": "painter"},
    ):
        assert client.post("/api/v1/refine", ORDER | bad).status_code == 400
    url = f"/api/v1/refine/{client.post('/api/v1/refine', ORDER | {'max_images': 2}).json()['id']}"
    assert run_latest().result["verified"] and client.get(url).json()["cost"] == 0.02
    assert b"is spent" in client.post(f"{url}/branch", {"step": 1}).content
    client.post(f"{url}/branch", {"step": 1, "edit_prompt": "Make it green.", "more": 1})
    steps = run_latest().result["steps"]
    assert client.get(url).json()["step"] == 2
    assert [(s["parent"], s["explanation"]) for s in steps[1:]] == [(1, ""), (1, "The square is green.")]
    assert client.post(f"{url}/overrule", {"step": 2, "answer": False}).status_code == 400
    client.post(f"{url}/overrule", {"step": 3, "answer": True, "task": "attribute"})
    assert run_latest().result["step"] == 3
    assert client.get(url).json()["verified"] is True
    assert registered.painter.count == 3
    draft = Sample.objects.get()
    assert (draft.stage, draft.revision.answer, draft.revision.images) == ("draft", True, [steps[2]["image"]])
    assert [step["method"] for step in draft.revision.provenance] == ["generate", "edit", "overruled"]
    assert client.post(f"{url}/overrule", {"step": 3, "answer": True}).status_code == 409


@pytest.mark.parametrize("key", ["max_images", "budget"])
def test_max_images_is_taken_and_given_under_both_names_and_stored_as_budget(registered, admin, key):
    client = client_for(admin)
    started = client.post("/api/v1/refine", ORDER | {key: 3}).json()
    settings = client.get(f"/api/v1/refine/{started['id']}").json()["settings"]
    assert settings["max_images"] == settings["budget"] == 3
    stored = job.find(started["id"]).stored["settings"]
    assert stored["budget"] == 3 and "max_images" not in stored
    assert b"0 of 3 images" in client.get(started["page"]).content


@pytest.mark.parametrize("command", [refine, suite])
@pytest.mark.parametrize("flag", ["--max-images", "--budget"])
def test_commands_take_max_images_under_both_names(command, flag):
    context = command.make_context(command.name, [flag, "3"], resilient_parsing=True)
    assert context.params["max_images"] == 3


def test_a_call_that_was_out_when_a_person_steered_changes_nothing(registered):
    refinement = job.start(job.NewRefinement(**ORDER), background=False)

    def script(call):
        if call.number == 1:
            branch_and_overrule.overrule(
                job.find(refinement.pk), branch_and_overrule.Overrule(step=1, answer=True), background=False
            )
            connections.close_all()
        return easels.flawed(call)

    registered.painter.script = script
    assert (first := run_latest()).state == "cancelled"
    assert "taken it over" in Runner(jobs.resume(first, background=False), foreground=True).run().error
    assert [step["answer"] for step in run_latest().result["steps"]] == [True]


@pytest.mark.slow
def test_the_filmstrip_grows_and_a_verdict_is_overruled(live_server, registered, admin, new_page):
    registered.eyes.script = lambda call: easels.inspector(call) if call.number else verdict(True)
    page = new_page(live_server, admin)
    page.goto("/refine")
    page.get_by_role("textbox", name="Prompt").fill("A <b>blue</b> square.")
    page.get_by_role("checkbox", name="Edit only inside").check()
    assert not faults(page)
    page.get_by_role("button", name="Refine").click()
    expect(page.get_by_text("No image yet")).to_be_visible()
    assert run_latest().result["settings"]["in_regions"]
    page.get_by_text("Overrule", exact=True).click()
    page.get_by_label("What is wrong").fill("It is red.")
    with page.expect_navigation():
        page.get_by_role("button", name="It is wrong").click()
    run_latest()
    expect(page.get_by_role("article", name="Step 2")).to_contain_text("the result")
    expect(page.get_by_role("link", name="a draft sample")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    assert not faults(page) and not page.locator("b").count()


@pytest.mark.slow
def test_a_killed_command_goes_on_from_its_last_step(home, easel, tmp_path):
    killed = threading.Event()
    easel.eyes.script = lambda call: (call.number != 1 or killed.wait(60)) and easels.inspector(call)
    home.run("model", "add", "painter", *easel.painter.arguments(), "--option", 'sizes=["96x96"]')
    home.run("model", "add", "eyes", *easel.eyes.arguments())
    command = home.start(
        "refine", "A blue square.", "--generator", "painter", "--verifier", "eyes", "--out", tmp_path
    )
    wait_until(lambda: easel.eyes.count == 2)
    command.send_signal(signal.SIGKILL)
    command.wait()
    killed.set()
    assert home.run("job", "resume", 1)["result"]["verified"] and easel.painter.count == 2
    found = home.run("refinement", "branch", 1, 1, "--out", tmp_path / "out")
    assert (len(found["steps"]), found["verified"]) == (3, True)
    assert easels.colour_of(Path(found["image"]).read_bytes()) == "blue"
