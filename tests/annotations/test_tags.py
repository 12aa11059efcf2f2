"""Tags and notes describe an annotation, and are never taken for its taxon."""

import csv
import io

import pytest

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.client import Client
from benthoscope.api.ecology import AuditMark, Marking
from benthoscope.api.fields import PROJECT_HEADER
from benthoscope.api.frames import FrameChange
from benthoscope.api.labels import KindsChange
from benthoscope.api.review import MAX_NOTE, DescriptionChange
from benthoscope.errors import ConflictError, InvalidInputError, NotFoundError
from benthoscope.formats import files
from benthoscope.labels.levels import roll_up
from benthoscope.labels.taxonomy import Taxonomy
from support.projects import Project
from support.reports import report, sheet, table
from support.surveys import verdict

STAR, CUCUMBER = "Ophiuroidea", "Holothuroidea"
NOTE = '=HYPERLINK("x"), 100% <b>sure</b>\nsecond line'
BIIGLE = b"""filename,annotation_id,label_name,label_hierarchy,shape_name,points,firstname,lastname
a.jpg,1,Isidella,Corals > Isidella,Point,"[50,200]",Ada,L
a.jpg,1,G0,Health > G0,Point,"[50,200]",Ada,L
a.jpg,2,G1,Health > G1,Point,"[150,200]",Ada,L
"""


@pytest.fixture
def project(server, image_files):
    return Project(server, image_files["frame-0001.jpg"])


@pytest.fixture
def get(project, http):
    def ask(path, **query):
        headers = {PROJECT_HEADER: str(project.id)}
        reply = http.get(f"/volumes/{project.volume}/{path}", params=query, headers=headers)
        return reply.raise_for_status().json()

    return ask


def describe(project, region, **change):
    return project.client.describe([DescriptionChange(region_id=region.id, **change)])[0]


def described(client):
    (volume,) = client.volumes()
    return [(a.labels, sorted(a.tags), a.note) for a in client.annotations(volume.id)]


def declare(project, name, kind):
    project.client.state_kinds(KindsChange(kind=kind, label_ids=[project[name]]), allow_loss=10)


def counted(project):
    rows = table(report(project.client, project.volume, "csv")[0], "abundance.csv")
    return {row["label"]: int(row["found"]) for row in rows}


def test_tags_and_notes_change_no_verdict_and_can_be_filtered(project, get):
    star, other = project.annotate(STAR), project.annotate(STAR)
    change = DescriptionChange(region_key=star.added_by_key, add_tag_names=["damaged"], note=NOTE)
    for _ in range(2):
        (tagged,) = project.client.describe([change])
    damaged = project["damaged"]
    assert (tagged.label_ids, tagged.tag_ids, tagged.note) == (star.label_ids, [damaged], NOTE)
    assert len(list(project.client.verdicts(star.id))) == 1
    assert counted(project) == {"All animals": 2, STAR: 2}
    tally = get("tally")
    assert (tally["tags"], tally["notes"]) == ([{"label_id": damaged, "count": 1}], 1)
    for query, expected in (
        ({"tag_id": damaged}, [star.id]),
        ({"has_note": False}, [other.id]),
        ({"note": "0% <B>"}, [star.id]),
        ({"note": "1%e"}, []),
    ):
        assert [region["id"] for region in get("regions", **query)["items"]] == expected

    project.say(project.client, star, CUCUMBER)
    assert described(project.client)[0] == ([CUCUMBER], ["damaged"], NOTE)
    cleared = describe(project, star, remove_tag_ids=[damaged], note=" ")
    assert (cleared.tag_ids, cleared.note) == ([], None)


def test_what_cannot_be_a_tag_or_a_note_is_refused_whole(project, server, http, image_files):
    star = project.annotate(STAR)
    with pytest.raises(ConflictError, match="is a label, and not a tag"):
        describe(project, star, add_tag_names=["new", CUCUMBER], note="lost")
    assert described(project.client) == [([STAR], [], None)]
    assert "new" not in {label.name for label in project.client.labels()}
    with pytest.raises(NotFoundError):
        describe(Project(server, image_files["frame-0001.jpg"]), star, note="another project's")
    for note in ("x" * (MAX_NOTE + 1), "a\0b"):
        body = {"changes": [{"region_id": star.id, "note": note}]}
        reply = http.post("/descriptions", json=body, headers={PROJECT_HEADER: str(project.id)})
        assert reply.is_client_error
    describe(project, star, add_tag_names=["damaged"])
    audit = project.client.create_audit(project.volume)
    (unit,) = project.client.audit_units(audit.id)
    marks = [AuditMark(x=40, y=50, r=15, label_id=project["damaged"])]
    with pytest.raises(InvalidInputError, match="is a tag"):
        project.client.mark_unit(audit.id, unit.id, Marking(marks=marks, revision=0))


def test_declaring_a_tag_mends_what_it_did_as_a_label_and_can_be_taken_back(project, server):
    replaced, second, disputed = (project.annotate(STAR) for _ in range(3))
    project.say(project.client, replaced, "damaged")
    project.say(project.client, second, STAR, "damaged")
    with Client(server.url, server.token, project.id) as program:
        program.act_as("a script")
        project.say(program, disputed, "damaged")
    before = [(["damaged"], [], None), ([STAR, "damaged"], [], None)]
    assert described(project.client) == before
    project.client.create_audit(project.volume)

    declare(project, "damaged", "tag")
    assert described(project.client) == [([STAR], ["damaged"], None)] * 3
    assert "damaged" not in counted(project)
    region = project.client.region(replaced.id)
    assert region.own.label_ids == region.opinions[0].label_ids == [project[STAR]]
    assert "damaged" not in project.exported("coco").classes

    declare(project, "damaged", None)
    assert described(project.client) == before


