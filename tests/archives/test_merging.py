"""Work goes on both on the ship and at the institute, and archives travel between them."""

import pytest

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.client import Client
from benthoscope.api.ecology import Marking
from benthoscope.api.frames import FrameChange, Optics
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.labels import KindsChange, LabelChange
from benthoscope.api.review import DescriptionChange, ReviewStage
from benthoscope.api.triage import NewAnswer, NewTriage
from benthoscope.errors import LossError
from support.accounts import Person, http_client
from support.archives import archived, row_counts
from support.browsing import Team
from support.given_outlines import diamond, give_outline
from support.processes import Server
from support.surveys import places, verdict


@pytest.fixture(scope="module")
def ships_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ship")
    server = Server(folder / "data", allow=folder)
    yield server
    server.stop()


class Side:
    """Somebody at work in a project of one volume. Things are named, since their ids differ."""

    def __init__(self, url, token, project_id):
        self.client, self.project_id = Client(url, token, project_id), project_id
        headers = {"Authorization": f"Bearer {token}", "Benthoscope-Project": str(project_id)}
        self.http = http_client(url, **headers)

    @classmethod
    def on(cls, server):
        return cls(server.url, server.token, Team(server).project.id)

    def colleague(self, role="annotator", name=None):
        person = Person(self.client, self.project_id, role, name)
        side = Side(self.client.url, person.token(), self.project_id)
        side.name = person.name
        return side

    @property
    def volume_id(self):
        (volume,) = self.client.volumes()
        return volume.id

    def image(self, number=1):
        return list(self.client.images(self.volume_id))[number - 1]

    def regions(self):
        found = self.http.get(f"/volumes/{self.volume_id}/regions").json()["items"]
        return {region["x"]: region for region in found}

    def draw(self, x, label="star", image=1):
        place = {"image_id": self.image(image).id, "circle": {"x": x, "y": 50, "r": 8}}
        self.client.submit([verdict("accept", label_ids=[self.client.label(label).id], **place)])

    def answer(self, x, decision, label=None):
        labels = [self.client.label(label).id] if label else []
        self.client.submit([verdict(decision, region_id=self.regions()[x]["id"], label_ids=labels)])

    def annotations(self):
        return {a.x: a.labels[0] for a in self.client.annotations(self.volume_id)}

    def change_frame(self, number, **change):
        wanted = FrameChange(image_ids=[self.image(number).id], **change)
        self.client.change_frames(self.volume_id, wanted)

    def zones(self):
        found = self.http.get(f"/volumes/{self.volume_id}/zones").json()["items"]
        return {zone["right"]: zone["id"] for zone in found}

    def add_zone(self, right):
        zone = {"left": 0, "top": 0.9, "right": right, "bottom": 1}
        self.http.post(f"/volumes/{self.volume_id}/zones", json=zone).raise_for_status()

    def remove_zone(self, right):
        self.http.delete(f"/zones/{self.zones()[right]}").raise_for_status()

    def takes(self, archive, **options):
        archive = archived(archive.client) if isinstance(archive, Side) else archive
        return " | ".join(self.client.restore(archive, **options).notes)

    def size(self, tmp_path):
        counts = row_counts(archived(self.client), tmp_path)
        return {table: count for table, count in counts.items() if table != "snapshots"}


@pytest.fixture
def ship(ships_server, image_files):
    side = Side.on(ships_server)
    volume = side.client.create_volume("Dive 7")
    for name in list(image_files)[:3]:
        side.client.upload_image(volume.id, name, image_files[name])
    for x in (20, 60, 100):
        side.draw(x)
    return side


@pytest.fixture
def home(server):
    return Side.on(server)


def test_labels_keep_their_order_and_follow_a_rename(ship, home):
    parent = ship.client.label("Zoanthidae")
    ship.client.create_label(NewLabel(name="anemone", parent_id=parent.id))
    ship.client.label("burrow")
    home.takes(ship)
    assert [each.name for each in home.client.labels()] == [
        "star",
        "Zoanthidae",
        "anemone",
        "burrow",
    ]
    ship.client.change_label(ship.client.label("star").id, LabelChange(name="Asterias"))
    ship.draw(140, "Asterias")
    assert "The label star was renamed to Asterias" in home.takes(ship)
    assert home.annotations() == dict.fromkeys((20, 60, 100, 140), "Asterias")


