"""From annotations to numbers: the audit, scale, lengths, exclusion and the report."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from benthoscope.api.ecology import AuditMark, Marking
from benthoscope.api.labels import KindsChange
from benthoscope.synthetic import write_survey
from support.browsing import PASSWORD, middle
from support.pointing import click_at, on_screen
from support.surveys import ingested

pytestmark = pytest.mark.browser

IMAGES, SAMPLE = 14, 10


@pytest.fixture(scope="module")
def client(team):
    return team.client


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ecology")
    write_survey(folder, images=IMAGES, size_hw=(320, 448), seed=5)
    return folder


@pytest.fixture
def volume(client, survey):
    """Every image has two annotations, so that any sample does."""
    made = ingested(client, survey / "images")
    rows = [
        f"{image.filename},{x},100,15,sea star\n"
        for image in client.images(made.id)
        for x in (100, 200)
    ]
    table = "filename,x,y,r,label\n" + "".join(rows)
    client.import_file(made.id, "found.csv", table.encode(), searched="all")
    return made


def auditing(page, position, of=SAMPLE):
    expect(page.get_by_text(f"Audit: image {position} of {of}")).to_be_visible()
    expect(page.locator(".Viewport_viewport image").first).to_be_visible()


def row(page, table, name):
    return page.get_by_role("table", name=table).get_by_role("row").filter(has_text=name)


def test_an_audit_turns_found_counts_into_totals(app, team, client, volume):
    page = app.open(f"/volumes/{volume.id}", team)
    app.go("Results")
    expect(page.get_by_text("found, not totals. There is no audit yet")).to_be_visible()
    expect(page.get_by_role("columnheader", name=re.compile("Total|m²"))).to_have_count(0)
    page.get_by_label("Sample size").fill(str(SAMPLE))
    app.click("Start the audit")

    auditing(page, 1)
    expect(page.locator(".Ring_region, .LabelPanel_labels .LabelPanel_count")).to_have_count(0)
    app.pick_label("sea star")
    click_at(page, (100, 100), (300, 250))
    # The reply to the undo comes in the middle of the next drag.
    held = []
    app.saved()
    page.route("**/units/*", lambda route: held.append(route), times=1)
    app.press("z", "Shift+C")
    page.mouse.move(*on_screen(page, 350, 200))
    page.mouse.down()
    page.mouse.move(*on_screen(page, 362, 200), steps=2)
    expect(app.saving).to_contain_text("Saving 1 audit mark")
    held[0].continue_()
    app.saved()
    page.mouse.up()
    app.press("Escape")
    expect(page.locator(".Ring_region")).to_have_count(2)
    app.click("Enter Done")
    overlooked = page.locator(".MarkLayer_unmarked .Ring_line")
    expect(overlooked).to_have_count(1)
    page.mouse.click(*middle(overlooked))
    expect(page.get_by_text("3 marks")).to_be_visible()
    app.click("Enter Go on")

    auditing(page, 2)
    app.saved()
    page.reload()
    auditing(page, 2)
    app.pick_label("sea star")
    for position in range(2, SAMPLE + 1):
        auditing(page, position)
        click_at(page, (100, 100), (200, 100), *[(350, 200)] * (position % 2))
        app.click("Enter Done")
    page.get_by_role("link", name="See the totals").click()

    # Half of the sample had a miss.
    cells = row(page, "Abundance", "sea star").get_by_role("cell")
    expect(cells).to_have_count(3)
    found, total, recall = cells.all_inner_texts()
    assert found == str(2 * IMAGES)
    assert re.fullmatch(rf"{2.5 * IMAGES:.0f} \(\d+\N{{EN DASH}}\d+\)", total)
    assert recall.startswith("80% (")
    assert len(list(client.annotations(volume.id))) == 2 * IMAGES
    audit = client.summary(volume.id).audit
    dragged = next(client.audit_units(audit.id)).marks[1]
    assert (dragged.x, dragged.y, dragged.r) == pytest.approx((350, 200, 12), abs=1)

    page.get_by_label("For totals within").select_option("0.02")
    more = client.summary(volume.id, precision=0.02).all.more_units
    needs = row(page, "Precision", "All animals")
    expect(needs).to_contain_text(f"{more} more images")
    needs.get_by_role("button", name=f"Enlarge the sample to {SAMPLE + more}").click()
    page.get_by_role("link", name="Go on with the audit").click()
    auditing(page, SAMPLE + 1, of=SAMPLE + more)


def test_marks_outlast_a_lost_reply_and_join_a_colleagues(app, team, client, volume):
    audit = client.create_audit(volume.id, 2)
    first, second = client.audit_units(audit.id)
    page = app.open(f"/volumes/{volume.id}/audits/{audit.id}", team)
    auditing(page, 1, of=2)

    def lose_reply(route):
        route.fetch()
        route.abort()

    page.route("**/units/*", lose_reply, times=1)
    click_at(page, (50, 50))
    expect(app.saving).to_contain_text("1 audit mark unsaved")
    click_at(page, (150, 250), (50, 50))
    app.press("x")
    click_at(page, (150, 250))
    app.pick_label("sea star")
    app.press("y")
    app.saved()
    stored = next(client.audit_units(audit.id))
    assert [(round(m.x, -1), m.label_id) for m in stored.marks] == [
        (150, client.label("sea star").id)
    ]

    theirs = [*stored.marks, AuditMark(x=400, y=250, r=10)]
    client.mark_unit(audit.id, first.id, Marking(marks=theirs, revision=stored.revision))
    click_at(page, (300, 50))
    app.saved()
    expect(page.locator(".Ring_region")).to_have_count(3)
    marks = next(client.audit_units(audit.id)).marks
    assert sorted(round(mark.x, -1) for mark in marks) == [150, 300, 400]

    app.click("Exclude as unusable")
    app.click("Exclude the image")
    expect(page.get_by_role("heading", name=second.filename)).to_be_visible()
    auditing(page, 1, of=2)
    app.click("Enter Done")
    expect(page.locator(".MarkLayer_unmarked .Ring_line")).to_have_count(2)
    assert client.summary(volume.id).frames.unusable == 1


def test_marks_dots_and_lengths_outlive_a_closed_tab(app, team, client, volume):
    audit, image = client.create_audit(volume.id, 2), next(client.images(volume.id))
    auditor = app.open(f"/volumes/{volume.id}/audits/{audit.id}", team)
    auditing(auditor, 1, of=2)
    viewer = app.open(f"/volumes/{volume.id}/images/{image.id}", team)
    expect(viewer.locator(".Ring_region")).to_have_count(2)
    expect(viewer.get_by_label("Scale and area")).to_be_visible()

    app.context.set_offline(True)
    viewer.mouse.dblclick(*on_screen(viewer, 300, 200))
    app.press("b")
    app.drag(on_screen(viewer, 280, 200), on_screen(viewer, 320, 200))
    expect(viewer.locator(".MeasureLayer_measures text")).to_have_text("40 px")
    app.press("m")
    click_at(viewer, (100, 280), (300, 280))
    click_at(auditor, (50, 50))
    expect(app.saving).to_contain_text("1 length, 1 laser dot change and 1 audit mark unsaved")
    viewer.close()
    auditor.close()

    app.context.set_offline(False)
    page = app.open(f"/volumes/{volume.id}/images/{image.id}", team)
    app.saved()
    expect(page.locator(".MeasureLayer_measures text")).to_have_text("40 px")
    assert client.frame(image.id).laser_dots == pytest.approx([100, 280, 300, 280], abs=1)
    assert [round(mark.x, -1) for mark in next(client.audit_units(audit.id)).marks] == [50]


def test_lasers_by_hand_give_a_scale_and_lengths(app, team, client, volume):
    image = next(client.images(volume.id))
    page = app.open(f"/volumes/{volume.id}/images/{image.id}", team)
    scale, length = page.get_by_label("Scale and area"), page.locator(".MeasureLayer_measures text")
    expect(scale).to_contain_text("No scale")
    expect(page.locator(".Ring_region")).to_have_count(2)
    # On a circle that the server has only just heard of.
    page.mouse.dblclick(*on_screen(page, 300, 200))
    app.press("b")
    app.drag(on_screen(page, 280, 200), on_screen(page, 320, 200))
    expect(length).to_have_text("40 px")
    app.press("m")
    click_at(page, (100, 280), (300, 280))
    page.get_by_role("link", name="Give the lasers").click()
    page.get_by_label("Laser spacing, cm").fill("20")
    app.press("Enter")
    expect(page.get_by_text("✓ Saved")).to_be_visible()
    expect(page.get_by_label("Laser spacing, cm")).to_have_value("20")
    page.go_back()
    expect(scale).to_contain_text("from laser dots placed by hand")
    expect(length).to_have_text(re.compile(r"(39|40)(\.\d)? mm"))
    assert client.frame(image.id).metres_per_px == pytest.approx(0.001, rel=0.01)
    page.get_by_role("button", name="No dots here").click()
    expect(scale).to_contain_text("No scale. Marked as having no dots")
    page.get_by_role("button", name="Back to automatic").click()
    expect(scale).not_to_contain_text("no dots")
    click_at(page, (300, 190))
    app.press("Shift+B")
    expect(length).to_have_count(0)


def test_high_frames_are_excluded_and_unreviewed_ones_stay_blank(app, team, client, survey):
    volume = ingested(client, survey / "images")
    high, seen, empty, unseen, *_ = (image.filename for image in client.images(volume.id))
    heights = f"filename,distance_to_ground\n{high},9\n{seen},2\n"
    client.import_file(volume.id, "heights.csv", heights.encode())
    found = f"filename,x,y,r,label\n{seen},50,50,9,<b>star</b>\n"
    client.import_file(volume.id, "found.csv", found.encode())
    page = app.open(f"/volumes/{volume.id}/frames", team)
    page.get_by_label("Height, m").fill("5")
    app.click("Select those higher than")
    app.click("Exclude")
    expect(row(page, "Frames", high)).to_contain_text("unusable")
    page.get_by_label(f"Select {empty}").check()
    app.click("Fully searched")
    expect(row(page, "Frames", empty)).to_contain_text("fully searched")
    page.get_by_label(f"Select {seen}").check()
    app.click("Set transect")
    page.get_by_label("Transect or station").fill("North")
    app.click("Set the transect")
    expect(row(page, "Frames", seen)).to_contain_text("North")

    expect(page.get_by_role("columnheader").last).to_have_text("<b>star</b>")
    for filename, count in {seen: "1", empty: "0", unseen: ""}.items():
        expect(row(page, "Frames", filename).get_by_role("cell").last).to_have_text(count)
    app.go("Results")
    expect(page.get_by_text("Left out: 1 unusable")).to_be_visible()
    expect(row(page, "Transects", "North")).to_be_visible()


def test_a_viewer_downloads_the_report_and_starts_nothing(app, team, client, volume):
    rows = [f"{i.filename},2024-05-01T10:00:00Z,54.1,7.2\n" for i in client.images(volume.id)]
    places = "filename,taken_at,lat,lng\n" + "".join(rows)
    client.import_file(volume.id, "places.csv", places.encode())
    client.state_kinds(KindsChange(kind="organism", label_ids=[client.label("sea star").id]))
    client.wait(client.measure(volume.id).id)
    page = app.visit(team.link(f"/volumes/{volume.id}/numbers"))
    app.sign_in(team.user("Vera", "viewer").name, PASSWORD)

    expect(page.get_by_role("heading", name="Audit")).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("Start|Save"))).to_have_count(0)
    page.get_by_role("link", name="Get the report").click()

    def downloaded(what):
        with page.expect_download() as download:
            app.click(f"Download {what}")
        return download.value.path()

    assert "sea star" in downloaded("report").read_text()
    assert zipfile.is_zipfile(downloaded("tables"))
    assert "meta.xml" in zipfile.ZipFile(downloaded("Darwin Core")).namelist()
    expect(page.get_by_role("button", name=re.compile("Start|Save"))).to_have_count(0)


def test_leaving_most_annotations_unmarked_is_asked_about(app, team, client, volume):
    rows = [
        f"{image.filename},{x},200,15,sea star\n"
        for image in client.images(volume.id)
        for x in (100, 200, 300)
    ]
    table = "filename,x,y,r,label\n" + "".join(rows)
    client.import_file(volume.id, "more.csv", table.encode(), searched="all")
    audit = client.create_audit(volume.id, 2)
    page = app.open(f"/volumes/{volume.id}/audits/{audit.id}", team)
    auditing(page, 1, of=2)
    app.click("Enter Done")
    app.click("Enter Go on")
    expect(page.get_by_text("5 annotations here have no mark")).to_be_visible()
    app.click("Cancel")
    auditing(page, 1, of=2)
    app.click("Enter Go on")
    app.click("They are wrong")
    auditing(page, 2, of=2)
