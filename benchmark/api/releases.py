"""API routes for releases and leaderboards."""

from django.http import HttpResponseBase
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from annotation import access
from benchmark import releases, runs
from benchmark.board import published_scores, ranking, table_exports
from benchmark.board.table import Table, TableJson
from benchmark.models import Entry, Release
from benchmark.releases.deleting import ReleaseDeletion
from benchmark.runs import comparison, transfers
from benchmark.scoring import metrics
from viver import text
from viver.deleting import web as deleting
from viver.schemas import Body, parse
from viver.web import paging
from viver.web.rest import IsResearcher, caller

MAX_DATASETS = 100
MAX_TASKS = 200
BY = OpenApiParameter("by", description="A meta field to split the scores by.")
TABLE_OPTIONS = [
    OpenApiParameter("metric", enum=list(metrics.METRICS)),
    OpenApiParameter("category", description="Such as world-dynamics, or that of a lab's own tasks."),
    OpenApiParameter("sort", description="overall, name or a task. A leading - reverses it."),
    OpenApiParameter("format", enum=list(table_exports.FORMATS), description="Without it, JSON."),
]
WHERE = OpenApiParameter(
    "where", str, many=True, explode=True, description="FIELD=VALUE, for a field of meta."
)
TABLE_REPLIES = {
    (200, "application/json"): TableJson,
    **{(200, table_format.media_type): OpenApiTypes.STR for table_format in table_exports.FORMATS.values()},
}


class NewRelease(Body):
    name: str
    dataset: str | None = Field(None, description="A dataset's slug.")
    datasets: list[str] = Field([], max_length=MAX_DATASETS, description="Several to merge.")
    tasks: list[str] = Field([], max_length=MAX_TASKS, description="Keep only these tasks.")
    where: dict[str, str | list[str]] = Field(
        {}, description='Keep only samples with one of these values, for each field of meta or "task".'
    )
    missed_by: int | None = Field(None, description="Keep only what the run with this id got wrong.")
    whole_pairs: bool = Field(False, description="Leave out each half that would lack its twin.")
    public: bool = False


class ReleaseChange(Body):
    public: bool


class Recheck(Body):
    samples: list[str] | None = Field(None, description="Their ids. Without them, all the often missed.")


class ReleaseListJson(paging.Paged):
    releases: list[releases.ReleaseJson]


class WholeEntryJson(releases.EntryJson):
    question: str  # what a model is sent
    images: list[str]  # addresses


class EntryListJson(paging.Paged):
    samples: list[WholeEntryJson]


class MissedListJson(paging.Paged):
    samples: list[comparison.MissedSampleJson]


class SentToRecheckJson(TypedDict):
    sent: int


@extend_schema(
    methods=["GET"],
    operation_id="releases_list",
    parameters=[
        OpenApiParameter("dataset", description="Only those made from it."),
        deleting.ARCHIVED,
        *paging.parameters(paging.EVERYTHING),
    ],
    responses=ReleaseListJson,
)
@extend_schema(methods=["POST"], request=NewRelease, responses={201: releases.ReleaseJson})
@api_view(["GET", "POST"])
@permission_classes([IsResearcher])
def release_list(request: Request) -> Response:
    """List the releases, or freeze the accepted samples of one or more datasets."""
    user = caller(request)
    if request.method != "POST":
        found = releases.listed(by=user, dataset=request.query_params.get("dataset", ""))
        found = found.filter(archived=deleting.wants_archived(request.query_params))
        shown, count = paging.page(request, found, paging.EVERYTHING)
        return Response(
            ReleaseListJson(count=count, releases=[releases.describe(each, user) for each in shown])
        )
    body = parse(NewRelease, request.data)
    slugs = body.datasets if body.dataset is None else [body.dataset, *body.datasets]
    sources = [access.enter(user, text.checked(slug, "A dataset", limit=200)).dataset for slug in slugs]
    frozen = releases.freeze(
        body.name,
        *sources,
        by=user,
        public=body.public,
        whole_pairs=body.whole_pairs,
        tasks=body.tasks,
        where={field: [given] if isinstance(given, str) else given for field, given in body.where.items()},
        missed_by=None if body.missed_by is None else runs.find(body.missed_by, by=user),
    )
    return Response(releases.describe(frozen, user), status=201)


