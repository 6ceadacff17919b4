"""What the back ends that load weights share: one loaded model a process, and batches that split."""

import gc
import json
import logging
import re
import threading
import time
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, ClassVar

from inference.chat import Chat, Reply, Request
from viver.errors import JobFailure, TryLater, ViverError
from viver.text import cleaned

log = logging.getLogger(__name__)
_lock = threading.Lock()  # engines are not safe for threads, and two models may not fit the device
_loaded: dict[str, Any] = {}  # at most one engine, under the settings that it was loaded with


def escaped(text: str, reserved: Iterable[str]) -> str:
    """`text` with a space inside each reserved token, so that `<image>` is words and not an image."""
    tokens = sorted((token for token in reserved if len(token) > 1 and token in text), key=len, reverse=True)
    if not tokens:
        return text
    return re.sub("|".join(map(re.escape, tokens)), lambda found: f"{found[0][0]} {found[0][1:]}", text)


def brief(error: BaseException) -> str:
    """A library's message on one line, without the pages of advice that may follow."""
    return cleaned(" ".join(str(error).split()))[:400].rstrip(".") or type(error).__name__


def unload() -> None:
    """Free the device."""
    with _lock:
        _unload()


def retire(seconds: float) -> None:
    """Wait for the batch in hand and let no other start, in a process that is about to end."""
    _lock.acquire(timeout=seconds)


def _unload() -> None:
    if _loaded:
        import torch

        _loaded.clear()
        gc.collect()
        torch.cuda.empty_cache()


class LocalChat(Chat):
    extra: ClassVar[str]  # what to install
    packages: ClassVar[tuple[str, ...]]  # what that brings

    @abstractmethod
    def load(self) -> Any:
        """The engine. It may depend on the spec's `model` and `options` and on nothing else."""

    @abstractmethod
    def generate(self, engine: Any, requests: Sequence[Request]) -> Sequence[Reply | Exception]:
        """Outcomes for one batch. A `ViverError` says that one of the requests can never succeed."""

    def ask(self, requests: Sequence[Request]) -> list[Reply | Exception]:
        with _lock:
            try:
                return self._ask(self._engine(), requests) if requests else []
            except JobFailure as error:
                failure = JobFailure(str(error))  # without the traceback, which holds on to the engine
            _unload()
            return [failure] * len(requests)

    def _engine(self) -> Any:
        key = json.dumps([self.spec.backend, self.spec.model, self.spec.options], sort_keys=True)
        if key not in _loaded:
            if missing := [name for name in self.packages if find_spec(name) is None]:
                raise JobFailure(
                    f"The {self.spec.backend} back end needs {missing[0]}, which comes with the extra "
                    f"viver[{self.extra}]. In Viver's source folder, run: pip install '.[{self.extra}]'"
                )
            _unload()
            try:
                _loaded[key] = self.load()
            except Exception as error:  # whatever the library raises, no request can succeed
                log.info("Loading %s failed", self.spec.model, exc_info=error)
                raise JobFailure(
                    f'Cannot load "{self.spec.model}" with {self.spec.backend}: {brief(error)}.'
                ) from None
        return _loaded[key]

    def _ask(self, engine: Any, requests: Sequence[Request]) -> list[Reply | Exception]:
        started = time.monotonic()
        try:
            outcomes = self.generate(engine, requests)
        except JobFailure:
            raise
        except ViverError as error:
            failure: Exception = ViverError(str(error))
        except Exception as error:
            log.info("A batch of %d failed", len(requests), exc_info=error)
            failure = TryLater(f"{self.spec.backend} failed: {brief(error)}.")
        else:
            seconds = (time.monotonic() - started) / len(requests)
            return [replace(o, seconds=seconds) if isinstance(o, Reply) else o for o in outcomes]
        if len(requests) == 1:
            return [failure]
        # The batch was too large for the device, or one request spoiled it. Halving cures both.
        half = len(requests) // 2
        return self._ask(engine, requests[:half]) + self._ask(engine, requests[half:])
