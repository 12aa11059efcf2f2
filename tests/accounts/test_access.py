"""Nobody gets into another's data."""

import io
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benthoscope.api.accounts import NewMember, NewUser, ProjectChange, UserChange
from benthoscope.api.client import Client
from benthoscope.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    UnauthorizedError,
)
from support.accounts import PASSWORD, Person, founder, http_client
from support.processes import run, succeed
from support.surveys import verdict
from support.walk import model_archive, walk


def test_every_route_checks_membership_and_role(server, small_survey, image_files):
    walk(server.url, server.token, small_survey / "images", image_files)


def test_a_session_needs_both_its_cookie_and_its_header(server, client):
    person = Person(client)
    assert person.http.post("/sign-in").json()["agent"]["name"] == person.name
    assert person.http.post("/sign-in").json()["token"] is None
    key, cookie = person.http.headers["Authorization"], person.http.cookies["benthoscope_session"]
    for headers in (
        {
            "Cookie": f"benthoscope_session={cookie}"
        },  # all that another site can make a browser send
        {"Authorization": key},
        {"Authorization": f"Bearer {cookie}{key.split()[1]}"},
    ):
        assert http_client(server.url, **headers).get("/projects").status_code == 401
    person.http.delete("/sessions/current").raise_for_status()
    again = http_client(server.url, Authorization=key, Cookie=f"benthoscope_session={cookie}")
    assert again.get("/projects").status_code == 401


def test_the_cookie_is_hidden_from_scripts_and_other_sites(server, client):
    fields = {"name": Person(client).name.upper(), "password": PASSWORD}
    browser = http_client(server.url, Origin="https://benthoscope.example")
    reply = browser.post("/sessions", json=fields)
    assert {"HttpOnly", "SameSite=strict", "Secure"} <= set(reply.headers["set-cookie"].split("; "))
    assert "access-control-allow-origin" not in reply.headers
    as_a_form = {"content": reply.request.content, "headers": {"Content-Type": "text/plain"}}
    assert browser.post("/sessions", **as_a_form).status_code == 422


def test_guessing_is_limited_even_all_at_once_and_spares_other_addresses(server, client):
    name = Person(client).name

    def attempt(password, address="2001:db8::1"):
        # Loopback is a trusted proxy.
        http = http_client(server.url, **{"X-Forwarded-For": address})
        return http.post("/sessions", json={"name": name, "password": password})

    with ThreadPoolExecutor(14) as threads:
        statuses = [reply.status_code for reply in threads.map(attempt, ["wrong"] * 14)]
    assert sorted(statuses) == [401] * 10 + [429] * 4
    assert 0 < int(attempt(PASSWORD).headers["Retry-After"]) <= 601
    assert attempt(PASSWORD, "2001:db8::2").status_code == 429
    assert attempt(PASSWORD, "192.0.2.2").status_code == 201


def test_a_user_without_a_password_cannot_be_signed_in(server, client):
    fields = {"name": next(client.users()).name, "password": ""}
    assert http_client(server.url).post("/sessions", json=fields).status_code == 401


def test_no_secret_is_stored_as_it_is(server, client):
    person = founder(client)
    secrets = [
        PASSWORD,
        person.token(),
        person.http.cookies["benthoscope_session"],
        client.ticket(),
    ]
    with closing(sqlite3.connect(server.data / "benthoscope.sqlite")) as db:
        stored = repr(
            [db.execute(f"SELECT * FROM {t}").fetchall() for t in ("users", "credentials")]
        )
    assert "$argon2id$" in stored
    assert not [secret for secret in secrets if secret in stored]


