"""A grid page and the exports, on a large volume and on a hundredth of it.

It runs the Compose file's PostgreSQL, MinIO and gateway, on copies of the proposals on FOLDER.
Run it with PYTHONPATH=deploy.
"""

import argparse
import json
import secrets
import statistics
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path

import httpx
import psutil
import psycopg
from large_volumes import grow, propose, run_sql

from benthoscope.api.client import Client
from benthoscope.api.review import ReviewStage
from stack.manifests import SECRETS, from_compose
from stack.processes import Stack

PAGES, FIRST_PAGES, PAGE_SIZE = 20, 5, 100
FORMATS = "csv", "coco", "biigle", "ifdo", "fathomnet", "yolo"

# As if a program had accepted every tenth region.
ACCEPT = """
CREATE TEMP TABLE chosen AS SELECT r.id FROM regions r JOIN images i ON i.id = r.image_id
    WHERE i.volume_id = {volume} AND r.id % 10 = 0 AND status = 'unreviewed';
UPDATE regions SET status = 'accepted' WHERE id IN (SELECT id FROM chosen);
INSERT INTO region_labels (region_id, label_id) SELECT id, {label} FROM chosen;
INSERT INTO verdicts (volume_id, region_id, agent_id, key, decision, label_ids, created_at)
    SELECT {volume}, id, {agent}, id, 'accept', '[{label}]', now() FROM chosen;
DROP TABLE chosen
"""


def sizes_kb(stack: Stack) -> dict[str, float]:
    query = "SELECT pg_database_size(current_database()) / count(*), avg(patch_length) FROM regions"
    with psycopg.connect(stack.database_url) as connection:
        ((records, patch),) = connection.execute(query)
    return {
        "records_kb_a_region": round(records / 1000, 1),
        "patch_kb": round(float(patch) / 1000, 1),
    }


def timed_ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def turn_page(http: httpx.Client, job_id: int) -> dict[str, float]:
    """Time the app's requests: the page with its patches, then the verdicts, then the progress."""
    ids: list[int] = []

    def page() -> None:
        reply = http.post(f"/jobs/{job_id}/queue", json={"stage": 2, "limit": PAGE_SIZE})
        ids.extend(item["id"] for item in reply.raise_for_status().json()["items"])
        http.post("/patches", json={"region_ids": ids}).raise_for_status()

    def answer() -> None:
        verdicts = [
            {"key": uuid.uuid4().hex, "region_id": i, "decision": "reject" if i % 4 else "accept"}
            for i in ids
        ]
        http.post("/verdicts", json={"job_id": job_id, "verdicts": verdicts}).raise_for_status()

    def get(path: str) -> Callable[[], object]:
        return lambda: http.get(f"/jobs/{job_id}{path}").raise_for_status()

    return {
        "page": timed_ms(page),
        "verdicts": timed_ms(answer),
        "progress": timed_ms(get("/progress?stage=2")),
        "listed_page": timed_ms(get(f"/regions?stage=2&limit={PAGE_SIZE}")),
        "job": timed_ms(get("")),
    }


def restart_gateway(stack: Stack) -> None:
    stack.stop("gateway")
    stack.start("gateway")


def page_figures(stack: Stack, token: str, job_id: int) -> dict[str, int]:
    """Return median times. A first page comes from a gateway that has nothing cached yet."""
    url, headers = f"{stack.url('gateway')}/api/v1", {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False) as http:
        firsts = []
        for _ in range(FIRST_PAGES):
            restart_gateway(stack)
            firsts.append(turn_page(http, job_id)["page"])
        turns = [turn_page(http, job_id) for _ in range(PAGES)]
    times = {"first_page": firsts} | {name: [turn[name] for turn in turns] for name in turns[0]}
    return {f"{name}_ms": round(statistics.median(each)) for name, each in times.items()}


def export(stack: Stack, client: Client, volume_id: int, file_format: str) -> dict[str, float]:
    """Time an export on a fresh gateway, so that the peak memory is the export's own."""
    restart_gateway(stack)
    gateway, done = psutil.Process(stack.processes["gateway"].pid), threading.Event()
    sizes = [gateway.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.05):
            sizes.append(gateway.memory_info().rss)

    threading.Thread(target=watch).start()
    with tempfile.TemporaryFile() as file:
        try:
            ms = timed_ms(lambda: client.export_to(file, volume_id, file_format))
        finally:
            done.set()
        peaks = {"peak_mb_halfway": max(sizes[: len(sizes) // 2 + 1]), "peak_mb": max(sizes)}
        sizes_mb = {name: size >> 20 for name, size in (peaks | {"file_mb": file.tell()}).items()}
        return {"s": round(ms / 1000, 1), **sizes_mb}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).resolve(), metavar="FOLDER")
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--formats", nargs="*", default=FORMATS)
    options = parser.parse_args()
    variables = {name: secrets.token_hex(12) for name in SECRETS}
    roots = {"BENTHOSCOPE_ALLOWED_ROOTS": json.dumps([str(options.folder)])}
    for images in (options.images // 100, options.images):
        with (
            tempfile.TemporaryDirectory() as folder,
            Stack(from_compose(variables), Path(folder), roots) as stack,
        ):
            workers = "training", "novelty", "novelty-serving"
            stack.up("postgres", "minio", "migrate", "gateway", *workers)
            client = Client(stack.url("gateway"), token := variables["BENTHOSCOPE_TOKEN"])
            job = propose(client, "benchmark", options.folder)
            for worker in workers:
                stack.stop(worker)
            grow(stack, [job], images)

            regions = client.progress(job.id, ReviewStage.PROPOSALS).total
            figures = {"images": images, "regions": regions} | sizes_kb(stack)
            print(json.dumps(figures | page_figures(stack, token, job.id)), flush=True)

            accepting = {"label": client.label("animal").id, "agent": client.act_as("benchmark").id}
            run_sql(stack, ACCEPT, volume=job.volume_id, **accepting)
            run_sql(stack, "VACUUM ANALYZE")
            for file_format in options.formats:
                result = export(stack, client, job.volume_id, file_format)
                print(json.dumps({"format": file_format} | result), flush=True)


if __name__ == "__main__":
    main()
