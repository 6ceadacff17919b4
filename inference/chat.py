"""The one interface to a model that reads images and writes text."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import TYPE_CHECKING

from viver.figures import Gap

if TYPE_CHECKING:  # pydantic would double the time that `viver score` takes to start
    from inference.spec import Spec

# Finish reasons. A back end gives "length" and "content_filter", but imported replies keep a server's own.
_CUT_OFF = re.compile(r"length|model_length|max_tokens|model_context_window_exceeded|repetition", re.I)
_FILTERED = re.compile(r"content_filter.*|refusal|safety|prohibited_content|recitation|blocklist", re.I)
# A short reply that only declines. "I cannot see a cup" is an answer, so the verbs are few.
_DECLINES = re.compile(
    r"\s*((I['’]m |I am )?sorry[,.]? (but )?)?I( can['’]t| cannot| won['’]t|(['’]m| am) (unable|not able) to)"
    r" (help|assist|comply|fulfil)[^{}\n]{0,200}\s*",
    re.I,
)


@dataclass(frozen=True)
class Request:
    """One user message: the images in order, then the text."""

    text: str
    images: Sequence[bytes] = ()  # PNG or JPEG files, such as `viver.images.image_store.Files`
    then: Sequence[str] = ()  # a continuation: the model's reply, the next message, and so on
    system: str = ""  # a system prompt
    labels: Sequence[str] = ()  # if given, words that go before each image
    wants_probability: bool = False  # of the verdict's token, as the reply's `score`
    stops_at_verdict: bool = False  # whether an engine may end the reply there

    @property
    def later_turns(self) -> list[tuple[str, str]]:
        """The continuation, with the role of each message."""
        return list(zip(cycle(("assistant", "user")), self.then))


@dataclass(frozen=True)
class Reply:
    """What a model said. `asdict(reply)` is JSON that Postgres can store, and `Reply(**stored)` reads it."""

    text: str = ""
    reasoning: str = ""  # thinking that the server gave apart from the text
    finish_reason: str = "stop"  # or "length", "content_filter", or whatever the server said
    refusal: str = ""
    input_tokens: int | None = None  # None if the server did not say
    output_tokens: int | None = None
    seconds: float = 0.0  # if several requests were answered together, an equal share of their time
    note: str = ""  # how the request departed from the spec, as when the model takes no temperature
    reduced_to: str = ""  # if an image was too large, the size at which each was sent: "800x600, 640x480"
    score: float | None = None  # the belief that the answer is true, if it was measured apart from the text
    calls: int = 1  # the replies that this one stands for

    def with_note(self, note: str) -> "Reply":
        return replace(self, note=f"{self.note} {note}".strip())

    @property
    def first_size_sent(self) -> tuple[int, int] | None:
        """Of the first image, if images were reduced. Boxes in pixels refer to it."""
        found = re.match(r"([1-9]\d{0,5})x([1-9]\d{0,5})", self.reduced_to, re.A)
        return (int(found[1]), int(found[2])) if found else None

    @property
    def is_filtered(self) -> bool:
        """Whether the service stopped the question or the reply because of its content."""
        return bool(_FILTERED.fullmatch(self.finish_reason))

    @property
    def is_refused(self) -> bool:
        """Whether the model or its service declined."""
        return self.is_filtered or bool(self.refusal or _DECLINES.fullmatch(self.text))

    @property
    def is_cut_off(self) -> bool:
        """Whether the reply ran into a limit on its length."""
        return bool(_CUT_OFF.fullmatch(self.finish_reason))

    @property
    def ended_early(self) -> bool:
        """Whether a limit or a filter ended the text, so that its last words may not be the model's last."""
        return self.is_cut_off or self.is_filtered

    @property
    def gap(self) -> Gap:
        """The cause to count if nothing usable could be read from this reply."""
        if self.is_refused:
            return Gap.REFUSED
        return Gap.CUT_OFF if self.is_cut_off else Gap.UNREADABLE


class Chat(ABC):
    """Made by `backends.connect`. Any number of threads may share one."""

    def __init__(self, spec: "Spec") -> None:
        self.spec = spec

    @abstractmethod
    def ask(self, requests: Sequence[Request]) -> list[Reply | Exception]:
        """An outcome for each request, in order, in the form that `JobKind.work_on_batch` returns.

        A refused, empty or cut-off reply is a `Reply`. A failed request is an exception, returned
        and not raised: `TryLater` if it may pass, `JobFailure` if no request can succeed (a wrong
        key or model, a missing extra), and `ViverError` if this one never will. Nothing is retried
        here. Give it `spec.batch_size` requests at a time, from `spec.threads` threads.
        """

    def prepare(self) -> None:  # noqa: B027
        """Load weights, if it has any. It raises `JobFailure` if they do not load."""

    def ask_one(self, request: Request) -> Reply:
        """Like `ask`, but a failure is raised, as `JobKind.work` wants."""
        [outcome] = self.ask([request])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
