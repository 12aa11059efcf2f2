"""Point counts imported into a volume and exported again."""

import io
import uuid

import pytest
from playwright.sync_api import expect

from benthoscope.api.cover import NewCoverSurvey, NewPointAnswer
from benthoscope.api.labels import KindsChange, LabelChange
from benthoscope.errors import AmbiguousInputError, InvalidInputError
from benthoscope.formats.documents import unzipped
from support.browsing import Team, choose_file
from support.scenes.point_counts import coralnet, cover_of, cpc, give_label
from support.surveys import ingested

COUNT = coralnet(image1=["Sand", "Sand", "CCA", "TAPE"], image2=["CCA", "CCA", "Sand", "Unclear"])


class Reef:
    """A project of its own, with a volume of five images of 448 x 320 px."""

    def __init__(self, server, folder):
        self.team = Team(server)
        self.client = self.team.client
        self.id = ingested(self.client, folder).id

    def take(self, data, name="points.csv", **answers):
        return self.client.import_file(self.id, name, data, answers=answers)

    def export(self, file_format, **options):
        self.notes = self.client.export_to(out := io.BytesIO(), self.id, file_format, **options)
        return out.getvalue()

    def points(self, survey_id):
        points = self.client.sample_points(survey_id)
        return sorted(points, key=lambda point: (point.filename, point.number))

    def surveys(self):
        return [survey.name for survey in self.client.cover_surveys(self.id)]


@pytest.fixture
def reef(server, small_survey):
    made = Reef(server, small_survey / "images")
    with made.client:
        yield made


def test_a_count_gives_its_cover_at_once_and_she_decides_what_is_an_artefact(reef):
    client, first = reef.client, reef.take(COUNT)
    points = first.sample_points
    assert (points.added, points.by_people, points.artefacts) == (8, 8, ["TAPE", "Unclear"])
    assert "leave the denominator: TAPE (1 point), Unclear (1 point)" in first.notes[1]
    assert cover_of(client, points.survey_id) == {"Sand": 0.5, "CCA": 0.5}
    assert (first.added, first.import_id, [*client.annotations(reef.id)]) == (0, None, [])
    assert client.cover_survey(points.survey_id).task is None
    assert reef.export("coralnet-cover").decode().splitlines()[1:] == [
        "1,frame-0001.jpg,Confirmed,4,66.667,33.333",
        "2,frame-0002.jpg,Confirmed,4,33.333,66.667",
        "ALL IMAGES,,,,50.000,50.000",
    ]
    assert reef.export("coralnet-upload").decode().splitlines()[1:] == [
        line.removesuffix(",ada") for line in COUNT.decode().splitlines()[1:]
    ]

    client.state_kinds(KindsChange(label_ids=[client.label("Unclear").id], kind=None))
    give_label(client, reef.points(points.survey_id)[3], "Sand")
    again = reef.take(COUNT, "a copy.csv").sample_points
    assert (again.survey_id, again.added, again.known) == (points.survey_id, 0, 8)
    assert cover_of(client, points.survey_id) == {"Sand": 0.5, "CCA": 0.375, "Unclear": 0.125}


def test_the_robots_labels_give_no_cover_until_a_person_confirms_them(reef):
    reef.take(b"Name,Row,Column,Label\nframe-0001.jpg,10,0,Sand\nframe-0001.jpg,40,7,CCA")
    by_robot = reef.take(coralnet(image1=["Sand by robot", "CCA by robot"])).sample_points
    assert (by_robot.by_people, by_robot.by_machines) == (0, 2)
    assert cover_of(reef.client, by_robot.survey_id) is None
    rows = [line.split(",") for line in reef.export("coralnet").decode().splitlines()]
    assert [row[rows[0].index("Annotator")] for row in rows[1:]] == ["robot", "robot"]
    assert b"Sand" not in reef.export("coralnet-upload")
    assert b"Sand" not in unzipped(reef.export("cpce"), bool)["cpc/frame-0001.cpc"]
    with pytest.raises(InvalidInputError):
        reef.export("coralnet-cover")

    confirmed = reef.take(coralnet(image1=["Sand", "Sand", "Sand", "CCA"]))
    assert confirmed.sample_points.added == 2
    assert "2 known points got a person's label" in confirmed.notes
    assert cover_of(reef.client, by_robot.survey_id) == {"Sand": 0.75, "CCA": 0.25}


