"""Cover surveys through the API: placing, pages, answers, and what other features do to them."""

import io
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from benthoscope.api.accounts import NewMember
from benthoscope.api.client import Client
from benthoscope.api.cover import (
    CoverSurveyChange,
    NewCoverSurvey,
    NewPointAnswer,
    PointPageRequest,
)
from benthoscope.api.frames import FrameChange
from benthoscope.api.naming import Choice
from benthoscope.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    LossError,
    NotFoundError,
)
from benthoscope.settings import Settings
from benthoscope.synthetic.transects import write_transects
from benthoscope_gateway.cover.points.pages import Batches, lease_sample, sample_page
from benthoscope_gateway.db.database import Database, database_url, update_rows
from benthoscope_gateway.db.tables import CoverSurvey, SamplePoint
from support.accounts import Person
from support.archives import archived
from support.processes import Server, environment, run
from support.scenes.trees import TREE
from support.surveys import ingested


def quadrat(seed, black_columns=0):
    pixels = np.random.default_rng(seed).integers(90, 200, (120, 160, 3), np.uint8)
    pixels[:, :black_columns] = 0
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def answer(point=None, label_id=None, **fields):
    fields |= {"point_id": point.id} if point else {}
    return NewPointAnswer(**{"key": uuid.uuid4().hex} | fields, label_id=label_id)


def without_learning(client, survey):
    """A cancelled task is not started again."""
    client.cancel(survey.task.id)
    return survey


class Quadrats:
    """A project with the tree, and a survey of three images with six points each."""

    def __init__(self, server):
        self.operator = server.client()
        self.project_id = self.operator.create_project("Quadrats").id
        self.admin = Client(server.url, server.token, self.project_id)
        self.admin.import_labels(TREE.encode())
        self.volume_id = self.admin.create_volume("quadrats").id
        self.image_ids = [self.upload(number) for number in range(3)]
        self.id = self.create().id

    def __getitem__(self, name):
        return self.admin.label(name).id

    def upload(self, number, **options):
        data = quadrat(number, **options)
        return self.admin.upload_image(self.volume_id, f"{number}.png", data).image.id

    def create(self, **settings):
        new = NewCoverSurvey(points_per_image=6, **settings)
        return without_learning(self.admin, self.admin.create_cover_survey(self.volume_id, new))

    def elsewhere(self, *numbers):
        """Return a survey of another volume, which has these images."""
        volume_id = self.admin.create_volume(uuid.uuid4().hex).id
        for number in numbers:
            self.admin.upload_image(volume_id, f"{number}.png", quadrat(number))
        return without_learning(self.admin, self.admin.create_cover_survey(volume_id))

    def annotator(self, level=None):
        person = Person(self.operator)
        member = NewMember(name=person.name, role="annotator", level=level)
        self.operator.set_member(self.project_id, member)
        return person.client()

    def points(self):
        return [*self.admin.sample_points(self.id)]

    def page(self, client=None, **request):
        return (client or self.admin).point_page(self.id, PointPageRequest(**request)).items

    def say(self, client, points, name, **fields):
        """Return the first point as it then is."""
        label_id = name and self[name]
        return client.answer_points(self.id, [answer(p, label_id, **fields) for p in points])[0]

    def progress(self, *names):
        progress = self.admin.cover_progress(self.id)
        return tuple(getattr(progress, name) for name in names)


@pytest.fixture
def quadrats(server):
    made = Quadrats(server)
    with made.operator, made.admin:
        yield made


def ids(points):
    return [point.id for point in points]


def places(points):
    return [(point.filename, point.number, point.x, point.y) for point in points]


def test_pages_give_the_lowest_unanswered_ranks(quadrats):
    admin, order = quadrats.admin, quadrats.page()
    assert sorted(ids(order)) == ids(quadrats.points()) != ids(order)
    assert ids(quadrats.page(limit=4)) == ids(order[:4])
    assert ids(quadrats.page(limit=2, holding=ids(order[:3]))) == ids(order[3:5])
    quadrats.say(admin, [*order[:3], *order[4:6]], "litter")
    assert quadrats.progress("points", "answered") == (18, 5)
    assert ids(quadrats.page(limit=2)) == ids([order[3], order[6]])
    quadrats.say(admin, [order[3]], "Asteroidea")
    assert quadrats.say(admin, [order[1]], None).own is None
    assert ids(quadrats.page(limit=2)) == ids([order[1], order[6]])
    checked = quadrats.page(kind="answered", label_id=quadrats["Echinodermata"])
    assert ids(checked) == [order[3].id]
    quadrats.say(admin, order, "litter")
    assert quadrats.progress("answered") == (18,)
    assert quadrats.page() == []
    assert [*admin.annotations(quadrats.volume_id)] == []


