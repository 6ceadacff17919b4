"""What a trained model has seen, where it lies, and what is left running after a stop."""

import threading

import pytest

from annotation.models import Dataset
from annotation.samples.content import Record
from benchmark import releases
from benchmark.models import Release, Run
from inference import registry
from inference.chat import Chat, Reply
from tests.compatibility.command_tour import run_command
from tests.support import scenes
from tests.support.chat_server import verdict
from tests.support.people import client_for
from tests.training.support import SMALL, records, release, run, train
from training.config import Config
from training.data import gathering
from training.models import Training
from training.trainings import presenting, starting
from training.trainings.engine_folder import Folder
from viver import jobs
from viver.errors import TryLater, ViverError
from viver.home import Home
from viver.images import image_store
from viver.models import Job


class SaysTrue(Chat):
    def ask(self, requests):
        return [Reply(verdict(True)) for _ in requests]


@pytest.fixture
def evaluate(stand_in, monkeypatch):
    monkeypatch.setattr("inference.backends.connect", SaysTrue)
    return lambda name, model: Run.objects.get(pk=run_command("evaluate", name, "--model", model)["run"])


def test_a_scored_pool_does_not_overlap_itself_and_one_release_can_be_exempted(evaluate):
    release()
    train()
    for name in "part", "bench":
        release(name, records(8))
    evaluate("data", "mine")
    assert gathering.gather(Config.of(SMALL)).facts["overlap"] == {}
    evaluate("part", "mine")
    assert gathering.gather(Config.of(SMALL | {"allow_overlap": ["part"]})).facts["overlap"] == {"part": 12}
    releases.publish(releases.find("bench"))
    with pytest.raises(ViverError, match=r'on: 12 samples with "bench"\. .* = \["bench", "part"\]'):
        gathering.gather(Config.of(SMALL | {"allow_overlap": ["part"]}))


def test_a_benchmark_that_is_made_after_the_training_marks_the_run(evaluate, admin):
    release()
    train()
    resized = image_store.store_picture(scenes.scene(0, size=(100, 50)).resize((200, 100))).digest
    [fresh, _] = records(1, first=50)
    release(
        "later",
        records(8),
        [Record(fresh.content, "new", None, "")],
        [Record(fresh.content.changed(images=[resized]), "resized", None, "")],
    )
    release("clean", records(2, first=60))
    place = registry.find("mine").spec.model
    registry.add("alias", {"backend": "transformers", "model": place})
    release("more", records(4, first=70))
    train(name="child", base=place, releases=["more"])

    assert [evaluate("later", model).trained_on for model in ("mine", "alias", "child")] == [13] * 3
    assert evaluate("clean", "child").trained_on == 0
    client = client_for(admin)
    run_id = Run.objects.filter(release__name="later").first().pk
    for page in f"/runs/{run_id}", "/api/v1/releases/later/leaderboard":
        assert "contaminated: trained on 13 of the samples" in client.get(page).text


def test_a_training_takes_no_folder_that_another_left(stand_in):
    release()
    training = starting.start(Config.of(SMALL), background=False)
    Training.objects.update(folder="")  # as version 0.2 stored it
    left = Folder(Home.current().path / "training" / str(training.pk))
    left.path.mkdir(parents=True)
    left.write_plan(Config.of(SMALL | {"name": "other"}), [], [], left.path)
    left.write_event("done")
    assert run(training).job.result["after"] == 1
    assert not left.model.exists()


def test_generated_data_stays_out_of_the_lists(stand_in):
    train(releases=[], generate=[{"generator": "shapes", "pairs": 6}])
    assert Release.objects.get().archived and Dataset.objects.get().archived


def test_a_stop_ends_the_generating_and_a_resume_finishes_it(transactional_db):
    config = Config.of(SMALL | {"releases": [], "generate": [{"generator": "shapes", "pairs": 6}]})
    stop = threading.Event()
    stop.set()
    with pytest.raises(TryLater):
        gathering.gather(config, stop=stop)
    assert Job.objects.get().state == "cancelled"
    assert len(gathering.gather(config).train) == 8


def test_the_page_says_so_if_no_worker_could_stop_rays_job(transactional_db):
    release()
    settings = {"engine": "verl", "ray": "http://127.0.0.1:8265", "shared_folder": "/shared"}
    training = starting.start(Config.of(SMALL | settings), background=False)
    training.facts = {"ray_job": "viver-1-a", "ray_state": "RUNNING"}
    assert not presenting.describe(training)["warnings"]
    jobs.cancel(training.job)
    assert presenting.describe(training)["warnings"][0].endswith("http://127.0.0.1:8265 viver-1-a")
    training.facts["ray_stopped"] = "viver-1-a"
    assert not presenting.describe(training)["warnings"]
