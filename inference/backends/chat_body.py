"""The body of a Chat Completions request, written to a temporary file.

A photograph's PNG takes 20 MB, and as much again for each copy in base64 and JSON. So a few threads write
the bodies, one image at a time, and a request that waits for its server holds only a file.
"""

import base64
import os
import secrets
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from pydantic_core import to_json

from inference.chat import Request

MAX_BYTES_IN_MEMORY = 2**20

_writers = ThreadPoolExecutor(min(os.cpu_count() or 1, 4), thread_name_prefix="request-body")


def write(settings: Mapping[str, Any], request: Request, images: Iterable[bytes]) -> IO[bytes]:
    """The JSON of `settings` and the request's messages, with `images` as its files. Close it after use."""
    body = SpooledTemporaryFile(MAX_BYTES_IN_MEMORY)  # noqa: SIM115
    try:
        _writers.submit(_write, body, settings, request, images).result()
    except BaseException:
        body.close()
        raise
    return body


def _write(body: IO[bytes], settings: Mapping[str, Any], request: Request, images: Iterable[bytes]) -> None:
    placeholder = secrets.token_hex(16)  # random, so that no question holds it
    outline = to_json({**settings, "messages": _messages(request, placeholder)})
    opening, *after_images = outline.split(placeholder.encode())
    body.write(opening)
    for file, after in zip(images, after_images, strict=True):
        body.write(b"data:%b;base64," % _media_type(file))
        body.write(base64.b64encode(file))
        body.write(after)


def _messages(request: Request, image_address: str) -> list[dict[str, Any]]:
    content: str | list[dict[str, Any]] = request.text
    if request.images:
        image_part = {"type": "image_url", "image_url": {"url": image_address}}
        content = []
        for place in range(len(request.images)):
            if request.labels:
                content.append({"type": "text", "text": request.labels[place]})
            content.append(image_part)
        content.append({"type": "text", "text": request.text})
    turns = [("user", content), *request.later_turns]
    if request.system:
        turns.insert(0, ("system", request.system))
    return [{"role": role, "content": said} for role, said in turns]


def _media_type(file: bytes) -> bytes:
    """Some services refuse an image whose stated type is not its own."""
    if file.startswith(b"\xff\xd8"):
        return b"image/jpeg"
    return b"image/webp" if file[8:12] == b"WEBP" else b"image/png"
