import re
import time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from annotation.models import Involvement
from benchmark import releases, runs, urls
from benchmark.files import urls as file_urls
from benchmark.models import Ranking, Run
from inference import registry
from tests.benchmark.support import evaluate, file_of, finish, imported, knowing, rows_for, upload
from tests.support.chat_server import verdict
from tests.support.people import client_for
from tests.support.teams import Team
from viver import accounts, jobs

pytestmark = pytest.mark.django_db

SECRETS = re.compile(r"A cup|A jug|No jug|It differs|\bp\d[tf]\b|127\.0\.0\.1|\ufffdPNG")
PUBLIC = {"/leaderboard", "/api/v1/paper/leaderboard", "/api/v1/releases/v1/leaderboard"}


@pytest.fixture
def team():
    team = Team("solo")
    team.add(3, stage="evaluation")
    return team


@pytest.fixture
def release(team, serve):
    """Public, with a judged run and two that miss `p0f`."""
    release = releases.freeze("v1", team.dataset, public=True)
    for name in ("first", "second"):
        upload(release, name, wrong=lambda entry: entry.key in ("p0f", "p1f" if name == "first" else ""))  # noqa: B023
    registry.add("j", serve("Yes").settings())
    evaluate(release, serve(lambda call: verdict(True) if "p0" in call.text else knowing(call)), judge="j")
    return release


@pytest.fixture
def browser_of(client):
    return lambda user: client.force_login(user) or client


def addresses(release):
    values = {"name": "v1", "run_id": release.runs.first().pk, "other_id": release.runs.last().pk}
    values["slug"] = "bench"
    ranking, _ = Ranking.objects.get_or_create(dataset=release.dataset, field="model", verifier="m", labels=0)
    values["ranking_id"] = ranking.pk
    for pattern in set(urls.urlpatterns) - set(file_urls.urlpatterns):
        yield "/" + re.sub(r"<\w+:(\w+)>", lambda m: str(values.get(m[1], 1)), str(pattern.pattern))


def body(response):
    return response.getvalue().decode(errors="replace")


def test_only_admins_get_samples_replies_or_images(release, team):
    evaluator = team.join("eve", "evaluator").user
    for client in (Client(), client_for(evaluator), client_for(accounts.add_user("outsider"))):
        for address in addresses(release):
            response = client.get(address)
            assert (response.status_code == 200) == (address in PUBLIC), address
            assert not SECRETS.search(body(response)), address
            assert client.post(address).status_code in (302, 401, 403, 405), address


def test_every_route_that_shows_an_admin_an_answer_records_it(release, admin):
    client = client_for(admin)
    showing = 0
    client.post("/api/v1/datasets/bench/shortcuts")
    for address in addresses(release):
        Involvement.objects.all().delete()
        response = client.get(address, {"b": release.runs.last().pk})
        assert response.status_code in (200, 405), address
        seen = set(re.findall(r"A (?:cup|jug), (p\d)", body(response)))
        assert seen <= set(admin_shown(admin)), address
        showing += bool(seen)
    assert showing == 13


def admin_shown(admin):
    return Involvement.objects.filter(user=admin, shown_at__isnull=False).values_list("pair__key", flat=True)


def test_a_private_leaderboard_is_for_admins_and_members_who_do_not_evaluate(release, team, client):
    releases.publish(release, False)
    page = body(client.get("/leaderboard"))
    assert (
        "No release is public" in page
        and "OmniVerifier 7B" in page
        and "first" not in page.split("<tbody>")[0]
    )
    for address in ("/leaderboard?release=v1", "/api/v1/releases/v1/leaderboard"):
        assert client.get(address).status_code == 404
        for roles, status in ((["reviewer"], 200), (["reviewer", "evaluator"], 404)):
            member = team.join(f"u{len(address)}-{status}", *roles)
            assert client_for(member.user).get(address).status_code == status


def test_the_leaderboard_exports_what_it_shows(release, client):
    response = client.get("/leaderboard?metric=pair-accuracy&category=concept-existence&sort=name&format=csv")
    assert "v1-pair-accuracy.csv" in response["Content-Disposition"]
    lines = body(response).splitlines()
    assert lines[0].startswith("rank,tied,model,notes,object,attribute,abstract-patterns,overall,low,high")
    assert [line.split(",")[2] for line in lines[1:]] == ["first", "m", "second", "Chance"]
    assert "reported in Table 2" in body(client.get("/leaderboard?metric=model-based&paper=1&format=latex"))


