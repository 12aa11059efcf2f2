"""What a test set holds, and that nothing later changes it."""

import numpy as np
import pytest

from benthoscope.api import test_sets as api
from benthoscope.api.client import Client
from benthoscope.api.ecology import AuditMark, Marking
from benthoscope.api.frames import FrameChange
from benthoscope.api.labels import LabelChange
from benthoscope.ecology.parts import shape_of
from benthoscope.errors import ConflictError, InvalidInputError, NotFoundError
from benthoscope.images.decoding import encode_jpeg
from support.archives import archived, rewritten
from support.processes import run
from support.scenes.frames import measured
from support.scenes.strip import FRAMES, HEIGHT, STEP, Strip, name_of, seen_in, write_strip
from support.surveys import verdict


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_strip(tmp_path_factory.mktemp("strip"))


@pytest.fixture
def strip(server, folder):
    return Strip(server, folder)


def truth(client, test_set):
    names = {label.id: label.name for label in client.labels()}
    return {
        image.filename: sorted(
            (*each.geometry.points[:2], *(names[key] for key in each.label_ids))
            for each in image.animals
        )
        for image in client.test_images(test_set.id)
    }


def test_annotations_are_frozen_and_only_the_label_tree_reaches_them(strip, http):
    client, volume_id = strip.client, strip.volume_id
    http.headers["Benthoscope-Project"] = str(strip.project_id)
    unmeasured = http.post(
        f"/volumes/{volume_id}/test-sets", json={"name": "a", "source": "searched"}
    )
    assert "must be measured first" in unmeasured.json()["error"]["message"]

    # A zone hides each frame's first animal, and one frame is known not to be searched.
    zone = {"left": 0, "top": 0, "right": 0.15, "bottom": 1}
    http.post(f"/volumes/{volume_id}/zones", json=zone).raise_for_status()
    client.change_frames(volume_id, FrameChange(image_ids=[strip.ids[0]], review_withdrawn=True))
    before = (
        measured(client, volume_id),
        client.summary(volume_id),
        [*client.annotations(volume_id)],
    )
    frozen = client.create_test_set(volume_id, api.NewTestSet(name="All", source="searched"))
    after = [*client.counts(volume_id)], client.summary(volume_id), [*client.annotations(volume_id)]
    assert after == before
    expected = {name_of(n): seen_in(n)[1:] for n in range(1, FRAMES)}
    assert truth(client, frozen) == expected
    ignored = [[each.points[0] for each in i.ignored] for i in client.test_images(frozen.id)]
    assert all({*map(round, own)} == {30} for own in ignored)
    assert (frozen.images, frozen.animals, frozen.kept_out) == (11, 44, FRAMES)
    with pytest.raises(ConflictError, match="called all already"):
        strip.freeze(3, name="all")

    wrong = next(each for each in before[2] if each.filename == name_of(5) and each.x > 100)
    drawn = {"image_id": strip.ids[5], "circle": {"x": 200, "y": 225, "r": 9}}
    client.submit([verdict("accept", **drawn), verdict("reject", region_id=wrong.region_id)])
    assert client.region(wrong.region_id).status == "rejected"
    client.change_frames(volume_id, FrameChange(image_ids=[strip.ids[6]], unusable=True))
    with pytest.raises(ConflictError, match="in the test set All"):
        client.delete_image(strip.ids[5])
    assert truth(client, frozen) == expected
    with pytest.raises(ConflictError, match=r"unusable: 06\.jpg"):
        strip.freeze(6)

    crab, animal = client.label("crab"), client.label("animal")
    client.change_label(crab.id, LabelChange(parent_id=animal.id))
    client.delete_label(crab.id, allow_loss=100)
    client.delete_label(client.label("sea star").id, allow_loss=100)
    tallies = [(each.name, each.animals) for each in client.test_set(frozen.id).labels]
    assert tallies == [("No label", 22), ("animal", 22)]

    client.delete_volume(volume_id)
    assert not [*client.test_sets()]


