"""Deleting and drawing again between pushes and pulls, on BIIGLE and on SQUIDLE+."""

from typing import NamedTuple

import pytest

from benthoscope.api.exchange import Push
from benthoscope.api.labels import KindsChange
from benthoscope.api.review import DescriptionChange
from support.browsing import Team
from support.given_outlines import diamond, give_outline
from support.surveys import pulled, pushed, verdict


class Other(NamedTuple):
    connection: object
    label: str  # one that the server has
    label_id: int
    count: object  # of the annotations there
    confirm: object  # a colleague there agrees with all that was pushed
    stand_in: object
    places: object  # the x of each annotation there
    put: object  # a colleague there moves the first annotation to this x


@pytest.fixture(params=["biigle", "squidle"])
def other(request):
    stand_in = request.getfixturevalue(request.param)
    if request.param == "biigle":
        return Other(
            stand_in.connection(),
            "sea star",
            2,
            lambda: len(stand_in.annotations),
            lambda: None,
            stand_in,
            lambda: [each["points"][0] for each in stand_in.annotations],
            lambda x: stand_in.annotations[0].update(points=[x, 80, 20]),
        )
    return Other(
        stand_in.connection(),
        "Sea urchins",
        89,
        lambda: len(stand_in.points),
        stand_in.accept_suggestions,
        stand_in,
        lambda: [round(each["x"] * 448) for each in stand_in.points.values()],
        lambda x: next(iter(stand_in.points.values())).update(x=x / 448),
    )


class Desk:
    def __init__(self, server, other):
        team = Team(server)
        self.client, self.project_id, self.other = team.client, team.project.id, other
        self.volume = pulled(self.client, other.connection)

    def draw(self, x, label=None):
        image = next(self.client.images(self.volume.id))
        label_ids = [self.client.label(label or self.other.label).id]
        circle = {"x": x, "y": 80, "r": 20}
        new = verdict("accept", image_id=image.id, circle=circle, label_ids=label_ids)
        return self.client.submit([new])[0]

    def answer(self, drawn, decision, **more):
        self.client.submit([verdict(decision, region_id=drawn.region_id, **more)])

    def correct(self, drawn, x):
        self.answer(drawn, "accept", label_ids=drawn.label_ids, circle={"x": x, "y": 80, "r": 25})

    def push(self, **more):
        notes = pushed(
            self.client, self.volume, Push(connection=self.other.connection, **more)
        ).notes
        self.other.confirm()
        return " | ".join(notes)

    def pull(self):
        return " | ".join(pulled(self.client, self.other.connection).task.notes)

    def exported(self):
        rows = self.client.export(self.volume.id, "csv").decode().splitlines()[1:]
        places = [annotation.x for annotation in self.client.annotations(self.volume.id)]
        assert len(rows) == len(places)
        return places


@pytest.fixture
def desk(server, other):
    return Desk(server, other)


def test_the_whole_cycle_leaves_one_annotation_on_each_side(desk, other):
    first = desk.draw(100)
    desk.push()
    desk.answer(first, "clear")
    second = desk.draw(102)
    assert desk.push() == "0 annotations sent, 0 given a label, 1 moved, 0 there already"
    desk.pull()
    assert (desk.exported(), other.places()) == ([102], [102])

    # The pull has brought back a copy under another author's name, which must go with it.
    desk.answer(second, "clear")
    assert desk.exported() == []
    assert "still has 1 annotation that you have deleted here" in desk.pull()
    assert desk.exported() == []
    assert "keeps 1 annotation that you have deleted here, on frame-0001.jpg" in desk.push()

    third = desk.draw(99)
    desk.pull()
    desk.push()
    desk.pull()
    assert (desk.exported(), other.count()) == ([99], 1)

    desk.answer(third, "reject")
    desk.draw(101)
    desk.draw(200)
    assert desk.push() == "1 annotation sent, 0 given a label, 1 moved, 0 there already"
    desk.pull()
    assert (desk.exported(), other.count()) == ([101, 200], 2)


def test_a_pull_does_not_revive_what_was_deleted_after_a_push_unless_she_undoes_that(desk, other):
    drawn = desk.draw(100)
    desk.push()
    desk.answer(drawn, "clear")
    desk.pull()
    assert desk.exported() == []
    desk.answer(drawn, "accept", label_ids=drawn.label_ids)
    desk.push()
    desk.pull()
    assert (desk.exported(), other.count()) == ([100], 1)


def test_a_circle_that_was_pushed_and_then_merged_is_not_sent_again(desk, other):
    merged = desk.draw(100)
    desk.push()
    kept = desk.draw(106)
    desk.client.merge_duplicates([kept.region_id, merged.region_id])
    assert desk.push().startswith("0 annotations sent")
    desk.pull()
    assert (desk.exported(), other.count()) == ([106], 1)


