"""What placing and labelling sample points costs in a large volume, without the classifier.

One image is copied in the database, as if each copy had been measured. The labels are made up.
"""

import argparse
import json
import statistics
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import select

from benthoscope.api.client import Client
from benthoscope.api.cover import NewPointAnswer, PointPageRequest
from benthoscope.errors import ConflictError
from benthoscope.settings import Settings
from benthoscope.synthetic import write_survey
from benthoscope_cli.local.embedded import Start, embedded_services
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url, insert_rows, update_rows
from benthoscope_gateway.frames.path import path_of

PAGES = 20
times: dict[str, list[float]] = defaultdict(list)


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    times[name].append(time.perf_counter() - start)


def enlarge(db: Database, volume_id: int, images: int) -> None:
    with db.writing() as session:
        first = dict(session.execute(select(*t.Image.__table__.columns)).mappings().one())
        del first["id"]
        copies = [first | {"filename": f"{number}.jpg"} for number in range(images - 1)]
        insert_rows(session, t.Image, copies)
        measured = {
            entry.image.id: {"measured_after": entry.predecessors, "seabed_share": 1.0}
            for entry in path_of(session, volume_id)
        }
        update_rows(session, t.Image, measured)


def label_pages(client: Client, volume_id: int) -> None:
    label_id = client.label("sand").id
    with timed("placing"):
        survey = client.create_cover_survey(volume_id)
    if survey.task:
        with suppress(ConflictError):
            client.cancel(survey.task.id)
    for _ in range(PAGES):
        with timed("page"):
            page = client.point_page(survey.id, PointPageRequest(sort_among=240)).items
        answers = [
            NewPointAnswer(key=uuid.uuid4().hex, point_id=point.id, label_id=label_id)
            for point in page
        ]
        with timed("answers"):
            client.answer_points(survey.id, answers)
        with timed("progress"):
            client.cover_progress(survey.id)
        with timed("points_of_an_image"):
            client.image_points(survey.id, page[0].image_id)
    with timed("deleting"):
        client.delete_cover_survey(survey.id, allow_loss=10**6)


@contextmanager
def large_volume(images: int) -> Iterator[tuple[Client, Database, int]]:
    """Serve a volume of so many images, and yield a client, the database and the volume's id."""
    with tempfile.TemporaryDirectory() as folder:
        write_survey(Path(folder, "survey"), images=1)
        (file,) = Path(folder, "survey", "images").iterdir()
        settings = Settings(data_dir=Path(folder, "data"), port=0)
        with embedded_services(settings, Start.ON_DEMAND) as access, Client(*access) as client:
            volume_id = client.create_volume("large").id
            client.upload_image(volume_id, file.name, file.read_bytes())
            enlarge(db := Database(database_url(settings)), volume_id, images)
            yield client, db, volume_id


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000, help="with 50 points each")
    images = parser.parse_args().images
    with large_volume(images) as (client, _, volume_id):
        label_pages(client, volume_id)
    print(json.dumps({f"{k}_ms": round(1000 * statistics.median(v)) for k, v in times.items()}))


if __name__ == "__main__":
    main()
