"""All that Viver knows about a model. It holds no secret, so a run records it whole."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, Literal, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import ConfigDict, Field, JsonValue, model_validator

from inference import abilities
from inference.abilities import Ability
from inference.verdicts import wording
from inference.verdicts.boxes import BoxScale
from inference.verdicts.parsing import ReplyStyle
from viver import text
from viver.errors import ViverError, did_you_mean
from viver.schemas import Body, parse

Backend = Literal["openai", "transformers", "vllm", "diffusers"]
ScoreMethod = Literal["none", "logprobs", "samples", "checklist"]

CHAT_BACKENDS = ("openai", "transformers", "vllm")
DEFAULT_CONCURRENCY = {"openai": 8, "transformers": 4, "vllm": 64, "diffusers": 1}
# The options that each local back end takes. None makes a worker run code, as `trust_remote_code` would.
LOCAL_OPTIONS = {
    "transformers": ("attn_implementation", "device_map", "dtype", "processor", "revision"),
    "vllm": (
        "dtype",
        "enforce_eager",
        "gpu_memory_utilization",
        "max_model_len",
        "processor",
        "quantization",
        "revision",
        "tensor_parallel_size",
    ),
    "diffusers": (
        "dtype",
        "guidance_scale",
        "negative_prompt",
        "num_inference_steps",
        "offload",
        "resolution",
        "revision",
        "true_cfg_scale",
    ),
}
SEGMENTER_OPTIONS = ("device", "dtype", "revision")
IMAGE_LIMITS = ("max_side", "max_image_bytes", "max_request_bytes")
# Settings that version 0.2 did not have.
_ADDED_SETTINGS = (*IMAGE_LIMITS, "template", "system_prompt", "score", "score_samples", "threshold")
_RESERVED_CHAT_FIELDS = (
    "model",
    "messages",
    "n",
    "stream",
    "temperature",
    "max_tokens",
    "max_completion_tokens",
)
_RESERVED_IMAGE_FIELDS = ("model", "prompt", "image", "images", "mask", "n", "size", "stream")
_RESERVED_VARIABLES = re.compile(r"VIVER_\w*|DATABASE_URL|CELERY_BROKER_URL")


class Spec(Body):
    """A model's settings. `model_dump()` gives them as JSON, and `Spec.of` takes that back."""

    model_config = ConfigDict(frozen=True)

    backend: Backend = Field(description="How the model is reached.")
    model: str = Field(description="The server's name for the model, a Hugging Face id or a folder.")
    can: list[Ability] = Field(
        [], description="A verifier needs chat. With none chosen, Viver guesses from the id."
    )
    base_url: str = Field("", description="The server's address, usually ending in /v1. Empty means OpenAI.")
    api_key_env: str = Field(
        "", description="The name of the environment variable that holds the key, if the server needs one."
    )
    reply_style: ReplyStyle = Field("json", description="yes-no suits small models that write no JSON.")
    think: bool = Field(False, description="Tell it to reason inside think tags, as trained verifiers do.")
    template: str = Field("", description='Other words to ask in, around {prompt} or {question}, or "plain".')
    system_prompt: str = Field("", description="Sent before each question about a sample.")
    score: ScoreMethod = Field(
        "none", description="How each verdict also gets a grade from 0 to 1. Accuracy needs none."
    )
    score_samples: int = Field(5, ge=2, le=100, description="How many replies a score from samples takes.")
    threshold: float | None = Field(
        None, ge=0, le=1, description="A score from here up means true, whatever the model wrote."
    )
    box_scale: BoxScale = Field("pixels", description="The units and order of the boxes that it writes.")
    temperature: float | None = Field(0.0, ge=0, le=2, description="Without one, the model's own applies.")
    max_tokens: int = Field(4096, ge=1, le=1_000_000, description="The longest reply, reasoning included.")
    concurrency: int | None = Field(
        None, ge=1, le=1024, description="Requests in flight, or the size of a local model's batch."
    )
    timeout: float = Field(300.0, gt=0, le=3600, description="Seconds for a server's whole reply.")
    max_side: int | None = Field(
        None, ge=32, le=100_000, description="Pixels on an image's longer side. Empty means no limit."
    )
    max_image_bytes: int | None = Field(
        None, ge=10_000, le=2**31, description="The largest image file that it takes, before base64."
    )
    max_request_bytes: int | None = Field(
        None, ge=10_000, le=2**31, description="The most for all image files of a request, before base64."
    )
    input_price: float | None = Field(None, ge=0, le=1e6, description="Dollars a million input tokens.")
    output_price: float | None = Field(None, ge=0, le=1e6, description="Dollars a million output tokens.")
    options: dict[str, JsonValue] = Field({}, description="More request fields, or a local engine's options.")

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """A checked spec, or a `ViverError` that names the setting to change."""
        return parse(cls, dict(settings))

    def changed(self, **settings: Any) -> Self:
        return self.of(self.model_dump() | settings)

    def settings_without(self, names: Collection[str]) -> dict[str, Any]:
        """The other settings, to compare or to hash.

        A newer setting is left out while it has its default, so that hashes stored without it still match.
        """
        unset = {name for name in _ADDED_SETTINGS if getattr(self, name) == Spec.model_fields[name].default}
        return self.model_dump(exclude={*names, *unset})

    @property
    def abilities(self) -> frozenset[Ability]:
        if self.can:
            return frozenset(self.can)
        return abilities.guess(self.backend, self.model)

    def require(self, ability: Ability) -> None:
        """Refuse a model that lacks the ability, and say what it does instead."""
        if ability in self.abilities:
            return
        if self.can_paint and ability in abilities.PAINTING:
            does = f"is set up to {' and '.join(abilities.in_order(self.abilities))}"
        elif self.can_paint:
            does = "makes images"
        elif self.can_chat:
            does = "answers questions"
        else:
            does = "segments"
        advice = ""
        if any(ability in group for group in abilities.GROUPS[self.backend]):
            advice = f", or if it can, say so with `viver model set NAME --can {ability}`"
        raise ViverError(
            f"{self.model} {does} and cannot {abilities.WORDS[ability]}. Choose another model{advice}."
        )

    @property
    def can_paint(self) -> bool:
        return self.abilities <= abilities.PAINTING

    @property
    def can_chat(self) -> bool:
        """Whether it answers questions, and so can verify and judge."""
        return "chat" in self.abilities

    @property
    def is_local(self) -> bool:
        """Whether the weights load into the process that asks, which the web process never is."""
        return self.backend != "openai"

    @property
    def endpoint(self) -> tuple[str, str, str, str]:
        """Which model is reached, where, and with whose key. The other settings say how it is asked."""
        return (self.backend, self.model, self.base_url, self.api_key_env)

    @property
    def queue(self) -> str:
        """The queue of a job that asks this model."""
        return "gpu" if self.is_local else "cpu"

    @property
    def in_flight(self) -> int:
        """How many requests the model is given at once."""
        return self.concurrency or DEFAULT_CONCURRENCY[self.backend]

    @property
    def threads(self) -> int:
        """A job's `threads`: a server gets single requests side by side, an engine one group at a time."""
        return 1 if self.is_local else self.in_flight

    @property
    def batch_size(self) -> int:
        """A job's `batch_size`."""
        return self.in_flight if self.is_local else 1

    @property
    def limit(self) -> int | None:
        """A job's `limit`: all workers share a server, but each has an engine of its own."""
        return None if self.is_local else self.in_flight

    def cost(self, input_tokens: int | None, output_tokens: int | None) -> float | None:
        """Dollars, or None if a price or a count is unknown. A cost that is shown is `costs.of_call`'s."""
        if self.input_price is None or self.output_price is None:
            return None
        if input_tokens is None or output_tokens is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not text.checked(self.model, "The model id", limit=500).strip():
            raise ViverError("The model id is empty.")
        if self.is_local and (self.base_url or self.api_key_env):
            raise ViverError(
                f"The {self.backend} back end loads weights itself, so it takes no base URL or key. "
                "For a server, use the openai back end."
            )
        if self.base_url:
            _check_address(self.base_url)
        if self.api_key_env:
            _check_variable(self.api_key_env)
        abilities.check(self.backend, self.abilities)
        _check_options(self)
        _check_wording(self)
        return self


