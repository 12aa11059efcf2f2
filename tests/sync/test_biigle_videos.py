"""Pulling from and pushing to a stand-in for a BIIGLE volume of videos."""

import pytest

from benthoscope.api.exchange import Push
from benthoscope.api.frames import FrameRules
from support.filmed import sightings_of, with_clip
from support.scenes.videos import write_clip
from support.stand_ins.biigle import SHAPES, BiigleVideos
from support.surveys import pulled, pushed, verdict

LASER = {"id": 9, "name": "Laser Point"}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Nine seconds at ten frames a second."""
    return write_clip(tmp_path_factory.mktemp("clip") / "dive.mp4", range(90))


@pytest.fixture
def biigle(clip):
    with BiigleVideos({"dive.mp4": clip.read_bytes()}, duration=9) as stand_in:
        yield stand_in


def there(biigle):
    """Return each annotation's key frames as whole seconds and how far across, with its gaps."""
    return sorted(
        [
            time and (int(time), points[0])
            for time, points in zip(a["frames"], a["points"], strict=True)
        ]
        for a in biigle.annotations
    )


def unlinked_clip(client, clip):
    """Return a volume in which drawings are one animal only if they are joined."""
    volume = with_clip(client, clip)
    client.set_frame_rules(volume.id, FrameRules(checks_overlap=False))
    return volume


def drawn(client, volume, *sightings, track=()):
    """Draw a sea star at each second and place, as one track, and return the regions' ids."""
    images = {image.video_time_s: image.id for image in client.images(volume.id)}
    label_ids = [client.label("sea star").id]
    verdicts = client.submit(
        [
            verdict(
                "accept", image_id=images[s], circle={"x": x, "y": 30, "r": 9}, label_ids=label_ids
            )
            for s, x in sightings
        ]
    )
    ids = [each.region_id for each in verdicts]
    if len(whole := [*track, *ids]) > 1:
        client.join_tracks(whole)
    return ids


def push(client, volume, biigle, *post_faults, **options):
    """Push, check that nothing is left to send, and return the notes."""
    request = Push(connection=biigle.connection(), **options)
    biigle.faults["POST"] = list(post_faults)
    notes = pushed(client, volume, request).notes
    plan = client.plan_push(volume.id, request)
    assert (plan.new, plan.relabelled, plan.moved) == (0, 0, 0)
    return " ".join(notes)


def test_a_pull_brings_videos_and_tracks_and_follows_what_changes_there(client, biigle):
    star = biigle.follow(71, "Circle", {1.25: [30, 30, 9], None: [], 3.3: [60, 30, 9]}, 2, 3)
    gone = biigle.follow(71, "Point", {3.3: [150, 20]}, 2)
    for x in (50, 100):
        biigle.follow(71, "Point", {5.5: [x, 40]}, LASER)
    biigle.follow(71, "WholeFrame", {5.5: []}, 1)
    biigle.images[72], biigle.files["new.mp4"] = "new.mp4", b""
    biigle.unprocessed.add(72)
    volume = pulled(client, biigle.connection())
    assert sightings_of(client, volume) == [[(1.2, 30), (3.3, 60)], [(3.3, 150)]]
    assert [f.reason for f in client.skipped_files(volume.id)] == [
        "BIIGLE has not processed it yet"
    ]
    assert "0 annotations sent" in push(client, volume, biigle, everything=True)

    star.update(frames=[1.25, 7.7], points=[[35, 30, 9], [90, 30, 9]])
    biigle.annotations.remove(gone)
    biigle.sessions.append({"ends_at": "2999-01-01 00:00:00"})
    biigle.requests.clear()
    pulled(client, biigle.connection())
    assert sightings_of(client, volume) == [[(1.2, 35), (7.7, 90)], [(3.3, 150)]]
    assert not [request for request in biigle.requests if request.path.endswith("71/file")]

    biigle.sessions.clear()
    star.update(frames=[1.25], points=[[35, 30, 9]])
    biigle.follow(71, "Circle", {7.7: [90, 30, 9]}, 2)
    pulled(client, biigle.connection())
    assert sightings_of(client, volume) == [[(1.2, 35)], [(7.7, 90)]]


def test_a_track_that_grows_splits_and_joins_never_doubles_though_answers_are_lost(
    client, biigle, clip
):
    volume = unlinked_clip(client, clip)
    ids = drawn(client, volume, (0, 20), (1, 40))
    push(client, volume, biigle, "502 after write")
    assert there(biigle) == [[(0, 20), (1, 40)]]
    ids += drawn(client, volume, (2, 60), (8, 160), track=ids)
    push(client, volume, biigle)
    assert there(biigle) == [[(0, 20), (1, 40), (2, 60), None, (8, 160)]]
    client.split_track([ids[1], ids[3]])
    push(client, volume, biigle, "write after 504")
    assert there(biigle) == [[(0, 20), (2, 60)], [(1, 40), None, (8, 160)]]
    client.join_tracks(ids)
    push(client, volume, biigle, "502 after write")
    assert there(biigle) == [[(0, 20), (1, 40), (2, 60), None, (8, 160)]]
    before = sightings_of(client, volume)
    echo = pulled(client, biigle.connection())
    assert (echo.id, sightings_of(client, volume)) == (volume.id, before)


def test_what_was_drawn_changed_or_deleted_there_stays_so(client, biigle, clip):
    volume = unlinked_clip(client, clip)
    biigle.follow(71, "Point", {0.5: [31, 32]}, 2)
    drawn(client, volume, (0, 20), (1, 40))
    edited = drawn(client, volume, (3, 170), (4, 150))
    deleted = drawn(client, volume, (6, 70))
    assert "2 annotations sent" in push(client, volume, biigle)
    _, first, second = biigle.annotations
    assert first["shape_id"] == SHAPES["Circle"]
    first["points"][0] = [171, 30, 9]
    biigle.annotations.remove(second)
    before = there(biigle)
    drawn(client, volume, (7, 75), track=deleted)
    client.split_track(edited[1:])
    notes = push(client, volume, biigle)
    assert there(biigle) == before
    assert "1 track that you have split off" in notes
    assert "1 track that had been sent or pulled before" in notes


def test_nothing_is_sent_to_a_video_of_another_length(client, biigle, clip):
    volume, biigle.duration = with_clip(client, clip), 60
    drawn(client, volume, (0, 20))
    assert "9.0 s long here, and 60.0 s there" in push(client, volume, biigle)
    assert not biigle.annotations
