import io
import os
import shutil
import tempfile

import numpy as np
import pytest
from PIL import ExifTags, Image

from benthoscope.api.jobs import NewJob
from benthoscope.errors import ConflictError, ForbiddenError, InvalidInputError
from benthoscope.images.decoding import decode
from support.surveys import ingested, proposals


@pytest.fixture
def jpeg(small_survey):
    return (small_survey / "images/frame-0001.jpg").read_bytes()


def reasons(client, volume_id):
    return {file.filename: file.reason for file in client.skipped_files(volume_id)}


def test_unreadable_files_are_listed_with_their_reasons(client, tmp_path, jpeg):
    (tmp_path / "dive é").mkdir()
    files = {"dive é/a b.JPG": jpeg, "cut.jpg": jpeg[:9000], "empty.png": b"", "text.jpg": b"notes"}
    for name, data in (
        files | {"notes.txt": b"x", "._a.jpg": b"x", os.fsdecode(b"\xe9.jpg"): jpeg}
    ).items():
        (tmp_path / name).write_bytes(data)
    volume = ingested(client, tmp_path)
    assert [(i.filename, i.width, i.height) for i in client.images(volume.id)] == [
        ("dive é/a b.JPG", 448, 320)
    ]
    skipped = reasons(client, volume.id)
    expected = {
        "cut.jpg": "truncated",
        "empty.png": "empty",
        "text.jpg": "not a JPEG",
        "\\udce9.jpg": "its name",
    }
    assert skipped.keys() == expected.keys()
    assert all(cause in skipped[name] for name, cause in expected.items())


def test_images_that_change_after_reading_are_skipped_and_the_job_goes_on(
    client, tmp_path, small_survey
):
    folder = shutil.copytree(small_survey / "images", tmp_path / "images")
    volume = ingested(client, folder)
    (folder / "frame-0001.jpg").unlink()
    shutil.copy(folder / "frame-0003.jpg", folder / "frame-0002.jpg")
    job = client.create_job(NewJob(volume_id=volume.id))
    client.wait(job.task.id)
    assert reasons(client, volume.id) == {
        "frame-0001.jpg": "the file is gone",
        "frame-0002.jpg": "the file has changed since it was added",
    }
    assert len({region.filename for region in proposals(client, job)}) == 3


def test_nothing_outside_the_allowed_roots_is_read(client, tmp_path, jpeg):
    with tempfile.TemporaryDirectory() as outside:
        (tmp_path / "door").symlink_to(outside)
        (tmp_path / "door/secret.jpg").write_bytes(jpeg)
        (tmp_path / "link.jpg").symlink_to(tmp_path / "door/secret.jpg")
        for folder in (tmp_path / "door", tmp_path / os.path.relpath(outside, tmp_path)):
            with pytest.raises(ForbiddenError):
                client.create_volume("outside", folder)
        volume = ingested(client, tmp_path)
    assert volume.image_count == 0
    assert reasons(client, volume.id).keys() == {"door", "link.jpg"}


def test_a_folder_without_images_is_refused(client, tmp_path):
    with pytest.raises(InvalidInputError, match="holds no JPEG"):
        client.create_volume("empty", tmp_path)
    with pytest.raises(ConflictError, match="no readable images"):
        client.create_job(NewJob(volume_id=client.create_volume("empty").id))


def test_uploads_can_be_repeated_and_mended_but_not_replaced(client, http, jpeg):
    volume, name = client.create_volume("uploaded"), "d 1/#é?%41.jpg"
    assert "truncated" in client.upload_image(volume.id, name, jpeg[:9000]).skipped.reason
    image = client.upload_image(volume.id, name, jpeg).image
    assert client.upload_image(volume.id, name, jpeg).image == image
    with pytest.raises(ConflictError, match="different image"):
        client.upload_image(volume.id, name, jpeg + b"x")
    assert (image.filename, reasons(client, volume.id)) == (name, {})
    assert http.get(f"/images/{image.id}/file").content == jpeg
    assert http.put(f"/volumes/{volume.id}/files/%2E%2E/x.jpg", content=jpeg).status_code == 422


def test_browsing_folders_stays_inside_the_allowed_roots(http, tmp_path, tmp_path_factory, jpeg):
    for name in ("dive", ".hidden"):
        (tmp_path / name).mkdir()
    (tmp_path / "a.JPG").write_bytes(jpeg)
    (tmp_path / "door").symlink_to(tmp_path_factory.getbasetemp().parent)
    (tmp_path / "b.mp4").touch()
    listed = http.get("/folders", params={"path": str(tmp_path)}).json()
    assert listed["subfolders"] == [str(tmp_path / "dive")]
    assert (listed["image_count"], listed["video_count"]) == (2, 1)
    (root,) = http.get("/folders").json()["subfolders"]
    assert http.get("/folders", params={"path": root}).json()["parent"] is None
    assert http.get("/folders", params={"path": str(tmp_path / "door")}).status_code == 403
    assert http.get("/folders", params={"path": str(tmp_path / "nowhere")}).status_code == 422


def test_tiles_show_the_image_as_stored_whatever_its_orientation_tag(client, http):
    pixels = np.zeros((300, 700, 3), np.uint8)
    pixels[:100, 600:] = 255
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(pixels).save(file, "JPEG", exif=exif)
    image = client.upload_image(client.create_volume("turned").id, "a.jpg", file.getvalue()).image
    right = decode(http.get(f"/images/{image.id}/tiles/0/1/0").content)
    assert (right.shape, right[50, 150, 0] > 250, right[200, 150, 0] < 5) == (
        (300, 188, 3),
        True,
        True,
    )
    assert decode(http.get(f"/images/{image.id}/tiles/1/0/0?boost=true").content).shape == (
        150,
        350,
        3,
    )
    for place in ("0/2/0", "1/0/1", "99/0/0"):
        assert http.get(f"/images/{image.id}/tiles/{place}").status_code == 404
