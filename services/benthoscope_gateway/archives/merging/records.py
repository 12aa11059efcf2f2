"""All of an archive's records, written in an order that is safe to interrupt."""

from collections.abc import Callable, Iterable
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope.models.classifier_folder import ClassifierManifest
from benthoscope.models.detector_folder import Manifest
from benthoscope_gateway.annotations.describing.tags import regions_naming
from benthoscope_gateway.archives import layout, snapshots
from benthoscope_gateway.archives.merging.authors import Authors, counterparts
from benthoscope_gateway.archives.merging.destination import REGIONS_A_BATCH, Destination
from benthoscope_gateway.archives.merging.labels import merge_labels
from benthoscope_gateway.archives.merging.rows import VolumeMerger
from benthoscope_gateway.archives.merging.settling import lock_regions
from benthoscope_gateway.archives.opening import OpenArchive, Plan
from benthoscope_gateway.archives.rules import SETTLED
from benthoscope_gateway.archives.translation import Translator, checked_marks
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base, now
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.taxonomy.edits import mixed_regions, settle_regions
from benthoscope_gateway.volumes.video.exclusions import holding_for_arrivals

# A new volume is hidden as a deleted one is. It is swept away if its restore is not resumed.
_HIDDEN_FOR = timedelta(days=7)
# These are merged together, so that no round of a job can start between them.
_FIRST: list[type[Base]] = [t.Volume, t.Job, t.Task]
# A merge of duplicates holds only between annotations, so it needs the verdicts. A snapshot says
# that the volume has all of some state.
_LAST: list[type[Base]] = [t.Merge, t.Snapshot]
_OTHERS = [table for table in layout.OF_A_VOLUME if table not in _FIRST + _LAST] + _LAST


def count_rows(records: Session, volumes: Iterable[t.Volume], are_merged: bool) -> int:
    """Return how many rows a writer will count as done for these volumes."""
    volume_ids = [volume.id for volume in volumes]
    return sum(
        records.scalar(select(func.count(table.id)).where(layout.belongs_to(table, volume_ids)))
        or 0
        for table in _OTHERS
        if not (are_merged and table in SETTLED)
    )


