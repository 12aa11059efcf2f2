"""Odd images, videos, further dives and drives that move."""

import shutil

import cv2
import numpy as np
import pytest

from benthoscope.api.jobs import NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.errors import AmbiguousInputError, BenthoscopeError
from benthoscope.formats.annotations.circle_csv import write_circles
from benthoscope.geometry.circles import as_array, distances
from benthoscope.images.decoding import decode
from support.processes import Process, environment, succeed
from support.scenes.mosaics import SEABED, write_mosaic
from support.scenes.twins import by_twin, write_twins, write_video
from support.surveys import figures, ingested, proposals, proposed, truth_of


def names(client, volume):
    return sorted(image.filename for image in client.images(volume.id))


def test_odd_files_get_the_proposals_and_tiles_of_their_twins(client, http, small_survey, tmp_path):
    write_twins(tmp_path, decode((small_survey / "images/frame-0001.jpg").read_bytes())[:200])
    job = proposed(client, tmp_path, embed=False)
    odd, clean = by_twin(proposals(client, job))
    assert odd == clean
    assert len({name for name, *_ in odd}) == len(list((tmp_path / "odd").iterdir()))
    tiles = {
        i.filename: http.get(f"/images/{i.id}/tiles/0/0/0").content
        for i in client.images(job.volume_id)
    }
    assert all(tile == tiles[name.replace("odd", "clean")] for name, tile in tiles.items())


def test_litter_black_frames_and_borders_give_no_proposals(client, small_survey, tmp_path):
    folder = shutil.copytree(small_survey / "images", tmp_path / "images")
    for name in ("._frame-0001.jpg", "Thumbs.db", "notes.txt"):
        (folder / name).write_bytes(b"\0\5\x16\7")
    cv2.imwrite(str(folder / "black.jpg"), np.zeros((320, 448, 3), np.uint8))
    bordered = cv2.copyMakeBorder(cv2.imread(str(folder / "frame-0002.jpg")), 0, 200, 0, 300, 0)
    cv2.imwrite(str(folder / "frame-0002.jpg"), bordered)
    job = proposed(client, folder)
    regions = proposals(client, job)
    assert (job.proposed_images, client.volume(job.volume_id).skipped_count) == (6, 0)
    assert not [r for r in regions if r.filename == "black.jpg" or r.x > 448 or r.y > 320]
    assert figures(regions, truth_of(small_survey)).recall >= 0.9


def test_videos_become_frames_with_their_times(client, small_survey, tmp_path):
    write_video(tmp_path / "dive.mp4", 11, creation_time="2026-01-05T09:00:00Z")
    (tmp_path / "cut.mp4").write_bytes((tmp_path / "dive.mp4").read_bytes()[:900])
    volume = ingested(client, tmp_path, 5)
    assert [
        (i.filename, i.video_time_s, i.taken_at.isoformat()) for i in client.images(volume.id)
    ] == [
        (f"dive.mp4/dive-00h00m{s:02}.000s.jpg", s, f"2026-01-05T09:00:{s:02}+00:00")
        for s in (0, 5, 10)
    ]
    assert [file.filename for file in client.skipped_files(volume.id)] == ["cut.mp4"]
    assert (
        client.upload_image(volume.id, "dive.mp4", (tmp_path / "dive.mp4").read_bytes(), 2.5).frames
        == 2
    )

    write_video(tmp_path / "other.mov", 2)
    assert (
        client.upload_image(volume.id, "moved.mp4", (tmp_path / "dive.mp4").read_bytes()).frames
        == 0
    )
    assert (
        client.upload_image(volume.id, "dive.mp4", (tmp_path / "other.mov").read_bytes(), 5).frames
        == 1
    )
    (tmp_path / "other.mov").unlink()

    shutil.copy(small_survey / "images/frame-0001.jpg", tmp_path)
    mixed = ingested(client, tmp_path)
    assert mixed.image_count == 1
    assert all("Choose a frame interval" in file.reason for file in client.skipped_files(mixed.id))
    client.wait(client.add_folder(mixed.id, frame_interval_s=4).id)
    assert (client.volume(mixed.id).image_count, client.volume(mixed.id).skipped_count) == (4, 1)

    succeed("frames", tmp_path / "dive.mp4", "--out", tmp_path / "frames", "--frame-interval", 5)
    saved = ingested(client, tmp_path / "frames")
    assert (
        client.import_file(
            saved.id, "m", (tmp_path / "frames/metadata.csv").read_bytes()
        ).with_metadata
        == 3
    )


