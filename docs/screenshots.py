"""Take the guide's screenshots, on the generated survey and with a simulated reviewer."""

import math
import tempfile
from pathlib import Path

from playwright.sync_api import Page

from benthoscope import synthetic
from benthoscope.api.client import Client
from benthoscope.api.frames import FrameChange, LaserRuling, Optics
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.labels import KindsChange
from benthoscope.api.review import ReviewStage
from benthoscope.formats.files import read_marks
from benthoscope.formats.marks import Mark
from benthoscope_cli.simulation.reviewer import SimulatedReviewer
from support.browsing import chromium
from support.processes import Server, environment, succeed

PICTURES = Path(__file__).parent / "guide" / "images"


def pick_sea_stars(page: Page, client: Client, truth: dict[str, list[Mark]]) -> None:
    """Click the sea stars in the grid's first two rows."""
    page.get_by_role("button", name=synthetic.LABELS[0]).click()
    tiles = page.locator("[data-region]")
    tiles.first.wait_for()
    for tile in tiles.all()[:20]:
        region = client.region(int(tile.get_attribute("data-region") or 0))
        stars = (mark for mark in truth[region.filename] if mark.label == synthetic.LABELS[0])
        if any(math.dist((star.x, star.y), (region.x, region.y)) < star.r for star in stars):
            tile.click()


def take_all(page: Page, server: Server, client: Client, survey: Path) -> None:
    truth = read_marks(survey / "truth.json").by_image()

    def take(name: str, route: str) -> None:
        page.goto("about:blank")
        page.goto(f"{server.url}/?token={server.token}#{route}", wait_until="networkidle")
        if name == "grid":
            pick_sea_stars(page, client, truth)
        page.wait_for_timeout(1500)
        page.screenshot(path=PICTURES / f"{name}.jpg", quality=75)

    volume = client.create_volume("Generated survey")
    client.upload_folder(volume.id, survey / "images")
    label_ids = [client.label(name).id for name in synthetic.LABELS]
    client.state_kinds(KindsChange(kind="organism", label_ids=label_ids))
    job = client.create_job(NewJob(volume_id=volume.id, settings=JobSettings(continuous=True)))
    client.wait(job.task.id)
    take("grid", f"/jobs/{job.id}")
    client.delete_job(job.id)
    job = client.create_job(NewJob(volume_id=volume.id))
    client.wait(job.task.id)
    take("job", f"/jobs/{job.id}")

    with server.client() as reviewer:
        SimulatedReviewer(reviewer, truth).review(job.id, 1, ReviewStage.PROPOSALS)
    image_ids = [image.id for image in client.images(volume.id)]
    client.change_frames(volume.id, FrameChange(image_ids=image_ids, fully_searched=True))
    client.set_optics(volume.id, Optics(laser_spacing_m=synthetic.LASER_SPACING_M))
    client.wait(client.measure(volume.id).id)
    take("lasers", f"/volumes/{volume.id}/scale")
    client.rule_on_lasers(volume.id, LaserRuling(decision="confirm"))
    take("numbers", f"/volumes/{volume.id}/numbers")
    places = [
        f"{image.filename},{54 + 4e-5 * at + 2e-4 * math.sin(at / 9)},{7 + 2e-4 * at}"
        for at, image in enumerate(client.images(volume.id))
    ]
    client.import_file(volume.id, "path.csv", "\n".join(["filename,lat,lng", *places]).encode())
    take("overview", f"/volumes/{volume.id}")
    take("image", f"/volumes/{volume.id}/images/{image_ids[0]}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        survey = Path(folder, "survey")
        succeed("generate", survey)
        server = Server(Path(folder, "data"), survey, environment() | {"LOGNAME": "scientist"})
        try:
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            with server.client() as client:
                take_all(page, server, client, survey)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
