"""Pulling from and pushing to a stand-in for SQUIDLE+."""

import io

import pytest
from PIL import Image

from benthoscope.api.exchange import Push
from benthoscope.errors import AmbiguousInputError, InvalidInputError
from support.browsing import Team
from support.surveys import pulled, pushed, verdict

BOX = [[-0.125, -0.1], [0.125, -0.1], [0.125, 0.1], [-0.125, 0.1]]


def test_a_pull_reads_every_page_and_places_polygons_by_their_offsets(client, squidle):
    squidle.draw(7001, 0.25, 0.5, 87, polygon=BOX)
    squidle.draw(7005, 0.5, 0.25, 88, data={"polygon": [*BOX[:3], BOX[0]]})
    squidle.draw(7005, 0.75, 0.75, 89)
    squidle.draw(7002, 0.5, 0.5, None)
    squidle.draw(7002, None, None, 89)
    squidle.faults["GET"] = [None, 502, 429]
    volume = pulled(client, squidle.connection())
    assert (volume.name, volume.image_count) == ("Lanterns · Survey", 5)
    assert [
        (a.filename, a.shape, a.outline or [a.x, a.y], a.labels)
        for a in client.annotations(volume.id)
    ] == [
        (
            "frame-0001.jpg",
            "rectangle",
            [56, 128, 168, 128, 168, 192, 56, 192],
            ["Sponges > Encrusting"],
        ),
        ("frame-0005.jpg", "polygon", [168, 48, 280, 48, 280, 112], ["Macroalgae > Encrusting"]),
        ("frame-0005.jpg", "point", [336, 240], ["Sea urchins"]),
    ]
    assert sum(len(image.label_ids) for image in client.image_labels(volume.id)) == 1
    assert "Of another scheme" not in [label.name for label in client.labels()]
    assert not [r for r in squidle.storage.requests if "x-auth-token" in r.headers]


def test_a_namesake_that_joins_the_collection_takes_no_other_images_place(client, squidle):
    squidle.draw(7002, 0.5, 0.5, 89)
    pulled(client, squidle.connection())
    squidle.rows["media"].insert(0, squidle.rows["media"][4] | {"id": 7000, "key": "frame-0002"})
    squidle.draw(7000, 0.25, 0.25, 89)
    volume = pulled(client, squidle.connection())
    assert [a.filename for a in client.annotations(volume.id)] == [
        "frame-0002.jpg",
        "7000/frame-0002.jpg",
    ]


def test_one_of_several_sets_must_be_chosen(client, squidle):
    squidle.add_set(600, "Second opinion")
    with pytest.raises(InvalidInputError, match=r"500 \(Survey\), 600"):
        client.pull(squidle.connection())
    assert pulled(client, squidle.connection(annotation_set_id=600)).image_count == 5


@pytest.mark.long
def test_a_push_through_faults_makes_one_set_of_suggestions(client, squidle):
    theirs = squidle.draw(7001, 0.75, 0.75, 87)
    volume = pulled(client, squidle.connection())
    (known,), image = client.annotations(volume.id), next(client.images(volume.id))
    urchin = [client.label("Sea urchins").id]
    circles = ({"x": x, "y": 80, "r": 32} for x in (56, 112, 224))
    client.submit(
        [verdict("accept", region_id=known.region_id, label_ids=urchin)]
        + [verdict("accept", image_id=image.id, circle=c, label_ids=urchin) for c in circles]
    )
    squidle.faults["POST"] = [
        "502 after write",
        429,
        "timeout after write",
        500,
        None,
        None,
        "502 after write",
    ]
    for _ in range(2):
        pushed(client, volume, Push(connection=squidle.connection()))
    assert squidle.faults["POST"] == []
    assert len(squidle.rows["annotation_set"]) == 2
    *new, relabelled = (suggestion["point"] for suggestion in squidle.suggestions())
    assert (relabelled, len(squidle.points)) == (theirs, 4)
    assert [(point["x"], point["y"]) for point in new] == [(0.125, 0.25), (0.25, 0.25), (0.5, 0.25)]
    assert max(dy for _, dy in new[0]["polygon"]) == pytest.approx(0.1)
    # Our own suggestions are not in their set, which must not look like a deletion.
    pulled(client, squidle.connection())
    assert len(list(client.annotations(volume.id))) == 4


