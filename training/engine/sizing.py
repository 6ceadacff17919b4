"""The size of a model and of the devices present, found without loading any weights."""

import time
from collections.abc import Sequence
from importlib.util import find_spec

import psutil
import torch
from PIL import Image
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

from inference.backends.local import brief
from training.config import Config
from training.trainings.needs import Devices, Shape
from viver.errors import ViverError
from viver.home import Home

QUESTION_TOKENS = 120
PATCH_SIDE = 16  # Families have 14 or 16, and only the time depends on it.


def has_bfloat16() -> bool:
    """A CPU without instructions for it is six times slower in bfloat16."""
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def has_vllm() -> bool:
    return torch.cuda.is_available() and find_spec("vllm") is not None


def _speed(device: str, side: int) -> float:
    matrix = torch.ones(side, side, device=device, dtype=torch.bfloat16 if has_bfloat16() else torch.float32)
    times = []
    for _ in range(3):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()  # reading a number waits for a GPU
        times.append(time.perf_counter() - started)
    return 2 * side**3 / min(times)


def devices() -> Devices:
    main_memory = psutil.virtual_memory().total
    if not torch.cuda.is_available():
        return Devices("CPU", 0, main_memory, main_memory, has_bfloat16(), False, _speed("cpu", 1024))
    gpus = [torch.cuda.get_device_properties(number) for number in range(torch.cuda.device_count())]
    smallest = min(gpus, key=lambda gpu: gpu.total_memory)
    speed = _speed("cuda", 8192)
    torch.cuda.empty_cache()
    return Devices(
        smallest.name, len(gpus), smallest.total_memory, main_memory, has_bfloat16(), has_vllm(), speed
    )


def shape_of(config: Config, images: Sequence[tuple[int, int]]) -> Shape:
    """`images` are the sizes of a usual sample's."""
    base = Home.current().relocated(config.base)
    try:
        processor = AutoProcessor.from_pretrained(base, **config.processor, trust_remote_code=False)
        layout = AutoConfig.from_pretrained(base, trust_remote_code=False)
        with torch.device("meta"):
            model = AutoModelForImageTextToText.from_config(layout)
        content = [{"type": "image", "image": Image.new("RGB", size)} for size in images]
        inputs = processor.apply_chat_template(
            [{"role": "user", "content": content}], tokenize=True, return_dict=True, return_tensors="pt"
        )
    except (OSError, ValueError) as error:
        raise ViverError(f'Cannot load "{config.base}" as a vision model: {brief(error)}.') from error
    text = layout.get_text_config()
    vision = sum(weight.numel() for weight in model.get_encoder(modality="image").parameters())
    layers = [module for module in model.get_decoder().modules() if isinstance(module, torch.nn.Linear)]
    head_width = getattr(text, "head_dim", None) or text.hidden_size // text.num_attention_heads
    pixels = inputs["pixel_values"]
    return Shape(
        text_parameters=model.num_parameters() - vision,
        vision_parameters=vision,
        adapter_parameters=sum(layer.in_features + layer.out_features for layer in layers),
        width=text.hidden_size,
        layers=text.num_hidden_layers,
        vocabulary=text.vocab_size,
        cache_width=head_width * getattr(text, "num_key_value_heads", text.num_attention_heads),
        prompt_tokens=min(inputs["input_ids"].shape[1] + QUESTION_TOKENS, config.max_prompt_tokens),
        patches=len(pixels) if pixels.dim() == 2 else pixels.numel() // (3 * PATCH_SIDE**2),
        pixel_bytes=pixels.nbytes,
    )
