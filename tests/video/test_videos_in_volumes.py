"""Videos through a folder, an upload and the command `frames`."""

import csv
import shutil

from benthoscope.images.decoding import decode
from support.archives import archived
from support.browsing import Team
from support.processes import succeed
from support.reports import report
from support.scenes.videos import join, number_of, write_clip, x264
from support.surveys import ingested

CREATED = "2026-01-05T09:00:00Z"


def clocks(client, volume_id):
    images = sorted(client.images(volume_id), key=lambda image: image.filename)
    return [image.taken_at and f"{image.taken_at:%H:%M:%S}" for image in images]


def write_chapters(folder):
    first = write_clip(folder / "GH010042.MP4", range(120), creation_time=CREATED)
    return first, write_clip(folder / "GH020042.MP4", range(120, 180), creation_time=CREATED)


CHAPTER_CLOCKS = ["09:00:00", "09:00:05", "09:00:10", "09:00:12", "09:00:17"]


def test_every_video_of_a_folder_is_read_and_only_once(client, tmp_path):
    clip = write_clip(tmp_path / "a.MTS", range(300), options=x264(100))
    for name in ("b.m2ts", "c.Ts"):
        shutil.copy(clip, tmp_path / name)
    volume = ingested(client, tmp_path, 5)
    images = list(client.images(volume.id))
    assert [(i.filename[0], i.video_time_s) for i in images] == [
        (video, seconds) for video in "abc" for seconds in range(0, 30, 5)
    ]
    assert all(number_of(decode(client.image_file(i.id))) == 10 * i.video_time_s for i in images)
    (tmp_path / "b.m2ts").touch()
    shutil.copy(clip, tmp_path / "d.ts")
    client.wait(client.add_folder(volume.id).id)
    notes = client.volume(volume.id).task.notes
    assert list(client.images(volume.id)) == images
    assert notes[1] == "Passed over 1 file that the volume has under another name: d.ts"


def test_a_video_that_ends_early_is_listed_until_its_whole_is_read(client, tmp_path):
    path = write_clip(tmp_path / "a.mkv", range(300), options=x264(20))
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    volume = ingested(client, tmp_path, 5)
    (skipped,) = client.skipped_files(volume.id)
    assert "ends early" in skipped.reason
    assert 0 < volume.image_count < 6

    def notes():
        return [note for note in client.summary(volume.id).notes if "a.mkv is incomplete" in note]

    assert [note.endswith(skipped.reason) for note in notes()] == [True]
    assert notes()[0].encode() in report(client, volume.id, "html")[0]
    path.write_bytes(whole)
    client.wait(client.add_folder(volume.id).id)
    names = [image.filename for image in client.images(volume.id)]
    assert names == [f"a.mkv/a-00h00m{seconds:02}.000s.jpg" for seconds in range(0, 30, 5)]
    assert not list(client.skipped_files(volume.id))
    assert not notes()


def test_chapters_follow_each_other_in_a_folder_and_in_saved_frames(client, tmp_path):
    first, second = write_chapters(tmp_path)
    volume = ingested(client, tmp_path, 5)
    assert clocks(client, volume.id) == CHAPTER_CLOCKS
    assert client.time_zone(volume.id).unknown == 5
    succeed("frames", second, first, "--out", tmp_path / "out", "--frame-interval", 5)
    with (tmp_path / "out/metadata.csv").open() as file:
        assert sorted(row["taken_at"][11:] for row in csv.DictReader(file)) == CHAPTER_CLOCKS


def test_a_chapter_gets_its_clock_when_the_one_before_it_is_uploaded(client, tmp_path):
    first, second = write_chapters(tmp_path)
    volume = client.create_volume("chapters").id
    client.set_time_zone(volume, "+02:00")
    (note,) = client.upload_image(volume, second.name, second.read_bytes(), 5).notes
    assert ("earlier chapters" in note, clocks(client, volume)) == (True, [None, None])
    client.upload_image(volume, first.name, first.read_bytes(), 5)
    assert clocks(client, volume) == [each.replace("09", "07") for each in CHAPTER_CLOCKS]
    client.set_time_zone(volume, "UTC")
    assert clocks(client, volume) == CHAPTER_CLOCKS


def test_a_clock_that_is_not_known_is_left_out_and_explained(client, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    parts = [write_clip(tmp_path / f"{n}.ts", range(n, n + 100), offset=-n) for n in (0, 100)]
    join(folder / "joined_20260105T090000Z.ts", *parts)
    write_clip(folder / "rov 05-01-2026 09-00-00.mp4", range(10))
    volume = ingested(client, folder, 5)
    assert clocks(client, volume.id) == ["09:00:00", "09:00:05", None, None, None]
    jump, date = volume.task.notes
    assert "jump at 10.0 s" in jump
    assert "2026-01-05 or 2026-05-01" in date


def test_an_archive_carries_what_later_chapters_need(server, tmp_path):
    first, second = write_chapters(tmp_path)
    client = Team(server).client
    volume = client.create_volume("chapters")
    client.upload_image(volume.id, first.name, first.read_bytes(), 5)
    archive = archived(client)
    client.delete_volume(volume.id)
    for _ in range(2):
        client.restore(archive)
    (volume,) = client.volumes()
    assert client.upload_image(volume.id, first.name, first.read_bytes()).was_known
    client.upload_image(volume.id, second.name, second.read_bytes(), 5)
    assert clocks(client, volume.id) == CHAPTER_CLOCKS
