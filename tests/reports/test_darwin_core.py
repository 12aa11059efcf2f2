"""What is published is right: names, organisms, ids and absences."""

import io
import shutil
import uuid

import pytest

from benthoscope.api.frames import FrameChange
from benthoscope.api.labels import KindsChange, LabelChange
from benthoscope.errors import ConflictError, RemoteError
from support.browsing import Team
from support.processes import run, succeed
from support.reports import occurrences, report, sheet, table
from support.scenes.sparse_survey import SparseSurvey
from support.surveys import ingested, verdict

LSID = "urn:lsid:marinespecies.org:taxname:"
OPHIUROIDEA, OPHIURA_SARSII, ITS_SYNONYM, OPHIURA_ALBIDA = 12, 15, 16, 17


class Dive:
    """Five frames of 2 m², named 0.jpg to 4.jpg, with dates and positions."""

    def __init__(self, team, folder):
        self.client, self.project_id, self.folder = team.client, team.project.id, folder
        client = team.client
        self.id = ingested(client, folder).id
        self.image_ids = [image.id for image in client.images(self.id)]
        self.place("Z")

    def place(self, zone):
        rows = [f"{n}.jpg,54.1,7.2,2026-01-05 09:0{n}{zone},2\n" for n in range(5)]
        text = "filename,lat,lng,taken_at,area\n" + "".join(rows)
        self.client.import_file(self.id, "places.csv", text.encode())

    def annotate(self, *frames):
        """Each frame is a list of labels, and is marked as fully searched."""
        verdicts = [
            verdict(
                "accept",
                image_id=image_id,
                circle={"x": 50 + 80 * n, "y": 100, "r": 15},
                label_ids=[self.client.label(name).id] if name else [],
            )
            for image_id, names in zip(self.image_ids, frames, strict=False)
            for n, name in enumerate(names)
        ]
        self.client.submit(verdicts)
        searched = FrameChange(image_ids=self.image_ids[: len(frames)], fully_searched=True)
        self.client.change_frames(self.id, searched)

    def change(self, name, /, **fields):
        self.client.change_label(self.client.label(name).id, LabelChange(**fields))

    def state(self, kind, *names):
        label_ids = [self.client.label(name).id for name in names]
        self.client.state_kinds(KindsChange(kind=kind, label_ids=label_ids))

    def published(self, term, level=None):
        rows = occurrences(report(self.client, self.id, "dwca", level)[0])
        return {key: row[term] for key, row in rows.items()}


@pytest.fixture
def dive(server, image_files, tmp_path):
    (folder := tmp_path / "dive").mkdir()
    for number, data in enumerate(image_files.values()):
        (folder / f"{number}.jpg").write_bytes(data)
    team = Team(server)
    with team.client:
        yield Dive(team, folder)


def test_a_label_with_a_common_name_is_published_under_that_of_worms(dive, worms):
    dive.annotate(["brittle star"])
    dive.client.add_taxon(OPHIUROIDEA, dive.client.label("brittle star").id)
    asked = len(worms.requests)
    data, notes = report(dive.client, dive.id, "dwca")
    [row] = occurrences(data).values()
    terms = "scientificName", "scientificNameID", "taxonRank", "kingdom", "verbatimIdentification"
    expected = ["Ophiuroidea", f"{LSID}12", "class", "Animalia", "brittle star"]
    assert [row[term] for term in terms] == expected
    assert any("brittle star as Ophiuroidea" in note for note in notes)
    assert len(worms.requests) == asked  # so it works at sea


def test_the_name_of_a_typed_aphia_id_is_looked_up_and_never_guessed(dive, worms):
    dive.annotate(["brittle star"])
    dive.client.add_taxon(OPHIUROIDEA, dive.client.label("brittle star").id)
    dive.change("brittle star", aphia_id=ITS_SYNONYM)
    worms.faults["GET"].append(403)
    with pytest.raises(RemoteError, match=r"cannot be reached.*brittle star \(16\)"):
        report(dive.client, dive.id, "dwca")
    assert dive.published("scientificName") == {("0.jpg", "brittle star"): "Ophioglypha sarsii"}
    asked = len(worms.requests)
    assert [*dive.published("scientificNameID").values()] == [f"{LSID}16"]
    assert len(worms.requests) == asked
    dive.change("brittle star", aphia_id=99)
    with pytest.raises(ConflictError, match=r"has no taxon.*brittle star \(99\)"):
        report(dive.client, dive.id, "dwca")


def test_only_organisms_are_published_or_counted_as_species(dive):
    star = dive.client.add_taxon(OPHIURA_SARSII)
    dive.annotate(
        [star.name, "Laser points", "burrow"], ["burrow"], ["pale sponge", None], ["Ophiuroidea"]
    )
    with pytest.raises(ConflictError, match=r"Laser points, burrow, pale sponge\..*labels kind"):
        report(dive.client, dive.id, "dwca")
    assert table(report(dive.client, dive.id, "csv")[0], "accumulation.csv") == []
    dive.state("artefact", "Laser points")
    dive.state("trace", "burrow")
    dive.state("organism", "pale sponge")
    dive.change("burrow", parent_id=star.id)

    def present(level):
        counts = dive.published("individualCount", level)
        return {key: count for key, count in counts.items() if count != "0"}

    others = {("2.jpg", "pale sponge"): "1", ("3.jpg", "Ophiuroidea"): "1"}
    assert present(None) == {("0.jpg", star.name): "1"} | others
    # The burrows are no brittle stars, although they lie below one in the tree.
    assert present("class") == {("0.jpg", "Ophiuroidea"): "1"} | others
    assert present("object") == {(f"{n}.jpg", "object"): "1" for n in (0, 2, 3)}
    notes = report(dive.client, dive.id, "dwca")[1]
    assert "These labels are not organisms, and are left out: Laser points, burrow" in notes
    assert "Annotations without a label, which are left out: 1" in notes
    # The brittle star and the sponge. "Ophiuroidea" may be the same brittle star.
    curve = table(report(dive.client, dive.id, "csv")[0], "accumulation.csv")
    assert curve[-1] == {"frames": "4", "labels": "2.0", "volume": "dive"}


