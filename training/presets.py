"""The presets that fill in a training's settings. The defaults of `Config` are the paper's."""

from typing import Any, Literal

Preset = Literal["paper", "m1-joint", "m1-decoupled", "c1", "24gb", "cpu", "cpu-yes-no"]

# The settings that version 0.2 lacked, with the values that it trained with.
AS_IN_0_2 = {"train_vision": False, "weight_decay": 0.0, "clip_dual": 0.0}
AS_IN_0_2_ON_VERL = {"train_vision": True, "weight_decay": 0.01, "clip_dual": 10.0}

_M1 = {"base": "Qwen/Qwen3-VL-8B-Instruct"}

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "m1-joint": {**_M1, "reward": "joint"},
    "m1-decoupled": {**_M1, "reward": "decoupled", "prompts": 384, "mini_batch": 192},
    "c1": {"reward": "graded"},
    "24gb": {
        **AS_IN_0_2,
        "base": "Qwen/Qwen2.5-VL-3B-Instruct",
        "processor": {"max_pixels": 512 * 28 * 28},
        "lora_rank": 32,
        "prompts": 16,
        "mini_batch": 16,
        "micro_batch": 1,
        "learning_rate": 1e-5,
        "max_prompt_tokens": 3072,
        "max_reply_tokens": 512,
        "overlong_tokens": 128,
        "sampling_rounds": 3,
        "held_out": 200,
        "vllm": False,
    },
    "cpu": {
        **AS_IN_0_2,
        "base": "HuggingFaceTB/SmolVLM-256M-Instruct",
        "processor": {"do_image_splitting": False, "size": {"longest_edge": 512}},
        "lora_rank": 16,
        "steps": 20,
        "prompts": 4,
        "mini_batch": 4,
        "rollouts": 16,
        "micro_batch": 64,
        "learning_rate": 6e-5,
        "ramp_steps": 3,
        "momentum": 0.5,
        "schedule": "linear",
        "max_prompt_tokens": 1024,
        "max_reply_tokens": 32,
        "overlong_tokens": 4,
        "sampling_rounds": 2,
        "warmup_steps": 10,
        "warmup_rate": 1e-3,
        "held_out": 200,
        "test_every": 20,
        "save_every": 5,
        "save_memory": False,
        "reuse": True,
        "vllm": False,
    },
}
PRESETS["cpu-yes-no"] = PRESETS["cpu"] | {
    "reply_style": "yes-no",
    "steps": 50,
    "prompts": 8,
    "mini_batch": 8,
    "micro_batch": 128,
    "learning_rate": 2e-4,
    "temperature": 1.6,  # At 1, the model is so sure that most groups have only one answer.
    "max_reply_tokens": 4,
    "overlong_tokens": 0,
    "warmup_steps": 0,
    "test_every": 50,
    "save_every": 10,
}
PRESET_NAMES = {
    "paper": "The paper's",
    "m1-joint": "OmniVerifier-M1, joint",
    "m1-decoupled": "OmniVerifier-M1, decoupled",
    "c1": "OmniVerifier-C1, graded",
    "24gb": "One 24 GB GPU",
    "cpu": "CPU, half an hour",
    "cpu-yes-no": "CPU, answering yes or no",
}
