"""Each frame's order, its scale, and the part of the seabed that it owns.

They depend on the volume's other images, so they are computed for all frames at once, and stored.
`db.derived` says how the stored values are kept from ever being out of date.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

from shapely.geometry.base import BaseGeometry
from sqlalchemy import Select, delete, insert, select
from sqlalchemy.orm import Mapped, Session

from benthoscope.api.frames import ScaleHold, ScaleSource
from benthoscope.ecology.parts import Outline, carry_shape, outline_of, shape_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import is_snapshot
from benthoscope_gateway.db.derived import DerivedValues, Write
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.countable import CountableSeabed
from benthoscope_gateway.frames.overlap.crossings import PathCrossings
from benthoscope_gateway.frames.overlap.ownership import Ownership, ownerships
from benthoscope_gateway.frames.overlap.unmatched import unmatched_ids
from benthoscope_gateway.frames.path import PathImage, path_of
from benthoscope_gateway.frames.scale.scales import View, views_of

_WRITTEN_AT_ONCE = 2000


class DerivedFrame(NamedTuple):
    image_id: int
    position: int  # on the path, from 0
    position_by_name: int  # from 0
    transect: str | None
    is_measured: bool
    # While the scale is held back, the frame has no scale, no source of scale and no area.
    metres_per_px: float | None
    scale_source: ScaleSource | None
    scale_hold: ScaleHold | None
    perspective: dict[str, Any] | None
    to_metres: list[list[float]] | None
    area_m2: float | None  # of its part, or of all its countable seabed if it is unusable
    whole_area_m2: float | None
    is_usable: bool
    is_counted: bool
    # The fields of `Ownership`.
    owned_share: float
    owned_outline: Outline | None
    station_id: int | None
    to_station: list[float] | None
    nearby: list[list[Any]] | None
    overlaps_id: int | None
    motion: list[float] | None
    fingerprint: str | None
    distinct_from_ids: list[int] | None
    unmatched_id: int | None  # a frame of the earlier pass that it lies on, if nothing matches
    has_pairs: bool  # whether the list of overlaps pairs it with an earlier frame

    @property
    def shown_outline(self) -> Outline | None:
        """The outline as the API has it, which gives none for a frame that counts whole."""
        return self.owned_outline if self.owned_share < 1 or self.perspective else None


class FrameIndex(Protocol):
    """A volume's derived frames."""

    def of(self, image_ids: Iterable[int]) -> dict[int, DerivedFrame]:
        """Return those of the images that are in the volume, by image id."""

    def at_stations(self, station_ids: Iterable[int]) -> dict[int, DerivedFrame]:
        """Return the frames that belong to these stations, by image id."""

    def along_path(
        self, start: int = 0, limit: int | None = None, with_pairs: bool = False
    ) -> list[DerivedFrame]:
        """Return the frames from a position on, or only those of them that have pairs."""


def frame_index(session: Session, volume: t.Volume) -> FrameIndex:
    """Return the volume's present frames. Use a snapshot, since any other session computes them."""
    if not is_snapshot(session):
        stored = _StoredIndex(session, volume.id).along_path()
        return _ComputedIndex(derive_frames(session, volume, stored))
    indexes: dict[int, FrameIndex] = session.info.setdefault("frame indexes", {})
    if volume.id not in indexes:
        indexes[volume.id] = _stored_or_computed(session, volume)
    return indexes[volume.id]


def derived_frame(session: Session, image: t.Image) -> DerivedFrame:
    return frame_index(session, image.volume).of([image.id])[image.id]


