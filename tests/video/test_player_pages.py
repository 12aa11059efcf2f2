"""Playing a video in a browser, working in the player, and splitting and joining tracks."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from benthoscope.api.review import NewVerdict
from benthoscope.images.decoding import decode
from support.browsing import unique
from support.scenes.videos import HEIGHT, WIDTH, keyframes_every, number_of, write_clip

pytestmark = pytest.mark.browser

_MIDDLE_ROW = f"""video => {{
    const context = new OffscreenCanvas({WIDTH}, {HEIGHT}).getContext("2d");
    context.drawImage(video, 0, 0, {WIDTH}, {HEIGHT});
    return [...context.getImageData(0, {HEIGHT // 2}, {WIDTH}, 1).data];
}}"""


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A minute in a container and a codec that no browser plays."""
    path = tmp_path_factory.mktemp("clip") / "dive.avi"
    return write_clip(path, range(600), codec="mpeg4", options=keyframes_every(25, qscale="2"))


def video_in(client, clip, folder):
    folder.mkdir()
    shutil.copy(clip, folder)
    volume = client.create_volume(unique("dive"), folder, frame_interval_s=2)
    client.wait(volume.task.id)
    (video,) = client.videos(volume.id)
    return video


def mark(client, video, *times):
    """Returns the ids of a new annotation on the frame at each time."""
    frames = {frame.seconds: frame.image_id for frame in client.video_frames(video.id)}
    circle = {"x": 96, "y": 32, "r": 12}
    verdicts = [
        NewVerdict(key=unique("mark"), image_id=frames[seconds], decision="accept", circle=circle)
        for seconds in times
    ]
    return [verdict.region_id for verdict in client.submit(verdicts)]


def shown_number(page):
    row = np.reshape(page.locator("video").evaluate(_MIDDLE_ROW), (WIDTH, 4))
    return number_of(np.tile(row, (HEIGHT, 1, 1)))


def rests_at(page, text):
    expect(page.get_by_role("timer")).to_have_text(re.compile(f"^{text} /"))
    expect(page.get_by_text("Loading…")).to_have_count(0)


def on_timeline(page, seconds, row=None):
    box = page.locator(".Timeline_lanes").bounding_box()
    return box["x"] + box["width"] * seconds / 60, box["y"] + (8 if row is None else 26 + 18 * row)


def test_she_plays_a_video_adds_an_animal_and_excludes_a_stretch(app, client, clip, tmp_path):
    video = video_in(client, clip, tmp_path / "dive")
    page = app.open(f"/volumes/{video.volume_id}")
    page.get_by_role("link", name="Play the video").click()
    rests_at(page, "0:00.00")
    app.press("Space")
    page.wait_for_function("() => document.querySelector('video').currentTime > 1.2")
    app.press("Space")

    page.mouse.click(*on_timeline(page, 41.25))
    rests_at(page, "0:41.20")
    app.press("ArrowRight")
    rests_at(page, "0:41.30")
    page.wait_for_function("() => !document.querySelector('video').seeking")
    assert shown_number(page) == 413

    app.press("a")
    expect(page.get_by_role("button", name="Circle", pressed=True)).to_be_visible()
    expect(page.locator('[aria-busy="false"] .Viewport_drawing')).to_be_attached()
    app.drag((500, 350), (560, 350))
    app.press("Escape")
    expect(page.get_by_role("list", name="Tracks")).to_have_text("No label 1")
    (annotation,) = client.annotations(video.volume_id)
    assert number_of(decode(client.image_file(annotation.image_id))) == 413

    page.keyboard.down("Shift")
    app.drag(on_timeline(page, 39), on_timeline(page, 43))
    page.keyboard.up("Shift")
    expect(page.get_by_role("dialog")).to_contain_text("take 1 annotation out of the counts")
    app.click("Go on")
    stretches = page.get_by_role("region", name="Excluded stretches")
    expect(stretches).to_be_visible()
    frames = client.video_frames(video.id)
    assert sorted(frame.seconds for frame in frames if frame.unusable) == [40, 41.3, 42]
    app.press("z")
    expect(stretches).to_have_count(0)
    app.saved()
    assert not any(frame.unusable for frame in client.video_frames(video.id))

    (tmp_path / "dive" / clip.name).unlink()
    page.reload()
    expect(page.get_by_text("only its stored frames are shown")).to_be_visible()
    app.press("ArrowRight")
    rests_at(page, "0:02.00")
    # Until the tracks have loaded, a click only seeks.
    expect(page.get_by_role("list", name="Tracks")).to_have_text("No label 1")
    page.mouse.click(*on_timeline(page, 41.3, row=0))
    rests_at(page, "0:41.30")
    expect(page.get_by_role("region", name="Selected")).to_be_visible()


def test_she_plays_a_patch_and_splits_and_joins_its_track(app, client, clip, tmp_path):
    video = video_in(client, clip, tmp_path / "dive")
    ids = mark(client, video, 20, 22, 24, 26)
    client.join_tracks(ids)

    def tracks():
        return sorted((each.first_s, each.last_s) for each in client.tracks(video.volume_id))

    page = app.open(f"/volumes/{video.volume_id}/annotations")
    expect(app.tiles.first).to_contain_text("4 sightings")
    app.tiles.first.hover()
    app.press("Shift+V")
    playing = page.get_by_role("dialog", name="The seconds around it")
    expect(playing.locator(".Ring_selected")).to_have_count(1)
    page.wait_for_function("() => document.querySelector('video').played.length")
    assert 180 <= shown_number(page) <= 280
    app.press("Escape")

    app.tiles.first.hover()
    app.press("Shift+S")
    page.locator(f'[data-sighting="{ids[2]}"]').click()
    page.get_by_role("button", name="Cut from here on").click()
    expect(page.get_by_role("heading", name="2 sightings of one animal")).to_be_visible()
    expect(page.get_by_text("The track is split in two")).to_be_visible()
    assert tracks() == [(20, 22), (24, 26)]
    expect(app.tiles).to_have_count(2)
    app.press("Escape", "z")
    expect(page.get_by_text("Took back the split of a track")).to_be_visible()
    expect(app.tiles).to_have_count(1)
    assert tracks() == [(20, 26)]

    app.tiles.first.hover()
    app.press("Shift+S")
    page.locator(f'[data-sighting="{ids[3]}"]').click()
    app.press("x")
    expect(page.get_by_text("The track is split in two")).to_be_visible()
    assert tracks() == [(20, 24), (26, 26)]
    page.locator("[data-sighting]").first.click()
    page.get_by_role("link", name="Open its image").click()
    expect(page.get_by_text("One of 3 sightings")).to_be_visible()
    for name in ("22", "24"):
        app.press(".")
        expect(page.get_by_role("heading", name=f"00m{name}.000s")).to_be_visible()
    app.press("Shift+J", "n")
    expect(page.locator('[aria-busy="false"] [aria-label*="00m26"] .Ring_region')).to_be_visible()
    app.press("j", "Shift+J")
    expect(page.get_by_text("One of 4 sightings")).to_be_visible()
    expect(page.get_by_text("Joined 1 sighting")).to_be_visible()
    app.press("z")
    expect(page.get_by_text("Took back the join")).to_be_visible()
    assert tracks() == [(20, 24), (26, 26)]
