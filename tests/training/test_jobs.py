import io
import zipfile
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from annotation.samples.content import Record
from benchmark import releases
from inference import registry, verifier
from tests.support import scenes
from tests.support.pages import faults
from tests.support.people import client_for
from tests.training.support import SMALL, records, release, run, train
from training.config import Config
from training.data import gathering
from training.models import Training
from training.trainings import local_process, starting
from viver import accounts, activity_log, jobs
from viver.errors import Conflict, TryLater, ViverError
from viver.images import image_store
from viver.jobs import kinds


def test_a_run_registers_a_model_that_is_asked_as_it_was_trained(stand_in):
    source = release()
    training = train(warmup_steps=2)
    result = training.job.result
    basis = result.pop("basis")
    assert result == {"model": "mine", "before": 0.5, "after": 1.0, "training": training.pk}
    assert (basis["total"], basis["usable"]) == (4, 4)
    assert (training.job.done, training.job.total, training.log) == (3, 3, "loading 100% <b>\ufffd\n")
    spec = registry.find_chat("mine").spec
    example = gathering.gather(training.config).train[0]
    entry = releases.entry(source, int(example.key.rpartition("/")[2]))
    assert verifier.request(spec, entry.question, []).text == example.text
    card = Path(spec.model, "README.md").read_text()
    assert source.sha256 in card and training.data["sha256"] in card and "2 supervised steps" in card
    with pytest.raises(Conflict, match="another name"):
        train()


def test_a_killed_engine_goes_on_from_its_checkpoint(stand_in):
    release()
    training = train(base="is-killed")
    assert training.job.state == "succeeded"
    assert training.facts["began_at"] == 1
    assert len(training.curve("step")) == 3


def test_cancel_ends_the_engine_and_resume_goes_on(stand_in):
    release()
    training = train(lambda job: job.done == 2 and job.is_active and jobs.cancel(job), base="hangs")
    assert training.job.state == "cancelled" and not psutil.pid_exists(training.facts["pid"])
    jobs.resume(training.job, background=False)
    assert run(training).facts["began_at"] == 1 and training.job.state == "succeeded"


def test_no_engine_starts_once_its_runner_has_left(stand_in):
    release()
    kind = kinds.load(starting.start(Config.of(SMALL), background=False).job)
    kind.close()
    [item] = kind.plan()
    with pytest.raises(TryLater, match="stopped"):
        kind.work(item)
    assert "pid" not in Training.objects.get().facts


def test_a_failure_says_why(stand_in, monkeypatch):
    release()
    assert "It broke." in train(base="crashes").job.error
    monkeypatch.setattr(local_process, "PACKAGES", ["no_such_package"])
    assert "viver[train]" in train().job.error


def test_overlap_with_a_scored_release_is_refused_unless_allowed(db):
    release()
    [first, _] = records(1)
    larger = image_store.store_picture(scenes.scene(10, size=(100, 50)).resize((200, 100))).digest
    bench = release(
        "bench",
        [first, Record(first.content.changed(images=[larger]), "larger", None, "")],
        records(2, first=50),
    )
    config = Config.of(SMALL | {"test_on": ["bench"]})
    with pytest.raises(ViverError, match='4 samples with "bench"'):
        gathering.gather(config)
    allowed = gathering.gather(config.model_copy(update={"allow_overlap": True}))
    assert (allowed.facts["overlap"], len(allowed.train), len(allowed.held)) == ({"bench": 4}, 16, 6)
    assert not gathering.gather(Config.of(SMALL)).facts["overlap"]
    releases.publish(bench)
    with pytest.raises(ViverError, match="allow_overlap"):
        gathering.gather(Config.of(SMALL | {"held_out": 2}))


def test_a_control_shuffles_only_the_labels_that_it_trains_on(db):
    release()
    real, control = (gathering.gather(Config.of(SMALL | {"shuffle_labels": on})) for on in (False, True))
    assert real.held == control.held and real.facts["sha256"] != control.facts["sha256"]
    assert sum(e.answer for e in real.train) == sum(e.answer for e in control.train)
    assert next(e.regions for e in real.train if not e.answer) == [[100, 200, 500, 500]]


