"""Where an image file is transparent. Decoding gives only the colours that lie underneath."""

import numpy as np
import pyvips

from benthoscope.arrays import Bools
from benthoscope.images.decoding import opened


def transparent_pixels(data: bytes, step: int) -> Bools | None:
    """Return which of every `step`-th pixel and row are transparent, or None if none is."""
    with opened(data) as header:
        if not header.has_transparency_data:
            return None
        if header.format == "TIFF":
            # Pillow would turn it by its tag.
            loaded = pyvips.Image.tiffload_buffer(data, access="sequential", unlimited=True)
            alpha = np.asarray(loaded[loaded.bands - 1].numpy())
        else:
            with_alpha = header if "A" in header.getbands() else header.convert("RGBA")
            alpha = np.asarray(with_alpha.getchannel("A"))
    transparent: Bools = alpha[::step, ::step] == 0
    # Some programs write an empty alpha channel under an ordinary picture.
    return transparent if transparent.any() and not transparent.all() else None
