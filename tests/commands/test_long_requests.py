"""Imports and exports, which commands follow as tasks."""

import pytest

from benthoscope.api.jobs import TaskState
from benthoscope.errors import InvalidInputError
from support.processes import press_ctrl_c, run_until, succeed
from support.surveys import ingested


def test_a_client_that_watches_tasks_gets_the_same_results_and_errors(client, small_survey):
    volume, seen = ingested(client, small_survey / "images").id, []
    client.on_task = seen.append
    imported = client.import_file(volume, "truth", (small_survey / "truth.json").read_bytes())
    with pytest.raises(InvalidInputError, match="rubbish"):
        client.import_file(volume, "rubbish", b"no annotations here")
    exported = client.export(volume, "csv")
    assert [task.kind for task in seen] == ["import", "import", "export"]
    assert imported.added == len(list(client.annotations(volume))) > 0
    client.on_task = None
    assert exported == client.export(volume, "csv")


@pytest.mark.long
def test_ctrl_c_leaves_an_import_unfinished_until_it_is_run_again(
    server, client, small_survey, tmp_path
):
    volume = ingested(client, small_survey / "images").id
    rows = [
        f"{image.filename},{x},{y},2\n"
        for image in client.images(volume)
        for x in range(5, 440, 7)
        for y in range(5, 315, 7)
    ]
    (tmp_path / "many.csv").write_text("filename,x,y,r\n" + "".join(rows))
    target = "--server", server.url
    command = "volume", "import", volume, tmp_path / "many.csv", *target

    stopped = run_until(r"Importing.* [1-9]\d*/", press_ctrl_c, *command, token=server.token)
    assert "The import is unfinished" in stopped.stderr
    assert [task.state for task in client.tasks(volume, kinds=["import"])] == [TaskState.CANCELLED]
    listed = succeed("volume", "searched", volume, *target, token=server.token).stdout
    assert listed.split("\t")[3] == "unfinished"

    succeed(*command, token=server.token)
    assert [each.is_finished for each in client.imports(volume)] == [True]
    assert len(list(client.annotations(volume))) == len(rows)
