"""The chart against a real Kubernetes API server, and its pods as processes."""

import secrets
import ssl
import subprocess
from contextlib import ExitStack, suppress

import httpx
import pytest

from benthoscope.api.review import ReviewStage
from stack.manifests import from_chart, render_chart
from support.deployment.certificates import write_certificate
from support.deployment.charts import EVERYTHING, MINIMAL
from support.deployment.servers import compose_containers, institute, required
from support.processes import eventually, free_port
from support.surveys import reviewed

pytestmark = [pytest.mark.long, pytest.mark.stack]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, token = tmp_path_factory.mktemp("cluster"), secrets.token_hex(16)
    write_certificate(folder)
    (folder / "tokens.csv").write_text(f"{token},tests,1,system:masters")
    etcd, peers, port = (
        f"http://127.0.0.1:{free_port()}",
        f"http://127.0.0.1:{free_port()}",
        free_port(),
    )
    servers = {
        "etcd": {
            "data-dir": folder / "etcd",
            **dict.fromkeys(("listen-client-urls", "advertise-client-urls"), etcd),
            **dict.fromkeys(("listen-peer-urls", "initial-advertise-peer-urls"), peers),
            "initial-cluster": f"default={peers}",
        },
        "kube-apiserver": {
            "etcd-servers": etcd,
            **dict.fromkeys(("bind-address", "advertise-address"), "127.0.0.1"),
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "tls-cert-file": folder / "tls.crt",
            "tls-private-key-file": folder / "tls.key",
            "token-auth-file": folder / "tokens.csv",
            "service-account-key-file": folder / "tls.key",
            "service-account-signing-key-file": folder / "tls.key",
            "service-account-issuer": f"https://127.0.0.1:{port}",
            "service-cluster-ip-range": "10.0.0.0/24",
        },
    }
    with ExitStack() as cleanup:
        for name, options in servers.items():
            command = [required(name), *(f"--{key}={value}" for key, value in options.items())]
            log = cleanup.enter_context((folder / f"{name}.log").open("w"))
            process = cleanup.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            cleanup.callback(process.kill)
        api = httpx.Client(
            base_url=f"https://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=folder / "ca.crt"),
            trust_env=False,
        )

        def is_ready():
            with suppress(httpx.TransportError):
                return api.get("/readyz").is_success
            return False

        eventually(is_ready, 90)
        # It then warns of any pod that the strictest of the Pod Security Standards would refuse.
        labels = {"pod-security.kubernetes.io/warn": "restricted"}
        namespace = {"metadata": {"name": "survey", "labels": labels}}
        api.post("/api/v1/namespaces", json=namespace).raise_for_status()
        yield api


def dry_run(api, manifest):
    group = f"/api{'s' * ('/' in manifest['apiVersion'])}/{manifest['apiVersion']}"
    plural = next(
        r["name"] for r in api.get(group).json()["resources"] if r["kind"] == manifest["kind"]
    )
    options = {"dryRun": "All", "fieldValidation": "Strict"}
    reply = api.post(f"{group}/namespaces/survey/{plural}", params=options, json=manifest)
    return reply.headers.get("Warning") if reply.is_success else reply.json()["message"]


@pytest.mark.parametrize("values", [MINIMAL, EVERYTHING])
def test_the_api_server_accepts_every_object_without_a_warning(cluster, values):
    manifests = render_chart(values, "--namespace", "survey")
    assert [complaint for each in manifests if (complaint := dry_run(cluster, each))] == []
    deployment = next(each for each in manifests if each["kind"] == "Deployment")
    deployment["spec"]["template"]["spec"]["securityContext"]["runAsNonRoot"] = False
    assert "runAsNonRoot" in dry_run(cluster, deployment)
    deployment["spec"]["replica"] = 1
    assert "unknown field" in dry_run(cluster, deployment)


def test_the_charts_pods_run_a_job_over_tls(small_survey):
    backing = [each for each in compose_containers() if each.name in ("postgres", "minio")]
    values = MINIMAL | {
        "grpcTlsSecret": "grpc-tls",
        "settings": {"ALLOWED_ROOTS": [str(small_survey)], "MODEL_IDLE_S": 5},
        "workers": {"detection": {"replicas": 1}},
    }
    with institute([*backing, *from_chart(values)]) as stack:
        write_certificate(stack.volume("grpc-tls"))
        stack.up()
        client = stack.client("gateway-2")
        job = reviewed(client, small_survey, training_steps=10, min_score=0)
        client.wait(client.train(job.id).task.id)
        assert list(client.regions(job.id, ReviewStage.CANDIDATES))
        assert stack.metric("detection-1", "benthoscope_models_loaded") == 2
        eventually(lambda: not stack.metric("detection-1", "benthoscope_models_loaded"))
        assert not list(stack.volume("detection-1.serving").rglob("*.pb"))
