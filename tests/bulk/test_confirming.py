"""Checks, and what they accept, through the public API."""

import pytest
from sqlalchemy import select

from benthoscope.api.bulk import NewBulkCheck
from benthoscope.api.ecology import AuditMark, Marking
from benthoscope.api.frames import FrameChange
from benthoscope.errors import ConflictError
from benthoscope.settings import Settings
from benthoscope_cli.simulation.bulk import confirm_in_bulk
from benthoscope_gateway.archives.tasks import RESTORE
from benthoscope_gateway.bulk import tasks
from benthoscope_gateway.bulk.tasks import ACCEPT, TAKE_BACK, CheckParameters
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url
from support.archives import archived
from support.interruptions import Installation
from support.scenes import tracked
from support.scenes.spot_detector import lattice_detector
from support.surveys import ingested, verdict


@pytest.mark.parametrize("lattice", [11], indirect=True)
def test_the_sure_ones_are_offered_checked_accepted_and_taken_back(lattice):
    client, job = lattice.client, lattice.job
    assert not confirm_in_bulk(client, job.id, lattice.answer)
    lattice.answer(client.next_page(job.id, limit=60).items)
    held = {region.id for region in client.next_page(job.id, limit=20).items}
    assert confirm_in_bulk(client, job.id, lattice.answer)
    assert not confirm_in_bulk(client, job.id, lattice.answer)

    (check,), in_bulk = client.bulk_status(job.id).checks, lattice.in_bulk()
    assert (check.state, check.count, check.standing) == ("accepted", len(in_bulk), len(in_bulk))
    assert check.count > 400
    assert sum(r.score >= 0.7 for r in in_bulk) / check.count >= check.precision_bound >= 0.95
    ids = {region.id for region in in_bulk}
    assert ids.isdisjoint([*lattice.shown, *held])
    assert ids.isdisjoint(region.id for region in client.next_page(job.id, limit=200).items)
    # Each reject of the sample had one second look, which mended her slips.
    sample = [r for r in lattice.candidates() if r.id in lattice.shown[60:]]
    lowest = min((r.score, r.id) for r in in_bulk)
    in_range = [r for r in sample if (r.score, r.id) > lowest]
    assert (check.sampled, check.wrong) == (len(in_range), sum(r.score < 0.7 for r in in_range))
    assert {lattice.shown.count(r.id) for r in sample if r.score < 0.7} == {2}
    (given,) = client.verdicts(in_bulk[0].id)
    assert (given.origin, given.label_ids) == ("bulk", [lattice.burrow])

    rejected, renamed, passed_over, undone, *_ = in_bulk
    crab = client.label("crab").id
    client.submit(
        [
            verdict("reject", rejected),
            lattice.accept(renamed, crab),
            verdict("reject", passed_over, reject_kind="left_on_page"),
            *(verdict("unsure", undone), verdict("clear", undone)),
        ]
    )

    def states():
        regions = (client.region(r.id) for r in (rejected, renamed, undone))
        return [(r.status, r.label_ids, r.in_bulk) for r in regions]

    hers = [("rejected", [], False), ("accepted", [crab], False)]
    assert states() == [*hers, ("accepted", [lattice.burrow], True)]
    assert client.bulk_check(check.id).standing == check.count - 2
    authors = {
        a.region_id: [each.kind for each in a.authors] for a in client.annotations(lattice.id)
    }
    assert (authors[renamed.id], authors[passed_over.id]) == (["person"], ["model"])

    assert client.take_back_bulk(check.id).state == "taken_back"
    assert (states(), lattice.in_bulk()) == ([*hers, ("unreviewed", [], False)], [])
    assert ids & {region.id for region in client.next_page(job.id).items}
    with pytest.raises(ConflictError, match="has ended"):
        client.accept_in_bulk(check.id)


@pytest.mark.parametrize("lattice", [5], indirect=True)
def test_taking_back_once_more_leaves_a_later_confirmation_alone(lattice):
    client, first = lattice.client, lattice.sample(lattice.start())
    client.accept_in_bulk(first.id)
    client.take_back_bulk(first.id)
    second = client.accept_in_bulk(lattice.sample(lattice.start()).id)
    assert second.seed != first.seed
    client.take_back_bulk(first.id)
    assert len(lattice.in_bulk()) == second.count > 0


