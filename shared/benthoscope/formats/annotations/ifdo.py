"""iFDO, the image FAIR Digital Object, through the `ifdo` library."""

import hashlib
import json
import re
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from ifdo import iFDO
from ifdo.models import AnnotationLabel, ImageAnnotation, ImageData, ImageSetHeader
from pydantic import BaseModel, Field

from benthoscope import json_text
from benthoscope.api.exchange import Format
from benthoscope.api.fields import MAX_NAME
from benthoscope.errors import InvalidInputError, naming
from benthoscope.formats.declaration import Annotations, JsonReader, TextReader, Writer
from benthoscope.formats.documents import MAX_IMAGES, check_count, load_yaml, text_of, validating
from benthoscope.formats.marks import (
    UNLABELLED,
    Context,
    ImageFacts,
    Mark,
    MarkedImages,
    closed_points,
    tags_as_labels,
)
from benthoscope.formats.names import is_url
from benthoscope.formats.times import in_utc, left_out_without_zone
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.lineages import plain
from benthoscope.metadata import ifdo_fields as fields
from benthoscope.metadata.attributes import attributes_in
from benthoscope.metadata.checks import Remarks, Stated, checked
from benthoscope.wording import counted

HEADER, _ITEMS = "image-set-header", "image-set-items"
_SHAPE_NAMES = {
    Shape.POINT: "single-pixel",
    Shape.LINE: "polyline",
    Shape.POLYGON: "polygon",
    Shape.CIRCLE: "circle",
    Shape.RECTANGLE: "rectangle",
    Shape.ELLIPSE: "ellipse",
}
_SHAPES = {name: shape for shape, name in _SHAPE_NAMES.items()}
_SHAPES_BY_COUNT = {2: Shape.POINT, 3: Shape.CIRCLE}
_UNKNOWN = "unknown"
_LISTS = ("image-annotations", "image-annotation-labels", "image-annotation-creators")
_READ = {*_LISTS, *fields.REQUIRED_OF_IMAGE, "image-datetime", "image-datetime-format"}
# The schema allows further keys. iFDO has a shape for labels of whole images, but BIIGLE refuses
# all annotations of a file that uses it.
_ATTRIBUTES, _IMAGE_LABELS = "benthoscope-attributes", "benthoscope-image-labels"
_PITCH = "image-camera-pitch-degrees"  # An oblique camera can take its tilt from it.
_WHERE_AND_WHEN = ("image-datetime", "image-latitude", "image-longitude", "image-altitude-meters")
_YAML_KEY = re.compile(r"""(?m)(^|\r)['"]?image-set-(header|items)['"]? *:""")


class _Document(BaseModel):
    header: dict[str, Any] = Field(alias=HEADER)
    items: dict[str, dict[str, Any] | list[dict[str, Any]]] = Field(alias=_ITEMS, default={})


def parse(document: object) -> MarkedImages:
    with validating("not an iFDO file"):
        given = _Document.model_validate(document)
        check_count(len(given.items), MAX_IMAGES, "images")
        entries = {n: [i] if isinstance(i, dict) else i for n, i in given.items.items()}
        photos = {
            name: _fields_to_read(item[0]) for name, item in entries.items() if len(item) == 1
        }
        # Files in the wild break the schema in many fields, so only those that we use must hold.
        header = _fields_to_read(given.header) | dict.fromkeys(fields.IDENTITY, "")
        ifdo = iFDO.from_dict({HEADER: header, _ITEMS: photos})
    marked = MarkedImages(name=plain(str(given.header.get("image-set-name", ""))))
    defaults, moving = ifdo.image_set_header, 0
    remarks, stated = Remarks(), {}
    _read_header(marked, given.header, defaults, remarks)
    labels, creators = _declared(defaults)
    for name, item in ifdo.image_set_items.items():
        assert isinstance(item, ImageData)
        with naming(name):
            stated[name] = _stated(item, entries[name][0], given.header)
        marked.images[name] = _facts(item, entries[name][0], given.header)
        own_labels, own_creators = _declared(item)
        for index, annotation in enumerate(item.image_annotations or []):
            if annotation.frames:
                moving += 1
            elif annotation.shape == "whole-image" or annotation.coordinates in ([], [[]]):
                for label in annotation.labels:
                    if text := _named(label.label, own_labels, labels, UNLABELLED):
                        credit = _named(label.annotator, own_creators, creators, _UNKNOWN)
                        marked.images[name].tag(text, credit)
            else:
                mark = _mark(name, annotation, str(len(marked.marks) + 1), index)
                marked.marks += [
                    mark.but(
                        label=_named(label.label, own_labels, labels, UNLABELLED),
                        score=label.confidence,
                        made_at=in_utc(label.created_at),
                    ).credited(_named(label.annotator, own_creators, creators, _UNKNOWN))
                    for label in annotation.labels
                ] or [mark]
    marked.set_metadata(stated, remarks)
    marked.left_out(len(entries) - len(photos), "videos")
    marked.left_out(moving, "annotations of videos")
    return marked


