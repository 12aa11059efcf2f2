"""An import that has not come to its end says so, and can be completed."""

import io

import pytest

from benthoscope.errors import ConflictError
from benthoscope_gateway.archives.tasks import RESTORE
from benthoscope_gateway.exchange.tasks import IMPORT, ImportParameters
from support.archives import archived
from support.browsing import Team
from support.interruptions import Installation
from support.long_work import annotation_table, blank_volume, cancelled_import, started
from support.processes import eventually

IMAGES, ANNOTATIONS = 12, 14_000
TABLE = annotation_table([1500, 150, 150, 1000, 700, *[1500] * 7])


@pytest.fixture
def client(server):
    return Team(server).client


def test_a_cancelled_import_gives_no_density_until_it_is_retried(client):
    volume_id = blank_volume(client, IMAGES)
    task = cancelled_import(client, volume_id, TABLE, searched="all")
    (record,) = client.imports(volume_id)
    assert (record.is_finished, record.searched, record.task_id) == (False, None, task.id)
    assert task.total == ANNOTATIONS
    summary = client.summary(volume_id)
    assert 0 < summary.all.found < ANNOTATIONS
    assert summary.frames.reviewed == 0
    assert "The import of survey.csv is unfinished" in summary.no_density
    assert any("survey.csv is unfinished" in note for note in summary.notes)
    assert any("is unfinished" in note for note in client.export_to(io.BytesIO(), volume_id, "csv"))
    with pytest.raises(ConflictError, match="unfinished"):
        client.answer_import(volume_id, record.id, "all")

    client.wait(client.retry(task.id).id)
    (record,) = client.imports(volume_id)
    assert (record.is_finished, record.searched, record.images) == (True, "all", IMAGES)
    summary = client.summary(volume_id)
    assert (summary.all.found, summary.frames.reviewed) == (ANNOTATIONS, IMAGES)


def test_another_file_of_that_name_does_not_finish_it_but_it_can_be_given_up(client):
    volume_id = blank_volume(client, IMAGES)
    cancelled_import(client, volume_id, TABLE)
    client.import_file(volume_id, "survey.csv", annotation_table([1]))
    unfinished, finished = client.imports(volume_id)
    assert (unfinished.is_finished, finished.is_finished) == (False, True)
    found = client.summary(volume_id).all.found
    with pytest.raises(ConflictError, match="Only an unfinished"):
        client.give_up_import(volume_id, finished.id)
    client.give_up_import(volume_id, unfinished.id)
    assert list(client.imports(volume_id)) == [finished]
    summary = client.summary(volume_id)
    assert summary.all.found == found
    assert any("survey.csv was given up" in note for note in summary.notes)
    client.import_file(volume_id, "survey.csv", TABLE)
    assert not any("given up" in note for note in client.summary(volume_id).notes)


def test_after_giving_up_only_a_review_here_counts(client):
    volume_id = blank_volume(client, IMAGES)
    client.import_file(volume_id, "fish.csv", annotation_table([1], "fish", 5), searched="all")
    assert client.summary(volume_id).frames.reviewed == IMAGES
    task = started(client, lambda: client.import_file(volume_id, "survey.csv", TABLE))
    eventually(lambda: client.task(task.id).done)
    client.give_up_import(volume_id, list(client.imports(volume_id))[-1].id)
    assert client.task(task.id).state == "cancelled"
    summary = client.summary(volume_id)
    assert summary.frames.reviewed == 0
    assert "survey.csv was given up" in summary.no_density

    client.import_file(volume_id, "survey.csv", TABLE, searched="all")
    assert client.summary(volume_id).frames.reviewed == IMAGES


@pytest.mark.long
def test_an_import_goes_on_through_kills_with_nothing_doubled(client, tmp_path):
    blank_volume(client, 4)
    home = Installation(tmp_path)
    home.run(RESTORE, home.start_restore(archived(client)))
    asked = ImportParameters(caller=home.caller, name="survey.csv", within="", searched=None)
    task_id = home.start(IMPORT, asked, annotation_table([20, 1250, 30, 990]), in_volume=True)
    result = home.run_through_kills(IMPORT, task_id)
    rows, regions = home.contents()
    assert (result["added"], result["known"], len(regions)) == (2290, 0, 2290)
    assert [rows[name] for name in ("Region", "Verdict", "Import")] == [2290, 2290, 1]
