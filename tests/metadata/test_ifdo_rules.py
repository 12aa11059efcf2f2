"""Older iFDO files, and what BIIGLE asks of the ones that we write."""

import json
import re
import uuid

import pytest
import yaml

from benthoscope.formats import files
from benthoscope.formats.annotations import ifdo
from support.metadata import metadata_of
from support.surveys import ingested

# What only the people of a survey know.
HEADER = b"""\
image-set-header:
  image-set-handle: https://example.org/dive7
  image-coordinate-uncertainty-meters: 5
  image-context: Deep reefs
  image-project: {name: Cruise 7, uri: "https://example.org/7"}
  image-event: Dive 7
  image-platform: ROV
  image-sensor: Stills camera
  image-pi: A. Person
  image-creators: [A. Person]
  image-license: CC-BY-4.0
  image-copyright: The institute
  image-abstract: A transect over a mound.
  image-quality: good
"""


def violations(document):
    """The rules of iFDO 2.1.0, and of BIIGLE's reader, for the fields that we write."""
    header = document["image-set-header"]

    def is_text(value):
        return isinstance(value, str) and value

    def is_number(value):
        return isinstance(value, int | float)

    def is_named(value):
        return isinstance(value, dict) and is_text(value.get("name"))

    def is_uuid(value):
        return is_text(value) and uuid.UUID(value).version == 4

    def is_uri(value):
        return is_text(value) and re.fullmatch(r"https?://\S+", value)

    named = "context", "project", "event", "platform", "sensor", "pi", "license"
    texts = "set-name", "datetime", "coordinate-reference-system", "copyright", "abstract"
    numbers = "latitude", "longitude", "altitude-meters", "coordinate-uncertainty-meters"
    of_header = {
        **dict.fromkeys(named, is_named),
        **dict.fromkeys(texts, is_text),
        **dict.fromkeys(numbers, is_number),
        "set-uuid": is_uuid,
        "set-handle": is_uri,
        "set-ifdo-version": lambda value: value in ("v2.0.0", "v2.0.1", "v2.1.0"),
        "creators": lambda value: isinstance(value, list) and all(map(is_named, value)),
        "acquisition": lambda value: value == "photo",
        "quality": lambda value: value in (None, "raw", "processed", "product"),
    }
    of_item = {"uuid": is_uuid, "hash-sha256": lambda value: len(value) == 64, "handle": is_uri}
    broken = {key for key, holds in of_header.items() if not holds(header.get(f"image-{key}"))}
    labels, creators = (
        {each["id"] for each in header[f"image-annotation-{what}"]}
        for what in ("labels", "creators")
    )
    for item in document["image-set-items"].values():
        broken |= {key for key, holds in of_item.items() if not holds(item.get(f"image-{key}"))}
        for annotation in item.get("image-annotations", []):
            assert annotation["shape"] != "whole-image"
            assert annotation["coordinates"][0]
            for label in annotation["labels"]:
                assert label["label"] in labels
                assert label["annotator"] in creators
                assert re.fullmatch(r"[\d-]{10}T[\d:.]+Z", label["created-at"])
    return broken


def test_an_export_is_one_that_biigle_takes_once_the_header_is_given(client, http, small_survey):
    volume = ingested(client, small_survey / "images").id
    first, *others = (image.filename for image in client.images(volume))

    def exported():
        params = {"format": "ifdo", "base_url": "https://example.org/images"}
        return http.get(f"/volumes/{volume}/export", params=params).raise_for_status().json()

    columns = "filename,taken_at,lat,lng,depth,area\n"
    row = "{},2026-01-05 09:0{}Z,54.1,-10.5,90,4\n"
    client.import_file(volume, "m.csv", (columns + row.format(first, 5)).encode())
    client.import_file(
        volume, "a.csv", f"filename,x,y,r,label\n{first},50,60,9,mound crab".encode()
    )
    client.import_file(volume, "l.csv", f"filename,label\n{first},mound sand".encode())
    # One image's position in the header would become that of all the others.
    assert {"latitude", "license", "pi"} <= violations(exported())

    client.import_file(volume, "header.yaml", HEADER)
    rows = "".join(row.format(name, 1) for name in others)
    client.import_file(volume, "m.csv", (columns + rows).encode())
    document = exported()
    assert violations(document) == set()
    assert document == exported() | {"image-set-items": document["image-set-items"]}
    assert document["image-set-header"]["image-datetime"] == "2026-01-05 09:01:00.000000"
    item = document["image-set-items"][first]
    assert (item["image-altitude"], item["image-area-square-meter"]) == (-90, 4)
    assert (item["image-altitude-meters"], item["image-area-square-meters"]) == (-90, 4)
    assert len(item["image-annotations"]) == 1
    again = files.parse(json.dumps(document).encode())
    assert [tag.label for tag in again.images[first].tags] == ["mound sand"]


@pytest.mark.parametrize(
    "own", [{"image-depth": 1250.5}, {"image-altitude": -1250.5}, {"image-depth": "-1250.5"}]
)
def test_an_images_own_older_key_goes_before_the_header(client, small_survey, own):
    volume = ingested(client, small_survey / "images").id
    first, second, third, *_ = (image.filename for image in client.images(volume))
    document = {
        "image-set-header": {"image-altitude-meters": -1000},
        "image-set-items": {first: own, second: {}, third: {"image-altitude-meters": -9999}},
    }
    result = client.import_file(volume, "survey.yaml", yaml.safe_dump(document).encode())
    assert [image.depth_m for image in client.images(volume)][:3] == [1250.5, 1000, 1000]
    assert "altitude above sea level of 1 image as a fill value" in "".join(result.notes)


def test_one_bad_value_costs_only_itself():
    items = {
        "a.jpg": {"image-latitude": 11.9, "image-longitude": 243, "image-area-square-meters": 0},
        "b.jpg": {"image-latitude": 999, "image-longitude": 999, "image-meters-above-ground": 2},
    }
    (a, b), notes = metadata_of(json.dumps({"image-set-header": {}, "image-set-items": items}))
    assert (a.longitude, a.area_m2, b.latitude, b.altitude_m) == (-117, None, None, 2)
    assert "position of 1 image as a fill value" in notes


def test_the_cameras_pitch_is_kept_as_an_attribute_and_the_header_gives_its_default():
    pitch = "image-camera-pitch-degrees"
    items = {"a.jpg": {pitch: 0}, "b.jpg": {"image-depth": 5}}
    images = ifdo.parse({"image-set-header": {pitch: 35.5}, "image-set-items": items}).images
    assert [images[name].attributes for name in items] == [{pitch: "0"}, {pitch: "35.5"}]
