"""A volume as one workspace: its tabs, its overview, its gallery, and deleting things."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from benthoscope.api.accounts import NewMember, NewUser
from benthoscope.api.catalogue import NewLabel
from benthoscope.api.cover import NewCoverSurvey, NewPointAnswer
from benthoscope.api.leaderboard import OutsideEntry
from benthoscope.api.test_sets import NewTestSet
from benthoscope.api.triage import NewTriage
from benthoscope.images.decoding import encode_jpeg
from support import layout
from support.browsing import PASSWORD, Team, unique
from support.scenes.cameras import photo
from support.scenes.sparse_survey import SparseSurvey
from support.scenes.spot_detector import write_images
from support.scenes.videos import write_clip
from support.surveys import proposals, verdict

pytestmark = pytest.mark.browser

TABS = ["Overview", "Review", "Images", "Annotations", "Cover", "Results"]


@pytest.fixture
def dive(server, team, tmp_path):
    return SparseSurvey(server, tmp_path / "dive", client=team.client)


def next_step(page):
    return page.get_by_role("region", name="Next step")


def test_no_page_overflows_with_long_names(app, server, tmp_path):
    team, long = Team(server), "Wide_name_without_a_space_" * 5
    client, taxon = team.client, f"Ophiomusa_{long}"
    user = client.create_user(NewUser(name=unique(long), password=PASSWORD, is_operator=True))
    client.set_member(team.project.id, NewMember(name=user.name, role="admin"))
    dive = SparseSurvey(server, tmp_path / long, client=client)
    client.rename_volume(dive.id, long)
    picture = encode_jpeg(np.full((192, 256, 3), 90, np.uint8))
    image = client.upload_image(dive.id, f"0/{long}/{long}.jpg", picture).image
    client.upload_image(dive.id, f"{long}.jpg", b"")
    label = client.create_label(NewLabel(name=taxon))
    client.create_label(NewLabel(name=f"{taxon} minor", parent_id=label.id))
    dive.give("filename,lat,lng,transect", f"00.jpg,54,7,{long}", f"01.jpg,54.01,7,{long}")
    rows = [f"{image.filename},{x},20,8,{taxon}" for x in (20, 22)]
    dive.give("filename,x,y,r,label", *rows, name=f"{long}.csv")
    client.wait(client.measure(dive.id).id)
    job = dive.search(taxon)
    dive.accept(job, [0], taxon)
    client.wait(client.extend(job.id, 3).task.id)
    triage = client.create_triage(dive.id, NewTriage(subject="images", label_ids=[label.id]))
    audit = client.create_audit(dive.id, 9)
    cover = client.create_cover_survey(dive.id, NewCoverSurvey(name=long, points_per_image=2))
    points = [point.id for point in client.sample_points(cover.id)]
    answers = [NewPointAnswer(key=f"{key}", point_id=key, label_id=label.id) for key in points[1:]]
    client.answer_points(cover.id, answers)
    clip = write_clip(tmp_path / "a.mp4", range(10)).read_bytes()
    client.upload_image(dive.id, f"{long}.mp4", clip, frame_interval_s=1)
    frozen = NewTestSet(name=long, source="chosen", image_ids=[image.id])
    test_set = client.create_test_set(dive.id, frozen)
    found = f"filename,x,y,r,label,score\n{image.filename},9,9,5,{taxon},0.5"
    client.score_predictions(test_set.id, OutsideEntry(name=long), found.encode())
    addresses = layout.addresses(
        testSetId=test_set.id,
        videoId=next(client.videos(dive.id)).id,
        projectId=team.project.id,
        volumeId=dive.id,
        jobId=job.id,
        imageId=image.id,
        labelId=label.id,
        surveyId=cover.id,
        auditId=audit.id,
        triageId=triage.id,
    )
    assert {"/", f"/jobs/{job.id}/export", f"/volumes/{dive.id}/triages/{triage.id}/rapid"} < {
        *addresses
    }

    page = app.visit(team.link())
    app.sign_in(user.name, PASSWORD)
    expect(page.get_by_role("heading", name="Volumes")).to_be_visible()
    misfits = {}
    for address in addresses:
        layout.settle(page, address)
        expect(page.get_by_text("Could not load")).to_have_count(0)
        if address.startswith(("/volumes", "/jobs")):
            tabs = page.get_by_role("navigation", name="Views")
            expect(tabs.get_by_role("link")).to_have_text(TABS)
            assert tabs.locator("[aria-current]").count() == 1, address
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        misfits[address] = layout.misfits(page)
    assert {address: found for address, found in misfits.items() if found} == {}


def test_a_double_click_starts_one_staged_job_and_next_leads_on(app, team, dive):
    page = app.open(f"/volumes/{dive.id}", team)
    app.go("Review")
    page.get_by_text("Settings").click()
    page.get_by_label("Go in four separate stages").check()
    page.get_by_role("button", name="Find what stands out").dblclick()
    expect(next_step(page)).to_contain_text("Go through what stands out", timeout=120_000)
    (job,) = team.client.jobs(dive.id)

    # With nothing left to pick from, the way leads on through tomorrow's images or by drawing.
    team.client.submit([verdict("reject", each) for each in proposals(team.client, job)], job.id)
    app.go("Overview")
    expect(next_step(page).get_by_role("link", name="Open the images")).to_be_visible()
    write_images(dive.folder, [0] * 10)
    page.get_by_text("Add images", exact=True).click()
    app.click("Look for new images in its folder")
    expect(next_step(page).get_by_role("button", name="Look in 2 more images")).to_be_visible()


def test_a_volume_is_renamed_and_its_job_and_an_image_are_deleted(app, team, dive):
    job = dive.search()
    dive.accept(job, [0, 3])
    page = app.open("/", team)
    card = page.locator(f'a[href="#/volumes/{dive.id}"]')
    expect(card).to_contain_text("8 images, 2 annotations")
    expect(card.locator("img")).to_have_js_property("naturalWidth", 256)
    card.click()
    app.click("Rename")
    page.get_by_label("Name", exact=True).fill("   ")
    app.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("The name must not be empty")
    expect(page.get_by_label("Name", exact=True)).to_have_value("   ")
    page.get_by_label("Name", exact=True).fill("Ridge <b>")
    app.press("Enter")
    expect(page.get_by_role("banner")).to_contain_text("Ridge <b>")

    app.go("Review")
    app.click("Delete job")
    expect(page.get_by_role("dialog")).to_contain_text("1 find that nobody has answered")
    app.click("Delete the job")
    expect(page.get_by_role("button", name="Start the review")).to_be_visible()
    expect(page.get_by_role("region", name="Progress")).to_contain_text("2 on 2 images")

    page.get_by_role("link", name="03.jpg").click()
    app.click("Delete image")
    expect(page.get_by_role("dialog")).to_contain_text("its 1 annotation and")
    app.click("Delete the image")
    expect(page.get_by_role("heading", name="04.jpg")).to_be_visible()
    app.go("Overview")
    expect(page.get_by_role("region", name="Progress")).to_contain_text("1 on 1 image")
    expect(page.get_by_text("1 deleted image")).to_be_visible()
    page.evaluate("id => { location.hash = `/jobs/${id}` }", job.id)
    expect(page.get_by_role("heading", name="There is no such job")).to_be_visible()


def test_the_gallery_keeps_its_page_in_the_address(app, team, tmp_path):
    for number in range(60):
        (tmp_path / f"{number:02}.jpg").write_bytes(photo(4 * number))
    volume = team.client.create_volume("many", tmp_path)
    team.client.wait(volume.task.id)
    page = app.open(f"/volumes/{volume.id}/images", team)
    app.click("Next")
    page.get_by_role("link", name="58.jpg").click()
    expect(page.get_by_role("heading", name="58.jpg")).to_be_visible()
    image_id = page.url.rpartition("/")[2]
    page.go_back()
    page.reload()
    second = page.get_by_role("list", name="Thumbnails, page 2").get_by_role("link")
    expect(second).to_have_count(4)
    page.get_by_label("Find by name").fill("7.j")
    expect(page.get_by_role("heading", name="6 matching images")).to_be_visible()
    page = app.open(f"/volumes/{volume.id}/images?around={image_id}", team)
    expect(page).to_have_url(re.compile(r"images\?page=2$"))


def test_a_project_is_deleted_only_by_its_name(app, server):
    team = Team(server)
    team.client.create_volume("kept")
    page = app.open(f"/projects/{team.project.id}", team)
    app.click("Delete")
    expect(page.get_by_role("dialog")).to_contain_text("1 volume with 0 images")
    name = page.get_by_label("Type the project")
    name.fill("yes")
    app.press("Enter")
    expect(page.get_by_text("nothing was deleted")).to_be_visible()
    assert len(list(team.client.volumes())) == 1
    name.fill(team.project.name)
    app.press("Enter")
    expect(page.get_by_role("heading", name="Volumes")).to_be_visible()
    assert f"project={team.project.id}#" not in page.url
