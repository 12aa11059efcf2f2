"""Suggestions, disagreements, levels and splitting, with one classifier for all."""

import pytest
from playwright.sync_api import expect

from benthoscope.api.naming import Applying, Learning, Scope
from support.browsing import PASSWORD
from support.surveys import ingested, proposed, statuses, truth_of, verdict

pytestmark = pytest.mark.browser

STAR, CUCUMBER, COARSE = "sea star", "sea cucumber", "Echinodermata"
TREE = f"label,parent,rank\n{COARSE},,phylum\n{STAR},{COARSE},class\n{CUCUMBER},{COARSE},class\n"


@pytest.fixture(scope="module")
def client(team):
    team.client.import_labels(TREE.encode())
    return team.client


@pytest.fixture(scope="module")
def classifier_id(client, survey):
    volume = ingested(client, survey / "images")
    client.import_file(volume.id, "truth.json", (survey / "truth.json").read_bytes())
    task = client.train_classifier(volume.id, Learning(scope=Scope.NONE))
    client.wait(task.id)
    return client.task(task.id).classifier_id


class Annotated:
    """A volume without a job. `given` has the label to import, from an animal's number and kind."""

    def __init__(self, client, survey, given):
        self._client, self.id = client, ingested(client, survey / "images").id
        marks = [mark for own in truth_of(survey).values() for mark in own]
        rows = [f"{m.filename},{m.x},{m.y},{m.r},{given(n, m.label)}" for n, m in enumerate(marks)]
        client.import_file(self.id, "a.csv", "\n".join(["filename,x,y,r,label", *rows]).encode())
        kinds = {(m.filename, round(m.x)): m.label for m in marks}
        self.truth = {
            a.region_id: kinds[a.filename, round(a.x)] for a in client.annotations(self.id)
        }

    def labels(self):
        return {a.region_id: "+".join(sorted(a.labels)) for a in self._client.annotations(self.id)}


def suggest(client, volume_id, classifier_id, scope=Scope.ANNOTATIONS):
    applying = Applying(classifier_id=classifier_id, scope=scope)
    client.wait(client.apply_classifier(volume_id, applying).id)


def confirmable(client, region_ids):
    """The suggested name for each region that is not unknown."""
    names = {label.id: label.name for label in client.labels()}
    known = (each for each in client.suggestions(region_ids) if not each.is_unknown)
    return {each.region_id: names[each.suggested.label_id] for each in known}


def other(kind):
    return STAR if kind == CUCUMBER else CUCUMBER


def test_annotations_are_named_with_a_key_each_or_a_page_at_once(
    app, team, client, small_survey, classifier_id
):
    volume = Annotated(client, small_survey, lambda n, kind: [other(kind), COARSE, ""][min(n, 2)])
    before, page = volume.labels(), app.open(f"/volumes/{volume.id}/names", team)
    page.get_by_text("Recall of each label").click()
    expect(page.get_by_role("img", name="Confusion matrix")).to_be_visible()
    expect(page.get_by_role("row", name=STAR)).to_contain_text("%")
    app.click("Apply")
    app.click("Start")
    expect(page.get_by_text("in use here")).to_be_visible()
    expect(page.get_by_role("button", name="Apply")).to_be_visible()

    page.get_by_role("link", name="Name with suggestions").click()
    wrong, coarse, first, second, *rest = app.shown_ids(page=1)
    expect(app.point_at(first).locator(".Grid_choice")).to_contain_text(
        [volume.truth[first], other(volume.truth[first])]
    )
    app.press("w")
    app.point_at(second).get_by_title(volume.truth[second], exact=True).click()
    app.saved()
    chosen = before | {first: other(volume.truth[first]), second: volume.truth[second]}
    assert volume.labels() == chosen

    # Deleted and brought back: the classifier's guess stays out of it.
    app.point_at(wrong)
    app.press("x", "Space")
    app.saved()
    assert volume.labels() == chosen

    app.press("s")
    app.saved()
    confirmed = confirmable(client, [coarse, *rest])
    assert len(confirmed) > len(rest) / 2
    assert volume.labels() == chosen | confirmed
    assert volume.labels()[wrong] == other(volume.truth[wrong])
    app.press("z")
    app.saved()
    assert volume.labels() == chosen
    page.get_by_role("combobox", name="Label", exact=True).select_option("no label")
    expect(app.tiles).to_have_count(len(rest))


def test_confirming_proposals_leaves_out_the_rejected_and_the_unknown(
    app, team, client, small_survey, classifier_id
):
    job = proposed(client, small_survey / "images", subset_size=1, embed=False)
    suggest(client, job.volume_id, classifier_id, Scope.PROPOSALS)
    page = app.open(f"/jobs/{job.id}/proposals", team)
    ids = app.shown_ids(page=1)
    known = confirmable(client, ids)
    assert 1 < len(known) < len(ids)
    expect(page.locator(".Grid_unknown")).to_have_count(len(ids) - len(known))
    false, _ = known.popitem()
    app.point_at(false)
    app.press("x")
    page.get_by_role("button", name=f"Confirm {len(known)} suggestion").click()
    app.saved()
    assert statuses(client, job) == dict.fromkeys(known, "accepted") | {false: "rejected"}
    assert {a.region_id: a.labels[0] for a in client.annotations(job.volume_id)} == known


