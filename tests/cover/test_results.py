"""Cover through the API and the command line, against calculations by hand."""

import csv
import io
import json
import uuid
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image

from benthoscope.api.client import Client
from benthoscope.api.cover import NewCoverSurvey, NewPointAnswer, PointPageRequest
from benthoscope.api.frames import FrameChange
from benthoscope.api.jobs import TaskState
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope.settings import Settings
from benthoscope_gateway.cover.learning import predictions
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url
from support.processes import run, succeed

TREE = """label,parent,rank,kind
Scleractinia,,order,organism
Porites,Scleractinia,genus,
Acropora,Scleractinia,genus,
sand,,,substrate
tape,,,artefact
"""


class Reef:
    """Four images with 20 points each. The first two are one transect, and the others another."""

    def __init__(self, client: Client, project_id: int, db: Database):
        self.client, self.project_id, self.db = client, project_id, db
        client.import_labels(TREE.encode())
        self.labels = {label.name: label.id for label in client.labels()}
        self.volume_id = client.create_volume(f"reef-{uuid.uuid4().hex}").id
        self.image_ids = [self._upload(number) for number in range(4)]
        for name, own in {"north": self.image_ids[:2], "south": self.image_ids[2:]}.items():
            client.change_frames(self.volume_id, FrameChange(image_ids=own, transect=name))
        survey = client.create_cover_survey(self.volume_id, NewCoverSurvey(points_per_image=20))
        self.id = survey.id
        # The tests say themselves what the machine predicts, so its task must not start again.
        with suppress(ConflictError):
            client.cancel(survey.task.id)
        if client.task(survey.task.id).state == TaskState.SUCCEEDED:
            with db.writing() as session:
                session.get_one(t.Task, survey.task.id).state = TaskState.CANCELLED
        self.in_order = client.point_page(self.id, PointPageRequest(limit=80)).items

    def _upload(self, number):
        pixels = np.random.default_rng(number).integers(90, 200, (120, 160, 3), np.uint8)
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        return self.client.upload_image(self.volume_id, f"{number}.png", file.getvalue()).image.id

    def label(self, points, names):
        answers = [
            NewPointAnswer(key=uuid.uuid4().hex, point_id=point.id, label_id=self.labels[name])
            for point, name in zip(points, names, strict=True)
        ]
        self.client.answer_points(self.id, answers)

    def label_image(self, number, **counts):
        own = [point for point in self.in_order if point.image_id == self.image_ids[number]]
        self.label(own, [name for name, count in counts.items() for _ in range(count)])

    def result(self, level=None, precision=None):
        return self.client.cover_result(self.id, level, precision)

    def values(self, row):
        names = {key: name for name, key in self.labels.items()}
        return {names.get(share.label_id): share.value for share in row.shares if share.value}

    def table(self):
        notes = self.client.cover_table_to(file := io.BytesIO(), self.id)
        return [*csv.DictReader(io.StringIO(file.getvalue().decode("utf-8-sig")))], notes


@pytest.fixture
def reef(server):
    with server.client() as operator:
        project_id = operator.create_project("Reef").id
    db = Database(database_url(Settings(data_dir=server.data, database_url=server.database_url)))
    with Client(server.url, server.token, project_id) as client:
        yield Reef(client, project_id, db)
    db.engine.dispose()


