"""A shape stays a shape when it is corrected in the viewer."""

import pytest
from playwright.sync_api import expect

from support.pointing import on_screen
from support.surveys import ingested, verdict

pytestmark = pytest.mark.browser


def test_a_dragged_polygon_stays_a_polygon_and_an_undo_restores_it(app, client, small_survey):
    volume = ingested(client, small_survey / "images")
    image = next(client.images(volume.id))
    corners = [80, 80, 120, 80, 120, 120, 80, 110]
    polygon = {"shape": "polygon", "points": corners}
    client.submit([verdict("accept", image_id=image.id, geometry=polygon)])
    page = app.open(f"/volumes/{volume.id}/images/{image.id}")
    outline = page.locator(".Ring_region polygon")
    expect(outline).to_have_count(1)

    def check(expected):
        app.saved()
        (annotation,) = client.annotations(volume.id)
        assert annotation.geometry.shape == "polygon"
        assert annotation.geometry.points == pytest.approx(expected, abs=1)
        drawn = [float(number) for number in outline.get_attribute("points").split()]
        assert drawn == pytest.approx(expected, abs=1)

    app.drag(on_screen(page, 100, 100), on_screen(page, 150, 150))
    check([number + 50 for number in corners])
    app.press("z")
    check(corners)
