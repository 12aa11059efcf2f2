"""A project archive, added to this project. Nothing in it can reach what is here already."""

import hashlib
import re
import shutil
import sqlite3
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from sqlalchemy import URL, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.exchange import Remote, Restored
from benthoscope.api.fields import MAX_NAME
from benthoscope.api.frames import Optics
from benthoscope.api.jobs import ACTIVE_STATES, JobSettings, TaskState
from benthoscope.classifier_folder import ClassifierManifest
from benthoscope.errors import ConflictError, InvalidInputError, TooLargeError
from benthoscope.formats.documents import reading_zip
from benthoscope.model_folder import Manifest
from benthoscope.storage.base import check_key
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base, unique_name
from benthoscope_gateway.db.database import Database, insert_missing, insert_rows
from benthoscope_gateway.usecases import archive_export as layout
from benthoscope_gateway.usecases import deletion
from benthoscope_gateway.usecases.access import Caller, ensure_agent, visible
from benthoscope_gateway.usecases.label_edits import settle_mixed
from benthoscope_gateway.usecases.label_imports import merge_tree
from benthoscope_gateway.usecases.labels import as_tree, hold_tree, taxonomy_of

Row = dict[str, Any]

# Our own archives are not compressed, but someone may have zipped one anew.
_MAX_INFLATION = 100
_MERGED = (t.Project, t.Membership, t.LabelTree, t.Agent, t.Label)
_KEY_COLUMNS = ("background_key", "embedder_key", "embedding_model", "novelty_key", "patch_key")
_OWNER_COLUMNS = ("volume_id", "image_id", "region_id", "triage_id")
_UNVOUCHED = " (from an archive)"
_DAMAGE = SQLAlchemyError, sqlite3.Error, LookupError, TypeError, ValueError


class _Manifest(BaseModel):
    format: int
    exported_by: int


def restore(using: Backends, caller: Caller, path: Path, as_me: bool) -> Restored:
    """Whole or not at all. `as_me` makes the exporter's verdicts the caller's own."""
    with ExitStack() as stack, reading_zip():
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=using.scratch))
        zipped = stack.enter_context(zipfile.ZipFile(path))
        try:
            manifest = _manifest(zipped, path)
            records = _open_records(zipped, Path(folder, layout.RECORDS))
            stack.callback(records.engine.dispose)
            with records.reading() as source:
                restorer = _Restorer(using, caller, source, zipped)
                return restorer.restore(manifest.exported_by if as_me else None)
        except _DAMAGE as error:
            raise InvalidInputError(f"The archive is damaged ({type(error).__name__})") from error


def _manifest(zipped: zipfile.ZipFile, path: Path) -> _Manifest:
    if not {layout.MANIFEST, layout.RECORDS} <= set(zipped.namelist()):
        raise InvalidInputError("That is not a Benthoscope project archive")
    size = sum(member.file_size for member in zipped.infolist())
    if size > min(_MAX_INFLATION * path.stat().st_size, shutil.disk_usage(path).free):
        raise TooLargeError(f"The archive unpacks to {size >> 20:,} MB, for which there is no room")
    manifest = _Manifest.model_validate_json(zipped.open(layout.MANIFEST).read(1 << 16))
    if manifest.format > layout.FORMAT:
        raise ConflictError("The archive is from a newer Benthoscope")
    return manifest


def _open_records(zipped: zipfile.ZipFile, path: Path) -> Database:
    """Migrated as any database is, so that the archives of earlier releases open."""
    with zipped.open(layout.RECORDS) as member, path.open("wb") as file:
        shutil.copyfileobj(member, file)
    with closing(sqlite3.connect(path)) as plain:
        active = "type IN ('trigger', 'view') OR sql LIKE '%VIRTUAL%' OR sql LIKE '% AS %'"
        if plain.execute(f"SELECT 1 FROM sqlite_master WHERE {active}").fetchone():
            raise InvalidInputError("The archive's database holds more than tables")
    records = Database(URL.create("sqlite", database=str(path)))
    records.migrate()
    return records


def _checked(name: str, prefix: str = "", length: int = 32) -> str:
    if not re.fullmatch(rf"{prefix}[0-9a-f]{{{length}}}", name):
        raise ValueError(name)
    return name


