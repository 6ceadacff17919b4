"""Starting and finding improvements. Callers see to it that only admins get here."""

from django.db import transaction
from django.db.models import QuerySet

from annotation import datasets
from benchmark import releases
from inference import registry
from inference.models import Model
from pipelines.generation.pair_maker import Recipe as Drawing
from training.improving.job import Improve, stages
from training.improving.recipe import Recipe
from viver import jobs
from viver.errors import Conflict, ViverError
from viver.jobs import control
from viver.models import Job, User
from viver.web import site_path


def listed() -> QuerySet[Job]:
    return Job.objects.filter(kind=Improve.name).order_by("-id")


def find(number: int) -> Job:
    return control.named(listed(), str(number))


@transaction.atomic
def start(recipe: Recipe, *, by: User | None = None, background: bool = True) -> Job:
    _check_names(recipe)
    spec = registry.find_chat(recipe.model).spec
    if not spec.is_local:
        raise ViverError(f'"{recipe.model}" is reached through a server, so it has no weights to train.')
    recipe.config(1, spec)
    dev, test, *sources = (releases.find(name) for name in (recipe.dev, recipe.test, *recipe.releases))
    if dev == test or dev in sources or test in sources:
        raise ViverError("`dev`, `test` and `releases` must all be different releases.")
    for slug in recipe.datasets:
        datasets.find(slug)
    if recipe.samples > recipe.candidates:
        raise ViverError("`samples` are chosen from the `candidates`, so there cannot be more of them.")
    Drawing("maze", 0, recipe.difficulty, "").check()  # This generator has every level.
    params = {"recipe": recipe.model_dump()}
    title = f"Improve {recipe.model} into {recipe.name}"
    job = jobs.create(Improve, params, title=title, by=by, queue="gpu", background=background)
    job.total = len(stages(recipe.rounds))
    job.link = site_path.added(f"/training/improve/{job.pk}")
    job.save(update_fields=["total", "link"])
    return job


def _check_names(recipe: Recipe) -> None:
    registry.check_name(recipe.name)
    if listed().filter(params__recipe__name__iexact=recipe.name, state__in=Job.ACTIVE).exists():
        raise Conflict(f'"{recipe.name}" is being made already. Choose another name.')
    for name in recipe.name, *map(recipe.name_of, range(1, recipe.rounds + 1)):
        if Model.objects.filter(name__iexact=name).exists():
            raise Conflict(f'A model called "{name}" exists. Choose another name.')
