import io
import json

import pytest

from benthoscope.api.accounts import NewMember
from benthoscope.api.catalogue import NewLabel
from benthoscope.api.client import Client
from benthoscope.api.labels import LabelChange
from benthoscope.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    LossError,
    NotFoundError,
    RemoteError,
)
from benthoscope.formats import files
from benthoscope.formats.marks import Tag
from support.accounts import Person
from support.processes import run, succeed
from support.projects import Project
from support.scenes.trees import TREE
from support.surveys import verdict


@pytest.fixture
def project(server, image_files):
    return Project(server, next(iter(image_files.values())))


def test_a_merge_loses_no_verdict_and_can_be_undone(project):
    client, basket, sarsii = project.client, project["Gorgonocephalus"], project["Ophiura sarsii"]
    alone, disputed = project.annotate("Gorgonocephalus"), project.annotate("Gorgonocephalus")
    project.annotate("Gorgonocephalus", "Ophiura sarsii")
    Person(client, project.id, "annotator").client().submit(
        [verdict("accept", disputed, label_ids=[sarsii])]
    )
    before, history = project.labels(), list(client.verdicts(alone.id))
    assert client.region(disputed.id).status == "disputed"

    with pytest.raises(ConflictError, match="Merge the two"):
        client.add_synonym(sarsii, "gorgonocephalus")
    client.add_synonym(sarsii, "gorgonocephalus", merge=True)
    assert project.labels() == [["Ophiura sarsii"]] * 3
    assert client.region(alone.id).own.label_ids == [project["Gorgonocephalus"]] == [sarsii]
    assert list(client.verdicts(alone.id)) == history
    # An open tab still has the old id.
    client.submit([verdict("accept", alone, label_ids=[basket])])
    assert client.region(alone.id).label_ids == [sarsii]

    with pytest.raises(LossError, match="take 1 annotation out of all exports"):
        client.separate(basket)
    assert client.separate(basket, allow_loss=1).parent_id == project["Ophiuroidea"]
    assert project.labels() == before
    assert client.region(disputed.id).status == "disputed"


def test_a_move_changes_what_agrees_and_a_cycle_is_refused(project):
    client, region = project.client, project.annotate("Ophiuroidea")
    finer = verdict("accept", region, label_ids=[project["Ophiura sarsii"]])
    Person(client, project.id, "annotator").client().submit([finer])
    for parent, status in (("Asteroidea", "disputed"), ("Gorgonocephalus", "accepted")):
        move = LabelChange(parent_id=project[parent])
        client.change_label(project["Ophiura sarsii"], move, allow_loss=1)
        assert client.region(region.id).status == status
    assert project.labels() == [["Ophiura sarsii"]]

    tree = client.export_labels()
    for wrong in (
        lambda: client.change_label(
            project["Echinodermata"], LabelChange(parent_id=project["Gorgonocephalus"])
        ),
        lambda: client.change_label(project["litter"], LabelChange(parent_id=project["litter"])),
        lambda: client.add_synonym(project["Gorgonocephalus"], "Echinodermata", merge=True),
    ):
        with pytest.raises(InvalidInputError, match="cycle"):
            wrong()
    with pytest.raises(InvalidInputError, match="one group of each"):
        client.change_label(
            project["litter"], LabelChange(group_ids=[project["star-like"], project["bush-like"]])
        )
    with pytest.raises(NotFoundError, match="no label 999999"):
        client.change_label(project["litter"], LabelChange(parent_id=999_999))
    assert client.export_labels() == tree


def test_merges_are_undone_one_at_a_time(project):
    client, star, litter = project.client, project["Asteroidea"], project["litter"]
    project.annotate("litter")
    both = project.annotate("Asteroidea")
    finer = verdict("accept", both, label_ids=[project["Ophiura sarsii"]])
    Person(client, project.id, "annotator").client().submit([finer])
    client.add_synonym(star, "litter", merge=True)
    client.add_synonym(project["Ophiuroidea"], "Asteroidea", merge=True)
    assert project.labels() == [["Ophiuroidea"], ["Ophiura sarsii"]]
    with pytest.raises(ConflictError, match="the other way round"):
        client.change_label(project["Ophiuroidea"], LabelChange(name="litter"))
    client.separate(star, allow_loss=1)
    assert (project.labels(), client.region(both.id).status) == ([["Asteroidea"]], "disputed")
    client.separate(litter)
    assert project.labels() == [["litter"]]