def test_a_rare_label_is_not_carried_through_a_check_by_a_common_one(lattice):
    client = lattice.client
    lattice.model = client.upload_model(lattice_detector("burrow", "crab"))
    lattice.job, crab = lattice.search(), client.label("crab").id
    check = client.accept_in_bulk(lattice.sample(lattice.start()).id)
    assert check.label_id == lattice.burrow
    assert {tuple(region.label_ids) for region in lattice.in_bulk()} == {(lattice.burrow,)}
    crabs = [region for region in lattice.candidates() if region.predicted_label_id == crab]
    assert [region.status for region in crabs] == ["unreviewed"] * 27
    with pytest.raises(ConflictError, match="A sample of 27 candidates cannot show"):
        client.start_bulk_check(lattice.job.id, NewBulkCheck(label_id=crab, precision=0.8))


@pytest.mark.long
def test_a_track_is_checked_and_counted_once_and_accepted_whole(server, lattice, tmp_path):
    client = lattice.client
    lattice.id = ingested(client, tracked.write_stills(tmp_path / "stills")).id
    lattice.job = lattice.search()
    # She accepts an animal whose other sightings are too doubtful to inherit that.
    before = client.bulk_status(lattice.job.id).candidates
    hers, *doubtful = client.track(next(r.id for r in lattice.candidates() if r.track))
    db = Database(database_url(Settings(data_dir=server.data, database_url=server.database_url)))
    with db.writing() as session:
        for region in doubtful:
            session.get_one(t.Region, region.id).is_doubtful = True
    db.engine.dispose()
    client.submit([lattice.accept(hers)])
    assert {client.region(region.id).status for region in doubtful} == {"unreviewed"}
    assert client.bulk_status(lattice.job.id).candidates == before - 1

    check = lattice.sample(
        lattice.start(), lambda page: client.submit([*map(lattice.accept, page)])
    )
    check, in_bulk = client.accept_in_bulk(check.id), lattice.in_bulk()
    animals = {tracked.animal_of(region) for region in in_bulk}
    assert check.count == check.standing == len(animals) < len(in_bulk) / 2
    assert all(r.in_bulk for r in lattice.candidates() if tracked.animal_of(r) in animals)
    ending = f"of a sample: {check.count}, in {len(in_bulk)} sightings"
    assert any(note.endswith(ending) for note in client.summary(lattice.id).notes)
    client.take_back_bulk(check.id)
    assert lattice.in_bulk() == []


def test_wrong_labels_fail_a_check_and_her_answers_stay(lattice):
    client, crab = lattice.client, lattice.client.label("crab").id
    with pytest.raises(ConflictError, match=r"cannot show a precision of 99%"):
        client.start_bulk_check(lattice.job.id, NewBulkCheck(precision=0.99))
    check = lattice.start()
    with pytest.raises(ConflictError, match="not finished"):
        lattice.start()
    assert client.sample_page(check.id) == client.sample_page(check.id)

    def every_second_is_a_crab(page):
        client.submit([lattice.accept(r, None if n % 2 else crab) for n, r in enumerate(page)])

    check = lattice.sample(check, every_second_is_a_crab)
    assert (check.sampled, check.wrong, check.count, check.is_sample_done) == (60, 30, 0, True)
    with pytest.raises(ConflictError, match="none was accepted"):
        client.accept_in_bulk(check.id)
    assert client.close_bulk_check(check.id).state == "closed"
    assert len([*client.annotations(lattice.id)]) == 60


@pytest.mark.parametrize("lattice", [8], indirect=True)
def test_what_happens_while_a_check_is_open_cannot_slip_through_it(lattice):
    client = lattice.client
    best = lattice.candidates()[0]
    beside = {"x": best.x + 0.8 * best.r, "y": best.y, "r": best.r}
    client.submit([verdict("accept", image_id=best.image_id, circle=beside)])
    check = lattice.start()
    page = client.sample_page(check.id).items
    by_id = {region.id: region for region in lattice.candidates()}
    # A second circle on an animal can be seen for what it is.
    rings = [(r, by_id.get(ring.region_id)) for r in page for ring in r.annotations]
    assert {other.score >= r.score for r, other in rings if other} == {True}
    assert client.bulk_check(check.id).count == 0
    check = lattice.sample(check)

    in_the_queue = client.next_page(lattice.job.id, limit=30).items
    client.submit([verdict("reject", region) for region in in_the_queue[:10]])
    assert client.bulk_check(check.id).count < check.count
    # The errors on a deleted image still count.
    other_image = next(r.image_id for r in page if r.image_id != best.image_id)
    client.delete_image(other_image)
    assert client.bulk_check(check.id).wrong > check.wrong
    client.close_bulk_check(check.id)

    check = lattice.sample(lattice.start())
    check = client.accept_in_bulk(check.id)
    assert {r.id for r in lattice.in_bulk()}.isdisjoint(r.id for r in (best, *in_the_queue))

    client.delete_job(lattice.job.id)
    (orphan,) = (c for c in client.bulk_status(lattice.search().id).checks if c.standing)
    assert (orphan.job_id, orphan.standing) == (None, check.count)
    before = len([*client.annotations(lattice.id)])
    client.take_back_bulk(check.id)
    assert len([*client.annotations(lattice.id)]) == before - check.count