def test_a_sorted_batch_is_finished_although_she_leaves_after_every_page(quadrats, server):
    order, admin = ids(quadrats.page()), quadrats.admin
    agent_id = quadrats.say(admin, quadrats.points()[:1], "litter").opinions[0].agent_id
    quadrats.say(admin, quadrats.points()[:1], None)
    # The later a point's rank, the sooner sorting would hand it out.
    easiest_last = {key: [Choice(label_id=1, confidence=at / 20)] for at, key in enumerate(order)}
    db = Database(database_url(Settings(data_dir=server.data, database_url=server.database_url)))

    def page(holding=()):
        request = PointPageRequest(limit=2, sort_among=6, holding=holding)
        with db.writing() as session:
            batches = lease_sample(
                session, session.get(CoverSurvey, quadrats.id), agent_id, request
            )
        return sample_page(batches, request, easiest_last)

    seen = []
    for _ in range(8):
        page(holding=page())  # She opens a page, the next is fetched ahead, and she reloads.
        seen += (shown := page())
        admin.answer_points(
            quadrats.id, [answer(None, quadrats["litter"], point_id=k) for k in shown]
        )
        page(holding=page())
    db.engine.dispose()
    assert [*map(order.index, seen)] == [1, 0, 3, 2, 9, 8, 7, 6, 5, 4, 15, 14, 13, 12, 11, 10]


def test_two_annotators_finish_their_batches_with_pages_fetched_ahead(quadrats):
    order, people = quadrats.page(), (quadrats.annotator(), quadrats.annotator())
    quadrats.page(kind="disputed")  # gives the points back
    seen = []
    for person in people * 3:
        seen += (page := quadrats.page(person, limit=2, sort_among=4))
        quadrats.page(person, limit=2, sort_among=4, holding=ids(page))
        quadrats.say(person, page, "litter")
    assert len(set(ids(seen))) == 12
    assert set(ids(order[:8])) <= set(ids(seen))


def test_surveys_of_a_volume_never_share_a_name(quadrats):
    with ThreadPoolExecutor() as pool:
        made = [*pool.map(lambda name: quadrats.create(name=name), ["Cover", "Cover", "cover"])]
    assert sorted(each.name.lower() for each in made) == [f"cover ({n})" for n in (2, 3, 4)]
    with pytest.raises(ConflictError, match="named Cover already"):
        quadrats.admin.change_cover_survey(made[0].id, CoverSurveyChange(name="COVER"))
    renamed = quadrats.admin.change_cover_survey(quadrats.id, CoverSurveyChange(name="COVER"))
    assert renamed.name == "COVER"


def test_a_survey_learns_only_from_other_images_and_gets_their_labels(quadrats, http):
    admin, copy, other = quadrats.admin, quadrats.elsewhere(0), quadrats.elsewhere(0, 7)
    project = {"Benthoscope-Project": str(quadrats.project_id)}
    offered = http.get(f"/volumes/{quadrats.volume_id}/cover-teachers", headers=project).json()
    assert [each["id"] for each in offered["items"]] == [other.id]
    for teacher_id in (quadrats.id, copy.id):
        with pytest.raises(InvalidInputError, match="same images"):
            quadrats.create(learns_from_id=teacher_id)
        with pytest.raises(InvalidInputError, match="same images"):
            admin.change_cover_survey(quadrats.id, CoverSurveyChange(learns_from_id=teacher_id))
    sand, mud = quadrats["sand"], quadrats["mud"]
    admin.answer_points(other.id, [*map(answer, admin.sample_points(other.id), [sand, mud, mud])])
    admin.change_cover_survey(quadrats.id, CoverSurveyChange(learns_from_id=other.id))
    assert quadrats.progress("labels", "taught_label_ids") == ([], [mud, sand])