def test_a_tag_in_a_verdict_outlasts_a_relabel_and_an_undo(project):
    project.client.create_label(NewLabel(name="damaged", kind="tag"))
    star = project.annotate(STAR, "damaged")
    relabel = verdict("accept", star, label_ids=[project[CUCUMBER]])
    project.client.submit([verdict("clear", star), relabel])
    project.client.submit([relabel])
    assert described(project.client) == [([CUCUMBER], ["damaged"], None)]
    describe(project, star, remove_tag_ids=[project["damaged"]])
    project.say(project.client, star, STAR)
    assert described(project.client) == [([STAR], [], None)]
    project.say(project.client, star, "damaged")
    assert described(project.client) == [([STAR], ["damaged"], None)]


@pytest.mark.parametrize("declared_first", [False, True])
def test_a_branch_of_biigles_extra_labels_becomes_tags(project, declared_first):
    if declared_first:
        project.client.create_label(NewLabel(name="Health", kind="tag"))
    project.client.import_file(project.volume, "report.csv", BIIGLE)
    declare(project, "Health", "tag")
    assert described(project.client) == [(["Isidella"], ["G0"], None), ([], ["G1"], None)]
    assert {mark.label for mark in project.exported("biigle").marks} == {"Isidella", "G0", "", "G1"}

    # Her own label replaces the imported one, and leaves the tags alone.
    coral = project.client.region(next(project.client.annotations(project.volume)).region_id)
    project.say(project.client, coral, STAR)
    project.client.add_synonym(project["G1"], "G0", merge=True)
    assert described(project.client)[0] == ([STAR], ["G1"], None)
    describe(project, coral, remove_tag_ids=[project["G1"]])
    assert project.client.import_file(project.volume, "report.csv", BIIGLE).added == 0
    assert described(project.client)[0] == ([STAR], [], None)


def test_converting_with_a_tree_sets_its_tags_aside():
    marked = files.parse(BIIGLE)
    tree = files.parse(b"label,parent,kind\nIsidella,,\nHealth,,tag\nG0,Health,\nG1,Health,\n")
    roll_up(marked, Taxonomy.of_tree(tree.labels), None)
    assert [(m.label, m.tags[0].name) for m in marked.marks] == [("Isidella", "G0"), ("", "G1")]


def test_merged_duplicates_share_their_tags_and_note_until_they_are_parted(project):
    keeper, other = project.annotate(STAR), project.annotate(STAR)
    describe(project, other, add_tag_names=["damaged"], note="two arms")
    project.client.merge_duplicates([keeper.id, other.id])
    assert described(project.client) == [([STAR], ["damaged"], "two arms")]
    project.client.undo_duplicates([keeper.id, other.id])
    assert described(project.client) == [([STAR], [], None), ([STAR], ["damaged"], "two arms")]


def test_files_carry_them_or_say_that_they_do_not(project, server, image_files):
    tags = ["-1 arm; regrown", "on a nodule"]
    describe(project, project.annotate(STAR), add_tag_names=tags, note=NOTE)
    describe(project, project.annotate(), add_tag_names=["on a nodule"])
    (row, _) = csv.DictReader(io.StringIO(project.client.export(project.volume, "csv").decode()))
    assert row["note"] == f"'{NOTE}"
    for file_format in ("csv", "coco"):
        fresh = Project(server, image_files["frame-0001.jpg"])
        for _ in range(2):
            data = project.client.export(project.volume, file_format)
            fresh.client.import_file(fresh.volume, "export", data)
        assert described(fresh.client) == described(project.client)
    assert {mark.label for mark in project.exported("ifdo").marks} == {STAR, "", *tags}
    assert "Left out 1 note. CSV and COCO hold notes" in project.notes
    assert {mark.label for mark in project.exported("voc").marks}.isdisjoint(tags)
    assert "Left out the tags of 2 annotations. CSV and COCO hold tags" in project.notes


def test_the_report_and_darwin_core_describe_without_counting(project):
    client, volume = project.client, project.volume
    client.create_label(NewLabel(name="star", kind="organism"))
    describe(project, project.annotate("star"), add_tag_names=["<i>damaged"], note="two arms")
    project.annotate("star")
    client.change_frames(volume, FrameChange(image_ids=[project.image], fully_searched=True))
    client.import_file(volume, "m.csv", b"filename,lat,lng,taken_at\na.jpg,1,2,2026-01-05 09:00Z")
    (occurrence,) = sheet(report(client, volume, "dwca")[0], "occurrence")
    assert occurrence["individualCount"] == "2"
    assert occurrence["occurrenceRemarks"] == "Tagged <i>damaged: 1 | Note: two arms"
    tags = table(report(client, volume, "csv")[0], "tags.csv")
    assert tags == [
        {"label": "star", "tag": "<i>damaged", "found": "1", "volume": client.volume(volume).name}
    ]
    assert b"&lt;i&gt;damaged" in report(client, volume, "html")[0]
