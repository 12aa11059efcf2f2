"""Cover in the report, its tables and Darwin Core."""

import re
import uuid
from html import unescape

import pytest

from benthoscope.api.cover import NewCoverSurvey, NewPointAnswer, PointPageRequest
from benthoscope.api.frames import FrameChange
from benthoscope.api.labels import KindsChange
from benthoscope.errors import ConflictError
from support.browsing import Team
from support.reports import member, occurrences, report, sheet, table
from support.surveys import verdict

HOSTILE = "=<script>rubble</script>"
TREE = f"""label,parent,rank,aphia_id,kind
Echinodermata,,phylum,10,
Ophiuroidea,Echinodermata,class,12,
Holothuroidea,Echinodermata,class,18,
sand,,,,substrate
tape,,,,artefact
{HOSTILE},,,,
"""


class Reef:
    """Four images with 20 points each, in two transects."""

    def __init__(self, client, image_files):
        self.client = client
        client.import_labels(TREE.encode())
        self.id = client.create_volume("reef").id
        names = ["a/0.jpg", "a/1.jpg", "b/2.jpg", "b/3.jpg"]
        self.image_ids = [
            client.upload_image(self.id, name, data).image.id
            for name, data in zip(names, image_files.values(), strict=False)
        ]
        rows = "".join(f"{name},54,7,2026-01-05 09:0{n}Z,2\n" for n, name in enumerate(names))
        client.import_file(self.id, "t.csv", f"filename,lat,lng,taken_at,area\n{rows}".encode())
        new = NewCoverSurvey(points_per_image=20, seed=7)
        survey = client.create_cover_survey(self.id, new)
        self.survey_id = survey.id
        client.cancel(survey.task.id)  # The figures need no classifier.
        self.points = client.point_page(self.survey_id, PointPageRequest(limit=80)).items

    def label(self, points, counts):
        ids = [key for name, n in counts.items() for key in [self.client.label(name).id] * n]
        answers = [
            NewPointAnswer(key=uuid.uuid4().hex, point_id=point.id, label_id=label_id)
            for point, label_id in zip(points, ids, strict=True)
        ]
        self.client.answer_points(self.survey_id, answers)

    def label_image(self, number, **counts):
        self.label([p for p in self.points if p.image_id == self.image_ids[number]], counts)

    def page(self, level=None):
        """Return its headings, and its text."""
        html = report(self.client, self.id, "html", level)[0].decode().partition("</style>")[2]
        assert "<script" not in html
        text = " ".join(unescape(re.sub("<[^>]+>", " ", html)).split())
        return re.findall("<h[23]>(.*?)</h[23]>", html), text

    def measurements(self):
        """Return the archive, and its measurements by the name of their event and their type."""
        data = report(self.client, self.id, "dwca")[0]
        events = {event["eventID"]: event["fieldNumber"] for event in sheet(data, "event")}
        rows = sheet(data, "extendedmeasurementorfact")
        assert {row["occurrenceID"] for row in rows} <= {
            "",
            *(row["occurrenceID"] for row in sheet(data, "occurrence")),
        }
        return data, {(events[row["eventID"]], row["measurementType"]): row for row in rows}


@pytest.fixture
def reef(server, image_files):
    with Team(server).client as client:
        yield Reef(client, image_files)


