"""FLUX.1 and Qwen-Image checkpoints with tiny random weights, for the real pipeline classes."""

import diffusers
import torch
import transformers

from tests.inference import random_model

ROPE = {"attention_head_dim": 16, "num_attention_heads": 2, "axes_dims_rope": (4, 6, 6), "num_layers": 1}


def flux(name, reader):
    tokenizer = transformers.AutoTokenizer.from_pretrained(reader, model_max_length=77)
    words = {"vocab_size": len(tokenizer), "num_hidden_layers": 1, "num_attention_heads": 2}
    vae = diffusers.AutoencoderKL(
        down_block_types=["DownEncoderBlock2D"] * 4, up_block_types=["UpDecoderBlock2D"] * 4,
        block_out_channels=[4] * 4, latent_channels=4, norm_num_groups=1, shift_factor=0.1,
    )  # fmt: skip
    # Fill also reads the masked picture's latents, and the mask in patches of 16 by 16.
    channels = 16 + 16 + 256 if name == "FluxFillPipeline" else 16
    transformer = diffusers.FluxTransformer2DModel(
        in_channels=channels, out_channels=16, num_single_layers=1, joint_attention_dim=32,
        pooled_projection_dim=32, guidance_embeds=True, **ROPE,
    )  # fmt: skip
    clip = transformers.CLIPTextConfig(hidden_size=32, intermediate_size=32, **words)
    t5 = transformers.T5Config(d_model=32, d_ff=32, d_kv=16, **words)
    encoders = {
        "text_encoder": transformers.CLIPTextModel(clip),
        "text_encoder_2": transformers.T5EncoderModel(t5),
    }
    return {
        "vae": vae,
        "transformer": transformer,
        "tokenizer": tokenizer,
        "tokenizer_2": tokenizer,
        **encoders,
    }


def qwen(name, reader):
    processor = transformers.AutoProcessor.from_pretrained(reader, max_pixels=112**2)
    parts = {
        "vae": diffusers.AutoencoderKLQwenImage(
            base_dim=4,
            z_dim=4,
            dim_mult=[1] * 4,
            num_res_blocks=1,
            latents_mean=[0.0] * 4,
            latents_std=[1.0] * 4,
        ),
        "transformer": diffusers.QwenImageTransformer2DModel(
            in_channels=16, out_channels=4, joint_attention_dim=64, **ROPE
        ),
        "text_encoder": transformers.Qwen2_5_VLForConditionalGeneration.from_pretrained(reader),
        "tokenizer": processor.tokenizer,
    }
    return parts | ({"processor": processor} if "Edit" in name else {})


def save(name, folder):
    """Write a checkpoint of the pipeline class `name`. It paints noise."""
    reader = random_model.save(folder / "reader")
    torch.manual_seed(0)
    parts = (flux if name.startswith("Flux") else qwen)(name, reader)
    scheduler = diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True)
    getattr(diffusers, name)(scheduler=scheduler, **parts).save_pretrained(folder / name)
    return str(folder / name)
