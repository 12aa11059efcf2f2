"""The annotations of a whole project, listed by the API and worked on in one grid."""

import re

import pytest
from playwright.sync_api import expect

from benthoscope.api.review import DescriptionChange, Status
from benthoscope.errors import NotFoundError
from support.browsing import middle
from support.projects import Project
from support.surveys import verdict

STAR, CUCUMBER = "Asteroidea", "Holothuroidea"


class Dives:
    """Three volumes whose only images have one name. The second and third share their name too."""

    def __init__(self, server, image):
        self.project = project = Project(server, image)
        self.client = client = project.client
        self.volumes, images = [project.volume], [project.image]
        for _ in range(2):
            self.volumes.append(client.create_volume("dive").id)
            images.append(client.upload_image(self.volumes[-1], "a.jpg", image).image.id)
        drawn = [(0, STAR), (1, STAR), (2, STAR), (1, CUCUMBER)]
        verdicts = [
            verdict(
                "accept",
                image_id=images[at],
                circle={"x": 40 + 50 * n, "y": 50, "r": 12},
                label_ids=[project[name]],
            )
            for n, (at, name) in enumerate(drawn)
        ]
        self.ids = [stored.region_id for stored in client.submit(verdicts)]

    def listed(self, *args, **filters):
        return [each.id for each in self.client.project_regions(*args, **filters)]

    def labels(self):
        """Return the labels in each volume, as the volume's own list has them."""
        return [[a.labels[0] for a in self.client.annotations(key)] for key in self.volumes]


@pytest.fixture
def dives(server, image_files):
    return Dives(server, next(iter(image_files.values())))


def test_a_projects_regions_are_filtered_and_tallied_by_volume(server, image_files, dives):
    project, client, ids, volumes = dives.project, dives.client, dives.ids, dives.volumes
    stranger = Project(server, next(iter(image_files.values())))
    stranger.annotate(STAR)
    client.describe([DescriptionChange(region_id=ids[2], note="one arm")])
    client.submit([verdict("reject", client.region(ids[0]))])

    assert dives.listed() == ids
    assert dives.listed(status=Status.ACCEPTED) == ids[1:]
    assert dives.listed([volumes[1]]) == [ids[1], ids[3]]
    assert dives.listed(volumes[1:], label_id=project[STAR]) == ids[1:3]
    assert dives.listed(note="arm") == [ids[2]]
    assert client.region(ids[2]).volume_id == volumes[2]

    def counts(*chosen):
        return {n.label_id: n.count for n in client.project_tally(chosen).labels}

    assert counts() == {project[STAR]: 2, project[CUCUMBER]: 1}
    assert counts(volumes[0], volumes[2]) == {project[STAR]: 1}
    with pytest.raises(NotFoundError):
        dives.listed([stranger.volume])
    with pytest.raises(NotFoundError):
        counts(stranger.volume)


@pytest.mark.browser
def test_one_grid_relabels_and_undoes_across_volumes(app, server, dives):
    before, ids = dives.labels(), dives.ids
    page = app.visit(f"/?token={server.token}&project={dives.project.id}#/")
    page.get_by_role("banner").get_by_role("link", name="Annotations").click()
    assert app.shown_ids(page=1) == ids
    app.pick_label(CUCUMBER)
    app.drag(middle(app.tiles.nth(0)), middle(app.tiles.nth(1)))
    page.mouse.click(*middle(app.tiles.nth(2)))
    app.saved()
    assert dives.labels() == [[CUCUMBER], [CUCUMBER, CUCUMBER], [CUCUMBER]]

    # In a volume, Z passes over the later step that changed only another volume.
    app.point_at(ids[1])
    app.press("i")
    expect(page).to_have_url(re.compile(f"#/volumes/{dives.volumes[1]}/images/"))
    expect(page.get_by_role("heading", name="a.jpg")).to_be_visible()
    app.press("z")
    app.saved()
    assert dives.labels() == [[STAR], [STAR, CUCUMBER], [CUCUMBER]]
    page.go_back()
    app.shown_ids(page=1)
    app.press("z")
    app.saved()
    assert dives.labels() == before

    app.click("All 3 volumes ▾")
    page.get_by_role("checkbox", name="one image").click()
    expect(app.tiles).to_have_count(3)
    app.press("Escape")
    page.get_by_role("combobox", name="Label", exact=True).select_option(STAR)
    expect(app.tiles).to_have_count(2)
    page.reload()
    assert app.shown_ids(page=1) == ids[1:3]
    expect(page.get_by_role("button", name=STAR)).to_contain_text(f"{STAR}2")
    page.get_by_role("button", name="Clear filters").click()
    expect(app.tiles).to_have_count(4)
