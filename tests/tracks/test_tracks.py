"""Tracks through overlapping stills, as a reviewer and a program meet them."""

import csv
import io
import zipfile
from collections import defaultdict

import pytest

from benthoscope.api.frames import FrameRules
from benthoscope.api.jobs import JobSettings, NewJob
from benthoscope.api.review import Circle, ReviewStage
from benthoscope.api.triage import NewTriage
from benthoscope.errors import ConflictError, InvalidInputError
from support.archives import archived
from support.processes import Server, environment, eventually, succeed
from support.scenes import tracked
from support.scenes.tracked import ANIMALS, animal_of, sightings_of
from support.surveys import ingested, verdict

ANIMAL, OTHER, FAR = ANIMALS[5], ANIMALS[6], ANIMALS[13]


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    return tracked.write_stills(tmp_path_factory.mktemp("stills"))


class Survey:
    def __init__(self, client, volume_id):
        self.client, self.volume_id, self.job = client, volume_id, None

    def search(self, score=0.8, **settings):
        model = self.client.upload_model(tracked.white_spot_detector(score))
        settings = JobSettings(embed=False, **settings)
        new = NewJob(volume_id=self.volume_id, start="model", model_id=model.id, settings=settings)
        self.job = self.client.create_job(new)
        self.client.wait(self.job.task.id)
        return self

    def found(self):
        by_animal = defaultdict(list)
        for region in self.client.regions(self.job.id, ReviewStage.CANDIDATES):
            by_animal[animal_of(region)].append(region)
        return {key: sorted(each, key=lambda r: r.filename) for key, each in by_animal.items()}

    def states(self, animal):
        return [(region.status, region.label_ids) for region in self.found()[animal]]

    def say(self, decision, region, **fields):
        return self.client.submit([verdict(decision, region, **fields)], self.job and self.job.id)

    def draw(self, animal, frame, **fields):
        images = {image.filename: image.id for image in self.client.images(self.volume_id)}
        x, y = sightings_of(animal)[frame]
        place = {"image_id": images[tracked.frame_name(frame)], "circle": Circle(x=x, y=y, r=8)}
        return self.client.region(self.say("accept", None, **place, **fields)[0].region_id)


@pytest.fixture
def unsearched(client, stills):
    return Survey(client, ingested(client, stills).id)


@pytest.fixture
def survey(unsearched):
    return unsearched.search()


@pytest.fixture
def labels(client):
    return [[client.label(name).id] for name in ("spot", "blot")]


@pytest.mark.parametrize("continuous", [False, True])
def test_each_animal_is_shown_once_and_all_its_sightings_are_annotated(
    client, http, unsearched, labels, continuous
):
    survey = unsearched.search(continuous=continuous)
    first = client.next_page(survey.job.id, limit=6).items
    shown = first + client.next_page(survey.job.id, holding=[r.id for r in first]).items
    *animals, speck = shown
    assert sorted(map(animal_of, animals)) == ANIMALS
    assert (speck.x, speck.y, speck.track) == (*tracked.SPECK[1:], None)
    assert all(r.track_length == len(sightings_of(animal_of(r))) for r in animals)
    client.submit([verdict("accept", region, label_ids=labels[0]) for region in animals])
    assert [r.id for r in client.next_page(survey.job.id).items] == [speck.id]

    annotations = [*client.annotations(survey.volume_id)]
    assert len(annotations) == sum(len(sightings_of(each)) for each in ANIMALS)
    assert {a.region_id for a in annotations if not a.via_track} == {r.id for r in animals}
    assert {tuple(a.labels) for a in annotations} == {("spot",)}
    once = {"status": "accepted", "once": True}
    grid = http.get(f"/volumes/{survey.volume_id}/regions", params=once).json()["items"]
    tracks = [*client.tracks(survey.volume_id, status="accepted")]
    assert {r["id"] for r in grid} == {t.region_id for t in tracks} == {r.id for r in animals}
    assert http.get(f"/volumes/{survey.volume_id}/tally").json()["tracks"] == len(ANIMALS)


