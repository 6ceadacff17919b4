"""Qwen2.5-VL and SmolVLM checkpoints with random weights, built from configs. They need no download."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    AutoModelForImageTextToText,
    Idefics3Config,
    Idefics3ImageProcessor,
    Idefics3Processor,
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
# vLLM's kernels need heads as wide as those of the small size.
SIZES = {
    "tiny": ((64, 128, 2, 4), (32, 64, 2, 2)),
    "small": ((256, 512, 2, 4), (256, 256, 2, 4)),
    "7b": ((3584, 18944, 28, 28), (1280, 3420, 32, 16)),
}


def byte_tokenizer(special_tokens):
    """A tokenizer whose other tokens are single bytes."""
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({letter: number for number, letter in enumerate(letters)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(special_tokens)
    return PreTrainedTokenizerFast(tokenizer_object=core, pad_token="<|endoftext|>", eos_token="<|im_end|>")


def save(folder, size="tiny", context=2048):
    """Write a Qwen2.5-VL checkpoint. It writes nonsense."""
    tokenizer = byte_tokenizer(SPECIAL)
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


def save_smolvlm(folder):
    """Write a tiny checkpoint of SmolVLM's architecture, Idefics3. It reads an image as four tokens."""
    image_tokens = ["<image>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>"]
    tokenizer = byte_tokenizer(["<|endoftext|>", "<|im_start|>", "<|im_end|>", *image_tokens])
    layers = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
    text_config = {
        **layers,
        "model_type": "llama",
        "vocab_size": len(tokenizer),
        "bos_token_id": tokenizer.pad_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
        "initializer_range": 0.25,  # large enough for the reply to depend on the request
    }
    config = Idefics3Config(
        text_config=text_config,
        vision_config={**layers, "image_size": 32, "patch_size": 8},
        scale_factor=2,
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(0)
    AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    size = {"longest_edge": 32}
    image_processor = Idefics3ImageProcessor(do_image_splitting=False, size=size, max_image_size=size)
    template = TEMPLATE.replace("<|vision_start|><|image_pad|><|vision_end|>", "<image>")
    processor = Idefics3Processor(image_processor, tokenizer, image_seq_len=4, chat_template=template)
    processor.save_pretrained(folder)
    return str(folder)
