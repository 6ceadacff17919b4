"""The menus, and the home page's offers."""

import re
from html import unescape

import pytest
from playwright.sync_api import expect

from annotation import datasets
from annotation.models import Dataset
from benchmark import releases
from inference import doctor, registry
from tests.benchmark.support import imported
from tests.pipelines.support import generate
from tests.support.chat_server import verdict
from tests.support.pages import faults
from tests.support.people import client_for
from tests.support.teams import Team
from viver import accounts
from viver.web import offers


def words_of(page):
    return " ".join(unescape(re.sub("<[^>]+>", " ", page.text)).split())


def next_step(client):
    found = re.search(r"(?:Next|Last step): <strong>(.*?)</strong>", client.get("/jobs").text)
    return found and found[1]


def covers(client):
    return re.findall(r'src="([^"]*/covers/[^"]*)"', client.get("/").text)


def test_the_bar_follows_a_benchmark_from_its_dataset_to_its_release(admin):
    generate("shapes", 1, "older")
    client = client_for(admin)
    assert next_step(client) is None
    client.get("/start/benchmark")
    assert next_step(client) == "Create a dataset"
    client.post("/", {"slug": "mine", "policy": "solo"}, format="multipart")
    assert Dataset.objects.get(slug="mine").members.get().roles == ["author", "reviewer"]
    assert next_step(client) == "Add pairs"
    assert "Set up the team" not in client.get("/start/benchmark").text
    generate("shapes", 1, "mine")
    assert client.get("/start/label").url == "/label" and next_step(client) is None
    client.get("/start/benchmark")  # Following another offer meanwhile has lost nothing.
    assert next_step(client) == "Freeze a release"
    freezing = re.search(r'href="([^"]*)">Freeze it', client.get("/jobs").text)[1]
    assert client.get(unescape(freezing)).context["form"]["whole_pairs"].value() is True
    releases.freeze("v1", datasets.find("mine"))
    assert next_step(client) == "Use your benchmark"
    assert "That is the last step." in client.get("/start/benchmark").text
    client.get("/start/benchmark?again")
    assert next_step(client) == "Create a dataset"
    client.get("/start")
    assert next_step(client) is None


@pytest.mark.parametrize(
    ("policy", "changes", "words", "needs_team"),
    [
        ("solo", {"votes": 1}, "evaluators answer it", True),
        ("solo", {"reviews": 2}, "Someone else must approve", True),
        ("small-team", {"votes": 0}, "Someone else must approve", True),
        ("small-team", {"votes": 0, "self_review": True}, "Approve each of your samples", False),
    ],
)
def test_the_step_of_checking_follows_a_datasets_own_numbers(admin, policy, changes, words, needs_team):
    client = client_for(admin)
    client.get("/start/benchmark")
    client.post("/", {"slug": "mine", "policy": policy}, format="multipart")
    Dataset.objects.filter(slug="mine").update(**changes)
    page = words_of(client.get("/start/benchmark"))
    assert words in page
    assert ("Set up the team" in page) == needs_team


def test_the_form_that_freezes_says_how_many_samples_each_dataset_has_ready(admin):
    generate("shapes", 2, "drawn")
    Team().add(1)
    page = words_of(client_for(admin).get("/releases"))
    assert "drawn (4 accepted samples)" in page and "bench (0 accepted samples)" in page


def test_each_offer_says_what_is_missing_until_it_is_there(admin, serve):
    client = client_for(admin)
    assert "No verifier is registered yet." in words_of(client.get("/"))
    registry.add("m", serve(verdict(True)).settings())
    home = words_of(client.get("/"))
    assert "No verifier" not in home and "There is no benchmark yet." in home
    assert "No image editor is registered yet." in home
    assert all(client.get(each.offer.url, follow=True).status_code == 200 for each in offers.open_to(admin))


def test_people_are_offered_only_what_they_may_do(db):
    researcher = client_for(accounts.add_user("rhea", researcher=True))
    home = words_of(researcher.get("/"))
    assert "Ask an admin to allow you a verifier." in home and "Train a verifier" not in home
    assert researcher.get("/start/train").status_code == 404
    assert "Label my images" not in words_of(client_for(accounts.add_user("eve")).get("/"))


def test_a_cookie_that_makes_no_sense_does_no_harm(admin):
    client = client_for(admin)
    client.cookies[offers.COOKIE] = "nothing"
    assert next_step(client) is None
    client.cookies[offers.COOKIE] = "benchmark"
    for began in "", "soon", "nan", "1e99":
        client.cookies[f"{offers.COOKIE}_benchmark"] = began
        assert next_step(client) == "Create a dataset"


def test_a_model_that_cannot_run_says_so_beside_the_button(admin, monkeypatch):
    monkeypatch.setattr(doctor, "find_spec", lambda name: None)
    registry.add("small", {"backend": "transformers", "model": "lab/small"})
    imported()
    for address in "/releases/v1", "/playground", "/models", "/models/small", "/refine", "/generators/maze":
        page = words_of(client_for(admin).get(address))
        assert "small cannot run in this install." in page and "pip install '.[local]'" in page, address


def test_a_datasets_pictures_are_not_for_those_who_will_vote_on_its_pairs(admin):
    team = Team()
    team.add(2)
    [cover, *_] = covers(client_for(admin))
    assert client_for(admin).get(cover)["Content-Type"] == "image/jpeg"
    for member in team.join("eve", "evaluator"), team.join("rob", "reviewer", "evaluator"):
        voter = client_for(member.user)
        assert covers(voter) == [] and voter.get(cover).status_code == 404


def test_the_menus_open_close_and_fit_a_phone(live_server, new_page, admin):
    Team()
    page = new_page(live_server, admin, bypass_csp=True, viewport={"width": 360, "height": 700})
    page.goto("/datasets/bench")
    for bar, group, link in ("Dataset", "Manage", "Team"), ("Site", "Admin", "People"):
        menus = page.get_by_role("navigation", name=bar)
        assert len({round(each.bounding_box()["y"]) for each in menus.locator("summary").all()}) == 1
        menus.get_by_text(group).click()
        assert not faults(page)
        page.keyboard.press("Escape")
        expect(menus.get_by_role("link", name=link)).to_be_hidden()
        menus.get_by_text(group).click()
        menus.get_by_role("link", name=link).click()
        expect(menus.locator(".current summary")).to_contain_text(group)