def _check_wording(spec: Spec) -> None:
    text.checked(spec.system_prompt, "The system prompt", limit=wording.MAX_CHARACTERS)
    wording.check(text.checked(spec.template, "The template", limit=wording.MAX_CHARACTERS))
    if spec.template == wording.PLAIN and spec.reply_style != "yes-no":
        raise ViverError("The plain template asks for yes or no. Set `reply_style` to yes-no.")


def _check_address(url: str) -> None:
    """No message repeats the address, which may hold the very secret that it is refused for."""
    malformed = ViverError("The base URL must look like https://HOST/v1 or http://HOST:PORT/v1.")
    try:
        parts = urlsplit(url)
        port = parts.port
        host = (parts.hostname or "").encode("idna")
    except ValueError:
        raise malformed from None
    if parts.scheme not in ("http", "https") or port == 0 or not host:
        raise malformed
    if not re.fullmatch(r"[!-~]{1,500}", url) or "#" in url:
        raise malformed
    query = parse_qsl(parts.query, keep_blank_values=True)
    if "@" in parts.netloc or any(key != "api-version" for key, _ in query):
        raise ViverError(
            "The base URL is stored and shown, so it may hold no login and no query but api-version. "
            "Put the key in an environment variable and give that variable's name."
        )
    if parts.path.rstrip("/").endswith("/chat/completions"):
        raise ViverError("Leave /chat/completions off the end of the base URL.")


