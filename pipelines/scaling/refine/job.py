"""A refinement as a job. Every call to a model is an item, so a killed job goes on from its last step."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from pydantic import Field

from inference.calling import roles
from inference.calling.caller import Callers
from inference.calling.model_job import ModelJob
from inference.interactive import stored_image
from inference.scaling import next_step
from inference.scaling.image_models import ImageModels
from inference.scaling.next_step import ModelCall, Outcome
from inference.scaling.state import Settings, State
from pipelines.models import Refinement
from pipelines.scaling.refine import presenting
from viver import jobs
from viver.errors import JobFailure, NotFound, ViverError
from viver.images import image_store
from viver.jobs import Item
from viver.models import Job, User


class NewRefinement(Settings):
    """`max_images` may also be given as `budget`."""

    prompt: str
    generator: str = Field("", description="Your own image needs none.")
    editor: str = Field("", description="Empty means the generator.")
    verifier: str = Field(min_length=1)
    image: str = Field("", description="To start from your own: an id from POST /api/v1/images.")


def params_for(
    settings: Settings, *, generator: str, editor: str, verifier: str, has_image: bool
) -> dict[str, Any]:
    """A job's params for these models, if they can follow the settings."""
    if not (generator or (has_image and editor)):
        raise ViverError("Name an `editor` to repair the image." if has_image else "Name a `generator`.")
    params = roles.params_from_names(editor=editor or generator, verifier=verifier, generator=generator)
    if not generator:
        for part in params.values():
            part["generator"] = part["editor"]
    ImageModels(roles.specs(params), image_store, Callers()).check(settings, has_image=has_image)
    return params


@transaction.atomic
def start(
    order: NewRefinement, *, file: str = "your image", by: User | None = None, background: bool = True
) -> Refinement:
    """`file` is what the order's image is called."""
    state = State(prompt=order.prompt, settings=order.with_strategy(order.strategy))
    models = order.model_dump(include={"generator", "editor", "verifier"})
    params = params_for(state.settings, **models, has_image=bool(order.image))
    if order.image:
        image = stored_image(order.image)
        state.begin_with(image["id"], (image["width"], image["height"]), file)
    refinement = Refinement()
    launch(refinement, state, params, by=by, background=background)
    return refinement


def launch(
    refinement: Refinement, state: State, params: dict[str, Any], *, by: User | None, background: bool
) -> None:
    """Give the refinement to a new job, which goes on from `state`."""
    title = f"Refine: {state.prompt[:200]}"
    job = jobs.create(Refine, params, title=title, by=by, queue=roles.queue(params), background=background)
    refinement.job = job
    refinement.save_state(state)
    jobs.add_items(job, due_items(refinement, state))
    job.link = refinement.get_absolute_url()
    job.save(update_fields=["link"])


def due_items(refinement: Refinement, state: State) -> list[Item]:
    return [
        Item(f"{refinement.pk} {call.action} {call.number} {call.other}", {"id": refinement.pk, "task": call})
        for call in next_step.due(state)
    ]


def find(number: int) -> Refinement:
    if found := Refinement.objects.filter(pk=number).select_related("job").first():
        return found
    raise NotFound(f"There is no refinement {number}.")


class Refine(ModelJob):
    name = "refine"
    max_attempts = 8

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.pace_by_roles()
        self.specs = roles.specs(job.params)
        self.models = None
        if "generator" in self.specs:  # a suite that scores existing images has none
            self.models = ImageModels(self.specs, image_store, self.callers)

    def plan(self) -> Iterable[Item]:
        return []  # the items name their refinement, which can be saved only once the job is

    def work(self, item: Item) -> Any:
        refinement = Refinement.objects.get(pk=item.payload["id"])
        return self.perform(refinement.state, ModelCall(*item.payload["task"]))

    def perform(self, state: State, call: ModelCall) -> Outcome:
        assert self.models
        outcome = self.models.perform(state, call)
        if "image" in outcome.facts:  # so far it is only a file, and pages need its row in the database
            image_store.store_picture(image_store.picture(outcome.facts["image"]))
        return outcome

    def commit(self, finished: Sequence[tuple[Item, Any]]) -> None:
        for item, outcome in finished:
            # If a person steered it while this call was out, it belongs to another job, and stays as it is.
            still_mine = Refinement.objects.select_for_update().filter(pk=item.payload["id"], job=self.job)
            if refinement := still_mine.first():
                self.advance(refinement, refinement.state, outcome)

    def advance(self, refinement: Refinement, state: State, outcome: Outcome) -> None:
        """Record the outcome, and add the calls that follow from it."""
        next_step.record(state, outcome)
        refinement.save_state(state)
        self.add_items(due_items(refinement, state))

    def finish(self) -> dict[str, Any]:
        refinement = Refinement.objects.filter(job=self.job).first()
        if refinement is None:
            raise JobFailure("A person has steered this refinement, and a later job has taken it over.")
        result = presenting.describe(refinement)
        if not result["image"] and not self.job.failed:
            first_refusal = next(iter(result["refusals"].values()))
            raise JobFailure(f"No image was made. {first_refusal}")
        return dict(result)
