"""Changing an audit's marks one by one, as two auditors and a slow network do."""

import pytest

from benthoscope.api.client import Client
from benthoscope.api.ecology import AuditMark, MarkChange, Marking
from benthoscope.api.geometry import Geometry
from benthoscope.errors import ConflictError, InvalidInputError
from support.scenes.sparse_survey import SparseSurvey


@pytest.fixture(scope="module")
def dive(server, team, tmp_path_factory):
    """One frame, on which one urchin has been found at x = 150."""
    survey = SparseSurvey(server, tmp_path_factory.mktemp("marks"), [0], client=team.client)
    survey.give_animals([0], searched="all")
    return survey


class Auditor:
    def __init__(self, client, audit):
        self.client, self.audit = client, audit
        self.unit = next(client.audit_units(audit.id))

    def change(self, **change):
        self.unit = self.client.change_marks(self.audit.id, self.unit.id, MarkChange(**change))
        return [(each.key, each.x) for each in self.unit.marks]


@pytest.fixture
def her(dive):
    return Auditor(dive.client, dive.client.create_audit(dive.id, 1))


def mark(key, x, **more):
    return AuditMark(key=key, x=x, y=100, r=8, **more)


def test_two_auditors_keep_their_marks_and_an_animal_that_both_marked_counts_once(
    server, team, dive, her
):
    other = Client(server.url, server.token, team.project.id)
    other.act_as("colleague")
    colleague = Auditor(other, her.audit)
    her.change(put=[mark("a", 150), mark("b", 50)])
    both = colleague.change(put=[mark("c", 53), mark("d", 250)], is_done=True)
    assert both == [("a", 150), ("b", 50), ("c", 53), ("d", 250)]
    assert dive.summary().all.total.value == 3

    # Her own marks are never taken for one animal, however near they lie.
    assert her.change(put=[mark("e", 46)], remove=["a", "unknown"])[-1] == ("e", 46)
    assert [each.x for each in her.unit.unmarked] == [150]
    assert dive.summary().all.total.value == 3
    with pytest.raises(ConflictError, match="changed this image's marks"):
        other.mark_unit(her.audit.id, her.unit.id, Marking(marks=[], revision=0))


def test_a_change_that_arrives_again_does_not_undo_later_ones(her):
    first = {"put": [mark("a", 150), mark("b", 50)], "change_key": "first"}
    her.change(**first)
    assert her.change(put=[mark("a", 160)], remove=["b"], change_key="second") == [("a", 160)]
    assert her.change(**first) == [("a", 160)]
    assert her.change(put=[mark("a", 160)]) == [("a", 160)]
    assert her.unit.revision == 2
    with pytest.raises(InvalidInputError, match="outside the tile"):
        her.change(put=[mark("b", 50), mark("c", 5000)], change_key="third")
    assert her.change(put=[mark("b", 50)], change_key="third") == [("a", 160), ("b", 50)]


def test_a_polygon_that_is_moved_stays_a_polygon(her):
    triangle = Geometry(shape="polygon", points=[40, 80, 80, 80, 60, 120])
    assert her.change(put=[mark("a", 0, geometry=triangle)]) == [("a", 60)]
    moved = her.unit.marks[0].model_copy(update={"x": 70})
    marking = Marking(marks=[moved], revision=her.unit.revision)
    (stored,) = her.client.mark_unit(her.audit.id, her.unit.id, marking).marks
    assert stored.key == "a"
    assert stored.geometry == Geometry(shape="polygon", points=[50, 80, 90, 80, 70, 120])
