"""Clicks, Outline all and `benthoscope outline`, through a server."""

import cv2
import numpy as np
import pytest

from benthoscope import synthetic
from benthoscope.api.geometry import Geometry
from benthoscope.api.outlines import Click, OutlinePrompt
from benthoscope.errors import ConflictError
from benthoscope.formats.files import read_marks
from benthoscope.geometry import shapes
from benthoscope.images.decoding import encode_jpeg
from benthoscope_gateway.outlines.tasks import usual_radius
from support.processes import run, succeed
from support.surveys import ingested, verdict

RADIUS = 24
ANIMALS = [(70, 80), (150, 90), (230, 80), (80, 200), (160, 210)]
MUD = (330, 220)


def box_at(x, y, half=RADIUS + 3):
    return shapes.Geometry.of_box(x - half, y - half, x + half, y + half)


def assert_is_animal(geometry, x, y):
    assert geometry.shape == "polygon"
    distances = np.hypot(*(np.reshape(geometry.points, (-1, 2)) - (x + 0.5, y + 0.5)).T)
    assert distances == pytest.approx(RADIUS + 0.5, abs=2.5)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    for seed, name in enumerate(["a.jpg", "b.jpg"]):
        scene = synthetic.sediment(300, 400, np.random.default_rng(seed)).astype(np.uint8)
        for place in ANIMALS:
            cv2.circle(scene, place, RADIUS, (50, 30, 70), cv2.FILLED)
        (tmp_path / "images" / name).write_bytes(encode_jpeg(scene))
    return tmp_path / "images"


def annotate(client, image, geometry):
    new = verdict("accept", image_id=image.id, geometry=Geometry.of(geometry))
    new.label_ids = [client.label("urchin").id]
    return client.submit([new])[0].region_id


def notes_of(client, task):
    client.wait(task.id)
    return client.task(task.id).notes


def test_a_click_gives_an_outline_and_stores_nothing(client, http, folder):
    volume = ingested(client, folder)
    image, (x, y) = next(client.images(volume.id)), ANIMALS[1]
    client.prepare_segmenter()
    found = client.outline(image.id, OutlinePrompt(clicks=[Click(x=x + 4, y=y - 3)]))
    assert_is_animal(found.geometry, x, y)
    assert found.doubt < 0.2
    assert not list(client.annotations(volume.id))
    for body, reason in [
        ({"clicks": [{"x": 5, "y": 5, "inside": False}]}, "a click inside the animal"),
        ({"box": [50, 50, 40, 60]}, "must have an area"),
        ({"box": [400, 10, 450, 60]}, "The box lies outside the image"),
        ({"clicks": [{"x": 5, "y": 301}]}, "A click lies outside the image"),
    ]:
        reply = http.post(f"/images/{image.id}/outline", json=body)
        assert (reply.status_code, reason in reply.json()["error"]["message"]) == (422, True)


def test_outline_all_replaces_only_rough_shapes_of_animals_that_it_sees(client, folder):
    volume = ingested(client, folder)
    image, lost = client.images(volume.id)
    rough = [
        box_at(*ANIMALS[0]),
        shapes.Geometry(shapes.Shape.CIRCLE, (*ANIMALS[1], 30)),
        shapes.Geometry(shapes.Shape.POINT, ANIMALS[2]),
    ]
    kept = [
        shapes.Geometry(shapes.Shape.POLYGON, box_at(*ANIMALS[3]).points[:6]),
        shapes.Geometry(shapes.Shape.LINE, box_at(*ANIMALS[4]).points[:4]),
        box_at(*MUD),
    ]
    outlined, others = ([annotate(client, image, g) for g in some] for some in (rough, kept))
    unread = annotate(client, lost, rough[0])
    away = (folder / lost.filename).rename(folder.parent / "away")

    task = client.outline_all(volume.id)
    with pytest.raises(ConflictError, match="being outlined already"):
        client.outline_all(volume.id)
    client.cancel(task.id)
    assert notes_of(client, client.retry(task.id)) == [
        "Outlined 3 annotations",
        "1 annotation kept its shape, because no outline could be seen",
        "1 of 2 images could not be read, and was skipped: b.jpg",
    ]
    for region, place in zip(map(client.region, outlined), ANIMALS, strict=False):
        assert_is_animal(region.geometry, *place)
        assert (region.outline_source, len(region.label_ids)) == ("automatic", 1)
    assert [client.region(each).geometry.checked() for each in others] == kept

    client.decide_on_outlines(outlined[:1], "refused")
    away.rename(folder / lost.filename)
    assert notes_of(client, client.outline_all(volume.id)) == ["Outlined 1 annotation"]
    assert client.region(outlined[0]).geometry.checked() == rough[0]
    assert_is_animal(client.region(unread).geometry, *ANIMALS[0])


@pytest.mark.parametrize(
    ("radii", "usual"),
    [([20] * 4, None), ([5, 20, 25, 32, 300], 25), ([20, 20, 25, 33, 33], None)],
)
def test_a_label_has_a_usual_size_only_if_enough_shapes_agree(radii, usual):
    assert usual_radius(radii) == usual


def test_lines_give_a_point_no_size(client, folder):
    image, other = client.images((volume := ingested(client, folder)).id)
    for y in range(20, 270, 50):
        annotate(client, other, shapes.Geometry(shapes.Shape.LINE, (10, y, 390, y)))
    point = annotate(client, image, shapes.Geometry(shapes.Shape.POINT, ANIMALS[1]))
    assert notes_of(client, client.outline_all(volume.id)) == ["Outlined 1 annotation"]
    assert_is_animal(client.region(point).geometry, *ANIMALS[1])


def test_the_command_keeps_labels_and_authors_and_marks_its_outlines(server, folder, tmp_path):
    (x, y), given, out = ANIMALS[0], tmp_path / "circles.csv", tmp_path / "outlines.json"
    given.write_text(f"filename,x,y,r,label,author\na.jpg,{x},{y},28,sea urchin,Ada\n")
    command = "outline", folder, "--annotations", given, "--server", server.url, "--out", out
    succeed(*command, "--to", "coco", token=server.token)
    (mark,) = read_marks(out).marks
    assert (mark.label, mark.author) == ("sea urchin", "Ada")
    assert_is_animal(mark.geometry, x, y)
    assert mark.outline_source == "automatic"
    assert "holds no annotations" in run(*command, "--to", "labels").stderr
