"""Any image file in, one upright 8-bit sRGB picture out.

What people and models get is made from this picture, so a file's format or EXIF data never hints at a label.
"""

import hashlib
import io
import struct
import warnings
from contextlib import suppress

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms

from viver.errors import ViverError

MAX_BYTES = 128 * 2**20  # fits the PNG of any picture within MAX_PIXELS, so every export imports
MAX_PIXELS = 40_000_000
MAX_SIDE = 30_000  # browsers draw nothing much longer
FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "HEIF")

# By EXIF orientation. Pillow's `exif_transpose` also rewrites the tags, and fails on damaged ones.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_PIXELS is stricter
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def decode(data: bytes) -> Image.Image:
    """The picture in an image file. An animation gives its first frame."""
    return decode_turned(data)[0]


def decode_turned(data: bytes) -> tuple[Image.Image, int]:
    """The picture, and the EXIF orientation (1 to 8) by which it was turned upright."""
    if len(data) > MAX_BYTES:
        raise ViverError(f"the image file is larger than {MAX_BYTES // 2**20} MB. Scale it down.")
    too_large = ViverError(
        f"the image has more than {MAX_PIXELS // 10**6} million pixels, or {MAX_SIDE:,} on a side. "
        "Scale it down."
    )
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
            raise too_large
        orientation = image.getexif().get(ExifTags.Base.Orientation)
        image.load()
        if image.format == "HEIF":
            orientation = image.info.get("original_orientation")
        picture = _to_srgb(image)
        if image.format not in ("TIFF", "HEIF"):  # these are turned as they are loaded
            picture = upright(picture, orientation)
    except Image.DecompressionBombError:
        raise too_large from None
    except Image.UnidentifiedImageError:
        raise ViverError(_why_unreadable(data)) from None
    except (OSError, SyntaxError, ValueError, TypeError, RuntimeError, EOFError, struct.error) as error:
        raise ViverError(f"the image file is damaged ({error}). Save it again.") from error
    picture.info = {}
    return picture, int(orientation) if orientation in _TURNS else 1


def upright(stored: Image.Image, orientation: int | None) -> Image.Image:
    return stored.transpose(_TURNS[orientation]) if orientation in _TURNS else stored


def _why_unreadable(data: bytes) -> str:
    if data.startswith(b"version https://git-lfs"):
        return "the file is a Git LFS pointer, not the image. Run `git lfs pull`."
    if data[4:11] == b"ftyphei":
        return "the HEIC photograph is damaged. Save it again, or as JPEG."
    return "the file is not a PNG, JPEG, WebP, AVIF, HEIC, GIF, BMP or TIFF image."


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    alpha = None
    if image.mode.startswith("I;16"):
        image = _to_eight_bits(image.convert("I"))
    elif image.mode in ("I", "F"):
        raise ViverError("the image has 32-bit samples, whose range is unknown. Save it with 8 or 16 bits.")
    elif image.has_transparency_data:
        colours = "L" if image.mode in ("L", "LA") else "RGB"
        image = image.convert(f"{colours}A")
        alpha = image.getchannel("A")
        image = image.convert(colours)
    elif image.mode == "P":
        image = image.convert("RGB")
    if profile:
        with suppress(ImageCms.PyCMSError):  # browsers also ignore a profile that does not fit
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    image = image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, "white"), alpha) if alpha else image


def _to_eight_bits(grey: Image.Image) -> Image.Image:
    """Cameras and scanners put 8, 10 or 12 bits in a 16-bit file, which would otherwise look black."""
    brightest = int(np.asarray(grey).max())
    white = next(most for most in (255, 1023, 4095, 65535) if brightest <= most)
    step = white / 255
    image = grey.point(lambda value: value / step + 0.5).convert("L")
    image.info = {}
    return image


def is_plain(file: bytes) -> bool:
    """Whether it is a JPEG or PNG that needs no turning, colour profile or background to give its picture."""
    image = Image.open(io.BytesIO(file), formats=FORMATS)
    if image.format not in ("JPEG", "PNG") or image.mode not in ("RGB", "L", "P"):
        return False
    return image.info.keys().isdisjoint({"exif", "icc_profile", "transparency"})


def plain_file(data: bytes) -> bytes:
    """A file that a model's server reads as the right picture. A sound PNG that is plain is not decoded."""
    with suppress(Exception):  # whatever is wrong with it, `decode` says so in words
        image = Image.open(io.BytesIO(data), formats=["PNG"])
        if image.width * image.height <= MAX_PIXELS and max(image.size) <= MAX_SIDE and is_plain(data):
            image.verify()  # each part's checksum
            return data
    picture = decode(data)
    return data if is_plain(data) else encode(picture)


def digest(picture: Image.Image) -> str:
    """Names a picture by its pixels, so that the name survives any lossless re-encoding."""
    hashed = hashlib.sha256(f"{picture.width}x{picture.height}:".encode())
    hashed.update(picture.tobytes())
    return hashed.hexdigest()


def encode(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=1)  # 30% quicker than level 3 on photographs, 5% larger
    return buffer.getvalue()
