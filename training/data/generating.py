"""The pairs that a training makes for itself."""

import threading

from annotation import datasets
from annotation.models import Dataset
from benchmark import releases
from benchmark.models import Release
from pipelines.generation.pair_maker import Recipe, digest
from pipelines.generation.starting import start
from training.config import Generate
from viver.errors import TryLater, ViverError
from viver.jobs import states
from viver.jobs.runner import Runner
from viver.models import Job


def recipe(order: Generate) -> Recipe:
    return Recipe(order.generator, order.seed, order.difficulty, order.variant)


def release_of(order: Generate, stop: threading.Event | None) -> Release:
    """Trainings that ask for the same pairs share the release. It is archived, to stay out of the lists."""
    name = f"train-{order.generator[:30]}-{digest(order.model_dump())[:8]}".replace("_", "-").lower()
    if found := Release.objects.filter(name=name).first():
        return found
    job = start(recipe(order), order.pairs, name, background=False)
    Dataset.objects.filter(slug=name).update(archived=True)
    job = Runner(job, foreground=True, stop=stop).run()
    if stop and stop.is_set():
        states.stop(job, Job.State.CANCELLED)  # or a worker would take it up
        raise TryLater("The training was stopped.")
    if job.state != Job.State.SUCCEEDED:
        raise ViverError(f"Generating {order.generator} did not succeed. {job.error}")
    release = releases.freeze(name, datasets.find(name))
    Release.objects.filter(pk=release.pk).update(archived=True)
    return release
