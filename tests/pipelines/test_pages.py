import base64

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from annotation.models import Sample
from tests.pipelines.support import coco, save
from tests.support.people import client_for
from viver import accounts, jobs
from viver.images import pixels
from viver.jobs.runner import Runner
from viver.models import Job

API = "/api/v1/generators"


def test_the_api_previews_and_queues(admin):
    client = client_for(admin)
    assert len(client.get(API).json()["generators"]) == 14
    [pair] = client.get(f"{API}/maze/preview", {"pairs": 1, "seed": 4, "variant": "step-wall"}).json()[
        "pairs"
    ]
    reply = client.post(f"{API}/maze/jobs", {"pairs": 1, "seed": 4, "variant": "step-wall", "dataset": "new"})
    assert reply.status_code == 202
    Runner(jobs.find(reply.json()["job"]), foreground=True).run()
    shown = [pixels.decode(base64.b64decode(url.partition(",")[2])) for url in pair["false"]["images"]]
    assert Sample.objects.get(revision__answer=False).revision.images == [*map(pixels.digest, shown)]


def test_the_api_takes_files_and_never_a_path(admin, django_capture_on_commit_callbacks, tmp_path):
    client = client_for(admin)
    body = {"pairs": 1, "dataset": "new", "credit": "<b>CC0</b>"}
    upload = {"file": SimpleUploadedFile("list.txt", b"x_{1} + y\n<b>\xc3\xa9</b>")}
    job = jobs.find(client.post(f"{API}/latex/jobs", body | upload, format="multipart").json()["job"])
    with django_capture_on_commit_callbacks(execute=True):
        Runner(job, foreground=True).run()
    assert {sample.revision.credit for sample in Sample.objects.all()} == {"<b>CC0</b>"}
    page = client.get(job.link).content.decode()
    assert (
        "list.txt line 2" in page and "<b>" not in page and not default_storage.exists(job.params["upload"])
    )
    for encoding in "json", "multipart":
        reply = client.post(f"{API}/latex/jobs", body | {"data": str(tmp_path)}, format=encoding)
        assert reply.status_code == 400 and "data" in reply.json()["detail"]
    assert Job.objects.filter(kind="generate").count() == 1


def test_the_list_of_generators_is_paged(admin):
    page = client_for(admin).get(API, {"limit": 2, "offset": 1}).json()
    assert page["count"] == 14
    assert [generator["name"] for generator in page["generators"]] == ["abstract-patterns", "spatial"]


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("maze/preview?pairs=13", 400),
        ("maze/preview?seed=x", 400),
        ("maze/preview?difficulty=extreme", 400),
        ("maze/preview?variant=web", 400),
        ("nothing/preview", 404),
    ],
)
def test_a_bad_preview_gets_a_message(admin, address, status):
    reply = client_for(admin).get(f"{API}/{address}")
    assert reply.status_code == status and reply.json()["detail"]


def test_only_admins_generate(db):
    client = client_for(accounts.add_user("ann"))
    pages = [f"/generators{page}" for page in ("", "/maze", "/maze/cover", "/maze/preview")]
    assert {client.get(address).status_code for address in (*pages, API, f"{API}/maze/preview")} == {403}
    assert client.post(f"{API}/maze/jobs", {"pairs": 1, "dataset": "new"}).status_code == 403


def test_from_a_preview_to_a_report_in_a_browser(transactional_db, admin, live_server, new_page, tmp_path):
    def finish(shown):
        page.get_by_text(shown).wait_for()
        Runner(Job.objects.latest("id"), foreground=True).run()

    page = new_page(live_server, admin)
    page.goto("/generators/pointing")
    first = page.locator("#preview article").first
    expect(first).to_contain_text("not on")
    page.get_by_label("Variant").select_option("near-miss")
    expect(first).to_contain_text("misses")

    save(tmp_path, coco(tmp_path, 12))
    page.get_by_text("Use your own data").click()
    page.get_by_label("Choose a folder").set_input_files(tmp_path)
    page.get_by_role("spinbutton", name="Pairs").fill("12")
    page.get_by_label("Dataset").fill("a b")
    page.get_by_role("button", name="Generate").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot name a dataset")
    page.get_by_label("Dataset").fill("pets")
    page.get_by_role("button", name="Generate").click()
    finish("0 of 12 done")
    page.get_by_text("Generated 24 samples").wait_for()
    expect(page.get_by_label("Variant")).to_have_value("near-miss")

    page.get_by_role("link", name="Look for shortcuts").click()
    page.get_by_role("button", name="Make a report").click()
    finish("Looking for shortcuts")
    expect(page.get_by_role("row", name="Pointing")).to_contain_text("0.500")
