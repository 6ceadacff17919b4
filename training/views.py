"""The pages for trainings and transfer studies."""

import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET
from django_htmx.http import HttpResponseClientRefresh

from training import doctor, transfer_studies
from training.config import Config
from training.forms import EXAMPLE, OWN_FIELDS, TrainForm
from training.models import Study, Training
from training.trainings import charts, presenting, starting
from viver import toml
from viver.web.pages import admin_only, errors_on, viewer


def _number(request: HttpRequest, name: str) -> int | None:
    given = request.GET.get(name, "")[:9]  # A longer number might overflow an integer column.
    return int(given) if given.isdecimal() else None


def _reference() -> list[dict[str, object]]:
    """Each setting, with its meaning and its value in the three main presets."""
    presets = [Config.of({"name": "", "preset": preset}).model_dump() for preset in ("paper", "24gb", "cpu")]
    rows: list[dict[str, object]] = []
    for name, field in Config.model_fields.items():
        if name not in OWN_FIELDS:
            values = [json.dumps(preset[name], ensure_ascii=False) for preset in presets]
            rows.append({"name": name, "meaning": field.description, "values": values})
    return rows


@admin_only
def training_list(request: HttpRequest) -> HttpResponse:
    like = None
    if number := _number(request, "like"):
        like = starting.find(number).config.model_dump()
    if number := _number(request, "estimated"):
        like = starting.find_estimate(number).params["settings"]
    if "example" in request.GET:
        like = EXAMPLE
    form = TrainForm(request.POST or None, like)
    if form.is_valid():
        with errors_on(form):
            if "estimate" in request.POST:
                return redirect(starting.estimate(form.config(), by=viewer(request)).link)
            if form.is_study:
                study = transfer_studies.start(form.config(), form.cleaned_data["tasks"], by=viewer(request))
                return redirect(study)
            return redirect(starting.start(form.config(), by=viewer(request)))
    trainings = Training.objects.select_related("job", "study").defer("log")
    context = {
        "form": form,
        "trainings": [(training, presenting.brief(training)) for training in trainings],
        "studies": Study.objects.all(),
        "reference": _reference(),
        "cannot_train": doctor.cannot_train(),
    }
    return render(request, "training/list.html", context)


@admin_only
@require_GET
def training_page(request: HttpRequest, training_id: int) -> HttpResponse:
    training = starting.find(training_id)
    step = _number(request, "step")
    is_poll = "HX-Request" in request.headers
    if is_poll and not training.job.is_active:
        return HttpResponseClientRefresh()
    found = presenting.describe(training, viewer(request), step=step)
    context = {
        "training": training,
        "job": training.job,
        "found": found,
        "charts": charts.of(found),
        "step": step,
        "is_poll": is_poll,
        "settings": toml.dumps(training.settings),
    }
    return render(request, "training/_live.html" if is_poll else "training/training.html", context)


@admin_only
@require_GET
def estimate_page(request: HttpRequest, job_id: int) -> HttpResponse:
    return render(request, "training/estimate.html", {"job": starting.find_estimate(job_id)})


@admin_only
@require_GET
def study_page(request: HttpRequest, study_id: int) -> HttpResponse:
    found = transfer_studies.describe(transfer_studies.find(study_id))
    tested = []
    for column in found["columns"]:
        gains = [row["gains"].get(column["task"]) for row in found["rows"]]
        tested.append({**column, "gains": gains})
    going = any(row["job"]["state"] in ("queued", "running") for row in found["rows"])
    return render(request, "training/study.html", {"study": found, "tested": tested, "going": going})
