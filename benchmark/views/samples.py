"""The pages that show a release's samples. Each calls `_reveal`, which records who saw the answers."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from benchmark import releases, runs
from benchmark.models import Entry, Release, Reply
from benchmark.runs import comparison, judge_checks, replies
from benchmark.scoring import metrics
from viver.errors import NotFound, ViverError
from viver.images import serving
from viver.text import counted
from viver.web.pages import errors_as_messages, researchers_only, viewer

PAGE_SIZE = 20


class Shown(NamedTuple):
    """A sample on a page, with the size of its first image and the replies to show beside it."""

    entry: Entry
    size: replies.Size
    replies: Sequence[Reply]


def _reveal(
    request: HttpRequest, release: Release, found: Iterable[tuple[Entry, Sequence[Reply]]]
) -> list[Shown]:
    rows = list(found)
    entries = [entry for entry, _ in rows]
    for entry in entries:
        entry.release = release  # spares a query for the task of each
    releases.reveal(release, viewer(request), only=entries)
    return [
        Shown(entry, size, said) for (entry, said), size in zip(rows, replies.sizes(entries), strict=True)
    ]


def _page(request: HttpRequest, things: QuerySet[Any] | Sequence[Any]) -> "Page[Any]":
    return Paginator(things, PAGE_SIZE).get_page(request.GET.get("page"))


def _render(request: HttpRequest, name: str, release: Release, **context: Any) -> HttpResponse:
    tasks = list(release.tasks.values())
    where = [condition for condition in request.GET.getlist("where") if condition]
    status = 400 if "bad_filter" in context else 200
    shared = {"release": release, "tasks": tasks, "where": where}
    return render(request, f"benchmark/{name}.html", shared | context, status=status)


@researchers_only
def sample_list(request: HttpRequest, name: str) -> HttpResponse:
    release = releases.find(name, by=viewer(request))
    try:
        found = releases.entries(
            release, task=request.GET.get("task", ""), where=request.GET.getlist("where")
        )
    except ViverError as error:
        return _render(request, "samples", release, bad_filter=error)
    page = _page(request, found)
    shown = _reveal(request, release, ((entry, []) for entry in page))
    return _render(request, "samples", release, page=page, shown=shown)


@researchers_only
def sample_page(request: HttpRequest, name: str, position: int) -> HttpResponse:
    """One sample with every run's reply."""
    release = releases.find(name, by=viewer(request))
    entry = releases.entry(release, position)
    its_replies = entry.replies.filter(run__in=release.runs.all()).order_by("run")
    its_replies = its_replies.select_related("run", "judgement").defer("run__marks", "run__score")
    [shown] = _reveal(request, release, [(entry, list(its_replies))])
    twin = None
    if entry.pair:
        twin = release.entries.filter(pair=entry.pair).exclude(pk=entry.pk).first()
    return _render(request, "sample", release, one=shown, twin=twin)


@researchers_only
def image(request: HttpRequest, name: str, position: int, number: int) -> FileResponse:
    digests = releases.entry(releases.find(name, by=viewer(request)), position).images
    if not 1 <= number <= len(digests):
        raise NotFound("There is no such image.")
    return serving.response(digests[number - 1], request.GET)


@researchers_only
def reply_list(request: HttpRequest, run_id: int) -> HttpResponse:
    run = runs.find(run_id, by=viewer(request))
    query = request.GET
    try:
        found = replies.matching(
            run, task=query.get("task", ""), only=query.get("only", ""), where=query.getlist("where")
        )
    except ViverError as error:
        return _render(request, "replies", run.release, run=run, filters=replies.FILTERS, bad_filter=error)
    page = _page(request, found)
    shown = _reveal(request, run.release, ((reply.entry, [reply]) for reply in page))
    return _render(request, "replies", run.release, run=run, page=page, shown=shown, filters=replies.FILTERS)


@researchers_only
def compare(request: HttpRequest, name: str) -> HttpResponse:
    release = releases.find(name, by=viewer(request))
    answered = runs.listed().filter(release=release, complete=True)
    complete = {str(run.pk): run for run in answered if run.overall and run.overall.value is not None}
    whole = [key for key, run in complete.items() if run.trial is None]
    first = request.GET.get("a") or next(iter([*whole, *complete]), "")
    if first in complete:  # a trial has the same samples only as other trials of its size
        complete = {key: run for key, run in complete.items() if run.trial == complete[first].trial}
    if len(complete) < 2:
        return _render(request, "compare", release)
    second = request.GET.get("b") or next(key for key in complete if key != first)
    if first not in complete or second not in complete:
        raise ViverError(f"Choose two complete runs of {release}.")
    a = complete[first]
    b = complete[second]
    page = _page(request, comparison.disagreements(a, b, task=request.GET.get("task", "")))
    shown = _reveal(request, release, comparison.side_by_side([a, b], list(page)))
    context = {"a": a, "b": b, "runs": complete.values(), "metrics": metrics.METRICS}
    return _render(
        request, "compare", release, found=comparison.compare(a, b), page=page, shown=shown, **context
    )


@researchers_only
def missed(request: HttpRequest, name: str) -> HttpResponse:
    release = releases.find(name, by=viewer(request))
    if request.method == "POST":
        with errors_as_messages(request):
            chosen = request.POST.getlist("sample") or None
            sent = comparison.send_to_recheck(release, chosen, by=viewer(request))
            messages.success(request, f"Sent {counted(sent, 'sample')} to recheck.")
        return redirect(request.get_full_path())
    page = _page(request, comparison.often_missed(release))
    found = comparison.with_entries(release, list(page))
    shown = _reveal(request, release, ((entry, []) for entry, _ in found))
    rows = list(zip(shown, page, strict=True))
    return _render(request, "missed", release, page=page, rows=rows, share=comparison.NEARLY_ALL)


@researchers_only
def check_judge(request: HttpRequest, run_id: int) -> HttpResponse:
    run = runs.find(run_id, by=viewer(request))
    user = viewer(request)
    if request.method == "POST":
        with errors_as_messages(request):
            if ("same" in request.POST) == ("different" in request.POST):
                raise ViverError("Say whether the explanations name the same error.")
            judge_checks.record(run, request.POST.get("sample", ""), "same" in request.POST, by=user)
        return redirect("run-audit", run.pk)
    reply = judge_checks.next_to_check(run, user)
    shown = _reveal(request, run.release, [(reply.entry, [])] if reply else [])
    return _render(
        request, "audit", run.release, run=run, reply=reply, shown=shown, audit=judge_checks.agreement(run)
    )
