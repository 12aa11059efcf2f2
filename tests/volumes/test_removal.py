"""Deleting jobs, images and projects leaves nothing behind that is broken or wrong."""

import io

import pytest

from benthoscope.api.catalogue import SkipKind
from benthoscope.api.client import Client
from benthoscope.api.ecology import AuditMark, Marking
from benthoscope.api.jobs import NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.api.triage import NewAnswer, NewTriage
from benthoscope.errors import ConflictError, NotFoundError
from support.scenes.cameras import photo
from support.scenes.sparse_survey import SparseSurvey
from support.scenes.spot_detector import SPOT
from support.scenes.videos import write_clip
from support.surveys import proposals, verdict

CANDIDATES = ReviewStage.CANDIDATES


@pytest.fixture
def dive(server, tmp_path):
    return SparseSurvey(server, tmp_path / "dive")


def objects(server):
    stored = (server.data / "objects").glob("[vm]*/**/*")  # of volumes and models
    return {path for path in stored if path.is_file()}


def preview(http, dive, path):
    """The dive has the newest project."""
    headers = {"Benthoscope-Project": str(max(each.id for each in dive.client.projects()))}
    return http.get(f"{path}/deletion", headers=headers).raise_for_status().json()


def names(client, volume_id):
    return sorted(image.filename for image in client.images(volume_id))


def test_a_deleted_job_leaves_its_annotations_and_what_another_job_has_found(dive, http):
    client, first, second = dive.client, dive.search(), dive.search()
    accepted, *unanswered = client.regions(first.id, CANDIDATES)
    client.submit([verdict("accept", accepted, circle=SPOT | {"r": 12})], first.id)
    client.finish_review(first.id)
    assert dive.density() == 1 / 16
    going = preview(http, dive, f"/jobs/{first.id}")
    assert (going["unanswered_regions"], going["reviewed_images"]) == (0, 8)

    client.delete_job(first.id)
    assert len(client.next_page(second.id, CANDIDATES).items) == len(unanswered) == 2
    # The rest is not reviewed, and the frame with the annotation was not searched by hand.
    assert dive.density() is None
    assert preview(http, dive, f"/jobs/{second.id}")["unanswered_regions"] == 2
    client.delete_job(second.id)
    assert dive.density() is None
    assert [each.region_id for each in client.annotations(dive.id)] == [accepted.id]
    assert len(list(client.models())) == 2
    with pytest.raises(NotFoundError):
        client.region(unanswered[0].id)
    # The archive refuses to be written if the annotation's patch is gone.
    client.archive_to(io.BytesIO())
    client.report_to(io.BytesIO(), dive.id)


def test_a_job_that_is_deleted_at_work_stops_and_frees_its_objects(server, dive):
    client, before = dive.client, objects(server)
    finished = client.create_job(NewJob(volume_id=dive.id))
    client.wait(finished.task.id)
    assert proposals(client, finished)
    assert objects(server) - before
    client.delete_job(finished.id)
    assert not {path for path in objects(server) - before if "volumes" in path.parts}

    working = client.create_job(NewJob(volume_id=dive.id))
    with pytest.raises(ConflictError, match="is still running"):
        client.delete_image(dive.images[0].id)
    client.delete_job(working.id)
    assert list(client.jobs(dive.id)) == []
    assert dive.search().searched_images == 8


def test_counts_audits_and_queues_go_on_without_a_deleted_image(dive, http):
    client, job = dive.client, dive.search()
    dive.accept(job, [0])
    client.finish_review(job.id)
    audit = client.create_audit(dive.id, 8)
    for unit in client.audit_units(audit.id):
        has_spot = unit.image_id in {dive.images[number].id for number in (0, 3, 5)}
        marking = Marking(marks=[AuditMark(**SPOT)] * has_spot, is_done=True, revision=0)
        client.mark_unit(audit.id, unit.id, marking)
    assert client.progress(job.id, CANDIDATES).remaining == 2
    assert (dive.summary().all.total.value, dive.density()) == (3, 1 / 16)
    going = preview(http, dive, f"/images/{dive.images[0].id}")
    assert (going["annotations"], going["is_audited"]) == (1, True)

    for number in (0, 3):
        client.delete_image(dive.images[number].id)
    progress = client.progress(job.id, CANDIDATES)
    assert (progress.total, progress.remaining, progress.accepts) == (1, 1, 0)
    assert [each.image_id for each in client.next_page(job.id, CANDIDATES).items] == [
        dive.images[5].id
    ]
    dive.accept(job, [5])
    client.wait(client.measure(dive.id).id)
    summary = dive.summary()
    assert (summary.frames.all, summary.audit.done, summary.all.total.value) == (6, 6, 1)
    assert dive.density() == 1 / 12
    client.archive_to(io.BytesIO())


