"""OpenAI, Azure OpenAI and any other server that speaks Chat Completions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from inference import verifier
from inference.backends import chat_body, completions
from inference.backends.http_faults import Fault
from inference.backends.server import Server
from inference.chat import Chat, Reply, Request
from inference.images import reducing
from inference.spec import Spec
from inference.verdicts import probability
from viver.errors import TryLater, ViverError

NO_TEMPERATURE = "The model takes no temperature, so its own applied."
NO_PROBABILITIES = (
    "The server gave no probabilities for the verdict, so there is no score. Score by samples instead."
)
# Local servers take short words for keys, and a reply may well contain those.
SHORTEST_HIDDEN_KEY = 12


class OpenAIChat(Chat):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._server = Server(spec)
        self._refused: set[str] = set()  # the parameters that this server has said it does not take
        # OpenAI's reasoning models refuse the older name, and say so. Ollama ignores the newer in silence.
        self._limit_names = ["max_tokens", "max_completion_tokens"]
        if self._server.is_openai or self._server.is_azure:
            self._limit_names.reverse()

    def ask(self, requests: Sequence[Request]) -> list[Reply | Exception]:
        outcomes: list[Reply | Exception] = []
        for request in requests:
            try:
                outcomes.append(self._ask(request))
            except (ViverError, TryLater) as error:
                outcomes.append(error)
        return outcomes

    def _ask(self, request: Request) -> Reply:
        settings = self._settings(request)
        max_bytes = completions.max_bytes(with_probabilities=request.wants_probability)
        images = reducing.Images(self.spec, request.images)
        with chat_body.write(settings, request, images.files()) as body:
            outcome, seconds = self._server.post("/chat/completions", body, max_bytes=max_bytes)
        if isinstance(outcome, Fault):
            if "logprobs" in settings and "logprobs" not in self.spec.options and outcome.is_about_logprobs:
                self._refused.add("logprobs")
                return self._ask(request)
            for name in ("temperature", self._limit_names[0]):
                if name in settings and outcome.rejects(name):
                    self._refused.add(name)
                    return self._ask(request)
            reply = self._reply_in_fault(outcome)
        else:
            reply = self._read(outcome, request)
        if self.spec.temperature is not None and "temperature" not in settings:
            reply = reply.with_note(NO_TEMPERATURE)
        if request.wants_probability and reply.score is None and self._has_verdict(reply):
            reply = reply.with_note(NO_PROBABILITIES)
        return replace(images.recorded_in(reply), seconds=seconds)

    def _has_verdict(self, reply: Reply) -> bool:
        return verifier.read(self.spec, reply, size=(1, 1)).answer is not None

    def _settings(self, request: Request) -> dict[str, Any]:
        preferred, other = self._limit_names
        limit = other if preferred in self._refused else preferred
        settings = {**self.spec.options, "model": self.spec.model, limit: self.spec.max_tokens}
        if self.spec.temperature is not None and "temperature" not in self._refused:
            settings["temperature"] = self.spec.temperature
        if request.wants_probability and "logprobs" not in self._refused:
            settings["logprobs"] = True
            settings.setdefault("top_logprobs", probability.ALTERNATIVES)
        elif "logprobs" not in settings:
            settings.pop("top_logprobs", None)  # a server refuses it by itself
        return settings

    def _reply_in_fault(self, fault: Fault) -> Reply:
        """Some services send a refusal or a cut-off reply as an error. Any other fault is raised."""
        if fault.is_filtered:
            return Reply(finish_reason="content_filter", refusal=fault.message)
        if fault.is_out_of_tokens:
            return Reply(finish_reason="length")
        raise self._server.error_for(fault)

    def _read(self, body: bytes, request: Request) -> Reply:
        try:
            reply = completions.read(
                body, score_as=self.spec.reply_style if request.wants_probability else None
            )
        except completions.NotACompletion:
            if fault := self._server.fault_in_success(body):
                return self._reply_in_fault(fault)
            raise self._server.unexpected(body, "a chat completion") from None
        if reply.finish_reason in ("error", "abort"):
            raise TryLater(f"{self._server.address} gave up in the middle of its reply.")
        return self._without_key(reply)

    def _without_key(self, reply: Reply) -> Reply:
        key = self._server.key
        if len(key) < SHORTEST_HIDDEN_KEY:
            return reply
        return replace(
            reply,
            text=reply.text.replace(key, "[key]"),
            reasoning=reply.reasoning.replace(key, "[key]"),
            refusal=reply.refusal.replace(key, "[key]"),
            finish_reason=reply.finish_reason.replace(key, "[key]"),
        )
