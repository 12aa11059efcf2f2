"""Deleting labels and synonyms leaves every record readable, and every count right."""

import json

import pytest

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.ecology import AuditMark, MarkChange
from benthoscope.api.labels import LabelChange
from benthoscope.api.review import DescriptionChange
from benthoscope.api.triage import NewTriage
from benthoscope.errors import ConflictError, LossError, NotFoundError
from benthoscope.formats import files
from support.accounts import Person
from support.archives import archived
from support.projects import Project
from support.scenes.sparse_survey import SparseSurvey


@pytest.fixture
def project(server, image_files):
    return Project(server, next(iter(image_files.values())))


def tree(project):
    return {label.name: label for label in project.client.labels()}


def delete(project, label_id):
    told = project.client.label_deletion(label_id)
    project.client.delete_label(label_id, told.annotations)
    return told.consequences


def classes(project):
    coco = json.loads(project.client.export(project.volume, "coco"))
    return {category["id"]: category["name"] for category in coco["categories"]}


def test_annotations_and_children_go_to_the_parent_and_no_class_number_moves(project):
    client, doomed = project.client, project["Ophiuroidea"]
    coarse = project.annotate("Ophiuroidea")
    project.annotate("Ophiuroidea", "Asteroidea")
    project.annotate("Ophiura sarsii")
    numbers, before = classes(project), tree(project)
    with pytest.raises(LossError, match="2 annotations will become Echinodermata") as refusal:
        client.delete_label(doomed, 1)
    assert (refusal.value.annotations, tree(project)) == (2, before)

    assert delete(project, doomed)[1:] == [
        "These labels will move below Echinodermata: Ophiura sarsii, Gorgonocephalus",
        "Its synonyms will be deleted too: brittle star",
    ]
    after = tree(project)
    assert project.labels() == [
        ["Echinodermata"],
        ["Echinodermata", "Asteroidea"],
        ["Ophiura sarsii"],
    ]
    assert after["Ophiura sarsii"].parent_id == after["Echinodermata"].id
    assert after["Ophiura sarsii"].group_ids == [after["star-like"].id]
    assert after["Gorgonocephalus"].group_ids == [after["bush-like"].id]
    assert [v.label_ids for v in client.verdicts(coarse.id)] == [[after["Echinodermata"].id]]
    assert classes(project) == numbers
    assert project["Ophiuroidea"] != doomed
    assert classes(project) == numbers


def test_the_id_of_a_deleted_label_is_not_given_to_the_next(project):
    doomed = project["typo"]
    region = project.annotate("typo")
    assert delete(project, doomed) == ["1 annotation will lose typo"]
    assert project.labels() == [[]]
    assert project.client.region(region.id).own.label_ids == []
    assert project["next"] > doomed
    with pytest.raises(NotFoundError):
        project.client.delete_label(doomed)


def test_a_deleted_synonym_leaves_its_annotations_children_and_triages_to_its_label(project):
    client, typo = project.client, project["starfish"]
    child = client.create_label(NewLabel(name="sun star", parent_id=typo))
    project.annotate("starfish")
    triage = client.create_triage(project.volume, NewTriage(subject="images", label_ids=[typo]))
    assert "A triage asks" in client.label_deletion(typo).obstacle
    client.add_synonym(project["Asteroidea"], "starfish", merge=True)
    client.delete_label(typo)
    after = tree(project)
    assert [synonym.name for synonym in after["Asteroidea"].synonyms] == ["sea star"]
    assert after[child.name].parent_id == after["Asteroidea"].id
    assert files.parse(client.export(project.volume, "csv")).marks[0].label == "Asteroidea"
    assert client.get_triage(triage.id).choices[1].name == "Asteroidea"


def test_what_is_no_animal_never_becomes_one(project):
    client = project.client
    burrow = NewLabel(name="burrow", parent_id=project["Holothuroidea"], kind="trace")
    doomed, region = client.create_label(burrow).id, project.annotate("burrow")
    project.annotate("Asteroidea")
    client.import_file(project.volume, "Ann", b"filename,x,y,r,label\n", searched="all")
    audit = client.create_audit(project.volume, 1)
    unit = next(client.audit_units(audit.id))
    marks = [
        AuditMark(key="a", x=40, y=50, r=15, label_id=doomed),
        AuditMark(key="b", x=80, y=50, r=15, label_id=project["Asteroidea"]),
        AuditMark(key="c", x=300, y=200, r=15, label_id=doomed),
    ]
    client.change_marks(audit.id, unit.id, MarkChange(put=marks, is_done=True))
    with pytest.raises(ConflictError, match="counted among the animals"):
        delete(project, doomed)
    project.say(client, region)
    delete(project, doomed)
    assert [mark.key for mark in next(client.audit_units(audit.id)).marks] == ["b"]
    assert client.summary(project.volume).all.found == 1
    delete(project, project["Asteroidea"])
    (mark,) = next(client.audit_units(audit.id)).marks
    assert mark.label_id == project["Echinodermata"]


def test_children_keep_their_kind_and_members_outlast_their_group(project):
    client = project.client
    traces = client.create_label(NewLabel(name="traces", kind="trace"))
    client.create_label(NewLabel(name="trail", parent_id=traces.id))
    for name in ("traces", "Echinodermata", "star-like"):
        delete(project, project[name])
    after = tree(project)
    assert (after["trail"].kind, after["trail"].parent_id) == ("trace", None)
    assert (after["Asteroidea"].kind, after["Asteroidea"].group_ids) == ("organism", [])


def test_a_dispute_that_a_deletion_would_make_is_asked_about(project):
    colleague = Person(project.client, project.id, "annotator").client()
    region = project.annotate("Echinodermata", "litter")
    project.say(colleague, region, "Asteroidea", "litter")
    with pytest.raises(LossError, match="disagree on 1 annotation"):
        delete(project, project["Echinodermata"])
    assert project.client.region(region.id).status == "accepted"


def test_deleting_a_tag_or_a_tagged_label_changes_no_other_label(project):
    client = project.client
    only_tagged, relabelled = project.annotate("Asteroidea"), project.annotate("Asteroidea")
    project.say(client, only_tagged, "damaged")
    project.say(client, relabelled, "litter", "juvenile")
    for name in ("damaged", "juvenile"):
        client.change_label(project[name], LabelChange(kind="tag"), allow_loss=2)
    client.describe([DescriptionChange(region_id=relabelled.id, add_tag_names=["damaged"])])
    assert delete(project, project["damaged"]) == ["2 annotations will lose damaged"]
    delete(project, project["litter"])
    shown = [(each.labels, each.tags) for each in client.annotations(project.volume)]
    assert shown == [(["Asteroidea"], []), ([], ["juvenile"])]
    assert archived(client)


def test_a_search_for_a_deleted_label_does_not_pass_for_one_of_its_parent(server, tmp_path):
    dive = SparseSurvey(server, tmp_path / "dive")
    client, parent = dive.client, dive.client.label("echinoderm")
    doomed = client.create_label(NewLabel(name="urchin", parent_id=parent.id))
    job = dive.search()
    dive.accept(job, [0, 3])
    client.finish_review(job.id)
    assert dive.summary().labels[0].found_density
    assert "known to 1 model" in client.label_deletion(doomed.id).consequences[-1]
    client.delete_label(doomed.id, allow_loss=2)
    (row,) = dive.summary().labels
    assert (row.name, row.found, row.found_density) == ("echinoderm", 2, None)
    assert [each.label for each in client.detections(job.id)] == [None] * 3
