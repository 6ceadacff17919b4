"""The routes that start, show and steer refinements."""

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, parser_classes, permission_classes
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.files.api import PARSERS, form_data
from pipelines.models import Refinement
from pipelines.scaling.refine import branch_and_overrule, job, presenting, repairs
from viver import jobs
from viver.schemas import parse
from viver.web.forms import BodyForm, refuse_unknown_fields
from viver.web.rest import IsAdmin, caller


class StartedRefinementJson(jobs.StartedJobJson):
    id: int


class OverruledRefinementJson(StartedRefinementJson):
    sample: str  # the id of the draft
    notice: str


class RefinementWithJobJson(presenting.RefinementJson):
    job: jobs.JobJson


def _describe_started(started: Refinement) -> StartedRefinementJson:
    return {"id": started.pk, "job": started.job_id, "page": started.get_absolute_url()}


@extend_schema(request=job.NewRefinement, responses={202: StartedRefinementJson})
@api_view(["POST"])
@permission_classes([IsAdmin])
def refine(request: Request) -> Response:
    """Queue a refinement."""
    started = job.start(parse(job.NewRefinement, request.data), by=caller(request))
    return Response(_describe_started(started), status=202)


@extend_schema(request={"multipart/form-data": repairs.NewRepairs}, responses={202: jobs.StartedJobJson})
@api_view(["POST"])
@parser_classes(PARSERS)
@permission_classes([IsAdmin])
def repair(request: Request) -> Response:
    """Queue a refinement of each image. Send images and prompts, or a zip, in fields called `file`."""
    fields = form_data(request)
    refuse_unknown_fields(fields, [*repairs.NewRepairs.model_fields, "file"])
    order = BodyForm(repairs.NewRepairs, fields).body()
    started = repairs.start(order, request.FILES.getlist("file"), by=caller(request))
    return Response(jobs.describe_started(started), status=202)


@extend_schema(responses=RefinementWithJobJson)
@api_view(["GET"])
@permission_classes([IsAdmin])
def refinement(request: Request, refinement_id: int) -> Response:
    """Its `image`, `verified` and `steps` so far. Images are at /playground/images/{id}."""
    found = job.find(refinement_id)
    its_job = jobs.describe(found.job)
    its_job["result"] = None  # it would repeat the rest of the reply
    return Response(RefinementWithJobJson(**presenting.describe(found), job=its_job))


@extend_schema(request=branch_and_overrule.Branch, responses={202: StartedRefinementJson})
@api_view(["POST"])
@permission_classes([IsAdmin])
def branch(request: Request, refinement_id: int) -> Response:
    """Edit any step, with its own edit prompt or another, and go on from there."""
    found = job.find(refinement_id)
    branch_and_overrule.branch(found, parse(branch_and_overrule.Branch, request.data), by=caller(request))
    return Response(_describe_started(found), status=202)


@extend_schema(request=branch_and_overrule.Overrule, responses={202: OverruledRefinementJson})
@api_view(["POST"])
@permission_classes([IsAdmin])
def overrule(request: Request, refinement_id: int) -> Response:
    """Change a step's verdict, keep that as a draft sample, and go on from there."""
    found = job.find(refinement_id)
    sample = branch_and_overrule.overrule(
        found, parse(branch_and_overrule.Overrule, request.data), by=caller(request)
    )
    notice = branch_and_overrule.after_overruling(found, sample)
    reply = OverruledRefinementJson(**_describe_started(found), sample=str(sample.pk), notice=notice)
    return Response(reply, status=202)


@extend_schema(request=branch_and_overrule.Choice, responses=presenting.RefinementJson)
@api_view(["POST"])
@permission_classes([IsAdmin])
def choose(request: Request, refinement_id: int) -> Response:
    """Make any step the result."""
    found = job.find(refinement_id)
    branch_and_overrule.choose(found, parse(branch_and_overrule.Choice, request.data))
    return Response(presenting.describe(found))
