"""A restore that is killed or cancelled at any transaction loses and doubles nothing."""

import pytest
from sqlalchemy import select

from benthoscope.api.review import VerdictBatch
from benthoscope.errors import ConflictError
from benthoscope_gateway.annotations.verdicts import submit
from benthoscope_gateway.archives.tasks import RESTORE
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import visible
from support.archives import archived
from support.browsing import Team
from support.interruptions import Installation
from support.long_work import annotation_table, blank_volume
from support.surveys import verdict
from support.walk import model_archive


@pytest.fixture(scope="module")
def archives(server):
    """An archive, and a later one in which she has rejected the first region and added more."""
    client = Team(server).client
    volume_id = blank_volume(client, 3)
    client.upload_model(model_archive("dive"))
    client.import_file(volume_id, "first", annotation_table([200, 200, 200]))
    first = archived(client)
    oldest = next(client.annotations(volume_id))
    client.submit([verdict("reject", region_id=oldest.region_id)])
    client.import_file(volume_id, "second", annotation_table([100, 100, 100], "urchin", offset=6))
    return first, archived(client)


def restored(folder, *archives):
    home = Installation(folder)
    for archive in archives:
        result = home.run(RESTORE, home.start_restore(archive))
    return home, result


def shown_volumes(home):
    return home.all(visible(home.caller.project_id, t.Volume))


@pytest.mark.long
def test_a_new_volume_stays_hidden_through_kills_and_then_is_whole(archives, tmp_path):
    undisturbed, expected = restored(tmp_path / "undisturbed", archives[0])
    home = Installation(tmp_path / "home")

    def nothing_shows():
        assert shown_volumes(home) == []

    result = home.run_through_kills(RESTORE, home.start_restore(archives[0]), nothing_shows, 3)
    assert (result, home.contents()) == (expected, undisturbed.contents())
    assert len(shown_volumes(home)) == 1


def test_a_cancelled_restore_leaves_nothing_and_can_be_retried(archives, tmp_path):
    home = Installation(tmp_path)
    task_id, empty = home.start_restore(archives[0]), home.contents()

    def cancel_once_there_are_regions(_):
        if home.all(select(t.Region.id).limit(1)):
            home.cancel(RESTORE, task_id)

    assert home.run(RESTORE, task_id, cancel_once_there_are_regions) is None
    assert (home.contents(), home.all(select(t.Model))) == (empty, [])
    store = home.backends.store
    assert [*store.keys_under("volumes"), *store.keys_under("models")] == []
    home.retry(RESTORE, task_id)
    assert home.run(RESTORE, task_id)["notes"] == ["The import added 1 model"]
    assert home.contents()[0]["Verdict"] == 600


@pytest.mark.long
def test_a_merge_goes_on_through_kills_and_keeps_the_verdicts_given_meanwhile(archives, tmp_path):
    undisturbed, expected = restored(tmp_path / "undisturbed", *archives)
    home, _ = restored(tmp_path / "home", archives[0])
    task_id, given = home.start_restore(archives[1]), []

    def accept_the_first_region(installation):
        (region_id,) = installation.all(select(t.Region.id).order_by(t.Region.id).limit(1))
        batch = VerdictBatch(verdicts=[verdict("accept", region_id=region_id)])
        with installation.db.writing() as session:
            submit(session, installation.caller, batch)

    def look_and_work():
        if not RESTORE.checkpoint_of(home.task(task_id)).is_merging:
            return
        assert home.all(select(t.Import.name).filter_by(is_finished=False)) == ["an archive"]
        accepted = set(home.all(select(t.Region.id).filter_by(status="accepted")))
        assert accepted <= set(home.all(select(t.Verdict.region_id)))
        with pytest.raises(ConflictError, match="cannot be taken back"):
            home.cancel(RESTORE, task_id)
        given.append(accept_the_first_region(home))

    result = home.run_through_kills(RESTORE, task_id, look_and_work, 4)
    assert given
    for _ in given:
        accept_the_first_region(undisturbed)
    assert (result, home.contents()) == (expected, undisturbed.contents())
    # Her accept here is later than her reject in the archive, whichever was stored first.
    assert home.all(select(t.Region.status).order_by(t.Region.id).limit(1)) == ["accepted"]
