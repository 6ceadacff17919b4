"""The memory and time that a training needs, by arithmetic.

Weights, the optimizer and a step's pixels are known, so a training that cannot hold those is refused.
Activations and speed are rough, and only warned of.
"""

import math
from typing import Any, NamedTuple

from typing_extensions import TypedDict

from training.config import Config

GB = 1e9
USUAL_REPLY_TOKENS = 400
ACTIVATIONS_A_LAYER = 17  # numbers that are kept for each token, in units of the model's width
VLLM_SEQUENCES = 16  # of the greatest length, for which vLLM gets room
VLLM_OWN_BYTES = 2 * GB
SHARE_OF_PEAK = 0.35  # of a device's speed at multiplying matrices, that a training reaches
SECONDS_A_TOKEN = 0.03  # of a batch of replies, at the least


class Shape(NamedTuple):
    """A model, and a usual sample as it reads one."""

    text_parameters: int
    vision_parameters: int
    adapter_parameters: int  # at rank 1
    width: int
    layers: int
    vocabulary: int
    cache_width: int  # of a layer's keys
    prompt_tokens: int
    patches: int
    pixel_bytes: int

    @property
    def parameters(self) -> int:
        return self.text_parameters + self.vision_parameters


class Devices(NamedTuple):
    name: str
    gpus: int
    memory: float  # of the smallest GPU, or else of the machine
    main_memory: float
    has_bfloat16: bool
    has_vllm: bool
    speed: float  # operations a second


class NeedsJson(TypedDict):
    device: str
    device_gb: float
    least_gb: float  # on each GPU, or in all on a CPU
    usual_gb: float
    hours: float
    vllm_memory: float | None  # vLLM's share of each GPU, if it is used
    refusal: str  # empty if it may start
    summary: str


def uses_vllm(config: Config, can: bool) -> bool:
    return can and not config.reuse if config.vllm is None else config.vllm


class _Memory:
    """Bytes on one device."""

    def __init__(self, config: Config, shape: Shape, devices: Devices) -> None:
        self.config = config
        self.shape = shape
        self.devices = devices
        self.number = 2 if config.uses_bfloat16(is_fast=devices.has_bfloat16) else 4
        self.weights = shape.parameters * (self.number if config.lora_rank else 4)
        self.has_vllm = bool(devices.gpus) and uses_vllm(config, devices.has_vllm)
        self.sharers = 1 if devices.gpus else config.processes  # processes on a CPU share its memory

    @property
    def _trained(self) -> int:
        if self.config.lora_rank:
            return self.config.lora_rank * self.shape.adapter_parameters
        return self.shape.parameters if self.config.train_vision else self.shape.text_parameters

    def _held(self, bytes_a_weight: int) -> float:
        """The weights, and so much more for each that is trained."""
        return (self.weights + bytes_a_weight * self._trained) / (
            self.config.processes if self.config.shard else 1
        )

    @property
    def _in_an_update(self) -> float:
        """A gradient, Adam's two moments, and all the step's pixels, which TRL keeps on the device."""
        pixels = self.config.prompts * self.config.rollouts * self.shape.pixel_bytes / self.config.processes
        return self._held(12) + pixels

    def vllm_bytes(self, sequences: int) -> float:
        tokens = self.config.max_prompt_tokens + self.config.max_reply_tokens
        cache = 2 * 2 * self.shape.layers * self.shape.cache_width * tokens * sequences
        return 2 * self.shape.parameters + cache + VLLM_OWN_BYTES

    @property
    def vllm_share(self) -> float | None:
        if not self.has_vllm:
            return self.config.vllm_memory
        wanted = min(self.vllm_bytes(VLLM_SEQUENCES), 0.9 * (self.devices.memory - self._held(8)))
        share = max(wanted, self.vllm_bytes(1)) / self.devices.memory
        return self.config.vllm_memory or min(0.99, math.ceil(100 * share) / 100)

    @property
    def least(self) -> float:
        """vLLM sleeps during an update, and there are no gradients while it is awake."""
        in_rollouts = self._held(8) + (self.vllm_share or 0) * self.devices.memory if self.has_vllm else 0
        return self.sharers * max(self._in_an_update, in_rollouts)

    @property
    def usual(self) -> float:
        config = self.config
        shape = self.shape
        a_token = (
            ACTIVATIONS_A_LAYER + shape.layers if config.save_memory else ACTIVATIONS_A_LAYER * shape.layers
        )
        prompts = math.ceil(config.micro_batch / config.rollouts) if config.reuse else config.micro_batch
        tokens = prompts * shape.prompt_tokens + config.micro_batch * config.max_reply_tokens
        activations = tokens * a_token * shape.width * self.number
        logits = 2 * 4 * config.micro_batch * config.max_reply_tokens * shape.vocabulary
        return max(self.least, self.sharers * (self._in_an_update + activations + logits))

    @property
    def problem(self) -> str:
        config = self.config
        devices = self.devices
        if devices.gpus and config.processes > devices.gpus:
            return f"processes is {config.processes}, and there are {devices.gpus} GPUs."
        if self.least > devices.memory:
            return f"It needs at least {_gb(self.least)}, and the {devices.name} has {_gb(devices.memory)}."
        if self.has_vllm and (self.vllm_share or 0) * devices.memory < self.vllm_bytes(1):
            return f"vLLM needs {_gb(self.vllm_bytes(1))}, which is more than vllm_memory gives it."
        if (loaded := config.processes * self.weights) > devices.main_memory:
            return (
                f"Each process first loads all the weights. That takes {_gb(loaded)} of main memory, and "
                f"there is {_gb(devices.main_memory)}."
            )
        return ""


