"""The code of the last release, taken from git."""

import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
LAST_RELEASE = "5931498"  # 0.4.0


def release_variables(folder):
    """The environment variables under which the command runs the release's code."""
    archive = ["git", "archive", LAST_RELEASE, "proto", "shared", "services"]
    folder.mkdir(exist_ok=True)
    files = subprocess.check_output(archive, cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
    protos = [path.relative_to(folder) for path in folder.glob("proto/**/*.proto")]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=proto"]
    outputs = "--python_out=shared", "--grpc_python_out=shared"
    subprocess.run([*protoc, *outputs, *protos], cwd=folder, check=True)
    # An installed release has its bytecode, even where Python writes none by itself.
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    # The gateway needs some built app in order to start, and the tests do not open it.
    app = "services/benthoscope_gateway/static"
    shutil.copytree(ROOT / app, folder / app)
    return {"PYTHONPATH": f"{folder / 'shared'}:{folder / 'services'}"}


def run_with_release(program, variables, *arguments):
    """Run a program on the release's own client, and return the JSON that it prints."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env=variables))


def cut_to(old, new):
    """Return the new reply without the fields that the release did not have."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: cut_to(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [cut_to(*pair) for pair in zip(old, new, strict=True)]
    return new


def rows_of(export):
    return list(csv.DictReader(io.StringIO(export.decode())))
