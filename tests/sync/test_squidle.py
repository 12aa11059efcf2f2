"""Pulling from and pushing to a stand-in for SQUIDLE+."""

import pytest

from benthoscope.api.exchange import Push
from benthoscope.errors import InvalidInputError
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