def derive_frames(
    session: Session, volume: t.Volume, stored: Sequence[DerivedFrame] = ()
) -> list[DerivedFrame]:
    """Compute all frames from the volume's records, along the path.

    The `stored` frames only save time, however old they are.
    """
    path = path_of(session, volume.id)
    positions = {entry.image.id: position for position, entry in enumerate(path)}
    by_name = select(t.Image.id).filter_by(volume_id=volume.id).order_by(t.Image.filename)
    positions_by_name = {key: position for position, key in enumerate(session.scalars(by_name))}
    views = views_of(session, volume, path)
    countable = CountableSeabed(session, volume, [entry.image for entry in path], views)
    fields = attrgetter(*Ownership._fields)
    linked = ownerships(
        countable.shots, {f.image_id: Ownership(*fields(f)) for f in stored if f.fingerprint}
    )
    crossings = PathCrossings(session, volume, path)
    unchecked = {check.image.id for check in crossings.due}
    crossed = {} if unchecked else _unmatched_crossings(crossings, countable, views, linked)
    unmatched = unmatched_ids(session, volume, (entry.image for entry in path)) | crossed.keys()
    frames = []
    for position, entry in enumerate(path):
        image, view = entry.image, views[entry.image.id]
        scale = None if view.hold else view.scale
        strip = countable.shape_of(image) if view.perspective else None
        ownership = linked.get(image.id) or _without_links(image, strip)
        whole_area_m2 = _whole_area_m2(image, view, countable, strip)
        owned_m2 = None if image.id in unmatched else _owned_m2(view, ownership, whole_area_m2)
        distinct_ids = sorted(countable.distinct.get(image.id, ()))
        is_overruled = any(positions.get(key, position) < position for key in distinct_ids)
        frames.append(
            DerivedFrame(
                image_id=image.id,
                position=position,
                position_by_name=positions_by_name.get(image.id, 0),
                transect=entry.transect,
                is_measured=entry.is_measured
                and image.seabed_share is not None
                and image.id not in unchecked,
                metres_per_px=scale.metres_per_px if scale else None,
                scale_source=scale.source if scale else None,
                scale_hold=view.hold,
                perspective=view.perspective.model_dump(mode="json") if view.perspective else None,
                to_metres=None if view.to_metres is None else view.to_metres.tolist(),
                is_usable=not image.unusable,
                distinct_from_ids=distinct_ids or None,
                unmatched_id=crossed.get(image.id),
                has_pairs=ownership.motion is not None or is_overruled or image.id in crossed,
                area_m2=whole_area_m2 if image.unusable else owned_m2,
                whole_area_m2=whole_area_m2,
                is_counted=ownership.owned_share > 0,
                **ownership._asdict(),
            )
        )
    return frames


def _unmatched_crossings(
    crossings: PathCrossings,
    countable: CountableSeabed,
    views: Mapping[int, View],
    linked: Mapping[int, Ownership],
) -> dict[int, int]:
    """Return the counted frames that may show an earlier pass again, each with a frame of it."""
    scales = {shot.id: views[shot.id].scale for shot in countable.shots if shot.is_usable}
    links = [(shot.id, earlier_id) for shot in countable.shots for earlier_id, _ in shot.links]
    links += [(key, own.overlaps_id) for key, own in linked.items() if own.overlaps_id]
    areas_m2 = {key: scale.image_m2 if scale else None for key, scale in scales.items()}
    found = crossings.unmatched(areas_m2, links, countable.distinct)
    return {key: earlier_id for key, earlier_id in found.items() if linked[key].owned_share}


def _without_links(image: PathImage, oblique_shape: BaseGeometry | None) -> Ownership:
    if image.unusable:
        return Ownership(owned_share=0, owned_outline=[])
    return Ownership(owned_outline=None if oblique_shape is None else outline_of(oblique_shape))


def _owned_m2(view: View, ownership: Ownership, whole_m2: float | None) -> float | None:
    if not whole_m2 or not ownership.owned_outline or ownership.owned_share == 1:
        return (whole_m2 or 0) * ownership.owned_share or None
    if view.to_metres is None:
        return whole_m2 * ownership.owned_share
    return carry_shape(view.to_metres, shape_of(ownership.owned_outline)).area


