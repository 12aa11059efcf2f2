"""Reads one volume after another, and shares each out among the groups and their units."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from sqlalchemy import exists
from sqlalchemy.orm import Session

from benthoscope.api.comparison import MAX_TRANSECTS, Selection, SizeMeasure
from benthoscope.api.navigation import SegmentSize
from benthoscope.errors import TooLargeError
from benthoscope.loading import uncollected
from benthoscope.storage import ObjectStore
from benthoscope_gateway.comparison.grouping import Grouping
from benthoscope_gateway.comparison.units import Naming, ReadVolume, Share, Unit
from benthoscope_gateway.cover.points.surveys import surveys_of
from benthoscope_gateway.cover.results.survey_cover import SurveyCover, level_of_cover
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.audits import latest_audit
from benthoscope_gateway.ecology.corrections import corrections_within
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts, count_volume
from benthoscope_gateway.ecology.groups import FrameGroup, density_hold, no_scale
from benthoscope_gateway.ecology.measurements import drawn_lengths, outlined_animals
from benthoscope_gateway.navigation.clocks import applied_logs, on_true_time
from benthoscope_gateway.navigation.path_counts import paths_of
from benthoscope_gateway.substrate.mapped import MappedFrames

_MM_IN_A_CM = 10


class _Place(NamedTuple):
    group: int
    transect: str | None
    segment: int | None


class Reader:
    def __init__(
        self, session: Session, store: ObjectStore, selection: Selection, grouping: Grouping
    ) -> None:
        self._session, self._store = session, store
        self._selection, self._grouping = selection, grouping
        self.volumes: list[ReadVolume] = []
        self.shares: list[Share] = []
        self.groups: dict[int, int] = {}  # by the id of each frame that a group counts whole
        # By group, the hashes of the files that earlier volumes have counts of, or cover.
        self._reviewed_files: dict[int, set[str]] = defaultdict(set)
        self._covered_files: dict[int, set[str]] = defaultdict(set)

    @uncollected()
    def read(self, volume: t.Volume, name: str) -> None:
        session, grouping = self._session, self._grouping
        counts = count_volume(session, volume, self._selection.level)
        segments = self._segments(volume, counts)
        if grouping.is_by_time:
            logs = applied_logs(session, self._store, volume)
            counts = on_true_time(session, volume, logs, counts)
        audit = latest_audit(session, volume)
        read = _about(session, volume, name, counts, has_audit=audit is not None)
        self.volumes.append(read)

        shares: dict[int, Share] = {}
        if (own := grouping.add_volume(volume.id)) is not None:
            shares[own] = Share(read, own)
        placed: dict[_Place, list[CountedFrame]] = defaultdict(list)
        for group, frame, doubt in self._grouped(volume, counts, read):
            if group not in shares:
                shares[group] = Share(read, group, doubt=doubt)
            placed[_place(group, frame, segments)].append(frame)
        units = self._units(counts, placed, shares)
        if not grouping.is_by_substrate:
            unit_of = {frame.id: units[place] for place, own in placed.items() for frame in own}
            self.groups |= {f.id: place.group for place, own in placed.items() for f in own}
            _add_sizes(session, volume, counts, unit_of)
            if audit and read.is_measured:
                _add_corrections(session, audit, counts, placed, shares, unit_of)
            self._add_cover(volume, counts, read, segments, shares)
        for place, frames in placed.items():
            self._reviewed_files[place.group].update(f.sha256 for f in frames if f.is_reviewed)
        self.shares += shares.values()

    def _segments(self, volume: t.Volume, counts: VolumeCounts) -> dict[int, int | None]:
        """Return the number of each frame's segment, by its id. One without a position has none."""
        if not self._selection.segment_m:
            return {}
        size = SegmentSize(length_m=self._selection.segment_m)
        return {
            frames[index].id: span.number
            for frames, path in paths_of(self._session, volume, counts).values()
            for span in path.segments(size)
            for index in span.indices
        }

    def _grouped(
        self, volume: t.Volume, counts: VolumeCounts, read: ReadVolume
    ) -> Iterator[tuple[int, CountedFrame, str | None]]:
        """Yield each counted frame, or each part of one, with its group and any doubt about it."""
        for frame, substrate, doubt in self._parts(volume, counts):
            group = self._grouping.group_of(frame, substrate)
            if group is None:
                read.ungrouped += 1
            elif frame.sha256 in self._reviewed_files[group]:
                read.copies += 1
            else:
                yield group, frame, doubt

    def _parts(
        self, volume: t.Volume, counts: VolumeCounts
    ) -> Iterator[tuple[CountedFrame, str | None, str | None]]:
        mapped, frames = None, (frame for frame in counts.frames if frame.is_counted)
        if self._grouping.is_by_substrate:
            has_maps = exists().where(t.SubstrateMap.survey_id == t.CoverSurvey.id)
            newest = surveys_of(volume.id).where(has_maps).order_by(t.CoverSurvey.id.desc())
            if survey := self._session.scalar(newest.limit(1)):
                mapped = MappedFrames(self._session, survey, counts, level_of_cover(counts.level))
        if mapped is None:
            return ((frame, None, None) for frame in frames)
        return (
            (part, ground.name if ground.label_id else None, mapped.checks.doubt_about(ground))
            for frame in frames
            for ground, part in mapped.parts_of(frame)
        )

    def _units(
        self,
        counts: VolumeCounts,
        placed: Mapping[_Place, list[CountedFrame]],
        shares: Mapping[int, Share],
    ) -> dict[_Place, Unit]:
        if len(placed) + sum(len(share.units) for share in self.shares) > MAX_TRANSECTS:
            raise TooLargeError(
                f"That gives more than {MAX_TRANSECTS:,} transects. Choose longer segments, fewer "
                "groups or fewer volumes"
            )
        units = {}
        for place, frames in placed.items():
            share = shares[place.group]
            group = FrameGroup(frames, counts, is_held=bool(share.hold))
            units[place] = Unit(place.transect, place.segment, group)
            share.units.append(units[place])
            share.metres_per_px += (f.metres_per_px for f in frames if f.metres_per_px)
        return units

    def _add_cover(
        self,
        volume: t.Volume,
        counts: VolumeCounts,
        read: ReadVolume,
        segments: Mapping[int, int | None],
        shares: dict[int, Share],
    ) -> None:
        """Sample points lie on whole images, so frames that own no seabed have a part in it too."""
        surveys = self._session.scalars(surveys_of(volume.id).order_by(t.CoverSurvey.id)).all()
        read.cover_surveys = len(surveys)
        if not surveys:
            return
        cover = SurveyCover(self._session, surveys[-1], level_of_cover(counts.level))
        frames = {frame.id: frame for frame in counts.frames}
        groups: dict[int | None, int] = {}
        units: dict[_Place | None, int] = {}
        numbers = []
        for frame in (frames[key] for key in cover.image_ids):
            group = self._grouping.group_of(frame)
            if group is not None and frame.sha256 in self._covered_files[group]:
                group = None
            place = None if group is None else _place(group, frame, segments)
            own = groups.setdefault(group, len(groups)), units.setdefault(place, len(units))
            numbers.append((*own, frame.sha256))
        if not numbers:
            return
        in_groups, in_units, files = zip(*numbers, strict=True)
        read.cover = cover.by_group(np.array(in_groups), np.array(in_units))
        read.cover_naming = Naming(counts.taxonomy, counts.rows, read.cover.columns)
        by_number = [*groups]
        for number, file in zip(in_groups, files, strict=True):
            if (group := by_number[number]) is not None and not read.cover.holds[number]:
                self._covered_files[group].add(file)
        for group, number in groups.items():
            if group is not None:
                shares.setdefault(group, Share(read, group)).cover_group = number


