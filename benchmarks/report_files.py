"""The time and memory that the tables, GeoJSON and Darwin Core of many volumes take.

The project is that of comparison.py, with an accept on each annotation.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import psutil
from measure import Run, watching_memory
from sqlalchemy import select

from benthoscope.api.comparison import Selection
from benthoscope.api.review import Decision
from benthoscope.settings import Settings
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url, insert_rows
from comparison import fill
from support.processes import Server
from support.scenes.sites import Sites
from support.scenes.spot_detector import PROVENANCE

FORMATS = ["csv", "geojson", "dwca"]
MANIFEST = {"detector": "maskrcnn", "scales": [1], "max_radius_px": 50, "min_score": 0.5}
MANIFEST |= {"provenance": PROVENANCE}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--volumes", type=int, default=10)
    parser.add_argument("--images", type=int, default=10_000, help="In each volume.")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), folder)
        try:
            measure(server, arguments.volumes, arguments.images, arguments.formats)
        finally:
            server.stop()


def measure(server: Server, volumes: int, images: int, formats: list[str]) -> None:
    with server.client() as client:
        db = Database(database_url(Settings(data_dir=server.data)))
        annotations = add_history(db, fill(Sites(db, client.project_id()), volumes, images))
        gateway, selection = psutil.Process(server.popen.pid), Selection(by="site")
        client.compare(selection)  # The first reading stores the frames' derived values.
        for file_format in formats:
            run, started, used = Run(), time.perf_counter(), cpu_s(gateway)
            before_gb = sum(p.memory_info().rss for p in family_of(gateway)) / 1e9
            with tempfile.TemporaryFile() as file, watching_memory(gateway.pid, run):
                client.report_to(file, selection, file_format)
                size = file.tell()
            figures = {
                "format": file_format,
                "annotations": annotations,
                "seconds": round(time.perf_counter() - started, 1),
                "server_cpu_s": round(cpu_s(gateway) - used, 1),
                "server_gb_before_and_peak": [round(before_gb, 2), round(run.peak_gb, 2)],
                "file_mb": round(size / 1e6, 1),
            }
            print(json.dumps(figures), flush=True)


def add_history(db: Database, volume_ids: list[int]) -> int:
    """Add what a report reads and a comparison does not. Return the number of annotations."""
    labels = select(t.Image.volume_id, t.Region.id, t.RegionLabel.label_id)
    labels = labels.select_from(t.RegionLabel).join(t.Region).join(t.Image)
    with db.writing() as session:
        for model in session.scalars(select(t.Model)):
            model.manifest = MANIFEST | model.manifest
        agent_id = session.scalar(select(t.Agent.id))
        rows = [
            {"volume_id": volume_id, "region_id": key, "key": str(key), "label_ids": [label_id]}
            for volume_id, key, label_id in session.execute(labels)
            if volume_id in volume_ids
        ]
        insert_rows(session, t.Verdict, rows, agent_id=agent_id, decision=Decision.ACCEPT)
    return len(rows)


def family_of(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def cpu_s(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in family_of(process))


if __name__ == "__main__":
    main()
