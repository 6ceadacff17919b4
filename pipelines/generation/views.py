"""The pages that list, preview and run generators."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from annotation.models import Dataset
from annotation.tasks import Task
from annotation.tasks import catalogue as task_catalogue
from pipelines import generators
from pipelines.generation import catalogue, pair_maker
from pipelines.generation.forms import GenerateForm, PreviewForm
from pipelines.generation.job import Generate, summary
from pipelines.generation.missed import GenerateMissed
from viver.errors import ViverError
from viver.images import pixels
from viver.jobs import control
from viver.models import User
from viver.uploads import limits
from viver.web.pages import researchers_only, viewer, with_labels

PROBLEMS_PER_PAGE = 50


@researchers_only
@require_GET
def generator_list(request: HttpRequest) -> HttpResponse:
    tasks = task_catalogue.everything()
    found = [{**entry, "kind": tasks.get(str(entry.get("task")))} for entry in catalogue.listed()]
    return render(request, "pipelines/generators.html", {"generators": found})


@researchers_only
@require_GET
def cover(request: HttpRequest, generator: str) -> HttpResponse:
    (pair,) = pair_maker.pairs(pair_maker.Recipe(generator), 1)
    headers = {"Cache-Control": "private, max-age=86400"}
    return HttpResponse(pixels.encode(pair.true.images[-1]), content_type="image/png", headers=headers)


@researchers_only
@require_GET
def generator_page(request: HttpRequest, generator: str) -> HttpResponse:
    """Its script sends the form to the API."""
    context: dict[str, Any] = dict(catalogue.describe(generator))
    initial = {"dataset": request.GET.get("dataset", "")}
    if "job" in request.GET:
        own = control.visible(viewer(request)).filter(
            kind__in=[Generate.name, GenerateMissed.name], params__recipe__generator=generator
        )
        job = control.named(own, request.GET["job"])
        initial = job.params["recipe"] | job.params
        initial["missed_by"] = job.params.get("names", {}).get("verifier")
        problems = job.result["problems"] if job.result else []
        context |= {
            "job": job,
            "summary_of_job": summary(job.result) if job.result else None,
            "page": Paginator(problems, PROBLEMS_PER_PAGE).get_page(request.GET.get("page")),
        }
    form = GenerateForm(generator, initial=initial)
    form.offer_models(viewer(request))
    context |= {
        "kind": _task_as_stored(generator),
        "form": form,
        "datasets": _datasets_run_by(viewer(request)),
        "most_bytes": limits.MAX_BYTES,
    }
    return render(request, "pipelines/generator.html", context)


def _task_as_stored(generator: str) -> Task:
    """The task that the generator's pairs will have: the lab's wording comes before the generator's."""
    brought = generators.task_of(generators.find(generator))
    return task_catalogue.everything().get(brought.slug, brought)


def _datasets_run_by(user: User) -> list[str]:
    found = Dataset.objects.all() if user.is_admin else Dataset.objects.filter(owner=user)
    return list(found.order_by("slug").values_list("slug", flat=True))


@researchers_only
@require_GET
def preview(request: HttpRequest, generator: str) -> HttpResponse:
    form = PreviewForm(generator, request.GET)
    try:
        pairs = catalogue.preview(form.recipe(), catalogue.DEFAULT_PREVIEW)
    except ViverError as error:
        return render(request, "pipelines/_preview.html", {"error": with_labels(error, form)})
    return render(request, "pipelines/_preview.html", {"pairs": pairs})
