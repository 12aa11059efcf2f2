import re
import shutil
import uuid
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from benthoscope.api.client import Client
from benthoscope.api.ecology import AuditMark, Marking
from benthoscope.api.fields import PROJECT_HEADER
from benthoscope.api.frames import FrameChange, Optics
from benthoscope.api.labels import KindsChange
from benthoscope.api.review import ReviewStage
from benthoscope.errors import ConflictError, InvalidInputError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.reports.credits import credit
from support.processes import run, succeed
from support.reports import member, report, sheet, table
from support.scenes.sparse_survey import SparseSurvey
from support.surveys import ingested, verdict

HOSTILE = '=<script>alert("$x^$")</script>'
ODD_FILE = '=<img src=x onerror="a">.jpg'
TREE = """label,parent,rank,aphia_id
Echinodermata,,phylum,10
Ophiuroidea,Echinodermata,class,12
Holothuroidea,Echinodermata,class,18
pale star,Ophiuroidea,,
"""


class Page(HTMLParser):
    def __init__(self, data):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(re.sub("<style>.*?</style>", "", data.decode(), flags=re.DOTALL))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def own(server, client):
    """A project of its own, so that labels are not shared."""
    with Client(server.url, server.token, client.create_project(uuid.uuid4().hex).id) as connected:
        yield connected


@pytest.fixture
def dive(own, image_files):
    """Two frames with animals, one empty, one unreviewed and one unusable. None has metadata."""
    volume = own.create_volume(HOSTILE)
    names = ["a/1.jpg", "b/2.jpg", "b/3.jpg", "b/4.jpg", ODD_FILE]
    ids = [
        own.upload_image(volume.id, name, data).image.id
        for name, data in zip(names, image_files.values(), strict=True)
    ]
    own.import_labels(TREE.encode())

    def accept(client, image, x, *labels):
        circle, label_ids = {"x": x, "y": 100, "r": 15}, [own.label(name).id for name in labels]
        new = verdict("accept", image_id=ids[image], circle=circle, label_ids=label_ids)
        return client.submit([new])[0].region_id

    own.set_length(accept(own, 0, 50, "Ophiuroidea"), [40, 100, 60, 100])
    accept(own, 0, 150, "Ophiuroidea")
    accept(own, 0, 250, HOSTILE)
    accept(own, 4, 50, "Ophiuroidea")
    unnamed = accept(own, 1, 150)
    own.change_frames(volume.id, FrameChange(image_ids=ids[:3], fully_searched=True))
    own.change_frames(volume.id, FrameChange(image_ids=ids[4:], unusable=True))
    own.state_kinds(KindsChange(kind="organism", label_ids=[own.label(HOSTILE).id]))
    own.act_as("a script")
    accept(own, 1, 50, "pale star")
    label_ids = [own.label("Holothuroidea").id]
    own.submit([verdict("accept", region_id=unnamed, label_ids=label_ids)])
    return volume.id


def place(client, volume_id):
    """Across the antimeridian, at 5 mm a pixel. The unreviewed frame has no position."""
    rows = ["a/1.jpg,-16,179.9999", "b/2.jpg,-16.0001,-179.9999", "b/3.jpg,-16.0002,-179.9998"]
    rows += ["b/4.jpg,,"]
    lines = [f"{row},2026-01-05 09:0{at}:00Z,3.584" for at, row in enumerate(rows)]
    text = "\n".join(["filename,lat,lng,taken_at,area", *lines])
    client.import_file(volume_id, "positions.csv", text.encode())
    client.wait(client.measure(volume_id).id)


def test_without_an_audit_or_a_scale_the_page_claims_neither(own, dive):
    data, notes = report(own, dive, "html")
    page = Page(data)
    assert "5 animals were found" in page.text
    assert "total" not in page.text.lower()
    assert "m²" not in page.text
    # A reader is shown neither empty sections, nor instructions, nor raw records.
    for words in ("Sizes", "Drawn lengths", "Tags", "For a ", '{"'):
        assert words not in page.text
    assert notes
    assert all(note in page.text for note in notes)
    assert HOSTILE in page.text
    assert not {"script", "link"} & {tag for tag, _ in page.tags}
    assert all(given["href"].startswith("data:") for tag, given in page.tags if tag == "a")
    pictures = [given["src"] for tag, given in page.tags if tag == "img"]
    assert all(source.startswith("data:image/") for source in pictures)
    assert sum(source.startswith("data:image/jpeg") for source in pictures) == 5
    assert any("default-src 'none'" in given.get("content", "") for _, given in page.tags)
    with pytest.raises(ConflictError, match="taken_at, lat and lng"):
        report(own, dive, "dwca")


