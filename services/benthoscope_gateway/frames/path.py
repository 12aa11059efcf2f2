"""A volume's images in the order in which they were taken, with what is stored about each."""

import re
from collections import defaultdict, namedtuple
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import Image
from benthoscope.api.frames import FrameRules, Optics
from benthoscope.ecology.track import NEIGHBOURS
from benthoscope_gateway.db import tables as t

# The columns that a frame shows as they are stored. A row starts with them.
SHOWN_COLUMNS = [
    *Image.model_fields,
    "unusable",
    "fully_searched",
    "review_withdrawn",
    "seabed_share",
]
_COLUMNS = [
    *SHOWN_COLUMNS,
    *("found_dots", "drawn_dots", "dot_ruling", "confirmed_scale", "measured_after"),
]
_NUMBER = re.compile(r"\d+")
# A row with the columns above. A table's objects would take several times as long to load.
ImageRow = Any
_Plain: Any = namedtuple("_Plain", _COLUMNS)  # type: ignore[misc]


class DotRuling(StrEnum):
    """What a person has said of an image's laser dots.

    It is kept for each image, so that it never covers dots that are found later.
    """

    CONFIRMED = "confirmed"  # the dots that were found are right
    REJECTED = "rejected"  # its camera has no lasers
    EXAMPLE = "example"  # its drawn dots show what to look for in the other images


class Place(NamedTuple):
    """An image in the track."""

    image: ImageRow
    transect: str | None
    # Names the images just before it. When they change, it has to be compared anew.
    after: str

    @property
    def is_measured(self) -> bool:
        return bool(self.image.measured_after == self.after)


def optics_of(volume: t.Volume) -> Optics:
    return Optics.model_validate(volume.optics or {})


def rules_of(volume: t.Volume) -> FrameRules:
    return FrameRules.model_validate(volume.frame_rules or {})


def camera_of(image: ImageRow) -> str:
    """Images of one size are taken to come from one camera."""
    return f"{image.width}x{image.height}"


def track_of(session: Session, volume_id: int) -> list[Place]:
    """By transect, then by time, then by name. Images without a time come last."""
    columns = [getattr(t.Image, name) for name in _COLUMNS]
    rows = session.connection().execute(select(*columns).where(t.Image.volume_id == volume_id))
    transects = defaultdict(list)
    row: ImageRow
    for row in map(_Plain._make, rows):
        # A video's frames are named as if it were a folder.
        transects[row.transect or row.filename.rpartition("/")[0]].append(row)
    track, after = [], ""
    for transect in sorted(transects, key=_natural):
        for _, at_once in groupby(sorted(transects[transect], key=_time), _time):
            for row in _by_name([*at_once]):
                track.append(Place(row, transect or None, after))
                after = (after + row.sha256[:8])[-8 * NEIGHBOURS :]
    return track


def _time(row: ImageRow) -> tuple[Any, ...]:
    return row.taken_at is None, row.taken_at, row.video_time_s or 0


def _by_name(rows: list[ImageRow]) -> list[ImageRow]:
    return sorted(rows, key=lambda row: _natural(row.filename)) if len(rows) > 1 else rows


def _natural(name: str) -> tuple[str, str]:
    """Sorts frame9 before frame10."""
    return _NUMBER.sub(lambda number: number[0].zfill(20), name.casefold()), name
