"""A folder from which verl trains with nothing of Viver's installed."""

import inspect
import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from inference.verdicts import boxes, parsing, thinking
from training import rewards
from training.config import Config
from training.data.examples import Example, ExampleSampler
from viver import text

VERSION = "0.9.1"
ROWS_AT_ONCE = 64
VLLM_MEMORY = 0.6  # the authors' share
NO_DUAL_CLIP = 1000.0  # verl cannot turn it off, and no ratio gets this far
HERE = "${oc.env:VIVER_EXPORT}"
SCRIPT = f"""\
#!/bin/sh
# Needs verl[fsdp,vllm]=={VERSION}. Arguments override the config, as in: sh run.sh trainer.nnodes=2
VIVER_EXPORT=$(cd "$(dirname "$0")" && pwd)
export VIVER_EXPORT
exec python3 -m verl.trainer.main_ppo --config-path "$VIVER_EXPORT" --config-name config "$@"
"""
SCHEMA = pa.schema(
    {
        "data_source": pa.string(),
        "prompt": pa.list_(pa.struct({"role": pa.string(), "content": pa.string()})),
        "images": pa.list_(pa.struct({"bytes": pa.binary()})),
        "reward_model": pa.struct({"style": pa.string(), "ground_truth": pa.string()}),
        "extra_info": pa.struct(
            {
                "index": pa.int64(),
                "key": pa.string(),
                "regions": pa.string(),
                "region_reward": pa.float64(),
                "goal": pa.string(),
                "score": pa.float64(),
                "thinks": pa.bool_(),
                "style": pa.string(),
            }
        ),
    }
)
# verl's placeholders, and the spelling of most models' own.
RESERVED = re.compile(r"<(?=(?:image|video|audio)>|\|\w+\|>)")


def write(
    folder: Path,
    config: Config,
    train: Sequence[Example],
    held: Sequence[Example],
    read: Callable[[str], bytes],
) -> None:
    """verl cannot weight tasks, so with a `mix` the samples are written as the sampler would draw them."""
    folder.mkdir(parents=True, exist_ok=True)
    if config.mix or len(train) < config.prompts:
        count = min(len(train), config.steps * config.prompts)
        count = max(count, config.prompts)  # verl needs enough samples for one step.
        train = list(islice(ExampleSampler(train, config.mix).stream(config.seed), count))
    for name, examples in ("train", train), ("test", held):
        rows = (_row(config, index, example, read) for index, example in enumerate(examples))
        _parquet(folder / f"{name}.parquet", rows)
    (folder / "reward.py").write_text(reward_source(), encoding="utf-8")
    (folder / "config.yaml").write_text(
        yaml.safe_dump(settings(config, len(train)), sort_keys=False), encoding="utf-8"
    )
    (folder / "run.sh").write_text(SCRIPT, encoding="utf-8")


def _row(config: Config, index: int, example: Example, read: Callable[[str], bytes]) -> dict[str, Any]:
    extra = {
        "index": index,
        "key": example.key,
        "regions": json.dumps(example.regions),
        "region_reward": config.region_reward,
        "goal": example.goal,
        "score": example.score,
        "thinks": config.thinks,
        "style": config.reply_style,
    }
    return {
        "data_source": example.task,
        "prompt": [
            {"role": "user", "content": "<image>" * len(example.images) + RESERVED.sub("< ", example.text)}
        ],
        "images": [{"bytes": read(digest)} for digest in example.images],
        "reward_model": {"style": "rule", "ground_truth": json.dumps(example.answer)},
        "extra_info": extra,
    }


def _parquet(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    stream = iter(rows)
    with pq.ParquetWriter(path, SCHEMA) as writer:
        while chunk := list(islice(stream, ROWS_AT_ONCE)):
            writer.write_table(pa.Table.from_pylist(chunk, SCHEMA))


def reward_source() -> str:
    """Viver's own parser and reward, joined into one file."""
    cleaning = f"import re\n\nUNSTORABLE = {text.UNSTORABLE!r}\n\n\n{inspect.getsource(text.cleaned)}"
    modules = [inspect.getsource(module) for module in (boxes, thinking, parsing, rewards)]
    joined = "\n\n".join([cleaning, *modules])
    return re.sub(r"^from (?:viver|inference)\..*\n", "", joined, flags=re.M)


def settings(config: Config, samples: int) -> dict[str, Any]:
    optimizer = {
        "lr": config.learning_rate,
        "lr_scheduler_type": config.schedule,
        "lr_warmup_steps": config.ramp_steps,
        "weight_decay": config.weight_decay,
        "betas": [config.momentum, 0.999],
    }
    actor = {
        "optim": optimizer,
        "ppo_mini_batch_size": config.mini_batch,
        "ppo_micro_batch_size_per_gpu": config.micro_batch,
        "clip_ratio_low": config.clip_low,
        "clip_ratio_high": config.clip_high,
        "clip_ratio_c": config.clip_dual or NO_DUAL_CLIP,
        "loss_agg_mode": "token-mean",
        "use_kl_loss": False,
        "checkpoint": {"save_contents": ["model", "optimizer", "extra", "hf_model"]},
    }
    rollout = {
        "name": "vllm",
        "n": config.rollouts,
        "temperature": config.temperature,
        "tensor_model_parallel_size": 1,
        "gpu_memory_utilization": config.vllm_memory or VLLM_MEMORY,
        "max_model_len": config.max_prompt_tokens + config.max_reply_tokens,
        "log_prob_micro_batch_size_per_gpu": config.micro_batch,
    }
    overlong = {
        "enable": config.overlong_tokens > 0,
        "len": config.overlong_tokens,
        "penalty_factor": 1.0,
        "log": True,
    }
    steps_per_epoch = samples // config.prompts
    epochs = math.ceil(config.steps / steps_per_epoch) * config.sampling_rounds + 1
    return {
        "hydra": {"searchpath": ["pkg://verl.trainer.config"]},
        "defaults": ["ppo_trainer", "_self_"],
        "data": {
            "train_files": f"{HERE}/train.parquet",
            "val_files": f"{HERE}/test.parquet",
            "train_batch_size": config.prompts,
            "max_prompt_length": config.max_prompt_tokens,
            "max_response_length": config.max_reply_tokens,
            "filter_overlong_prompts": True,
            "mm_processor_kwargs": config.processor,
            "seed": config.seed,
        },
        "actor_rollout_ref": {
            "model": {"path": config.base, "enable_gradient_checkpointing": config.save_memory},
            "actor": actor,
            "rollout": rollout,
        },
        "algorithm": {
            "adv_estimator": "grpo",
            "use_kl_in_reward": False,
            "filter_groups": {"enable": config.sampling_rounds > 1, "metric": "score"},
        },
        "reward": {
            "custom_reward_function": {"path": f"{HERE}/reward.py", "name": "compute_score"},
            "reward_manager": {"name": "dapo"},
            "reward_kwargs": {"overlong_buffer_cfg": overlong, "max_resp_len": config.max_reply_tokens},
        },
        "trainer": {
            "project_name": "viver",
            "experiment_name": config.name,
            "logger": ["console"],
            "nnodes": config.nodes,
            "n_gpus_per_node": config.processes,
            "total_training_steps": config.steps,
            "total_epochs": epochs,
            "test_freq": config.test_every,
            "save_freq": config.save_every,
            "max_actor_ckpt_to_keep": 2,
            "default_local_dir": f"{HERE}/checkpoints",
        },
    }