def audited(client, volume_id, more):
    """Each frame gets a brittle star at x = 50. `more` gives further marks' x by the frame."""
    place(client, volume_id)
    audit = client.create_audit(volume_id)
    star = AuditMark(x=50, y=100, r=15, label_id=client.label("Ophiuroidea").id)
    for unit in client.audit_units(audit.id):
        marks = [star, *(AuditMark(x=x, y=100, r=15) for x in more.get(unit.filename, ()))]
        client.mark_unit(audit.id, unit.id, Marking(marks=marks, is_done=True, revision=0))
    return audit


def test_the_headline_is_never_lower_than_what_was_found(own, dive):
    audited(own, dive, more={})  # 4 marks, against 5 annotations
    text = Page(report(own, dive, "html")[0]).text
    assert "5 animals were found" in text
    assert "Corrected by" not in text
    assert "fewer marks than there are annotations" in text
    assert table(report(own, dive, "csv")[0], "abundance.csv")[0]["total"] == ""


def test_an_audit_gives_totals_and_says_who_marked_it(own, dive):
    audit = audited(own, dive, more={"a/1.jpg": [150, 250], "b/2.jpg": [150]})
    page = Page(report(own, dive, "html")[0])
    for words in (
        "mistaken finds, the density was 0.488 per m²",
        "in a random order, by one program (a script)",
        f"seed {audit.seed}",
        "marked, not a person: 4",
        "Ophiuroidea 1 100",
        "SD 0.395, n = 2",
        "Frames without a position, which are left out: 1",
    ):
        assert words in page.text
    tables = report(own, dive, "csv")[0]
    assert float(table(tables, "abundance.csv")[0]["total"]) == 7
    assert sum(int(row["missed"]) for row in table(tables, "audit.csv")) == 2
    assert [row["length_mm"] for row in table(tables, "lengths.csv")] == ["100.0"]
    # The audit has seen one in the frame that was called empty.
    occurrences = sheet(report(own, dive, "dwca")[0], "occurrence")
    assert {o["scientificName"] for o in occurrences if o["occurrenceStatus"] == "absent"} == {
        "Holothuroidea"
    }


def test_the_page_names_a_zone_and_leaves_it_out(own, dive, http):
    zone = {"left": 0, "top": 0, "right": 1 / 6, "bottom": 1}
    project = {PROJECT_HEADER: str(max(each.id for each in own.projects()))}
    http.post(f"/volumes/{dive}/zones", json=zone, headers=project).raise_for_status()
    text = Page(report(own, dive, "html")[0]).text
    assert "3 animals were found" in text
    assert "1 fixed zone of every frame" in text
    assert "right 0.1667, bottom" in text


def test_the_tables_tell_empty_frames_from_unreviewed_ones(own, dive):
    tables = report(own, dive, "csv", "class")[0]
    rows = {row["filename"]: row for row in table(tables, "counts.csv")}
    assert {
        name: (r["review"], r["counted"], r["found: Ophiuroidea"]) for name, r in rows.items()
    } == {
        "a/1.jpg": ("complete", "1", "2"),
        "b/2.jpg": ("complete", "1", "1"),
        "b/3.jpg": ("complete", "1", "0"),
        "b/4.jpg": ("unreviewed", "1", ""),
        f"'{ODD_FILE}": ("partial", "0", ""),
    }
    abundances = {row["label"]: row for row in table(tables, "abundance.csv")}
    assert abundances[f"'{HOSTILE}"]["found"] == "1"
    assert {row["total"] + row["found_per_m2"] for row in abundances.values()} == {""}
    assert table(tables, "accumulation.csv")[-1]["labels"] == "3.0"
    assert table(tables, "accumulation.csv")[-1]["frames"] == "3"
    with pytest.raises(InvalidInputError, match="no level"):
        report(own, dive, "csv", "kind")


def test_the_archive_tells_people_from_machines(own, dive):
    place(own, dive)
    data, notes = report(own, dive, "dwca")
    events = {event["eventID"]: event for event in sheet(data, "event")}
    assert [e["fieldNumber"] for e in events.values()] == [
        *("", "a", "b", "a/1.jpg", "b/2.jpg", "b/3.jpg")
    ]
    assert {e["parentEventID"] for e in events.values()} <= {"", *events}
    occurrences = sheet(data, "occurrence")
    terms = "scientificName", "individualCount", "identificationVerificationStatus"
    assert {
        (events[o["eventID"]]["fieldNumber"], o["verbatimIdentification"]): [o[t] for t in terms]
        for o in occurrences
    } == {
        ("a/1.jpg", "Ophiuroidea"): ["Ophiuroidea", "2", "ValidatedByHuman"],
        ("a/1.jpg", HOSTILE): ["Biota", "1", "ValidatedByHuman"],
        # No sea cucumber is absent from a/1.jpg, since what is only Biota could be one.
        ("b/2.jpg", "pale star"): ["Ophiuroidea", "1", "PredictedByMachine"],
        # A person accepted it, but only the program named it.
        ("b/2.jpg", "Holothuroidea"): ["Holothuroidea", "1", "PredictedByMachine"],
        ("b/3.jpg", "Ophiuroidea"): ["Ophiuroidea", "0", ""],
        ("b/3.jpg", "Holothuroidea"): ["Holothuroidea", "0", ""],
    }
    assert occurrences[0]["scientificNameID"] == "urn:lsid:marinespecies.org:taxname:12"
    assert "a script (program)" in {o["identifiedBy"] for o in occurrences}
    assert len({o["occurrenceID"] for o in occurrences}) == len(occurrences)
    assert sheet(report(own, dive, "dwca")[0], "occurrence") == occurrences
    measured = sheet(data, "extendedmeasurementorfact")
    assert [m["measurementValue"] for m in measured[:2]] == ["0.558036", "100.0"]
    assert any("Biota" in note and HOSTILE in note for note in notes)
    eml = ElementTree.fromstring(member(data, "eml.xml"))
    assert eml.findtext("dataset/title") == HOSTILE
    sides = [float(eml.findtext(f".//{side}BoundingCoordinate")) for side in ("west", "east")]
    assert sides == [179.9999, -179.9998]