def test_a_page_is_sorted_by_suggestion_and_takes_the_begun_batch_first():
    best = {1: (9, 0.5), 2: (7, 0.6), 3: (9, 0.8), 4: (7, 0.9), 5: (8, 0.9)}
    suggestions = {key: [Choice(label_id=label, confidence=c)] for key, (label, c) in best.items()}
    batches, request = Batches([6, 1], [2, 3, 4, 5]), PointPageRequest(limit=4, sort_among=5)
    assert sample_page(batches, request, suggestions) == [4, 2, 1, 6]


def test_doubtful_and_suggested_pages_go_by_the_stored_predictions(quadrats, server):
    a, b, c, d, *_ = points = quadrats.points()
    said = zip(
        points, ["litter", "Asteroidea", "Ophiuroidea", "Asteroidea"], [4, 3, 9, 1], strict=False
    )
    rows = {p.id: {"predicted_label_id": quadrats[n], "confidence": c / 10} for p, n, c in said}
    db = Database(database_url(Settings(data_dir=server.data, database_url=server.database_url)))
    with db.writing() as session:
        update_rows(session, SamplePoint, rows)
    db.engine.dispose()
    quadrats.say(quadrats.admin, [d], "litter")
    assert ids(quadrats.page(kind="suggested", label_id=quadrats["Echinodermata"])) == ids([c, b])
    assert ids(quadrats.page(kind="doubtful", limit=2)) == ids([b, a])
    assert ids(quadrats.page(quadrats.annotator(), kind="doubtful")) == [c.id]


def test_answers_are_stored_once_and_whole_or_not_at_all(quadrats):
    admin, (a, b, *_), litter = quadrats.admin, quadrats.points(), quadrats["litter"]
    first = answer(a, litter)
    admin.answer_points(quadrats.id, [first])
    quadrats.say(admin, [a], "Asteroidea")
    assert admin.answer_points(quadrats.id, [first])[0].label_id == quadrats["Asteroidea"]
    foreign = next(admin.sample_points(quadrats.create().id))
    for bad, error, message in [
        (answer(b, litter, key=first.key), ConflictError, "already used"),
        (answer(foreign, litter), NotFoundError, "no point"),
        (answer(b, 10**9), NotFoundError, "no label"),
        (answer(None, litter, image_id=a.image_id, x=161, y=5), InvalidInputError, "outside 0.png"),
    ]:
        with pytest.raises(error, match=message):
            admin.answer_points(quadrats.id, [answer(b, litter), bad])
    assert quadrats.progress("answered") == (1,)


def test_an_extra_point_only_teaches_and_can_be_taken_back(quadrats):
    admin, image_id = quadrats.admin, quadrats.image_ids[1]
    click = answer(None, quadrats["litter"], image_id=image_id, x=5.5, y=7)
    extra, again = admin.answer_points(quadrats.id, [click, click])
    assert (extra.is_extra, extra.added_by_key, again.id) == (True, click.key, extra.id)
    assert quadrats.progress("points", "answered", "extra") == (18, 0, 1)
    shown = admin.image_points(quadrats.id, image_id)
    assert [point.number for point in shown.items] == [1, 2, 3, 4, 5, 6, None]
    assert [shown.previous_image_id, image_id, shown.next_image_id] == quadrats.image_ids
    admin.answer_points(quadrats.id, [answer(point_key=click.key)])
    assert len(admin.image_points(quadrats.id, image_id).items) == 6
    (patch,) = admin.point_patches(quadrats.id, [extra.id])
    assert patch.jpeg
    assert (patch.square.x, patch.square.y) == (5.5, 7)


