"""A change that names what it expects never overwrites a colleague's, and can be repeated."""

import pytest

from benthoscope.api.ecology import AuditMark, MarkChange
from benthoscope.api.fields import PROJECT_HEADER
from benthoscope.errors import OvertakenError
from support.accounts import Person
from support.given_outlines import diamond, give_outline
from support.projects import Project
from support.surveys import verdict

STAR, CUCUMBER = "Asteroidea", "Holothuroidea"
HERS, ANNS, EARLIER = [10.1, 20, 90.7, 20], [10, 40, 90, 40], [10, 60, 90, 60]


@pytest.fixture
def project(server, image_files):
    return Project(server, next(iter(image_files.values())))


@pytest.fixture
def ann(project):
    with Person(project.client, project.id, "annotator").client() as client:
        yield client


@pytest.fixture
def send(http, project):
    def send(method, path, body=None, **query):
        headers = {PROJECT_HEADER: str(project.id)}
        return http.request(method, path, json=body, params=query, headers=headers)

    return send


def annotate(project, count):
    """Return new annotations, in a row of their own."""
    project.places += 1
    circles = [{"x": 50 * n + 50, "y": 35 * project.places, "r": 12} for n in range(count)]
    new = [verdict("accept", image_id=project.image, circle=circle) for circle in circles]
    return [project.client.region(each.region_id) for each in project.client.submit(new)]


def is_overtaken(reply):
    return reply.status_code == 409 and reply.json()["error"]["code"] == "overtaken"


def test_a_note_replaces_only_the_expected_one(project, send):
    a, b, c = (region.id for region in annotate(project, 3))

    def write(*changes):
        fields = "region_id", "expected_note", "note"
        body = {"changes": [dict(zip(fields, each, strict=True)) for each in changes]}
        reply = send("POST", "/descriptions", body).raise_for_status().json()
        return [item["note"] for item in reply["items"]], reply["overtaken_ids"]

    assert write((a, "", "hers"), (b, None, "Ann's")) == (["hers", "Ann's"], [])
    for _ in range(2):
        undoing = (a, "hers", ""), (b, "hers", ""), (c, "hers", "earlier")
        assert write(*undoing) == ([None, "Ann's", None], [b, c])
    assert write((b, "", "hers")) == (["Ann's"], [b])
    assert write((a, "", "one"), (a, "one", "two")) == (["two"], [])
    alone = {"changes": [{"region_id": a, "expected_note": "two"}]}
    assert send("POST", "/descriptions", alone).status_code == 422


def test_a_decision_reaches_only_outlines_in_the_expected_state(server, project, ann, send):
    regions = annotate(project, 3)
    ids = _, refused, redrawn = [region.id for region in regions]
    for region in regions:
        give_outline(server, project.id, region, diamond(region.x, region.y, 10), 0.5)
    project.client.decide_on_outlines(ids, "confirmed", expected_state="automatic")
    ann.decide_on_outlines([refused], "refused")
    project.say(ann, regions[2], STAR, geometry=diamond(regions[2].x, regions[2].y, 14))

    undoing = {"region_ids": ids, "state": "automatic", "expected_state": "confirmed"}
    for _ in range(2):
        reply = send("POST", "/outline-decisions", undoing).json()
        assert [item["outline_source"] for item in reply["items"]] == ["automatic", None, "drawn"]
        assert reply["overtaken_ids"] == [refused, redrawn]


def test_a_verdict_gives_way_to_a_colleagues_later_answer(project, ann):
    regions = before, after, unsure, moved = annotate(project, 4)
    project.say(ann, before, STAR)
    steps = [verdict("accept", region, label_ids=[project[STAR]]) for region in regions]
    project.client.submit(steps)
    project.say(ann, after, STAR)
    project.say(ann, unsure, decision="unsure")
    project.say(ann, moved, decision="unsure", circle={"x": 400, "y": moved.y, "r": 12})

    undoing = [
        verdict("clear", region, unless_answered_since=step.key)
        for region, step in zip(regions, steps, strict=True)
    ]
    stored = project.client.submit(undoing)
    assert [each.region_id for each in stored] == [before.id, unsure.id]
    assert project.client.region(after.id).own.label_ids == [project[STAR]]
    project.say(ann, before, CUCUMBER)
    assert project.client.submit(undoing) == stored


@pytest.mark.parametrize("subject", ["length", "lasers"])
def test_a_length_or_dots_replace_only_the_expected_ones(project, send, subject):
    is_length = subject == "length"
    owner = f"/regions/{annotate(project, 1)[0].id}" if is_length else f"/images/{project.image}"
    unset = "none" if is_length else "automatic"

    def change(line, expected):
        text = expected if isinstance(expected, str) else ",".join(map(str, expected))
        body = line and {"line" if is_length else "dots": line}
        return send("PUT" if line else "DELETE", f"{owner}/{subject}", body, expected=text)

    assert change(HERS, unset).is_success
    assert change(ANNS, HERS).is_success
    for line, expected in (EARLIER, HERS), (None, HERS), (EARLIER, unset), (EARLIER, "none"):
        assert is_overtaken(change(line, expected))
    for line, expected in (EARLIER, ANNS), (EARLIER, ANNS), (None, EARLIER), (None, EARLIER):
        assert change(line, expected).is_success
    assert is_overtaken(change(HERS, EARLIER))
    for nonsense in "", "1,2,3", "1,2,3,nan", "1,2,3," + "4" * 200:
        assert change(HERS, nonsense).status_code == 422


def test_an_audit_mark_replaces_only_the_expected_one(project):
    client = project.client
    audit = client.create_audit(project.volume, 1)
    unit = next(client.audit_units(audit.id))
    x, y = unit.tile.left + 40, unit.tile.top + 40

    def change(**fields):
        return client.change_marks(audit.id, unit.id, MarkChange(**fields)).marks

    hers = AuditMark(key="a", x=x, y=y, r=10)
    change(put=[hers], expected=[])
    for anns in {"x": x + 1}, {"label_id": project[STAR]}, {"geometry": diamond(x, y, 14)}:
        now = change(put=[AuditMark(**hers.model_dump() | anns)])
        with pytest.raises(OvertakenError):
            change(remove=["a"], expected=[hers])
        with pytest.raises(OvertakenError):
            change(put=[hers], expected=[])
        assert change() == now
    assert change(remove=["a"], expected=now) == change(remove=["a"], expected=now) == []


def test_a_decision_on_duplicates_needs_the_expected_merges(project, ann, send):
    a, b = ids = [region.id for region in annotate(project, 2)]
    ann.merge_duplicates([b, a])
    for action in "undo", "keep-apart", "merge":
        group = {"region_ids": ids, "expected_merged_ids": [b]}
        assert is_overtaken(send("POST", f"/duplicates/{action}", group))
    assert project.client.region(a).status == "merged"
    send("POST", "/duplicates/undo", {"region_ids": ids, "expected_merged_ids": [a]})
    assert project.client.region(a).status == "accepted"
