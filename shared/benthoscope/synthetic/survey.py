"""Seabed, animals and a camera, and a survey of frames that have nothing in common."""

import json
from pathlib import Path

import cv2
import numpy as np

from benthoscope.arrays import Floats, Pixels
from benthoscope.formats.marks import Mark
from benthoscope.images.decoding import encode_jpeg

LABELS = ("sea star", "sea cucumber")
_SEDIMENTS = ((112, 124, 104), (128, 122, 106))


def sediment(height: int, width: int, rng: np.random.Generator) -> Floats:
    """Return mud with grain, ripples and scattered pits."""
    texture = np.zeros((height, width), np.float32)
    for cell, strength in ((2, 0.025), (7, 0.02), (40, 0.03)):
        noise = rng.standard_normal((height // cell + 2, width // cell + 2), dtype=np.float32)
        texture += strength * cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
    for x, y in rng.integers(0, (width, height), (height * width // 15_000, 2)).tolist():
        axes = rng.integers(2, 7, 2).tolist()
        cv2.ellipse(texture, (x, y), axes, rng.uniform(0, 180), 0, 360, (-0.14,), cv2.FILLED)
    colour = np.array(_SEDIMENTS[rng.integers(len(_SEDIMENTS))], np.float32)
    return (1 + cv2.GaussianBlur(texture, (0, 0), 0.8))[..., None] * colour


def draw_animal(scene: Floats, mark: Mark, rng: np.random.Generator) -> None:
    turn, tint = rng.uniform(0, 2 * np.pi), rng.uniform(0.88, 1.12)
    angles = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    if mark.label == LABELS[0]:
        reach = 0.25 + 0.75 * (1 - np.abs(np.sin(2.5 * angles))) ** 1.6
        body, colour = reach * np.exp(1j * angles), np.array([196, 178, 150])
    else:
        body = np.cos(angles) + 1j * (0.3 * np.sin(angles) + 0.2 * np.cos(angles) ** 2 - 0.1)
        colour = np.array([84, 62, 96])
    points = body * mark.r * np.exp(1j * turn) + complex(mark.x, mark.y)
    polygon = np.column_stack([points.real, points.imag]).astype(np.int32)
    cv2.fillPoly(scene, [polygon + 2], (70, 76, 66))  # its shadow
    cv2.fillPoly(scene, [polygon], (colour * tint).tolist())


def photograph(
    scene: Floats, caption: str, rng: np.random.Generator, lasers_px: float | None = None
) -> Pixels:
    """Add what a camera adds: blur, vignetting, two lasers, noise and burnt-in text."""
    height, width = scene.shape[:2]
    y, x = np.arange(height, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)
    light = 1.1 - 1.1 * ((x / width - 0.5) ** 2 + (y / height - 0.5) ** 2)
    picture = cv2.GaussianBlur(scene, (0, 0), 0.7) * light[..., None]
    spacing = lasers_px / 2 if lasers_px else width * rng.uniform(0.08, 0.12)
    for laser_x in (width / 2 - spacing, width / 2 + spacing):
        picture[..., 0] += (
            190 * np.exp(-((x - laser_x) ** 2) / 32) * np.exp(-((y - height / 2) ** 2) / 32)
        )
    picture += 1.5 * rng.standard_normal(picture.shape, dtype=np.float32)
    pixels: Pixels = np.clip(picture, 0, 255).astype(np.uint8)
    cv2.putText(pixels, caption, (6, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255), 1)
    return pixels


def place_animals(
    filename: str, size_hw: tuple[int, int], count: int, rng: np.random.Generator
) -> list[Mark]:
    """Return up to `count` animals that touch neither each other nor the frame's edge."""
    marks: list[Mark] = []
    for _ in range(20 * count):
        r = round(rng.uniform(13, 30), 1)
        y, x = (round(rng.uniform(r + 24, side - r - 8), 1) for side in size_hw)
        if len(marks) < count and all(np.hypot(x - m.x, y - m.y) > r + m.r + 16 for m in marks):
            marks.append(Mark(filename, x, y, r, label=LABELS[int(rng.random() < 0.4)]))
    return marks


def write_survey(
    folder: Path, images: int, size_hw: tuple[int, int] = (480, 640), seed: int = 0
) -> None:
    """Write `folder`/images, and the planted animals to `folder`/truth.json as COCO."""
    rng = np.random.default_rng(seed)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    truth = {}
    for number in range(1, images + 1):
        filename = f"frame-{number:04}.jpg"
        scene = sediment(*size_hw, rng)
        truth[filename] = place_animals(filename, size_hw, int(rng.integers(2, 7)), rng)
        for mark in truth[filename]:
            draw_animal(scene, mark, rng)
        pixels = photograph(scene, f"DIVE 7  FRAME {number:04}", rng)
        (folder / "images" / filename).write_bytes(encode_jpeg(pixels))
    write_truth(folder, truth, size_hw)


def write_truth(folder: Path, marks: dict[str, list[Mark]], size_hw: tuple[int, int]) -> None:
    entries, boxes = [], []
    for number, (filename, own) in enumerate(marks.items(), start=1):
        for mark in own:
            box = [mark.x - mark.r, mark.y - mark.r, 2 * mark.r, 2 * mark.r]
            boxes.append(
                {"image_id": number, "category_id": LABELS.index(mark.label) + 1, "bbox": box}
            )
        entries.append(
            {"id": number, "file_name": filename, "height": size_hw[0], "width": size_hw[1]}
        )
    truth = {
        "images": entries,
        "categories": [{"id": index, "name": name} for index, name in enumerate(LABELS, start=1)],
        "annotations": [{"id": index, **box} for index, box in enumerate(boxes, start=1)],
    }
    (folder / "truth.json").write_text(json.dumps(truth), encoding="utf-8")
