"""The API's routes that list, preview and run generators."""

from django.http import QueryDict
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view, parser_classes, permission_classes
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from benchmark.files.api import PARSERS, form_data, upload_form
from pipelines.generation import catalogue
from pipelines.generation.forms import GenerateForm, PreviewForm
from pipelines.generators.interface import DIFFICULTIES
from viver import jobs
from viver.schemas import Body, parse
from viver.web import paging
from viver.web.forms import refuse_unknown_fields
from viver.web.rest import IsResearcher, caller

_PREVIEW_FIELDS = {"seed": "integer", "pairs": "integer", "difficulty": "string", "variant": "string"}
_JOB_FIELDS = _PREVIEW_FIELDS | {"dataset": "string", "stage": "string", "credit": "string"}
_JOB_FIELDS |= {"missed_by": "string", "budget": "number"}
_UPLOAD_FORM = upload_form(**{name: {"type": kind} for name, kind in _JOB_FIELDS.items()})


class GeneratorListJson(paging.Paged):
    generators: list[catalogue.GeneratorJson | catalogue.BrokenGeneratorJson]
    difficulties: list[str]


@extend_schema(parameters=paging.parameters(paging.EVERYTHING), responses=GeneratorListJson)
@api_view(["GET"])
@permission_classes([IsResearcher])
def generator_list(request: Request) -> Response:
    """The generators, with their variants and the data that they take."""
    shown, count = paging.page(request, catalogue.listed(), paging.EVERYTHING)
    return Response(GeneratorListJson(count=count, generators=shown, difficulties=list(DIFFICULTIES)))


class GeneratorPreviewJson(TypedDict):
    pairs: list[catalogue.PreviewPairJson]


@extend_schema(
    parameters=[OpenApiParameter(name, {"type": kind}) for name, kind in _PREVIEW_FIELDS.items()],
    responses=GeneratorPreviewJson,
)
@api_view(["GET"])
@permission_classes([IsResearcher])
def preview(request: Request, generator: str) -> Response:
    """The pairs that a job with these settings would begin with. Images are data URLs."""
    form = PreviewForm(generator, request.query_params)
    recipe = form.recipe()
    count = form.cleaned_data["pairs"] or catalogue.DEFAULT_PREVIEW
    return Response(GeneratorPreviewJson(pairs=catalogue.preview(recipe, count)))


class NewGenerateJob(Body):
    """The fields of the upload form, as JSON."""

    pairs: int
    dataset: str
    seed: int | None = None
    difficulty: str | None = None
    variant: str | None = None
    stage: str | None = None
    credit: str | None = None
    regions: str | None = None
    missed_by: str | None = None
    budget: float | None = None


@extend_schema(
    request=_UPLOAD_FORM | {"application/json": NewGenerateJob}, responses={202: jobs.StartedJobJson}
)
@api_view(["POST"])
@parser_classes(PARSERS)
@permission_classes([IsResearcher])
def generate(request: Request, generator: str) -> Response:
    """Queue `pairs` for `dataset`, from a form or JSON. Your own data goes in fields called `file`."""
    given = form_data(request)
    form = GenerateForm(generator, given)
    if isinstance(given, QueryDict):
        refuse_unknown_fields(given, [*form.fields, "file"])
    else:
        parse(NewGenerateJob, given)
    job = form.start(request.FILES.getlist("file"), by=caller(request))
    return Response(jobs.describe_started(job), status=202)
