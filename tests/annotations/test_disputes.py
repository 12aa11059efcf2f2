"""Who said what on a region, and how an admin settles a dispute."""

import io

import pytest

from benthoscope.api.client import Client
from benthoscope.errors import ForbiddenError
from support.accounts import Person
from support.projects import Project
from support.surveys import verdict

STAR, CUCUMBER, SARSII = "Asteroidea", "Holothuroidea", "Ophiura sarsii"


@pytest.fixture
def project(server, image_files):
    return Project(server, next(iter(image_files.values())))


@pytest.fixture
def ann(project):
    return Person(project.client, project.id, "annotator")


def annotated_by(project, client, name):
    region = project.annotate()
    project.say(project.client, region, decision="clear")
    project.say(client, region, name)
    return region


def answer(project, person, region, name, **batch):
    new = verdict("accept", region, label_ids=[project[name]]).model_dump(mode="json")
    return person.http.post("/verdicts", json={"verdicts": [new], **batch})


def test_a_colleagues_correction_says_that_it_made_a_dispute_and_with_whom(project, ann):
    bo = Person(project.client, project.id, "annotator")
    region = annotated_by(project, ann.client(), STAR)

    refusal = answer(project, bo, region, CUCUMBER, allow_loss=0)
    assert (refusal.status_code, refusal.json()["error"]["annotations"]) == (409, 1)
    assert project.labels() == [[STAR]]

    (outcome,) = answer(project, bo, region, CUCUMBER).json()["outcomes"]
    assert (outcome["status"], outcome["took_effect"], project.labels()) == ("disputed", False, [])
    said = [(each.name, each.label_ids) for each in project.client.region(region.id).opinions]
    assert said == [(ann.name, [project[STAR]]), (bo.name, [project[CUCUMBER]])]
    assert project.exported().marks == []
    assert project.notes[0].startswith("Left out 1 disputed region.")
    with pytest.raises(ForbiddenError, match="admin"):
        project.say(bo.client(), region, CUCUMBER, overrule=True)

    (outcome,) = answer(project, bo, region, "Echinodermata").json()["outcomes"]
    assert (outcome["label_ids"], outcome["took_effect"]) == ([project[STAR]], False)
    (outcome,) = answer(project, bo, region, STAR).json()["outcomes"]
    assert (outcome["took_effect"], project.labels()) == (True, [[STAR]])


def test_an_admins_correction_holds_after_the_colleague_has_left_and_in_an_archive(
    project, ann, server
):
    admin, hers = project.client, ann.client()
    relabelled, rejected = (annotated_by(project, hers, STAR) for _ in range(2))
    admin.remove_member(project.id, admin.region(rejected.id).opinions[0].agent_id)
    project.say(admin, relabelled, CUCUMBER)
    project.say(admin, rejected)
    assert [(m.label, m.author == ann.name) for m in project.exported().marks] == [
        (CUCUMBER, False)
    ]
    assert admin.region(rejected.id).status == "rejected"
    opinions = admin.region(relabelled.id).opinions
    assert [(each.counts, each.overrules) for each in opinions] == [(False, False), (True, True)]

    archive = io.BytesIO()
    admin.archive_to(archive)
    admin.delete_volume(project.volume)
    with Client(server.url, server.token, admin.create_project("Home").id) as home:
        (volume,) = home.restore(archive.getvalue()).volume_ids
        (annotation,) = home.annotations(volume)
        assert annotation.labels == [CUCUMBER]
        home.submit([verdict("clear", region_id=annotation.region_id)])
        assert [each.labels for each in home.annotations(volume)] == [[STAR]]


def test_an_admin_replaces_a_finer_label_only_when_she_asks_for_that(project, ann):
    region = annotated_by(project, ann.client(), SARSII)
    project.say(project.client, region, "Ophiuroidea")
    assert project.labels() == [[SARSII]]
    project.say(project.client, region, "Ophiuroidea", overrule=True)
    project.say(project.client, region, "Ophiuroidea", circle={"x": 41, "y": 50, "r": 15})
    assert project.labels() == [["Ophiuroidea"]]


def test_an_admin_can_leave_a_dispute_open_and_settle_it_by_repeating_herself(project, ann):
    region = annotated_by(project, ann.client(), STAR)
    project.say(project.client, region, CUCUMBER, overrule=False)
    assert project.client.region(region.id).status == "disputed"
    project.say(project.client, region, CUCUMBER)
    assert project.labels() == [[CUCUMBER]]


def test_the_owner_of_a_laptop_corrects_a_program_a_model_and_an_import(project, server):
    with Client(server.url, server.token, project.id) as program:
        program.act_as("a sorter")
        region = annotated_by(project, program, STAR)
        rows = f"a.jpg,200,150,9,{STAR},A net,model\na.jpg,250,150,9,{STAR},A. Diver,person"
        file = f"filename,x,y,r,label,author,author_kind\n{rows}".encode()
        project.client.import_file(project.volume, "theirs", file)
        for each in list(project.client.annotations(project.volume)):
            project.say(project.client, project.client.region(each.region_id), CUCUMBER)
        assert project.labels() == [[CUCUMBER]] * 3

        project.say(program, region, SARSII)
        project.client.import_file(project.volume, "theirs", file)
        assert project.labels() == [[CUCUMBER]] * 3
        with pytest.raises(ForbiddenError, match="Only a person"):
            project.say(program, region, SARSII, overrule=True)


def test_a_models_file_takes_no_annotation_out_of_the_exports(project):
    region = project.annotate(STAR)
    row = f"a.jpg,{region.x},{region.y},{region.r},{CUCUMBER},A net,model"
    file = f"filename,x,y,r,label,author,author_kind\n{row}".encode()
    imported = project.client.import_file(project.volume, "theirs", file)
    assert project.labels() == [[STAR]]
    assert any("1 annotation" in note and "disagree" in note for note in imported.notes)