def test_a_volume_without_images_has_a_report(own):
    volume = own.create_volume("nothing")
    assert "No region was reviewed" in Page(report(own, volume.id, "html")[0]).text
    assert table(report(own, volume.id, "csv")[0], "counts.csv") == []


def test_the_command_keeps_the_optics_and_measures(server, client, small_survey, tmp_path):
    folder, out = shutil.copytree(small_survey / "images", tmp_path / "dive"), tmp_path / "r.html"
    volume = ingested(client, folder)
    client.set_optics(volume.id, Optics(field_of_view_deg=60))
    where = "--server", server.url
    succeed("report", folder, "--out", out, "--laser-spacing", 0.2, *where, token=server.token)
    assert "Methods" in out.read_text()
    assert client.optics(volume.id) == Optics(laser_spacing_m=0.2, field_of_view_deg=60)
    assert client.summary(volume.id).frames.unmeasured == 0
    assert "--to dwca" in run("report", folder, "--out", tmp_path / "r.zip", *where).stderr


def test_every_row_divides_where_only_some_frames_have_a_scale(own, dive):
    """Of the reviewed frames, b/2.jpg holds two animals and has no scale."""
    own.import_file(dive, "areas.csv", b"filename,area\na/1.jpg,2\nb/3.jpg,2\nb/4.jpg,2\n")
    own.wait(own.measure(dive).id)
    tables = report(own, dive, "csv")[0]
    terms = "found", "density_found", "density_area_m2", "found_per_m2"
    assert [table(tables, "abundance.csv")[0][term] for term in terms] == ["5", "3", "4.0", "0.75"]
    rows = table(tables, "transects.csv")
    assert len(rows) == 10
    for row in rows:
        assert float(row["found_per_m2"]) == int(row["found"]) / float(row["area_m2"])
    text = Page(report(own, dive, "html")[0]).text
    for words in (
        "0.75 (3 in 4 m²)",
        "1.50 (3 in 2 m²)",
        "0.00 (0 in 2 m²)",
        "Of the 4 counted frames, 3 were marked as fully searched",
        "rests on 2 reviewed frames with a scale, covering 4 m²",
        "camera looked straight down",
        "path did not cross itself unnoticed",
    ):
        assert words in text


def test_effort_counts_what_was_answered_and_still_stands(server, tmp_path):
    dive = SparseSurvey(server, tmp_path, spots=(1,) * 5)
    client, job = dive.client, dive.search()
    kept, changed, undone, left, _unseen = client.next_page(job.id, ReviewStage.CANDIDATES).items
    for answer in (
        verdict("accept", kept),
        verdict("accept", kept),
        verdict("reject", kept, reject_kind="left_on_page"),
        verdict("reject", changed),
        verdict("accept", changed),
        verdict("reject", undone),
        verdict("clear", undone),
        verdict("accept", left),
        verdict("clear", left),
        verdict("reject", left, reject_kind="left_on_page"),
    ):
        client.submit([answer], job.id)
    assert client.effort(job.id).candidate_views == 3
    text = Page(report(client, dive.id, "html")[0]).text
    assert re.search(r"Regions judged ?Accepted ?Rejected .*?person 3 2 1 ", text)
    assert "3 decisions on regions by one person" in text


def test_a_computers_account_is_not_credited_as_a_person(own, dive):
    assert credit(t.Agent(name="root", kind="person")) is None
    assert credit(t.Agent(name="Ada Root", kind="person")) == "Ada Root"
    assert "root" not in Page(report(own, dive, "html")[0]).text
    settings = table(report(own, dive, "csv")[0], "settings.csv")
    assert ("versions", "benthoscope") in {(row["of"], row["setting"]) for row in settings}
