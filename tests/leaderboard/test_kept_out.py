"""No later model learns from a test set, and one that has is known."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from benthoscope.api.client import Client
from benthoscope.api.frames import FrameChange
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.naming import Learning
from benthoscope.errors import ConflictError
from benthoscope.models.detector_folder import GRAPH, pack, unpack
from benthoscope_gateway.classification.examples import plan_examples
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.jobs.training_set import training_set
from benthoscope_gateway.models.exposure import exposure_of
from benthoscope_gateway.models.kept_out import around, images_with, marks_of
from benthoscope_gateway.review.continuous.steering import _count_accepts
from support.archives import archived
from support.scenes.frames import measured
from support.scenes.strip import FRAMES, Strip, seen_in, write_strip
from support.surveys import verdict
from support.walk import model_archive

# Frame 5 is frozen, and frames 3 to 7 overlap it.
TEACHING = [0, 1, 2, 8, 9, 10, 11]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_strip(tmp_path_factory.mktemp("strip"))


@pytest.fixture(scope="module")
def strip(server, folder):
    made = Strip(server, folder)
    made.test_set = made.freeze(5)
    made.copy_id = made.add_volume()
    measured(made.client, made.copy_id)
    return made


def job_on(session, volume_id, **columns):
    volume = session.get_one(t.Volume, volume_id)
    return t.Job(volume=volume, volume_id=volume_id, settings={}, height_ratio=1, **columns)


def taught(samples):
    return [entry.image.id for entry in samples.images]


def exposure(db, test_set, model_id):
    with db.snapshot() as session:
        model = session.get_one(t.Model, model_id)
        return exposure_of(session, session.get_one(t.TestSet, test_set.id), model)


def test_a_detector_gets_neither_them_nor_their_copies_in_another_volume(strip, db):
    own, copies = (
        [ids[n] for n in TEACHING] for ids in (strip.ids, strip.image_ids(strip.copy_id))
    )
    with db.snapshot() as session:
        assert taught(training_set(session, job_on(session, strip.volume_id), None)) == own
        transfer = job_on(session, strip.copy_id, source_volume_id=strip.volume_id)
        assert taught(training_set(session, transfer, None)) == own + copies
    assert strip.client.test_set(strip.test_set.id).kept_out == 10


def test_a_continuous_review_does_not_count_on_their_annotations(strip, db):
    with db.snapshot() as session:
        counts = _count_accepts(session, job_on(session, strip.volume_id), 0)
    assert sum(accepts for accepts, _ in counts) == sum(len(seen_in(n)) for n in TEACHING)


def test_classifiers_of_regions_and_of_images_get_none_of_them(server, folder, db):
    strip = Strip(server, folder)
    # A classifier of images needs a label that some of them lack.
    rare = {"circle": {"x": 200, "y": 225, "r": 9}, "label_ids": [strip.client.label("eel").id]}
    strip.client.submit([verdict("accept", image_id=key, **rare) for key in strip.ids[1:]])
    strip.freeze(5)
    with db.snapshot() as session:
        volume = session.get_one(t.Volume, strip.volume_id)
        for whole_images in (False, True):
            plan = plan_examples(session, volume, Learning(whole_images=whole_images))
            assert {e.crop.image_id for e in plan.examples} == {strip.ids[n] for n in TEACHING}
            assert "Test sets keep 5 images out of training" in plan.notes

    strip.freeze(0, 10, name="the rest")
    with pytest.raises(ConflictError, match=r"no accepted samples.*keep 12 images out"):
        strip.client.create_job(NewJob(volume_id=strip.volume_id, start="annotations"))

    # In a copy that is not measured, any frame nearby may overlap.
    copy_id = strip.add_volume()
    with db.snapshot() as session:
        kept_out = around(session, strip.project_id, [strip.ids[5]])
        assert len(images_with(session, kept_out.near, [copy_id])) == 5
        assert len(images_with(session, kept_out.files, [copy_id])) == FRAMES


def test_frames_of_the_same_scene_of_a_video_are_kept_out_in_any_volume(empty_db):
    empty_db.migrate()
    with empty_db.writing() as session:
        session.add(project := t.Project(name="p", key="k"))
        session.flush()
        frames = {}
        for times in ((0, 40, 60, 80, 120), (25, 35, 85, 95)):
            rules = {"checks_overlap": False}
            volume = t.Volume(project_id=project.id, name="v", frame_rules=rules)
            for time in times:
                file = {"filename": f"a.mp4/{time}", "key": "k", "sha256": str(time), "origin": "a"}
                frames[time] = t.Image(volume=volume, width=9, height=9, video_time_s=time, **file)
        session.add_all(frames.values())
        session.flush()
        assert around(session, project.id, [frames[60].id]).files == {"35", "40", "60", "80", "85"}


@pytest.mark.parametrize(
    ("frames", "is_whole", "learnt", "reason"),
    [
        ([0, 5], True, "yes", "1 of the test set's images"),
        ([7], True, "yes", "1 frame overlapping"),
        (TEACHING, True, "no", "none of these"),
        (TEACHING, False, "unknown", "started from a model"),
    ],
)
def test_a_model_is_judged_by_its_record(strip, db, frames, is_whole, learnt, reason):
    copies = strip.image_ids(strip.copy_id)
    model_id = strip.client.upload_model(model_archive("elsewhere")).id
    with db.writing() as session:
        model = session.get_one(t.Model, model_id)
        model.learnt_files = [*marks_of(session, [copies[n] for n in frames])]
        model.has_whole_record = is_whole
    found = exposure(db, strip.test_set, model_id)
    assert found.learnt == learnt
    assert reason in found.reason


def test_a_model_without_a_record_is_marked_by_the_answers_of_its_time_and_never_clean(strip, db):
    archive = pack(unpack(model_archive("elsewhere")) | {GRAPH: b"other weights"})
    model_id = strip.client.upload_model(archive).id
    assert exposure(db, strip.test_set, model_id).learnt == "unknown"
    for age, learnt in ((timedelta(days=1), "unknown"), (timedelta(), "yes")):
        with db.writing() as session:
            session.add(job := job_on(session, strip.copy_id))
            session.flush()
            model = session.get_one(t.Model, model_id)
            model.job_id, model.created_at = job.id, now() - age
        assert exposure(db, strip.test_set, model_id).learnt == learnt


@pytest.mark.long
def test_real_trainings_record_their_images_and_start_afresh_after_a_freezing(server, folder, db):
    strip = Strip(server, folder)
    client, settings = strip.client, JobSettings(training_steps=3, embed=False)

    def trained(job):
        client.wait(job.task.id)
        model_id = client.job(job.id).model_id
        return next(model for model in client.models() if model.id == model_id)

    def classifier():
        client.wait(client.train_classifier(strip.volume_id, Learning(scope="none")).id)
        with db.reading() as session:
            own = select(t.Model.id).filter_by(project_id=strip.project_id, kind="classifier")
            return max(session.scalars(own))

    start = {"start": "annotations", "search": False, "settings": settings}
    job = client.create_job(NewJob(volume_id=strip.volume_id, **start))
    before = [trained(job).id, classifier()]
    frozen = strip.freeze(5)
    afresh = trained(client.train(job.id))
    assert not afresh.manifest.provenance.warm_started
    assert "Test sets keep 5 images out of training" in client.job(job.id).task.notes
    after = [afresh.id, classifier()]
    assert [exposure(db, frozen, key).learnt for key in before + after] == [
        "yes",
        "yes",
        "no",
        "no",
    ]

    # The next round has no sample on frame 0, and knows it all the same from the round before.
    client.delete_test_set(frozen.id)
    client.change_frames(strip.volume_id, FrameChange(image_ids=strip.ids[:3], unusable=True))
    warm = trained(client.train(job.id))
    assert warm.manifest.provenance.warm_started
    client.change_frames(strip.volume_id, FrameChange(image_ids=strip.ids[:3], unusable=False))
    assert exposure(db, strip.freeze(0), warm.id).learnt == "yes"

    # The record goes with a model through an archive.
    archive = archived(client)
    client.delete_volume(strip.volume_id)
    with Client(server.url, server.token, client.create_project("Ashore").id) as ashore:
        ashore.restore(archive)
        (frozen,) = ashore.test_sets()
        assert "learnt from 1 of" in exposure(db, frozen, max(m.id for m in ashore.models())).reason
