"""The API's routes for trainings and transfer studies."""

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from pydantic import Field, JsonValue
from rest_framework.decorators import api_view, permission_classes
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from benchmark import releases
from training import transfer_studies
from training.config import Config
from training.improving import starting as improvements
from training.improving.recipe import Recipe
from training.models import Study, Training
from training.trainings import presenting, starting
from training.verl import cluster
from viver.jobs.control import StartedJobJson, describe_started
from viver.schemas import Body, parse
from viver.web import paging
from viver.web.rest import IsAdmin, caller


class TrainingListJson(paging.Paged):
    trainings: list[presenting.TrainingSummaryJson]


class StartedTrainingJson(TypedDict):
    training: int
    job: int
    page: str


@extend_schema(methods=["GET"], parameters=paging.parameters(paging.EVERYTHING), responses=TrainingListJson)
@extend_schema(methods=["POST"], request=Config, responses={202: StartedTrainingJson})
@api_view(["GET", "POST"])
@permission_classes([IsAdmin])
def training_list(request: Request) -> Response:
    """List the trainings, or queue one. Settings that are left out come from its preset."""
    if request.method == "GET":
        trainings = Training.objects.select_related("job").defer("log")
        shown, count = paging.page(request, trainings, paging.EVERYTHING)
        return Response(TrainingListJson(count=count, trainings=[presenting.brief(each) for each in shown]))
    started = starting.start(Config.of(request.data), by=caller(request))
    reply = StartedTrainingJson(training=started.pk, job=started.job_id, page=started.get_absolute_url())
    return Response(reply, status=202)


@extend_schema(request=Config, responses={202: StartedJobJson})
@api_view(["POST"])
@permission_classes([IsAdmin])
def estimate(request: Request) -> Response:
    """Queue a job whose result is the memory and time that this training would need."""
    return Response(
        describe_started(starting.estimate(Config.of(request.data), by=caller(request))), status=202
    )


@extend_schema(operation_id="training_retrieve", responses=presenting.TrainingJson)
@api_view(["GET"])
@permission_classes([IsAdmin])
def training(request: Request, training_id: int) -> Response:
    """Its curves, warnings, latest rollouts and log."""
    return Response(presenting.describe(starting.find(training_id), caller(request)))


@extend_schema(responses={(200, "application/zip"): bytes})
@api_view(["GET"])
@permission_classes([IsAdmin])
def files(request: Request, training_id: int) -> FileResponse:
    """verl's data, config and reward."""
    found = starting.find(training_id)
    packed = cluster.download(found)
    for release in [*found.data["releases"], *found.data["test_releases"]]:
        releases.reveal(releases.find(release), caller(request))
    return FileResponse(packed, as_attachment=True, filename=f"{found}-verl.zip")


@extend_schema(request=Recipe, responses={202: StartedJobJson})
@api_view(["POST"])
@permission_classes([IsAdmin])
def improve(request: Request) -> Response:
    """Queue rounds of training on a verifier's weak tasks. The job's result grows with each stage."""
    job = improvements.start(parse(Recipe, request.data), by=caller(request))
    return Response(describe_started(job), status=202)


class NewStudy(Body):
    config: dict[str, JsonValue] = Field(description="As for one training.")
    tasks: list[str] = Field([], max_length=100, description="Empty means the paper's four.")


class StudySummaryJson(TypedDict):
    id: int
    name: str


class StudyListJson(paging.Paged):
    studies: list[StudySummaryJson]


class StartedStudyJson(TypedDict):
    study: int
    page: str


@extend_schema(methods=["GET"], parameters=paging.parameters(paging.EVERYTHING), responses=StudyListJson)
@extend_schema(methods=["POST"], request=NewStudy, responses={202: StartedStudyJson})
@api_view(["GET", "POST"])
@permission_classes([IsAdmin])
def study_list(request: Request) -> Response:
    """List the transfer studies, or queue one."""
    if request.method == "GET":
        shown, count = paging.page(request, Study.objects.all(), paging.EVERYTHING)
        studies = [StudySummaryJson(id=each.pk, name=each.name) for each in shown]
        return Response(StudyListJson(count=count, studies=studies))
    asked = parse(NewStudy, request.data)
    started = transfer_studies.start(Config.of(asked.config), asked.tasks, by=caller(request))
    return Response(StartedStudyJson(study=started.pk, page=started.get_absolute_url()), status=202)


@extend_schema(operation_id="study_retrieve", responses=transfer_studies.StudyJson)
@api_view(["GET"])
@permission_classes([IsAdmin])
def study(request: Request, study_id: int) -> Response:
    """Its matrix of gains."""
    return Response(transfer_studies.describe(transfer_studies.find(study_id)))
