"""Starting and finding trainings. Callers see to it that only admins get here."""

from pathlib import Path
from typing import Any

from django.db import transaction

from annotation import tasks
from benchmark import releases
from inference import registry
from inference.models import Model
from training.config import Config
from training.data import gathering, generating
from training.jobs import Estimate, Train
from training.models import Study, Training
from viver import jobs, toml
from viver.errors import Conflict, NotFound, ViverError
from viver.jobs import control
from viver.models import Job, User
from viver.web import site_path


def load(path: Path, **overrides: Any) -> Config:
    """A base that is a folder may be relative to the file."""
    given = toml.loads(toml.read_text(path), path.name)
    base = given.get("base")
    # The file system refuses a name that is unprintable or very long.
    if isinstance(base, str) and base.isprintable() and (path.parent / base[:250]).is_dir():
        given["base"] = str((path.parent / base).resolve())
    return Config.of(given | overrides)


@transaction.atomic
def start(
    config: Config, *, study: Study | None = None, by: User | None = None, background: bool = True
) -> Training:
    registry.check_name(config.name)
    active = Training.objects.filter(settings__name__iexact=config.name, job__state__in=Job.ACTIVE)
    if Model.objects.filter(name__iexact=config.name).exists() or active.exists():
        raise Conflict(f'A model called "{config.name}" exists, or is being trained. Choose another name.')
    if not config.releases and not config.generate:
        raise ViverError("Name the releases to train on, or pairs to generate.")
    for name in *config.releases, *config.test_on, *config.exempt_releases:
        releases.find(name)
    for order in config.generate:
        generating.recipe(order).check()
    known = gathering.known_tasks(config)
    mix = {tasks.find(name, known).slug: weight for name, weight in config.mix.items()}
    config = config.model_copy(update={"mix": mix})
    queue = "gpu" if config.engine == "trl" else "cpu"
    job = jobs.create(Train, {}, title=f"Train {config.name}", by=by, queue=queue, background=background)
    training = Training.objects.create(job=job, study=study, settings=config.model_dump())
    training.choose_folder()
    job.total = config.steps
    job.link = training.get_absolute_url()
    job.save(update_fields=["total", "link"])
    return training


def estimate(config: Config, *, by: User | None = None, background: bool = True) -> Job:
    """Start the job that says what the training would need on the `gpu` queue's devices."""
    if config.engine == "verl":
        raise ViverError('An estimate is for this machine\'s devices, so it needs engine = "trl".')
    for name in config.releases:
        releases.find(name)
    params = {"settings": config.model_dump()}
    title = f"Estimate the training of {config.name}"
    job = jobs.create(Estimate, params, title=title, by=by, queue="gpu", background=background)
    job.link = site_path.added(f"/training/estimates/{job.pk}")
    job.save(update_fields=["link"])
    return job


def find_estimate(number: int) -> Job:
    return control.named(Job.objects.filter(kind=Estimate.name), str(number))


def find(number: int) -> Training:
    if training := Training.objects.filter(pk=number).select_related("job", "study").first():
        return training
    raise NotFound(f"There is no training {number}. `viver training list` shows them.")
