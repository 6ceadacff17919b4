"""Asking one model about one prompt, for the playground, the API and `viver verify`.

Each is a job, so keys and weights are a worker's business, passing faults are retried, and the
reply is kept with its settings.
"""

import time
from collections.abc import Sequence

from django.db import connection, transaction
from django.db.models import QuerySet
from django.urls import reverse
from PIL import Image as Picture
from PIL import ImageDraw

from inference import backends, verifier
from inference.jobs import Verify
from inference.models import Model
from viver import images as image_store
from viver import jobs, text
from viver.errors import NotFound, ViverError
from viver.jobs import control
from viver.models import Image, Job, User

MAX_PROMPT = 20_000
POLL_SECONDS = 0.05
CHECK_PROMPT = "A red circle on a white background."


def check_input(prompt: str, images: int) -> None:
    if not text.checked(prompt, "The prompt", limit=MAX_PROMPT).strip():
        raise ViverError("The prompt is empty. Say what the image should show.")
    if not 1 <= images <= verifier.MAX_IMAGES:
        raise ViverError(f"Give 1 to {verifier.MAX_IMAGES} images, not {images}.")


@transaction.atomic
def start(
    model: Model,
    *,
    prompt: str,
    images: Sequence[str],
    verbatim: bool = False,
    by: User | None = None,
    background: bool = True,
) -> Job:
    """`images` are digests in the image store. A `verbatim` prompt is the whole question."""
    spec = model.spec
    backends.require_chat(spec)
    check_input(prompt, len(images))
    question = prompt if verbatim else verifier.question(spec, prompt.strip(), len(images))
    params = {
        "model": model.name,
        "spec": spec.model_dump(),
        "prompt": prompt,
        "verbatim": verbatim,
        "sent": verifier.request(spec, question, []).text,
        "images": [{"id": i.digest, "width": i.width, "height": i.height} for i in map(_stored, images)],
    }
    job = jobs.create(
        Verify, params, title=f"Verify with {model}", by=by, queue=spec.queue, background=background
    )
    job.link = reverse("verification", args=[job.pk])
    job.save(update_fields=["link"])
    return job


def _stored(digest: str) -> Image:
    shown = text.cleaned(digest[:65])
    if image := Image.objects.filter(pk=shown).first():
        return image
    raise ViverError(
        f'There is no image "{shown}". Upload it to /api/v1/images and give the id in the reply.'
    )


def start_check(model: Model, *, by: User | None = None, background: bool = True) -> Job:
    """Ask about a picture of `CHECK_PROMPT`. It tests the address, the key and the reply style at once."""
    picture = Picture.new("RGB", (448, 448), "white")
    ImageDraw.Draw(picture).ellipse((96, 96, 352, 352), fill="red")
    digest = image_store.store_picture(picture).digest
    return start(model, prompt=CHECK_PROMPT, images=[digest], by=by, background=background)


def history() -> QuerySet[Job]:
    """Every verification, the latest first."""
    return Job.objects.filter(kind=Verify.name)


def latest_check(model: Model) -> Job | None:
    """The last test of this model as it is set up now."""
    same = {"params__model": model.name, "params__spec": model.spec.model_dump()}
    return history().filter(**same, params__prompt=CHECK_PROMPT).first()


def find(job_id: int) -> Job:
    if job := history().filter(pk=job_id).first():
        return job
    raise NotFound(f"There is no verification {job_id}.")


def wait(job: Job, seconds: float) -> Job:
    """The job once it is over, the time is up, or it turns out that no worker is there to run it."""
    deadline = time.monotonic() + seconds
    while job.is_active and time.monotonic() < deadline and not control.is_unattended(job):
        connection.close()  # back to the pool, for the requests that do not wait
        time.sleep(POLL_SECONDS)
        job.refresh_from_db()
    return job
