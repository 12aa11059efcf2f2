"""The leaderboard in Chromium."""

import pytest
from playwright.sync_api import expect

from support.layout import misfits
from support.scenes.spot_board import CRABS, STARS, SpotBoard, table
from support.scenes.spot_detector import spot_detector

pytestmark = pytest.mark.browser


def test_she_scores_a_model_and_a_file_and_looks_at_their_mistakes(app, server, tmp_path):
    board = SpotBoard(server, tmp_path / "spots").freeze()
    model = board.client.upload_model(spot_detector("star"))
    board.submit("<b>cheat</b> " + 30 * "long", table(STARS + CRABS), learnt="yes")
    (tmp_path / "rival.csv").write_bytes(table([*CRABS, "00.jpg,64,48,10,crab"]))
    page = app.open("/models", board.team)
    page.get_by_role("link", name="Spots", exact=True).click()
    rows = page.get_by_role("region", name="Detectors").locator("tbody tr")
    chosen = page.get_by_role("region", name="The chosen entry")
    tiles = page.get_by_role("region", name="Mistakes").get_by_role("listitem")

    app.click("Score it")
    expect(chosen.get_by_role("heading", name=f"Model {model.id}, from spots")).to_be_visible()
    expect(tiles).to_have_text(6 * ["crab"])
    page.get_by_text("Another program").click()
    page.get_by_label("File", exact=True).set_input_files(tmp_path / "rival.csv")
    app.click("Score the predictions")
    expect(rows).to_contain_text(["1rival.csv", f"2Model {model.id}", "<b>cheat</b>"])
    expect(rows).to_contain_text(["63.6%", "37.9%", "Not ranked. It has learnt"])
    expect(chosen.get_by_role("img", name="Precision against").locator("circle")).to_have_count(3)
    page.get_by_role("button", name="Misnamed 1").click()
    expect(tiles).to_have_text(["starSaid crab, 0.84"])
    assert not misfits(page)

    page.get_by_role("button", name="rival.csv").click()
    expect(chosen.get_by_role("img", name="Precision against")).to_be_in_viewport(ratio=0.9)
    expect(chosen.get_by_role("list", name="Legend")).to_contain_text("rival.csv")
    page.get_by_label("Rank by").select_option(label="star (5)")
    expect(rows).to_contain_text([f"1Model {model.id}", "2rival.csv", "cheat"])
    tiles.get_by_role("img", name="00.jpg").click()
    expect(page.get_by_role("dialog").locator("[data-role]")).to_have_count(2)
    page.get_by_role("link", name="Open it with").click()
    expect(page.get_by_role("link", name="All images")).to_be_visible()
    page.go_back()
    expect(tiles).to_have_text(["starSaid crab, 0.84"])
    app.click("Remove")
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(rows).to_have_count(2)
