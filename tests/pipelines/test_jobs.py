import signal
from importlib.metadata import EntryPoint

import pytest
from PIL import Image

from annotation.models import Involvement, Sample
from pipelines import generators
from pipelines.generation import catalogue, pair_maker, starting
from pipelines.generation import job as generate_job
from pipelines.generation.pair_maker import Recipe
from pipelines.generators import Generator, Half, Pair, registry
from tests.pipelines.support import coco, generate, save
from tests.support.homes import wait_until
from viver import jobs
from viver.errors import ViverError
from viver.images import image_store
from viver.jobs.runner import Runner


def stored(dataset):
    samples = Sample.objects.filter(dataset__slug=dataset).select_related("revision", "pair")
    return {s.key: (s.pair.key, s.half, s.revision.content, s.revision.provenance) for s in samples}


class Swatches(Generator):
    """It has only nine pairs, many of which share a half."""

    task = "attribute"
    summary = "A plain colour."

    def draw(self, order):
        right = order.rng.choice(["red", "green", "blue"])
        wrong = order.rng.choice(["white", "grey", "black"])
        true, false = (Half(f"All is {right}.", [Image.new("RGBA", (8, 8), c)]) for c in (right, wrong))
        return Pair(true, false, f"It is {wrong}.")


@pytest.fixture
def plugins(monkeypatch):
    points = [
        EntryPoint("swatches", f"{__name__}:Swatches", ""),
        EntryPoint("broken", "no_such_module:X", ""),
    ]
    monkeypatch.setattr(registry, "entry_points", lambda group: points if group == "viver.generators" else [])
    registry._points.cache_clear()
    yield
    registry._points.cache_clear()
    registry.find.cache_clear()


def test_a_job_stores_what_the_preview_shows(admin):
    job = generate("maze", 6, seed=3, difficulty="easy", by=admin)
    assert (job.state, job.done, job.total, job.result["generated"]) == ("succeeded", 6, 6, 12)
    for number, pair in enumerate(pair_maker.pairs(Recipe("maze", 3, "easy"), 6)):
        halves = Sample.objects.filter(revision__provenance__0__number=number).order_by("revision__answer")
        false, true = (sample.revision for sample in halves)
        assert (false.explanation, false.regions, true.explanation) == (pair.explanation, pair.regions, "")
        for revision, half in (true, pair.true), (false, pair.false):
            assert (revision.prompt, [*map(image_store.picture, revision.images)]) == half
    assert set(Sample.objects.values_list("stage", flat=True)) == {"accepted"}
    assert Involvement.objects.filter(user=admin, authored=True).count() == 6


def test_the_pairs_depend_on_the_seed_and_not_on_workers_or_batches(db, monkeypatch):
    generate("robotics", 12, "one", seed=5)
    generate("robotics", 12, "other", seed=6)
    monkeypatch.setattr(generate_job, "ATTEMPTS_PER_ITEM", 5)
    generate("robotics", 12, "two", seed=5, workers=2)
    assert stored("one") == stored("two") and not set(stored("one")) & set(stored("other"))


def test_the_same_again_adds_nothing_and_more_adds_the_rest(db):
    generate("frozenlake", 3)
    results = [generate("frozenlake", pairs).result for pairs in (3, 5)]
    assert [(result["generated"], result["unchanged"]) for result in results] == [(0, 6), (4, 6)]


def test_halves_for_blind_evaluation_go_to_different_groups(db):
    generate("maze", 4, stage="evaluation")
    assert (
        len(set(Sample.objects.filter(stage="evaluation").exclude(group="").values_list("pair", "group")))
        == 8
    )


def test_a_cancelled_job_resumes_to_the_same_pairs(db, monkeypatch):
    monkeypatch.setattr(generate_job, "ATTEMPTS_PER_ITEM", 2)
    generate("maze", 7, "whole")
    job = starting.start(Recipe("maze"), 7, "parts", background=False)
    Runner(job, foreground=True).run(lambda job: job.done and job.is_active and jobs.cancel(job))
    assert 0 < job.done < 7
    Runner(jobs.resume(job, background=False), foreground=True).run()
    assert stored("parts") == stored("whole") and job.result["generated"] == 14


def test_another_package_adds_a_generator_and_no_sample_repeats(db, plugins):
    assert [found["name"] for found in catalogue.listed() if "error" in found] == ["broken"]
    job = generate("swatches", 5)
    assert job.state == "failed" and "only enough for 3 of the 5 pairs" in job.error
    assert job.result["generated"] == len(stored("made")) == 6 and job.result["repeats"] == 97


def test_own_data_keeps_its_credit_and_what_is_left_out_is_told(db, tmp_path):
    whole = coco(tmp_path, 4)
    (tmp_path / "val/1.png").unlink()
    (tmp_path / "val/2.png").write_text("not an image")
    job = generate("pointing", 4, data=save(tmp_path, whole), credit="Ours")
    assert job.result["generated"] == 8 and job.result["unusable"] == 1 and job.result["skipped"]
    assert [problem["where"][-7:] for problem in job.result["problems"]] == ["image 1", "image 2"]
    assert all(content.credit.endswith("/by; Ours") for _, _, content, _ in stored("made").values())


@pytest.mark.parametrize(
    ("task", "pairs", "options", "cause"),
    [
        ("mase", 1, {}, "maze"),
        ("static-physics", 1, {}, "No program makes"),
        ("maze", 0, {}, "1 to 1,000,000 pairs"),
        ("maze", 1, {"seed": -1}, "seed"),
        ("maze", 1, {"variant": "lava"}, "path-wall"),
        ("maze", 1, {"data": "x"}, "takes no data"),
        ("maze", 1, {"workers": 0}, "workers"),
        ("maze", 1, {"dataset": "a b"}, "cannot name"),
        ("gui", 1, {"data": "x", "variant": "web"}, "for your own data"),
    ],
)
def test_a_bad_order_is_refused(db, task, pairs, options, cause):
    with pytest.raises(ViverError, match=cause):
        generate(task, pairs, **options)


def test_the_commands_and_a_killed_one(home, tmp_path):
    assert [found["name"] for found in home.run("generator", "list")["generators"]] == generators.names()
    home.run("generator", "preview", "maze", "--pairs", 2, "--out", tmp_path / "sheet.png")
    assert Image.open(tmp_path / "sheet.png").width > 1000
    home.serve()

    def drawing():
        return home.processes("spawn_main")

    command = home.start("generate", "maze", "--pairs", 9999, "--dataset", "big", "--workers", 2)
    wait_until(lambda: any(home.path.glob("images/*/*.image")))
    assert len(drawing()) == 2
    command.send_signal(signal.SIGKILL)
    wait_until(lambda: not drawing())
    home.run("job", "cancel", 1)
    assert home.run("generate", "maze", "--pairs", 20, "--seed", 1, "--dataset", "mazes")["generated"] == 40
    report = home.run("shortcuts", "mazes", "--against", "big")
    assert report["tasks"][0]["probes"]["text"]["score"] == 0.5 and report["overlap"]["samples"] == []
