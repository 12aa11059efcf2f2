"""What detectors are taught and measured on, read from a real database."""

from datetime import timedelta
from itertools import pairwise

import pytest

from benthoscope.api.jobs import Phase
from benthoscope.api.review import Status
from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.settings import Settings
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import Database, database_url
from benthoscope_gateway.ecology.detector_results import compare_models
from benthoscope_gateway.ecology.marks import Mark
from benthoscope_gateway.frames.overlap.stretches import stretches_of
from benthoscope_gateway.frames.path import path_of
from benthoscope_gateway.jobs.training_set import training_set
from benthoscope_gateway.labels.tree import ensure_label


class Dive:
    def __init__(self, session):
        self.session = session
        self.project = self.add(t.Project(name="p", key="k"))
        self.person = self.add(t.Agent(name="diver", kind="person"))
        self.volume, self.elsewhere = (
            self.add(t.Volume(project_id=self.project.id, name=name)) for name in ("here", "there")
        )
        self.job = self.add(t.Job(volume_id=self.volume.id, settings={}))

    def add(self, row):
        self.session.add(row)
        self.session.flush()
        return row

    def image(self, name, content=None, **columns):
        size = {"width": 900, "height": 900, "key": name, "sha256": content or name}
        return self.add(t.Image(volume_id=self.volume.id, filename=name, **size, **columns))

    def region(self, image, x, status=Status.ACCEPTED):
        circle = {"x": x, "y": 50, "r": 20, "points": [x, 50, 20]}
        return self.add(t.Region(image_id=image.id, status=status, **circle))

    def search(self, images, candidates, trained_on):
        trainer = self.add(t.Job(volume_id=trained_on.id, settings={}))
        model = self.add(
            t.Model(
                project_id=self.project.id, job_id=trainer.id, key="m", manifest={"min_score": 0.2}
            )
        )
        own = {"job_id": self.job.id, "round": 1, "model_id": model.id}
        phase = {"phases": [Phase.SEARCH], "phase": Phase.SEARCH}
        phase |= {"project_id": self.project.id, "kind": "detect", "title": "Detecting animals"}
        task = self.add(t.Task(volume_id=self.volume.id, **phase, **own))
        for image in images:
            self.add(t.TaskImage(task_id=task.id, image_id=image.id, done=True))
        for rank, region in enumerate(candidates):
            self.add(t.Score(region_id=region.id, value=0.9 - rank / 100, **own))

    def result(self):
        self.session.flush()
        (result,) = compare_models(self.session, self.volume)
        return result

    def stretches(self, images):
        found = stretches_of(self.session, {image.id for image in images})
        return [(found[image.id].first, found[image.id].last) for image in images]


@pytest.fixture
def dive(tmp_path):
    db = Database(database_url(Settings(data_dir=tmp_path)))
    db.migrate()
    with db.writing() as session:
        yield Dive(session)
    db.engine.dispose()


def test_recall_is_held_back_until_a_person_has_searched_by_eye(dive):
    first, second = images = [dive.image("a.jpg"), dive.image("b.jpg")]
    found = [dive.region(image, x) for image in images for x in (50, 150)]
    waiting = dive.region(first, 250, Status.UNREVIEWED)
    dive.search(images, [*found, waiting], dive.elsewhere)
    result = dive.result()
    assert (result.recall, result.precision, result.average_precision) == (None, None, None)
    assert "Do an audit" in result.no_recall

    waiting.status = Status.REJECTED
    assert (dive.result().recall, dive.result().precision) == (None, 4 / 5)

    for x in (350, 450):
        dive.region(first, x)
    first.fully_searched = True
    result = dive.result()
    assert (result.checked_images, result.annotations, result.no_recall) == (1, 4, None)
    assert (result.recall, result.precision, result.average_precision) == (2 / 4, 2 / 3, 2 / 4)

    # The audited tile holds one of the image's two candidates, and two animals that were missed.
    audit = dive.add(t.Audit(volume_id=dive.volume.id, seed=0, size=1, is_tiled=True))
    circles = [(52, 51, 10), (50, 300, 10), (50, 500, 10)]
    marks = [Mark(str(each), Geometry(Shape.CIRCLE, each)).to_json() for each in circles]
    unit = {"tile": [0, 0, 100, 900], "found": [], "likely": [], "marks": marks}
    unit = dive.add(t.AuditUnit(audit_id=audit.id, image_id=second.id, **unit))
    assert dive.result().annotations == 4
    unit.done_by_id = dive.person.id
    assert (dive.result().recall, dive.result().precision) == (3 / 7, 3 / 4)


