"""A Hugging Face vision-language model, loaded into this process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from inference.backends.local import NO_VERDICT_TOKEN, LocalChat, brief, messages, stop_at_exit
from inference.chat import Reply, Request
from viver.errors import ViverError
from viver.home import Home
from viver.images import pixels
from viver.text import cleaned

if TYPE_CHECKING:  # it imports torch
    from inference.backends.verdict_watch import VerdictWatch


@dataclass
class Engine:
    processor: Any
    model: Any

    @cached_property
    def verdict_tokens(self) -> dict[int, bool]:
        from inference.backends import verdict_watch

        return verdict_watch.verdict_tokens(self.processor.tokenizer)


class TransformersChat(LocalChat):
    extra = "local"
    packages = ("torch", "torchvision", "transformers", "accelerate")

    def load(self) -> Engine:
        import torch
        from transformers import AutoModelForImageTextToText, AutoProcessor
        from transformers.utils import logging

        from inference.backends import image_features

        logging.disable_progress_bar()
        stop_at_exit()
        # Checkpoints are mostly bfloat16, which is several times slower than float32 on a CPU.
        dtype = "auto" if torch.accelerator.is_available() else "float32"
        options: dict[str, Any] = {"dtype": dtype, "device_map": "auto", **self.spec.options}
        source = {"revision": options.pop("revision", "main"), "trust_remote_code": False}
        place = Home.current().relocated(self.spec.model)
        processor = AutoProcessor.from_pretrained(place, **options.pop("processor", {}), **source)
        model = AutoModelForImageTextToText.from_pretrained(place, **options, **source)
        if not processor.chat_template:
            raise ValueError("it has no chat template. Choose an instruction-tuned checkpoint")
        processor.tokenizer.padding_side = "left"  # so that all replies start at the same place
        image_features.keep_recent(model)
        return Engine(processor, model)

    def generate(self, engine: Engine, requests: Sequence[Request]) -> list[Reply]:
        import torch

        from inference.backends.verdict_watch import VerdictWatch

        inputs = self._inputs(engine, requests)
        length = inputs["input_ids"].shape[1]
        context = getattr(engine.model.config.get_text_config(), "max_position_embeddings", None)
        room = self.spec.max_tokens
        if context is not None:
            room = min(room, context - length)
        # A long request must not shorten the other replies of its group. This error splits the group.
        least_room = self.spec.max_tokens if len(requests) > 1 else 1
        if room < least_room:
            raise ViverError(f"The request has {length:,} tokens, and the model reads at most {context:,}.")
        is_watched = any(request.wants_probability or request.stops_at_verdict for request in requests)
        meanings = engine.verdict_tokens if is_watched else {}
        tokenizer = engine.processor.tokenizer
        watch = VerdictWatch(tokenizer, meanings, self.spec.reply_style, requests, inputs["input_ids"])
        hook = engine.model.register_forward_hook(watch.note_logits)
        try:
            generated = engine.model.generate(
                **inputs.to(engine.model.device, dtype=engine.model.dtype),
                **self._sampling(),
                max_new_tokens=room,
                pad_token_id=tokenizer.pad_token_id,
                stopping_criteria=[watch.has_ended],
            )
        except torch.OutOfMemoryError:
            raise ViverError(
                "The device ran out of memory on this request alone. Lower the model's max tokens, "
                'or shrink its images with the "processor" option.'
            ) from None
        finally:
            hook.remove()
        outputs = generated[:, length:].tolist()
        input_counts = inputs["attention_mask"].sum(dim=1).tolist()
        return [_reply(engine, watch, row, outputs[row], input_counts[row]) for row in range(len(requests))]

    def _inputs(self, engine: Engine, requests: Sequence[Request]) -> Any:
        added = engine.processor.tokenizer.added_tokens_decoder.values()
        reserved = [token.content for token in added if token.special]

        def conversation(request: Request) -> list[dict[str, Any]]:
            images = [{"type": "image", "image": pixels.decode(file)} for file in request.images]
            return messages(request, images, reserved)

        try:
            return engine.processor.apply_chat_template(
                [conversation(request) for request in requests],
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
                processor_kwargs={"padding": True},
            )
        except ValueError as error:
            raise ViverError(f"The model's processor refused the request: {brief(error)}.") from None

    def _sampling(self) -> dict[str, Any]:
        if self.spec.temperature is None:
            return {}
        if self.spec.temperature == 0:
            return {"do_sample": False}
        # Some checkpoints ship a top_k of 1, under which sampling would still be greedy.
        return {"do_sample": True, "temperature": self.spec.temperature, "top_k": 0, "top_p": 1.0}


def _reply(engine: Engine, watch: "VerdictWatch", row: int, tokens: list[int], input_tokens: int) -> Reply:
    """`tokens` run on, with padding, until the longest reply of the group has ended."""
    stops = engine.model.generation_config.eos_token_id
    if not isinstance(stops, list):
        stops = [stops]
    tokens = tokens[: watch.stopped_after.get(row)]
    end = next((place for place, token in enumerate(tokens) if token in stops), None)
    reply = Reply(
        text=cleaned(engine.processor.tokenizer.decode(tokens[:end], skip_special_tokens=True)),
        finish_reason="length" if end is None and row not in watch.stopped_after else "stop",
        input_tokens=input_tokens,
        output_tokens=len(tokens) if end is None else end + 1,
    )
    if not watch.requests[row].wants_probability:
        return reply
    score = watch.score(row, tokens[:end])
    return reply.with_note(NO_VERDICT_TOKEN) if score is None else replace(reply, score=score)
