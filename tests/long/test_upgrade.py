"""A job that the last release began is finished by this one."""

import shutil
import subprocess
from pathlib import Path

import pytest

from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from support.processes import Server, environment, eventually
from support.surveys import figures, places, proposals, reviewed, truth_of

pytestmark = pytest.mark.long

ROOT = Path(__file__).parents[2]
LAST_RELEASE = "d32b5bc"  # 0.3.0


@pytest.fixture(scope="module")
def last_release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    files = subprocess.check_output(
        ["git", "archive", LAST_RELEASE, "shared", "services"], cwd=ROOT
    )
    subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
    # What the build generates. The contracts have only gained fields.
    for built in ("shared/benthoscope/v1", "services/benthoscope_gateway/static"):
        shutil.copytree(ROOT / built, folder / built)
    return {"PYTHONPATH": f"{folder / 'shared'}:{folder / 'services'}"}


@pytest.mark.parametrize(
    "database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)]
)
def test_an_upgrade_in_mid_job_finishes_the_job(
    last_release, small_survey, tmp_path, request, database
):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else ""
    old = Server(tmp_path, small_survey, environment(database_url=url) | last_release)
    try:
        with old.client() as client:
            with pytest.raises(Exception, match="Not Found"):
                client.export_labels()  # it is the old code that runs
            job = reviewed(client, small_survey, training_steps=70, min_score=0)
            before = places(proposals(client, job)), list(client.annotations(job.volume_id))
            running = client.train(job.id).task
            queued = client.create_job(NewJob(volume_id=job.volume_id, settings=JobSettings()))
            eventually(lambda: client.task(running.id).done >= 50)
    finally:
        old.stop()

    new = Server(tmp_path, small_survey, environment(database_url=url))
    try:
        with new.client() as client:
            assert (new.token, len(list(client.users()))) == (old.token, 1)
            assert client.task(running.id).state != "succeeded"
            assert list(client.annotations(job.volume_id)) == before[1]
            for task in (running, queued.task):
                client.wait(task.id)
            candidates = list(client.regions(job.id, ReviewStage.CANDIDATES))
            assert figures(candidates, truth_of(small_survey)).recall >= 0.7
            assert len(proposals(client, queued)) == len(before[0])
    finally:
        new.stop()
