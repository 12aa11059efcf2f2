"""How long the next page of 100 patches takes from the key until it is drawn, in Chromium.

Stage I runs on FOLDER once. Its images and regions are then copied in the database, until the job
has each of the wanted numbers of regions.
"""

import argparse
import json
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from queue_growth import enlarge

from benthoscope.api.client import Client
from benthoscope.api.jobs import NewJob
from benthoscope.settings import Settings
from benthoscope_cli.local.embedded import embedded_services
from benthoscope_gateway.db.database import Database, database_url

PAGES = 15
LOOKING_MS = 2000
PREFERENCES = {"state": {"pageSize": 100}, "version": 0}

# Ends after the first frame in which all 100 tiles show new, decoded pictures.
TIME_NEXT_TURN = """() => {
  const tiles = () => [...document.querySelectorAll(".Grid_tile")];
  const before = tiles()[0].dataset.region;
  const drawn = () => tiles().length === 100 && tiles()[0].dataset.region !== before
    && tiles().every((tile) => tile.querySelector("img")?.complete);
  window.turned = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) => {
    const look = () => requestAnimationFrame(
      drawn() ? () => requestAnimationFrame(() => resolve(performance.now() - timeStamp)) : look);
    look();
  }, { once: true, capture: true }));
}"""


def turn_pages(browser: Browser, url: str, looking_ms: int) -> dict[str, int]:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.add_init_script(
            f"localStorage.setItem('benthoscope/preferences', '{json.dumps(PREFERENCES)}')"
        )
        page, times = context.new_page(), []
        page.goto(url)
        for _ in range(PAGES):
            page.locator(".Grid_tile").first.click()
            page.wait_for_timeout(looking_ms)
            page.evaluate(TIME_NEXT_TURN)
            page.keyboard.press("Enter")
            times.append(page.evaluate("window.turned"))
    return {"median_ms": round(statistics.median(times)), "slowest_ms": round(max(times))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).resolve(), metavar="FOLDER")
    parser.add_argument("--regions", type=int, nargs="+", default=[10_000, 100_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as data, sync_playwright() as playwright:
        settings = Settings(data_dir=Path(data), port=0, allowed_roots=[options.folder])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with embedded_services(settings) as (url, token), Client(url, token) as client:
            volume = client.create_volume("benchmark", options.folder)
            client.wait(volume.task.id)
            job = client.create_job(NewJob(volume_id=volume.id))
            client.wait(job.task.id)
            db = Database(database_url(settings))
            grid = f"{url}/?token={token}#/jobs/{job.id}/proposals"
            for wanted in options.regions:
                figures = {
                    "regions": enlarge(db, job, wanted),
                    "after_looking": turn_pages(browser, grid, LOOKING_MS),
                    "without_looking": turn_pages(browser, grid, 0),
                }
                print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
