"""Cover through the API and the command line, against calculations by hand."""

import csv
import io
import uuid

import numpy as np
import pytest
from PIL import Image

from benthoscope.api.client import Client
from benthoscope.api.cover import NewCoverSurvey, NewPointAnswer, PointPageRequest
from benthoscope.api.frames import FrameChange
from benthoscope.errors import InvalidInputError

TREE = """label,parent,rank,kind
Scleractinia,,order,organism
Porites,Scleractinia,genus,
Acropora,Scleractinia,genus,
sand,,,substrate
tape,,,artefact
"""


class Reef:
    """Four images with 20 points each. The first two are one transect, and the others another."""

    def __init__(self, client: Client):
        self.client = client
        client.import_labels(TREE.encode())
        self.labels = {label.name: label.id for label in client.labels()}
        self.volume_id = client.create_volume(f"reef-{uuid.uuid4().hex}").id
        self.image_ids = [self._upload(number) for number in range(4)]
        for name, own in {"north": self.image_ids[:2], "south": self.image_ids[2:]}.items():
            client.change_frames(self.volume_id, FrameChange(image_ids=own, transect=name))
        self.id = client.create_cover_survey(self.volume_id, NewCoverSurvey(points_per_image=20)).id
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
    with Client(server.url, server.token, project_id) as client:
        yield Reef(client)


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
    for share in result.all.shares:
        assert (share.labelling.low, share.labelling.high) == pytest.approx([share.value] * 2)
    assert reef.values(result.transects[1]) == {"sand": 1}
    assert (result.needs.more_points, result.needs.more_images) == (0, None)
    assert result.needs.more_transects > 2
    assert "labelled only as Scleractinia" in result.labels[1].note

    orders = reef.result("order")
    assert reef.values(orders.all) == pytest.approx({"sand": 35 / 56, "Scleractinia": 21 / 56})
    assert [label.note for label in orders.labels] == [None, None]
    assert reef.values(reef.result("object").all) == {None: 1}
    with pytest.raises(InvalidInputError, match="There is no level"):
        reef.result("tribe")

    rows, _ = reef.table()
    first = {row["label"]: row["cover_percent"] for row in rows if row["name"] == "0.png"}
    assert first == {"sand": "62.5", "Porites": "25.0", "Acropora": "12.5", "Scleractinia": "0.0"}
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
    assert any("does not reach 12 labelled points" in note for note in result.notes)
    assert 0 < result.needs.more_points <= 28
    assert reef.table()[1][-1] == reef.result().needs.advice