def audited(lattice):
    """Mark every burrow in a new audit, and return the figures of all animals."""
    client, burrows = lattice.client, [r for r in lattice.candidates() if r.score >= 0.7]
    client.wait(client.measure(lattice.id).id)
    audit = client.create_audit(lattice.id)
    for unit in client.audit_units(audit.id):
        own = (r for r in burrows if r.image_id == unit.image_id)
        marks = [AuditMark(x=r.x, y=r.y, r=r.r, label_id=lattice.burrow) for r in own]
        client.mark_unit(audit.id, unit.id, Marking(marks=marks, is_done=True, revision=0))
    return client.summary(lattice.id).all


def test_an_audit_corrects_for_them_and_a_detector_is_not_measured_by_them(lattice, http):
    client = lattice.client
    check = lattice.sample(lattice.start())
    client.accept_in_bulk(check.id)
    assert any(region.score < 0.7 for region in lattice.in_bulk())

    waiting = [region for region in lattice.candidates() if region.status == "unreviewed"]
    client.submit([verdict("reject", region) for region in waiting], lattice.job.id)
    images = [image.id for image in client.images(lattice.id)]
    client.change_frames(lattice.id, FrameChange(image_ids=images, fully_searched=True))
    project = {"Benthoscope-Project": str(lattice.project.id)}
    (row,) = http.get(f"/volumes/{lattice.id}/comparison", headers=project).json()["items"]
    assert (row["precision"], row["recall"]) == (None, None)

    before, true = audited(lattice), sum(r.score >= 0.7 for r in lattice.candidates())
    assert before.found > before.total.value == true
    client.take_back_bulk(check.id)
    after = client.summary(lattice.id).all
    assert (after.found, after.total) == (before.found - check.count, before.total)


def test_confirming_after_an_audit_began_leaves_its_total_alone(lattice):
    client = lattice.client
    total = audited(lattice).total
    client.accept_in_bulk(lattice.sample(lattice.start()).id)
    after = client.summary(lattice.id).all
    assert after.found > total.value
    assert after.total == total


@pytest.mark.long
def test_archives_carry_a_check_and_its_tasks_survive_kills(lattice, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "_REGIONS_A_BATCH", 25)
    client = lattice.client
    check = lattice.sample(lattice.start())
    copy = Installation(tmp_path / "copy")

    def merge_into_the_copy():
        copy.run(RESTORE, copy.start_restore(archived(client)))

    def in_the_copy():
        (stored,) = copy.all(select(t.BulkCheck))
        return stored.state, len(copy.all(select(t.Region.id).filter_by(is_bulk=True)))

    def run_through_kills(kind):
        parameters = CheckParameters(check_id=copy.all(select(t.BulkCheck.id))[0])
        task_id = copy.start(kind, parameters, in_volume=True)
        return copy.run_through_kills(kind, task_id, stride=0)

    merge_into_the_copy()
    assert run_through_kills(ACCEPT)["count"] == check.count
    assert in_the_copy() == ("accepted", check.count)
    run_through_kills(TAKE_BACK)
    assert in_the_copy() == ("taken_back", 0)
    assert len(copy.all(select(t.Verdict.id).filter_by(origin="bulk"))) == 2 * check.count

    copy = Installation(tmp_path / "other")
    merge_into_the_copy()
    for step, outcome in (
        (client.accept_in_bulk, ("accepted", check.count)),
        (client.take_back_bulk, ("taken_back", 0)),
    ):
        step(check.id)
        merge_into_the_copy()
        assert in_the_copy() == outcome
