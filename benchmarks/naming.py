"""Classifiers, saliency maps and multi-class detectors, trained on `survey` and scored on `check`.

benchmarks/naming.py DATA/aquarium [classifier] [paper] [few] [saliency] [maskrcnn] [retinanet]
"""

import argparse
import csv
import json
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from measure import COMMAND, benthoscope

from benthoscope.api.fields import MAX_INT32
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.evaluation.confidence import calibration_error
from benthoscope.formats.files import read_marks
from benthoscope.images.decoding import decode
from benthoscope_cli.outputs import read_classifier
from benthoscope_cli.workspace import workspace

STEPS = {"maskrcnn": 4000, "retinanet": 1200}


def trained(data: Path, model: Path, *command: object) -> float:
    samples = data / "survey/images", "--annotations", data / "survey/truth.json"
    return round(benthoscope(*command, *samples, "--out", model).seconds)


def classifier(data: Path, work: Path, *options: object) -> dict[str, object]:
    model, out, truth = work / "classifier", work / "named.csv", data / "check/truth.json"
    seconds = trained(data, model, "classifier", "train", *options)
    given = data / "check/images", "--annotations", truth
    benthoscope("classifier", "predict", *given, "--model", model, "--out", out)
    true = np.array([mark.label for mark in read_marks(truth).marks])
    with out.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    hits = (
        np.array([[row[c] for c in ("label", "label_2", "label_3")] for row in rows])
        == true[:, None]
    )
    recalls = {str(label): round(float(hits[true == label, 0].mean()), 3) for label in set(true)}
    scores = np.array([float(row["score"]) for row in rows])
    return {
        "seconds": seconds,
        "top_1": round(float(hits[:, 0].mean()), 3),
        "top_3": round(float(hits.any(axis=1).mean()), 3),
        "mean_recall": round(float(np.mean([*recalls.values()])), 3),
        "recall": recalls,
        "calibration_error": round(calibration_error(scores, hits[:, 0]), 3),
        "flagged_unknown": round(float(np.mean([row["unknown"] == "1" for row in rows])), 3),
    }


def few(data: Path, work: Path) -> dict[str, object]:
    draws = [classifier(data, work, "--per-class", 10, "--seed", s)["top_1"] for s in range(5)]
    return {"top_1": round(float(np.mean(draws)), 3), "draws": draws}


def saliency(data: Path, work: Path) -> dict[str, object]:
    """A case is an image and a label that it has. It is a hit if the peak is in such a box."""
    seconds = trained(data, work / "images", "classifier", "train", "--whole-images")
    manifest, archive = read_classifier(work / "images")
    truth, peaks, centres = read_marks(data / "check/truth.json").by_image(), {}, []
    with workspace(data / "check/images", None) as space:
        client = space.client
        start = {"start": "saliency", "model_id": client.upload_classifier(archive).id}
        for label in manifest.labels:
            settings = JobSettings(subset_size=MAX_INT32, embed=False)
            new = NewJob(
                volume_id=space.volume_id,
                label_id=client.label(label).id,
                settings=settings,
                **start,
            )
            job = space.finish(client.create_job(new))
            for name, image in space.images.items():
                if boxes := [mark.box for mark in truth[name] if mark.label == label]:
                    heat, size = (
                        decode(client.novelty_map(job.id, image.id))[..., 0],
                        (image.width, image.height),
                    )
                    peak = (np.array(cv2.minMaxLoc(heat)[3]) + 0.5) / heat.shape[::-1] * size
                    peaks.setdefault(label, []).append(is_inside(peak, boxes))
                    centres.append(is_inside(np.divide(size, 2), boxes))
    return {
        "seconds": seconds,
        "cases": len(centres),
        "peak": round(sum(map(sum, peaks.values())) / len(centres), 3),
        "centre": round(float(np.mean(centres)), 3),
        "peak_by_label": {label: round(float(np.mean(hits)), 2) for label, hits in peaks.items()},
    }


def is_inside(point: np.ndarray, boxes: list[tuple[float, ...]]) -> bool:
    return any((point >= box[:2]).all() and (point <= box[2:]).all() for box in boxes)


def detector(data: Path, work: Path, name: str) -> dict[str, object]:
    model, out = work / name, work / "found.csv"
    seconds = trained(data, model, "train", "--detector", name, "--steps", STEPS[name])
    benthoscope("detect", data / "check/images", "--model", model, "--out", out)
    command = [*COMMAND, "evaluate", out, "--truth", data / "check/truth.json"]
    figures = json.loads(subprocess.check_output(command))
    return {
        "seconds": seconds,
        "label_accuracy": figures["label_accuracy"],
        **figures["one_to_one"],
    }


PARTS = {
    "classifier": classifier,
    "paper": lambda data, work: classifier(data, work, "--preset", "paper"),
    "few": few,
    "saliency": saliency,
    **{name: lambda data, work, name=name: detector(data, work, name) for name in STEPS},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"Default: all of {', '.join(PARTS)}.")
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            print(part, json.dumps(PARTS[part](arguments.data, Path(folder))), flush=True)
