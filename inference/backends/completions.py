"""Reading the body of a chat completion, with the ways in which services depart from OpenAI's."""

import json
import math
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from inference.backends.server import token_count
from inference.chat import Reply
from inference.verdicts import probability
from inference.verdicts.parsing import ReplyStyle
from inference.verdicts.probability import Token
from viver.text import cleaned

MAX_BYTES = 8_000_000  # of a body. No more of it is read.
MAX_BYTES_WITH_PROBABILITIES = 40_000_000  # each token then takes about a kilobyte
MAX_CHARACTERS = 500_000  # of a reply's text, and again of its reasoning
TOO_LONG = f"The reply passed {MAX_CHARACTERS:,} characters or {MAX_BYTES // 10**6} MB, and was cut there."
MAX_FINISH_REASON = 30


class NotACompletion(Exception):
    """The body is something else, such as a proxy's page."""


def max_bytes(*, with_probabilities: bool) -> int:
    return MAX_BYTES_WITH_PROBABILITIES if with_probabilities else MAX_BYTES


def read(body: bytes, *, score_as: ReplyStyle | None = None) -> Reply:
    """The reply in a body, which has been cut short if it is longer than `max_bytes`.

    With `score_as`, it gets the score of its verdict in that style, if the body has the probabilities.
    """
    is_partial = len(body) > max_bytes(with_probabilities=score_as is not None)
    try:
        if is_partial:
            data = from_json(body.decode(errors="ignore"), allow_partial="trailing-strings")
        else:
            data = json.loads(body.decode(errors="replace"), strict=False)
        reply = _reply(data)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NotACompletion from None
    if is_partial or max(len(reply.text), len(reply.reasoning)) > MAX_CHARACTERS:
        text = reply.text[:MAX_CHARACTERS]
        reasoning = reply.reasoning[:MAX_CHARACTERS]
        return replace(reply, text=text, reasoning=reasoning, finish_reason="length", note=TOO_LONG)
    return replace(reply, score=_score(data["choices"][0], score_as)) if score_as else reply


def _score(choice: dict[str, Any], style: ReplyStyle) -> float | None:
    """Probabilities in a shape that is not OpenAI's are as good as none, and leave the verdict standing."""
    try:
        written = choice["logprobs"]["content"]
        place = probability.verdict_place([entry["token"] for entry in written], style)
        if place is None:
            return None
        chosen = written[place]
        entries = chosen.get("top_logprobs") or []
        if all(entry["token"] != chosen["token"] for entry in entries):
            entries = [chosen, *entries]
        score = probability.of_true([Token(entry["token"], float(entry["logprob"])) for entry in entries])
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return None
    return score if score is not None and math.isfinite(score) else None


def _reply(data: dict[str, Any]) -> Reply:
    choice = data["choices"][0]
    usage = data.get("usage") or {}
    message = choice.get("message") or {}
    content = message.get("content")
    reply = Reply(
        text=_words(content),
        reasoning=_words(message.get("reasoning") or message.get("reasoning_content") or _thinking(content)),
        finish_reason=_words(choice.get("finish_reason") or "stop"),
        refusal=_words(message.get("refusal"))[:MAX_CHARACTERS],
        input_tokens=token_count(usage.get("prompt_tokens")),
        output_tokens=_billed_output(usage),
    )
    if reply.is_filtered:
        cause = reply.finish_reason.partition(":")[2].strip()  # Gemini writes "content_filter: CAUSE"
        return replace(reply, finish_reason="content_filter", refusal=reply.refusal or cause[:200])
    if reply.is_cut_off and reply.finish_reason != "repetition":
        return replace(reply, finish_reason="length")
    if "message" not in choice:
        raise ValueError("Only a reply that was stopped may lack its message.")
    return replace(reply, finish_reason=reply.finish_reason[:MAX_FINISH_REASON])


def _words(content: Any) -> str:
    """A message's content, which is null, a string or, from some servers, a list of parts."""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return cleaned("" if content is None else content)


def _thinking(content: Any) -> str:
    """Mistral gives reasoning as parts of the content."""
    if not isinstance(content, list):
        return ""
    return "".join(_words(part.get("thinking")) for part in content if part.get("type") == "thinking")


def _billed_output(usage: dict[str, Any]) -> int | None:
    """Gemini bills thinking as output, but counts it only in the total."""
    written = token_count(usage.get("completion_tokens"))
    prompt = token_count(usage.get("prompt_tokens"))
    total = token_count(usage.get("total_tokens"))
    if prompt is None or total is None or total < prompt:
        return written
    return max(written or 0, total - prompt)