def test_a_token_opens_one_project_until_it_is_revoked(server, client):
    person = founder(client)
    other_id = person.http.post("/projects", json={"name": "Other"}).json()["id"]
    token = person.token()
    with Client(server.url, token) as program, Client(server.url, token, other_id) as elsewhere:
        assert [project.id for project in program.projects()] == [person.project_id]
        with pytest.raises(NotFoundError):
            list(elsewhere.volumes())
        tickets = [program.ticket(), program.ticket()]
        holder = http_client(server.url, Authorization=f"Bearer {tickets[0]}")
        assert holder.post("/sign-in").status_code == 401
        (listed,) = person.http.get("/tokens").json()["items"]
        assert "token" not in listed
        person.http.delete(f"/tokens/{listed['id']}").raise_for_status()
        with pytest.raises(UnauthorizedError):
            list(program.volumes())
        assert http_client(server.url).get(f"/archive?ticket={tickets[1]}").status_code == 401


def test_a_new_password_or_disabling_shuts_others_out(client):
    person = founder(client)
    elsewhere, program = person.sign_in(), person.client()
    change = {"current": "not my password", "new": "another long password"}
    assert person.http.put("/password", json=change).status_code == 403
    person.http.put("/password", json=change | {"current": PASSWORD}).raise_for_status()
    assert (person.http.get("/volumes").status_code, elsewhere.get("/volumes").status_code) == (
        200,
        401,
    )
    client.change_user(person.id, UserChange(is_disabled=True))
    assert person.http.get("/volumes").status_code == 401
    client.change_user(person.id, UserChange(is_disabled=False))
    with pytest.raises(UnauthorizedError):
        list(program.volumes())
    person.http = person.sign_in(change["new"])
    program = person.client()
    client.change_user(person.id, UserChange(password=PASSWORD))
    with pytest.raises(UnauthorizedError):
        list(program.volumes())


def test_names_are_unique_and_somebody_stays_in_charge(client):
    person = founder(client)
    with pytest.raises(ConflictError, match="already"):
        client.create_user(NewUser(name=person.name.upper(), password=PASSWORD))
    with pytest.raises(ConflictError, match="needs an admin"):
        client.set_member(person.project_id, NewMember(name=person.name, role="viewer"))
    with pytest.raises(ConflictError, match="stays an operator"):
        client.change_user(next(client.users()).id, UserChange(is_disabled=True))


def test_an_operator_sees_no_data_of_a_project_that_she_has_not_joined(server, client):
    project_id = founder(client).project_id
    assert next(p for p in client.projects() if p.id == project_id).role is None
    with Client(server.url, server.token, project_id) as inside, pytest.raises(NotFoundError):
        list(inside.volumes())


def test_a_project_reads_only_the_folders_that_it_was_given(client, image_files, tmp_path):
    hers, theirs = tmp_path / "hers", tmp_path / "hers too"
    for folder in (hers, theirs):
        folder.mkdir()
        (folder / "a.jpg").write_bytes(next(iter(image_files.values())))
    (hers / "link.jpg").symlink_to(theirs / "a.jpg")
    person = founder(client)
    sources = {"sources": [str(hers)]}
    assert person.http.patch(f"/projects/{person.project_id}", json=sources).status_code == 403
    with pytest.raises(InvalidInputError, match="ALLOWED_ROOTS"):
        client.change_project(person.project_id, ProjectChange(sources=["/"]))
    client.change_project(person.project_id, ProjectChange(**sources))
    assert person.http.get("/folders").json()["subfolders"] == [str(hers)]
    assert person.http.get("/folders", params={"path": str(hers)}).json()["parent"] is None
    with person.client() as own:
        for closed in (theirs, hers / ".." / "hers too", tmp_path):
            with pytest.raises(ForbiddenError, match="sources"):
                own.create_volume("closed", closed)
        with pytest.raises(InvalidInputError, match="not a folder"):
            own.create_volume("long", hers / ("a" * 300))
        volume = own.create_volume("open", hers)
        own.wait(volume.task.id)
        assert [image.filename for image in own.images(volume.id)] == ["a.jpg"]


