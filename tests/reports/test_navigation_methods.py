"""What a report says of navigation logs, and the times that it gives."""

from datetime import timedelta

import pytest

from benthoscope.api.navigation import LogOptions
from support.reports import report, table
from support.scenes.dives import START, give_times, log_of
from support.scenes.frames import write_frames
from support.surveys import ingested


@pytest.fixture
def volume_id(client, tmp_path):
    """Four stills, ten seconds apart."""
    volume_id = ingested(client, write_frames(tmp_path, 4, lasers_px=None)).id
    give_times(client, volume_id)
    client.set_time_zone(volume_id, "UTC")
    return volume_id


def times(client, volume_id):
    rows = table(report(client, volume_id, "csv")[0], "counts.csv")
    return [row["taken_at"].removeprefix("2026-01-05T") for row in rows]


def methods(client, volume_id):
    page = report(client, volume_id, "html")[0].decode().replace("&#39;", "'")
    return page.partition('id="methods"')[2].partition("</p>")[0]


def test_the_methods_name_the_log_and_times_include_its_offset(client, volume_id):
    local = START + timedelta(hours=1)
    log = client.add_navigation_log(volume_id, "ship.csv", log_of(range(20), first=local))
    assert "ship.csv" not in methods(client, volume_id)
    client.apply_navigation_log(log, LogOptions(time_zone="+01:00", offset_s=7, max_gap_s=30))
    text = methods(client, volume_id)
    for words in (
        "“ship.csv”",
        "read in +01:00",
        "offset of +7 s",
        "gaps of over 30 s",
        "smoothed",
    ):
        assert words in text
    # The last two lie beyond the log's end, and have the same clock.
    assert times(client, volume_id) == [f"09:00:{s:02}+00:00" for s in (7, 17, 27, 37)]
    assert "09:00:07" in client.segments(volume_id).transects[0].taken_at

    later = client.add_navigation_log(volume_id, "later.csv", log_of(range(31, 50)))
    client.apply_navigation_log(later, LogOptions(time_zone="UTC", offset_s=2))
    assert times(client, volume_id) == [f"09:00:{s:02}+00:00" for s in (7, 17, 27, 32)]


def test_an_offset_against_a_clock_without_a_zone_changes_no_time(client, volume_id):
    local = START + timedelta(hours=1)
    log = client.add_navigation_log(volume_id, "ship.csv", log_of(range(40), first=local))
    assert client.apply_navigation_log(log, LogOptions(offset_s=3600)).covered == 4
    assert times(client, volume_id)[0] == "09:00:00+00:00"
    assert "3,600 s was added to the camera's times for the join only" in methods(client, volume_id)
