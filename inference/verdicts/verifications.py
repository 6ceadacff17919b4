"""Asking one model about one prompt, for the playground, the API and `viver verify`.

Each verification is a job. So only a worker needs the key or the weights, temporary failures are
retried, and the reply is kept with the settings that gave it.
"""

from collections.abc import Sequence
from dataclasses import asdict

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from inference import verifier
from inference.calling import grading
from inference.interactive import stored_image
from inference.jobs import Verify
from inference.models import Model
from inference.spec import Spec
from inference.verdicts import checklists
from inference.verifier import Claim
from viver import jobs, text
from viver.errors import NotFound, ViverError
from viver.jobs import control
from viver.models import Job, User

MAX_PROMPT = 20_000


def check_input(prompt: str, images: int) -> None:
    if not text.checked(prompt, "The prompt", limit=MAX_PROMPT).strip():
        raise ViverError("The prompt is empty. Say what the image should show.")
    if not 1 <= images <= verifier.MAX_IMAGES:
        raise ViverError(f"Give 1 to {verifier.MAX_IMAGES} images, not {images}.")


def images_of_edit(images: Sequence[str], initial: str | None, reference: str | None) -> list[str]:
    """The images in the order in which they are shown. Without `initial`, they are no edit."""
    if initial is None:
        if reference is not None:
            raise ViverError("A reference image goes with an edit. Give the initial image too.")
        return list(images)
    if len(images) != 1:
        raise ViverError("An edit has one generated image, besides its initial and reference images.")
    return [initial, *images] if reference is None else [initial, *images, reference]


def _claim(
    spec: Spec, prompt: str, images: int, *, verbatim: bool, is_edit: bool, checks: list[str]
) -> Claim:
    blanks = [b""] * images  # the job reads the files
    if is_edit and images not in (2, 3):
        raise ViverError("An edit has two or three images: the initial, the generated and a reference.")
    if verbatim:
        return Claim(prompt, blanks, checks=checks, labels=verifier.EDIT_LABELS[:images] if is_edit else ())
    about = verifier.about_edit if is_edit else verifier.about_prompt
    return about(spec, prompt.strip(), blanks, checks)


@transaction.atomic
def start(
    model: Model,
    *,
    prompt: str,
    images: Sequence[str],
    verbatim: bool = False,
    is_edit: bool = False,
    checklist: Sequence[str] = (),
    examine: bool = False,
    by: User | None = None,
    background: bool = True,
) -> Job:
    """`images` are digests in the image store. A `verbatim` prompt is the whole question.

    With `is_edit`, the prompt is an instruction, and the images are as `images_of_edit` gives them.
    A `checklist` is scored as one, whatever the model's own kind of score.
    With `examine`, the job also finds out what the model's server does with its settings.
    """
    spec = model.spec
    spec.require("chat")
    check_input(prompt, len(images))
    checks = checklists.checked(checklist)
    if checks:
        spec = spec.changed(score="checklist", template="", threshold=None)
    elif verbatim:
        spec = spec.changed(template="")
    claim = _claim(spec, prompt, len(images), verbatim=verbatim, is_edit=is_edit, checks=checks)
    requests = grading.plan(spec, claim, brief=False).requests
    params = {
        "model": model.name,
        "spec": spec.model_dump(),
        "prompt": prompt,
        "verbatim": verbatim,
        "examine": examine,
        "claim": asdict(claim) | {"images": []},
        "sent": "\n".join(dict.fromkeys(request.text for request in requests)),
        "images": [stored_image(digest) for digest in images],
    }
    job = jobs.create(
        Verify, params, title=f"Verify with {model}", by=by, queue=spec.queue, background=background
    )
    job.link = reverse("verification", args=[job.pk])
    job.save(update_fields=["link"])
    return job


def history(viewer: User | None = None) -> QuerySet[Job]:
    """The verifications that the person may see, the latest first."""
    return control.visible(viewer).filter(kind=Verify.name)


def find(job_id: int, viewer: User | None = None) -> Job:
    if job := history(viewer).filter(pk=job_id).first():
        return job
    raise NotFound(f"There is no verification {job_id}.")
