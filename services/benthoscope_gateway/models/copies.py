"""Recognises an uploaded model as a copy of one that the project has."""

from benthoscope.models.detector_folder import GRAPH
from benthoscope.storage import ObjectStore
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import visible
from benthoscope_gateway.models.exposure import Lessons, lessons_of
from benthoscope_gateway.models.models import AnyManifest


def lessons_of_originals(
    backends: Backends, project_id: int, key: str, manifest: AnyManifest
) -> Lessons | None:
    """Return what the project's models with the same weights have learnt from, if it is known."""
    with backends.db.reading() as session:
        models = session.scalars(visible(project_id, t.Model)).all()
    graph = backends.store.get(f"{key}/{GRAPH}")
    provenance = manifest.provenance.model_dump(mode="json")

    def is_original(model: t.Model) -> bool:
        if model.is_discarded:  # Its files are gone.
            return bool(model.manifest["provenance"] == provenance)
        return _holds(backends.store, f"{model.key}/{GRAPH}", graph)

    original_ids = [model.id for model in models if is_original(model)]
    with backends.db.reading() as session:
        known = [lessons_of(session, session.get_one(t.Model, each)) for each in original_ids]
    files = {mark for each in known for mark in each.files}
    return Lessons(files, any(each.is_whole for each in known)) if files else None


def _holds(store: ObjectStore, key: str, data: bytes) -> bool:
    """Read no further than to the first difference."""
    start = 0
    for chunk in store.chunks(key) if store.exists(key) else ():
        if not data.startswith(chunk, start):
            return False
        start += len(chunk)
    return start == len(data)