def test_a_verdict_on_any_sighting_holds_for_all_but_its_circle_does_not(client, survey, labels):
    first, second, *rest = found = survey.found()[ANIMAL]
    assert [region.id for region in client.track(second.id)] == [region.id for region in found]
    survey.say("accept", first, label_ids=labels[0], circle=Circle(x=first.x, y=first.y, r=10))
    assert [region.r for region in survey.found()[ANIMAL]] == [10, *(r.r for r in found[1:])]
    assert [each.origin for each in client.verdicts(second.id)] == ["track"]
    for decision, region, given, status in [
        ("accept", second, labels[1], "accepted"),
        ("reject", rest[0], [], "rejected"),
        ("accept", first, labels[0], "accepted"),
        ("clear", second, [], "unreviewed"),
        ("unsure", rest[1], [], "unsure"),
    ]:
        survey.say(decision, region, label_ids=given)
        assert survey.states(ANIMAL) == [(status, given)] * len(found), decision

    first, second, *rest = survey.found()[OTHER]
    survey.say("reject", first, reject_kind="duplicate")
    assert {status for status, _ in survey.states(OTHER)[1:]} == {"unreviewed"}
    survey.say("accept", second)
    survey.say("reject", rest[0], reject_kind="left_on_page")
    assert [status for status, _ in survey.states(OTHER)] == ["rejected", *["accepted"] * 3]
    client.delete_image(second.image_id)
    survey.say("accept", rest[0], circle=Circle(x=rest[0].x, y=rest[0].y, r=9))
    assert [status for status, _ in survey.states(OTHER)] == ["rejected", *["accepted"] * 2]


def test_the_second_look_at_a_track_is_at_another_sighting_and_comes_once(client, unsearched):
    survey = unsearched.search(continuous=True)

    def leave_the_page():
        page = client.next_page(survey.job.id).items
        left = [verdict("reject", region, reject_kind="left_on_page") for region in page]
        client.submit(left, survey.job.id)
        return {animal_of(region): region for region in page}

    first, second = leave_the_page(), leave_the_page()
    assert first.keys() == second.keys()
    assert all((first[key].id == each.id) == (each.track is None) for key, each in second.items())
    assert second[ANIMAL].own.decision == "reject"
    assert leave_the_page() == {}
    client.submit([verdict("accept", second[ANIMAL])])  # With the job, it would start to train.
    assert survey.states(ANIMAL) == 4 * [("accepted", [])]


def test_a_split_takes_back_what_she_has_not_seen_and_outlasts_linking(client, survey, labels):
    found = survey.found()
    ids = [region.id for region in found[ANIMAL]]
    survey.say("accept", found[ANIMAL][0], label_ids=labels[0])
    accepted, open_ = ("accepted", labels[0]), ("unreviewed", [])
    split = client.split_track(ids[2:])
    assert (split.after, split.changed_ids) == ([ids[2:], ids[:2]], ids[2:])
    assert client.split_track(ids[2:]).changed_ids == []
    assert survey.search().states(ANIMAL) == [accepted, accepted, open_, open_]

    joined = client.join_tracks([ids[0], ids[3]])
    assert survey.states(ANIMAL) == [accepted] * 4
    client.split_track(joined.before[1])
    survey.say("reject", found[ANIMAL][2])
    with pytest.raises(ConflictError, match="different answers"):
        client.join_tracks([ids[0], ids[3]])
    client.join_tracks([ids[0], ids[3]], overrule=True)
    assert survey.states(ANIMAL) == [accepted] * 4
    client.split_track(ids[2:])
    assert survey.states(ANIMAL) == [accepted, accepted, ("rejected", []), ("rejected", [])]

    with pytest.raises(ConflictError, match="reject the duplicate"):
        client.join_tracks([ids[1], found[OTHER][1].id])
    with pytest.raises(InvalidInputError, match="one track"):
        client.split_track([ids[0], found[FAR][0].id])


def test_later_findings_inherit_from_drawings_and_conflicts_stay(client, unsearched, labels):
    survey = unsearched
    client.wait(client.measure(survey.volume_id).id)
    frames = [*sightings_of(ANIMAL)]
    survey.draw(ANIMAL, frames[0], label_ids=labels[0])
    again = survey.draw(ANIMAL, frames[1], label_ids=labels[0])
    assert again.track_length == 2
    survey.say("clear", again)
    assert len([*client.annotations(survey.volume_id)]) == 1
    frames = [*sightings_of(OTHER)]
    for frame, given in zip((frames[0], frames[-1]), labels, strict=True):
        assert survey.draw(OTHER, frame, label_ids=given).track is None

    survey.search()
    assert survey.states(ANIMAL) == [("accepted", labels[0])] * 4
    states = survey.states(OTHER)
    assert (states[0], states[-1]) == tuple(("accepted", given) for given in labels)
    assert {ANIMAL, OTHER}.isdisjoint(map(animal_of, client.next_page(survey.job.id).items))


