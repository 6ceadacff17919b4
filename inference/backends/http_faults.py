"""What a server's error means for a job: try again, give up on the request, or give up altogether."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Self
from urllib.parse import quote

from inference.spec import Spec
from viver.errors import JobFailure, TryLater, ViverError
from viver.text import cleaned

LONGEST_WAIT_SECONDS = 3600


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


_UNSUPPORTED = _any_of(
    "unsupported|not support|unrecognized|unknown|unexpected|not permitted|not allowed|deprecated"
)
_WRONG_KEY = _any_of(r"(invalid|incorrect|valid)[ _]api[ _]key", r"api[ _]key[ _](is )?(not |in)valid")
_WRONG_MODEL = _any_of(
    r"model_not_found|(invalid|unknown|no such) model|not a valid model|is pinned to",
    r"model\b.{0,200}(does not exist|not found)",
)
# Gemini's passing rate limit also speaks of quota and billing, so those words prove nothing.
_NO_CREDIT = _any_of(
    "insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)",  # OpenAI
    "billing_hard_limit_reached",  # OpenAI's Images API
    "credit balance is too low|reached your specified .{0,20}usage limits",  # Anthropic
    "credits are depleted",  # Gemini
)
_DAILY_QUOTA = re.compile(r'"quotaId":\s*"[^"]{0,200}PerDay')  # Gemini
_TAKES_NO_IMAGES = _any_of(
    "image input is not supported",  # llama.cpp
    "missing data required for image input|does not support (multimodal|image input)",  # Ollama
    "is not a multimodal model|at most 0 image",  # vLLM
    "image_url is only supported by certain models",  # OpenAI
    "no endpoints found that support image input",  # OpenRouter
)
_REPLY_LIMIT = _any_of(
    r"max_(completion_)?tokens.{0,60}too large",  # OpenAI, SGLang
    r"cannot be greater than max_model_len",  # vLLM
    r"max_tokens: \d+ > \d+",  # Anthropic
)
_CONTEXT_LIMIT = _any_of("context[ _](length|size|window)", "prompt is too long")
_TOO_MANY_IMAGES = _any_of(r"at most \d+ image")  # vLLM
_TOO_LARGE = _any_of(
    r"image.{0,40}exceeds?\b|image_too_large",  # Anthropic, Azure, OpenRouter
    r"payload size exceeds",  # Gemini
)
_OVER_THE_RATE_ALONE = _any_of("request too large for")  # OpenAI: more tokens than a minute allows
_FILTERED = _any_of(
    r"\b(content_filter|content_policy_violation|moderation_blocked)\b",  # OpenAI, Azure
    r"invalid_prompt.{0,80}(flagged|safety)",  # OpenAI's reasoning models
    r"requires moderation|input was flagged",  # OpenRouter
    r"blocked by content filtering policy",  # Anthropic
)
_OUT_OF_TOKENS = _any_of("could not finish the message because max_tokens")  # OpenAI's reasoning models
_WAIT_IN_BODY = re.compile(
    r'(?:"retryDelay":\s*"|(?:retry|try again) (?:in|after) )'
    r"(?:(?P<minutes>\d{1,6})m(?=\d))?(?P<number>\d{1,9}(?:\.\d{1,12})?) ?(?P<unit>ms|s)",
    re.I,
)


def without_key(words: str, key: str) -> str:
    """A server's words without the key, whether it echoed it whole, escaped or partly masked."""
    if key:
        for form in (key, json.dumps(key)[1:-1], key.replace("/", "\\/"), quote(key, safe="")):
            words = words.replace(form, "[key]")
    # A partly masked key looks like sk-abc***xyz.
    return cleaned(re.sub(r"(?<![\w*-])[\w-]*+\*{3,}+[\w-]*+", "[key]", words[:100_000]))


