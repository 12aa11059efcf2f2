"""Schemathesis sends every route valid and invalid requests. None may end in a server error."""

import json
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest
import schemathesis

from benthoscope.api.triage import NewTriage
from support.processes import Process, Server, environment
from support.surveys import proposals, proposed, verdict
from support.walk import classifier_archive, model_archive

pytestmark = pytest.mark.long

EXAMPLES = 60


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)])
def gateway(request, tmp_path, small_survey):
    """With records to find, and no services: a random job must not fetch a random network."""
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else ""
    server = Server(tmp_path / "data", small_survey, environment(database_url=url))
    with server.client() as client:
        job = proposed(client, small_survey / "images")
        label = client.label("sea star")
        client.submit(
            [verdict("accept", r, label_ids=[label.id]) for r in proposals(client, job)[:9]]
        )
        triage = client.create_triage(job.volume_id, NewTriage(subject="proposals", job_id=job.id))
        client.lease(triage.id)
        client.create_audit(job.volume_id)
        client.cancel(client.create_cover_survey(job.volume_id).task.id)
        client.upload_model(model_archive("another"))
        client.upload_classifier(classifier_archive("another"))
    server.stop()
    absent = {
        f"{name}_address": f"unix:{tmp_path}/none" for name in ("novelty", "training", "detection")
    }
    env = environment(
        **absent,
        data_dir=server.data,
        database_url=url,
        port=0,
        log_level="ERROR",
        service_token="a-token-for-this-test",
        allowed_roots=json.dumps([str(small_survey)]),
        allowed_hosts='["127.0.0.1"]',
    )
    process = Process("service", "gateway", env=env)
    yield process.ready(), server.token
    process.stop()


def test_no_boundary_value_ends_in_a_server_error(gateway, tmp_path):
    url, token = gateway
    options = {
        "--phases": "coverage",
        "--checks": "not_a_server_error",
        "--header": f"Authorization: Bearer {token}",
        # Those would call the addresses that it makes up, or need a service.
        "--exclude-path-regex": "/pulls|/push|/segmenter",
        "--exclude-operation-id": "delete_volume",
    }
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json"]
    subprocess.run([*command, *(f"{k}={v}" for k, v in options.items())], cwd=tmp_path, check=True)


def test_no_random_request_ends_in_a_server_error(gateway, biigle):
    url, token = gateway
    schema = schemathesis.openapi.from_url(f"{url}/openapi.json")
    stand_in = biigle.connection().model_dump(mode="json")
    answered = {}

    def confined(value, is_real):
        """No random address is ever called. Half of the time, ids are of records that exist."""
        if isinstance(value, list):
            return [confined(each, is_real) for each in value]
        if not isinstance(value, dict):
            return value
        if "url" in value:
            return stand_in
        return {
            name: 1 if is_real and name.endswith("_id") and each else confined(each, is_real)
            for name, each in value.items()
        }

    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in sorted(
        operations, key=lambda each: (each.method == "delete", "volumes" in each.path)
    ):
        modes = schemathesis.GenerationMode
        cases = operation.as_strategy(modes.POSITIVE) | operation.as_strategy(modes.NEGATIVE)

        @hypothesis.given(cases, hypothesis.strategies.booleans())
        @hypothesis.settings(
            max_examples=EXAMPLES,
            suppress_health_check=list(hypothesis.HealthCheck),
            phases=[hypothesis.Phase.generate],
        )
        def ask(case, is_real):
            case.body = confined(case.body, is_real)
            case.path_parameters = confined(case.path_parameters, is_real)
            if is_real:
                case.headers = {}
            reply = case.call(headers={"Authorization": f"Bearer {token}"})
            answered.setdefault(case.operation.label, set()).add(reply.status_code)
            # There are no services, and a request that needs one rightly says so.
            if not (reply.status_code == 503 and "service is not available" in reply.text):
                case.validate_response(reply, checks=[schemathesis.checks.not_a_server_error])

        ask()
    served = [label for label, statuses in answered.items() if min(statuses) < 300]
    assert len(served) > 0.7 * len(operations)
