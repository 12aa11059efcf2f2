"""Importing an archive into a project, whole or not at all, while people go on working.

A restore has two parts. In the first, nothing that was here changes: merges are rehearsed on a
copy of the records, files are copied, and new volumes are filled while they are hidden. Cancelling
or failing then takes all of that back. In the second part, the volumes that were here are merged.
That cannot be taken back, so it cannot be cancelled, and it goes on after an interruption.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import delete, or_, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from benthoscope.api.exchange import FileKind, Restored
from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError, LossError, UnavailableError
from benthoscope.wording import counted
from benthoscope_gateway.archives import layout
from benthoscope_gateway.archives.completeness import Inventory, in_sentences
from benthoscope_gateway.archives.export import copy_records, records_at
from benthoscope_gateway.archives.merging import notes
from benthoscope_gateway.archives.merging.destination import (
    ROWS_A_BATCH,
    Destination,
    RestoreCheckpoint,
)
from benthoscope_gateway.archives.merging.records import RecordWriter, count_rows
from benthoscope_gateway.archives.objects import Unpacker, point_to_copies
from benthoscope_gateway.archives.opening import OpenArchive, Plan, make_plan, spare_key
from benthoscope_gateway.archives.translation import checked
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.volumes import deletion
from benthoscope_gateway.volumes.metadata.positions import place_all

# Progress is counted in rows. Copying a file takes about as long as writing this many.
_ROWS_A_FILE = 100


class RestoreParameters(BaseModel):
    caller: Caller
    as_me: bool  # whether the exporter's verdicts become the caller's own
    allow_loss: int | None


class _TaskDatabase:
    """The server's database. Each transaction also stores the restore's checkpoint and progress."""

    def __init__(self, attempt: Attempt, save_checkpoint: Callable[[t.Task], None]) -> None:
        self._attempt, self._save_checkpoint = attempt, save_checkpoint
        self.reading = attempt.backends.db.snapshot
        self.done = self.total = 0

    @contextmanager
    def writing(self) -> Iterator[Session]:
        with self._attempt.transaction() as (session, task):
            yield session
            self._save_checkpoint(task)
            self._attempt.report(task, min(self.done, self.total), self.total)

    def advance(self, rows: int) -> None:
        self.done += rows
        self._attempt.report_often(min(self.done, self.total), self.total)


class Restorer:
    """One try at a restore. It finds out from the database what earlier tries have left to do."""

    def __init__(
        self,
        attempt: Attempt,
        task: t.Task,
        archive: OpenArchive,
        parameters: RestoreParameters,
        checkpoint: RestoreCheckpoint,
        save_checkpoint: Callable[[t.Task, RestoreCheckpoint], None],
    ) -> None:
        self._attempt, self._backends, self._task_name = attempt, attempt.backends, task.name
        self._archive, self._parameters, self._checkpoint = archive, parameters, checkpoint
        self._db = _TaskDatabase(attempt, lambda task: save_checkpoint(task, checkpoint))
        self._destination = Destination(self._db, checkpoint, self._db)
        self._files = Unpacker(
            self._backends.store, archive.zipped, lambda: self._db.advance(_ROWS_A_FILE)
        )
        self._has_merged = checkpoint.is_merging
        with self._db.reading() as session:
            self._project = session.get_one(t.Project, parameters.caller.project_id)

    def run(self) -> None:
        """Do all that is left, and finish the task."""
        keys = [each.key for each in self._archive.volumes]
        for model in self._archive.models:
            keys += [model.key, spare_key(self._project, model)]
        # Another import of it, or a deletion, would write and delete the same objects.
        with self._backends.db.exclusively(*keys):
            plan = self._make_plan()
            writer = RecordWriter(self._archive, plan, self._parameters.caller, self._destination)
            try:
                self._prepare(plan, writer)
                self._merge(plan, writer)
                self._finish(plan, writer)
            except UnavailableError:
                raise  # The task is tried again, and goes on from here.
            except Exception:
                if not self._has_merged:
                    self._take_back(plan)
                raise

    def _make_plan(self) -> Plan:
        hidden_ids = self._checkpoint.hidden_ids
        with self._db.reading() as session:
            for their_id, our_id in list(hidden_ids.items()):
                ours = session.get(t.Volume, our_id)
                # After a cancellation, or a long pause, it is being swept away, and is begun again.
                if not (ours and ours.deleted_at and ours.deleted_at > now()):
                    del hidden_ids[their_id]
        for volume in self._archive.volumes:
            if volume.id not in hidden_ids:
                deletion.make_way(self._backends, checked(volume.collection), self._project.id)
        with self._db.reading() as session:
            return make_plan(session, self._project, self._archive, hidden_ids)

    def _prepare(self, plan: Plan, writer: RecordWriter) -> None:
        """Do everything that can be taken back."""
        records = self._archive.records
        to_merge = count_rows(records, plan.merged_volumes, are_merged=True)
        to_add = count_rows(records, plan.new_volumes, are_merged=False)
        self._db.total = 2 * to_merge + to_add + _ROWS_A_FILE * self._files.count
        if plan.merged_volumes and not self._has_merged:
            with self._db.reading() as session:
                _require_idle(session, plan)
            self._checkpoint.loss_note = self._rehearse(plan)
        self._db.done = to_merge
        writer.add_hidden_volumes()
        self._copy_files(plan, writer)
        self._db.done = to_merge + _ROWS_A_FILE * self._files.count
        writer.add_labels_authors_and_models(self._parameters.as_me)
        writer.fill_hidden_volumes()

    def _rehearse(self, plan: Plan) -> str | None:
        """Merge into a copy of our records, so that damage and losses show before any change.

        Return a note on the annotations that the merge takes out of the exports.
        """
        volume_ids = list(plan.volume_ids.values())
        with (
            tempfile.TemporaryDirectory(dir=self._backends.scratch) as folder,
            records_at(Path(folder, layout.RECORDS)) as copy,
        ):
            copy_records(
                self._backends.db,
                copy,
                self._project.id,
                volume_ids,
                with_fingerprints=True,
                report=lambda done, total: self._attempt.check_in(),
            )
            destination = Destination(copy, RestoreCheckpoint(), self._db)
            only_merges = replace(plan, new_volumes=[])
            writer = RecordWriter(self._archive, only_merges, self._parameters.caller, destination)
            writer.add_labels_authors_and_models(self._parameters.as_me)
            with copy.reading() as session:
                annotations = _regions_with(session, Status.ACCEPTED)
            writer.merge_volumes()
            writer.settle_under_our_tree()
            with copy.reading() as session:
                lost = annotations - _regions_with(session, Status.ACCEPTED)
                disputed = lost & _regions_with(session, Status.DISPUTED)
        if not lost:
            return None
        loss, allowed = notes.describe_loss(len(lost), len(disputed)), self._parameters.allow_loss
        if allowed is not None and len(lost) > allowed:
            raise LossError(f"The import would take {loss}", len(lost))
        return f"The import took {loss}"

    def _copy_files(self, plan: Plan, writer: RecordWriter) -> None:
        records = self._archive.records
        for volume in plan.volumes:
            self._files.copy_under(volume.key, volume.key)
            embedders = select(t.Job.embedder_key).filter_by(volume_id=volume.id).distinct()
            for key in filter(None, records.scalars(embedders).all()):
                own_key = writer.translator.key_for(key, volume)
                # One that other volumes share is not an archive's to write.
                if own_key == f"{volume.key}/{key}":
                    self._files.copy_under(key, own_key)
            our_id = plan.volume_ids.get(volume.id)
            self._files.copy_images(records, volume, self._backends.db, our_id)
        for model in self._archive.models:
            self._files.copy_under(model.key, plan.model_keys[model.id])

    def _merge(self, plan: Plan, writer: RecordWriter) -> None:
        def begin(session: Session) -> None:
            if not self._has_merged:
                _require_idle(session, plan, hold=True)
            for volume_id in plan.volume_ids.values():
                self._mark_as_unfinished(session, volume_id)
            self._checkpoint.is_merging = self._has_merged = True

        try:
            writer.merge_volumes(begin)
        except IntegrityError as error:
            # The rehearsal went well, so somebody has written or deleted a row since we matched it.
            raise UnavailableError("The volume changed while the archive was merged") from error
        for volume_id, keys in self._files.restored.items():
            for image_ids in batched(keys, ROWS_A_BATCH):
                with self._db.writing() as session:
                    point_to_copies(session, volume_id, {key: keys[key] for key in image_ids})
                    self._checkpoint.restored_images += len(image_ids)
        writer.settle_under_our_tree()
        # One side may have added a navigation log, and the other some images.
        for volume_id in plan.volume_ids.values():
            place_all(self._backends, volume_id)

    def _mark_as_unfinished(self, session: Session, volume_id: int) -> None:
        """Frames may be marked as reviewed before their verdicts come, so densities must wait."""
        mark = {"volume_id": volume_id, "source": self._merge_source}
        session.execute(delete(t.Import).filter_by(**mark))
        session.add(
            t.Import(**mark, name="an archive", is_finished=False, task_name=self._task_name)
        )

    @property
    def _merge_source(self) -> str:
        # An archive that was made during a merge holds such a mark too, which is not ours to lift.
        return f"archive merged into {self._project.key}"

    def _finish(self, plan: Plan, writer: RecordWriter) -> None:
        states = {}
        for merger in writer.mergers:
            if state := merger.ancestry.packed_state():
                states[merger.volume_id] = state
        result = self._result(plan, writer)
        marks = delete(t.Import).filter_by(source=self._merge_source)
        with self._attempt.transaction() as (session, task):
            writer.finish(session, states)
            session.execute(marks.where(t.Import.volume_id.in_(plan.volume_ids.values())))
            self._attempt.finish_phase(task, result)

    def _result(self, plan: Plan, writer: RecordWriter) -> Restored:
        checkpoint, ids = self._checkpoint, writer.translator.ids
        merges: list[str] = []
        with self._db.reading() as session:
            inventory = Inventory(self._backends.store, session)
            for merger in writer.mergers:
                inventory.add_volume(session.get_one(t.Volume, merger.volume_id), with_images=True)
                if merger.was_here:
                    merges += notes.describe_merge(session, merger)
            for model_id in ids[t.Model].values():
                inventory.add_model(session.get_one(t.Model, model_id))
        lines = in_sentences(inventory.missing)
        if any(file.kind == FileKind.IMAGE for file in inventory.missing):
            lines.append(
                "To get those images, relink the volume, or import an archive that has them"
            )
        if count := checkpoint.restored_images:
            lines.append(f"The import restored {counted(count, 'image')} that could not be read")
        lines += [*plan.notes, *checkpoint.label_notes, *writer.authors.notes]
        if count := len(checkpoint.added_model_keys):
            lines.append(f"The import added {counted(count, 'model')}")
        lines += merges
        if count := checkpoint.disputed_by_tree:
            lines.append(
                "This project's label tree differs from the archive's, which makes "
                f"{counted(count, 'annotation')} disputed. Disputes are left out of exports "
                "until an admin settles them"
            )
        if checkpoint.loss_note:
            lines.append(checkpoint.loss_note)
        return Restored(
            volume_ids=[checkpoint.hidden_ids[volume.id] for volume in plan.new_volumes],
            merged_volume_ids=list(plan.volume_ids.values()),
            missing=inventory.missing,
            notes=lines,
        )

    def _take_back(self, plan: Plan) -> None:
        """Remove the hidden volumes, and the models and files that were added. Labels stay."""
        db, store = self._backends.db, self._backends.store
        for volume in plan.new_volumes:
            store.delete_under(volume.key)
            deletion.make_way(self._backends, volume.collection, self._project.id)
        added = self._checkpoint.added_model_keys
        for key in added:
            # A model that somebody has begun to use cannot be deleted, and stays.
            with suppress(IntegrityError), db.writing() as session:
                session.execute(delete(t.Model).filter_by(key=key, project_id=self._project.id))
        keys = set(plan.model_keys.values())
        with db.reading() as session:
            staying = set(session.scalars(select(t.Model.key).where(t.Model.key.in_(keys))))
        for key in keys - staying:
            store.delete_under(key)
        self._files.undo(except_under=staying)


def _regions_with(session: Session, status: Status) -> set[int]:
    return set(session.scalars(select(t.Region.id).filter_by(status=status)))


def _require_idle(session: Session, plan: Plan, hold: bool = False) -> None:
    """Refuse while a volume to be merged has a job or other machine work. `hold` locks them."""
    active = select(t.Task.id).where(t.Task.state.in_(ACTIVE_STATES))
    active = active.where(or_(t.Task.job_id.is_not(None), t.Task.series.is_not(None)))
    for volume_id in sorted(plan.volume_ids.values()):
        volume = (
            lock(session, t.Volume, volume_id) if hold else session.get_one(t.Volume, volume_id)
        )
        if session.scalar(active.filter_by(volume_id=volume_id).limit(1)):
            raise ConflictError(
                f"The volume {volume.name} is busy, so the archive cannot be merged into it now. "
                "Wait for its task, or cancel it"
            )
