"""Putting models to work on a draft. Each tool is a job, so a worker does the waiting."""

from collections.abc import Sequence
from typing import Any, Literal

from django.db import transaction

from annotation.access import Access
from annotation.tasks import catalogue
from annotation.tasks.definition import CAPTION_TASKS
from inference import verifier
from inference.images import clicks, image_jobs, painting
from inference.models import Model
from studio import setup
from studio.drafts import composing, drafting, pictures
from studio.jobs import AskAboutDraft, PaintCandidates
from studio.models import Call, Draft
from studio.tools import suggesting
from viver import jobs
from viver.errors import ViverError
from viver.models import Job

Action = Literal["remove", "replace", "edit"]

OPENCV = "opencv"  # names the removal that needs no model
# A selection is widened, or the edge of its object would stay behind after an edit.
LEAST_WIDENING = 2  # pixels
WIDENING_DIVISOR = 200  # of the image's longer side


def click(
    access: Access,
    draft: Draft,
    image: str,
    *,
    points: Sequence[Sequence[float]] = (),
    box: Sequence[float] | None = None,
    model: str | None = None,
) -> clicks.Click:
    """A request for the object at some points or in a box. With neither, it only embeds the image."""
    stored = pictures.find(draft, image).image
    chosen = setup.choose_model(access, model, "segment")
    widening = max(LEAST_WIDENING, max(stored.width, stored.height) // WIDENING_DIVISOR)
    return clicks.build(chosen, image, points, box, grow=widening)


@transaction.atomic
def select(access: Access, click: clicks.Click, *, background: bool = True) -> Job:
    setup.require_room_for_jobs(access)
    return image_jobs.start_segment(click, by=access.user, background=background)


@transaction.atomic
def paint(
    access: Access,
    draft: Draft,
    action: Action,
    *,
    prompt: str = "",
    frame: int = 0,
    model: str | None = None,
    count: int = 1,
    background: bool = True,
) -> Call:
    """Make candidates from the false half's frame that has the selection or, with none, from `frame`."""
    setup.require_room_for_jobs(access)
    drafting.require_current(drafting.lock(draft), None)
    image = pictures.to_edit(draft, frame)
    mask = pictures.mask_on(draft, image)
    if action != "edit":
        if mask is None:
            raise ViverError(f"Select the object to {action} first.")
        image = pictures.before_edits_inside(draft, image, mask)
    if action == "replace" and not prompt.strip():
        raise ViverError("Say what should take its place.")
    ability: painting.Action = "edit" if action == "edit" else "inpaint"
    if action == "remove" and _removes_with_opencv(access, model):
        chosen = None
    else:
        chosen = setup.choose_model(access, model, ability)
    pictures.require_room(draft, count)
    job = image_jobs.start_paint(
        chosen,
        action=ability,
        prompt="" if action == "remove" else prompt,
        image=image,
        count=count,
        mask=mask,
        kind=PaintCandidates,
        kind_params={"dataset": access.dataset.slug},
        by=access.user,
        payer=setup.payer(access),
        background=background,
    )
    return draft.calls.create(job=job, tool=action, model=chosen.name if chosen else OPENCV, subject=image)


def _removes_with_opencv(access: Access, model: str | None) -> bool:
    """OpenCV is used if it is named, or if nothing is named and no usable model can inpaint."""
    if model:
        return model == OPENCV
    return not setup.models_able_to(access, "inpaint")


@transaction.atomic
def suggest(
    access: Access, draft: Draft, half: str, *, model: str | None = None, background: bool = True
) -> Call:
    """Prompts that the true half's images match, or for the false half, near misses of the true prompt."""
    document = draft.document
    chosen = setup.choose_model(access, model, "chat")
    if not document.true.images:
        raise ViverError("Give the true half an image first.")
    if half == "false" and not document.true.prompt.strip():
        raise ViverError("Give the true half a prompt first.")
    true_prompt = document.true.prompt if half == "false" else None
    words = suggesting.question(catalogue.find(document.task), true_prompt)
    questions = {"suggestions": {"text": words, "images": composing.rendered(document, "true")}}
    return _ask(access, draft, chosen, "suggest", half, questions, background)


@transaction.atomic
def probe(access: Access, draft: Draft, models: Sequence[str] = (), *, background: bool = True) -> list[Call]:
    """Ask models about each half, exactly as an evaluation would."""
    document = draft.document
    asked = [setup.choose_model(access, name, "chat") for name in models]
    if not asked:
        asked = [setup.choose_model(access, None, "chat")]
    task = catalogue.find(document.task)
    halves = [document.half(name) for name in draft.halves]
    if task.needs_prompt and not all(half.images and half.prompt.strip() for half in halves):
        raise ViverError("Give each half an image and a prompt first.")
    if not all(half.images for half in halves):
        raise ViverError("Give each half an image first.")
    shown = {name: composing.rendered(document, name) for name in draft.halves}
    calls = []
    for chosen in dict.fromkeys(asked):
        questions = {}
        for name, digests in shown.items():
            prompt = document.half(name).prompt.strip()
            blanks = [b"" for _ in digests]  # the job reads the files
            claim = verifier.Claim(task.question(prompt), blanks, prompt, task.slug in CAPTION_TASKS)
            questions[name] = {"text": verifier.words_for(chosen.spec, claim), "images": digests}
        calls.append(_ask(access, draft, chosen, "probe", document.fingerprint, questions, background))
    return calls


def _ask(
    access: Access,
    draft: Draft,
    model: Model,
    tool: str,
    subject: str,
    questions: dict[str, Any],
    background: bool,
) -> Call:
    setup.require_room_for_jobs(access)
    drafting.require_current(drafting.lock(draft), None)
    params = {"spec": model.spec.model_dump(), "questions": questions, "dataset": access.dataset.slug}
    title = f"{tool.capitalize()} with {model}"
    job = jobs.create(
        AskAboutDraft,
        params,
        title=title,
        by=access.user,
        payer=setup.payer(access),
        queue=model.spec.queue,
        background=background,
    )
    return draft.calls.create(job=job, tool=tool, model=model.name, subject=subject)
