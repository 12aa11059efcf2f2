"""Frames as plain records, for work on all frames of a volume.

They have the fields of the API's `Frame`, which says what each means. That checks its values, and
so takes several times the time and the memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from benthoscope.api.frames import ScaleHold, ScaleSource
from benthoscope.api.perspective import Perspective
from benthoscope.ecology.parts import Outline
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.path import DotRuling


@dataclass(slots=True)
class _ImageColumns:
    id: int
    volume_id: int
    filename: str
    sha256: str
    width: int
    height: int
    orientation: int
    taken_at: datetime | None
    has_time_zone: bool | None
    video_time_s: float | None
    latitude: float | None
    longitude: float | None
    depth_m: float | None
    altitude_m: float | None
    attributes: dict[str, str]
    unusable: bool
    fully_searched: bool
    review_withdrawn: bool
    seabed_share: float | None
    found_dots: list[float] | None
    drawn_dots: list[float] | None
    dot_ruling: str | None


@dataclass(slots=True)
class FrameRecord(_ImageColumns):
    """An image's columns, and then some fields of its `DerivedFrame`."""

    transect: str | None
    is_measured: bool
    metres_per_px: float | None
    scale_source: ScaleSource | None
    scale_hold: ScaleHold | None
    perspective: Perspective | None
    to_metres: list[list[float]] | None
    area_m2: float | None
    whole_area_m2: float | None
    is_counted: bool
    owned_share: float
    shown_outline: Outline | None
    overlaps_id: int | None
    unmatched_id: int | None
    distinct_from_ids: list[int]

    def __post_init__(self) -> None:
        """Turn what is stored into what the API has."""
        self.attributes = self.attributes or {}
        self.distinct_from_ids = self.distinct_from_ids or []
        if self.perspective:
            self.perspective = Perspective.model_validate(self.perspective)
        # PostgreSQL gives times in the zone of its connection.
        if self.taken_at:
            self.taken_at = self.taken_at.astimezone(UTC)

    @property
    def utc_time(self) -> datetime | None:
        return self.taken_at if self.has_time_zone else None

    @property
    def owned_outline(self) -> Outline | None:
        return self.shown_outline

    @property
    def are_dots_drawn(self) -> bool:
        return self.drawn_dots is not None

    @property
    def laser_dots(self) -> list[float] | None:
        if self.are_dots_drawn:
            return self.drawn_dots or None
        return None if self.dot_ruling == DotRuling.REJECTED else self.found_dots


_OF_THE_IMAGE = [field.name for field in fields(_ImageColumns)]
# A record is made as `FrameRecord(*image, *derived_fields(frame))`.
derived_fields = attrgetter(*(field.name for field in fields(FrameRecord)[len(_OF_THE_IMAGE) :]))


def images_of(session: Session, image_ids: Sequence[int]) -> dict[int, Row[*tuple[Any, ...]]]:
    """Return the columns with which each image's record begins, by id and in the given order."""
    columns = select(*(getattr(t.Image, name) for name in _OF_THE_IMAGE))
    rows = session.connection().execute(columns.where(among(t.Image.id, image_ids))).all()
    by_id = {row[0]: row for row in rows}
    return {key: by_id[key] for key in image_ids}