def _gb(size: float) -> str:
    return f"{size / GB:,.1f} GB"


def _advice(config: Config, shape: Shape, devices: Devices) -> str:
    """The smallest of the usual changes with which it would fit."""
    adapter = {"lora_rank": 32, "shard": False, "train_vision": False, "vllm_memory": None}
    sharded = {"processes": devices.gpus, "shard": True, "vllm_memory": None}
    fewer = min(config.prompts, 16)
    changes: dict[str, dict[str, Any]] = {
        "leave vllm_memory out": {"vllm_memory": None},
        f"set processes = {devices.gpus} and shard = true": sharded if devices.gpus > 1 else {},
        "set lora_rank = 32": adapter,
        f"set lora_rank = 32, vllm = false and prompts = {fewer}": adapter
        | {"vllm": False, "prompts": fewer},
    }
    for words, change in changes.items():
        if not _Memory(config.model_copy(update=change), shape, devices).problem:
            return f"It would fit if you {words}."
    return "Choose a smaller base or another preset."


def _hours(config: Config, shape: Shape, devices: Devices, *, has_vllm: bool) -> float:
    reply = min(USUAL_REPLY_TOKENS, config.max_reply_tokens)
    readings = 1 if config.reuse else config.rollouts  # of a prompt
    text = 2 * shape.text_parameters * (readings * shape.prompt_tokens + config.rollouts * reply)
    vision = 2 * shape.vision_parameters * shape.patches * readings
    # One pass draws the replies, and one more trains. Going back costs two, or one with an adapter.
    passes = 2 + (1 if config.lora_rank else 2) + config.save_memory
    a_sample = text * passes + vision * (passes if config.train_vision else 1 if config.reuse else 2)
    tests = (1 + math.ceil(config.steps / config.test_every)) * config.held_out
    operations = config.steps * config.prompts * a_sample + tests * (
        text / config.rollouts + vision / readings
    )
    computing = operations / (SHARE_OF_PEAK * devices.speed * (config.processes if devices.gpus else 1))
    replies = config.prompts * config.rollouts / config.processes
    batches = config.steps * (1 if has_vllm else math.ceil(replies / config.replies_at_once))
    return (computing + batches * reply * SECONDS_A_TOKEN) / 3600


def estimate(config: Config, shape: Shape, devices: Devices) -> NeedsJson:
    memory = _Memory(config, shape, devices)
    hours = _hours(config, shape, devices, has_vllm=memory.has_vllm)
    refusal = (
        memory.problem and f"This training cannot fit. {memory.problem} {_advice(config, shape, devices)}"
    )
    time = f"{hours:,.0f} hours" if hours >= 2 else f"{max(2, 60 * hours):.0f} minutes"
    summary = (
        f"It should take about {_gb(memory.usual)} of the {devices.name}'s {_gb(devices.memory)}, and very "
        f"roughly {time}."
    )
    if memory.usual > devices.memory:
        summary += " It may run out of memory."
    return {
        "device": devices.name,
        "device_gb": devices.memory / GB,
        "least_gb": memory.least / GB,
        "usual_gb": memory.usual / GB,
        "hours": hours,
        "vllm_memory": memory.vllm_share,
        "refusal": refusal,
        "summary": refusal or summary,
    }
