"""The pages that explain rewards, and that plot a kept one beside people's pass rate."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation import access
from annotation.models import Role
from inference import registry
from pipelines.rewards import keeping, report
from viver.web import line_charts
from viver.web.pages import errors_on, researchers_only, site_address, viewer

OVERRULED_SHOWN = 24


class FreezeForm(forms.Form):
    name = forms.CharField(label="Name of the release", max_length=64)


@researchers_only
def reward_list(request: HttpRequest) -> HttpResponse:
    user = viewer(request)
    watches = []
    for dataset in keeping.watched(user).filter(archived=False):
        access.enter(user, dataset.slug).make_votes_final()
        watches.append((dataset, report.describe(dataset)))
    context = {
        "watches": watches,
        "model": registry.chat_models(by=user).first(),
        "site": site_address(request),
    }
    return render(request, "pipelines/rewards/list.html", context)


def _chart(stretches: list[report.StretchJson]) -> dict[str, Any] | None:
    lines: dict[str, list[tuple[float, float]]] = {"Reward": [], "People’s pass rate": []}
    for each in stretches:
        middle = (each["first_step"] + each["last_step"]) / 2
        for line, value in zip(lines.values(), (each["reward"], each["pass_rate"]), strict=True):
            if value is not None:
                line.append((middle, value))
    first = stretches[0]["first_step"]
    return line_charts.layout(
        "The reward and people", lines, "Step", stretches[-1]["last_step"], first=first, top=1
    )


@researchers_only
def watch_page(request: HttpRequest, slug: str) -> HttpResponse:
    user = viewer(request)
    dataset = keeping.find(slug, user)
    allowed = access.enter(user, slug)
    form = FreezeForm(request.POST or None, initial={"name": f"{slug[:54]}-overruled"})
    if form.is_valid():
        with errors_on(form):
            return redirect(report.freeze_overruled(dataset, form.cleaned_data["name"], by=user))
    visible = report.overruled(dataset).filter(sample__in=allowed.samples())
    shown = list(visible.select_related("sample__revision").order_by("-step")[:OVERRULED_SHOWN])
    allowed.show(*(kept.sample for kept in shown))
    found = report.describe(dataset)
    context = {
        "dataset": dataset,
        "access": allowed,
        "found": found,
        "chart": _chart(found["stretches"]),
        "overruled": [(kept, len(kept.sample.revision.images) - 1) for kept in shown],
        "may_vote": Role.EVALUATOR in allowed.roles,
        "form": form,
    }
    return render(request, "pipelines/rewards/watch.html", context)