def test_weak_findings_inherit_a_reject_but_no_accept(unsearched):
    survey = unsearched.search(score=0.3, min_score=0.1)
    found = survey.found()
    survey.say("accept", found[ANIMAL][1])
    survey.say("reject", found[OTHER][1])
    assert [status for status, _ in survey.states(ANIMAL)].count("accepted") == 1
    assert survey.states(OTHER) == 4 * [("rejected", [])]


def test_a_triage_asks_once_for_a_track_whose_sightings_outlast_their_job(client, survey):
    new = NewTriage(subject="candidates", job_id=survey.job.id, with_models=False)
    triage = client.create_triage(survey.volume_id, new)
    items = [*client.triage_items(triage.id)]
    assert len(items) == len(ANIMALS) + 1
    for item in items:
        client.rule(triage.id, item.id, 1)
    client.finish_triage(triage.id)
    client.delete_job(survey.job.id)
    tracks = [*client.tracks(survey.volume_id, status="accepted")]
    assert len(tracks) == len(items)
    assert len([*client.annotations(survey.volume_id)]) == sum(t.sightings for t in tracks)


def test_nothing_is_linked_where_that_is_turned_off(client, unsearched):
    def tracks():
        return {region.track for each in unsearched.found().values() for region in each}

    unsearched.search(link_tracks=False)
    assert tracks() == {None}
    client.set_frame_rules(unsearched.volume_id, FrameRules(checks_overlap=False))
    unsearched.search()
    assert tracks() == {None}


@pytest.mark.long
def test_the_command_line_detects_lists_and_splits_tracks(server, survey, stills, tmp_path):
    def run(*arguments):
        return succeed(*arguments, "--server", server.url, token=server.token)

    with zipfile.ZipFile(io.BytesIO(tracked.white_spot_detector())) as model:
        model.extractall(tmp_path / "model")
    out = tmp_path / "found.csv"
    run("detect", stills, "--model", tmp_path / "model", "--out", out, "--tracks")
    rows = [*csv.DictReader(out.read_text().splitlines())]
    assert {row["track"] for row in rows} == {*map(str, range(1, len(ANIMALS) + 2))}

    first, *others = survey.found()[ANIMAL]
    survey.say("accept", first)
    run("volume", "tracks", survey.volume_id, "--split", others[-1].id)
    listed = run("volume", "tracks", survey.volume_id).stdout
    assert listed == f"{first.id}\t{first.filename}\t3\t\n"


@pytest.mark.long
def test_turning_overlap_off_takes_links_and_their_verdicts_back(client, survey):
    survey.say("accept", survey.found()[ANIMAL][0])
    for is_on, statuses in [(False, ["accepted", *["unreviewed"] * 3]), (True, ["accepted"] * 4)]:
        client.set_frame_rules(survey.volume_id, FrameRules(checks_overlap=is_on))
        eventually(lambda due=statuses: [each for each, _ in survey.states(ANIMAL)] == due)


@pytest.mark.long
def test_archives_carry_tracks_and_merge_what_was_done_to_them(tmp_path, stills):
    servers = [Server(tmp_path / name, stills, environment()) for name in ("ship", "home")]
    try:
        with servers[0].client() as ship, servers[1].client() as home:
            there = Survey(ship, ingested(ship, stills).id).search()
            spot, blot = ([ship.label(name).id] for name in ("spot", "blot"))
            found = there.found()
            for animal in (ANIMAL, OTHER, FAR):
                there.say("accept", found[animal][0], label_ids=spot)
            home.restore(io.BytesIO(archived(ship)))
            here = Survey(home, next(home.volumes()).id)
            here.job = next(home.jobs(here.volume_id))

            ship.split_track([region.id for region in found[ANIMAL][2:]])
            there.say("accept", found[OTHER][1], label_ids=blot)
            home.split_track([here.found()[FAR][-1].id])
            for _ in range(2):
                home.restore(io.BytesIO(archived(ship)))
                spot, blot = ([home.label(name).id] for name in ("spot", "blot"))
                assert here.states(ANIMAL) == 2 * [("accepted", spot)] + 2 * [("unreviewed", [])]
                assert here.states(OTHER) == 4 * [("accepted", blot)]
                assert here.states(FAR)[-1] == ("unreviewed", [])
                assert [region.track_length for region in here.found()[ANIMAL]] == [2] * 4
    finally:
        for server in servers:
            server.stop()
