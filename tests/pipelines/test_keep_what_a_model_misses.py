import io

import pytest
from PIL import Image

from annotation import datasets
from annotation.models import Sample
from benchmark import releases
from inference import registry
from pipelines.generation import starting
from pipelines.generation.job import summary
from pipelines.generation.pair_maker import Recipe
from tests.pipelines.checkers import patterns
from tests.support.chat_server import verdict
from tests.support.people import client_for
from viver import accounts, jobs
from viver.errors import ViverError
from viver.images import image_store, pixels
from viver.jobs.runner import Runner


def blind_to_triangles(call):
    """It is right about every other shape, and says true of any triangle."""
    claim = call.text.removeprefix("Prompt: ").partition("\n")[0]
    picture = Image.open(io.BytesIO(call.images[0])).convert("RGB")
    return verdict("triangle" in claim or patterns.shapes(claim, [picture], {}))


def generate(pairs, **options):
    job = starting.start(Recipe("shapes"), pairs, "hard", missed_by="m", background=False, **options)
    return Runner(job, foreground=True).run()


@pytest.fixture
def server(transactional_db, serve):
    found = serve(blind_to_triangles)
    registry.add("m", found.settings(concurrency=4))
    return found


def test_only_missed_pairs_are_kept_and_they_wait_for_review(server):
    job = generate(5)
    assert job.state == "succeeded" and job.result["missed"] == 5 < job.result["basis"]["total"]
    assert f"Of {job.result['basis']['total']} pairs that it was asked, m missed 5." in summary(job.result)
    samples = list(Sample.objects.all())
    assert len(samples) == 10
    for sample in samples:
        content = sample.revision.content
        picture = pixels.decode(image_store.read(content.images[0]))
        assert (
            "triangle" in content.prompt and patterns.shapes(content.prompt, [picture], {}) == content.answer
        )
        assert sample.stage == "review"
        assert sample.meta == {"difficulty": "medium", "variant": "default", "missed_by": "m"}
        assert [said["answer"] for said in sample.revision.provenance[0]["verdicts"]] == [True, True]


def test_the_same_command_again_adds_nothing_and_a_larger_one_the_rest(server):
    generate(3)
    assert generate(3).result["generated"] == 0
    more = generate(4).result
    assert (more["generated"], more["unchanged"], more["missed"]) == (2, 6, 1)


def test_the_release_says_which_model_chose_its_samples(server, admin):
    generate(2, stage="accepted")
    release = releases.freeze("v1", datasets.find("hard"))
    words = "4 samples were kept because m missed their pairs"
    assert any(words in warning for warning in releases.describe(release)["warnings"])
    assert words in client_for(admin).get(release.get_absolute_url()).text


def test_a_model_that_misses_too_little_fails_the_job_with_the_cause(transactional_db, serve):
    def knowing(call):
        claim = call.text.removeprefix("Prompt: ").partition("\n")[0]
        return verdict(patterns.shapes(claim, [Image.open(io.BytesIO(call.images[0])).convert("RGB")], {}))

    registry.add("m", serve(knowing).settings())
    job = generate(1)
    assert job.state == "failed" and "m missed only enough for 0 of the 1 pair" in job.error
    assert job.result["basis"]["usable"] == 60


def test_a_reply_with_no_verdict_is_no_miss(transactional_db, serve):
    registry.add("m", serve("Hm.").settings())
    assert generate(2).state == "paused" and not Sample.objects.exists()


def test_the_api_starts_it_only_with_a_model_that_the_caller_may_use(server, admin):
    body = {"pairs": 1, "dataset": "hard", "missed_by": "m"}
    researcher = accounts.add_user("rhea", researcher=True)
    assert client_for(researcher).post("/api/v1/generators/shapes/jobs", body).status_code == 404
    job = jobs.find(client_for(admin).post("/api/v1/generators/shapes/jobs", body).json()["job"])
    assert job.title == "Generate 1 shapes pair that m misses into hard"
    Runner(job, foreground=True).run()
    assert "m missed 1." in client_for(admin).get(job.link).text


def test_a_budget_needs_a_model(db):
    with pytest.raises(ViverError, match="goes only with"):
        starting.start(Recipe("shapes"), 1, "hard", budget=1)
