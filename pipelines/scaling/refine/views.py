"""The pages that start, show and steer refinements."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from annotation.tasks import catalogue
from inference.calling import roles
from pipelines.models import Refinement
from pipelines.scaling.forms import with_budget_renamed
from pipelines.scaling.refine import branch_and_overrule, job, presenting, repairs
from viver.errors import ViverError
from viver.uploads import limits
from viver.web.forms import BodyForm
from viver.web.pages import admin_only, errors_on, viewer

PAGE_SIZE = 24


@admin_only
def refinement_list(request: HttpRequest) -> HttpResponse:
    models = roles.choices()
    form = BodyForm(
        job.NewRefinement,
        with_budget_renamed(request.POST) or None,
        choices=models,
        first=["prompt", "generator", "editor", "verifier", "strategy"],
    )
    del form.fields["image"]
    form.fields["generator"].help_text = ""
    form.fields["generator"].widget.choices.pop(0)  # this form has no image to start from
    if form.is_valid():
        with errors_on(form):
            return redirect(job.start(form.body(), by=viewer(request)))
    outside_suites = Refinement.objects.filter(trial=None).select_related("job")
    folder_job = repairs.find(request.GET["job"]) if "job" in request.GET else None
    if folder_job:
        outside_suites = outside_suites.filter(job=folder_job)
    page = Paginator(outside_suites, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "form": form,
        "ready": bool(models["generator"] and models["verifier"]),
        "repair_form": _repair_form(models) if models["editor"] and models["verifier"] else None,
        "most_bytes": limits.MAX_BYTES,
        "job": folder_job,
        "page": page,
        "shown": [(refinement, presenting.describe(refinement)) for refinement in page],
    }
    return render(request, "pipelines/scaling/refinements.html", context)


def _repair_form(models: dict[str, list[str]]) -> BodyForm[repairs.NewRepairs]:
    """Its script sends it to the API, with the files."""
    form = BodyForm(repairs.NewRepairs, choices=models, first=["prompt", "editor", "verifier"])
    form.auto_id = "repair_%s"
    for name in ("generator", "size", "restart_after"):
        del form.fields[name]
    return form


@admin_only
def refinement_page(request: HttpRequest, refinement_id: int) -> HttpResponse:
    refinement = job.find(refinement_id)
    refused: dict[str, Any] = {}
    if request.method == "POST":
        try:
            _steer(request, refinement)
            return redirect(refinement)
        except ViverError as error:
            # The page comes back with the form open and filled in, so that nothing typed is lost.
            messages.error(request, str(error))
            refused = request.POST.dict()
            refinement = job.find(refinement_id)
    is_poll = "HX-Request" in request.headers
    if is_poll and not refinement.job.is_active:
        return HttpResponseClientRefresh()
    state = refinement.state
    found = presenting.describe(refinement)
    can_edit = not refinement.trial_id and "edit" in roles.specs(refinement.job.params)["editor"].abilities
    more = 0 if state.images_used < state.settings.max_images else 1
    context = {
        "refinement": refinement,
        "found": found,
        "steps": [(step, _steering_forms(step, more, refused)) for step in found["steps"]],
        "can_edit": can_edit,
        "job": refinement.job,
        "tasks": catalogue.everything().values(),
    }
    template = "pipelines/scaling/_filmstrip.html" if is_poll else "pipelines/scaling/refinement.html"
    return render(request, template, context)


def _steering_forms(
    step: presenting.RefinementStepJson, more: int, refused: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    """What the fields of a step's two forms hold."""
    forms: dict[str, dict[str, Any]] = {
        "branch": {"edit_prompt": step["edit_prompt"], "more": more},
        "overrule": {"dataset": "overruled", "more": more},
    }
    if refused.get("step") == str(step["number"]) and "choose" not in refused:
        forms["overrule" if "answer" in refused else "branch"] = refused | {"is_open": True}
    return forms


def _steer(request: HttpRequest, refinement: Refinement) -> None:
    user = viewer(request)
    if "choose" in request.POST:
        branch_and_overrule.choose(refinement, BodyForm(branch_and_overrule.Choice, request.POST).body())
    elif "answer" in request.POST:
        asked = BodyForm(branch_and_overrule.Overrule, request.POST).body()
        sample = branch_and_overrule.overrule(refinement, asked, by=user)
        messages.success(request, branch_and_overrule.after_overruling(refinement, sample))
    else:
        branch = BodyForm(branch_and_overrule.Branch, request.POST).body()
        branch_and_overrule.branch(refinement, branch, by=user)
