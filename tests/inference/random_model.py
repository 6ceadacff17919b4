"""A Qwen2.5-VL checkpoint with random weights, built from a config. It needs no download."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    AutoModelForImageTextToText,
    PreTrainedTokenizerFast,
    Qwen2_5_VLConfig,
    Qwen2_5_VLProcessor,
    Qwen2VLImageProcessor,
    Qwen2VLVideoProcessor,
)

SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
SPECIAL += ["<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{% for part in message.content %}"
    "{% if part.type == 'image' %}<|vision_start|><|image_pad|><|vision_end|>"
    "{% else %}{{ part.text }}{% endif %}{% endfor %}<|im_end|>{% endfor %}<|im_start|>assistant\n"
)
# Width, feed-forward width, layers and heads: of the text model, then of the vision tower.
SIZES = {"tiny": ((64, 128, 2, 4), (32, 64, 2, 2)), "7b": ((3584, 18944, 28, 28), (1280, 3420, 32, 16))}


def save(folder, size="tiny", context=2048):
    """Write the checkpoint. Its tokens are single bytes, and it writes nonsense."""
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({letter: number for number, letter in enumerate(letters)}, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    core.add_special_tokens(SPECIAL)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, pad_token=SPECIAL[0], eos_token=SPECIAL[2])
    pad, _, end, vision_start, vision_end, image, video = tokenizer.convert_tokens_to_ids(SPECIAL)
    (width, inner, layers, heads), (vision_width, vision_inner, depth, vision_heads) = SIZES[size]
    eighth = width // heads // 8
    config = Qwen2_5_VLConfig(
        text_config={
            "vocab_size": len(tokenizer), "hidden_size": width, "intermediate_size": inner,
            "num_hidden_layers": layers, "num_attention_heads": heads, "num_key_value_heads": 4,
            "max_position_embeddings": context, "bos_token_id": pad, "eos_token_id": end, "pad_token_id": pad,
            "rope_parameters": {"rope_type": "default", "mrope_section": [2 * eighth, eighth, eighth]},
            "initializer_range": 2 / width**0.5,  # large enough for the reply to depend on the request
        },
        vision_config={
            "hidden_size": vision_width, "intermediate_size": vision_inner, "depth": depth,
            "num_heads": vision_heads, "out_hidden_size": width, "fullatt_block_indexes": [depth - 1],
        },
        vision_start_token_id=vision_start, vision_end_token_id=vision_end,
        image_token_id=image, video_token_id=video,
    )  # fmt: skip
    torch.manual_seed(0)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    processor = Qwen2_5_VLProcessor(Qwen2VLImageProcessor(), tokenizer, Qwen2VLVideoProcessor(), TEMPLATE)
    processor.save_pretrained(folder)
    return str(folder)