def test_a_newer_archive_adds_its_work_keeps_ours_and_doubles_nothing(
    ship, home, image_files, tmp_path
):
    for right in (0.1, 0.2):
        ship.add_zone(right)
    ship.change_frame(3, unusable=True)
    first = archived(ship.client)
    home.takes(first)

    ship.client.upload_image(ship.volume_id, "frame-0004.jpg", image_files["frame-0004.jpg"])
    ship.draw(140, image=4)
    ship.answer(20, "accept", "urchin")
    ship.answer(60, "reject")
    ship.client.set_length(ship.regions()[100]["id"], [95, 50, 105, 50])
    ship.client.set_optics(ship.volume_id, Optics(laser_spacing_m=0.1))
    ship.change_frame(1, transect="T1")
    ship.change_frame(2, transect="ship's")
    ship.remove_zone(0.1)
    ship.add_zone(0.3)
    home.draw(180)
    home.change_frame(1, fully_searched=True)
    home.change_frame(2, transect="ours")
    home.change_frame(3, unusable=False)
    home.remove_zone(0.2)

    second = archived(ship.client)
    with pytest.raises(LossError, match="would take 1 annotation out"):
        home.takes(second, allow_loss=0)
    assert home.annotations() == dict.fromkeys((20, 60, 100, 180), "star")
    notes = home.takes(second, allow_loss=1)
    assert "added 1 image, 1 zone, 1 region, 1 length, 3 verdicts" in notes
    assert "removed 1 zone" in notes
    assert "the transect of 1 image, and this server's was kept: frame-0002.jpg" in notes
    assert "took 1 annotation out of counts and exports" in notes

    def state(side):
        frames = [side.client.frame(side.image(number).id) for number in (1, 2, 3)]
        return (
            side.annotations(),
            list(side.zones()),
            side.client.optics(side.volume_id).laser_spacing_m,
            (frames[0].transect, frames[0].fully_searched, frames[1].transect, frames[2].unusable),
        )

    annotations = {20: "urchin", 100: "star", 140: "star", 180: "star"}
    merged = annotations, [0.3], 0.1, ("T1", True, "ours", False)
    assert state(home) == merged
    added = home.http.get(f"/images/{home.image(4).id}/file")
    assert added.content == image_files["frame-0004.jpg"]

    size = home.size(tmp_path)
    for archive in (second, first, ship):
        assert "has no newer work" in home.takes(archive)
    assert (state(home), home.size(tmp_path)) == (merged, size)
    ship.takes(home)
    assert (state(ship), ship.size(tmp_path)) == (merged, size)


def test_her_latest_verdict_counts_on_whichever_side_she_gave_it(ship, home):
    home.takes(ship, as_me=True)
    ship.answer(20, "accept", "early")
    home.answer(20, "accept", "late")
    home.answer(60, "accept", "early")
    ship.answer(60, "accept", "late")
    home.takes(ship, as_me=True)
    ship.takes(home)
    assert home.annotations() == ship.annotations() == {20: "late", 60: "late", 100: "star"}


def test_a_polygon_that_is_moved_on_one_side_arrives_as_that_polygon(ship, home):
    triangle = {"shape": "polygon", "points": [180, 100, 220, 100, 190, 140]}
    ship.client.submit([verdict("accept", image_id=ship.image().id, geometry=triangle)])
    home.takes(ship, as_me=True)
    assert home.regions()[200]["geometry"] == triangle
    circle = {"x": 210, "y": 120, "r": 20}
    ship.client.submit([verdict("accept", region_id=ship.regions()[200]["id"], circle=circle)])
    home.takes(ship, as_me=True)
    assert home.regions().keys() == {20, 60, 100, 210}
    assert home.regions()[210]["geometry"] == triangle | {"points": [190, 100, 230, 100, 200, 140]}


