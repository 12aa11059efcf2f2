"""A project goes from one installation to another."""

import io
import zipfile

import pytest

from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.errors import InvalidInputError
from support.archives import rewritten
from support.processes import Server, succeed
from support.surveys import places, proposals, reviewed

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def ship(tmp_path_factory, small_survey):
    """The archives of a project with a trained model, and what must be true of it afterwards."""
    folder = tmp_path_factory.mktemp("ship")
    server = Server(folder / "data", allow=small_survey)
    try:
        with server.client() as client:
            job = reviewed(client, small_survey, training_steps=1, min_score=0)
            client.wait(client.train(job.id).task.id)
            client.import_file(job.volume_id, "nav", b"file,lat,lng\nframe-0001.jpg,48.9,-16.5")
            succeed("archive", "export", "--out", folder / "whole.zip", "--data", server.data)
            client.archive_to(bare := io.BytesIO(), images=False)
            return folder / "whole.zip", bare.getvalue(), state(client, job.volume_id)
    finally:
        server.stop()


def state(client, volume_id):
    (job,) = client.jobs(volume_id)
    best = proposals(client, job)[0]
    return {
        "images": [i.model_dump(exclude={"id", "volume_id"}) for i in client.images(volume_id)],
        "annotations": [
            (a.filename, a.x, a.r, a.score, [name.lower() for name in a.labels], a.authors)
            for a in client.annotations(volume_id)
        ],
        "regions": [places(client.regions(job.id, stage)) for stage in ReviewStage],
        "effort": client.effort(job.id),
        "patch": client.patch(best.id),
        "model": zipfile.ZipFile(io.BytesIO(client.download_model(job.model_id))).read(
            "model.json"
        ),
    }


def test_everything_arrives_and_the_work_goes_on(ship, client, server, tmp_path):
    whole, bare, expected = ship
    volume_folder = next(n for n in zipfile.ZipFile(whole).namelist() if "volumes/" in n).rsplit(
        "/tasks"
    )[0]
    before = len(list(client.volumes()))
    for data, cause in (
        (b"PK\5\6" + bytes(18), "not a Benthoscope project"),
        (bare[:-999], "cannot be read"),
        (
            rewritten(bare, tmp_path, "", [f"{volume_folder}/../../../../escaped"]),
            "not a plain relative path",
        ),
        (rewritten(bare, tmp_path, "UPDATE volumes SET collection = '..'"), "damaged"),
        (rewritten(bare, tmp_path, "UPDATE verdicts SET label_ids = '[999]'"), "damaged"),
        (rewritten(bare, tmp_path, "CREATE VIEW v AS SELECT 1"), "more than tables"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            client.restore(data)
    assert len(list(client.volumes())) == before
    assert not [*server.data.parent.rglob("escaped"), *server.data.glob(volume_folder)]

    succeed("archive", "import", whole, "--data", server.data)
    volume = list(client.volumes())[before]
    assert state(client, volume.id) == expected
    assert "has no newer work" in client.restore(bare).notes[0]
    (job,) = client.jobs(volume.id)
    client.wait(client.train(job.id).task.id)
    assert list(client.models())[-1].manifest.provenance.warm_started
    assert (client.job(job.id).searched_images, client.volume(volume.id).skipped_count) == (5, 0)


def test_without_its_images_a_volume_is_relinked(ship, client, small_survey, tmp_path):
    twin = rewritten(ship[1], tmp_path, f"UPDATE volumes SET collection = '{'ab' * 16}'")
    restored = client.restore(twin)
    assert "lacks 5 images" in restored.notes[0]
    client.wait(client.relink(restored.volume_ids[0], small_survey / "images").id)
    new = NewJob(volume_id=restored.volume_ids[0], settings=JobSettings(embed=False))
    client.wait(client.create_job(new).task.id)
    assert client.volume(new.volume_id).skipped_count == 0