@dataclass(frozen=True)
class Fault:
    """A server's reply that is an error."""

    status: int
    message: str
    code: str = ""  # the error's code and type
    wait: float | None = None  # the seconds that the server asks for
    is_daily_quota: bool = False

    @classmethod
    def read(cls, status: int, body: str, headers: Mapping[str, str]) -> Self:
        """Servers put their message under `error`, `detail` or `message`, or send plain text."""
        message = body
        code = ""
        with suppress(ValueError, AttributeError, IndexError, RecursionError):
            data = json.loads(body)
            if isinstance(data, list):  # as Gemini sends it
                data = data[0]
            error = data.get("error") or data.get("detail") or data
            if isinstance(error, dict):
                message = str(error.get("message") or error)
                code = f"{error.get('code') or ''} {error.get('type') or ''}"[:200]
            else:
                message = str(error)
        wait = _wait_in_headers(headers)
        if wait is None:
            wait = _wait_in_body(body)
        message = cleaned(" ".join(message.split()))[:500]
        return cls(status, message, code, wait, bool(_DAILY_QUOTA.search(body)))

    def rejects(self, parameter: str) -> bool:
        """Whether the server takes no such parameter, as reasoning models take no temperature."""
        return self._is_bad_request and parameter in self.message and self._says(_UNSUPPORTED)

    @property
    def is_about_logprobs(self) -> bool:
        """Whether the server will not give probabilities. OpenAI's reasoning models say so with a 403."""
        return self.status in (400, 403, 422) and "logprobs" in self.message.lower()

    @property
    def is_filtered(self) -> bool:
        """Whether a content filter stopped the prompt. That is the model's refusal, not a failure."""
        return self.status in (400, 403) and self._says(_FILTERED)

    @property
    def is_out_of_tokens(self) -> bool:
        """Whether the model used up the reply's tokens. That is a cut-off reply, not a failure."""
        return self.status == 400 and self._says(_OUT_OF_TOKENS)

    def as_error(self, spec: Spec, *, server: str, variable: str) -> ViverError | TryLater:
        said = f"{server} answered {self.status}: {self.message.rstrip('.') or 'no message'}."
        if advice := self._advice_for_the_job(spec, variable):
            return JobFailure(f"{said} {advice}")
        if self._says(_OVER_THE_RATE_ALONE):
            return ViverError(f"{said} Lower the model's max tokens or max side.")
        if self.status in (408, 409, 425, 429) or self.status >= 500:
            return TryLater(said, seconds=self.wait)
        return ViverError(f"{said} {self._advice_for_the_request()}".strip())

    def _advice_for_the_job(self, spec: Spec, variable: str) -> str:
        """What to change if no request can succeed until then, or "" if some can."""
        if self.status == 402 or self._says(_NO_CREDIT):
            return "The account needs more credit, or a higher spending limit."
        if self.is_daily_quota:
            return "The quota for the day is used up. Resume the job tomorrow, or raise the quota."
        if self._says(_TAKES_NO_IMAGES):
            return "Choose a model that reads images, or start its server with the model's vision part."
        if self.status in (401, 403) or (self._is_bad_request and self._says(_WRONG_KEY)):
            return f"Check the key in {variable}." if variable else "Name the variable that holds its key."
        if self.status in (404, 405) or (self._is_bad_request and self._says(_WRONG_MODEL)):
            return f'Check the model id, "{spec.model}", and the base URL, which usually ends in /v1.'
        if self.status < 400:
            return "Redirects are not followed: set the base URL to the final address."
        for option in spec.options:
            if self.rejects(option):
                return f'Remove or change the option "{option}".'
        # Where the limit is on question and reply together, shorter questions may still fit.
        if self._is_bad_request and self._says(_REPLY_LIMIT) and not self._says(_CONTEXT_LIMIT):
            return "Lower the model's max tokens."
        return ""

    def _advice_for_the_request(self) -> str:
        if self._says(_TOO_MANY_IMAGES):
            return "Start vLLM with --limit-mm-per-prompt '{\"image\": 8}'."
        if self._says(_CONTEXT_LIMIT):
            return "Lower the model's max tokens or max side, or give the server a longer context."
        if self.status == 413 or self._says(_TOO_LARGE):
            return "Lower the model's max side, max image bytes or max request bytes."
        return ""

    @property
    def _is_bad_request(self) -> bool:
        return self.status in (400, 422)

    def _says(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(f"{self.code} {self.message}"))


def _wait_in_headers(headers: Mapping[str, str]) -> float | None:
    """Retry-After holds seconds or a date; OpenAI and Azure add a header in milliseconds."""
    for name, read in (
        ("retry-after-ms", lambda value: float(value) / 1000),
        ("retry-after", float),
        ("retry-after", lambda value: parsedate_to_datetime(value).timestamp() - time.time()),
    ):
        with suppress(KeyError, ValueError, OverflowError):
            seconds = read(headers[name])
            if math.isfinite(seconds):
                return min(max(seconds, 0), LONGEST_WAIT_SECONDS)
    return None


def _wait_in_body(body: str) -> float | None:
    """Gemini gives its wait only here, in a sentence and again rounded down, so the longest counts."""
    waits = []
    for found in _WAIT_IN_BODY.finditer(body):
        seconds = float(found["number"])
        if found["unit"].lower() == "ms":
            seconds /= 1000
        waits.append(seconds + 60 * int(found["minutes"] or 0))
    return min(max(waits), LONGEST_WAIT_SECONDS) if waits else None
