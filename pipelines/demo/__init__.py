"""The demo's ranking, reward, refinement, audit, suite and world.

Scripts draw the pictures and cast the votes. The scores are a real verifier's, from `perf.record_demo`.
"""

import io
from collections.abc import Callable, Mapping
from typing import Any

from annotation import datasets
from annotation.demo import scripted_member
from annotation.models import Assignment, Batch, Dataset, Pair, Role, Sample, Stage
from annotation.quality import batch_audits
from annotation.queues import assigning, submitting
from annotation.samples import authoring, bulk_import
from annotation.samples.content import Content, Record
from benchmark.rankings import managing as rankings
from benchmark.scoring import reply_file
from inference.scaling.state import Settings, State, Step
from pipelines.demo import painting, suite, world
from pipelines.demo.painting import MISTAKE_RATES, VERIFIER, Picture
from pipelines.models import Refinement
from pipelines.rewards import keeping
from pipelines.rewards.items import Item
from pipelines.rewards.scorer import Scored
from pipelines.scaling.refine import presenting
from pipelines.scaling.refine.job import Refine
from viver.images import image_store
from viver.ops import demo_setup

LABELS = 10  # for each script, in the ranking


def populate() -> None:
    images = {each.key: image_store.store_picture(each.paint()).digest for each in painting.all_pictures()}
    _rank(images)
    _reward(images)
    _refine(images)
    _audit(images)
    suite.populate(images)
    world.populate()


def _decide_all(
    dataset: Dataset, role: str, stage: str, decide: Callable[[Assignment], dict[str, Any]]
) -> None:
    member = scripted_member(dataset, f"simulated-{dataset.slug}", role)
    while held := assigning.next_assignments(member, stage):
        submitting.submit(held[0], decide(held[0]), simulated=True)


def _vote_truly(dataset: Dataset, images: Mapping[str, str]) -> None:
    truths = {images[each.key]: each.is_right for each in painting.all_pictures()}
    _decide_all(
        dataset, Role.EVALUATOR, "evaluation", lambda held: {"answer": truths[held.revision.images[0]]}
    )


def _one_vote_dataset(slug: str, title: str) -> Dataset:
    dataset = datasets.create(slug, title=title, policy="consensus")
    datasets.configure(dataset, datasets.Settings(votes=1))
    return datasets.find(slug)


def _rank(images: Mapping[str, str]) -> None:
    dataset = _one_vote_dataset("demo-ranking", "Ranking: scripted pictures, simulated votes")
    records = []
    scores = ["id,score"]
    for name in MISTAKE_RATES:
        for picture in painting.by_script(name):
            content = Content.build(
                task="object", prompt=picture.prompt, images=[images[picture.key]], answer=None
            )
            records.append(Record(content, id=picture.key, meta={"model": name}))
            scores.append(f"{picture.key},{picture.score}")
    bulk_import.add_records(dataset, records, by=None)
    lines = reply_file.read(io.BytesIO("\n".join(scores).encode()), "scores.csv")
    order = rankings.Order(by="model", labels=LABELS)
    rankings.start(dataset, order, rankings.ScoreFile(VERIFIER, lines), by=demo_setup.person("admin"))
    _vote_truly(dataset, images)


def _reward(images: Mapping[str, str]) -> None:
    """The three scripts play an image model that gets better from step to step."""
    dataset = _one_vote_dataset("demo-reward", "Reward: scripted pictures, simulated votes")
    for step, name in enumerate(MISTAKE_RATES, 1):
        scored = [
            (Item(picture.prompt, [image_store.read(images[picture.key])], []), Scored(picture.score))
            for picture in painting.by_script(name)
        ]
        keeping.keep(dataset, 1, step, scored, model=VERIFIER, by=None)
    _vote_truly(dataset, images)


def _refine(images: Mapping[str, str]) -> None:
    steps: list[Step] = []
    for number, (picture, edit) in enumerate(painting.REFINEMENT, 1):
        step = picture.as_step(number, images[picture.key])
        step.edit_prompt = edit
        step.note = "The picture and the edit are scripted, and the score is recorded."
        if steps:
            step.parent = steps[-1].number
            step.instruction = steps[-1].edit_prompt
        steps.append(step)
    state = State(prompt=picture.prompt, settings=Settings.model_validate({}), steps=steps, head=len(steps))
    params = painting.job_params({"generator": "a script", "verifier": VERIFIER})
    refinement = Refinement(job=demo_setup.recorded_job(Refine, params, f"Refine: {state.prompt}"))
    refinement.save_state(state)
    demo_setup.finish(refinement.job, refinement.get_absolute_url(), dict(presenting.describe(refinement)))


def _audit(images: Mapping[str, str]) -> None:
    """A batch whose answers are the verifier's. The audit finds out whether they can be trusted."""
    dataset = datasets.create(
        "demo-audit", title="Audit: recorded verdicts, simulated auditor", policy="small-team"
    )
    batch = Batch.objects.create(dataset=dataset)
    truths = {}
    samples = []
    for name in MISTAKE_RATES:
        for picture in painting.by_script(name):
            truths[picture.key] = picture.is_right
            samples.append(_in_batch(batch, picture, images[picture.key]))
    authoring.save_new([sample.pair for sample in samples], samples, by=None)
    batch_audits.start_audit(
        batch, batch_audits.Terms(threshold=0.05, confidence=0.95), by=demo_setup.person("admin")
    )

    def decide(held: Assignment) -> dict[str, Any]:
        if held.revision.answer == truths[held.sample.key]:
            return {"decision": "correct"}
        return {"decision": "wrong", "comment": "The script drew otherwise."}

    _decide_all(dataset, Role.AUDITOR, "audit", decide)


def _in_batch(batch: Batch, picture: Picture, image: str) -> Sample:
    answer = picture.verdict
    explanation = "" if answer else "The verifier said no."
    content = Content.build(
        task="object", prompt=picture.prompt, images=[image], answer=answer, explanation=explanation
    )
    pair = Pair(dataset=batch.dataset)
    made = [{"method": "scripted"}]
    sample = authoring.new_sample(
        pair, 0, content, key=picture.key, stage=Stage.REVIEW, by=None, provenance=made
    )
    sample.batch = batch
    sample.seats = 0  # nobody is given it until the audit starts
    return sample
