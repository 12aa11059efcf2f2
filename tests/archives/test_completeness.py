"""An archive is whole, or it fails and names what is missing."""

import json
import os
import shutil

import pytest

from benthoscope.errors import ConflictError, UnavailableError
from support.archives import archived, members
from support.browsing import Team
from support.processes import run
from support.scenes.mosaics import write_mosaic
from support.surveys import ingested, proposed
from support.walk import model_archive


@pytest.fixture
def team(server):
    return Team(server)


@pytest.fixture
def dive(small_survey, tmp_path):
    return shutil.copytree(small_survey / "images", tmp_path / "dive")


def lacking(missing):
    return [(file.kind, file.name) for file in missing]


def images_in(data):
    return sum(name.startswith("images/") for name in members(data).namelist())


def test_the_command_fails_and_writes_nothing_until_she_goes_on_without_the_images(
    server, team, dive, tmp_path
):
    volume, out = ingested(team.client, dive), tmp_path / "out" / "cruise.zip"
    whole = archived(team.client)
    assert (images_in(whole), "missing.json" in members(whole).namelist()) == (5, False)
    (dive / "frame-0002.jpg").unlink()
    (dive / "frame-0004.jpg").write_bytes(b"another file")
    command = "archive", "export", "--out", out, "--data", server.data

    refused = run(*command, project=team.project.id)
    assert (refused.returncode, list(out.parent.iterdir())) == (1, [])
    assert "dive lacks 1 image (the file is gone): frame-0002.jpg" in refused.stderr
    assert "has changed since it was added): frame-0004.jpg" in refused.stderr
    assert "--skip-missing" in refused.stderr

    went_on = run(*command, "--skip-missing", project=team.project.id)
    assert (went_on.returncode, images_in(out.read_bytes())) == (0, 3)
    assert "frame-0002.jpg" in went_on.stderr
    listed = json.loads(members(out.read_bytes()).read("missing.json"))["missing"]
    assert [file["name"] for file in listed] == ["frame-0002.jpg", "frame-0004.jpg"]

    team.client.delete_volume(volume.id)
    restored = team.client.restore(out.read_bytes())
    assert lacking(restored.missing) == [("image", "frame-0002.jpg"), ("image", "frame-0004.jpg")]
    assert "frame-0002.jpg, frame-0004.jpg" in restored.notes[0]
    again = team.client.restore(whole)
    assert (again.missing, again.notes[0]) == (
        [],
        "The import restored 2 images that could not be read",
    )


def test_a_folder_that_is_away_is_refused_unless_no_images_are_wanted(team, dive, http):
    volume = ingested(team.client, dive)
    whole = archived(team.client)
    dive.rename(dive.with_name("elsewhere"))
    with pytest.raises(ConflictError, match=r"lacks 5 images \(the folder is gone.*frame-0005.jpg"):
        archived(team.client)
    bare = archived(team.client, images=False)

    team.client.delete_volume(volume.id)
    (volume_id,) = team.client.restore(bare).volume_ids
    assert len(team.client.check_archive().missing) == 5
    assert team.client.restore(whole).merged_volume_ids == [volume_id]
    http.headers["Benthoscope-Project"] = str(team.project.id)
    for image in team.client.images(volume_id):
        original = dive.with_name("elsewhere") / image.filename
        assert http.get(f"/images/{image.id}/file").content == original.read_bytes()


def test_a_file_that_has_rotted_unseen_breaks_the_download_off_and_is_named(team, dive):
    ingested(team.client, dive)
    path = dive / "frame-0003.jpg"
    stat = path.stat()
    path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    with pytest.raises(UnavailableError):
        archived(team.client)
    assert lacking(team.client.check_archive().missing) == [("image", "frame-0003.jpg")]
    assert images_in(archived(team.client, skip_missing=True)) == 4


def test_a_model_that_has_lost_its_graph_is_named_and_comes_back(server, team):
    model = team.client.upload_model(model_archive("dive"))
    whole = archived(team.client)
    (graph,) = (name for name in members(whole).namelist() if name.endswith(".pb"))
    (server.data / graph).unlink()
    with pytest.raises(ConflictError, match=f"lacks 1 model .*: detector {model.id}"):
        archived(team.client, images=False)
    assert team.client.restore(whole).missing == []
    assert [each.id for each in team.client.models()] == [model.id]
    assert team.client.check_archive().missing == []


@pytest.mark.long
def test_lost_patches_and_tiles_are_named_and_come_back(server, team, tmp_path):
    write_mosaic(tmp_path / "mosaic.jpg")
    proposed(team.client, tmp_path, embed=False)
    whole = archived(team.client)
    for part in ("/tiles/", ".patches"):
        (server.data / next(name for name in members(whole).namelist() if part in name)).unlink()
    missing = [("tiles", "mosaic.jpg"), ("patches", "mosaic.jpg")]
    assert lacking(team.client.check_archive(images=False).missing) == missing
    with pytest.raises(ConflictError, match=r"the tiles of 1 image.*the patches of 1 image"):
        archived(team.client)
    assert lacking(team.client.restore(archived(team.client, skip_missing=True)).missing) == missing
    assert team.client.restore(whole).missing == []