def test_an_estimate_has_both_intervals_and_a_report_of_cover_has_no_counts(reef):
    headings, text = reef.page()
    assert "Cover" not in headings
    assert "The cover survey “Cover” has no figures yet. Cover needs 30 labelled" in text

    reef.label(reef.points[:40], {"sand": 24, "Ophiuroidea": 10, HOSTILE: 4, "tape": 2})
    headings, text = reef.page()
    assert headings == [
        *("Summary", "Methods", "Results", "Cover", "Notes on the data"),
        *("Review effort", "References", "Appendix. Settings"),
    ]
    sand = reef.client.cover_result(reef.survey_id).all.shares[0]
    value, *ends = (
        f"{100 * share:.1f}"
        for share in (sand.value, *dict(sand.labelling).values(), *dict(sand.total).values())
    )
    assert "sand {} {}\N{EN DASH}{} {}\N{EN DASH}{} 24".format(value, *ends) in text
    for words in (
        HOSTILE,
        "a random sample of 40 of the 80 points",
        "(seed 7)",
        "40 labels, from one",
    ):
        assert words in text
    for words in ("found", "reviewed", "densit", "overlap"):
        assert words not in text
    assert f"sand {value}" in reef.page("object")[1]

    rows = table(report(reef.client, reef.id, "csv")[0], "cover.csv")
    assert [row["cover_survey"] for row in rows[:1]] == ["Cover"]
    assert float(rows[0]["cover_percent"]) == pytest.approx(100 * sand.value)
    assert f"'{HOSTILE}" in {row["label"] for row in rows}

    with pytest.raises(ConflictError, match="Nobody has said whether this label is"):
        reef.measurements()
    unstated = [reef.client.label(HOSTILE).id]
    reef.client.state_kinds(KindsChange(kind="substrate", label_ids=unstated))
    data, measured = reef.measurements()
    whole = measured["", "Percent cover of sand"]
    assert float(whole["measurementValue"]) == pytest.approx(100 * sand.value, abs=1e-4)
    assert whole["measurementAccuracy"].count("95% interval") == 2
    assert "random sample of 40" in whole["measurementMethod"]
    # An image's estimate would pass for a count.
    assert not [event for event, _ in measured if event.endswith(".jpg")]
    seen = {point.filename for point in reef.points[24:34]}
    assert set(occurrences(data)) == {(name, "Ophiuroidea") for name in seen}
    assert b"at sample points" in member(data, "eml.xml")


def test_points_with_only_a_coarse_label_widen_the_finer_labels_intervals(reef):
    reef.label(reef.points, {"Ophiuroidea": 40, "Echinodermata": 20, "sand": 19, "tape": 1})
    reef.client.import_file(reef.id, "a.csv", b"Name,Row,Column,Label\na/0.jpg,5,5,sand")
    text = reef.page()[1]
    assert "50.6 50.6\N{EN DASH}75.9" in text
    assert "left out of the total: tape (in the survey “Cover”)" in text
    assert "Labelling interval" not in reef.page("phylum")[1]

    measured = reef.measurements()[1]
    stars = measured["", "Percent cover of Ophiuroidea"]
    assert "labelling: 50.63 to 75.95" in stars["measurementAccuracy"]
    assert "labelled only as Echinodermata" in stars["measurementRemarks"]
    assert ("", "Percent cover of Echinodermata (not labelled more finely)") in measured


def test_counted_points_are_published_by_image_beside_the_animals(reef):
    reef.label_image(0, Ophiuroidea=4, sand=12, tape=4)
    reef.label_image(1, Ophiuroidea=5, Holothuroidea=5, sand=10)
    headings, text = reef.page()
    assert "Cover (only of the fully labelled images)" in headings
    assert "% cover" not in text
    assert {event for event, _ in reef.measurements()[1]} == {"a", "a/0.jpg", "a/1.jpg"}

    reef.label_image(2, sand=20)
    reef.label_image(3, sand=20)
    client, star = reef.client, [reef.client.label("Ophiuroidea").id]
    circle = {"x": 50, "y": 50, "r": 9}
    client.submit([verdict("accept", image_id=reef.image_ids[0], circle=circle, label_ids=star)])
    client.change_frames(reef.id, FrameChange(image_ids=reef.image_ids[:3], fully_searched=True))
    client.wait(client.measure(reef.id).id)
    headings, text = reef.page()
    assert {"Abundance", "Cover"} <= {*headings}
    assert "sand 81.6" in text  # 62 of 76
    assert "Labelling interval" not in text

    data, measured = reef.measurements()
    found = occurrences(data)
    # What a point shows is not absent, though nobody has counted any.
    assert {
        key: (row["occurrenceStatus"], row["individualCount"]) for key, row in found.items()
    } == {
        ("a/0.jpg", "Ophiuroidea"): ("present", "1"),
        ("a/1.jpg", "Ophiuroidea"): ("present", ""),
        ("a/1.jpg", "Holothuroidea"): ("present", ""),
        ("b/2.jpg", "Ophiuroidea"): ("absent", "0"),
    }
    assert (
        found["a/1.jpg", "Holothuroidea"]["identificationVerificationStatus"] == "ValidatedByHuman"
    )
    of_star = measured["a/0.jpg", "Percent cover"]
    assert of_star["occurrenceID"] == found["a/0.jpg", "Ophiuroidea"]["occurrenceID"]
    assert (of_star["measurementValue"], of_star["measurementUnit"]) == ("25.0", "Percent")
    assert measured["b/3.jpg", "Percent cover of sand"]["measurementValue"] == "100.0"
    assert measured["", "Percent cover of sand"]["measurementValue"] == "81.5789"
