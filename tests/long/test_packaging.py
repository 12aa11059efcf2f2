import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.processes import environment

pytestmark = pytest.mark.long

CHECKOUT = Path(__file__).parents[2]


def test_the_command_works_when_installed_from_a_git_url(tmp_path, small_survey):
    """pip builds a wheel from the last commit, on a machine that has not even Node."""
    (tmp_path / "bin").mkdir()
    for tool in ("git", "sh"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    env = environment() | {"PATH": str(tmp_path / "bin")}

    def call(*command):
        subprocess.run(command, cwd=tmp_path, env=env, check=True)

    call(sys.executable, "-m", "venv", "venv")
    call("venv/bin/pip", "install", "--quiet", "--no-compile", f"git+{CHECKOUT.as_uri()}")
    options = "--truth", small_survey / "truth.json", "--out", "out", "--steps", "2"
    call("venv/bin/benthoscope", "simulate", small_survey / "images", *options)
    assert (tmp_path / "out/annotations.csv").read_text().count("sea star") > 0
    assert (tmp_path / "out/model/1/saved_model.pb").exists()
    (gateway,) = tmp_path.glob("venv/lib/*/site-packages/benthoscope_gateway")
    assert list(gateway.glob("static/assets/*.js"))
    assert not (gateway / "web").exists()

    # Only writing a page loads its templates, and those that they include.
    for arguments in (
        ("volume", "create", small_survey / "images"),
        ("volume", "import", "1", "out/annotations.csv"),
        ("report", "1", "--out", "report.html"),
    ):
        call("venv/bin/benthoscope", *arguments, "--data", "data")
    page = (tmp_path / "report.html").read_text()
    assert "sea star" in page
    assert 'id="methods"' in page
