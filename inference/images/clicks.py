"""Answering a click with masks. Once its image is embedded it needs no job, which would double its time."""

import json
import math
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kombu.exceptions import OperationalError
from redis import RedisError
from typing_extensions import TypedDict

from inference.images import masks, segmenting
from inference.interactive import stored_image
from inference.models import Model
from inference.spec import Spec
from viver.celery import app, producer
from viver.errors import Busy
from viver.images import image_store
from viver.jobs import control
from viver.web import turns

QUICK_SECONDS = 2
REPLY_KEPT_SECONDS = 60  # in the broker, if nobody waits for it any more

Click = dict[str, Any]  # the parameters of a `Segment` job


class FoundMaskJson(TypedDict):
    mask: masks.MaskJson
    score: float
    box: list[int]


class MasksJson(TypedDict):
    masks: list[FoundMaskJson]


def build(
    model: Model,
    image: str,
    points: segmenting.Points = (),
    box: Sequence[float] | None = None,
    grow: int = 0,
) -> Click:
    """A checked click, whose masks are widened by `grow` pixels. With no point or box, it only embeds."""
    spec = model.spec
    stored = stored_image(image)
    spec.require("segment")
    segmenting.check(points, box, (stored["width"], stored["height"]))
    return {
        "model": model.name,
        "spec": spec.model_dump(),
        "grow": grow,
        "image": stored,
        "points": points,
        "box": box,
    }


def answer(click: Click) -> MasksJson:
    """The masks, the best first. Loads the weights and embeds the image, if need be."""
    image = click["image"]
    size = (image["width"], image["height"])
    step = max(1, max(size) // segmenting.SIDE)  # the image is reduced by this factor
    points = [(x / step, y / step, inside) for x, y, inside in click["points"]]
    box = None
    if click["box"]:
        box = [coordinate / step for coordinate in click["box"]]
    segmenter = segmenting.Segmenter(Spec.of(click["spec"]))
    found = segmenter.segment_lazily(
        _embedding_key(click), lambda: image_store.picture(image["id"]).reduce(step), points, box
    )
    reach = math.ceil(click["grow"] / step)
    described: list[FoundMaskJson] = []
    for reduced_mask, score in found:
        mask = masks.enlarge(masks.grow(reduced_mask, reach), step, size)
        described.append({"mask": masks.encode(mask), "score": score, "box": masks.box(mask)})
    return {"masks": described}


def _embedding_key(click: Click) -> str:
    return f"reduced {click['image']['id']}"


def answer_quickly(click: Click) -> MasksJson | None:
    """Ask a worker through the broker alone.

    None means that the click needs a job, which can wait, retry and explain a failure.
    """
    queue = Spec.of(click["spec"]).queue
    if not control.has_worker(queue):
        return None
    reply_to = f"viver-click-{uuid.uuid4()}"
    with suppress(OperationalError, RedisError, Busy), turns.waiting(), producer() as sender:
        app.send_task(
            _serve.name, [click, reply_to], queue=queue, producer=sender, retry=False, expires=QUICK_SECONDS
        )
        if reply := sender.channel.client.blpop(reply_to, QUICK_SECONDS):
            return json.loads(reply[1])
    return None


@app.task(name="viver.click")
def _serve(click: Click, reply_to: str) -> None:
    """The worker's side of `answer_quickly`. It answers only if the image is embedded already."""
    segmenter = segmenting.Segmenter(Spec.of(click["spec"]))
    result = answer(click) if segmenter.has_embedding(_embedding_key(click)) else None
    with producer() as sender:
        pipeline = sender.channel.client.pipeline()
        pipeline.rpush(reply_to, json.dumps(result))
        pipeline.expire(reply_to, REPLY_KEPT_SECONDS)
        pipeline.execute()
