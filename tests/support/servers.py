"""Real MinIO and PostgreSQL on loopback, from the conda-forge builds that `make test` installs."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from minio import Minio

from support.processes import eventually, free_port

TOOLS = Path(__file__).parents[2] / ".tools"


def require_tools():
    if not (TOOLS / ".installed").exists():
        message = "No MinIO or PostgreSQL: put micromamba, mamba or conda on PATH, then `make test`"
        pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)


@contextmanager
def minio(folder):
    """Yields the settings that reach it."""
    require_tools()
    endpoint, secret = f"127.0.0.1:{free_port()}", secrets.token_hex(12)
    env = {
        "MINIO_ROOT_USER": "tests",
        "MINIO_ROOT_PASSWORD": secret,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    command = [TOOLS / "bin/minio", "server", "--quiet", "--address", endpoint, folder]
    with subprocess.Popen(command, env=os.environ | env) as process:
        try:
            eventually(lambda: _answers(f"http://{endpoint}/minio/health/cluster"))
            Minio(endpoint, "tests", secret, secure=False).make_bucket("benthoscope")
            yield {
                "s3_endpoint": endpoint,
                "s3_access_key": "tests",
                "s3_secret_key": secret,
                "s3_secure": False,
            }
        finally:
            process.kill()


def _answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def postgres():
    """Yields the URL of its default database."""
    require_tools()
    # PostgreSQL refuses to run as root, and its stand-in user may not be let into the checkout.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as temporary:
        folder, tools, port = Path(temporary), TOOLS, free_port()
        if user:
            shutil.chown(folder, user)
            tools = shutil.copytree(
                TOOLS, folder / "tools", symlinks=True, ignore=shutil.ignore_patterns("minio")
            )

        def run(program, *arguments):
            command = [tools / "bin" / program, "-D", folder / "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "--username=tests",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        )
        run("pg_ctl", "start", "-l", folder / "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql://tests@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
