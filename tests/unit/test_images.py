import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import decode, verified_size
from benthoscope.images.patches import PATCH_PX, cut_patch
from benthoscope.images.resample import Rescaled, rescale

GRADIENT = np.dstack(
    [*np.meshgrid(np.arange(0, 240, 2), np.arange(0, 240, 3)), np.full((80, 120), 90)]
).astype(np.uint8)


def saved(image, file_format, **options):
    data = io.BytesIO()
    image.save(data, file_format, **options)
    return data.getvalue()


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pixels_are_as_stored_whatever_the_orientation_tag(file_format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(Image.fromarray(GRADIENT), file_format, exif=exif)
    assert verified_size(data) == (120, 80)
    assert np.abs(decode(data).astype(int) - GRADIENT).mean() < 3


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_images_keep_their_brightness(bits):
    data = cv2.imencode(".png", GRADIENT[..., ::-1].astype(np.uint16) << (bits - 8))[1].tobytes()
    assert np.array_equal(decode(data), GRADIENT)


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP", "BMP"])
def test_truncated_files_are_refused(file_format):
    data = saved(Image.fromarray(GRADIENT), file_format)
    with pytest.raises(UnreadableImageError):
        verified_size(data[: len(data) * 2 // 3])


def test_an_oversized_image_is_refused_from_its_header():
    header = saved(Image.new("1", (20_000, 20_000)), "PNG")[:100]
    with pytest.raises(UnreadableImageError, match="20000 x 20000 is over the limit"):
        verified_size(header)


@given(st.integers(8, 392), st.integers(8, 292), st.floats(48, 500))
def test_a_patch_is_centred_on_its_circle(x, y, side):
    pixels = np.zeros((300, 400, 3), np.uint8)
    pixels[y - 5 : y + 5, x - 5 : x + 5] = 255
    spot = np.maximum(cut_patch(pixels, x, y, side)[..., 0].astype(float) - 60, 0)
    centre = [(spot * grid).sum() / spot.sum() + 0.5 for grid in np.indices(spot.shape)]
    assert centre == pytest.approx([PATCH_PX / 2] * 2, abs=0.5)


@pytest.mark.parametrize("scale", [0.5, 1, 2.5])
def test_a_window_of_a_rescaled_image_is_that_of_the_whole(scale):
    pixels = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
    window = Rescaled(pixels, scale).window(slice(7, 500), slice(3, 33))
    assert np.abs(window.astype(int) - rescale(pixels, scale)[7:, 3:33]).max() <= 8
