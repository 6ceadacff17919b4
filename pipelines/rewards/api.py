"""The routes that give rewards, and that compare a kept reward with people."""

import gc
from typing import NotRequired

from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.decorators import api_view, parser_classes, permission_classes
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from annotation import access
from benchmark import releases
from inference import registry
from inference.calling import costs, researchers
from inference.models import Model
from pipelines.rewards import items, keeping, relay, report
from pipelines.rewards.items import Item
from pipelines.rewards.scorer import Scored
from viver.errors import ModelUnavailable, ViverError
from viver.figures import Basis, BasisJson
from viver.jobs import states
from viver.models import User
from viver.schemas import Body, parse
from viver.web import once, turns
from viver.web.middleware import json_limit
from viver.web.rest import IsResearcher, LargeJSONParser, caller


class RewardItem(Body):
    prompt: str
    images: list[str] = Field(description="1 to 8 image files, each in base64.")
    initial_image: str | None = Field(None, description="With it, the prompt is an edit to this image.")
    reference_image: str | None = Field(None, description="A right result of that edit.")
    checklist: list[str] = Field([], description="For a model that scores by checklist.")

    def read(self, number: int) -> Item:
        initial = [] if self.initial_image is None else [self.initial_image]
        return items.read(
            number,
            self.prompt,
            self.images,
            initial=initial,
            reference=self.reference_image,
            checklist=self.checklist,
        )


class Rewarding(Body):
    model: str = Field(description="A registered model's name.")
    items: list[RewardItem]
    keep: float = Field(0, ge=0, le=1, description="The share to keep for people to label.")
    dataset: str = Field("", description="Where that is kept. It is made if need be.")
    step: int | None = Field(None, ge=0, le=keeping.MAX_STEP, description="The caller's training step.")
    wait: float = Field(300, ge=1, le=3600, description="Items not begun after so many seconds get null.")


class RewardsJson(TypedDict):
    rewards: list[float | None]
    problems: list[str]  # for each null, its cause; otherwise empty
    basis: BasisJson
    cost: float | None
    kept: int
    note: NotRequired[str]  # why nothing was kept


class Freezing(Body):
    name: str


def _scored(model: Model, read: list[Item], seconds: float, user: User) -> list[Scored]:
    spec = model.spec
    relay.require_worker(spec)
    try:
        with turns.waiting():
            scored = relay.ask(model.name, spec, read, seconds)
    except ModelUnavailable as error:
        raise ModelUnavailable(researchers.error_for(user, spec, str(error))) from None
    if user.is_only_researcher:
        states.charge(user.pk, sum(each.cost for each in scored))
    return [each._replace(problem=researchers.error_for(user, spec, each.problem)) for each in scored]


@once.repeatable
@json_limit(items.MAX_BYTES)
@extend_schema(request=Rewarding, responses=RewardsJson)
@api_view(["POST"])
@parser_classes([LargeJSONParser])
@permission_classes([IsResearcher])
def reward(request: Request) -> Response:
    """A reward for each item: the model's score, or 1 and 0 if it has none. A failed verdict is null.

    Nothing is stored unless `keep` is given. 429 says that the queue is full, and when to try again.
    502 says that the model is set up wrongly, and 503 that no worker is there.
    """
    user = caller(request)
    gc.collect()  # Django's requests are reference cycles, so earlier ones still hold their images.
    body = parse(Rewarding, request.data)
    items.check_count(len(body.items))
    model = registry.find_chat(body.model, by=user)
    researchers.require_funds(user, model)
    read = [item.read(number) for number, item in enumerate(body.items, 1)]
    dataset = keeping.dataset_for(body.dataset, body.keep, user)
    scored = _scored(model, read, body.wait, user)
    reply = RewardsJson(
        rewards=[each.reward for each in scored],
        problems=[each.problem for each in scored],
        basis=Basis.count("image", (each.gap for each in scored)).as_json(),
        cost=None if costs.assumed(model.spec) is None else sum(each.cost for each in scored),
        kept=0,
    )
    if dataset:
        try:
            pairs = list(zip(read, scored, strict=True))
            reply["kept"] = keeping.keep(dataset, body.keep, body.step, pairs, model=model.name, by=user)
        except ViverError as error:  # the rewards are paid for, so the caller gets them all the same
            reply["note"] = f"Nothing was kept: {error}"
    return Response(reply)


@extend_schema(responses=report.WatchJson)
@api_view(["GET"])
@permission_classes([IsResearcher])
def watch(request: Request, slug: str) -> Response:
    """The reward that is kept in a dataset, over time, beside people's pass rate."""
    dataset = keeping.find(slug, caller(request))
    access.enter(caller(request), slug).make_votes_final()
    return Response(report.describe(dataset))


@extend_schema(request=Freezing, responses={201: releases.ReleaseJson})
@api_view(["POST"])
@permission_classes([IsResearcher])
def freeze(request: Request, slug: str) -> Response:
    """Freeze the kept samples on which people overruled the reward."""
    dataset = keeping.find(slug, caller(request))
    release = report.freeze_overruled(dataset, parse(Freezing, request.data).name, by=caller(request))
    return Response(releases.describe(release, caller(request)), status=201)
