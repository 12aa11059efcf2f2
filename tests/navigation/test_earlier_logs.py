"""What she has said of a volume or of an earlier log is not asked again."""

import pytest

from benthoscope.api.navigation import LogOptions
from support.scenes.dives import give_times, log_of
from support.scenes.frames import write_frames
from support.surveys import ingested


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_frames(tmp_path_factory.mktemp("dive"), 1, lasers_px=None)


def test_a_log_starts_with_the_corrections_of_one_with_the_same_titles(client, folder):
    def add(volume_id, rows, title=b"z_rov"):
        data = log_of(range(rows)).replace(b"depth", title)
        return client.add_navigation_log(volume_id, "nav.csv", data)

    first_id, second_id = (ingested(client, folder).id for _ in range(2))
    give_times(client, first_id)
    reading = {"columns": {"depth": "z_rov"}, "depth_unit": "ft"}
    zones = {"time_zone": "+01:00", "camera_time_zone": "+01:00"}
    client.apply_navigation_log(add(first_id, 20), LogOptions(reading=reading, offset_s=7, **zones))

    assert add(first_id, 21, b"depth").options == LogOptions(camera_time_zone="+01:00")
    assert add(second_id, 21).options == LogOptions(reading=reading)
    again = add(first_id, 21)
    assert again.options == LogOptions(reading=reading, **zones)
    preview = client.preview_navigation_log(again)
    assert (preview.covered, preview.columns[3].role) == (1, "depth")
    assert "filled in" in preview.notes[0]


def test_a_log_without_a_zone_starts_with_that_of_the_volume(client, folder):
    volume_id = ingested(client, folder).id
    client.import_file(volume_id, "times.csv", b"filename,time\na00.jpg,2026-01-05T08:00:05Z\n")
    client.set_time_zone(volume_id, "Europe/Oslo")
    log = client.add_navigation_log(volume_id, "nav.csv", log_of(range(20)))
    assert client.preview_navigation_log(log).covered == 1