def test_an_image_leaves_a_triage_only_once_that_is_finished(dive):
    client, job = dive.client, dive.search()
    triage = client.create_triage(dive.id, NewTriage(subject="candidates", job_id=job.id))
    with pytest.raises(ConflictError, match=f"Triage {triage.id} is still asking"):
        client.delete_image(dive.images[0].id)
    while items := client.lease(triage.id).items:
        client.answer(triage.id, [NewAnswer(item_id=item.id, choice=1) for item in items])
    client.finish_triage(triage.id)

    client.delete_image(dive.images[0].id)
    assert client.get_triage(triage.id).item_count == 2
    assert len(list(client.triage_items(triage.id))) == 2
    assert max(each.answers for each in client.triage_progress(triage.id).participants) == 2


def test_a_deleted_image_comes_back_from_its_folder_only_when_she_allows_it(dive):
    client, gone = dive.client, dive.images[2]
    client.delete_image(gone.id)
    (dive.folder / "renamed.jpg").write_bytes((dive.folder / gone.filename).read_bytes())
    client.wait(client.add_folder(dive.id).id)
    uploads = client.upload_folder(dive.id, dive.folder)
    assert uploads[gone.filename].skipped.kind == SkipKind.DELETED
    assert len(names(client, dive.id)) == 7
    listed = [(each.filename, each.kind) for each in client.skipped_files(dive.id)]
    assert listed == [(gone.filename, SkipKind.DELETED)]

    client.forget_skipped_files(dive.id, SkipKind.DELETED)
    client.wait(client.add_folder(dive.id).id)
    assert names(client, dive.id) == [image.filename for image in dive.images]


def test_a_deleted_frame_is_not_taken_from_its_video_again(client, tmp_path):
    write_clip(tmp_path / "a.mp4", range(30))
    volume = client.create_volume("video", tmp_path, frame_interval_s=1)
    client.wait(volume.task.id)
    first, second, third = client.images(volume.id)
    client.delete_image(second.id)
    client.wait(client.add_folder(volume.id).id)
    assert names(client, volume.id) == [first.filename, third.filename]
    client.forget_skipped_files(volume.id, SkipKind.DELETED)
    client.wait(client.add_folder(volume.id).id)
    assert names(client, volume.id) == [first.filename, second.filename, third.filename]


def test_a_stored_copy_goes_with_the_last_image_that_has_it(server, client, http):
    volume, before = client.create_volume("uploads"), objects(server)
    one, twin = (
        client.upload_image(volume.id, name, photo(70), keep_copies=True).image
        for name in ("a.jpg", "b.jpg")
    )
    http.get(f"/images/{one.id}/thumbnail").raise_for_status()
    client.delete_image(one.id)
    assert client.image_file(twin.id) == photo(70)
    client.delete_image(twin.id)
    assert objects(server) <= before

    # Another dive may use the name, and be deleted in its turn.
    client.delete_image(client.upload_image(volume.id, "a.jpg", photo(200)).image.id)
    for shade in (70, 200):
        assert client.upload_image(volume.id, "c.jpg", photo(shade)).image is None


def test_a_deleted_project_leaves_only_the_files_that_it_read_in_place(
    server, client, http, tmp_path
):
    before, project = objects(server), client.create_project("Doomed")
    dive = SparseSurvey(server, tmp_path, client=Client(server.url, server.token, project.id))
    dive.accept(dive.search(), [0, 3])
    dive.client.create_audit(dive.id, 2)
    dive.client.upload_image(dive.id, "uploaded.jpg", photo(90))
    going = http.get(f"/projects/{project.id}/deletion").json()
    assert [going[each] for each in ("volumes", "images", "annotations", "models")] == [1, 9, 2, 1]

    client.delete_project(project.id)
    assert project.id not in [each["id"] for each in http.get("/projects").json()["items"]]
    assert objects(server) <= before
    assert len(list(tmp_path.glob("*.jpg"))) == 8
    with pytest.raises(NotFoundError):
        dive.client.volume(dive.id)
