import re
import shutil
import subprocess
import sys
from pathlib import Path

from support.processes import environment

DOCS = Path(__file__).parents[2] / "docs"


def test_the_python_recipe_runs(server, small_survey, tmp_path):
    (recipe,) = re.findall(r"```python\n(.*?)```", (DOCS / "api.md").read_text(), re.DOTALL)
    recipe = recipe.replace("http://127.0.0.1:8642", server.url)
    recipe = recipe.replace(
        "volume_id=volume.id", "volume_id=volume.id, settings={'training_steps': 1}"
    )
    shutil.copytree(small_survey / "images", tmp_path / "dive7")
    subprocess.run(
        [sys.executable, "-c", recipe],
        cwd=tmp_path,
        env=environment(token=server.token),
        check=True,
    )
    assert (tmp_path / "annotations.csv").read_text().count("my script,program") == 20