def test_an_audit_gives_its_marks_in_the_parts_that_were_searched(strip):
    client, volume_id = strip.client, strip.volume_id
    measured(client, volume_id)
    new = api.NewTestSet(name="audit", source="audit")
    audit = client.create_audit(volume_id, FRAMES)
    with pytest.raises(ConflictError, match="is done yet"):
        client.create_test_set(volume_id, new)
    # It owns what lies beyond x = 200: the animals at 210 and at 270. The second is not marked.
    unit = next(each for each in client.audit_units(audit.id) if each.filename == name_of(4))
    *_, (x, y, _), (_, _, _) = animals = seen_in(4)
    clicks = (x + 2, y), (300, 220), animals[0][:2]
    marks = [AuditMark(x=x, y=y, r=20) for x, y in clicks]
    client.mark_unit(audit.id, unit.id, Marking(marks=marks, revision=0, is_done=True))
    frozen = client.create_test_set(volume_id, new)
    (image,) = client.test_images(frozen.id)
    # The first takes its annotation's circle and label. The second has no known size.
    assert [each.geometry.points for each in image.animals] == [[x, y, 12], [300, 220]]
    assert truth(client, frozen) == {name_of(4): [animals[-2], (300, 220)]}
    assert sorted(each.points[0] for each in image.ignored) == [each[0] for each in animals[:3]]
    assert shape_of(image.area).area == pytest.approx(STEP * HEIGHT, rel=0.01)


def test_one_audited_tile_is_frozen_alone_and_an_unsure_region_is_ignored(client):
    volume = client.create_volume("wide")
    pixels = np.random.default_rng(0).integers(60, 200, (64, 2400, 3), np.uint8)
    image = client.upload_image(volume.id, "wide.jpg", encode_jpeg(pixels)).image
    measured(client, volume.id)
    audit = client.create_audit(volume.id, 2)
    unit = next(each for each in client.audit_units(audit.id) if each.tile.left)
    unsure = verdict("accept", image_id=image.id, circle={"x": 2000, "y": 30, "r": 9})
    client.submit([verdict("unsure", region_id=client.submit([unsure])[0].region_id)])
    box = {"shape": "rectangle", "points": [2290, 20, 2310, 20, 2310, 40, 2290, 40]}
    marks = [AuditMark(x=2300, y=30, r=10, geometry=box)]
    client.mark_unit(audit.id, unit.id, Marking(marks=marks, revision=0, is_done=True))
    frozen = client.create_test_set(volume.id, api.NewTestSet(name="tile", source="audit"))
    (truth,) = client.test_images(frozen.id)
    client.delete_test_set(frozen.id)
    assert shape_of(truth.area).bounds == (unit.tile.left, 0, 2400, 64)
    assert [each.geometry.points for each in truth.animals] == [box["points"]]
    assert [each.points for each in truth.ignored] == [[2000, 30, 9]]


@pytest.mark.long
def test_archives_carry_a_test_set_and_never_delete_or_revive_one(strip, server, tmp_path):
    client, frozen = strip.client, strip.freeze(2, 9)
    expected, archive = truth(client, frozen), archived(client)
    client.delete_test_set(frozen.id)
    client.restore(archive)
    assert not [*client.test_sets()]

    client.delete_volume(strip.volume_id)
    with Client(server.url, server.token, client.create_project("Ashore").id) as ashore:
        damage = """UPDATE test_images SET ignored = '[{"shape": "circle", "points": [1]}]'"""
        with pytest.raises(InvalidInputError, match="damaged"):
            ashore.restore(rewritten(archive, tmp_path, damage))
        ashore.restore(archive)
        ashore.restore(
            rewritten(archive, tmp_path, "DELETE FROM test_images; DELETE FROM test_sets")
        )
        (restored,) = ashore.test_sets()
        assert (truth(ashore, restored), restored.kept_out) == (expected, 10)

        other = "UPDATE test_sets SET key = 'another', name = 'from the ship'"
        notes = ashore.restore(rewritten(archive, tmp_path, other)).notes
        assert any("added 1 test set" in note for note in notes)
        assert [truth(ashore, each) for each in ashore.test_sets()] == [expected, expected]


def test_the_preview_names_the_labels_that_the_images_lack(strip):
    eel = {"circle": {"x": 200, "y": 225, "r": 9}, "label_ids": [strip.client.label("eel").id]}
    strip.client.submit([verdict("accept", image_id=strip.ids[11], **eel)])
    choice = api.TestImageChoice(source="chosen", image_ids=strip.ids[:1])
    assert strip.client.preview_test_set(strip.volume_id, choice).notes[-1].endswith(": eel")


@pytest.mark.long
def test_the_commands_make_list_and_delete_one(strip, server):
    def command(*arguments):
        own = {"token": server.token, "project": strip.project_id}
        return run("test-set", *arguments, "--server", server.url, **own)

    made = command("create", strip.volume_id, "Two", "--image", "00.jpg", "--image", "01.jpg")
    assert "10 animals in 2 images. Images kept out of training: 4" in made.stderr
    assert "Annotations left to learn from in this volume: 40" in made.stderr
    row = command("list").stdout.split()
    assert row[:2] + row[-4:] == [made.stdout.strip(), "Two", "chosen", "2", "10", "4"]
    command("delete", "two", "--yes")
    with pytest.raises(NotFoundError):
        strip.client.test_set(int(row[0]))