def _check_variable(name: str) -> None:
    # Capitals only, and no long run of them, so that a key pasted here by mistake is not stored.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,99}", name) or re.search(r"[A-Z0-9]{24}", name):
        raise ViverError(
            "Give the name of the environment variable that holds the key, in capitals, "
            "such as OPENAI_API_KEY. Never give the key itself."
        )
    if _RESERVED_VARIABLES.fullmatch(name):
        raise ViverError(f"{name} is reserved for Viver's own settings. Keep the key in another variable.")


def _check_options(spec: Spec) -> None:
    try:
        written = json.dumps(spec.options, ensure_ascii=False, allow_nan=False)
    except ValueError:
        raise ViverError("An option is not a finite number.") from None
    # JSON escapes the null character, which Postgres cannot store. Unescaped, it is found and refused.
    text.checked(written.replace("\\u0000", "\0"), "The text of the options", limit=4000)
    if re.search(r'"(api[-_]?key|authorization|token|trust_remote_code)":', written, re.I):
        raise ViverError("Options are stored and shown: they may hold no key, and cannot trust remote code.")
    if spec.is_local:
        _check_local_options(spec)
    else:
        _check_request_fields(spec)
    if spec.can_paint:
        _check_painting(spec.options)


def _check_local_options(spec: Spec) -> None:
    known = SEGMENTER_OPTIONS if "segment" in spec.abilities else LOCAL_OPTIONS[spec.backend]
    for name in spec.options:
        if name not in known:
            hint = did_you_mean(name, known)
            if not hint:
                hint = f" It takes: {', '.join(known)}."
            raise ViverError(f'The {spec.backend} back end has no option "{name}".{hint}')
    if not isinstance(spec.options.get("processor", {}), dict):
        raise ViverError('The option "processor" must be an object, such as {"max_pixels": 1000000}.')


def _check_request_fields(spec: Spec) -> None:
    """A server's options are sent as fields of each request."""
    reserved = _RESERVED_CHAT_FIELDS if spec.can_chat else _RESERVED_IMAGE_FIELDS
    for name in spec.options:
        if name in reserved:
            raise ViverError(f'Viver sets "{name}" itself, so it cannot be an option.')


def read_size(words: object) -> tuple[int, int] | None:
    """`1536x1024` as (1536, 1024)."""
    found = re.fullmatch(r"([1-9]\d{0,4})\s*[x×]\s*([1-9]\d{0,4})", str(words).strip(), re.I | re.A)
    return (int(found[1]), int(found[2])) if found else None


def _check_painting(options: dict[str, JsonValue]) -> None:
    sizes = options.get("sizes", "any")
    is_list_of_sizes = isinstance(sizes, list) and sizes and all(read_size(size) for size in sizes)
    if sizes != "any" and not is_list_of_sizes:
        raise ViverError('The option "sizes" must be "any" or a list, such as ["1024x1024", "1536x1024"].')
    for name, least, most in (("resolution", 32, 4096), ("num_inference_steps", 1, 1000)):
        number = options.get(name, least)
        if type(number) is not int or not least <= number <= most:
            raise ViverError(f'The option "{name}" must be a whole number from {least} to {most:,}.')