def test_a_doubted_label_is_changed_or_kept(app, team, client, small_survey, classifier_id):
    volume = Annotated(client, small_survey, lambda n, kind: other(kind) if n < 2 else kind)
    young = client.region(min(volume.truth))
    client.submit(
        [verdict("accept", young, label_ids=[*young.label_ids, client.label("young").id])]
    )
    before = volume.labels()
    suggest(client, volume.id, classifier_id)
    page = app.open(f"/volumes/{volume.id}/disagreements", team)
    changed, kept = sorted(app.shown_ids(page=1))
    expect(app.point_at(kept)).to_contain_text(before[kept])
    app.point_at(changed)
    app.press("q")
    page.get_by_role("button", name="Keep the other 1").click()
    expect(page.get_by_text("doubts no more")).to_be_visible()
    app.saved()
    assert volume.labels() == before | {changed: f"{volume.truth[changed]}+young"}
    assert not list(client.disagreements(volume.id))
    app.press("z", "z")
    app.saved()
    assert volume.labels() == before
    assert client.region(kept).own is None


def test_a_novice_labels_at_her_level_and_an_experts_label_stands(app, team, client, small_survey):
    volume = Annotated(client, small_survey, lambda n, kind: "" if n else kind)
    before, novice = volume.labels(), team.user("Nova", "annotator")
    page = app.open(f"/projects/{team.project.id}", team)
    with page.expect_response(lambda reply: reply.request.method == "PUT"):
        page.get_by_label(f"Level of {novice.name}").select_option("phylum")
    page.reload()
    expect(page.get_by_label(f"Level of {novice.name}")).to_have_value("phylum")
    app.choose_in_menu("Sign out")
    app.sign_in(novice.name, PASSWORD)
    expect(app.saving).to_be_visible()

    page = app.visit(team.link(f"/volumes/{volume.id}/annotations"))
    expect(page.get_by_label("Level").get_by_role("option")).to_have_text(["object", "phylum"])
    expect(app.tiles.first).to_contain_text(COARSE)
    named, unnamed, *_ = app.shown_ids(page=1)
    app.press("ArrowRight", "ArrowRight", "l")
    page.keyboard.type("cucum")
    expect(page.locator(".LabelPanel_labels .TypeAhead_typeAhead li")).to_have_text(
        [f"{CUCUMBER} → {COARSE}"]
    )
    app.press("Enter", "Space", "ArrowLeft", "Space")
    app.saved()
    assert volume.labels() == before | {unnamed: COARSE}
    assert len(list(client.verdicts(named))) == 1

    app.press("i")
    expect(page.locator(".workbench_canvas.workbench_surface")).to_be_focused()
    app.press("t")
    page.keyboard.type("echino\n")
    expect(page.get_by_role("button", name=f"Remove {COARSE}")).to_be_visible()
    given = [key for image in client.image_labels(volume.id) for key in image.label_ids]
    assert given == [client.label(COARSE).id]


def test_a_label_is_split_from_a_few_examples(app, team, client, small_survey):
    volume = Annotated(client, small_survey, lambda *_: "animal")
    finer = {STAR: "armed", CUCUMBER: "plump"}
    page = app.open(f"/volumes/{volume.id}/split", team)
    twice = client.region(min(volume.truth))
    both = [client.label("animal").id, client.label("juvenile").id]
    circle = {"x": twice.x + 1, "y": twice.y, "r": twice.r}
    client.submit([verdict("accept", twice, label_ids=both, circle=circle)])
    # She has labelled every other one herself. Those are changed like the imported ones.
    hers = [key for key in sorted(volume.truth)[::2] if key != twice.id]
    client.submit([verdict("accept", region_id=key, label_ids=both[:1]) for key in hers])
    page.get_by_role("link", name="animal").click()
    app.shown_ids(page=1)
    expect(page.get_by_role("progressbar")).to_be_hidden()
    page.reload()
    ids, examples = app.shown_ids(page=1), []
    assert sorted(ids) == sorted(volume.truth)

    for kind, name in finer.items():
        app.pick_label(name)
        for key in [key for key in ids if volume.truth[key] == kind and key != twice.id][:3]:
            app.point_at(key).click()
            examples.append(key)
    app.press("Enter")
    expect(app.tiles).to_have_count(len(ids) - len(examples))
    rest = app.shown_ids(page=2)
    untold, corrected = [key for key in rest if key != twice.id][:2]
    app.point_at(untold)
    app.press("u")
    expect(app.point_at(untold)).to_contain_text("cannot tell")
    app.point_at(corrected)
    app.press("w")
    app.saved()
    assert app.shown_ids(page=2) == rest
    app.press("z")

    for name in finer.values():
        app.press("t")
        expect(page.get_by_role("tab", selected=True)).to_contain_text(name)
        expect(page.locator(".Grid_choice.Grid_suggested").first).to_contain_text(name)
        # Enter counts at once only on a page that has an answer.
        app.point_at(app.shown_ids(page=1)[0])
        app.press("q", "Enter")
        expect(page.get_by_text(f"No more are sorted as {name}")).to_be_visible()
    app.saved()
    expected = {key: finer[kind] for key, kind in volume.truth.items()} | {untold: "animal"}
    expected[twice.id] = "+".join(sorted([expected[twice.id], "juvenile"]))
    assert volume.labels() == expected
    assert client.region(twice.id).x == circle["x"]