def test_further_dives_are_added_once_and_the_job_goes_on(client, server, survey, tmp_path):
    frames = iter(sorted((survey / "images").iterdir()))
    for place in ("a/images/1.jpg", "a/images/day 2/1.jpg", "b/images/1.jpg", "c/images/1.jpg"):
        (tmp_path / place).parent.mkdir(parents=True)
        shutil.copy(next(frames), tmp_path / place)
        if place == "a/images/1.jpg":
            job = proposed(client, tmp_path / "a/images")
    for folder in (None, tmp_path / "b/images", tmp_path / "b/images", None):
        client.wait(client.add_folder(job.volume_id, folder).id)
    added = succeed("volume", "add", job.volume_id, tmp_path / "c/images", "--data", server.data)
    assert "Added 1 image\n" in added.stderr
    assert names(client, client.volume(job.volume_id)) == [
        "1.jpg",
        "c/images/1.jpg",
        "day 2/1.jpg",
        "images/1.jpg",
    ]
    client.wait(client.extend(job.id, 10).task.id)
    assert len({region.filename for region in proposals(client, job)}) == 4
    nav = b"file,area\n1.jpg,3"
    with pytest.raises(AmbiguousInputError) as asked:
        client.import_file(job.volume_id, "nav", nav)
    assert list(asked.value.question.choices) == [".", "c/images", "day 2", "images"]
    assert client.import_file(job.volume_id, "nav", nav, within="day 2").notes == []
    # Another card in the same slot.
    shutil.copy(next(frames), tmp_path / "swapped")
    (tmp_path / "swapped").replace(tmp_path / "a/images/1.jpg")
    client.wait(client.add_folder(job.volume_id).id)
    (changed,) = client.skipped_files(job.volume_id)
    assert (changed.filename, "rename it" in changed.reason) == ("1.jpg", True)


def test_a_moved_drive_is_relinked_by_content(client, http, server, small_survey, survey, tmp_path):
    volume = ingested(client, shutil.copytree(small_survey / "images", tmp_path / "old"))
    before, moved = list(client.images(volume.id)), (tmp_path / "old").rename(tmp_path / "new")
    (moved / "frame-0001.jpg").rename(moved / "swap")
    (moved / "frame-0002.jpg").rename(moved / "frame-0001.jpg")
    (moved / "swap").rename(moved / "renamed.JPG")
    assert "relink" in http.get(f"/images/{before[0].id}/file").json()["error"]["message"]
    with pytest.raises(BenthoscopeError, match="None of the volume's images"):
        client.wait(client.relink(volume.id, survey / "images").id)
    succeed("volume", "relink", volume.id, moved, "--data", server.data)
    assert client.volume(volume.id).folder == str(moved)
    for image in before:
        original = (small_survey / "images" / image.filename).read_bytes()
        assert http.get(f"/images/{image.id}/file").content == original
    client.wait(client.add_folder(volume.id).id)
    assert list(client.images(volume.id)) == before
    client.wait(client.create_job(NewJob(volume_id=volume.id)).task.id)
    assert client.volume(volume.id).skipped_count == 0


@pytest.mark.long
def test_annotate_reads_new_images_and_follows_its_folder(small_survey, survey, tmp_path):
    def volumes_after_annotating(folder):
        options = "--data", tmp_path / "data", "--port", 0, "--no-browser"
        command = Process("annotate", folder, *options, env=environment())
        try:
            command.ready()
            return succeed("volume", "list", "--data", tmp_path / "data").stdout.split("\t")
        finally:
            command.stop()

    folder = shutil.copytree(small_survey / "images", tmp_path / "old")
    assert volumes_after_annotating(folder)[:2] == ["1", "5"]
    shutil.copy(survey / "images/frame-0009.jpg", folder)
    moved = folder.rename(tmp_path / "new")
    folder.mkdir()
    number, images, _, place = volumes_after_annotating(moved)
    assert (number, images, place) == ("1", "6", f"{moved}\n")


@pytest.mark.long
def test_a_detector_learns_from_a_mosaic_and_finds_each_animal_once(client, tmp_path):
    truth = write_mosaic(tmp_path / "mosaic.jpg")
    volume = ingested(client, tmp_path)
    client.import_file(volume.id, "truth", "".join(write_circles(truth)).encode())
    settings = {"training_steps": 100, "min_score": 0.3}
    job = client.create_job(NewJob(volume_id=volume.id, start="annotations", settings=settings))
    client.wait(job.task.id)
    candidates = list(client.regions(job.id, ReviewStage.CANDIDATES))
    assert [region.status for region in candidates[:5]] == ["accepted"] * 5
    assert (distances(as_array(truth), as_array(candidates)) < 10).sum() == 5
    assert all(at in SEABED for r in candidates for at in (int(r.x), int(r.y)))
