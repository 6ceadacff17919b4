"""The one caller of models. It keeps to a model's concurrency, asks again, and counts what is spent.

caller = Callers().of(spec)
verdict = caller.verdict(question, [png], bill := Bill())
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from inference import backends, verifier
from inference.calling import costs, grading
from inference.chat import Chat, Reply, Request
from inference.spec import Spec
from inference.verdicts import thinking
from inference.verdicts.parsing import Verdict
from inference.verifier import Claim
from viver.errors import TryLater
from viver.figures import Gap

if TYPE_CHECKING:  # painting needs NumPy, which a command that only asks questions should not wait for
    from inference.images.painting import Painted, Painter

T = TypeVar("T")

MAX_ASKS = 3  # for one reply that can be read
TEMPERATURE_WHEN_ASKING_AGAIN = 0.7  # at 0, the model would only repeat its reply


@dataclass
class Bill:
    """The time and dollars that one piece of work took, over all its calls."""

    seconds: float = 0.0
    cost: float = 0.0
    gap: Gap | None = None  # why its last question got nothing usable


def after_thinking(reply: Reply) -> str:
    """The reply's text, without the reasoning that a model puts first in think tags."""
    return thinking.answer_in(reply.text)


class Caller:
    """Calls one model. Threads may share it. Get one from `Callers.of`.

    A failed request is not retried here: a job retries its item, and other code uses `with_retries`.
    """

    def __init__(self, spec: Spec, on_cost: Callable[[float], None]) -> None:
        self.spec = spec
        self.slot = threading.Semaphore(spec.threads)  # held during each call
        self._on_cost = on_cost
        self._chat = backends.connect(spec) if spec.can_chat else None

    def cost_of(self, reply: Reply) -> float:
        return costs.paid(self.spec, reply.input_tokens, reply.output_tokens, reply.calls)

    def ask_many(self, requests: Sequence[Request]) -> list[Reply | Exception]:
        """A reply or an error for each request, as `Chat.ask` gives them. An engine takes them together."""
        return self._send(self._require_chat(), requests)

    def ask(self, request: Request) -> Reply:
        """One reply. A failure is raised."""
        return self._send_one(self._require_chat(), request)

    def grade_many(self, claims: Sequence[Claim], *, brief: bool = False) -> list[Reply | Exception]:
        """Like `ask_many`, with the calls that the model's score takes joined into one reply a claim.

        With `brief`, nobody needs an explanation, so a local model may stop at its verdict.
        """
        return self._grade(self._grading_chat, claims, brief)

    def grade(
        self,
        claim: Claim,
        bill: Bill,
        size: tuple[int, int] = (1, 1),
        *,
        brief: bool = False,
        first: Reply | Exception | None = None,
    ) -> tuple[Verdict, Reply]:
        """Like `verdict`, in the model's template and with its score. `first` is from `grade_many`."""
        chat_to_ask_again = self._grading_chat if self.spec.score == "samples" else self._sampling_chat
        for attempt in range(MAX_ASKS):
            if attempt > 0:
                [reply] = self._grade(chat_to_ask_again, [claim], brief)
            else:
                reply = first or self.grade_many([claim], brief=brief)[0]
            if isinstance(reply, Exception):
                raise reply
            verdict = verifier.read(self.spec, reply, size=size)
            self._charge(bill, reply, is_usable=verdict.answer is not None)
            if bill.gap is None:
                break
        assert isinstance(reply, Reply)
        return verdict, reply

    def load(self) -> None:
        """Load a local model's weights now, and not at the first request."""
        self._require_chat().prepare()

    def ask_until_settled(
        self, requests: Sequence[Request], is_settled: Callable[[int, Reply], bool]
    ) -> list[Exception | None]:
        """Repeat each request until `is_settled`, given its position and its latest reply, says so.

        Gives, for each request, the error that broke it off, or None.
        """
        errors: list[Exception | None] = [None for _ in requests]
        unsettled = list(range(len(requests)))
        while unsettled:
            outcomes = self.ask_many([requests[position] for position in unsettled])
            asked = unsettled
            unsettled = []
            for position, outcome in zip(asked, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    errors[position] = outcome
                elif not is_settled(position, outcome):
                    unsettled.append(position)
        return errors

    def ask_until_readable(
        self,
        request: Request,
        read: Callable[[Reply], T],
        bill: Bill,
        is_usable: Callable[[T], object] = lambda found: found is not None,
        *,
        first: Reply | None = None,
    ) -> T:
        """Ask up to `MAX_ASKS` times, a `first` reply included. Gives the last reading, usable or not."""
        for attempt in range(MAX_ASKS):
            if attempt > 0:
                reply = self._send_one(self._sampling_chat, request)
            else:
                reply = first or self.ask(request)
            found = read(reply)
            self._charge(bill, reply, is_usable=bool(is_usable(found)))
            if bill.gap is None:
                break
        return found

    def verdict(
        self, question: str, pngs: Sequence[bytes], bill: Bill, size: tuple[int, int] = (1, 1)
    ) -> Verdict:
        """Ask until a reply holds a verdict. `size` is that of the image that its regions lie in."""
        return self.ask_until_readable(
            verifier.request(self.spec, question, pngs),
            lambda reply: verifier.read(self.spec, reply, size=size),
            bill,
            lambda verdict: verdict.answer is not None,
        )

    def paint(self, call: Callable[["Painter"], "Painted"]) -> "Painted":
        """Make one picture, as in `caller.paint(lambda painter: painter.generate(prompt))`."""
        with self.slot:
            painted = call(self._painter)
        if painted.cost is None:
            painted = replace(painted, cost=costs.of_call(self.spec, None, None))
        self._on_cost(painted.cost or 0.0)
        return painted

    def _charge(self, bill: Bill, reply: Reply, *, is_usable: bool) -> None:
        bill.seconds += reply.seconds
        bill.cost += self.cost_of(reply)
        bill.gap = None if is_usable else reply.gap

    def _grade(self, chat: Chat, claims: Sequence[Claim], brief: bool) -> list[Reply | Exception]:
        plans = [grading.plan(self.spec, claim, brief=brief) for claim in claims]
        requests = [request for plan in plans for request in plan.requests]
        outcomes = self._send_in_batches(chat, requests)
        # Trying the whole claim again would pay twice for the calls that succeeded.
        for _ in range(MAX_ASKS):
            failed = [place for place, outcome in enumerate(outcomes) if isinstance(outcome, TryLater)]
            if len(failed) == len(outcomes):
                break
            again = self._send_in_batches(chat, [requests[place] for place in failed])
            for place, outcome in zip(failed, again, strict=True):
                outcomes[place] = outcome
        return grading.join_all(plans, outcomes)

    def _send_in_batches(self, chat: Chat, requests: Sequence[Request]) -> list[Reply | Exception]:
        outcomes: list[Reply | Exception] = []
        for start in range(0, len(requests), self.spec.batch_size):
            outcomes += self._send(chat, requests[start : start + self.spec.batch_size])
        return outcomes

    @cached_property
    def _grading_chat(self) -> Chat:
        spec = grading.spec_to_ask(self.spec)
        return self._require_chat() if spec is self.spec else backends.connect(spec)

    def _require_chat(self) -> Chat:
        self.spec.require("chat")
        assert self._chat is not None
        return self._chat

    @cached_property
    def _sampling_chat(self) -> Chat:
        if self.spec.temperature != 0:
            return self._require_chat()
        return backends.connect(self.spec.changed(temperature=TEMPERATURE_WHEN_ASKING_AGAIN))

    @cached_property
    def _painter(self) -> "Painter":
        from inference.images import painting

        return painting.connect(self.spec)

    def _send(self, chat: Chat, requests: Sequence[Request]) -> list[Reply | Exception]:
        with self.slot:
            outcomes = chat.ask(requests)
        self._on_cost(sum(self.cost_of(outcome) for outcome in outcomes if isinstance(outcome, Reply)))
        return outcomes

    def _send_one(self, chat: Chat, request: Request) -> Reply:
        [outcome] = self._send(chat, [request])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


class Callers:
    """The callers of one job or script. Roles with the same model share a caller, and so its concurrency."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers: dict[str, Caller] = {}
        self._cost = 0.0

    def of(self, spec: Spec) -> Caller:
        key = spec.model_dump_json()
        with self._lock:
            if key not in self._callers:
                self._callers[key] = Caller(spec, self._add_cost)
            return self._callers[key]

    def specs(self) -> list[Spec]:
        """Of the models that have been given a caller."""
        with self._lock:
            return [caller.spec for caller in self._callers.values()]

    def take_cost(self) -> float:
        """The dollars spent since this was last called, on replies that were used or not."""
        with self._lock:
            cost = self._cost
            self._cost = 0.0
        return cost

    def _add_cost(self, dollars: float) -> None:
        with self._lock:
            self._cost += dollars
