"""Sample points pulled from and pushed to a stand-in for SQUIDLE+."""

from benthoscope.api.cover import NewCoverSurvey
from benthoscope.api.exchange import Push
from support.browsing import Team
from support.scenes.point_counts import cover_of, give_label
from support.surveys import pulled, pushed

SPONGE, URCHIN = "Sponges > Encrusting", "Sea urchins"


def test_a_sets_points_are_pulled_as_a_survey_and_her_labels_go_back_onto_them(server, squidle):
    client, push = Team(server).client, Push(connection=squidle.connection())
    theirs = [
        squidle.draw(7001, x, 0.5, label, is_targeted=False)
        for x, label in ((0.125, 87), (0.25, 87), (0.5, 87), (0.75, None))
    ]
    volume = pulled(client, squidle.connection())
    (survey,) = client.cover_surveys(volume.id)
    points = sorted(client.sample_points(survey.id), key=lambda point: point.x)
    assert [(point.x, point.y) for point in points] == [(x, 160) for x in (56, 112, 224, 336)]

    give_label(client, points[3], URCHIN)
    assert cover_of(client, survey.id) == {SPONGE: 0.75, URCHIN: 0.25}
    for _ in range(2):
        pushed(client, volume, push)
    assert [(s["point"], s["label"]["id"]) for s in squidle.suggestions()] == [(theirs[3], 89)]

    squidle.accept_suggestions()
    squidle.rows["annotation"][0]["label"] = squidle.suggestions()[0]["label"]
    notes = pulled(client, squidle.connection()).task.notes
    assert "Added 0 sample points to the cover survey Points from SQUIDLE+; 4 were" in notes[1]
    assert cover_of(client, survey.id) == {SPONGE: 0.5, URCHIN: 0.5}
    assert [*client.annotations(volume.id)] == []


def test_a_survey_is_pushed_whole_as_sample_points_and_only_if_she_says_so(server, squidle):
    client, connection = Team(server).client, squidle.connection()
    volume = pulled(client, connection)
    survey = client.create_cover_survey(volume.id, NewCoverSurvey(points_per_image=1))
    give_label(client, next(client.sample_points(survey.id)), URCHIN)
    plan = client.plan_push(volume.id, Push(connection=connection))
    assert (plan.new_points, "Left out 5 sample points" in plan.notes[0]) == (0, True)

    squidle.faults["POST"] = [None, None, "502 after write"]
    for _ in range(2):
        pushed(client, volume, Push(connection=connection, survey_id=survey.id))
    assert [point["is_targeted"] for point in squidle.points.values()] == [False] * 5
    assert len(squidle.suggestions()) == 1

    for row in squidle.rows["annotation"]:
        row["label"] = squidle.suggestions()[0]["label"]
    pulled(client, connection)
    assert [each.id for each in client.cover_surveys(volume.id)] == [survey.id]
    assert cover_of(client, survey.id) == {URCHIN: 1}
