"""The speed ratios, side by side on one running server, so that start-up does not count.

DATA holds large/ (27-megapixel JPEGs) and fauna/check/images.
"""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
from measure import Run, watching_memory

from benthoscope.api.client import Client
from benthoscope.api.jobs import Job, JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.arrays import Pixels
from benthoscope.images.decoding import decode, encode_jpeg
from benthoscope.settings import Settings
from benthoscope_cli.local.embedded import embedded_services
from benthoscope_cli.outputs import read_model

TILE = 1024
# Scoring costs the same whatever the autoencoder has learnt.
UNTRAINED_PAPER = JobSettings(paper={"epochs": 1, "patches": 128}, subset_size=1)


class Bench:
    def __init__(self, client: Client, scratch: Path) -> None:
        self.client, self._scratch = client, scratch

    def volume(self, jpegs: Iterable[bytes]) -> int:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        for index, jpeg in enumerate(jpegs):
            (folder / f"{index}.jpg").write_bytes(jpeg)
        volume = self.client.create_volume(folder.name, folder)
        self.client.wait(volume.task.id)
        return volume.id

    def job(self, jpegs: Iterable[bytes], **new: Any) -> tuple[Job, float]:
        job = self.client.create_job(NewJob(volume_id=self.volume(jpegs), **new))
        return job, self.seconds(job)

    def seconds(self, job: Job) -> float:
        started = time.monotonic()
        self.client.wait(job.task.id)
        return time.monotonic() - started

    def further(self, jpegs: list[bytes], settings: JobSettings) -> float:
        """Return the seconds that Stage I takes for each image, once the background is learnt."""
        job, _ = self.job(jpegs, settings=settings)
        rest = len(jpegs) - settings.subset_size
        return self.seconds(self.client.extend(job.id, rest)) / rest


def cut_up(pixels: Pixels) -> list[bytes]:
    corners = itertools.product(*(range(0, side - TILE + 1, TILE) for side in pixels.shape[:2]))
    return [encode_jpeg(pixels[y : y + TILE, x : x + TILE]) for y, x in corners]


def ratio(slow: float, fast: float) -> dict[str, Any]:
    return {"seconds": [round(slow, 3), round(fast, 3)], "ratio": round(slow / fast, 1)}


def stage_one(bench: Bench, large: list[bytes], tiles: list[bytes]) -> dict[str, Any]:
    plain, megapixels = JobSettings(embed=False), TILE**2 / 1e6
    ours = bench.further(tiles, JobSettings(embed=False, subset_size=1)) / megapixels
    paper = bench.further(tiles[:3], UNTRAINED_PAPER) / megapixels
    few, many = (bench.job(large * copies, settings=plain)[1] for copies in (1, 3))
    embedded = bench.further(large * 2, JobSettings(subset_size=2))
    started = time.monotonic()
    for jpeg in large * 2:
        decode(jpeg)
    decoding = (time.monotonic() - started) / (2 * len(large))
    return {
        "a megapixel, paper against ours": ratio(paper, ours),
        "a further large image, against decoding it": ratio(
            (many - few) / 2 / len(large), decoding
        ),
        "the same with embeddings, once the background is learnt": ratio(embedded, decoding),
    }


def detection(bench: Bench, paths: list[Path], python: Path, **start: Any) -> dict[str, Any]:
    jpegs = [path.read_bytes() for path in paths]
    job, seconds = bench.job(jpegs, **start)
    masks = len(list(bench.client.regions(job.id, ReviewStage.CANDIDATES))) // len(paths)
    script = Path(__file__).with_name("torchvision_speed.py")
    theirs = float(subprocess.check_output([python, script, str(max(masks, 1)), *paths[:5]]))
    megapixels = sum(decode(jpeg)[..., 0].size for jpeg in jpegs) / 1e6
    return ratio(theirs, seconds / megapixels) | {"masks an image": masks}


def scaling(bench: Bench, large: bytes, tiles: list[bytes], **start: Any) -> dict[str, Any]:
    pixels = decode(large)
    height, width = (round(side / 10**0.5) for side in pixels.shape[:2])
    whole, tenth, few, many = (
        bench.job(jpegs, **start)[1]
        for jpegs in ([large], [encode_jpeg(pixels[:height, :width])], tiles[:3], tiles[:30])
    )
    return {"ten times the images": ratio(many, few), "ten times the pixels": ratio(whole, tenth)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--model", type=Path, required=True, help="a model trained on fauna")
    parser.add_argument("--torch", type=Path, required=True, help="a Python with torchvision")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    large = [path.read_bytes() for path in sorted((options.data / "large").iterdir())]
    tiles = [tile for jpeg in large for tile in cut_up(decode(jpeg))]
    frames = sorted((options.data / "fauna/check/images").iterdir())
    run, plain = Run(), JobSettings(embed=False)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        settings = Settings(data_dir=scratch / "data", allowed_roots=[scratch], port=0)
        with embedded_services(settings) as (url, token), Client(url, token) as client:
            bench = Bench(client, scratch)
            model_id = client.upload_model(read_model(options.model)).id
            search = {"start": "model", "model_id": model_id, "settings": plain}
            bench.job(tiles[:2])
            bench.job(tiles[:2], **search)
            figures = {"detection": detection(bench, frames, options.torch, **search)}
            with watching_memory(os.getpid(), run):
                figures["stage I"] = stage_one(bench, large, tiles)
                figures["stage I, scaling"] = scaling(bench, large[0], tiles, settings=plain)
                figures["search, scaling"] = scaling(bench, large[0], tiles, **search)
    print(json.dumps(figures | {"peak_gb": round(run.peak_gb, 2)}, indent=2))


if __name__ == "__main__":
    main()