def test_labelled_images_give_the_calculation_by_hand(reef):
    assert "needs 30 labelled points" in reef.result().all.no_cover
    assert [row.shares for row in reef.client.image_cover(reef.id)] == [None] * 4

    reef.label_image(0, Porites=4, Acropora=2, sand=10, tape=4)
    reef.label_image(1, Porites=10, Scleractinia=5, sand=5)
    result = reef.result()
    assert (result.all.basis, result.all.name) == ("counted_images", "Cover (only 2 of 4 images)")
    assert result.all.shares[0].total is None
    assert "no random choice" in result.notes[0]
    assert [row.basis for row in result.transects] == ["counted", None]

    reef.label_image(2, sand=20)
    reef.label_image(3, tape=20)
    result = reef.result()
    by_hand = {"sand": 35 / 56, "Porites": 14 / 56, "Scleractinia": 5 / 56, "Acropora": 2 / 56}
    assert [label.name for label in result.labels] == [*by_hand]
    assert reef.values(result.all) == pytest.approx(by_hand)
    assert (result.all.basis, result.all.left_out) == ("counted", 24)
    assert result.all.total_between == "transects"
    # The five points of Scleractinia may show either genus.
    ends = [56 * end for share in result.all.shares for _, end in share.labelling]
    assert ends == pytest.approx([35, 35, 14, 19, 0, 5, 2, 7], abs=1e-6)
    assert [share.is_exact for share in result.all.shares] == [True, False, False, False]
    assert result.needs.advice.startswith("5 points are labelled only as Scleractinia. Give")
    assert "no error" not in result.needs.advice
    assert not any("weigh equally" in note for note in result.notes)
    assert reef.values(result.transects[1]) == {"sand": 1}
    assert (result.needs.more_points, result.needs.more_images) == (0, None)
    assert result.needs.more_transects > 2
    assert "labelled only as Scleractinia" in result.labels[1].note

    orders = reef.result("order")
    assert reef.values(orders.all) == pytest.approx({"sand": 35 / 56, "Scleractinia": 21 / 56})
    assert [label.note for label in orders.labels] == [None, None]
    assert all(share.is_exact for share in orders.all.shares)
    assert "no error of labelling" in orders.needs.advice
    assert reef.values(reef.result("object").all) == {None: 1}
    with pytest.raises(InvalidInputError, match="There is no level"):
        reef.result("tribe")

    rows, _ = reef.table()
    first = {row["label"]: row["cover_percent"] for row in rows if row["name"] == "0.png"}
    assert first == {"sand": "62.5", "Porites": "25.0", "Acropora": "12.5", "Scleractinia": "0.0"}
    porites = {row["name"]: row for row in rows if row["label"] == "Porites"}
    assert [porites[name]["labelling_high"] for name in ("0.png", "1.png")] == ["25.0", "75.0"]
    assert float(porites["1.png"]["total_high"]) == pytest.approx(91.34, abs=0.01)  # of 15 in 20
    assert (rows[-1]["name"], rows[-1]["cover_percent"]) == ("3.png", "")
    assert "all show artefacts" in rows[-1]["no_cover_because"]

    reef.client.change_frames(
        reef.volume_id, FrameChange(image_ids=reef.image_ids[1:], unusable=True)
    )
    alone = reef.result()
    assert (alone.all.total_between, alone.transects) == ("points", [])
    assert reef.values(alone.all)["sand"] == pytest.approx(10 / 16)
    assert "One image cannot tell" in alone.needs.advice

    reef.client.change_frames(reef.volume_id, FrameChange(image_ids=reef.image_ids, unusable=True))
    assert reef.result().all.no_cover == "The survey has no points yet."
    assert [*reef.client.image_cover(reef.id)] == []


def test_only_the_random_sample_stands_for_the_other_points(reef):
    reef.label(reef.in_order[:20], ["sand"] * 15 + ["Porites"] * 5)
    reef.label(reef.in_order[-12:], ["Porites"] * 8 + ["sand"] * 4)
    assert "has 20 so far. It leaves out 12 labelled points" in reef.result().all.no_cover

    reef.label(reef.in_order[20:40], ["sand"] * 15 + ["Porites"] * 5)
    result = reef.result(precision=0.1)
    assert (result.all.basis, result.all.labelled, result.all.sampled) == ("estimated", 52, 40)
    assert reef.values(result.all) == pytest.approx({"sand": 0.75, "Porites": 0.25})
    porites = result.all.shares[1].labelling
    assert porites.low == pytest.approx(18 / 80)
    assert 0.33 < porites.high < 0.42
    assert any("counted in the random sample: 12 labelled points" in note for note in result.notes)
    assert result.needs.advice.startswith(
        "Label the next 28 points of the sample, and 12 more will"
    )
    assert 0 < result.needs.more_points <= 28
    assert reef.table()[1][-1] == reef.result().needs.advice


def test_a_small_import_says_what_is_left_and_how_its_images_weigh(reef):
    said = {0: ["sand,ana"] * 3, 1: ["Porites,ana"], 2: ["sand,robot"] * 2}
    lines = [f"{k}.png,{9 * at},20,{each}" for k in said for at, each in enumerate(said[k])]
    table = "\n".join(["Name,Row,Column,Label,Annotator", *lines]).encode()
    reef.id = reef.client.import_file(reef.volume_id, "a.csv", table).sample_points.survey_id
    result = reef.result()

    assert reef.values(result.all) == {"sand": 0.5, "Porites": 0.5}
    assert "weigh equally" in result.notes[-1]
    assert result.next_step == "Label the remaining 2 points to get the cover of all images."
    assert "30" not in " ".join(result.notes)


