"""A config in TRL's terms."""

from typing import Any

import torch
from trl import GRPOConfig

from training.engine import sizing
from training.engine.policy import Policy
from training.trainings import needs
from viver.errors import ViverError


def shared(policy: Policy) -> dict[str, Any]:
    return {
        "output_dir": str(policy.folder.checkpoints),
        "seed": policy.config.seed,
        "bf16": policy.bfloat16,
        "use_cpu": not torch.cuda.is_available(),
        "activation_checkpointing": policy.config.save_memory,
        "report_to": "none",
        "disable_tqdm": True,
    }


def dapo(policy: Policy) -> GRPOConfig:
    config = policy.config
    if config.vllm and not sizing.has_vllm():
        raise ViverError("vllm = true needs a GPU and the extra viver[vllm].")
    if config.shard and not torch.cuda.is_available():
        raise ViverError("shard = true needs GPUs.")
    passes = config.mini_batch * config.rollouts // (config.micro_batch * config.processes)
    return GRPOConfig(
        **shared(policy),
        loss_type="dapo",
        epsilon=config.clip_low,
        epsilon_high=config.clip_high,
        delta=config.clip_dual or None,
        beta=0.0,
        num_generations=config.rollouts,
        temperature=config.temperature,
        max_completion_length=config.max_reply_tokens,
        per_device_train_batch_size=config.micro_batch,
        max_steps=config.steps * config.updates,
        gradient_accumulation_steps=passes,
        steps_per_generation=passes * config.updates,
        learning_rate=config.learning_rate,
        lr_scheduler_type=config.schedule,
        warmup_steps=config.ramp_steps * config.updates,
        weight_decay=config.weight_decay,
        adam_beta1=config.momentum,
        logging_steps=config.updates,
        save_steps=config.save_every * config.updates,
        shuffle_dataset=False,
        disable_dropout=True,
        log_multimodal=False,
        fsdp=config.shard or None,
        use_vllm=needs.uses_vllm(config, sizing.has_vllm()),
        vllm_gpu_memory_utilization=config.vllm_memory or GRPOConfig.vllm_gpu_memory_utilization,
        vllm_max_model_length=config.max_prompt_tokens + config.max_reply_tokens,
        vllm_enable_sleep_mode=True,
    )
