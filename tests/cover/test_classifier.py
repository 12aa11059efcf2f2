"""The classifier of sample points, and what a survey's stored predictions may know."""

import numpy as np
import pytest
from sqlalchemy import select

from benthoscope.api.jobs import TaskState
from benthoscope.cover.classifier import cross_fit, fit
from benthoscope.cover.context import context_px
from benthoscope.models.embedders import Embedder
from benthoscope.v1.common_pb2 import Circle, Crop, ImageResult
from benthoscope_detection.views import views_of
from benthoscope_gateway.cover.learning import examples, places, predictions
from benthoscope_gateway.cover.learning.suggestions import suggest
from benthoscope_gateway.cover.learning.tasks import DESCRIBE
from benthoscope_gateway.db import tables as t
from support.interruptions import Installation, Killed
from support.scenes.described_points import DescribedSurvey


def clouds(count, dimensions, noise):
    rng = np.random.default_rng(0)
    classes = rng.choice(3, count, p=[0.6, 0.3, 0.1])
    scatter = noise * rng.normal(size=(count, dimensions))
    return (rng.normal(size=(3, dimensions))[classes] + scatter).astype(np.float32), classes


@pytest.mark.parametrize(("dimensions", "noise"), [(20, 3), (600, 10)])
def test_confidence_is_the_share_of_new_points_that_are_named_rightly(dimensions, noise):
    embeddings, classes = clouds(2400, dimensions, noise)
    probabilities = fit(embeddings[:400], classes[:400], 4).probabilities(embeddings[400:])
    accuracy = np.mean(probabilities.argmax(axis=1) == classes[400:])
    assert 0.7 < accuracy < 0.95
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)
    assert not probabilities[:, 3].any()


def test_a_held_out_probability_knows_nothing_of_its_own_label():
    embeddings, classes = clouds(60, 100, 3)
    changed = classes.copy()
    changed[7] = (classes[7] + 1) % 3
    before, after = (cross_fit(embeddings, each, 3).held_out for each in (classes, changed))
    assert np.array_equal(before[7], after[7])
    assert not np.array_equal(before[8], after[8])


@pytest.mark.parametrize("classes", [[], [1], [1, 1, 1], [0, 1], [0, 1, 2, 0, 1, 2]])
def test_few_or_identical_examples_give_finite_probabilities(classes):
    fitted = cross_fit(np.ones((len(classes), 4), np.float32), np.array(classes, int), 3)
    assert np.isfinite(fitted.held_out).all()
    assert np.isfinite(fitted.probabilities(np.zeros((2, 4)))).all()


def test_the_context_follows_the_size_of_the_image_within_limits():
    sides = [context_px(side, side) for side in (300, 1950, 3900, 50_000)]
    assert sides == [64, 168, 335, 448]


@pytest.mark.parametrize(("x", "y"), [(100, 60), (0, 0), (200, 120), (3, 119)])
def test_a_view_has_its_point_in_the_middle_and_no_dark_border(x, y):
    pixels = np.full((120, 200, 3), 100, np.uint8)
    pixels[min(y, 119), min(x, 199)] = 255
    [view] = views_of(pixels, Crop(circle=Circle(x=x, y=y)), Embedder.POINTS)
    assert view.min() == 100
    assert view[47:52, 47:52].max() > 180


def stored(survey):
    with survey.db.reading() as session:
        return {
            point_id: dict(zip(each.label_ids.tolist(), own.tolist(), strict=True))
            for each in predictions.stored(session, survey.id)
            for point_id, own in zip(each.point_ids.tolist(), each.probabilities, strict=True)
        }


def test_a_killed_task_labels_every_point_and_doubts_a_slip(tmp_path, monkeypatch):
    monkeypatch.setattr("benthoscope_gateway.cover.learning.tasks._POINTS_A_TRANSACTION", 40)
    installation = Installation(tmp_path)
    survey = DescribedSurvey(installation, images=8, points=20)
    slip, *others = survey.next_points(40)
    wrong = next(label_id for label_id in survey.label_ids if label_id != survey.truth[slip])
    survey.label(others)
    survey.label([slip], wrong)

    def kill(number):
        if number == 6:
            raise Killed

    task_id = survey.keep_up()
    installation.run(DESCRIBE, task_id, kill)
    assert 0 < len(stored(survey)) < 160
    installation.run(DESCRIBE, task_id)
    assert installation.task(task_id).state == TaskState.SUCCEEDED
    assert {key: max(own, key=own.get) for key, own in stored(survey).items()} == survey.truth
    assert stored(survey)[slip][wrong] < 0.1
    predicted = select(t.SamplePoint.predicted_label_id).order_by(t.SamplePoint.id)
    assert installation.all(predicted) == [*survey.truth.values()]

    survey.label(survey.next_points(3))
    assert survey.keep_up() == task_id
    survey.label(survey.next_points(10))
    assert survey.keep_up() != task_id


def test_a_survey_that_people_have_labelled_throughout_starts_no_task(tmp_path):
    survey = DescribedSurvey(Installation(tmp_path), images=2, points=10)
    survey.label(survey.truth)
    assert survey.keep_up() is None


def test_the_examples_are_bounded_and_keep_a_rare_label(tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "_MOST_EXAMPLES", 20)
    survey = DescribedSurvey(Installation(tmp_path), images=10, points=20)
    rare, by_rank = survey.label_ids[0], survey.next_points(200)
    *_, last, unanswered = (key for key in by_rank if survey.truth[key] == rare)
    survey.label([last, *(key for key in by_rank if survey.truth[key] != rare)])
    learnt = survey.read(examples.labels_to_learn)
    assert last in learnt
    assert 20 < len(learnt) <= 41
    assert survey.read(suggest, [unanswered])[unanswered][0].label_id == rare


def test_an_extra_point_that_cannot_be_described_starts_no_endless_row_of_tasks(
    tmp_path, monkeypatch
):
    installation = Installation(tmp_path)
    survey = DescribedSurvey(installation, images=2, points=20)
    survey.label(survey.next_points(20))
    survey.predict()
    [image_id, _] = installation.all(select(t.Image.id))
    with survey.db.writing() as session:
        place = {"survey_id": survey.id, "image_id": image_id, "x": 1, "y": 1}
        session.add(t.SamplePoint(**place, label_id=survey.label_ids[0]))
    skipped = [ImageResult(image_id=image_id, skipped_reason="the file is gone")]
    monkeypatch.setattr(places, "described", lambda *_: skipped)
    survey.predict()
    _, second = installation.all(select(t.Task).order_by(t.Task.id))
    assert second.notes[-1] == "1 image could not be read"
