"""Signing in, roles, and the pages that manage them."""

import json
import uuid

import pytest
from playwright.sync_api import expect

from benthoscope.api.accounts import NewMember, UserChange
from benthoscope.api.client import Client
from benthoscope.errors import UnauthorizedError
from support.accounts import Person
from support.browsing import PASSWORD, middle, unique
from support.surveys import ingested, proposals, proposed, statuses

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def job(team, small_survey):
    """Shared, since proposing is the slow part."""
    return proposed(team.client, small_survey / "images")


def heading(page, name):
    return page.get_by_role("heading", name=name, exact=True)


def row(page, text):
    return page.get_by_role("listitem").filter(has_text=text)


def test_a_new_user_signs_in_makes_a_project_and_signs_out(app, team):
    ada = team.user("Ada")
    page = app.visit(team.link("/volumes/1"))
    app.sign_in(ada.name, "not her password")
    expect(page.get_by_text("The name or the password is wrong")).to_be_visible()
    app.sign_in(ada.name, PASSWORD)
    expect(page.get_by_text("project that you are not a member of")).to_be_visible()
    expect(heading(page, "You are in no project yet")).to_be_visible()

    team.client.set_member(team.project.id, NewMember(name=ada.name, role="viewer"))
    page.get_by_label("Name of a new project").fill("<b>Ridge</b>")
    app.press("Enter")
    expect(page.get_by_text("This project has no sources")).to_be_visible()
    other_tab = app.visit("/")
    expect(other_tab.get_by_label("Project and account")).to_contain_text("<b>Ridge</b>")
    assert other_tab.url.rstrip("#/") == page.url.rstrip("#/")

    key = page.evaluate("localStorage['benthoscope/authorization']")
    with other_tab.expect_response("**/sessions/current") as ended:
        app.choose_in_menu("Sign out")
    assert ended.value.ok
    expect(heading(other_tab, "Sign in to Benthoscope")).to_be_visible()
    expect(heading(page, "You have been signed out")).to_be_visible()
    assert key not in page.evaluate("Object.values(localStorage)")


def test_a_viewer_looks_and_cannot_answer(app, team, job):
    before, asked = statuses(team.client, job), []
    page = app.visit(team.link(f"/jobs/{job.id}/proposals"))
    page.on("request", lambda request: asked.append(request.url.rpartition("/")[2]))
    app.sign_in(team.user("Vera", "viewer").name, PASSWORD)
    app.shown_ids(page=1)
    app.tiles.nth(0).click()
    expect(page.get_by_text("A viewer cannot answer")).to_be_visible()
    app.press("ArrowRight", "Shift+ArrowRight", "Space", "x", "u", "0", "a", "z")
    expect(page.locator('.Grid_tile:not([aria-label^="unreviewed"])')).to_have_count(0)
    page.wait_for_timeout(300)  # an earlier Enter counts as a double tap
    app.press("Enter")
    app.shown_ids(page=2)

    app.press("ArrowRight", "i")
    circle = page.locator(".Ring_region.Ring_selected .Ring_line")
    x, y = middle(circle)
    app.drag((x, y), (x + 30, y))
    page.mouse.dblclick(x + 90, y)
    app.press("Space", "w", "ArrowLeft", "a", "x", "d")
    expect(page.get_by_text("Excluded in all images")).to_have_count(0)
    page.get_by_role("link", name="Benthoscope").click()
    expect(page.get_by_text("Only an admin of this project adds volumes")).to_be_visible()
    assert not {"verdicts", "queue", "folders"} & set(asked)
    assert statuses(team.client, job) == before


def test_verdicts_outlive_a_session_and_stay_their_authors(app, team, job):
    ann, bob = team.user("Ann", "annotator"), team.user("Bob", "annotator")
    page = app.visit(team.link(f"/jobs/{job.id}/proposals"))
    app.sign_in(ann.name, PASSWORD)
    ids = app.shown_ids(page=1)

    def end_her_session(route):
        team.client.change_user(ann.id, UserChange(password=PASSWORD))
        route.continue_()

    def answer_too_late(index):
        page.route("**/verdicts", end_her_session, times=1)
        app.tiles.nth(index).click()
        expect(page.get_by_text("keeps 1 unsent verdict")).to_be_visible()

    def authors(index):
        return [verdict.agent_id for verdict in team.client.verdicts(ids[index])]

    answer_too_late(0)
    app.press("Escape", "Escape")
    app.sign_in(ann.name, PASSWORD)
    app.saved()
    assert app.shown_ids(page=1) == ids
    assert authors(0) == [ann.id]

    answer_too_late(1)
    app.sign_in(bob.name, PASSWORD)
    expect(page.get_by_label("Project and account")).to_contain_text(bob.name)
    app.shown_ids(page=1)
    app.saved()
    assert authors(1) == []

    app.choose_in_menu("Sign out")
    app.sign_in(ann.name, PASSWORD)
    expect(heading(page, "Volumes")).to_be_visible()
    app.saved()
    assert authors(1) == [ann.id]


