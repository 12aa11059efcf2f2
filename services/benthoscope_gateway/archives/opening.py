"""Opening an archive, and deciding what a restore will take from it."""

import hashlib
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from benthoscope.errors import ConflictError, InvalidInputError, TooLargeError
from benthoscope.formats.documents import reading_zip
from benthoscope.images.folders import file_hash
from benthoscope_gateway.archives import layout
from benthoscope_gateway.archives.export import records_at
from benthoscope_gateway.archives.translation import checked
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import visible

# Our own archives are not compressed, but someone may have zipped one anew.
_MAX_INFLATION = 100
_DAMAGE = SQLAlchemyError, sqlite3.Error, LookupError, TypeError, ValueError


@dataclass(frozen=True)
class OpenArchive:
    zipped: zipfile.ZipFile
    manifest: layout.Manifest
    records: Session
    snapshot: str  # the name of the state that its records are in
    volumes: Sequence[t.Volume]
    models: Sequence[t.Model]


@dataclass
class Plan:
    """What a restore takes from an archive. Volumes and models are the archive's own rows."""

    new_volumes: list[t.Volume] = field(default_factory=list)
    merged_volumes: list[t.Volume] = field(default_factory=list)
    # Our ids of what is here already, by the archive's ids.
    volume_ids: dict[int, int] = field(default_factory=dict)
    model_ids: dict[int, int] = field(default_factory=dict)
    model_keys: dict[int, str] = field(default_factory=dict)  # where each model lies or will lie
    # The embedders that our jobs use already, by the key that the archive's copy would get.
    embedder_keys: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def volumes(self) -> list[t.Volume]:
        return [*self.new_volumes, *self.merged_volumes]


@contextmanager
def open_archive(path: Path, scratch: Path) -> Iterator[OpenArchive]:
    """Open an archive. Errors that its content causes in the block are reported as damage."""
    with ExitStack() as stack, reading_zip():
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=scratch))
        zipped = stack.enter_context(zipfile.ZipFile(path))
        try:
            manifest, unpacked = _manifest(zipped, path), Path(folder, layout.RECORDS)
            with zipped.open(layout.RECORDS) as member, unpacked.open("wb") as file:
                shutil.copyfileobj(member, file)
            snapshot = file_hash(unpacked)
            _require_only_tables(unpacked)
            # The records are migrated as any database is, so that earlier releases' archives open.
            database = stack.enter_context(records_at(unpacked))
            with database.reading() as records:
                volumes = records.scalars(select(t.Volume).order_by(t.Volume.id)).all()
                models = records.scalars(select(t.Model).order_by(t.Model.id)).all()
                yield OpenArchive(zipped, manifest, records, snapshot, volumes, models)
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


def _require_only_tables(path: Path) -> None:
    with closing(sqlite3.connect(path)) as plain:
        active = "type IN ('trigger', 'view') OR sql LIKE '%VIRTUAL%' OR sql LIKE '% AS %'"
        if plain.execute(f"SELECT 1 FROM sqlite_master WHERE {active}").fetchone():
            raise InvalidInputError("The archive's database holds more than tables")


def spare_key(project: t.Project, model: t.Model) -> str:
    """Return the key for a model whose own is taken here. A second restore gets the same key."""
    name = hashlib.sha256(f"{project.key} {model.key}".encode()).hexdigest()
    return f"models/{name[:32]}"


def make_plan(
    session: Session, project: t.Project, archive: OpenArchive, hidden_ids: Mapping[int, int]
) -> Plan:
    """Sort the archive's volumes and models into those that are new and those that are here.

    `hidden_ids` gives our ids of the new volumes that an earlier attempt has begun to restore.
    """
    plan = Plan()
    for volume in archive.volumes:
        ours = session.scalar(select(t.Volume).filter_by(collection=volume.collection))
        if ours is None or ours.id == hidden_ids.get(volume.id):
            plan.new_volumes.append(volume)
        elif ours.project_id != project.id:
            plan.notes.append(
                f"The volume {volume.name} is on this server already, in another project, and "
                "was left out. Import the archive into that project to bring it up to date"
            )
        else:
            plan.merged_volumes.append(volume)
            plan.volume_ids[volume.id] = ours.id
            embedders = select(t.Job.embedder_key).filter_by(volume_id=ours.id)
            for key in filter(None, session.scalars(embedders)):
                plan.embedder_keys[f"{ours.key}/{key}"] = key
    for model in archive.models:
        _place_model(session, project, model, plan)
    return plan


def _place_model(session: Session, project: t.Project, model: t.Model, plan: Plan) -> None:
    own_key, other_key = checked(model.key, "models/"), spare_key(project, model)
    same = visible(project.id, t.Model).where(t.Model.key.in_([own_key, other_key]))
    if known := session.scalar(same):
        plan.model_ids[model.id], plan.model_keys[model.id] = known.id, known.key
        return
    in_another_project = select(t.Model.id).filter_by(key=own_key)
    # A task here may yet write a model under its own name.
    namesake = select(t.Task.id).filter_by(name=own_key.removeprefix("models/")).limit(1)
    is_taken = session.scalar(in_another_project) or session.scalar(namesake)
    plan.model_keys[model.id] = other_key if is_taken else own_key
