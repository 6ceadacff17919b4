"""Making vLLM read the prompt that is trained on, token for token.

TRL gives vLLM token ids whose image placeholders are expanded already, and vLLM expands them again. It
also sizes images by the checkpoint's own processor.
"""

from collections.abc import Sequence
from typing import Any

from training.engine.policy import Policy
from viver.errors import ViverError


def unexpanded(policy: Policy, message: list[dict[str, Any]]) -> list[int]:
    """The prompt's tokens, with one placeholder for each image."""
    text = policy.processor.apply_chat_template(message, add_generation_prompt=True, tokenize=False)
    start = policy.tokenizer.bos_token
    return list(policy.tokenizer.encode(text, add_special_tokens=not (start and text.startswith(start))))


class CheckedEngine:
    """Stands between TRL and vLLM's `LLM`. Set `expected` to the prompts' tokens before each `generate`."""

    def __init__(self, engine: Any, processor_options: dict[str, Any]) -> None:
        self.engine = engine
        self.processor_options = processor_options
        self.expected: Sequence[Sequence[int]] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self.engine, name)

    def generate(self, prompts: list[dict[str, Any]], **options: Any) -> Any:
        sized = [prompt | {"mm_processor_kwargs": self.processor_options} for prompt in prompts]
        outputs = self.engine.generate(sized, **options)
        for output, tokens in zip(outputs, self.expected, strict=True):
            if list(output.prompt_token_ids) != list(tokens):
                raise ViverError(
                    f"vLLM read a prompt as other tokens than the model is trained on "
                    f"({len(output.prompt_token_ids):,} against {len(tokens):,}). Set vllm = false."
                )
        return outputs