class _Restorer:
    def __init__(
        self, using: Backends, caller: Caller, source: Session, zipped: zipfile.ZipFile
    ) -> None:
        self._using, self._caller, self._source, self._zipped = using, caller, source, zipped
        self._members = set(zipped.namelist())
        with using.db.reading() as session:
            self._project_key = session.get_one(t.Project, caller.project_id).key
        # By table: our id for each of the archive's, and the volume that such a row belongs to.
        self._ids: dict[str, dict[int, int]] = defaultdict(dict)
        self._owners: dict[str, dict[int, t.Volume]] = defaultdict(dict)
        self._model_keys: dict[int, str] = {}  # ours, by the archive's ids of the new models
        self._notes: list[str] = []

    def restore(self, me: int | None) -> Restored:
        volumes = self._source.scalars(select(t.Volume)).all()
        models = self._source.scalars(select(t.Model)).all()
        keys = [*(volume.key for volume in volumes), *(model.key for model in models)]
        keys += map(self._spare_key, models)
        # Another import of it, or a deletion, would write and delete the same objects.
        with self._using.db.exclusively(*keys):
            for volume in volumes:
                deletion.free(self._using, volume.collection, for_good=True)
            return self._add_what_is_new(me)

    def _add_what_is_new(self, me: int | None) -> Restored:
        with self._using.db.reading() as session:
            volumes, models = self._what_is_new(session)
        self._owners["volumes"] = {volume.id: volume for volume in volumes}
        try:
            for volume in volumes:
                self._copy_objects(volume)
            for model in models:
                self._copy_under(model.key, self._model_keys[model.id])
            # On its own, since no verdict can be given while the tree is edited.
            with self._using.db.writing() as session:
                self._merge_labels(session)
            with self._using.db.writing() as session:
                hold_tree(session, self._caller.project_id)
                self._merge(session, me)
                for table in Base.in_order():
                    if table not in (*_MERGED, *t.OF_THE_SERVER, t.TriageLease):
                        self._copy_rows(session, table)
                self._reunite_models(session)
                self._settle(session)
        except BaseException:
            for prefix in [volume.key for volume in volumes] + [*self._model_keys.values()]:
                self._using.store.delete_under(prefix)
            raise
        return Restored(volume_ids=[self._ids["volumes"][v.id] for v in volumes], notes=self._notes)

    def _what_is_new(self, session: Session) -> tuple[list[t.Volume], list[t.Model]]:
        volumes, models = [], []
        for volume in self._source.scalars(select(t.Volume).order_by(t.Volume.id)):
            if session.scalar(
                select(t.Volume.id).filter_by(collection=_checked(volume.collection))
            ):
                self._notes.append(
                    f"The volume {volume.name} is on this server already, and stays as it is"
                )
            else:
                volumes.append(volume)
        for model in self._source.scalars(select(t.Model)):
            keys = _checked(model.key, "models/"), self._spare_key(model)
            own = visible(self._caller.project_id, t.Model).where(t.Model.key.in_(keys))
            if known := session.scalar(own):
                self._ids["models"][model.id] = known.id
                continue
            is_taken = session.scalar(
                select(t.Model.id).filter_by(key=model.key)
            ) or session.scalar(
                select(t.Task.id).filter_by(name=model.key.removeprefix("models/")).limit(1)
            )
            self._model_keys[model.id] = keys[bool(is_taken)]
            models.append(model)
        return volumes, models

    def _spare_key(self, model: t.Model) -> str:
        """For a model that another project has too. A second import finds it again."""
        name = hashlib.sha256(f"{self._project_key} {model.key}".encode()).hexdigest()
        return f"models/{name[:32]}"

    def _reunite_models(self, session: Session) -> None:
        """Those that stayed here when their volume was deleted get their jobs back."""
        for model in self._source.scalars(select(t.Model)):
            own = session.get_one(t.Model, self._ids["models"][model.id])
            own.job_id = own.job_id or self._ids["jobs"].get(model.job_id or 0)

    def _settle(self, session: Session) -> None:
        """Our tree may differ from the archive's, and with it what verdicts add up to."""
        project_id = self._caller.project_id
        settle_mixed(
            session, project_id, taxonomy_of(session, project_id), self._ids["labels"].values()
        )

    def _copy_objects(self, volume: t.Volume) -> None:
        self._copy_under(volume.key, volume.key)
        for key in set(
            self._source.scalars(select(t.Job.embedder_key).filter_by(volume_id=volume.id))
        ):
            if key and not key.startswith(volume.key):
                self._copy_under(key, f"{volume.key}/{key}")
        hashes = set(self._source.scalars(select(t.Image.sha256).filter_by(volume_id=volume.id)))
        present = {
            h for h in hashes if f"{layout.IMAGES}/{_checked(h, length=64)}" in self._members
        }
        for sha256 in present:
            self._copy(f"{layout.IMAGES}/{sha256}", volume.copy_key(sha256))
        if absent := len(hashes - present):
            self._notes.append(f"{volume.name} came without {absent:,} of its images. Relink it")

    def _copy_under(self, prefix: str, target: str) -> None:
        start = f"{layout.OBJECTS}/{prefix}/"
        for name in self._members:
            if name.startswith(start) and not name.endswith("/"):
                self._copy(name, f"{target}/{name.removeprefix(start)}")

    def _copy(self, name: str, key: str) -> None:
        if ":" in key:  # on Windows it could name a drive
            raise ValueError(key)
        with self._zipped.open(name) as member:
            self._using.store.put_file(check_key(key), member)

    def _merge(self, session: Session, me: int | None) -> None:
        caller = self._caller
        for agent in self._source.scalars(select(t.Agent)):
            self._ids["agents"][agent.id] = (
                caller.agent_id
                if agent.id == me
                else ensure_agent(session, caller, self._name_of(session, agent), agent.kind).id
            )
        self._ids["projects"] = dict.fromkeys(
            self._source.scalars(select(t.Project.id)), caller.project_id
        )

    def _merge_labels(self, session: Session) -> None:
        labels = self._source.scalars(select(t.Label)).all()
        by_name = merge_tree(session, self._caller.project_id, as_tree(labels), self._notes)
        self._ids["labels"] = {label.id: by_name[label.name] for label in labels}

    def _name_of(self, session: Session, agent: t.Agent) -> str:
        """An archive can be edited, so only an operator's speaks for other people here."""
        own = session.get_one(t.Agent, self._caller.agent_id)
        is_own = (agent.name, agent.kind) == (own.name, own.kind)
        if agent.kind != AgentKind.PERSON or self._caller.is_operator or is_own:
            return agent.name
        return agent.name.removesuffix(_UNVOUCHED)[: MAX_NAME - len(_UNVOUCHED)] + _UNVOUCHED

    def _copy_rows(self, session: Session, table: type[Base]) -> None:
        query = select(*table.__table__.columns).order_by(table.id)
        found = self._source.execute(query.execution_options(yield_per=layout.ROWS_AT_ONCE))
        for chunk in found.mappings().partitions():
            rows = dict(self._translated(table, [dict(row) for row in chunk]))
            if table in (t.View, t.ImageLabel):  # two of the archive's people may be one here
                insert_missing(session, table, [*rows.values()])
            else:
                new_ids = insert_rows(session, table, [*rows.values()])
                self._ids[table.__tablename__].update(zip(rows, new_ids, strict=True))

    def _translated(self, table: type[Base], rows: list[Row]) -> Iterator[tuple[int, Row]]:
        """With our ids, and without what belongs to a volume that is not new."""
        references = {
            key.parent.name: key.column.table.name for key in table.__table__.foreign_keys
        }
        for row in rows:
            old_id = row.pop("id")
            if table is t.Model:
                volume, is_new = None, old_id in self._model_keys
            elif table is t.Volume:
                is_new = bool(volume := self._owners["volumes"].get(old_id))
            else:
                owners = (
                    self._owners[name].get(row[column])
                    for column, name in references.items()
                    if column in _OWNER_COLUMNS and row[column]
                )
                is_new = bool(volume := next(owners))
            if not is_new:
                continue
            if volume and table in (t.Image, t.Region, t.Triage):
                self._owners[table.__tablename__][old_id] = volume
            for column, name in references.items():
                row[column] = self._ids[name].get(row[column])
            self._adapt(table, row, old_id, volume)
            yield old_id, row

    def _adapt(self, table: type[Base], row: Row, old_id: int, volume: t.Volume | None) -> None:
        if volume is None:
            is_detector = row["kind"] == t.ModelKind.DETECTOR
            (Manifest if is_detector else ClassifierManifest).model_validate(row["manifest"])
            row["key"] = self._model_keys[old_id]
            return
        # Every key stays within its own volume.
        for column in _KEY_COLUMNS:
            if (key := row.get(column)) and not check_key(key).startswith(f"{volume.key}/"):
                row[column] = f"{volume.key}/{key}"
        if table is t.Volume:
            remote = row["remote"] and Remote.model_validate(row["remote"]).model_dump(mode="json")
            Optics.model_validate(row["optics"] or {})
            row.update(folder=None, remote=remote, deleted_at=None)
        elif table is t.Region:
            row["track"] = row["track"] and f"{volume.collection[:8]}{row['track'][-32:]}"
        elif table is t.Image:
            row["key"] = volume.copy_key(row["sha256"])
        elif table is t.Job:
            JobSettings.model_validate(row["settings"])
        elif table is t.Task:
            state = TaskState.CANCELLED if row["state"] in ACTIVE_STATES else row["state"]
            row.update(name=_checked(row["name"]), state=state, seconds_left=None)
            row.update(lane=self._caller.lane, options={"model_key": f"models/{unique_name()}"})
        elif table is t.Triage:
            row["label_ids"] = [self._ids["labels"][key] for key in row["label_ids"]]
        elif table is t.AuditUnit:
            for name in ("found", "likely", "marks"):
                row[name] = [
                    [*map(float, animal[:3]), *(self._ids["labels"][key] for key in animal[3:])]
                    for animal in row[name]
                ]
        elif table is t.Seat:
            row["seen_at"] = None
        elif table is t.Verdict:
            row["label_ids"] = [self._ids["labels"][key] for key in row["label_ids"]]
            row["key"] = f"{row['key'][:150]}@{volume.collection[:8]}-{old_id}"