def test_a_bare_label_gains_what_is_merged_into_it(project):
    merged = project.client.add_synonym(project["serpent star"], "Ophiuroidea", merge=True)
    assert (merged.rank, merged.aphia_id, merged.group_ids) == (
        "class",
        123084,
        [project["star-like"]],
    )


def test_a_report_means_the_same_labels_after_they_have_moved(project):
    client = project.client
    report = (
        b"filename,label_name,label_hierarchy,shape_name,points\n"
        b'a.jpg,Asteroidea,Echinodermata > Asteroidea,Point,"[9,9]"\n'
        b'a.jpg,Gorgonocephalus,Echinodermata > Ophiuroidea > Gorgonocephalus,Point,"[99,9]"'
    )
    client.import_file(project.volume, "report", report)
    client.change_label(project["Echinodermata"], LabelChange(name="echinoderms"))
    client.change_label(project["Asteroidea"], LabelChange(parent_id=None))
    tree = client.export_labels()
    assert client.import_file(project.volume, "report", report).added == 0
    assert (client.export_labels(), project.labels()) == (
        tree,
        [["Asteroidea"], ["Gorgonocephalus"]],
    )


def test_a_renamed_label_answers_to_both_names(project):
    label = project["Asteroidea"]
    for name, synonyms in (("Sea star", ["Asteroidea"]), ("starfish", ["Asteroidea", "Sea star"])):
        renamed = project.client.change_label(label, LabelChange(name=name))
        assert (renamed.name, [s.name for s in renamed.synonyms]) == (name, synonyms)
    imported = project.client.import_file(
        project.volume, "f", b"filename,x,y,r,label\na.jpg,9,9,9,ASTEROIDEA"
    )
    assert (imported.added, project.labels()) == (1, [["starfish"]])


def test_exports_and_counts_at_a_level(project, http):
    for names in (["Ophiura sarsii", "Gorgonocephalus"], ["Asteroidea"], ["litter"], []):
        project.annotate(*names)
    for level, expected in (
        ("object", ["object"] * 4),
        ("morphotype", ["star-like", "bush-like", "star-like", "litter", ""]),
        ("CLASS", ["Ophiuroidea", "Asteroidea", "litter", ""]),
    ):
        assert [mark.label for mark in project.exported(level=level).marks] == expected
    assert project.notes == ["For want of a class, these labels are used: litter"]
    with pytest.raises(InvalidInputError, match="no level tribe"):
        project.exported(level="tribe")

    http.headers["Benthoscope-Project"] = str(project.id)
    tally = http.get(f"/volumes/{project.volume}/tally?level=phylum").json()["labels"]
    counts = {count["label_id"]: count["count"] for count in tally}
    assert counts == {project["Echinodermata"]: 2, project["litter"]: 1, None: 1}
    listed = f"/volumes/{project.volume}/regions?label_id={project['star-like']}&finer="
    assert [len(http.get(listed + finer).json()["items"]) for finer in ("true", "false")] == [2, 0]
    assert len(http.get(f"/volumes/{project.volume}/regions?unlabelled=true").json()["items"]) == 1


def test_a_novice_labels_coarsely_and_an_expert_refines(project):
    client, region, novice = project.client, project.annotate(), Person(project.client)
    client.set_member(project.id, NewMember(name=novice.name, role="annotator", level="Class"))
    client.set_member(project.id, NewMember(name=novice.name, role="annotator"))
    hers = novice.client()
    with pytest.raises(ForbiddenError, match=r"level class\. Ophiura sarsii is finer"):
        hers.submit([verdict("accept", region, label_ids=[project["Ophiura sarsii"]])])
    with pytest.raises(ForbiddenError):
        hers.create_label(NewLabel(name="Ophiura albida"))
    hers.submit([verdict("accept", region, label_ids=[project["Ophiuroidea"]])])
    client.submit([verdict("accept", region, label_ids=[project["Ophiura sarsii"]])])
    assert project.labels() == [["Ophiura sarsii"]]
    # Each is credited with no more than she said.
    for level, credited in ((None, False), ("class", True)):
        assert (novice.name in [m.author for m in project.exported(level=level).marks]) == credited


def test_labels_of_whole_images_go_in_and_out(project, http):
    table = b"filename,label,author\nA.JPG,sea star; litter,A classifier (model)"
    for _ in range(2):
        assert project.client.import_file(project.volume, "tags", table).image_labels == 2
    http.headers["Benthoscope-Project"] = str(project.id)
    http.delete(f"/images/{project.image}/labels/{project['litter']}").raise_for_status()
    for file_format in ("ifdo", "image-labels"):
        tags = project.exported(file_format, "phylum").images["a.jpg"].tags
        assert tags == (Tag("Echinodermata", "A classifier (model)"),)
    assert not project.exported("coco").marks
    assert "Left out 1 labels of whole images" in project.notes[0]


