"""The pages that import and export files."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from annotation import access, datasets
from annotation.models import Role, Sample, Stage
from annotation.samples import browsing
from benchmark import releases
from benchmark.files import jobs
from benchmark.files.exporting import downloads, exports
from benchmark.files.forms import ImportForm
from benchmark.files.guided import welcome
from benchmark.files.guided.page import GuidedPage
from viver.errors import ViverError
from viver.images import pixels
from viver.jobs import control
from viver.models import Job
from viver.uploads import limits
from viver.web import site_path
from viver.web.pages import researchers_only, viewer, with_labels

PROBLEMS_PER_PAGE = 100

WANTS_RANKING = "imports images to rank"  # in the session, as the import's steps share no address


@researchers_only
def label_images(request: HttpRequest) -> HttpResponse:
    """A guided import into a new dataset, which then goes on to the first vote, or to a ranking."""
    if request.method == "GET" and request.GET.keys().isdisjoint({"job", "upload"}):
        request.session[WANTS_RANKING] = "rank" in request.GET
    context = _limits() | {"to_rank": request.session.get(WANTS_RANKING, False)}
    if "job" in request.GET:
        stored_page = site_path.removed(request.path)
        own = Job.objects.filter(created_by=viewer(request), link__startswith=f"{stored_page}?")
        context |= _outcome(request, own)
    page = GuidedPage(request, "benchmark/files/label_images.html", None)
    job = context.get("job")
    if job and job.state == Job.State.SUCCEEDED and (voter := welcome.greet(request, job)):
        page.draft.forget(job.params["name"])
        if request.session.pop(WANTS_RANKING, False):
            return redirect("rankings", voter.dataset.slug)
        return redirect("work", voter.dataset.slug, Stage.EVALUATION)
    return page.respond(context)


def dataset_import(request: HttpRequest, slug: str) -> HttpResponse:
    allowed = access.enter(viewer(request), slug).require_author()
    context = _limits() | {"dataset": allowed.dataset, "access": allowed}
    is_guided = "upload" in request.GET or "upload" in request.POST
    if not is_guided and (started := _direct_import(request, slug, context)):
        return redirect(started.link)
    return GuidedPage(request, "benchmark/files/dataset_import.html", allowed).respond(context)


@researchers_only
def release_import(request: HttpRequest) -> HttpResponse:
    context = _limits()
    if started := _direct_import(request, "", context):
        return redirect(started.link)
    return render(request, "benchmark/files/release_import.html", context, status=context.get("status"))


def _limits() -> dict[str, Any]:
    sizes = {"rows": limits.MAX_ROWS, "bytes": limits.MAX_BYTES, "pixels": pixels.MAX_PIXELS // 10**6}
    return {"limits": sizes}


def _direct_import(request: HttpRequest, dataset: str, context: dict[str, Any]) -> Job | None:
    """Start the import of the files or the Hub id that came with the form, or else fill in `context`."""
    form = ImportForm(request.POST if request.method == "POST" else None, dataset=dataset)
    context["form"] = form
    if form.is_bound:
        try:
            files = request.FILES.getlist("file")
            target = form.target()
            return jobs.import_upload(files, form.cleaned_data["hub"], target, by=viewer(request))
        except ViverError as error:
            context |= {"error": with_labels(error, form), "status": error.status}
    elif "job" in request.GET:
        context |= _outcome(request, control.visible(viewer(request)).filter(params__target__dataset=dataset))
        # A corrected file is imported with the same options.
        asked = context["job"].params["target"]
        form.initial = {"name": asked["release"], "stage": asked["stage"], "regions": asked["frame"]}
    return None


def _outcome(request: HttpRequest, among: QuerySet[Job]) -> dict[str, Any]:
    job = control.named(among.filter(kind=jobs.Import.name), request.GET["job"])
    problems = Paginator((job.result or {}).get("problems", []), PROBLEMS_PER_PAGE)
    as_voter = viewer(request).memberships.filter(roles__contains=[Role.EVALUATOR], dataset__consensus=True)
    return {
        "job": job,
        "page": problems.get_page(request.GET.get("page")),
        "may_vote": as_voter.filter(dataset__slug=job.params["target"]["dataset"]).exists(),
    }


def dataset_export(request: HttpRequest, slug: str) -> HttpResponseBase:
    allowed = access.enter(viewer(request), slug).require_admin()
    form = request.POST
    if request.method != "POST":
        return render(request, "benchmark/files/dataset_export.html", _export_choices(allowed))
    if "votes" in form:
        if question := _ask_before_barring(request, allowed, allowed.samples().filter(votes__gt=0)):
            return question
        return downloads.votes(allowed, form.get("format", "csv"))
    format_name = downloads.checked(form.get("format", "zip"), downloads.EVERY_SAMPLE_FORMAT)
    if "whole" in form:
        chosen = exports.at_stage(allowed, form.get("stage", ""))
    else:
        chosen = browsing.selection(allowed.samples(), form)
    if question := _ask_before_barring(request, allowed, chosen):
        return question
    return downloads.samples(exports.of_samples(allowed, chosen), format_name)


def _ask_before_barring(
    request: HttpRequest, allowed: access.Access, chosen: QuerySet[Sample]
) -> HttpResponse | None:
    """The page that asks first, if this download would be the first thing to bar the person from voting."""
    telling = chosen.filter(Q(votes__gt=0) | ~Q(meta={}), stage=Stage.EVALUATION)
    if "look" in request.POST or not allowed.is_first_look_at_waiting(telling[:1]):
        return None
    asked = [(name, values) for name, values in request.POST.lists() if name != "csrfmiddlewaretoken"]
    context = {"dataset": allowed.dataset, "access": allowed, "asked": asked}
    return render(request, "benchmark/files/before_exporting.html", context)


def _export_choices(allowed: access.Access) -> dict[str, Any]:
    status = datasets.status(allowed.dataset, allowed.samples())
    counts = status["stages"]
    choices = [("", "All but the removed", sum(counts.values()) - counts[Stage.REMOVED])]
    choices += [(stage, label, counts[stage]) for stage, label in Stage.choices]
    return {
        "dataset": allowed.dataset,
        "access": allowed,
        "choices": [(stage, label, count) for stage, label, count in choices if count],
        "formats": downloads.SAMPLE_FORMATS,
        "waiting": counts[Stage.EVALUATION],
        "has_samples": allowed.dataset.samples.exists(),
        "votes": status["votes"],
        "vote_formats": downloads.VOTE_FORMATS,
    }


@researchers_only
def release_export(request: HttpRequest, name: str) -> HttpResponseBase:
    release = releases.find(name, by=viewer(request))
    format_name = request.POST.get("format") or request.GET.get("format")
    if not format_name:
        context = {"release": release, "formats": downloads.SAMPLE_FORMATS}
        return render(request, "benchmark/files/release_export.html", context)
    downloads.checked(format_name, downloads.EVERY_SAMPLE_FORMAT)
    return downloads.samples(exports.of_release(release, viewer(request)), format_name)
