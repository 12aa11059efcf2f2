"""Triage by people in the app: carefully, rapidly, and as the expert."""

import csv

import pytest
from playwright.sync_api import expect

from benthoscope.api.fields import PROJECT_HEADER
from benthoscope.api.naming import Applying, Learning, Scope
from benthoscope.api.triage import NewTriage
from support.browsing import PASSWORD, App
from support.processes import eventually
from support.surveys import ingested, proposed

pytestmark = pytest.mark.browser

KINDS = ["sea star", "sea cucumber"]


@pytest.fixture(scope="module")
def client(team):
    return team.client


@pytest.fixture(scope="module")
def job(client, small_survey):
    """Shared, since proposing is the slow part."""
    return proposed(client, small_survey / "images", subset_size=1, embed=False)


@pytest.fixture
def start(client, job, http, team):
    """Gives a triage and its page. A volume's regions take one at a time, so it is discarded."""
    made = []

    def started(**settings):
        new = NewTriage(
            subject="proposals", job_id=job.id, policy="naive", with_models=False, **settings
        )
        made.append(triage := client.create_triage(job.volume_id, new))
        return triage, f"/volumes/{job.volume_id}/triages/{triage.id}"

    yield started
    for triage in made:
        http.delete(f"/triages/{triage.id}", headers={PROJECT_HEADER: str(team.project.id)})


def given(client, triage):
    """Each item's choices, by the item's id."""
    items = client.triage_items(triage.id)
    return {item.id: [each.choice for each in item.answers] for item in items if item.answers}


def shown(app, other_than=()):
    """The id of the item in the careful view, once it can be answered."""
    look = app.page.locator(
        ".CloseLook_closeLook" + "".join(f':not([data-item-id="{i}"])' for i in other_than)
    )
    expect(look.locator("canvas, image").first).to_be_visible()
    return int(look.get_attribute("data-item-id"))


def sent(app, count):
    expect(app.page.locator("[data-stored]")).to_have_text(str(count))


def test_two_people_and_a_model_finish_a_triage(
    app, chromium, server, team, client, job, small_survey
):
    taught = ingested(client, small_survey / "images")
    client.import_file(taught.id, "truth.json", (small_survey / "truth.json").read_bytes())
    task = client.train_classifier(taught.id, Learning(scope=Scope.NONE))
    client.wait(task.id)
    applying = Applying(classifier_id=client.task(task.id).classifier_id, scope=Scope.PROPOSALS)
    client.wait(client.apply_classifier(job.volume_id, applying).id)

    page = app.open(f"/jobs/{job.id}", team)
    page.get_by_role("link", name="Share with a team").click()
    for kind in KINDS:
        page.get_by_role("combobox", name="Add a label").fill(kind)
        page.get_by_role("option", name=kind, exact=True).click()
    page.get_by_label("Items, at most").fill("6")
    page.get_by_label("Who is asked what").select_option("naive")
    app.click("Start the triage")
    rows = page.get_by_role("table", name="Participants").get_by_role("row")
    expect(rows.filter(has_text="model")).to_have_count(1)
    path = page.url.partition("#")[2]
    triage = client.get_triage(int(path.rpartition("/")[2]))

    # Both side with the model, except on one item, where all three differ.
    items = {item.id: item for item in client.triage_items(triage.id)}
    models = {key: choices[0] for key, choices in given(client, triage).items()}
    contested = min(models)
    people = [team.user("<b>Ann</b>", "annotator"), team.user("Bob", "annotator")]
    with App(chromium, server) as anns, App(chromium, server) as bobs:
        for own, person in zip((anns, bobs), people, strict=True):
            own.visit(team.link(path))
            own.sign_in(person.name, PASSWORD)
            expect(own.page.get_by_text("only admins see the answers")).to_be_visible()
            own.page.get_by_role("link", name="Answer carefully").click()
            shown(own)
        expect(rows.filter(has_text="person, careful present")).to_have_count(2)
        done = {anns: [], bobs: []}
        for _ in items:
            for shift, own in enumerate(done, start=1):
                done[own].append(key := shown(own, other_than=done[own]))
                own.press(str((models[key] + shift * (key == contested)) % 3))
        for own in done:
            sent(own, len(items))

        expect(page.get_by_role("tab", name="disputed 1")).to_be_visible()
        expect(rows.filter(has_text=people[0].name)).to_contain_text("%")
        page.get_by_role("tab", name="disputed").click()
        expect(page.get_by_role("list", name="Answers").get_by_role("listitem")).to_have_count(3)
        app.press("ArrowDown", "0")
        expect(page.get_by_role("tab", name="ruled 1")).to_be_visible()
        app.click("Take back")
        expect(page.get_by_role("tab", name="disputed 1")).to_be_visible()
        page.get_by_role("button", name=f"2 {triage.choices[2].name}").click()
        expect(page.get_by_role("tab", name="ruled 1")).to_be_visible()
        app.click("Finish")
        expect(page.get_by_role("dialog")).to_contain_text("5 settled and 1 ruled")
        app.click("Finish the triage")
        expect(page.get_by_text("Its results are stored")).to_be_visible()
        expect(bobs.page.get_by_text("This triage is finished")).to_be_visible()

    results = {items[key].region_id: choice for key, choice in (models | {contested: 2}).items()}
    expected = {key: [triage.choices[choice].name] for key, choice in results.items() if choice}
    assert {a.region_id: a.labels for a in client.annotations(job.volume_id)} == expected
    with page.expect_download() as download:
        app.click("Download CSV")
    table = download.value.path().read_text()
    assert len(list(csv.DictReader(table.splitlines()))) == len(items)
    assert all(person.name in table for person in people)


