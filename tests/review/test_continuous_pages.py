"""The one queue of a continuous review, in the app.

A real detector would take minutes to bring these moments about, so some of the server's replies
are changed on their way to the browser.
"""

import re

import pytest
from playwright.sync_api import expect

from benthoscope.api.jobs import JobSettings, NewJob
from support import layout
from support.browsing import middle
from support.scenes.sparse_survey import SparseSurvey
from support.scenes.spot_detector import spot_detector
from support.surveys import proposed, statuses

pytestmark = pytest.mark.browser


@pytest.fixture
def job(client, small_survey):
    job = proposed(client, small_survey / "images", continuous=True)
    yield job
    assert client.job(job.id).round == 0, "A training would hold up other tests"


def changing(app, path, change):
    """Lets `change(reply, request)` alter each reply from that path."""

    def pass_on(route):
        reply = route.fetch().json()
        change(reply, route.request)
        route.fulfill(json=reply)

    app.context.route(re.compile(f"/api/v1{path}(\\?|$)"), pass_on)


def answer(app, page):
    """Returns the page's ids. It accepts too many to seem dry, and too few to start a training."""
    ids = app.shown_ids(page)
    app.drag(middle(app.tiles.nth(0)), middle(app.tiles.nth(3)))
    app.press("Enter")
    return ids


def test_a_second_look_is_open_on_its_own_page_only(app, client, http, job):
    returning = []

    def bring_back(reply, request):
        if returning and returning[0] not in request.post_data_json["holding"]:
            reply["items"][:1] = [http.get(f"/regions/{returning.pop()}").json()]

    changing(app, f"/jobs/{job.id}/queue", bring_back)
    page = app.open(f"/jobs/{job.id}")
    page.get_by_role("combobox", name="Patches").select_option("40")
    expect(app.tiles).to_have_count(40)
    region_id = app.shown_ids(page=1)[5]
    returning.append(region_id)
    tile = page.locator(f'[data-region="{region_id}"]')
    for number in (1, 2, 3):
        answer(app, number)
    fourth = app.shown_ids(page=4)
    expect(tile).to_contain_text("second look")
    app.press("p", "p", "p")
    app.shown_ids(page=1)
    expect(tile).to_have_attribute("aria-label", re.compile("^rejected"))

    # Taking back an answer to the second look leaves the first reject standing.
    app.press("n", "n", "n")
    assert app.shown_ids(page=4) == fourth
    tile.click()
    app.press("z")
    app.saved()
    assert statuses(client, job)[region_id] == "rejected"

    page.reload()
    assert app.shown_ids(page=1) == fourth
    expect(tile).to_have_attribute("aria-label", re.compile("^unreviewed"))
    verdicts = f"/regions/{region_id}/verdicts"
    earlier = http.get(verdicts).json()["items"]
    app.drag(middle(app.tiles.nth(1)), middle(app.tiles.nth(4)))
    app.press("Enter")
    app.saved()
    (latest,) = http.get(verdicts).json()["items"][len(earlier) :]
    assert latest["reject_kind"] == "left_on_page"
    app.context.unroute_all(behavior="ignoreErrors")


def test_she_is_asked_once_to_fit_and_is_told_when_to_stop(app, client, http, job):
    taxon = client.label(f"Ophiomusa_{'lymani_' * 12}")
    row = {"label_id": taxon.id, "found": 3, "share_found": None, "likely_left": 9}
    progress = {"to_fit": 1, "labels": [row | {"has_few_examples": True}]}
    searched, to_fit = {}, []
    changing(app, f"/jobs/{job.id}/progress", lambda reply, _: reply.update(progress))
    changing(app, f"/jobs/{job.id}/to-fit", lambda reply, _: reply.update(items=to_fit))
    changing(app, f"/jobs/{job.id}", lambda reply, _: reply.update(searched))
    page = app.open(f"/jobs/{job.id}")
    page.get_by_role("combobox", name="Patches").select_option("40")
    expect(app.tiles).to_have_count(40)
    expect(page.get_by_role("listitem").filter(has_text=taxon.name)).to_contain_text("too few")

    first = answer(app, 1)
    expect(page.get_by_role("button", name="Fit 1 circle, so that")).to_be_visible()
    app.press("Enter", "a", "n")
    app.saved()
    assert statuses(client, job).keys() == {*first}
    answer(app, 2)
    third = app.shown_ids(page=3)
    to_fit.append(http.get(f"/regions/{first[0]}").json())
    page.get_by_role("link", name="fit 1 circle").click()
    app.refining(1, of=1)
    app.press("Enter")
    expect(page.get_by_text("That was the last one")).to_be_visible()
    app.press("Enter")
    assert app.shown_ids(page=1) == third

    with page.expect_request(lambda request: f'"label_id":{taxon.id}' in (request.post_data or "")):
        page.get_by_role("link", name=f"Show only {taxon.name}").click()
    assert layout.misfits(page) == []
    page.get_by_role("link", name="Back to all animals").first.click()
    assert app.shown_ids(page=1) == third

    searched.update(searched_images=5)
    share = {"share": 0.816, "low": 0.7, "high": 0.9}
    progress.update(advice="aim_reached", share_found=share, to_fit=0)
    page.get_by_role("combobox", name="Aim").select_option("80%")
    expect(page.get_by_role("img", name="About 81% found, with an aim of 80%")).to_be_visible()
    expect(page.get_by_role("button", name="Finish the review")).to_be_visible()
    assert client.job(job.id).settings.aim == 0.8
    assert layout.misfits(page) == []
    app.press("Escape")
    assert answer(app, 1) == third
    expect(page.get_by_role("heading", name="You have reached your aim")).to_be_visible()
    page.get_by_role("button", name="Go on picking").click()
    assert not {*app.shown_ids(page=2)} & {*third}
    app.context.unroute_all(behavior="ignoreErrors")


def test_a_review_that_has_dried_up_is_finished_and_leads_to_the_audit(app, server, team, tmp_path):
    client, dive = team.client, SparseSurvey(server, tmp_path / "dive", client=team.client)
    model = client.upload_model(spot_detector("urchin"))
    settings = JobSettings(embed=False, continuous=True)
    new = NewJob(volume_id=dive.id, start="model", model_id=model.id, settings=settings)
    job = client.create_job(new)
    page = app.open(f"/jobs/{job.id}", team)
    app.shown_ids(page=1)
    # With nothing accepted, there is nothing to train on.
    app.press("ArrowRight", "x", "Enter")
    expect(page.get_by_role("heading", name="Hardly an animal is left")).to_be_visible()
    assert client.job(job.id).reviewed_images == 0

    app.go("Overview")
    app.click("Finish the review")
    app.click("Count them as reviewed")
    page.get_by_role("link", name="Go on to the audit").click()
    expect(page.get_by_role("button", name="Start the audit")).to_be_visible()
    assert client.job(job.id).reviewed_images == 8
