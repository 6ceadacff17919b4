"""A training run's settings."""

import re
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from inference.spec import Spec
from inference.verdicts import wording
from training.presets import AS_IN_0_2, AS_IN_0_2_ON_VERL, PRESETS, Preset
from viver import text
from viver.errors import ViverError
from viver.schemas import Body, parse


class Generate(Body):
    """Pairs that are drawn and frozen as a release before the run."""

    generator: str
    pairs: int = Field(ge=2, le=100_000)
    difficulty: str = "medium"
    variant: str = ""
    seed: int = Field(0, ge=0, lt=2**53)


class Config(Body):
    name: str = Field(description="The result is registered under this name.")
    preset: Preset = "paper"
    base: str = Field("Qwen/Qwen2.5-VL-7B-Instruct", description="A Hugging Face id, or a folder.")
    processor: dict[str, JsonValue] = Field(
        {"min_pixels": 262_144, "max_pixels": 4_194_304}, description="Options that size the images."
    )

    releases: list[str] = Field([], max_length=50, description="To train on.")
    generate: list[Generate] = Field([], max_length=16, description="More to train on, made first.")
    mix: dict[str, float] = Field({}, description="A weight for each task to use. Empty uses all, by size.")
    held_out: int = Field(500, ge=2, le=100_000, description="Samples that are kept out of training.")
    test_on: list[str] = Field([], max_length=50, description="Releases to test on, in place of those.")
    allow_overlap: bool | list[str] = Field(
        False, description="The evaluation releases that may share images with the data, or true for all."
    )
    shuffle_labels: bool = Field(False, description="A control, in which there is nothing to learn.")

    steps: int = Field(100, ge=1, le=100_000, description="Rounds of rollouts.")
    prompts: int = Field(256, ge=1, le=8192, description="Samples in a step.")
    mini_batch: int = Field(128, ge=1, le=8192, description="Samples in one update of the weights.")
    rollouts: int = Field(5, ge=2, le=64, description="Replies to each sample.")
    micro_batch: int = Field(2, ge=1, le=1024, description="Replies in one pass on one device.")
    learning_rate: float = Field(1e-6, gt=0, le=0.1)
    schedule: Literal["constant", "linear", "cosine"] = "constant"
    ramp_steps: int = Field(0, ge=0, le=10_000, description="Over which the learning rate first rises.")
    momentum: float = Field(0.9, ge=0, lt=1, description="Adam's first beta.")
    weight_decay: float = Field(0.01, ge=0, le=1)
    clip_low: float = Field(0.2, gt=0, lt=1)
    clip_high: float = Field(0.28, gt=0, le=10)
    clip_dual: float = Field(
        3.0, ge=0, le=100, description="The most that a bad reply's ratio counts. 0 is off."
    )
    temperature: float = Field(1.0, gt=0, le=2)
    max_prompt_tokens: int = Field(6143, ge=16, le=1_000_000, description="Longer samples are left out.")
    max_reply_tokens: int = Field(2048, ge=4, le=100_000)
    overlong_tokens: int = Field(0, ge=0, description="A reply is punished over this many last tokens.")
    sampling_rounds: int = Field(1, ge=1, le=20, description="Tries to fill a step with mixed groups.")
    reward: Literal["verdict", "joint", "decoupled", "graded"] = Field(
        "verdict", description="The paper's, one of M1's two for boxes, or C1's for checklists."
    )
    reply_style: Literal["json", "yes-no"] = Field(
        "json", description="yes-no asks for one word, in the plain wording and with no thinking."
    )
    region_reward: float = Field(0.0, ge=0, le=1, description="Added for a box on the error. 0 is off.")
    warmup_steps: int = Field(0, ge=0, le=1000, description="Supervised steps that teach the format alone.")
    warmup_rate: float = Field(5e-4, gt=0, le=0.1)
    lora_rank: int = Field(0, ge=0, le=1024, description="0 trains the weights themselves.")
    train_vision: bool = Field(True, description="The vision encoder's too. An adapter never covers it.")
    seed: int = Field(0, ge=0, lt=2**31)

    processes: int = Field(1, ge=1, le=16, description="One for each GPU.")
    shard: bool = Field(False, description="Split the weights over the GPUs, with FSDP.")
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    vllm: bool | None = Field(None, description="For rollouts. By default, where it and a GPU are present.")
    vllm_memory: float | None = Field(
        None, gt=0, lt=1, description="vLLM's share of each GPU. By default, what the model needs."
    )
    save_memory: bool = Field(True, description="Compute activations again in place of keeping them.")
    reuse: bool = Field(False, description="Read each image and prompt once. For the SmolVLM family.")
    test_every: int = Field(20, ge=1, description="Steps between answers to the held-out samples.")
    save_every: int = Field(10, ge=1, description="Steps between checkpoints.")

    engine: Literal["trl", "verl"] = Field("trl", description="verl writes files for many nodes.")
    ray: str = Field("", description="The address of the Ray dashboard that gets verl's job.")
    shared_folder: str = Field("", description="One that the worker and every node see under this path.")
    nodes: int = Field(1, ge=1, le=1024)

    @classmethod
    def of(cls, given: object) -> Self:
        """What is not given comes from the preset."""
        if not isinstance(given, dict):
            return parse(cls, given)
        preset = PRESETS.get(str(given.get("preset", "paper")), {})
        # Some defaults follow from other settings, so that changing only those gives a valid config.
        prompts = given.get("prompts")
        is_one_update = "mini_batch" in preset and preset["mini_batch"] == preset["prompts"]
        mini_batch = preset.get("mini_batch", cls.model_fields["mini_batch"].default)
        if type(prompts) is int and (is_one_update or prompts % mini_batch):
            preset = preset | {"mini_batch": prompts}
        max_reply_tokens = given.get("max_reply_tokens")
        if type(max_reply_tokens) is int and preset.get("overlong_tokens"):
            preset = preset | {"overlong_tokens": max_reply_tokens // 4}
        chosen = preset | given
        if chosen.get("engine") == "verl":
            preset = preset | {"train_vision": True}
        elif chosen.get("lora_rank") or chosen.get("reuse"):
            preset = preset | {"train_vision": False}
        return parse(cls, preset | given)

    @classmethod
    def stored(cls, settings: dict[str, Any]) -> Self:
        """A training keeps the settings that it began with, whatever its preset has become."""
        if "train_vision" in settings:
            return cls(**settings)
        earlier: dict[str, Any] = (
            AS_IN_0_2_ON_VERL if settings["engine"] == "verl" else AS_IN_0_2
        ) | settings
        if settings["processor"]:
            earlier["vllm"] = False
        return cls(**earlier)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in self.name, *self.releases, *self.test_on, *self.exempt_releases:
            text.checked(name, "A name", limit=80)
        text.checked(self.ray + self.shared_folder, "The cluster's address and folder", limit=1_000)
        self._check_engine()
        self.spec(self.base)
        for task in self.mix:  # `starting.start` looks them up, as the engine has no database
            text.checked(task, "A task in mix", limit=200)
        if any(weight <= 0 for weight in self.mix.values()):
            raise ViverError("A weight in mix must be above 0. Leave out the tasks that you do not want.")
        if self.overlong_tokens >= self.max_reply_tokens:
            raise ViverError("overlong_tokens must be below max_reply_tokens.")
        if 0 < self.clip_dual <= 1 + self.clip_high:
            raise ViverError("clip_dual must be above 1 + clip_high, or 0.")
        if self.reward != "verdict" and self.region_reward:
            raise ViverError('region_reward goes only with reward = "verdict".')
        if self.reply_style == "yes-no" and (self.reward != "verdict" or self.region_reward):
            raise ViverError('One word has no box or checklist. Those rewards need reply_style = "json".')
        if self.reply_style == "yes-no" and self.warmup_steps:
            raise ViverError('reply_style = "yes-no" has no format to teach. Set warmup_steps = 0.')
        if self.reward == "graded" and self.warmup_steps:
            raise ViverError(
                'The warm-up teaches thinking, which reward = "graded" has not. Set warmup_steps = 0.'
            )
        _require_multiple("prompts", self.prompts, "mini_batch", self.mini_batch)
        _require_multiple("prompts", self.prompts, "processes", self.processes)
        _require_multiple(
            "mini_batch × rollouts",
            self.mini_batch * self.rollouts,
            "micro_batch × processes",
            self.micro_batch * self.processes,
        )
        return self

    def _check_engine(self) -> None:
        is_verl = self.engine == "verl"
        if self.reuse and (self.save_memory or self.vllm or self.processes > 1):
            raise ViverError("reuse works in one process, without save_memory or vllm.")
        if self.train_vision and (self.lora_rank or self.reuse):
            raise ViverError("train_vision works without lora_rank and reuse.")
        if is_verl and not self.train_vision:
            raise ViverError("verl cannot freeze the vision encoder. Leave train_vision out.")
        if self.shard and (self.lora_rank or self.warmup_steps):
            raise ViverError("shard works without lora_rank and warmup_steps.")
        if not is_verl and (self.ray or self.nodes > 1):
            raise ViverError('ray and nodes need engine = "verl".')
        if is_verl and (self.lora_rank or self.warmup_steps):
            raise ViverError("verl is set up to train all weights, without lora_rank or warmup_steps.")
        if is_verl and self.schedule == "linear":
            raise ViverError("verl has no linear schedule.")
        if self.ray and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", self.ray):
            raise ViverError("ray must look like http://HOST:8265.")
        if self.ray and not self.shared_folder.startswith("/"):
            raise ViverError("ray needs shared_folder, as an absolute path.")

    def memory_advice(self) -> str:
        """The settings to change after a run has run out of memory."""
        ways = []
        if self.micro_batch > 1:
            ways.append(f"lower micro_batch from {self.micro_batch}")
        if not self.save_memory and not self.reuse:
            ways.append("set save_memory = true")
        if not self.lora_rank:
            ways.append("set lora_rank = 32")
            if self.processes > 1 and not self.shard:
                ways.append("set shard = true")
        ways.append("lower max_reply_tokens or max_prompt_tokens")
        return f"Start again, and {', or '.join(ways)}."

    def uses_bfloat16(self, *, is_fast: bool) -> bool:
        """`is_fast` says whether the device has instructions for it."""
        return is_fast if self.precision == "auto" else self.precision == "bfloat16"

    @property
    def exempt_releases(self) -> list[str]:
        """Those that `allow_overlap` names."""
        return self.allow_overlap if isinstance(self.allow_overlap, list) else []

    @property
    def thinks(self) -> bool:
        return self.reward != "graded" and self.reply_style == "json"

    @property
    def replies_at_once(self) -> int:
        """Generating a reply needs no gradients, so more replies fit in memory than in a training pass."""
        return 8 * self.micro_batch

    @property
    def updates(self) -> int:
        """How often the weights are updated in one step."""
        return self.prompts // self.mini_batch

    def spec(self, model: str) -> Spec:
        """How the model is asked, both in training and once it is registered."""
        one_word = {"template": wording.PLAIN, "reply_style": "yes-no", "score": "logprobs"}
        return Spec.of(
            {
                **(one_word if self.reply_style == "yes-no" else {}),
                "backend": "transformers",
                "model": model,
                "can": ["chat"],
                "think": self.thinks,
                "box_scale": "0-1000",
                "max_tokens": self.max_reply_tokens,
                "options": {"processor": self.processor} if self.processor else {},
            }
        )


def _require_multiple(whole_name: str, whole: int, part_name: str, part: int) -> None:
    if whole % part:
        raise ViverError(f"{whole_name} ({whole}) must be a multiple of {part_name} ({part}).")
