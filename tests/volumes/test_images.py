import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import check_whole, decode, opened, stored_size
from benthoscope.images.patches import PATCH_PX, cut_patch
from benthoscope.images.resample import Rescaled, rescale
from support.scenes.twins import saved

GRADIENT = np.dstack(
    [*np.meshgrid(np.arange(0, 240, 2), np.arange(0, 240, 3)), np.full((80, 120), 90)]
).astype(np.uint8)


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pixels_are_as_stored_whatever_the_orientation_tag(file_format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(Image.fromarray(GRADIENT), file_format, exif=exif)
    with opened(data) as header:
        assert stored_size(header) == (120, 80)
    assert np.abs(decode(data).astype(int) - GRADIENT).mean() < 3


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP", "BMP"])
def test_truncated_files_are_refused(file_format):
    data = saved(Image.fromarray(GRADIENT), file_format)
    with pytest.raises(UnreadableImageError):
        check_whole(data[: len(data) * 2 // 3])


def test_an_oversized_image_is_refused_from_its_header():
    data = saved(Image.new("L", (8, 8)), "JPEG")
    size_at = data.index(b"\xff\xc0") + 5
    data = data[:size_at] + (60_000).to_bytes(2) * 2 + data[size_at + 4 :]
    with pytest.raises(UnreadableImageError, match="60000 x 60000 is over"), opened(data) as header:
        stored_size(header)


@given(st.integers(8, 392), st.integers(8, 292), st.floats(48, 500))
def test_a_patch_is_centred_on_its_circle(x, y, side):
    pixels = np.zeros((300, 400, 3), np.uint8)
    pixels[y - 5 : y + 5, x - 5 : x + 5] = 255
    spot = np.maximum(cut_patch(pixels, x, y, side)[..., 0].astype(float) - 60, 0)
    centre = [(spot * grid).sum() / spot.sum() + 0.5 for grid in np.indices(spot.shape)]
    assert centre == pytest.approx([PATCH_PX / 2] * 2, abs=0.6)


@pytest.mark.parametrize("scale", [0.5, 1, 2.5])
def test_a_window_of_a_rescaled_image_is_that_of_the_whole(scale):
    pixels = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
    window = Rescaled(pixels, scale).window(slice(7, 500), slice(3, 33))
    assert np.abs(window.astype(int) - rescale(pixels, scale)[7:, 3:33]).max() <= 8
