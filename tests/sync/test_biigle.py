"""Pulling from and pushing to a stand-in for BIIGLE."""

import base64

import numpy as np
import pytest

from benthoscope.api.exchange import Push
from benthoscope.errors import BenthoscopeError, InvalidInputError, RemoteError
from benthoscope.images.decoding import decode
from support.processes import eventually, run
from support.stand_ins.base import file_host
from support.stand_ins.biigle import EMAIL, TOKEN
from support.surveys import ingested, pulled, pushed, verdict


def accept_many(client, volume, count, label="sea star"):
    image, label_ids = next(client.images(volume.id)), [client.label(label).id]
    circles = ({"x": 10 + 20 * (n % 20), "y": 10 + 20 * (n // 20), "r": 6} for n in range(count))
    return client.submit(
        [verdict("accept", image_id=image.id, circle=c, label_ids=label_ids) for c in circles]
    )


def places(biigle):
    return [(a["image_id"], *a["points"]) for a in biigle.annotations]


def test_a_pull_brings_images_metadata_labels_and_annotations(client, http, biigle):
    biigle.draw(71, "Rectangle", [100, 100, 140, 120, 130, 140, 90, 120], 2, 3)
    biigle.draw(72, "Point", [30, 40], 2)
    pixels = np.tile(decode(biigle.files["frame-0003.jpg"]), (2, 3, 1))[:513, :1025]
    biigle.tile(73, pixels)
    biigle.images[75], biigle.files["../a/b.jpg"] = "../a/b.jpg", biigle.files["frame-0005.jpg"]
    biigle.faults["GET"] = [None, None, 500, 429, 503]
    with file_host({"2.jpg": biigle.files["frame-0002.jpg"]}) as storage:
        biigle.redirects = {72: f"{storage.url}/2.jpg?signature=x", 74: f"{storage.url}/gone.jpg"}
        volume = pulled(client, biigle.connection())
    assert storage.requests
    assert not [r for r in storage.requests if "authorization" in r.headers]

    images = {image.filename: image for image in client.images(volume.id)}
    assert (volume.name, sorted(images)) == (
        "Dive 12",
        ["a/b.jpg", *(f"frame-000{n}.jpg" for n in (1, 2, 3))],
    )
    assert [(f.filename, "404" in f.reason) for f in client.skipped_files(volume.id)] == [
        ("frame-0004.jpg", True)
    ]
    first = images["frame-0001.jpg"]
    assert (first.latitude, first.depth_m, first.altitude_m, first.area_m2) == (
        48.9,
        4120,
        2.5,
        3.1,
    )
    joined = decode(http.get(f"/images/{images['frame-0003.jpg'].id}/file").content)
    assert np.abs(joined.astype(int) - pixels).mean() < 2
    assert [
        (a.shape, [n.lower() for n in a.labels], a.authors[0].name)
        for a in client.annotations(volume.id)
    ] == [
        ("rectangle", ["sea star", "holothuroidea"], "User Three"),
        ("point", ["sea star"], "User Three"),
    ]
    assert client.label("Holothuroidea").parent_id == client.label("Fauna").id


def test_a_second_pull_follows_changes(client, biigle):
    moved, renamed, deleted = (biigle.draw(71, "Circle", [x, 50, 20], 2) for x in (50, 150, 250))
    volume = pulled(client, biigle.connection())
    moved["points"], renamed["labels"][0]["label_id"] = [60, 150, 30], 3
    biigle.annotations.remove(deleted)
    biigle.requests.clear()
    assert pulled(client, biigle.connection()).id == volume.id
    assert [(a.x, a.y, a.labels[0].lower()) for a in client.annotations(volume.id)] == [
        (60, 150, "sea star"),
        (150, 50, "holothuroidea"),
    ]
    assert not [request for request in biigle.requests if request.path.endswith("/file")]
    plan = client.plan_push(volume.id, Push(connection=biigle.connection(), everything=True))
    assert (plan.new, plan.relabelled, plan.already_there) == (0, 0, 2)
    # An older server lists them image by image, and a session may then hide some.
    del biigle.routes["GET /api/v1/volumes/12/annotations"]
    biigle.annotations.remove(moved)
    biigle.draw(72, "Point", [9, 9], 2)
    assert [a.x for a in client.annotations(pulled(client, biigle.connection()).id)] == [60, 150, 9]


def test_an_animal_that_is_a_point_or_is_redrawn_there_stays_one(client, biigle, small_survey):
    volume, request = (
        ingested(client, small_survey / "images"),
        Push(connection=biigle.connection()),
    )
    accept_many(client, volume, 2)
    biigle.draw(71, "Point", [11, 10], 2)
    first, _ = client.annotations(volume.id)
    client.submit(
        [
            verdict(
                "accept",
                region_id=first.region_id,
                label_ids=[client.label("sea star").id],
                circle={"x": 10, "y": 10, "r": 25},
            )
        ]
    )
    assert "1 annotation sent" in pushed(client, volume, request).notes[0]
    biigle.annotations.pop()
    biigle.draw(71, "Rectangle", [23, 3, 37, 3, 37, 17, 23, 17], 2)
    pulled(client, biigle.connection())
    assert [(a.x, a.r) for a in client.annotations(volume.id)] == [(10, 25), (30, 6)]


@pytest.mark.long
def test_a_push_through_faults_doubles_nothing(client, biigle, small_survey):
    volume = ingested(client, small_survey / "images")
    accept_many(client, volume, 310)
    biigle.faults["POST"] = [429, 500, "timeout after write", "502 after write", "write after 504"]
    request = Push(connection=biigle.connection())
    assert client.plan_push(volume.id, request).new == 310
    assert biigle.annotations == []
    assert "310 annotations sent" in pushed(client, volume, request).notes[0]
    assert "310 there already" in pushed(client, volume, request).notes[0]
    assert len(places(biigle)) == len(set(places(biigle))) == 310


@pytest.mark.long
def test_a_cancelled_push_goes_on_without_doubling(client, biigle, small_survey):
    volume = ingested(client, small_survey / "images")
    accept_many(client, volume, 150)
    biigle.faults["POST"] = ["timeout after write"]
    task = client.push(volume.id, Push(connection=biigle.connection()))
    eventually(lambda: biigle.annotations)
    client.cancel(task.id)
    pushed(client, volume, Push(connection=biigle.connection()))
    assert len(places(biigle)) == len(set(places(biigle))) == 150


def test_later_changes_on_either_side_are_not_doubled_or_undone(client, biigle, small_survey):
    volume, request = (
        ingested(client, small_survey / "images"),
        Push(connection=biigle.connection()),
    )
    moved, renamed, _ = accept_many(client, volume, 3)
    pushed(client, volume, request)
    biigle.annotations.pop()
    client.submit(
        [
            verdict(
                "accept",
                region_id=moved.region_id,
                label_ids=moved.label_ids,
                circle={"x": 200, "y": 200, "r": 40},
            ),
            verdict(
                "accept", region_id=renamed.region_id, label_ids=[client.label("Holothuroidea").id]
            ),
        ]
    )
    assert "1 annotation that had been sent" in pushed(client, volume, request).notes[1]
    assert [[each["label_id"] for each in a["labels"]] for a in biigle.annotations] == [[2], [2, 3]]
    assert pulled(client, biigle.connection()).id == volume.id
    assert [a.x for a in client.annotations(volume.id)] == [200, 30, 50]


def test_a_push_asks_for_labels_and_keeps_machines_out(
    client, server, biigle, small_survey, monkeypatch
):
    volume = ingested(client, small_survey / "images")
    accept_many(client, volume, 2, "blob")
    client.import_file(
        volume.id, "guess.csv", b"filename,x,y,r,label\nframe-0002.jpg,9,9,9,sea star"
    )
    with pytest.raises(InvalidInputError, match=r"Map these labels.*blob"):
        client.push(volume.id, Push(connection=biigle.connection()))
    monkeypatch.setenv("BIIGLE_API_EMAIL", EMAIL)
    monkeypatch.setenv("BIIGLE_API_TOKEN", TOKEN)
    command = "push", "biigle", volume.id, "--to", 12, "--url", biigle.url, "--data", server.data
    declined = run(*command, typed="holo\nholothuroidea\nn\n")
    assert "3 Fauna > Holothuroidea" in declined.stderr
    assert "Left out 1 annotation that no person has accepted" in declined.stderr
    assert (declined.returncode, biigle.annotations) == (1, [])
    assert run(*command, typed="3\ny\n").returncode == 0
    assert [a["labels"][0]["label_id"] for a in biigle.annotations] == [3, 3]


def test_the_token_is_never_shown_or_kept_readable(client, server, biigle, small_survey):
    with pytest.raises(RemoteError, match="Check the token"):
        client.pull(biigle.connection(token="wrong"))
    volume = ingested(client, small_survey / "images")
    accept_many(client, volume, 1)
    # The stand-in's errors repeat the request's headers.
    biigle.faults["POST"] = [403]
    task = client.push(volume.id, Push(connection=biigle.connection()))
    with pytest.raises(BenthoscopeError, match=r"403.*\[token\]"):
        client.wait(task.id)
    kept = b"".join(path.read_bytes() for path in server.data.iterdir() if path.is_file())
    for secret in (TOKEN.encode(), base64.b64encode(f"{EMAIL}:{TOKEN}".encode())):
        assert secret not in kept + client.volume(volume.id).model_dump_json().encode()
    client.wait(client.retry(task.id).id)
    assert len(biigle.annotations) == 1


def test_only_allowed_private_hosts_are_reached(client, biigle):
    """The test server allows 127.0.0.1, and so not the same machine under another name."""
    with file_host({"1.jpg": biigle.files["frame-0001.jpg"]}) as inner:
        hidden = inner.url.replace("127.0.0.1", "localhost")
        for url, cause in (
            (hidden, "only over https"),
            (hidden.replace("http", "https"), "not a public"),
        ):
            with pytest.raises(BenthoscopeError, match=cause):
                client.pull(biigle.connection(url=url))
        biigle.redirects[71] = f"{hidden}/1.jpg"
        (skipped,) = client.skipped_files(pulled(client, biigle.connection()).id)
    assert "not a public address" in skipped.reason
    assert inner.requests == []