def test_undoing_her_answer_on_a_pulled_annotation_leaves_the_annotation(server, biigle):
    biigle.draw(71, "Circle", [50, 50, 20], 2)
    client = Team(server).client
    volume = pulled(client, biigle.connection())
    (theirs,) = client.annotations(volume.id)
    for decision in ("accept", "clear"):
        client.submit([verdict(decision, region_id=theirs.region_id)])
    assert [annotation.x for annotation in client.annotations(volume.id)] == [50]


def test_a_push_remembers_the_label_choices_of_the_last(desk, other):
    def choices(**more):
        plan = desk.client.plan_push(desk.volume.id, Push(connection=other.connection, **more))
        return {each.name: (each.remote and each.remote.id, each.left_out) for each in plan.labels}

    desk.draw(50, "blob")
    desk.draw(150, "tape")
    assert choices() == {"blob": (None, False), "tape": (None, False)}
    desk.push(labels={"blob": other.label_id, "tape": None})
    desk.draw(250, "blob")
    assert choices() == {"blob": (other.label_id, False), "tape": (None, True)}
    assert desk.push().startswith("1 annotation sent")
    assert other.count() == 2
    desk.push(labels={"tape": other.label_id})
    desk.draw(350, "tape")
    assert choices() == {"tape": (other.label_id, False)}


def test_a_push_moves_what_was_corrected_since_the_last_even_through_a_fault(desk, other):
    drawn = desk.draw(100)
    desk.push()
    desk.pull()
    desk.correct(drawn, 150)
    assert desk.client.plan_push(desk.volume.id, Push(connection=other.connection)).moved == 1
    other.stand_in.faults["PUT"] = other.stand_in.faults["PATCH"] = [500, "502 after write"]
    assert desk.push() == "0 annotations sent, 0 given a label, 1 moved, 0 there already"
    assert other.places() == [150]
    assert desk.push() == "0 annotations sent, 0 given a label, 1 there already"
    desk.pull()
    desk.correct(drawn, 200)
    desk.push()
    assert (desk.exported(), other.places()) == ([200], [200])


def test_a_push_leaves_a_shape_that_a_colleague_has_changed_there(desk, other):
    drawn = desk.draw(100)
    desk.push()
    other.put(120)
    desk.correct(drawn, 150)
    for _ in range(2):
        assert "keeps its own shape for 1 annotation" in desk.push()
        desk.pull()
    assert (desk.exported(), other.places()) == ([150], [120])


def test_a_push_leaves_the_shape_of_a_pulled_annotation(server, biigle):
    biigle.draw(71, "Point", [50, 50], 2)
    client = Team(server).client
    volume = pulled(client, biigle.connection())
    (theirs,) = client.annotations(volume.id)
    circle = {"x": 52, "y": 50, "r": 20}
    client.submit(
        [
            verdict(
                "accept",
                region_id=theirs.region_id,
                circle=circle,
                label_ids=[client.label("sea star").id],
            )
        ]
    )
    assert (
        "keeps its own shape"
        in pushed(client, volume, Push(connection=biigle.connection())).notes[1]
    )
    assert biigle.annotations[0]["points"] == [50, 50]


@pytest.mark.parametrize("other", ["biigle"], indirect=True)
def test_a_tag_is_pushed_as_an_extra_label_and_comes_back_as_a_tag(desk, other):
    tag_ids = [desk.client.label("Holothuroidea").id]
    desk.client.state_kinds(KindsChange(kind="tag", label_ids=tag_ids))
    desk.client.describe(
        [DescriptionChange(region_id=desk.draw(100).region_id, add_tag_ids=tag_ids)]
    )
    assert desk.push(labels={other.label: None, "Holothuroidea": 3}).startswith("0 annotations")
    desk.push(labels={other.label: other.label_id})
    (there,) = other.stand_in.annotations
    assert [label["label_id"] for label in there["labels"]] == [other.label_id, 3]
    desk.pull()
    (here,) = desk.client.annotations(desk.volume.id)
    assert (here.labels, here.tags) == ([other.label], ["Holothuroidea"])


def test_an_automatic_outline_is_pushed_survives_a_pull_and_is_taken_back(server, desk, other):
    region = desk.client.region(desk.draw(100).region_id)
    desk.push()
    give_outline(server, desk.project_id, region, diamond(104, 80))
    desk.pull()
    notes = desk.push()
    assert "1 moved" in notes
    assert "nobody has checked 1 automatic outline" in notes
    desk.pull()
    assert desk.client.region(region.id).outline_source == "automatic"
    desk.client.decide_on_outlines([region.id], "refused")
    assert "1 moved" in desk.push()
    assert (desk.exported(), other.places()) == ([100], [100])
