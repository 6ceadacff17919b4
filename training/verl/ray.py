"""Ray's Jobs API, and the figures in the log of a verl job."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from statistics import fmean
from typing import Any

import httpx2

from viver.errors import TryLater, ViverError

ENDED = ("SUCCEEDED", "FAILED", "STOPPED")
FIGURES = {"critic/score/mean": "reward", "response_length/mean": "length", "actor/entropy": "entropy"}


class Ray:
    def __init__(self, address: str) -> None:
        self.address = address.rstrip("/")

    def _call(self, method: str, path: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {token}"} if (token := os.environ.get("RAY_AUTH_TOKEN")) else {}
        try:
            reply = httpx2.request(
                method, f"{self.address}/api/jobs/{path}", json=body, headers=headers, timeout=60
            )
        except httpx2.HTTPError as error:
            raise TryLater(f"Ray cannot be reached at {self.address}: {error}") from None
        if reply.status_code == 404 and method == "GET":
            return None
        with suppress(ValueError):
            if reply.is_success:
                return reply.json()
        raise ViverError(f"Ray at {self.address} answered {reply.status_code}: {reply.text[-300:]}")

    def submit(self, name: str, command: str) -> None:
        self._call("POST", "", {"submission_id": name, "entrypoint": command})

    def state(self, name: str) -> str | None:
        return (self._call("GET", name) or {}).get("status")

    def log(self, name: str) -> str:
        return str((self._call("GET", f"{name}/logs") or {}).get("logs", ""))

    def stop(self, name: str) -> None:
        self._call("POST", f"{name}/stop")


def events(log: str) -> Iterator[dict[str, Any]]:
    """As the engine of this machine would tell them."""
    for step, rest in re.findall(r"\bstep:(\d{1,6}) - (.*)", log):
        pairs = re.findall(r"(?:^| )([^\s:]+):(?:np\.float\d+\()?(-?\d+(?:\.\d+)?(?:e-?\d+)?)", rest)
        if figures := {FIGURES[name]: float(value) for name, value in pairs if name in FIGURES}:
            yield {"kind": "step", "step": int(step), "figures": figures}
        if by_task := [
            float(value) for name, value in pairs if re.fullmatch(r"val-core/.*/acc/mean@1", name)
        ]:
            yield {"kind": "test", "step": int(step), "figures": {"accuracy": fmean(by_task)}}