def test_what_an_earlier_version_stored_is_sent_as_the_owners(app, server, http, team, job):
    owner = http.post("/sign-in", headers={"Benthoscope-Project": str(team.project.id)}).json()
    region = proposals(team.client, job)[-1]
    verdict = {"key": uuid.uuid4().hex, "region_id": region.id, "decision": "reject"}
    entry = {"batch": {"job_id": job.id, "verdicts": [verdict]}}
    stored = {
        "benthoscope/token": server.token,
        f"benthoscope/{owner['project_key']}/outbox/{1:016}-abcdef": json.dumps(entry),
    }
    page = app.visit(team.link())
    expect(heading(page, "Sign in to Benthoscope")).to_be_visible()
    page.evaluate("stored => { Object.assign(localStorage, stored) }", stored)
    page.reload()
    app.saved()
    assert [each.agent_id for each in team.client.verdicts(region.id)] == [owner["agent"]["id"]]


def test_she_changes_her_password_and_makes_and_revokes_a_token(app, server, team):
    page = app.visit(team.link("/account"))
    app.sign_in(team.user("Tom", "annotator").name, PASSWORD)
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_label("New password").fill(PASSWORD[::-1])
    app.press("Enter")
    expect(page.get_by_text("Changed.")).to_be_visible()

    page.get_by_label("Name of a new token").fill("Nightly export")
    app.press("Enter")
    with Client(server.url, page.get_by_label("Your new token").input_value()) as script:
        assert [project.id for project in script.projects()] == [team.project.id]
        app.click("Copy")
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        app.click("Revoke")
        app.click("Revoke the token")
        expect(row(page, "Nightly export")).to_have_count(0)
        with pytest.raises(UnauthorizedError):
            list(script.projects())


def test_an_operator_adds_a_user_and_manages_members(app, team, small_survey):
    name, page = unique("Mia"), app.open("/users")
    page.get_by_label("Name of a new user").fill(name)
    page.get_by_label("First password").fill(PASSWORD)
    app.press("Enter")
    expect(row(page, name)).to_be_visible()

    app.choose_in_menu("All projects")
    row(page, team.project.name).get_by_role("link", name="Members and settings").click()
    page.get_by_label("Sources, one a line").fill(f"{small_survey}\n")
    app.click("Save the sources")
    expect(page.get_by_text("✓ Saved")).to_be_visible()
    expect(page.get_by_label("Sources, one a line")).to_have_value(str(small_survey))
    page.get_by_label("User name of a new member").fill(name)
    app.press("Enter")
    expect(page.get_by_label(f"Role of {name}")).to_have_value("annotator")
    expect(page.get_by_label("User name of a new member")).to_be_empty()
    with page.expect_response("**/members"):
        page.get_by_label(f"Role of {name}").select_option("viewer")
    page.get_by_label("User name of a new member").fill(name)
    app.press("Enter")
    expect(page.get_by_text("is a member already, and keeps the role viewer")).to_be_visible()
    assert team.roles()[name] == "viewer"
    row(page, name).get_by_role("button", name="Remove").click()
    app.click("Remove the member")
    expect(row(page, name)).to_have_count(0)
    assert name not in team.roles()

    app.click("Leave")
    app.click("Leave the project")
    expect(page.get_by_role("dialog")).to_contain_text("A project needs an admin")


def test_an_operator_is_told_that_a_new_password_revokes_tokens(app, team):
    person = Person(team.client, team.project.id, "viewer")
    person.token()
    page = app.open("/users")
    row(page, person.name).get_by_role("button", name="Set a password").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"API tokens of {person.name} are revoked")
    page.get_by_label("New password").fill(PASSWORD)
    app.click("Set it")
    expect(row(page, person.name)).to_contain_text("Revoked 1 API token: tests")


def test_an_admin_deletes_a_volume_after_a_warning(app, team, small_survey):
    volume = ingested(team.client, small_survey / "images")
    page = app.visit(team.link(f"/volumes/{volume.id}"))
    app.sign_in(team.user("Adam", "admin").name, PASSWORD)
    app.click("Delete")
    expect(page.get_by_role("dialog")).to_contain_text(f"read in place ({volume.folder})")
    app.press("Enter")  # Cancel has the focus
    expect(page.get_by_role("dialog")).to_have_count(0)
    app.click("Delete")
    app.click("Delete the volume")
    expect(heading(page, "Volumes")).to_be_visible()
    assert volume.id not in [each.id for each in team.client.volumes()]
