"""The Compose file's services, each in its own process, with two gateways."""

import io
import json

import pytest

from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.errors import ForbiddenError, InvalidInputError
from benthoscope_cli.simulation.reviewer import SimulatedReviewer
from support.accounts import http_client
from support.deployment.servers import GATEWAYS, institute
from support.processes import eventually, succeed
from support.surveys import figures, places, proposals, truth_of
from support.walk import walk

pytestmark = pytest.mark.stack

DIVE = "s3://surveys/2026/dive 7"


@pytest.fixture(scope="module")
def stack(small_survey):
    buckets = json.dumps(["s3://surveys/2026", "s3://benthoscope", "s3://missing"])
    with institute(allowed_buckets=buckets, keep_deleted_h=0) as running:
        running.up()
        running.minio.make_bucket("surveys")
        for path in (small_survey / "images").iterdir():
            for prefix in ("2026/dive 7", "2026-private"):
                running.minio.fput_object("surveys", f"{prefix}/{path.name}", str(path))
        running.minio.put_object("surveys", "2026/dive 7/broken.jpg", io.BytesIO(b"?"), 1)
        yield running


def test_the_four_stages_run_on_a_bucket_and_replicas_share_them(stack, server, small_survey):
    one, other = (stack.client(gateway) for gateway in GATEWAYS)
    truth, originals, before = truth_of(small_survey), stack.objects("surveys"), stack.objects()
    volume = one.create_volume("Dive 7", DIVE)
    other.wait(volume.task.id)
    assert [file.filename for file in other.skipped_files(volume.id)] == ["broken.jpg"]
    settings = JobSettings(training_steps=60, min_score=0)
    job = other.create_job(NewJob(volume_id=volume.id, settings=settings))
    one.wait(job.task.id)
    assert figures(proposals(one, job), truth).recall >= 0.9
    SimulatedReviewer(one, truth).review(job.id, 1, ReviewStage.PROPOSALS)
    task = other.train(job.id).task
    one.wait(task.id)
    candidates = list(other.regions(job.id, ReviewStage.CANDIDATES))
    assert figures(candidates, truth).recall >= 0.7
    new = one.next_page(job.id, ReviewStage.CANDIDATES).items[0]
    assert len(new.outline) >= 6
    assert one.patch(new.id).startswith(b"\xff\xd8")
    SimulatedReviewer(other, truth).review(job.id, 1, ReviewStage.CANDIDATES)
    assert one.export(volume.id, "csv").count(b"simulated reviewer") >= 10

    replicas = "detection-1", "detection-2"
    assert sorted(stack.metric(name, "benthoscope_images_total") for name in replicas) == [2, 3]
    for gateway in GATEWAYS:
        assert stack.metric(gateway, "benthoscope_request_seconds_count", route="submit_verdicts")
    assert stack.metric("gateway-1", "benthoscope_tasks", state="succeeded", phase="search") == 1
    for name in ("training", *replicas):
        eventually(lambda n=name: stack.logged(n, event="call", job_id=job.id, task_id=task.id))

    with http_client(one.url, Authorization=f"Bearer {stack.token}") as http:
        alike = http.get(f"/jobs/{job.id}/regions?stage=4&like={candidates[0].id}").json()["items"]
        assert alike[0]["id"] == candidates[0].id
    tsv = b"filename\tx\ty\tr\tlabel\nframe-0001.jpg\t5\t5\t5\tnew"
    assert one.import_file(volume.id, "table", tsv).added == 1
    one.archive_to(archive := io.BytesIO())
    with server.client() as laptop:
        (volume_id,) = laptop.restore(archive.getvalue()).volume_ids
        (copy,) = laptop.jobs(volume_id)
        assert places(laptop.regions(copy.id, ReviewStage.CANDIDATES)) == places(
            one.regions(job.id, ReviewStage.CANDIDATES)
        )
    assert not [*stack.folder.glob("*/objects"), *stack.folder.glob("*/*.sqlite")]

    assert not [key for key in stack.objects() if "/files/" in key or "/uploads/" in key]
    other.delete_volume(volume.id)
    assert {key.partition("/")[0] for key in stack.objects() - before} <= {"models", "embedders"}
    assert stack.objects("surveys") == originals
    (model,) = one.models()
    (volume_id,) = one.restore(archive.getvalue()).volume_ids
    (restored,) = one.jobs(volume_id)
    assert [(m.id, m.job_id) for m in one.models()] == [(model.id, restored.id)]


def test_a_request_is_logged_by_its_id_and_without_its_secrets(stack):
    ticket = stack.client("gateway-1").ticket()
    with http_client(stack.url("gateway-2"), **{"X-Request-ID": "trace-1"}) as http:
        reply = http.get(f"/archive?ticket={ticket}&images=false")
    assert (reply.status_code, reply.headers["X-Request-ID"]) == (200, "trace-1")
    assert eventually(lambda: stack.logged("gateway-2", request_id="trace-1", status=200))
    assert ticket not in stack.log("gateway-2")
    assert stack.token not in stack.log("gateway-1")


def test_only_allowed_prefixes_are_read_and_a_later_look_adds_what_is_new(stack, survey):
    client = stack.client()
    for place, error, cause in (
        ("s3://surveys/2026-private", ForbiddenError, "may read"),
        ("s3://surveys/2026/../2026-private", InvalidInputError, "plain"),
        ("s3://benthoscope", ForbiddenError, "own objects"),
        ("s3://benthoscope/volumes/", ForbiddenError, "own objects"),
        ("s3://surveys/2026/dive", InvalidInputError, "holds no JPEG"),
        ("s3://missing", InvalidInputError, "bucket does not exist"),
    ):
        with pytest.raises(error, match=cause):
            client.create_volume("refused", place)
    with http_client(client.url, Authorization=f"Bearer {stack.token}") as http:
        listed = http.get("/folders", params={"path": "s3://surveys/2026/"}).json()
    assert (listed["subfolders"], listed["parent"]) == ([DIVE], None)

    made = succeed("volume", "create", DIVE, "--server", client.url, token=stack.token)
    volume_id, (first, second, *_) = int(made.stdout), sorted((survey / "images").iterdir())
    stack.minio.fput_object("surveys", "2026/dive 7/later/a.jpg", str(first))
    stack.minio.fput_object("surveys", "2026/dive 8/a.jpg", str(second))
    for place in (None, "s3://surveys/2026/dive 8"):
        client.wait(client.add_folder(volume_id, place).id)
    assert [image.filename for image in client.images(volume_id)][5:] == [
        "later/a.jpg",
        "dive 8/a.jpg",
    ]


@pytest.mark.long
def test_every_route_checks_membership_and_role_on_postgresql(stack, image_files):
    walk(stack.url("gateway-2"), stack.token, DIVE, image_files)
