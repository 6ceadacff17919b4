"""API routes for runs."""

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field, TypeAdapter
from rest_framework.decorators import api_view, parser_classes, permission_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from benchmark import releases, runs
from benchmark.api.releases import BY, WHERE
from benchmark.forms import UploadForm
from benchmark.runs import comparison, function_runs, judge_checks, replies, reply_exchange, slices, transfers
from benchmark.runs.experiments import Experiment
from benchmark.scoring.scores import RuleBasedScoreJson
from inference.verdicts.parsing import PARSERS, Parser
from viver.schemas import Body, parse
from viver.web import once, paging
from viver.web.forms import refuse_unknown_fields
from viver.web.rest import IsResearcher, caller

# Given a list of a TypedDict, drf-spectacular loses which of its keys may be null.
EXPORT = {"type": "array", "items": TypeAdapter(reply_exchange.ExportedReplyJson).json_schema()}
UPLOAD = {
    "file": {"type": "string", "format": "binary"},
    "name": {"type": "string"},
    "parser": {"enum": list(PARSERS)},
    "reply_style": {"enum": ["json", "yes-no"]},
}


class Completion(Body):
    judge: str = Field("", description="A registered model that checks explanations.")
    budget: float | None = Field(None, description="The job pauses once it has spent this many dollars.")


class NewRun(Completion, Experiment):
    model: str = Field(description="A registered model's name.")
    parser: Parser = "standard"
    new: bool = Field(False, description="Start afresh, even if this model has an unfinished run.")


class Opening(Body):
    name: str = Field(description="What the leaderboard calls the function.")
    new: bool = Field(False, description="Start afresh, even if a run of this name is unfinished.")


class NewReplies(Body):
    replies: list[function_runs.Given] = Field(max_length=1000)
    finish: bool = Field(False, description="Score the run with the replies that it has.")


class OpenRunJson(runs.RunJson):
    missing: list[str]  # the ids of the samples that have no reply


class RunChange(Body):
    published: bool


class Rescoring(Body):
    parser: Parser | None = Field(None, description="Without it, the run's.")


class ThresholdSource(Body):
    run: int | None = Field(description="A run of this model on another release. Null removes the threshold.")


class SlicesJson(TypedDict):
    slices: dict[str, RuleBasedScoreJson]


class JudgeCheck(Body):
    sample: str
    consistent: bool = Field(description="Whether the two explanations name the same error.")


class RunListJson(paging.Paged):
    runs: list[runs.RunJson]


class ReplyListJson(paging.Paged):
    replies: list[replies.ReplyWithSampleJson]


class DisagreementJson(TypedDict):
    sample: releases.EntryJson
    a: replies.ReplyJson
    b: replies.ReplyJson


class DisagreementListJson(comparison.ComparisonJson, paging.Paged):
    disagreements: list[DisagreementJson]


@extend_schema(methods=["GET"], parameters=paging.parameters(paging.EVERYTHING), responses=RunListJson)
@extend_schema(methods=["POST"], request=NewRun, responses={202: runs.RunJson})
@api_view(["GET", "POST"])
@permission_classes([IsResearcher])
def run_list(request: Request, name: str) -> Response:
    """List a release's runs, or queue the evaluation of a model. Its `job` gives the score."""
    release = releases.find(name, by=caller(request))
    if request.method != "POST":
        shown, count = paging.page(request, runs.listed().filter(release=release), paging.EVERYTHING)
        return Response(RunListJson(count=count, runs=[runs.describe(run, caller(request)) for run in shown]))
    body = parse(NewRun, request.data)
    run = runs.evaluate(
        release,
        body.model,
        judge=body.judge,
        parser=body.parser,
        fresh=body.new,
        budget=body.budget,
        experiment=body,
        by=caller(request),
    )
    return Response(runs.describe(run, caller(request)), status=202)


@extend_schema(
    request={"multipart/form-data": {"type": "object", "properties": UPLOAD}}, responses={201: runs.RunJson}
)
@api_view(["POST"])
@parser_classes([MultiPartParser])
@permission_classes([IsResearcher])
def upload(request: Request, name: str) -> Response:
    """Store a file as a run: the authors' replies, or rows of id with answer, score or output."""
    release = releases.find(name, by=caller(request))
    refuse_unknown_fields(request.data, UPLOAD)
    uploaded = transfers.receive_run(release, UploadForm(request.POST, request.FILES), caller(request))
    return Response(runs.describe(uploaded, caller(request)), status=201)


@extend_schema(request=Opening, responses=OpenRunJson)
@api_view(["POST"])
@permission_classes([IsResearcher])
def open_run(request: Request, name: str) -> Response:
    """Begin or continue a run whose replies the caller's own function makes, and posts to its `replies`."""
    release = releases.find(name, by=caller(request))
    body = parse(Opening, request.data)
    found = function_runs.open_run(release, body.name, fresh=body.new, by=caller(request))
    return Response(
        OpenRunJson(**runs.describe(found, caller(request)), missing=function_runs.missing(found))
    )


@extend_schema(methods=["GET", "PATCH"], request=RunChange, responses=runs.RunJson)
@extend_schema(methods=["DELETE"], responses={204: None})
@api_view(["GET", "PATCH", "DELETE"])
@permission_classes([IsResearcher])
def run(request: Request, run_id: int) -> Response:
    """A run's settings and score. It can be hidden from the leaderboard, or deleted."""
    find = runs.find_to_change if request.method in ("PATCH", "DELETE") else runs.find
    found = find(run_id, by=caller(request))
    if request.method == "DELETE":
        runs.delete(found)
        return Response(status=204)
    if request.method == "PATCH":
        runs.publish(found, parse(RunChange, request.data).published)
    return Response(runs.describe(found, caller(request)))


