"""Files of other tools, into a volume and out of it."""

import json

import pytest

from benthoscope.api.jobs import NewJob
from benthoscope.api.review import ReviewStage
from benthoscope.errors import InvalidInputError
from benthoscope.formats import files
from support.processes import succeed
from support.surveys import ingested, proposals, truth_of, verdict

REPORT = b"""\
filename,label_name,label_hierarchy,firstname,lastname,shape_name,points,annotation_id,created_at
frame-0001.jpg,Brisinga,Stars > Brisinga,User,One,Rectangle,"[100,100,140,120,130,140,90,120]",1,2026-01-05
frame-0001.jpg,Juvenile,Juvenile,User,Two,Rectangle,"[100,100,140,120,130,140,90,120]",1,2026-01-06
frame-0001.jpg,Brisinga,Stars > Brisinga,User,One,Point,"[300,200]",2,2026-01-05
frame-0002.jpg,Brisinga,Stars > Brisinga,User,One,Ellipse,"[60,50,100,30,140,50,100,70]",3,2026-01-05
frame-0002.jpg,Brisinga,Stars > Brisinga,Net,(model),LineString,"[200,50,260,90]",4,2026-01-05
frame-0003.jpg,Brisinga,Stars > Brisinga,User,One,Polygon,"[9,9,60,9,40,70,9,9]",5,2026-01-05
frame-0003.jpg,Brisinga,Stars > Brisinga,User,One,Circle,"[200.25,100,7.5]",6,2026-01-05
"""


@pytest.fixture
def volume(client, small_survey):
    return ingested(client, small_survey / "images")


def test_every_shape_label_author_and_date_comes_out_as_it_went_in(client, volume):
    first, again = (client.import_file(volume.id, "report.csv", REPORT) for _ in range(2))
    assert (first.added, first.known, again.added, again.known) == (6, 0, 0, 6)
    original, exported = files.parse(REPORT), files.parse(client.export(volume.id, "biigle"))
    assert exported.marks == original.marks
    assert exported.labels == original.labels
    assert [len(list(client.verdicts(a.region_id))) for a in client.annotations(volume.id)] == [
        2,
        1,
        1,
        1,
        1,
        1,
    ]
    for file_format in ("csv", "coco", "ifdo", "biigle"):
        assert (
            client.import_file(volume.id, "own", client.export(volume.id, file_format)).added == 0
        )
    assert "Brisinga" in files.parse(client.export(volume.id, "biigle-labels")).labels


def test_one_authors_labels_from_two_files_add_up_and_a_mended_file_replaces(client, volume):
    def labels_after(name, label):
        client.import_file(
            volume.id, name, f"filename,x,y,r,label,author\nframe-0001.jpg,9,9,9,{label},A".encode()
        )
        (annotation,) = client.annotations(volume.id)
        return annotation.labels

    assert labels_after("taxa.csv", "Crab") == ["Crab"]
    assert labels_after("taxa.csv", "Shrimp") == ["Shrimp"]
    assert labels_after("stages.csv", "Adult") == ["Shrimp", "Adult"]


def test_a_person_overrules_an_import_but_not_by_leaving_it_on_a_page(client, http, volume):
    client.import_file(volume.id, "report.csv", REPORT)
    assert http.get(f"/volumes/{volume.id}/tally").json()["unrefined"] == 1
    box, point, ellipse, _, polygon, _ = (a.region_id for a in client.annotations(volume.id))
    client.submit(
        [
            verdict("accept", region_id=box, label_ids=[client.label("Freyella").id]),
            verdict("accept", region_id=point, circle={"x": 300, "y": 200, "r": 25}),
            verdict("reject", region_id=ellipse),
            verdict("reject", region_id=polygon, reject_kind="left_on_page"),
        ]
    )
    client.import_file(volume.id, "report.csv", REPORT)
    now = {a.region_id: a for a in client.annotations(volume.id)}
    assert (now[box].labels, now[box].shape) == (["Freyella"], "rectangle")
    assert (now[point].labels, now[point].shape, now[point].r) == (["Brisinga"], "circle", 25)
    assert (ellipse in now, polygon in now, len(now)) == (False, True, 5)


