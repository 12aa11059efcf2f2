"""Image files as RGB pixels, as stored: EXIF orientation is ignored."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import cv2
import numpy as np
import pyvips
from PIL import ExifTags, Image, UnidentifiedImageError

from benthoscope.arrays import Pixels
from benthoscope.errors import UnreadableImageError

# An image with more pixels than this is a mosaic, and is only ever read by region.
MAX_DECODED_PIXELS = 150_000_000
MAX_PIXELS = 2_500_000_000
MAX_SIDE = 200_000
MAX_DECODED_FILE_BYTES = 1 << 30
MAX_FILE_BYTES = 256 << 30
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"}
VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".mxf"}
# libvips has a limit of its own, which a large strip of a TIFF passes.
VIPS_OPTIONS = {"access": "sequential", "fail_on": "error", "unlimited": True}

# Our own limit applies, with a message that gives the size.
Image.MAX_IMAGE_PIXELS = None
# Each image is read once, so a cache would only hold on to memory and files.
pyvips.cache_set_max(0)


def looks_like_image(name: str) -> bool:
    """Return whether the name has an image's suffix, and is not that of a hidden file."""
    return _is_visible(PurePath(name), _SUFFIXES)


def looks_like_video(name: str) -> bool:
    return _is_visible(PurePath(name), VIDEO_SUFFIXES)


def _is_visible(path: PurePath, suffixes: set[str]) -> bool:
    return path.suffix.lower() in suffixes and not any(p.startswith(".") for p in path.parts)


def is_mosaic(width: int, height: int) -> bool:
    return width * height > MAX_DECODED_PIXELS


@contextmanager
def opened(file: Path | bytes) -> Iterator[Image.Image]:
    """Open an image and read its header. Errors in the block become `UnreadableImageError`."""
    if not (file.stat().st_size if isinstance(file, Path) else file):
        raise UnreadableImageError("the file is empty")
    try:
        source = file if isinstance(file, Path) else io.BytesIO(file)
        with Image.open(source, formats=_FORMATS) as image:
            yield image
    except UnidentifiedImageError as error:
        raise UnreadableImageError("not a JPEG, PNG, TIFF, WebP or BMP image") from error
    except PermissionError as error:
        raise UnreadableImageError("the file may not be read") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UnreadableImageError(f"the file is damaged: {error}") from error
    except pyvips.Error as error:
        reason = str(error.detail).strip().partition("\n")[0]
        raise UnreadableImageError(f"the file is damaged: {reason}") from error


def stored_size(image: Image.Image) -> tuple[int, int]:
    """Return the width and height as stored. Refuse an image that is too large."""
    # Pillow turns a TIFF by its tag, whatever it is told.
    is_turned = image.format == "TIFF" and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
    width, height = image.size[::-1] if is_turned else image.size
    if width * height > MAX_PIXELS:
        raise UnreadableImageError(
            f"{width} x {height} is over the limit of {MAX_PIXELS // 10**6:,} megapixels"
        )
    return width, height


def check_whole(data: bytes) -> None:
    """Raise unless the file can be read to its end."""
    with opened(data) as image:
        if image.format == "TIFF":
            decode(data)
        else:
            # A JPEG decoded at an eighth of its size still shows truncation, several times sooner.
            image.draft(None, (1, 1))
            image.load()


def decode(data: bytes) -> Pixels:
    """Return the pixels of an image file as 8-bit RGB, of shape (height, width, 3)."""
    with opened(data) as image:
        if image.format == "TIFF":
            # OpenCV turns a TIFF by its tag, and darkens it by its alpha channel.
            loaded = pyvips.Image.tiffload_buffer(data, **VIPS_OPTIONS)
            pixels = np.asarray(colours_of(loaded).numpy()).reshape(loaded.height, -1, 3)
        elif image.mode == "CMYK":
            pixels = np.array(image.convert("RGB"))
        else:
            flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
            if (decoded := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is None:
                raise UnreadableImageError("its pixels cannot be decoded")
            pixels = decoded
    if pixels.dtype == np.uint16:
        pixels = np.right_shift(pixels, surplus_bits(pixels.max())).astype(np.uint8)
    return pixels


def surplus_bits(brightest: float) -> int:
    """Return by how many bits to shift to get 8, as cameras store 10, 12 or 14 bits in 16."""
    return next(bits for bits in (8, 10, 12, 14, 16) if brightest < 2**bits) - 8


def colours_of(image: Any) -> Any:
    """Return a libvips image as red, green and blue, in its own bit depth."""
    if image.format not in ("uchar", "ushort"):
        raise UnreadableImageError("its pixels are not of 8 or 16 bits")
    if image.interpretation == "cmyk":
        full = 255 if image.format == "uchar" else 65535
        return ((full - image[:3]) * (full - image[3]) / full).rint().cast(image.format)
    return image[:3] if image.bands >= 3 else image[0].bandjoin([image[0], image[0]])


def encode_jpeg(pixels: Pixels, quality: int = 90) -> bytes:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
