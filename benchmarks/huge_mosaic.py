"""A 20,000 x 20,000 mosaic: real frames that fill a disc, in a black surround.

SURVEY holds images/ of one size, and truth.json (COCO).
"""

import argparse
import itertools
import json
import math
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from measure import Run, watching_memory

from benthoscope.api.client import Client
from benthoscope.api.jobs import NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.evaluation.metrics import evaluate
from benthoscope.formats.files import read_marks
from benthoscope.formats.marks import Mark
from benthoscope.images.decoding import decode
from benthoscope.settings import Settings
from benthoscope_cli.local.embedded import embedded_services
from benthoscope_cli.outputs import read_model

SIDE, NAME = 20_000, "mosaic.jpg"


def build(survey: Path, path: Path, radius: float) -> tuple[list[Mark], set[tuple[int, int]], int]:
    """Write the mosaic. Return its truth, the cells that hold a frame, and the side of a cell."""
    truth = read_marks(survey / "truth.json").by_image()
    frames = {name: decode((survey / "images" / name).read_bytes()) for name in truth}
    cell = min(min(pixels.shape[:2]) for pixels in frames.values())
    names, marks, filled = itertools.cycle(frames), [], set()
    raw = np.memmap(path.with_suffix(".raw"), np.uint8, "w+", shape=(SIDE, SIDE, 3))
    for row, column in itertools.product(range(SIDE // cell), repeat=2):
        y, x = row * cell, column * cell
        if math.dist((x + cell / 2, y + cell / 2), (SIDE / 2, SIDE / 2)) < radius:
            name = next(names)
            raw[y : y + cell, x : x + cell] = frames[name][:cell, :cell]
            inside = (m for m in truth[name] if max(m.x, m.y) < cell)
            marks += [replace(m, x=m.x + x, y=m.y + y) for m in inside]
            filled.add((row, column))
    raw.flush()
    pyvips.Image.rawload(raw.filename, SIDE, SIDE, 3).jpegsave(path, Q=92)
    return marks, filled, cell


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", type=Path, metavar="SURVEY")
    parser.add_argument("--radius", type=float, default=9000, help="of the disc, in pixels")
    parser.add_argument("--model", type=Path, help="search with this model too")
    parser.add_argument("--keep", type=Path, help="an empty folder for the mosaic and the records")
    options = parser.parse_args()
    results: dict[ReviewStage, list[Mark]] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = (options.keep or Path(name)).resolve()
        marks, filled, cell = build(options.survey, folder / NAME, options.radius)
        (folder / NAME).with_suffix(".raw").unlink()
        settings = Settings(data_dir=folder / ".data", allowed_roots=[folder], port=0)
        figures: dict[str, Any] = {"seabed megapixels": round(len(filled) * cell**2 / 1e6)}
        with (
            embedded_services(settings) as (url, token),
            Client(url, token) as client,
            watching_memory(os.getpid(), run := Run()),
        ):

            def seconds(task_id: int) -> int:
                started = time.monotonic()
                client.wait(task_id)
                return round(time.monotonic() - started)

            volume = client.create_volume("Mosaic", folder)
            figures["seconds to add"] = volume.task and seconds(volume.task.id)
            jobs = {ReviewStage.PROPOSALS: NewJob(volume_id=volume.id)}
            if options.model:
                model_id = client.upload_model(read_model(options.model)).id
                search = NewJob(volume_id=volume.id, start="model", model_id=model_id)
                jobs[ReviewStage.CANDIDATES] = search
            for stage, new in jobs.items():
                job = client.create_job(new)
                taken = seconds(job.task.id)
                found = [Mark(NAME, r.x, r.y, r.r, r.score) for r in client.regions(job.id, stage)]
                results[stage] = found
                figures[stage.name.lower()] = {
                    "seconds": taken,
                    "count": len(found),
                    "in the surround": sum((m.y // cell, m.x // cell) not in filled for m in found),
                }
    # Scoring takes much memory of its own, so it comes last.
    for stage, found in results.items():
        recall = evaluate(found, {NAME: marks}).one_to_one.recall
        figures[stage.name.lower()]["recall"] = round(recall, 3)
    print(json.dumps(figures | {"peak_gb": round(run.peak_gb, 2)}, indent=2))


if __name__ == "__main__":
    main()