def test_a_study_through_the_api_gives_the_matrix_of_gains(stand_in, admin):
    release("data", records(16), records(16, "maze", first=16))
    client = client_for(admin)
    body = {"config": SMALL | {"held_out": 32}, "tasks": ["maze", "object"]}
    assert client_for(accounts.add_user("eve")).post("/api/v1/studies", body).status_code == 403
    assert client.post("/api/v1/trainings", SMALL | {"releases": ["date"]}).status_code == 404
    started = client.post("/api/v1/studies", body).json()
    for training in Training.objects.all():
        run(training)
    found = client.get(f"/api/v1/studies/{started['study']}").json()
    assert [column["capability"] for column in found["columns"]] == [
        "Explicit alignment",
        "Integrative reasoning",
    ]
    for row in found["rows"]:
        for task, gain in row["gains"].items():
            assert (gain["value"], gain["low"] > 0) == ((0.5, True) if task == row["task"] else (0, False))
    assert client.get(started["page"]).content.count(b'class="number gain"') == 2


def test_the_lists_are_paged_and_a_misspelt_key_is_refused(admin):
    release()
    client = client_for(admin)
    for name in "one", "two":
        body = {"config": SMALL | {"name": name}, "tasks": ["object"]}
        assert client.post("/api/v1/studies", body).status_code == 202
    for route, first in ("studies", "one"), ("trainings", "one-object"):
        assert len(client.get(f"/api/v1/{route}").json()[route]) == 2
        page = client.get(f"/api/v1/{route}", {"limit": 1, "offset": 1}).json()
        assert page["count"] == 2
        assert [entry["name"] for entry in page[route]] == [first]
    misspelt = SMALL | {"generate": [{"generator": "maze", "pairs": 2, "sed": 1}]}
    assert client.post("/api/v1/trainings", misspelt).status_code == 400
    assert client.post("/api/v1/studies", {"config": misspelt}).status_code == 400


def test_the_files_for_verl_embed_their_images_and_escape_its_placeholder(stand_in, admin):
    release("data", records(4, count=2, prompt="An <image> tag"))
    training = train(engine="verl")
    packed = client_for(admin).get(f"/api/v1/trainings/{training.pk}/files").getvalue()
    assert [entry.actor for entry in activity_log.entries("download verl")] == ["admin"]
    files = zipfile.ZipFile(io.BytesIO(packed))
    assert {"train.parquet", "test.parquet", "config.yaml", "reward.py", "run.sh"} == set(files.namelist())
    for row in pq.read_table(files.open("train.parquet")).to_pylist():
        assert row["prompt"][0]["content"].count("<image>") == len(row["images"]) == 2
        assert row["images"][0]["bytes"].startswith(b"\x89PNG")
        assert row["reward_model"]["ground_truth"] == (
            "false" if "jug" in row["prompt"][0]["content"] else "true"
        )


def test_training_from_the_page(live_server, stand_in, admin, new_page):
    page = new_page(live_server, admin)
    page.goto("/training")
    page.get_by_role("link", name="Fill in an example").click()
    settings = page.get_by_label("More settings")
    settings.fill(settings.input_value().replace("200", "6"))
    page.get_by_label("Steps").fill("0")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("Steps")
    assert not faults(page)
    page.get_by_label("Steps").fill("3")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_text("No worker is running")).to_be_visible()
    run(starting.find(Training.objects.get().pk))
    expect(page.get_by_text("went from 0.500 to 1.000")).to_be_visible()
    expect(page.get_by_role("img", name="Reward and its parts by step")).to_be_visible()
    expect(page.get_by_role("article")).to_contain_text("<think><b>")
    page.set_viewport_size({"width": 390, "height": 800})
    assert not faults(page)
