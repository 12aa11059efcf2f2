"""The Compose file's containers as processes, with the programs that `make test` installs."""

import json
import os
import secrets
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from minio import Minio
from prometheus_client.parser import text_string_to_metric_families

from benthoscope.api.client import Client
from stack.manifests import SECRETS, from_compose, tool
from stack.processes import Stack, with_two_gateways

VARIABLES = {name: secrets.token_hex(12) for name in SECRETS}
GATEWAYS = "gateway-1", "gateway-2"


def required(name):
    try:
        return tool(name)
    except FileNotFoundError as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))


def compose_containers():
    required("docker-compose")
    return with_two_gateways(from_compose(VARIABLES))


class Institute(Stack):
    token = VARIABLES["BENTHOSCOPE_TOKEN"]

    def client(self, gateway="gateway-1", token=None, project_id=None):
        return Client(self.url(gateway), token or self.token, project_id)

    @property
    def s3_settings(self):
        return {
            "s3_endpoint": f"127.0.0.1:{self.port('minio', 9000)}",
            "s3_access_key": "benthoscope",
            "s3_secret_key": VARIABLES["MINIO_PASSWORD"],
            "s3_secure": False,
        }

    @property
    def minio(self):
        *access, secure = self.s3_settings.values()
        return Minio(*access, secure=secure)

    def objects(self, bucket="benthoscope"):
        return {found.object_name for found in self.minio.list_objects(bucket, recursive=True)}

    def logged(self, container, **fields):
        lines = (json.loads(line) for line in self.log(container).splitlines() if line[:1] == "{")
        return [line for line in lines if fields.items() <= line.items()]

    def metric(self, container, name, **labels):
        text = httpx.get(f"{self.url(container, 9090)}/metrics", trust_env=False).text
        samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


@contextmanager
def institute(containers=None, **settings):
    """Nothing has been started yet."""
    settings = {"worms_url": "off"} | settings
    variables = {f"BENTHOSCOPE_{name.upper()}": str(value) for name, value in settings.items()}
    # Not under pytest's folder, which PostgreSQL's own user could not enter.
    with (
        tempfile.TemporaryDirectory() as folder,
        Institute(containers or compose_containers(), Path(folder), variables) as stack,
    ):
        yield stack
