"""Any image file in, one upright 8-bit sRGB picture out.

People and models get this picture, always as a PNG without metadata, so they see the same
pixels and a file's format or EXIF data never hints at a label.
"""

import hashlib
import io
import warnings
from contextlib import suppress

from PIL import Image, ImageCms, ImageOps

from viver.errors import ViverError

MAX_BYTES = 128 * 2**20  # fits the PNG of any picture within MAX_PIXELS, so every export imports
MAX_PIXELS = 40_000_000
FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")

warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_PIXELS is stricter


def decode(data: bytes) -> Image.Image:
    """The picture in an image file. An animation gives its first frame."""
    if len(data) > MAX_BYTES:
        raise ViverError(f"the image file is larger than {MAX_BYTES // 2**20} MB.")
    too_large = ViverError(f"the image has more than {MAX_PIXELS // 10**6} million pixels. Scale it down.")
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise too_large
        picture = _to_srgb(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError:
        raise too_large from None
    except Image.UnidentifiedImageError:
        raise ViverError("the file is not a PNG, JPEG, WebP, AVIF, GIF, BMP or TIFF image.") from None
    except (OSError, SyntaxError, ValueError, RuntimeError) as error:
        raise ViverError(f"the image file is damaged ({error}).") from error
    picture.info = {}
    return picture


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda value: value / 257 + 0.5).convert("L")
    elif image.mode in ("I", "F"):
        raise ViverError("the image has 32-bit samples, whose range is unknown. Save it with 8 or 16 bits.")
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        image, alpha = image.convert("RGB"), image.getchannel("A")
    if profile:
        with suppress(ImageCms.PyCMSError):  # browsers also ignore a profile that does not fit
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    image = image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, "white"), alpha) if alpha else image


def digest(picture: Image.Image) -> str:
    """Names a picture by its pixels, so that the name survives any lossless re-encoding."""
    hashed = hashlib.sha256(f"{picture.width}x{picture.height}:".encode())
    hashed.update(picture.tobytes())
    return hashed.hexdigest()


def encode(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()