def _place(group: int, frame: CountedFrame, segments: Mapping[int, int | None]) -> _Place:
    return _Place(group, frame.transect or None, segments.get(frame.id))


def _about(
    session: Session, volume: t.Volume, name: str, counts: VolumeCounts, has_audit: bool
) -> ReadVolume:
    hold = density_hold(session, volume, counts)
    given = {animal.label_ids for animal in counts.census.animals}
    used = {key for label_ids in given for key in counts.rows.keys_of(label_ids)}
    return ReadVolume(
        id=volume.id,
        name=name,
        rows=counts.rows,
        naming=Naming(counts.taxonomy, counts.rows, used),
        label_ids={key for own in given for key in counts.taxonomy.without_tags(own)},
        hold=hold,
        no_density=hold or no_scale(counts.frames),
        has_audit=has_audit,
        is_measured=all(frame.is_measured or frame.unusable for frame in counts.frames),
    )


def _add_sizes(
    session: Session, volume: t.Volume, counts: VolumeCounts, unit_of: Mapping[int, Unit]
) -> None:
    def add(measure: SizeMeasure, image_id: int, labels: set[int | None], cm: float) -> None:
        if unit := unit_of.get(image_id):
            for label in labels:
                unit.lengths_cm[measure, label].append(cm)

    for drawn in drawn_lengths(session, volume, counts):
        if drawn.millimetres:
            add(SizeMeasure.DRAWN, drawn.frame.id, drawn.labels, drawn.millimetres / _MM_IN_A_CM)
    for outlined in outlined_animals(session, volume, counts):
        if size := outlined.whole_size:
            add(SizeMeasure.OUTLINE, outlined.frame.id, outlined.labels, size.length_cm)


def _add_corrections(
    session: Session,
    audit: t.Audit,
    counts: VolumeCounts,
    placed: Mapping[_Place, list[CountedFrame]],
    shares: Mapping[int, Share],
    unit_of: Mapping[int, Unit],
) -> None:
    parts: dict[int, list[CountedFrame]] = defaultdict(list)
    for place, frames in placed.items():
        parts[place.group] += frames
    counted = sum(frame.is_counted for frame in counts.frames)
    corrected = corrections_within(session, audit, counts, parts.values())
    for (group, frames), corrections in zip(parts.items(), corrected, strict=True):
        shares[group].corrections = corrections
        shares[group].is_whole_volume = len(frames) == counted
        for audited in corrections.scaled.audited:
            unit_of[audited.image_id].audit_misses.update(audited.missed)
