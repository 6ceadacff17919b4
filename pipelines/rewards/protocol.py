"""The reward server that trainers of image models call, such as Flow-Factory's remote reward.

`GET /health` answers 200. `POST /compute` takes lists called `prompt`, `image` and `condition_images`, and
gives `rewards` or an `error`. The body is JSON and nothing else: a pickle is never read.
"""

import hmac
import json
import logging
import select
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from pipelines.rewards import items
from pipelines.rewards.items import Item
from pipelines.rewards.keeping import MAX_STEP
from pipelines.rewards.scorer import Scored, Scorer
from viver.errors import Busy, ViverError

SILENCE_SECONDS = 120  # after which a connection is closed

Keep = Callable[[int | None, Sequence[tuple[Item, Scored]]], None]  # given the step, and what was scored

log = logging.getLogger(__name__)


class Computation(BaseModel):
    """Other keys are passed over, since this protocol is other people's."""

    prompt: list[str]
    image: list[str] | None = None
    condition_images: list[list[str]] | None = None
    step: int | None = Field(None, ge=0, le=MAX_STEP)

    def items(self) -> list[Item]:
        if self.image is None:
            raise ViverError('Send "image". Videos are not scored.')
        conditions = self.condition_images or [[] for _ in self.image]
        if not len(self.prompt) == len(self.image) == len(conditions):
            raise ViverError('"prompt", "image" and "condition_images" must be lists of one length.')
        items.check_count(len(self.image))
        rows = enumerate(zip(self.prompt, self.image, conditions, strict=True), 1)
        return [
            items.read(number, prompt, [image], initial=initial) for number, (prompt, image, initial) in rows
        ]


class RewardServer(ThreadingHTTPServer):
    """With a `secret`, it must be the first part of the path, or a bearer token."""

    request_queue_size = 1024

    def __init__(
        self,
        address: tuple[str, int],
        scorer: Scorer,
        *,
        secret: str,
        on_failure: float | None,
        keep: Keep | None,
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        super().__init__(address, _Handler)
        self.scorer = scorer
        self.secret = secret
        self.on_failure = on_failure
        self.keep = keep

    def compute(self, body: bytes, is_wanted: Callable[[], bool]) -> dict[str, Any]:
        try:
            asked = Computation.model_validate_json(body)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            raise ViverError(
                f"The body is not as expected: {first['msg']}, at {list(first['loc'])}."
            ) from None
        read = asked.items()
        scored = self.scorer.submit(read, is_wanted).result()
        if self.keep:
            self.keep(asked.step, list(zip(read, scored, strict=True)))
        failures = [each.problem for each in scored if each.reward is None]
        if failures:
            message = f"{len(failures)} of {len(scored)} images got no verdict. The first: {failures[0]}"
            log.warning("%s", message)
            if self.on_failure is None:
                return {"error": f"{message} To go on all the same, serve with --on-failure VALUE."}
        return {"rewards": [self.on_failure if each.reward is None else each.reward for each in scored]}


class _Handler(BaseHTTPRequestHandler):
    server: RewardServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = SILENCE_SECONDS

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        if self._is_for("/health"):
            self._send(200, {"status": "ok"})

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not self._is_for("/compute"):
            return
        if (
            not (length.isascii() and length.isdecimal() and len(length) < 12)
            or int(length) > items.MAX_BYTES
        ):
            self._refuse(413, f"Send a Content-Length of at most {items.MAX_BYTES // 2**20} MB.")
            return
        try:
            self._send(200, self.server.compute(self.rfile.read(int(length)), self._is_connected))
        except Busy as error:
            self._send(error.status, {"error": str(error)}, retry_after=error.seconds)
        except ViverError as error:
            # Trainers show the words of an error only if it comes with a 200.
            self._send(200, {"error": str(error)})

    def _is_for(self, route: str) -> bool:
        """If the request may not have this route, it has been refused."""
        path = urlsplit(self.path).path
        secret = self.server.secret
        if secret:
            in_path, _, rest = path.removeprefix("/").partition("/")
            in_header = self.headers.get("Authorization", "").removeprefix("Bearer ")
            if hmac.compare_digest(in_path.encode(), secret.encode()):
                path = f"/{rest}"
            elif not hmac.compare_digest(in_header.encode(), secret.encode()):
                self._refuse(401, "This server needs its secret, as in http://HOST:PORT/SECRET.")
                return False
        if "Origin" in self.headers:  # or any web page could spend the model through its reader's browser
            self._refuse(403, "This server takes no requests from web pages.")
        elif path != route:
            self._refuse(404, "The routes are GET /health and POST /compute.")
        else:
            return True
        return False

    def _is_connected(self) -> bool:
        """A trainer that has timed out asks again, and its first request must not be scored as well."""
        poller = select.poll()
        poller.register(self.connection, select.POLLIN)
        try:
            return not poller.poll(0) or self.connection.recv(1, socket.MSG_PEEK) != b""
        except OSError:
            return False

    def _refuse(self, status: int, message: str) -> None:
        self.close_connection = True  # its body has not been read
        self._send(status, {"error": message})

    def _send(self, status: int, reply: dict[str, Any], *, retry_after: int | None = None) -> None:
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if self.close_connection:  # or the caller would send its next request on it
            self.send_header("Connection", "close")
        if retry_after:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: Any) -> None:
        """An address may hold the secret, so none is logged."""