def test_a_late_press_marks_the_picture_that_was_meant(app, team, client, start):
    triage, path = start(limit=8)
    app.context.clock.install(time=0)
    page = app.open(f"{path}/rapid", team)
    page.get_by_label("Pace").select_option("2")
    page.get_by_label("Reaction time").select_option("700")
    page.reload()
    expect(page.get_by_text("The pictures flash")).to_be_visible()
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 2)

    def play(presses_ms, until_ms):
        """The items as they were shown. Times count from the first picture."""
        app.press("Enter")
        expect(page.locator('[data-phase="playing"]')).to_be_visible()
        page.clock.run_for(800)
        ids = []
        for now_ms in range(50, until_ms + 1, 50):
            page.clock.run_for(50)
            if now_ms % 500 == 250:
                pictures = page.locator(".RapidPage_rapid canvas").all()
                ids += [int(each.get_attribute("data-item")) for each in pictures]
            if now_ms in presses_ms:
                app.press("Space")
        return ids

    # The first press comes during picture 1, and means the middle of picture 0. The second means
    # the very start of picture 2. At the pause she has had no time for pictures 3 to 5.
    first = play({950, 1750}, until_ms=2650)
    app.press("Escape")
    expect(page.locator(".RapidPage_marked canvas")).to_have_count(2)
    expected = {first[0]: [1], first[1]: [None], first[2]: [1]}
    sent(app, 3)
    assert given(client, triage) == expected

    # This press comes when the last picture has gone.
    *empty, last = play({2950}, until_ms=3400)
    sent(app, triage.item_count)
    assert given(client, triage) == expected | {key: [0] for key in empty} | {last: [1]}


def test_whole_images_are_sorted_through_a_slip_and_a_lost_reply(app, team, client, small_survey):
    volume = ingested(client, small_survey / "images")
    page = app.open(f"/volumes/{volume.id}", team)
    app.go("Review", "As a team")
    expect(page.get_by_role("button", name="Start the triage")).to_be_disabled()
    page.get_by_role("combobox", name="Add a label").fill("litter")
    app.press("Enter")
    page.get_by_label("Items, at most").fill("3")
    app.click("Start the triage")
    page.get_by_role("link", name="Answer carefully").click()

    def lose_reply(route):
        route.fetch()
        route.abort()

    page.route("**/answers", lose_reply, times=1)
    first = shown(app)
    app.press("0", "z")
    assert shown(app) == first
    filename = page.locator("figcaption").inner_text()
    app.press("1")
    second = shown(app, other_than=[first])
    app.press("0")
    shown(app, other_than=[first, second])
    app.press("u")
    # Leaving sends the answer that was kept back.
    page.get_by_role("link", name="whole images").click()
    expect(page.get_by_role("tab", name="open 0")).to_be_visible()
    app.click("Finish")
    expect(page.get_by_role("dialog")).to_contain_text("0 open and 1 disputed")
    app.click("Finish the triage")
    expect(page.get_by_text("Its results are stored")).to_be_visible()
    names = {image.id: image.filename for image in client.images(volume.id)}
    labelled = {
        names[i.image_id]: i.label_ids for i in client.image_labels(volume.id) if i.label_ids
    }
    assert labelled == {filename: [client.label("litter").id]}


def test_answers_outlive_a_closed_tab_and_one_that_comes_too_late_is_shown(
    app, team, client, start
):
    triage, path = start(limit=3)

    def answer_offline_and_close():
        page = app.open(f"{path}/careful", team)
        item_id = shown(app)
        app.context.set_offline(True)
        app.press("1")
        expect(app.saving).to_contain_text("1 triage answer unsaved")
        # The last request of a closing tab escapes Chromium's offline mode.
        page.evaluate("() => { Request = class { constructor() { throw new Error() } } }")
        page.close()
        app.context.set_offline(False)
        return item_id

    first = answer_offline_and_close()
    assert given(client, triage) == {}
    page = app.open(path, team)
    app.saved()
    assert given(client, triage) == {first: [1]}
    page.close()

    client.rule(triage.id, answer_offline_and_close(), 0)
    page = app.open(path, team)
    expect(page.get_by_text("The server refused 1 triage answer")).to_be_visible()
    expect(app.saving).to_have_text("⚠ 1 triage answer refused")


def test_a_hold_expires_or_is_given_back_and_a_triage_is_discarded(app, team, client, start):
    def is_present(triage):
        return any(each.is_present for each in client.triage_progress(triage.id).participants)

    brief, path = start(limit=3, lease_s=1)
    page = app.open(f"{path}/careful", team)
    item_id = shown(app)
    eventually(lambda: not is_present(brief), timeout_s=10)
    app.press("1")
    sent(app, 1)
    assert given(client, brief) == {item_id: [1]}
    page.get_by_role("link", name=f"Triage {brief.id}").click()
    app.click("Discard")
    app.click("Discard the triage")
    expect(page.get_by_role("heading", name="Start a triage")).to_be_visible()
    expect(page.get_by_role("link", name=f"Triage {brief.id}:")).to_have_count(0)

    triage, path = start(limit=3)
    page = app.open(f"{path}/careful", team)
    shown(app)
    assert is_present(triage)
    page.goto("about:blank")
    eventually(lambda: not is_present(triage), timeout_s=10)
