"""COCO object detection files."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    FiniteFloat,
    ValidationError,
    WrapValidator,
    field_validator,
)

from benthoscope.api.catalogue import AgentKind
from benthoscope.errors import InvalidInputError
from benthoscope.formats.documents import validating
from benthoscope.formats.marks import Context, Mark, MarkedImages, by_label
from benthoscope.formats.names import is_url
from benthoscope.geometry import shapes
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.lineages import plain

UNLABELLED = "unlabelled"
_OUR_DESCRIPTION = "Exported by Benthoscope"


def _or_none(value: object, validate: Callable[[object], object]) -> object:
    with suppress(ValidationError):
        return validate(value)
    return None


_IF_VALID = WrapValidator(_or_none)


class _Entry(BaseModel):
    # Tools write ids as numbers or as text, some both ways in one file.
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class _Image(_Entry):
    id: str
    file_name: str
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None
    coco_url: str | None = None
    reviewed: Annotated[bool | None, _IF_VALID] = None  # our own addition


class _Category(_Entry):
    id: str
    name: str


class _Author(_Entry):
    name: str
    kind: AgentKind = AgentKind.IMPORTED

    @field_validator("kind", mode="before")
    @classmethod
    def _an_odd_kind_loses_no_name(cls, kind: object) -> str:
        word = unicodedata.normalize("NFKC", str(kind)).casefold().strip(". ")
        return word if word in list(AgentKind) else AgentKind.IMPORTED


class _Drawn(_Entry):
    shape: Shape
    numbers: list[FiniteFloat]


class _Box(_Entry):
    image_id: str
    category_id: str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    score: FiniteFloat | None = None
    # A mask, or an outline in another form, leaves us the box.
    segmentation: Annotated[tuple[list[FiniteFloat]] | None, _IF_VALID] = None
    # Our own additions. Other tools may use these names for other things.
    region_id: Annotated[str | None, _IF_VALID] = None
    authors: Annotated[list[_Author] | None, _IF_VALID] = None
    drawn_as: Annotated[_Drawn | None, _IF_VALID] = None


class _File(BaseModel):
    info: Annotated[dict[str, Any] | None, _IF_VALID] = None
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Box]


def parse(document: object) -> MarkedImages:
    with validating("not a COCO file"):
        coco = _File.model_validate(document)
    filenames = _by_id("image", ((image.id, image.file_name) for image in coco.images))
    labels = _by_id("category", ((c.id, plain(c.name)) for c in coco.categories))
    marked = MarkedImages()
    # Our own files list every image of a volume, whether anybody has looked at it or not.
    is_ours = (coco.info or {}).get("description") == _OUR_DESCRIPTION
    for image in coco.images:
        facts = marked.image(image.file_name)
        facts.is_reviewed = image.reviewed if is_ours else True
        facts.url = image.coco_url if is_url(image.coco_url or "") else None
        if image.width and image.height and min(image.width, image.height) >= 1:
            facts.size = round(image.width), round(image.height)
    for index, box in enumerate(coco.annotations):
        try:
            if box.image_id not in filenames or box.category_id not in labels:
                raise InvalidInputError("names an image or category that is not listed")
            mark = _mark(box, filenames[box.image_id])
        except InvalidInputError as error:
            raise InvalidInputError(f"annotations.{index}: {error}") from error
        label = "" if labels[box.category_id] == UNLABELLED else labels[box.category_id]
        authors = box.authors or []
        group = box.region_id or (f"box {index}" if len(authors) > 1 else "")
        mark = replace(mark, label=label, score=box.score, group=group)
        credited = [replace(mark, author=plain(a.name), author_kind=a.kind) for a in authors]
        marked.marks += credited or [mark]
    return marked


def _mark(box: _Box, filename: str) -> Mark:
    """The circle is the box's, whatever the outline."""
    left, top, width, height = box.bbox
    if min(width, height) < 0:
        raise InvalidInputError("has a box of negative size")
    corners = shapes.corners((left, top, left + width, top + height))
    mark = Mark.drawn(filename, Shape.RECTANGLE, corners)
    outline: tuple[float, ...] = ()
    with suppress(InvalidInputError):
        shape, numbers = shapes.checked(
            Shape.POLYGON, box.segmentation[0] if box.segmentation else ()
        )
        outline = numbers if shape == Shape.POLYGON else ()
    with suppress(InvalidInputError):
        drawn = box.drawn_as and Mark.drawn(filename, box.drawn_as.shape, box.drawn_as.numbers)
        # A script that moves the boxes knows nothing of our own fields.
        if drawn and np.allclose(drawn.box, (left, top, left + width, top + height), 0, 0.05):
            ring = _flat(_polygon(drawn))
            is_ring = len(outline) == len(ring) and np.allclose(outline, ring, 0, 0.05)
            return (
                replace(drawn, outline=outline)
                if drawn.shape == Shape.CIRCLE and not is_ring
                else drawn
            )
    return replace(mark, shape=shapes.as_drawn(outline), outline=outline) if outline else mark


