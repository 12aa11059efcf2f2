"""Logs in a volume: applying, correcting and removing them, and the counts along the path."""

import csv
import io
from datetime import UTC, timedelta

import pytest
from PIL import Image

from benthoscope.api.frames import FrameChange
from benthoscope.api.navigation import LogOptions, SegmentSize
from benthoscope.errors import InvalidInputError
from benthoscope.synthetic.films import STEADY, Film, Flight, generated_strip
from support.archives import archived, members
from support.browsing import Team
from support.processes import run, succeed
from support.scenes.dives import START, give_times, log_of, metres_north
from support.scenes.frames import annotate_each, measured, write_frames
from support.surveys import ingested


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_frames(tmp_path_factory.mktemp("dive"), 6, lasers_px=None)


@pytest.fixture
def volume_id(client, folder):
    """Six stills, ten seconds apart."""
    volume_id = ingested(client, folder).id
    give_times(client, volume_id)
    return volume_id


def still_at(seconds):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = f"{START + timedelta(seconds=seconds):%Y:%m:%d %H:%M:%S}"
    Image.new("RGB", (64, 64), (seconds, 90, 90)).save(file := io.BytesIO(), "JPEG", exif=exif)
    return file.getvalue()


def test_a_log_can_be_corrected_and_removed_without_losing_other_positions(client, volume_id):
    def state(name, metres):
        table = f"filename,lat,lon\n{name},{54 + metres / 111_305.4},-10\n"
        client.import_file(volume_id, "ship.csv", table.encode())

    state("a01.jpg", 300)
    imported = client.import_file(volume_id, "nav.csv", log_of(range(46)))
    (log,) = client.navigation_logs(volume_id)
    assert (log.id, log.is_applied) == (imported.navigation_log_id, False)
    preview = client.preview_navigation_log(log)
    assert (preview.rows, preview.covered, preview.coverage[0].outside) == (46, 5, 1)
    assert preview.length_m == pytest.approx(22.5, abs=0.01)
    assert "1 image, typically 295 m from the log's" in preview.notes[1]
    assert metres_north(client, volume_id) == [None, 300, None, None, None, None]

    client.apply_navigation_log(log)
    assert metres_north(client, volume_id) == [0, 5, 10, 15, 20, None]
    state("a02.jpg", 400)
    client.upload_image(volume_id, "b.jpg", still_at(33))
    assert metres_north(client, volume_id) == [0, 5, 10, 15, 20, None, 16.5]
    client.apply_navigation_log(log, LogOptions(offset_s=-15))
    assert metres_north(client, volume_id) == [None, 300, 2.5, 7.5, 12.5, 17.5, 9]
    # Two clocks without zones still agree once the camera's zone is known.
    client.set_time_zone(volume_id, "+10:00")
    client.apply_navigation_log(log, LogOptions(offset_s=-15, replaces=False))
    assert metres_north(client, volume_id) == [None, 300, 400, 7.5, 12.5, 17.5, 9]
    with pytest.raises(InvalidInputError, match="no column called z"):
        client.apply_navigation_log(log, LogOptions(reading={"columns": {"depth": "z"}}))

    client.remove_navigation_log(log)
    assert metres_north(client, volume_id) == [None, 300, 400, None, None, None, None]
    assert {image.depth_m for image in client.images(volume_id)} == {None}
    assert not [*client.navigation_logs(volume_id)]


def test_a_video_without_a_clock_is_joined_once_its_start_is_stated(client, tmp_path):
    flight = Flight((96, 128), frames_a_second=5, legs=STEADY, snow=0, longest_s=3)
    Film(generated_strip(400, 160, 0), flight).write(tmp_path / "dive.mp4")
    volume_id = ingested(client, tmp_path).id
    log = client.add_navigation_log(volume_id, "nav.csv", log_of(range(60)))
    preview = client.apply_navigation_log(log, LogOptions(time_zone="UTC"))
    assert (preview.covered, preview.coverage[0].without_time) == (0, preview.images)
    assert "State when each video began" in preview.notes[0]
    for start_s in (10, 20):
        start = START.replace(tzinfo=UTC) + timedelta(seconds=start_s)
        client.set_video_start(preview.coverage[0].video_id, start)
        frames = sorted(client.images(volume_id), key=lambda image: image.filename)
        expected = [(start_s + frame.video_time_s) / 2 for frame in frames]
        assert metres_north(client, volume_id) == pytest.approx(expected, abs=0.06)


