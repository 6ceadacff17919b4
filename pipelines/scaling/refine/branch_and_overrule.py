"""Steering a refinement. Branching and overruling cancel its job and start another; choosing does not."""

from typing import Any

from django.db import transaction
from django.utils.text import slugify
from pydantic import Field

from annotation import datasets
from annotation.models import Dataset, Sample
from annotation.samples import authoring
from annotation.samples.content import Content
from annotation.tasks import catalogue
from inference.calling import roles
from inference.scaling import next_step
from inference.scaling.state import MAX_IMAGES, MAX_PROMPT, State, Step
from pipelines.models import Refinement
from pipelines.scaling.refine import job, presenting
from viver import jobs, text
from viver.errors import Conflict, ViverError
from viver.models import Job, User
from viver.schemas import Body


class Choice(Body):
    step: int


class Branch(Body):
    step: int
    edit_prompt: str = Field("", description="Empty means the verifier's.")
    more: int = Field(0, ge=0, le=MAX_IMAGES, description="Raises max images by this many.")


class Overrule(Branch):
    answer: bool
    explanation: str = Field("", description="What is wrong, for a false answer.")
    dataset: str = Field(
        "overruled", description="Its slug or title. It gets the draft, and is made if need be."
    )
    task: str = "object"


@transaction.atomic
def choose(refinement: Refinement, asked: Choice) -> None:
    """Make any step the result. Its verdict stays as it is, and no model is called."""
    _require_outside_suites(refinement)
    its_job = Job.objects.select_for_update(no_key=True).get(pk=refinement.job_id)  # before, as a runner does
    refinement.refresh_from_db(from_queryset=Refinement.objects.select_for_update())
    state = refinement.state
    state.picked = state.step(asked.step).number
    refinement.save_state(state)
    if its_job.result and not refinement.shares_job:
        its_job.result = presenting.describe(refinement)
        its_job.save(update_fields=["result"])


@transaction.atomic
def branch(refinement: Refinement, asked: Branch, *, by: User | None = None, background: bool = True) -> None:
    state = _interrupt(refinement, asked)
    step = state.step(asked.step)
    if state.images_used >= state.settings.max_images:
        raise ViverError(f"Its maximum of {text.counted(state.images_used, 'image')} is spent. Allow more.")
    if not state.instruction:
        if step.answer is not False:
            raise ViverError("The verifier found nothing to change in that step, so write an edit prompt.")
        state.instruction = next_step.edit_prompt_for(state, step)
    _go_on(refinement, state, by=by, background=background)


@transaction.atomic
def overrule(
    refinement: Refinement, asked: Overrule, *, by: User | None = None, background: bool = True
) -> Sample:
    """Gives the draft sample that the image and the person's answer become."""
    state = _interrupt(refinement, asked)
    step = state.step(asked.step)
    if not step.judged or step.overruled or step.answer is asked.answer:
        raise Conflict(
            "That step has no verdict yet, has that one, or was overruled already. Reload the page."
        )

    dataset = _dataset_called(asked.dataset)
    content = Content.build(
        task=catalogue.find(asked.task),
        prompt=state.prompt,
        images=[step.image],
        answer=asked.answer,
        explanation="" if asked.answer else asked.explanation,
    )
    provenance = _provenance(refinement, state, step)
    [sample] = authoring.author(dataset, [content], by=by, draft=True, provenance=[provenance])

    step.overruled = {
        "answer": step.answer,
        "explanation": step.explanation,
        "by": by.username if by else None,
        "sample": sample.get_absolute_url(),
    }
    step.answer = asked.answer
    step.explanation = content.explanation
    step.regions = []
    step.problem = ""
    step.gap = None
    # The person's edit prompt becomes the verdict's, so it is followed only if the verdict is false.
    step.edit_prompt = "" if asked.answer else state.instruction
    state.instruction = ""
    if asked.answer or state.picked == step.number:
        state.picked = None
    _go_on(refinement, state, by=by, background=background)
    return sample


def after_overruling(refinement: Refinement, sample: Sample) -> str:
    """Where the draft went and, if no edit can follow a false verdict, why not."""
    state = refinement.state
    kept = f"The image and your answer are a draft in the dataset {sample.dataset.slug}."
    if sample.answer or state.images_used < state.settings.max_images:
        return kept
    spent = text.counted(state.images_used, "image")
    return f"{kept} No new image is made, as the maximum of {spent} is spent. Branch, and allow more."


def _dataset_called(name: str) -> Dataset:
    """A name with spaces is taken as a title, so "My mistakes" gives the dataset my-mistakes."""
    name = " ".join(text.checked(name, "The dataset's name", limit=datasets.MAX_TITLE).split())
    if " " not in name:
        return datasets.find_or_create(name)
    if found := Dataset.objects.filter(title=name).first():
        return found
    slug = slugify(name) or name  # a name that leaves no slug is refused as it was typed
    return Dataset.objects.filter(slug=slug).first() or datasets.create(slug, title=name)


def _require_outside_suites(refinement: Refinement) -> None:
    if refinement.trial_id:
        raise Conflict("This refinement is part of a suite's score, so it cannot be changed.")


def _interrupt(refinement: Refinement, asked: Branch) -> State:
    """Cancel its job and lock it. Gives its state, set to go on from the step that was asked for."""
    _require_outside_suites(refinement)
    old_job = refinement.job
    if refinement.shares_job:  # which goes on with its other images
        Job.objects.select_for_update(no_key=True).get(pk=old_job.pk)
    else:
        jobs.stop(old_job, Job.State.CANCELLED)
    refinement.refresh_from_db(from_queryset=Refinement.objects.select_for_update())
    if refinement.job_id != old_job.pk:
        raise Conflict("Someone has just changed this refinement. Look at it again.")
    refinement.items.delete()  # so that a resume of the old job calls no model

    state = refinement.state
    state.settings.max_images = min(MAX_IMAGES, state.settings.max_images + asked.more)
    state.head = asked.step
    state.instruction = text.checked(asked.edit_prompt.strip(), "The edit", limit=MAX_PROMPT)
    return state


def _go_on(refinement: Refinement, state: State, *, by: User | None, background: bool) -> None:
    params = refinement.job.params
    if any(call.action == "edit" for call in next_step.due(state)):
        roles.specs(params)["editor"].require("edit")
    job.launch(refinement, state, params, by=by, background=background)


def _provenance(refinement: Refinement, state: State, overruled: Step) -> list[dict[str, Any]]:
    """How the image was made, and what the verifier said of it."""
    names = refinement.job.params["names"]
    made = [
        {
            "method": "edit" if step.parent else "generate",
            "model": names["editor"] if step.parent else names["generator"],
            "prompt": step.instruction or state.prompt,
            "seed": step.seed,
        }
        for step in state.lineage(overruled)
        if not step.file
    ]
    verdict = {
        "method": "overruled",
        "refinement": refinement.pk,
        "verifier": names["verifier"],
        "answer": overruled.answer,
        "explanation": overruled.explanation,
    }
    return [*made, verdict]