def _by_id(kind: str, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    names: dict[str, str] = {}
    for key, name in pairs:
        if names.setdefault(key, name) != name:
            raise InvalidInputError(f"the {kind} id {key} is used for both {names[key]} and {name}")
    return names


def write(annotations: Iterable[list[Mark]], context: Context) -> Iterator[str]:
    """One entry for each label of each annotation. A box may reach past the image's edge."""
    categories: dict[str, int] = {}
    if sizeless := sum(facts.size is None for facts in context.images.values()):
        context.notes.append(f"{sizeless:,} images have no width and height, which COCO expects")
    yield f'{{"info": {{"description": "{_OUR_DESCRIPTION}"}},\n"images": '
    yield from _array(
        {"id": facts.id or number, "file_name": name}
        | dict(zip(("width", "height"), facts.size or (), strict=False))
        | ({"coco_url": facts.url} if facts.url else {})
        | ({} if facts.is_reviewed is None else {"reviewed": facts.is_reviewed})
        for number, name, facts, _ in context.sheets([])
    )
    yield ',\n"annotations": '
    labelled = (
        (sheet, marks)
        for sheet in context.sheets(annotations)
        for annotation in sheet.annotations
        for marks in by_label(annotation)
    )
    yield from _array(
        {
            "id": number,
            "image_id": sheet.facts.id or sheet.number,
            "category_id": categories.setdefault(marks[0].label or UNLABELLED, len(categories) + 1),
            **_fields(marks[0]),
            "authors": [{"name": m.author, "kind": m.author_kind} for m in marks if m.author],
            **({"triage_confidence": sure} if (sure := marks[0].triage_confidence) else {}),
        }
        for number, (sheet, marks) in enumerate(labelled, start=1)
    )
    yield ',\n"categories": '
    yield from _array({"id": key, "name": name} for name, key in categories.items())
    yield "}\n"


def _polygon(mark: Mark) -> Any:
    if mark.shape == Shape.CIRCLE and mark.outline:
        return shapes.polygon_of(Shape.POLYGON, mark.outline)
    if mark.shape in (Shape.POINT, Shape.LINE):
        return shapes.polygon_of(Shape.RECTANGLE, shapes.corners(mark.box))
    return shapes.polygon_of(mark.shape, mark.numbers)


def _flat(numbers: Any) -> list[float]:
    rounded: list[float] = np.ravel(numbers).astype(float).round(2).tolist()
    return rounded


def _fields(mark: Mark) -> dict[str, Any]:
    (left, top, right, bottom), polygon = mark.box, _polygon(mark)
    fields = {
        "bbox": _flat([left, top, right - left, bottom - top]),
        "segmentation": [_flat(polygon)],
        "area": round(cv2.contourArea(polygon.astype(np.float32)), 2),
        "iscrowd": 0,
        "score": mark.score,
        "region_id": int(mark.group) if mark.group.isdecimal() else mark.group or None,
        "drawn_as": {"shape": mark.shape, "numbers": _flat(mark.numbers)},
    }
    return {name: value for name, value in fields.items() if value is not None}


def _array(entries: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    yield "["
    for index, entry in enumerate(entries):
        yield ("," if index else "") + "\n" + json.dumps(entry)
    yield "\n]"
