import math

import pytest
from playwright.sync_api import expect

from support.browsing import middle
from support.surveys import proposals, proposed, statuses, verdict

pytestmark = pytest.mark.browser


def test_click_drag_range_and_keys(app, client, job):
    ids, tiles = app.open_grid(job), app.tiles
    tiles.nth(0).click()
    tiles.nth(0).click()
    app.drag(middle(tiles.nth(1)), middle(tiles.nth(5)))
    tiles.nth(28).click()
    tiles.nth(31).click(modifiers=["Shift"])
    app.press("ArrowDown", "ArrowDown", "Space", "ArrowRight", "u", "ArrowRight", "x")
    app.press("ArrowRight", "Shift+ArrowRight")
    app.saved()
    accepted = {ids[n]: "accepted" for n in (1, 2, 3, 4, 5, 10, 13, 14, 28, 29, 30, 31)}
    assert statuses(client, job) == accepted | {ids[11]: "unsure", ids[12]: "rejected"}


def test_picking_a_label_answers_nothing_and_a_relabelling_drag_takes_nothing_back(
    app, client, job
):
    ids, tiles = app.open_grid(job), app.tiles
    app.press("ArrowRight")
    app.pick_label("worm")
    app.press("ArrowRight", "Space")
    app.pick_label("Sea Pen")
    tiles.nth(2).click()
    app.drag(middle(tiles.nth(2)), middle(tiles.nth(3)))
    app.press("1", "l")
    app.page.keyboard.type("half a wo")
    app.press("Tab")
    tiles.nth(4).click()
    app.saved()
    labels = {note.region_id: note.labels[0] for note in client.annotations(job.volume_id)}
    assert labels == {ids[1]: "worm", ids[2]: "Sea Pen", ids[3]: "Sea Pen", ids[4]: "worm"}
    assert "half a wo" not in [label.name for label in client.labels()]


def test_undo_takes_back_a_page_turn_and_then_each_answer(app, client, job):
    ids = app.open_grid(job)
    app.tiles.nth(2).click()
    # A key that is held down must not reject pages unseen.
    app.page.keyboard.down("Enter")
    second = app.shown_ids(page=2)
    app.page.keyboard.down("Enter")
    app.page.keyboard.up("Enter")
    app.saved()
    assert statuses(client, job) == dict.fromkeys(ids, "rejected") | {ids[2]: "accepted"}
    app.press("Control+z")
    assert app.shown_ids(page=1) == ids
    app.saved()
    assert statuses(client, job) == {ids[2]: "accepted"}
    app.press("z")
    app.saved()
    assert statuses(client, job) == {}
    app.press("n")
    assert app.shown_ids(page=2) == second


def test_paging_shows_each_region_once_and_a_skipped_page_comes_back(app, client, job):
    seen = skipped = app.open_grid(job)
    app.press("n")
    for page in range(2, math.ceil(len(proposals(client, job)) / len(skipped)) + 1):
        seen = seen + app.shown_ids(page)
        app.tiles.nth(page).click()
        app.press("Enter")
    assert sorted(seen) == sorted(region.id for region in proposals(client, job))
    app.page.get_by_role("button", name="Look for new and skipped ones").click()
    assert sorted(app.shown_ids(page=1)) == sorted(skipped)


def test_filters_likeness_and_the_large_view(app, client, job):
    regions, crab = proposals(client, job), client.label("filtered crab")
    client.submit([verdict("accept", region, label_ids=[crab.id]) for region in regions[:2]])
    client.submit([verdict("accept", regions[2])])
    ids, page = app.open_grid(job), app.page
    app.tiles.nth(7).hover()
    page.keyboard.down("v")
    expect(
        page.get_by_role("img", name=client.region(ids[7]).filename).locator("image")
    ).to_be_visible()
    page.keyboard.up("v")
    expect(page.locator(".Peek_peek")).to_be_hidden()
    app.press("m")
    expect(app.tiles.first).to_have_attribute("data-region", str(ids[7]))
    page.go_back()
    expect(app.tiles.nth(7)).to_have_attribute("data-region", str(ids[7]))

    page.get_by_label("Verdict").select_option("accepted")
    expect(app.tiles).to_have_count(3)
    page.get_by_role("combobox", name="Label", exact=True).select_option("filtered crab")
    expect(app.tiles).to_have_count(2)
    page.get_by_label("Lowest score").fill(str(regions[0].score))
    app.press("Enter")
    expect(app.tiles).to_have_count(1)
    assert app.shown_ids(page=1) == [regions[0].id]


def test_keys_never_answer_what_is_not_in_view(app, client, job):
    ids, page = app.open_grid(job), app.page
    page.get_by_role("combobox", name="Patches").focus()
    app.press("a", "Escape")
    app.tiles.nth(0).hover()
    page.keyboard.down("v")
    app.tiles.nth(1).click(force=True)
    app.press("Space", "Enter")
    page.keyboard.up("v")
    app.saved()
    assert statuses(client, job) == {ids[0]: "accepted"}


def test_another_tab_sees_an_answer_and_another_view_can_undo_it(app, client, job):
    ids, first_tiles = app.open_grid(job), app.tiles
    assert app.open_grid(job) == ids
    app.tiles.nth(3).click()
    expect(first_tiles.nth(3)).to_have_attribute("aria-selected", "true")
    app.page.get_by_role("link", name="Annotations").click()
    expect(app.tiles).to_have_count(1)
    app.press("z")
    expect(app.page.get_by_text("Took back your acceptance of 1 region")).to_be_visible()
    app.saved()
    assert statuses(client, job) == {}


def test_the_grid_fills_as_the_job_finds_more(app, client, small_survey):
    job = proposed(client, small_survey / "images", subset_size=1)
    client.extend(job.id, 4)
    app.open_grid(job)
    client.wait(client.job(job.id).task.id)
    app.press("n")
    assert len(app.shown_ids(page=2)) > 10
