"""A volume's annotations in the terms of other formats, a few images at a time."""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Row, Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import Metadata
from benthoscope.api.fields import MAX_PAGE
from benthoscope.api.review import Origin, Status
from benthoscope.formats.files import hosted_url
from benthoscope.formats.marks import AnnotationTag, Context, ImageFacts, Mark, VideoTime
from benthoscope.geometry.shapes import Shape
from benthoscope.labels.taxonomy import OBJECT, Taxonomy, missing_level_notes
from benthoscope.wording import counted
from benthoscope_gateway.annotations.annotations import accepts_of, latest_scores, tally
from benthoscope_gateway.annotations.describing import tags
from benthoscope_gateway.annotations.describing.descriptions import notes_of
from benthoscope_gateway.classification import image_labels
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.ecology.counts import fully_counted_images
from benthoscope_gateway.ecology.notes import given_up_imports, unfinished_imports
from benthoscope_gateway.frames.derived import frame_index
from benthoscope_gateway.frames.lengths import length_m
from benthoscope_gateway.frames.sizes import sizes_of
from benthoscope_gateway.labels.class_numbers import class_names
from benthoscope_gateway.labels.tree import label_tree, taxonomy_of

_REGIONS_A_PAGE = 2000
_OF_AN_IMAGE = "id", "filename", "width", "height", "url", "uuid", "sha256", "orientation"
_IMAGE_COLUMNS = [
    getattr(t.Image, name)
    for name in (*_OF_AN_IMAGE, "attributes", "video_time_s", *Metadata.model_fields)
]
_ImageRow = Row[*tuple[Any, ...]]


class VolumeImages(Mapping[str, ImageFacts]):
    """The images that a volume has now, by name. Only the page that is being read is in memory."""

    def __init__(
        self, db: Database, volume: t.Volume, base_url: str | None = None, level: str | None = None
    ) -> None:
        self._db, self._base_url, self.level = db, base_url, level
        self._project_id = volume.project_id
        images = select(*_IMAGE_COLUMNS).filter_by(volume_id=volume.id)
        with db.reading() as session:
            last_id = session.scalar(images.with_only_columns(func.max(t.Image.id)))
            rates = select(t.Video.filename, t.Video.frame_rate).filter_by(volume_id=volume.id)
            self.frame_rates = dict(session.execute(rates).all())
        self._images = images.where(t.Image.id <= (last_id or 0))
        self._page: dict[str, ImageFacts] = {}
        self.reviewed_ids: set[int] | None = None  # only exports need to know

    def names(self) -> Iterator[dict[int, str]]:
        """Yield the names by id, a page at a time."""
        for page in self._pages(self._images.with_only_columns(t.Image.id, t.Image.filename)):
            yield dict(map(tuple, page))

    def _pages(self, images: Select[*tuple[Any, ...]]) -> Iterator[Sequence[_ImageRow]]:
        page: Sequence[_ImageRow] = []
        while True:
            later = images.where(t.Image.id > (page[-1].id if page else 0))
            with self._db.reading() as session:
                page = session.execute(later.order_by(t.Image.id).limit(MAX_PAGE)).all()
            if not page:
                return
            yield page

    def __iter__(self) -> Iterator[str]:
        for page in self._pages(self._images):
            with self._db.reading() as session:
                self._page = self._facts(session, page)
            yield from self._page

    def __getitem__(self, name: str) -> ImageFacts:
        if name in self._page:
            return self._page[name]
        with self._db.reading() as session:
            if image := session.execute(self._images.filter_by(filename=name)).first():
                return self._facts(session, [image])[name]
        raise KeyError(name)

    def __len__(self) -> int:
        with self._db.reading() as session:
            return session.scalars(self._images.with_only_columns(func.count(t.Image.id))).one()

    def _facts(self, session: Session, images: Sequence[_ImageRow]) -> dict[str, ImageFacts]:
        image_ids = [image[0] for image in images]
        labels = image_labels.tags_of(session, self._project_id, image_ids, self.level)
        page, fields = {}, [*Metadata.model_fields]
        for key, name, width, height, url, own_uuid, sha256, orientation, *others in images:
            more, seconds, *values = others
            page[name] = ImageFacts(
                size=(width, height),
                metadata=Metadata(**dict(zip(fields, values, strict=True))),
                url=hosted_url(self._base_url, name) if self._base_url else url,
                uuid=own_uuid,
                sha256=sha256,
                id=key,
                orientation=orientation,
                tags=labels.get(key),
                is_reviewed=None if self.reviewed_ids is None else key in self.reviewed_ids,
                attributes=more,
                moment=None if seconds is None else self._moment(name, seconds),
            )
        return page

    def _moment(self, name: str, seconds: float) -> VideoTime:
        video = name.rpartition("/")[0]
        return VideoTime(video, seconds, self.frame_rates.get(video))


