"""The settings that a provider's name stands for. They are copied into a model, and the name is not kept."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from viver.errors import ViverError

ProviderName = Literal[
    "openai",
    "azure",
    "gemini",
    "anthropic",
    "mistral",
    "openrouter",
    "ollama",
    "llama.cpp",
    "vllm",
    "sglang",
    "transformers",
]
FILLED_IN = ("base_url", "api_key_env", "max_side", "max_image_bytes", "max_request_bytes", "concurrency")


@dataclass(frozen=True)
class Provider:
    title: str
    base_url: str
    api_key_env: str = ""
    max_side: int | None = None
    max_image_bytes: int | None = None
    max_request_bytes: int | None = None
    concurrency: int | None = None


# Services count an image after base64, which adds a third. So each limit is a little under three
# quarters of the published one, and leaves room for the question.
PROVIDERS: dict[ProviderName, Provider] = {
    "openai": Provider("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", max_request_bytes=37_000_000),
    "azure": Provider("Azure OpenAI", "", "AZURE_OPENAI_API_KEY", max_image_bytes=15_000_000),
    "gemini": Provider(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        max_request_bytes=14_500_000,
    ),
    "anthropic": Provider(
        "Anthropic",
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        max_side=8000,
        max_image_bytes=3_750_000,
        max_request_bytes=23_500_000,
    ),
    "mistral": Provider(
        "Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", max_side=10_000, max_image_bytes=7_500_000
    ),
    # It passes a request on to any of the others, so it gets the strictest of their limits.
    "openrouter": Provider(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        max_side=8000,
        max_image_bytes=3_750_000,
        max_request_bytes=14_500_000,
    ),
    # Requests that a server only queues would spend their time-out waiting.
    "ollama": Provider("Ollama", "http://127.0.0.1:11434/v1", concurrency=1),
    "llama.cpp": Provider("llama.cpp", "http://127.0.0.1:8080/v1", concurrency=4),
    "vllm": Provider("vllm serve", "http://127.0.0.1:8000/v1", concurrency=32),
    "sglang": Provider("SGLang", "http://127.0.0.1:30000/v1", concurrency=32),
    "transformers": Provider("transformers serve", "http://127.0.0.1:8000/v1", concurrency=1),
}

# A verifier to try Viver with. It downloads 1 GB, and runs on a CPU.
SMALL_VERIFIER_NAME = "smolvlm"
SMALL_VERIFIER: dict[str, Any] = {
    "backend": "transformers",
    "model": "HuggingFaceTB/SmolVLM-500M-Instruct",
    "template": "plain",
    "reply_style": "yes-no",
    "score": "logprobs",
    "max_tokens": 16,
    "options": {"processor": {"do_image_splitting": False}},
}


def filled_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with their `provider` replaced by what it stands for. Those that are given stay."""
    given = dict(settings)
    name = given.pop("provider", None)
    if name is None:
        return given
    provider = PROVIDERS[name]
    if given.get("backend", "openai") != "openai":
        raise ViverError(f"{provider.title} is a server, so its back end is openai, not {given['backend']}.")
    defaults = {name: value for name, value in asdict(provider).items() if name in FILLED_IN}
    filled = {"backend": "openai"} | defaults | given
    if not filled["base_url"]:  # an empty address means OpenAI, which must not get another's key
        example = provider.base_url or "https://RESOURCE.openai.azure.com/openai/v1"
        raise ViverError(f"{provider.title} needs a base URL, such as {example}.")
    return filled