@pytest.mark.parametrize("shape", ["circle", "point"])
@pytest.mark.parametrize("imported_first", [True, False])
def test_an_imported_animal_is_not_asked_about_or_counted_twice(
    client, small_survey, volume, shape, imported_first
):
    truth = [mark for marks in truth_of(small_survey).values() for mark in marks]
    rows = [f"{m.filename},{m.x},{m.y},{m.r if shape == 'circle' else 10},{shape}," for m in truth]
    data = "\n".join(["filename,x,y,r,shape,outline", *rows]).encode()
    if imported_first:
        client.import_file(volume.id, "marks.csv", data)
    job = client.create_job(NewJob(volume_id=volume.id))
    client.wait(job.task.id)
    imported = client.import_file(volume.id, "marks.csv", data)
    assert imported.added == (0 if imported_first else len(truth))
    assert len(list(client.annotations(volume.id))) == len(truth)
    accepted = {region.id for region in proposals(client, job) if region.status == "accepted"}
    assert len(accepted) >= 0.7 * len(truth)
    assert not accepted & {
        r.id for r in client.next_page(job.id, ReviewStage.PROPOSALS, 1000).items
    }


def test_the_patch_of_a_point_shows_more_than_that_of_a_small_circle(client, http, volume):
    table = b"filename,x,y,r\nframe-0001.jpg,100,100,\nframe-0001.jpg,200,100,10"
    client.import_file(volume.id, "marks.csv", table)
    regions = [http.get(f"/regions/{a.region_id}").json() for a in client.annotations(volume.id)]
    assert [region["patch"]["side"] for region in regions] == [96, 48]


def test_metadata_is_matched_by_name_and_the_rest_is_reported(client, server, volume, tmp_path):
    (tmp_path / "nav.csv").write_text(
        "Filename;lat;lng;area;yaw\nFRAME-0002.JPG;48,9;-16,5;3;9\nx.jpg;1;2;3;9\n"
    )
    said = succeed(
        "volume", "import", volume.id, tmp_path / "nav.csv", "--data", server.data
    ).stderr
    assert "Not in the volume: x.jpg" in said
    assert "kept as attributes of the images: yaw" in said
    assert [(i.latitude, i.area_m2) for i in client.images(volume.id)][:2] == [
        (None, None),
        (48.9, 3),
    ]
    options = "--to", "ifdo", "--out", tmp_path / "ifdo.json"
    assert (
        "image-license"
        in succeed("volume", "export", volume.id, *options, "--data", server.data).stderr
    )
    item = json.loads((tmp_path / "ifdo.json").read_text())["image-set-items"]["frame-0002.jpg"]
    assert (item["image-longitude"], item["image-area-square-meters"]) == (-16.5, 3)


def test_a_file_of_only_duplicates_raises_no_question(client, volume):
    def give(name, *xs, **more):
        rows = "".join(f"frame-0001.jpg,{x},100,8,star\n" for x in xs)
        return client.import_file(volume.id, name, f"filename,x,y,r,label\n{rows}".encode(), **more)

    first = give("first.csv", 100, 200)
    again = give("again.csv", 100)
    assert (again.added, again.known, again.import_id) == (0, 1, None)
    assert give("first.csv", 100, 200).import_id == first.import_id
    assert "again.csv" not in client.summary(volume.id).no_density
    assert give("again.csv", 100, searched="listed").searched == "listed"


def test_a_bad_file_leaves_nothing_behind(client, volume):
    for data, cause in (
        (REPORT.replace(b"[300,200]", b"[3000,200]"), "lies outside frame-0001.jpg"),
        (REPORT.replace(b"frame-", b"other-"), "None of its images"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            client.import_file(volume.id, "report.csv", data)
    assert list(client.annotations(volume.id)) == []


def test_convert_goes_round_through_yolo_and_fathomnet(small_survey, tmp_path):
    images, source = ("--images", small_survey / "images"), small_survey / "truth.json"
    succeed("convert", source, "--to", "yolo", "--out", tmp_path / "yolo")
    (tmp_path / "nav.csv").write_text("file,depth\nframe-0001.jpg,4120")
    hosted = "--base-url", "https://images.example.org/dive", "--metadata", tmp_path / "nav.csv"
    succeed(
        "convert",
        tmp_path / "yolo",
        "--to",
        "fathomnet",
        "--out",
        tmp_path / "f.csv",
        *images,
        *hosted,
    )
    assert "https://images.example.org/dive/frame-0001.jpg" in (tmp_path / "f.csv").read_text()
    assert (
        files.read_marks(tmp_path / "f.csv").images["dive/frame-0001.jpg"].metadata.depth_m == 4120
    )
    result = succeed("evaluate", tmp_path / "f.csv", "--truth", tmp_path / "yolo", *images)
    assert json.loads(result.stdout)["one_to_one"]["f2"] == 1
    assert len(files.read_marks(tmp_path / "f.csv").marks) == len(files.read_marks(source).marks)
