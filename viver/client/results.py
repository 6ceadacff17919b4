"""What the client gives back. Where a class has `raw`, that is the server's whole reply."""

import io
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self, TypeVar

from PIL import Image
from tqdm.auto import tqdm

from viver.client.connection import ClientError, Connection

T = TypeVar("T")

SLOWEST_POLL_SECONDS = 1


@dataclass
class _FromJson:
    @classmethod
    def of(cls, data: Mapping[str, Any], **known: Any) -> Self:
        """A newer server's further keys are left out."""
        given = {**data, "raw": data, **known}
        return cls(**{each.name: given.get(each.name) for each in fields(cls)})


class Rows(list[T]):
    def to_pandas(self) -> Any:
        """A data frame, in which each field of meta is a column `meta.NAME`. It needs pandas."""
        import pandas

        return pandas.json_normalize([_shown_fields(row) for row in self])


def _shown_fields(row: Any) -> dict[str, Any]:
    return {each.name: getattr(row, each.name) for each in fields(row) if each.repr}


def _picture(connection: Connection, address: str) -> Image.Image:
    return Image.open(io.BytesIO(connection.download(address)))


@dataclass
class Sample(_FromJson):
    id: str
    task: str
    prompt: str
    question: str  # what Viver's own runs send to a model
    answer: bool | None
    explanation: str
    pair: str | None
    checklist: list[str]
    meta: dict[str, Any]
    image_urls: list[str] = field(repr=False)
    connection: Connection = field(repr=False, compare=False)

    @property
    def images(self) -> list[Image.Image]:
        """They are downloaded at each use, so that a loop over a release does not hold them all."""
        return [_picture(self.connection, address) for address in self.image_urls]


@dataclass
class Vote(_FromJson):
    sample: str
    user: str
    answer: bool
    seconds: float | None
    ambiguous: bool
    simulated: bool
    comment: str | None
    raw: dict[str, Any] = field(repr=False)


@dataclass
class Reply(_FromJson):
    id: str  # of its sample
    task: str
    answer: bool  # the right one
    verdict: bool | None
    score: float | None
    correct: bool
    text: str
    explanation: str
    problem: str
    meta: dict[str, Any]
    raw: dict[str, Any] = field(repr=False)


@dataclass
class Score(_FromJson):
    run: int
    overall: float | None  # None if no reply held a verdict
    ci95: list[float] | None
    auc: float | None
    pair_order: float | None
    complete: bool
    warning: str  # about the samples that gave no result
    micro: float | None = field(repr=False)
    tasks: dict[str, dict[str, Any]] = field(repr=False)
    raw: dict[str, Any] = field(repr=False)

    @classmethod
    def of_run(cls, score: Mapping[str, Any]) -> Self:
        basis = score["basis"]
        unscored = {} if basis["usable"] else {"overall": None, "ci95": None, "micro": None}
        return cls.of(score, warning=basis["warning"], **unscored)


@dataclass
class Verdict(_FromJson):
    answer: bool | None  # None if the reply held no verdict, and `problem` says why
    score: float | None
    explanation: str
    edit_prompt: str
    regions: list[list[int]]
    checks: list[dict[str, Any]]
    problem: str
    raw: dict[str, Any] = field(repr=False)


@dataclass
class Refinement(_FromJson):
    id: int
    verified: bool
    steps: list[dict[str, Any]] = field(repr=False)
    raw: dict[str, Any] = field(repr=False)
    connection: Connection = field(repr=False, compare=False)

    @cached_property
    def image(self) -> Image.Image:
        return _picture(self.connection, f"playground/images/{self.raw['image']}")


@dataclass
class Job:
    id: int
    connection: Connection = field(repr=False, compare=False)

    def status(self) -> dict[str, Any]:
        """Its `state`, `done`, `total`, `spent`, `result` and `error`, as they are now."""
        found: dict[str, Any] = self.connection.call("GET", f"/jobs/{self.id}")
        return found

    def wait(self, *, progress: bool = True) -> dict[str, Any]:
        """Its result. A job that fails, pauses or is cancelled raises `ClientError`."""
        started = time.monotonic()
        with tqdm(desc=f"Job {self.id}", disable=not progress, delay=1, leave=False) as bar:
            while (job := self.status())["state"] in ("queued", "running"):
                bar.total = job["total"]
                bar.set_postfix_str(job["delay"], refresh=False)
                bar.update(job["done"] + job["failed"] - bar.n)
                time.sleep(min(0.05 + (time.monotonic() - started) / 10, SLOWEST_POLL_SECONDS))
        if job["state"] != "succeeded":
            state = "failed" if job["state"] == "failed" else f"is {job['state']}"
            raise ClientError(f"Job {self.id} {state}. {job['error']}".strip())
        result: dict[str, Any] = job["result"]
        return result

    def cancel(self) -> None:
        self.connection.call("POST", f"/jobs/{self.id}/cancel")

    def resume(self, budget: float | None = None) -> Self:
        self.connection.call("POST", f"/jobs/{self.id}/resume", json={"budget": budget} if budget else {})
        return self
