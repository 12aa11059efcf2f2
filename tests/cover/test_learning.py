"""Learning from sample points with the real embedder, through the API and the command line."""

import csv
import json
import uuid

import cv2
import numpy as np
import pytest

from benthoscope.api.cover import NewCoverSurvey, NewPointAnswer, PointPageRequest
from benthoscope.errors import InvalidInputError
from benthoscope.settings import Settings
from benthoscope_gateway.cover.learning.examples import example_ids
from benthoscope_gateway.db.database import Database, database_url
from benthoscope_gateway.db.tables import CoverSurvey
from support.processes import run, succeed
from support.surveys import ingested

SIDE = 400


def write_quadrats(folder, seeds):
    """Each has sand on its left half, and coral on its right."""
    folder.mkdir()
    for seed in seeds:
        rng = np.random.default_rng(seed)
        pixels = rng.integers(170, 210, (SIDE, SIDE, 3), np.uint8)
        lumps = rng.integers(20, 160, (SIDE // 8, SIDE // 16, 3), np.uint8)
        pixels[:, SIDE // 2 :] = cv2.resize(lumps, (SIDE // 2, SIDE))
        cv2.imwrite(str(folder / f"{seed}.png"), pixels)
    return folder


def name_at(x):
    return "Sand" if x < SIDE / 2 else "Coral"


def settled(client, survey_id):
    """Return the survey's last task. One may start another as it ends."""
    while True:
        task_id = client.cover_survey(survey_id).task.id
        client.wait(task_id)
        if (task := client.cover_survey(survey_id).task).id == task_id:
            return task


def test_a_page_teaches_the_next_and_another_volume(client, server, tmp_path):
    labels = {name: client.label(name).id for name in ("Sand", "Coral")}

    def create(volume, **settings):
        new = NewCoverSurvey(**{"points_per_image": 16} | settings)
        survey = client.create_cover_survey(volume.id, new)
        return survey.id, settled(client, survey.id)

    def page(survey_id, **request):
        return client.point_page(survey_id, PointPageRequest(**request)).items

    def are_suggested_rightly(points):
        clear = [point for point in points if abs(point.x - SIDE / 2) > 20]
        return clear and all(p.suggestions[0].label_id == labels[name_at(p.x)] for p in clear)

    volume = ingested(client, write_quadrats(tmp_path / "first", [0, 1]))
    survey_id, task = create(volume)
    assert task.notes == ["The classifier can suggest labels once points have two different labels"]
    points = page(survey_id, limit=16)
    assert not any(point.suggestions for point in points)
    answers = [
        NewPointAnswer(key=uuid.uuid4().hex, point_id=point.id, label_id=labels[name_at(point.x)])
        for point in points
    ]
    client.answer_points(survey_id, answers)
    assert are_suggested_rightly(page(survey_id))
    settled(client, survey_id)
    corals = page(survey_id, kind="suggested", label_id=labels["Coral"])
    assert corals
    assert all(point.x > SIDE / 2 - 20 for point in corals)

    folder = write_quadrats(tmp_path / "second", [2, 3])
    other = ingested(client, folder)
    pupil_id, _ = create(other, learns_from_id=survey_id, points_per_image=4)
    assert are_suggested_rightly(page(pupil_id))

    # The same seed gives the same points, whose answers must not come in by this door.
    part = ingested(client, write_quadrats(tmp_path / "part", [0]))
    twin_id, task = create(part, learns_from_id=survey_id, points_per_image=1)
    db = Database(database_url(Settings(data_dir=server.data, database_url=server.database_url)))
    with db.reading() as session:
        learnt = example_ids(session, session.get(CoverSurvey, twin_id))
    db.engine.dispose()
    assert learnt == {point.id for point in points if point.filename == "1.png"}
    assert "are not learnt from" in task.notes[-1]

    (folder / "3.png").unlink()
    partial_id, task = create(other, learns_from_id=survey_id, points_per_image=2)
    assert "3.png" in task.notes[0]
    assert {p.filename for p in page(partial_id) if p.suggestions} == {"2.png"}

    with pytest.raises(InvalidInputError, match=r"lies outside \d\.png"):
        client.embed_places(points[0].image_id, [(SIDE + 1, 0)])


@pytest.mark.long
def test_a_point_count_teaches_a_classifier_that_names_another(server, tmp_path):
    def write_points(path, seeds, label):
        rows = [
            (f"{seed}.png", y, x, label(x))
            for y in (50, 200, 350)
            for x in (60, 340)
            for seed in seeds
        ]
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("Name", "Row", "Column", "Label"), *rows])
        return rows

    folder, model = write_quadrats(tmp_path / "images", range(3)), tmp_path / "model"
    points, out = tmp_path / "points.csv", tmp_path / "named.csv"
    common = folder, "--annotations", points, "--server", server.url
    write_points(points, [0, 1], lambda _: "Sand")
    refused = run("classifier", "train", *common, "--out", model, token=server.token)
    assert "needs from 2 to 500 different labels" in refused.stderr

    write_points(points, [0, 1], name_at)
    trained = succeed("classifier", "train", *common, "--out", model, token=server.token)
    figures = json.loads(trained.stdout)
    assert (figures["top_1"], figures["examples"]) == (1, {"Coral": 6, "Sand": 6})

    rows = write_points(points, [2, 0], lambda _: "Unread")
    succeed("classifier", "predict", *common, "--model", model, "--out", out, token=server.token)
    with out.open() as file:
        named = [(r["filename"], float(r["x"]), r["label"]) for r in csv.DictReader(file)]
    assert named == [(name, x, name_at(x)) for name, _, x, _ in rows]
