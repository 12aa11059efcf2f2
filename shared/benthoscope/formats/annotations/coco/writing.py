"""Writes a COCO dataset, whose category ids are the class numbers plus one."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import cv2
import numpy as np

from benthoscope import json_text
from benthoscope.arrays import Floats
from benthoscope.formats.annotations.coco.records import OUR_DESCRIPTION
from benthoscope.formats.annotations.coco.shapes import flat
from benthoscope.formats.declaration import Annotations
from benthoscope.formats.marks import AnnotatedImage, Context, Mark, by_label
from benthoscope.geometry.shapes import Geometry, Shape

_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,18}")
_POLYGONS = Shape.POLYGON, Shape.RECTANGLE


def write(annotations: Annotations, context: Context) -> Iterator[str]:
    """Write an entry for each label of each annotation. A box may reach past the image's edge."""
    info = {"description": OUR_DESCRIPTION, "orientation": context.view or "unknown"}
    yield f'{{"info": {json.dumps(info)},\n"images": '
    yield from _array(_image_entries(context))
    yield ',\n"annotations": '
    yield from _array(_annotation_entries(annotations, context))
    yield ',\n"categories": '
    yield from _array(
        {"id": key, "name": name} for key, name in enumerate(context.classes, start=1)
    )
    yield "}\n"


def _image_entries(context: Context) -> Iterator[dict[str, Any]]:
    sizeless = turned = 0
    for image in context.each_image([]):
        sizeless += image.facts.size is None
        turned += image.facts.is_turned
        yield _image_entry(image)
    if sizeless:
        context.notes.append(f"{sizeless:,} images have no width and height, which COCO expects")
    if turned:
        context.notes.append(
            f"{turned:,} images have an EXIF orientation, and their places are those of the pixels "
            "as stored. For a tool that turns images, such as CVAT, export YOLO"
        )


def _image_entry(image: AnnotatedImage) -> dict[str, Any]:
    facts = image.facts
    entry: dict[str, Any] = {"id": facts.id or image.number, "file_name": image.name}
    if facts.size:
        entry["width"], entry["height"] = facts.size
    if facts.is_turned and facts.orientation:
        entry["exif_orientation"] = facts.orientation
    if facts.attributes:
        entry["attributes"] = facts.attributes
    if facts.url:
        entry["coco_url"] = facts.url
    if facts.is_reviewed is not None:
        entry["reviewed"] = facts.is_reviewed
    return entry


def _annotation_entries(annotations: Annotations, context: Context) -> Iterator[dict[str, Any]]:
    labelled = (
        (image, marks)
        for image in context.each_image(annotations)
        for annotation in image.annotations
        for marks in by_label(annotation)
    )
    for number, (image, marks) in enumerate(labelled, start=1):
        first = marks[0]
        entry = {
            "id": number,
            "image_id": image.facts.id or image.number,
            "category_id": context.class_number(first.label) + 1,
            **_fields(first),
            "authors": [{"name": m.author, "kind": m.author_kind} for m in marks if m.author],
        }
        if first.triage_confidence:
            entry["triage_confidence"] = first.triage_confidence
        if first.track:
            entry["track_id"] = _id_in(first.track)
        if first.animal:
            entry["animal_id"] = _id_in(first.animal)
        if all(mark.via_track for mark in marks):
            entry["via_track"] = True
        yield entry | _details(first)


def _details(mark: Mark) -> dict[str, Any]:
    details: dict[str, Any] = {}
    if mark.tags:
        details["tags"] = [tag.name for tag in mark.tags]
    if mark.note:
        details["note"] = mark.note
    if mark.outline_source:
        details["outline_source"] = mark.outline_source
    if mark.drawn_length_mm:
        details["drawn_length_mm"] = mark.drawn_length_mm
    return details | mark.size.model_dump() if mark.size else details


def _polygon(mark: Mark, geometry: Geometry) -> Floats:
    """Return the vertices of the segmentation. A line has only its box."""
    if mark.detected_outline:
        return Geometry(Shape.POLYGON, mark.detected_outline).vertices
    return (geometry if geometry.has_area else Geometry.of_box(*mark.box)).vertices


def _fields(mark: Mark) -> dict[str, Any]:
    geometry, (left, top, right, bottom) = mark.geometry, mark.box
    polygon = _polygon(mark, geometry)
    outline = flat(polygon)
    is_own_outline = geometry.shape in _POLYGONS and not mark.detected_outline
    numbers = outline if is_own_outline else _rounded(geometry.points)
    fields: dict[str, Any] = {
        "bbox": _rounded((left, top, right - left, bottom - top)),
        "segmentation": [outline],
        "area": round(cv2.contourArea(polygon.astype(np.float32)), 2),
        "iscrowd": 0,
    }
    if geometry.shape == Shape.POINT:
        # COCO needs a box, but nothing else may suggest that a point has a size.
        fields |= {"segmentation": [], "area": 0}
    if mark.score is not None:
        fields["score"] = mark.score
    if mark.group:
        fields["region_id"] = _id_in(mark.group)
    fields["drawn_as"] = {"shape": geometry.shape, "numbers": numbers}
    return fields


def _id_in(text: str) -> int | str:
    return int(text) if _WHOLE_NUMBER.fullmatch(text) else text


def _rounded(numbers: Iterable[float]) -> list[float]:
    """Round a few numbers as `flat` does, without the time that NumPy takes to get going."""
    return [round(number * 100) / 100 for number in numbers]


def _array(entries: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    yield "["
    for index, entry in enumerate(entries):
        separator = "," if index else ""
        yield f"{separator}\n{json_text.spaced(entry)}"
    yield "\n]"
