"""Files that are not read are named, and uploads neither overwrite nor repeat."""

import os

import pytest

from benthoscope.api.catalogue import SkipKind
from benthoscope.errors import InvalidInputError
from support.processes import succeed
from support.scenes.cameras import photo
from support.scenes.videos import write_clip
from support.surveys import ingested

PASSED_OVER = {
    "IMG_1.CR2": "twin",
    "RAW/img_1.nef": "twin",
    "IMG_2.CR2": "unsupported",
    "other/IMG_1.ARW": "unsupported",
    "phone.HEIC": "unsupported",
    "sonar.xtf": "unsupported",
}
LITTER = "IMG_1.xmp", "GL010042.LRV", "Thumbs.db", "._IMG_2.CR2", "$RECYCLE.BIN/a.jpg", "nav.csv"


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def dive(folder, *greys):
    return write(folder, {f"IMG_{n}.JPG": photo(grey) for n, grey in enumerate(greys, start=1)})


def names(client, volume_id):
    return sorted(image.filename for image in client.images(volume_id))


@pytest.fixture
def card(tmp_path):
    return write(dive(tmp_path / "card", 90), dict.fromkeys([*PASSED_OVER, *LITTER], b"x"))


def test_a_folder_and_an_upload_name_the_same_files(client, card):
    uploaded = client.create_volume("uploaded")
    client.upload_folder(uploaded.id, card)
    for volume in (ingested(client, card), client.volume(uploaded.id)):
        skipped = {file.filename: file for file in client.skipped_files(volume.id)}
        assert {name: file.kind for name, file in skipped.items()} == PASSED_OVER
        assert (volume.image_count, volume.skipped_count) == (1, len(PASSED_OVER))
        assert "RAW files are not read" in skipped["IMG_2.CR2"].reason
        assert "HEIC" in skipped["phone.HEIC"].reason


def test_the_command_line_counts_them_in_a_line_for_each_reason(server, card):
    write(card, {f"more/{number:02}.dng": b"x" for number in range(40)})
    said = succeed("volume", "create", card, "--data", server.data).stderr
    lines = [line for line in said.splitlines() if line.startswith("Passed over")]
    assert len(lines) == 4
    assert "Passed over 42 files (IMG_2.CR2, more/00.dng, " in said
    assert "and 22 more): RAW files are not read" in said


def test_raw_files_alone_are_refused_by_name_and_are_never_read_as_previews(client, tmp_path):
    with pytest.raises(InvalidInputError, match=r"1 other file, such as a\.NEF: RAW"):
        client.create_volume("raw", write(tmp_path, {"a.NEF": photo(90)}))
    upload = client.upload_image(client.create_volume("raw").id, "a.NEF", photo(90))
    assert (upload.image, upload.skipped.kind) == (None, SkipKind.UNSUPPORTED)


def test_dives_with_the_same_names_are_added_and_their_parent_adds_nothing_twice(client, tmp_path):
    volume = client.create_volume("cruise").id
    client.upload_folder(volume, dive(tmp_path / "monday/DCIM", 10, 20))
    client.upload_folder(volume, dive(tmp_path / "tuesday/DCIM", 30, 40, 50))
    client.upload_folder(volume, dive(tmp_path / "wednesday/DCIM", 60))
    client.upload_folder(volume, write(tmp_path / "tuesday/DCIM", {"IMG_4.JPG": photo(70)}))
    before = names(client, volume)
    tuesday = [f"DCIM/IMG_{number}.JPG" for number in range(1, 5)]
    assert before == ["DCIM 2/IMG_1.JPG", *tuesday, "IMG_1.JPG", "IMG_2.JPG"]

    dive(tmp_path / "thursday/DCIM", 80)
    uploads = client.upload_folder(volume, tmp_path)
    assert names(client, volume) == [*before, "thursday/DCIM/IMG_1.JPG"]
    assert sum(upload.was_known for upload in uploads.values()) == 7
    assert uploads["monday/DCIM/IMG_2.JPG"].skipped.reason.endswith("already, as IMG_2.JPG")
    assert client.volume(volume).skipped_count == 0


def test_files_alike_in_name_size_and_time_are_both_kept(client, tmp_path):
    volume, content = client.create_volume("stereo").id, {"left": b"l", "right": b"r"}
    for side, end in content.items():
        os.utime(write(tmp_path / side, {"1.jpg": photo(90) + end}) / "1.jpg", (0, 0))
        client.upload_folder(volume, tmp_path / side)
    assert [client.image_file(image.id)[-1:] for image in client.images(volume)] == [b"l", b"r"]


def test_a_copy_is_added_only_on_request(client):
    volume = client.create_volume("copies").id
    image = client.upload_image(volume, "a.jpg", photo(90)).image
    copy = client.upload_image(volume, "b.jpg", photo(90))
    assert (copy.image, copy.skipped.kind) == (image, SkipKind.COPY)
    assert client.upload_image(volume, "b.jpg", photo(90), keep_copies=True).image != image


def test_videos_with_the_same_names_are_added_once_each(client, tmp_path):
    volume = client.create_volume("videos").id
    for day, first in (("monday", 0), ("tuesday", 100)):
        (tmp_path / day).mkdir()
        write_clip(tmp_path / day / "GOPR0001.MP4", range(first, first + 10), offset=-first)
        client.upload_folder(volume, tmp_path / day, 5)
    assert all(upload.was_known for upload in client.upload_folder(volume, tmp_path).values())
    frame = "GOPR0001.MP4/GOPR0001-00h00m00.000s.jpg"
    assert names(client, volume) == [frame, f"tuesday/{frame}"]


def test_an_interrupted_upload_is_listed_and_goes_on_under_the_same_names(client, tmp_path):
    def stop(done, _):
        if done == 1:
            raise InterruptedError

    volume = client.create_volume("interrupted").id
    client.upload_folder(volume, dive(tmp_path / "monday", 10))
    folder = dive(tmp_path / "tuesday", 20, 30, 40)
    with pytest.raises(InterruptedError):
        client.upload_folder(volume, folder, on_progress=stop)
    assert client.volume(volume).unsent_count == 2
    assert [*client.upload_folder(volume, folder, resume=True)] == ["IMG_2.JPG", "IMG_3.JPG"]
    assert names(client, volume) == ["IMG_1.JPG", *(f"tuesday/IMG_{n}.JPG" for n in (1, 2, 3))]
    assert client.volume(volume).skipped_count == 0