@extend_schema(request=Completion, responses={202: runs.RunJson})
@api_view(["POST"])
@permission_classes([IsResearcher])
def complete(request: Request, run_id: int) -> Response:
    """Queue a job that asks for the replies that the run lacks, and has a judge check its explanations."""
    body = parse(Completion, request.data)
    found = runs.find_to_change(run_id, by=caller(request))
    started = runs.complete(found, judge=body.judge, budget=body.budget, by=caller(request))
    return Response(runs.describe(started, caller(request)), status=202)


@extend_schema(request=Rescoring, responses=runs.RunJson)
@api_view(["POST"])
@permission_classes([IsResearcher])
def rescore(request: Request, run_id: int) -> Response:
    """Score the stored replies again. It asks no model."""
    parser = parse(Rescoring, request.data).parser
    rescored = runs.rescore(runs.find_to_change(run_id, by=caller(request)), parser=parser or "")
    return Response(runs.describe(rescored, caller(request)))


@extend_schema(request=ThresholdSource, responses=runs.RunJson)
@api_view(["POST"])
@permission_classes([IsResearcher])
def threshold(request: Request, run_id: int) -> Response:
    """Rescore the run with the threshold that is best for another. It asks no model."""
    found = runs.find_to_change(run_id, by=caller(request))
    source_id = parse(ThresholdSource, request.data).run
    source = None if source_id is None else runs.find(source_id, by=caller(request))
    return Response(runs.describe(runs.set_threshold(found, source), caller(request)))


@extend_schema(parameters=[BY], responses=SlicesJson)
@api_view(["GET"])
@permission_classes([IsResearcher])
def slice_list(request: Request, run_id: int) -> Response:
    """The run's score for each value of a meta field, or else for each task."""
    found = runs.find(run_id, by=caller(request))
    return Response(SlicesJson(slices=slices.of_run(found, request.query_params.get("by") or "task")))


@once.repeatable
@extend_schema(methods=["POST"], request=NewReplies, responses=runs.RunJson)
@extend_schema(
    methods=["GET"],
    parameters=[
        OpenApiParameter("task"),
        WHERE,
        OpenApiParameter("only", enum=list(replies.FILTERS)),
        *paging.parameters(),
    ],
    responses=ReplyListJson,
)
@api_view(["GET", "POST"])
@permission_classes([IsResearcher])
def reply_list(request: Request, run_id: int) -> Response:
    """A run's replies with their samples, on which the caller can then no longer vote.

    POST adds replies to a run that was opened for a function. A sample keeps its first reply.
    """
    if request.method == "POST":
        opened = runs.find_to_change(run_id, by=caller(request))
        body = parse(NewReplies, request.data)
        function_runs.add(opened, body.replies, finish=body.finish)
        return Response(runs.describe(opened, caller(request)))
    found = runs.find(run_id, by=caller(request))
    query = request.query_params
    matching = replies.matching(
        found, task=query.get("task", ""), only=query.get("only", ""), where=query.getlist("where")
    )
    shown, count = paging.page(request, matching)
    releases.reveal(found.release, caller(request), only=[reply.entry for reply in shown])
    return Response(
        ReplyListJson(count=count, replies=[replies.describe_with_sample(reply) for reply in shown])
    )


@extend_schema(responses={200: EXPORT})
@api_view(["GET"])
@permission_classes([IsResearcher])
def export(request: Request, run_id: int) -> StreamingHttpResponse:
    """The run as the authors' scripts read it. The caller can no longer vote on its samples."""
    return transfers.send_run(runs.find(run_id, by=caller(request)), caller(request))


@extend_schema(parameters=[OpenApiParameter("task"), *paging.parameters()], responses=DisagreementListJson)
@api_view(["GET"])
@permission_classes([IsResearcher])
def compare(request: Request, run_id: int, other_id: int) -> Response:
    """Paired tests of one run minus another, and the samples that only one of them got right."""
    a = runs.find(run_id, by=caller(request))
    b = runs.find(other_id, by=caller(request))
    tests = comparison.compare(a, b)
    disagreements = comparison.disagreements(a, b, task=request.query_params.get("task", ""))
    positions, count = paging.page(request, disagreements)
    shown = comparison.side_by_side([a, b], positions)
    releases.reveal(a.release, caller(request), only=[entry for entry, _ in shown])
    rows = [
        DisagreementJson(
            sample=releases.describe_entry(entry), a=replies.describe(of_a), b=replies.describe(of_b)
        )
        for entry, (of_a, of_b) in shown
    ]
    reply: DisagreementListJson = {**tests, "count": count, "disagreements": rows}
    return Response(reply)


@extend_schema(request=JudgeCheck, responses=judge_checks.JudgeCheckJson)
@api_view(["GET", "POST"])
@permission_classes([IsResearcher])
def check_judge(request: Request, run_id: int) -> Response:
    """Check the judge: people's agreement with it, and the caller's `next` case. POST decides a case."""
    found = runs.find(run_id, by=caller(request))
    if request.method == "POST":
        body = parse(JudgeCheck, request.data)
        judge_checks.record(found, body.sample, body.consistent, by=caller(request))
    return Response(judge_checks.progress(found, caller(request)))