def test_a_survey_of_burrows_has_nothing_to_publish(dive):
    dive.annotate(["burrow", None])
    dive.state("trace", "burrow")
    with pytest.raises(ConflictError, match="Only organisms are published"):
        report(dive.client, dive.id, "dwca")


def test_ids_outlast_renaming_relinking_and_an_archive(dive, server):
    dive.annotate(["star", "worm"], ["star"])
    dive.state("organism", "star", "worm")
    dive.client.add_taxon(OPHIUROIDEA, dive.client.label("star").id)

    def ids(of, volume_id):
        data = report(of, volume_id, "dwca")[0]
        return [(row["eventID"], row["occurrenceID"]) for row in sheet(data, "occurrence")]

    first = ids(dive.client, dive.id)
    # Release 0.4.0 derived them like this, and what it published must keep its id.
    assert [own for _, own in first] == [
        uuid.uuid5(uuid.UUID(event), name).urn
        for (event, _), name in zip(first, ["star", "worm", "star"], strict=True)
    ]
    dive.change("star", name="brittle star")
    dive.change("worm", name="tube worm", parent_id=dive.client.label("Animalia").id)
    moved = shutil.move(dive.folder, dive.folder.with_name("moved"))
    for path in [*moved.iterdir()]:
        path.rename(path.with_stem(f"renamed-{path.stem}"))
    dive.client.wait(dive.client.relink(dive.id, moved).id)
    assert ids(dive.client, dive.id) == first

    dive.client.archive_to(archive := io.BytesIO())
    dive.client.delete_volume(dive.id)
    with Team(server).client as elsewhere:
        [restored] = elsewhere.restore(archive.getvalue()).volume_ids
        assert ids(elsewhere, restored) == first


def test_a_label_that_takes_over_a_name_does_not_take_over_its_ids(dive):
    dive.change("star", name="brittle star")
    dive.client.separate(dive.client.label("brittle star").synonyms[0].id)
    dive.annotate(["star", "brittle star"])
    dive.state("organism", "star", "brittle star")
    assert len({*dive.published("occurrenceID").values()}) == 2


def test_a_taxon_is_absent_only_where_nothing_could_be_it(dive):
    """The tree is flat, so only WoRMS knows that both species are brittle stars."""
    dive.annotate(["red"], ["white"], ["brittle star"], ["something"])
    for name, aphia_id in (
        ("red", OPHIURA_SARSII),
        ("white", OPHIURA_ALBIDA),
        ("brittle star", OPHIUROIDEA),
    ):
        dive.change(name, aphia_id=aphia_id)
    dive.state("organism", "something")
    statuses = dive.published("occurrenceStatus")
    assert [key for key, status in statuses.items() if status == "absent"] == [
        ("0.jpg", "white"),
        ("1.jpg", "red"),
    ]
    assert "4.jpg" not in {name for name, _ in statuses}  # nobody has looked at it


def test_a_detector_proves_absent_only_what_it_was_taught_in_frames_that_it_read(server, tmp_path):
    dive = SparseSurvey(server, tmp_path / "dive", spots=(1, 0, 0, 0))
    client = dive.client
    dive.give("filename,lat,lng,taken_at", *(f"0{n}.jpg,54,7,2026-01-05 09:00Z" for n in range(4)))
    for name, aphia_id in (("red", OPHIURA_SARSII), ("white", OPHIURA_ALBIDA)):
        client.add_taxon(aphia_id, client.label(name).id)
    (dive.folder / "03.jpg").unlink()
    dive.accept(dive.search("red"), [0], "red")
    dive.draw(1, "white")

    data = report(client, dive.id, "dwca")[0]
    rows = occurrences(data)
    assert {key: row["occurrenceStatus"] for key, row in rows.items()} == {
        ("00.jpg", "red"): "present",
        ("01.jpg", "white"): "present",
        ("01.jpg", "red"): "absent",
        ("02.jpg", "red"): "absent",
    }
    # The white one was come upon by chance, so it has no density.
    densities = sheet(data, "extendedmeasurementorfact")
    assert [(row["occurrenceID"], row["measurementValue"]) for row in densities] == [
        (rows["00.jpg", "red"]["occurrenceID"], "0.5")
    ]
    counts = table(report(client, dive.id, "csv")[0], "counts.csv")
    assert [row["found: red"] for row in counts] == ["1", "0", "0", ""]
    assert [row["found: white"] for row in counts] == ["", "1", "", ""]


def test_the_command_asks_for_the_time_zone(dive, server):
    dive.annotate(["star"])
    dive.state("organism", "star")
    dive.place(zone="")
    out = dive.folder.with_suffix(".zip")
    command = "report", dive.id, "--to", "dwca", "--out", out, "--server", server.url
    refusal = run(*command, token=server.token, project=dive.project_id).stderr
    assert "2026-01-05 09:00:00 for 0.jpg" in refusal
    assert "--time-zone" in refusal
    assert not out.exists()
    succeed(*command, "--time-zone", "+10:00", token=server.token, project=dive.project_id)
    dates = [event["eventDate"] for event in sheet(out.read_bytes(), "event")]
    assert dates == ["2026-01-04", "2026-01-04T23:00:00Z"]
