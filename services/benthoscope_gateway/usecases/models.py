"""Detectors: recording, uploading and downloading them."""

from sqlalchemy.orm import Session

from benthoscope import model_folder
from benthoscope.storage import ObjectStore
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name


def store_archive(store: ObjectStore, archive: bytes) -> str:
    """Return the new model's key. Its graph is checked by the service that loads it."""
    files = model_folder.unpack(archive)
    model_folder.parse_manifest(files[model_folder.MANIFEST])
    key = f"models/{unique_name()}"
    for name, data in files.items():
        store.put(f"{key}/{name}", data)
    return key


def manifest_of(store: ObjectStore, key: str) -> model_folder.Manifest:
    return model_folder.parse_manifest(store.get(f"{key}/{model_folder.MANIFEST}"))


def record_model(
    session: Session,
    manifest: model_folder.Manifest,
    project_id: int,
    key: str,
    job_id: int | None = None,
) -> t.Model:
    model = t.Model(
        project_id=project_id, job_id=job_id, key=key, manifest=manifest.model_dump(mode="json")
    )
    session.add(model)
    session.flush()
    return model


def archive_of(store: ObjectStore, model: t.Model) -> bytes:
    return model_folder.pack(
        {name: store.get(f"{model.key}/{name}") for name in model_folder.FILES}
    )
