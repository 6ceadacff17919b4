"""Encoding an image once for all the questions about it. In a small model that is most of the work."""

import functools
import hashlib
from collections import OrderedDict
from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutputWithPooling

# Their `get_image_features` takes pixels and one more tensor, and gives a tensor for each part of those.
FAMILIES = ("idefics3", "smolvlm", "qwen2_vl", "qwen2_5_vl")
MAX_BYTES = 256 * 2**20  # of kept encodings, on the model's device

Part = dict[str, torch.Tensor]  # the encoder's arguments for one image, or for one request's images


def keep_recent(model: Any) -> None:
    """Make the model reuse the encodings of recent images. One of another family is left as it is."""
    if model.config.model_type not in FAMILIES:
        return
    encode = model.base_model.get_image_features
    kept: OrderedDict[str, torch.Tensor] = OrderedDict()

    @functools.wraps(encode)  # `generate` reads the signature to choose the arguments
    def encode_new(**arguments: Any) -> BaseModelOutputWithPooling:
        parts = _split({name: value for name, value in arguments.items() if torch.is_tensor(value)})
        keys = [_digest(part) for part in parts]
        new = {key: part for key, part in zip(keys, parts, strict=True) if key not in kept}
        if new:
            joined = {name: torch.cat([part[name] for part in new.values()]) for name in parts[0]}
            encoded = encode(**joined, return_dict=True).pooler_output
            kept.update((key, features.clone()) for key, features in zip(new, encoded, strict=True))
        found: Any = [kept[key] for key in keys]
        for key in keys:
            kept.move_to_end(key)
        while sum(features.nbytes for features in kept.values()) > MAX_BYTES:
            kept.popitem(last=False)
        return BaseModelOutputWithPooling(pooler_output=found)

    model.base_model.get_image_features = encode_new


def _split(tensors: Part) -> list[Part]:
    """Qwen has a row of pixels for each patch, and SmolVLM one for each request."""
    pieces = {name: tensor.split(1) for name, tensor in tensors.items() if name != "pixel_values"}
    patches = tensors["image_grid_thw"].prod(dim=1).tolist() if "image_grid_thw" in tensors else 1
    pieces["pixel_values"] = tensors["pixel_values"].split(patches)
    return [dict(zip(pieces, part, strict=True)) for part in zip(*pieces.values(), strict=True)]


def _digest(part: Part) -> str:
    found = hashlib.sha256()
    for tensor in part.values():
        found.update(str(tensor.shape).encode())
        found.update(tensor.cpu().contiguous().view(torch.uint8).numpy())
    return found.hexdigest()
