"""How long the API takes to compare ten volumes of 10,000 images.

It runs a server on SQLite and fills the volumes directly in the database: ten transects each, with
positions and depths, and about two annotations a frame of 20 taxa. A detector's review is finished
on all frames, and each volume has an audit of 100 images.
"""

import argparse
import json
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import psutil

from benthoscope.api.comparison import Selection
from benthoscope.api.frames import Optics
from benthoscope.settings import Settings
from benthoscope_gateway.db.database import Database, database_url
from support.processes import Server
from support.scenes.sites import Sites, Taxon, simulated_dive

TRANSECTS, AUDITED = 10, 100
TAXA = {f"Taxon {n + 1}": Taxon(0.33 * 0.75**n, 0.5, 0.5, 1.5) for n in range(20)}


def fill(sites: Sites, volumes: int, images: int, overlap: bool = False) -> list[int]:
    """Return the ids of the volumes, which lie at three sites and in two years."""
    rng, ids = np.random.default_rng(0), []
    for number in range(volumes):
        shots = []
        while len(shots) < images:
            shots = simulated_dive(rng, TAXA, TRANSECTS, images // TRANSECTS + 1, 0.8, 0.02)
        start = datetime(2024 + number % 2, 5, 1, tzinfo=UTC)
        for at, shot in enumerate(shots):
            taken_at, depth_m = start + timedelta(seconds=5 * at), 100 + 300 * at / images
            shot.columns |= {"taken_at": taken_at, "depth_m": depth_m}
        site = {"site": f"Site {'ABC'[number % 3]}"}
        name, own = f"Dive {number + 1}", shots[:images]
        ids.append(sites.add(name, own, TAXA, AUDITED, number, overlap, attributes=site))
    return ids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--volumes", type=int, default=10)
    parser.add_argument("--images", type=int, default=10_000, help="In each volume.")
    parser.add_argument("--overlap", action="store_true", help="Every other frame overlaps.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), folder)
        try:
            measure(server, arguments)
        finally:
            server.stop()


def measure(server: Server, arguments: argparse.Namespace) -> None:
    with server.client() as client:
        db = Database(database_url(Settings(data_dir=server.data)))
        sites = Sites(db, client.project_id())
        ids = fill(sites, arguments.volumes, arguments.images, arguments.overlap)
        family = [psutil.Process(server.popen.pid), *server.children()]

        def timed(name: str, **wishes: object) -> None:
            started, used = time.perf_counter(), _cpu_s(family)
            comparison = client.compare(Selection(**wishes))
            figures = {
                "request": name,
                "seconds": round(time.perf_counter() - started, 1),
                "server_cpu_s": round(_cpu_s(family) - used, 1),
                "animals": sum(cell.found or 0 for cell in comparison.all.groups),
                "transects": len(comparison.transects),
                "basis": comparison.all.basis,
            }
            print(json.dumps(figures), flush=True)

        timed("the first request, by site", by="site")
        timed("by depth, in segments of 50 m", by="depth", band=100, segment_m=50)
        for volume_id in ids:
            client.set_optics(volume_id, Optics(field_of_view_deg=60))
        timed("by site, with every volume's frames to be derived anew", by="site")


def _cpu_s(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


if __name__ == "__main__":
    main()
