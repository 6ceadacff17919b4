"""Repairing a folder of the user's own images: one job, with a refinement for each image."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.urls import reverse
from pydantic import Field
from typing_extensions import TypedDict

from annotation.tasks import catalogue
from inference.calling import roles
from inference.scaling import next_step
from inference.scaling.state import Options, State
from pipelines.models import Refinement
from pipelines.scaling.refine import job as refining
from pipelines.user_data.files import Files
from studio.sources import prompt_matching
from viver import jobs, text
from viver.errors import ViverError
from viver.figures import Basis, BasisJson, Gap
from viver.images import image_store
from viver.jobs import Item, control
from viver.models import Job, User
from viver.uploads import upload_store

MAX_IMAGES = 10_000
MAX_TABLE_MEGABYTES = 50


class NewRepairs(Options):
    prompt: str = Field("", description="For each image that has no prompt in a table or a text file.")
    editor: str = Field(min_length=1)
    verifier: str = Field(min_length=1)
    generator: str = Field("", description="Needed only to start afresh.")


class RepairJson(TypedDict):
    file: str
    id: int  # of its refinement
    image: str | None
    verified: bool
    edits: int


class RepairsJson(TypedDict):
    """The result of the job."""

    refinements: list[RepairJson]
    passed_at_once: int
    repaired: int
    unverified: int
    basis: BasisJson


@transaction.atomic
def start(
    order: NewRepairs, data: Path | Sequence[UploadedFile], *, by: User | None = None, background: bool = True
) -> Job:
    settings = order.with_strategy("sequential")
    params = refining.params_for(
        settings, generator=order.generator, editor=order.editor, verifier=order.verifier, has_image=True
    )
    if isinstance(data, Path):
        params |= {"upload": "", "folder": str(data.resolve())}
    else:
        params |= {"upload": upload_store.keep(data)[0], "folder": ""}
    params["order"] = order.model_dump(by_alias=True)
    job = jobs.create(
        Repair, params, title="Repair images", by=by, queue=roles.queue(params), background=background
    )
    job.refresh_from_db()
    job.title = f"Repair {text.counted(job.total, 'image')}"
    job.link = f"{reverse('refinements')}?job={job.pk}"
    job.save(update_fields=["title", "link"])
    return job


def find(number: str) -> Job:
    return control.named(Job.objects.filter(kind=Repair.name), number)


class Repair(refining.Refine):
    """An item with a `file` stores that image and begins its refinement. The others are as in `Refine`."""

    name = "repair"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.order = NewRepairs(**job.params["order"])

    def _files(self) -> Files:
        upload = self.job.params["upload"]
        return Files(upload_store.path(upload) if upload else Path(self.job.params["folder"]))

    def plan(self) -> Iterable[Item]:
        with self._files() as files:

            def read(name: str) -> str:
                with files.open(name, megabytes=MAX_TABLE_MEGABYTES) as file:
                    return file.read().decode("utf-8-sig")

            entries = prompt_matching.match(files.names, read, catalogue.find)
        if len(entries) > MAX_IMAGES:
            raise ViverError(f"At most {MAX_IMAGES:,} images are repaired at once.")
        for number, entry in enumerate(entries):
            prompt = entry.prompt or self.order.prompt
            try:
                if not prompt.strip():
                    raise ViverError(
                        "it has no prompt. Give one for all, or put it in a text file of the same name, or "
                        "in a table with the columns image and prompt."
                    )
                State(prompt=prompt, settings=self.order.with_strategy("sequential"))
            except ViverError as error:
                raise ViverError(f"{text.cleaned(entry.name)}: {error}") from None
            yield Item(f"file {number}", {"file": entry.name, "prompt": prompt})

    def work(self, item: Item) -> Any:
        if "file" not in item.payload:
            return super().work(item)
        name = item.payload["file"]
        with self._files() as files:
            return image_store.store_picture(files.picture(name)[0], files.original(name))

    def commit(self, finished: Sequence[tuple[Item, Any]]) -> None:
        for item, outcome in finished:
            if "file" not in item.payload:
                super().commit([(item, outcome)])
                continue
            state = State(prompt=item.payload["prompt"], settings=self.order.with_strategy("sequential"))
            state.begin_with(outcome.digest, (outcome.width, outcome.height), item.payload["file"])
            refinement = Refinement(job=self.job)
            refinement.save_state(state)
            self.add_items(refining.due_items(refinement, state))

    def finish(self) -> dict[str, Any]:
        repairs = []
        gaps = []
        for refinement in Refinement.objects.filter(job=self.job).order_by("id"):
            state = refinement.state
            chosen = next_step.chosen(state)
            assert chosen
            is_verified = chosen.answer is True
            edits = len(state.steps) - 1
            repairs.append(
                RepairJson(
                    file=state.steps[0].file,
                    id=refinement.pk,
                    image=chosen.image,
                    verified=is_verified,
                    edits=edits,
                )
            )
            gaps.append(Gap.FAILED if next_step.due(state) else state.gap)
        unread = self.job.items.filter(key__startswith="file ").exclude(state="done").count()
        result = RepairsJson(
            refinements=sorted(repairs, key=lambda each: each["file"]),
            passed_at_once=sum(each["verified"] and not each["edits"] for each in repairs),
            repaired=sum(each["verified"] and each["edits"] > 0 for each in repairs),
            unverified=sum(not each["verified"] for each in repairs),
            basis=Basis.count("image", [*gaps, *(Gap.FAILED for _ in range(unread))]).as_json(),
        )
        return dict(result)
