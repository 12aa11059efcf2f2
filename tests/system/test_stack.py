"""Each service in its own process, sharing nothing but MinIO, with records in PostgreSQL."""

import io
from contextlib import ExitStack

import httpx
import pytest
from benthoscope.rpc.transport import open_channel
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from benthoscope.api.client import Client
from benthoscope.api.review import ReviewStage
from support.processes import Process, environment, free_port
from support.surveys import figures, places, proposals, reviewed, truth_of

pytestmark = pytest.mark.stack

TOKEN = "a-token-for-this-test"
WORKERS = ("novelty", "training", "detection")


@pytest.fixture
def stack(tmp_path, s3_settings, postgres_url, small_survey):
    addresses = {f"{name}_address": f"127.0.0.1:{free_port()}" for name in WORKERS}
    with ExitStack() as cleanup:

        def start(service, **settings):
            env = environment(data_dir=tmp_path / service, **s3_settings, **addresses, **settings)
            process = Process("service", service, env=env)
            cleanup.callback(process.stop)
            return process

        processes = [start("training")]
        for service in ("novelty", "detection"):
            sidecar = f"127.0.0.1:{free_port()}"
            processes += [start(name, serving_address=sidecar) for name in (service, "modelserver")]
        gateway = start(
            "gateway",
            port=0,
            token=TOKEN,
            database_url=postgres_url,
            allowed_roots=f'["{small_survey}"]',
        )
        for process in processes:
            process.ready()
        yield cleanup.enter_context(Client(gateway.ready(), TOKEN)), addresses


def test_a_job_runs_on_minio_and_postgresql(stack, server, small_survey, tmp_path):
    client, addresses = stack
    for worker in WORKERS:
        name = f"benthoscope.v1.{worker.title()}Service"
        with open_channel(addresses[f"{worker}_address"]) as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(service=name), timeout=30
            )
            assert reply.status == reply.SERVING
            assert name in ProtoReflectionDescriptorDatabase(channel).get_services()

    job = reviewed(client, small_survey, training_steps=60, min_score=0)
    assert figures(proposals(client, job), truth_of(small_survey)).recall >= 0.9
    client.wait(client.train(job.id).task.id)
    candidates = list(client.regions(job.id, ReviewStage.CANDIDATES))
    assert figures(candidates, truth_of(small_survey)).recall >= 0.7
    new = client.next_page(job.id, ReviewStage.CANDIDATES).items[0]
    assert len(new.outline) >= 6
    assert client.patch(new.id).startswith(b"\xff\xd8")
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=f"{client.url}/api/v1", headers=headers, trust_env=False) as http:
        zone = {"left": 0, "top": 0, "right": 1, "bottom": 0.1}
        http.post(f"/volumes/{job.volume_id}/zones", json=zone).raise_for_status()
        alike = http.get(f"/jobs/{job.id}/regions?stage=4&like={candidates[0].id}").json()["items"]
        assert alike[0]["id"] == candidates[0].id
        assert http.get(f"/jobs/{job.id}/progress?stage=2").json()["remaining"] > 0
    assert client.export(job.volume_id, "csv").count(b"simulated reviewer") >= 10
    tsv = b"filename\tx\ty\tr\tlabel\nframe-0001.jpg\t5\t5\t5\tnew"
    assert client.import_file(job.volume_id, "table", tsv).added == 1
    client.archive_to(archive := io.BytesIO())
    with server.client() as laptop:
        (volume_id,) = laptop.restore(archive.getvalue()).volume_ids
        (copy,) = laptop.jobs(volume_id)
        assert places(laptop.regions(copy.id, ReviewStage.CANDIDATES)) == places(
            client.regions(job.id, ReviewStage.CANDIDATES)
        )
    assert not [*tmp_path.glob("*/objects"), *tmp_path.glob("*/*.sqlite")]
