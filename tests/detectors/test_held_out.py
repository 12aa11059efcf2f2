"""Figures about models rest on images that the models have not seen."""

import numpy as np
import pytest

from benthoscope import synthetic
from benthoscope.api.client import Client
from benthoscope.api.naming import Learning
from benthoscope.errors import NotFoundError
from benthoscope.formats.marks import Mark
from benthoscope.images.decoding import encode_jpeg

STEP_PX, FRAME_PX, ANIMAL_EVERY_PX = 100, 320, 70


def volume_along_a_path(client, frames, step_px):
    """Overlapping frames of animals whose labels are random, so that none can be foretold."""
    rng = np.random.default_rng(0)
    length = FRAME_PX + step_px * (frames - 1)
    seabed, animals = synthetic.sediment(240, length, rng), []
    for x in range(40, length - 40, ANIMAL_EVERY_PX):
        for y in (60, 170):
            kind = synthetic.LABELS[rng.integers(2)]
            synthetic.draw_animal(seabed, Mark("", x, y, rng.uniform(12, 24), label=kind), rng)
            animals.append((x, y, "ab"[rng.integers(2)]))
    volume, rows = client.create_volume("path").id, ["filename,x,y,r,label"]
    for number in range(frames):
        left = number * step_px
        pixels = np.clip(seabed[:, left : left + FRAME_PX], 0, 255).astype(np.uint8)
        client.upload_image(volume, f"{number}.jpg", encode_jpeg(pixels))
        rows += [
            f"{number}.jpg,{x - left},{y},24,{label}"
            for x, y, label in animals
            if 40 <= x - left <= FRAME_PX - 40
        ]
    client.import_file(volume, "truth", "\n".join(rows).encode())
    return volume


@pytest.fixture
def project(server):
    with server.client() as operator:
        return Client(server.url, server.token, operator.create_project("Held out").id)


def trained(client, volume):
    task = client.train_classifier(volume, Learning(scope="none"))
    client.wait(task.id)
    return client.task(task.id), client.classifier(client.task(task.id).classifier_id)


@pytest.mark.long
def test_an_animal_in_overlapping_frames_is_not_recognised_from_its_other_frames(project):
    _, classifier = trained(project, volume_along_a_path(project, 16, STEP_PX))
    assert classifier.manifest.report.top_1 < 0.7


def test_a_classifier_of_one_scene_has_no_figures(project):
    task, classifier = trained(project, volume_along_a_path(project, 3, 20))
    assert classifier.manifest.report is None
    assert "too few places to test" in task.notes[-1]
    with pytest.raises(NotFoundError, match="no confusion matrix"):
        project.confusion_picture(classifier.id)
