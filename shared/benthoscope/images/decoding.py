"""Image files as RGB pixels, as stored: EXIF orientation is ignored."""

import io
from pathlib import PurePath

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from benthoscope.arrays import Pixels
from benthoscope.errors import UnreadableImageError

MAX_PIXELS = 150_000_000
MAX_FILE_BYTES = 1 << 30
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"}

# Our own limit applies, with a message that gives the size.
Image.MAX_IMAGE_PIXELS = None


def looks_like_image(name: str) -> bool:
    """False for notes, thumbnail databases and the hidden files that systems leave behind."""
    path = PurePath(name)
    return path.suffix.lower() in _SUFFIXES and not any(p.startswith(".") for p in path.parts)


def verified_size(data: bytes) -> tuple[int, int]:
    """Width and height of a file that can be read to its end."""
    if not data:
        raise UnreadableImageError("the file is empty")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            width, height = image.size[::-1] if _tiff_orientation(image) > 4 else image.size
            if width * height > MAX_PIXELS:
                raise UnreadableImageError(
                    f"{width} x {height} is over the limit of {MAX_PIXELS // 10**6} megapixels"
                )
            # A JPEG decoded at an eighth of its size still shows truncation, several times sooner.
            image.draft(None, (1, 1))
            image.load()
    except UnidentifiedImageError as error:
        raise UnreadableImageError("not a JPEG, PNG, TIFF, WebP or BMP image") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UnreadableImageError(f"the file is damaged: {error}") from error
    return width, height


def decode(data: bytes) -> Pixels:
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise UnreadableImageError("its pixels cannot be decoded as 8 or 16 bit")
    with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
        pixels = _as_stored(pixels, _tiff_orientation(image))
    if pixels.dtype == np.uint16:
        # Cameras store 10, 12 or 14 bits in 16.
        bits = next(bits for bits in (8, 10, 12, 14, 16) if pixels.max() < 2**bits)
        return np.right_shift(pixels, bits - 8).astype(np.uint8)
    return pixels


def _tiff_orientation(image: Image.Image) -> int:
    """Both Pillow and OpenCV turn a TIFF by its tag, whatever they are told."""
    return int(image.getexif().get(ExifTags.Base.Orientation, 1)) if image.format == "TIFF" else 1


def _as_stored(pixels: Pixels, orientation: int) -> Pixels:
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels.swapaxes(0, 1) if orientation > 4 else pixels)


def encode_jpeg(pixels: Pixels, quality: int = 90) -> bytes:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
