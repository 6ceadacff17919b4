"""The home page, and a dataset's dashboard and settings pages."""

from itertools import groupby
from operator import itemgetter
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET

from annotation import access, datasets
from annotation.access import Access
from annotation.dashboard import by_meta, contents
from annotation.deleting import DatasetDeletion, ImageDeletion, find_image
from annotation.forms import DatasetForm, GuidelinesForm, PolicyForm, SettingsForm
from annotation.models import Comment, Role, Sample, Stage
from annotation.queues import progress
from annotation.samples import comments, covers, history, meta_queries
from annotation.tasks import catalogue
from annotation.team import members
from annotation.views import dataset_page
from viver.deleting import web as deleting
from viver.images import serving
from viver.web import offers
from viver.web.pages import admin_only, errors_on, require_researcher, viewer

MOST_LISTED = 6  # of the samples and threads that wait for the viewer on the dashboard
SETTINGS_FORMS: dict[str, type[SettingsForm | PolicyForm | GuidelinesForm]] = {
    "rules": SettingsForm,
    "policy": PolicyForm,
    "guidelines": GuidelinesForm,
}


def _queues(entered: Access) -> list[progress.QueueJson]:
    if entered.member is None:
        return []
    return [progress.describe(entered.member, stage) for stage in progress.queues_of(entered.member)]


def _drafts(entered: Access) -> int:
    if not entered.may_author:
        return 0
    return entered.dataset.samples.filter(entered.own(), stage=Stage.DRAFT).count()


def _stage_counts(entered: Access) -> dict[str, int]:
    # The counts tell how votes went, so showing them to a voter would have to make their votes final.
    if not entered.oversees or entered.is_blind:
        return {}
    return datasets.status(entered.dataset)["stages"]


def home(request: HttpRequest) -> HttpResponse:
    form = DatasetForm(request.POST or None)
    if request.method == "POST":
        require_researcher(viewer(request))
    if form.is_valid():
        with errors_on(form):
            dataset = datasets.create(**form.cleaned_data, owner=access.owner_for(viewer(request)))
            if dataset.policy == "solo":  # Its maker is its whole team.
                members.join(dataset, [viewer(request)], [Role.AUTHOR, Role.REVIEWER])
            return redirect(dataset)
    open_to_viewer = access.datasets_of(viewer(request))
    shows_archived = deleting.wants_archived(request.GET)
    cards = [
        {
            "access": entered,
            "queues": _queues(entered),
            "drafts": _drafts(entered),
            "stages": _stage_counts(entered),
            "covers": covers.of_dataset(entered),
        }
        for entered in open_to_viewer
        if entered.dataset.archived == shows_archived
    ]
    has_archived = any(entered.dataset.archived for entered in open_to_viewer)
    context = {"cards": cards, "form": form, "shows_archived": shows_archived, "has_archived": has_archived}
    if not shows_archived:
        context["offers"] = offers.open_to(viewer(request))
    return render(request, "annotation/home.html", context)


@require_GET
def cover(request: HttpRequest, slug: str, revision_id: UUID) -> FileResponse:
    image = covers.image_of(access.enter(viewer(request), slug), revision_id)
    return serving.response(image, {"thumbnail": "1"})


def deletion(request: HttpRequest, slug: str) -> HttpResponse:
    dataset = access.enter(viewer(request), slug).require_admin().dataset
    back = reverse("dataset-settings", args=[slug])
    return deleting.page(request, DatasetDeletion(dataset), back=back, afterwards=reverse("home"))


@admin_only
def image_deletion(request: HttpRequest, digest: str) -> HttpResponse:
    planned = ImageDeletion(find_image(digest))
    return deleting.page(request, planned, back=reverse("home"), afterwards=reverse("home"))


def _returned(entered: Access) -> list[tuple[Sample, history.RemarkJson | None]]:
    """The author's drafts and removed samples, latest first, each with the latest remark on it."""
    if not entered.may_author:
        return []
    own = entered.samples().filter(entered.own(), stage__in=[Stage.DRAFT, Stage.REMOVED])
    latest = list(own.select_related("revision").order_by("stage", "-entered_at")[:MOST_LISTED])
    entered.show(*latest)
    returned = []
    for sample in latest:
        remarks = history.comments(sample)
        returned.append((sample, remarks[0] if remarks else None))
    return returned


def _awaiting(entered: Access) -> list[Comment]:
    found = comments.awaiting(entered.samples(), entered.user).select_related("sample__revision")
    latest = list(found[:MOST_LISTED])
    entered.show(*(thread.sample for thread in latest))
    return latest


def dashboard(request: HttpRequest, slug: str) -> HttpResponse:
    entered = access.enter(viewer(request), slug)
    if not entered.may_browse:
        return dataset_page(request, entered, "dashboard", queues=_queues(entered))
    figures = contents.overview(entered)
    tasks = catalogue.everything()
    context: dict[str, Any] = {
        "queues": _queues(entered),
        "figures": figures,
        "rows": [(tasks[task], row) for task, row in figures["tasks"].items()],
    }
    # Showing a sample bars its viewer from voting on it, and under consensus anyone may be about to vote.
    if not entered.dataset.consensus:
        context["returned"] = _returned(entered)
        context["awaiting"] = _awaiting(entered)
    elif entered.is_blind:
        context["hidden"] = entered.dataset.samples.count() - sum(figures["total"]["stages"].values())
    return dataset_page(request, entered, "dashboard", **context)


@require_GET
def meta_table(request: HttpRequest, slug: str) -> HttpResponse:
    """The dashboard's table by a meta field. Of several fields, the viewer chooses one."""
    entered = access.enter(viewer(request), slug)
    visible = entered.samples()
    fields = meta_queries.field_names(visible)
    chosen = request.GET.get("by", "")
    if chosen not in fields:
        chosen = fields[0] if len(fields) == 1 else ""
    context: dict[str, Any] = {"fields": fields, "chosen": chosen, "explanation": by_meta.EXPLANATION}
    if chosen:
        table = by_meta.table(visible, chosen)
        tasks = catalogue.everything()
        printed = [{**row, "share": by_meta.share_as_text(row)} for row in table["rows"]]
        by_task = groupby(printed, itemgetter("task"))
        context["sections"] = [(tasks[task], list(rows)) for task, rows in by_task]
        context["values_left_out"] = table["values_left_out"]
    return dataset_page(request, entered, "_by_meta", **context)


@require_GET
def people(request: HttpRequest, slug: str) -> HttpResponse:
    entered = access.enter(viewer(request), slug).require_admin()
    return dataset_page(request, entered, "_people", people=contents.people(entered))


@require_GET
def blockers(request: HttpRequest, slug: str) -> HttpResponse:
    entered = access.enter(viewer(request), slug)
    entered.require(entered.oversees, "people who oversee the dataset")
    return dataset_page(request, entered, "_blockers", blockers=contents.stuck(entered))


def settings(request: HttpRequest, slug: str) -> HttpResponse:
    entered = access.enter(viewer(request), slug).require_admin()
    posted = request.POST.get("form")
    forms = {
        name: kind(request.POST if posted == name else None, entered.dataset)
        for name, kind in SETTINGS_FORMS.items()
    }
    for form in forms.values():
        if form.is_valid():
            with errors_on(form):
                datasets.configure(datasets.find(slug), form.settings())
                messages.success(request, "Saved.")
                return redirect("dataset-settings", slug)
    return dataset_page(request, entered, "settings", **forms)