def test_a_model_gets_no_credit_for_a_circle_that_a_person_moved_onto_the_animal(dive):
    image = dive.image("a.jpg", fully_searched=True)
    regions = [dive.region(image, x) for x in (50, 450)]
    dive.search([image], regions, dive.elsewhere)
    for region, x in zip(regions, (50, 250), strict=True):
        said = {"geometry": Geometry(Shape.CIRCLE, (x, 50, 20)), "score": 0.9}
        dive.add(t.Detection(region_id=region.id, job_id=dive.job.id, round=1, **said))
    assert (dive.result().recall, dive.result().precision) == (1 / 2, 1 / 2)


def test_a_model_is_not_measured_on_what_it_has_learnt_or_on_its_neighbours(dive):
    names = "a/1.jpg", "a/2.jpg", "b/1.jpg"
    images = [dive.image(name, fully_searched=name < "b") for name in names]
    learnt, neighbour, _ = (dive.region(image, 50) for image in images)
    said = {"key": "v", "decision": "accept", "label_ids": [], "agent_id": dive.person.id}
    earlier = now() - timedelta(hours=1)
    dive.add(t.Verdict(volume_id=dive.volume.id, region_id=learnt.id, created_at=earlier, **said))
    dive.search(images, [learnt, neighbour], dive.volume)
    assert (dive.result().trained_here, dive.result().recall) == (True, None)
    images[2].fully_searched = True
    assert (dive.result().annotations, dive.result().recall) == (1, 0)


def test_unmeasured_neighbours_and_identical_files_may_overlap(dive):
    images = [dive.image(f"a/{n}.jpg") for n in range(23)]
    images += [dive.image("b/other.jpg"), dive.image("c/copy.jpg", content="a/22.jpg")]
    assert dive.stretches(images)[20:] == [(0, 20), (1, 21), (2, 22), (23, 23), (2, 22)]


def test_measured_frames_overlap_as_measured_and_as_overruled(dive):
    images = [dive.image(f"{n}.jpg") for n in range(4)]
    for image, place in zip(images, path_of(dive.session, dive.volume.id), strict=True):
        image.measured_after = place.predecessors
    for earlier, later in pairwise(images[:3]):
        dive.add(t.Overlap(image_id=later.id, earlier_id=earlier.id, motion=[1, 0, 0.3, 0]))
    assert dive.stretches(images) == [(0, 0), (0, 1), (0, 2), (3, 3)]
    dive.add(t.OverlapRuling(image_id=images[2].id, earlier_id=images[1].id))
    assert dive.stretches(images) == [(0, 0), (0, 1), (2, 2), (3, 3)]


def test_half_a_minute_of_a_video_may_show_one_animal(dive):
    images = [dive.image(f"dive.mp4/{n}.jpg", video_time_s=2.0 * n) for n in range(20)]
    dive.volume.frame_rules = {"checks_overlap": False}
    assert dive.stretches(images)[-1] == (5, 19)


def test_a_detector_is_taught_the_animal_whatever_the_order_of_its_labels(dive):
    image = dive.image("a.jpg")
    dive.add(t.LabelTree(project_id=dive.project.id, name="labels"))
    ids = [ensure_label(dive.session, dive.project.id, n).id for n in ("juvenile", "Asterias")]
    for x, order in ((50, ids), (150, ids[::-1])):
        dive.region(image, x).labels = [t.RegionLabel(label_id=each) for each in order]
    dive.session.flush()
    samples = training_set(dive.session, dive.job, None)
    assert (samples.labels, samples.images[0].classes) == (["Asterias"], [0, 0])