def test_annotators_get_different_points_and_an_admin_settles_their_dispute(quadrats):
    admin, ann, bob = quadrats.admin, quadrats.annotator(), quadrats.annotator("class")
    hers, his = quadrats.page(ann, limit=5), bob.point_page(quadrats.id)
    assert (len(his.items), his.held_by_others) == (13, 5)
    assert set(ids(hers)).isdisjoint(ids(his.items))
    assert quadrats.page() == []
    point = hers[:1]
    with pytest.raises(ForbiddenError, match="level class"):
        quadrats.say(bob, point, "Ophiura sarsii")
    quadrats.say(ann, point, "Ophiura sarsii")
    agreed = quadrats.say(bob, point, "Ophiuroidea")
    assert (agreed.label_id, agreed.is_disputed) == (quadrats["Ophiura sarsii"], False)
    disputed = quadrats.say(bob, point, "Asteroidea")
    assert (disputed.label_id, disputed.is_disputed) == (agreed.label_id, True)
    assert quadrats.progress("answered", "disputed") == (1, 1)
    assert ids(quadrats.page(kind="disputed")) == ids(point)
    with pytest.raises(ForbiddenError, match="admin"):
        quadrats.say(bob, point, "Asteroidea", overrule=True)
    ruled = quadrats.say(admin, point, "Asteroidea")
    assert (ruled.label_id, ruled.is_disputed) == (quadrats["Asteroidea"], False)
    assert [opinion.counts for opinion in ruled.opinions] == [False, True, True]
    assert quadrats.say(admin, point, None).is_disputed

    ann.act_as("robot")
    guessed = quadrats.say(ann, hers[1:], "litter")
    assert (guessed.label_id, guessed.machine_label_id) == (None, quadrats["litter"])
    assert quadrats.progress("answered") == (1,)


def test_points_follow_the_label_tree(quadrats):
    admin, ann, (a, b, c, *_) = quadrats.admin, quadrats.annotator(), quadrats.points()
    sand, mud = quadrats["sand"], quadrats["mud"]
    quadrats.say(admin, [a, b], "mud")
    quadrats.say(admin, [c], "Ophiura sarsii")
    assert quadrats.say(ann, [a], "sand").is_disputed

    def settled():
        return quadrats.progress("disputed")[0], [p.label_id for p in quadrats.points()[:2]]

    admin.add_synonym(sand, "mud", merge=True)
    assert settled() == (0, [sand, sand])
    admin.separate(mud)
    assert settled() == (1, [mud, mud])
    with pytest.raises(ConflictError, match="2 sample points would have no label"):
        admin.delete_label(mud, allow_loss=9)
    admin.add_synonym(sand, "mud", merge=True)
    admin.delete_label(mud)
    assert settled() == (0, [sand, sand])
    with pytest.raises(LossError, match="1 sample point will become Ophiuroidea"):
        admin.delete_label(quadrats["Ophiura sarsii"])
    admin.delete_label(quadrats["Ophiura sarsii"], allow_loss=1)
    assert quadrats.points()[2].label_id == quadrats["Ophiuroidea"]


def test_points_follow_images_zones_and_surround(quadrats, http):
    admin, before = quadrats.admin, places(quadrats.points())
    assert places(admin.sample_points(quadrats.create().id)) == before
    quadrats.say(admin, quadrats.points(), "litter")
    zone = {"left": 0, "top": 0, "right": 1, "bottom": 0.5}
    project = {"Benthoscope-Project": str(quadrats.project_id)}
    http.post(f"/volumes/{quadrats.volume_id}/zones", json=zone, headers=project).raise_for_status()
    below = sum(y > 60 for *_, y in before)
    assert quadrats.progress("points", "answered", "set_aside") == (below, below, 18 - below)

    late, excluded = quadrats.upload(3, black_columns=80), quadrats.upload(4)
    admin.change_frames(quadrats.volume_id, FrameChange(image_ids=[excluded], unusable=True))
    assert quadrats.progress("images", "images_to_place") == (3, 1)
    admin.place_missing_points(quadrats.id)
    assert places(quadrats.points()[:18]) == before
    new = quadrats.points()[18:]
    assert [(p.image_id, p.x >= 80, p.y > 60) for p in new] == [(late, True, True)] * 6
    assert sorted(ids(quadrats.page())) == ids(new)
    admin.change_frames(quadrats.volume_id, FrameChange(image_ids=[late], unusable=True))
    assert quadrats.page() == []
    assert quadrats.progress("images", "points", "answered") == (3, below, below)
    admin.delete_image(quadrats.image_ids[0])
    assert len(quadrats.points()) == 18


