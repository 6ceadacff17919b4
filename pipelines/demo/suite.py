"""The demo's suite: recorded scores choose the best of three scripted pictures of each prompt."""

from collections.abc import Mapping, Sequence
from random import Random

from django.urls import reverse

from inference.scaling.state import State
from pipelines.demo import painting
from pipelines.demo.painting import MISTAKE_RATES, VERIFIER, Picture
from pipelines.models import Refinement, Trial
from pipelines.scaling.suites import report
from pipelines.scaling.suites.job import NewSuiteRun, RunSuite
from pipelines.scaling.suites.protocols.own_prompts import ALL, OwnPrompts
from viver.models import Job
from viver.ops import demo_setup

JUDGE = "the scripts that drew the pictures"


def populate(images: Mapping[str, str]) -> None:
    names = {"generator": "a script", "verifier": VERIFIER, "judge": JUDGE}
    order = NewSuiteRun.model_validate(
        names | {"sequential": False, "by_score": True, "max_images": len(MISTAKE_RATES)}
    )
    params = painting.job_params(names)
    params |= {"suite": OwnPrompts.name, "order": order.model_dump(by_alias=True)}
    params["specs"]["judge"] = params["specs"]["verifier"] | {"model": JUDGE}
    job = demo_setup.recorded_job(RunSuite, params, "Own prompts: the best of three scripted pictures")
    by_prompt = zip(*map(painting.by_script, MISTAKE_RATES), strict=True)
    for number, pictures in enumerate(by_prompt, 1):
        # In their own order, the sloppiest script would always draw first, which would overstate the gain.
        shuffled = Random(number).sample(pictures, len(pictures))
        _add_trial(job, number, order, shuffled, images)
    demo_setup.finish(job, reverse("suite", args=[job.pk]), report.of(job, OwnPrompts()))


def _add_trial(
    job: Job, number: int, order: NewSuiteRun, pictures: Sequence[Picture], images: Mapping[str, str]
) -> None:
    first = pictures[0]
    trial = Trial.objects.create(
        job=job,
        category=ALL,
        number=number,
        prompt=first.prompt,
        rubric={"checklist": ""},
        first={"image": images[first.key]},
        marks={images[picture.key]: {"accuracy": float(picture.is_right)} for picture in pictures},
    )
    steps = [picture.as_step(place, images[picture.key]) for place, picture in enumerate(pictures, 1)]
    state = State(prompt=first.prompt, settings=order.with_strategy("parallel"), steps=steps)
    Refinement(job=job, trial=trial).save_state(state)
