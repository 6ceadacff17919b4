"""OpenAI, Azure OpenAI and any other server that speaks Chat Completions."""

import base64
import json
import os
import re
import threading
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from inference.backends import http_faults
from inference.chat import Chat, Reply, Request
from inference.spec import Spec
from viver.errors import JobFailure, TryLater, ViverError
from viver.text import cleaned

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 10
LONGEST_PAUSE_SECONDS = 60
NO_TEMPERATURE = "The model takes no temperature, so its own applied."


def key_variable(spec: Spec) -> str:
    """Where the key is read from. OpenAI's goes to another server only if the spec names it."""
    is_openai = (spec.base_url or OPENAI_URL).rstrip("/") == OPENAI_URL
    return spec.api_key_env or ("OPENAI_API_KEY" if is_openai else "")


def _read_key(spec: Spec) -> str:
    name = key_variable(spec)
    key = os.environ.get(name, "").strip()
    if name and not key:
        raise JobFailure(
            f"The environment variable {name} is not set. Put the key in it wherever the model is asked: "
            "for a command in its shell, and for pages and background jobs before `viver serve` starts."
        )
    if not re.fullmatch(r"[!-~]*", key):
        raise JobFailure(f"The key in {name} contains a space or another character that no key has.")
    return key


class OpenAIChat(Chat):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._lock = threading.Lock()
        self._client: openai.OpenAI | None = None
        self._key = ""
        self._unsupported: frozenset[str] = frozenset()  # parameters that this server has refused

    def ask(self, requests: Sequence[Request]) -> list[Reply | Exception]:
        outcomes: list[Reply | Exception] = []
        for request in requests:
            try:
                outcomes.append(self._ask(request))
            except (ViverError, TryLater) as error:
                outcomes.append(error)
        return outcomes

    def _ask(self, request: Request) -> Reply:
        import openai

        client, body = self._connect(), self._body(request)
        started = time.monotonic()
        # No exception is chained: the client's own holds the server's words, which may echo the key.
        try:
            # `chat.completions.create` would walk every field of both bodies, on every request.
            raw = client.post("/chat/completions", body=body, cast_to=bytes, options=self._options())
        except openai.APITimeoutError:
            raise TryLater(f"{self._server} did not reply within {self.spec.timeout:g} s.") from None
        except openai.APIConnectionError as error:
            cause = self._safe(str(error.__cause__ or error)).rstrip(".")
            raise TryLater(f"Cannot reach {self._server}: {cause}. Is the server running?") from None
        except openai.APIStatusError as error:
            response = error.response
            fault = http_faults.Fault.read(response.status_code, self._safe(response.text), response.headers)
        else:
            return self._reply(raw, body, time.monotonic() - started)
        return self._after_fault(fault, request, body, time.monotonic() - started)

    def _after_fault(
        self, fault: http_faults.Fault, request: Request, body: dict[str, Any], seconds: float
    ) -> Reply:
        for name in ("temperature", "max_completion_tokens"):
            if name in body and fault.rejects(name):
                with self._lock:
                    self._unsupported |= {name}
                return self._ask(request)
        if fault.is_filtered:
            return Reply(finish_reason="content_filter", refusal=fault.message, seconds=seconds)
        error = fault.as_error(self.spec, server=self._server, variable=key_variable(self.spec))
        if isinstance(error, TryLater) and error.seconds:
            # Waiting here keeps the slot, so a rate limit slows the job down. Otherwise the next
            # item would take the slot at once, and the whole job would run into the same limit.
            pause = min(error.seconds, LONGEST_PAUSE_SECONDS)
            time.sleep(pause)
            error.seconds -= pause
        raise error

    @property
    def _server(self) -> str:
        return (self.spec.base_url or OPENAI_URL).partition("?")[0]

    def _connect(self) -> "openai.OpenAI":
        import openai

        with self._lock:
            if self._client is None:
                self._key = _read_key(self.spec)
                self._client = openai.OpenAI(
                    api_key=self._key or "unused",  # left empty, it would be read from the environment
                    base_url=self._server,
                    default_query=dict(parse_qsl(urlsplit(self.spec.base_url).query)),
                    timeout=openai.Timeout(
                        self.spec.timeout, connect=min(self.spec.timeout, CONNECT_SECONDS)
                    ),
                    max_retries=0,
                )
            return self._client

    def _options(self) -> "openai.RequestOptions":
        from openai import Omit

        headers: dict[str, str | Omit] = {"Authorization": f"Bearer {self._key}" if self._key else Omit()}
        if self._key and "api-version=" in self.spec.base_url:
            headers["api-key"] = self._key  # where Azure's versioned routes look for it
        if self._server.rstrip("/") != OPENAI_URL:
            headers |= {"OpenAI-Organization": Omit(), "OpenAI-Project": Omit()}
        return {"headers": headers, "follow_redirects": False}

    def _body(self, request: Request) -> dict[str, Any]:
        urls = (f"data:image/png;base64,{base64.b64encode(png).decode()}" for png in request.images)
        images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        content = [*images, {"type": "text", "text": request.text}] if images else request.text
        limit = "max_tokens" if "max_completion_tokens" in self._unsupported else "max_completion_tokens"
        body = {
            **self.spec.options,
            "model": self.spec.model,
            "messages": [{"role": "user", "content": content}],
            limit: self.spec.max_tokens,
        }
        if self.spec.temperature is not None and "temperature" not in self._unsupported:
            body["temperature"] = self.spec.temperature
        return body

    def _reply(self, raw: bytes, body: dict[str, Any], seconds: float) -> Reply:
        try:
            data = json.loads(raw.decode(errors="replace"), strict=False)
            choice, usage = data["choices"][0], data.get("usage") or {}
            message = choice["message"]
            reply = Reply(
                text=self._words(message.get("content")),
                reasoning=self._words(message.get("reasoning") or message.get("reasoning_content")),
                finish_reason=self._words(choice.get("finish_reason") or "stop")[:30],
                refusal=self._words(message.get("refusal")),
                input_tokens=_count(usage.get("prompt_tokens")),
                output_tokens=_count(usage.get("completion_tokens")),
                seconds=seconds,
                note=NO_TEMPERATURE
                if self.spec.temperature is not None and "temperature" not in body
                else "",
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            start = " ".join(self._safe(raw.decode(errors="replace")).split())[:200]
            raise TryLater(f"{self._server} sent something other than a chat completion: {start}") from None
        if reply.finish_reason in ("error", "abort"):
            raise TryLater(f"{self._server} gave up in the middle of its reply.")
        return reply

    def _words(self, content: Any) -> str:
        """A message's content, which is null, a string or, from some servers, a list of parts."""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        words = cleaned("" if content is None else content)
        # Local servers take short words for keys, and a reply may well contain those.
        return words.replace(self._key, "[key]") if len(self._key) >= 12 else words

    def _safe(self, words: str) -> str:
        return http_faults.without_key(words, self._key)


def _count(tokens: object) -> int | None:
    return tokens if type(tokens) is int and 0 <= tokens < 2**31 else None
