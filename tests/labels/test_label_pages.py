"""The page of the label tree."""

import pytest
from playwright.sync_api import expect

from support.browsing import PASSWORD, choose_file
from support.pointing import open_image
from support.projects import Project

pytestmark = pytest.mark.browser


def labels_of(team):
    return {label.name: label for label in team.client.labels()}


def row(page, name):
    return page.get_by_role("treeitem", name=name, exact=True)


def answer(app, hotkey, fields):
    """Fills in the dialog that the key opens."""
    app.press("Escape", hotkey)
    for name, text in fields.items():
        app.page.get_by_role("dialog").get_by_label(name).fill(text)
    app.press("Enter")


def test_a_tree_is_imported_edited_merged_and_downloaded(app, team, tmp_path):
    (tmp_path / "tree.csv").write_text("label,parent,rank\nPorifera,,phylum\n<b>sponge,,\n")
    page = app.open("/labels", team)
    choose_file(page, "Import a table", tmp_path / "tree.csv")
    row(page, "Porifera").click()
    answer(app, "a", {"Name": "glass sponge", "Rank": "Class"})
    expect(row(page, "glass sponge")).to_have_attribute("aria-level", "2")
    answer(app, "g", {"Name": "erect", "Grouping": "morphotype"})
    expect(row(page, "erect")).to_have_attribute("aria-selected", "true")

    row(page, "Porifera").click()
    page.get_by_label("Below").fill("glass sponge")
    app.press("Enter")
    expect(page.get_by_text("that is a cycle")).to_be_visible()
    page.get_by_label("Below").fill("")
    page.get_by_label("Group of morphotype").select_option("erect")
    app.click("Save")
    expect(row(page, "glass sponge")).to_contain_text("erect")

    row(page, "glass sponge").click()
    app.press("Enter")
    page.keyboard.type("Hexactinellida\n")
    expect(row(page, "Hexactinellida")).to_contain_text("glass sponge")
    before = labels_of(team)
    row(page, "<b>sponge").click()
    answer(app, "m", {"The label that stays": "Porifera"})
    expect(row(page, "Porifera")).to_contain_text("<b>sponge")
    assert "<b>sponge" not in labels_of(team)
    app.click("Separate <b>sponge")
    expect(row(page, "<b>sponge")).to_be_visible()
    assert labels_of(team) == before

    page.get_by_role("searchbox").fill("GLASS")
    expect(page.get_by_role("treeitem")).to_contain_text(["Porifera", "Hexactinellida"])
    expect(page.get_by_role("treeitem")).to_have_count(2)
    with page.expect_download() as download:
        app.click("Download the table")
    assert "Hexactinellida,Porifera,class,,glass sponge" in download.value.path().read_text()


def test_a_label_in_use_becomes_a_tag_only_after_a_question(app, server, image_files):
    project = Project(server, image_files[min(image_files)])
    project.annotate("Asteroidea")
    page = open_image(app, server, project)
    page.get_by_role("link", name="Annotations", exact=True).click()
    page.get_by_role("link", name="Catalogue of the labels").click()
    expect(page.get_by_role("heading", name="Catalogue")).to_be_visible()
    page.get_by_role("banner").get_by_role("link", name="Labels").click()
    row(page, "Asteroidea").click()
    page.locator('select[name="kind"]').select_option("tag")
    app.click("Save")
    expect(page.get_by_role("dialog")).to_contain_text("Asteroidea is on 1 annotation.")
    assert project.labels() == [["Asteroidea"]]
    app.click("Change the kind")
    # It was an organism, so its annotation leaves Darwin Core too.
    app.click("Go on")
    expect(page.get_by_role("main").get_by_text("Saved")).to_be_visible()
    assert project.labels() == [[]]


def test_taxa_come_from_worms(app, team):
    own = team.client.label("white brittle star")
    page = app.open("/labels", team)
    expect(row(page, own.name)).to_be_visible()
    answer(app, "w", {"scientific name": "Nessiteras"})
    expect(page.get_by_text("WoRMS knows no name")).to_be_visible()
    answer(app, "w", {"scientific name": "Ophioglypha"})
    expect(page.get_by_text("accepted as Ophiura sarsii")).to_be_visible()
    app.click("Add")
    expect(row(page, "Ophiura sarsii")).to_contain_text("species15Ophioglypha sarsii")
    expect(page.get_by_role("dialog")).to_be_hidden()

    row(page, own.name).click()
    answer(app, "w", {"scientific name": "Ophiura alb"})
    app.click(f"Tie to {own.name}")
    expect(page.get_by_role("dialog")).to_be_hidden()
    labels = labels_of(team)
    (tied,) = (label for label in labels.values() if label.id == own.id)
    assert (tied.aphia_id, tied.parent_id) == (17, labels["Ophiura"].id)


def test_a_viewer_only_reads_the_tree(app, team):
    team.client.add_synonym(team.client.label("sea pen").id, "Pennatulacea")
    page = app.visit(team.link("/labels"))
    app.sign_in(team.user("Vi", "viewer").name, PASSWORD)
    row(page, "sea pen").click()
    expect(page.get_by_role("complementary")).to_contain_text("Pennatulacea")
    expect(page.get_by_role("main").get_by_role("button")).to_have_text(
        ["Download the table", "LSearch", "FFold all"]
    )
