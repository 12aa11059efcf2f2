"""Measuring a volume, and answering what it asks."""

import numpy as np
from PIL import Image

from benthoscope.api.frames import LaserRuling
from benthoscope.synthetic.survey import photograph, sediment


def measured(client, volume_id):
    client.wait(client.measure(volume_id).id)
    return list(client.counts(volume_id))


def confirm_dots(client, volume_id):
    client.rule_on_lasers(volume_id, LaserRuling(decision="confirm"))
    return list(client.counts(volume_id))


def write_frames(folder, count, size_hw=(240, 320), lasers_px=60, name="a", seed=0):
    """Bare seabed that no two frames share, with two red dots so far apart."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    for number in range(count):
        pixels = photograph(sediment(*size_hw, rng), "", rng, lasers_px)
        Image.fromarray(pixels).save(folder / f"{name}{number:02}.jpg", quality=92)
    return folder


def annotate_each(client, volume_id, animals=2):
    """An import that says that each image was searched, and has so many animals."""
    rows = [
        f"{image.filename},30,{40 + 50 * n},10,sea star\n"
        for image in client.images(volume_id)
        for n in range(animals)
    ]
    table = "filename,x,y,r,label\n" + "".join(rows)
    client.import_file(volume_id, "animals.csv", table.encode(), searched="all")


def density(client, volume_id):
    return client.summary(volume_id).all.found_density
