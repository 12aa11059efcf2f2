"""BIIGLE's CSV image annotation report."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import count
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel, ValidationError, field_validator

from benthoscope import json_text
from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Format
from benthoscope.errors import InvalidInputError
from benthoscope.formats.declaration import Annotations, TableReader, Writer
from benthoscope.formats.marks import (
    UNLABELLED,
    Context,
    ImageFacts,
    Mark,
    MarkedImages,
    author_in,
    closed_points,
    credit_of,
    tags_as_labels,
)
from benthoscope.formats.tables import Cell, Columns, Row, Table, table_lines
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.lineages import Lineage, TreeLabel, lineage_of, path_of
from benthoscope.metadata.checks import Stated

# In the order of their ids on a standard installation, from 1.
SHAPE_NAMES = {
    Shape.POINT: "Point",
    Shape.LINE: "LineString",
    Shape.POLYGON: "Polygon",
    Shape.CIRCLE: "Circle",
    Shape.RECTANGLE: "Rectangle",
    Shape.ELLIPSE: "Ellipse",
}
SHAPES = {name.casefold(): shape for shape, name in SHAPE_NAMES.items()}
_SHAPE_IDS = {shape: key for key, shape in enumerate(SHAPE_NAMES, start=1)}
_UP_TO_SECONDS = len("2026-01-05 09:00:00")
_HEADER = (
    *("annotation_label_id", "label_id", "label_name", "label_hierarchy", "user_id", "firstname"),
    *("lastname", "image_id", "filename", "image_longitude", "image_latitude", "shape_id"),
    *("shape_name", "points", "attributes", "annotation_id", "created_at"),
)
# BIIGLE allows a query after the suffix, for files that are on a web server.
_QUERY = re.compile(
    r"(\.(?:jpe?g|png|tiff?|webp|mp4|m4v|mov|mpe?g|webm|3gp))\?.*", re.IGNORECASE | re.DOTALL
)
_REQUIRED = ("filename", "label_name", "shape_name", "points")
COLUMNS = Columns(_REQUIRED, [name for name in _HEADER if name not in _REQUIRED], never=["frames"])


class _Measures(BaseModel):
    gps_altitude: float | None = None
    distance_to_ground: float | None = None
    area: float | None = None


class Attributes(BaseModel):
    """What BIIGLE keeps about an image."""

    width: int | None = None
    height: int | None = None
    metadata: _Measures = _Measures()
    laserpoints: _Measures = _Measures()

    @field_validator("metadata", "laserpoints", mode="before")
    @classmethod
    def _php_writes_nothing_as_a_list(cls, value: object) -> object:
        return value or {}

    @property
    def size(self) -> tuple[int, int] | None:
        return (self.width, self.height) if self.width and self.height else None

    def stated(self, **known: Any) -> Stated:
        """Return its measurements, with the values that BIIGLE keeps elsewhere."""
        areas = [area for area in (self.metadata.area, self.laserpoints.area) if area is not None]
        return Stated(
            above_sea_m=self.metadata.gps_altitude,
            height_m=self.metadata.distance_to_ground,
            area_m2=max(areas, key=lambda area: area > 0, default=None),
            **known,
        )


def without_query(filename: str) -> str:
    """Return `a.jpg` for `a.jpg?raw=1`. The query is no part of the name, and may be signed."""
    return _QUERY.sub(r"\1", filename)


def parse(tables: Iterable[Table]) -> MarkedImages:
    """Read a report. A zipped one has a table for each label tree or user."""
    marked, lineages, stated = MarkedImages(), [], {}
    spellings: dict[str, str] = {}
    lineage, name_of = cache(label_lineage), cache(without_query)
    for table in tables:
        for row in table:
            with row.reading():
                name = name_of(row.required("filename"))
                if spellings.setdefault(name, row.text("filename")) != row.text("filename"):
                    raise InvalidInputError(
                        f"two images are called {name}, with different queries. Pull the volume "
                        "from BIIGLE instead"
                    )
                if name not in marked.images:
                    marked.image(name).size, stated[name] = _size_and_values(row)
                    # The report does not say whether the name is quoted as a part of a URL.
                    if unquote(name) != name:
                        marked.original_names[name] = unquote(name)
                marked.marks.append(_mark(row, name))
                lineages.append(lineage(row.text("label_hierarchy"), row.words("label_name")))
    marked.set_metadata(stated)
    marked.label_by(lineages)
    return marked


def label_lineage(hierarchy: str, name: str) -> Lineage:
    lineage = lineage_of(hierarchy, name)
    return () if lineage == (UNLABELLED,) else lineage


def _mark(row: Row, filename: str) -> Mark:
    name = row.required("shape_name")
    if name.casefold() not in SHAPES:
        raise InvalidInputError(f"the shape {name[:40]} is not one that BIIGLE has for images")
    author, kind = author_in(credit_in(row))
    return Mark.drawn(
        filename,
        SHAPES[name.casefold()],
        row.numbers("points"),
        group=row.text("annotation_id"),
        made_at=row.time("created_at"),
        author=author,
        author_kind=kind,
    )


def credit_in(row: Row) -> str:
    return f"{row.words('firstname')} {row.words('lastname')}".strip()


def attributes_in(row: Row) -> Attributes:
    # BIIGLE's writer does not escape all of this cell, and the annotations do not depend on it.
    with suppress(ValidationError):
        return Attributes.model_validate_json(row.text("attributes"))
    return Attributes()


def _size_and_values(row: Row) -> tuple[tuple[int, int] | None, Stated]:
    attributes = attributes_in(row)
    return attributes.size, attributes.stated(
        latitude=row.optional_number("image_latitude"),
        longitude=row.optional_number("image_longitude"),
    )


def write(annotations: Annotations, context: Context) -> Iterator[str]:
    """Write a report, whose ids only number what it holds and are not those of any server."""
    return table_lines(_rows(annotations, context))


def _rows(annotations: Annotations, context: Context) -> Iterator[tuple[Cell, ...]]:
    yield _HEADER
    label_ids: dict[str, int] = {}
    user_ids: dict[str, int] = {}
    numbers, annotation_ids = count(1), count(1)

    @cache
    def label_cells(label: str) -> tuple[Cell, ...]:
        lineage = context.labels.get(label, TreeLabel((label,))).lineage
        return label_ids.setdefault(label, len(label_ids) + 1), lineage[-1], path_of(lineage)

    @cache
    def user_cells(author: str, kind: AgentKind) -> tuple[Cell, ...]:
        credit = credit_of(author, kind)
        first_name, _, last_name = credit.partition(" ")
        user_id = user_ids.setdefault(credit, len(user_ids) + 1) if author else None
        return user_id, first_name, last_name

    for image in context.each_image(annotations):
        if not image.annotations:
            continue
        place = image.facts.metadata.longitude, image.facts.metadata.latitude
        attributes = _attributes(image.facts).model_dump_json(exclude_defaults=True)
        for marks, annotation_id in zip(image.annotations, annotation_ids, strict=False):
            for mark in (*marks, *tags_as_labels(marks)):
                geometry = mark.geometry.limited_to(SHAPE_NAMES)
                yield (
                    next(numbers),
                    *label_cells(mark.label or UNLABELLED),
                    *user_cells(mark.author, mark.author_kind),
                    *(image.number, mark.filename, *place),
                    *(_SHAPE_IDS[geometry.shape], SHAPE_NAMES[geometry.shape]),
                    json_text.compact(closed_points(geometry)),
                    *(attributes, annotation_id),
                    mark.made_at.isoformat(" ")[:_UP_TO_SECONDS] if mark.made_at else None,
                )


def _attributes(facts: ImageFacts) -> Attributes:
    (width, height), known = facts.size or (None, None), facts.metadata
    measures = _Measures(
        gps_altitude=None if known.depth_m is None else -known.depth_m,
        distance_to_ground=known.altitude_m,
        area=known.area_m2,
    )
    return Attributes(width=width, height=height, metadata=measures)


READERS = [TableReader("biigle", "BIIGLE report", COLUMNS, lambda table, _: parse([table]))]
WRITER = Writer(
    format=Format.BIIGLE,
    title="BIIGLE report",
    description="Every shape, as in BIIGLE\N{RIGHT SINGLE QUOTATION MARK}s own CSV report",
    ending="biigle.csv",
    write_text=write,
    holds_tags=True,
    holds_points=True,
)
