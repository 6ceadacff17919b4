"""From an empty home to a leaderboard: a real server and worker, and a browser for each person."""

import pytest
from playwright.sync_api import expect

from tests.support.chat_server import ChatServer, verdict
from tests.support.pages import prompt_shown
from tests.support.pictures import png

PASSWORD = "a long walk to the lighthouse"
PAIRS = {
    "A red cup.": "A blue cup.",
    "Two spoons.": "Three spoons.",
    "A round plate.": "A square plate.",
}


def decide(page, choose, count):
    """Press the keys that `choose` gives for each of the next prompts, until the queue is empty."""
    for done in range(count):
        expect(page.locator("#counts")).to_contain_text(f"{count - done} left")
        choose(page, prompt_shown(page))
    expect(page.locator("#rest")).to_contain_text("Nothing is waiting for you")


def press(key):
    return lambda page, prompt: page.keyboard.press(key)


def vote(page, prompt):
    """Everybody misses the spoons."""
    page.keyboard.press("t" if prompt in PAIRS or prompt == "Three spoons." else "f")


def set_password(page):
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.keyboard.press("Enter")


@pytest.fixture
def home(empty_home):
    return empty_home


@pytest.fixture
def site(home):
    return home.serve()[1]["url"]


@pytest.fixture
def admin_page(home, site, new_page):
    page = new_page(site)
    page.goto(home.run("user", "add", "ada", "--admin")["users"][0]["link"])
    set_password(page)
    page.get_by_label("Name").fill("kitchen")
    page.get_by_label("Paper: 5 blind votes").check()
    page.get_by_role("button", name="Create").click()
    page.wait_for_url("**/datasets/kitchen*")
    return page


@pytest.fixture
def invite(admin_page, site, new_page):
    def invite(names, role):
        admin_page.goto("/datasets/kitchen/team")
        form = admin_page.get_by_role("form", name="Invite with a link")
        for box in form.get_by_role("checkbox").all():
            box.set_checked(box.get_attribute("value") == role)
        form.locator("[name$=uses]").fill(str(len(names)))
        form.get_by_role("button").click()
        link = admin_page.get_by_label("Invitation link").input_value()
        pages = []
        for name in names:
            page = new_page(site)
            pages.append(page)
            page.goto(link)
            page.locator("[name=name]").fill(name)
            set_password(page)
            expect(page.get_by_role("link", name=name)).to_be_visible()
        return pages

    return invite


def work(page, stage, choose, count):
    page.goto(f"/datasets/kitchen/queues/{stage}")
    decide(page, choose, count)
    page.goto("/")


def test_a_team_takes_pairs_through_every_stage_to_the_leaderboard(home, admin_page, invite):
    [author] = invite(["ann"], "author")
    [reviewer] = invite(["rex"], "reviewer")
    [rechecker] = invite(["cho"], "rechecker")
    evaluators = invite([f"eve{n}" for n in range(10)], "evaluator")

    author.goto("/datasets/kitchen/author")
    for number, (true, false) in enumerate(PAIRS.items()):
        file = {"name": "a.png", "mimeType": "image/png", "buffer": png(seed=90 * number)}
        author.get_by_label("True images").set_input_files(file)
        author.get_by_label("True prompt").fill(true)
        author.get_by_label("False prompt").fill(false)
        author.get_by_label("What is wrong").fill(f"It shows: {true}")
        author.get_by_role("button", name="Send to review").click()
        expect(author.get_by_label("True prompt")).to_have_value("")

    def review(page, prompt):
        if prompt != "A square plate.":
            page.keyboard.press("a")
            return
        page.keyboard.press("3")
        page.keyboard.press("c")
        page.get_by_label("Comment").fill("Too easy. Try an oval.")
        page.keyboard.press("Enter")

    work(reviewer, "review", review, 6)
    author.goto("/datasets/kitchen")
    expect(author.locator("#returned")).to_contain_text("Too easy. Try an oval.")
    author.locator("#returned").get_by_role("link", name="Revise").click()
    author.get_by_label("Prompt", exact=True).fill("An oval plate.")
    author.get_by_role("button", name="Send to review").click()
    expect(author.locator(".history ins")).to_contain_text("oval")
    work(reviewer, "review", press("a"), 1)

    for evaluator in evaluators:
        work(evaluator, "evaluation", vote, 3)
    assert home.run("dataset", "status", "kitchen")["stages"]["recheck"] == 1

    def refine(page, prompt):
        expect(page.locator("#votes .bad")).to_have_count(5)
        expect(page.locator("#twin")).to_contain_text("Two spoons.")
        page.keyboard.press("e")
        page.get_by_label("Prompt", exact=True).fill("Five spoons.")
        page.keyboard.press("Control+Enter")

    work(rechecker, "recheck", refine, 1)
    again = [page for page in evaluators if page.reload() and page.locator("a.queue.ready").count()]
    assert len(again) == 5
    for evaluator in again:
        work(evaluator, "evaluation", vote, 1)
    assert home.run("dataset", "status", "kitchen")["stages"]["accepted"] == 6

    with ChatServer(lambda call: verdict("Five" not in call.text and "blue" not in call.text)) as server:
        admin_page.goto("/models")
        admin_page.get_by_label("Name").fill("keen-eye")
        admin_page.get_by_label("Model id").fill(server.settings()["model"])
        admin_page.get_by_label("Base URL").fill(server.settings()["base_url"])
        with admin_page.expect_navigation():
            admin_page.get_by_role("button", name="Register").click()
        admin_page.goto("/releases")
        admin_page.get_by_label("Name").fill("kitchen-1")
        admin_page.get_by_role("button", name="Freeze").click()
        admin_page.get_by_role("button", name="Evaluate").click()
        expect(admin_page.locator("main")).to_contain_text("0.833", timeout=60_000)

    site = admin_page.get_by_role("navigation", name="Site")
    site.get_by_text("Evaluate").click()
    site.get_by_role("link", name="Leaderboard").click()
    expect(admin_page.get_by_role("row", name="keen-eye")).to_contain_text("0.833")
    expect(admin_page.get_by_role("row", name="Human").first).to_contain_text("1.000")