def _whole_area_m2(
    image: PathImage, view: View, countable: CountableSeabed, oblique_shape: BaseGeometry | None
) -> float | None:
    if view.hold or not view.scale or image.seabed_share is None:
        return None
    if view.to_metres is None:
        return view.scale.image_m2 * countable.share_of(image) or None
    shape = countable.shape_of(image) if oblique_shape is None else oblique_shape
    return carry_shape(view.to_metres, shape).area or None


class _ComputedIndex:
    def __init__(self, frames: Sequence[DerivedFrame]) -> None:
        self._frames = frames
        self._by_id = {frame.image_id: frame for frame in frames}

    def of(self, image_ids: Iterable[int]) -> dict[int, DerivedFrame]:
        return {key: self._by_id[key] for key in image_ids if key in self._by_id}

    def at_stations(self, station_ids: Iterable[int]) -> dict[int, DerivedFrame]:
        wanted = set(station_ids)
        return {frame.image_id: frame for frame in self._frames if frame.station_id in wanted}

    def along_path(
        self, start: int = 0, limit: int | None = None, with_pairs: bool = False
    ) -> list[DerivedFrame]:
        wanted = (frame for frame in self._frames[start:] if frame.has_pairs or not with_pairs)
        return list(islice(wanted, limit))


class _StoredIndex:
    def __init__(self, session: Session, volume_id: int) -> None:
        self._session = session
        columns = [getattr(t.StoredFrame, name) for name in DerivedFrame._fields]
        self._rows = select(*columns).where(t.StoredFrame.volume_id == volume_id)

    def of(self, image_ids: Iterable[int]) -> dict[int, DerivedFrame]:
        return self._with(t.StoredFrame.image_id, image_ids)

    def at_stations(self, station_ids: Iterable[int]) -> dict[int, DerivedFrame]:
        return self._with(t.StoredFrame.station_id, station_ids)

    def _with(self, column: Mapped[Any], keys: Iterable[int]) -> dict[int, DerivedFrame]:
        return {
            frame.image_id: frame for frame in self._read(self._rows.where(among(column, keys)))
        }

    def along_path(
        self, start: int = 0, limit: int | None = None, with_pairs: bool = False
    ) -> list[DerivedFrame]:
        rows = self._rows.where(t.StoredFrame.position >= start)
        if with_pairs:
            rows = rows.filter_by(has_pairs=True)
        return self._read(rows.order_by(t.StoredFrame.position).limit(limit))

    def _read(self, rows: Select[Any]) -> list[DerivedFrame]:
        return [*map(DerivedFrame._make, self._session.connection().execute(rows).all())]


def _stored_or_computed(session: Session, volume: t.Volume) -> FrameIndex:
    state = DerivedValues(session, volume.id, t.Topic.FRAMES)
    stored = _StoredIndex(session, volume.id)
    if state.are_current:
        return stored
    before = stored.along_path()
    frames = derive_frames(session, volume, before)
    state.store_later(_writes(volume.id, before, frames))
    return _ComputedIndex(frames)


def _writes(
    volume_id: int, stored: Sequence[DerivedFrame], present: Sequence[DerivedFrame]
) -> list[Write]:
    """Return the writes that turn the stored rows into the present ones."""
    before = {frame.image_id: frame for frame in stored}
    after = {frame.image_id: frame for frame in present}
    changed = [key for key in before | after if before.get(key) != after.get(key)]

    def replace(image_ids: Sequence[int], session: Session) -> None:
        old = delete(t.StoredFrame).filter_by(volume_id=volume_id)
        session.connection().execute(old.where(t.StoredFrame.image_id.in_(image_ids)))
        rows = [after[key]._asdict() for key in image_ids if key in after]
        if rows:
            session.connection().execute(insert(t.StoredFrame).values(volume_id=volume_id), rows)

    starts = range(0, len(changed), _WRITTEN_AT_ONCE)
    return [partial(replace, changed[start : start + _WRITTEN_AT_ONCE]) for start in starts]
