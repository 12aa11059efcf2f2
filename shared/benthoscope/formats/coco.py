"""COCO object detection files."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, FiniteFloat, ValidationError

from benthoscope.api.catalogue import Image
from benthoscope.api.review import Annotation
from benthoscope.errors import InvalidInputError, describe_invalid
from benthoscope.formats.marks import Mark, MarkedImages

# A smaller box is as good as a point, and no circle could be expected to match it.
MIN_RADIUS_PX = 10.0
UNLABELLED = "unlabelled"
_CIRCLE_CORNERS = 24


class _Entry(BaseModel):
    # Tools write ids as numbers or as text, some both ways in one file.
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class _Image(_Entry):
    id: str
    file_name: str


class _Category(_Entry):
    id: str
    name: str


class _Box(_Entry):
    image_id: str
    category_id: str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    score: FiniteFloat | None = None


class _File(BaseModel):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Box]


def parse(text: str) -> MarkedImages:
    """Each box becomes the circle with its centre and half its longer side."""
    try:
        coco = _File.model_validate_json(text)
    except ValidationError as error:
        raise InvalidInputError(f"not a COCO file: {describe_invalid(error.errors())}") from error
    filenames = _by_id("image", ((image.id, image.file_name) for image in coco.images))
    labels = _by_id("category", ((c.id, " ".join(c.name.split())) for c in coco.categories))
    marks = []
    for index, box in enumerate(coco.annotations):
        left, top, width, height = box.bbox
        if box.image_id not in filenames or box.category_id not in labels:
            raise InvalidInputError(
                f"annotations.{index} names an image or category that is not listed"
            )
        if min(width, height) < 0:
            raise InvalidInputError(f"annotations.{index} has a box of negative size")
        circle = left + width / 2, top + height / 2, max(width / 2, height / 2, MIN_RADIUS_PX)
        label = "" if labels[box.category_id] == UNLABELLED else labels[box.category_id]
        marks.append(
            Mark(filenames[box.image_id], *circle, 1.0 if box.score is None else box.score, label)
        )
    return MarkedImages(marks, list(filenames.values()))


def _by_id(kind: str, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    names: dict[str, str] = {}
    for key, name in pairs:
        if names.setdefault(key, name) != name:
            raise InvalidInputError(f"the {kind} id {key} is used for both {names[key]} and {name}")
    return names


def write(images: Iterable[Image], annotations: Iterable[Annotation]) -> Iterator[str]:
    """One entry for each label of each annotation. The box is the circle's, even past the edge."""
    categories: dict[str, int] = {}
    yield '{"info": {"description": "Exported by Benthoscope"},\n"images": '
    yield from _array(
        {"id": i.id, "file_name": i.filename, "width": i.width, "height": i.height} for i in images
    )
    yield ',\n"annotations": '
    labelled = ((a, label) for a in annotations for label in a.labels or [UNLABELLED])
    yield from _array(
        {
            "id": number,
            "category_id": categories.setdefault(label, len(categories) + 1),
            **_geometry(annotation),
        }
        for number, (annotation, label) in enumerate(labelled, start=1)
    )
    yield ',\n"categories": '
    yield from _array({"id": key, "name": name} for name, key in categories.items())
    yield "}\n"


def _geometry(annotation: Annotation) -> dict[str, Any]:
    x, y, r = annotation.x, annotation.y, annotation.r
    angles = np.linspace(0, math.tau, _CIRCLE_CORNERS, endpoint=False)
    circle = np.column_stack([x + r * np.cos(angles), y + r * np.sin(angles)])
    polygon = np.reshape(annotation.outline, (-1, 2)) if annotation.outline else circle
    return {
        "image_id": annotation.image_id,
        "bbox": [round(value, 2) for value in (x - r, y - r, 2 * r, 2 * r)],
        "segmentation": [polygon.ravel().round(2).tolist()],
        "area": round(cv2.contourArea(polygon.astype(np.float32)), 2),
        "iscrowd": 0,
        "region_id": annotation.region_id,
        "authors": [author.model_dump() for author in annotation.authors],
    }


def _array(entries: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    yield "["
    for index, entry in enumerate(entries):
        yield ("," if index else "") + "\n" + json.dumps(entry)
    yield "\n]"
