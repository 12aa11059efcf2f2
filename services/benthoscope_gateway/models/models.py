"""Detectors and classifiers: recording, uploading and downloading them."""

from sqlalchemy import Select
from sqlalchemy.orm import Session

from benthoscope.errors import InvalidInputError, NotFoundError
from benthoscope.labels.taxonomy import listed
from benthoscope.models import classifier_folder, detector_folder
from benthoscope.storage import ObjectStore
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.db.tables import ModelKind
from benthoscope_gateway.http.access import Caller, visible
from benthoscope_gateway.labels.tree import ensure_label, require_label, taxonomy_of
from benthoscope_gateway.models.exposure import Lessons

AnyManifest = detector_folder.Manifest | classifier_folder.ClassifierManifest

_FOLDERS = {ModelKind.DETECTOR: detector_folder, ModelKind.CLASSIFIER: classifier_folder}


def models_of(caller: Caller, kind: ModelKind) -> Select[t.Model]:
    return visible(caller.project_id, t.Model).where(t.Model.kind == kind, ~t.Model.is_discarded)


def get_model(session: Session, caller: Caller, kind: ModelKind, model_id: int) -> t.Model:
    model = session.scalar(models_of(caller, kind).where(t.Model.id == model_id))
    if model is None:
        raise NotFoundError(f"There is no {kind} {model_id}")
    return model


def store_archive(store: ObjectStore, kind: ModelKind, archive: bytes) -> str:
    """Store an uploaded model and return its key. The service that loads its graph checks that."""
    folder = _FOLDERS[kind]
    files = detector_folder.unpack(archive, folder.FILES)
    folder.parse_manifest(files[folder.MANIFEST])
    key = f"models/{unique_name()}"
    for name, data in files.items():
        store.put(f"{key}/{name}", data)
    return key


def manifest_of(store: ObjectStore, kind: ModelKind, key: str) -> AnyManifest:
    folder = _FOLDERS[kind]
    manifest: AnyManifest = folder.parse_manifest(store.get(f"{key}/{folder.MANIFEST}"))
    return manifest


def record_model(
    session: Session,
    manifest: AnyManifest,
    project_id: int,
    key: str,
    lessons: Lessons | None = None,
    job_id: int | None = None,
) -> t.Model:
    """`lessons` is None for a model that was trained elsewhere."""
    is_detector = isinstance(manifest, detector_folder.Manifest)
    model = t.Model(
        project_id=project_id,
        job_id=job_id,
        key=key,
        kind=ModelKind.DETECTOR if is_detector else ModelKind.CLASSIFIER,
        manifest=manifest.model_dump(mode="json"),
        learnt_files=sorted(lessons.files) if lessons else None,
        has_whole_record=bool(lessons and lessons.is_whole),
    )
    session.add(model)
    session.flush()
    return model


def archive_of(store: ObjectStore, model: t.Model) -> bytes:
    names = _FOLDERS[model.kind].FILES
    return detector_folder.pack({name: store.get(f"{model.key}/{name}") for name in names})


def adopt_labels(session: Session, classifier: t.Model, task: t.Task) -> None:
    """Add the classifier's labels that the project lacks, and note them on the task."""
    taxonomy = taxonomy_of(session, classifier.project_id)
    if new := sorted(name for name in classifier.manifest["labels"] if not taxonomy.find(name)):
        for name in new:
            ensure_label(session, classifier.project_id, name)
        task.notes = [f"Added these labels of the classifier's: {listed(new)}"]


def sought_classes(session: Session, classifier: t.Model, label_id: int | None) -> list[int]:
    """Return the indices of the classifier's classes that fall under the label."""
    if label_id is None:
        return []
    taxonomy, names = taxonomy_of(session, classifier.project_id), classifier.manifest["labels"]
    label = require_label(taxonomy, label_id)
    classes = [i for i, n in enumerate(names) if taxonomy.covers(label, taxonomy.find(n) or 0)]
    if not classes:
        raise InvalidInputError(
            f"The classifier does not know {taxonomy.name(label)}. It knows {listed(names)}"
        )
    return classes
