"""A mosaic that is mostly black, so that it is quick to make and to search."""

import numpy as np
import pyvips

from benthoscope import synthetic
from benthoscope.formats.marks import Mark

# In both directions. The seams between parts cross in it, at 6,272 px.
SEABED = range(5592, 6792)


def write_mosaic(path):
    rng = np.random.default_rng(0)
    scene = synthetic.sediment(len(SEABED), len(SEABED), rng)
    spots = [(680, 680), (300, 676), (684, 250), (900, 900), (70, 1000)]
    for x, y in spots:
        synthetic.draw_animal(scene, Mark("", x, y, 22, label=synthetic.LABELS[0]), rng)
    seabed = pyvips.Image.new_from_array(scene.clip(0, 255).astype(np.uint8))
    seabed.embed(SEABED.start, SEABED.start, 12_300, 12_300).jpegsave(str(path), Q=92)
    return [Mark(path.name, SEABED.start + x, SEABED.start + y, 22) for x, y in spots]
