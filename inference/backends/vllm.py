"""vLLM's own engine, started by this process. For a running `vllm serve`, use the openai back end."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from inference.backends.local import NO_VERDICT_TOKEN, LocalChat, brief, messages
from inference.chat import Reply, Request
from inference.verdicts import probability
from inference.verdicts.parsing import ReplyStyle
from inference.verdicts.probability import Token
from inference.verifier import MAX_IMAGES
from viver.errors import JobFailure, TryLater, ViverError
from viver.home import Home
from viver.images import pixels
from viver.text import cleaned


def conversation(request: Request, reserved: Sequence[str]) -> list[dict[str, Any]]:
    images = [{"type": "image_pil", "image_pil": pixels.decode(file)} for file in request.images]
    return messages(request, images, reserved)


class VllmChat(LocalChat):
    extra = "vllm"
    packages = ("vllm",)

    def engine_arguments(self) -> dict[str, Any]:
        options = dict(self.spec.options)
        return {
            "model": Home.current().relocated(self.spec.model),
            "limit_mm_per_prompt": {"image": MAX_IMAGES, "video": 0},
            "mm_processor_kwargs": options.pop("processor", None),
            "tokenizer_revision": options.get("revision"),
            **options,
        }

    def load(self) -> Any:
        os.environ.setdefault("VLLM_LOGGING_STREAM", "ext://sys.stderr")  # stdout is for `--json`
        # A fork would copy this process's threads, locks and database connections into the engine.
        os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")
        from vllm import LLM
        from vllm.platforms import current_platform

        if current_platform.is_unspecified():  # vLLM itself says "Device string must not be empty"
            raise RuntimeError("it found no GPU. The transformers back end also runs on a CPU")
        return LLM(**self.engine_arguments())

    def generate(self, engine: Any, requests: Sequence[Request]) -> list[Reply | Exception]:
        from vllm.exceptions import VLLMClientError
        from vllm.v1.engine.exceptions import EngineDeadError

        reserved = engine.get_tokenizer().all_special_tokens
        conversations = [conversation(request, reserved) for request in requests]
        sampling = self._sampling(engine)
        if any(request.wants_probability for request in requests):
            sampling.logprobs = probability.ALTERNATIVES
        try:
            results = engine.chat(conversations, sampling, use_tqdm=False)
        except EngineDeadError:
            raise JobFailure(
                "vLLM's engine stopped; its own message is in the worker's log. If it ran out of memory, "
                "lower the model's concurrency or its max_model_len option."
            ) from None
        except (VLLMClientError, ValueError) as error:
            raise ViverError(f"vLLM refused the request: {brief(error)}.") from None
        return [_outcome(result, self.spec.reply_style) for result in results]

    def _sampling(self, engine: Any) -> Any:
        from vllm import SamplingParams

        if self.spec.temperature is not None:
            return SamplingParams(temperature=self.spec.temperature, max_tokens=self.spec.max_tokens)
        sampling = engine.get_default_sampling_params()
        sampling.max_tokens = self.spec.max_tokens
        return sampling


def _outcome(result: Any, style: ReplyStyle) -> Reply | Exception:
    output = result.outputs[0]
    if output.finish_reason in ("abort", "error"):
        return TryLater("vLLM gave up in the middle of its reply.")
    reply = Reply(
        text=cleaned(output.text),
        finish_reason=output.finish_reason,
        input_tokens=len(result.prompt_token_ids),
        output_tokens=len(output.token_ids),
    )
    if not output.logprobs:
        return reply
    score = _score(output, style)
    return reply.with_note(NO_VERDICT_TOKEN) if score is None else replace(reply, score=score)


def _score(output: Any, style: ReplyStyle) -> float | None:
    """`output.logprobs` has the likeliest tokens at each place, by id, with the one that was written."""
    written = [listed[token] for token, listed in zip(output.token_ids, output.logprobs, strict=True)]
    place = probability.verdict_place([entry.decoded_token or "" for entry in written], style)
    if place is None:
        return None
    listed = output.logprobs[place].values()
    return probability.of_true([Token(entry.decoded_token or "", entry.logprob) for entry in listed])