def test_only_an_operator_speaks_for_a_colleague(ship, home):
    alice, admin = home.colleague(), home.colleague("admin")
    home.takes(ship)
    alice.draw(140)
    alice.http.put(f"/images/{home.image().id}/labels/{home.client.label('mud').id}")
    ship.takes(home)
    assert "has no newer work" in admin.takes(ship)

    # On the ship, anybody can have an account of that name.
    aboard = ship.colleague(name=alice.name)
    aboard.answer(140, "reject")
    aboard.http.delete(f"/images/{ship.image().id}/labels/{ship.client.label('mud').id}")

    notes = admin.takes(ship)
    assert "1 disputed between the archive and this server" in notes
    assert "changes to 1 image label of other members were left out" in notes
    names = {agent["id"]: agent["name"] for agent in home.http.get("/agents").json()["items"]}
    given = home.client.verdicts(home.regions()[140]["id"])
    assert [(names[v.agent_id], v.decision) for v in given] == [
        (alice.name, "accept"),
        (f"{alice.name} (from an archive)", "reject"),
    ]
    assert sum(len(image.label_ids) for image in home.client.image_labels(home.volume_id)) == 1


def test_a_change_of_mind_stays_with_the_author_of_the_earlier_verdicts(ship, home):
    admin = home.colleague("admin")
    admin.takes(ship, as_me=True)
    ship.answer(20, "accept", "urchin")
    admin.takes(ship)
    (changed,) = (each for each in home.client.annotations(home.volume_id) if each.x == 20)
    assert (changed.labels, [a.name for a in changed.authors]) == (["urchin"], [admin.name])


def test_two_images_of_one_name_both_stay(ship, home, image_files):
    home.takes(ship)
    home.client.upload_image(home.volume_id, "new.jpg", image_files["frame-0004.jpg"])
    ship.client.upload_image(ship.volume_id, "new.jpg", image_files["frame-0005.jpg"])
    ship.draw(140, image=4)
    name = f"new-{ship.image(4).sha256[:8]}.jpg"
    assert f"were renamed: {name}" in home.takes(ship)
    assert "has no newer work" in home.takes(ship)
    assert [a.filename for a in home.client.annotations(home.volume_id)][-1] == name
    assert home.client.volume(home.volume_id).image_count == 5


def test_merged_duplicates_and_answered_imports_travel_and_no_animal_is_lost(ship, home, tmp_path):
    def merge(side, *xs):
        side.client.merge_duplicates([side.regions()[x]["id"] for x in xs])

    for x in (23, 63):
        ship.draw(x)
    ship.client.import_file(
        ship.volume_id, "old", b"filename,x,y,r,label\nframe-0002.jpg,9,9,9,star"
    )
    home.takes(ship)
    merge(ship, 20, 23)
    merge(ship, 60, 63)
    merge(home, 63, 60)
    for side in (ship, home):
        side.draw(200)
    (question,) = ship.client.imports(ship.volume_id)
    ship.client.answer_import(ship.volume_id, question.id, "all")
    home.takes(ship)
    assert sorted(a.x for a in home.client.annotations(home.volume_id)) == [9, 20, 63, 100, 200]
    assert [each.searched for each in home.client.imports(home.volume_id)] == ["all"]
    size = home.size(tmp_path)
    assert "has no newer work" in home.takes(ship)
    ship.takes(home)
    home.takes(ship)
    assert len(ship.annotations()) == len(home.annotations()) == 5
    assert home.size(tmp_path) == size


def test_a_volume_of_another_project_is_named_and_left_alone(ship, home, server):
    home.takes(ship)
    ship.draw(140)
    stranger = Side.on(server)
    assert "in another project" in stranger.takes(ship)
    assert (list(stranger.client.volumes()), len(home.annotations())) == ([], 3)


