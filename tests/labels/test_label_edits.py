"""Edits of the label tree lose nothing without saying so."""

import io

import pytest

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.client import Client
from benthoscope.api.exchange import Push
from benthoscope.api.labels import KindsChange, LabelChange, LabelFields
from benthoscope.errors import ConflictError, InvalidInputError, LossError
from benthoscope.formats import files
from support.accounts import Person
from support.processes import run
from support.projects import Project
from support.stand_ins import biigle as stand_in
from support.surveys import pulled, pushed, verdict

SIZED = "fish > 10 cm"


@pytest.fixture
def project(server, image_files):
    return Project(server, next(iter(image_files.values())))


def refined(project, coarse, fine, count=1):
    """Annotations that rest on the one label lying below the other."""
    colleague = Person(project.client, project.id, "annotator").client()
    for _ in range(count):
        project.say(colleague, project.annotate(coarse), fine)


def restored(project, server):
    archive = io.BytesIO()
    project.client.archive_to(archive)
    project.client.delete_volume(project.volume)
    home = Client(server.url, server.token, project.client.create_project("Home").id)
    return home, archive.getvalue()


def test_every_edit_that_would_make_disputes_says_how_many_and_changes_nothing(project, worms):
    client, sarsii = project.client, project["Ophiura sarsii"]
    refined(project, "Ophiuroidea", "Ophiura sarsii", count=2)
    refined(project, "star-like", "Ophiura sarsii")
    tree, labels = client.export_labels(), project.labels()
    regrouping = b"label,parent,group: morphotype\nOphiura sarsii,,bush-like"
    for edit, count in (
        (lambda: client.change_label(sarsii, LabelChange(parent_id=project["Asteroidea"])), 2),
        (lambda: client.change_label(sarsii, LabelChange(parent_id=None), allow_loss=2), 3),
        (lambda: client.add_synonym(project["Holothuroidea"], "Ophiura sarsii", merge=True), 3),
        (lambda: client.import_labels(regrouping), 1),
        (lambda: client.add_taxon(21, sarsii), 3),
    ):
        with pytest.raises(LossError, match=f"take {count} annotations? out of all") as refusal:
            edit()
        assert refusal.value.annotations == count
        assert (client.export_labels(), project.labels()) == (tree, labels)

    # The import of a volume's file cannot ask, so it leaves our labels as they are.
    (note,) = client.import_file(project.volume, "tree", regrouping + b"\nnet,,").notes
    assert note.endswith("stay as they are: Ophiura sarsii")
    assert project.labels() == labels
    assert "net" in [label.name for label in client.labels()]
    client.import_labels(regrouping, allow_loss=1)
    assert project.labels() == labels[:2]


def test_the_command_line_asks_before_a_loss_and_states_kinds(project, server):
    def labels(*arguments):
        return run(
            "labels", *arguments, "--server", server.url, token=server.token, project=project.id
        )

    refined(project, "Ophiuroidea", "Ophiura sarsii")
    move = "change", "Ophiura sarsii", "--parent", "litter", "--kind", "Trace"
    refusal = labels(*move)
    assert refusal.returncode == 1
    assert "1 annotation out of all exports" in refusal.stderr
    assert project.labels() == [["Ophiura sarsii"]]
    assert labels(*move, "--yes").returncode == 0
    assert (project.labels(), project.client.label("Ophiura sarsii").kind) == ([], "trace")
    labels("kind", "artefact", "litter", "worm-like")
    assert {project.client.label(name).kind for name in ("litter", "worm-like")} == {"artefact"}


def test_kinds_are_inherited_and_go_through_tables_merges_and_archives(project, server):
    client = project.client

    def kinds(*names, of=client):
        return [of.label(name).kind for name in names]

    client.create_label(NewLabel(name="burrow", kind="trace"))
    client.import_labels(b"label,parent,aphia_id,kind\nburrow,,,\nNephrops burrow,burrow,107254,")
    assert kinds("Ophiura sarsii", "Nephrops burrow", "litter") == ["organism", "trace", None]
    with pytest.raises(InvalidInputError, match="line 2: kind is 'rock'"):
        client.import_labels(b"label,parent,kind\nboulder,,rock")
    with pytest.raises(ConflictError, match="does not have the kind"):
        client.create_label(NewLabel(name="burrow", kind="substrate"))

    client.import_labels(b"label,parent,kind\nrubbish,,Artifact")
    client.add_synonym(project["litter"], "rubbish", merge=True)
    client.state_kinds(KindsChange(kind="organism", label_ids=[project["star-like"]]))
    project.annotate("Asteroidea")
    project.annotate("Asteroidea", "Holothuroidea")
    to_traces = KindsChange(kind="trace", label_ids=[project["Asteroidea"]])
    with pytest.raises(LossError, match="1 annotation out of Darwin Core"):
        client.state_kinds(to_traces)
    client.state_kinds(to_traces, allow_loss=1)

    names, table = ("litter", "star-like", "Asteroidea", "Nephrops burrow"), client.export_labels()
    home, archive = restored(project, server)
    home.restore(archive)
    fresh = Client(server.url, server.token, client.create_project("Fresh").id)
    fresh.import_labels(table)
    for each in (client, home, fresh):
        assert kinds(*names, of=each) == ["artefact", "organism", "trace", "trace"]


