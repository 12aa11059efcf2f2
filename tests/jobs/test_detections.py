"""What a model said is kept as it said it, whatever becomes of the region."""

import pytest

from benthoscope.api.review import ReviewStage
from benthoscope.errors import NotFoundError
from benthoscope.geometry.shapes import Shape
from support.archives import archived
from support.scenes.sparse_survey import SparseSurvey
from support.scenes.spot_detector import SCORE, SPOT
from support.surveys import verdict

X, Y, R = SPOT.values()


@pytest.fixture
def survey(server, tmp_path):
    return SparseSurvey(server, tmp_path / "images", spots=(1, 0, 1))


def test_a_correction_leaves_the_detection_as_it_was(survey):
    client, job = survey.client, survey.search("urchin")
    before = list(client.detections(job.id))
    assert sorted(each.filename for each in before) == ["00.jpg", "02.jpg"]
    for each in before:
        assert (each.model_id, each.round, each.label) == (job.model_id, 1, "urchin")
        assert each.score == pytest.approx(SCORE)
        assert each.geometry.shape == Shape.POLYGON
        assert each.geometry.checked().box == pytest.approx((X - R, Y - R, X + R, Y + R), abs=0.2)

    candidate, _ = client.regions(job.id, ReviewStage.CANDIDATES)
    corrected = {"circle": {"x": X + 3, "y": Y, "r": 2 * R}, "label_ids": [client.label("pen").id]}
    client.submit([verdict("accept", candidate, **corrected)], job.id)
    (annotation,) = client.annotations(survey.id)
    assert (annotation.x, annotation.r) == (X + 3, 2 * R)
    assert list(client.detections(job.id)) == before


def test_each_model_that_finds_an_annotated_animal_keeps_its_own_shape_and_label(survey):
    client, image = survey.client, survey.images[0]
    drawn = {"x": X + 2, "y": Y - 2, "r": R + 4}
    (answer,) = client.submit([verdict("accept", image_id=image.id, circle=drawn)])
    for label in ("urchin", "sponge"):
        job = survey.search(label)
        (detection,) = client.model_detections(job.model_id, image_id=image.id)
        assert detection.region_id == answer.region_id
        assert (detection.job_id, detection.label) == (job.id, label)
        assert detection.geometry.checked().circle == pytest.approx((X, Y, R), abs=0.2)
        assert len(list(client.detections(job.id, round_number=1))) == 2
        assert not list(client.detections(job.id, round_number=0))


def test_the_detections_of_a_deleted_volume_are_gone(survey):
    client, job = survey.client, survey.search()
    assert len(list(client.model_detections(job.model_id))) == 2
    client.delete_volume(survey.id)
    assert not list(client.model_detections(job.model_id))
    with pytest.raises(NotFoundError):
        list(client.detections(job.id))


def test_an_archive_brings_detections_back_once_however_often_it_is_restored(survey):
    def said(job_id):
        found = client.detections(job_id)
        return [(each.filename, each.geometry, each.label, each.score) for each in found]

    client = survey.client
    before = said(survey.search().id)
    archive = archived(client)
    client.delete_volume(survey.id)
    (volume_id,) = client.restore(archive).volume_ids
    client.restore(archive)
    (job,) = client.jobs(volume_id)
    assert len(before) == 2
    assert said(job.id) == before
