"""How long the map of many images takes to load, and to draw a frame, in Chromium without a GPU.

The volumes are strips of one survey that fills the window, which is the most that a view can cost.
They are stored straight into the database, without pixels, and their animals are made up.
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from benthoscope.settings import Settings
from benthoscope_gateway.db.database import Database, database_url
from support.processes import Server
from support.scenes.sites import Shot, Sites

TAXA, ANIMALS_AN_IMAGE, FRAMES = 20, 2, 90
IMAGES_A_LINE, STEP_DEGREES = 400, 1e-4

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


def fill(sites: Sites, volumes: int, images: int) -> None:
    """The animals lie in patches, and half of the last volume is not reviewed."""
    rng = np.random.default_rng(0)
    for strip in range(volumes):
        numbers = np.arange(images) + strip * images
        lines, steps = np.divmod(numbers, IMAGES_A_LINE)
        steps = np.where(lines % 2, IMAGES_A_LINE - 1 - steps, steps)
        north, east = np.array([lines, steps]) + rng.normal(0, 0.2, (2, images))
        patches = (1 + np.sin(east / 31) * np.cos(north / 23 + east / 90)) ** 3
        is_reviewed = numbers < (volumes - 0.5) * images
        counts = rng.poisson(ANIMALS_AN_IMAGE * patches / patches.mean()) * is_reviewed
        shots = [
            Shot(
                f"Line {lines[at] + 1}",
                [f"Taxon {min(number, TAXA)}" for number in rng.geometric(0.3, counts[at])],
                columns={
                    "latitude": 11 + STEP_DEGREES * north[at],
                    "longitude": -117 + STEP_DEGREES * east[at],
                    "fully_searched": bool(is_reviewed[at]),
                },
            )
            for at in range(images)
        ]
        sites.add(f"Dive {strip + 1}", shots)


def processor_s(processes: list[psutil.Process]) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def frame_times(page: Page, gesture: str) -> dict[str, float]:
    browsing = [each for each in psutil.Process().children(True) if "chrom" in each.name()]
    before = processor_s(browsing)
    times = page.evaluate(_GESTURE, [gesture, FRAMES])
    return {
        "median_ms": round(statistics.median(times)),
        "95th_percentile_ms": round(np.percentile(times, 95)),
        "processor_ms": round(1000 * (processor_s(browsing) - before) / FRAMES),
    }


def measure(browser: Browser, server: Server, pixel_ratio: int, shots: Path | None) -> None:
    page = browser.new_page(
        viewport={"width": 1366, "height": 768}, device_scale_factor=pixel_ratio
    )
    page.set_default_timeout(300_000)
    figures: dict[str, object] = {"pixel_ratio": pixel_ratio}
    serving = [psutil.Process(server.popen.pid), *server.children()]
    start, used = time.perf_counter(), processor_s(serving)
    page.goto(f"{server.url}/?token={server.token}#/compare/map")
    page.get_by_label("Scale bar").wait_for()
    figures["places_s"] = round(time.perf_counter() - start, 1)
    page.get_by_role("region", name="Legend").wait_for()
    figures["colours_s"] = round(time.perf_counter() - start, 1)
    figures["server_processor_s"] = round(processor_s(serving) - used, 1)
    if shots:
        page.screenshot(path=shots / f"map-{pixel_ratio}.png")
    start = time.perf_counter()
    page.get_by_label("Colour by").select_option("Taxon 3")
    page.get_by_role("heading", name="Taxon 3").wait_for()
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
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        server = Server(Path(folder), folder)
        cleanup.callback(server.stop)
        client = cleanup.enter_context(server.client())
        db = Database(database_url(Settings(data_dir=server.data)))
        fill(Sites(db, client.project_id()), arguments.volumes, arguments.images)
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        chromium = cleanup.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=program, args=["--disable-gpu"])
        # The first load also works out each frame's area, which is then stored.
        for pixel_ratio in 1, 2:
            measure(browser, server, pixel_ratio, arguments.screenshots)


if __name__ == "__main__":
    main()
