"""Scoring items for many callers at once, at one model's concurrency. It stores nothing."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from inference import verifier
from inference.calling.busy_server import with_retries
from inference.calling.caller import Bill, Callers
from inference.chat import Reply
from inference.spec import Spec
from inference.verdicts.parsing import Verdict
from pipelines.rewards.items import Item
from viver.errors import Busy, JobFailure, TryLater, ViverError
from viver.figures import Gap

MAX_QUEUED = 1024  # items that wait or are being scored
MAX_QUEUED_BYTES = 2**30

log = logging.getLogger(__name__)


class Scored(NamedTuple):
    reward: float | None  # A failure is None, and never 0.
    gap: Gap | None = None
    problem: str = ""
    cost: float = 0.0


class Order:
    """One caller's items. `result` has a `Scored` for each, or the `JobFailure` of a wrong set-up."""

    def __init__(self, items: Sequence[Item], is_wanted: Callable[[], bool]) -> None:
        self.items = items
        self.is_wanted = is_wanted
        self.result: Future[list[Scored]] = Future()
        self.scored: dict[int, Scored] = {}
        self.failure: JobFailure | None = None
        self.bytes = sum(len(file) for item in items for file in item.files)


class Scorer:
    """Threads start with the work and end with it. A local model's batch may hold several callers' items."""

    def __init__(self, spec: Spec, *, max_queued: int = MAX_QUEUED) -> None:
        self.spec = spec
        self.max_queued = max_queued
        self._caller = Callers().of(spec)
        self._lock = threading.Lock()
        self._orders: set[Order] = set()
        self._waiting: deque[tuple[Order, int]] = deque()
        self._threads = 0

    def load(self) -> None:
        """Load a local model now, as a trainer would not wait for that in its first request."""
        self._caller.load()

    def submit(
        self, items: Sequence[Item], is_wanted: Callable[[], bool] = lambda: True
    ) -> Future[list[Scored]]:
        """It raises `Busy` if the queue has no room. Items are dropped once `is_wanted` says no."""
        order = Order(items, is_wanted)
        with self._lock:
            queued = sum(len(each.items) - len(each.scored) for each in self._orders)
            size = sum(each.bytes for each in self._orders) + order.bytes
            if queued and (queued + len(items) > self.max_queued or size > MAX_QUEUED_BYTES):
                raise Busy(
                    f"The model has {queued:,} images waiting, and no room for more. Try again shortly."
                )
            self._orders.add(order)
            self._waiting.extend((order, place) for place in range(len(items)))
            for _ in range(min(len(items), self.spec.threads - self._threads)):
                self._threads += 1
                threading.Thread(target=self._work, daemon=True).start()
        return order.result

    def _work(self) -> None:
        while batch := self._take():
            wanted = [(order, place) for order, place in batch if not order.failure and order.is_wanted()]
            outcomes = dict(
                zip(wanted, self._score([order.items[place] for order, place in wanted]), strict=True)
            )
            for order, place in batch:
                dropped = Scored(None, Gap.FAILED, "The model had not come to it when the time was up.")
                self._record(order, place, outcomes.get((order, place), dropped))

    def _take(self) -> list[tuple[Order, int]]:
        with self._lock:
            batch = [self._waiting.popleft() for _ in range(min(self.spec.batch_size, len(self._waiting)))]
            if not batch:
                self._threads -= 1
            return batch

    def _record(self, order: Order, place: int, outcome: Scored | JobFailure) -> None:
        with self._lock:
            if isinstance(outcome, JobFailure):
                order.failure = outcome
                outcome = Scored(None)
            order.scored[place] = outcome
            if len(order.scored) < len(order.items):
                return
            self._orders.remove(order)
        if order.failure:
            order.result.set_exception(order.failure)
        else:
            order.result.set_result([order.scored[number] for number in range(len(order.items))])

    def _score(self, items: list[Item]) -> list[Scored | JobFailure]:
        """It never raises, or its callers would wait for ever."""
        try:
            firsts = self._caller.grade_many([item.claim(self.spec) for item in items], brief=True)
            return [self._settle(item, first) for item, first in zip(items, firsts, strict=True)]
        except Exception as error:
            log.exception("Rewards could not be scored")
            return [Scored(None, Gap.FAILED, f"{type(error).__name__}: {error}") for _ in items]

    def _settle(self, item: Item, first: Reply | Exception) -> Scored | JobFailure:
        """A passing fault is tried again, and so is a reply that holds no verdict."""
        bill = Bill()
        firsts = [first]

        def ask() -> tuple[Verdict, Reply]:
            known = firsts.pop() if firsts else None
            return self._caller.grade(item.claim(self.spec), bill, brief=True, first=known)

        try:
            verdict, reply = with_retries(ask)
        except JobFailure as failure:
            return failure
        except (ViverError, TryLater) as error:
            return Scored(None, Gap.FAILED, str(error), bill.cost)
        reward = verifier.pass_score(self.spec, verdict)
        if reward is None:
            return Scored(None, reply.gap, verifier.why_unscored(verdict, reply), bill.cost)
        return Scored(reward, cost=bill.cost)