def test_a_former_member_keeps_her_credit_and_an_archive_cannot_speak_for_her(client, image_files):
    admin, importer = founder(client), founder(client)
    author = Person(client, admin.project_id, "annotator")
    with admin.client() as own, author.client() as hers, importer.client() as other:
        volume = own.create_volume("dive")
        image = own.upload_image(volume.id, "a.jpg", next(iter(image_files.values()))).image
        hers.submit([verdict("accept", image_id=image.id, circle={"x": 50, "y": 50, "r": 9})])
        client.remove_member(admin.project_id, author.id)
        with pytest.raises(UnauthorizedError):
            hers.volume(volume.id)
        assert author.http.get(f"/volumes/{volume.id}").status_code == 403
        assert [a.authors[0].name for a in own.annotations(volume.id)] == [author.name]

        own.archive_to(archive := io.BytesIO())
        assert b"argon2" not in archive.getvalue()
        own.delete_volume(volume.id)
        other.act_as(author.name)
        (copy_id,) = other.restore(archive.getvalue()).volume_ids
        (annotation,) = other.annotations(copy_id)
        assert annotation.authors[0].name == f"{author.name} (from an archive)"
        assert [member.name for member in other.members(importer.project_id)] == [importer.name]
        assert other.patch(annotation.region_id).startswith(b"\xff\xd8")


def test_a_programs_keys_and_an_archives_models_belong_to_one_project(client, image_files):
    stored, archive = [], io.BytesIO()
    first, second = founder(client).client(), founder(client).client()
    for own in (first, second):
        own.act_as("my script")
        volume = own.create_volume("dive")
        image = own.upload_image(volume.id, "a.jpg", next(iter(image_files.values()))).image
        new = verdict("accept", image_id=image.id, circle={"x": 50, "y": 50, "r": 9})
        stored += own.submit([new.model_copy(update={"key": "pick-1"})])
    assert stored[0].region_id != stored[1].region_id

    model = first.upload_model(model_archive("dive"))
    first.archive_to(archive)
    for _ in range(2):
        second.restore(archive.getvalue())
    (copy,) = second.models()
    assert (copy.id != model.id, copy.manifest) == (True, model.manifest)
    assert second.download_model(copy.id)


def test_an_operator_sets_a_team_up_from_the_command_line(server, client):
    def command(*arguments, **more):
        return succeed(*arguments, "--server", server.url, token=server.token, **more).stdout

    short = run("user", "add", "diver", "--data", server.data, typed="short\n")
    assert (short.returncode, "at least 12" in short.stderr) == (1, True)
    command("user", "add", "diver", typed=f"{PASSWORD}\r\n")
    project_id = int(command("project", "add", "Cruise 12"))
    command("project", "member", "cruise 12", "Diver", "annotator")
    assert "diver (annotator)" in command("project", "list")
    fields = {"name": "diver", "password": PASSWORD}
    assert http_client(server.url).post("/sessions", json=fields).status_code == 201
    assert command("volume", "list", project=project_id) == ""


def test_adding_a_member_again_is_refused_and_the_command_names_a_changed_role(server, client):
    project = client.create_project("Roles")
    name = Person(client, project.id, "admin").name
    with pytest.raises(ConflictError, match="a member already, and keeps the role admin"):
        client.add_member(project.id, NewMember(name=name.upper(), role="viewer"))
    said = succeed("project", "member", project.id, name, "viewer", "--data", server.data).stderr
    assert f"Changed the role of {name} from admin to viewer" in said
    client.remove_member(project.id, list(client.members(project.id))[-1].id)
    assert client.add_member(project.id, NewMember(name=name, role="annotator")).role == "annotator"


def test_setting_a_password_says_before_and_after_that_tokens_are_revoked(server, client):
    person = founder(client)
    program = person.client()
    command = "user", "set", person.name, "--password", "--data", server.data
    before, after = succeed(*command, typed=f"{PASSWORD}\n").stderr.splitlines()
    assert before.startswith(f"A new password revokes all API tokens of {person.name}")
    assert after == f"Revoked 1 API token of {person.name}: tests"
    with pytest.raises(UnauthorizedError):
        list(program.volumes())
    assert client.change_user(person.id, UserChange(password=PASSWORD)).revoked_tokens == []
