"""Reading a volume's folder."""

import json
from pathlib import Path

from benthoscope.errors import UnavailableError, UnreadableImageError
from benthoscope.images.folders import image_names, printable, read_image_file
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.usecases.volumes import describe_file, is_allowed, record_outcome
from benthoscope_gateway.workflows.attempt import Attempt

_BATCH = 200


def ingest(attempt: Attempt) -> None:
    store = attempt.backends.store
    with attempt.transaction() as (_, task):
        volume, listing_key, start = task.volume, f"{task.key}/files.json", task.done
    folder = Path(volume.folder or "")
    # The listing is fixed once, so that a count of files done means the same after a restart.
    if not store.exists(listing_key):
        store.put(listing_key, json.dumps(image_names(folder)).encode())
    names: list[str] = json.loads(store.get(listing_key))

    for done, name in enumerate(names[start : start + _BATCH], start=start + 1):
        rows, reason = [], None
        try:
            if not is_allowed(folder / name, attempt.backends.settings.allowed_roots):
                raise UnreadableImageError("it links to a place that the server may not read")
            columns = describe_file(read_image_file(folder, name))
            key = store.adopt(volume.collection, folder, name)
            rows.append({"volume_id": volume.id, "filename": name, "key": key, **columns})
        except UnreadableImageError as error:
            if not folder.is_dir():
                raise UnavailableError(
                    f"The folder {folder} is gone. Is its drive connected?"
                ) from error
            reason = str(error)
        with attempt.transaction() as (session, task):
            insert_missing(session, t.Image, rows)
            record_outcome(session, volume.id, printable(name), reason)
            attempt.report(task, done, len(names))
            if done == len(names):
                attempt.finish_phase(task)
