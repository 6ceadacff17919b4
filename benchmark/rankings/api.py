"""The routes that rank image models."""

from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.decorators import api_view, parser_classes, permission_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import access
from benchmark.models import Ranking
from benchmark.rankings import managing, report
from benchmark.rankings.forms import OrderForm
from benchmark.rankings.report import RankingJson
from viver.schemas import Body, parse
from viver.web import paging
from viver.web.forms import refuse_unknown_fields
from viver.web.rest import IsResearcher, caller

UPLOAD = {
    "scores": {"type": "string", "format": "binary"},
    "by": {"type": "string"},
    "task": {"type": "string"},
    "labels": {"type": "integer"},
    "labels_are_random": {"type": "boolean"},
    "keep_queue": {"type": "boolean"},
}


class RankingChange(Body):
    labels: int | None = Field(None, ge=0, le=1_000_000, description="To draw for each image model, in all.")
    keep_queue: bool | None = None


class RankingListJson(paging.Paged):
    rankings: list[report.SummaryJson]


def _described(request: Request, ranking: Ranking) -> RankingJson:
    access.enter(caller(request), ranking.dataset.slug).make_votes_final()
    return report.describe(ranking)


@extend_schema(methods=["GET"], parameters=paging.parameters(), responses=RankingListJson)
@extend_schema(methods=["POST"], request=managing.Order, responses={202: RankingJson})
@api_view(["GET", "POST"])
@permission_classes([IsResearcher])
def ranking_list(request: Request, slug: str) -> Response:
    """List a dataset's rankings, or draw the images to label and queue the verifier's `job`."""
    dataset = access.enter(caller(request), slug).require_admin().dataset
    if request.method == "POST":
        started = managing.start(dataset, parse(managing.Order, request.data), by=caller(request))
        return Response(_described(request, started), status=202)
    shown, count = paging.page(request, managing.listed(caller(request)).filter(dataset=dataset))
    return Response(RankingListJson(count=count, rankings=[report.summary(each) for each in shown]))


@extend_schema(
    request={"multipart/form-data": {"type": "object", "properties": UPLOAD}}, responses={201: RankingJson}
)
@api_view(["POST"])
@parser_classes([MultiPartParser])
@permission_classes([IsResearcher])
def upload(request: Request, slug: str) -> Response:
    """Rank by a file of `id` and `score`. It asks no model."""
    dataset = access.enter(caller(request), slug).require_admin().dataset
    refuse_unknown_fields(request.data, UPLOAD)
    order, file = OrderForm(request.POST, request.FILES).order_and_file()
    return Response(_described(request, managing.start(dataset, order, file, by=caller(request))), status=201)


@extend_schema(methods=["GET", "PATCH"], request=RankingChange, responses=RankingJson)
@extend_schema(methods=["DELETE"], responses={204: None})
@api_view(["GET", "PATCH", "DELETE"])
@permission_classes([IsResearcher])
def ranking(request: Request, ranking_id: int) -> Response:
    """A ranking's figures as they stand. A change draws more labels, or changes what voters get."""
    found = managing.find(ranking_id, by=caller(request))
    if request.method == "DELETE":
        managing.delete(found)
        return Response(status=204)
    if request.method == "PATCH":
        change = parse(RankingChange, request.data)
        if change.keep_queue is not None:
            found.keeps_queue = change.keep_queue
        managing.draw(found, found.labels if change.labels is None else change.labels)
    return Response(_described(request, found))
