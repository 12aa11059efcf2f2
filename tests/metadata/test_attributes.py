"""Metadata and attributes, into a volume and out of it."""

import json
import sqlite3
from contextlib import closing

import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from benthoscope.api.frames import FrameChange
from benthoscope.formats import files
from support.archives import archived, members
from support.metadata import workbook
from support.reports import member, report, sheet, table
from support.surveys import ingested, verdict

OWN = {"Site": "South", "note": "=1+1", "review": "poor", "temp": "-1.5"}


@pytest.fixture
def image(team, small_survey):
    """The first image of a volume, after two imports."""
    client = team.client
    volume = ingested(client, small_survey / "images").id
    name = next(client.images(volume)).filename
    header = ["File", "Time (UTC)", "Lat", "Lon", "Depth (ft)", "area_m2", "Site", "review"]
    row = [name, "2026-01-05 09:00", "54°07.404' N", "10.5678 W", -100, 4, "North", "poor"]
    client.import_file(volume, "dive.xlsx", workbook(Dive=[["Dive 7"], header, row]))
    second = f"filename,site,note,temp\n{name},South,=1+1,-1.5"
    assert client.import_file(volume, "more.csv", second.encode()).with_metadata == 1
    return next(client.images(volume))


def test_a_second_import_adds_to_the_first(team, image):
    assert image.attributes == OWN
    assert (image.latitude, image.longitude, image.depth_m) == (54.1234, -10.5678, 30.48)
    assert [each.attributes for each in team.client.images(image.volume_id)][1] == {}


def test_attributes_are_in_exports_and_archives(team, image, tmp_path):
    client = team.client
    for file_format in ("coco", "ifdo"):
        marked = files.parse(client.export(image.volume_id, file_format))
        assert marked.images[image.filename].attributes == OWN

    label = client.add_taxon(15)
    circle = {"x": 50, "y": 50, "r": 9}
    client.submit([verdict("accept", image_id=image.id, circle=circle, label_ids=[label.id])])
    client.change_frames(image.volume_id, FrameChange(image_ids=[image.id], fully_searched=True))
    events = sheet(report(client, image.volume_id, "dwca")[0], "event")
    assert json.loads(events[-1]["dynamicProperties"]) == OWN

    archive = members(archived(client, images=False))
    (name,) = (name for name in archive.namelist() if archive.read(name).startswith(b"SQLite"))
    with closing(sqlite3.connect(archive.extract(name, tmp_path))) as records:
        stored = records.execute("SELECT attributes FROM images WHERE id = ?", [image.id])
        assert json.loads(stored.fetchone()[0]) == OWN


def test_our_own_tables_of_images_come_back(team, image, small_survey):
    client = team.client
    tables = report(client, image.volume_id, "csv")[0]
    (row,) = (row for row in table(tables, "counts.csv") if row["filename"] == image.filename)
    assert (row["note"], row["temp"], row["attribute: review"]) == ("'=1+1", "-1.5", "poor")

    other = ingested(client, small_survey / "images").id
    fields = {"taken_at", "latitude", "longitude", "depth_m", "area_m2", "attributes"}
    client.import_file(other, "images.csv", member(tables, "images.csv"))
    # Its area is only the part that an image owns.
    expected = image.model_dump(include=fields)
    assert next(client.images(other)).model_dump(include=fields) == expected | {"area_m2": None}
    client.import_file(other, "counts.csv", member(tables, "counts.csv"))
    assert next(client.images(other)).model_dump(include=fields) == expected


def test_exif_values_are_checked_and_counted(client, tmp_path):
    for number, depth in enumerate((9999, -90.5, 9999)):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.WaterDepth] = float(depth)
        Image.new("RGB", (64, 64), (number * 50, 90, 90)).save(
            tmp_path / f"{number}.jpg", exif=exif
        )
    volume = ingested(client, tmp_path)
    assert [image.depth_m for image in client.images(volume.id)] == [None, 90.5, None]
    notes = client.volume(volume.id).task.notes
    assert "Left out the depth of 2 images as a fill value (9999, first in 0.jpg)" in notes


def test_the_values_of_a_biigle_report_are_checked():
    marked = files.parse(
        b"filename,label_name,shape_name,points,image_latitude,image_longitude,attributes\n"
        b'a.jpg,crab,Point,"[1,2]",0,0,"{""metadata"":{""gps_altitude"":-9999,""area"":3}}"\n'
    )
    assert marked.images["a.jpg"].metadata.model_dump(exclude_none=True) == {"area_m2": 3}
    assert len(marked.notes) == 2


@pytest.mark.browser
def test_the_app_shows_attributes_beside_the_image(app, client, small_survey):
    volume = ingested(client, small_survey / "images").id
    image = next(client.images(volume))
    client.import_file(volume, "m.csv", f"filename,substrate\n{image.filename},<b>mud".encode())
    page = app.open(f"/volumes/{volume}/images/{image.id}")
    expect(page.get_by_text("substrate <b>mud")).to_be_visible()
