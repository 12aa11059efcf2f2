"""A job that the last release began is finished by this one."""

import pytest

from benthoscope.api.review import ReviewStage
from support.processes import Server, environment
from support.releases import cut_to, release_variables, rows_of, run_with_release
from support.surveys import figures, proposals, truth_of

pytestmark = pytest.mark.long

BEGIN_A_JOB = """
import json, sys, time
from pathlib import Path

from benthoscope.api.client import Client
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.formats.files import read_marks
from benthoscope_cli.simulation import SimulatedReviewer

url, token, survey = sys.argv[1], sys.argv[2], Path(sys.argv[3])
assert not hasattr(Client, "finish_review"), "this is not the release's code"
with Client(url, token) as client:
    volume = client.create_volume("dive", survey / "images")
    client.wait(volume.task.id)
    settings = JobSettings(training_steps=70, min_score=0)
    job = client.create_job(NewJob(volume_id=volume.id, settings=settings))
    client.wait(job.task.id)
    truth = read_marks(survey / "truth.json").by_image()
    SimulatedReviewer(client, truth).review(job.id, 1, ReviewStage.PROPOSALS)
    begun = {
        "job": job.id,
        "proposals": len(list(client.regions(job.id, ReviewStage.PROPOSALS))),
        "export": client.export(volume.id, "csv").decode(),
        "training": client.train(job.id).task.id,
        "queued_job": client.create_job(NewJob(volume_id=volume.id)).id,
    }
    while client.task(begun["training"]).done < 50:
        time.sleep(0.05)
print(json.dumps(begun))
"""


@pytest.fixture(scope="module")
def last_release(tmp_path_factory):
    return release_variables(tmp_path_factory.mktemp("release"))


@pytest.mark.parametrize(
    "database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)]
)
def test_an_upgrade_in_mid_job_finishes_the_job(
    last_release, small_survey, tmp_path, request, database
):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else ""
    variables = environment(database_url=url) | last_release
    old = Server(tmp_path, small_survey, variables)
    try:
        begun = run_with_release(BEGIN_A_JOB, variables, old.url, old.token, small_survey)
    finally:
        old.stop()

    new = Server(tmp_path, small_survey, environment(database_url=url))
    try:
        with new.client() as client:
            assert (new.token, len(list(client.users()))) == (old.token, 1)
            assert client.task(begun["training"]).state != "succeeded"
            job, queued = client.job(begun["job"]), client.job(begun["queued_job"])
            exported = rows_of(begun["export"].encode())
            assert cut_to(exported, rows_of(client.export(job.volume_id, "csv"))) == exported
            for task_id in (begun["training"], queued.task.id):
                client.wait(task_id)
            candidates = list(client.regions(job.id, ReviewStage.CANDIDATES))
            assert figures(candidates, truth_of(small_survey)).recall >= 0.7
            assert len(proposals(client, job)) == begun["proposals"]
            assert figures(proposals(client, queued), truth_of(small_survey)).recall >= 0.9
    finally:
        new.stop()
