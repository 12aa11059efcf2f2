import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from benthoscope.images.contrast import boost_patch
from benthoscope.images.patches import cut_patch
from benthoscope.images.pyramid import TILE_PX, Pyramid


def mud(height, width):
    return np.random.default_rng(0).normal(90, 2, (height, width, 3)).astype(np.uint8)


@settings(max_examples=20)
@given(st.integers(1, 1100), st.integers(1, 1100), st.integers(0, 2), st.booleans())
def test_tiles_cover_their_level_exactly(height, width, level, boosted):
    pixels, span = mud(height, width), TILE_PX * 2**level
    pyramid = Pyramid(pixels)
    rows = [
        np.hstack(
            [pyramid.tile(level, x // span, y // span, boosted) for x in range(0, width, span)]
        )
        for y in range(0, height, span)
    ]
    whole = np.vstack(rows)
    assert whole.shape[:2] == (-(-height // 2**level), -(-width // 2**level))
    assert level or boosted or (whole == pixels).all()


def test_the_boost_brings_out_a_faint_animal_even_at_the_corner_of_an_image():
    pixels = mud(200, 200)
    pixels[5:15, 5:15] += 6
    boosted = boost_patch(cut_patch(pixels, 10, 10, 160)).astype(float)
    assert boosted[76:84, 76:84].mean() - boosted[110:150, 110:150].mean() > 30
    assert 110 < boosted[110:150, 110:150].mean() < 140
