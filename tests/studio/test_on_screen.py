"""The studio acts only on what is on the screen. Each test takes one page through several cases."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from inference.images import segmenting
from studio.models import Call, Draft, Source
from tests.studio.author import BENCH, work
from tests.studio.scene import GREY, PROMPT, RED, area, differing, file_of, latest_pair, pixels, scene
from tests.support.people import client_for
from tests.support.pictures import stored
from viver.jobs import JobFailure

pytestmark = pytest.mark.django_db(transaction=True)

AROUND_RED = [155, 110, 195, 150]
AROUND_BLUE = [215, 155, 245, 185]


def test_nothing_moves_the_canvas_and_each_half_keeps_its_own(studio):
    s = studio()
    true_prompt = s.page.get_by_label("True prompt", exact=True)
    false_prompt = s.page.get_by_label("False prompt", exact=True)
    place = s.page.locator("#board").bounding_box()
    s.keys.press("p")
    s.page.locator("#edited").set_input_files(file_of(scene().crop((0, 0, 200, 300))))
    expect(s.problem).to_contain_text("another shape")
    assert s.page.locator("#board").bounding_box() == place
    s.click("true", 205, 124)
    assert s.saved().true.marks == [[205, 124]]

    # The true half passes through the false half's marks, and then through its prompt.
    s.click("true", 100, 100)
    s.click("false", 100, 100, button="right")
    s.click("true", 100, 100, button="right")
    s.click("true", 300, 200)
    false_prompt.fill("A red square")
    true_prompt.fill("A red square")
    s.saved()
    s.page.reload()
    true_prompt.fill("A red square " + "and a great many more words " * 20)
    document = s.saved()
    assert (document.false.prompt, document.false.marks) == ("A red square", [[205, 124]])
    expect(s.page.locator("#diff del, #diff ins").first).to_be_attached()
    assert s.page.locator("#board").bounding_box() == place
    false_prompt.fill(document.true.prompt)
    true_prompt.fill("Alike again.")
    assert s.saved().false.prompt == "Alike again."


def test_edits_add_up_and_the_selection_and_the_error_box_stay_in_view(studio, worker):
    s = studio()
    s.drag("true", *AROUND_RED)
    s.keys.press("d")
    s.await_candidates(1)
    s.drag("true", *AROUND_BLUE)
    s.keys.press("d")
    s.await_candidates(2)
    s.keys.press("r")
    s.drag("false", 20, 20, 60, 60)
    s.keys.press("o")
    s.drag("false", 300, 200, 350, 250)
    s.keys.press("c")
    document = s.saved()
    assert document.false.images == document.true.images and [20, 20, 60, 60] in document.regions
    for half in ("true", "false"):
        red, _, blue = s.colour_at(half, 299, 225)
        assert blue > red + 50  # the outline of a selection that was made on another candidate

    s.page.get_by_label("Add true frames").set_input_files(file_of(scene("tan")))
    s.page.get_by_label("Frame 2 of the false half").click()
    assert s.saved().selection is None
    s.page.get_by_role("button", name="Undo").click()
    expect(s.page.get_by_label("Frame 1 of the false half")).to_have_attribute("aria-pressed", "true")
    s.page.get_by_label("Frame 2 of the false half").click()
    s.page.get_by_label("Move this false frame earlier").click()
    s.drag("true", *AROUND_RED)
    expect(s.problem).to_contain_text("shows another picture")
    s.page.get_by_role("button", name="Undo").click()
    s.page.locator("#candidates button").last.click()
    true, false = s.send()
    assert np.abs(pixels(false).astype(int) - GREY).max() < 8
    assert (differing(pixels(true), pixels(false)) <= area(AROUND_RED) | area(AROUND_BLUE)).all()


def test_an_edit_arrives_though_the_server_was_away_just_after_taking_it_on(studio, worker):
    s = studio()
    s.drag("true", *AROUND_RED)
    s.saved()
    s.page.route("**/api/v1/drafts/*", lambda route: route.abort(), times=1)
    s.keys.press("d")
    s.await_candidates(1)
    document = s.saved()
    assert document.false.images != document.true.images


def test_models_that_are_not_ticked_refuse_or_fail(studio, allow, worker, monkeypatch):
    def cannot_load(spec):
        raise JobFailure("The weights are missing.")

    ideas = [{"prompt": "A pink square and a blue square.", "explanation": "The square is red."}]
    server = allow("chat", ["I'm sorry, I can't help with that.", json.dumps(ideas)])
    allow("segmenter")
    allow("painter")
    monkeypatch.setattr(segmenting, "Sam", cannot_load)
    cannot_load.packages = ()
    s = studio()
    s.page.get_by_label("chat").uncheck()
    for name in ("Ask the models", "Suggest false prompts"):
        s.page.get_by_role("button", name=name).click()
        expect(s.problem).to_contain_text("Tick a model")
    s.drag("true", *RED)
    expect(s.problem).to_contain_text("The whole box is selected")
    s.page.get_by_label("Image model").select_option("opencv")
    s.page.get_by_role("button", name="Replace").click()
    expect(s.problem).to_contain_text("Choose painter there")
    assert not Call.objects.exists() and not server.calls

    s.page.get_by_label("chat").check()
    s.page.get_by_label("What is wrong").fill("My own words.")
    s.page.get_by_label("Suggest false prompts").click()
    expect(s.page.locator("#false-suggestions")).to_contain_text("gave no prompt. It said: I'm sorry")
    s.page.get_by_label("Suggest false prompts").click()
    s.page.get_by_role("button", name="A pink square").click()
    document = s.saved()
    assert (document.false.prompt, document.explanation) == (ideas[0]["prompt"], "My own words.")


def test_sending_waits_for_an_edit_and_claims_do_not_pile_up(studio, ann):
    spare = [{"image": stored(), "prompt": f"Spare {number}."} for number in range(3)]
    client_for(ann).post(f"{BENCH}/sources", {"sources": spare})
    s = studio()
    s.page.get_by_label("What is wrong").fill("It is gone.")
    s.drag("true", *AROUND_RED)
    s.keys.press("d")
    expect(s.page.locator("#calls")).to_contain_text("Removing")
    s.page.reload()
    expect(s.page.locator("[data-paint=remove]")).to_be_disabled()
    expect(s.page.locator("#calls")).to_contain_text("Removing")
    s.keys.press("Control+Enter")
    expect(s.page.locator("#findings")).to_contain_text("still under way")
    work()
    expect(s.page.locator("#findings")).to_be_hidden()
    true, false = s.send()
    assert true.images != false.images

    s.page.goto("/datasets/bench/studio?blank")
    expect(s.page.locator("#first")).to_be_visible()
    s.page.get_by_label("First images").set_input_files(file_of(scene().rotate(90, expand=True)))
    s.page.get_by_label("True prompt", exact=True).fill("Two shapes lie on grey.")
    s.page.get_by_label("False prompt", exact=True).fill("Six shapes lie on grey.")
    expect(s.page.get_by_label("Remove this true frame")).to_be_enabled()
    s.send()
    assert [source.state for source in Source.objects.all()] == ["used", "claimed", "free", "free"]


def test_changes_to_a_draft_that_another_tab_sent_become_a_revision(studio, ann):
    s = studio()
    s.page.get_by_label("False prompt", exact=True).fill("A pink square and a blue square.")
    s.page.get_by_label("What is wrong").fill("First.")
    s.saved()
    assert client_for(ann).post(f"/api/v1/drafts/{Draft.objects.get().pk}/send", {}).json()["samples"]
    s.page.get_by_label("What is wrong").fill("Second.")
    expect(s.page.locator("[data-notice=conflict]")).to_contain_text("This draft was sent")
    s.page.reload()
    s.page.get_by_role("button", name="Keep what is here").click()
    expect(s.problem).to_contain_text("This is a revision")
    s.keys.press("Control+Enter")
    s.page.wait_for_url("**/samples/*")
    true, false = latest_pair()
    assert (true.number, true.prompt, false.number, false.explanation) == (1, PROMPT, 2, "Second.")
