"""The cards of volumes, their galleries, maps and thumbnails, and renaming them."""

import numpy as np
import pytest

from benthoscope.images.decoding import decode, encode_jpeg
from support.scenes.sparse_survey import SparseSurvey


@pytest.fixture(scope="module")
def dive(server, team, tmp_path_factory):
    made = SparseSurvey(server, tmp_path_factory.mktemp("dive"), client=team.client)
    made.accept(made.search(), [0, 3])
    made.draw(3, "urchin")
    return made


@pytest.fixture
def get(http, team):
    def reply(path, **query):
        headers = {"Benthoscope-Project": str(team.project.id)}
        return http.get(path, params=query, headers=headers).raise_for_status()

    return reply


def test_each_card_has_its_own_volumes_progress(dive, get):
    empty = dive.client.create_volume("empty")
    cards = {card["id"]: card for card in get("/volume-cards").json()["items"]}
    figures = "image_count annotation_count annotated_images searched_images finished_images"
    assert [cards[dive.id][name] for name in figures.split()] == [8, 3, 2, 8, 0]
    assert [cards[empty.id][name] for name in figures.split()] == [0] * 5
    assert cards[dive.id]["cover_image_id"] == dive.images[3].id
    assert get(f"/volumes/{dive.id}/card").json() == cards[dive.id]


def test_the_gallery_is_paged_filtered_and_ordered(dive, get):
    def shown(**query):
        page = get(f"/volumes/{dive.id}/gallery", size=3, **query).json()
        counts = [(int(each["filename"][:2]), each["annotation_count"]) for each in page["items"]]
        return page["page"], page["total"], counts

    assert shown(page=2) == (2, 8, [(3, 2), (4, 0), (5, 0)]) == shown(around=dive.images[5].id)
    assert shown(page=99) == (3, 8, [(6, 0), (7, 0)])
    assert shown(order="most-annotations") == (1, 8, [(3, 2), (0, 1), (1, 0)])
    assert shown(annotated=True) == (1, 2, [(0, 1), (3, 2)])
    assert shown(annotated=False, name="7.J") == (1, 1, [(7, 0)])
    assert shown(name="%") == (1, 0, [])


def test_the_map_follows_each_transect_in_time(dive, get):
    dive.give(
        "filename,taken_at,lat,lng,transect",
        "00.jpg,2024-05-01T10:01:00Z,54.1,7.2,A",
        "01.jpg,2024-05-01T10:00:00Z,54.2,7.2,A",
        "03.jpg,2024-05-01T09:00:00Z,54.3,7.2,B",
    )
    places = get(f"/volumes/{dive.id}/map").json()["places"]
    shown = [(each["latitude"], each["starts_line"], each["annotation_count"]) for each in places]
    assert shown == [(54.2, True, 0), (54.1, False, 1), (54.3, True, 2)]


def test_a_thumbnail_is_the_whole_image_made_small(dive, get):
    pixels = np.zeros((600, 1200, 3), np.uint8)
    pixels[300:, 600:, 0] = 255
    volume = dive.client.create_volume("large")
    image = dive.client.upload_image(volume.id, "a.jpg", encode_jpeg(pixels)).image
    small = decode(get(f"/images/{image.id}/thumbnail").content)
    assert small.shape == (200, 400, 3)
    assert np.abs(small.astype(int) - pixels[::3, ::3]).mean() < 3


def test_a_detector_follows_the_name_of_the_volume_that_it_has_learnt_from(dive):
    def source():
        return next(dive.client.models()).manifest.provenance.volume

    dive.client.rename_volume(dive.id, "spot")
    assert source() == "spots"
    dive.client.rename_volume(dive.id, "spots")
    assert dive.client.rename_volume(dive.id, " Dive 7 ").name == source() == "Dive 7"
