"""Images as scripts have them: PIL images, paths, or the bytes of files."""

import base64
import hashlib
import io
import json
import os
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from PIL import Image

AnyImage = Image.Image | str | os.PathLike[str] | bytes


def as_list(images: AnyImage | Sequence[AnyImage]) -> list[AnyImage]:
    if isinstance(images, Image.Image | str | os.PathLike | bytes):
        return [images]
    return list(images)


def file_of(image: AnyImage) -> bytes:
    if isinstance(image, bytes):
        return image
    if isinstance(image, str | os.PathLike):
        return Path(image).read_bytes()
    if not isinstance(image, Image.Image):
        raise TypeError(f"An image is a PIL image, a path or a file's bytes, not {type(image).__name__}.")
    if image.mode not in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16"):
        image = image.convert("RGB")
    file = io.BytesIO()
    # A photograph's EXIF says which way is up, and the server turns it so.
    image.save(file, "PNG", compress_level=1, exif=image.info.get("exif", b""))
    return file.getvalue()


def in_base64(image: AnyImage) -> str:
    return base64.b64encode(file_of(image)).decode()


def pack(samples: Iterable[Mapping[str, Any]], target: IO[bytes]) -> list[dict[str, Any]]:
    """Write samples as a zip that Viver imports, and give their rows.

    A sample with no id gets one from its content, so adding it again changes nothing.
    """
    rows = []
    with zipfile.ZipFile(target, "w") as archive:
        for sample in samples:
            row = dict(sample)
            names = []
            for image in as_list(row.pop("image", None) or row.pop("images", [])):
                file = file_of(image)
                names.append(f"images/{hashlib.sha256(file).hexdigest()[:32]}.png")
                if names[-1] not in archive.NameToInfo:
                    archive.writestr(names[-1], file)
            row["images"] = names
            content = json.dumps([row.get(key) for key in ("task", "prompt", "question", "images", "pair")])
            row.setdefault("id", hashlib.sha256(content.encode()).hexdigest()[:20])
            rows.append(row)
        lines = (json.dumps(row, default=lambda number: number.item()) for row in rows)  # NumPy's, or torch's
        archive.writestr("samples.jsonl", "\n".join(lines))
    return rows
