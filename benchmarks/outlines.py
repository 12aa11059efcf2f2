"""How well and how quickly the segmenter outlines, through the REST API.

    python benchmarks/outlines.py FOLDER [--sample N] [--seed S] [--skip N] [--timing]

FOLDER holds `images/` and a COCO `truth.json` with polygons. The sample is drawn from the objects
of 20 px or more. A click lies up to a tenth of the object's width and height from the middle of its
box, and a rough size is 0.74 to 1.35 times the true one. Seeing nothing counts as an IoU of 0.
"""

import argparse
import json
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

import cv2
import numpy as np
import psutil

from benthoscope.api.client import Client
from benthoscope.api.outlines import Click, Outline, OutlinePrompt
from benthoscope.arrays import Bools, Floats
from benthoscope.settings import read_settings
from benthoscope_cli.gateways import private_client

_LEAST_PX = 20
_GRID = 400


@dataclass
class Animal:
    filename: str
    box: Floats
    polygons: list[list[float]]
    click: Click
    radius: float

    def to_grid(self, points: Floats) -> Floats:
        """The grid is five times as long as the animal, which lies in its middle."""
        middle, length = (self.box[:2] + self.box[2:]) / 2, max(self.box[2:] - self.box[:2])
        moved: Floats = ((points - middle) / (5 * length) + 0.5) * _GRID - 0.5
        return moved

    def mask(self, polygons: list[list[float]]) -> Bools:
        filled = np.zeros((_GRID, _GRID), np.uint8)
        for polygon in polygons:
            vertices = np.rint(16 * self.to_grid(np.reshape(polygon, (-1, 2)))).astype(np.int32)
            cv2.fillPoly(filled, [vertices], [1], shift=4)
        return filled > 0

    def masks(self, outline: Outline) -> tuple[Bools, Bools]:
        found = [outline.geometry.points] if outline.geometry else []
        return self.mask(self.polygons), self.mask(found)

    def correction(self, outline: Outline, size: tuple[int, int]) -> Click:
        """Return a click in the middle of the outline's worst mistake."""
        true, found = self.masks(outline)
        depth = cv2.distanceTransform((true ^ found).astype(np.uint8), cv2.DIST_L2, 3)
        row, column = np.unravel_index(depth.argmax(), depth.shape)
        origin, unit = self.to_grid(np.array([[0, 0], [1, 1]]))
        x, y = ((np.array([column, row]) - origin) / (unit - origin)).clip(0, size)
        return Click(x=x, y=y, inside=bool(true[row, column]))


def sample(folder: Path, seed: int) -> Iterator[Animal]:
    truth, rng = json.loads((folder / "truth.json").read_text()), random.Random(seed)
    names = {image["id"]: image["file_name"] for image in truth["images"]}
    large = [each for each in truth["annotations"] if max(each["bbox"][2:]) >= _LEAST_PX]
    for each in rng.sample(large, len(large)):
        x, y, width, height = each["bbox"]
        click = Click(x=x + width * rng.uniform(0.4, 0.6), y=y + height * rng.uniform(0.4, 0.6))
        radius = max(width, height) / 2 * np.exp(rng.uniform(-0.3, 0.3))
        box = np.array([x, y, x + width, y + height])
        yield Animal(names[each["image_id"]], box, each["segmentation"], click, radius)


def processor_s() -> float:
    return sum(sum(p.cpu_times()[:2]) for p in psutil.Process().children(recursive=True))


class Trials:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._rows: dict[str, list[tuple[float, ...]]] = defaultdict(list)

    def ask(self, name: str, image_id: int, animal: Animal, prompt: OutlinePrompt) -> Outline:
        used, started = processor_s(), time.monotonic()
        outline = self._client.outline(image_id, prompt)
        seconds, used = time.monotonic() - started, processor_s() - used
        true, found = animal.masks(outline)
        iou = (true & found).sum() / (true | found).sum()
        self._rows[name].append((iou, outline.geometry is None, seconds, used, outline.doubt))
        return outline

    def show(self) -> None:
        print("| Prompt | Mean IoU | Of the most doubtful quarter | Saw nothing", end=" ")
        print("| Median s | 90% within s | Processor s |\n" + "|---" * 7 + "|")
        for name, rows in self._rows.items():
            ious, unseen, seconds, used, _ = zip(*sorted(rows, key=lambda r: -r[-1]), strict=True)
            print(
                f"| {name} | {mean(ious):.3f} | {mean(ious[: len(ious) // 4 or 1]):.3f} "
                f"| {sum(unseen):.0f} of {len(rows)} | {median(seconds):.3f} "
                f"| {np.quantile(seconds, 0.9):.3f} | {mean(used):.2f} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, help="Default: 150, or 20 with --timing.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--skip", type=int, default=60, help="Seed 1's first 60 served to tune.")
    parser.add_argument("--timing", action="store_true", help="Only a first and a further click.")
    parser.add_argument("--unsized", type=int, default=40, help="So many also go without a size.")
    options = parser.parse_args()
    count = options.sample or (20 if options.timing else 150)
    animals = [*sample(options.folder, options.seed)][options.skip :][:count]
    folder = (options.folder / "images").resolve()
    with (
        tempfile.TemporaryDirectory() as data,
        private_client(read_settings(), Path(data), folder) as client,
    ):
        volume = client.create_volume("Outlines", folder)
        assert volume.task
        client.wait(volume.task.id)
        images = {image.filename: image for image in client.images(volume.id)}
        started, trials = time.monotonic(), Trials(client)
        client.prepare_segmenter()
        print(f"Building and loading the segmenter took {time.monotonic() - started:.1f} s\n")
        for number, animal in enumerate(animals):
            image = images[animal.filename]
            prompt = OutlinePrompt(clicks=[animal.click], radius=animal.radius)
            outline = trials.ask("A click with a rough size", image.id, animal, prompt)
            prompt.clicks.append(animal.correction(outline, (image.width, image.height)))
            trials.ask("A further click", image.id, animal, prompt)
            if not options.timing:
                trials.ask("The box", image.id, animal, OutlinePrompt(box=animal.box.tolist()))
                if number < options.unsized:
                    trials.ask(
                        "A click alone", image.id, animal, OutlinePrompt(clicks=[animal.click])
                    )
        trials.show()


if __name__ == "__main__":
    main()
