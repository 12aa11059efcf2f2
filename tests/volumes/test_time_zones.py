"""A clock's reading is never passed off as UTC."""

import csv
import io
import json

import pytest

from benthoscope.errors import InvalidInputError
from support.reports import report, table
from support.scenes.cameras import photo
from support.scenes.twins import write_video
from support.surveys import ingested, pulled, verdict


@pytest.fixture
def volume(client):
    made = client.create_volume("clocks")
    client.upload_image(made.id, "local.jpg", photo(90, gps_time=(9, 0, 3)))
    client.upload_image(made.id, "zoned.jpg", photo(100, offset="+02:00"))
    return made.id


def utc_times(client, volume_id):
    return {i.filename: i.utc_time and f"{i.utc_time:%d %H:%M}" for i in client.images(volume_id)}


def test_a_stated_zone_holds_only_for_times_without_one(client, volume):
    assert utc_times(client, volume) == {"local.jpg": None, "zoned.jpg": "05 17:00"}
    asked = client.time_zone(volume)
    assert (asked.name, asked.unknown) == (None, 1)
    assert (asked.example.shown, asked.example.gps_offset) == ("2026-01-05 19:00:00", "UTC+10:00")

    client.set_time_zone(volume, "-10")
    assert utc_times(client, volume) == {"local.jpg": "06 05:00", "zoned.jpg": "05 17:00"}
    stated = client.set_time_zone(volume, "australia/brisbane")
    assert (stated.name, stated.unknown) == ("Australia/Brisbane", 0)
    assert utc_times(client, volume) == {"local.jpg": "05 09:00", "zoned.jpg": "05 17:00"}
    with pytest.raises(InvalidInputError, match="is not a time zone"):
        client.set_time_zone(volume, "EST")
    assert client.time_zone(volume) == stated
    assert client.set_time_zone(volume, None) == asked


def test_the_zone_holds_for_later_images_and_tables(client, volume):
    client.set_time_zone(volume, "+10:00")
    client.upload_image(volume, "later.jpg", photo(110))
    rows = "filename,taken_at\nlocal.jpg,2026-01-07 08:00Z\nzoned.jpg,2026-01-07 08:00\n"
    imported = client.import_file(volume, "times.csv", rows.encode())
    assert any("UTC+10:00" in note for note in imported.notes)
    expected = {"local.jpg": "07 08:00", "zoned.jpg": "06 22:00", "later.jpg": "05 09:00"}
    assert utc_times(client, volume) == expected
    client.set_time_zone(volume, "UTC")
    assert utc_times(client, volume) == expected | {
        "zoned.jpg": "07 08:00",
        "later.jpg": "05 19:00",
    }


def test_exports_hold_back_a_time_without_a_zone(client, volume):
    mark = {"circle": {"x": 20, "y": 20, "r": 5}, "label_ids": [client.label("sea star").id]}
    client.submit([verdict("accept", image_id=i.id, **mark) for i in client.images(volume)])

    def exported():
        notes = client.export_to(ifdo := io.BytesIO(), volume, "ifdo")
        notes += client.export_to(fathomnet := io.BytesIO(), volume, "fathomnet")
        items = json.loads(ifdo.getvalue())["image-set-items"].values()
        rows = csv.DictReader(io.StringIO(fathomnet.getvalue().decode()))
        counts = table(report(client, volume, "csv")[0], "counts.csv")
        return (
            [item.get("image-datetime", "")[11:16] for item in items],
            [row["timestamp"][11:] for row in rows],
            {row["filename"]: row["taken_at"][11:] for row in counts}["local.jpg"],
            sum("the zone is not known" in note for note in notes),
        )

    assert exported() == (["", "17:00"], ["", "17:00:00Z"], "19:00:00", 2)
    client.set_time_zone(volume, "+10:00")
    assert exported() == (["09:00", "17:00"], ["09:00:00Z", "17:00:00Z"], "09:00:00+00:00", 0)


def test_the_times_of_an_ifdo_file_are_in_utc(client, volume):
    items = {"local.jpg": {"image-datetime": "2026-01-05 09:00:00.000000"}}
    document = {"image-set-header": {}, "image-set-items": items}
    client.import_file(volume, "ifdo.json", json.dumps(document).encode())
    assert client.set_time_zone(volume, "+05:00").example is None
    assert utc_times(client, volume)["local.jpg"] == "05 09:00"


def test_only_a_name_says_that_a_video_began_in_utc(client, tmp_path):
    write_video(tmp_path / "camera.mp4", 1, creation_time="2026-01-05T19:00:00Z")
    write_video(tmp_path / "rov_20260105T090000Z.mp4", 2)
    volume = ingested(client, tmp_path, 5)
    assert [*utc_times(client, volume.id).values()] == [None, "05 09:00"]
    client.set_time_zone(volume.id, "+10:00")
    assert [*utc_times(client, volume.id).values()] == ["05 09:00", "05 09:00"]


def test_biigle_does_not_know_the_zone_of_its_times(client, biigle):
    volume = pulled(client, biigle.connection())
    assert client.time_zone(volume.id).unknown == volume.image_count