def test_audits_and_triages_go_on(ship, home, tmp_path):
    audit = ship.client.create_audit(ship.volume_id)
    labels = [ship.client.label(name).id for name in ("mud", "rock")]
    triage = ship.client.create_triage(
        ship.volume_id, NewTriage(subject="images", label_ids=labels)
    )
    home.takes(ship)
    unit = next(ship.client.audit_units(audit.id))
    marking = Marking(marks=[{"x": 300, "y": 200, "r": 9}], is_done=True, revision=0)
    ship.client.mark_unit(audit.id, unit.id, marking)
    answers = [NewAnswer(item_id=item.id, choice=1) for item in ship.client.lease(triage.id).items]
    ship.client.answer(triage.id, answers)
    ship.client.finish_triage(triage.id)

    assert "3 triage answers" in home.takes(ship)
    (ours,) = home.client.triages(home.volume_id)
    assert ours.finished_at == ship.client.get_triage(triage.id).finished_at
    summaries = [side.client.summary(side.volume_id).audit for side in (ship, home)]
    done = next(home.client.audit_units(summaries[1].id))
    assert (done.is_done, [mark.x for mark in done.marks]) == (True, [300])
    assert home.size(tmp_path) == ship.size(tmp_path)


@pytest.mark.long
def test_a_job_goes_on_and_one_that_went_on_twice_becomes_two(ship, home, tmp_path):
    def candidates(side):
        jobs = sorted(side.client.jobs(side.volume_id), key=lambda job: job.id)
        return [places(side.client.regions(job.id, ReviewStage.CANDIDATES)) for job in jobs]

    def detections(side):
        jobs = sorted(side.client.jobs(side.volume_id), key=lambda job: job.id)
        found = (side.client.detections(job.id) for job in jobs)
        return [sorted((d.filename, d.round, d.geometry.points) for d in each) for each in found]

    def train(side):
        job = min(side.client.jobs(side.volume_id), key=lambda job: job.id)
        side.client.wait(side.client.train(job.id).task.id)

    settings = JobSettings(training_steps=1, min_score=0)
    job = ship.client.create_job(NewJob(volume_id=ship.volume_id, settings=settings))
    ship.client.wait(job.task.id)
    for x in range(140, 400, 40):
        ship.draw(x, image=2)
    home.takes(ship)
    train(ship)
    assert "added 1 model" in home.takes(ship)
    assert candidates(home) == candidates(ship)
    assert home.size(tmp_path) == ship.size(tmp_path)

    home.draw(30, image=3)
    train(home)
    train(ship)
    # The two jobs share their regions, and a region has one circle. Their detections stay apart.
    ours, found = candidates(home), detections(home)
    assert "A job went on both here and there" in home.takes(ship)
    assert candidates(home)[:1] == ours
    assert detections(home) == [*found, *detections(ship)]
    size = home.size(tmp_path)
    assert "has no newer work" in home.takes(ship)
    assert home.size(tmp_path) == size
    assert home.client.check_archive().missing == []


def test_tags_notes_and_outlines_travel_and_merge(ship, home, ships_server):
    def describe(side, x, **change):
        side.client.describe([DescriptionChange(region_id=side.regions()[x]["id"], **change)])

    def outline(x):
        region = ship.client.region(ship.regions()[x]["id"])
        give_outline(ships_server, ship.project_id, region, diamond(x, 50, 12))
        return region.id

    def described(side):
        found = side.client.annotations(side.volume_id)
        return {a.x: (sorted(a.tags), a.note, a.outline_source) for a in found}

    describe(ship, 20, add_tag_names=["damaged"], note="first")
    refused_later = outline(60)
    home.takes(ship)
    assert described(home) == described(ship)

    describe(ship, 20, remove_tag_ids=[ship.client.label("damaged").id], note="second")
    describe(ship, 100, add_tag_names=["small"], note="at sea")
    ship.client.decide_on_outlines([refused_later], "refused")
    outline(100)
    describe(home, 100, add_tag_names=["pale"], note="at home")
    assert "note" in home.takes(ship)
    assert described(home) == {
        20: ([], "second", None),
        60: ([], None, None),
        100: (["pale", "small"], "at home", "automatic"),
    }


def test_a_label_of_the_archive_that_is_a_tag_here_is_not_counted(ship, home):
    home.client.state_kinds(KindsChange(kind="tag", label_ids=[home.client.label("star").id]))
    home.takes(ship)
    found = home.client.annotations(home.volume_id)
    assert [(each.labels, each.tags) for each in found] == [([], ["star"])] * 3
