"""Another tool's annotations, labels and metadata, brought into a volume in short batches.

Everything is checked before anything is stored. From its first batch to its last, an import of
annotations is recorded as unfinished, so that nobody takes a part of it for the whole.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pydantic import BaseModel
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Imported
from benthoscope.api.fields import MAX_NAME
from benthoscope.api.review import Status
from benthoscope.errors import InvalidInputError
from benthoscope.formats.annotations import tracks
from benthoscope.formats.copies.subfolders import match_in_folder
from benthoscope.formats.marks import ImageFacts, Mark, MarkedImages, View, author_in
from benthoscope.formats.names import drop_strays, match_images, placed, unlike_names
from benthoscope.formats.sample_points import settle_strays
from benthoscope.labels.taxonomy import listed
from benthoscope.metadata.attributes import Attributes, merged
from benthoscope.wording import counted
from benthoscope_gateway.annotations.describing.descriptions import add_tags
from benthoscope_gateway.annotations.neighbours import mark_on_annotation
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched, lock_all
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.exchange import import_coverage
from benthoscope_gateway.exchange.annotation_writer import UNNAMED_AUTHOR, AnnotationWriter, Tally
from benthoscope_gateway.exchange.exports import VolumeImages
from benthoscope_gateway.exchange.imported_tracks import TrackWriter
from benthoscope_gateway.exchange.laser_points import laser_notes, store_pairs
from benthoscope_gateway.exchange.links import linked_tracks
from benthoscope_gateway.exchange.point_imports import import_points, in_words
from benthoscope_gateway.exchange.source import Source
from benthoscope_gateway.exchange.video_frames import on_frames
from benthoscope_gateway.http.access import Caller, ensure_agent
from benthoscope_gateway.labels.tree import ensure_label, lock_tree, taxonomy_of
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.taxonomy.imports import merge_tree
from benthoscope_gateway.tracks.linking import link_waiting
from benthoscope_gateway.volumes.metadata.orientations import read_missing_orientations
from benthoscope_gateway.volumes.metadata.positions import place_images
from benthoscope_gateway.volumes.metadata.time_zones import in_time_zone

# On SQLite, every other writer waits for the batch that is being written.
_WORK_A_BATCH = 1000
# Work is counted in annotations on an image without regions. These are what other things cost.
_AN_IMAGE, _A_REGION, _A_MATCHED_ANNOTATION = 2, 0.5, 4
_MAX_UNMATCHED = 1000


class ImportCheckpoint(BaseModel):
    """How far an import has come. Images are written in the order of their ids."""

    last_image_id: int = 0
    tally: Tally = Tally()
    with_metadata: int = 0
    has_times_without_zone: bool = False
    label_notes: list[str] = []


def import_marks(
    attempt: Attempt,
    caller: Caller,
    volume: t.Volume,
    marked: MarkedImages,
    source: Source,
    checkpoint: ImportCheckpoint | None = None,
    save_checkpoint: Callable[[t.Task, ImportCheckpoint], None] = lambda task, checkpoint: None,
) -> Imported:
    """Import what has been read from a source. Doing it again adds nothing.

    With a checkpoint, an interrupted import skips the images that it has written.
    """
    db = attempt.backends.db
    if (marked.marks or marked.sample_points) and marked.view != View.STORED:
        read_missing_orientations(attempt.backends, volume, attempt.check_in)
    known = dict(VolumeImages(db, volume).items())
    # Nobody can be asked during a pull, and the other server's survey is the whole volume.
    if source.target:
        filenames = match_images(marked, known)
    else:
        with db.reading() as session:
            unread = select(t.SkippedFile.filename).filter_by(volume_id=volume.id)
            skipped = session.scalars(unread).all()
        # An import that has stored a part goes on as it began.
        has_begun = bool(checkpoint and checkpoint.last_image_id)
        folder, images, filenames = match_in_folder(
            marked, known, known.get, source.within, skipped=skipped, may_ask=not has_begun
        )
        source, known = replace(source, within=folder), {name: known[name] for name in images}
    unlike = unlike_names(marked, known, "subfolder" if source.within else "volume")
    names = marked.label_names() | {mark.label for mark in marked.sample_points}
    if long := [name for name in names if len(name) > MAX_NAME]:
        raise InvalidInputError(f"The label {long[0][:40]}… is over {MAX_NAME} characters long")
    is_strict = not source.target
    marked, known, filenames, lacking = on_frames(
        attempt, volume, marked, known, filenames, is_strict
    )
    marked, unmatched = placed(marked, known, filenames)
    if unmatched and not marked.images and is_strict:
        raise InvalidInputError(f"None of its images is in the volume. {unlike}")
    unmatched += lacking
    drop_strays(marked, known, is_strict)
    settle_strays(marked, known, may_ask=is_strict)
    marked.notes += tracks.track_notes(map(len, tracks.sightings_by_track(marked).values()))
    marked.notes += laser_notes(volume, [*marked.images.values()])

    points = import_points(attempt, caller, volume, marked, known, source.target)
    if source.target:
        marked.notes += map(in_words, points.surveys)
    marked.notes += points.notes

    checkpoint = checkpoint or ImportCheckpoint()
    if marked.has_tracks:
        # Only the sightings that were written show which of our tracks is which of the file's.
        checkpoint.last_image_id = checkpoint.with_metadata = 0
    importer = _Importer(
        attempt, caller, volume, marked, source, known, checkpoint, save_checkpoint
    )
    # Two imports of the same thing share one unfinished record, so they take turns.
    with db.exclusively(f"{volume.key} {source.unfinished_identity}"):
        result = importer.run()
    result.unmatched = unmatched[:_MAX_UNMATCHED]
    result.sample_points = next(iter(points.surveys), None)
    # A file with a tree has counted its points' labels among those.
    result.labels = result.labels or len(points.label_ids)
    return result


@dataclass
class _Importer:
    attempt: Attempt
    caller: Caller
    volume: t.Volume
    marked: MarkedImages
    source: Source
    known: Mapping[str, ImageFacts]
    checkpoint: ImportCheckpoint
    save_checkpoint: Callable[[t.Task, ImportCheckpoint], None]

    def __post_init__(self) -> None:
        self._annotations: dict[str, list[list[Mark]]] = {name: [] for name in self.marked.images}
        for annotation in self.marked.annotations():
            self._annotations.setdefault(annotation[0].filename, []).append(annotation)
        names = sorted(self._annotations, key=self._id_of)
        self._left = deque(n for n in names if self._id_of(n) > self.checkpoint.last_image_id)
        self._region_counts: dict[int, int] = {}
        # Progress is counted in annotations, or in images if the file has none.
        annotation_count = sum(map(len, self._annotations.values()))
        self._counts_images, self._total = not annotation_count, annotation_count or len(names)
        left = sum(len(self._annotations[name]) for name in self._left)
        self._done = self._total - (len(self._left) if self._counts_images else left)

    def run(self) -> Imported:
        coverage = import_coverage.coverage_of(self.marked, self.known)
        label_names, authors = self.marked.label_names(), self._authors()
        with self._batch() as (session, task):
            import_coverage.require_may_answer(session, self.caller, self.source.searched)
            writer = self._prepare(session, label_names, authors)
            if coverage:
                import_coverage.begin(session, self.volume.id, self.source, task.name)
        with self.attempt.backends.db.reading() as session:
            counts = select(t.Region.image_id, func.count()).group_by(t.Region.image_id)
            counts = counts.where(among(t.Region.image_id, map(self._id_of, self._left)))
            self._region_counts = dict(session.execute(counts).all())
        while self._left:
            if self._work_for(self._left[0]) > _WORK_A_BATCH:
                self._write_crowded_image(writer)
            else:
                self._write_next_images(writer)
        link_waiting(self.attempt, self.volume.id)
        record = None
        if coverage:
            added = self.checkpoint.tally.added
            record = import_coverage.finish(
                self.attempt, self.volume.id, self.source, coverage, added
            )
        return self._result(writer, record)

    @contextmanager
    def _batch(self) -> Iterator[tuple[Session, t.Task]]:
        with self.attempt.transaction() as (session, task):
            yield session, task
            self.save_checkpoint(task, self.checkpoint)
            self.attempt.report(task, self._done, self._total)

    def _id_of(self, name: str) -> int:
        return self.known[name].id or 0

    def _is_written_to(self, name: str) -> bool:
        # On another server, all of an image's annotations may have been deleted.
        return bool(self._annotations[name] or self.source.target)

    def _work_for(self, name: str) -> float:
        regions = self._region_counts.get(self._id_of(name), 0) if self._is_written_to(name) else 0
        each = _A_MATCHED_ANNOTATION if regions else 1
        return _AN_IMAGE + regions * _A_REGION + len(self._annotations[name]) * each

    def _authors(self) -> list[tuple[str, AgentKind]]:
        of_marks = ((mark.author, mark.author_kind) for mark in self.marked.marks)
        tags = (tag for facts in self.marked.images.values() for tag in facts.tags or ())
        authors = [*of_marks, *(author_in(tag.credit) for tag in tags)]
        if any(mark.tags or mark.note for mark in self.marked.marks):
            authors.append(UNNAMED_AUTHOR)
        return list(dict.fromkeys(authors))

    def _prepare(
        self, session: Session, label_names: set[str], authors: Sequence[tuple[str, AgentKind]]
    ) -> AnnotationWriter:
        """Store the labels, the authors and the header, and return a writer that knows them."""
        marked, project_id = self.marked, self.caller.project_id
        notes: list[str] = []
        label_ids = merge_tree(session, project_id, marked.labels, notes, marked.by_name)
        for name in sorted(label_names - label_ids.keys()):
            label_ids[name] = ensure_label(session, project_id, name).id
        label_ids |= self._tag_ids(session, notes)
        earlier = self.checkpoint.label_notes
        earlier += [note for note in notes if note not in earlier]
        if marked.ifdo_header:
            volume = session.get_one(t.Volume, self.volume.id)
            volume.ifdo_header = (volume.ifdo_header or {}) | marked.ifdo_header
        agent_ids = {each: _agent_id(session, self.caller, *each, self.source) for each in authors}
        tally = self.checkpoint.tally
        target = self.source.target if marked.has_tracks else None
        linked = linked_tracks(session, target, self.volume.id) if target else {}
        return AnnotationWriter(
            self.volume.id, self.source, label_ids, agent_ids, tally, TrackWriter(linked)
        )

    def _tag_ids(self, session: Session, notes: list[str]) -> dict[str, int]:
        """Return the id of each of the file's tags, after creating those that are new."""
        names = sorted({tag.name for mark in self.marked.marks for tag in mark.tags})
        if not names:
            return {}
        taxonomy = add_tags(session, self.caller.project_id, names)
        ids = {name: taxonomy.find(name) or 0 for name in names}
        if others := [name for name in names if ids[name] not in taxonomy.tags]:
            notes.append(
                "These tags of the file are labels in this project, and stay hidden until an "
                f"admin makes them tags: {listed(others)}"
            )
        return ids

    def _write_next_images(self, writer: AnnotationWriter) -> None:
        """Write as many whole images as fit into one batch."""
        names, work = [], 0.0
        while self._left and (work := work + self._work_for(self._left[0])) <= _WORK_A_BATCH:
            names.append(self._left.popleft())
        annotations = {
            self._id_of(name): self._annotations[name]
            for name in names
            if self._is_written_to(name)
        }
        with self._batch() as (session, _):
            writer.taxonomy = lock_tree(session, self.caller.project_id)
            lock_all(session, t.Image, annotations)
            known = writer.read(session, among(t.Region.image_id, annotations))
            writer.write(session, writer.match(annotations, known), known)
            self._done += sum(map(len, annotations.values()))
            self._complete_images(session, writer, names)

    def _write_crowded_image(self, writer: AnnotationWriter) -> None:
        """Match all annotations of an image, such as a mosaic, and write them in several batches.

        After an interruption, those that have been written are matched with their own regions.
        """
        name = self._left.popleft()
        image_id = self._id_of(name)
        with self.attempt.backends.db.snapshot() as session:
            writer.taxonomy = taxonomy_of(session, self.caller.project_id)
            known = writer.read(session, t.Region.image_id == image_id)
            matches = writer.match({image_id: self._annotations[name]}, known)
        size = _WORK_A_BATCH // (_A_MATCHED_ANNOTATION if known.regions else 1)
        for some in batched(matches, size):
            with self._batch() as (session, _):
                writer.taxonomy = lock_tree(session, self.caller.project_id)
                lock_all(session, t.Image, [image_id])
                matched = among(t.Region.id, (m.region_id for m in some if m.region_id))
                writer.write(session, some, writer.read(session, matched))
                self._done += sum(bool(match.marks) for match in some)
        with self._batch() as (session, _):
            # A search may have added regions since the annotations were matched.
            lock_all(session, t.Image, [image_id])
            others = select(t.Region.id).filter_by(image_id=image_id).limit(1)
            if session.scalar(others.where(t.Region.status != Status.ACCEPTED)):
                mark_on_annotation(session, [image_id])
            self._complete_images(session, writer, [name])

    def _complete_images(
        self, session: Session, writer: AnnotationWriter, names: list[str]
    ) -> None:
        """Store these images' metadata and labels, and move the checkpoint past them."""
        changes, image_labels = [], []
        attributes = self._merged_attributes(session, names)
        for name in names:
            facts, image_id = self.marked.images.get(name), self._id_of(name)
            if facts is None:
                continue
            given = facts.metadata.model_dump(exclude_none=True)
            values = in_time_zone(given, self.volume.time_zone)
            if image_id in attributes:
                values["attributes"] = attributes[image_id]
            self.checkpoint.with_metadata += bool(values)
            self.checkpoint.has_times_without_zone |= bool(values.get("clock_time"))
            for column, text in (("url", facts.url), ("uuid", facts.uuid)):
                if text and text.isprintable():
                    values[column] = text
            if values:
                changes.append({"id": image_id, **values})
            image_labels += [
                {
                    "image_id": image_id,
                    "agent_id": writer.agent_ids[author_in(tag.credit)],
                    "label_id": writer.label_ids[tag.label],
                }
                for tag in facts.tags or ()
            ]
        if changes:
            session.execute(update(t.Image), changes)
            changed = among(t.Image.id, (change["id"] for change in changes))
            place_images(session, self.attempt.backends.store, self.volume.id, changed)
        insert_missing(session, t.ImageLabel, image_labels)
        images = self.marked.images
        store_pairs(session, {self._id_of(name): images[name] for name in names if name in images})
        if self._counts_images:
            self._done += len(names)
        self.checkpoint.last_image_id = self._id_of(names[-1])

    def _merged_attributes(self, session: Session, names: list[str]) -> dict[int, Attributes]:
        """Return the file's attributes added to those that these images have, by image id."""
        given = {
            self._id_of(name): facts.attributes
            for name in names
            if (facts := self.marked.images.get(name)) and facts.attributes
        }
        if not given:
            return {}
        lock_all(session, t.Image, given)
        stored = select(t.Image.id, t.Image.attributes).where(t.Image.id.in_(given))
        return {row.id: merged(row.attributes, given[row.id]) for row in session.execute(stored)}

    def _result(self, writer: AnnotationWriter, record: t.Import | None) -> Imported:
        checkpoint, tally = self.checkpoint, self.checkpoint.tally
        notes = [*self.marked.notes, *checkpoint.label_notes]
        if checkpoint.has_times_without_zone:
            zone = self.volume.time_zone
            notes.append(f"Times without a zone were read in the volume's time zone, {zone}")
        if tally.deleted:
            have = "has" if tally.deleted == 1 else "have"
            deleted = counted(tally.deleted, "annotation")
            notes.append(f"{deleted} {have} been deleted there, and so here")
        if tally.clashing:
            notes.append(
                f"The imported labels of {counted(tally.clashing, 'annotation')} disagree with "
                "those given here. They were left out, so that no annotation leaves the exports"
            )
        if tally.other_notes:
            notes.append(
                f"The file has another note for {counted(tally.other_notes, 'annotation')}. "
                "What was written here stays"
            )
        # A file's importer is told by the reply's `searched`. A pull has only its notes.
        if record and record.searched is None and self.source.target:
            notes.append(import_coverage.OPEN_QUESTION)
        return Imported(
            images=len(self.marked.images),
            with_metadata=checkpoint.with_metadata,
            added=tally.added,
            known=sum(map(len, self._annotations.values())) - tally.added,
            labels=len(writer.label_ids),
            image_labels=sum(len(facts.tags or ()) for facts in self.marked.images.values()),
            unmatched=[],
            notes=notes,
            import_id=record.id if record else None,
            searched=record.searched if record else None,
        )


def _agent_id(session: Session, caller: Caller, name: str, kind: AgentKind, source: Source) -> int:
    """Return an author's agent. A file speaks for no person here but the one who imports it."""
    own = session.get_one(t.Agent, caller.agent_id)
    if (name, kind) == (own.name, own.kind):
        return own.id
    kind = AgentKind.IMPORTED if kind == AgentKind.PERSON or not name else kind
    return ensure_agent(
        session, caller, (name or t.Agent.IMPORT_OF + source.name)[:MAX_NAME], kind
    ).id
