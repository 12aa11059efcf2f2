"""What opening an image and turning a page cost, in a volume and in one ten times as large.

It runs a server on SQLite and fills two volumes directly in the database. Every other frame
overlaps the one before it. A detector has searched all frames, its review is finished, and each
frame has three annotations. The volumes are asked in turn, so that other load affects both alike.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import httpx
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from benthoscope.api.client import Client
from benthoscope.api.frames import Optics
from benthoscope.api.jobs import TaskState
from benthoscope.api.review import Status
from benthoscope.settings import Settings
from benthoscope_cli.local.embedded import embedded_services
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url, insert_rows
from benthoscope_gateway.frames.path import path_of

REPEATS, PAGE_SIZE, ANIMALS_A_FRAME = 30, 50, 3


def add_frames(session: Session, volume_id: int, count: int) -> list[int]:
    same = {"volume_id": volume_id, "key": "", "width": 1920, "height": 1080, "seabed_share": 1.0}
    images = [
        same | {"filename": f"{n:07}.jpg", "sha256": f"{n:064x}"[::-1], "altitude_m": 2 + n % 7 / 9}
        for n in range(count)
    ]
    image_ids = insert_rows(session, t.Image, images)
    path = path_of(session, volume_id)
    measured = [{"id": entry.image.id, "measured_after": entry.predecessors} for entry in path]
    session.execute(update(t.Image), measured)
    overlaps = [
        {"image_id": later, "earlier_id": earlier, "motion": [1, 0, 0, 0.2]}
        for earlier, later in zip(image_ids[::2], image_ids[1::2], strict=False)
    ]
    insert_rows(session, t.Overlap, overlaps)
    return image_ids


def add_reviewed_search(
    session: Session, volume: t.Volume, image_ids: list[int], label_id: int
) -> list[int]:
    """Return the ids of the annotations."""
    agent_id = session.scalars(select(t.Agent.id)).first()
    job = t.Job(volume_id=volume.id, settings={})
    model = t.Model(project_id=volume.project_id, key=volume.key, manifest={"labels": ["urchin"]})
    session.add_all([job, model])
    session.flush()
    search = {"job_id": job.id, "round": 1, "model_id": model.id}
    task = t.Task(project_id=volume.project_id, volume_id=volume.id, kind="detect", **search)
    task.title, task.phases, task.phase, task.state = "", ["search"], "search", TaskState.SUCCEEDED
    session.add(task)
    session.flush()
    reviewed = {"task_id": task.id, "done": True, "reviewed_by_id": agent_id}
    insert_rows(session, t.TaskImage, [reviewed | {"image_id": key} for key in image_ids])
    regions = [
        {"image_id": key, "points": [x, 99, 9], "x": x, "y": 99, "r": 9, "status": Status.ACCEPTED}
        for key in image_ids
        for x in range(100, 100 * ANIMALS_A_FRAME + 1, 100)
    ]
    region_ids = insert_rows(session, t.Region, regions)
    labels = [{"region_id": key, "label_id": label_id} for key in region_ids]
    insert_rows(session, t.RegionLabel, labels)
    insert_rows(session, t.Score, [row | search | {"value": 0.9} for row in labels])
    return region_ids


class Survey(NamedTuple):
    volume_id: int
    requests: dict[str, str]  # paths, by the name of their figure


def make_survey(client: Client, http: httpx.Client, db: Database, images: int) -> Survey:
    volume_id, label_id = client.create_volume(f"{images} images").id, client.label("urchin").id
    client.set_optics(volume_id, Optics(field_of_view_deg=60))
    with db.writing() as session:
        image_ids = add_frames(session, volume_id, images)
        volume = session.get_one(t.Volume, volume_id)
        region_ids = add_reviewed_search(session, volume, image_ids, label_id)
    image_id = image_ids[-1]
    client.set_length(region_ids[-1], [10, 10, 90, 10])
    audit_id = client.create_audit(volume_id, PAGE_SIZE).id

    def later_page(listing: str) -> str:
        """Return the path of a page that lies well inside the list."""
        path = f"/volumes/{volume_id}/{listing}"
        cursor = http.get(path, params={"limit": min(images // 4, 1000)}).json()["next_cursor"]
        return f"{path}?limit={PAGE_SIZE}&cursor={cursor}"

    requests = {
        "frame": f"/images/{image_id}/frame",
        "neighbours": f"/images/{image_id}/neighbours",
        "lengths": f"/images/{image_id}/lengths",
        "counts": later_page("counts"),
        "overlaps": later_page("overlaps"),
        "audit_units": f"/audits/{audit_id}/units?limit={PAGE_SIZE}",
    }
    return Survey(volume_id, requests)


def timed_ms(http: httpx.Client, path: str) -> float:
    start = time.perf_counter()
    http.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def compare(
    http: httpx.Client,
    surveys: list[Survey],
    request: str,
    repeats: int = REPEATS,
    change: Callable[[Survey, int], object] | None = None,
) -> dict[str, float]:
    """Return the median times of a request in both volumes, each made after `change` if given."""
    times: list[list[float]] = [[] for _ in surveys]
    for repeat in range(repeats):
        for survey, own in zip(surveys, times, strict=True):
            if change:
                change(survey, repeat)
            own.append(timed_ms(http, survey.requests[request]))
    small, large = map(statistics.median, times)
    return {
        "small_ms": round(small, 1),
        "large_ms": round(large, 1),
        "ratio": round(large / small, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=20_000, help="In the larger volume.")
    images = parser.parse_args().images
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), port=0)
        with embedded_services(settings) as (url, token), Client(url, token) as client:
            headers = {"Authorization": f"Bearer {token}"}
            http = httpx.Client(
                base_url=f"{url}/api/v1", headers=headers, timeout=600, trust_env=False
            )
            db = Database(database_url(settings))
            surveys = [make_survey(client, http, db, count) for count in (images // 10, images)]
            for request in surveys[0].requests:
                print(json.dumps({"request": request} | compare(http, surveys, request)))

            def change_all_scales(survey: Survey, repeat: int) -> None:
                client.set_optics(survey.volume_id, Optics(field_of_view_deg=61 + repeat))

            def change_a_region(survey: Survey, _repeat: int) -> None:
                regions = select(t.Region.id).join(t.Image).filter_by(volume_id=survey.volume_id)
                with db.writing() as session:
                    first = session.scalar(regions.limit(1))
                    session.execute(update(t.Region).filter_by(id=first).values(refined=True))

            for name, request, change in (
                ("first frame after new optics", "frame", change_all_scales),
                ("first counts after a changed region", "counts", change_a_region),
            ):
                print(json.dumps({"request": name} | compare(http, surveys, request, 5, change)))


if __name__ == "__main__":
    main()
