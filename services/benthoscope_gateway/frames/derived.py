"""Each frame's order, overlap, scale and usable area.

They depend on the volume's other images, so they are computed for all frames at once, and stored.
`db.derived` says how the stored values are kept from ever being out of date.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Protocol

from sqlalchemy import Select, delete, insert, select
from sqlalchemy.orm import Session

from benthoscope.api.frames import ScaleHold, ScaleSource
from benthoscope.ecology import seabed
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import in_chunks, is_snapshot
from benthoscope_gateway.db.derived import DerivedValues, Write
from benthoscope_gateway.frames.overlaps import distinct_frames, overlap_links, overlaps_along
from benthoscope_gateway.frames.path import PathImage, path_of
from benthoscope_gateway.frames.scales import views_of
from benthoscope_gateway.volumes.zones import zones_of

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
    area_m2: float | None
    is_counted: bool
    overlaps_id: int | None
    # From the frame that it overlaps, as `Motion.parts` gives it. An unusable frame has none.
    motion: list[float] | None
    distinct_from_ids: list[int] | None
    has_pairs: bool  # whether the list of overlaps pairs it with an earlier frame


class FrameIndex(Protocol):
    """A volume's derived frames."""

    def of(self, image_ids: Iterable[int]) -> dict[int, DerivedFrame]:
        """Return those of the images that are in the volume, by image id."""

    def along_path(
        self, start: int = 0, limit: int | None = None, with_pairs: bool = False
    ) -> list[DerivedFrame]:
        """Return the frames from a position on, or only those of them that have pairs."""


def frame_index(session: Session, volume: t.Volume) -> FrameIndex:
    """Return the volume's present frames. Use a snapshot, since any other session computes them."""
    if not is_snapshot(session):
        return _ComputedIndex(derive_frames(session, volume))
    indexes: dict[int, FrameIndex] = session.info.setdefault("frame indexes", {})
    if volume.id not in indexes:
        indexes[volume.id] = _stored_or_computed(session, volume)
    return indexes[volume.id]


def derived_frame(session: Session, image: t.Image) -> DerivedFrame:
    return frame_index(session, image.volume).of([image.id])[image.id]


def counted_image_ids(session: Session, volume: t.Volume) -> list[int]:
    """Return the ids of the counted frames, along the path."""
    frames = frame_index(session, volume).along_path()
    return [frame.image_id for frame in frames if frame.is_counted]


def derive_frames(session: Session, volume: t.Volume) -> list[DerivedFrame]:
    """Compute all frames from the volume's records, along the path."""
    path = path_of(session, volume.id)
    positions = {entry.image.id: position for position, entry in enumerate(path)}
    by_name = select(t.Image.id).filter_by(volume_id=volume.id).order_by(t.Image.filename)
    positions_by_name = {key: position for position, key in enumerate(session.scalars(by_name))}
    views, usable = views_of(session, volume, path), _UsableShares(session, volume.id)
    distinct = distinct_frames(session, volume.id)
    overlaps = overlaps_along(path, overlap_links(session, volume), distinct)
    frames = []
    for position, (entry, shared) in enumerate(zip(path, overlaps, strict=True)):
        image = entry.image
        view = views[image.id]
        scale = None if view.hold else view.scale
        area_m2 = scale.image_m2 * usable.share_of(image) if scale else 0
        motion = shared.motion.parts() if shared and not image.unusable else None
        distinct_ids = sorted(distinct.get(image.id, ()))
        is_overruled = any(positions.get(key, position) < position for key in distinct_ids)
        frames.append(
            DerivedFrame(
                image_id=image.id,
                position=position,
                position_by_name=positions_by_name.get(image.id, 0),
                transect=entry.transect,
                is_measured=entry.is_measured and image.seabed_share is not None,
                metres_per_px=scale.metres_per_px if scale else None,
                scale_source=scale.source if scale else None,
                scale_hold=view.hold,
                perspective=view.perspective.model_dump(mode="json") if view.perspective else None,
                area_m2=area_m2 or None,
                is_counted=not shared and not image.unusable,
                overlaps_id=shared.counted_id if shared else None,
                motion=motion,
                distinct_from_ids=distinct_ids or None,
                has_pairs=motion is not None or is_overruled,
            )
        )
    return frames


class _UsableShares:
    """The share of each image that is seabed outside the zones."""

    def __init__(self, session: Session, volume_id: int) -> None:
        zones = zones_of(session, volume_id)
        self._zones = seabed.Zones([(z.left, z.top, z.right, z.bottom) for z in zones])
        self._seabed_maps: dict[int, str] = {}
        # Only zones make it matter where the surround lies.
        if zones:
            maps = select(t.Image.id, t.Image.seabed_map).filter_by(volume_id=volume_id)
            rows = session.connection().execute(maps.where(t.Image.seabed_map.is_not(None)))
            self._seabed_maps = {row.id: row.seabed_map for row in rows}

    def share_of(self, image: PathImage) -> float:
        """Return 0 until the image has been measured."""
        if encoded := self._seabed_maps.get(image.id):
            return float(self._zones.seabed_outside(encoded))
        return float((image.seabed_share or 0) * self._zones.share_outside)


class _ComputedIndex:
    def __init__(self, frames: Sequence[DerivedFrame]) -> None:
        self._frames = frames
        self._by_id = {frame.image_id: frame for frame in frames}

    def of(self, image_ids: Iterable[int]) -> dict[int, DerivedFrame]:
        return {key: self._by_id[key] for key in image_ids if key in self._by_id}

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
        return {
            frame.image_id: frame
            for ids in in_chunks(image_ids)
            for frame in self._read(self._rows.where(t.StoredFrame.image_id.in_(ids)))
        }

    def along_path(
        self, start: int = 0, limit: int | None = None, with_pairs: bool = False
    ) -> list[DerivedFrame]:
        rows = self._rows.where(t.StoredFrame.position >= start)
        if with_pairs:
            rows = rows.filter_by(has_pairs=True)
        return self._read(rows.order_by(t.StoredFrame.position).limit(limit))

    def _read(self, rows: Select[Any]) -> list[DerivedFrame]:
        return [DerivedFrame._make(row) for row in self._session.connection().execute(rows)]


def _stored_or_computed(session: Session, volume: t.Volume) -> FrameIndex:
    state = DerivedValues(session, volume.id, t.Topic.FRAMES)
    stored = _StoredIndex(session, volume.id)
    if state.are_current:
        return stored
    frames = derive_frames(session, volume)
    state.store_later(_writes(volume.id, stored.along_path(), frames))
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
