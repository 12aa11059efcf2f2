"""The vehicle's path: a volume's images in the order in which they were taken."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple, Protocol, TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.frames import FrameRules, Optics
from benthoscope.ecology.path import NEIGHBOURS
from benthoscope.ordering import natural_order
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among

_HASH_DIGITS = 8


class DotRuling(StrEnum):
    """What a person has said of an image's laser dots.

    It is kept for each image, so that it never covers dots that are found later.
    """

    CONFIRMED = "confirmed"  # the dots that were found are right
    REJECTED = "rejected"  # its camera has no lasers
    EXAMPLE = "example"  # its drawn dots show what to look for in the other images


class PathImage(NamedTuple):
    """The columns of an image that decide its order, scale and overlap.

    The table's own objects would take several times as long to load.
    """

    id: int
    filename: str
    sha256: str
    width: int
    height: int
    transect: str | None
    taken_at: datetime | None
    video_time_s: float | None
    altitude_m: float | None
    area_m2: float | None
    metres_per_px: float | None
    ground_steps: list[float] | None
    confirmed_scale: float | None
    unusable: bool
    seabed_share: float | None
    found_dots: list[float] | None
    drawn_dots: list[float] | None
    dot_ruling: str | None
    measured_after: str | None


class PathEntry(NamedTuple):
    """An image on the path."""

    image: PathImage
    transect: str | None
    # The starts of the hashes of the images just before it. When they change, it is compared anew.
    predecessors: str

    @property
    def is_measured(self) -> bool:
        return self.image.measured_after == self.predecessors


class _Sized(Protocol):
    @property
    def width(self) -> int: ...

    @property
    def height(self) -> int: ...


class Timed(Protocol):
    @property
    def taken_at(self) -> datetime | None: ...

    @property
    def video_time_s(self) -> float | None: ...


class _Ordered(Timed, Protocol):
    @property
    def filename(self) -> str: ...

    @property
    def transect(self) -> str | None: ...


_Image = TypeVar("_Image", bound=_Ordered)


def optics_of(volume: t.Volume) -> Optics:
    return Optics.model_validate(volume.optics or {})


def rules_of(volume: t.Volume) -> FrameRules:
    return FrameRules.model_validate(volume.frame_rules or {})


def camera_of(image: _Sized) -> str:
    """Return the name of the image's camera. Images of one size are taken to come from one."""
    return f"{image.width}x{image.height}"


def dots_in_use(image: PathImage) -> list[float] | None:
    """Return the laser dots that a person has placed, or else has confirmed."""
    if image.drawn_dots is not None:
        return image.drawn_dots or None
    return image.found_dots if image.dot_ruling == DotRuling.CONFIRMED else None


def path_of(
    session: Session, volume_id: int, image_ids: Iterable[int] | None = None
) -> list[PathEntry]:
    """Return the images by transect, then by time, then by name. Those without a time come last.

    With `image_ids`, only those are ordered, and their `predecessors` mean nothing.
    """
    columns = [getattr(t.Image, name) for name in PathImage._fields]
    images = select(*columns).where(t.Image.volume_id == volume_id)
    if image_ids is not None:
        images = images.where(among(t.Image.id, image_ids))
    rows = session.connection().execute(images)
    path, predecessors = [], ""
    for transect, own in by_transect(map(PathImage._make, rows)):
        for image in own:
            path.append(PathEntry(image, transect, predecessors))
            predecessors += image.sha256[:_HASH_DIGITS]
            predecessors = predecessors[-_HASH_DIGITS * NEIGHBOURS :]
    return path


def by_transect(images: Iterable[_Image]) -> Iterator[tuple[str | None, list[_Image]]]:
    """Yield each transect with its images, both in the order of the path."""
    transects = defaultdict(list)
    for image in images:
        # A video's frames are named as if it were a folder.
        transects[image.transect or image.filename.rpartition("/")[0]].append(image)
    for transect in sorted(transects, key=natural_order):
        moments = groupby(sorted(transects[transect], key=_time), _time)
        yield transect or None, [image for _, own in moments for image in _by_name(list(own))]


def _time(image: _Ordered) -> tuple[bool, datetime | None, float]:
    return image.taken_at is None, image.taken_at, image.video_time_s or 0


def _by_name(images: list[_Image]) -> list[_Image]:
    if len(images) == 1:
        return images
    return sorted(images, key=lambda image: natural_order(image.filename))
