"""The pages that list, freeze, show and publish releases."""

from django.contrib import messages
from django.db import transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.samples import meta
from benchmark import releases, runs
from benchmark.forms import EvaluateForm, FreezeForm, UploadForm
from benchmark.models import Release, Run
from benchmark.releases import wordings
from benchmark.releases.deleting import ReleaseDeletion
from benchmark.runs import transfers
from inference import registry
from viver.deleting import web as deleting
from viver.models import User
from viver.text import counted
from viver.web.pages import admin_only, errors_on, researchers_only, viewer


@researchers_only
def release_list(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    initial = {
        "dataset": request.GET.getlist("dataset"),
        "missed_by": request.GET.get("missed_by"),
        "whole_pairs": "whole_pairs" in request.GET,
    }
    form = FreezeForm(user, request.POST or None, initial=initial)
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            release = releases.freeze(
                given["name"],
                *given["dataset"],
                by=user,
                public=given["public"],
                whole_pairs=given["whole_pairs"],
                tasks=given["task"],
                where=meta.read_conditions(given["where"]),
                missed_by=given["missed_by"],
            )
            messages.success(request, f"Froze {counted(release.size, 'sample')} as {release}.")
            return redirect(release)
    found, switch = deleting.listed(request, releases.listed(by=user))
    found = found.annotate(run_count=Count("runs")).order_by("-created_at")
    return render(request, "benchmark/releases.html", {"form": form, "releases": found, **switch})


@researchers_only
def release_page(request: HttpRequest, name: str) -> HttpResponse:
    user = viewer(request)
    release = releases.find(name, by=user)
    if "upload" in request.POST:
        evaluate = EvaluateForm(user, release)
        upload = UploadForm(request.POST, request.FILES, prefix="upload")
    else:
        evaluate = EvaluateForm(user, release, request.POST or None, request.FILES or None)
        upload = UploadForm(prefix="upload")
    if evaluate.is_valid():
        with errors_on(evaluate):
            started = _start_runs(release, evaluate, user)
            return redirect(started[0] if len(started) == 1 else release)
    if upload.is_valid():
        with errors_on(upload):
            return redirect(transfers.receive_run(release, upload, user))
    mixed = wordings.mixed(release)
    context = {
        "release": release,
        "warnings": releases.warnings(release, user),
        "balance": [(task, release.balance[slug], mixed.get(slug)) for slug, task in release.tasks.items()],
        "runs": runs.listed().filter(release=release),
        "has_models": registry.chat_models(by=user).exists(),
        "evaluate": evaluate,
        "upload": upload,
    }
    return render(request, "benchmark/release.html", context)


@transaction.atomic
def _start_runs(release: Release, form: EvaluateForm, by: User) -> list[Run]:
    """For all the models that were ticked, or for none."""
    given = form.cleaned_data
    options = {"judge": given["judge"], "parser": given["parser"] or "standard", "budget": given["budget"]}
    experiment = form.experiment()
    return [
        runs.evaluate(release, model, **options, experiment=experiment, by=by) for model in given["model"]
    ]


@admin_only
@require_POST
def publish(request: HttpRequest, name: str) -> HttpResponse:
    release = releases.publish(releases.find(name), "public" in request.POST)
    messages.success(request, f"The leaderboard of {release} is {'public' if release.public else 'private'}.")
    return redirect(release)


@researchers_only
def deletion(request: HttpRequest, name: str) -> HttpResponse:
    release = releases.find(name, by=viewer(request))
    back = release.get_absolute_url()
    return deleting.page(request, ReleaseDeletion(release), back=back, afterwards=reverse("releases"))