def context_of(session: Session, volume: t.Volume, images: Mapping[str, ImageFacts]) -> Context:
    if isinstance(images, VolumeImages):
        # A file that lists an image without annotations says that it is empty.
        images.reviewed_ids = fully_counted_images(session, volume)
    header = {"image-set-uuid": str(uuid.UUID(volume.collection))} | (volume.ifdo_header or {})
    context = Context(volume.name, images, label_tree(session, volume.project_id), header)
    in_volume = select(func.count(t.Region.id)).join(t.Image).where(t.Image.volume_id == volume.id)
    if disputed := session.scalar(in_volume.where(t.Region.status == Status.DISPUTED)):
        regions = counted(disputed, "disputed region")
        context.notes.append(f"Left out {regions}. An admin can settle disputes in the app")
    context.expects_tracks = _has_tracks(session, volume)
    if unfinished := unfinished_imports(session, volume):
        context.notes.append(f"The file may lack annotations. {unfinished}")
    context.notes.extend(given_up_imports(session, volume))
    return context


def _has_tracks(session: Session, volume: t.Volume) -> bool:
    tracked = select(t.Region.id).where(t.Region.track.is_not(None))
    tracked = tracked.filter_by(status=Status.ACCEPTED).join(t.Image).filter_by(volume_id=volume.id)
    return session.scalar(tracked.limit(1)) is not None


def classes_of(db: Database, volume: t.Volume, level: str | None) -> list[str]:
    """Return the names of the project's classes, in the order of their numbers."""
    if level == OBJECT:
        return [OBJECT]
    with db.reading() as session:
        accepted = select(t.Region.id).filter_by(status=Status.ACCEPTED).join(t.Image)
        unlabelled = accepted.filter_by(volume_id=volume.id).where(~t.Region.labels.any())
        has_unlabelled = session.scalar(unlabelled.limit(1)) is not None
    with db.writing() as session:
        return class_names(session, volume.project_id, has_unlabelled)


def level_notes(session: Session, volume: t.Volume, level: str | None) -> list[str]:
    if level is None:
        return []
    counts = tally(session, volume.project_id, [volume.id]).labels
    used = (count.label_id for count in counts if count.label_id)
    return missing_level_notes(taxonomy_of(session, volume.project_id).outside(used, level), level)


def every_annotation(db: Database, volume: t.Volume, images: VolumeImages) -> Iterator[list[Mark]]:
    """Yield each annotation's marks in the order of the images, reading a page at a time."""
    r = t.Region
    place = r.shape, r.points, r.outline, r.corrected, r.x, r.y, r.r, r.outline_source, r.track
    accepted = select(r.image_id, r.id, *place).filter_by(status=Status.ACCEPTED)
    accepted = accepted.order_by(r.image_id, r.id).limit(_REGIONS_A_PAGE)
    with db.reading() as session:
        has_tracks = _has_tracks(session, volume)
    for filenames in images.names():
        after = 0, 0
        while True:
            left = among(r.image_id, (key for key in filenames if key >= after[0]))
            later = accepted.where(left, (r.image_id > after[0]) | (r.id > after[1]))
            with db.snapshot() as session:
                regions = session.connection().execute(later).all()
                taxonomy = taxonomy_of(session, volume.project_id)
                tracks = _track_ids(session, regions) if has_tracks else {}
                annotations = [*_marks(session, regions, filenames, tracks, taxonomy, images.level)]
            yield from annotations
            if len(regions) < _REGIONS_A_PAGE:
                break
            after = regions[-1].image_id, regions[-1].id


def _track_ids(session: Session, regions: Sequence[Row[*tuple[Any, ...]]]) -> dict[int, str]:
    """Return an id for each region's track, which is the lowest of its annotations' ids."""
    lowest = select(t.Region.track, func.min(t.Region.id)).filter_by(status=Status.ACCEPTED)
    lowest = lowest.where(t.Region.track.in_({region.track for region in regions} - {None}))
    ids = dict(session.execute(lowest.group_by(t.Region.track)).all())
    return {region.id: str(ids.get(region.track, region.id)) for region in regions}


