"""Getting rewards from a worker, which alone has the keys and the weights.

Images and rewards travel through the broker's memory, and expire there. No job or file is made.
"""

import json
import threading
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import islice
from typing import Any

from django.db import connection
from kombu.exceptions import OperationalError
from redis import RedisError

from inference.spec import Spec
from pipelines.rewards.items import Item
from pipelines.rewards.scorer import Scored, Scorer
from viver.celery import app, broker_client, producer
from viver.errors import Busy, ModelUnavailable, NoWorker
from viver.figures import Gap
from viver.jobs import control

LAST_CALLS_SECONDS = 10  # after the deadline, for the calls that are in flight
CHECK_SECONDS = 5  # between looks at whether a worker is still there
KEPT_SECONDS = 60  # in the broker, for what nobody fetches

_scorers: dict[str, Scorer] = {}  # of a worker, by the model's name
_scorers_lock = threading.Lock()


def require_worker(spec: Spec) -> None:
    if not control.has_worker(spec.queue):
        raise NoWorker(f"No worker is running on the {spec.queue} queue. `viver serve` starts one.")


def ask(name: str, spec: Spec, items: Sequence[Item], seconds: float) -> list[Scored]:
    """Wait for the rewards. Items that have not been begun after `seconds` get none."""
    key = f"viver-reward-{uuid.uuid4()}"
    outlines = [item._asdict() | {"files": len(item.files)} for item in items]
    try:
        with broker_client().pipeline() as pipeline:
            pipeline.rpush(f"{key}-files", *(file for item in items for file in item.files))
            pipeline.expire(f"{key}-files", KEPT_SECONDS)
            pipeline.execute()
        with producer() as sender:
            arguments = [key, name, spec.model_dump(), outlines, seconds]
            app.send_task(
                _serve.name, arguments, queue=spec.queue, producer=sender, retry=False, expires=KEPT_SECONDS
            )
        reply = _wait(key, spec, seconds + LAST_CALLS_SECONDS)
    except (OperationalError, RedisError):
        raise NoWorker("The broker is away, so no worker can be reached. Try again shortly.") from None
    if "busy" in reply:
        raise Busy(reply["busy"])
    if "failure" in reply:
        raise ModelUnavailable(reply["failure"])
    return [Scored(reward, gap and Gap(gap), problem, cost) for reward, gap, problem, cost in reply["scored"]]


def _wait(key: str, spec: Spec, seconds: float) -> dict[str, Any]:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if found := broker_client().blpop([key], CHECK_SECONDS):
            reply: dict[str, Any] = json.loads(found[1])
            return reply
        try:
            require_worker(spec)
        finally:
            connection.close()
    raise ModelUnavailable(f"No rewards came within {seconds:g} s. Send fewer at once, or raise `wait`.")


def _scorer(name: str, spec: Spec) -> Scorer:
    """A changed model gets a new one, and the old one finishes what it has."""
    with _scorers_lock:
        if name not in _scorers or _scorers[name].spec != spec:
            _scorers[name] = Scorer(spec)
        return _scorers[name]


@app.task(name="viver.reward")
def _serve(
    key: str, name: str, settings: dict[str, Any], outlines: list[dict[str, Any]], seconds: float
) -> None:
    """The worker's side of `ask`. It returns at once, so that other messages are not held up."""
    deadline = time.monotonic() + seconds
    with broker_client().pipeline() as pipeline:
        stored, _ = pipeline.lrange(f"{key}-files", 0, -1).delete(f"{key}-files").execute()
    if not stored:  # the message was delivered twice, or too late
        return
    files = iter(stored)
    items = [Item(**outline)._replace(files=list(islice(files, outline["files"]))) for outline in outlines]

    def send_result(done: Future[list[Scored]]) -> None:
        error = done.exception()
        _send(key, {"failure": str(error)} if error else {"scored": done.result()})

    try:
        result = _scorer(name, Spec.of(settings)).submit(items, lambda: time.monotonic() < deadline)
    except Busy as error:
        _send(key, {"busy": str(error)})
    else:
        result.add_done_callback(send_result)


def _send(key: str, reply: dict[str, Any]) -> None:
    with suppress(RedisError), broker_client().pipeline() as pipeline:  # the caller then gives up by itself
        pipeline.rpush(key, json.dumps(reply)).expire(key, KEPT_SECONDS).execute()
