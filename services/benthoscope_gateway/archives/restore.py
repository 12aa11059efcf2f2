"""Importing an archive into a project, whole or not at all."""

import hashlib
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy import URL, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from benthoscope.api.exchange import FileKind, MissingFile, Restored
from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.api.review import Status
from benthoscope.errors import ConflictError, InvalidInputError, LossError, TooLargeError
from benthoscope.formats.documents import reading_zip
from benthoscope.images.folders import file_hash
from benthoscope.models.classifier_folder import ClassifierManifest
from benthoscope.models.detector_folder import Manifest
from benthoscope.wording import counted
from benthoscope_gateway.annotations.neighbours import mark_on_annotation
from benthoscope_gateway.annotations.verdicts import settle
from benthoscope_gateway.archives import layout
from benthoscope_gateway.archives.completeness import Inventory, in_sentences
from benthoscope_gateway.archives.merging import notes, verdicts
from benthoscope_gateway.archives.merging.authors import Authors, Counterparts, counterparts
from benthoscope_gateway.archives.merging.labels import merge_labels
from benthoscope_gateway.archives.merging.rows import VolumeMerger
from benthoscope_gateway.archives.objects import Unpacker
from benthoscope_gateway.archives.translation import Translator, checked
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.database import Database, in_chunks, insert_rows
from benthoscope_gateway.db.locks import lock, locking
from benthoscope_gateway.http.access import Caller, visible
from benthoscope_gateway.labels.tree import hold_tree
from benthoscope_gateway.taxonomy.edits import settle_mixed
from benthoscope_gateway.volumes import deletion

# Our own archives are not compressed, but someone may have zipped one anew.
_MAX_INFLATION = 100
_DAMAGE = SQLAlchemyError, sqlite3.Error, LookupError, TypeError, ValueError


def restore(
    backends: Backends, caller: Caller, path: Path, as_me: bool, allow_loss: int | None
) -> Restored:
    """`as_me` makes the exporter's verdicts the caller's own."""
    with ExitStack() as stack, reading_zip():
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=backends.scratch))
        zipped = stack.enter_context(zipfile.ZipFile(path))
        try:
            manifest, unpacked = _manifest(zipped, path), Path(folder, layout.RECORDS)
            with zipped.open(layout.RECORDS) as member, unpacked.open("wb") as file:
                shutil.copyfileobj(member, file)
            snapshot = file_hash(unpacked)
            records = _open_records(unpacked)
            stack.callback(records.engine.dispose)
            with records.reading() as source:
                me = manifest.exported_by if as_me else None
                restorer = _Restorer(backends, caller, source, Unpacker(backends.store, zipped))
                return restorer.restore(snapshot, me, allow_loss)
        except _DAMAGE as error:
            raise InvalidInputError(f"The archive is damaged ({type(error).__name__})") from error


def _manifest(zipped: zipfile.ZipFile, path: Path) -> layout.Manifest:
    if not {layout.MANIFEST, layout.RECORDS} <= set(zipped.namelist()):
        raise InvalidInputError("That is not a Benthoscope project archive")
    size = sum(member.file_size for member in zipped.infolist())
    if size > min(_MAX_INFLATION * path.stat().st_size, shutil.disk_usage(path).free):
        raise TooLargeError(f"The archive unpacks to {size >> 20:,} MB, for which there is no room")
    manifest = layout.Manifest.model_validate_json(zipped.open(layout.MANIFEST).read(1 << 16))
    if manifest.format > layout.FORMAT:
        raise ConflictError("The archive is from a newer Benthoscope")
    return manifest


def _open_records(path: Path) -> Database:
    """Migrated as any database is, so that the archives of earlier releases open."""
    with closing(sqlite3.connect(path)) as plain:
        active = "type IN ('trigger', 'view') OR sql LIKE '%VIRTUAL%' OR sql LIKE '% AS %'"
        if plain.execute(f"SELECT 1 FROM sqlite_master WHERE {active}").fetchone():
            raise InvalidInputError("The archive's database holds more than tables")
    records = Database(URL.create("sqlite", database=str(path)))
    records.migrate()
    return records