def _marks(
    session: Session,
    regions: Sequence[Row[*tuple[Any, ...]]],
    filenames: Mapping[int, str],
    tracks: Mapping[int, str],
    taxonomy: Taxonomy,
    level: str | None,
) -> Iterator[list[Mark]]:
    """Yield a mark for each of an annotation's labels and each author who gave that label."""
    region_ids = [region[1] for region in regions]
    accepts, scores = accepts_of(session, region_ids, taxonomy), latest_scores(session, region_ids)
    names, unnamed = taxonomy.names_at(level), OBJECT if level == OBJECT else ""
    labels: dict[int, dict[str, None]] = defaultdict(dict)
    given = select(t.RegionLabel.region_id, t.RegionLabel.label_id).order_by(t.RegionLabel.id)
    given = given.where(among(t.RegionLabel.region_id, region_ids))
    for region_id, label_id in session.connection().execute(given).all():
        labels[region_id][names[label_id]] = None
    tagged, notes = _tags(session, region_ids, taxonomy), notes_of(session, region_ids)
    outlines = {
        row.id: (
            row.image_id,
            row.corrected or t.Region.original_in(row.shape, row.points, row.outline),
        )
        for row in regions
        if row.outline_source
    }
    sizes, lengths = sizes_of(session, outlines), _drawn_lengths_mm(session, region_ids)
    for image_id, region_id, shape, points, outline, corrected, x, y, r, source, _ in regions:
        geometry = corrected or t.Region.original_in(shape, points, outline)
        own = accepts[region_id]
        confidences = [verdict.confidence for verdict in own if verdict.confidence]
        yield [
            Mark(
                filenames[image_id],
                x,
                y,
                r,
                score=scores.get(region_id),
                label=name,
                other_geometry=None if geometry.shape == Shape.CIRCLE else geometry,
                detected_outline=tuple(
                    t.Region.detected_outline_in(shape, outline, corrected) or ()
                ),
                author=verdict.agent.name,
                author_kind=verdict.agent.kind,
                made_at=verdict.created_at,
                group=str(region_id),
                triage_confidence=confidences[0] if confidences else None,
                track=tracks.get(region_id, ""),
                via_track=verdict.origin == Origin.TRACK,
                tags=tagged.get(region_id, ()),
                note=notes.get(region_id, ""),
                outline_source=source,
                size=sizes.get(region_id),
                drawn_length_mm=lengths.get(region_id),
            )
            for name in labels.get(region_id) or [unnamed]
            for verdict in own
            if name == unnamed or name in map(names.__getitem__, verdict.label_ids)
        ]


def _drawn_lengths_mm(session: Session, region_ids: Sequence[int]) -> dict[int, float]:
    """Return the lengths that are drawn on frames with a scale. The regions are of one volume."""
    drawn = select(t.Length.region_id, t.Length.line, t.Region.image_id, t.Image.ground_steps)
    drawn = drawn.add_columns(t.Image.volume_id).join_from(t.Length, t.Region).join(t.Image)
    rows = session.execute(drawn.where(among(t.Length.region_id, region_ids))).all()
    if not rows:
        return {}
    index = frame_index(session, session.get_one(t.Volume, rows[0].volume_id))
    frames = index.of([row.image_id for row in rows])
    return {
        row.region_id: round(1000 * metres, 3)
        for row in rows
        if (metres := length_m(row.line, frames[row.image_id], row.ground_steps))
    }


def _tags(
    session: Session, region_ids: Sequence[int], taxonomy: Taxonomy
) -> dict[int, tuple[AnnotationTag, ...]]:
    """Return the tags of the regions that have any. They are the same at every level."""
    by_region = tags.tags_of(session, region_ids)
    agent_ids = {agent_id for own in by_region.values() for agent_id in own.values()}
    agents = {key: session.get_one(t.Agent, key) for key in agent_ids}
    return {
        region_id: tuple(
            AnnotationTag(taxonomy.name(tag), agents[agent_id].name, agents[agent_id].kind)
            for tag, agent_id in own.items()
        )
        for region_id, own in by_region.items()
    }