def test_a_pull_takes_no_sample_point_for_an_animal(server, squidle):
    client = Team(server).client
    squidle.draw(7001, 0.25, 0.5, 89)
    earlier = squidle.draw(7001, 0.5, 0.5, 89)
    assert len(list(client.annotations(pulled(client, squidle.connection()).id))) == 2

    earlier["is_targeted"] = False
    squidle.draw(7002, 0.5, 0.5, 87, is_targeted=False)
    squidle.draw(7003, 0.5, 0.5, 87, is_targeted=None)
    squidle.draw(7004, 0.5, 0.5, 87, is_targeted=None, polygon=BOX)
    squidle.draw(7005, None, None, 88, is_targeted=False)
    volume = pulled(client, squidle.connection())
    assert [(a.filename, a.x) for a in client.annotations(volume.id)] == [
        ("frame-0001.jpg", 112),
        ("frame-0004.jpg", 224),
    ]
    notes = " | ".join(volume.task.notes)
    assert "Added 2 sample points" in notes
    assert "Left out 1 points of which the server does not say" in notes
    assert sum(len(image.label_ids) for image in client.image_labels(volume.id)) == 1


def test_a_push_makes_targeted_points_beside_the_sample_points(server, squidle):
    client = Team(server).client
    squidle.draw(7001, 0.25, 0.25, 89, is_targeted=False)
    volume = pulled(client, squidle.connection())
    image, urchin = next(client.images(volume.id)), [client.label("Sea urchins").id]
    circles = ({"x": x, "y": 80, "r": 20} for x in (112, 224))
    client.submit(
        [verdict("accept", image_id=image.id, circle=c, label_ids=urchin) for c in circles]
    )
    pushed(client, volume, Push(connection=squidle.connection()))
    assert [point["is_targeted"] for point in squidle.points.values()] == [False, True, True]
    assert sum(r.path == "/api/media/7001/annotations/500" for r in squidle.requests) == 1


def test_an_export_that_does_not_tell_sample_points_from_animals_is_asked_about(server, squidle):
    client = Team(server).client
    volume = pulled(client, squidle.connection())

    def imported(column, first, second, **more):
        table = (
            f"label.name,point.x,point.y,point.media.key,{column}\n"
            f"Urchin,0.25,0.5,frame-0001,{first}\nSand,0.5,0.5,frame-0002,{second}\n"
        )
        return client.import_file(volume.id, "export.csv", table.encode(), **more)

    with pytest.raises(AmbiguousInputError, match=r"point\.is_targeted"):
        imported("comment", "", "")
    assert imported("comment", "", "", answers={"points": "samples"}).sample_points.added == 2
    stated = imported("point.is_targeted", "False", "False", answers={"points": "animals"})
    assert stated.sample_points.known == 2
    with pytest.raises(InvalidInputError, match=r"line 3.*not True or False"):
        imported("point.is_targeted", "True", "maybe")
    assert list(client.annotations(volume.id)) == []
    assert imported("point.is_targeted", "TRUE", "FALSE").sample_points.known == 1
    assert [a.labels for a in client.annotations(volume.id)] == [["Urchin"]]
    assert imported("comment", "", "", answers={"points": "animals"}).added == 1


def test_places_are_those_of_the_upright_image_both_ways(server, squidle, image_files):
    """The stored image is 448 x 320 px, and is shown a quarter turn clockwise."""
    exif, turned = Image.Exif(), io.BytesIO()
    exif[274] = 6
    Image.open(io.BytesIO(image_files["frame-0001.jpg"])).save(turned, "JPEG", exif=exif)
    image_files["frame-0001.jpg"] = turned.getvalue()
    client, push = Team(server).client, Push(connection=squidle.connection())
    squidle.draw(7001, 0.25, 0.125, 89)
    volume = pulled(client, squidle.connection())
    (theirs,) = client.annotations(volume.id)
    assert (theirs.x, theirs.y) == (56, 240)

    image, urchin = next(client.images(volume.id)), [client.label("Sea urchins").id]
    circle = {"x": 336, "y": 80, "r": 32}
    client.submit([verdict("accept", image_id=image.id, circle=circle, label_ids=urchin)])
    pushed(client, volume, push)
    ours = squidle.suggestions()[0]["point"]
    assert (ours["x"], ours["y"]) == (0.75, 0.75)
    assert max(dx for dx, _ in ours["polygon"]) == pytest.approx(32 / 320)
    assert pushed(client, volume, push).notes[0].endswith("0 given a label, 1 there already")

    export = (
        b"label.name,point.x,point.y,point.is_targeted,point.media.key\neel,0.5,0.25,1,frame-0001"
    )
    client.import_file(volume.id, "export.csv", export)
    assert [(a.x, a.y) for a in client.annotations(volume.id)] == [(56, 240), (336, 80), (112, 160)]
