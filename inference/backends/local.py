"""What the back ends that load weights share: keeping one model loaded, and halving groups that fail."""

import atexit
import gc
import json
import logging
import re
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, ClassVar, NoReturn

from inference.chat import Chat, Reply, Request
from inference.images import reducing
from inference.spec import Spec
from viver.errors import JobFailure, TryLater, ViverError
from viver.text import cleaned

EXIT_SECONDS = 10
NO_VERDICT_TOKEN = "No single token of the reply is its verdict, so it has no score."

log = logging.getLogger(__name__)


def escaped(text: str, reserved: Iterable[str]) -> str:
    """`text` with a space inside each reserved token, so that `<image>` is words and not an image."""
    tokens = [token for token in reserved if len(token) > 1 and token in text]
    if not tokens:
        return text
    longest_first = sorted(tokens, key=len, reverse=True)
    pattern = "|".join(re.escape(token) for token in longest_first)
    return re.sub(pattern, lambda match: f"{match[0][0]} {match[0][1:]}", text)


def messages(request: Request, images: Sequence[Any], reserved: Sequence[str]) -> list[dict[str, Any]]:
    """The request as a conversation. `images` are its first parts, in the engine's own form."""

    def text_part(words: str) -> dict[str, str]:
        return {"type": "text", "text": escaped(words, reserved)}

    shown = list(images)
    if request.labels:
        shown = [
            part
            for label, image in zip(request.labels, images, strict=True)
            for part in (text_part(label), image)
        ]
    conversation = [{"role": "user", "content": [*shown, text_part(request.text)]}]
    if request.system:
        conversation.insert(0, {"role": "system", "content": [text_part(request.system)]})
    for role, words in request.later_turns:
        conversation.append({"role": role, "content": [text_part(words)]})
    return conversation


def brief(error: BaseException) -> str:
    """A library's message on one line, without the pages of advice that may follow."""
    return cleaned(" ".join(str(error).split()))[:400].rstrip(".") or type(error).__name__


def require(packages: Iterable[str], extra: str, what: str) -> None:
    if missing := [name for name in packages if find_spec(name) is None]:
        raise JobFailure(
            f"{what} needs {missing[0]}, which comes with the extra viver[{extra}]. "
            f"In Viver's source folder, run: pip install '.[{extra}]'"
        )


class Slot:
    """Keeps at most one engine loaded, and knows its settings. Hold `lock` to use the engine."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._loaded: dict[str, Any] = {}

    @staticmethod
    def _key(spec: Spec) -> str:
        return json.dumps([spec.backend, spec.model, spec.options], sort_keys=True)

    def peek(self, spec: Spec) -> Any:
        """The engine of this spec, or None if it is not loaded."""
        return self._loaded.get(self._key(spec))

    def engine(self, spec: Spec, load: Callable[[], Any], *, packages: Iterable[str], extra: str) -> Any:
        """The engine of this spec, in place of any other. `load` needs `packages`, from `extra`."""
        key = self._key(spec)
        if key not in self._loaded:
            require(packages, extra, f"The {spec.backend} back end")
            self.empty()
            try:
                self._loaded[key] = load()
            except Exception as error:  # whatever the library raises, no request can succeed
                log.info("Loading %s failed", spec.model, exc_info=error)
                raise JobFailure(f'Cannot load "{spec.model}" with {spec.backend}: {brief(error)}.') from None
        return self._loaded[key]

    def empty(self) -> None:
        if self._loaded:
            import torch

            self._loaded.clear()
            gc.collect()
            torch.cuda.empty_cache()


# Chat and diffusion models share this slot. An engine is not safe for threads, and two may not fit in memory.
LARGE = Slot()


def unload() -> None:
    """Free the device."""
    with LARGE.lock:
        LARGE.empty()


def stop_at_exit() -> None:
    """Python aborts if it ends while a thread is inside torch, as one is after Ctrl-C."""
    atexit.unregister(_stop_torch)
    atexit.register(_stop_torch)


def _stop_torch() -> None:
    from torch.nn.modules.module import register_module_forward_pre_hook

    def stop(*arguments: object) -> NoReturn:
        raise JobFailure("The process is ending.")

    register_module_forward_pre_hook(stop)
    LARGE.lock.acquire(timeout=EXIT_SECONDS)  # waits for the running call, and lets no other start


class LocalChat(Chat):
    """The base of the chat back ends that load weights into this process."""

    extra: ClassVar[str]  # the extra of Viver's package that installs the back end
    packages: ClassVar[tuple[str, ...]]  # the packages that it needs from that extra

    @abstractmethod
    def load(self) -> Any:
        """The engine. It may depend on the spec's `model` and `options` and on nothing else."""

    @abstractmethod
    def generate(self, engine: Any, requests: Sequence[Request]) -> Sequence[Reply | Exception]:
        """An outcome for each request. Raise `ViverError` if one of them can never succeed."""

    def ask(self, requests: Sequence[Request]) -> list[Reply | Exception]:
        if not requests:
            return []
        with LARGE.lock:
            try:
                return self._ask(self._engine(), requests)
            except JobFailure as error:
                failure = JobFailure(str(error))  # without the traceback, which holds on to the engine
            LARGE.empty()
            return [failure] * len(requests)

    def prepare(self) -> None:
        with LARGE.lock:
            self._engine()

    def _engine(self) -> Any:
        return LARGE.engine(self.spec, self.load, packages=self.packages, extra=self.extra)

    def _ask(self, engine: Any, requests: Sequence[Request]) -> list[Reply | Exception]:
        started = time.monotonic()
        try:
            images = [reducing.Images(self.spec, request.images) for request in requests]
            fitted = [
                replace(request, images=list(sent.files()))
                for request, sent in zip(requests, images, strict=True)
            ]
            outcomes = self.generate(engine, fitted)
        except JobFailure:
            raise
        except ViverError as error:
            failure: Exception = ViverError(str(error))
        except Exception as error:
            log.info("A batch of %d failed", len(requests), exc_info=error)
            failure = TryLater(f"{self.spec.backend} failed: {brief(error)}.")
        else:
            seconds = (time.monotonic() - started) / len(requests)
            return [
                replace(sent.recorded_in(outcome), seconds=seconds) if isinstance(outcome, Reply) else outcome
                for outcome, sent in zip(outcomes, images, strict=True)
            ]
        if len(requests) == 1:
            return [failure]
        # The group was too large for the device, or one request made it fail. Halving it cures both.
        half = len(requests) // 2
        return self._ask(engine, requests[:half]) + self._ask(engine, requests[half:])
