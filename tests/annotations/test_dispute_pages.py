"""Correcting a colleague, settling disputes, and label edits that would make some."""

import pytest
from playwright.sync_api import expect

from benthoscope.api.labels import LabelChange
from support.accounts import PASSWORD, Person
from support.projects import Project

pytestmark = pytest.mark.browser

STAR, CUCUMBER = "Asteroidea", "Holothuroidea"


@pytest.fixture
def project(server, image_files):
    return Project(server, next(iter(image_files.values())))


@pytest.fixture
def ann(project):
    return Person(project.client, project.id, "annotator")


def as_owner(app, server, project, path):
    return app.visit(f"/?token={server.token}&project={project.id}#{path}")


def annotated_by(project, person, name):
    region = project.annotate()
    project.say(project.client, region, decision="clear")
    project.say(person.client(), region, name)
    return region


def test_an_annotator_is_asked_before_a_dispute_and_sees_who_disagrees(app, project, ann):
    hers, unlabelled = annotated_by(project, ann, STAR), project.annotate()
    page = app.visit(f"/?project={project.id}#/volumes/{project.volume}/annotations")
    app.sign_in(Person(project.client, project.id, "annotator").name, PASSWORD)
    app.shown_ids(page=1)
    app.pick_label(CUCUMBER)
    app.point_at(hers.id).click()
    question = page.get_by_role("dialog")
    expect(question).to_contain_text(f"({ann.name}: {STAR}). It would take 1 annotation out")
    app.click("Cancel")
    app.saved()
    assert project.labels() == [[STAR], []]

    # This tab cannot know of a label that came after the page.
    project.say(ann.client(), unlabelled, STAR)
    app.point_at(unlabelled.id).click()
    warning = page.get_by_role("alert").filter(has_text="did not take effect")
    expect(warning).to_contain_text(f"disputed, and is left out of the exports. {ann.name}: {STAR}")
    expect(app.saving).to_have_text("⚠ 1 had no effect")
    expect(app.point_at(unlabelled.id).locator(".Grid_mark")).to_have_text("!")
    app.press("z")
    app.saved()
    assert project.labels() == [[STAR], [STAR]]

    app.point_at(hers.id).click()
    app.click("Dispute")
    expect(page.get_by_role("link", name="1 disputed")).to_be_visible()
    said = page.get_by_label("Who said what").get_by_role("listitem")
    app.point_at(hers.id)
    page.keyboard.down("v")
    expect(said).to_have_text([f"{ann.name}: {STAR}", f"You: {CUCUMBER}"])
    page.keyboard.up("v")
    app.press("i")
    expect(page.get_by_role("heading", name="a.jpg")).to_be_visible()
    expect(said).to_have_text([f"{ann.name}: {STAR}", f"You: {CUCUMBER}"])


def test_an_admin_corrects_settles_and_undoes(app, server, project, ann):
    admin = project.client
    wrong, fine = annotated_by(project, ann, STAR), annotated_by(project, ann, "Ophiura sarsii")
    disputed = [project.annotate(CUCUMBER) for _ in range(2)]
    for region in disputed:
        project.say(ann.client(), region, STAR)
    page = as_owner(app, server, project, f"/volumes/{project.volume}/annotations")
    app.shown_ids(page=1)
    app.pick_label("Ophiuroidea")
    app.point_at(wrong.id).click()
    expect(page.get_by_text(f"overruled others on 1 region ({ann.name}: {STAR})")).to_be_visible()
    app.point_at(fine.id).click()
    expect(page.get_by_text("A finer label counts instead")).to_be_visible()
    app.click("Overrule")
    app.saved()
    assert project.labels() == [["Ophiuroidea"]] * 2

    page.get_by_role("link", name="2 disputed").click()
    first = page.locator(f'article[data-region="{disputed[0].id}"]')
    first.get_by_role("button", name=f"Settle: {STAR}").click()
    app.saved()
    assert admin.region(disputed[0].id).label_ids == [project[STAR]]
    # Her earlier answer comes back, and is no ruling although it is now the latest.
    app.press("z")
    app.saved()
    assert admin.region(disputed[0].id).status == "disputed"
    app.click("Settle 2 as you had answered")
    app.saved()
    assert project.labels()[2:] == [[CUCUMBER]] * 2
    expect(page.get_by_role("link", name="disputed")).to_be_hidden()


def test_the_label_form_asks_before_a_loss_and_undoes_no_colleagues_change(
    app, server, project, ann
):
    admin = project.client
    project.say(ann.client(), project.annotate("Ophiuroidea"), "Ophiura sarsii")
    admin.label("burrow")
    page = as_owner(app, server, project, "/labels")
    page.get_by_role("treeitem", name="Ophiura sarsii").click()
    page.get_by_label("Below").fill(STAR)
    for choice, labels in (("Cancel", [["Ophiura sarsii"]]), ("Go on", [])):
        app.click("Save")
        expect(page.get_by_role("dialog")).to_contain_text("take 1 annotation out of all exports")
        app.click(choice)
        expect(
            page.get_by_text("✓ Saved" if choice == "Go on" else "called it off")
        ).to_be_visible()
        assert project.labels() == labels

    page.get_by_role("treeitem", name="litter").click()
    admin.change_label(project["litter"], LabelChange(name="debris"))
    page.get_by_role("combobox", name="Kind").select_option("artefact")
    app.click("Save")
    expect(page.get_by_role("treeitem", name="debris")).to_contain_text("artefact")

    app.click("State the kind of 4 labels")
    page.get_by_role("checkbox", name="burrow").check()
    app.click("trace")
    expect(page.get_by_role("checkbox", name="burrow")).to_be_hidden()
    page.get_by_label("All of them").check()
    app.click("organism")
    expect(page.get_by_role("dialog")).to_be_hidden()
    kinds = [admin.label(name).kind for name in ("debris", "burrow", "star-like")]
    assert kinds == ["artefact", "trace", "organism"]
