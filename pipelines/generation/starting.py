"""Starting a job that fills a dataset with a generator's pairs."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.urls import reverse

from annotation import datasets
from annotation.models import Stage
from inference import registry
from inference.calling import costs, roles
from pipelines.generation.job import Generate
from pipelines.generation.missed import GenerateMissed
from pipelines.generation.pair_maker import MAX_PAIRS, Recipe
from viver import jobs, text
from viver.errors import NotAllowed, ViverError
from viver.models import Job, User
from viver.uploads import upload_store

STAGES = (Stage.ACCEPTED, Stage.REVIEW, Stage.EVALUATION)
MAX_WORKERS = 64


@transaction.atomic
def start(
    recipe: Recipe,
    pairs: int,
    dataset: str,
    *,
    files: Sequence[UploadedFile] = (),
    stage: str | None = None,
    missed_by: str = "",
    budget: float | None = None,
    workers: int | None = None,
    by: User | None = None,
    background: bool = True,
) -> Job:
    """Record the job, and create the dataset if need be. Uploaded `files` are the recipe's data.

    With `missed_by`, only the pairs that this model misses are kept. Wrong answers gather among those,
    so they start in review unless a `stage` is given.
    """
    stage = stage or (Stage.REVIEW if missed_by else Stage.ACCEPTED)
    if by and not by.is_admin and (recipe.data or recipe.images):
        raise NotAllowed("Only an admin can name a path on the server. Upload the data instead.")
    if files:
        recipe = replace(recipe, data="the upload")
    recipe.check()
    if not 1 <= pairs <= MAX_PAIRS:
        raise ViverError(f"One job makes 1 to {MAX_PAIRS:,} pairs.")
    if stage not in STAGES:
        raise ViverError(f"Generated samples can start in: {', '.join(STAGES)}.")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise ViverError(f"One job has 1 to {MAX_WORKERS} workers.")
    _find_or_create_own(dataset, by)
    params: dict[str, Any] = {
        "recipe": asdict(recipe),
        "pairs": pairs,
        "dataset": dataset,
        "stage": stage,
        "workers": workers,
    }
    subject = text.counted(pairs, f"{recipe.generator} pair")
    kind = Generate
    queue = "cpu"
    if missed_by:
        model = registry.find_chat(missed_by, by=by)
        if budget is not None:
            costs.require_prices(model.name, model.spec)
        params |= roles.params_from_models({"verifier": model})
        subject += f" that {model.name} misses"
        kind = GenerateMissed
        queue = model.spec.queue
    elif budget is not None:
        raise ViverError("Drawing costs nothing, so `budget` goes only with `missed_by`.")
    params["upload"] = upload_store.keep(files)[0] if files else ""
    title = f"Generate {subject} into {dataset}"
    job = jobs.create(kind, params, title=title, by=by, queue=queue, budget=budget, background=background)
    job.total = pairs
    job.link = f"{reverse('generator', args=[recipe.generator])}?job={job.pk}"
    job.save(update_fields=["total", "link"])
    return job


def _find_or_create_own(slug: str, by: User | None) -> None:
    """A dataset that a researcher creates is theirs, and they may add to no other."""
    owner = by if by and by.is_only_researcher else None
    dataset = datasets.find_or_create(slug, owner=owner)
    if by and not by.manages(dataset.owner_id):
        raise NotAllowed(f'"{slug}" is not your dataset. Choose one of your own, or a name for a new one.')