def test_other_labels_for_the_same_points_are_asked_about(reef):
    survey_id = reef.take(coralnet(image1=["Sand", "Sand"])).sample_points.survey_id
    second = coralnet(image1=["Sand by bo", "Kelp by bo"])
    with pytest.raises(AmbiguousInputError, match="gives 1 of them another label"):
        reef.take(second)
    assert [label.name for label in reef.client.labels()] == ["Sand"]
    for answers in ({"changed": "apart"}, {}):
        reef.take(second, **answers)
    assert reef.surveys() == ["Points from CoralNet", "Points from CoralNet (2)"]
    assert cover_of(reef.client, survey_id) == {"Sand": 1}
    with pytest.raises(InvalidInputError, match="Choose one of the volume's cover surveys"):
        reef.export("coralnet")

    reef.take(coralnet(image1=["Sand", "Rock by cy"]), changed="replace")
    assert cover_of(reef.client, survey_id) == {"Sand": 0.5, "Rock": 0.5}
    elsewhere = reef.take(b"Name,Row,Column,Label\nframe-0001.jpg,200,200,Sand")
    assert "makes a survey of its own" in " ".join(elsewhere.notes)
    assert len(reef.points(survey_id)) == 2


def test_a_point_outside_its_image_stops_the_import_until_she_answers(reef):
    table = COUNT + b"\nframe-0001.jpg,20,450,Sand,ada"
    with pytest.raises(AmbiguousInputError, match=r"x 450, y 20 lies outside frame-0001\.jpg"):
        reef.take(table)
    assert reef.surveys() == []
    without = reef.take(table, outside="leave-out")
    assert without.sample_points.added == 8
    assert any(note.endswith("px. That point was left out") for note in without.notes)
    moved = reef.take(table, outside="move").sample_points
    assert (moved.added, reef.points(moved.survey_id)[4].x) == (1, 448)


def test_an_export_does_not_count_an_extra_point_that_was_taken_back(reef):
    survey_id = reef.take(COUNT).sample_points.survey_id
    place = {"image_id": reef.points(survey_id)[0].image_id, "y": 9}
    sand, keys = reef.client.label("Sand").id, [uuid.uuid4().hex for _ in range(4)]
    extra = [NewPointAnswer(key=keys[x], x=50 * x, label_id=sand, **place) for x in range(3)]
    reef.client.answer_points(survey_id, extra)
    undo = NewPointAnswer(key=keys[3], point_key=keys[0], label_id=None)
    reef.client.answer_points(survey_id, [undo])

    reef.export("coralnet")
    assert "Left out 2 extra points" in " ".join(reef.notes)


def test_our_points_come_back_labelled_from_coralnet_into_their_survey(reef):
    survey = reef.client.create_cover_survey(reef.id, NewCoverSurvey(points_per_image=4))
    labelled = reef.export("coralnet-upload").replace(b",\r\n", b",Sand\r\n")
    points = reef.take(labelled).sample_points
    assert (points.survey_id, points.added, points.known) == (survey.id, 0, 20)
    assert cover_of(reef.client, survey.id) == {"Sand": 1}


def test_the_table_calls_no_figure_exact_that_coarse_points_may_add_to(app, reef):
    reef.client.import_labels(b"label,parent,rank\nMud,,class\nPale,Mud,order")
    count = coralnet(image1=["Pale", "Pale", "Mud", "Rock"])
    survey_id = reef.take(count).sample_points.survey_id
    reef.export("coralnet-cover")
    assert "1 point is labelled only as Mud" in " ".join(reef.notes)

    page = app.open(f"/volumes/{reef.id}/cover/{survey_id}", reef.team)
    rows = page.get_by_role("table", name="Cover of the volume").locator("tbody tr")
    expect(rows.first).to_contain_text("50.0%50.0\N{EN DASH}75.0")
    expect(
        page.get_by_role("table", name="Cover of each image").get_by_text("exact")
    ).to_have_count(1)
    level = page.get_by_label("Level")
    expect(level.locator("option")).to_have_text(["labels as they are", "class", "order"])
    level.select_option("class")
    expect(rows.first).to_contain_text("75.0%exact")


def test_cpce_files_go_through_the_app_and_come_back_as_they_were(app, reef, tmp_path):
    files = {
        f"frame-000{number}.cpc": cpc(f"D:\\Récif\\frame-000{number}.jpg", points)
        for number, points in (
            (1, [(1093, 1162, "S", ""), (2778, 4631, "PAST", "BL"), (5, 5, "WAND", "")]),
            (2, [(6719, 4799, "S", ""), (0, 0, "S", ""), (77, 78, "SHAD", "")]),
        )
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    page = app.open(f"/volumes/{reef.id}", reef.team)
    choose_file(page, "Import a file", [tmp_path / name for name in files])
    expect(page.get_by_text("added 6 sample points")).to_be_visible()
    page.get_by_role("link", name="See the cover of “Points from CPCe”").click()
    expect(page.get_by_text("75.0").first).to_be_visible()

    reef.client.change_label(reef.client.label("S").id, LabelChange(name="Sand"))
    app.go("Results", "Export")
    with page.expect_download() as download:
        app.click("Download CPCe")
    written = unzipped(download.value.path().read_bytes(), bool)
    assert written == {f"cpc/{name}": data for name, data in files.items()}
