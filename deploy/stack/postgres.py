"""Does what the PostgreSQL image's entry point does."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from stack.manifests import tool

# PostgreSQL refuses to run as root.
USER = "nobody" if os.geteuid() == 0 else None


def prepared(
    folder: Path, port: int, environment: Mapping[str, str], arguments: Sequence[str]
) -> list[str]:
    """The server's command. At the first start, its user and database are made."""
    if USER:
        shutil.chown(folder, USER)
    programs, data = _programs(folder), folder / "data"
    if not data.exists():
        name = environment["POSTGRES_USER"]
        (password := folder / "password").write_text(environment["POSTGRES_PASSWORD"])
        options = "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"
        _run([programs / "initdb", "-D", data, "-U", name, "--pwfile", password, *options])
        password.unlink()
        _run(
            [programs / "postgres", "--single", "-D", data, "postgres"], f'CREATE DATABASE "{name}"'
        )
    place = "-h", "127.0.0.1", "-p", str(port), "-k", ""
    return [str(programs / "postgres"), "-D", str(data), *place, *arguments]


def _programs(folder: Path) -> Path:
    """A copy, if the stand-in user is not let into the checkout."""
    installed, copy = tool("initdb").parents[1], folder / "programs"
    if not copy.exists():
        try:
            _run([installed / "bin/initdb", "--version"])
        except PermissionError:
            shutil.copytree(installed, copy, symlinks=True, ignore=shutil.ignore_patterns("minio"))
    return (copy if copy.exists() else installed) / "bin"


def _run(command: Sequence[str | Path], typed: str = "") -> None:
    done = subprocess.run(command, user=USER, cwd="/", input=typed, text=True, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
