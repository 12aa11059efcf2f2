"""The code of an earlier release, taken from git."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def release_variables(commit, folder):
    """The environment variables under which the command runs that commit's code."""
    files = subprocess.check_output(["git", "archive", commit, "shared", "services"], cwd=ROOT)
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
    # What the build generates. The contracts have only gained fields.
    for built in ("shared/benthoscope/v1", "services/benthoscope_gateway/static"):
        shutil.copytree(ROOT / built, folder / built)
    return {"PYTHONPATH": f"{folder / 'shared'}:{folder / 'services'}"}