def test_an_archive_keeps_the_tree_and_its_merges(project, server, image_files):
    project.annotate("Gorgonocephalus")
    basket = project["Gorgonocephalus"]
    project.client.add_synonym(project["Asteroidea"], "Gorgonocephalus", merge=True)
    project.client.import_file(project.volume, "tags", b"filename,label\na.jpg,litter")
    archive = io.BytesIO()
    project.client.archive_to(archive)
    project.client.delete_volume(project.volume)
    with Client(server.url, server.token, project.client.create_project("Home").id) as home:
        (volume,) = home.restore(archive.getvalue()).volume_ids
        assert (
            files.parse(home.export_labels()).labels
            == files.parse(project.client.export_labels()).labels
        )
        assert next(home.image_labels(volume)).label_ids == [home.label("litter").id]
        assert next(home.annotations(volume)).labels == ["Asteroidea"]
        (merged,) = (s for s in home.label("Asteroidea").synonyms if s.name == "Gorgonocephalus")
        assert home.separate(merged.id).id != basket
        assert next(home.annotations(volume)).labels == ["Gorgonocephalus"]


def test_an_imported_tree_changes_nothing_that_is_set(project):
    table = (
        b"label,parent,rank,synonyms\nlitter,,,Asteroidea\nOphiuroidea,litter,genus,\nnet,litter,,"
    )
    (note,) = project.client.import_labels(table).notes
    assert note.endswith("stay as they are: Ophiuroidea, Asteroidea")
    assert project.client.label("Ophiuroidea").parent_id == project["Echinodermata"]
    assert project.client.label("net").parent_id == project["litter"]


def test_worms_gives_the_accepted_taxon_with_its_ancestors(client, server, worms):
    with Client(server.url, server.token, client.create_project("WoRMS").id) as own:
        (found,) = own.search_worms("ophioglypha s")
        assert (found.status, found.valid_name) == ("unaccepted", "Ophiura sarsii")
        assert own.search_worms("../no such?") == []
        assert worms.requests[-1].path == "/rest/AphiaRecordsByName/../no such?"
        species = own.add_taxon(found.aphia_id)
        assert (species.name, species.rank, species.aphia_id) == ("Ophiura sarsii", "species", 15)
        assert own.add_taxon(15) == species == own.label("Ophioglypha sarsii")

        white = own.add_taxon(17, own.label("white brittle star").id)
        assert (white.parent_id, own.label("Ophiura albida")) == (species.parent_id, white)
        assert own.add_taxon(21).name == "Plantae > Ophiura"
        assert files.parse(own.export_labels()).labels["Ophiura sarsii"].lineage == (
            *(
                "Animalia",
                "Echinodermata",
                "Ophiuroidea",
                "Ophiuridae",
                "Ophiura",
                "Ophiura sarsii",
            ),
        )
        with pytest.raises(NotFoundError, match="no taxon 99"):
            own.add_taxon(99)
        worms.faults["GET"] += [503] * 4
        with pytest.raises(RemoteError, match="can be added and edited without it"):
            own.add_taxon(14)


def test_the_labels_commands(project, server):
    def labels(*arguments, command=succeed):
        return command(
            "labels", *arguments, "--server", server.url, token=server.token, project=project.id
        )

    labels("change", "litter", "--parent", "brittle star", "--group", "worm-like")
    labels("merge", "Gorgonocephalus", "litter")
    assert (
        "litter\tOphiuroidea\tgenus\t\tworm-like\tGorgonocephalus\torganism\n"
        in labels("list").stdout
    )
    assert "There is no label squid" in labels("change", "squid", "--rank", "x", command=run).stderr


def test_evaluate_judges_labels_at_a_level(tmp_path):
    rows = "filename,x,y,r,label\na.jpg,20,20,10,{}\na.jpg,90,20,10,litter\n"
    for name, text in (
        ("tree", TREE),
        ("true", rows.format("sea star")),
        ("found", rows.format("Ophiura sarsii")),
    ):
        (tmp_path / name).write_text(text)
    command = (
        "evaluate",
        tmp_path / "found",
        "--truth",
        tmp_path / "true",
        "--labels",
        tmp_path / "tree",
    )
    for level, accuracy in (("class", 0.5), ("morphotype", 1)):
        assert json.loads(succeed(*command, "--level", level).stdout)["label_accuracy"] == accuracy