def _read_header(
    marked: MarkedImages, header: Mapping[str, Any], parsed: ImageSetHeader, remarks: Remarks
) -> None:
    """Keep the header for later exports, and its values for the images that have none."""
    with naming(HEADER):
        marked.default_metadata = checked(HEADER, fields.stated_in(header, {}), remarks)
    left_out = (*_LISTS, "image-datetime-format")
    kept = {key: value for key, value in header.items() if key not in left_out}
    kept = json.loads(json.dumps(kept, default=str), parse_constant=lambda _: None)
    marked.ifdo_header = fields.with_checked_values(kept, marked.default_metadata)
    # The header's time is when the set began. We write times in the standard's own format.
    if parsed.image_datetime:
        marked.ifdo_header["image-datetime"] = fields.time_text(in_utc(parsed.image_datetime))


def _fields_to_read(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields that the library is to read."""
    own = {key: value for key, value in entry.items() if key in _READ and value not in (None, "")}
    if labels := entry.get(_IMAGE_LABELS):
        whole = {"shape": "whole-image", "coordinates": [[]], "labels": labels}
        others = own.get("image-annotations", [])
        own["image-annotations"] = [*others, whole] if isinstance(others, list) else others
    return own


def _declared(entry: ImageData | ImageSetHeader) -> tuple[dict[str, str], dict[str, str]]:
    """Return the names of the labels, and those of the creators, by their ids."""
    labels, creators = entry.image_annotation_labels or [], entry.image_annotation_creators or []
    return {each.id: each.name for each in labels}, {each.id: each.name for each in creators}


def _named(key: str, own: Mapping[str, str], shared: Mapping[str, str], nothing: str) -> str:
    """Return the name that the image, or else the header, gives an id. `nothing` means none."""
    name = plain(own.get(key) or shared.get(key, key))
    return "" if name == nothing else name


def _event(entry: Mapping[str, Any]) -> str | None:
    """Return an image's own station or deployment. The header's would make one transect of all."""
    event = entry.get("image-event")
    name = event.get("name") if isinstance(event, dict) else event
    return plain(str(name or ""))[:MAX_NAME].strip() or None


def _stated(item: ImageData, entry: Mapping[str, Any], header: Mapping[str, Any]) -> Stated:
    taken_at = in_utc(item.image_datetime) if item.image_datetime else None
    return replace(fields.stated_in(entry, header), taken_at=taken_at, transect=_event(entry))


def _facts(item: ImageData, entry: Mapping[str, Any], header: Mapping[str, Any]) -> ImageFacts:
    own = attributes_in(entry.get(_ATTRIBUTES)) or {}
    pitch = attributes_in({_PITCH: entry.get(_PITCH, header.get(_PITCH))}) or {}
    return ImageFacts(
        url=item.image_handle if is_url(item.image_handle or "") else None,
        uuid=item.image_uuid,
        sha256=item.image_hash_sha256,
        attributes=own | pitch or None,
    )


def _mark(filename: str, annotation: ImageAnnotation, group: str, index: int) -> Mark:
    parts = (part if isinstance(part, list) else [part] for part in annotation.coordinates)
    numbers = [number for part in parts for number in part]
    shape = _SHAPES.get((annotation.shape or "").casefold())
    try:
        if annotation.shape and not shape:
            raise InvalidInputError(f"the shape {annotation.shape[:40]} is not one of iFDO's")
        shape = shape or _SHAPES_BY_COUNT.get(len(numbers), Shape.POLYGON)
        return Mark.drawn(filename, shape, numbers, group=group)
    except InvalidInputError as error:
        raise InvalidInputError(f"{filename}, annotation {index + 1}: {error}") from error


def write(annotations: Annotations, context: Context) -> Iterator[str]:
    """Write the items and then the header, which lists the labels and creators that they use."""
    labels: dict[str, str] = {}
    creators: dict[str, str] = {}
    items = _Items()
    now, undated, without_zone = datetime.now(UTC), 0, 0

    def named(label: str, credit: str) -> dict[str, Any]:
        return {
            "label": labels.setdefault(label or UNLABELLED, str(len(labels) + 1)),
            "annotator": creators.setdefault(credit or _UNKNOWN, str(len(creators) + 1)),
            "created-at": now,
        }

    def entry(marks: list[Mark]) -> dict[str, Any]:
        given = [
            {
                **named(mark.label, mark.credit),
                "created-at": mark.made_at or now,
                "confidence": mark.score if 0 <= (mark.score or 0) <= 1 else None,
            }
            for mark in (*marks, *tags_as_labels(marks))
        ]
        geometry = marks[0].geometry.limited_to(_SHAPE_NAMES)
        coordinates = [closed_points(geometry)]
        return {"shape": _SHAPE_NAMES[geometry.shape], "coordinates": coordinates, "labels": given}

    yield f'{{"{_ITEMS}": {{'
    for number, name, facts, own in context.each_image(annotations):
        undated += sum(mark.made_at is None for marks in own for mark in marks)
        undated += sum(len(marks[0].tags) for marks in own)
        tags = [named(*tag) for tag in facts.tags or ()]
        undated += len(tags)
        without_zone += bool(facts.metadata.taken_at and not facts.metadata.has_time_zone)
        item = items.add(name, facts, [*map(entry, own)], tags)
        separator = "," if number > 1 else ""
        yield f"{separator}\n{json.dumps(name)}: {json_text.spaced(item)}"
    known, broken = fields.conforming(context.ifdo_header)
    header = {
        **dict.fromkeys(fields.IDENTITY, ""),
        "image-set-name": context.name,
        **items.header(),
        **known,
        "image-set-ifdo-version": fields.VERSION,
        "image-acquisition": "photo",
        "image-annotation-labels": [{"id": key, "name": name} for name, key in labels.items()],
        "image-annotation-creators": [{"id": key, "name": name} for name, key in creators.items()],
    }
    context.notes += [*items.notes(header), *left_out_without_zone(without_zone)]
    if broken:
        context.notes.append(f"Left out header fields that break the schema: {', '.join(broken)}")
    if undated:
        context.notes.append(
            f"When {undated:,} labels were given is not known; their created-at is this file's"
        )
    yield f'\n}},\n"{HEADER}": {json.dumps(header, indent=1)}}}\n'


class _Items:
    """Makes the images' items, and keeps what the header and the notes need of them."""

    def __init__(self) -> None:
        self._count = self._new_uuids = self._image_labels = 0
        self._with_key: Counter[str] = Counter()
        self._first: dict[str, Any] = {}
        self._hashes = hashlib.sha256()

    def add(
        self,
        name: str,
        facts: ImageFacts,
        annotations: list[dict[str, Any]],
        tags: list[dict[str, Any]],
    ) -> dict[str, Any]:
        known = facts.metadata
        own_uuid = facts.uuid if fields.is_uuid_4(facts.uuid) else None
        if facts.sha256 and not own_uuid:
            own_uuid = _uuid_from(hashlib.sha256(f"{facts.sha256} {name}".encode()).digest())
            self._new_uuids += 1
        standard = {
            "image-uuid": own_uuid,
            "image-hash-sha256": facts.sha256,
            "image-handle": facts.url,
            "image-datetime": known.utc_time,
            **fields.fields_of(known),
            "image-event": known.transect and {"name": known.transect},
            "image-annotations": annotations or None,
        }
        item = _checked(ImageData, standard)
        item |= fields.as_biigle_spells(item)
        if facts.attributes:
            item[_ATTRIBUTES] = facts.attributes
        if tags:
            item[_IMAGE_LABELS] = [_checked(AnnotationLabel, tag) for tag in tags]
        self._count += 1
        self._image_labels += len(tags)
        self._with_key.update(item.keys())
        self._hashes.update(str(own_uuid).encode())
        moment, earliest = item.get("image-datetime"), self._first.get("image-datetime")
        if not self._first or (moment and earliest and moment < earliest):
            self._first = item
        return item

    def header(self) -> dict[str, Any]:
        """Return the header fields that follow from the images: those of the earliest one.

        A header's value holds for every image without its own, so it is given only if all have one.
        """
        header = {key: self._first[key] for key in _WHERE_AND_WHEN if self._all_have(key)}
        if self._with_key["image-latitude"]:
            header["image-coordinate-reference-system"] = "EPSG:4326"
        if self._all_have("image-uuid"):
            header["image-set-uuid"] = _uuid_from(self._hashes.digest())
        return header

    def _all_have(self, key: str) -> bool:
        return 0 < self._count == self._with_key[key]

    def notes(self, header: Mapping[str, Any]) -> list[str]:
        notes = []
        if lacking := [key for key in fields.REQUIRED_OF_SET if header.get(key) in (None, "")]:
            notes.append(
                f"iFDO requires these header fields, which are not known: {', '.join(lacking)}. "
                f"Import a YAML file that gives them under {HEADER}"
            )
        for key in fields.REQUIRED_OF_IMAGE:
            if count := self._count - self._with_key[key]:
                advice = "their base URL" if key == "image-handle" else "their folder"
                images = counted(count, "image")
                notes.append(f"iFDO requires {key}, which is not known for {images}. Give {advice}")
        if notes:
            notes.append("BIIGLE refuses an incomplete iFDO. A push to BIIGLE needs none of this")
        if self._new_uuids:
            notes.append(
                f"The image-uuid of {counted(self._new_uuids, 'image')} was made for this export, "
                "and is not embedded in the image files"
            )
        if self._image_labels:
            notes.append(
                f"{counted(self._image_labels, 'label')} of whole images went under the key "
                f"{_IMAGE_LABELS}, which other tools pass over"
            )
        return notes


def _uuid_from(digest: bytes) -> str:
    """Make a UUID of version 4 from a hash, so that every export has the same one."""
    return str(uuid.UUID(bytes=digest[:16], version=4))


def _checked(model: type[BaseModel], values: Mapping[str, Any]) -> dict[str, Any]:
    with validating("iFDO cannot hold this"):
        return model.model_validate(values).model_dump(
            mode="json", by_alias=True, exclude_none=True
        )


READERS = [
    JsonReader(
        "ifdo",
        "iFDO",
        lambda document: isinstance(document, dict) and HEADER in document,
        lambda document, _: parse(document),
    ),
    TextReader(
        "ifdo",
        "iFDO in YAML",
        lambda head: bool(_YAML_KEY.search(head)),
        lambda data, _: parse(load_yaml(text_of(data))),
    ),
]
WRITER = Writer(
    format=Format.IFDO,
    title="iFDO",
    description="With the images\N{RIGHT SINGLE QUOTATION MARK} metadata, for data archives",
    ending="ifdo.json",
    write_text=write,
    holds_tags=True,
    holds_points=True,
    holds_image_labels=True,
    needs_image_urls=True,
)
