"""The slowest verdict of a simulated reviewer while large tasks run on SQLite.

She draws a circle every 50 ms in a volume of her own. Meanwhile, another volume gets an import, is
archived, gets its archive merged and restored, and has a triage finished. The triage's items and
answers are written straight into the database.
"""

import argparse
import io
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from measure import COMMAND
from PIL import Image
from sqlalchemy import select

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.client import Client
from benthoscope.api.review import NewVerdict
from benthoscope.api.triage import Manner, Policy, Subject
from benthoscope.settings import Settings
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url, insert_rows
from benthoscope_gateway.http.access import agent_named

SIDE, SPACING, PAUSE_S = 512, 12, 0.05
COLUMNS = SIDE // SPACING - 1


def position(number: int) -> dict[str, float]:
    """Return the circle at this place in a grid, in which no two touch."""
    row, column = divmod(number, COLUMNS)
    return {"x": SPACING * (column + 1), "y": SPACING * (row + 1), "r": 2}


def add_volume(client: Client, images: int) -> int:
    volume, rng = client.create_volume("dive"), np.random.default_rng(0)
    for number in range(images):
        file = io.BytesIO()
        pixels = rng.integers(90, 130, (8, 8, 3), np.uint8)
        Image.fromarray(pixels).resize((SIDE, SIDE)).save(file, "JPEG")
        client.upload_image(volume.id, f"{number}.jpg", file.getvalue())
    return volume.id


def table(images: int, numbers: range) -> bytes:
    circles = [",".join(map(str, position(number).values())) for number in numbers]
    rows = (f"{image}.jpg,{circle},star" for image in range(images) for circle in circles)
    return "\n".join(["filename,x,y,r,label", *rows]).encode()


def add_triage(db: Database, volume_id: int, numbers: range) -> int:
    """Add a triage of new regions, which three simulated people have answered."""
    with db.writing() as session:
        job = t.Job(volume_id=volume_id, settings={})
        session.add(job)
        session.flush()
        regions = [
            {"image_id": image_id, "points": [*position(number).values()], **position(number)}
            for image_id in session.scalars(select(t.Image.id).filter_by(volume_id=volume_id))
            for number in numbers
        ]
        triage = t.Triage(volume_id=volume_id, job_id=job.id, label_ids=[], item_count=len(regions))
        triage.subject, triage.policy, triage.lease_s = Subject.PROPOSALS, Policy.NAIVE, 60
        session.add(triage)
        session.flush()
        items = [
            {"triage_id": triage.id, "image_id": region["image_id"], "region_id": region_id}
            for region, region_id in zip(
                regions, insert_rows(session, t.Region, regions), strict=True
            )
        ]
        item_ids = insert_rows(session, t.TriageItem, items)
        for number in range(3):
            agent = agent_named(session, f"simulated {number}", AgentKind.PERSON)
            own = {"triage_id": triage.id, "agent_id": agent.id, "manner": Manner.CAREFUL}
            (participant_id,) = insert_rows(session, t.Participant, [own])
            answer = {"triage_id": triage.id, "seat_id": participant_id, "seconds": 1}
            rows = [answer | {"item_id": key, "choice": key % 2} for key in item_ids]
            insert_rows(session, t.TriageAnswer, rows)
        return triage.id


class Reviewer:
    def __init__(self, client: Client) -> None:
        self._client, self._drawn = client, 0
        self._image_ids = [image.id for image in client.images(add_volume(client, 20))]

    def measure(self, what: str, work: Callable[[], object]) -> None:
        """Draw circles for as long as the work takes, and print a row of the table."""
        started, waits_s = time.monotonic(), []
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(work)
            while not running.done():
                waits_s.append(self._draw())
                time.sleep(PAUSE_S)
            running.result()
        took_s, median_s = time.monotonic() - started, statistics.median(waits_s)
        figures = f"{took_s:.0f} s | {len(waits_s)} | {median_s:.2f} s | {max(waits_s):.2f} s"
        print(f"| {what} | {figures} |", flush=True)

    def _draw(self) -> float:
        number, image = divmod(self._drawn, len(self._image_ids))
        self._drawn += 1
        place = {"image_id": self._image_ids[image], "circle": position(number)}
        new = NewVerdict.model_validate({"key": uuid.uuid4().hex, "decision": "accept", **place})
        started = time.monotonic()
        self._client.submit([new])
        return time.monotonic() - started


def run(url: str, token: str, data: Path, images: int, each: int) -> None:
    with Client(url, token) as owner:
        client = Client(url, token, owner.create_project("Long work").id)
        reviewer, volume_id = Reviewer(owner), add_volume(client, images)
        count, first, second = f"{images * each:,}", io.BytesIO(), io.BytesIO()
        print("| During | Took | Verdicts | Median wait | Longest wait |\n|---|---|---|---|---|")
        reviewer.measure("nothing", lambda: time.sleep(2))
        client.archive_to(first)
        data_file = table(images, range(each))
        reviewer.measure(
            f"an import of {count} annotations",
            lambda: client.import_file(volume_id, "survey.csv", data_file),
        )
        reviewer.measure("an archive of them", lambda: client.archive_to(second))
        client.delete_volume(volume_id)
        reviewer.measure("a restore as a new volume", lambda: client.restore(second.getvalue()))
        client.delete_volume(next(client.volumes()).id)
        (volume_id,) = client.restore(first.getvalue()).volume_ids
        reviewer.measure("a merge into a volume", lambda: client.restore(second.getvalue()))
        db = Database(database_url(Settings(data_dir=data, database_url=None)))
        triage_id = add_triage(db, volume_id, range(each, 2 * each))
        reviewer.measure(
            f"the finish of a triage of {count} items", lambda: client.finish_triage(triage_id)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=200)
    parser.add_argument("--annotations-each", type=int, default=100)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        command = [*COMMAND, "serve", "--data", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                url, token = server.stdout.readline().split()[-1].split("/?token=")
                run(url, token, Path(folder), arguments.images, arguments.annotations_each)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
