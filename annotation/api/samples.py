"""Routes for listing, writing, editing and moving samples, and for their images."""

from dataclasses import fields
from typing import Annotated, Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field, Strict
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from annotation import access, presenting
from annotation.models import Dataset, Revision, Sample
from annotation.queues.decisions import Changes
from annotation.samples import admin_moves, meta_editing
from annotation.samples.browsing import Filters
from annotation.samples.content import Content
from annotation.tasks import catalogue
from viver.errors import NotFound, ViverError
from viver.images import serving
from viver.schemas import Body, parse
from viver.web import paging
from viver.web.rest import caller

FILTERS = [
    *(OpenApiParameter(field.name) for field in fields(Filters) if field.name != "where"),
    OpenApiParameter("where", many=True, description="FIELD=VALUE, on meta. It may be repeated."),
]


class NewSample(Body):
    """`images` holds ids from `POST /api/v1/images`. Only under consensus may `answer` be left out."""

    task: str
    images: list[str]
    answer: bool | None = None
    prompt: str = ""
    question: str = ""
    explanation: str = ""
    regions: list[list[float]] = []
    credit: str = ""
    checklist: list[str] = []
    meta: dict[str, Any] = {}


class NewPair(Body):
    """One sample, or a true and a false one. With a `key`, the same request again adds nothing.

    A `draft` may lack prompts and the explanation, and its halves may still be the same.
    """

    samples: list[NewSample] = Field(min_length=1, max_length=2)
    key: str | None = None
    draft: bool = False


class Edit(Changes):
    """`revision` is the number of the one that was edited; if it is no longer current, the reply is 409.

    `meta` sets the fields that it names, and null removes one. By itself it makes no revision.
    """

    meta: dict[str, Any] | None = None
    revision: int | None = None
    note: str = ""
    draft: bool = False


class Selection(Body):
    """Either `samples`, by id, or the `filters` of the list (`{}` for all)."""

    samples: list[Annotated[UUID, Strict(False)]] | None = None
    filters: dict[str, str | list[str]] | None = None

    def among(self, visible: QuerySet[Sample]) -> QuerySet[Sample]:
        if (self.samples is None) == (self.filters is None):
            raise ViverError('Give either "samples" or "filters".')
        if self.filters is None:
            return visible.filter(pk__in=self.samples or [])
        return Filters.exactly(self.filters).apply(visible)


class Sending(Selection):
    stage: str
    comment: str = ""


class SampleListJson(paging.NumberedPage):
    samples: list[presenting.SampleJson]


class AddedSamplesJson(TypedDict):
    samples: list[presenting.SampleJson]


class MovedJson(TypedDict):
    moved: int


def _content(half: NewSample, dataset: Dataset, *, draft: bool) -> Content:
    given = half.model_dump(exclude={"task", "meta"})
    try:
        task = catalogue.find(half.task)
        return Content.build(task=task, needs_explanation=not dataset.consensus, draft=draft, **given)
    except ViverError as error:
        which = "The sample" if half.answer is None else f"The {str(half.answer).lower()} sample"
        raise ViverError(f"{which}: {error}") from error


@extend_schema(
    methods=["GET"],
    operation_id="samples_list",
    parameters=[*FILTERS, *paging.parameters(), paging.PAGE_NUMBER],
    responses=SampleListJson,
)
@extend_schema(methods=["POST"], request=NewPair, responses={201: AddedSamplesJson})
@api_view(["GET", "POST"])
def samples(request: Request, slug: str) -> Response:
    """List samples, which bars the caller from voting on those listed, or add a pair."""
    entered = access.enter(caller(request), slug)
    if request.method == "POST":
        return Response(_add_pair(request, entered), status=201)
    found = Filters.read(request.query_params).apply(entered.samples())
    shown, page = paging.numbered_page(request, found.select_related("revision", "pair", "author"))
    entered.show(*shown)
    reply: SampleListJson = {**page, "samples": [presenting.sample(sample) for sample in shown]}
    return Response(reply)


def _add_pair(request: Request, entered: access.Access) -> AddedSamplesJson:
    entered.require_author()
    body = parse(NewPair, request.data)
    contents = [_content(half, entered.dataset, draft=body.draft) for half in body.samples]
    metas = [half.meta for half in body.samples]
    added = meta_editing.author_with_meta(entered, contents, metas, draft=body.draft, key=body.key)
    return {"samples": [presenting.sample(sample) for sample in added]}


@extend_schema(methods=["GET"], responses=presenting.FullSampleJson)
@extend_schema(methods=["PATCH"], request=Edit, responses=presenting.FullSampleJson)
@api_view(["GET", "PATCH"])
def sample(request: Request, slug: str, sample_id: UUID) -> Response:
    """A sample with its history. An edit makes a revision and sends it to review, unless `draft`.

    A reviewer of the pair may edit it too, and someone else then reviews it.
    """
    entered = access.enter(caller(request), slug)
    if request.method == "PATCH":
        body = parse(Edit, request.data)
        changes = body.changed_fields()
        shown = meta_editing.revise_with_meta(
            entered, sample_id, changes, body.meta or {}, base=body.revision, note=body.note, draft=body.draft
        )
    else:
        shown = entered.sample(sample_id)
    return Response(presenting.sample_in_full(entered, shown))


@extend_schema(request=Sending, responses=MovedJson)
@api_view(["POST"])
def send(request: Request, slug: str) -> Response:
    """Send samples to `draft`, `review`, `recheck` (accepted ones only) or `removed`. For admins."""
    entered = access.enter(caller(request), slug).require_admin()
    body = parse(Sending, request.data)
    chosen = body.among(entered.samples())
    moved = admin_moves.send(chosen, body.stage, by=entered.user, comment=body.comment)
    return Response(MovedJson(moved=moved))


def image_of(revision: Revision, number: int, request: Request) -> FileResponse:
    if number >= len(revision.images):
        raise NotFound("There is no such image.")
    return serving.response(revision.images[number], request.query_params)


@serving.schema
@api_view(["GET"])
def image(request: Request, revision_id: UUID, number: int) -> FileResponse:
    """An image of a sample that the caller has been shown."""
    revision = access.shown_revision(caller(request), revision_id)
    return image_of(revision, number, request)
