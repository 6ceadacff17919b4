"""The model in training, and samples in the form that it reads."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from inference.backends.local import brief, escaped
from training.config import Config
from training.data.examples import Example
from training.engine import image_cache, sizing
from training.trainings.engine_folder import Folder
from viver.errors import ViverError
from viver.home import Home


class Policy:
    def __init__(self, config: Config, folder: Folder, cache: Path) -> None:
        self.config = config
        self.folder = folder
        self.bfloat16 = config.uses_bfloat16(is_fast=sizing.has_bfloat16())
        # Weights that are trained stay in float32: in bfloat16, a step of 1e-6 rounds to nothing.
        dtype = torch.bfloat16 if self.bfloat16 and config.lora_rank else torch.float32
        # An adapter's checkpoint is loaded later, by the trainer.
        checkpoint = None if config.lora_rank else folder.checkpoint()
        base = Home.current().relocated(config.base)
        weights = checkpoint or base
        try:
            self.processor: Any = AutoProcessor.from_pretrained(
                base, **config.processor, trust_remote_code=False
            )
            self.model: Any = AutoModelForImageTextToText.from_pretrained(
                weights, dtype=dtype, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            raise ViverError(f'Cannot load "{config.base}" as a vision model: {brief(error)}.') from error
        if not self.processor.chat_template:
            raise ViverError(f'"{config.base}" has no chat template. Choose an instruction-tuned checkpoint.')
        self.tokenizer = self.processor.tokenizer
        self.tokenizer.padding_side = "left"
        self.reserved = [
            token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special
        ]
        opening = self.processor.apply_chat_template(self.message("", []), add_generation_prompt=True)
        # Some chat templates write the start of the reply themselves.
        self.opening = "<think>" if opening.rstrip().endswith("<think>") else ""
        self.model.get_encoder(modality="image").requires_grad_(config.train_vision)
        if config.reuse:
            image_cache.cache_image_features(self.model, cache)
        if config.lora_rank:
            self.model = get_peft_model(self.model, self._lora())

    def _lora(self) -> LoraConfig:
        text_modules = set(self.model.get_decoder().modules())
        layers = [
            name
            for name, module in self.model.named_modules()
            if module in text_modules and isinstance(module, torch.nn.Linear)
        ]
        return LoraConfig(
            r=self.config.lora_rank, lora_alpha=2 * self.config.lora_rank, target_modules=layers
        )

    def message(self, text: str, pictures: Sequence[Image.Image | None]) -> list[dict[str, Any]]:
        parts: list[dict[str, Any]] = []
        for picture in pictures:
            parts.append({"type": "image", "image": picture} if picture else {"type": "image"})
        parts.append({"type": "text", "text": escaped(text, self.reserved)})
        return [{"role": "user", "content": parts}]

    def messages(self, examples: Sequence[Example]) -> list[list[dict[str, Any]]]:
        return [self.message(example.text, self.pictures(example)) for example in examples]

    def pictures(self, example: Example) -> list[Image.Image]:
        return [Image.open(self.folder.image(digest)).convert("RGB") for digest in example.images]

    def prompt(self, example: Example) -> list[dict[str, Any]]:
        """As TRL takes it, with the images apart."""
        return self.message(example.text, [None] * len(example.images))

    def inputs(self, messages: Sequence[list[dict[str, Any]]]) -> Any:
        return self.processor.apply_chat_template(
            list(messages),
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"padding": True},
        )

    def _token_count(self, pictures: Sequence[Image.Image]) -> int:
        """The length of a prompt that has these pictures and no text."""
        return int(self.inputs([self.message("", pictures)])["input_ids"].shape[1])

    def that_fit(self, examples: Sequence[Example]) -> list[Example]:
        """Those within `max_prompt_tokens`. Only one image of each size goes through the processor."""
        template_tokens = self._token_count([])

        @cache
        def image_tokens(size: tuple[int, int]) -> float:
            try:
                return self._token_count([Image.new("RGB", size)]) - template_tokens
            except ValueError:  # a shape that the processor refuses
                return float("inf")

        def length(example: Example) -> float:
            sizes = (Image.open(self.folder.image(digest)).size for digest in example.images)
            text_tokens = len(self.tokenizer.encode(example.text))
            return template_tokens + text_tokens + sum(image_tokens(size) for size in sizes)

        return [example for example in examples if length(example) <= self.config.max_prompt_tokens]

    def decode(self, ids: Sequence[int]) -> str:
        return self.opening + str(self.tokenizer.decode(ids, skip_special_tokens=True))

    def save(self, place: Path) -> None:
        """A standard Hugging Face folder, with the adapter merged in."""
        model = self.model if torch.cuda.is_available() else self.model.float()
        model = model.merge_and_unload() if self.config.lora_rank else model
        model.config.get_text_config().use_cache = True
        model.save_pretrained(place)
        self.processor.save_pretrained(place)
