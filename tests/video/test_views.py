"""Shapes stay on the seabed between stored frames, however the camera moves."""

import numpy as np
import pytest
from playwright.sync_api import expect

from benthoscope.api.review import NewVerdict
from benthoscope.geometry.homographies import carry_points
from benthoscope.synthetic.films import Film, Flight, Leg, generated_strip
from support.browsing import unique
from support.surveys import ingested

HEIGHT, WIDTH = 240, 320
LEGS = [Leg(1, 1), Leg(3, 0), Leg(1, -1), Leg(9, 1)]
FILM = Film(generated_strip(1200, 560, 10), Flight((HEIGHT, WIDTH), 10, legs=LEGS, longest_s=6))
SPOT = np.array([[160.0, 100.0]])  # in the first frame


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("halt")
    FILM.write(folder / "dive.mp4")
    return folder


@pytest.fixture
def video(client, folder):
    return next(client.videos(ingested(client, folder).id))


def test_the_seabed_is_followed_through_a_halt_and_a_reversal(client, video):
    client.wait(client.measure(video.volume_id).id)
    times = {frame.image_id: frame.seconds for frame in client.video_frames(video.id)}
    for second in (0, 2, 4):
        views = client.video_views(video.id, second)
        assert (len(views.frames), len(views.pictures)) == (len(times), 10)
        for frame in views.frames:
            for picture in views.pictures:
                found = np.reshape(picture.matrix, (3, 3)) @ np.reshape(frame.matrix, (3, 3))
                true = FILM.motion(times[frame.image_id], picture.seconds)
                assert carry_points(found, SPOT) == pytest.approx(carry_points(true, SPOT), abs=3)


@pytest.mark.browser
def test_a_mark_stays_on_its_animal_in_a_halt_and_while_she_adds_another(app, client, video):
    first = min(client.video_frames(video.id), key=lambda frame: frame.seconds)
    circle = {"x": 160, "y": 100, "r": 12}
    client.submit(
        [NewVerdict(key=unique("mark"), image_id=first.image_id, decision="accept", circle=circle)]
    )
    page = app.open(f"/volumes/{video.volume_id}/videos/{video.id}?at=2.5")

    def shows_the_mark(where):
        ring = page.locator(f'{where} .Ring_accepted [data-part="line"]')
        expect(ring).to_have_count(1)
        centre = [float(ring.get_attribute(name)) for name in ("cx", "cy")]
        assert centre == pytest.approx(carry_points(FILM.motion(0, 2.5), SPOT)[0], abs=3)

    shows_the_mark("main")
    app.press("a")
    expect(page.get_by_role("link", name="Open this frame")).to_be_visible()
    shows_the_mark(".Screen_fromOthers")