class _Restorer:
    def __init__(
        self, backends: Backends, caller: Caller, source: Session, files: Unpacker
    ) -> None:
        self._backends, self._caller, self._source, self._files = backends, caller, source, files
        with backends.db.reading() as session:
            self._project_key = session.get_one(t.Project, caller.project_id).key
        self._translator = Translator(caller)
        self._models = source.scalars(select(t.Model).order_by(t.Model.id)).all()
        # By the archive's ids: the volumes to take, and our ids of those that are here already.
        self._volumes: list[t.Volume] = []
        self._known: dict[int, int] = {}
        self._model_keys: dict[int, str] = {}
        self._notes: list[str] = []

    def restore(self, snapshot: str, me: int | None, allow_loss: int | None) -> Restored:
        db, project_id = self._backends.db, self._caller.project_id
        volumes = self._source.scalars(select(t.Volume).order_by(t.Volume.id)).all()
        keys = [*(volume.key for volume in volumes), *(model.key for model in self._models)]
        # Another import of it, or a deletion, would write and delete the same objects.
        with db.exclusively(*keys, *map(self._spare_key, self._models)):
            for volume in volumes:
                deletion.make_way(self._backends, checked(volume.collection), project_id)
            try:
                with db.reading() as session:
                    self._find_volumes(session, volumes)
                    self._find_models(session)
                    same = counterparts(self._source, session, self._known)
                    self._copy_files(session)
                # On its own, since no verdict can be given while the tree is edited.
                with db.writing() as session:
                    self._translator.ids[t.Label].update(
                        merge_labels(self._source, session, project_id, same.labels, self._notes)
                    )
                with db.writing() as session:
                    self._take_rows(session, same, snapshot, me, allow_loss)
            except BaseException:
                self._files.undo()
                for volume in (each for each in self._volumes if each.id not in self._known):
                    self._backends.store.delete_under(volume.key)
                raise
        return self._result()

    def _find_volumes(self, session: Session, volumes: Sequence[t.Volume]) -> None:
        for volume in volumes:
            ours = session.scalar(select(t.Volume).filter_by(collection=volume.collection))
            if ours and ours.project_id != self._caller.project_id:
                self._notes.append(
                    f"The volume {volume.name} is on this server already, in another project, and "
                    "was left out. Import the archive into that project to bring it up to date"
                )
                continue
            if ours:
                _require_idle(session, ours)
                self._known[volume.id] = ours.id
                embedders = select(t.Job.embedder_key).filter_by(volume_id=ours.id)
                for key in filter(None, session.scalars(embedders).all()):
                    self._translator.keys[f"{ours.key}/{key}"] = key
            self._volumes.append(volume)

    def _find_models(self, session: Session) -> None:
        for model in self._models:
            keys = checked(model.key, "models/"), self._spare_key(model)
            own = visible(self._caller.project_id, t.Model).where(t.Model.key.in_(keys))
            if known := session.scalar(own):
                self._translator.ids[t.Model][model.id] = known.id
                self._model_keys[model.id] = known.key
                continue
            # A task here may yet write a model under its own name.
            name = model.key.removeprefix("models/")
            is_taken = session.scalar(
                select(t.Model.id).filter_by(key=model.key)
            ) or session.scalar(select(t.Task.id).filter_by(name=name).limit(1))
            self._model_keys[model.id] = keys[bool(is_taken)]

    def _spare_key(self, model: t.Model) -> str:
        """For a model that another project has too. A second import finds it again."""
        name = hashlib.sha256(f"{self._project_key} {model.key}".encode()).hexdigest()
        return f"models/{name[:32]}"

    def _copy_files(self, session: Session) -> None:
        for volume in self._volumes:
            self._files.copy_under(volume.key, volume.key)
            embedders = select(t.Job.embedder_key).filter_by(volume_id=volume.id).distinct()
            for key in filter(None, self._source.scalars(embedders).all()):
                # One that other volumes share is not an archive's to write.
                if (own := self._translator.key_for(key, volume)) == f"{volume.key}/{key}":
                    self._files.copy_under(key, own)
            self._files.copy_images(self._source, volume, session, self._known.get(volume.id))
        for model in self._models:
            self._files.copy_under(model.key, self._model_keys[model.id])

    def _take_rows(
        self,
        session: Session,
        same: Counterparts,
        snapshot: str,
        me: int | None,
        allow_loss: int | None,
    ) -> None:
        source, translator, project_id = self._source, self._translator, self._caller.project_id
        taxonomy = hold_tree(session, project_id)
        for volume_id in sorted(self._known.values()):
            _hold_volume(session, volume_id)
        annotated = self._regions_here(session, Status.ACCEPTED)
        authors = self._credit_authors(session, same, me)
        mergers = [
            VolumeMerger(source, session, translator, authors, v, self._known.get(v.id), snapshot)
            for v in self._volumes
        ]
        for table in Base.in_order():
            if table is t.Model:
                self._take_models(session)
            for merger in mergers if table in layout.OF_A_VOLUME else ():
                merger.take(table)
        self._files.point_to_the_copies(session)
        session.expire_all()
        for merger in mergers:
            merger.finish()
            ids = translator.ids
            verdicts.reconcile(source, session, ids, merger.unsettled, merger.new_verdicts)
            for region_ids in in_chunks(merger.unsettled):
                settle(session, region_ids, taxonomy)
                session.flush()
            mark_on_annotation(session, merger.images_with_new_regions)
            if merger.was_here:
                self._notes += notes.describe(session, merger.theirs.name, merger.outcome)
        # Our tree may differ from the archive's, and with it what verdicts add up to.
        label_ids = filter(None, translator.ids[t.Label].values())
        if disputed := settle_mixed(session, project_id, taxonomy, label_ids):
            self._notes.append(
                "This project's label tree differs from the archive's, which makes "
                f"{counted(len(disputed), 'annotation')} disputed. Disputes are left out of "
                "exports until an admin settles them"
            )
        self._report_losses(session, annotated, allow_loss)

    def _credit_authors(self, session: Session, same: Counterparts, me: int | None) -> Authors:
        authors, ids = Authors(session, self._caller), self._translator.ids
        for agent in self._source.scalars(select(t.Agent).order_by(t.Agent.id)):
            authors.credit(agent, agent.id == me, same.agents[agent.id])
        self._notes += authors.notes
        ids[t.Agent].update(authors.credited)
        for project_id in self._source.scalars(select(t.Project.id)):
            ids[t.Project][project_id] = self._caller.project_id
        return authors

    def _take_models(self, session: Session) -> None:
        """Those that stayed here when their volume was deleted get their jobs back."""
        ids, count = self._translator.ids, 0
        for model in self._models:
            job_id = ids[t.Job].get(model.job_id or 0)
            if own_id := ids[t.Model].get(model.id):
                own = session.get_one(t.Model, own_id)
                own.job_id = own.job_id or job_id
                continue
            is_detector = model.kind == t.ModelKind.DETECTOR
            (Manifest if is_detector else ClassifierManifest).model_validate(model.manifest)
            row = {column.name: getattr(model, column.name) for column in t.Model.__table__.columns}
            row |= {"project_id": self._caller.project_id, "job_id": job_id}
            row["key"] = self._model_keys[row.pop("id")]
            (ids[t.Model][model.id],) = insert_rows(session, t.Model, [row])
            count += 1
        session.flush()
        if count:
            self._notes.append(f"The import added {counted(count, 'model')}")

    def _regions_here(self, session: Session, *statuses: Status) -> set[int]:
        regions = select(t.Region.id).where(t.Region.status.in_(statuses))
        return set(
            session.scalars(regions.where(layout.belongs_to(t.Region, [*self._known.values()])))
        )

    def _report_losses(self, session: Session, annotated: set[int], allow_loss: int | None) -> None:
        if not (lost := annotated - self._regions_here(session, Status.ACCEPTED)):
            return
        disputed = len(lost & self._regions_here(session, Status.DISPUTED))
        reasons = {
            "disputed between the archive and this server": disputed,
            "rejected, merged or taken back in the archive": len(lost) - disputed,
        }
        why = " and ".join(f"{count:,} {reason}" for reason, count in reasons.items() if count)
        what = f"{counted(len(lost), 'annotation')} out of counts and exports: {why}"
        if allow_loss is not None and len(lost) > allow_loss:
            raise LossError(f"The import would take {what}", len(lost))
        self._notes.append(f"The import took {what}")

    def _result(self) -> Restored:
        ids, restored = self._translator.ids, sum(map(len, self._files.restored.values()))
        volume_ids = [ids[t.Volume][volume.id] or 0 for volume in self._volumes]
        with self._backends.db.reading() as session:
            inventory = Inventory(self._backends.store, session)
            for volume_id in volume_ids:
                inventory.add_volume(session.get_one(t.Volume, volume_id), with_images=True)
            for model_id in ids[t.Model].values():
                inventory.add_model(session.get_one(t.Model, model_id))
        lines = _lacking(inventory.missing)
        if restored:
            lines.append(f"The import restored {counted(restored, 'image')} that could not be read")
        return Restored(
            volume_ids=[key for key in volume_ids if key not in self._known.values()],
            merged_volume_ids=list(self._known.values()),
            missing=inventory.missing,
            notes=[*lines, *self._notes],
        )


def _lacking(missing: list[MissingFile]) -> list[str]:
    lines = in_sentences(missing)
    if any(file.kind == FileKind.IMAGE for file in missing):
        lines.append("To get those images, relink the volume, or import an archive that has them")
    return lines


def _require_idle(session: Session, volume: t.Volume) -> None:
    active = select(t.Task.id).filter_by(volume_id=volume.id).where(t.Task.state.in_(ACTIVE_STATES))
    if session.scalar(active.limit(1)):
        raise ConflictError(
            f"The volume {volume.name} is busy, so the archive cannot be merged into it now. "
            "Wait for its task, or cancel it"
        )


def _hold_volume(session: Session, volume_id: int) -> None:
    """Whoever writes verdicts or triage answers waits until the merge is done."""
    _require_idle(session, lock(session, t.Volume, volume_id))
    for table in (t.Triage, t.Image):
        rows = select(table.id).filter_by(volume_id=volume_id).order_by(table.id)
        session.scalars(locking(rows, table)).all()
