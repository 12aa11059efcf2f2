import os
import shutil
import tempfile

import pytest

from benthoscope.api.jobs import NewJob
from benthoscope.errors import ConflictError, ForbiddenError, InvalidInputError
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
