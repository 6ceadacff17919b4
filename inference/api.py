"""The routes that register models and ask them."""

from typing import Any

from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from pydantic import Field, create_model
from rest_framework.decorators import api_view, permission_classes
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from inference import model_checks, registry
from inference.images.clicks import MasksJson
from inference.interactive import wait
from inference.jobs import CandidatesJson, VerdictJson
from inference.providers import ProviderName
from inference.spec import Spec
from inference.verdicts import verifications
from viver import accounts
from viver.models import Job
from viver.schemas import Body, parse
from viver.web import paging
from viver.web.pages import require_admin
from viver.web.rest import IsAdmin, IsResearcher, caller

# Every setting of a `Spec`, made optional. This checks names and types only: `registry.update` checks
# the values, together with the settings that stay as they are.
_CHANGEABLE: dict[str, Any] = {
    name: (field.annotation, Field(default_factory=dict, description=field.description))
    for name, field in Spec.model_fields.items()
}
_CHANGEABLE["provider"] = (
    ProviderName | None,
    Field(None, description="Fills in the back end, address, key variable and limits that are not given."),
)
ModelChange = create_model("ModelChange", __base__=Body, **_CHANGEABLE)

# A new model's settings keep their defaults and bounds. Its back end may come from its provider.
_NEW: dict[str, Any] = {name: (field.annotation, field) for name, field in Spec.model_fields.items()}
_NEW["backend"] = _CHANGEABLE["backend"]
_NEW["provider"] = _CHANGEABLE["provider"]
NamedModel = create_model("NamedModel", __base__=Body, name=(str, ...), **_NEW)


class WaitLimit(Body):
    wait: float = Field(60, ge=0, le=300, description="Seconds to wait for the verdict before a 202.")


class Verification(WaitLimit):
    model: str = Field(description="A registered model's name.")
    prompt: str
    images: list[str] = Field(description="1 to 8 ids from POST /api/v1/images.")
    verbatim: bool = Field(False, description="The prompt is the whole question: send it word for word.")
    initial_image: str | None = Field(None, description="With it, the prompt is an edit to this image.")
    reference_image: str | None = Field(None, description="A right result of that edit.")
    checklist: list[str] = Field([], description="Checks to answer. The score is the share that hold.")


class ModelListJson(paging.Paged):
    models: list[registry.ModelJson]


class VerifiedJson(VerdictJson):
    job: int


class SegmentedJson(MasksJson):
    job: int


class PaintedJson(CandidatesJson):
    job: int


class UnfinishedJobJson(TypedDict):
    job: int
    state: str


class FailedJobJson(TypedDict):
    job: int
    detail: str


CHECK_RESULT = PolymorphicProxySerializer(
    "ModelCheckResult", [VerifiedJson, SegmentedJson, PaintedJson], resource_type_field_name=None
)


def _wait_and_respond(job: Job, seconds: float) -> Response:
    job = wait(job, seconds)
    if job.is_active:
        return Response(UnfinishedJobJson(job=job.pk, state=job.state), status=202)
    if job.state != Job.State.SUCCEEDED or job.result is None:
        return Response(FailedJobJson(job=job.pk, detail=job.error or f"The job is {job.state}."), status=502)
    return Response({"job": job.pk, **job.result})


@extend_schema(
    methods=["GET"],
    operation_id="models_list",
    parameters=paging.parameters(paging.EVERYTHING),
    responses=ModelListJson,
)
@extend_schema(methods=["POST"], request=NamedModel, responses={201: registry.ModelJson})
@api_view(["GET", "POST"])
@permission_classes([IsResearcher])
def models(request: Request) -> Response:
    """The models that the caller may use. Admins can register one."""
    user = caller(request)
    if request.method == "POST":
        require_admin(user)
        settings = parse(NamedModel, request.data).model_dump(exclude_unset=True)
        added = registry.add(settings.pop("name"), settings)
        return Response(registry.describe(added), status=201)
    usable = registry.usable(user).prefetch_related("researchers")
    shown, count = paging.page(request, usable, paging.EVERYTHING)
    return Response(ModelListJson(count=count, models=[registry.describe(model, user) for model in shown]))


@extend_schema(methods=["GET"], responses=registry.ModelJson)
@extend_schema(methods=["PATCH"], request=ModelChange, responses=registry.ModelJson)
@extend_schema(methods=["DELETE"], responses={204: None})
@api_view(["GET", "PATCH", "DELETE"])
@permission_classes([IsResearcher])
def model(request: Request, name: str) -> Response:
    """One model. Only admins can change or remove it. A change names only the settings that change."""
    user = caller(request)
    if request.method in ("PATCH", "DELETE"):
        require_admin(user)
    found = registry.find(name, by=user)
    if request.method == "DELETE":
        registry.remove(found)
        return Response(status=204)
    if request.method == "PATCH":
        change = parse(ModelChange, request.data)
        found = registry.update(found, change.model_dump(exclude_unset=True))
    return Response(registry.describe(found, user))


class Allowance(Body):
    researcher: str = Field(description="A person's name.")


@extend_schema(request=Allowance, responses=registry.ModelJson)
@api_view(["POST"])
@permission_classes([IsAdmin])
def allow(request: Request, name: str) -> Response:
    """Let a researcher use the model."""
    found = registry.find(name)
    registry.allow(found, accounts.find_user(parse(Allowance, request.data).researcher))
    return Response(registry.describe(found))


@extend_schema(request=Allowance, responses=registry.ModelJson)
@api_view(["POST"])
@permission_classes([IsAdmin])
def disallow(request: Request, name: str) -> Response:
    """Stop a researcher from using the model. Their jobs that call it pause."""
    found = registry.find(name)
    registry.disallow(found, accounts.find_user(parse(Allowance, request.data).researcher))
    return Response(registry.describe(found))


@extend_schema(request=WaitLimit, responses={200: CHECK_RESULT, 202: UnfinishedJobJson, 502: FailedJobJson})
@api_view(["POST"])
@permission_classes([IsAdmin])
def check(request: Request, name: str) -> Response:
    """Try a model on a test picture. The statuses are those of /verify."""
    model = registry.find(name)
    body = parse(WaitLimit, request.data)
    job = model_checks.start(model, by=caller(request))
    return _wait_and_respond(job, body.wait)


@extend_schema(
    request=Verification, responses={200: VerifiedJson, 202: UnfinishedJobJson, 502: FailedJobJson}
)
@api_view(["POST"])
@permission_classes([IsResearcher])
def verify(request: Request) -> Response:
    """Ask a model whether images show what a prompt says.

    200 has `answer` (null for an unreadable reply, with the cause in `problem`), `explanation`,
    `edit_prompt`, `regions`, `score`, `checks`, `reply` and `cost`. 202 names the `job` whose result
    will have them. 502 says why the model could not be asked.
    """
    body = parse(Verification, request.data)
    job = verifications.start(
        registry.find(body.model, by=caller(request)),
        prompt=body.prompt,
        images=verifications.images_of_edit(body.images, body.initial_image, body.reference_image),
        is_edit=body.initial_image is not None,
        checklist=body.checklist,
        verbatim=body.verbatim,
        by=caller(request),
    )
    return _wait_and_respond(job, body.wait)
