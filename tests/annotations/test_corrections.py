"""A shape that is moved or resized stays that shape, wherever it goes."""

import pytest

from benthoscope.api.exchange import Format, Push
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.formats import files
from benthoscope.formats.names import placed
from support.surveys import ingested, pulled, pushed, verdict

# Its circle is at (120, 120), with a radius of 20.
TRIANGLE = {"shape": "polygon", "points": [100, 100, 140, 100, 110, 140]}
DOUBLED_CIRCLE = {"x": 200, "y": 150, "r": 40}
DOUBLED = {"shape": "polygon", "points": [160, 110, 240, 110, 180, 190]}
BOX = {"shape": "rectangle", "points": [10, 10, 70, 10, 70, 30, 10, 30]}


@pytest.fixture
def volume(client, small_survey):
    return ingested(client, small_survey / "images")


def imported(client, volume, shape_name, points):
    report = (
        f'filename,label_name,shape_name,points\nframe-0001.jpg,Brisinga,{shape_name},"{points}"'
    )
    client.import_file(volume.id, "report.csv", report.encode())
    (annotation,) = client.annotations(volume.id)
    return annotation.region_id


def shown(http, region_id):
    return http.get(f"/regions/{region_id}").json()


def test_a_moved_polygon_is_a_polygon_in_the_api_and_in_every_export(client, http, volume):
    region_id = imported(client, volume, "Polygon", TRIANGLE["points"])
    (stored,) = client.submit([verdict("accept", region_id=region_id, circle=DOUBLED_CIRCLE)])
    region, (annotation,) = shown(http, region_id), client.annotations(volume.id)
    assert region["geometry"] == region["own"]["geometry"] == DOUBLED
    assert stored.geometry.model_dump() == annotation.geometry.model_dump() == DOUBLED
    assert {name: region[name] for name in "xyr"} == region["own"]["circle"] == DOUBLED_CIRCLE
    assert region["outline"] == annotation.outline == DOUBLED["points"]
    assert annotation.shape == "polygon"
    for file_format in ("csv", "coco", "biigle", "ifdo"):
        marks = files.parse(client.export(volume.id, file_format)).marks
        assert [mark.geometry.to_json() for mark in marks] == [DOUBLED]
    images = files.parse(client.export(volume.id, "coco")).images
    for file_format in ("yolo", "fathomnet"):
        (mark,) = placed(files.parse(client.export(volume.id, file_format)), images)[0].marks
        assert mark.box == pytest.approx((160, 110, 240, 190))

    # Importing the file again does not undo the correction, but taking it back does.
    assert imported(client, volume, "Polygon", TRIANGLE["points"]) == region_id
    assert shown(http, region_id)["geometry"] == DOUBLED
    client.submit([verdict("clear", region_id=region_id)])
    assert shown(http, region_id)["geometry"] == TRIANGLE


def test_a_circle_moves_the_shape_that_the_batch_has_left_so_far(client, http, volume):
    region_id = imported(client, volume, "Polygon", TRIANGLE["points"])
    to_box = verdict("accept", region_id=region_id, geometry=BOX)
    to_the_right = verdict("accept", region_id=region_id, circle={"x": 45, "y": 20, "r": 30})
    first = client.submit([to_box, to_the_right])
    assert first[0].circle.model_dump() == {"x": 40, "y": 20, "r": 30}
    moved_box = shown(http, region_id)
    assert moved_box["geometry"] == BOX | {"points": [15, 10, 75, 10, 75, 30, 15, 30]}

    doubled = verdict("accept", region_id=region_id, circle=DOUBLED_CIRCLE)
    client.submit([verdict("clear", region_id=region_id), doubled])
    # Sending a batch again changes nothing, though the region now has another shape.
    assert client.submit([to_box, to_the_right]) == first
    assert shown(http, region_id)["geometry"] == DOUBLED
    with pytest.raises(ConflictError):
        client.submit([to_box.model_copy(update={"geometry": first[1].geometry})])

    earlier = {name: moved_box["own"][name] for name in ("circle", "geometry")}
    client.submit([verdict("accept", region_id=region_id, **earlier)])
    assert shown(http, region_id)["geometry"] == moved_box["geometry"]


def test_a_point_that_is_only_moved_still_waits_for_its_size(client, http, volume):
    region_id = imported(client, volume, "Point", [50, 60])
    client.submit([verdict("accept", region_id=region_id, circle={"x": 55, "y": 60, "r": 10})])
    assert shown(http, region_id)["geometry"] == {"shape": "point", "points": [55, 60]}
    assert http.get(f"/volumes/{volume.id}/tally").json()["unrefined"] == 1
    client.submit([verdict("accept", region_id=region_id, circle={"x": 55, "y": 60, "r": 18})])
    assert shown(http, region_id)["geometry"] == {"shape": "circle", "points": [55, 60, 18]}
    assert http.get(f"/volumes/{volume.id}/tally").json()["unrefined"] == 0


def test_impossible_geometries_are_refused(client, http, volume):
    image_id = next(client.images(volume.id)).id
    for place in (
        {"geometry": {"shape": "line", "points": [5000, 10, 5100, 10]}},
        {"geometry": {"shape": "circle", "points": [50, 50, 0.1]}},
        {"geometry": BOX, "circle": DOUBLED_CIRCLE},
    ):
        with pytest.raises(InvalidInputError):
            client.submit([verdict("accept", image_id=image_id, **place)])
    odd = {"key": "k", "image_id": image_id, "decision": "accept"}
    reply = http.post("/verdicts", json={"verdicts": [odd | {"geometry": BOX | {"points": [1]}}]})
    assert reply.is_client_error
    assert "a rectangle cannot be made of 1 numbers" in reply.json()["error"]["message"]
    assert not list(client.annotations(volume.id))


def test_a_drawn_and_moved_polygon_is_pushed_as_that_polygon(team, biigle):
    client = team.client
    volume = pulled(client, biigle.connection())
    image_id, label_ids = next(client.images(volume.id)).id, [client.label("sea star").id]
    drawing = verdict("accept", image_id=image_id, geometry=TRIANGLE, label_ids=label_ids)
    move = verdict("accept", region_key=drawing.key, circle=DOUBLED_CIRCLE, label_ids=label_ids)
    client.submit([drawing, move])
    pushed(client, volume, Push(connection=biigle.connection()))
    assert [each["points"] for each in biigle.annotations] == [[*DOUBLED["points"], 160, 110]]


def test_a_verdicts_origin_does_not_depend_on_its_key(client, volume):
    region_id = imported(client, volume, "Point", [50, 60])
    own = verdict("accept", region_id=region_id)
    client.submit([own.model_copy(update={"key": "import-0123456789abcdef-1"})])
    assert [each.origin for each in client.verdicts(region_id)] == ["import", "review"]


def test_every_listed_format_can_be_exported_under_its_ending(client, http, volume):
    client.import_file(volume.id, "points", b"Name,Row,Column,Label\nframe-0001.jpg,5,5,Brisinga")
    listed = http.get("/export-formats").json()["items"]
    assert [each["format"] for each in listed] == list(Format)
    for each in listed:
        reply = http.get(f"/volumes/{volume.id}/export", params={"format": each["format"]})
        suffix = each["ending"].rpartition(".")[2]
        assert f"annotations-{volume.id}.{suffix}" in reply.headers["Content-Disposition"]