def test_stored_predictions_are_read_through_the_tree(reef):
    client = reef.client
    is_coral = {point.id: point.number <= 4 * int(point.filename[0]) for point in reef.in_order}
    old_name = client.label("Porites lobata").id
    label_ids = np.array([reef.labels["sand"], reef.labels["Acropora"], old_name])
    made = []
    for image_id in reef.image_ids:
        ids = [point.id for point in reef.in_order if point.image_id == image_id][::-1]
        rows = [[0, 0.25, 0.75] if is_coral[key] else [0.75, 0.25, 0] for key in ids]
        made.append(
            predictions.ImagePredictions(image_id, np.array(ids), label_ids, np.array(rows))
        )
    with reef.db.writing() as session:
        predictions.store(session, reef.id, made)
    assert reef.result().all.shares is None

    client.add_synonym(reef.labels["Porites"], "Porites lobata", merge=True)
    sample = reef.in_order[:33]
    reef.label(sample, ["Porites" if is_coral[point.id] else "sand" for point in sample])
    result = reef.result()
    assert result.accuracy == 1
    assert reef.values(result.all) == pytest.approx({"sand": 0.7, "Porites": 0.3})
    of_images = [row.shares[1].value for row in client.image_cover(reef.id)]
    assert of_images == pytest.approx([0, 0.2, 0.4, 0.6])


def test_confirmed_images_of_an_import_are_no_sample(reef, server, tmp_path):
    client, lines = reef.client, ["Name,Row,Column,Label,Annotator"]
    for image in range(4):
        said = "Porites,robot" if image == 3 else "sand,ana"
        lines += [f"{image}.png,{10 + number},20,{said}" for number in range(60)]
    client.import_file(reef.volume_id, "annotations.csv", "\n".join(lines).encode())
    [reef.id] = [each.id for each in client.cover_surveys(reef.volume_id) if each.id != reef.id]
    whole = reef.result().all
    assert (whole.basis, whole.images, reef.values(whole)) == ("counted_images", 3, {"sand": 1})

    page = client.point_page(reef.id, PointPageRequest(limit=30)).items
    reef.label(page, ["Acropora"] * 30)
    out = tmp_path / "cover.csv"
    said = succeed(
        *("cover", "table", reef.volume_id, "--survey", reef.id, "--level", "order"),
        *("--out", out, "--server", server.url),
        token=server.token,
        project=reef.project_id,
    )
    rows = [row for row in csv.DictReader(io.StringIO(out.read_text())) if row["unit"] == "survey"]
    assert [(row["label"], row["cover_percent"], row["sampled_points"]) for row in rows] == [
        ("sand", "75.0", "30"),
        ("Scleractinia", "25.0", "30"),
    ]
    assert "labelling intervals are within ±5 percentage points" in said.stderr


@pytest.fixture
def two_colours(tmp_path):
    """The arguments of a simulation on images that are red on the left and blue on the right."""
    (folder := tmp_path / "images").mkdir()
    rng, lines = np.random.default_rng(0), ["Name,Row,Column,Label"]
    for number, border in enumerate([300, 600]):
        pixels = rng.integers(0, 90, (300, 900, 3), np.uint8)
        pixels[:, :border, 0] += 150
        pixels[:, border:, 2] += 150
        Image.fromarray(pixels).save(folder / f"{number}.png")
        lines += [
            f"{number}.png,150,{x},{'Coral' if x < border else 'Sand'}" for x in range(5, 900, 15)
        ]
    (tmp_path / "points.csv").write_text("\n".join([*lines, "0.png,5,5,TAPE", "1.png,5,5,Off"]))
    return "cover", "simulate", folder, "--truth", tmp_path / "points.csv"


def test_a_simulation_needs_unlabelled_points(two_colours):
    refused = run(*two_colours, "--labelled", 122)

    assert refused.returncode != 0
    assert "less than the number of labelled points, which is 122" in refused.stderr


@pytest.mark.long
def test_a_simulation_judges_the_real_classifier(two_colours):
    options = "--labelled", 40, "--trials", 30, "--leave-out", "off", "--json"
    figures = json.loads(succeed(*two_colours, *options).stdout)

    covers = {name: own["cover"] for name, own in figures["labels"].items()}
    assert covers == pytest.approx({"Coral": 0.5, "Sand": 0.5})
    assert figures["accuracy"] > 0.85
    assert figures["coverage"] >= 0.9
    assert figures["width_ratio"] < 0.85