def test_overlapping_frames_share_their_points(client, tmp_path):
    write_transects(tmp_path, images=8, size_hw=(240, 320), steps=(0.25, 0.25))
    volume = ingested(client, tmp_path / "images")
    spaced, every = (
        client.cover_progress(
            without_learning(client, client.create_cover_survey(volume.id, new)).id
        )
        for new in (NewCoverSurvey(), NewCoverSurvey(skips_overlap=False))
    )
    assert (every.images, every.points, every.notes) == (8, 400, [])
    assert 2 <= spaced.images <= 4
    assert "show the same seabed" in spaced.notes[0]
    assert spaced.images_to_place == 0


def test_a_survey_with_labels_is_deleted_only_on_purpose(quadrats):
    admin, pupil = quadrats.admin, quadrats.elsewhere(0)
    admin.change_cover_survey(pupil.id, CoverSurveyChange(learns_from_id=quadrats.id))
    renamed = admin.change_cover_survey(pupil.id, CoverSurveyChange(name="Second"))
    assert (renamed.name, renamed.learns_from_id) == ("Second", quadrats.id)
    quadrats.say(admin, quadrats.points()[:2], "litter")
    with pytest.raises(LossError, match="2 labelled points"):
        admin.delete_cover_survey(quadrats.id)
    admin.delete_cover_survey(quadrats.id, allow_loss=2)
    assert admin.cover_survey(pupil.id).learns_from_id is None
    assert [*admin.cover_surveys(quadrats.volume_id)] == []
    with pytest.raises(NotFoundError, match="no cover survey"):
        quadrats.points()
    with pytest.raises(ConflictError, match="no usable images"):
        admin.create_cover_survey(admin.create_volume("empty").id)


@pytest.mark.long
def test_an_archive_carries_points_and_merges_both_sides_answers(quadrats, tmp_path):
    home, (a, b, c, *_) = quadrats.admin, quadrats.points()
    quadrats.say(home, [a, b], "sand")
    server = Server(tmp_path / "ship", tmp_path, environment())
    try:
        with server.client() as ship:
            ship.restore(archived(home))
            (survey,) = ship.cover_surveys(next(ship.volumes()).id)
            theirs, mud = [*ship.sample_points(survey.id)], ship.label("mud").id
            assert places(theirs) == places(quadrats.points())
            assert places(ship.point_page(survey.id).items) == places(quadrats.page())
            click = answer(None, mud, image_id=theirs[0].image_id, x=1, y=2)
            ship.answer_points(survey.id, [answer(theirs[0], mud), answer(theirs[1], mud), click])
            quadrats.say(home, [b, c], "litter")
            quadrats.create(name="Reef")
            without_learning(
                ship, ship.create_cover_survey(survey.volume_id, NewCoverSurvey(name="Reef"))
            )
            back = archived(ship)
    finally:
        server.stop()
    assert "151 sample points, 3 point answers" in " ".join(home.restore(back).notes)
    assert "no newer work" in " ".join(home.restore(back).notes)
    names = [survey.name for survey in home.cover_surveys(quadrats.volume_id)]
    assert names == ["Cover", "Reef", "Reef (2)"]
    merged = quadrats.points()
    expected = [quadrats[name] for name in ("mud", "litter", "litter", "mud")]
    assert [point.label_id for point in merged if point.label_id] == expected
    assert quadrats.progress("points", "extra", "disputed") == (18, 1, 0)


@pytest.mark.long
def test_the_commands_make_list_extend_and_delete_a_survey(quadrats, server):
    def cover(*arguments):
        options = {"token": server.token, "project": quadrats.project_id}
        return run("cover", *arguments, "--server", server.url, **options)

    made = cover("create", "quadrats", "--name", "Grid", "--design", "grid", "--points", 4)
    assert "Grid has 12 points on 3 images" in made.stderr
    quadrats.upload(3)
    assert "Give --survey" in cover("place", "quadrats").stderr
    assert "16 points on 4 images" in cover("place", "quadrats", "--survey", "grid").stderr
    assert cover("delete", "quadrats", "--survey", quadrats.id).returncode == 0
    row = [made.stdout.strip(), "quadrats", "Grid", "grid", "4", "16", "0"]
    assert cover("list").stdout.split() == row
