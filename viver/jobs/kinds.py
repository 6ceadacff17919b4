"""What an app writes to define a kind of job."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from viver import discover
from viver.errors import JobFailure
from viver.models import Job

_KINDS: dict[str, type["JobKind"]] = {}


class Item(NamedTuple):
    """One small piece of a job. A job holds each key once, so adding an item twice is harmless."""

    key: str
    payload: dict[str, Any]


class JobKind(ABC):
    """A runner makes one instance, calls `work` on many threads and the rest on its own.

    From `work`, a `ViverError` fails the item and a `JobFailure` the job. `TryLater` and
    unexpected errors retry the item, up to `max_attempts`.
    """

    name: ClassVar[str]
    interactive: ClassVar[bool] = False  # someone is waiting, so it never queues behind a batch
    tolerates_failures: ClassVar[bool] = False  # whether it succeeds although items failed
    max_attempts: ClassVar[int] = 3
    spreads: ClassVar[bool] = False  # whether its `limit` is divided evenly among the live workers

    threads: int = 1  # calls of `work_on_batch` that one runner makes at once
    batch_size: int = 1  # items in each of those calls
    limit: int | None = None  # items in flight over all runners

    def __init_subclass__(cls) -> None:
        _KINDS[cls.name] = cls

    def __init__(self, job: Job) -> None:
        self.job = job

    @abstractmethod
    def plan(self) -> Iterable[Item]:
        """The first items, stored when the job is created."""

    @abstractmethod
    def work(self, item: Item) -> Any:
        """The slow part. It runs outside any transaction, and again if its runner is killed."""

    def work_on_batch(self, items: Sequence[Item]) -> Sequence[Any]:
        """An outcome, or an exception, for each item. Override it where an engine batches."""
        return [self.work(item) for item in items]

    @abstractmethod
    def commit(self, finished: Sequence[tuple[Item, Any]]) -> None:
        """Store outcomes, in the transaction that marks their items done. It may `add_items`."""

    @abstractmethod
    def finish(self) -> dict[str, Any]:
        """The job's result, once no item is pending. Runs again after a resume."""

    def close(self) -> None:  # noqa: B027
        """Let go of processes or files, when its runner stops for any reason."""


def load(job: Job) -> JobKind:
    discover("jobs")
    if job.kind not in _KINDS:
        raise JobFailure(f'This version of Viver has no job of the kind "{job.kind}". Upgrade the worker.')
    return _KINDS[job.kind](job)


def is_interactive(job: Job) -> bool:
    discover("jobs")
    return _KINDS.get(job.kind, JobKind).interactive