class RecordWriter:
    """Writes an archive's records into the project.

    Its public methods are called in the order in which they stand. Each is safe to repeat.
    """

    def __init__(
        self, archive: OpenArchive, plan: Plan, caller: Caller, destination: Destination
    ) -> None:
        self._archive, self._plan, self._destination = archive, plan, destination
        self._project_id, self._checkpoint = caller.project_id, destination.checkpoint
        self.translator, self.authors = Translator(caller), Authors(caller)
        self.mergers: list[VolumeMerger] = []
        ids = self.translator.ids
        for project_id in archive.records.scalars(select(t.Project.id)):
            ids[t.Project][project_id] = caller.project_id
        ids[t.Volume].update(plan.volume_ids)
        ids[t.Model].update(plan.model_ids)
        self.translator.keys.update(plan.embedder_keys)

    def add_hidden_volumes(self) -> None:
        hidden_ids, swept_at = self._checkpoint.hidden_ids, now() + _HIDDEN_FOR
        with self._destination.writing() as session:
            for volume in self._plan.new_volumes:
                if volume.id in hidden_ids:
                    session.get_one(t.Volume, hidden_ids[volume.id]).deleted_at = swept_at
                    continue
                theirs = self._archive.records.execute(layout.rows_of(t.Volume, volume.id))
                row = self.translator.translated(t.Volume, dict(theirs.mappings().one()), volume)
                assert row is not None
                row["deleted_at"] = swept_at
                (hidden_ids[volume.id],) = insert_rows(session, t.Volume, [row])
        self.translator.ids[t.Volume].update(hidden_ids)

    def add_labels_authors_and_models(self, as_me: bool) -> None:
        """`as_me` makes the exporter's verdicts the caller's own."""
        records, ids = self._archive.records, self.translator.ids
        with self._destination.reading() as session:
            same = counterparts(records, session, self._plan.volume_ids)
        # On its own, since no verdict can be given while the tree is edited.
        with self._destination.writing() as session:
            notes: list[str] = []
            ids[t.Label].update(
                merge_labels(records, session, self._project_id, same.labels, notes)
            )
            earlier = self._checkpoint.label_notes
            earlier += [note for note in notes if note not in earlier]
        with self._destination.writing() as session:
            for agent in records.scalars(select(t.Agent).order_by(t.Agent.id)):
                is_me = as_me and agent.id == self._archive.manifest.exported_by
                self.authors.credit(session, agent, is_me, same.agents[agent.id])
            ids[t.Agent].update(self.authors.credited)
            for model in self._archive.models:
                if model.id not in ids[t.Model]:
                    self._add_model(session, model)

    def fill_hidden_volumes(self) -> None:
        mergers = self._start_mergers(self._plan.new_volumes, were_here=False)
        self._take(mergers, lambda _: None)

    def merge_volumes(self, check_start: Callable[[Session], None] = lambda _: None) -> None:
        """`check_start` runs in the transaction that makes the first change, and may refuse it."""
        if mergers := self._start_mergers(self._plan.merged_volumes, were_here=True):
            sessions = self._destination.reading, self._destination.writing
            with holding_for_arrivals(*sessions, [*self._plan.volume_ids.values()]):
                self._take(mergers, check_start)

    def settle_under_our_tree(self) -> None:
        """Our label tree may differ from the archive's, and with it what verdicts add up to."""
        label_ids = filter(None, self.translator.ids[t.Label].values())
        hidden = layout.belongs_to(t.Region, list(self._checkpoint.hidden_ids.values()))
        with self._destination.reading() as session:
            taxonomy = taxonomy_of(session, self._project_id)
            mixed = mixed_regions(session, self._project_id, taxonomy, label_ids)
            disputed = select(t.Region.id).where(hidden, t.Region.status == Status.DISPUTED)
            mixed.update(session.scalars(disputed))
            mixed |= regions_naming(session, self._project_id, self._tags_on_one_side(taxonomy))
        for region_ids in batched(sorted(mixed), REGIONS_A_BATCH):
            with self._destination.writing() as session:
                taxonomy = lock_regions(session, self._project_id, region_ids)
                newly_disputed = settle_regions(session, taxonomy, region_ids)
                self._checkpoint.disputed_by_tree += len(newly_disputed)

    def finish(self, session: Session, states: dict[int, bytes]) -> None:
        """Show the new volumes. `states` has the archive's packed state, by our ids of volumes."""
        ids = self.translator.ids
        for volume_id in self._checkpoint.hidden_ids.values():
            session.get_one(t.Volume, volume_id).deleted_at = None
        # Models that stayed here when their volume was deleted get their jobs back too.
        for model in self._archive.models:
            ours = session.get_one(t.Model, ids[t.Model][model.id])
            ours.job_id = ours.job_id or ids[t.Job].get(model.job_id or 0)
        for volume_id, state in states.items():
            snapshots.keep(session, volume_id, self._archive.snapshot, state)

    def _tags_on_one_side(self, ours: Taxonomy) -> set[int]:
        """Return our labels that are not the same tag in the archive as they are here."""
        records, ids = self._archive.records, self.translator.ids[t.Label]
        theirs = taxonomy_of(records, records.scalars(select(t.Project.id)).one())
        there = {ids.get(key): ids.get(theirs.valid(key)) for key in theirs.tags}
        here = {key: ours.valid(key) for key in ours.tags}
        return {key for key in filter(None, ids.values()) if there.get(key) != here.get(key)}

    def _add_model(self, session: Session, model: t.Model) -> None:
        is_detector = model.kind == t.ModelKind.DETECTOR
        (Manifest if is_detector else ClassifierManifest).model_validate(model.manifest)
        row = {column.name: getattr(model, column.name) for column in t.Model.__table__.columns}
        row |= {"project_id": self._project_id, "job_id": None}
        row["learnt_files"] = row["learnt_files"] and checked_marks(row["learnt_files"])
        row["key"] = self._plan.model_keys[row.pop("id")]
        (own_id,) = insert_rows(session, t.Model, [row])
        self.translator.ids[t.Model][model.id] = own_id
        self._checkpoint.added_model_keys.add(row["key"])

    def _start_mergers(self, volumes: Iterable[t.Volume], were_here: bool) -> list[VolumeMerger]:
        shared = self._archive, self._destination, self.translator, self.authors
        mergers = [VolumeMerger(*shared, volume, were_here) for volume in volumes]
        self.mergers += mergers
        return mergers

    def _take(self, mergers: list[VolumeMerger], check_start: Callable[[Session], None]) -> None:
        with self._destination.as_one_batch() as session:
            check_start(session)
            for table in _FIRST:
                for merger in mergers:
                    merger.take(table)
        for table in _OTHERS:
            for merger in mergers:
                merger.take(table)