def test_a_merge_keeps_the_place_and_separate_gives_everything_back(project, server):
    client, before = project.client, project.client.label("Ophiuroidea")
    bare, barer = client.label("serpent star"), client.label("snake star")
    refined(project, "Echinodermata", "Ophiuroidea")
    merged = client.add_synonym(bare.id, "Ophiuroidea", merge=True)
    assert (merged.parent_id, merged.aphia_id) == (project["Echinodermata"], 123084)
    assert project.labels() == [["serpent star"]]
    assert client.add_synonym(barer.id, "serpent star", merge=True).aphia_id == 123084

    home, archive = restored(project, server)
    assert client.separate(before.id) == before
    assert client.separate(bare.id) == bare
    assert client.label("snake star") == barer

    home.restore(archive)
    (synonym,) = (s for s in home.label("snake star").synonyms if s.name == "Ophiuroidea")
    separated = home.separate(synonym.id)
    assert (separated.aphia_id, separated.parent_id) == (123084, home.label("Echinodermata").id)
    assert home.label("snake star").aphia_id is None


def test_separate_leaves_a_label_its_own_aphia_id_and_takes_the_taxons(project, worms):
    client = project.client
    twin = client.change_label(project["serpent star"], LabelChange(aphia_id=123084))
    client.add_synonym(project["Ophiuroidea"], twin.name, merge=True)
    assert client.separate(twin.id).aphia_id == client.label("Ophiuroidea").aphia_id == 123084

    (taxon,) = client.add_taxon(17, project["white star"]).synonyms
    assert (client.separate(taxon.id).aphia_id, client.label("white star").aphia_id) == (17, None)


def test_a_change_that_rests_on_an_old_view_is_refused(project):
    client, litter = project.client, project["litter"]
    client.change_label(litter, LabelChange(name="debris"))
    with pytest.raises(ConflictError, match="changed the name of debris"):
        client.change_label(litter, LabelChange(name="junk", was=LabelFields(name="litter")))
    ranking = LabelChange(rank="type", was=LabelFields(rank=None))
    assert client.change_label(litter, ranking).name == "debris"
    client.add_synonym(project["Asteroidea"], "debris", merge=True)
    with pytest.raises(ConflictError, match="merged debris into Asteroidea"):
        client.change_label(litter, ranking)


@pytest.mark.parametrize("parent", ["fish", "Echinodermata"])
def test_a_name_with_a_separator_stays_whole_in_every_export_and_back(project, server, parent):
    client = project.client
    sized = client.create_label(NewLabel(name=SIZED, parent_id=project[parent]))
    client.create_label(NewLabel(name="crab > 10 cm", parent_id=project["crab"]))
    client.create_label(NewLabel(name="spotted", parent_id=sized.id))
    project.annotate(SIZED)
    project.annotate("spotted")
    table = client.export_labels()
    formats = "csv", "coco", "yolo", "ifdo", "biigle", "fathomnet"
    for name, data in {name: client.export(project.volume, name) for name in formats}.items():
        assert [mark.label for mark in files.parse(data).marks] == [SIZED, "spotted"]
        assert client.import_file(project.volume, name, data).added == 0
    assert project.exported("biigle-labels").labels[SIZED].lineage == (parent, SIZED)
    assert (client.export_labels(), project.labels()) == (table, [[SIZED], ["spotted"]])


def test_namesakes_keep_their_names_in_an_archive_and_lose_the_ancestors_in_exports(
    project, server, worms
):
    project.client.add_taxon(14)
    project.annotate(project.client.add_taxon(21).name)
    assert [mark.label for mark in project.exported("fathomnet").marks] == ["Ophiura"]
    tree = files.parse(project.client.export_labels()).labels
    assert tree["Plantae > Ophiura"].lineage == ("Plantae", "Ophiura")
    home, archive = restored(project, server)
    home.restore(archive)
    assert files.parse(home.export_labels()).labels == tree


def test_a_name_with_a_separator_is_pulled_and_pushed(project, biigle, monkeypatch):
    monkeypatch.setitem(stand_in.LABELS[1], "name", SIZED)
    monkeypatch.setitem(stand_in.LABELS[2], "name", "10 cm")
    client = project.client
    biigle.draw(71, "Point", [30, 40], 2)
    volume = pulled(client, biigle.connection())
    (annotation,) = client.annotations(volume.id)
    assert annotation.labels == [SIZED]
    circle = {"x": 200, "y": 100, "r": 9}
    new = verdict("accept", image_id=annotation.image_id, circle=circle, label_ids=[project[SIZED]])
    client.submit([new])
    pushed(client, volume, Push(connection=biigle.connection()))
    assert [each["labels"][0]["label_id"] for each in biigle.annotations] == [2, 2]