def test_segments_add_up_to_the_counts_of_their_transect(client, volume_id):
    client.apply_navigation_log(client.add_navigation_log(volume_id, "nav.csv", log_of(range(46))))
    annotate_each(client, volume_id)
    held = client.segments(volume_id)
    assert held.no_density
    assert (held.transects[0].counts[0].found, held.transects[0].counts[0].per_m) == (12, None)

    frames = measured(client, volume_id)
    counts, summary = client.segments(volume_id, SegmentSize(length_m=8)), client.summary(volume_id)
    (whole,) = counts.transects
    assert (whole.length_m, whole.duration_s) == pytest.approx((20, 50), abs=0.01)
    assert whole.counts[0].per_m2 == summary.transects[0].found_density == pytest.approx(1)
    assert (whole.counts[0].per_m_found, whole.counts[0].per_m) == pytest.approx(
        (10, 0.5), abs=1e-3
    )
    assert [(s.segment, s.frames, s.counts[1].found) for s in counts.segments] == [
        *((1, 2, 4), (2, 2, 4), (3, 1, 2)),
        (None, 1, 2),
    ]
    assert [s.length_m for s in counts.segments[:3]] == pytest.approx([8, 8, 4], abs=0.01)

    # An unusable frame takes its animals and its piece of the path along.
    client.change_frames(volume_id, FrameChange(image_ids=[frames[4].id], unusable=True))
    client.set_segment_size(volume_id, SegmentSize(duration_s=30))
    client.report_to(report := io.BytesIO(), volume_id, "csv")
    table = csv.DictReader(io.StringIO(members(report.getvalue()).read("segments.csv").decode()))
    rows = [row for row in table if row["label"] == "sea star"]
    assert [(row["stretch"], row["end_s"], row["found"]) for row in rows] == [
        *(("transect", "", "10"), ("segment", "30.0", "6"), ("segment", "50.0", "4"))
    ]
    assert float(rows[0]["found_per_m"]) == pytest.approx(8 / 15, abs=1e-3)


def test_a_merged_archive_brings_a_log_to_the_images_that_only_this_copy_has(server, folder):
    client = Team(server).client
    volume_id = ingested(client, folder).id
    give_times(client, volume_id)
    before = archived(client)
    log = client.add_navigation_log(volume_id, "nav.csv", log_of(range(60)))
    client.apply_navigation_log(log)
    after = archived(client)
    client.delete_volume(volume_id)
    client.restore(before)
    (volume,) = client.volumes()
    client.upload_image(volume.id, "b.jpg", still_at(33))
    client.restore(after)
    assert metres_north(client, volume.id) == [0, 5, 10, 15, 20, 25, 16.5]
    client.remove_navigation_log(*client.navigation_logs(volume.id))
    assert metres_north(client, volume.id) == [None] * 7


@pytest.mark.long
def test_the_commands_lead_from_an_import_to_a_table(server, client, volume_id, tmp_path):
    path, out = tmp_path / "nav.csv", tmp_path / "segments.csv"
    path.write_bytes(log_of(range(60), first=START + timedelta(hours=2)))

    def volume(*arguments, call=succeed):
        return call("volume", *arguments, "--server", server.url, token=server.token)

    shown = volume("import", volume_id, path)
    assert "depth\tdepth in m\t600" in shown.stdout
    assert "2 hours behind" in shown.stderr
    suggested = shown.stderr.split("To see that: benthoscope volume ")[1].splitlines()[0]
    volume(*suggested.split(), "--depth-unit", "ft", "--apply")
    assert next(client.images(volume_id)).depth_m == 182.88
    assert (
        "applied\t--offset 7200 --depth-unit ft" in volume("navigation", "list", volume_id).stdout
    )
    volume("segments", volume_id, "--length", 10, "--out", out)
    assert [row["end_m"][:2] for row in csv.DictReader(out.read_text().splitlines())] == [
        "",
        "10",
        "20",
        "25",
    ]
    refused = volume("navigation", "start", volume_id, "a.mp4", "2026-01-05T09:00", call=run)
    assert "no video called a.mp4" in refused.stderr
    volume("navigation", "remove", volume_id, "nav.csv")
    assert metres_north(client, volume_id) == [None] * 6
