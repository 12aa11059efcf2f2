"""How long the map of many images takes to load, and to draw a frame, in Chromium without a GPU.

The volumes are strips of one survey that fills the window, which is the most that a view can cost.
Their images are copies of one, and their animals are made up.
"""

import argparse
import json
import shutil
import statistics
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, sync_playwright
from sample_points import large_volume
from sqlalchemy import delete, select

from benthoscope.api.client import Client
from benthoscope.api.review import Status
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, insert_rows, update_rows
from benthoscope_gateway.frames.path import path_of

TAXA, ANIMALS_AN_IMAGE, FRAMES = 20, 2, 120
IMAGES_A_LINE, STEP_DEGREES = 400, 2e-5
START = datetime(2026, 1, 5, tzinfo=UTC)

# Each gesture sends one event for each frame, as a browser does with a real mouse.
_GESTURE = """async ([gesture, frames]) => {
  const canvas = document.querySelector("canvas");
  const at = (n) => ({
    clientX: 560 + 90 * Math.cos(n / 9), clientY: 420 + 90 * Math.sin(n / 9),
    bubbles: true, cancelable: true, view: window,
  });
  const times = [];
  if (gesture === "drag") canvas.dispatchEvent(new MouseEvent("mousedown", at(0)));
  for (let n = 0; n <= frames; n++) {
    await new Promise(requestAnimationFrame);
    times.push(performance.now());
    const deltaY = n < frames / 2 ? -50 : 50;
    canvas.dispatchEvent(
      gesture === "wheel"
        ? new WheelEvent("wheel", { ...at(0), deltaY })
        : new MouseEvent("mousemove", at(n)),
    );
  }
  if (gesture === "drag") canvas.dispatchEvent(new MouseEvent("mouseup", at(frames)));
  return times.slice(1).map((time, n) => time - times[n]);
}"""


def fill(client: Client, db: Database, first_id: int, volumes: int, images: int) -> None:
    """Replace the one image by this many in each volume. The last volume is half reviewed."""
    rng = np.random.default_rng(0)
    label_ids = [client.label(f"taxon {number + 1}").id for number in range(TAXA)]
    volume_ids = [first_id, *(client.create_volume(f"dive {n}").id for n in range(2, volumes + 1))]
    client.rename_volume(first_id, "dive 1")
    with db.writing() as session:
        model = dict(session.execute(select(*t.Image.__table__.columns)).mappings().one())
        session.execute(delete(t.Image).filter_by(id=model.pop("id")))
        for strip, volume_id in enumerate(volume_ids):
            numbers = np.arange(images) + strip * images
            lines, steps = np.divmod(numbers, IMAGES_A_LINE)
            steps = np.where(lines % 2, IMAGES_A_LINE - 1 - steps, steps)
            north, east = np.array([lines, steps]) + rng.normal(0, 0.2, (2, images))
            rows = [
                {
                    "filename": f"{number}.jpg",
                    "transect": f"line {lines[at] + 1}",
                    "taken_at": START + timedelta(seconds=2 * number),
                    "latitude": 11 + STEP_DEGREES * north[at],
                    "longitude": -117 + STEP_DEGREES * east[at],
                    "fully_searched": number < (volumes - 0.5) * images,
                }
                for at, number in enumerate(numbers.tolist())
            ]
            shared = model | {"volume_id": volume_id, "area_m2": 3, "seabed_share": 1}
            ids = insert_rows(
                session, t.Image, rows, **{k: v for k, v in shared.items() if k not in rows[0]}
            )
            path = path_of(session, volume_id)
            update_rows(
                session,
                t.Image,
                {each.image.id: {"measured_after": each.predecessors} for each in path},
            )
            patches = (1 + np.sin(east / 31) * np.cos(north / 23 + east / 90)) ** 3
            counts = rng.poisson(ANIMALS_AN_IMAGE * patches / patches.mean())
            animals = [
                {"image_id": key}
                for key, row, count in zip(ids, rows, counts, strict=True)
                for _ in range(count * row["fully_searched"])
            ]
            circle = {"points": [50, 50, 9], "x": 50, "y": 50, "r": 9}
            regions = insert_rows(session, t.Region, animals, status=Status.ACCEPTED, **circle)
            taxa = np.minimum(rng.geometric(0.3, len(regions)), TAXA) - 1
            labels = [
                {"region_id": key, "label_id": label_ids[taxon]}
                for key, taxon in zip(regions, taxa, strict=True)
            ]
            insert_rows(session, t.RegionLabel, labels)


def browser_seconds() -> float:
    """Return the processor time of all of Chromium's processes so far."""
    own = (each for each in psutil.Process().children(recursive=True) if "chrom" in each.name())
    return sum(sum(each.cpu_times()[:2]) for each in own)


def frame_times(page: Page, gesture: str) -> dict[str, float]:
    before = browser_seconds()
    times = page.evaluate(_GESTURE, [gesture, FRAMES])
    return {
        "median_ms": round(statistics.median(times)),
        "95th_percentile_ms": round(np.percentile(times, 95)),
        "processor_ms": round(1000 * (browser_seconds() - before) / FRAMES),
    }


def measure(browser: Browser, link: str, pixel_ratio: int, shots: Path | None) -> None:
    page = browser.new_page(
        viewport={"width": 1366, "height": 768}, device_scale_factor=pixel_ratio
    )
    page.set_default_timeout(300_000)
    figures: dict[str, object] = {"pixel_ratio": pixel_ratio}
    start = time.perf_counter()
    page.goto(link)
    page.get_by_label("Scale bar").wait_for()
    figures["places_s"] = round(time.perf_counter() - start, 1)
    page.get_by_role("region", name="Legend").wait_for()
    figures["colours_s"] = round(time.perf_counter() - start, 1)
    if shots:
        page.screenshot(path=shots / f"map-{pixel_ratio}.png")
    start = time.perf_counter()
    page.get_by_label("Colour by").select_option("taxon 3")
    page.get_by_role("heading", name="taxon 3").wait_for()
    figures["another_taxon_s"] = round(time.perf_counter() - start, 2)
    for gesture in "hover", "drag", "wheel":
        figures[gesture] = frame_times(page, gesture)
    print(json.dumps(figures), flush=True)
    page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--volumes", type=int, default=10)
    parser.add_argument("--images", type=int, default=10_000, help="in each volume")
    parser.add_argument("--screenshots", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    with large_volume(1) as (client, db, volume_id), sync_playwright() as playwright:
        fill(client, db, volume_id, arguments.volumes, arguments.images)
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        token = client._http.headers["Authorization"].split()[-1]
        link = f"{client.url}/?token={token}#/compare/map"
        # The first load also works out each frame's area, which is then stored.
        for pixel_ratio in 1, 2:
            measure(browser, link, pixel_ratio, arguments.screenshots)


if __name__ == "__main__":
    main()
