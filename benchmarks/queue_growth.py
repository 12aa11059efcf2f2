"""What a page of the queue and its progress cost, at some verdicts and at ten times as many.

Stage I runs on two volumes of a generated survey. Their images and regions are copied in the
database until both have the same size, and a simulated reviewer's verdicts are sent through the
API. The reviewer then turns pages in the two volumes alternately. With BENTHOSCOPE_DATABASE_URL
set to an empty PostgreSQL database, `--gateways 2` sends each request to the next gateway in turn.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from measure import COMMAND
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from benthoscope.api.client import Client
from benthoscope.api.jobs import Job, NewJob
from benthoscope.api.review import Circle, Decision, NewVerdict, Region, ReviewStage
from benthoscope.arrays import from_halves, to_halves
from benthoscope.settings import Settings
from benthoscope.synthetic import write_survey
from benthoscope_cli.local.embedded import embedded_services
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import Base
from benthoscope_gateway.db.database import Database, database_url, insert_rows

STAGE = ReviewStage.PROPOSALS
PAGE_SIZE, PAGES, RESTARTS = 50, 12, 3
UNANSWERED = 15_000


def enlarge(db: Database, job: Job, wanted: int) -> int:
    """Copy the job's images and regions until it has `wanted` regions. Return how many it has."""
    rng = np.random.default_rng(0)
    with db.writing() as session:
        images = _rows(session, t.Image, t.Image.volume_id == job.volume_id)
        image_ids = select(t.Image.id).filter_by(volume_id=job.volume_id)
        regions = _rows(session, t.Region, t.Region.image_id.in_(image_ids))
        embeddings = _rows(session, t.Embedding, t.Embedding.image_id.in_(image_ids))
        scores = _rows(session, t.Score, t.Score.job_id == job.id)
        count = len(regions)
        while count < wanted:
            for image in images.values():
                image["filename"] = uuid.uuid4().hex
            new_images = _copy(session, t.Image, images)
            new_regions = _copy(session, t.Region, regions, image_id=new_images)
            # Exact copies would tie in every ranking.
            copies = {
                key: row | {"vector": _varied(row["vector"], rng)}
                for key, row in embeddings.items()
            }
            _copy(session, t.Embedding, copies, image_id=new_images, region_id=new_regions)
            _copy(session, t.Score, scores, region_id=new_regions)
            count += len(regions)
        # A queue notices new regions by the progress of the job's task.
        session.execute(update(t.Task).filter_by(job_id=job.id).values(done=t.Task.done + 1))
    return count


def _rows(session: Session, table: type[Base], condition: Any) -> dict[int, dict[str, Any]]:
    query = select(table.__table__).where(condition).order_by(table.id)
    rows = [dict(row) for row in session.execute(query).mappings()]
    return {row.pop("id"): row for row in rows}


def _copy(
    session: Session,
    table: type[Base],
    rows: dict[int, dict[str, Any]],
    **new_ids: dict[int, int],
) -> dict[int, int]:
    """Insert copies of the rows with new references. Return the copies' ids by the originals'."""
    copies = [
        row | {column: ids[row[column]] for column, ids in new_ids.items()} for row in rows.values()
    ]
    return dict(zip(rows, insert_rows(session, table, copies), strict=True))


def _varied(vector: bytes, rng: np.random.Generator) -> bytes:
    (values,) = from_halves([vector])
    return to_halves(values * rng.lognormal(0, 0.2, len(values)))


def answer(client: Client, job: Job, regions: Sequence[Region]) -> None:
    """Accept one region in ten and fit its circle. Reject the others."""
    verdicts = []
    for region in regions:
        verdict = NewVerdict(key=uuid.uuid4().hex, region_id=region.id, decision=Decision.REJECT)
        if region.id % 10 == 0:
            verdict.decision = Decision.ACCEPT
            verdict.circle = Circle(x=region.x, y=region.y, r=1.1 * region.r)
        verdicts.append(verdict)
    client.submit(verdicts, job.id)


def prepare(settings: Settings, survey: Path, sizes: Sequence[int]) -> tuple[dict[int, Job], str]:
    """Return a job with each number of verdicts, and the token."""
    jobs = {}
    with embedded_services(settings) as (url, token), Client(url, token) as client:
        db = Database(database_url(settings))
        for size in sizes:
            volume = client.create_volume(f"{size} verdicts", survey / "images")
            client.wait(volume.task.id)
            jobs[size] = job = client.create_job(NewJob(volume_id=volume.id))
            client.wait(job.task.id)
            enlarge(db, job, max(sizes) + UNANSWERED)
            best = list(itertools.islice(client.regions(job.id, STAGE), size))
            for start in range(0, size, 1000):
                answer(client, job, best[start : start + 1000])
    return jobs, token


@contextmanager
def gateway(settings: Settings, token: str, number: int) -> Iterator[Client]:
    """Start a gateway alone, with nothing in its memory."""
    own = {"DATA_DIR": settings.data_dir, "PORT": 0, "EXECUTOR_ID": f"gateway-{number}"}
    own |= {"TOKEN": token, "SERVICE_TOKEN": uuid.uuid4().hex, "LOG_LEVEL": "WARNING"}
    variables = os.environ | {f"BENTHOSCOPE_{name}": str(value) for name, value in own.items()}
    command = [*COMMAND, "service", "gateway"]
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            with Client(process.stdout.readline().strip(), token) as client:
                yield client
        finally:
            process.terminate()


def turn_page(clients: Iterator[Client], job: Job) -> dict[str, float]:
    """Ask for a page and the progress, as the app does, and answer. Return the milliseconds."""
    start = time.perf_counter()
    page = next(clients).next_page(job.id, STAGE, PAGE_SIZE)
    paged = time.perf_counter()
    next(clients).progress(job.id, STAGE)
    shown = time.perf_counter()
    answer(next(clients), job, page.items)
    seconds = {
        "page": paged - start,
        "progress": shown - paged,
        "page_and_progress": shown - start,
        "verdicts": time.perf_counter() - shown,
    }
    return {name: 1000 * value for name, value in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verdicts", type=int, default=1000, help="the smaller number")
    parser.add_argument("--gateways", type=int, default=1)
    options = parser.parse_args()
    few, many = options.verdicts, 10 * options.verdicts
    times: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder:
        survey = Path(folder, "survey")
        write_survey(survey, images=12)
        settings = Settings(data_dir=Path(folder, "data"), port=0, allowed_roots=[survey])
        jobs, token = prepare(settings, survey, [few, many])
        for size in [few, many] * RESTARTS:
            with gateway(settings, token, 0) as client:
                first = turn_page(itertools.repeat(client), jobs[size])
            times["first_after_a_start"][size].append(first["page_and_progress"])
        with ExitStack() as stack:
            started = [gateway(settings, token, number) for number in range(options.gateways)]
            clients = [stack.enter_context(each) for each in started]
            in_turn = {size: itertools.cycle(clients) for size in jobs}
            for size in [few, many] * PAGES:
                for name, value in turn_page(in_turn[size], jobs[size]).items():
                    times[name][size].append(value)
    for name, by_size in times.items():
        medians = {size: statistics.median(values) for size, values in by_size.items()}
        figures = {f"ms_at_{size}": round(median) for size, median in medians.items()}
        ratio = round(medians[many] / medians[few], 2)
        print(json.dumps({"median_of": name, **figures, "ratio": ratio}))


if __name__ == "__main__":
    main()