@extend_schema(methods=["GET", "PATCH"], request=ReleaseChange, responses=releases.ReleaseJson)
@deleting.delete_schema
@api_view(["GET", "PATCH", "DELETE"])
@permission_classes([IsResearcher])
def release(request: Request, name: str) -> Response:
    """A release's hash and balance. Only whether its leaderboard is public can change."""
    found = releases.find(name, by=caller(request))
    if request.method == "DELETE":
        return deleting.delete(request, ReleaseDeletion(found))
    if request.method == "PATCH":
        releases.publish(found, parse(ReleaseChange, request.data).public, by=caller(request))
    return Response(releases.describe(found, caller(request)))


@extend_schema(parameters=[OpenApiParameter("task"), WHERE, *paging.parameters()], responses=EntryListJson)
@api_view(["GET"])
@permission_classes([IsResearcher])
def samples(request: Request, name: str) -> Response:
    """A release's samples. The caller can no longer vote on them."""
    found = releases.find(name, by=caller(request))
    query = request.query_params
    matching = releases.entries(found, task=query.get("task", ""), where=query.getlist("where"))
    entries, count = paging.page(request, matching)
    releases.reveal(found, caller(request), only=entries)
    return Response(EntryListJson(count=count, samples=[_whole_entry(found, entry) for entry in entries]))


def _whole_entry(release: Release, entry: Entry) -> WholeEntryJson:
    numbers = range(1, len(entry.images) + 1)
    images = [reverse("release-image", args=[release.name, entry.position, number]) for number in numbers]
    return {**releases.describe_entry(entry), "question": entry.question, "images": images}


@extend_schema(parameters=paging.parameters(), responses=MissedListJson)
@api_view(["GET"])
@permission_classes([IsResearcher])
def missed(request: Request, name: str) -> Response:
    """The samples that nearly every complete run gets wrong. The caller can no longer vote on them."""
    found = releases.find(name, by=caller(request))
    misses, count = paging.page(request, comparison.often_missed(found))
    entries = found.entries.filter(position__in=[miss.position for miss in misses])
    releases.reveal(found, caller(request), only=entries)
    return Response(MissedListJson(count=count, samples=comparison.describe_misses(found, misses)))


@extend_schema(request=Recheck, responses=SentToRecheckJson)
@api_view(["POST"])
@permission_classes([IsResearcher])
def recheck(request: Request, name: str) -> Response:
    """Send a release's samples to recheck in their datasets. The release stays as it is."""
    chosen = parse(Recheck, request.data).samples
    sent = comparison.send_to_recheck(releases.find(name, by=caller(request)), chosen, by=caller(request))
    return Response(SentToRecheckJson(sent=sent))


def _send(request: Request, table: Table, name: str) -> HttpResponseBase:
    table.sort(request.query_params.get("sort") or "overall")
    if format_name := request.query_params.get("format"):
        return transfers.send_table(table, format_name, name)
    return Response(table.describe())


@extend_schema(parameters=[*TABLE_OPTIONS, BY], responses=TABLE_REPLIES)
@api_view(["GET"])
@permission_classes([AllowAny])
def leaderboard(request: Request, name: str) -> HttpResponseBase:
    """A release's scores. A public release needs no login."""
    user = caller(request) if request.user.is_authenticated else None
    found = releases.find_for_scores(name, user)
    assert found
    table = ranking.table(
        found,
        metric=request.query_params.get("metric", ""),
        category=request.query_params.get("category", ""),
        by=request.query_params.get("by", ""),
        full=user is not None and user.manages(found.created_by_id),
    )
    return _send(request, table, name)


@extend_schema(parameters=TABLE_OPTIONS, responses=TABLE_REPLIES)
@api_view(["GET"])
@permission_classes([AllowAny])
def reported(request: Request) -> HttpResponseBase:
    """The paper's Table 1, or Table 2 for the model-based metric, as printed. It needs no login."""
    metric = request.query_params.get("metric") or metrics.RULE_BASED.slug
    return _send(request, published_scores.table(metric, request.query_params.get("category", "")), "paper")


@deleting.plan_schema
@api_view(["GET"])
@permission_classes([IsResearcher])
def deletion(request: Request, name: str) -> Response:
    """What deleting the release would remove, and what stands in the way."""
    return Response(ReleaseDeletion(releases.find(name, by=caller(request))).describe())


@deleting.archive_schema
@api_view(["POST"])
@permission_classes([IsResearcher])
def archive(request: Request, name: str) -> Response:
    """Take the release out of lists, or bring it back."""
    return deleting.archive(request, ReleaseDeletion(releases.find(name, by=caller(request))))
