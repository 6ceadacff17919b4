"""The pages that start and show rankings."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation import access
from annotation.models import Role
from benchmark.rankings import failures, managing, report
from benchmark.rankings.forms import OrderForm
from viver.errors import ViverError
from viver.web.forms import checked
from viver.web.pages import errors_as_messages, errors_on, researchers_only, viewer


class LabelsForm(forms.Form):
    labels = forms.IntegerField(label="Labels for each image model, in all", min_value=0, max_value=1_000_000)


@researchers_only
def ranking_list(request: HttpRequest, slug: str) -> HttpResponse:
    user = viewer(request)
    allowed = access.enter(user, slug).require_admin()
    dataset = allowed.dataset
    form = OrderForm(request.POST or None, request.FILES or None).offer(dataset, user)
    if form.is_valid():
        with errors_on(form):
            order, file = form.order_and_file()
            if file:  # the menu of verifiers always has one chosen
                order = order.model_copy(update={"model": ""})
            return redirect(managing.start(dataset, order, file, by=user))
    context = {"dataset": dataset, "access": allowed, "form": form, "rankings": dataset.rankings.all()}
    return render(request, "benchmark/rankings/list.html", context)


@researchers_only
def ranking_page(request: HttpRequest, ranking_id: int) -> HttpResponse:
    ranking = managing.find(ranking_id, by=viewer(request))
    allowed = access.enter(viewer(request), ranking.dataset.slug)
    allowed.make_votes_final()
    found = report.describe(ranking)
    groups = found["groups"]
    unlabelled = "unlabelled" in request.GET
    pictures = [(name, failures.shown_to(allowed, ranking, name, unlabelled=unlabelled)) for name in groups]
    neighbours = set(zip(groups, list(groups)[1:], strict=False))
    context = {
        "dataset": ranking.dataset,
        "access": allowed,
        "ranking": ranking,
        "job": ranking.job,
        "found": found,
        "groups": list(groups.items()),
        "waiting": sum(group["waiting"] for group in groups.values()),
        "may_vote": Role.EVALUATOR in allowed.roles,
        "neighbours": [each for each in found["differences"] if (each["a"], each["b"]) in neighbours],
        "other_pairs": [each for each in found["differences"] if (each["a"], each["b"]) not in neighbours],
        "failures": [(name, rows) for name, rows in pictures if rows],
        "unlabelled": unlabelled,
        "labels_form": LabelsForm(initial={"labels": ranking.labels}),
    }
    return render(request, "benchmark/rankings/ranking.html", context)


@researchers_only
@require_POST
def change(request: HttpRequest, ranking_id: int) -> HttpResponse:
    ranking = managing.find(ranking_id, by=viewer(request))
    with errors_as_messages(request):
        match request.POST.get("change"):
            case "draw":
                managing.draw(ranking, checked(LabelsForm(request.POST))["labels"])
            case "all":
                managing.keep_queue(ranking, True)
            case "drawn":
                managing.keep_queue(ranking, False)
            case "delete":
                managing.delete(ranking)
                messages.success(request, f"Deleted ranking {ranking_id}. People's labels stay.")
                return redirect("rankings", ranking.dataset.slug)
            case _:
                raise ViverError("That is not something a ranking can do. Use a button on its page.")
    return redirect(ranking)
