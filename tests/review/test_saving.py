"""No verdict is lost."""

import uuid

import pytest
from playwright.sync_api import expect

from benthoscope.api.review import NewVerdict
from support.processes import Server
from support.surveys import proposed, statuses

pytestmark = pytest.mark.browser


def test_a_reload_returns_to_the_same_page_with_its_answers(app, client, job):
    ids = app.open_grid(job)
    app.tiles.nth(4).click()
    app.page.reload()
    assert app.shown_ids(page=1) == ids
    expect(app.tiles.nth(4)).to_have_attribute("aria-selected", "true")
    assert statuses(client, job) == {ids[4]: "accepted"}


def test_answers_outlive_a_lost_connection_and_a_closed_tab(app, client, job):
    ids = app.open_grid(job)
    app.context.set_offline(True)
    app.tiles.nth(0).click()
    expect(app.saving).to_contain_text("1 verdict unsaved")
    app.context.set_offline(False)
    app.saved()

    app.context.set_offline(True)
    for index in (1, 2, 1):
        app.tiles.nth(index).click()
    app.press("Enter")
    expect(app.saving).to_contain_text("61 verdicts unsaved")
    app.page.close()
    assert statuses(client, job) == {ids[0]: "accepted"}
    app.context.set_offline(False)
    assert not set(app.open_grid(job)) & set(ids)
    accepted = dict.fromkeys((ids[0], ids[2]), "accepted")
    assert statuses(client, job) == dict.fromkeys(ids, "rejected") | accepted


def test_a_lost_reply_doubles_nothing_and_a_refusal_is_kept_and_shown(app, client, job):
    ids, page = app.open_grid(job), app.page
    page.route("**/verdicts", lambda route: (route.fetch(), route.abort()), times=1)
    app.tiles.nth(0).click()
    app.saved()
    assert len(list(client.verdicts(ids[0]))) == 1

    refuse_next_verdicts(page)
    app.tiles.nth(1).click()
    expect(page.get_by_text("refused 1 verdict: Not today")).to_be_visible()
    expect(app.saving).not_to_have_text("✓ All saved")
    page.get_by_role("button", name="Send again").click()
    app.saved()
    assert statuses(client, job) == dict.fromkeys(ids[:2], "accepted")


def refuse_next_verdicts(page):
    refusal = {"error": {"code": "forbidden", "message": "Not today"}}
    page.route("**/verdicts", lambda route: route.fulfill(status=403, json=refusal), times=1)


def test_sending_again_replays_nothing_over_newer_verdicts(app, client, job):
    ids, page = app.open_grid(job), app.page
    for index in range(3):
        refuse_next_verdicts(page)
        app.tiles.nth(index).click()
        expect(page.get_by_text(f"refused {index + 1} verdict")).to_be_visible()
    # She takes the first back here, and rejects the second in another browser.
    app.tiles.nth(0).click()
    expect(page.get_by_text("refused 2 verdicts")).to_be_visible()
    page.wait_for_timeout(2500)  # The clocks are compared to within two seconds.
    client.submit([NewVerdict(key=uuid.uuid4().hex, region_id=ids[1], decision="reject")])
    app.click("Send again")
    expect(page.get_by_text("was not sent again")).to_be_visible()
    app.saved()
    assert statuses(client, job) == {ids[1]: "rejected", ids[2]: "accepted"}


def test_a_second_tab_shows_and_sends_what_a_closed_one_left(app, client, job):
    ids, first = app.open_grid(job), app.page
    first_tiles = app.tiles
    app.open_grid(job)
    app.context.set_offline(True)
    first_tiles.nth(0).click()
    expect(app.saving).to_contain_text("1 verdict unsaved")
    first.close()
    app.context.set_offline(False)
    app.saved()
    assert len(list(client.verdicts(ids[0]))) == 1


@pytest.mark.long
class TestRestart:
    @pytest.fixture
    def server(self, tmp_path, small_survey):
        own = Server(tmp_path, allow=small_survey)
        yield own
        own.stop()

    def test_answers_outlive_a_killed_server(self, app, server, client, small_survey):
        job = proposed(client, small_survey / "images")
        ids = app.open_grid(job)
        server.kill_all()
        app.press("a", "Enter")
        expect(app.saving).to_contain_text("60 verdicts unsaved")
        server.start()
        app.saved()
        app.shown_ids(page=2)
        with server.client() as anew:
            assert statuses(anew, job) == dict.fromkeys(ids, "accepted")