@pytest.mark.parametrize(
    "address",
    [
        "/leaderboard?metric=x",
        "/leaderboard?category=x",
        "/leaderboard?sort=x",
        "/leaderboard?format=x",
        "/leaderboard?metric=true-recall&paper=1&format=csv",
        "/releases/v1/samples?task=x",
        "/releases/v1/samples/99999999999999999999",
        "/releases/v1/samples/0/images/0",
        "/releases/v1/compare?a=x",
        "/runs/99999999999999999999",
        "/api/v1/paper/leaderboard?metric=pair-accuracy",
    ],
)
def test_a_bad_address_gets_an_explanation(admin, address):
    release = imported()
    upload(release), upload(release)
    assert client_for(admin).get(address).status_code in (400, 404)


def test_names_and_replies_stay_text(admin):
    run = upload(imported(), "<b>name</b>", output=lambda entry: verdict(False, "<b>words</b>"))
    for address in ("/leaderboard", "/releases/v1", "/releases/v1/samples/0", f"/runs/{run.pk}/replies"):
        page = body(client_for(admin).get(address))
        assert "&lt;b&gt;name" in page and "<b>" not in page


def test_a_form_keeps_its_input_and_explains(team, admin, browser_of):
    client = browser_of(admin)
    page = body(client.post("/releases", {"dataset": "bench", "name": "no spaces"}))
    assert "cannot name a release" in page and 'value="no spaces"' in page
    assert client.post("/releases", {"dataset": "bench", "name": "v1"}).url == "/releases/v1"
    broken = SimpleUploadedFile("r.json", b"[1]")
    assert "r.json row 1" in body(client.post("/releases/v1", {"upload": "", "upload-file": broken}))
    sound = SimpleUploadedFile("gpt.json", file_of(rows_for(releases.find("v1"), lambda _: None)).read())
    page = body(client.post("/releases/v1", {"upload": "", "upload-file": sound}, follow=True))
    assert "<h1>gpt" in page and "6 of 6 samples gave no result" in page


def test_a_runs_buttons(release, admin, browser_of):
    client = browser_of(admin)
    run = release.runs.last()

    def press(change, **more):
        client.post(reverse("change-run", args=[run.pk]), {"change": change, **more})
        return Run.objects.filter(pk=run.pk).first()

    assert not press("hide").published and press("publish").published
    assert press("rescore", parser="official").score["parser"] == "official"
    assert press("complete", judge="j").is_active
    assert press("delete") and not press("stop").is_active
    assert press("delete") is None


def test_from_a_dataset_to_the_leaderboard_in_a_browser(
    transactional_db, team, admin, serve, live_server, new_page
):
    registry.add("good", serve(knowing).settings())
    registry.add("judge", serve("Yes").settings())
    page = new_page(live_server, admin)
    page.goto("/releases?dataset=bench")
    page.get_by_label("Name").fill("v1")
    page.get_by_label("Public leaderboard").check()
    page.get_by_role("button", name="Freeze").click()
    page.get_by_role("checkbox", name="good").check()
    page.get_by_label("Judge", exact=True).select_option("judge")
    page.get_by_role("button", name="Evaluate").click()
    page.get_by_text("0 of 6 done").wait_for()
    run = finish(runs.listed().get())
    page.get_by_role("button", name="Rescore").wait_for()
    page.get_by_role("link", name="Not checked yet").click()
    page.wait_for_url("**/audit")  # the keys work once this page has loaded
    page.keyboard.press("d")
    page.get_by_text("0.000", exact=True).wait_for()

    upload(run.release, "sloppy", wrong=lambda entry: entry.key == "p1f")
    page.get_by_role("link", name="See the leaderboard").click()
    page.wait_for_url("**/leaderboard*")
    page.get_by_label("Metric").select_option("false-recall")
    page.wait_for_url(re.compile("metric=false-recall"))
    page.get_by_role("row", name="sloppy").get_by_role("link", name="0.667").last.click()
    page.get_by_text("Wrong: said true").wait_for()
    assert page.locator("article").count() == 3

    visitor = new_page(live_server)
    visitor.goto("/leaderboard")
    assert visitor.locator("#measured tbody th").all_inner_texts()[0].split() == ["1=", "good"]
    assert visitor.locator("#measured tbody a").count() == 0


def test_a_job_that_ends_does_not_call_off_a_click(
    transactional_db, team, admin, serve, live_server, new_page, monkeypatch
):
    registry.add("good", serve(knowing).settings())
    run = runs.evaluate(releases.freeze("v1", team.dataset), "good")
    page = new_page(live_server, admin)
    page.goto(run.get_absolute_url())
    listed = runs.listed

    def end_the_job_and_wait_for_a_poll():
        jobs.cancel(run.job)
        time.sleep(2)
        return listed()

    monkeypatch.setattr(runs, "listed", end_the_job_and_wait_for_a_poll)
    page.get_by_role("link", name="v1", exact=True).click()
    page.get_by_role("heading", name="Contents").wait_for()
