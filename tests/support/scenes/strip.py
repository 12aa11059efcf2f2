"""A project with one line of overlapping stills, in which every animal is annotated."""

import cv2
import numpy as np

from benthoscope.api import test_sets as api
from benthoscope.api.client import Client
from benthoscope.images.decoding import encode_jpeg
from support.surveys import ingested

# Each frame overlaps the two before it and the two after it.
HEIGHT, WIDTH, STEP, FRAMES = 240, 320, 120, 12
# Their places on the seabed, and their labels.
ANIMALS = [(30 + 60 * n, 40 + 50 * (n % 4), ("crab", "sea star")[n % 2]) for n in range(27)]


def name_of(number):
    return f"{number:02}.jpg"


def seen_in(number):
    """The frame's animals, in its pixels."""
    moved = ((x - number * STEP, y, label) for x, y, label in ANIMALS)
    return [animal for animal in moved if 0 < animal[0] < WIDTH]


def write_strip(folder):
    grain = np.random.default_rng(0).standard_normal((HEIGHT, WIDTH + FRAMES * STEP))
    grain = cv2.GaussianBlur(grain, (0, 0), 1.5)
    seabed = np.clip(110 + 25 * grain / grain.std(), 0, 200).astype(np.uint8)
    seabed = np.repeat(seabed[..., None], 3, axis=2)
    for x, y, label in ANIMALS:
        cv2.circle(seabed, (x, y), 12, (250, 250, 250) if label == "crab" else (250, 200, 20), -1)
    for number in range(FRAMES):
        pixels = seabed[:, number * STEP :][:, :WIDTH].copy()
        (folder / name_of(number)).write_bytes(encode_jpeg(pixels))
    return folder


class Strip:
    def __init__(self, server, folder):
        with server.client() as operator:
            self.project_id = operator.create_project("Strip").id
        self.client, self.folder = Client(server.url, server.token, self.project_id), folder
        self.volume_id = self.add_volume()
        self.ids = self.image_ids(self.volume_id)

    def add_volume(self, searched="all"):
        volume = ingested(self.client, self.folder)
        rows = (
            f"{name_of(n)},{x},{y},12,{label}\n"
            for n in range(FRAMES)
            for x, y, label in seen_in(n)
        )
        table = "filename,x,y,r,label\n" + "".join(rows)
        self.client.import_file(volume.id, "animals.csv", table.encode(), searched=searched)
        return volume.id

    def image_ids(self, volume_id):
        """By the number of the frame."""
        return [each.id for each in sorted(self.client.images(volume_id), key=lambda i: i.filename)]

    def freeze(self, *numbers, name="held back"):
        new = api.NewTestSet(name=name, source="chosen", image_ids=[self.ids[n] for n in numbers])
        return self.client.create_test_set(self.volume_id, new)
